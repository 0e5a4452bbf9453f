"""`fit`, and the questions that a fit can answer."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.inference import significance
from analysis.inference.derived import Derived
from analysis.inference.display import Displayed, Interval, Values
from analysis.inference.domains import Array
from analysis.inference.errors import FitError, listed, quietly
from analysis.inference.modelling import Model
from analysis.inference.notes import describe
from analysis.inference.objective.likelihood import Coordinates
from analysis.inference.objective.observations import Observations
from analysis.inference.optimiser.summit import Summit
from analysis.inference.preparing import observe, summit_of
from analysis.inference.profiles import (
    Profile,
    Surface,
    critical_root,
    grid_for,
    interval_ends,
    is_wald,
)
from analysis.inference.simulation import bootstrapping, goodness


@quietly
def fit(
    model: Model,
    data: Any,
    *,
    start: Mapping[str, float] | None = None,
    fixed: Mapping[str, float] | None = None,
    weights: Any = None,
) -> "Fit":
    """Fit a model by maximum likelihood.

    Parameters
    ----------
    model : Model
        One of `analysis.models`, or a function decorated with `model`.
    data : DataFrame, dict or sequence
        The model's columns; any one-dimensional sequence if it has only one.
    start : dict, optional
        Starting values. The search tries others as well.
    fixed : dict, optional
        Parameters to hold at given values.
    weights : sequence or str, optional
        How many times each row was observed, or the name of the column that says so.

    Returns
    -------
    Fit
        The estimates, with a status and notes.

    Raises
    ------
    ValueError
        If the data or the function are at fault. Bad rows are named.
    FitError
        If the likelihood has no maximum, or none was found.
    """
    if not isinstance(model, Model):
        raise ValueError("The first argument must be a model. Decorate the function with @model.")
    observed = observe(model, data, weights)
    fixed, start = model.checked(fixed or {}), model.checked(start or {})
    coordinates = Coordinates(model, fixed)
    if not model.trusted and (edges := {name: fixed[name] for name in model.on_edges(fixed)}):
        freer = Coordinates(model, {name: x for name, x in fixed.items() if name not in edges})
        with suppress(FitError):  # the formula may have only a limit there, so approach it
            coordinates, _ = summit_of(freer, observed, start, data).holding(edges)
    return Fit(model, observed, summit_of(coordinates, observed, start, data))


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Displayed):
    """A maximised likelihood. Everything is on the natural scale, and worked out on demand."""

    model: Model
    observed: Observations
    summit: Summit

    @property
    def data(self) -> dict[str, Array]:
        """A copy of the columns that were fitted."""
        return {name: column.copy() for name, column in self.observed.columns.items()}

    @property
    def weights(self) -> Array | None:
        """A copy of the weights, if there were any."""
        return None if self.observed.weights is None else self.observed.weights.copy()

    @property
    def fixed(self) -> Values:
        """The parameters that were held fixed."""
        return Values(self.summit.likelihood.coordinates.fixed)

    @cached_property
    def estimate(self) -> Values:
        """The value of every parameter at the maximum. One on an edge is exactly that edge."""
        values = self.summit.estimate
        return Values({name: values[name] for name in self.model.parameters})

    @cached_property
    @quietly
    def _delta_method(self) -> tuple[Array, Array]:
        """The covariance on the free scale, and the slopes that carry it to the natural one."""
        free, domains = self.summit.covariance, self.summit.likelihood.coordinates.domains.values()
        slopes = [
            domain.slope(z) for domain, z in zip(domains, self.summit.point.z[0], strict=True)
        ]
        return np.full((self.k, self.k), np.nan) if free is None else free, np.array(slopes)

    @property
    @quietly
    def cov(self) -> pd.DataFrame:
        """The covariance of the estimated parameters, from the observed information."""
        (free, slopes), names = self._delta_method, self.summit.likelihood.coordinates.names
        return pd.DataFrame(free * np.outer(slopes, slopes), index=names, columns=names)

    @cached_property
    def se(self) -> Values:
        """Standard errors; NaN for a fixed parameter, or where a note says they do not apply."""
        (free, slopes), names = self._delta_method, self.summit.likelihood.coordinates.names
        errors = dict(zip(names, slopes * np.sqrt(free.diagonal()), strict=True))
        return Values({name: errors.get(name, math.nan) for name in self.model.parameters})

    @property
    def status(self) -> str:
        """``"ok"``, ``"boundary"`` or ``"unidentified"``."""
        if self.summit.verdict.loose.any():
            return "unidentified"
        return "ok" if self.summit.regular else "boundary"

    @cached_property
    @quietly
    def notes(self) -> tuple[str, ...]:
        """Plain sentences on anything that should be known before trusting the fit."""
        return tuple(describe(self.summit, self.estimate))

    @property
    def loglik(self) -> float:
        """The maximum of the log-likelihood."""
        return float(self.summit.point.value[0])

    @property
    def n(self) -> float:
        """The number of observations."""
        total = self.summit.likelihood.weights.sum()  # a lag leaves out the first row
        if self.summit.likelihood.weights.shape[1] == 1:  # the function may return a sum
            total = self.observed.frequencies.sum()
        return int(total) if total == int(total) else float(total)

    @property
    def k(self) -> int:
        """The number of estimated parameters."""
        return len(self.summit.likelihood.coordinates.names)

    @property
    def aic(self) -> float:
        """Akaike's information criterion."""
        return 2 * self.k - 2 * self.loglik

    @property
    def aicc(self) -> float:
        """AIC corrected for small samples; NaN unless ``n > k + 1``."""
        spare = self.n - self.k - 1
        return self.aic + 2 * self.k * (self.k + 1) / spare if spare > 0 else math.nan

    @property
    def bic(self) -> float:
        """The Bayesian information criterion."""
        return self.k * math.log(self.n) - 2 * self.loglik

    def index(self, name: str) -> int:
        """Find a parameter among those estimated."""
        names = self.summit.likelihood.coordinates.names
        if name not in names:
            problem = "was held fixed" if name in self.fixed else "is not a parameter"
            raise ValueError(f"{name} {problem}. This fit estimated {listed(names) or 'nothing'}.")
        return names.index(name)

    @quietly
    def log_density(self, columns: Mapping[str, Any]) -> Array:
        """Evaluate the fitted log-density of new rows, given as a dict of columns."""
        likelihood = self.summit.likelihood
        if not likelihood.caller.rowwise:
            raise ValueError(f"{self.model.name} looks across rows, so a row has no density alone.")
        rows = {name: np.asarray(values) for name, values in columns.items()}
        values = likelihood.coordinates.natural(self.summit.point.z)
        return likelihood.caller(rows, values, len(rows[self.model.response]))[0]

    @quietly
    def interval(self, name: str, level: float = 0.95, method: str = "profile") -> Interval:
        """Give a confidence interval for one parameter.

        Parameters
        ----------
        name : str
            The parameter.
        level : float
            The confidence level.
        method : {"profile", "wald"}
            Wald is the estimate plus or minus so many standard errors; NaN if there are none.

        Returns
        -------
        Interval
            ``(lower, upper)``. An open end is the edge of the domain.
        """
        j = self.index(name)
        if is_wald(method, "profile"):
            margin = critical_root(level) * self.se[name]
            return Interval(self.estimate[name] - margin, self.estimate[name] + margin)
        (ends,), _ = interval_ends(self.summit, [j], level)
        return Interval(*self.model.domains[name].natural(ends).tolist())

    @quietly
    def test(
        self,
        null: Mapping[str, float] | None = None,
        /,
        *,
        method: str | None = None,
        replicates: int = 1999,
        seed: int = 0,
        n_jobs: int | None = None,
        **values: float,
    ) -> significance.Test:
        """Test whether parameters have given values, as in ``test(lam=5)``.

        Parameters
        ----------
        null : dict, optional
            Values for parameters whose names clash with the options.
        method : {"lr", "wald", "simulate"}, optional
            By default the likelihood ratio against χ². For a null on an edge, χ² is wrong: the
            default is then to simulate, or without a simulator to use a mixture of χ².
        replicates, seed, n_jobs : int
            For a simulated null distribution; see `bootstrap`.
        **values : float
            The null hypothesis.

        Returns
        -------
        Test
            With ``statistic``, ``df``, ``pvalue`` and the ``method`` used.
        """
        if not isinstance(null, Mapping | None):
            raise ValueError(
                "State the null as values, as in test(lam=5). To rank fits, compare()."
            )
        return significance.test(self, {**(null or {}), **values}, method, replicates, seed, n_jobs)

    @quietly
    def derive(self, function: Callable[..., Any]) -> Derived:
        """Estimate a function of the parameters, which it names as its arguments."""
        derived = Derived(self, function)
        _ = derived.estimate  # a slip in the function should show here, not later
        return derived

    @quietly
    def profile(self, name: str, values: Any = None) -> Profile:
        """Refit at many `values` of one parameter; by default, over its plausible range."""
        return Profile.of(self, name, grid_for(self, name, values, 101))

    @quietly
    def surface(
        self, xname: str, yname: str, x: Any = None, y: Any = None, log: bool = False
    ) -> Surface:
        """Refit on a grid of two parameters' values, spaced on log axes if `log`."""
        if xname == yname:
            raise ValueError(f"A surface needs two different parameters, not {xname} twice.")
        x, y = grid_for(self, xname, x, 51, log), grid_for(self, yname, y, 51, log)
        return Surface.of(self, (xname, yname), x, y, log)

    @quietly
    def bootstrap(
        self,
        replicates: int = 2000,
        *,
        seed: int = 0,
        parametric: bool = False,
        n_jobs: int | None = None,
    ) -> bootstrapping.Bootstrap:
        """Refit to many resamples of the rows, or to samples simulated from the fit.

        Parameters
        ----------
        replicates : int
            How many samples.
        seed : int
            One seed gives the same replicates on any number of workers.
        parametric : bool
            Simulate from the fitted model, which needs a simulator.
        n_jobs : int, optional
            The number of workers, as joblib takes it.

        Returns
        -------
        Bootstrap
            With ``estimates``, ``interval(name)`` and ``failures``.
        """
        return bootstrapping.bootstrap(self, replicates, seed, parametric, n_jobs)

    @quietly
    def goodness_of_fit(
        self, *, seed: int = 0, replicates: int = 999, n_jobs: int | None = None
    ) -> goodness.GoodnessOfFit:
        """Compare observed with expected frequencies, against samples simulated from the fit."""
        return goodness.check(self, replicates, seed, n_jobs)

    @quietly
    def table(self, level: float = 0.95) -> pd.DataFrame:
        """Give each parameter's estimate, standard error and profile interval."""
        domains, ends = self.summit.likelihood.coordinates.domains, {}
        if domains:
            pairs = zip(
                domains.items(), interval_ends(self.summit, range(self.k), level)[0], strict=True
            )
            ends = {name: domain.natural(pair) for (name, domain), pair in pairs}
        rows = [(x, self.se[k], *ends.get(k, (math.nan,) * 2)) for k, x in self.estimate.items()]
        return pd.DataFrame(
            np.array(rows), list(self.estimate), ["estimate", "se", "lower", "upper"]
        )

    def _shown(self) -> tuple[pd.DataFrame, tuple[str, ...]]:
        notes = self.notes + ((f"Held fixed: {listed(self.fixed)}.",) if self.fixed else ())
        try:
            table = self.table().rename(columns={"lower": "95% lower", "upper": "95% upper"})
        except FitError as error:
            table = pd.DataFrame({"estimate": dict(self.estimate), "se": dict(self.se)})
            notes = (*notes, str(error))
        return table.rename(columns={"se": "SE"}), notes

    def _heading(self) -> str:
        return (
            f"{self.model.name}: n = {self.n:,}, log-likelihood {round(self.loglik, 3) + 0.0:.3f}, "
            f"AIC {self.aic:.3f}, status {self.status}"
        )
