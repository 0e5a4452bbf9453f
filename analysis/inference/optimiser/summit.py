"""Finding the highest point of one likelihood, and what else is worth knowing about the range."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from analysis.inference.domains import Array
from analysis.inference.errors import FitError, listed
from analysis.inference.objective.likelihood import Coordinates, Likelihood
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
from analysis.inference.optimiser.search import TIE, finish, maximise_holding
from analysis.inference.optimiser.walking import OPEN, walk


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
    def estimate(self) -> dict[str, Any]:
        """Every parameter on the natural scale, with edges and fixed values exact."""
        coordinates = self.likelihood.coordinates
        return coordinates.natural(self.verdict.z[0]) | coordinates.fixed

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

    def holding(self, values: Mapping[str, float]) -> tuple[Coordinates, Array]:
        """Fix more parameters; also give starts for the rest.

        Unless the model is trusted there, an edge is approached along its profile until that
        levels off, which also lets the other parameters follow a ridge.
        """
        coordinates, restarts = self.likelihood.coordinates, self.restarts(self.point.sample)
        starts, stand_ins = [start.z for start in restarts], dict(coordinates.stand_ins)
        for name in () if self.likelihood.trusted else coordinates.model.on_edges(values):
            domain, j = coordinates.domains[name], np.array([coordinates.names.index(name)])
            side = np.array([1 if values[name] == domain.upper else -1])
            out = walk(self.likelihood, self.point, j, side, self.point.value, 50, restarts, 1)
            if out.outcome[0] == OPEN:
                stand_ins[name] = domain.natural(out.end.z[0, j[0]])
                starts.insert(0, out.end.z)
        kept = [name not in values for name in coordinates.names]
        held = Coordinates(coordinates.model, {**coordinates.fixed, **values}, stand_ins)
        return held, np.vstack(starts)[:, kept]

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


def _no_maximum(
    likelihood: Likelihood, verdict: Diagnosis, home: Points, peaks: Points
) -> FitError:
    """Explain a search that did not end at a maximum."""
    where = likelihood.coordinates.describe(verdict.points.z[0])
    if not verdict.unbounded.any():
        return FitError(
            f"No maximum was found: the likelihood was still rising at {where}, and may be "
            "unbounded. Check the formula, centre a covariate such as year, or fix a parameter."
        )
    ran_off = likelihood.logarithmic & (np.abs(verdict.points.z - home.z)[0] > 20)
    culprits = ran_off if ran_off.any() else verdict.unbounded[0]
    names = listed(np.compress(culprits, likelihood.coordinates.names))
    shallow = [likelihood.coordinates.describe(z) for z in peaks.z[:1]]
    return FitError(
        f"The likelihood is unbounded in {names}, so it has no maximum: it grows without limit, or "
        f"is an isolated spike, near {where}. A scale may be shrinking to 0 round a perfect fit, "
        "or a threshold closing on an observation: fix that parameter or narrow its domain. "
        "Check too that the function returns the whole log-density, with the right sign, and is "
        "accurate throughout the domains (gammaln for factorials, logsf for log(1 - cdf))."
        + "".join(
            f" There is a local peak at {at}, too shallow to give intervals." for at in shallow
        )
    )


def _towards_home(likelihood: Likelihood, verdict: Diagnosis, home: Points) -> Points:
    """Of many equally good fits, choose one with ordinary values and not one that has drifted."""
    best = verdict.points
    held: dict[int, float] = {}
    movable = np.where(verdict.loose, np.isfinite(verdict.z), verdict.edge)[0]
    for j in np.flatnonzero(movable).tolist():
        trial = held | {j: home.z[0, j]}
        starts = [home, Points.at(best.z, likelihood.logarithmic)]
        found = maximise_holding(likelihood, starts, trial)
        if found.value[0] > verdict.points.assured[0] - TIE:
            best, held = found, trial
    return maximise_holding(likelihood, [Points.at(best.z, likelihood.logarithmic)], {})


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
    if verdict.loose.any() and not verdict.failed[0]:
        point, rounded = _towards_home(likelihood, verdict, home), np.array([False])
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

    home, peaks, passed_over = starts[[len(starts) // 2]], ends[:0], None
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
        raise _no_maximum(likelihood, verdict, home, peaks)
    rivals, top = ends[1:], verdict.points
    if len(rivals):
        gap = top.value[0] - rivals.value
        apart = (np.abs(rivals.z - top.z) > 0.1 * top.spread).any(axis=1)
        sound = (rivals.ending != RISING) & (rivals.noise < 1e-7 + 100 * top.noise)
        rivals = rivals[apart & sound & (gap > -1e-6 - 100 * rivals.noise) & (gap < 10)][:4]
    return Summit(likelihood, verdict, rounded, rivals, seen, guesses, passed_over)
