"""Fit and check every candidate model, and decide which of them a report may quote."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import chdtri

from analysis import Fit, FitError, Model, fit, models
from analysis.course.reports.source import Source
from analysis.inference.simulation.goodness import GoodnessOfFit

LEVEL = 0.05  # of the fit check and of the test
FEW = 20  # with fewer observations, a fit check can hardly see extra variation
# Half of the null distribution is at 0, because the Poisson is on the edge, at k = ∞.
EXTRA_VARIATION = chdtri(1, 2 * LEVEL)
REPLICATES = 999
SEED = 1
_SHIFT = {"schools": 1, "counts": 0}

NO_BIAS, SATURATING, PROPORTIONAL = "no size bias", "saturating detection", "proportional detection"
POISSON, NEGATIVE_BINOMIAL = "Poisson", "negative binomial"


@dataclass(frozen=True, eq=False)
class Candidate:
    """One model's results, on the scale of the true mean. What could not be found is NaN."""

    model: Model
    family: str
    assumption: str | None
    fit: Fit | None = None
    mean: float = math.nan
    lower: float = math.nan
    upper: float = math.nan
    check: Any = None  # its goodness of fit, unless the data are too few for one
    test: Any = None  # of the null mean, if there is one
    problem: str | None = None

    @property
    def label(self) -> str:
        """The model's name in tables and legends."""
        name = self.family[0].upper() + self.family[1:]
        return f"{name}, {self.assumption}" if self.assumption else name

    @property
    def aic(self) -> float:
        """Akaike's criterion, or infinity for a model that could not be fitted."""
        return self.fit.aic if self.fit else math.inf

    @property
    def fails(self) -> bool:
        """Whether the fit check rejects the model."""
        return self.check is not None and self.check.pvalue <= LEVEL

    @property
    def estimate(self) -> dict[str, float]:
        """The fitted parameters."""
        return dict(self.fit.estimate) if self.fit else {}


@dataclass(frozen=True, eq=False)
class Evidence:
    """Everything a report says, as numbers."""

    kind: Literal["schools", "counts"]
    tally: pd.DataFrame
    source: Source
    null_mean: float | None
    candidates: tuple[Candidate, ...]

    @property
    def fits(self) -> dict[str, Fit]:
        """Each fit, by the name of its model."""
        return {each.model.name: each.fit for each in self.candidates if each.fit}

    @property
    def shift(self) -> int:
        """What to add to a model's first parameter to get the true mean."""
        return _SHIFT[self.kind]

    @property
    def n(self) -> int:
        """The number of observations."""
        return int(self.tally["frequency"].sum())

    @property
    def effort(self) -> np.ndarray:
        """The effort behind each row of the tally: 1 where none was given."""
        return np.asarray(self.tally.get("effort", np.ones(len(self.tally))), float)

    @property
    def headlines(self) -> dict[str | None, Candidate | None]:
        """For each assumption about detection, the model to quote, if any is good enough."""
        return {simple.assumption: _choose(simple, wide, self.n) for simple, wide in self.pairs}

    @property
    def pairs(self) -> list[tuple[Candidate, Candidate]]:
        """Each Poisson, with the negative binomial that contains it."""
        return list(zip(self.candidates[::2], self.candidates[1::2], strict=True))

    @property
    def too_narrow(self) -> list[Candidate]:
        """The Poisson models that the fit check lets through, although they vary too little."""
        return [p for p, wide in self.pairs if not p.fails and is_outdone(p, wide)]

    @property
    def quoted(self) -> list[Candidate]:
        """The models that the answer rests on."""
        return [each for each in self.headlines.values() if each]

    @property
    def ranked(self) -> list[Candidate]:
        """The fitted models, from the lowest AIC."""
        return sorted((c for c in self.candidates if c.fit), key=lambda c: round(c.aic, 5))

    def results(self) -> pd.DataFrame:
        """Return each model's true mean, its 95% interval, log-likelihood and AIC."""
        rows = [
            (c.model.name, c.mean, c.lower, c.upper, *((c.fit.loglik, c.aic) if c.fit else ()))
            for c in self.candidates
        ]
        names = ["model", "mean", "lower", "upper", "loglik", "aic"]
        return pd.DataFrame([dict(zip(names, row, strict=False)) for row in rows], columns=names)


def weigh(
    kind: Literal["schools", "counts"],
    tally: pd.DataFrame,
    source: Source,
    null_mean: float | None = None,
) -> Evidence:
    """Fit, check and test the models of one kind of report.

    Parameters
    ----------
    kind : {"schools", "counts"}
        Which models to fit.
    tally : pandas.DataFrame
        Columns ``count``, ``frequency`` and, for counts of unequal effort, ``effort``.
    source : Source
        What to say about where the data came from.
    null_mean : float, optional
        A true mean to test.
    """
    pairs: dict[str | None, tuple[Model, Model]]
    if kind == "schools":
        pairs = {
            NO_BIAS: (models.shifted_poisson, models.shifted_negative_binomial),
            SATURATING: (models.size_biased_poisson, models.size_biased_negative_binomial),
            PROPORTIONAL: (models.size_weighted_poisson, models.size_weighted_negative_binomial),
        }
    elif "effort" in tally:
        pairs = {None: (models.poisson_rate, models.negative_binomial_rate)}
    else:
        pairs = {None: (models.poisson, models.negative_binomial)}
    candidates = [
        _assess(Candidate(model, family, assumption), tally, _SHIFT[kind], null_mean)
        for assumption, pair in pairs.items()
        for family, model in zip([POISSON, NEGATIVE_BINOMIAL], pair, strict=True)
    ]
    return Evidence(kind, tally, source, null_mean, tuple(candidates))


def _assess(blank: Candidate, tally: pd.DataFrame, shift: int, null: float | None) -> Candidate:
    model, name = blank.model, blank.model.parameters[0]
    data = {column: tally["count" if column == "size" else column] for column in model.columns}
    try:
        fitted = fit(model, data, weights=tally["frequency"])
        lower, upper = fitted.interval(name)
        check = fitted.goodness_of_fit(seed=SEED, replicates=REPLICATES)
    except FitError as error:
        return replace(blank, problem=str(error))
    hypothesis: dict[str, Any] = {} if null is None else {name: null - shift}
    try:
        test = fitted.test(**hypothesis) if hypothesis else None
    except FitError:
        test = None  # the report says that it could not be done
    return replace(
        blank,
        fit=fitted,
        mean=fitted.estimate[name] + shift,
        lower=lower + shift,
        upper=upper + shift,
        check=check if _is_telling(check, fitted) else None,
        test=test,
    )


def _is_telling(check: GoodnessOfFit, fitted: Fit) -> bool:
    """Count any failure, but a pass only if there are more classes than the fit can match."""
    if math.isnan(check.pvalue):
        return False
    return check.pvalue <= LEVEL or len(check.table()) > fitted.k + 1


def is_outdone(poisson: Candidate, wide: Candidate) -> bool:
    """Tell whether a likelihood ratio test finds more variation than the Poisson allows."""
    if poisson.fit is None or wide.fit is None:
        return False
    return 2 * (wide.fit.loglik - poisson.fit.loglik) > EXTRA_VARIATION


def _choose(poisson: Candidate, wide: Candidate, n: int) -> Candidate | None:
    # A test aimed at extra variation alone can find it where the check, which is broad, does not.
    order = [wide] if is_outdone(poisson, wide) else [wide, poisson] if n < FEW else [poisson, wide]
    return next((each for each in order if each.fit and not each.fails), None)
