"""Checks for lesson 4: the properties of maximum likelihood."""

import numpy as np
from scipy.stats import binom, chi2, poisson

from analysis.course.exercises.checking import Choice, Number

RATE, RATE_SE = 48 / 12, np.sqrt(48) / 12
WAIT = 60 / RATE
BOXES, OCCUPANCY = 20, 0.1


def _rejections(true: float, null: float, factor: float = 2, hours: int = 8) -> float:
    """Return the exact chance that the likelihood ratio test rejects the null rate."""
    total = np.arange(200)
    drop = poisson.logpmf(total, total) - poisson.logpmf(total, hours * null)
    return poisson.pmf(total, hours * true)[factor * drop > chi2.ppf(0.95, 1)].sum()


def _wald_coverage(own_se: bool = True) -> float:
    occupied = np.arange(BOXES + 1)
    p = occupied / BOXES if own_se else OCCUPANCY
    covers = (occupied / BOXES - OCCUPANCY) ** 2 <= chi2.ppf(0.95, 1) * p * (1 - p) / BOXES
    return binom.pmf(occupied, BOXES, OCCUPANCY)[covers].sum()


EXERCISES = {
    "4.1": Number(
        lambda: 4.5 / 0.25**2,
        slips={
            "The bound is on the variance, so square the standard error.": lambda: 4.5 / 0.25,
            "The variance of one count is λ, not λ².": lambda: (4.5 / 0.25) ** 2,
            "The information is n/λ, not nλ.": lambda: 1 / (4.5 * 0.25**2),
        },
    ),
    "4.2": Number(
        lambda: (WAIT, WAIT * RATE_SE / RATE),
        slips={
            "A standard error cannot be transformed like an estimate.": lambda: (
                WAIT,
                60 / RATE_SE,
            ),
            "That is the rate's standard error. Multiply by the slope.": lambda: (WAIT, RATE_SE),
            "Check the sign of the standard error.": lambda: (WAIT, -WAIT * RATE_SE / RATE),
            "That is the variance. Take its root.": lambda: (WAIT, (WAIT * RATE_SE / RATE) ** 2),
            "That is the standard error on the log scale.": lambda: (WAIT, RATE_SE / RATE),
            "Those are in hours. Give minutes.": lambda: (1 / RATE, RATE_SE / RATE**2),
        },
    ),
    # The margins are about four Monte Carlo errors of 10,000 surveys.
    "4.3": Number(
        lambda: _rejections(true=3, null=2),
        margin=0.02,
        slips={
            "That is the false alarm rate. Simulate at the true rate, and test hers.": lambda: (
                _rejections(true=3, null=3)
            ),
            "That is how often her rate is not rejected.": lambda: 1 - _rejections(true=3, null=2),
            "A factor of 2 is lost: D is twice the drop.": lambda: _rejections(3, 2, factor=1),
            "The true rate and the null rate are swapped.": lambda: _rejections(true=2, null=3),
        },
    ),
    "4.4": Choice(
        "a",
        wrong={
            "b": "The cut-off comes from Wilks' theorem, which is about large samples.",
            "c": "Normality is approached as the sample grows, and six calls are few.",
            "d": "Does unbiasedness survive a curved function?",
        },
    ),
    "4.H": Number(
        _wald_coverage,
        margin=0.013,
        slips={
            "Each survey must use its own estimate in the standard error.": lambda: _wald_coverage(
                own_se=False
            ),
            "That is how often it misses.": lambda: 1 - _wald_coverage(),
            "Keep the surveys that find no dormice: their intervals miss.": lambda: (
                _wald_coverage() / binom.sf(0, BOXES, OCCUPANCY)
            ),
        },
    ),
}
