"""Goodness of fit: Pearson's statistic, judged against samples simulated from the fit.

A fitted model matches its own data better than it would new data, so each simulated sample is
compared with its own fit. For a short table of counts that is a full refit. Otherwise it is a
first-order one: the part of the frequencies that the sample's score predicts is taken out.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.inference.display import Displayed, draw
from analysis.inference.domains import Array
from analysis.inference.objective.observations import Observations, tally
from analysis.inference.optimiser.summit import Summit
from analysis.inference.significance import simulated_pvalue
from analysis.inference.simulation.binning import SHORT_TABLE, Classes
from analysis.inference.simulation.replicates import Survey, count_distribution, in_chunks, refit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from analysis.inference.fitting import Fit


MOST_SIMULATED_ROWS = 5_000
Repeat = Callable[..., list[Any]]  # `in_chunks`, given everything but the work and its width
Comparison = tuple[Classes, Array, Array, Array]  # observed, expected and simulated statistics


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


def _from_distribution(fit: "Fit", counts: Array, mass: Array, repeat: Repeat) -> Comparison:
    """Compare with a distribution of counts that can be listed in full."""
    summit, likelihood, n = fit.summit, fit.summit.likelihood, int(fit.n)
    classes = Classes.by_value(counts, n * mass, fit.k)
    size, place = len(classes.labels), classes.of(counts)
    observed = np.bincount(
        classes.of(likelihood.columns[fit.model.response]), likelihood.weights[0], size
    )
    expected = np.bincount(place, n * mass, size)
    every = replace(likelihood, columns={fit.model.response: counts}, weights=mass[None])

    if len(counts) <= SHORT_TABLE:
        member, survey = np.eye(size)[place], Survey(fit.model, {}, n, {}, (counts, mass))

        def refitted(rng: np.random.Generator, count: int) -> Array:
            drawn = survey.draw(rng, count)
            verdict = refit(summit, survey.likelihood(drawn, summit))
            fitted = n * np.nan_to_num(np.exp(every.terms(verdict.points.z))) @ member
            fitted[:, -1] = n - fitted[:, :-1].sum(axis=1)
            return np.where(verdict.failed, np.nan, _pearson(drawn @ member, fitted))

        return classes, observed, expected, np.concatenate(repeat(refitted, len(counts)))

    # Draw narrow groups of counts, each with its mean score: the cost is the same for any n.
    shares = np.concatenate([np.linspace(0, 0.99, 100), 1 - np.geomspace(0.01, 1e-6, 30)])
    firsts = np.union1d(mass.cumsum().searchsorted(shares), counts.searchsorted(classes.cuts))
    chance, points = np.add.reduceat(mass, firsts), _score_points(summit)
    terms = np.array([every.terms(z[None]) for z in points]).reshape(len(points), len(counts))
    score = np.add.reduceat(_scores(terms.T) * mass[:, None], firsts) / chance[:, None]
    drawn = np.vstack(repeat(lambda rng, count: rng.multinomial(n, chance, count), len(chance)))
    frequencies, scores = drawn @ np.eye(size)[place[firsts]], (drawn - n * chance) @ score
    return classes, observed, expected, _first_order(frequencies, scores, expected)[1]


def _from_simulator(fit: "Fit", rng: np.random.Generator, repeat: Repeat) -> Comparison:
    """Compare with what the simulator produces, which works for any model."""
    summit, rows = fit.summit, fit.observed
    if fit.n > MOST_SIMULATED_ROWS and summit.likelihood.caller.rowwise:
        kept = rng.choice(int(fit.n), MOST_SIMULATED_ROWS, replace=False)
        rows = Observations(rows.columns)[rows.frequencies.cumsum().searchsorted(kept, "right")]
    rows = rows.expanded()
    if (responses := rows.columns[fit.model.response]).ndim > 1:
        raise ValueError("The fit check needs one response in each row.")
    survey = replace(Survey.like(rows, summit), distribution=None)
    if survey.covariates:
        classes = Classes.by_percentile(survey.draw(rng, 300), fit.k, rng)
    else:
        values, often = tally(survey.draw(rng, 1 + 20_000 // survey.n).ravel())
        classes = Classes.by_value(values, often * survey.n / often.sum(), fit.k)
    points = _score_points(summit)

    def summarise(drawn: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        z = np.broadcast_to(points, (len(drawn), *points.shape))
        values = survey.likelihood(drawn, summit)(z, np.arange(len(drawn)))
        return classes.frequencies(drawn, rng), _scores(values)

    chunks = repeat(lambda rng, count: summarise(survey.draw(rng, count), rng), survey.n)
    frequencies, scores = map(np.vstack, zip(*chunks, strict=True))
    (observed,), (score,) = summarise(responses[None].astype(float), rng)
    expected, centre = frequencies.mean(axis=0), scores.mean(axis=0)
    shift, simulated = _first_order(frequencies, scores - centre, expected)
    return classes, observed, expected + (score - centre) @ shift, simulated


def check(fit: "Fit", replicates: int, seed: int, n_jobs: int | None) -> GoodnessOfFit:
    """Do the work of `Fit.goodness_of_fit`."""
    if replicates < 99:
        raise ValueError(f"A fit check needs 99 replicates or more, not {replicates}.")
    likelihood = fit.summit.likelihood
    repeat = partial(in_chunks, replicates=replicates, seed=seed, n_jobs=n_jobs)
    whole = not (likelihood.columns[fit.model.response].astype(float) % 1).any()
    values = likelihood.coordinates.natural(fit.summit.point.z[0])
    if whole and fit.model.simulator and len(likelihood.columns) == 1:  # or rounded measurements?
        whole = not (fit.model.draw(np.random.default_rng(0), 1, 9, values) * 1.0 % 1).any()
    if whole and (found := count_distribution(likelihood.caller, values)):
        classes, observed, expected, simulated = _from_distribution(fit, *found, repeat)
    else:
        rng = np.random.default_rng(seed)
        classes, observed, expected, simulated = _from_simulator(fit, rng, repeat)
    varies = not classes.jitter or likelihood.columns[fit.model.response].any()
    statistic, notes = float(_pearson(observed, expected)), []
    pvalue = simulated_pvalue(statistic, simulated)
    if len(observed) <= fit.k + 1 or len(observed) > observed.sum() or not varies:
        pvalue = np.nan
        notes.append("The data fall into too few classes to check the fit, so there is no p-value.")
    if observed.sum() < fit.n - 1:
        notes.append(f"The check uses a random {observed.sum():,.0f} of the {fit.n:,} rows.")
    simulated.setflags(write=False)
    table = pd.DataFrame({"observed": observed.astype(int), "expected": expected}, classes.labels)
    return GoodnessOfFit(fit, statistic, pvalue, simulated, tuple(notes), table)
