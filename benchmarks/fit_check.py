"""Measure how often the fit check rejects true models (its size) and false ones (its power).

Run it with ``uv run python benchmarks/fit_check.py``.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from scipy import stats
from scipy.special import expit

from analysis import fit, model, models, positive, real

LINE = {"a": real(), "b": real()}


@model(**LINE, simulate=lambda rng, x, a, b: rng.poisson(np.exp(a + b * x)))
def counts(y, x, a, b):
    """Poisson regression."""
    return stats.poisson.logpmf(y, np.exp(a + b * x))


@model(**LINE, simulate=lambda rng, trials, x, a, b: rng.binomial(trials, expit(a + b * x)))
def logistic(y, trials, x, a, b):
    """Logistic regression."""
    return stats.binom.logpmf(y, trials, expit(a + b * x))


@model(mu=real(), sigma=positive(), simulate=lambda rng, n, mu, sigma: rng.normal(mu, sigma, n))
def normal(y, mu, sigma):
    """One normal distribution."""
    return stats.norm.logpdf(y, mu, sigma)


def along_x(candidate, n, respond, **more):
    """Describe a regression on a covariate that is uniform from -2 to 2."""

    def draw(rng):
        x = rng.uniform(-2, 2, n)
        return {"x": x, "y": respond(rng, x), **{k: np.full(n, v) for k, v in more.items()}}

    return candidate, draw


def rate(x):
    """Give the true mean count."""
    return np.exp(1.5 + 0.4 * x)


# Label: the model fitted, and how to draw the data. Those marked * are true models.
CASES = {
    "* Counts: Poisson, n = 20": (models.poisson, lambda rng: rng.poisson(3, 20)),
    "* Counts: negative binomial, n = 120": (
        models.negative_binomial,
        lambda rng: rng.negative_binomial(2, 0.1, 120),
    ),
    "* Counts: Poisson regression, n = 40": along_x(
        counts, 40, lambda rng, x: rng.poisson(rate(x))
    ),
    "* Proportions: out of 10, n = 30": along_x(
        logistic, 30, lambda rng, x: rng.binomial(10, expit(x)), trials=10
    ),
    "* Presence: n = 100": along_x(
        logistic, 100, lambda rng, x: rng.binomial(1, expit(x)), trials=1
    ),
    "* Measurements: normal, n = 20": (normal, lambda rng: rng.normal(190, 6.5, 20)),
    "* Measurements: rounded, n = 150": (normal, lambda rng: rng.normal(190, 6.5, 150).round()),
    "* Measurements: a line, n = 40": along_x(
        models.normal_regression, 40, lambda rng, x: rng.normal(x)
    ),
    "Counts: variance twice the mean, n = 40": along_x(
        counts, 40, lambda rng, x: rng.negative_binomial(rate(x), 0.5)
    ),
    "Counts: a fifth are extra zeros, n = 60": (
        models.negative_binomial,
        lambda rng: rng.poisson(6, 60) * (rng.random(60) > 0.2),
    ),
    "Counts: one of 300, with a mean of 18": (
        models.negative_binomial,
        lambda rng: np.append(rng.negative_binomial(2, 0.1, 120), 300),
    ),
    "Proportions: variance doubled, n = 30": along_x(
        logistic,
        30,
        lambda rng, x: rng.binomial(10, rng.beta(8 * expit(x), 8 * expit(-x))),
        trials=10,
    ),
    "Presence: a hump, n = 100": along_x(
        logistic, 100, lambda rng, x: rng.binomial(1, expit(1 - x**2)), trials=1
    ),
    "Measurements: lognormal (σ = 0.5), n = 60": (normal, lambda rng: rng.lognormal(0, 0.5, 60)),
    "Measurements: a bent line, n = 40": along_x(
        models.normal_regression, 40, lambda rng, x: rng.normal(x + 0.6 * x**2)
    ),
    "Measurements: spread grows with x, n = 60": along_x(
        models.normal_regression, 60, lambda rng, x: rng.normal(x, np.exp(0.4 * x))
    ),
}


def pvalue(label, replicates, seed):
    """Check one simulated survey."""
    candidate, draw = CASES[label]
    result = fit(candidate, draw(np.random.default_rng([1, seed])))
    return result.goodness_of_fit(seed=seed, replicates=replicates).pvalue


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--surveys", type=int, default=300)
    parser.add_argument("--replicates", type=int, default=299)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        for label in (label for label in CASES if options.only in label):
            pvalues = pool.map(partial(pvalue, label, options.replicates), range(options.surveys))
            print(f"{label}: {np.mean(np.array(list(pvalues)) <= 0.05):.1%}", flush=True)
