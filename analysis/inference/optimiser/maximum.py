"""The maximum of one likelihood: finding it, or saying why there is none."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from analysis.inference.domains import Array
from analysis.inference.errors import FitError, listed
from analysis.inference.objective.likelihood import NEAR_EDGE, Coordinates, Likelihood
from analysis.inference.optimiser import diagnosis, differences
from analysis.inference.optimiser.climbing import climb, long_climb
from analysis.inference.optimiser.points import Ending, Point
from analysis.inference.optimiser.regions import Regions
from analysis.inference.optimiser.search import climb_from, distinct, multistart
from analysis.inference.optimiser.tolerances import (
    CONVERGED,
    DISTINCT,
    EQUAL,
    IRRELEVANT,
    NOISE_MARGIN,
    ROUGHLY,
)
from analysis.inference.optimiser.walking import Parameters, Walk, together

USUAL_DROP = float(ndtri(0.975)) ** 2 / 2  # of a 95% interval
MOST_RESTARTS = 8


class Unbounded(FitError):
    """The likelihood grows without limit near `point`, in the `culprits` among its coordinates."""

    def __init__(self, point: Point, culprits: Array) -> None:
        self.point, self.culprits = point, culprits


@dataclass(frozen=True)
class Maximum:
    """The highest point of the likelihood of one sample, and what the search learnt round it.

    Attributes
    ----------
    point : Point
        A coordinate on an edge is finite here, but too far out to matter.
    edge : ndarray
        -1 or +1 for an estimate on its lower or upper edge, else 0.
    others : list of Point
        Other maxima, and other high points that the search met.
    guesses : ndarray
        The scatter from which the search began.
    regions : Regions, optional
        The 95% profile intervals, if the verdict needed them.
    passed_over : Point, optional
        A higher point that is a spike, or where the formula has broken down.
    """

    likelihood: Likelihood
    point: Point
    edge: Array
    unidentified: Array
    others: list[Point]
    guesses: Array
    repeating: frozenset[int] = frozenset()
    regions: Regions | None = None
    passed_over: Point | None = None
    cache: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def coordinates(self) -> Coordinates:
        """The estimated and the fixed parameters."""
        return self.likelihood.coordinates

    @property
    def regular(self) -> bool:
        """Whether every estimate is identified and inside its domain."""
        return not (self.edge.any() or self.unidentified.any())

    @cached_property
    def z(self) -> Array:
        """The estimates on the free scale, infinite on an edge.

        Of many equally good fits, prefer one in which a single edge explains the data by itself.
        """
        z = np.where(self.edge, np.copysign(np.inf, self.edge), self.point.z)
        for walk in self._first_walks if self.unidentified.any() else []:
            simple = np.where(self.unidentified, 0, self.point.z)
            simple[walk.j] = walk.side * 2 * self.likelihood.horizon + walk.trail[-1].z[walk.j]
            both = self.likelihood.at(np.array([simple, np.where(self.unidentified, 0, simple)]))
            if self.unidentified[walk.j] and both[0] > self.point.assured - EQUAL > both[1]:
                z[self.unidentified], z[walk.j] = 0, walk.end
                break
        return z

    @property
    def estimate(self) -> dict[str, Any]:
        """Every parameter on the natural scale, with edges and fixed values exact."""
        values = self.coordinates.natural(self.z) | self.coordinates.fixed
        return {name: values[name] for name in self.coordinates.model.domains}

    @cached_property
    def covariance(self) -> Array | None:
        """The inverse of the observed information on the free scale, if it means anything."""
        if not len(self.point.z):
            return np.empty((0, 0))
        return differences.covariance(self.likelihood, self.point) if self.regular else None

    @property
    def _first_walks(self) -> list[Walk]:
        return self.regions.walks[: 2 * len(self.point.z)] if self.regions else []

    def equally_good(self, edges_only: bool = False) -> Array:
        """List the maximum, and the furthest point as high that each walk from it reached."""
        walks = [w for w in self._first_walks if not edges_only or self.edge[w.j] == w.side]
        origin = self.regions.top if self.regions else self.point
        return np.array([origin.z, *(diagnosis.equally_good(walk)[-1].z for walk in walks)])

    @cached_property
    def rank(self) -> int:
        """How many parameters the data identify: those left once enough have been fixed."""
        if not self.unidentified.any():
            return len(self.point.z)
        name = self.coordinates.names[
            np.where(self.unidentified, np.abs(self.point.z), np.inf).argmin()
        ]
        held = self.holding({name: self.coordinates.natural(self.point.z)[name]})
        return held.rank if held else len(self.point.z) - 1

    @cached_property
    def home(self) -> Point:
        """The maximum, drawn back from any edge to where a climb has a slope to follow."""
        if self.regular:
            return self.point
        z = self.point.z.copy()
        for walk in self._first_walks:
            if self.edge[walk.j] == -walk.side and z[walk.j] == self.point.z[walk.j]:
                back = diagnosis.shoulder(walk).z  # on a ridge, one walk draws them all back
                z = np.where((back - walk.origin.z) * self.edge < -1, back, z)
                z[walk.j] = back[walk.j]
        return Point.at(z, self.likelihood.logarithmic)

    @property
    def restarts(self) -> list[Point]:
        """Good starts for related problems."""
        maxima = [point for point in self.others if point.ending != Ending.UNFINISHED]
        return [self.home, *maxima[:3]]

    @property
    def is_on_edge(self) -> bool:
        """Whether some estimate is on an edge, and all are identified."""
        return bool(self.edge.any() and not self.unidentified.any())

    def brink(self, j: int) -> Array:
        """Find a point just inside an edge, where the profile has begun to differ from it."""
        inward = self._first_walks[2 * j + int(self.edge[j] < 0)]
        return inward.trail[min(len(diagnosis.equally_good(inward)), len(inward.trail) - 1)].z

    @property
    def greatest_noise(self) -> float:
        """The most rounding error met out along the profiles; infinite if they were not walked."""
        return max((p.noise for w in self._first_walks for p in w.trail), default=math.inf)

    def require_unchanged(self) -> None:
        """Refuse to go on if the function has come to give other values than when it was fitted."""
        now = self.likelihood.at(self.point.z[None])[0]
        if not abs(now - self.point.value) < 10 * EQUAL + 3 * NOISE_MARGIN * self.point.noise:
            raise FitError(
                f"{self.likelihood.model.name} no longer gives the log-likelihood that was "
                "fitted: it is random, or a variable that it uses has changed. Fit again, "
                "and pass such a variable as a data column or a default argument."
            )

    def unexplored(self, quantities: Parameters, drop: float, known: Sequence[Point]) -> Regions:
        """Prepare to walk the profiles of some quantities from here."""
        repeating = self.repeating if type(quantities) is Parameters else frozenset()
        return Regions(quantities, self.point, drop, list(known), repeating, bool(self.passed_over))

    def approach(self, j: int, side: int) -> Walk:
        """Follow a profile out towards an edge, where the formula may have only a limit."""
        if ("edge", j, side) not in self.cache:
            walk = Walk(Parameters(self.likelihood), j, side, self.point, self.point, math.inf)
            together([walk])
            self.cache["edge", j, side] = walk
        return self.cache["edge", j, side]

    def positions(self, name: str, values: Any) -> Array:
        """Convert values of a parameter to the free scale, with a stand-in for each edge."""
        j = self.coordinates.index(name)
        z = np.array(self.coordinates.domains[name].free(np.array(values, dtype=float, ndmin=1)))
        for side in (-1, 1):
            if (on_edge := z == side * np.inf).any():
                z[on_edge] = self.approach(j, side).limit.z[j]
        return z

    def holding(self, values: Mapping[str, float]) -> "Maximum | None":
        """Maximise again with more parameters fixed; None if that makes the data impossible."""
        coordinates, starts = self.coordinates, [point.z for point in self.restarts]
        starts += [] if self.regular else [self.point.z]
        stand_ins = dict(coordinates.stand_ins)
        for name in coordinates.model.on_edges(values):
            domain, j = coordinates.domains[name], coordinates.index(name)
            walk = self.approach(j, 1 if values[name] == domain.upper else -1)
            if not walk.has_limit:
                return None
            stand_ins[name] = domain.natural(walk.limit.z[j])
            starts.insert(0, walk.limit.z)
        held = Coordinates(coordinates.model, {**coordinates.fixed, **values}, stand_ins)
        kept = [name not in values for name in coordinates.names]
        likelihood = replace(self.likelihood, coordinates=held)
        return find_maximum(likelihood, np.array(starts)[:, kept], self.guesses[:, kept])


def find_maximum(likelihood: Likelihood, stated: Array, guesses: Array) -> Maximum | None:
    """Search for the highest maximum; None if the likelihood is 0 wherever it was tried."""
    if not stated.shape[1]:
        stated, guesses = stated[:1], guesses[:0]
    if not (ends := multistart(likelihood, stated, guesses)):
        return None
    found = None
    try:
        found = examine(likelihood, ends, guesses)
        if not likelihood.exceeds_certainty(found.point.value) or found.covariance is not None:
            return found
        fault = Unbounded(found.point, np.ones(len(found.z), dtype=bool))
    except Unbounded as error:
        fault = error

    # Mixtures and thresholds always have spikes; the highest proper peak is the usual estimate.
    some = guesses[: likelihood.affordable(least=40, most=len(guesses), share=100)]
    ends = distinct([*ends, *climb_from(likelihood, some, 60)], ends[0].z)
    peaks = [point for point in ends if point.ending == Ending.PEAK and point.noise < EQUAL]
    peaks.sort(key=lambda point: likelihood.exceeds_certainty(point.value))
    peaks = [point for point in peaks[:10] if differences.covariance(likelihood, point) is not None]
    if peaks:
        with suppress(FitError):
            others = [point for point in peaks if point.value <= peaks[0].value]
            return replace(examine(likelihood, others, guesses, wary=True), passed_over=fault.point)
    if found:
        return found
    raise _no_maximum(likelihood, fault, peaks)


def examine(
    likelihood: Likelihood, ends: Sequence[Point], guesses: Array, wary: bool = False
) -> Maximum:
    """Accept a clear peak as it is. Otherwise walk every profile, moving to any higher ground."""
    top, nowhere = ends[0], np.zeros(len(ends[0].z), dtype=int)
    if top.ending in (Ending.UNFINISHED, Ending.STUCK):
        top = _finish(likelihood, top)
    for _ in range(MOST_RESTARTS):
        others, repeating = _other_maxima(likelihood, top, ends)
        if not (wary or others) and (not len(top.z) or diagnosis.is_quadratic(likelihood, top)):
            return Maximum(likelihood, top, nowhere, nowhere > 0, others, guesses, repeating)
        if (culprits := diagnosis.spikes(likelihood, top)).any():
            raise Unbounded(top, culprits)
        if top.ending != Ending.PEAK and diagnosis.overflows_near(likelihood, top.z):
            raise Unbounded(top, nowhere == 0)
        regions = Regions(Parameters(likelihood), top, USUAL_DROP, list(others), repeating, wary)
        regions.explore(range(len(top.z)), doubtful=bool(others))
        if walk := regions.unbounded:
            raise Unbounded(walk.trail[-1], np.arange(len(top.z)) == walk.j)
        walks = regions.walks[: 2 * len(top.z)]
        higher = regions.higher
        if not (higher or top.ending == Ending.PEAK or any(map(diagnosis.stays_level, walks))):
            (polished,) = long_climb(likelihood, [top], EQUAL / 100)  # it is no edge, so go on
            if polished.beats(top, ROUGHLY / 100):
                higher = polished
            elif polished.assured > top.assured or polished.ending == Ending.PEAK:
                top = polished
        if not higher:
            break
        ends, top = [top, *ends], _finish(likelihood, higher)
    else:
        raise FitError(
            "No maximum was found: the likelihood was still rising at "
            f"{likelihood.coordinates.describe(top.z)}, and may be unbounded. "
            "Check the formula, centre a covariate such as year, or fix a parameter."
        )
    edge, unidentified = diagnosis.classify(likelihood, top, walks)
    if edge.any():
        top = _at_limit(likelihood, top, [walk for walk in walks if edge[walk.j] == walk.side])
    return Maximum(likelihood, top, edge, unidentified, others, guesses, repeating, regions)


def _at_limit(likelihood: Likelihood, top: Point, walks: Sequence[Walk]) -> Point:
    """Move out to where the walks to the edges ended, so that the other estimates are exact."""
    z, held = walks[0].limit.z.copy(), [walk.j for walk in walks]
    for walk in walks[1:]:
        further = np.where(np.arange(len(z)) == walk.j, walk.limit.z, z)
        z = further if likelihood.at(further[None])[0] > top.assured - EQUAL else z
    furthest = z.copy()  # which only an accurate formula can reach
    furthest[held] += [walk.side * NEAR_EDGE * likelihood.logarithmic[walk.j] for walk in walks]
    starts = [Point.at(x, likelihood.logarithmic, held) for x in (z, furthest)]
    limit, beyond = climb(likelihood, starts, finish=False)
    if abs(beyond.value - limit.value) < EQUAL / 10 and beyond.noise < CONVERGED:
        limit = beyond
    best = limit if limit.assured > top.assured - EQUAL / 10 else top
    fresh = Point.at(best.z, likelihood.logarithmic)
    return fresh._replace(value=best.value, noise=best.noise, ending=Ending.FLAT)


def _finish(likelihood: Likelihood, point: Point) -> Point:
    """Climb on from a point with every remedy, but never end lower."""
    if point.ending == Ending.PEAK and point.basis.shape[1] == len(point.z):
        return point
    fresh = Point.at(point.z, likelihood.logarithmic)
    (found,) = climb(likelihood, [fresh])
    if found.ending == Ending.UNFINISHED:
        (found,) = long_climb(likelihood, [found], DISTINCT)
    if found.assured > point.assured - EQUAL:
        return found
    return fresh._replace(value=point.value, noise=point.noise, ending=Ending.FLAT)


def _other_maxima(
    likelihood: Likelihood, top: Point, ends: Sequence[Point]
) -> tuple[list[Point], frozenset[int]]:
    """Keep the high points away from the top; also find coordinates in which the top repeats."""
    others, repeating = [], set()
    for point in ends:
        gap, move = top.value - point.assured, point.z - top.z
        apart = np.abs(move) > 0.1 * top.spread
        if gap > IRRELEVANT or not apart.any() or point.value > top.value + DISTINCT:
            continue
        if gap < EQUAL and top.ending == point.ending == Ending.PEAK:
            again = likelihood.at(top.z + np.outer([-1, 2], move))
            if (np.abs(again - top.value) < DISTINCT).all():
                repeating |= set(np.flatnonzero(apart).tolist())
                continue
        others.append(point)
    return others, frozenset(repeating)


def _no_maximum(likelihood: Likelihood, spike: Unbounded, peaks: Sequence[Point]) -> FitError:
    """Explain a likelihood that has no highest point."""
    coordinates = likelihood.coordinates
    where = coordinates.describe(spike.point.z)
    shallow = "".join(
        f" There is a local peak at {coordinates.describe(peak.z)}, too shallow for intervals."
        for peak in peaks[:1]
    )
    sizes = [name for name, d in coordinates.domains.items() if (d.lower, d.upper) == (0, np.inf)]
    is_probability = [(d.lower, d.upper) == (0, 1) for d in coordinates.domains.values()]
    ran_off = likelihood.logarithmic & (np.abs(spike.point.z) > likelihood.horizon)
    culprits = ran_off if ran_off.any() else spike.culprits
    # A probability cannot by itself make a likelihood unbounded: the fault is in another domain.
    if (
        sizes
        and likelihood.exceeds_certainty(spike.point.value)
        and (culprits & is_probability).any()
    ):
        return FitError(
            f"The likelihood is unbounded near {where}, so the formula is not valid there. Narrow "
            f"the domain of {listed(sizes)}. A population size cannot be below the number caught: "
            f"declare it as between(<number caught>, np.inf).{shallow}"
        )
    names = listed(np.compress(culprits, coordinates.names))
    return FitError(
        f"The likelihood is unbounded in {names}, so it has no maximum: it grows without limit, or "
        f"is an isolated spike, near {where}. A scale may be shrinking to 0 round a perfect fit, "
        "or a threshold closing on an observation: fix that parameter or narrow its domain. Check "
        "too that the function returns the whole log-density, with the right sign, and is accurate "
        f"throughout the domains (gammaln for factorials, logsf for log(1 - cdf)).{shallow}"
    )
