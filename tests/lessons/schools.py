"""The school-size models by plain SciPy, as a reference for lessons 5 and 6."""

import numpy as np
from scipy import optimize, stats

SIZES = np.repeat(np.arange(3, 12), [10, 10, 13, 9, 8, 3, 3, 1, 1])
SUPPORT = np.arange(1, 61)
CUTOFF = stats.chi2.ppf(0.95, 1)
BETA_OF = {"Model 1": np.inf, "Model 3": 0}


def shares(lam, beta):
    """The distribution of detected sizes on SUPPORT, normalised by brute force."""
    detection = -np.expm1(-beta * SUPPORT) if beta else SUPPORT
    weight = stats.poisson.pmf(SUPPORT - 1, lam) * detection
    return weight / weight.sum()


def loglik(lam, beta, sizes=SIZES):
    return np.log(shares(lam, beta)[sizes - 1]).sum()


def best_lam(beta, mean=None):
    """At a fixed β this is an exponential family: the fit matches the sample mean."""
    mean = SIZES.mean() if mean is None else mean
    return optimize.brentq(lambda lam: SUPPORT @ shares(lam, beta) - mean, 0.01, 20)


def best_over_beta(lam, sizes=SIZES):
    inside = optimize.minimize_scalar(
        lambda beta: -loglik(lam, beta, sizes), bounds=(1e-6, 6), method="bounded"
    )
    return max(-inside.fun, loglik(lam, 0, sizes), loglik(lam, np.inf, sizes))


def deviance(name, lam):
    """The profile deviance of λ for the 58 sizes."""
    if name == "Model 2":
        return 2 * (loglik(best_lam(0), 0) - best_over_beta(lam))
    beta = BETA_OF[name]
    return 2 * (loglik(best_lam(beta), beta) - loglik(lam, beta))


def beta_deviance(beta):
    return 2 * (loglik(best_lam(0), 0) - loglik(best_lam(beta), beta))


def interval(name):
    middle = best_lam(BETA_OF.get(name, 0))
    return [optimize.brentq(lambda x: deviance(name, x) - CUTOFF, middle, end) for end in (2, 7)]


def totals(probabilities, n):
    """The exact distribution of the sum of n sizes, as (mean size, probability)."""
    length = n * SUPPORT[-1] + 1
    chances = np.fft.irfft(np.fft.rfft(np.r_[0, probabilities], length) ** n, length)
    (likely,) = np.nonzero(chances > 1e-10)
    return likely / n, chances[likely]


def estimate_from_mean(name, mean):
    """Models 1 and 3 depend on a survey only through its mean size."""
    return mean - 1 if name == "Model 1" else (mean - 3 + np.sqrt((mean - 1) ** 2 + 4)) / 2


def exact_scores(name, lam=4, beta=0.2, n=58, null=5):
    """Model 1's or Model 3's scores over every possible survey, with no simulation."""
    means, chances = totals(shares(lam, beta), n)
    estimates = estimate_from_mean(name, means)

    def kernel(x):
        return n * ((means - 1) * np.log(x) - x - (name == "Model 3") * np.log1p(x))

    def rejected(x):
        return chances @ (2 * (kernel(estimates) - kernel(x)) > CUTOFF)

    return {
        "bias": chances @ estimates - lam,
        "rmse": np.sqrt(chances @ (estimates - lam) ** 2),
        "coverage": 1 - rejected(lam),
        "power": rejected(null),
    }
