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


def walk(
    objective: Objective,
    origin: Points,
    coordinate: Array,
    side: Array,
    top: Array | float,
    target: float,
    restarts: Sequence[Points] = (),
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
    count = len(origin)
    every = np.arange(count)
    top = np.broadcast_to(top, count)
    start = origin.z[every, coordinate]
    logarithmic = objective.logarithmic[coordinate]
    inside, tangent = origin.pinned(coordinate)
    inside.value = height(origin) if height else inside.value
    walks = Walks(np.full(count, FAILED), inside.copy(), inside.z.copy(), inside.copy())
    vague = origin.spread[:, objective.logarithmic] > VAGUE
    careful = bool((origin.ending != PEAK).any() or vague.any() or len(restarts) > 1)

    # A careless formula decays into rounding error far out, so approach it a decade at a time.
    longest = np.where(logarithmic, 10.0 if objective.trusted else 2.3, np.inf)
    ordinary = restarts[0].z[every, coordinate] if restarts else start
    horizon = np.where(logarithmic, side * (ordinary - start) + 12, 1e3 * (1 + np.abs(start)))
    first = np.where(logarithmic, 2, np.where(origin.ending == PEAK, np.inf, 1 + np.abs(start)))
    # Distances from the origin: furthest known inside, nearest known outside, and the next to try.
    near, far = np.zeros(count), np.full(count, np.inf)
    trial = np.minimum(target * origin.spread[every, coordinate], first)
    last, last_root = np.zeros(count), np.sqrt(2 * np.maximum(top - inside.value, 0))
    inside_run = np.zeros(count, dtype=int)  # steps in a row that fell short of `far`
    has_sloped, noise = np.zeros(count, dtype=bool), origin.noise.copy()

    a = every  # the walks still active
    for step in range(100):
        if not len(a):
            break
        x, j, each = trial[a], coordinate[a], np.arange(len(a))
        starts = [inside[a]] + [point[a].pinned(j)[0] for point in restarts if careful]
        if careful and not objective.trusted:
            starts.append(inside[a])
        follow = (side[a] * (x - near[a]))[:, None] * tangent[a]
        starts[0].z += np.where(objective.logarithmic, follow.clip(-10, 10), follow)
        for point in starts:
            point.z[each, j] = start[a] + side[a] * x
        found = maximise(objective, starts, 1e-10 if precision < 0.01 else 1e-9)
        careful |= bool((found.ending != PEAK).any())
        found.value = height(found) if height else found.value
        noise[a] = np.maximum(noise[a], found.noise)
        root = np.sqrt(2 * np.maximum(top[a] - found.value, 0))
        change = found.value - inside.value[a]
        within, possible = root < target, root < np.inf
        slope = (found.z - inside.z[a]) / (side[a] * (x - near[a]))[:, None]
        tangent[a] = np.where(possible[:, None], slope, tangent[a])
        secant = x + (target - root) * (x - last[a]) / (root - last_root[a])
        stride, bracketed = x - near[a], far[a] < np.inf

        if (higher := found.value - 10 * noise[a] > walks.highest.value[a]).any():
            walks.highest[a[higher]] = found[higher]
        rounding = np.minimum(TIE + 10 * noise[a], 0.01)
        level = (np.abs(change) < rounding) & ~bracketed
        noisy = noise[a] > 1e-4 + 10 * origin.noise[a]
        long = stride >= np.where(logarithmic[a], 1.99, 1 + np.abs(start[a]))  # not just one stair
        is_open = level & long & (has_sloped[a] | noisy | (x > horizon[a]))
        has_sloped[a] |= np.abs(change) > 100 * rounding
        too_far = np.abs(found.z[each, j]) > np.where(logarithmic[a], OVERFLOW, 1e30)
        unbounded = too_far & (change > np.where(logarithmic[a], 0.01 * stride, 0)) & ~level
        # A ridge may level off so slowly that it outruns floating point, still plausible.
        vast = (np.abs(found.z) > 2.5 * OVERFLOW) & (np.abs(found.z) > np.abs(origin.z[a]))
        is_open |= within & (np.abs(change) < 0.05) & (vast & objective.logarithmic).any(axis=1)
        near[a] = np.where(within, x, near[a])
        far[a] = np.where(within, np.where(x < far[a], far[a], np.inf), x)
        inside_run[a] = np.where(within & (far[a] < np.inf), inside_run[a] + 1, 0)
        # At a wall the likelihood falls to 0 at once, and the bracket closes on that.
        closed = far[a] - near[a] < 1e-11 * np.abs(found.z[each, j]) + 1e-15 * np.abs(start[a])
        closed |= (near[a] == 0) & (step > 60)
        reached = (np.abs(root - target) < precision + np.minimum(10 * found.noise, 1e-3)) & ~level

        walks.before[a[within]] = inside.z[a[within]]
        inside[a[within]] = found[within]
        polish = reached & (precision < 0.01) & (np.abs(secant - x) < np.abs(x - last[a]))
        found.z[each, j] += np.where(polish, side[a] * (secant - x), 0)
        keep = reached | (within & ((found.noise <= TIE + origin.noise[a]) | ~level))
        walks.end[a[keep]] = found[keep]
        verdict = np.where(reached | closed, REACHED, np.where(is_open, OPEN, FAILED))
        walks.outcome[a] = np.where(unbounded, UNBOUNDED, verdict)

        furthest = x + np.minimum(np.maximum(longest[a], np.abs(found.z[each, j]) / 10), 4 * stride)
        onward = np.where((secant > x) & ~level, np.minimum(secant, furthest), furthest)
        usable = (secant > near[a]) & (secant < far[a]) & ((step < 8) | (step % 2 == 0))
        between = np.where(usable, secant, (near[a] + far[a]) / 2)
        # A point may have seemed outside only because its search began too far away. Try it again.
        between = np.where(inside_run[a] == 3, far[a], between)
        trial[a] = np.where(far[a] < np.inf, between, onward)
        last[a], last_root[a] = (
            np.where(possible, x, last[a]),
            np.where(possible, root, last_root[a]),
        )
        a = a[walks.outcome[a] == FAILED]
    rising = (walks.outcome == FAILED) & (inside.value > top + 1)
    walks.outcome[rising] = UNBOUNDED
    return walks
