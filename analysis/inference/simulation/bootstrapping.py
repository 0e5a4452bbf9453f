"""The bootstrap, by resampling rows or by simulating from the fit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.inference.derived import Formula
from analysis.inference.display import Displayed, Interval, Values, draw
from analysis.inference.domains import Array
from analysis.inference.errors import FitError, public
from analysis.inference.intervals import critical_root
from analysis.inference.modelling import Model
from analysis.inference.notes import describe
from analysis.inference.objective.likelihood import Coordinates
from analysis.inference.objective.observations import Observations, count_codes
from analysis.inference.optimiser.maximum import Maximum
from analysis.inference.simulation.refitting import refit
from analysis.inference.simulation.replicates import Repeat, Survey

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class Bootstrap(Displayed):
    """Estimates from many replicate samples.

    Attributes
    ----------
    failures : int
        Replicates that had no maximum, or left a parameter undetermined without reaching an edge.
        Any undetermined value is NaN.
    on_edge : int
        Replicates with an estimate on an edge. These are results, not failures.
    """

    model: Model
    estimate: Values
    parametric: bool
    failures: int
    on_edge: int
    _coordinates: Coordinates
    _z: Array  # infinite on an edge
    _near: Array  # the same, with a finite stand-in for each edge

    @property
    def estimates(self) -> pd.DataFrame:
        """A row for each replicate and a column for each estimated parameter."""
        values = self._coordinates.natural(self._z)
        return pd.DataFrame({name: values[name] for name in self._coordinates.names}, copy=True)

    @property
    @public
    def se(self) -> Values:
        """The standard deviation of the estimates; NaN if any is infinite."""
        return Values(self.estimates.std().to_dict())

    @public
    def interval(self, name: str | Callable[..., Any], level: float = 0.95) -> Interval:
        """Give a percentile interval.

        Parameters
        ----------
        name : str or callable
            A parameter, or a function of the parameters as `Fit.derive` takes.
        level : float
            The confidence level.

        Returns
        -------
        Interval
            ``(lower, upper)``.
        """
        critical_root(level)
        natural = self._coordinates.natural
        if callable(name):
            formula = Formula.tried(
                name, natural(self._near[np.isnan(self._near).any(1).argsort()[:3]])
            )
            values = formula(natural(self._z))
            # Where the formula is ∞ / ∞ at the edges themselves, take its value close to them.
            values = np.where(np.isnan(values), formula(natural(self._near)), values)
            values[np.isnan(self._z).all(axis=1)] = np.nan
        else:
            self._coordinates.index(name)
            formula, values = Formula(float, ()), natural(self._z)[name][:, None]
        if np.isnan(values).all():
            raise FitError(f"No replicate gave an estimate of {getattr(name, '__name__', name)}.")
        # Taking actual replicates, not interpolating between them, copes with infinite ones.
        shares = [0.5 - level / 2, 0.5 + level / 2]
        return Interval(
            *map(formula.shaped, np.nanquantile(values, shares, 0, method="inverted_cdf"))
        )

    def table(self, level: float = 0.95) -> pd.DataFrame:
        """Give each parameter's estimate, bootstrap standard error and percentile interval."""
        usable = self.estimates.dropna(axis="columns", how="all")
        rows = {k: (self.estimate[k], self.se[k], *self.interval(k, level)) for k in usable}
        return pd.DataFrame.from_dict(rows, "index", columns=["estimate", "se", "lower", "upper"])

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on edge estimates and failures."""
        edges = f"{self.on_edge:,} replicates have an estimate on an edge; they are included."
        failed = (
            f"{self.failures:,} replicates could not be fitted or left a parameter undetermined. "
            "They are left out, which can make the intervals too narrow."
        )
        return (edges,) * bool(self.on_edge) + (failed,) * bool(self.failures)

    def plot(
        self, name: str | None = None, ax: "Axes | None" = None, *, level: float = 0.95
    ) -> "Axes":
        """Draw the estimates of the parameter `name` on `ax`, with their interval at `level`."""
        return draw("bootstrap", self, name, level, ax=ax)

    def _heading(self) -> str:
        kind = "simulated samples" if self.parametric else "resamples"
        return f"{self.model.name}: {len(self._z):,} {kind}, with 95% percentile intervals"


def _resample(rng: np.random.Generator, frequencies: Array, count: int) -> Array:
    """Draw rows with replacement; return how often each was drawn, in each of `count` resamples."""
    n, rows = frequencies.sum(), len(frequencies)
    if n > 8 * rows:
        return rng.multinomial(n, frequencies / n, count).astype(float)
    # With few repeats it is quicker to draw the observations one by one.
    small = np.min_scalar_type(n)
    row_of = np.arange(rows, dtype=small).repeat(frequencies)
    return count_codes(row_of[rng.integers(n, size=(count, n), dtype=small)], rows)


def bootstrap(
    maximum: Maximum, observed: Observations, parametric: bool, repeat: Repeat
) -> Bootstrap:
    """Do the work of `Fit.bootstrap`."""
    likelihood, frequencies = maximum.likelihood, maximum.likelihood.weights[0]
    if not len(maximum.z):
        raise ValueError("Every parameter is fixed, so there is nothing to bootstrap.")
    if maximum.unidentified.any():
        raise FitError(f"An unidentified fit cannot be bootstrapped. {next(describe(maximum))}")
    survey = Survey.like(observed, maximum) if parametric else None
    if not parametric and not likelihood.caller.rowwise:
        raise ValueError(
            f"{likelihood.model.name} looks across rows or returns their sum, so resampling rows "
            "would change what it means. Use parametric=True, or return each row's own log-density."
        )
    if not parametric and ((frequencies % 1).any() or frequencies.sum() < 2):
        raise ValueError("Resampling needs two or more whole observations. Use parametric=True.")

    def work(rng: np.random.Generator, count: int) -> tuple[Array, Array]:
        if survey:
            samples = survey.likelihood(survey.draw(rng, count), maximum)
        else:
            samples = replace(likelihood, weights=_resample(rng, frequencies.astype(int), count))
        refits = refit(maximum, samples)
        return refits.z, np.where(np.isnan(refits.points.value)[:, None], np.nan, refits.points.z)

    chunks = repeat.run(work, survey.width if survey else len(frequencies))
    z, near = map(np.vstack, zip(*chunks, strict=True))
    on_edge = np.isinf(z).any(axis=1)
    counts = int((np.isnan(z).any(axis=1) & ~on_edge).sum()), int(on_edge.sum())
    estimate = Values(maximum.estimate)
    return Bootstrap(likelihood.model, estimate, parametric, *counts, maximum.coordinates, z, near)
