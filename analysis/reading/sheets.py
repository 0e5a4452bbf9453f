"""Choose the sheet that holds the data, and the columns to read from it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from analysis.reading.grids import read_grids
from analysis.reading.headers import Table, find_table
from analysis.reading.problems import ReadError, listed, quoted


def choose_table(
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
            if grid.filled.any():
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
