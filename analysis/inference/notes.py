"""Saying in plain sentences what is unusual about a maximum."""

from collections.abc import Iterator, Mapping

import numpy as np

from analysis.inference.domains import Array
from analysis.inference.errors import listed
from analysis.inference.optimiser.diagnosis import extrapolated_covariance
from analysis.inference.optimiser.summit import Summit


def _number(value: float | Array) -> str:
    return f"{value:.4g}".replace("inf", "∞")


def _edges(summit: Summit, estimate: Mapping[str, float]) -> Iterator[str]:
    likelihood, point, edge = summit.likelihood, summit.point, summit.verdict.edge[0]
    names = np.array(likelihood.coordinates.names)
    # On a ridge, one parameter cannot go further out unless another goes with it.
    further = point.z + np.diag(edge * np.where(likelihood.logarithmic, 1, np.abs(point.z[0])))
    tied = (edge != 0) & (likelihood(further[None], point.sample)[0] < point.value - 0.01)
    tied &= tied.sum() > 1
    if tied.any():
        limits = listed(f"{name} → {_number(estimate[name])}" for name in names[tied])
        yield (
            f"The likelihood keeps rising along a ridge as {limits} together, so the data "
            "determine only a combination of them. Use the profile intervals, fix one of them, "
            "or fit the simpler model that this limit describes."
        )
    for name in names[(edge != 0) & ~tied]:
        yield (
            f"The estimate of {name} is {_number(estimate[name])}, the edge of its range: the "
            "likelihood rises all the way there. Standard errors need a rounded peak, so there "
            "are none; use the profile intervals."
        )


def _other_peaks(summit: Summit) -> Iterator[str]:
    rivals, likelihood = summit.rivals, summit.likelihood
    rivals = rivals[rivals.value > summit.point.value - 3]
    if not len(rivals) or summit.verdict.loose.any():
        return
    rivals = rivals[
        [extrapolated_covariance(likelihood, rivals[[i]]) is not None for i in range(len(rivals))]
    ]
    if len(rivals):
        where = likelihood.coordinates.describe(rivals.z[0])
        gap = summit.point.value[0] - rivals.value[0]
        height = "just as high" if gap < 1e-6 else f"only {gap:.2g} lower in log-likelihood"
        yield (
            f"The likelihood has {'two' if len(rivals) == 1 else 'several'} peaks: another, at "
            f"{where}, is {height}. Standard errors describe one peak, while profile intervals "
            "span them all. Plot the profile, and narrow a domain if only one peak makes sense."
        )


def describe(summit: Summit, estimate: Mapping[str, float]) -> Iterator[str]:
    """Yield a note for each thing that the user should know before trusting the fit."""
    names = summit.likelihood.coordinates.names
    if loose := list(np.compress(summit.verdict.loose[0], names)):
        yield (
            f"The data cannot {'separate' if len(loose) > 1 else 'determine'} {listed(loose)}: "
            "many values fit equally well, so the estimate shown is arbitrary and there are no "
            "standard errors. Fix a parameter with fixed=, estimate a combination with derive, "
            "or add data that tell the values apart."
        )
    if summit.verdict.edge.any():
        yield from _edges(summit, estimate)
    if summit.regular and summit.covariance is None:
        yield (
            f"The likelihood is not smooth at its maximum in {listed(names)}: it has a corner, a "
            "cliff or a flat top there, so there are no standard errors. Use the profile "
            "intervals, and check their coverage by simulation. If you expected a smooth "
            "function, do not trust this fit: a rounded parameter or lost precision makes steps. "
            "Use gammaln for factorials, and logsf in place of log(1 - cdf)."
        )
    if summit.passed_over is not None:
        yield (
            "This is the highest rounded peak. The function is higher still near "
            f"{summit.likelihood.coordinates.describe(summit.passed_over.z[0])}, but only because "
            "it is unbounded or invalid there. Narrow the domains to rule that out."
        )
    if summit.likelihood.exceeds_certainty(summit.point.value[0]):
        yield (
            "The log-likelihood is above 0, which is impossible for counts. If the function leaves "
            "out constants, do not compare it with others. If not, it may be invalid at this "
            "estimate, as gammaln is for a negative number of animals: narrow the domains."
        )
    yield from _other_peaks(summit)
