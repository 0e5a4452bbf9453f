"""Deciding what kind of place a search ended at: a peak, an edge, a ridge or a spike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.inference.domains import Array
from analysis.inference.objective.likelihood import Likelihood
from analysis.inference.optimiser.newton import (
    FLAT,
    PEAK,
    RISING,
    Objective,
    Points,
    derivatives,
    spacing,
)
from analysis.inference.optimiser.search import EDGE, TIE, VAGUE, maximise
from analysis.inference.optimiser.walking import OPEN, OVERFLOW, REACHED, UNBOUNDED, Walks, walk


@dataclass
class Diagnosis:
    """The verdict on each search, with a column for each coordinate.

    Attributes
    ----------
    points : Points
        The maxima. A coordinate on an edge is finite here, but too far out to matter.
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
        z = self.points.z  # one of many equally good values may be an edge too
        side = np.where(self.loose & (np.abs(z) == EDGE), z, self.edge)
        return np.where(side, np.copysign(np.inf, side), z)

    @property
    def failed(self) -> Array:
        """Which searches found no maximum."""
        lost = (self.points.value == -np.inf) | (self.points.ending == RISING)
        return lost | self.unbounded.any(axis=1)


def is_rounded(objective: Objective, points: Points) -> Array:
    """Tell true peaks from corners, ridges and slopes, whose curvature changes with the step."""
    rounded = (points.ending == PEAK) & (points.noise < 1e-3) | (points.basis.shape[2] == 0)
    if not objective.trusted and rounded.any() and points.basis.shape[2]:
        peaks = points[rounded]
        h = 4 * spacing(peaks.noise)[:, None]
        moves = peaks.basis.transpose(0, 2, 1) * h[:, :, None]
        values = objective(
            peaks.z[:, None] + np.hstack([0 * moves[:, :1], moves, -moves]), peaks.sample
        )
        up, down = np.split(values[:, 1:] - values[:, :1], 2, axis=1)
        level = np.abs(up - down) / (2 * h) < 1e-4 + h**2
        rounded[rounded] = (level & (np.abs((up + down) / h**2 + 1) < 1e-3)).all(axis=1)
    return rounded


def extrapolated_covariance(objective: Objective, point: Points) -> Array | None:
    """Invert the curvature of one awkward peak, or return None if it has none that is stable."""
    point = point.copy()
    # In a curved valley the curvature changes with the least step off its floor, so step twice.
    for _ in range(2):
        if (found := _stable_curvature(objective, point)) is None:
            return None
        inverse, gradient = found
        point.z += point.basis[0] @ inverse @ gradient
    return point.basis[0] @ inverse @ point.basis[0].T


def _stable_curvature(objective: Objective, point: Points) -> tuple[Array, Array] | None:
    """Find the inverse curvature and the gradient, at the step size to which they least respond."""
    h = spacing(point.noise) * 2.0 ** np.arange(-6, 6)
    _, gradients, curvatures, _ = derivatives(objective, point[0 * h.astype(int)], h, fine=True)
    best, least = None, 0.01 + 10 * np.sqrt(point.noise[0])
    for one, other, gradient, step in zip(curvatures, curvatures[1:], gradients, h, strict=False):
        if np.isfinite(one + other).all() and np.linalg.eigvalsh(one)[0] > point.noise[0] / step**2:
            inverse = np.linalg.inv(one)
            error = np.abs(np.linalg.eigvals(inverse @ other) - 1).max()
            if error < least and gradient @ inverse @ gradient < 1e-5 + 10 * point.noise[0]:
                best, least = (inverse, gradient), error
    return best


def _spikes(objective: Likelihood, points: Points) -> Array:
    """Find coordinates in which the top is narrower than floating point can resolve."""
    domains = objective.coordinates.domains.values()
    pairs = zip(domains, points.z.T, strict=True)
    size = np.column_stack([np.abs(domain.natural(z)) / domain.slope(z) for domain, z in pairs])

    def drops(share: float) -> Array:
        nudge = np.where(objective.logarithmic, np.fmin(share * size, 5), share * size)
        moves = nudge[:, None] * np.eye(len(domains))
        values = objective(points.z[:, None] + np.hstack([moves, -moves]), points.sample)
        return np.sort((points.value[:, None] - values).reshape(len(points), 2, -1), axis=1)

    gentler, steeper = drops(1e-12).transpose(1, 0, 2)
    outward = points.z[:, None] + np.sign(points.z)[:, None] * np.eye(len(domains))
    further = objective(outward, points.sample)
    falls = (further < points.value[:, None]) & (further > -np.inf)
    overflow = objective.logarithmic & (np.abs(points.z) > OVERFLOW) & ~falls
    overflow &= points.value[:, None] > OVERFLOW / 2  # and not merely levelling off slowly
    return overflow | (drops(1e-14)[:, 0] > 0.5) | ((steeper == np.inf) & (gentler > 0.02))


