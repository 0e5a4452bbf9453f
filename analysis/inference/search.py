"""Maximising: Newton from several starts, with remedies for walls, corners and edges."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from analysis.inference.domains import Array
from analysis.inference.newton import FLAT, PEAK, STUCK, Objective, Points, climb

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


def best_nearby(objective: Objective, start: Points, reach: Array) -> Points:
    """Move each start to the best of a scatter of points, `reach` standard errors away."""
    scatter = np.random.default_rng(0).standard_normal((len(reach), start.basis.shape[2]))
    trials = start.z[:, None] + np.einsum("spd,td->stp", start.basis, scatter * reach[:, None])
    moved = start.copy()
    moved.z = trials[np.arange(len(start)), objective(trials, start.sample).argmax(axis=1)]
    return moved


def _simplex(objective: Objective, stuck: Points) -> Points:
    """Finish one search without derivatives, restarting until that stops helping."""
    from scipy.optimize import minimize  # slow to import, and seldom needed

    free = stuck.spread[0] > 0
    fresh = Points.at(stuck.z, objective.logarithmic, stuck.sample)
    z, value, scale = stuck.z[0].copy(), stuck.value[0], fresh.spread[0, free]
    rng = np.random.default_rng(0)

    def loss(x: Array) -> float:
        z[free] = x
        return -objective(z[None, None], stuck.sample)[0, 0]

    best, failures = z[free], 0
    for _ in range(12):
        corners = best + scale * np.vstack([0 * best, rng.standard_normal((len(best), len(best)))])
        close = 1e-15 * np.abs(best).max()
        options: Any = {"initial_simplex": corners, "xatol": close, "fatol": 1e-10}
        result = minimize(loss, best, method="Nelder-Mead", options=options)
        failures = 0 if -result.fun > value + TIE else failures + 1
        if -result.fun >= value:
            best, value = result.x, -result.fun
        if failures == 2 or len(best) == 1:
            break
    z[free] = best
    fresh = Points.at(z[None], objective.logarithmic, stuck.sample)
    fresh.basis = fresh.basis[:, :, free]
    fresh.value[:], fresh.ending[:] = value, STUCK
    fresh.noise = climb(objective, fresh, steps=1).noise
    return fresh if fresh.assured[0] >= stuck.assured[0] - TIE else stuck


def _try_edges(objective: Objective, found: Points, tolerance: float) -> None:
    """Move to an edge wherever that is as good. Newton alone only crawls towards one."""
    which, coordinate = np.nonzero(objective.logarithmic & (found.spread > VAGUE))
    if not len(which):
        return
    side = np.repeat([-1, 1], len(which))
    which, coordinate = np.tile(which, 2), np.tile(coordinate, 2)
    pair = found.z[which, None].repeat(2, axis=1)
    pair[np.arange(len(which)), :, coordinate] = side[:, None] * [EDGE, EDGE - 1]
    level = np.abs(np.diff(objective(pair, found.sample[which]))[:, 0]) < 1e-6 + found.noise[which]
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
    if (found.ending == STUCK).any():
        if len(lost := np.flatnonzero(found.value == -np.inf)):
            fresh = Points.at(found.z[lost], objective.logarithmic, found.sample[lost])
            free = np.argsort(found.spread[lost] == 0, axis=1, kind="stable")
            fresh.basis = np.take_along_axis(fresh.basis, free[:, None, : found.basis.shape[2]], 2)
            moved = best_nearby(objective, fresh, np.geomspace(0.3, 300, 100))
            found[lost] = climb(objective, moved, tolerance)
        for i in np.flatnonzero((found.ending == STUCK) & (found.value > -np.inf)):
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
