"""Finding the highest point of one likelihood, and what else is worth knowing about the range."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from analysis.inference.diagnosis import Diagnosis, diagnose, extrapolated_covariance, is_rounded
from analysis.inference.domains import Array
from analysis.inference.errors import FitError, listed
from analysis.inference.likelihood import Likelihood
from analysis.inference.newton import PEAK, RISING, Points, climb
from analysis.inference.search import TIE, best_of, finish

SUBSAMPLE = 500
FIRST_RANKS = np.array([0, 1, 2, 4, 8, 16, 32])  # of the guesses: the best, and some variety
MORE_RANKS = np.setdiff1d(np.geomspace(3, 150, 40).astype(int), FIRST_RANKS)


@dataclass(frozen=True)
class Summit:
    """The maximum of a likelihood of one sample.

    Attributes
    ----------
    rivals : Points
        The ends of other climbs that are nearly as high, but somewhere else.
    spike : str
        The parameters, if any, along which the likelihood is unbounded away from this peak.
    """

    likelihood: Likelihood
    verdict: Diagnosis
    rounded: bool
    rivals: Points
    spike: str = ""

    @property
    def point(self) -> Points:
        """The maximum."""
        return self.verdict.points

    @property
    def regular(self) -> bool:
        """Whether every estimate is identified and inside its domain."""
        return not (self.verdict.edge.any() or self.verdict.loose.any())

    @cached_property
    def covariance(self) -> Array | None:
        """The inverse of the observed information on the free scale, if it means anything."""
        if not self.regular:
            return None
        if self.rounded:
            return self.point.basis[0] @ self.point.basis[0].T
        return extrapolated_covariance(self.likelihood, self.point)

    def restarts(self, samples: Array) -> list[Points]:
        """Give good starts for related problems, one for each entry of `samples`."""
        home = self.point
        if not self.regular:
            home = Points.at(self.verdict.shoulder, self.likelihood.logarithmic)
            home.noise = self.point.noise * self.likelihood.trusted
        starts = Points.joined(home, self.rivals) if len(self.rivals) else home
        return [
            replace(starts[np.full(len(samples), i)], sample=samples) for i in range(len(starts))
        ]


def _distinct(points: Points, start: Array, most: int = 5) -> Points:
    """Keep one of each group of climbs that ended together, highest first.

    Among equally high ones, such as relabellings of a mixture, the nearest to `start` comes first.
    """
    kept: list[int] = []
    left, spread, scores = points.value > -np.inf, points.spread, points.assured
    distance = (np.abs(points.z - start) / (np.abs(points.z) + np.abs(start) + 1e-300)).sum(axis=1)
    distance += 1e-3 * np.arange(len(points)) + len(start) * (points.ending != PEAK)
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


def _suited(likelihood: Likelihood, stated: Array) -> Points:
    """Roughly fit the parameters whose starts are missing, or are shared by a list of starts."""
    z = np.where(np.isnan(stated), 0, stated)
    free = np.isnan(stated[0]) | ((stated == stated[0]).all(axis=0) & (len(stated) > 1))
    if free.any() and not free.all():
        rest = Points.at(z, likelihood.logarithmic, free=np.broadcast_to(free, z.shape))
        z = climb(likelihood, rest, 0.01, steps=20).z
    return Points.at(z, likelihood.logarithmic)


def _climb_widely(likelihood: Likelihood, stated: Array, guesses: Array) -> Points:
    """Climb from the stated starts and a few guesses, and from many if those disagree."""
    values = likelihood(guesses[None], np.zeros(1, dtype=int))[0]
    ranked = guesses[np.argsort(-values, kind="stable")[: np.isfinite(values).sum()]]

    def climb_from(ranks: Array, *others: Array) -> Points:
        z = np.vstack([*others, ranked[ranks[ranks < len(ranked)]]])
        return climb(likelihood, Points.at(z, likelihood.logarithmic), steps=40)

    stated = _suited(likelihood, stated).z
    found = climb_from(FIRST_RANKS, stated)
    ends = _distinct(found, stated[0])
    agreed = (np.abs(found.value - found.value.max()) < 1e-6).sum() > len(found) / 2
    if len(ends) and agreed and ends.ending[0] == PEAK and (ends.ending[1:] != PEAK).all():
        return ends[ends.ending != RISING]
    found = Points.joined(found, climb_from(MORE_RANKS))
    # Long curved valleys need many more steps, so give those to the promising and the stated.
    promising = np.union1d(np.argsort(-found.value)[:6], np.arange(len(stated)))
    slow = promising[~is_rounded(likelihood, found[promising])]
    found[slow] = climb(likelihood, found[slow], steps=1500, fine=True)
    return _distinct(found, stated[0], most=12)


def _climb_from_subsample(likelihood: Likelihood, stated: Array, guesses: Array) -> Points | None:
    """Search widely on a few rows, then climb on all; None unless that gives clear peaks."""
    weights = likelihood.weights[0]
    # Every so-many-th observation, so that a row is chosen in proportion to its weight.
    marks = (np.arange(SUBSAMPLE) + np.random.default_rng(0).random(SUBSAMPLE)) / SUBSAMPLE
    rows = np.searchsorted(np.cumsum(weights), marks * weights.sum())
    columns = {name: column[rows] for name, column in likelihood.columns.items()}
    small = replace(likelihood, columns=columns, weights=np.ones((1, SUBSAMPLE)))
    ends = _climb_widely(small, stated, guesses)
    if not len(ends) or ends.ending[0] != PEAK:
        return None
    ends = ends[ends.value > ends.value[0] - 20]
    ends.basis *= np.sqrt(SUBSAMPLE / weights.sum())
    ends.noise *= weights.sum() / SUBSAMPLE
    ends = _distinct(climb(likelihood, ends), ends.z[0])
    return ends if len(ends) and ends.ending[0] == PEAK else None


def _no_maximum(likelihood: Likelihood, verdict: Diagnosis) -> FitError:
    """Explain a search that did not end at a maximum."""
    values = likelihood.coordinates.natural(verdict.points.z[0])
    where = listed(f"{name} = {value:.4g}" for name, value in values.items())
    if not verdict.unbounded.any():
        return FitError(
            f"No maximum was found: the likelihood was still rising at {where}, and may be "
            "unbounded. Check the formula, try other starting values, or fix a parameter."
        )
    names = listed(np.compress(verdict.unbounded[0], likelihood.coordinates.names))
    return FitError(
        f"The likelihood is unbounded in {names}, so it has no maximum: it grows without limit, or "
        f"is an isolated spike, near {where}. A scale may be shrinking to 0 round a perfect fit, "
        "or a threshold closing on an observation: fix that parameter or narrow its domain. "
        "Check too that the function returns the whole log-density, with the right sign."
    )


def find_summit(
    likelihood: Likelihood, stated: Array, guesses: Array | None = None
) -> Summit | None:
    """Search for the highest maximum; None if the likelihood is 0 wherever it was tried."""
    starts = Points.at(np.where(np.isnan(stated), 0, stated), likelihood.logarithmic)
    if (len(starts) == 1 and guesses is None) or not stated.shape[1]:
        ends = climb(likelihood, starts[:1])
    elif guesses is None:
        ends = _distinct(climb(likelihood, _suited(likelihood, stated)), starts.z[0])
    else:
        large = likelihood.caller.rowwise and likelihood.weights.shape[1] > 8 * SUBSAMPLE
        quick = _climb_from_subsample(likelihood, stated, guesses) if large else None
        ends = quick or _climb_widely(likelihood, stated, guesses)
    if not len(ends) or ends.value[0] == -np.inf:
        return None

    def examine(i: int) -> tuple[Diagnosis, bool]:
        point = finish(likelihood, ends[i : i + 1].copy())
        rounded = is_rounded(likelihood, point)
        if not (rounded[0] or likelihood.trusted):
            again = finish(likelihood, climb(likelihood, point, steps=300, fine=True))
            point = best_of(Points.joined(again, point), 2)
        before = point.value[0]
        verdict = diagnose(likelihood, point, rounded, [starts[[len(starts) // 2]]])
        return verdict, bool(rounded[0] and verdict.points.value[0] == before)

    (verdict, rounded), spike = examine(0), ""
    if verdict.failed[0]:
        # Mixtures and thresholds always have spikes; the highest proper peak is the usual estimate.
        proper = np.flatnonzero(is_rounded(likelihood, ends))
        error = _no_maximum(likelihood, verdict)
        spike = listed(np.compress(verdict.unbounded[0], likelihood.coordinates.names))
        if not spike or not len(proper):
            raise error
        verdict, rounded = examine(proper[0])
        if verdict.failed[0] or not rounded:
            raise error
    rivals = ends[1:]
    if len(rivals):
        gap = verdict.points.value[0] - rivals.value
        apart = (np.abs(rivals.z - verdict.points.z) > 0.1 * verdict.points.spread).any(axis=1)
        sound = (rivals.ending != RISING) & (rivals.noise < 1e-7 + 100 * verdict.points.noise)
        rivals = rivals[apart & sound & (gap > -1e-6 - 100 * rivals.noise) & (gap < 10)][:4]
    return Summit(likelihood, verdict, rounded, rivals, spike)
