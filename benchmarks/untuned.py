"""Ecological models as a student would write them, fitted with every interval on fresh data.

Each function draws data and returns the domains, the log-density, the data and the true values.
Only iminuit is told the truth, as its start.
"""

import inspect
import time

import numpy as np
from iminuit import Minuit
from scipy import stats
from scipy.special import expit

from analysis import fit, model, positive, probability, real


def extra_zeros(rng):
    """Draw zero-inflated counts."""

    def density(y, lam, empty):
        return np.log(empty * (y == 0) + (1 - empty) * stats.poisson.pmf(y, lam))

    y = rng.poisson(3, 50) * (rng.random(50) > 0.3)
    return {"lam": positive(), "empty": probability()}, density, {"y": y}, [3, 0.3]


def dose_response(rng):
    """Draw deaths out of ten at eight doses."""

    def density(y, dose, a, b):
        return stats.binom.logpmf(y, 10, expit(a + b * dose))

    dose = np.arange(8.0)
    data = {"dose": dose, "y": rng.binomial(10, expit(0.6 * dose - 2))}
    return {"a": real(), "b": real()}, density, data, [-2, 0.6]


def occupancy(rng):
    """Draw detections in three visits to 40 sites."""

    def density(y, psi, p):
        return np.log(psi * stats.binom.pmf(y, 3, p) + (1 - psi) * (y == 0))

    y = rng.binomial(3, 0.3, 40) * (rng.random(40) < 0.6)
    return {"psi": probability(), "p": probability()}, density, {"y": y}, [0.6, 0.3]


def growth(rng):
    """Draw lengths at age from a von Bertalanffy curve."""

    def density(y, age, linf, k, t0, sigma):
        return stats.norm.logpdf(y, linf * (1 - np.exp(-k * (age - t0))), sigma)

    age = rng.integers(1, 11, 60)
    data = {"age": age, "y": rng.normal(400 * (1 - np.exp(-0.3 * (age + 0.5))), 25)}
    domains = {"linf": positive(), "k": positive(), "t0": real(), "sigma": positive()}
    return domains, density, data, [400, 0.3, -0.5, 25]


def n_mixture(rng):
    """Draw two counts at each of 30 sites. The sum over abundance cannot be broadcast."""
    abundance = np.arange(50)[:, None]

    def density(first, second, lam, p):
        seen = stats.binom.pmf(first, abundance, p) * stats.binom.pmf(second, abundance, p)
        return np.log((stats.poisson.pmf(abundance, lam) * seen).sum(axis=0))

    first, second = rng.binomial(rng.poisson(4, 30), 0.5, (2, 30))
    data = {"first": first, "second": second}
    return {"lam": positive(), "p": probability()}, density, data, [4, 0.5]


def recaptures(rng):
    """Draw capture histories, to fit with survival and capture varying by year, row by row."""

    def density(history, s1, s2, s3, p1, p2, p3):
        survival, capture, last = [s1, s2, s3], [p1, p2, p3], history.rindex("1")
        chance = 1
        for t in reversed(range(last, 3)):
            chance = 1 - survival[t] + survival[t] * (1 - capture[t]) * chance
        for t in range(last):
            chance = (
                chance * survival[t] * (capture[t] if history[t + 1] == "1" else 1 - capture[t])
            )
        return np.log(chance)

    seen = np.cumprod(rng.random((80, 3)) < 0.7, axis=1) * (rng.random((80, 3)) < 0.5)
    data = {"history": ["1" + "".join(map(str, row)) for row in seen]}
    domains = dict.fromkeys(["s1", "s2", "s3", "p1", "p2", "p3"], probability())
    return domains, density, data, [0.7] * 3 + [0.5] * 3


def regression(size):
    """Give a function that draws a Poisson regression of 500 rows with `size` coefficients."""

    def draw(rng):
        x, truth = rng.normal(size=(size - 1, 500)), np.append(1, rng.normal(0, 0.1, size - 1))
        data = {f"x{i}": column for i, column in enumerate(x, start=1)}
        data["y"] = rng.poisson(np.exp(truth[0] + truth[1:] @ x))
        domains = {f"b{i}": real() for i in range(size)}

        def density(**v):
            line = v["b0"] + sum(v[f"b{i}"] * v[f"x{i}"] for i in range(1, size))
            return stats.poisson.logpmf(v["y"], np.exp(line))

        kind = inspect.Parameter.KEYWORD_ONLY
        density.__signature__ = inspect.Signature(
            [inspect.Parameter(name, kind) for name in [*data, *domains]]
        )
        return domains, density, data, truth

    return draw


PROBLEMS = {
    "Zero-inflated counts": extra_zeros,
    "Dose and response": dose_response,
    "Occupancy": occupancy,
    "Growth curve": growth,
    "N-mixture": n_mixture,
    "Capture–recapture by year": recaptures,
    "Poisson regression, 26 parameters": regression(26),
    "Poisson regression, 50 parameters": regression(50),
}


def race(draw, seed):
    """Return the seconds that we and iminuit take to fit one data set and find every interval."""
    domains, density, data, truth = draw(np.random.default_rng(seed))

    def cost(*values):
        values = dict(zip(domains, values, strict=True))
        if "history" in data:
            return -sum(density(history, **values) for history in data["history"])
        return -density(**data, **values).sum()

    started = time.perf_counter()
    result = fit(model(**domains)(density), data)
    for name in domains:
        result.interval(name)
    halfway = time.perf_counter()
    minuit = Minuit(cost, *truth, name=list(domains))
    minuit.errordef = Minuit.LIKELIHOOD
    minuit.limits = [(d.lower + 1e-10, d.upper - 1e-10) for d in domains.values()]
    if not minuit.migrad().hesse().valid:
        return halfway - started, np.nan
    minuit.minos(cl=1.959964)
    assert result.loglik > -minuit.fval - 0.01
    return halfway - started, time.perf_counter() - halfway
