"""The jobs that are timed, each done by this package and by iminuit on the same data.

Every job returns the numbers it found, so that the two can be checked against each other.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from iminuit import Minuit
from scipy import stats
from scipy.special import gammaln

from analysis import fit, model, models, positive, real

Job = Callable[[], object]


@dataclass(frozen=True)
class Race:
    """One job done several ways. `tallied` is iminuit given a frequency table."""

    ours: Job
    iminuit: Job
    tallied: Job | None = None
    tolerance: float = 2e-3


def model_2(size, log_lam, log_beta):
    """Return Model 2's log-density, on the log scale that the lecture uses."""
    lam, beta = np.exp(log_lam), np.exp(log_beta)
    seen = np.expm1(-beta * size) / np.expm1(-beta + lam * np.expm1(-beta))
    return (size - 1) * log_lam - lam - gammaln(size) + np.log(seen)


def model_3(size, log_lam):
    """Return Model 3's log-density."""
    lam = np.exp(log_lam)
    return (size - 1) * log_lam - lam - gammaln(size) + np.log(size) - np.log1p(lam)


def minimised(log_density, rows, start, weights=None):
    """Run MIGRAD with default settings."""

    def cost(*parameters):
        terms = log_density(*rows, *parameters)
        return -(terms.sum() if weights is None else terms @ weights)

    minuit = Minuit(cost, *start)
    minuit.errordef = Minuit.LIKELIHOOD
    return minuit.migrad()


def with_intervals(minuit):
    """Run MINOS, and list each estimate with the ends of its 95% interval, from the log scale."""
    minuit.minos(cl=1.959964)  # in standard errors, which spares iminuit a call to scipy.stats
    pairs = zip(minuit.values, minuit.merrors.values(), strict=True)
    return np.exp([(value, value + error.lower, value + error.upper) for value, error in pairs])


def our_intervals(candidate, data):
    """Fit, and list each estimate with the ends of its 95% interval."""
    result = fit(candidate, data)
    return [(value, *result.interval(name)) for name, value in result.estimate.items()]


def school_sizes(n, seed):
    """Simulate the lecture's survey."""
    return models.size_biased_poisson.simulate(n, seed=seed, lam=4, beta=0.2)


def bootstrap(candidate, log_density, start, replicates, seed):
    """Refit resamples of 58 sizes. The two draw different resamples, so compare the mean λ."""
    sizes = school_sizes(58, seed)
    distinct, frequencies = np.unique(sizes, return_counts=True)

    def peer(tallied):
        rng = np.random.default_rng(seed)
        found = []
        for weights in rng.multinomial(58, frequencies / 58, replicates):
            rows = distinct if tallied else distinct.repeat(weights)
            minuit = minimised(log_density, [rows * 1.0], start, weights * 1.0 if tallied else None)
            found.append(minuit.values[0])
        return np.exp(found).mean()

    def ours():
        return fit(candidate, sizes).bootstrap(replicates, seed=seed).estimates["lam"].mean()

    return Race(ours, partial(peer, False), partial(peer, True), tolerance=0.02)


def school_interval(n, seed):
    """Fit Model 3 and find its profile interval. The tally is part of the tallied job."""
    sizes = school_sizes(n, seed)

    def tallied():
        frequencies = np.bincount(sizes)
        distinct = frequencies.nonzero()[0]
        return with_intervals(
            minimised(model_3, [distinct * 1.0], [1.4], frequencies[distinct] * 1.0)
        )

    return Race(
        partial(our_intervals, models.size_weighted_poisson, sizes),
        lambda: with_intervals(minimised(model_3, [sizes * 1.0], [1.4])),
        tallied,
    )


def own_gamma(n, seed):
    """Fit a user's scipy.stats model and find both profile intervals. Only iminuit gets a start."""
    x = np.random.default_rng(seed).gamma(2.5, 3, n)

    @model(shape=positive(), scale=positive())
    def gamma(x, shape, scale):
        return stats.gamma.logpdf(x, shape, scale=scale)

    def on_log_scale(x, log_shape, log_scale):
        return gamma.function(x, np.exp(log_shape), np.exp(log_scale))

    return Race(
        lambda: fit(gamma, x).table()[["estimate", "lower", "upper"]].to_numpy(),
        lambda: with_intervals(minimised(on_log_scale, [x], [0, np.log(x.mean())])),
        tolerance=0.01,
    )


def own_regression(n, seed):
    """Fit a user's regression and find the standard errors. Both start from 0, 0 and σ = 1."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 10, n)
    y = rng.normal(2 + 0.5 * x, 1.5)

    @model(a=real(), b=real(), sigma=positive())
    def line(x, y, a, b, sigma):
        return -np.log(sigma * np.sqrt(2 * np.pi)) - 0.5 * ((y - a - b * x) / sigma) ** 2

    def peer():
        def on_log_scale(x, y, a, b, log_sigma):
            return line.function(x, y, a, b, np.exp(log_sigma))

        minuit = minimised(on_log_scale, [x, y], [0, 0, 0]).hesse()
        sigma = np.exp(minuit.values[2])
        return [[*minuit.values[:2], sigma], np.array(minuit.errors) * [1, 1, sigma]]

    def ours():
        result = fit(line, {"x": x, "y": y})
        return [list(result.estimate.values()), list(result.se.values())]

    return Race(ours, peer, tolerance=0.01)


bootstrap_3 = partial(bootstrap, models.size_weighted_poisson, model_3, [1.4])
bootstrap_2 = partial(bootstrap, models.size_biased_poisson, model_2, [1.4, -1.6])

# Name: how to set up the race given a size and a seed, and the usual size.
WORKLOADS = {
    "Bootstrap refits, Model 3": (bootstrap_3, 10_000),
    "Bootstrap refits, Model 2": (bootstrap_2, 10_000),
    "Fit and interval, many sizes": (school_interval, 1_000_000),
    "Own scipy.stats model, intervals": (own_gamma, 20),
    "Own regression, standard errors": (own_regression, 200_000),
    "Fit and interval, few sizes": (school_interval, 58),
}
