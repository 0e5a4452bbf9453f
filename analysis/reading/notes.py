"""Tell the rows that hold words about the table, and no observation."""

import re

import numpy as np

from analysis.reading.cells import folded, is_entry, is_number
from analysis.reading.headers import UNIT, Table

_MARKED = re.compile(r"[*†#`].*|(notes?|source|nb)\b.*|\D+: .*", re.DOTALL | re.IGNORECASE)
_NOTE = re.compile(rf"{_MARKED.pattern}|(\S+ ){{3}}.*", _MARKED.flags)


def find_notes(table: Table, rows: np.ndarray, column: int, values: np.ndarray) -> np.ndarray:
    """Mark the `rows` that are repeated names, units, comments or notes under the table."""
    cells, found = table.grid.cells, np.zeros(len(rows), bool)
    numbers = np.flatnonzero(~np.isnan(values))
    if table.header is not None:
        name = folded(table.names[column])
        texts = cells[rows, column]
        wordy = np.isnan(values) | is_number(name)
        repeats = [text for text in set(texts[wordy].tolist()) if name and folded(text) == name]
        for i in np.flatnonzero(np.isin(texts, repeats)).tolist():
            found[i] = not is_number(name) or (
                len(table.names) > 1 and cells[rows[i]].tolist() == table.names
            )
        found[0] |= bool(UNIT.fullmatch(texts[0]))
    if column or len(table.names) == 1:
        comments = np.strings.startswith(cells[:, 0], "# ")[rows]
        found |= comments & ((cells[:, column] == "")[rows] | (column == 0))

    apart = False
    for i in range(numbers[-1] + 1 if numbers.size else len(rows), len(rows))[-100:]:
        apart |= rows[i] > rows[i - 1] + 1
        row, own = list(filter(None, cells[rows[i]].tolist())), cells[rows[i], column]
        signs = [apart, len(row) == 1, bool(_NOTE.fullmatch(" ".join(row)))]
        # "Large flock of about 50", straight under the other values, is one of them.
        wordy_value = not apart and re.search(r"\b\d{1,3}\b", own) and not _MARKED.fullmatch(own)
        found[i] |= sum(signs) >= 2 and not (own and (is_entry(own) or wordy_value))
    return found
