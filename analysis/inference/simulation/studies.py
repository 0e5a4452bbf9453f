"""Simulation studies of how well candidate models recover a known truth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.inference.comparison import labels
from analysis.inference.display import Displayed, Values, draw
from analysis.inference.domains import Array
from analysis.inference.errors import FitError, listed, quietly
from analysis.inference.fitting import fit
from analysis.inference.modelling import Model
from analysis.inference.objective.calling import Caller
from analysis.inference.objective.likelihood import Likelihood
from analysis.inference.optimiser.diagnosis import Diagnosis
from analysis.inference.optimiser.newton import PEAK
from analysis.inference.optimiser.search import maximise_holding
from analysis.inference.optimiser.summit import Summit
from analysis.inference.profiles import critical_root, free_value, is_wald
from analysis.inference.significance import tail_probability
from analysis.inference.simulation.replicates import TOLERANCE, Survey, estimates, in_chunks, refit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MEASURES = ("bias", "rmse", "coverage", "power", "chosen")


@dataclass(frozen=True, repr=False, eq=False)
class Study(Displayed):
    """How each candidate performed over many samples from a known truth."""

    model: Model
    truth: Values
    n: int
    replicates: int
    level: float
    _table: pd.DataFrame
    _estimates: dict[str, pd.DataFrame]

    @property
    def estimates(self) -> dict[str, pd.DataFrame]:
        """For each candidate, its estimates and log-likelihood in every replicate."""
        return {name: table.copy() for name, table in self._estimates.items()}

    def table(self) -> pd.DataFrame:
        """Give a row for each candidate and each parameter that it shares with the truth.

        Returns
        -------
        pandas.DataFrame
            ``bias``, ``rmse``, ``coverage``, ``power`` and ``chosen`` (by AIC), each with its Monte
            Carlo error in ``<name>_mcse``; the shares ``at_lower_edge`` and ``at_upper_edge``; and
            the number of ``failures``, which the other columns leave out.
        """
        return self._table.copy()

    def plot(
        self, parameter: str | None = None, ax: "Axes | None" = None, **options: Any
    ) -> "Axes":
        """Draw each candidate's estimates against the truth; see `analysis.plots.study`."""
        return draw("study", self, parameter, ax=ax, **options)

    def _heading(self) -> str:
        truth = listed(f"{name} = {value:g}" for name, value in self.truth.items())
        return f"{self.replicates:,} samples of {self.n:,} from {self.model.name} with {truth}"

    def _shown(self) -> tuple[pd.DataFrame, tuple[str, ...]]:
        table = self._table
        shown = table[[*MEASURES]].assign(edge=table["at_lower_edge"] + table["at_upper_edge"])
        shown = shown.dropna(axis="columns", how="all").map("{:.3f}".format)
        errors = table[[f"{name}_mcse" for name in MEASURES]].max().dropna()
        largest = listed(f"{name[:-5]} {error:.3f}" for name, error in errors.items())
        shown = shown.replace({"nan": "–", "inf": "∞"}).assign(failures=table["failures"])
        return shown.rename_axis([None, None]), (f"Largest Monte Carlo errors: {largest}.",)


def _pilot(survey: Survey, candidate: Model, seed: int) -> Summit:
    """Fit one sample with every check, to learn how to call the candidate and where to start."""
    rng, failures = np.random.default_rng(seed), []
    for drawn in (survey.draw(rng, 1)[0] for _ in range(20)):
        try:
            return fit(candidate, survey.covariates | {candidate.response: drawn}).summit
        except FitError as error:
            failures.append(error)
    raise FitError(f"{candidate.name} failed on each of 20 trial samples. {failures[0]}")


def _pvalues(
    pilot: Summit, samples: Likelihood, verdict: Diagnosis, null: Mapping[str, float], wald: bool
) -> Array:
    """Test `null` in every sample; NaN where Wald's test has no standard error to use."""
    coordinates, points = samples.coordinates, verdict.points
    index = [coordinates.names.index(name) for name in null]
    if wald:
        values = coordinates.natural(points.z)
        gap = np.column_stack([values[name] - null[name] for name in null])
        slopes = [
            coordinates.domains[k].slope(points.z[:, j]) for k, j in zip(null, index, strict=True)
        ]
        gap /= np.column_stack([np.broadcast_to(slope, len(gap)) for slope in slopes])
        basis = points.basis[:, index]
        statistic = np.einsum("si,sij,sj->s", gap, np.linalg.pinv(basis @ basis.mT), gap)
        return np.where(points.ending == PEAK, tail_probability(statistic, len(null), 0), np.nan)
    held = {j: free_value(pilot, k, null[k]) for k, j in zip(null, index, strict=True)}
    starts = (
        [points, *pilot.restarts(points.sample)] if len(null) < len(coordinates.names) else [points]
    )
    under_null = maximise_holding(samples, starts, held, TOLERANCE)
    statistic = np.maximum(2 * (points.value - under_null.value) - 1e-6, 0)
    return tail_probability(statistic, len(null), len(coordinates.model.on_edges(null)))


def _with_error(name: str, values: Array) -> dict[str, float]:
    """Give a mean over replicates and its Monte Carlo error."""
    return {name: values.mean(), f"{name}_mcse": values.std(ddof=1) / np.sqrt(len(values))}


