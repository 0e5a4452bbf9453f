"""Repeating a survey: drawing many samples, refitting them all, and sharing out the work."""

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from analysis.inference.domains import Array
from analysis.inference.errors import quietly
from analysis.inference.modelling import Model
from analysis.inference.objective.calling import Caller
from analysis.inference.objective.likelihood import Likelihood
from analysis.inference.objective.observations import Observations, count_codes
from analysis.inference.optimiser.diagnosis import Diagnosis, diagnose, is_rounded
from analysis.inference.optimiser.search import best_nearby, maximise
from analysis.inference.optimiser.summit import Summit

T = TypeVar("T")
TOLERANCE = 1e-7  # log-likelihood left to gain, before the last Newton step
MOST_REPLICATES = 10_000_000
WIDEST_SUPPORT = 4_000_000


def in_chunks(
    work: Callable[[np.random.Generator, int], T],
    width: int,
    replicates: int,
    seed: int,
    n_jobs: int | None,
) -> list[T]:
    """Run ``work(rng, count)`` until there are enough replicates, each `width` numbers wide.

    Chunks and their seeds depend on the job alone, so the number of workers changes nothing.
    """
    import joblib  # these two are slow to import, and a plain fit needs neither
    from tqdm import tqdm

    if not 1 <= replicates <= MOST_REPLICATES or replicates != int(replicates):
        raise ValueError(
            f"replicates must be a whole number from 1 to {MOST_REPLICATES:,}, but is {replicates}."
        )
    size = min(max(500_000 // width, 1), 5_000)
    counts = np.diff([*range(0, int(replicates), size), int(replicates)]).tolist()
    generators = np.random.default_rng(seed).spawn(len(counts))
    jobs = map(joblib.delayed(quietly(work)), generators, counts)
    hidden = "LIKELIHOOD_OUTPUT" in os.environ  # set while outputs are stored or handouts built
    screen = sys.stdout if "ipykernel" in sys.modules else sys.stderr  # Jupyter paints stderr red
    results: list[T] = []
    with tqdm(
        total=replicates, unit=" samples", delay=2, leave=False, disable=hidden, file=screen
    ) as bar:
        for result in joblib.Parallel(n_jobs, return_as="generator")(jobs):
            bar.update(counts[len(results)])
            results.append(result)
    return results


def refit(summit: Summit, samples: Likelihood) -> Diagnosis:
    """Maximise the likelihood of every sample, starting from what one similar fit found."""
    starts = summit.restarts(np.arange(len(samples.weights)))
    settled = samples.weights.shape[1] > 2_000 and summit.rounded and not len(summit.seen)
    if not (samples.trusted or settled) and starts[0].z.size:  # a sample may peak somewhere new
        far = (
            None
            if summit.guesses is None
            else summit.guesses[:: 4 if samples.caller.broadcasts else 40]
        )
        starts.append(best_nearby(samples, starts[0], np.geomspace(1, 10, 8), far))
    found = maximise(samples, starts, TOLERANCE)
    return diagnose(samples, found, is_rounded(samples, found), starts[:1])


def estimates(samples: Likelihood, verdict: Diagnosis) -> dict[str, Array]:
    """Give each sample's estimates: NaN if it has no maximum or does not determine them."""
    arbitrary = verdict.loose & np.isfinite(verdict.z)
    z = np.where(verdict.failed[:, None] | arbitrary, np.nan, verdict.z)
    values = samples.coordinates.natural(z)
    return {name: values[name] for name in samples.coordinates.names}


def count_distribution(caller: Caller, values: Mapping[str, Any]) -> tuple[Array, Array] | None:
    """List the possible counts and their probabilities, if the model is such a distribution."""
    if len(caller.model.columns) > 1 or not caller.rowwise:
        return None
    parameters = {name: np.array([value]) for name, value in values.items()}
    mass = np.empty(0)
    while len(mass) < (WIDEST_SUPPORT if caller.broadcasts else 10_000):
        counts = np.arange(len(mass), 2 * len(mass) + 64)
        more = np.nan_to_num(
            np.exp(caller({caller.model.response: counts}, parameters, len(counts))[0])
        )
        mass = np.append(mass, more)
        if mass.sum() > 1 + 1e-6:
            return None
        if mass.sum() > 1 - 1e-6 and more[len(more) // 2 :].sum() < 1e-10:
            possible = np.flatnonzero(mass > 1e-16)
            return possible, mass[possible] / mass[possible].sum()
    return None


@dataclass(frozen=True)
class Survey:
    """A way to draw samples of `n` rows from a model with known parameters."""

    model: Model
    values: dict[str, float]
    n: int
    covariates: dict[str, Array]
    distribution: tuple[Array, Array] | None = None

    @classmethod
    def like(cls, observed: Observations, summit: Summit) -> "Survey":
        """Repeat the survey that gave `observed`, with the parameters at `summit`."""
        caller, n = summit.likelihood.caller, observed.frequencies.sum()
        values = summit.likelihood.coordinates.natural(summit.point.z[0])
        exact = {name: float(value) for name, value in values.items()}
        if len(observed.columns) == 1 and not (observed.frequencies % 1).any():
            return cls(caller.model, exact, int(n), {}).tabulated(caller)
        rows = observed.expanded()
        covariates = {name: x for name, x in rows.columns.items() if name != caller.model.response}
        return cls(caller.model, exact, len(rows), covariates)

    def tabulated(self, caller: Caller) -> "Survey":
        """Draw whole frequency tables at once, where that is known to match the simulator."""
        found = count_distribution(caller, self.values) if self.model.trusted else None
        small = found is not None and len(found[0]) < 4 * self.n + 200
        return replace(self, distribution=found if small else None)

    @property
    def width(self) -> int:
        """How many numbers describe one sample."""
        return self.n if self.distribution is None else len(self.distribution[0])

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """Simulate samples: a row of responses for each, or of frequencies if tabulated."""
        if self.distribution is not None:
            return rng.multinomial(self.n, self.distribution[1], count)
        return self.model.draw(rng, count, self.n, {**self.covariates, **self.values}).astype(float)

    def likelihood(self, drawn: Array, like: Summit) -> Likelihood:
        """Set up the likelihood of drawn samples, under the model that `like` maximised."""
        template, response = like.likelihood, like.likelihood.caller.model.response
        if self.distribution is not None:
            seen = drawn.any(axis=0)
            columns = {response: self.distribution[0][seen]}
            return replace(template, columns=columns, weights=drawn[:, seen].astype(float))
        covariates = {k: x for k, x in self.covariates.items() if k in template.columns}
        if template.caller.rowwise and not covariates and drawn.ndim == 2:
            distinct, where = np.unique(drawn, return_inverse=True)
            if len(distinct) <= self.n and np.isfinite(distinct).all():
                weights = count_codes(where.reshape(drawn.shape), len(distinct))
                return replace(template, columns={response: distinct}, weights=weights)
        terms = self.n if template.caller.rowwise else template.weights.shape[1]
        rows = Observations(covariates | {response: drawn[0]})
        one = replace(template, columns=rows.columns, weights=np.ones((1, terms)))
        return one.with_responses(drawn, like.verdict.shoulder[0])
