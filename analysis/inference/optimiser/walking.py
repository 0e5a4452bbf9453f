"""Walking out along a profile until it has dropped far enough, or levels off at an edge.

The end of every interval is found this way, and so is every verdict on a doubtful fit.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.inference.domains import Array
from analysis.inference.optimiser.newton import PEAK, Objective, Points
from analysis.inference.optimiser.search import TIE, VAGUE, maximise

# How a walk ended: at the drop asked for, level to the edge, still rising, or undecided.
REACHED, OPEN, UNBOUNDED, FAILED = range(4)
OVERFLOW = 200.0  # on a log scale, beyond any real quantity


@dataclass
class Walks:
    """For each walk: how it ended, where, where it stood a step before, and its highest point."""

    outcome: Array
    end: Points
    before: Array
    highest: Points


class _Brackets:
    """Safeguarded secant searches for the distance at which each walk's root meets the target."""

    def __init__(self, root: Array, target: float) -> None:
        self.target, self.steps = target, 0
        self.near = np.zeros(len(root))  # the furthest distance known to be inside
        self.far = np.full(len(root), np.inf)  # the nearest known to be outside
        self.last, self.last_root = self.near.copy(), root
        self.misses = np.zeros(len(root), dtype=int)  # steps in a row that fell short of `far`

    def record(self, a: Array, x: Array, root: Array) -> Array:
        """Note the root that walks `a` found at distance `x`; return the secant's estimate."""
        secant = x + (self.target - root) * (x - self.last[a]) / (root - self.last_root[a])
        within, possible = root < self.target, root < np.inf
        self.near[a[within]] = x[within]
        self.far[a] = np.where(within, np.where(x < self.far[a], self.far[a], np.inf), x)
        self.misses[a] = np.where(within & (self.far[a] < np.inf), self.misses[a] + 1, 0)
        self.last[a[possible]], self.last_root[a[possible]] = x[possible], root[possible]
        self.steps += 1
        return secant

    def closed(self, a: Array, resolution: Array) -> Array:
        """Tell where the bracket has closed on a wall, at which the likelihood drops to 0."""
        near = self.near[a]
        return (self.far[a] - near < resolution) | ((near == 0) & (self.steps > 60))

    def propose(self, a: Array, secant: Array, furthest: Array) -> Array:
        """Choose the next distances, going no further than `furthest` into the unknown."""
        near, far = self.near[a], self.far[a]
        usable = (secant > near) & (secant < far)
        onward = np.where(usable, np.minimum(secant, furthest), furthest)
        bisect = ~usable | (self.steps > 8 and self.steps % 2 == 0)
        # A point may have seemed outside only because its search began too far away: try it again.
        between = np.where(self.misses[a] == 3, far, np.where(bisect, (near + far) / 2, secant))
        return np.where(far < np.inf, between, onward)


class _Ground:
    """What each walk has crossed so far, from which to tell whether it will ever come down."""

    def __init__(
        self, objective: Objective, origin: Points, coordinate: Array, home: Array
    ) -> None:
        self.origin, self.coordinate = origin, coordinate
        self.logarithmic = objective.logarithmic[coordinate]
        size = 1 + np.abs(origin.z[np.arange(len(origin)), coordinate])
        self.long_stride = np.where(
            self.logarithmic, 1.99, size
        )  # more than a stair of a step function
        self.horizon = np.where(self.logarithmic, home + 12, 1e3 * size)
        self.noise, self.has_sloped = origin.noise.copy(), np.zeros(len(origin), dtype=bool)

    def judge(
        self, a: Array, found: Points, change: Array, x: Array, stride: Array
    ) -> tuple[Array, Array, Array]:
        """Tell where a step was level, has levelled off for good, or is rising without limit."""
        self.noise[a] = noise = np.maximum(self.noise[a], found.noise)
        rounding = np.minimum(TIE + 10 * noise, 0.01)
        level = np.abs(change) < rounding
        final = (
            self.has_sloped[a] | (x > self.horizon[a]) | (noise > 1e-4 + 10 * self.origin.noise[a])
        )
        self.has_sloped[a] |= np.abs(change) > 100 * rounding
        size, logarithmic = (
            np.abs(found.z[np.arange(len(a)), self.coordinate[a]]),
            self.logarithmic[a],
        )
        far_out = size > np.where(logarithmic, OVERFLOW, 1e30)
        rising = far_out & ~level & (stride > 0) & (change > 0.01 * stride * logarithmic)
        return level, level & final & (stride >= self.long_stride[a]), rising


