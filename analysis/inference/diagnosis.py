"""Deciding what kind of place a search ended at: a peak, an edge, a ridge or a spike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.inference.domains import Array
from analysis.inference.newton import FLAT, PEAK, RISING, Objective, Points, derivatives, spacing
from analysis.inference.search import EDGE, TIE, VAGUE, maximise
from analysis.inference.walking import OPEN, OVERFLOW, REACHED, UNBOUNDED, walk


@dataclass
class Diagnosis:
    """The verdict on each search, with a column for each coordinate.

    Attributes
    ----------
    points : Points
        The maxima. A coordinate on an edge is finite here, but so far out that it no longer matters.
    edge : ndarray
        -1 or +1 for an estimate on its lower or upper edge, else 0.
    loose : ndarray
        True where a whole range of values is equally good.
    unbounded : ndarray
        True where the likelihood grows without limit along this coordinate.
    shoulder : ndarray
        `points.z`, with edge coordinates drawn back to where the likelihood has a slope to follow.
    """

    points: Points
    edge: Array
    loose: Array
    unbounded: Array
    shoulder: Array

    @property
    def z(self) -> Array:
        """The estimates on the free scale, infinite on an edge."""
        return np.where(self.edge, np.copysign(np.inf, self.edge), self.points.z)

    @property
    def failed(self) -> Array:
        """Which searches found no maximum."""
        lost = (self.points.value == -np.inf) | (self.points.ending == RISING)
        return lost | self.unbounded.any(axis=1)


def is_rounded(objective: Objective, points: Points) -> Array:
    """Tell true peaks from corners, ridges and slopes, whose curvature changes with the step."""
    rounded = points.ending == PEAK
    if not objective.trusted and rounded.any() and points.basis.shape[2]:
        peaks = points[rounded]
        h = 4 * spacing(peaks.noise)[:, None]
        moves = peaks.basis.transpose(0, 2, 1) * h[:, :, None]
        values = objective(peaks.z[:, None] + np.hstack([moves, -moves]), peaks.sample)
        drops = (peaks.value[:, None] - values).reshape(len(peaks), 2, -1).sum(axis=1)
        rounded[rounded] = (np.abs(drops / h**2 - 1) < 1e-3).all(axis=1)
    return rounded


def extrapolated_covariance(objective: Objective, point: Points) -> Array | None:
    """Invert the curvature of one awkward peak, or return None if it has none that is stable."""
    h = spacing(point.noise) * 2.0 ** np.arange(-6, 6)
    curvature = derivatives(objective, point[np.zeros(len(h), dtype=int)], h)[2]
    limits = (4 * curvature[:-1] - curvature[1:]) / 3  # Richardson: cancels the error in h²
    best, least = None, 0.01
    for one, other, step in zip(limits, limits[1:], h, strict=False):
        if np.isfinite(one + other).all() and np.linalg.eigvalsh(one)[0] > point.noise[0] / step**2:
            inverse = np.linalg.inv(one)
            error = np.abs(np.linalg.eigvals(inverse @ other) - 1).max()
            if error < least:
                best, least = point.basis[0] @ inverse @ point.basis[0].T, error
    return best


def _spikes(objective: Objective, points: Points) -> Array:
    """Find coordinates in which the top is narrower than floating point can resolve."""
    size = points.z.shape[1]
    nudge = 1e-12 * (np.abs(points.z) + objective.logarithmic)[:, None] * np.eye(size)
    values = objective(points.z[:, None] + np.hstack([nudge, -nudge]), points.sample)
    drops = (points.value[:, None] - values).reshape(len(points), 2, size).min(axis=1)
    return (drops > 0.05) & (points.ending != PEAK)[:, None]


def _survey(
    objective: Objective, verdict: Diagnosis, which: Array, restarts: Sequence[Points]
) -> Array:
    """Walk every profile both ways and record what is found; return searches that moved higher."""
    points = verdict.points[which]
    count, size = points.z.shape
    owner, coordinate, upward = np.indices((count, size, 2)).reshape(3, -1)
    side = 2 * upward - 1

    def walk_these(chosen: Array | slice, target: float, precision: float):  # type: ignore[no-untyped-def]
        origin = points[owner[chosen]]
        others = [start[which[owner[chosen]]] for start in restarts]
        return walk(
            objective,
            origin,
            coordinate[chosen],
            side[chosen],
            origin.value,
            target,
            others,
            precision,
        )

    walks = walk_these(slice(None), 2.0, 0.5)
    verdict.unbounded[which] = (walks.outcome == UNBOUNDED).reshape(count, size, 2).any(axis=2)
    slack = 10 * (TIE + points.noise[owner] + walks.end.noise)
    reaches = (walks.outcome == OPEN) & (walks.end.value > points.value[owner] - slack)
    down, up = reaches.reshape(count, size, 2).transpose(2, 0, 1)
    edge, loose, shoulder = up.astype(int) - down, up & down, points.z.copy()

    # An edge is only one end of a level ridge if another best fit lies back at its shoulder.
    inward = np.flatnonzero(edge[owner, coordinate] == -side)
    if len(inward):
        back = walk_these(inward, 0.3, 0.2)
        i, j = owner[inward], coordinate[inward]
        place = back.end.z[np.arange(len(inward)), j]
        place = np.where(back.outcome == REACHED, place, restarts[0].z[which[i], j])
        ends = walks.end.z.reshape(count, 2 * size, size)[i, :, j]
        margin = np.where(objective.logarithmic[j], 0.7, 0.01 * np.abs(points.z[i, j] - place))
        behind = np.abs(ends - place[:, None]) < margin[:, None]
        loose[i, j] = (behind & reaches.reshape(count, -1)[i]).any(axis=1)
        shoulder[i], shoulder[i, j] = back.end.z, place
    edge[loose] = 0
    verdict.edge[which], verdict.loose[which], verdict.shoulder[which] = edge, loose, shoulder

    outer = np.flatnonzero(
        (edge[owner, coordinate] == side) & (walks.end.value > points.value[owner])
    )
    verdict.points.z[which[owner[outer]]] = walks.end.z[outer]
    verdict.points.value[which[owner[outer]]] = walks.end.value[outer]
    verdict.points.ending[which[edge.any(axis=1) | loose.any(axis=1)]] = FLAT

    highest = walks.highest[
        2 * size * np.arange(count) + walks.highest.value.reshape(count, -1).argmax(axis=1)
    ]
    higher = highest.assured > verdict.points.value[which] + 1e-6 + 10 * points.noise
    higher &= ~verdict.unbounded[which].any(axis=1)
    if higher.any():
        fresh = Points.at(highest.z[higher], objective.logarithmic, highest.sample[higher])
        verdict.points[which[higher]] = maximise(objective, [fresh])
    return which[higher]


def diagnose(
    objective: Objective, found: Points, rounded: Array, restarts: Sequence[Points]
) -> Diagnosis:
    """Accept well-defined peaks as they are, and examine the profiles of all others."""
    none = np.zeros(found.z.shape, dtype=bool)
    verdict = Diagnosis(found, none.astype(int), none, none.copy(), found.z.copy())
    if objective.trusted:  # `maximise` has tried the edges already
        verdict.edge = (
            np.sign(found.z).astype(int) * (np.abs(found.z) == EDGE) * objective.logarithmic
        )
        verdict.shoulder = np.where(verdict.edge, restarts[0].z, found.z)
        sound = rounded | (np.count_nonzero(verdict.edge, axis=1) == 1)
    else:
        sound = rounded & ~(objective.logarithmic & (found.spread > VAGUE)).any(axis=1)
    which = np.flatnonzero(~sound & (found.value > -np.inf))
    for _ in range(5):
        if len(which):
            points = found[which]
            overflow = objective.logarithmic & (np.abs(points.z) > OVERFLOW)
            verdict.unbounded[which] = _spikes(objective, points) | overflow
            which = which[~verdict.unbounded[which].any(axis=1)]
        if not len(which):
            return verdict
        which = _survey(objective, verdict, which, restarts)
    found.ending[which] = RISING
    return verdict
