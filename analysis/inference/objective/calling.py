"""Calling a function however it was written, and finding which short cuts it allows.

Evaluating many parameter values in one call (broadcasting) and evaluating each distinct row once
(collapsing) are used only where they reproduce a plain call on the raw data.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.inference.domains import Array
from analysis.inference.errors import listed
from analysis.inference.modelling import Model

Columns = Mapping[str, Array]
OUT_OF_RANGE = (ArithmeticError, ValueError)  # how `math` says NaN or infinity


def _floats(values: Array) -> Array:
    """Copy numbers to floats, which cannot wrap round as small integer types do."""
    return values.astype(float) if values.dtype.kind in "biuf" else values.copy()


def _integers(values: Array) -> Array:
    """Copy whole numbers to integers, for ``range``, ``math.factorial`` and indexing."""
    whole = values.dtype.kind in "iuf" and not (values % 1).any()
    return values.astype(np.int64) if whole else values.copy()


def _series(values: Array) -> pd.Series:
    """Copy to a Series, for ``.shift()`` and the like."""
    return pd.Series(_floats(values))


@dataclass(frozen=True)
class Caller:
    """A model's function, with the way to call it.

    Attributes
    ----------
    convert : callable
        Prepares a column for the function.
    row_by_row : bool
        The function takes one observation at a time.
    broadcasts : bool
        It gives the same answers for a column of parameter values at once.
    rowwise : bool
        Each row's log-density depends on that row alone.
    """

    model: Model
    convert: Callable[[Array], Any] = _floats
    row_by_row: bool = False
    broadcasts: bool = False
    rowwise: bool = False

    def plain(self, columns: Columns, values: Mapping[str, Any]) -> Array:
        """Return the log-densities for one value of each parameter."""
        data = {name: self.convert(column) for name, column in columns.items()}
        if not self.row_by_row:
            returned = self.model.function(**data, **values)
            if returned is None:
                raise TypeError("it returns nothing; end it with a return statement")
            terms = np.asarray(returned, dtype=float)
            by_visit = terms.ndim == 2 and terms.shape in [np.shape(x) for x in data.values()]
            return terms.sum(axis=1) if by_visit else np.atleast_1d(terms)
        terms = np.full(len(data[self.model.response]), np.nan)
        for i, row in enumerate(zip(*(column.tolist() for column in data.values()), strict=True)):
            with suppress(*OUT_OF_RANGE):
                terms[i] = self.model.function(**dict(zip(data, row, strict=True)), **values)
        return terms

    def broadcast(self, columns: Columns, values: Mapping[str, Array]) -> Array:
        """Return the log-densities for many values in one call, a row for each."""
        data = {name: self.convert(column) for name, column in columns.items()}
        if self.model.trusted and data[self.model.response].size < 64:
            # NumPy is quickest along the last axis, so with few rows put the values there.
            upright = {name: np.atleast_2d(column).T for name, column in data.items()}
            return np.asarray(self.model.function(**upright, **values)).T
        parameters = {name: column[:, None].copy() for name, column in values.items()}
        return np.asarray(self.model.function(**data, **parameters), dtype=float)

    def __call__(self, columns: Columns, values: Mapping[str, Array], terms: int) -> Array:
        """Return `terms` log-densities for each set of values, by the quickest safe route."""
        shape = (len(next(iter(values.values()))), terms)
        if self.broadcasts:
            # A guard such as `if np.any(mean < 0)` lets one bad value spoil the whole call.
            with suppress(Exception):
                result = self.broadcast(columns, values)
                if result.shape == shape and (self.model.trusted or np.isfinite(result).any()):
                    return result
        result = np.full(shape, np.nan)
        for i in range(len(result)):
            with suppress(*OUT_OF_RANGE):
                result[i] = self.plain(columns, {name: x[i] for name, x in values.items()})
        return result


def agrees(short_cut: Callable[[], Array], expected: Array) -> bool:
    """Tell whether a short cut runs and reproduces the plain result."""
    try:
        result = short_cut()
    except Exception:
        return False
    if result.shape != expected.shape:
        return False
    close = np.abs(result - expected) <= 1e-10 * (1 + np.abs(expected))
    return bool(np.where(np.isfinite(expected), close, ~np.isfinite(result)).all())


def _is_penalty(terms: Array, columns: Columns) -> bool:
    """Recognise a guard's single round number, such as -1e10 or -inf, in place of the rows."""
    return terms.size == 1 < len(next(iter(columns.values()))) and not terms.item() % 1 > 0


