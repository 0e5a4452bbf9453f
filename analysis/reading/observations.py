"""Choose a table's rows and columns, and accept only what is plainly a count."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from analysis.reading.cells import NOT_AVAILABLE, decimal_mark, folded, is_ambiguous, to_number
from analysis.reading.extras import find_notes, find_summaries, last_row_is_total
from analysis.reading.grids import MOST_ROWS, read_grids
from analysis.reading.headers import Table, find_table
from analysis.reading.problems import ReadError, counted, listed, name_rows, quoted

LARGEST_COUNT = 10_000_000
MOST_OBSERVATIONS = 1_000_000_000


@dataclass(frozen=True, eq=False)
class Observations:
    """The usable rows of a file, and an account of the others.

    Attributes
    ----------
    rows : pandas.DataFrame
        Columns ``count``, ``frequency`` and, if one was named, ``effort``. The index holds the
        file's row numbers.
    column, effort, sheet : str or None
        The names of what was read, as the file spells them.
    notes : tuple of str
        How the file was understood, and which rows were selected.
    changes : tuple of str
        What was left out or rounded, and where.
    """

    rows: pd.DataFrame
    column: str
    effort: str | None
    sheet: str | None
    notes: tuple[str, ...]
    changes: tuple[str, ...]

    def tally(self) -> pd.DataFrame:
        """Return one row for each distinct observation, with its ``frequency``."""
        keys = [name for name in self.rows if name != "frequency"]
        return self.rows.groupby(keys, as_index=False)["frequency"].sum()


def read_counts(
    path: str | os.PathLike[str],
    column: str | None = None,
    sheet: str | None = None,
    **options: Any,
) -> pd.Series:
    """Read one column of counts from a CSV, TSV, text or Excel file.

    Empty cells, NA cells and totals are left out, with a warning that says where they were.

    Parameters
    ----------
    path : path
        The file.
    column : str, optional
        The column's name, in any case. Not needed if only one column holds numbers.
    sheet : str, optional
        The sheet's name. Not needed if only one sheet has the column.
    **options
        ``where``, ``frequency``, ``missing``, ``round``, ``decimal`` and ``last_row``, as for
        `read_observations`.

    Returns
    -------
    pandas.Series
        One integer for each observation, in the file's order, named after the column.

    Raises
    ------
    ValueError
        If the file cannot be read without guessing. The message names the rows.
    """
    found = read_observations(path, column, sheet, **options)
    if found.rows["frequency"].sum() > 10 * MOST_ROWS:
        raise ReadError(
            f"The tally has more than {10 * MOST_ROWS:,} observations, too many to list. "
            "Use analysis.reading.read_observations(...).tally() and fit(..., weights=)."
        )
    if found.changes:
        warnings.warn(" ".join(found.changes), stacklevel=2)
    counts = np.repeat(found.rows["count"].to_numpy(), found.rows["frequency"])
    return pd.Series(counts, name=found.column)


def read_observations(
    path: str | os.PathLike[str],
    column: str | None = None,
    sheet: str | None = None,
    *,
    where: Mapping[str, object] | Iterable[tuple[str, object]] = (),
    frequency: str | None = None,
    effort: str | None = None,
    missing: str | float | Iterable[str | float] = (),
    round: bool = False,
    decimal: Literal[".", ","] | None = None,
    last_row: Literal["total", "data"] | None = None,
    allow_zero: bool = True,
) -> Observations:
    """Read counts with their frequencies and effort, and account for every row left out.

    Parameters
    ----------
    path, column, sheet
        As for `read_counts`.
    where : mapping or pairs
        Keep the rows that have these values. A column given twice may have either value.
    frequency : str, optional
        The column that says how many times each count occurred.
    effort : str, optional
        The column that says how long, or how far, each count took.
    missing : str or sequence of str
        What else, besides empty cells and NA, stands for a missing value.
    round : bool
        Round fractional counts, halves upward, instead of refusing them.
    decimal : {".", ","}, optional
        The decimal mark, for a column that does not show whether 1,234 is a thousand or one.
    last_row : {"total", "data"}, optional
        What the last row is, where that cannot be told.
    allow_zero : bool
        Whether 0 is a possible count. It is not a possible group size.
    """
    if decimal not in (None, ".", ",") or last_row not in (None, "total", "data"):
        raise ValueError('decimal must be "." or ",", and last_row "total" or "data".')
    path = Path(path).expanduser()
    markers = [missing] if isinstance(missing, str | int | float) else missing
    absent = NOT_AVAILABLE | {folded(str(marker)) for marker in markers}
    pairs = where.items() if isinstance(where, Mapping) else where
    conditions = [(str(name), str(value)) for name, value in pairs]
    place = quoted(path.name)
    try:
        roles = {"count": column, "frequency": frequency, "effort": effort}
        table, columns = _choose_table(path, sheet, roles, conditions, absent)
        if table.grid.sheet:
            place += f", sheet {quoted(table.grid.sheet)}"
        reader = _Reader(table, columns, absent, decimal)
        reader.drop_extras(last_row, wanted={folded(value) for _, value in conditions})
        reader.select(conditions)
        return reader.finish(round, allow_zero)
    except ReadError as error:
        raise ReadError(f"{place}: {error}") from None


def _choose_table(
    path: Path,
    sheet: str | None,
    roles: Mapping[str, str | None],
    conditions: Sequence[tuple[str, str]],
    absent: frozenset[str],
) -> tuple[Table, dict[str, int]]:
    """Find the one sheet that has the columns, and each column's position in it."""
    names = {role: str(name) for role, name in roles.items() if name is not None}
    usable, unclear, errors = [], [], {}
    for grid in read_grids(path, sheet):
        table = None
        try:
            table = find_table(grid, next(iter(names.values()), None), absent)
            columns = {role: table.find(name) for role, name in names.items()}
            filters = [table.find(name) for name, _ in conditions]
            if "count" not in columns:
                columns["count"] = table.only_candidate([*columns.values(), *filters])
            usable.append((table, columns))
        except ReadError as error:
            if (grid.cells != "").any():
                errors[grid.sheet] = str(error)
            if table and table.numeric and "count" not in names:
                unclear.append(grid.sheet)
    sheets = [table.grid.sheet for table, _ in usable] + unclear
    if len(sheets) > 1:
        raise ReadError(
            f"The data could be on any of the sheets {listed(quoted(str(s)) for s in sheets)}. "
            "Choose one with --sheet."
        )
    if not usable:
        each = [f"On sheet {quoted(s)}: {text}" if s else text for s, text in errors.items()]
        raise ReadError(" ".join(each[:5]) or "There is nothing in it.")
    if len(set(usable[0][1].values())) < len(usable[0][1]):
        raise ReadError("--column, --frequency and --effort must name different columns.")
    return usable[0]


