"""Looking all over one likelihood for its peaks, as widely as its shape turns out to need."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from analysis.inference.domains import Array
from analysis.inference.objective.likelihood import Likelihood
from analysis.inference.optimiser.diagnosis import is_rounded
from analysis.inference.optimiser.newton import PEAK, RISING, Points, climb
from analysis.inference.optimiser.search import TIE

SUBSAMPLE = 500
FIRST_RANKS = np.array([0, 1, 3, 8, 16, 32, 56])  # of the guesses: the best, and some variety
MORE_RANKS = np.setdiff1d(np.geomspace(3, 150, 40).astype(int), FIRST_RANKS)


def _remoteness(points: Points, start: Array) -> Array:
    """Measure how far each point is from `start`, whatever the units."""
    return (((points.z - start) / (np.abs(points.z) + np.abs(start) + 1e-300)) ** 2).sum(axis=1)


def distinct(points: Points, start: Array, most: int = 5) -> Points:
    """Keep one of each group of climbs that ended together, highest first.

    Among equally high ones, such as relabellings of a mixture, the nearest to `start` comes first.
    """
    kept: list[int] = []
    left, spread, scores = points.value > -np.inf, points.spread, points.assured
    distance = (
        _remoteness(points, start)
        + 1e-6 * np.arange(len(points))
        + len(start) * (points.ending != PEAK) * (points.noise < 1e-4)
    )
    while left.any() and len(kept) < most:
        slack = 10 * TIE + 100 * points.noise[left][scores[left].argmax()]
        best = int(
            np.where(left & (scores >= scores[left].max() - slack), distance, np.inf).argmin()
        )
        kept.append(best)
        left &= (np.abs(points.z - points.z[best]) > 0.1 * spread[best]).any(axis=1)
        if points.ending[best] != PEAK:  # the same plateau or ridge, at another point along it
            left &= np.abs(points.value - points.value[best]) > 1e-4
    return points[kept]


def suited(likelihood: Likelihood, stated: Array) -> Points:
    """Roughly fit the parameters whose starts are missing, or are shared by a list of starts."""
    z = np.where(np.isnan(stated), 0, stated)
    free = np.isnan(stated[0]) | ((stated == stated[0]).all(axis=0) & (len(stated) > 1))
    if free.any() and not free.all():
        rest = Points.at(z, likelihood.logarithmic, free=np.broadcast_to(free, z.shape))
        z = climb(likelihood, rest, 0.01, steps=20).z
    return Points.at(z, likelihood.logarithmic)


def _sweep(likelihood: Likelihood, ends: Points) -> Points:
    """Profile each parameter that may be a threshold or a period across its whole range.

    Those are the ones with two limits of their own, or with values like a data column's.
    """
    cheap = (
        likelihood.caller.broadcasts and ends.z.shape[1] ** 2 * likelihood.weights.shape[1] < 15_000
    )
    count, swept = 100 if cheap else 15, [ends[:0]]
    numeric = [np.unique(x) * 1.0 for x in likelihood.columns.values() if x.dtype.kind in "iuf"]
    for j, domain in enumerate(likelihood.coordinates.domains.values()):
        values = domain.natural(ends.z[:3, j])
        like = [x for x in numeric if ((x[0] < values) & (values < x[-1])).any()][:2]
        places = [((x[1:] + x[:-1]) / 2)[:: 1 + len(x) // (2 * count)] for x in like]  # every gap
        spans = [(x[0], x[-1]) for x in like]
        if domain.upper - domain.lower < np.inf:
            if (domain.lower, domain.upper) == (0, 1) and len(likelihood.columns) == 1:
                continue  # a probability
            spans = [(domain.lower, domain.upper)]
        places += [np.linspace(*span, count + 2)[1:-1] for span in spans]
        grid = domain.free(np.concatenate([[], *places]))
        z = ends.z[:1].repeat(np.isfinite(grid).sum(), axis=0)
        z[:, j] = grid[np.isfinite(grid)]
        if len(z):
            others = np.broadcast_to(np.arange(z.shape[1]) != j, z.shape)
            held = climb(likelihood, Points.at(z, likelihood.logarithmic, free=others), 1e-3, 7)
            swept.append(replace(held, basis=Points.at(held.z, likelihood.logarithmic).basis))
    return Points.joined(*swept)


def climb_widely(likelihood: Likelihood, stated: Array, guesses: Array) -> tuple[Points, Array]:
    """Climb from the stated starts and a few guesses, and from many more if those disagree.

    Returns the distinct ends, highest first, and any other nearly as good points seen on the way.
    """
    values = likelihood(guesses[None], np.zeros(1, dtype=int))[0]
    ranked = guesses[np.argsort(-values, kind="stable")[: np.isfinite(values).sum()]]

    def climb_from(*z: Array) -> Points:
        return climb(likelihood, Points.at(np.vstack(z), likelihood.logarithmic), steps=40)

    stated = suited(likelihood, stated).z
    found = climb_from(stated, ranked[FIRST_RANKS[len(ranked) > FIRST_RANKS]])
    arrived = found[(found.ending != RISING) & (found.value > -np.inf)]
    ends = distinct(arrived, stated[0])
    if len(ends) == 1 and ends.ending[0] == PEAK and ends.value[0] > found.value.max() - 1e-6:
        return ends, guesses[:0]

    found = Points.joined(found, climb_from(ranked[MORE_RANKS[len(ranked) > MORE_RANKS]]))
    # Long curved valleys need many more steps, so give those to the best and most like the start.
    best = np.argsort(-found.value)
    alike = best[:20][_remoteness(found[best[:20]], stated[0]).argsort()[:5]]
    promising = np.unique([*best[:6], *alike, *range(len(stated))])
    slow = promising[~is_rounded(likelihood, found[promising])]
    found[slow] = climb(likelihood, found[slow], steps=1500, fine=True)
    if not len(ends := distinct(found, stated[0], most=12)):
        return ends, guesses[:0]
    swept = _sweep(likelihood, ends)
    if len(swept):
        found = Points.joined(found, climb_from(swept.z[np.argsort(-swept.assured)[:10]]))
        ends = distinct(found, stated[0], most=12)
    return ends, swept.z[(swept.value > ends.value[0] - 10) & (swept.noise < 1e-7)]


def _subsample(likelihood: Likelihood, size: int) -> Likelihood:
    """Take every so-many-th observation, so that a row is chosen in proportion to its weight."""
    marks = (np.arange(size) + np.random.default_rng(0).random(size)) / size
    total = likelihood.weights[0].cumsum()
    rows = total.searchsorted(marks * total[-1])
    columns = {name: column[rows] for name, column in likelihood.columns.items()}
    return replace(likelihood, columns=columns, weights=np.ones((1, size)))


def climb_from_subsample(likelihood: Likelihood, stated: Array, guesses: Array) -> Points | None:
    """Search widely on a few rows, then climb on more and on all; None unless peaks are clear."""
    stages = [_subsample(likelihood, SUBSAMPLE), likelihood]
    if (tenth := likelihood.weights.shape[1] // 10) > 4 * SUBSAMPLE:
        stages.insert(1, _subsample(likelihood, tenth))
    ends, _ = climb_widely(stages[0], stated, guesses)
    for fewer, more in pairwise(stages):
        if not len(ends) or ends.ending[0] != PEAK:
            return None
        ends, growth = (
            ends[ends.value > ends.value[0] - 20],
            more.weights.sum() / fewer.weights.sum(),
        )
        ends.basis /= np.sqrt(growth)
        ends.noise *= growth
        # With many rows the last Newton step is very nearly exact, and `is_rounded` checks it.
        enough = min(2e-8 * more.weights.shape[1], 0.01) if more is likelihood else 1
        ends = distinct(climb(more, ends, enough), ends.z[0])
    return ends if len(ends) and ends.ending[0] == PEAK else None