def _summarise(result: pd.DataFrame, candidate: Model, name: str, truth: float) -> dict[str, float]:
    usable = result[result[name].notna()]
    values, domain = usable[name].to_numpy(), candidate.domains[name]
    error = np.where(values == truth, 0, values - truth)
    mean_square, its_error = _with_error("", error**2).values()
    return {
        **_with_error("bias", error),
        "rmse": np.sqrt(mean_square),
        "rmse_mcse": its_error / (2 * np.sqrt(mean_square)),
        **_with_error("coverage", usable[f"covers {name}"].to_numpy()),
        **_with_error("power", usable["rejects"].to_numpy()),
        **_with_error("chosen", result["is chosen"].to_numpy()),
        "at_lower_edge": (values == domain.lower).mean(),
        "at_upper_edge": (values == domain.upper).mean(),
        "failures": len(result) - len(usable),
    }


@quietly
def study(
    model: Model,
    truth: Mapping[str, float],
    n: int | None = None,
    candidates: Sequence[Model] | None = None,
    replicates: int = 1000,
    seed: int = 0,
    *,
    null: Mapping[str, float] | None = None,
    parameters: Sequence[str] | None = None,
    level: float = 0.95,
    method: str = "profile",
    data: Any = None,
    n_jobs: int | None = None,
) -> Study:
    """Simulate many samples from a known truth, and fit each candidate to every one.

    Parameters
    ----------
    model : Model
        The true model, which needs a simulator.
    truth : dict
        The true value of each of its parameters.
    n : int, optional
        The size of each sample; not needed with `data`.
    candidates : sequence of Model, optional
        The models to fit; by default the true one. Parameters are matched to the truth by name.
    replicates, seed, n_jobs : int
        As for `Fit.bootstrap`.
    null : dict, optional
        A hypothesis to test in every sample, at significance ``1 - level``, for the power.
    parameters : sequence of str, optional
        The parameters to assess; by default all.
    level : float
        The confidence level of the intervals.
    method : {"profile", "wald"}
        For intervals and tests. Without a standard error, Wald's neither covers nor rejects.
    data : DataFrame or dict, optional
        The covariates, which every sample shares.

    Returns
    -------
    Study
        With ``table()``, ``estimates`` and ``plot()``.
    """
    truth, wald = model.checked(truth, complete=True), is_wald(method, "profile")
    assessed = list(model.checked({name: truth.get(name, 0) for name in parameters or truth}))
    candidates = [candidates] if isinstance(candidates, Model) else candidates
    candidates, null = list(candidates or [model]), dict(null or {})
    critical_root(level)
    if null and not any(null.keys() <= c.domains.keys() and c.checked(null) for c in candidates):
        raise ValueError(f"No candidate has {listed(null)}, so the null cannot be tested.")
    survey = Survey(model, truth, *model.design(n, data))
    pilots = [_pilot(survey, candidate, seed) for candidate in candidates]
    if all(pilot.likelihood.caller.rowwise for pilot in pilots):
        survey = survey.tabulated(Caller(model, broadcasts=True, rowwise=True))

    def assess(pilot: Summit, drawn: Array) -> pd.DataFrame:
        samples = survey.likelihood(drawn, pilot)
        verdict = refit(pilot, samples)
        columns = estimates(samples, verdict)
        testable = null and null.keys() <= columns.keys()
        for name in [name for name in assessed if name in columns]:
            domain = samples.coordinates.domains[name]
            p = _pvalues(pilot, samples, verdict, {name: truth[name]}, wald)
            # An interval uses the plain χ² cut-off even at an edge, where a test would halve p.
            on_edge = truth[name] in (domain.lower, domain.upper) and not wald
            columns[f"covers {name}"] = p * (1 + on_edge) >= 1 - level
        columns["rejects"] = (
            _pvalues(pilot, samples, verdict, null, wald) < 1 - level if testable else np.nan  # type: ignore[assignment]
        )
        return pd.DataFrame(
            columns | {"loglik": np.where(verdict.failed, np.nan, verdict.points.value)}
        )

    def work(rng: np.random.Generator, count: int) -> list[pd.DataFrame]:
        drawn = survey.draw(rng, count)
        return [assess(pilot, drawn) for pilot in pilots]

    chunks = in_chunks(work, survey.width, replicates, seed, n_jobs)
    results = [pd.concat(parts, ignore_index=True) for parts in zip(*chunks, strict=True)]
    scores = np.array(
        [r["loglik"] - len(c.domains) for r, c in zip(results, candidates, strict=True)]
    )
    winner = np.where(np.isnan(scores).all(axis=0), -1, np.fmax(scores, -np.inf).argmax(axis=0))
    rows, kept = {}, {}
    for i, label in enumerate(labels([candidate.name for candidate in candidates])):
        candidate, result = candidates[i], results[i].assign(**{"is chosen": winner == i})
        kept[label] = result[[*candidate.parameters, "loglik"]]
        for name in (shared := [name for name in assessed if name in candidate.domains]):
            rows[label, name] = _summarise(result, candidate, name, truth[name])
        if not shared:
            failures = int(result["loglik"].isna().sum())
            rows[label, ""] = _with_error("chosen", winner == i) | {"failures": failures}
    columns = [f"{name}{suffix}" for name in MEASURES for suffix in ("", "_mcse")]
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis(["model", "parameter"])
    table = table.reindex(columns=[*columns, "at_lower_edge", "at_upper_edge", "failures"])
    return Study(model, Values(truth), survey.n, int(replicates), level, table, kept)