class _Column:
    """A column's cells, with each distinct text interpreted once."""

    def __init__(self, table: Table, place: int, absent: frozenset[str], mark: str | None) -> None:
        self.name, self.texts = quoted(table.name(place)), table.grid.cells[:, place]
        codes, distinct = pd.factorize(self.texts.astype(object))
        body = distinct[pd.unique(codes[table.start :])]
        mark = mark or decimal_mark(body)
        values = np.array([to_number(text, mark or ".") for text in distinct])
        gone = np.isin(values, [to_number(marker, mark or ".") for marker in absent])
        gone[np.isnan(values)] = [folded(text) in absent for text in distinct[np.isnan(values)]]
        # Between commas a point is a decimal point, unless it is 1.000 among whole numbers.
        points = table.grid.separator == ","
        bare = any(text.isdigit() for text in body)
        unsure = [
            not mark
            and is_ambiguous(text)
            and not (points and "." in text and not (bare and text.endswith("000")))
            for text in distinct
        ]
        self.values = np.where(gone, np.nan, values)[codes]
        self.absent, self.ambiguous = gone[codes], (np.array(unsure) & ~gone)[codes]

    def describe(self, rows: np.ndarray) -> str:
        """Name rows of this column, with some of what they hold."""
        examples = pd.unique(self.texts[rows].astype(object))[:4]
        return f"{name_rows(rows)} ({listed(map(quoted, examples))})"