def learn_to_call(model: Model, columns: Columns, trials: Mapping[str, Array]) -> Caller:
    """Find the first way of calling the function that runs at one of the trial values."""
    errors: list[Exception] = []
    fallback, overflowed = None, False
    styles = [(_floats, False), (_integers, False), (_series, False)]
    for convert, row_by_row in [*styles, (_floats, True), (_integers, True)]:
        caller = Caller(model, convert, row_by_row)
        for values in zip(*trials.values(), strict=True):
            try:
                terms = caller.plain(columns, dict(zip(trials, values, strict=True)))
            except Exception as error:
                errors.append(error)
                if not isinstance(error, OUT_OF_RANGE):
                    break
            else:
                if not (np.isnan(terms).all() if row_by_row else _is_penalty(terms, columns)):
                    return caller
                fallback = fallback or (None if row_by_row else caller)
                overflowed |= row_by_row
    if fallback:
        return fallback
    text = [name for name, column in columns.items() if column.dtype.kind not in "biuf"]
    raise ValueError(
        f"{model.name} fails on these data with {type(errors[0]).__name__}: {errors[0]}"
        + (f". Note that {listed(text)} holds text, not numbers." if text else "")
        + ". Taken row by row it overflows or is undefined; work with logs and lgamma." * overflowed
    ) from errors[0]


def check_short_cuts(
    caller: Caller, columns: Columns, trials: Mapping[str, Array]
) -> tuple[Caller, int]:
    """Test the short cuts at two usable trial values; also count the terms returned."""
    name, rows = caller.model.name, len(columns[caller.model.response])
    found: dict[int, Array] = {}
    terms = np.empty(rows)
    for i, row in enumerate(zip(*trials.values(), strict=True)):
        with suppress(*OUT_OF_RANGE):
            result = caller.plain(columns, dict(zip(trials, row, strict=True)))
            if not _is_penalty(result, columns) and (not found or result.shape == terms.shape):
                terms = result
                found |= {i: terms} if np.isfinite(terms).any() else {}
        if len(found) == 2:
            break
    if terms.ndim > 1 or len(terms) > rows:
        raise ValueError(
            f"{name} must return one log-density for each of the {rows} rows, "
            f"but returned an array of shape {terms.shape}."
        )
    if not found:
        return caller, len(terms)
    values = {key: column[list(found)] for key, column in trials.items()}
    expected = np.array(list(found.values()))
    if len(terms) == 1 < rows:
        doubled = {key: np.concatenate([column, column]) for key, column in columns.items()}
        if agrees(lambda: caller(doubled, values, 1), expected):
            raise ValueError(
                f"{name} returns one number that does not grow with the data, such as a mean. "
                "Return each row's log-density."
            )

    def matches_on_subsets(evaluate: Callable[[Columns, int], Array]) -> bool:
        # A lone row, and a few in a new order: means, lags and lengths all change.
        subsets = [np.array([rows - 1]), np.linspace(0.7 * (rows - 1), 0, 7).astype(int)]
        return len(terms) == rows and all(
            agrees(
                lambda kept=kept: evaluate({k: x[kept] for k, x in columns.items()}, len(kept)),  # type: ignore[misc]
                expected[:, kept],
            )
            for kept in subsets
        )

    vectorised = len(found) == 2 and not caller.row_by_row
    if vectorised and matches_on_subsets(lambda subset, _: caller.broadcast(subset, values)):
        return replace(caller, broadcasts=True, rowwise=True), rows
    slow = replace(caller, broadcasts=False)
    rowwise = matches_on_subsets(lambda subset, count: slow(subset, values, count))
    broadcasts = (
        vectorised
        and not rowwise
        and rows <= 5_000  # the rows cannot be split into blocks, so memory is the limit
        and agrees(lambda: caller.broadcast(columns, values), expected)
    )
    return replace(caller, broadcasts=broadcasts, rowwise=rowwise), len(terms)
