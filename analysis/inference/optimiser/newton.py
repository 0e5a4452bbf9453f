"""Newton's method for many small problems at once, by finite differences.

Each problem carries a *basis*: directions scaled by the latest curvature, so that one unit along
each is one standard error. Differences taken along them do not depend on the parameters' units or
correlations. A basis with fewer directions than parameters holds the rest fixed.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

import numpy as np

from analysis.inference.domains import Array

# How a climb ended: on a rounded top, on level ground, at a corner or wall, or out of steps.
PEAK, FLAT, STUCK, RISING = range(4)
LONGEST_LOG_STEP = 3.0
LADDER = np.array([16, 8, 4, 2, 1, 1 / 2, 1 / 4, 1 / 8, 1 / 32, 1 / 256, 1 / 4096])
EPSILON = float(np.finfo(float).eps)


class Objective(Protocol):
    """What the optimiser climbs; see `Likelihood`."""

    @property
    def trusted(self) -> bool:
        """Whether rounding error is about the same everywhere."""

    @property
    def logarithmic(self) -> Array:
        """Which coordinates are logs or logits."""

    def __call__(self, z: Array, samples: Array) -> Array:
        """Evaluate at points ``z[i, :]`` for sample ``samples[i]``."""


@dataclass
class Points:
    """Where each of many searches stands. Indexing selects searches."""

    sample: Array
    z: Array
    basis: Array  # (searches, parameters, directions)
    value: Array
    noise: Array  # rounding error in the value; 0 if not yet measured
    ending: Array

    @classmethod
    def at(
        cls, z: Array, logarithmic: Array, sample: Any = 0, free: Array | None = None
    ) -> "Points":
        """Begin searches knowing nothing about the scales, moving only the `free` coordinates."""
        scale = 0.1 * np.where(logarithmic | (z == 0), 1, np.abs(z))
        basis = scale[:, None, :] * np.eye(z.shape[1])
        if free is not None:
            basis = (
                basis.transpose(0, 2, 1)[free].reshape(len(z), -1, z.shape[1]).transpose(0, 2, 1)
            )
        zero = np.zeros(len(z), dtype=int)
        return cls(zero + sample, z.copy(), basis, zero - np.inf, zero * 0.0, zero + RISING)

    @classmethod
    def joined(cls, *parts: "Points") -> "Points":
        """Put several sets of searches end to end."""
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.z)

    def __getitem__(self, which: Any) -> "Points":
        return Points(*[array[which] for array in vars(self).values()])

    def __setitem__(self, which: Any, other: "Points") -> None:
        for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True):
            mine[which] = theirs

    def copy(self) -> "Points":
        """Copy every array."""
        return Points(*[array.copy() for array in vars(self).values()])

    @property
    def spread(self) -> Array:
        """The standard error of each coordinate; 0 for one held fixed."""
        return np.sqrt(np.einsum("spd,spd->sp", self.basis, self.basis))

    @property
    def assured(self) -> Array:
        """The value, less what rounding error could have added to it."""
        return self.value - 30 * self.noise

    def pinned(self, coordinate: Array) -> tuple["Points", Array]:
        """Hold one coordinate in each search; also return how the rest tend to move with it."""
        each = np.arange(len(self))
        row = self.basis[each, coordinate]
        length = np.sqrt((row**2).sum(axis=1, keepdims=True))
        tangent = np.einsum("spd,sd->sp", self.basis, row) / length**2
        # A reflection gathers all movement of that coordinate into the first direction.
        mirror = row / length
        mirror[:, 0] += np.where(mirror[:, 0] < 0, -1, 1)
        along = np.einsum("spd,sd->sp", self.basis, mirror) / np.abs(mirror[:, :1])
        held = self.copy()
        held.basis = self.basis[:, :, 1:] - along[:, :, None] * mirror[:, None, 1:]
        held.basis[each, coordinate] = 0
        return held, tangent


@cache
def _stencil(directions: int, fine: bool) -> tuple[Array, Array]:
    """Return offsets, and the weights that turn values there into a gradient and a Hessian."""
    unit = np.eye(directions)
    pairs = [(i, j) for i in range(directions) for j in range(i + 1)]
    forward = np.array([unit[i] + unit[j] * (i != j) for i, j in pairs])
    position = {pair: k for k, pair in enumerate(pairs)}
    gradient = np.zeros((len(pairs), directions))
    hessian = np.zeros((len(pairs), directions, directions))
    for (i, j), k in position.items():
        if i == j:
            gradient[k, i], hessian[k, i, i] = 0.5, 1
        else:
            for pair, weight in [((i, j), 0.5), ((i, i), -0.5), ((j, j), -0.5)]:
                hessian[position[pair], [i, j], [j, i]] = weight
    flat = hessian.reshape(len(pairs), directions**2)
    offsets, weights = [*forward, *-forward], np.block([[gradient, flat], [-gradient, flat]])
    if fine:  # Richardson: a second stencil, twice as wide, cancels the error in h²
        wide = weights / np.repeat([2, 4], [directions, directions**2])
        offsets, weights = offsets + [2 * x for x in offsets], np.vstack([4 * weights, -wide]) / 3
    return np.vstack([np.zeros(directions), *offsets]), weights


def spacing(noise: Array) -> Array:
    """Choose the difference step, in standard errors, that balances rounding against bias."""
    return np.minimum(3 * np.maximum(noise, 1e-15) ** 0.25, 0.5)


def derivatives(
    objective: Objective, here: Points, h: Array, probe: bool = False, fine: bool = False
) -> tuple[Array, Array, Array, Array]:
    """Return the value, gradient, negative Hessian and rounding noise, from one call."""
    directions = here.basis.shape[2]
    offsets, weights = _stencil(directions, fine)
    steps = here.basis * h[:, None, None]
    moves = (steps.reshape(len(h) * steps.shape[1], directions) @ offsets.T).reshape(
        *here.z.shape, len(offsets)
    )
    if probe:  # over so short a distance, third differences are rounding error alone
        least = np.where(objective.logarithmic, 1e-8, 4 * EPSILON * np.abs(here.z))
        tiny = 0.01 * steps.sum(axis=2)
        tiny = np.where(np.abs(tiny) > least, tiny, least)
        moves = np.concatenate([moves, tiny[:, :, None] * (-2, -1, 1, 2)], axis=2)
    values = objective((here.z[:, :, None] + moves).transpose(0, 2, 1), here.sample)
    value = values[:, 0]
    change = values[:, 1:] - values[:, :1]
    noise = here.noise
    if probe:
        third = np.abs(change[:, -4:] @ [[-1, 0], [3, -1], [1, -3], [0, 1]]).max(axis=1) / 4
        change, noise = change[:, :-4], np.where(third < np.inf, third, 0)
    both = change @ weights
    gradient = both[:, :directions] / h[:, None]
    curvature = both[:, directions:].reshape(len(h), directions, directions)
    noise = np.maximum(noise, np.where(value > -np.inf, EPSILON * (1 + np.abs(value)), 0))
    return value, gradient, curvature / -(h**2)[:, None, None], noise


def _rescale(
    here: Points, logarithmic: Array, gradient: Array, curvature: Array, doubt: Array
) -> tuple[Array, Array, Array, Array]:
    """Turn and stretch the basis to unit curvature, as far as is safe, and express all in it."""
    basis = here.basis
    if gradient.shape[1] == 1:
        bend = curvature[:, 0]
    else:
        size = 1 + np.abs(curvature).max(axis=(1, 2))[:, None]  # LAPACK fails near overflow
        bend, turn = np.linalg.eigh(curvature / size[:, None])
        bend = bend * size
        basis, gradient = basis @ turn, np.einsum("sd,sde->se", gradient, turn)
    bend = np.where(np.abs(bend) > doubt[:, None], bend, 0)
    longest = np.where(logarithmic, LONGEST_LOG_STEP, 1e3 * (1 + np.abs(here.z)))
    room = 1 / (np.abs(basis) / longest[:, :, None]).max(axis=1)
    stretch = np.minimum(np.minimum(np.abs(bend) ** -0.5, 30), room)
    return basis * stretch[:, None, :], gradient * stretch, bend * stretch**2, stretch


def _advance(objective: Objective, here: Points, step: Array, promise: Array, sure: Array) -> Array:
    """Move along `step`: all the way if that gains what was promised, else as far as is best."""
    if sure.all():
        here.z = here.z + step
        return sure
    most = LONGEST_LOG_STEP / np.abs(step * objective.logarithmic).max(axis=1)
    length, value = np.ones(len(here)), np.where(sure, here.value + promise, -np.inf)
    near = np.flatnonzero((promise < 30) & (most >= 1) & ~sure)
    if len(near):
        value[near] = objective((here.z + step)[near, None], here.sample[near])[:, 0]
    unsure = np.flatnonzero(~(np.abs(value - here.value - promise) < 0.2 * promise))
    if len(unsure):
        limit = most[unsure, None]
        rungs = np.minimum(LADDER * np.minimum(limit, 1), limit)
        trials = here.z[unsure, None] + rungs[:, :, None] * step[unsure, None]
        values = objective(trials, here.sample[unsure])
        best = np.arange(len(unsure)), values.argmax(axis=1)
        length[unsure], value[unsure] = rungs[best], values[best]
    moved = value > here.value + here.noise
    here.z = np.where(moved[:, None], here.z + length[:, None] * step, here.z)
    return moved


def _newton_step(here: Points, gradient: Array, bend: Array, doubt: Array) -> tuple[Array, Array]:
    """Return the step to the top of the local quadratic, and the gain that it promises."""
    stride = gradient / np.maximum(np.abs(bend), np.abs(gradient) / 1e3 + 1e-300)
    if not (bend > 0).all():  # where the surface curves upwards, take at least a whole unit uphill
        stride = np.where(bend > 0, stride, np.copysign(np.maximum(np.abs(stride), 1), gradient))
        # Where it is flat, wait until the rest has converged, or steps would drift along a ridge.
        busy = (stride * gradient * (bend > 0.99)).sum(axis=1, keepdims=True) > 1e-8
        stride[(bend == 0) & (busy | (np.abs(gradient) < doubt))] = 0
    promise = (stride * gradient - 0.5 * np.minimum(bend, 0)).sum(axis=1) / 2
    return np.einsum("spd,sd->sp", here.basis, stride), promise


def climb(
    objective: Objective,
    start: Points,
    tolerance: float = 1e-10,
    steps: int = 100,
    fine: bool = False,
) -> Points:
    """Climb from each start until less than `tolerance` is left to gain.

    `fine` takes twice the work for derivatives that hold in sharply curved valleys.
    """
    here, careless = start.copy(), not objective.trusted
    if here.basis.shape[2] == 0:  # every coordinate is held, so there is only a value to find
        if careless or not here.noise.all():
            here.value, _, _, here.noise = derivatives(objective, here, np.ones(len(here)), True)
        else:
            here.value = objective(here.z[:, None], here.sample)[:, 0]
        here.ending[:] = PEAK
        return here

    found, active = start.copy(), np.arange(len(start))
    found.value[:], found.ending[:] = -np.inf, RISING
    idle = np.zeros(len(start), dtype=int)  # steps in a row without a gain
    bumps, promised = idle.copy(), np.ones(len(start))
    probe = careless or not here.noise.all()
    for _ in range(steps if len(start) else 0):
        h = spacing(here.noise) / (4 if fine else 1)
        here.value, gradient, curvature, noise = derivatives(objective, here, h, probe, fine)
        here.noise = np.maximum(noise, here.noise * (idle > 0))  # one measurement may be lucky
        walled = ~np.isfinite(curvature).all(axis=(1, 2))
        if walled.any():  # the stencil crossed into impossible values, so shrink it
            gradient[walled], curvature[walled] = 0, 1e4 * np.eye(gradient.shape[1])
            bumps[active[walled]] += 1
            idle = np.where(walled & (bumps[active] > 10), 7, idle)  # it is pressed against a wall
        doubt = 8 * here.noise / h
        here.basis, gradient, bend, stretch = _rescale(
            here, objective.logarithmic, gradient, curvature, doubt / h
        )
        step, promise = _newton_step(here, gradient, bend, doubt[:, None] * stretch)

        settled = (np.abs(np.log(stretch)) < 0.7).all(axis=1)
        done = (promise < tolerance + here.noise) & ~walled & (settled | (idle >= 5))
        rounded = settled & (bend > 0.99).all(axis=1)
        peak = done & rounded
        here.z = here.z + step * peak[:, None]  # too small a step to need checking
        here.value = here.value + promise * peak
        here.ending = np.where(peak, PEAK, np.where(done, FLAT, RISING))
        stalled = ~done & ((idle >= np.where(settled, 1, 7)) | (here.value == -np.inf))
        if stalled.any():
            blocked = walled | (promise > 1e3 * here.noise)
            here.ending[stalled] = np.where(blocked, STUCK, FLAT)[stalled]
        if careless:  # far out, a formula can be all rounding error; that is no gain, so turn back
            rough = here.noise > 1e-9 + 100 * EPSILON * np.abs(here.value)
            false = (rough | stalled) & (here.assured < found.assured[active]) & ~peak
            if false.any():
                ending = np.where(rough, FLAT, here.ending)[false]
                here[false] = found[active[false]]
                here.ending[false] = ending
        found[active] = here

        going = here.ending == RISING
        if not going.any():
            break
        if probe:  # differences that were too long mistook the shape for noise
            here.noise = here.noise * np.where(stretch.min(axis=1) < 0.1, 1e-3, 1)
            probe = careless or not settled.all()
        # Once the gains are small and shrinking fast, the next differences are check enough.
        sure = rounded & (promise < np.minimum(0.01, 0.01 * promised)) & ~walled
        if not going.all():
            here, active, idle = here[going], active[going], idle[going]
            step, promise, sure = step[going], promise[going], sure[going]
        moved = _advance(objective, here, step, promise, sure)
        idle, promised = np.where(moved, 0, idle + 1), promise
    return found
