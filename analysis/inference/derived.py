"""Functions of the parameters: estimates, delta-method errors and profile intervals."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.inference.display import Displayed, Interval
from analysis.inference.domains import Array
from analysis.inference.errors import quietly
from analysis.inference.modelling import arguments, call_by_name
from analysis.inference.objective.calling import OUT_OF_RANGE, agrees
from analysis.inference.objective.likelihood import Likelihood
from analysis.inference.optimiser.newton import PEAK, Points
from analysis.inference.optimiser.walking import OPEN, REACHED, walk
from analysis.inference.profiles import critical_root, interval_ends, is_wald, require_sound

if TYPE_CHECKING:
    from analysis.inference.fitting import Fit

SLACK = 0.1  # of the tether, in standard errors of the quantity


@dataclass(frozen=True)
class _Tethered:
    """The likelihood, with a quantity tied by a spring to one extra coordinate.

    Wherever that coordinate is held, the best point is the most likely one for its own value of
    the quantity. So it lies exactly on the quantity's profile, however slack the spring.
    """

    likelihood: Likelihood
    quantity: Callable[[Array], Array]
    component: Array
    centre: Array
    scale: Array
    trusted = False

    @property
    def logarithmic(self) -> Array:
        return np.append(self.likelihood.logarithmic, False)

    def value(self, z: Array, walks: Array) -> Array:
        values = self.quantity(z[..., :-1].reshape(-1, z.shape[-1] - 1))
        return values.reshape(*z.shape[:2], -1)[np.arange(len(z)), :, self.component[walks]]

    def height(self, points: Points) -> Array:
        height = self.likelihood(points.z[:, None, :-1], 0 * points.sample)[:, 0]
        return np.where(points.value > -np.inf, height, -np.inf)

    def __call__(self, z: Array, samples: Array) -> Array:
        position = (self.value(z, samples) - self.centre[samples, None]) / self.scale[samples, None]
        spring = ((position - z[..., -1]) / SLACK) ** 2 / 2
        return np.fmax(self.likelihood(z[..., :-1], 0 * samples) - spring, -np.inf)


@dataclass(frozen=True, repr=False, eq=False)
class Derived(Displayed):
    """A function of a fit's parameters. If it returns an array, so does everything here."""

    fit: "Fit"
    function: Callable[..., Any]

    def _plain(self, values: Mapping[str, Any]) -> Array:
        numbers = {name: np.float64(value) for name, value in values.items()}
        return np.asarray(call_by_name(self.function, numbers), dtype=float)

    @cached_property
    def _at_maximum(self) -> Array:
        summit = self.fit.summit
        return self._plain(summit.likelihood.coordinates.natural(summit.point.z[0]))

    def _many(self, values: Mapping[str, Array], broadcast: bool = False) -> Array:
        """Evaluate with a row for each set of values and a column for each component."""
        shape = (len(next(iter(values.values()))), self._at_maximum.size)
        if broadcast:
            result = call_by_name(self.function, {k: x[:, None] for k, x in values.items()})
            return np.broadcast_to(np.asarray(result, dtype=float), shape)
        result = np.full(shape, np.nan)
        for i in range(len(result)):
            try:
                result[i] = self._plain({name: x[i] for name, x in values.items()}).ravel()
            except OUT_OF_RANGE:
                continue
        return result

    def _shaped(self, values: Array) -> Any:
        return values.reshape(self._at_maximum.shape) if self._at_maximum.ndim else float(values[0])

    def _limits(self, z: Array) -> Array:
        """Evaluate at points on edges; where the function refuses one, see where it is heading."""
        natural = self.fit.summit.likelihood.coordinates.natural
        exact, near, nearer = (
            self._many(natural(np.where(np.isinf(z), np.sign(z) * far, z)))
            for far in (np.inf, 25, 30)
        )
        diverges = np.abs(nearer - near) > 1e-3 * (1 + np.abs(near))
        return np.where(
            np.isnan(exact), np.where(diverges, (nearer - near) * np.inf, nearer), exact
        )

    @property
    @quietly
    def estimate(self) -> Any:
        """The function of the estimates, which by invariance is its own estimate."""
        verdict = self.fit.summit.verdict
        # With two parameters on edges, ∞ × 0 may stand for a finite limit.
        on_ridge = np.count_nonzero(verdict.edge[0, self._used]) > 1
        return self._shaped(self._at_maximum.ravel() if on_ridge else self._limits(verdict.z)[0])

    @property
    def _used(self) -> list[int]:
        wanted = arguments(self.function)
        every = any(argument.kind is argument.VAR_KEYWORD for argument in wanted.values())
        names = self.fit.summit.likelihood.coordinates.names
        return [j for j, name in enumerate(names) if every or name in wanted]

    @property
    @quietly
    def se(self) -> Any:
        """The standard error by the delta method; NaN if the fit has none."""
        summit = self.fit.summit
        if summit.covariance is None:
            return self._shaped(np.full(self._at_maximum.size, np.nan))
        natural, steps = (
            summit.likelihood.coordinates.natural,
            np.linalg.cholesky(summit.covariance),
        )
        up, down = (self._many(natural(summit.point.z + h * steps.T)) for h in (1e-4, -1e-4))
        return self._shaped(np.linalg.norm(up - down, axis=0) / 2e-4)

    @quietly
    def interval(self, level: float = 0.95, method: str = "profile") -> Interval:
        """Find the least and greatest value over all plausible parameters.

        Parameters
        ----------
        level : float
            The confidence level. For a curve it holds at each point separately.
        method : {"profile", "wald"}
            Wald is the estimate plus or minus so many standard errors.

        Returns
        -------
        Interval
            ``(lower, upper)``.
        """
        if is_wald(method, "profile") or not self._used:
            margin = critical_root(level) * (self.se if self._used else 0)
            return Interval(self.estimate - margin, self.estimate + margin)
        ends = self._over_one_interval(level) if len(self._used) == 1 else self._by_walking(level)
        estimate = np.ravel(self.estimate)
        return Interval(
            self._shaped(np.fmin(ends[0], estimate)), self._shaped(np.fmax(ends[1], estimate))
        )

    def _over_one_interval(self, level: float) -> list[Array]:
        """Take the range of a function of one parameter, which need not be monotonic."""
        summit, (j,) = self.fit.summit, self._used
        coordinates = summit.likelihood.coordinates
        (ends,), points = interval_ends(summit, [j], level)

        def along(values: Array) -> Array:
            z = summit.point.z.repeat(len(values), axis=0)
            z[:, j] = values
            return self._limits(z) if np.isinf(z).any() else self._many(coordinates.natural(z))

        shares = np.union1d(np.linspace(0, 1, 65), [1e-6, 1 - 1e-6])
        whole = points.z[0, j] + shares * (points.z[1, j] - points.z[0, j])
        at_ends, inside, found = along(ends), along(whole), []
        for side in (-1, 1):
            best = np.fmax.reduce(side * np.vstack([at_ends, inside]))
            for c in np.flatnonzero(best > np.fmax.reduce(side * at_ends)):
                grid, values = whole, side * inside[:, c]
                for _ in range(8):  # zoom in on a turning point
                    i = int(np.nanargmax(values))
                    grid = np.linspace(grid[max(i - 1, 0)], grid[min(i + 1, len(grid) - 1)], 17)
                    values = side * along(grid)[:, c]
                runs_away = np.nanmax(values) - best[c] > 1e3 * np.ptp(inside[:, c])  # a pole
                best[c] = np.inf if runs_away else np.nanmax(values)
            found.append(side * best)
        return found

    def _by_walking(self, level: float) -> list[Array]:
        """Walk the quantity's own profile, from the most extreme plausible point known."""
        summit = self.fit.summit
        likelihood, top, target = summit.likelihood, summit.point.value[0], critical_root(level)
        natural, size = likelihood.coordinates.natural, summit.point.z.shape[1]
        extremes = interval_ends(summit, range(size), level - 1e-3 * (1 - level))[1]
        axes = Points.at(summit.point.z, likelihood.logarithmic).basis[0] * [[[1]], [[-1]]]
        nearby = summit.point.z + np.vstack(
            np.multiply.outer(np.geomspace(1e-4, 10, 11), np.vstack(axes))
        )
        plausible = likelihood(nearby[None], summit.point.sample)[0] > top - target**2 / 2
        seeds = np.vstack([summit.point.z, nearby[plausible], extremes.z])
        known = self._many(natural(seeds))
        broadcast = agrees(lambda: self._many(natural(seeds), broadcast=True), known)
        component, upward = np.indices((known.shape[1], 2)).reshape(2, -1)
        side, every = 2 * upward - 1, np.arange(len(upward))
        signed = np.nan_to_num(side * known[:, component], nan=-np.inf)
        centre = side * signed.max(axis=0)
        # Scale by how much the quantity varies, or by its own size if that is far smaller.
        spread = np.fmin(0.1 * np.ptp(known, axis=0)[component], np.abs(centre))
        scale = np.fmax(np.abs(centre - known[0, component]), spread) + 1e-12 * np.abs(centre)
        one_sign = (known * known[0] > 0).all(axis=0)[component]
        scale = np.where(one_sign, np.minimum(scale, np.abs(centre)), scale) + 1e-300
        tethered = _Tethered(
            likelihood, lambda z: self._many(natural(z), broadcast), component, centre, scale
        )

        def tether(z: Array) -> Points:
            points = Points.at(np.column_stack([z, 0 * every]), tethered.logarithmic, every)
            points.basis[:, -1, -1], points.value[:] = 0.2, top
            if summit.rounded:
                points.basis[:, :-1, :-1], points.ending[:] = summit.point.basis, PEAK
            return points

        restarts = [tether(start.z) for start in summit.restarts(every)]
        origin, last = tether(seeds[signed.argmax(axis=0)]), np.full(len(every), size)
        for _ in range(3):
            walks = walk(tethered, origin, last, side, top, target, restarts, 1e-7, tethered.height)
            # Where the profile bends the wrong way, a slack spring jumps past the end. Tighten it.
            jumped = (walks.outcome == REACHED) & (walks.end.value > top - target**2 / 2 + 1e-3)
            if not jumped.any():
                break
            tethered = replace(tethered, scale=tethered.scale / np.where(jumped, 20, 1))
        require_sound(summit, walks, "the derived quantity")
        before, end = tethered.value(np.stack([walks.before, walks.end.z], axis=1), every).T
        # At an open end the quantity has settled, or is on its way to infinity or to 0.
        limit = np.where(np.abs(end) > 1.5 * np.abs(before), side * np.inf, end)
        limit = np.where(np.abs(end) < 1e-4 * np.abs(known[:, component]).max(axis=0), 0, limit)
        end = np.where(walks.outcome == OPEN, limit, end)
        end = np.where(side * (end - centre) > 1e5 * scale, side * np.inf, end)  # a pole, as in a/b
        return list(end.reshape(-1, 2).T)

    def table(self) -> pd.DataFrame:
        """Give the estimate, standard error and 95% profile interval."""
        columns = {"estimate": self.estimate, "se": self.se, **self.interval()._asdict()}
        table = pd.DataFrame({name: np.ravel(values) for name, values in columns.items()})
        return table if self._at_maximum.ndim else table.set_axis(["value"])

    def _heading(self) -> str:
        return f"Derived from {self.fit.model.name}, with a 95% profile interval"
