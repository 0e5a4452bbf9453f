"""Ranking fits to the same data by an information criterion."""

from collections import Counter
from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.inference.domains import Array
from analysis.inference.errors import quietly
from analysis.inference.fitting import Fit
from analysis.inference.objective.observations import Observations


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


@quietly
def _response(fit: Fit) -> str | None:
    """Find the column that a fit describes: the one over which a row's density adds up to 1."""
    if not fit.model.response_is_guess:
        return fit.model.response
    if not fit.summit.likelihood.caller.rowwise:
        return None
    columns = fit.summit.likelihood.columns

    def density(row: int, name: str, grid: Array) -> Array:
        rows = {key: x[[row]].repeat(len(grid), axis=0) for key, x in columns.items()}
        try:
            return np.nan_to_num(np.exp(fit.log_density(rows | {name: grid})))
        except Exception:  # the function need not accept such values
            return 0.0 * grid

    def adds_up(row: int, name: str) -> bool:
        value, offsets = float(columns[name][row]), np.geomspace(1e-10, 1e8, 1500)
        line = value + (abs(value) or 1) * np.concatenate([-offsets[::-1], offsets])
        counts = np.arange(min(20 * abs(value) + 1000, 1e6))
        totals = np.trapezoid(density(row, name, line), line), density(row, name, counts).sum()
        return any(abs(total - 1) < 0.002 for total in totals)

    numeric = [name for name, x in columns.items() if x.ndim == 1 and x.dtype.kind in "biuf"]
    found = [name for name in numeric if adds_up(0, name) and adds_up(-1, name)]
    return found[0] if len(found) == 1 else None


def _same_data(one: Fit, other: Fit) -> bool:
    """Tell whether two fits describe the same responses. Their covariates may differ."""
    terms = [fit.summit.likelihood.weights.sum() for fit in (one, other)]
    if min(terms) > 1 and not np.isclose(*terms):  # a lag drops a row; a sum has one term
        return False
    if (name := _response(one)) and (other_name := _response(other)):
        return _same_column(one, name, other, other_name)
    # The response is unknown, so accept only if one fit has all of the other's columns.
    return any(
        all(any(_same_column(a, x, b, y) for y in b.observed.columns) for x in a.observed.columns)
        for a, b in [(one, other), (other, one)]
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