def _survey(
    objective: Objective, verdict: Diagnosis, which: Array, restarts: Sequence[Points]
) -> Array:
    """Walk every profile both ways and record what is found; return searches that moved higher."""
    points = verdict.points[which]
    count, size = points.z.shape
    owner, coordinate, upward = np.indices((count, size, 2)).reshape(3, -1)
    side = 2 * upward - 1

    def walk_these(chosen: Array | slice, target: float, precision: float) -> Walks:
        origin, j = points[owner[chosen]], coordinate[chosen]
        others = [start[which[owner[chosen]]] for start in restarts]
        return walk(objective, origin, j, side[chosen], origin.value, target, others, precision)

    def best_walk(values: Array) -> Array:
        return 2 * size * np.arange(count) + values.reshape(count, -1).argmax(axis=1)

    walks = walk_these(slice(None), 2.0, 0.5)
    highest = walks.highest[best_walk(walks.highest.assured)]
    slack = np.minimum(100 * (TIE + points.noise[owner] + walks.end.noise), 0.01)
    reaches = (walks.outcome == OPEN) & (
        walks.end.value > np.maximum(highest.assured, points.value - 0.01)[owner] - slack
    )
    down, up = reaches.reshape(count, size, 2).transpose(2, 0, 1)
    # A parameter that another one drags out along a ridge has reached its own edge too.
    travel = (walks.end.z - points.z[owner]) / (1 + np.abs(points.z[owner])) * reaches[:, None]
    travel = travel.reshape(count, 2 * size, size) * ~objective.logarithmic
    down, up = down | (travel < -100).any(axis=1), up | (travel > 100).any(axis=1)
    edge, loose, shoulder = up.astype(int) - down, up & down, points.z.copy()

    # An edge is only one end of a level ridge if another best fit lies back at its shoulder.
    if len(inward := np.flatnonzero(edge[owner, coordinate] == -side)):
        back = walk_these(inward, 0.3, 0.2)
        i, j = owner[inward], coordinate[inward]
        place = back.end.z[np.arange(len(inward)), j]
        place = np.where(back.outcome == REACHED, place, restarts[0].z[which[i], j])
        ends = walks.end.z.reshape(count, 2 * size, size)[i, :, j]
        margin = np.where(objective.logarithmic[j], 0.7, 0.01 * np.abs(points.z[i, j] - place))
        behind = np.abs(ends - place[:, None]) < margin[:, None]
        loose[i, j] = (behind & reaches.reshape(count, -1)[i]).any(axis=1)
        shoulder[i] = back.end.z  # on a ridge, one walk draws every parameter back
        came = np.abs(shoulder[i, j] - place) < np.abs(shoulder[i, j] - points.z[i, j])
        shoulder[i, j] = np.where(came & (back.outcome == REACHED), shoulder[i, j], place)
    edge[loose], shoulder[loose] = 0, restarts[0].z[which][loose]
    verdict.edge[which], verdict.loose[which], verdict.shoulder[which] = edge, loose, shoulder
    verdict.unbounded[which] = (walks.outcome == UNBOUNDED).reshape(count, size, 2).any(axis=2)

    on_edge, gain = edge.any(axis=1), highest.assured - points.value
    limit = walks.end[
        best_walk(np.where(edge[owner, coordinate] == side, walks.end.assured, -np.inf))
    ]
    as_good = 10 * TIE * (edge * objective.logarithmic).any(axis=1)  # a real one is far out already
    nearer = on_edge & (limit.value > points.value - as_good)
    points.z[nearer], points.value[nearer] = limit.z[nearer], limit.value[nearer]
    points.ending[on_edge | loose.any(axis=1)] = FLAT
    # If the walks began well below the top, what they found about the edges does not count.
    higher = gain > np.where(on_edge, 0.01, 1e-6) + 10 * points.noise
    higher &= ~verdict.unbounded[which].any(axis=1)
    if higher.any():
        fresh = Points.at(highest.z[higher], objective.logarithmic, highest.sample[higher])
        points[higher] = maximise(objective, [fresh])
    verdict.points[which] = points
    return which[higher]


def diagnose(
    objective: Likelihood, found: Points, rounded: Array, restarts: Sequence[Points]
) -> Diagnosis:
    """Accept well-defined peaks as they are, and examine the profiles of all others."""
    none = np.zeros(found.z.shape, dtype=bool)
    verdict = Diagnosis(found, none.astype(int), none, none.copy(), found.z.copy())
    if rounded.all() and (objective.trusted or not none.size):
        return verdict
    if objective.trusted:  # `maximise` has tried the edges, so ask only whether each value matters
        on_edge = (np.abs(found.z) == EDGE) & objective.logarithmic
        verdict.edge = np.sign(found.z).astype(int) * on_edge
        verdict.shoulder = np.where(on_edge, restarts[0].z, found.z)
        moved = np.where(np.eye(len(found.z[0])), verdict.shoulder[:, None] + 1, found.z[:, None])
        matters = (objective(moved, found.sample) < found.value[:, None] - TIE).all(axis=1)
        sound = rounded | (matters & (found.ending == FLAT) & objective.logarithmic.all())
    else:
        sound = rounded & ~(objective.logarithmic & (found.spread > VAGUE)).any(axis=1)

    def without_spikes(chosen: Array) -> Array:
        if len(chosen):
            verdict.unbounded[chosen] |= _spikes(objective, found[chosen])
        return chosen[~verdict.unbounded[chosen].any(axis=1)]

    doubtful = which = without_spikes(np.flatnonzero(~sound & (found.value > -np.inf)))
    for _ in range(5):
        which = (
            without_spikes(_survey(objective, verdict, which, restarts)) if len(which) else which
        )
    found.ending[which] = RISING
    without_spikes(doubtful)  # a walk towards an edge may have climbed one
    return verdict
