"""Goodness of fit: Pearson's statistic, judged against samples simulated from the fit.

A fitted model matches its own data better than it would new data, so each simulated sample is
compared with its own fit. For a short table of counts that is a full refit. Otherwise it is a
first-order one: the part of the frequencies that the sample's score predicts is taken out.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.inference.display import Displayed, draw
from analysis.inference.domains import Array
from analysis.inference.likelihood import Likelihood
from analysis.inference.observations import tally
from analysis.inference.significance import simulated_pvalue
from analysis.inference.simulation import Survey, count_distribution, in_chunks, refit
from analysis.inference.summit import Summit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from analysis.inference.fitting import Fit

SHORT_TABLE = 200
MOST_SIMULATED_ROWS = 5_000


@dataclass(frozen=True, repr=False, eq=False)
class GoodnessOfFit(Displayed):
    """Observed against expected frequencies. A small `pvalue` means that the model fits badly."""

    fit: "Fit"
    statistic: float
    pvalue: float
    simulated: Array
    notes: tuple[str, ...]
    _table: pd.DataFrame

    def table(self) -> pd.DataFrame:
        """Give the observed and expected frequency of each class of response."""
        return self._table.copy()

    def plot(self, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Draw observed against expected; see `analysis.plots.goodness_of_fit`."""
        return draw("goodness_of_fit", self, ax=ax, **options)

    def _heading(self) -> str:
        return (
            f"{self.fit.model.name}: Pearson's statistic {self.statistic:.2f}, "
            f"p = {self.pvalue:.3f} from {len(self.simulated):,} simulated samples"
        )


def _cuts(values: Array, expected: Array, parameters: int) -> Array:
    """Choose the values that begin each class but the first, so that none is nearly empty."""
    total = np.cumsum(expected)
    for least in (5, 1):
        least = max(least, total[-1] / 20 if len(values) > SHORT_TABLE else 0)  # type: ignore[assignment]
        cuts, used = [], 0.0
        while (i := np.searchsorted(total, used + least)) < len(total) - 1:
            if total[-1] - total[i] < least:
                break
            cuts.append(values[i + 1])
            used = total[i]
        if len(cuts) > parameters + 1:
            break
    return np.array(cuts)


def _labels(cuts: Array, least: float, whole: bool) -> list[str]:
    if not len(cuts):
        return ["all"]
    if not whole:
        ends = [f"{cut:.4g}" for cut in cuts]
        return [f"<{ends[0]}", *map("–".join, zip(ends, ends[1:], strict=False)), f"{ends[-1]}+"]
    starts = cuts.astype(int)
    first = f"{starts[0] - 1}" if least == starts[0] - 1 else f"≤{starts[0] - 1}"
    pairs = zip(starts, starts[1:] - 1, strict=False)
    return [first, *(f"{a}" if a == b else f"{a}–{b}" for a, b in pairs), f"{starts[-1]}+"]


def _frequencies(cuts: Array, values: Array, weights: Array | None = None) -> Array:
    return np.bincount(np.searchsorted(cuts, values, "right"), weights, len(cuts) + 1).astype(float)


def _pearson(observed: Array, expected: Array) -> Array:
    return ((observed - expected) ** 2 / np.maximum(expected, 1e-12)).sum(axis=-1)


def _score_points(summit: Summit) -> Array:
    """Step a little each way along every direction in which a refit could move."""
    point = summit.point
    for j in np.flatnonzero(summit.verdict.edge[0]):
        point = point.pinned(np.array([j]))[0]
    return point.z + 0.01 * np.vstack([point.basis[0].T, -point.basis[0].T])


def _scores(values: Array) -> Array:
    """Turn log-likelihoods at the score points, on the last axis, into differences."""
    up, down = np.split(values, 2, axis=-1)
    return np.nan_to_num(up - down, nan=0, posinf=0, neginf=0)


def _first_order(frequencies: Array, scores: Array, expected: Array) -> tuple[Array, Array]:
    """Return how scores move the expected frequencies, and each sample's statistic."""
    shift = np.linalg.lstsq(scores, frequencies - expected, rcond=1e-6)[0]
    return shift, _pearson(frequencies - scores @ shift, expected)


