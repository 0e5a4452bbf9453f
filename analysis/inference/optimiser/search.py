"""Maximising: Newton from several starts, with remedies for walls, corners and edges."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from analysis.inference.domains import Array
from analysis.inference.optimiser.newton import FLAT, RISING, STUCK, Objective, Points, climb

EDGE = 40.0  # on a log or logit scale, the edge itself to double precision
TIE = 1e-8  # log-likelihoods this close are equal
VAGUE = 0.5  # with a standard error above this on a log scale, an edge may be as good


def best_of(candidates: Points, copies: int) -> Points:
    """Keep the best of each problem's copies, which lie end to end; the earliest wins a tie."""
    if copies == 1:
        return candidates
    scores = candidates.assured.reshape(copies, -1)
    first = (scores >= scores.max(axis=0) - 0.1 * TIE).argmax(axis=0)
    return candidates[first * scores.shape[1] + np.arange(scores.shape[1])]


def best_nearby(
    objective: Objective, start: Points, reach: Array, also: Array | None = None
) -> Points:
    """Move each start to the best of a scatter of points, `reach` standard errors away.

    Points in `also` are candidates for every start.
    """
    scatter = np.random.default_rng(0).standard_normal((len(reach), start.basis.shape[2]))
    trials = start.z[:, None] + np.einsum("spd,td->stp", start.basis, scatter * reach[:, None])
    if also is not None:
        trials = np.hstack([trials, np.broadcast_to(also, (len(start), *also.shape))])
    moved = start.copy()
    moved.z = trials[np.arange(len(start)), objective(trials, start.sample).argmax(axis=1)]
    return moved


def _smooth_part(objective: Objective, point: Points) -> Points:
    """Climb along those axes of one search that do not run into a wall or over a corner."""
    moves = point.basis[0].T * np.array([1e-3, -1e-3, 2e-3, -2e-3])[:, None, None]
    values = objective(point.z[:, None] + np.vstack(moves), point.sample).reshape(2, 2, -1)
    short, long = (values - point.value).sum(axis=1)
    smooth = point.basis[0][:, np.abs(long / short - 4) < 0.1].any(axis=1)
    return climb(objective, Points.at(point.z, objective.logarithmic, point.sample, smooth[None]))


def _simplex(objective: Objective, stuck: Points) -> Points:
    """Finish one search without derivatives, restarting until that stops helping."""
    from scipy.optimize import minimize  # slow to import, and seldom needed

    free, rng = stuck.spread > 0, np.random.default_rng(0)
    best = Points.at(stuck.z, objective.logarithmic, stuck.sample, free)
    best.value, best.ending[:], z = stuck.value.copy(), STUCK, stuck.z.copy()
    scale = best.spread[free]

    def loss(x: Array) -> float:
        z[free] = x
        return -objective(z[None], stuck.sample)[0, 0]

    for _ in range(12):
        x, before = best.z[free], best.value[0]
        corners = x + scale * np.vstack([0 * x, rng.standard_normal((len(x), len(x)))])
        options = {"initial_simplex": corners, "xatol": 1e-15 * np.abs(x).max(), "fatol": 1e-10}
        result = minimize(loss, x, method="Nelder-Mead", options=options)
        best.z[free], best.value[0] = result.x, -result.fun
        polished = _smooth_part(objective, best)
        best.z, best.value, best.noise = polished.z, polished.value, polished.noise
        if best.value[0] < before + TIE or len(x) == 1:
            break
    return best if best.assured[0] >= stuck.assured[0] - 1e-6 else stuck


def _try_edges(objective: Objective, found: Points, tolerance: float) -> None:
    """Move to an edge wherever that is as good. Newton alone only crawls towards one."""
    which, coordinate = np.nonzero(objective.logarithmic & (found.spread > VAGUE))
    if not len(which):
        return
    side = np.repeat([-1, 1], len(which))
    which, coordinate = np.tile(which, 2), np.tile(coordinate, 2)
    pair = found.z[which, None].repeat(2, axis=1)
    pair[np.arange(len(which)), :, coordinate] = side[:, None] * [EDGE, EDGE - 1]
    level = np.abs(np.diff(objective(pair, found.sample[which]))[:, 0]) < 1e-4
    if not level.any():
        return
    which = which[level]
    faces = found[which].pinned(coordinate[level])[0]
    faces.z = pair[level, 0]
    faces = maximise(objective, [faces], tolerance)
    good = np.flatnonzero(faces.value > found.assured[which] - TIE)
    good = good[np.argsort(faces.value[good], kind="stable")]  # the best is written last
    winners = which[good]
    found.z[winners], found.value[winners] = faces.z[good], faces.value[good]
    found.ending[winners] = FLAT


def finish(objective: Objective, found: Points, tolerance: float = 1e-10) -> Points:
    """Deal with climbs that began at an impossible point, stuck, or may belong on an edge."""
    if found.basis.shape[2] == 0:
        return found
    if len(lost := np.flatnonzero(found.value == -np.inf)):
        free = found.spread[lost] > 0
        fresh = Points.at(found.z[lost], objective.logarithmic, found.sample[lost], free)
        moved = best_nearby(objective, fresh, np.geomspace(0.3, 300, 100))
        found[lost] = climb(objective, moved, tolerance)
    if len(awkward := np.flatnonzero((found.ending >= STUCK) & (found.value > -np.inf))):
        again = climb(objective, found[awkward], tolerance, steps=300, fine=True)
        again.ending[(again.ending == RISING) & (again.value < found.value[awkward] + 1e-6)] = STUCK
        found[awkward] = best_of(Points.joined(again, found[awkward]), 2)
        for i in awkward[(found.ending[awkward] == STUCK) & (not objective.trusted)]:
            found[[i]] = _simplex(objective, found[[i]])
    if objective.trusted:
        _try_edges(objective, found, tolerance)
    return found


def maximise(objective: Objective, starts: Sequence[Points], tolerance: float = 1e-10) -> Points:
    """Maximise many problems, each from its entry in every one of `starts`."""
    together = Points.joined(*starts) if len(starts) > 1 else starts[0]
    return finish(objective, best_of(climb(objective, together, tolerance), len(starts)), tolerance)


def maximise_holding(
    objective: Objective, starts: Sequence[Points], held: dict[int, Any], tolerance: float = 1e-10
) -> Points:
    """Maximise with some coordinates held at given values, one value or one for each problem."""
    pinned = []
    for start in starts:
        for j, value in held.items():
            start, tangent = start.pinned(np.full(len(start), j))
            follow = (value - start.z[:, j])[:, None] * tangent
            start.z += np.where(objective.logarithmic, follow.clip(-2, 2), follow)
            start.z[:, j] = value
        pinned.append(start)
    return maximise(objective, pinned, tolerance)
