"""The bootstrap, by resampling rows or by simulating from the fit."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.inference.display import Displayed, Interval, Values, draw
from analysis.inference.domains import Array
from analysis.inference.errors import FitError, quietly
from analysis.inference.objective.observations import count_codes
from analysis.inference.profiles import critical_root
from analysis.inference.simulation.replicates import Survey, estimates, in_chunks, refit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from analysis.inference.fitting import Fit


@dataclass(frozen=True, repr=False, eq=False)
class Bootstrap(Displayed):
    """Estimates from many replicate samples.

    Attributes
    ----------
    failures : int
        Replicates that had no maximum or left a parameter undetermined. Those values are NaN.
    on_edge : int
        Replicates with an estimate on an edge. These are results, not failures.
    """

    fit: "Fit"
    parametric: bool
    failures: int
    on_edge: int
    _values: Array

    @property
    def estimates(self) -> pd.DataFrame:
        """A row for each replicate and a column for each estimated parameter."""
        names = self.fit.summit.likelihood.coordinates.names
        return pd.DataFrame(self._values, columns=names, copy=True)

    @property
    @quietly
    def se(self) -> Values:
        """The standard deviation of the estimates; NaN if any is infinite."""
        return Values(self.estimates.std().to_dict())

    def interval(self, name: str, level: float = 0.95) -> Interval:
        """Give the percentile interval of one parameter."""
        critical_root(level)
        values = self._values[:, self.fit.index(name)]
        if np.isnan(values).all():
            raise FitError(f"No replicate gave an estimate of {name}.")
        # Taking actual replicates, not interpolating between them, copes with infinite ones.
        ends = np.nanquantile(values, [0.5 - level / 2, 0.5 + level / 2], method="inverted_cdf")
        return Interval(*ends.tolist())

    def table(self, level: float = 0.95) -> pd.DataFrame:
        """Give each parameter's estimate, bootstrap standard error and percentile interval."""
        usable = self.estimates.dropna(axis="columns", how="all")
        rows = {k: (self.fit.estimate[k], self.se[k], *self.interval(k, level)) for k in usable}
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

    def plot(self, name: str | None = None, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Draw the estimates of one parameter; see `analysis.plots.bootstrap`."""
        return draw("bootstrap", self, name or self.estimates.columns[0], ax=ax, **options)

    def _heading(self) -> str:
        kind = "simulated samples" if self.parametric else "resamples"
        return f"{self.fit.model.name}: {len(self._values):,} {kind}, with 95% percentile intervals"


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
    fit: "Fit", replicates: int, seed: int, parametric: bool, n_jobs: int | None
) -> Bootstrap:
    """Do the work of `Fit.bootstrap`."""
    summit, likelihood = fit.summit, fit.summit.likelihood
    if not fit.k:
        raise ValueError("Every parameter is fixed, so there is nothing to bootstrap.")
    if fit.status == "unidentified":
        raise FitError(f"An unidentified fit cannot be bootstrapped. {fit.notes[0]}")
    survey = Survey.like(fit.observed, summit) if parametric else None
    frequencies = likelihood.weights[0]
    if not parametric and not likelihood.caller.rowwise:
        raise ValueError(
            f"{fit.model.name} looks across rows or returns their sum, so resampling rows would "
            "change what it means. Use parametric=True, or return each row's own log-density."
        )
    if not parametric and ((frequencies % 1).any() or fit.n < 2):
        raise ValueError("Resampling needs two or more whole observations. Use parametric=True.")

    def work(rng: np.random.Generator, count: int) -> tuple[Array, int]:
        if survey:
            samples = survey.likelihood(survey.draw(rng, count), summit)
        else:
            samples = replace(likelihood, weights=_resample(rng, frequencies.astype(int), count))
        verdict = refit(summit, samples)
        on_edge = int((np.isinf(verdict.z).any(axis=1) & ~verdict.failed).sum())
        return np.column_stack(list(estimates(samples, verdict).values())), on_edge

    width = survey.width if survey else len(frequencies)
    values, on_edge = zip(*in_chunks(work, width, replicates, seed, n_jobs), strict=True)
    joined = np.vstack(values)
    return Bootstrap(fit, parametric, int(np.isnan(joined).any(axis=1).sum()), sum(on_edge), joined)
