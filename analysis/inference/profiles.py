"""Profile likelihoods: intervals, curves and surfaces."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from analysis.inference.display import Displayed, draw
from analysis.inference.domains import Array
from analysis.inference.errors import FitError, listed
from analysis.inference.optimiser.newton import PEAK, RISING, Points
from analysis.inference.optimiser.search import EDGE, maximise_holding
from analysis.inference.optimiser.summit import Summit
from analysis.inference.optimiser.walking import FAILED, OPEN, Walks, walk

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from analysis.inference.fitting import Fit


def critical_root(level: float) -> float:
    """Return 1.96 for a level of 0.95: the normal quantile, and the root of the χ² cut-off."""
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.95, but is {level}.")
    return float(ndtri(0.5 + level / 2))


def is_wald(method: str, *others: str) -> bool:
    """Tell whether `method` is Wald's, refusing a name that is not on offer."""
    if method not in ("wald", *others):
        raise ValueError(f"method must be one of {(*others, 'wald')}, but is {method!r}.")
    return method == "wald"


def require_sound(summit: Summit, walks: Walks, name: str) -> None:
    """Refuse walks that were undecided, or that found something higher than the fit."""
    best = walks.highest[[walks.highest.value.argmax()]]
    if best.assured[0] > summit.point.value[0] + 1e-3 + 10 * summit.point.noise[0]:
        start = summit.likelihood.coordinates.describe(best.z[0])
        raise FitError(
            f"The profile of {name} rises above the fit, at {start}. Fit again from there. "
            "If the likelihood is unbounded or invalid there, narrow the domains to rule it out."
        )
    if (walks.outcome == FAILED).any():
        raise FitError(f"The search for an end of the interval of {name} failed. Plot its profile.")


def interval_ends(summit: Summit, coordinates: Sequence[int], level: float) -> tuple[Array, Points]:
    """Find the lower and upper end of each coordinate's interval, and the best point at each.

    With several peaks, the interval runs from the lowest to the highest plausible value.
    """
    target, top = critical_root(level), summit.point.value[0]
    coordinate, side = np.repeat(coordinates, 2), np.tile([-1, 1], len(coordinates))
    every, first = np.arange(len(side)), np.zeros(len(side), dtype=int)
    restarts, origins = summit.restarts(first), summit.point
    if len(restarts) > 1 or len(summit.seen) or not summit.regular:
        # Begin from the outermost plausible point known.
        seen = Points.at(summit.seen, summit.likelihood.logarithmic)
        origins = Points.joined(origins, *(start[:1] for start in restarts), seen)
        origins.value = summit.likelihood(origins.z[:, None], origins.sample)[:, 0]
        origins = origins[origins.value > top - target**2 / 2]
    origin = origins[(origins.z[:, coordinate] * side).argmax(axis=0)]
    walks = walk(summit.likelihood, origin, coordinate, side, top, target, restarts)
    walks.outcome[summit.verdict.edge[0, coordinate] == side] = OPEN  # the estimate is that end
    names = summit.likelihood.coordinates.names
    require_sound(summit, walks, listed(names[j] for j in coordinates))
    z = np.where(walks.outcome == OPEN, side * np.inf, walks.end.z[every, coordinate])
    return z.reshape(-1, 2), walks.end


def free_value(summit: Summit, name: str, values: Any) -> Array:
    """Convert to the free scale, standing in for an edge with the furthest reliable value."""
    z = summit.likelihood.coordinates.domains[name].free(np.asarray(values, dtype=float))
    return np.where(np.isinf(z), np.sign(z) * (EDGE if summit.likelihood.trusted else 16), z)


def _profile_grid(summit: Summit, grids: dict[str, Array]) -> Points:
    """Maximise over the other parameters at each point of a grid."""
    likelihood = summit.likelihood
    held = {
        likelihood.coordinates.names.index(k): free_value(summit, k, x) for k, x in grids.items()
    }
    count = len(next(iter(held.values())))
    starts = summit.restarts(np.zeros(count, dtype=int))
    found = maximise_holding(likelihood, starts, held)
    plain = (
        summit.rounded
        and len(starts) == 1
        and not len(summit.seen)
        and (found.ending == PEAK).all()
    )
    if found.basis.shape[2] and not plain:  # try each point again from its neighbours' answers
        again = [starts[0].copy() for _ in range(2)]
        for start, shift in zip(again, (-1, 1), strict=True):
            start.z = found.z[(np.arange(count) + shift).clip(0, count - 1)]
        second = maximise_holding(likelihood, again, held)
        better = second.assured > found.value
        found[better] = second[better]
    found.value[found.ending == RISING] = np.nan
    return found


