"""Where to start again, to check that a walk has not stopped on a lower branch of its profile."""

from collections.abc import Sequence

import numpy as np

from analysis.inference.domains import Array
from analysis.inference.objective.likelihood import Likelihood
from analysis.inference.optimiser.climbing import climb
from analysis.inference.optimiser.points import Ending, Point
from analysis.inference.optimiser.search import distinct, remoteness
from analysis.inference.optimiser.tolerances import LOG_STEP, ROUGHLY
from analysis.inference.optimiser.walking import Walk


def other_branches(
    walk: Walk, walks: Sequence[Walk], known: Sequence[Point], count: int
) -> list[Array]:
    """Choose other maxima, and the ends of other walks, to climb from at the end of this one."""
    likelihood, last = walk.quantities.likelihood, walk.trail[-1]
    if len(last.z) == 1 or not known:
        return []
    climbed = [p for p in known if p.ending != Ending.UNFINISHED and p.basis.shape[1] == len(p.z)]
    maxima = [
        point.z
        for point in distinct(climbed, last.z)
        if walk.top.beats(point) or point.ending == Ending.PEAK
    ]
    ends = [other.trail[-1].z for other in walks if other.j != walk.j and np.isfinite(other.end)]
    ends.sort(key=lambda z: -remoteness(z, last.z))
    starts = [*maxima[:count], *ends[:count]]

    # A parameter left on an edge has no slope to lead it in. Put it half-way down its own profile.
    back = last.z.copy()
    for j in np.flatnonzero(likelihood.logarithmic & (last.spread >= 0.9 * LOG_STEP)):
        if own := [point for point in known if not point.basis[j].any()]:
            middle = (walk.top.value + min(point.value for point in own)) / 2
            back[j] = min(own, key=lambda point: abs(point.value - middle)).z[j]
    return [*starts, back] if (back != last.z).any() else starts


def further_along(walk: Walk) -> Array:
    """Extend the line from the maximum to where a walk ended."""
    likelihood, top, end = walk.quantities.likelihood, walk.top, walk.trail[-1].z
    limit = np.where(likelihood.logarithmic, np.maximum(np.abs(end), likelihood.horizon), np.inf)
    return (top.z + np.outer([4, 20], end - top.z)).clip(-limit, limit)


def far_maxima(likelihood: Likelihood, top: Point) -> list[Point]:
    """Climb roughly from far out in the real parameters, where a curve becomes a step."""
    real = ~likelihood.logarithmic
    if real.sum() < 2 or not (count := likelihood.affordable(least=0, most=60, share=5)):
        return []
    scatter = np.random.default_rng(0).standard_normal((10 * count, len(real))) @ top.basis.T
    z = top.z + scatter * np.where(real, np.geomspace(5, 100, len(scatter))[:, None], 1)
    best = likelihood.at(z).reshape(count, 10).argmax(axis=1)  # one at each distance
    starts = [
        Point.at(x, likelihood.logarithmic) for x in z.reshape(count, 10, -1)[range(count), best]
    ]
    found = climb(likelihood, starts, ROUGHLY, steps=10, finish=False)
    return [point for point in distinct([top, *found], top.z) if point is not top]
