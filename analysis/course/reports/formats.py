"""Write numbers with the digits that their uncertainty deserves."""

import math

from analysis.course.reports.describing import Guide
from analysis.course.reports.evidence import Candidate


def number(value: float, decimals: int | None = None) -> str:
    """Write a number to three significant digits, or to so many decimals."""
    if not math.isfinite(value):
        return "∞" if value > 0 else "–"
    if abs(value) >= 1e12:
        return f"{value:.2e}".replace("-", "−")
    if decimals is None:
        decimals = max(0, 2 - math.floor(math.log10(abs(value)) + 1e-6)) if value else 0
    return f"{value:z,.{decimals}f}".replace("-", "−")


def estimate_and_ends(mean: float, lower: float, upper: float) -> list[str]:
    """Write an estimate and its limits alike, with two digits of the nearer limit's distance."""
    gaps = [gap for gap in (mean - lower, upper - mean) if 1e-9 * abs(mean) < gap < math.inf]
    decimals = max(0, 1 - math.floor(math.log10(min(gaps)) + 1e-6)) if gaps else None
    # A limit far below the estimate keeps its own digits, instead of becoming 0.
    return [number(v, None if 0 < v < mean / 20 else decimals) for v in (mean, lower, upper)]


def with_interval(estimate: Candidate | Guide) -> str:
    """Write a mean and its interval, if it has one, for a sentence."""
    mean, lower, upper = estimate_and_ends(estimate.mean, estimate.lower, estimate.upper)
    if math.isnan(estimate.lower):
        return mean
    span = f"from {lower}, with no upper limit" if upper == "∞" else f"{lower} to {upper}"
    return f"{mean} ({'rough ' * isinstance(estimate, Guide)}95% interval {span})"


def p_value(p: float) -> str:
    """Write a p-value, with a third decimal where two would hide which side of 0.05 it is on."""
    if p <= 0.001:
        return "< 0.001" if p < 0.001 else "≤ 0.001"  # the least that 999 simulations can give
    return f"{p:.{3 if p < 0.1 else 2}f}"


def p_equals(p: float) -> str:
    """Write ``p = 0.03`` or ``p < 0.001``."""
    return f"p = {p_value(p)}" if p > 0.001 else f"p {p_value(p)}"
