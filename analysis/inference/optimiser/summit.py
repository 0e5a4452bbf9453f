"""Finding the highest point of one likelihood, and what else is worth knowing about the range."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from analysis.inference.domains import Array
from analysis.inference.errors import FitError, listed
from analysis.inference.objective.likelihood import Likelihood
from analysis.inference.optimiser.diagnosis import (
    Diagnosis,
    diagnose,
    extrapolated_covariance,
    is_rounded,
)
from analysis.inference.optimiser.newton import RISING, Points, climb
from analysis.inference.optimiser.scouting import (
    SUBSAMPLE,
    climb_from_subsample,
    climb_widely,
    distinct,
    suited,
)
from analysis.inference.optimiser.search import finish


@dataclass(frozen=True)
class Summit:
    """The maximum of a likelihood of one sample.

    Attributes
    ----------
    rivals : Points
        The ends of other climbs that are nearly as high, but somewhere else.
    seen : ndarray
        Other fairly high points, from which an interval may have to start.
    guesses : ndarray, optional
        The scatter of points from which the search began.
    passed_over : Points, optional
        A higher point that is a spike, or where the formula has broken down.
    """

    likelihood: Likelihood
    verdict: Diagnosis
    rounded: bool
    rivals: Points
    seen: Array
    guesses: Array | None
    passed_over: Points | None = None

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

    def require_unchanged(self) -> None:
        """Refuse to go on if the function has come to give other values than when it was fitted."""
        if not self.likelihood.trusted:
            now = self.likelihood(self.point.z[None], self.point.sample)[0, 0]
            if not abs(now - self.point.value[0]) < 1e-5 + 100 * self.point.noise[0]:
                raise FitError(
                    f"{self.likelihood.caller.model.name} no longer gives the log-likelihood that "
                    "was fitted: it is random, or a variable that it uses has changed. Fit again, "
                    "and pass such a variable as a data column or a default argument."
                )

    def restarts(self, samples: Array) -> list[Points]:
        """Give good starts for related problems, one for each entry of `samples`."""
        self.require_unchanged()
        home = self.point

        if not self.regular:
            home = Points.at(self.verdict.shoulder, self.likelihood.logarithmic)
            home.noise = self.point.noise * self.likelihood.trusted
        starts = Points.joined(home, self.rivals) if len(self.rivals) else home
        return [
            replace(starts[np.full(len(samples), i)], sample=samples) for i in range(len(starts))
        ]


def _no_maximum(likelihood: Likelihood, verdict: Diagnosis) -> FitError:
    """Explain a search that did not end at a maximum."""
    where = likelihood.coordinates.describe(verdict.points.z[0])
    if not verdict.unbounded.any():
        return FitError(
            f"No maximum was found: the likelihood was still rising at {where}, and may be "
            "unbounded. Check the formula, centre a covariate such as year, or fix a parameter."
        )
    names = listed(np.compress(verdict.unbounded[0], likelihood.coordinates.names))
    return FitError(
        f"The likelihood is unbounded in {names}, so it has no maximum: it grows without limit, or "
        f"is an isolated spike, near {where}. A scale may be shrinking to 0 round a perfect fit, "
        "or a threshold closing on an observation: fix that parameter or narrow its domain. "
        "Check too that the function returns the whole log-density, with the right sign, and is "
        "accurate throughout the domains (gammaln for factorials, logsf for log(1 - cdf))."
    )


def _examine(
    likelihood: Likelihood, end: Points, home: Points, wary: bool = False
) -> tuple[Diagnosis, bool]:
    """Finish one climb and diagnose it; also tell whether its own curvature can be used.

    If `wary`, follow the profiles even from a rounded peak.
    """
    point = finish(likelihood, end.copy())
    rounded = is_rounded(likelihood, point) & (not wary)
    if not (rounded[0] or likelihood.trusted):
        again = finish(likelihood, climb(likelihood, point, steps=300, fine=True))
        point = again if again.assured[0] > point.assured[0] - 1e-4 else point
    before = point.value[0]
    verdict = diagnose(likelihood, point, rounded, [home])
    return verdict, bool(rounded[0] and verdict.points.value[0] == before)


def _proper_peaks(likelihood: Likelihood, ends: Points, guesses: Array, below: float) -> Points:
    """Look harder for rounded peaks, when the highest point is a spike or an impossibility."""
    more = Points.at(guesses[:: 1 if likelihood.caller.broadcasts else 5], likelihood.logarithmic)
    ends = Points.joined(ends, climb(likelihood, more))
    return distinct(ends[is_rounded(likelihood, ends) & (ends.value < below)], ends.z[0])


def find_summit(
    likelihood: Likelihood, stated: Array, guesses: Array | None = None
) -> Summit | None:
    """Search for the highest maximum; None if the likelihood is 0 wherever it was tried.

    Without `guesses`, the `stated` starts are trusted to lead there.
    """
    starts = Points.at(np.where(np.isnan(stated), 0, stated), likelihood.logarithmic)
    seen = starts.z[:0]
    if (len(starts) == 1 and guesses is None) or not stated.shape[1]:
        ends = climb(likelihood, starts[:1])
    elif guesses is None:
        ends = distinct(climb(likelihood, suited(likelihood, stated)), starts.z[0])
    else:
        large = likelihood.caller.rowwise and likelihood.weights.shape[1] > 8 * SUBSAMPLE
        quick = climb_from_subsample(likelihood, stated, guesses) if large else None
        ends, seen = (quick, seen) if quick else climb_widely(likelihood, stated, guesses)
    if not len(ends) or ends.value[0] == -np.inf:
        return None

    home, passed_over = starts[[len(starts) // 2]], None
    verdict, rounded = _examine(likelihood, ends[:1], home)
    impossible = not rounded and likelihood.exceeds_certainty(verdict.points.value[0])
    if guesses is not None and not rounded and likelihood.overflows_near(verdict.points.z[0]):
        verdict.unbounded[:] |= not verdict.unbounded.any()
    if guesses is not None and (verdict.unbounded.any() or impossible):
        # Mixtures and thresholds always have spikes; the highest proper peak is the usual estimate.
        peaks = _proper_peaks(likelihood, ends, guesses, 0 if impossible else np.inf)
        if len(peaks) and not (proper := _examine(likelihood, peaks[:1], home, True)[0]).failed[0]:
            passed_over, ends, verdict = verdict.points, peaks, proper
    if verdict.failed[0]:
        raise _no_maximum(likelihood, verdict)
    rivals, top = ends[1:], verdict.points
    if len(rivals):
        gap = top.value[0] - rivals.value
        apart = (np.abs(rivals.z - top.z) > 0.1 * top.spread).any(axis=1)
        sound = (rivals.ending != RISING) & (rivals.noise < 1e-7 + 100 * top.noise)
        rivals = rivals[apart & sound & (gap > -1e-6 - 100 * rivals.noise) & (gap < 10)][:4]
    return Summit(likelihood, verdict, rounded, rivals, seen, guesses, passed_over)