def _from_distribution(
    fit: "Fit", counts: Array, mass: Array, job: tuple[int, int, int | None]
) -> tuple[Array, Array, Array]:
    """Return cuts, expected frequencies and simulated statistics, for a distribution of counts."""
    summit, n, (replicates, seed, n_jobs) = fit.summit, int(fit.n), job
    cuts = _cuts(counts, n * mass, fit.k)
    expected = _frequencies(cuts, counts, n * mass)
    every = Likelihood(
        summit.likelihood.caller,
        summit.likelihood.coordinates,
        {fit.model.response: counts},
        mass[None],
    )
    if len(counts) <= SHORT_TABLE:
        member = np.eye(len(expected))[np.searchsorted(cuts, counts, "right")]
        survey = Survey(fit.model, {}, n, {}, (counts, mass))

        def work(rng: np.random.Generator, count: int) -> Array:
            drawn = survey.draw(rng, count)
            verdict = refit(summit, survey.likelihood(drawn, summit))
            fitted = n * np.nan_to_num(np.exp(every.terms(verdict.points.z))) @ member
            fitted[:, -1] = n - fitted[:, :-1].sum(axis=1)
            return np.where(verdict.failed, np.nan, _pearson(drawn @ member, fitted))

        return (
            cuts,
            expected,
            np.concatenate(in_chunks(work, replicates, len(counts), seed, n_jobs)),
        )

    # Draw narrow groups of counts, each with its mean score: the cost is the same for any n.
    shares = np.concatenate([np.linspace(0, 0.99, 100), 1 - np.geomspace(0.01, 1e-6, 30)])
    firsts = np.union1d(np.searchsorted(np.cumsum(mass), shares), np.searchsorted(counts, cuts))
    chance = np.add.reduceat(mass, firsts)
    points = _score_points(summit)
    terms = np.array([every.terms(z[None])[0] for z in points]).reshape(len(points), len(counts))
    score = np.add.reduceat(_scores(terms.T) * mass[:, None], firsts) / chance[:, None]
    drawn = np.vstack(
        in_chunks(lambda rng, k: rng.multinomial(n, chance, k), replicates, 200, seed, 1)
    )
    member = np.eye(len(expected))[np.searchsorted(cuts, counts[firsts], "right")]
    return cuts, expected, _first_order(drawn @ member, (drawn - n * chance) @ score, expected)[1]


def _from_simulator(
    fit: "Fit", job: tuple[int, int, int | None]
) -> tuple[Array, Array, Array, Array]:
    """Return cuts, expected and observed frequencies, and simulated statistics, for any model."""
    summit, response, (replicates, seed, n_jobs) = fit.summit, fit.model.response, job
    rows, rng = fit.observed.expanded(), np.random.default_rng(seed)
    if len(rows) > MOST_SIMULATED_ROWS and summit.likelihood.caller.rowwise:
        rows = rows[rng.choice(len(rows), MOST_SIMULATED_ROWS, replace=False)]
    survey = replace(Survey.like(replace(fit, observed=rows), summit), distribution=None)
    values, often = tally(survey.draw(rng, max(20_000 // survey.n, 1)).ravel())
    cuts, points = _cuts(values, often * survey.n / often.sum(), fit.k), _score_points(summit)

    def summarise(drawn: Array) -> Array:
        z = np.broadcast_to(points, (len(drawn), *points.shape))
        values = (
            survey.likelihood(drawn, summit)(z, np.arange(len(drawn)))
            if z.size
            else z[..., :0].sum(1)
        )
        return np.hstack([[_frequencies(cuts, row.ravel()) for row in drawn], _scores(values)])

    chunks = in_chunks(
        lambda rng, k: summarise(survey.draw(rng, k)), replicates, survey.n, seed, n_jobs
    )
    frequencies, scores = np.split(np.vstack(chunks), [len(cuts) + 1], axis=1)
    observed, score = np.split(
        summarise(rows.columns[response][None].astype(float))[0], [len(cuts) + 1]
    )
    expected = frequencies.mean(axis=0)
    shift, simulated = _first_order(frequencies, scores - scores.mean(axis=0), expected)
    return cuts, expected + (score - scores.mean(axis=0)) @ shift, observed, simulated


def check(fit: "Fit", replicates: int, seed: int, n_jobs: int | None) -> GoodnessOfFit:
    """Do the work of `Fit.goodness_of_fit`."""
    likelihood, job = fit.summit.likelihood, (replicates, seed, n_jobs)
    responses = likelihood.columns[fit.model.response]
    whole = not (responses.astype(float) % 1).any()
    survey = Survey.like(fit, fit.summit)
    listable = whole and (likelihood.trusted or not fit.model.simulator)
    if listable and (found := count_distribution(likelihood.caller, survey.values)):
        cuts, expected, simulated = _from_distribution(fit, *found, job)
        observed, least = _frequencies(cuts, responses, likelihood.weights[0]), found[0][0]
    else:
        cuts, expected, observed, simulated = _from_simulator(fit, job)
        whole, least = whole and not (cuts % 1).any(), min(responses.min(), 0)
    notes = []
    if len(cuts) <= fit.k:
        notes.append("The data fall into too few classes to check the fit, so there is no p-value.")
    if observed.sum() < fit.n:
        notes.append(f"The check uses a random {observed.sum():,.0f} of the {fit.n:,} rows.")
    statistic = float(_pearson(observed, expected))
    simulated.setflags(write=False)
    table = pd.DataFrame(
        {"observed": observed.astype(int), "expected": expected}, _labels(cuts, least, whole)
    )
    pvalue = simulated_pvalue(statistic, simulated) if len(cuts) > fit.k else np.nan
    return GoodnessOfFit(fit, statistic, pvalue, simulated, tuple(notes), table)