class _Reader:
    """Narrow a table's rows down to the observations, keeping an account of each step."""

    def __init__(
        self, table: Table, places: dict[str, int], absent: frozenset[str], mark: str | None
    ) -> None:
        self.table, self.places = table, places
        self.columns = {role: _Column(table, i, absent, mark) for role, i in places.items()}
        self.notes, self.changes = list[str](), list[str]()
        filled = table.grid.cells != ""
        used = np.flatnonzero(filled.any(axis=1))
        self.rows = used[used >= table.start]
        self.one_column = filled[table.start :].any(axis=0).sum() == 1
        if not self.rows.size:
            raise ReadError("There are no rows of data under the column names.")
        titles = used[used < (table.start if table.header is None else table.header)]
        if titles.size:
            self.notes.append(f"Skipped {name_rows(titles)}, above the table.")
        if table.header is None:
            self.notes.append(
                f"There are no column names: the data start in row {table.start + 1}."
            )

    def drop_extras(self, last_row: str | None, wanted: set[str]) -> None:
        """Set aside notes and totals, and refuse rows whose cells may have slipped sideways."""
        table, everything = self.table, self.rows
        role = "frequency" if "frequency" in self.places else "count"  # the one that adds up
        place, values = self.places[role], self.columns[role].values
        notes = find_notes(table, self.rows, place, values[self.rows])
        self._leave_out(notes, "notes, units or repeated column names")
        rows = self.rows
        if not rows.size:
            return
        totals = find_summaries(table, rows, place, values[rows], wanted)
        if last_row:
            totals[-1] = last_row == "total"
        elif not totals.all():
            kept = np.flatnonzero(~totals)
            is_tally = role == "frequency"
            if not totals[kept[-1] :].any() or kept[-1] == len(kept) - 1:
                body = rows[kept]
                totals[kept[-1]] = last_row_is_total(table, body, place, values[body], is_tally)
        self._leave_out(totals, "a total or other summary")
        self._refuse_overflow()
        if self.one_column and self.rows.size:  # where a blank row is an empty cell
            blank = np.setdiff1d(np.arange(self.rows[0], self.rows[-1]), everything, True)
            self.rows = np.sort(np.r_[self.rows, blank])

    def select(self, conditions: Sequence[tuple[str, str]]) -> None:
        """Keep the rows that meet the conditions."""
        choices: dict[int, list[str]] = {}
        for name, value in conditions:
            choices.setdefault(self.table.find(name), []).append(value)
        for place, values in choices.items():
            name, cells = quoted(self.table.name(place)), self.table.grid.cells[:, place].copy()
            for (top, left), (bottom, right) in self.table.grid.merged:
                if left <= place <= right and top < len(cells):
                    cells[top : bottom + 1] = self.table.grid.cells[top, left]
            codes, distinct = pd.factorize(cells[self.rows].astype(object))
            keys = [_key(text) for text in distinct]
            for value in values:
                if _key(value) not in keys:
                    among = (
                        " among the rows selected so far" if place != next(iter(choices)) else ""
                    )
                    raise ReadError(
                        f"--where matches nothing: {name} is never {quoted(value)}{among}. "
                        f"Its values are {listed(map(quoted, sorted(distinct)))}."
                    )
            targets = set(map(_key, values))
            matches = np.array([key in targets for key in keys])
            keep = matches[codes]
            spellings = " or ".join(map(quoted, distinct[matches][:10]))
            self.notes.append(
                f"Kept the rows where {name} is {spellings}: {keep.sum():,} of {len(keep):,}."
            )
            unknown = ~keep & (cells[self.rows] == "") & ~self.columns["count"].absent[self.rows]
            if unknown.any():
                self._record(self.rows[unknown], f"{name} is empty")
            self.rows = self.rows[keep]

    def finish(self, rounding: bool, allow_zero: bool) -> Observations:
        """Leave out missing values, refuse impossible ones, and return the rest."""
        count, frequency, effort = map(self.columns.get, ["count", "frequency", "effort"])
        assert count
        if frequency:
            self.rows = self.rows[frequency.values[self.rows] != 0]
        for column in filter(None, [count, frequency, effort]):
            self._leave_out(column.absent[self.rows], f"{column.name} is empty or marked missing")
        self._refuse_bad_cells(rounding, allow_zero)
        if effort:
            idle = effort.values[self.rows] == 0
            self._leave_out(idle, f"{effort.name} is 0 and nothing was counted")
        if not self.rows.size:
            hint = " Formulas count as empty until a spreadsheet program has saved their results."
            raise ReadError(
                f"No values are left in {count.name}. {' '.join(self.changes)}".strip()
                + (hint if self.table.grid.sheet else "")
            )
        values = count.values[self.rows]
        if (fractional := self.rows[values % 1 != 0]).size:
            self.changes.append(
                f"Rounded {counted(fractional.size, 'fractional value')} ({name_rows(fractional)})."
            )
        times = frequency.values[self.rows] if frequency else np.ones(len(values))
        if times.sum() > MOST_OBSERVATIONS:
            raise ReadError(f"The tally is past the limit of {MOST_OBSERVATIONS:,} observations.")
        rows = pd.DataFrame({"count": np.floor(values + 0.5), "frequency": times}, self.rows + 1)
        rows = rows.astype("int64").rename_axis("row")
        if effort:
            rows.insert(1, "effort", effort.values[self.rows])
        if frequency:
            self.notes.append(f"{frequency.name} gives the number of times each value occurred.")
        names = {role: self.table.name(place) for role, place in self.places.items()}
        return Observations(
            rows,
            names["count"],
            names.get("effort"),
            self.table.grid.sheet,
            tuple(self.notes),
            tuple(self.changes),
        )

    def _refuse_bad_cells(self, rounding: bool, allow_zero: bool) -> None:
        """Report every kind of fault at once, so that one more run is enough."""
        faults = []
        for role, column in self.columns.items():
            values, unsure = column.values[self.rows], column.ambiguous[self.rows]
            with np.errstate(invalid="ignore"):
                fractional = (values > 0) & (values % 1 > 0)
            code = "If such a value marks missing data, add --missing {}; otherwise correct it."
            checks = [
                (np.isnan(values), "text that is not a number", code),
                (values < 0, "negative values", code),
                (
                    unsure,
                    "numbers that could be either thousands or decimals",
                    'Name the decimal mark with --decimal "." or --decimal ",".',
                ),
            ]
            if role == "count":
                advice = "If they are estimates, --round takes the nearest whole number."
                zero = (values == 0) | (rounding & (values > 0) & (values < 0.5))
                checks += [
                    (fractional & (not rounding), "fractional values", advice),
                    (values > LARGEST_COUNT, f"values past the limit of {LARGEST_COUNT:,}", code),
                    (
                        zero & (not allow_zero),
                        "groups with no animals",
                        "Leave them out with --missing {}, or use the counts report.",
                    ),
                ]
            elif role == "frequency":
                checks += [(fractional, "fractional values", "A frequency is a whole number.")]
            else:
                seen = self.columns["count"].values[self.rows] > 0
                extreme = (values > 1e15) | ((values > 0) & (values < 1e-15))
                checks += [
                    ((values == 0) & seen, "no effort for a count above 0", "Correct the file."),
                    (extreme, "values too large or too small to be effort", code),
                ]
            for found, fault, advice in checks:
                if (rows := self.rows[found if found is unsure else found & ~unsure]).size:
                    example = quoted(column.texts[rows[0]])
                    faults.append(
                        f"{column.name} has {fault} in {column.describe(rows)}. "
                        + advice.format(example)
                    )
        if faults:
            raise ReadError("\n".join(faults))

    def _refuse_overflow(self) -> None:
        grid, header = self.table.grid, self.table.header
        if header is None or not grid.separator:
            return
        named = [i + 1 for i, name in enumerate(self.table.names) if name]
        width = max(grid.lengths[header], *named)
        if (rows := self.rows[(grid.cells[:, width:] != "").any(axis=1)[self.rows]]).size:
            raise ReadError(
                f"There are more cells in {name_rows(rows)} than column names in row {header + 1}, "
                "so values may be under the wrong names. Name every column, and put quotation "
                f"marks around any cell that contains the separator ({grid.separator!r})."
            )

    def _leave_out(self, unwanted: np.ndarray, reason: str) -> None:
        if unwanted.any():
            self._record(self.rows[unwanted], reason)
            self.rows = self.rows[~unwanted]

    def _record(self, rows: np.ndarray, reason: str) -> None:
        self.changes.append(f"Left out {counted(len(rows), 'row')}: {reason} ({name_rows(rows)}).")


def _key(text: str) -> str | float:
    """Make ``Lion`` match ``lion``, and 1 match 1.0."""
    number = to_number(text.strip())
    return folded(text) if np.isnan(number) or abs(number) > 1e15 else number
