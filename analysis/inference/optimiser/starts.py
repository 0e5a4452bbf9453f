"""Guessing where to begin, when the user has not said or may have said badly."""

from collections.abc import Mapping

import numpy as np

from analysis.inference.domains import Array
from analysis.inference.modelling import call_by_name
from analysis.inference.objective.likelihood import Coordinates
from analysis.inference.objective.observations import Observations

GUESSES = 200


def stated_starts(
    coordinates: Coordinates, data: Observations, start: Mapping[str, float]
) -> Array:
    """Combine the user's starting values with the model's; NaN where neither has one."""
    model = coordinates.model
    own = {k: np.nan if d.start is None else d.start for k, d in model.domains.items()}
    if model.start_rule:
        own |= call_by_name(model.start_rule, {**data.columns, "weights": data.frequencies})
    z = coordinates.free(own)
    return np.vstack([coordinates.free(own | dict(start)), z]) if start else z


def guesses(coordinates: Coordinates, data: Observations, stated: Array) -> Array:
    """Scatter points over values that the data suggest, in whatever units those have.

    A parameter is often a location, like a value in some column, or a scale, like a column's
    spread; or it multiplies a column, and so is like a reciprocal or a ratio of those.
    """
    rng = np.random.default_rng(0)
    numeric = [
        np.sort(column[:: 1 + len(column) // 2_000].ravel()).astype(float)
        for column in data.columns.values()
        if column.dtype.kind in "biuf"
    ] or [np.ones(1)]
    numeric = [x[np.isfinite(x)] for x in numeric]
    sizes = np.array(
        [
            1.0,
            *(
                size
                for x in numeric
                for size in (np.abs(x).mean(), x.std(), 2 * np.abs(x[-10:]).sum())
            ),
        ]
    )
    sizes = sizes[sizes > 0]
    shape = (GUESSES, len(coordinates.names))

    def pick(options: Array) -> Array:
        return options[rng.integers(len(options), size=shape)]

    def sometimes(share: float) -> Array:
        return rng.random(shape) < share

    jitter = rng.standard_normal(shape)
    magnitude = np.where(sometimes(0.6), pick(sizes), 1) / np.where(sometimes(0.4), pick(sizes), 1)
    magnitude = magnitude * np.exp(1.5 * jitter)
    location = pick(np.concatenate(numeric)) + 0.05 * sizes.min() * jitter
    signed = np.where(sometimes(0.35), -magnitude, magnitude) * np.where(sometimes(0.3), 0.01, 1)
    z = np.empty(shape)
    like_data = sometimes(0.35)
    for j, domain in enumerate(coordinates.domains.values()):
        if not domain.logarithmic:
            by_size = signed[:, j]
        elif domain.upper - domain.lower < np.inf:
            by_size = np.where(jitter[:, j] > -1, 2 * jitter[:, j] - 0.5, np.log(magnitude[:, j]))
        else:
            by_size = np.log(magnitude[:, j]) * (1 if domain.upper == np.inf else -1)
        by_place = domain.free(location[:, j])
        z[:, j] = np.where(like_data[:, j] & np.isfinite(by_place), by_place, by_size)

    wobble = rng.standard_normal(shape) * rng.choice([0.1, 0.5, 1.5], (GUESSES, 1))
    near = np.where(coordinates.logarithmic, stated[0] + wobble, stated[0] * np.exp(wobble))
    return np.where(np.isfinite(near) & sometimes(0.75), near, z)