def walk(
    objective: Objective,
    origin: Points,
    coordinate: Array,
    side: Array,
    top: Array | float,
    target: float,
    restarts: Sequence[Points],
    precision: float = 1e-5,
    height: Callable[[Points], Array] | None = None,
) -> Walks:
    """Push one coordinate of each origin outwards, maximising over the others at every step.

    Parameters
    ----------
    objective : Objective
        What to maximise.
    origin : Points
        Where each walk begins: at or near the maximum.
    coordinate, side : ndarray
        Which coordinate each walk moves, and whether down (-1) or up (+1).
    top : ndarray or float
        The maximum from which drops are measured.
    target : float
        The square root of the deviance to reach. That root is nearly linear in the coordinate,
        so the secant method finds it in a few steps.
    restarts : sequence of Points
        Further starts for the inner maximisations, used when those are not straightforward.
        The first also says where ordinary values lie.
    precision : float
        How close to `target` a step must come before the last secant correction.
    height : callable, optional
        The log-likelihood of points, if that is not the objective's value.

    Returns
    -------
    Walks
        Where and how each walk ended.
    """
    a = np.arange(len(origin))  # the walks still active
    top, start = np.broadcast_to(top, len(a)), origin.z[a, coordinate]
    inside, tangent = origin.pinned(coordinate)
    inside.value = height(origin) if height else inside.value
    walks = Walks(np.full(len(a), FAILED), inside.copy(), inside.z.copy(), inside.copy())
    brackets = _Brackets(np.sqrt(2 * np.maximum(top - inside.value, 0)), target)
    ground = _Ground(objective, origin, coordinate, side * (restarts[0].z[a, coordinate] - start))
    vague = origin.spread[:, objective.logarithmic] > VAGUE
    careful = bool((origin.ending != PEAK).any() or vague.any() or len(restarts) > 1)
    # A careless formula decays into rounding error far out, so approach it a decade at a time.
    longest = np.where(ground.logarithmic, 10.0 if objective.trusted else 2.3, np.inf)
    first = np.where(ground.logarithmic, 2, np.where(origin.ending == PEAK, np.inf, 1 + abs(start)))
    x = np.minimum(target * origin.spread[a, coordinate], first)  # distances from the origin

    while len(a) and brackets.steps < 100:
        # Maximise at the new place, from where the path so far points and from any other starts.
        moved = np.arange(len(a)), coordinate[a]
        stride, place = x - brackets.near[a], start[a] + side[a] * x
        starts = [inside[a]]
        follow = (side[a] * stride)[:, None] * tangent[a]
        starts[0].z += np.where(objective.logarithmic, follow.clip(-10, 10), follow)
        if careful:
            starts += [point[a].pinned(coordinate[a])[0] for point in restarts]
            starts += [] if objective.trusted else [inside[a]]
        for point in starts:
            point.z[moved] = place
        found = maximise(objective, starts, 1e-10 if precision < 0.01 else 1e-9)
        found.value = height(found) if height else found.value
        careful |= bool((found.ending != PEAK).any())

        # See what that step found.
        root = np.sqrt(2 * np.maximum(top[a] - found.value, 0))
        within, unbracketed = root < target, brackets.far[a] == np.inf
        change = found.value - inside.value[a]
        level, is_open, rising = ground.judge(a, found, change, x, stride * unbracketed)
        level &= unbracketed
        secant = brackets.record(a, x, root)
        reached = (np.abs(root - target) < precision + np.minimum(10 * found.noise, 1e-3)) & ~level
        walled = brackets.closed(a, 1e-11 * np.abs(place) + 1e-15 * np.abs(start[a]))
        outcome = np.where(reached | walled, REACHED, FAILED)
        # A ridge may level off so slowly that it is floating point that ends first.
        vast = np.abs(found.z) > np.maximum(3 * OVERFLOW, np.abs(inside.z[a]) - 1e-3)
        outrun = (vast & objective.logarithmic).any(axis=1)
        outcome[(is_open & within) | (outrun & (reached | walled | (np.abs(change) < 0.05)))] = OPEN
        walks.outcome[a] = np.where(rising, UNBOUNDED, outcome)

        # Keep what is worth keeping.
        if (higher := found.value - 10 * ground.noise[a] > walks.highest.value[a]).any():
            walks.highest[a[higher]] = found[higher]
        slope = (found.z - inside.z[a]) / (side[a] * stride)[:, None]
        tangent[a] = np.where((root < np.inf)[:, None], slope, tangent[a])
        walks.before[a[within]], inside[a[within]] = inside.z[a[within]], found[within]
        polish = reached & (precision < 0.01) & (np.abs(secant - x) < np.abs(stride))
        found.z[moved] += np.where(polish, side[a] * (secant - x), 0)
        keep = reached | (within & ((found.noise <= TIE + origin.noise[a]) | ~level))
        walks.end[a[keep]] = found[keep]

        furthest = x + np.minimum(np.maximum(longest[a], np.abs(place) / 10), 4 * stride)
        x = brackets.propose(a, np.where(level, np.inf, secant), furthest)
        going = walks.outcome[a] == FAILED
        a, x = a[going], x[going]
    walks.outcome[(walks.outcome == FAILED) & (inside.value > top + 1)] = UNBOUNDED
    return walks
