"""Likelihood ratio and Wald tests."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from analysis.inference.display import Displayed, Values
from analysis.inference.domains import Array
from analysis.inference.errors import FitError, listed
from analysis.inference.optimiser.summit import Summit, find_summit
from analysis.inference.profiles import is_wald
from analysis.inference.simulation.replicates import Survey, in_chunks, refit

if TYPE_CHECKING:
    from analysis.inference.fitting import Fit


@dataclass(frozen=True, repr=False, eq=False)
class Test(Displayed):
    """A test of a null hypothesis.

    Attributes
    ----------
    method : str
        Where the p-value came from: ``"lr"`` (χ²), ``"mixture"``, ``"simulate"`` or ``"wald"``.
    null : mapping
        The best values of all the parameters under the null; for Wald's test, only those tested.
    """

    __test__ = False  # not a test for pytest to collect
    hypothesis: Values
    statistic: float
    pvalue: float
    method: str
    null: Values
    notes: tuple[str, ...] = ()

    @property
    def df(self) -> int:
        """The number of parameters tested."""
        return len(self.hypothesis)

    def table(self) -> pd.DataFrame:
        """Give the statistic, degrees of freedom and p-value."""
        index = [", ".join(f"{name} = {value:g}" for name, value in self.hypothesis.items())]
        return pd.DataFrame({"statistic": self.statistic, "df": self.df, "p": self.pvalue}, index)

    def _heading(self) -> str:
        return "Wald test" if self.method == "wald" else "Likelihood ratio test"


def tail_probability(statistic: Any, df: int, edges: int) -> Any:
    """Apply Wilks' χ², or with a null on an edge its half-and-half mixture with one fewer df.

    The mixture is exact in large samples for one edge, and an upper bound for more.
    """
    if not edges:
        return chdtrc(df, statistic)
    fewer = chdtrc(df - 1, statistic) if df > 1 else 0
    return np.where(statistic > 0, (chdtrc(df, statistic) + fewer) / 2, 1)


def simulated_pvalue(observed: float, simulated: Array) -> float:
    """Find the share of samples at least as extreme, counting the real one among them."""
    usable = simulated[~np.isnan(simulated)]
    if len(usable) < len(simulated) / 2:
        raise FitError("Most simulated samples could not be fitted. Check the simulator.")
    return float((1 + (usable >= observed * (1 - 1e-6) - 1e-6).sum()) / (1 + len(usable)))


def _wald(fit: "Fit", hypothesis: Values) -> Test:
    names = list(hypothesis)
    cov = fit.cov.loc[names, names].to_numpy()
    if np.isnan(cov).any() or fit.model.on_edges(hypothesis):
        why = "Wald's test needs standard errors and a null inside the domain. Leave out method=."
        return Test(hypothesis, math.nan, math.nan, "wald", hypothesis, (why,))
    gap = np.array([fit.estimate[name] - hypothesis[name] for name in names])
    statistic = float(gap @ np.linalg.solve(cov, gap))
    return Test(hypothesis, statistic, float(chdtrc(len(names), statistic)), "wald", hypothesis)


def _null_summit(fit: "Fit", hypothesis: Values) -> Summit | None:
    """Maximise under the null, as thoroughly as the fit itself did."""
    summit, names = fit.summit, fit.summit.likelihood.coordinates.names
    held, stated = summit.holding(hypothesis)
    kept = [name not in hypothesis for name in names]
    guesses = None if summit.guesses is None else summit.guesses[:, kept]
    return find_summit(replace(summit.likelihood, coordinates=held), stated, guesses)


def test(
    fit: "Fit",
    values: Mapping[str, float],
    method: str | None,
    replicates: int,
    seed: int,
    n_jobs: int | None,
) -> Test:
    """Do the work of `Fit.test`."""
    if not values:
        raise ValueError("State the null hypothesis, as in test(lam=5).")
    for name in values:
        fit.index(name)
    hypothesis = Values(fit.model.checked(values))
    if method and is_wald(method, "lr", "simulate"):
        return _wald(fit, hypothesis)
    null = _null_summit(fit, hypothesis)
    if null is None:
        return Test(
            hypothesis, math.inf, 0.0, "lr", hypothesis, ("The null cannot produce the data.",)
        )
    best = Values(null.estimate)
    statistic = 2 * (fit.loglik - float(null.point.value[0]))
    if statistic < -1e-3 - 20 * null.point.noise[0]:
        raise FitError(f"The null fits better than the fit itself. Fit again with start={best}.")
    rounding = 1e-8 + 20 * (null.point.noise[0] + fit.summit.point.noise[0])
    statistic = statistic if statistic > rounding else 0.0

    edges = fit.model.on_edges(hypothesis)
    notes = [f"The null puts {listed(edges)} on an edge, where plain χ² is wrong."] if edges else []
    if method == "simulate" or (method is None and edges and fit.model.simulator and statistic):
        simulated = _simulate_null(fit, null, replicates, seed, n_jobs)
        usable = np.count_nonzero(~np.isnan(simulated))
        notes.append(f"The p-value comes from {usable:,} samples simulated under the null.")
        pvalue, method = simulated_pvalue(statistic, simulated), "simulate"
    else:
        pvalue = float(tail_probability(statistic, len(hypothesis), len(edges)))
        method = "mixture" if edges else "lr"
        if edges:
            df = len(hypothesis)
            notes.append(f"The p-value comes from an equal mixture of χ² on {df - 1} and {df} df.")
        if null.verdict.loose.any() or not fit.summit.regular:
            notes.append(
                "An estimate is on an edge or undetermined, so the p-value is only approximate. "
                'method="simulate" checks it.'
            )
        elif fit.summit.covariance is None:
            notes.append(
                'The likelihood is not smooth, so χ² may be far off. Use method="simulate".'
            )
    return Test(hypothesis, statistic, pvalue, method, best, tuple(notes))


def _simulate_null(
    fit: "Fit", null: Summit, replicates: int, seed: int, n_jobs: int | None
) -> Array:
    """Simulate the statistic under the null; NaN where a sample could not be fitted."""
    survey, summits = Survey.like(fit.observed, null), (fit.summit, null)

    def work(rng: np.random.Generator, count: int) -> Array:
        drawn = survey.draw(rng, count)
        full, held = (refit(summit, survey.likelihood(drawn, summit)) for summit in summits)
        statistic = np.maximum(2 * (full.points.value - held.points.value), 0)
        return np.where(full.failed | held.failed, np.nan, statistic)

    return np.concatenate(in_chunks(work, survey.width, replicates, seed, n_jobs))
