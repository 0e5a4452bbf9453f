"""How detection reweights school sizes, whatever their true distribution.

A school has 1 + X animals, where X is negative binomial with some mean and k, or Poisson if
k = ∞. The chance of *seeing* size s is P(s) × detection(s), divided by its sum over all sizes.
"""

from typing import Any

import numpy as np

from analysis.inference.domains import Array
from analysis.models.distributions import TINY, draw_counts, log_generating_function


def detection_probability(size: Any, beta: Any) -> Array:
    """Return 1 − e^(−β size), the chance of detecting a school.

    Parameters
    ----------
    size : array_like
        The number of animals.
    beta : array_like
        How conspicuous each animal is, from 0 to ∞.

    Returns
    -------
    numpy.ndarray
        The probabilities.
    """
    return -np.expm1(np.multiply(size, np.negative(beta)))


def log_bias(size: Any, beta: Any, mean: Any, k: Any = np.inf) -> Array:
    """Return log[detection(size) / its average], for detection 1 − e^(−β size).

    The average is 1 − e^(−β) G(e^(−β)), where G is the generating function of X.
    """
    beta = np.maximum(beta, TINY)
    log_missed = -beta + log_generating_function(detection_probability(1, beta), mean, k)
    return np.log(detection_probability(size, beta) / -np.expm1(log_missed))


def log_weight(size: Any, mean: Any) -> Array:
    """Return log[detection(size) / its average], for detection proportional to size."""
    return np.log(size) - np.log1p(mean)


def draw_weighted(rng: np.random.Generator, n: int, mean: float, k: float = np.inf) -> Array:
    """Simulate the schools of randomly chosen animals: detection proportional to size."""
    # The chosen animal is either a school's first, or one of its X others.
    first = 1 + draw_counts(rng, n, mean, k)
    other = 2 + draw_counts(rng, n, mean * (1 + 1 / max(k, 1e-12)), k + 1)
    return np.where(rng.random(n) < 1 / (1 + mean), first, other)


def draw_biased(
    rng: np.random.Generator, n: int, beta: float, mean: float, k: float = np.inf
) -> Array:
    """Simulate schools, keeping those detected, until there are `n`."""
    beta, seen = max(beta, TINY), np.empty(0, dtype=int)
    while len(seen) < n:
        if beta * (1 + mean) > 1:
            size = 1 + draw_counts(rng, 2 * n, mean, k)
            chance = detection_probability(size, beta)
        else:  # almost every school would be missed, so thin a size-weighted sample instead
            size = draw_weighted(rng, 2 * n, mean, k)
            chance = detection_probability(size, beta) / (size * detection_probability(1, beta))
        seen = np.append(seen, size[rng.random(2 * n) < chance])
    return seen[:n]
