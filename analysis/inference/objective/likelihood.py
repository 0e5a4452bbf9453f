"""The objective: log-likelihoods of many samples at many points, on the free scale."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from analysis.inference.domains import Array, Domain
from analysis.inference.errors import listed
from analysis.inference.modelling import Model
from analysis.inference.objective.calling import Caller, agrees
from analysis.inference.objective.observations import Observations

BLOCK = 30_000  # log-densities in one call: few enough to stay in the processor's cache


@dataclass(frozen=True)
class Coordinates:
    """A model's estimated parameters, and the values of those held fixed.

    A formula may be 0/0 at a value fixed on an edge; then one of `stand_ins` is evaluated instead.
    """

    model: Model
    fixed: dict[str, float] = field(default_factory=dict)
    stand_ins: dict[str, float] = field(default_factory=dict)

    @cached_property
    def domains(self) -> dict[str, Domain]:
        """The domain of each estimated parameter."""
        return {k: domain for k, domain in self.model.domains.items() if k not in self.fixed}

    @cached_property
    def names(self) -> list[str]:
        """The estimated parameters, in the order of the last axis of ``z``."""
        return list(self.domains)

    @cached_property
    def logarithmic(self) -> Array:
        """Which coordinates are logs or logits."""
        return np.array([domain.logarithmic for domain in self.domains.values()], dtype=bool)

    def natural(self, z: Array) -> dict[str, Array]:
        """Convert points on the free scale to values of every parameter."""
        values = {
            k: domain.natural(z[..., j]) for j, (k, domain) in enumerate(self.domains.items())
        }
        held = self.fixed | self.stand_ins
        return values | {name: np.full(z.shape[:-1], value) for name, value in held.items()}

    def describe(self, z: Array) -> str:
        """Put one point into words."""
        values = self.natural(z)
        return listed(f"{name} = {values[name]:.4g}" for name in self.names)

    def free(self, values: Mapping[str, Array | float]) -> Array:
        """Convert values to points on the free scale, moving any on an edge just inside it."""
        columns = [domain.free(values[name]) for name, domain in self.domains.items()]
        z = np.column_stack(np.broadcast_arrays(*columns)) if columns else np.empty((1, 0))
        return np.where(np.isinf(z), 20.0 * np.sign(z), z)


@dataclass(frozen=True)
class Likelihood:
    """One model, and one or more samples of data.

    Attributes
    ----------
    columns : dict
        The rows, which all samples share.
    weights : ndarray of shape (samples, terms)
        The frequency of each row in each sample: a resample is just another row of weights.
    responses : ndarray of shape (samples, rows), optional
        For simulated samples that share only their covariates.
    """

    caller: Caller
    coordinates: Coordinates
    columns: dict[str, Array]
    weights: Array
    responses: Array | None = None

    @classmethod
    def of(
        cls, caller: Caller, coordinates: Coordinates, data: Observations, terms: int
    ) -> "Likelihood":
        """Set up the likelihood of one sample, for a function that returns `terms` values."""
        table = data.compacted() if caller.rowwise else data
        weights = table.frequencies if terms == len(data) else np.ones(terms)
        return cls(caller, coordinates, table.columns, weights[None])

    @property
    def trusted(self) -> bool:
        """Whether the model promises to be accurate everywhere."""
        return self.caller.model.trusted

    @property
    def logarithmic(self) -> Array:
        """Which coordinates are logs or logits."""
        return self.coordinates.logarithmic

    def exceeds_certainty(self, value: float) -> bool:
        """Tell whether a log-likelihood is above 0 for whole numbers, which no probability is."""
        responses = self.columns[self.caller.model.response]
        return value > 1e-6 and responses.dtype.kind in "biuf" and not (responses * 1.0 % 1).any()

    def overflows_near(self, z: Array) -> bool:
        """Tell whether a log-density is +inf close to a point, as when a divisor rounds to 0."""
        steps = 0.1 * np.diag(np.where(self.logarithmic, 1, z))
        return bool(np.isposinf(self.terms(z + np.vstack([steps, -steps]))).any())

    def with_responses(self, responses: Array, z: Array) -> "Likelihood":
        """Give each sample its own responses, checking broadcasting again at the point `z`."""
        weights = np.broadcast_to(self.weights[0], (len(responses), self.weights.shape[1]))
        quick = replace(self, weights=weights, responses=responses)
        slow = replace(quick, caller=replace(self.caller, broadcasts=False))
        few = np.arange(3) % len(responses)
        points = np.broadcast_to(z, (3, 2, len(z)))
        safe = self.trusted or agrees(lambda: quick(points, few), slow(points, few))
        return quick if safe else slow

    def terms(self, z: Array) -> Array:
        """Return the log-density of every shared row at each point."""
        return self.caller(self.columns, self.coordinates.natural(z), self.weights.shape[1])

    def __call__(self, z: Array, samples: Array) -> Array:
        """Evaluate at points ``z[i, :]`` for sample ``samples[i]``; -inf where undefined."""
        problems, points, _ = z.shape
        if not points:
            return np.empty((problems, 0))
        terms = self.weights.shape[1]
        # Resamples all start from one point, so they can share its log-densities.
        alike = problems > 100 and self.responses is None and (z == z[0]).all()
        if alike and np.isfinite(shared := self.terms(z[0])).all():
            return np.einsum("sr,pr->sp", self.weights[samples], shared)
        rows = min(terms, max(BLOCK // points, 100)) if self.caller.rowwise else terms
        together = self.responses is None or self.caller.broadcasts
        batch = max(BLOCK // (points * rows), 1) if together else 1
        total = np.zeros((problems, points))
        for first in range(0, problems, batch):
            some = slice(first, first + batch)
            values = self.coordinates.natural(z[some].reshape(len(total[some]) * points, -1))
            for row in range(0, terms, rows):
                kept = slice(row, row + rows) if rows < terms else slice(None)
                total[some] += self._block(values, samples[some], kept)
        # +inf is an overflow as often as a true spike; spikes are recognised from close by.
        return np.where(total < np.inf, total, -np.inf)

    def _block(self, values: dict[str, Array], samples: Array, rows: slice) -> Array:
        """Sum the weighted log-densities of some rows, for some samples."""
        columns = {name: column[rows] for name, column in self.columns.items()}
        weights = self.weights[samples, rows]
        if self.responses is not None:
            own = self.responses[samples, rows]
            points = len(next(iter(values.values()))) // len(samples)
            columns[self.caller.model.response] = (
                own[0] if len(own) == 1 else own.repeat(points, axis=0)
            )
        terms = self.caller(columns, values, weights.shape[1])
        terms = terms.reshape(len(samples), -1, weights.shape[1])
        total = np.einsum("spr,sr->sp", terms, weights)
        if np.isnan(total).any():  # a row that is absent from a sample cannot be impossible
            total = np.einsum("spr,sr->sp", np.where(weights[:, None] > 0, terms, 0), weights)
        return total
