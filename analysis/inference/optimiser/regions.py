"""All the plausible values of a quantity: two walks from the maximum, and two more from any
plausible point that those did not cover.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from analysis.inference.domains import Array
from analysis.inference.optimiser.points import Ending, Point
from analysis.inference.optimiser.tolerances import EQUAL, LOG_STEP, ROUGHLY
from analysis.inference.optimiser.walking import (
    CLOSE,
    STOPS,
    Hold,
    Outcome,
    Parameters,
    Walk,
    together,
)

MOST_ROUNDS = 4
SKEWED = 1.25  # an end this many times further or nearer than Wald's puts the profile in doubt
BEYOND = (2, 5, 20)  # where to look for more plausible values, in multiples of an end's distance


@dataclass
class Regions:
    """The values of some quantities at which the profile is within `drop` of the maximum.

    Attributes
    ----------
    known : list of Point
        Other maxima, and every plausible point met on the way.
    repeating : set
        Quantities in which the likelihood is periodic. They are described by one turn.
    local : bool
        Keep to this peak, because the function is known to be invalid further off.
    """

    quantities: Parameters
    top: Point
    drop: float
    known: list[Point]
    repeating: frozenset[int] = frozenset()
    local: bool = False
    walks: list[Walk] = field(default_factory=list)

    def explore(self, which: Iterable[int], doubtful: bool) -> "Regions":
        """Walk the profiles of these quantities, stopping early if the maximum proves wrong."""
        origins = dict.fromkeys(which, self.top)
        wanted = [j for j in origins if j not in self.repeating]
        for _ in range(MOST_ROUNDS):
            walks = [
                Walk(self.quantities, j, side, origin, self.top, self.drop)
                for j, origin in origins.items()
                for side in (-1, 1)
            ]
            together(walks)
            self.walks += walks
            self.known += [point for walk in walks for point in walk.trail[1:]]
            if self.local or any(walk.outcome in STOPS for walk in walks):
                break
            if doubtful := doubtful or not all(map(self._is_quadratic, walks)):
                self.known += self._second_opinions(walks)
            if self.overtaken or not (origins := self._uncovered(wanted)):
                break
        return self

    @property
    def higher(self) -> Point | None:
        """The highest point met, if it beats the maximum."""
        best = max(self.known, key=lambda point: point.assured, default=self.top)
        return best if best.beats(self.top) else None

    @property
    def overtaken(self) -> bool:
        """Whether a point is so much higher than the maximum that more walks would be wasted."""
        return any(point.beats(self.top, ROUGHLY) for point in self.known)

    @property
    def unbounded(self) -> Walk | None:
        """A walk that rose without limit, if there was one."""
        return next((walk for walk in self.walks if walk.outcome is Outcome.UNBOUNDED), None)

    def pieces(self, j: int) -> list[tuple[float, float]]:
        """List the separate ranges of plausible values, in order."""
        ends = [walk.end for walk in self.walks if walk.j == j]
        pieces: list[tuple[float, float]] = []
        for low, high in sorted(zip(ends[::2], ends[1::2], strict=True)):
            if pieces and low <= pieces[-1][1]:
                low, high = pieces[-1][0], max(pieces.pop()[1], high)
            pieces.append((low, high))
        return pieces

    def _is_quadratic(self, walk: Walk) -> bool:
        if self.top.ending != Ending.PEAK:
            return False
        z, basis = self.top.z, self.top.basis
        wald = np.sqrt(2 * self.drop) * np.linalg.norm(self.quantities.normal(z, walk.j) @ basis)
        return 1 / SKEWED < abs(walk.end - self.quantities.positions(z)[walk.j]) / wald < SKEWED

    def _second_opinions(self, walks: Sequence[Walk]) -> list[Point]:
        """Look for another branch at each end, and for another piece beyond it."""
        closed = [walk for walk in walks if walk.outcome is Outcome.CLOSED]
        if not closed:
            return []
        likelihood, holds = self.quantities.likelihood, []
        count = likelihood.affordable(least=1, most=6, share=1 / len(closed))
        centre = self.quantities.positions(self.top.z)
        for walk in closed:
            last = walk.trail[-1]
            reach = walk.end - centre[walk.j]
            starts = [(walk.end + CLOSE * reach, z) for z in self._other_starts(walk, count)]
            limit = np.where(
                likelihood.logarithmic, np.maximum(np.abs(last.z), likelihood.horizon), np.inf
            )
            for times in BEYOND[:count]:
                z = (self.top.z + times * (last.z - self.top.z)).clip(-limit, limit)
                position = self.quantities.positions(z)[walk.j]
                starts += [(position, z)] if (position - walk.end) * walk.side > 0 else []
            for position, z in starts:
                start, _ = self.quantities.held(Point.at(z, likelihood.logarithmic), walk.j)
                holds.append(Hold(walk.j, position, start))
        found = self.quantities.maximise(holds, roughly=True) if holds else []
        return list(filter(self._is_plausible, found))

    def _other_starts(self, walk: Walk, count: int) -> list[Array]:
        """Choose known points that differ as much as possible from where a walk ended."""
        if len(self.top.z) == 1:
            return []
        z = np.array([point.z for point in [self.top, *self.known]])
        ranks = z.argsort(axis=0).argsort(axis=0)
        distance = np.abs(ranks - ranks[np.abs(z - walk.trail[-1].z).sum(axis=1).argmin()]).sum(1)
        chosen = []
        for _ in range(count):
            chosen.append(distance.argmax())
            distance = np.minimum(distance, np.abs(ranks - ranks[chosen[-1]]).sum(axis=1))
        maxima = [point.z for point in self.known if point.basis.shape[1] == len(point.z)]
        return [*self._off_the_edges(walk), *maxima[:count], *z[sorted(set(chosen))]]

    def _off_the_edges(self, walk: Walk) -> list[Array]:
        """Bring back parameters that a walk left on an edge, where no slope would lead them in."""
        z, logarithmic = walk.trail[-1].z, self.quantities.likelihood.logarithmic
        stranded = logarithmic & (walk.trail[-1].spread >= LOG_STEP) & (np.abs(z) > 2 * LOG_STEP)
        back = z.copy()
        for j in np.flatnonzero(stranded):
            inside = [p.z[j] for p in self.known if (z[j] - p.z[j]) * np.sign(z[j]) > LOG_STEP]
            back[j] = min(inside, key=abs, default=z[j])
        return [back] if (back != z).any() else []

    def _is_plausible(self, point: Point) -> bool:
        return point.assured > self.top.value - self.drop + ROUGHLY

    def _uncovered(self, which: Sequence[int]) -> dict[int, Point]:
        """For each quantity, find the outermost plausible point that lies in none of its pieces."""
        plausible = [self.top, *filter(self._is_plausible, self.known)]
        positions = self.quantities.positions(np.array([point.z for point in plausible]))
        origins = {}
        for j in which:
            x = positions[:, j]
            covered, slack = ~np.isfinite(x), EQUAL * (np.nanmax(x) - np.nanmin(x))
            for low, high in self.pieces(j):
                covered |= (low - slack <= x) & (x <= high + slack)
            if not covered.all():
                origins[j] = plausible[np.where(covered, -1, np.abs(x - x[0])).argmax()]
        return origins
