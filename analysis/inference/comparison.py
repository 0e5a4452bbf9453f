"""Ranking fits to the same data by an information criterion."""

from collections import Counter
from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.inference.fitting import Fit
from analysis.inference.observations import Observations


def _same_column(one: Fit, name: str, other: Fit, other_name: str) -> bool:
    """Tell whether two columns hold the same values equally often, in whatever order."""
    tables = [
        Observations({"": fit.observed.columns[key]}, fit.observed.weights).collapsed()
        for fit, key in [(one, name), (other, other_name)]
    ]
    a, b = (table[table.frequencies > 0] for table in tables)
    return np.array_equal(a.columns[""], b.columns[""]) and np.allclose(
        a.frequencies, b.frequencies
    )


def _same_data(one: Fit, other: Fit) -> bool:
    """Tell whether two fits describe the same responses. Their covariates may differ."""
    terms = [fit.summit.likelihood.weights.sum() for fit in (one, other)]
    if min(terms) > 1 and not np.isclose(*terms):  # a lag drops a row; a sum has one term
        return False
    if not (one.model.response_is_guess or other.model.response_is_guess):
        return _same_column(one, one.model.response, other, other.model.response)
    shared = one.observed.columns.keys() & other.observed.columns.keys()
    return all(_same_column(one, name, other, name) for name in shared) and all(
        any(_same_column(a, a.model.response, b, name) for name in b.observed.columns)
        for a, b in [(one, other), (other, one)]
        if a.model.response_is_guess <= b.model.response_is_guess
    )


def labels(names: list[str]) -> list[str]:
    """Make names distinct by numbering those that repeat."""
    counts = Counter(names)
    return [
        f"{name} ({names[: i + 1].count(name)})" if counts[name] > 1 else name
        for i, name in enumerate(names)
    ]


def compare(*fits: Fit | Mapping[str, Fit], by: str = "aic") -> pd.DataFrame:
    """Rank fits to the same observations.

    Parameters
    ----------
    *fits : Fit
        The fits, or one dict that labels them.
    by : {"aic", "aicc", "bic"}
        The criterion.

    Returns
    -------
    pandas.DataFrame
        A row for each fit, best first: ``parameters``, ``loglik``, the criterion, its excess over
        the best (``delta``) and the Akaike ``weight``.
    """
    by = by.lower()
    if by not in ("aic", "aicc", "bic"):
        raise ValueError(f"by must be 'aic', 'aicc' or 'bic', but is {by!r}.")
    plain = [fit for fit in fits if isinstance(fit, Fit)]
    named = dict(zip(labels([fit.model.name for fit in plain]), plain, strict=True))
    if len(fits) == 1 and isinstance(fits[0], Mapping):
        named = dict(fits[0])
    elif not plain or len(plain) < len(fits):
        raise ValueError("compare takes fits, as in compare(m1, m2), or one dict of them.")
    for (name, one), (other_name, other) in combinations(named.items(), 2):
        if not _same_data(one, other):
            raise ValueError(
                f"{name} and {other_name} were fitted to different data, so their likelihoods "
                "cannot be compared. If only covariates differ, declare @model(response=...)."
            )
    rows = {name: (fit.k, fit.loglik, getattr(fit, by)) for name, fit in named.items()}
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["parameters", "loglik", by])
    if table[by].isna().any():
        raise ValueError(
            "AICc is undefined unless there are more observations than parameters + 1."
        )
    table["delta"] = table[by] - table[by].min()
    support = np.exp(-table["delta"] / 2)
    return table.assign(weight=support / support.sum()).sort_values(by, kind="stable")
