"""From a model and the user's data to a maximised likelihood, with every check on the way."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from analysis.inference.domains import Array
from analysis.inference.errors import FitError, listed
from analysis.inference.modelling import Model
from analysis.inference.objective.calling import Caller, check_short_cuts, learn_to_call
from analysis.inference.objective.likelihood import Coordinates, Likelihood
from analysis.inference.objective.observations import (
    Observations,
    read_columns,
    read_weights,
    refuse_rows,
    require_same_order,
)
from analysis.inference.optimiser.starts import guesses, stated_starts
from analysis.inference.optimiser.summit import Summit, find_summit


def observe(model: Model, data: Any, weights: Any) -> Observations:
    """Read the model's columns and the weights, refusing rows that the model cannot produce."""
    columns = read_columns(data, model.columns, model.optional_columns, not model.trusted)
    if isinstance(weights, str):
        weights = read_columns(data, [weights])[weights]
    if weights is not None:
        table = data if isinstance(data, Mapping) else {"the data": data}
        require_same_order({**table, "weights": weights})
    rows = len(columns[model.response])

    observed = Observations(columns, None if weights is None else read_weights(weights, rows))
    for name, (description, holds) in model.requires.items():
        bad = ~holds(columns[name])
        if observed.weights is not None:
            bad &= observed.weights > 0
        refuse_rows(f"Each {name} must be {description}", bad, columns[name], data)
    return observed


def _refuse_impossible(
    caller: Caller, observed: Observations, trials: Any, source: Any
) -> FitError:
    """Name rows that no parameter value explains; failing that, ask for a start."""
    model = caller.model
    possible = np.zeros(len(observed), dtype=bool)
    for row in zip(*trials.values(), strict=True):
        values = {name: np.array([value]) for name, value in zip(trials, row, strict=True)}
        possible |= np.isfinite(caller(observed.columns, values, len(observed))[0])
    possible |= len(observed) > 1 and not possible.any()  # then the function is the likelier fault
    refuse_rows(
        f"{model.name} finds some data impossible at every parameter value tried",
        ~possible & (observed.frequencies > 0),
        observed.columns[model.response],
        source,
    )
    return FitError(
        f"The likelihood is 0 or undefined at every value of {listed(model.parameters)} tried. "
        "Check that the data are possible under the model, or give a start= at which they are. Add "
        "logs, since a product underflows, and use gammaln where SciPy wants a whole number."
    )


def _refuse_wrong_scale(likelihood: Likelihood, trials: Array) -> None:
    """Catch a density or a negative log-density: a true one is below 0 for poor parameters."""
    for some in (trials[:2], trials[2:20], trials[20:]):
        values = likelihood(some[None], np.zeros(1, dtype=int))
        if ((values < 0) & (values > -np.inf)).any():
            return
    if len(np.unique(values)) > 10:
        raise ValueError(
            f"{likelihood.caller.model.name} is never negative, so it seems to return a "
            "probability or a negative log-likelihood. Return the log-density: use logpmf, "
            "logpdf or np.log, with no minus sign in front."
        )


def summit_of(
    coordinates: Coordinates, observed: Observations, start: Mapping[str, float], source: Any
) -> Summit:
    """Work out how to evaluate the likelihood, and maximise it."""
    model = coordinates.model
    present = observed if observed.weights is None else observed[observed.weights > 0]
    if model.trusted:
        caller, table = Caller(model, broadcasts=True, rowwise=True), present.compacted()
        likelihood = Likelihood(caller, coordinates, table.columns, table.frequencies[None])
        stated = stated_starts(coordinates, table, start)
        if summit := find_summit(likelihood, stated):
            return summit
        raise _refuse_impossible(
            caller, observed, coordinates.natural(np.nan_to_num(stated)), source
        )

    stated = stated_starts(coordinates, present, start)
    scattered = guesses(coordinates, present, stated)
    trials = coordinates.natural(scattered)
    caller = learn_to_call(model, present.columns, trials)
    caller, terms = check_short_cuts(caller, present.columns, trials)
    while True:
        if not caller.rowwise and present.weights is not None:
            present = present.expanded()
            terms = check_short_cuts(caller, present.columns, trials)[1]
        likelihood = Likelihood.of(caller, coordinates, present, terms)
        _refuse_wrong_scale(likelihood, scattered)
        summit = find_summit(likelihood, stated, scattered)
        if summit is None:
            raise _refuse_impossible(caller, observed, trials, source)

        # The short cuts were tested at wild guesses. Test them again where it matters.
        nearby = summit.verdict.shoulder + 0.1 * np.outer([0, 1], summit.point.basis[0].sum(axis=1))
        again = check_short_cuts(caller, present.columns, coordinates.natural(nearby))[0]
        if again.rowwise >= caller.rowwise and again.broadcasts >= caller.broadcasts:
            return summit
        caller = replace(caller, broadcasts=False, rowwise=caller.rowwise and again.rowwise)
