"""`fit`, and the questions that a fit can answer."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.inference import profiles, significance
from analysis.inference.derived import Derived
from analysis.inference.display import Displayed, Interval, Values
from analysis.inference.domains import Array
from analysis.inference.errors import FitError, listed, public
from analysis.inference.intervals import critical_root, is_wald, profile_interval
from analysis.inference.modelling import Model
from analysis.inference.notes import describe
from analysis.inference.objective.observations import Observations
from analysis.inference.optimiser.holding import rank
from analysis.inference.optimiser.maximum import Maximum
from analysis.inference.preparing import maximise, observe
from analysis.inference.simulation import bootstrapping, goodness
from analysis.inference.simulation.replicates import Repeat


@public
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
    return Fit(model, observed, maximise(model, observed, start, fixed, data))


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Displayed):
    """A maximised likelihood. Everything is on the natural scale, and worked out on demand."""

    model: Model
    _observed: Observations
    _maximum: Maximum

    @property
    def _current(self) -> Maximum:
        """The maximum, once the function is seen to give what it gave then."""
        self._maximum.require_unchanged()
        return self._maximum

    @property
    def data(self) -> dict[str, Array]:
        """A copy of the columns that were fitted."""
        return {name: column.copy() for name, column in self._observed.columns.items()}

    @property
    def weights(self) -> Array | None:
        """A copy of the weights, if there were any."""
        return None if self._observed.weights is None else self._observed.weights.copy()

    @property
    def fixed(self) -> Values:
        """The parameters that were held fixed."""
        return Values(self._maximum.coordinates.fixed)

    @cached_property
    @public
    def estimate(self) -> Values:
        """The value of every parameter at the maximum. One on an edge is exactly that edge."""
        return Values(self._maximum.estimate)

    @cached_property
    @public
    def _delta_method(self) -> tuple[Array, Array]:
        """The covariance on the free scale, and the slopes that carry it to the natural one."""
        maximum = self._current
        free, slopes = maximum.covariance, maximum.coordinates.slopes(maximum.point.z)
        return np.full((len(slopes), len(slopes)), np.nan) if free is None else free, slopes

    @property
    @public
    def cov(self) -> pd.DataFrame:
        """The covariance of the estimated parameters, from the observed information."""
        (free, slopes), names = self._delta_method, self._maximum.coordinates.names
        return pd.DataFrame(free * np.outer(slopes, slopes), index=names, columns=names)

    @cached_property
    def se(self) -> Values:
        """Standard errors; NaN for a fixed parameter, or where a note says they do not apply."""
        (free, slopes), names = self._delta_method, self._maximum.coordinates.names
        errors = dict(zip(names, slopes * np.sqrt(free.diagonal()), strict=True))
        return Values({name: errors.get(name, math.nan) for name in self.model.parameters})

    @property
    def status(self) -> str:
        """``"ok"``, ``"boundary"`` or ``"unidentified"``."""
        if self._maximum.unidentified.any():
            return "unidentified"
        return "ok" if self._maximum.regular and not self._maximum.carried else "boundary"

    @cached_property
    @public
    def notes(self) -> tuple[str, ...]:
        """Plain sentences on anything that should be known before trusting the fit."""
        return tuple(describe(self._current))

    @property
    def loglik(self) -> float:
        """The maximum of the log-likelihood."""
        return self._maximum.point.value

    @property
    def n(self) -> float:
        """The number of observations."""
        total = self._maximum.likelihood.weights.sum()  # a lag leaves out the first row
        if self._maximum.likelihood.weights.shape[1] == 1:  # the function may return a sum
            total = self._observed.frequencies.sum()
        return int(total) if total == int(total) else float(total)

    @property
    @public
    def k(self) -> int:
        """The number of estimated parameters, less any that the data cannot identify."""
        return rank(self._maximum)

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

    @public
    def log_density(self, columns: Mapping[str, Any]) -> Array:
        """Evaluate the fitted log-density of new rows, given as a dict of columns."""
        likelihood = self._maximum.likelihood
        if not likelihood.caller.rowwise:
            raise ValueError(f"{self.model.name} looks across rows, so a row has no density alone.")
        rows = {name: np.asarray(values) for name, values in columns.items()}
        values = likelihood.coordinates.natural(self._maximum.point.z[None])
        return likelihood.caller(rows, values, len(rows[self.model.response]))[0]

    @public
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
        self._maximum.coordinates.index(name)
        if is_wald(method, "profile"):
            margin = critical_root(level) * self.se[name]
            return Interval(self.estimate[name] - margin, self.estimate[name] + margin)
        return profile_interval(self._current, name, level)

    @public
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
        if not (values := {**(null or {}), **values}):
            raise ValueError("State the null hypothesis, as in test(lam=5).")
        index = [self._maximum.coordinates.index(name) for name in values]
        hypothesis = Values(self.model.checked(values))
        if method and is_wald(method, "lr", "simulate"):
            gap = np.array([self.estimate[name] - value for name, value in hypothesis.items()])
            cov = self.cov.to_numpy()[np.ix_(index, index)]
            inside = not self.model.on_edges(hypothesis)
            return significance.wald_test(hypothesis, gap, cov if inside else cov * np.nan)
        repeat = Repeat(replicates, seed, n_jobs)
        return significance.ratio_test(self._current, self._observed, hypothesis, method, repeat)

    @public
    def derive(self, function: Callable[..., Any], name: str = "value") -> Derived:
        """Estimate a function of the parameters, such as ``lambda lam: lam + 1``.

        Parameters
        ----------
        function : callable
            Its arguments name the parameters that it needs. It may return an array.
        name : str
            What to call the quantity in tables and plots.

        Returns
        -------
        Derived
            With ``estimate``, ``se``, ``interval()``, ``profile()`` and ``test(value)``.
        """
        if not callable(function):
            raise ValueError("derive takes a function, as in derive(lambda lam: lam + 1).")
        return Derived(self._current, function, name)

    @public
    def profile(self, name: str, values: Any = None) -> profiles.Profile:
        """Refit at many `values` of one parameter; by default, over its plausible range."""
        return profiles.profile(self._current, name, values, self.se)

    @public
    def surface(
        self, xname: str, yname: str, x: Any = None, y: Any = None, log: bool = False
    ) -> profiles.Surface:
        """Refit on a grid of two parameters' values, spaced on log axes if `log`."""
        return profiles.surface(self._current, (xname, yname), x, y, log)

    @public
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
        repeat = Repeat(replicates, seed, n_jobs)
        return bootstrapping.bootstrap(self._current, self._observed, parametric, repeat)

    @public
    def goodness_of_fit(
        self, *, seed: int = 0, replicates: int = 999, n_jobs: int | None = None
    ) -> goodness.GoodnessOfFit:
        """Check the data in several ways against samples simulated from the fit.

        Parameters
        ----------
        seed, replicates, n_jobs : int
            As for `bootstrap`.

        Returns
        -------
        GoodnessOfFit
            With one ``pvalue``, ``notes`` that say what failed, and the ``dispersion`` ĉ.
        """
        return goodness.check(self._current, self._observed, Repeat(replicates, seed, n_jobs))

    @public
    def table(self, level: float = 0.95) -> pd.DataFrame:
        """Give each parameter's estimate, standard error and profile interval."""
        maximum = self._current
        ends = {name: profile_interval(maximum, name, level) for name in maximum.coordinates.names}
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
