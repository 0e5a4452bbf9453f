"""Holding a function of the parameters, so that its profile is walked like any other.

Every point is first slid along one direction until the function has the value held, as one would
solve for one parameter by hand. Newton's method then climbs over what is left.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.inference.domains import Array
from analysis.inference.objective.likelihood import Likelihood
from analysis.inference.optimiser.points import Point, first_scales
from analysis.inference.optimiser.tolerances import EPSILON, FAR, longest_step
from analysis.inference.optimiser.walking import Hold, Parameters


@dataclass(frozen=True)
class Functions(Parameters):
    """Quantities that are functions of ``z``.

    A quantity's position is ``asinh(value / unit)``: its logarithm while it is large, which suits
    rates and ratios, but free to pass through 0.

    Attributes
    ----------
    evaluate : callable
        From a row for each point, to a row of quantities for each.
    unit, largest : ndarray
        For each quantity, a size below which it is as good as 0, and the largest size yet seen.
    """

    evaluate: Callable[[Array], Array]
    unit: Array
    largest: Array

    @classmethod
    def scaled_to(
        cls, likelihood: Likelihood, evaluate: Callable[[Array], Array], seen: Array
    ) -> "Functions":
        """Choose the units from the values `seen` at plausible points."""
        sizes = np.where(np.isfinite(seen) & (seen != 0), np.abs(seen), np.nan)
        typical = np.nan_to_num(np.nanmedian(sizes, axis=0), nan=1)
        one_sign = ~((seen > 0).any(axis=0) & (seen < 0).any(axis=0))
        least = np.fmax(np.nanmin(sizes, axis=0), typical / FAR**3)
        unit = np.where(one_sign, least, typical)
        return cls(likelihood, evaluate, unit, np.fmax(np.nanmax(sizes, axis=0), typical))

    def is_logarithmic(self, j: int) -> bool:
        """Tell whether a quantity is on a log scale, as all are far from 0."""
        return True

    def horizon(self, j: int) -> float:
        """Give a position well past any that has been seen."""
        return float(np.arcsinh(FAR * self.largest[j] / self.unit[j]))

    def positions(self, z: Array) -> Array:
        """Give every quantity, on the last axis, at each point."""
        values = self.evaluate(z.reshape(-1, z.shape[-1])).reshape(*z.shape[:-1], -1)
        return np.arcsinh(values / self.unit)

    def natural(self, position: Array | float, j: int) -> Array:
        """Convert positions back to values."""
        return np.where(np.abs(position) < FAR**-3, 0, np.sinh(position) * self.unit[j])

    def normal(self, z: Array, j: int) -> Array:
        """Give the gradient of a quantity."""
        return self._gradients(z[None], np.array([j]))[0][0]

    def maximise(self, holds: Sequence[Hold], roughly: bool = False) -> list[Point]:
        """Find the best point for each request."""
        j, target, z = map(
            np.array, zip(*((h.j, h.position, h.start.z) for h in holds), strict=True)
        )
        every = np.arange(len(holds))
        slid = _Held(self, j, target, self._gradients(z, j)[1]).slide(z[:, None], every)[:, 0]
        z = np.where(np.isnan(slid), z, slid)
        held = _Held(self, j, target, self._gradients(z, j)[1])
        starts = [hold.start._replace(z=x) for hold, x in zip(holds, z, strict=True)]
        found = self._climb(held, starts, roughly)
        z = held.slide(np.array([point.z for point in found])[:, None], every)[:, 0]
        return [
            point._replace(value=-np.inf) if np.isnan(x).any() else point._replace(z=x)
            for point, x in zip(found, z, strict=True)
        ]

    def _gradients(self, z: Array, j: Array) -> tuple[Array, Array]:
        """Give each quantity's gradient at its point, and a move that raises it by about 1."""
        scale = first_scales(z, self.likelihood.logarithmic)
        steps = 1e-6 * scale[:, None] * np.eye(z.shape[1])
        each = np.arange(len(z))
        up, down = (self.positions(z[:, None] + sign * steps)[each, :, j] for sign in (1, -1))
        slope = np.nan_to_num((up - down) / 2e-6, posinf=0, neginf=0)
        slope[~slope.any(axis=1)] = EPSILON  # on a plateau, any direction will do
        return slope / scale, scale * slope / (slope**2).sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class _Held:
    """An objective: the likelihood where each of several quantities has its target position."""

    functions: Functions
    j: Array
    target: Array
    direction: Array

    @property
    def logarithmic(self) -> Array:
        return self.functions.likelihood.logarithmic

    def __call__(self, z: Array, samples: Array) -> Array:
        slid = self.slide(z, samples)
        lost = np.isnan(slid)
        values = self.functions.likelihood(np.where(lost, z, slid), 0 * samples)
        return np.where(lost.any(axis=2), -np.inf, values)

    def slide(self, z: Array, holds: Array) -> Array:
        """Move points ``z[i, :]`` onto target ``holds[i]`` by damped secant steps; NaN if none."""
        shape, own = z.shape, holds.repeat(z.shape[1])
        z, j, target = z.reshape(len(own), -1).copy(), self.j[own], self.target[own]
        direction, rounding = self.direction[own], 4 * EPSILON * (1 + np.abs(target))

        def misses(points: Array, which: Array) -> Array:
            return self.functions.positions(points)[np.arange(len(which)), j[which]] - target[which]

        miss, slope, damping = misses(z, np.arange(len(z))), np.ones(len(z)), np.ones(len(z))
        for _ in range(60):
            live = np.flatnonzero((np.abs(miss) > rounding) & (damping > 1e-3))
            if not len(live):
                break
            room = (longest_step(z[live], self.logarithmic) / np.abs(direction[live])).min(axis=1)
            step = damping[live] * (-miss[live] / slope[live]).clip(-room, room)
            moved = z[live] + step[:, None] * direction[live]
            now = misses(moved, live)
            better = np.abs(now) < np.abs(miss[live])
            damping[live] = np.where(better, 1, damping[live] / 4)
            live = live[better]
            slope[live] = (now[better] - miss[live]) / step[better]
            z[live], miss[live] = moved[better], now[better]
        return np.where((np.abs(miss) < 1e6 * rounding)[:, None], z, np.nan).reshape(shape)