def grid_for(fit: "Fit", name: str, given: Any, count: int, log: bool = False) -> Array:
    """Check the user's values, or spread some over the plausible range of a parameter."""
    summit, j = fit.summit, fit.index(name)
    domain = fit.model.domains[name]
    if given is not None:
        return np.array([domain.require(name, value) for value in given])
    (ends,), _ = interval_ends(summit, [j], 0.999)
    centre = summit.verdict.shoulder[0, j]
    reach = 5 if domain.logarithmic else 10 * (1 + abs(centre))
    is_open = np.isinf(ends)
    low, high = np.where(is_open, centre + np.sign(ends) * reach, ends)
    if log:
        return domain.natural(np.linspace(low, high, count))
    if is_open[1] and domain.upper == np.inf:  # stop where little is left to happen
        coarse = np.linspace(low, high, 25)
        heights = _profile_grid(summit, {name: domain.natural(coarse)}).value
        changing = np.abs(heights - heights[-1]) > 0.02 * min(np.ptp(heights), 2)
        high = (
            coarse[min(np.flatnonzero(changing).max(initial=0) + 1, 24)] if changing.any() else high
        )
        if domain.logarithmic and not is_open[0]:
            return domain.natural(np.linspace(low, high, count))
    low, high = domain.natural(np.where(np.isfinite(domain.natural(ends)), ends, (low, high)))
    return np.linspace(low, high, count)


def _frozen(array: Array) -> Array:
    array.setflags(write=False)
    return array


@dataclass(frozen=True, repr=False, eq=False)
class Profile(Displayed):
    """The highest log-likelihood at each of many values of one parameter."""

    fit: "Fit"
    name: str
    values: Array
    loglik: Array
    _path: dict[str, Array]

    @classmethod
    def of(cls, fit: "Fit", name: str, values: Array) -> "Profile":
        """Refit at each value."""
        found = _profile_grid(fit.summit, {name: values})
        path = {name: values} | fit.summit.likelihood.coordinates.natural(found.z) | {name: values}
        return cls(fit, name, _frozen(values), _frozen(found.value), path)

    @property
    def deviance(self) -> Array:
        """Twice the drop from the maximum."""
        return np.maximum(2 * (self.fit.loglik - self.loglik), 0)

    def table(self) -> pd.DataFrame:
        """List every parameter along the profile, with the log-likelihood and deviance."""
        return pd.DataFrame(self._path | {"loglik": self.loglik, "deviance": self.deviance})

    def plot(self, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Draw the deviance, the cut-off and the interval; see `analysis.plots.profile`."""
        return draw("profile", self, ax=ax, **options)

    def _heading(self) -> str:
        return f"Profile of {self.name} in {self.fit.model.name}"


@dataclass(frozen=True, repr=False, eq=False)
class Surface(Displayed):
    """The highest log-likelihood on a grid of two parameters, with a row for each `y`."""

    fit: "Fit"
    names: tuple[str, str]
    x: Array
    y: Array
    log: bool
    loglik: Array

    @classmethod
    def of(cls, fit: "Fit", names: tuple[str, str], x: Array, y: Array, log: bool) -> "Surface":
        """Refit at each pair of values."""
        grids = dict(zip(names, map(np.ravel, np.meshgrid(x, y)), strict=True))
        loglik = _profile_grid(fit.summit, grids).value.reshape(len(y), len(x))
        return cls(fit, names, _frozen(x), _frozen(y), log, _frozen(loglik))

    @property
    def deviance(self) -> Array:
        """Twice the drop from the maximum."""
        return np.maximum(2 * (self.fit.loglik - self.loglik), 0)

    def table(self) -> pd.DataFrame:
        """List the grid, a row for each point."""
        columns = [*np.meshgrid(self.x, self.y), self.loglik, self.deviance]
        names = [*self.names, "loglik", "deviance"]
        return pd.DataFrame(dict(zip(names, map(np.ravel, columns), strict=True)))

    def plot(self, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Draw contours and the joint confidence region; see `analysis.plots.surface`."""
        return draw("surface", self, ax=ax, **options)

    def _heading(self) -> str:
        return f"Likelihood surface of {listed(self.names)} in {self.fit.model.name}"
