"""What can be said of the data without trusting a model."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from analysis.course.reports.evidence import FEW, PROPORTIONAL, Evidence


class Guide(NamedTuple):
    """An estimate of the true mean that needs no distribution. Its limits may be NaN."""

    mean: float
    lower: float = math.nan
    upper: float = math.nan


def guide(evidence: Evidence, assumption: str | None = None) -> Guide:
    """Estimate the mean as a ratio of totals, with a t interval on the log scale."""
    counts, times = (evidence.tally[name].to_numpy(float) for name in ["count", "frequency"])
    # Weighting each group by 1 / size undoes proportional detection, whatever the distribution.
    weights = 1 / counts if assumption == PROPORTIONAL else 1
    above, below, n = weights * counts, weights * evidence.effort, evidence.n
    mean = float(times @ above / (times @ below))
    if n < FEW or np.ptp(above / below) == 0 or evidence.source.serial_correlation:
        return Guide(mean)
    squares = times @ (above - mean * below) ** 2
    spread = math.exp(stdtrit(n - 1, 0.975) * math.sqrt(squares * n / (n - 1)) / (times @ above))
    return Guide(mean, max(mean / spread, evidence.shift), mean * spread)


def dispersion(evidence: Evidence) -> float:
    """Return Pearson's statistic for the simplest Poisson, over its degrees of freedom."""
    expected = (guide(evidence).mean - evidence.shift) * evidence.effort
    residuals = evidence.tally["count"] - evidence.shift - expected
    return float(evidence.tally["frequency"] @ (residuals**2 / expected) / (evidence.n - 1))


def lacks_least_value(evidence: Evidence) -> bool:
    """Tell whether there are no zeros, or groups of one, where the best model expects several."""
    if not evidence.ranked or evidence.tally["count"].min() == evidence.shift:
        return False
    best = evidence.ranked[0]
    effort = {"effort": evidence.effort} if "effort" in best.model.columns else {}
    least = np.full(len(evidence.tally), evidence.shift)
    return evidence.tally["frequency"] @ np.exp(best.model(least, **effort, **best.estimate)) >= 5
