"""Tell the rows that are not observations: totals, statistics, repeated names and notes.

A word alone is weak evidence: "Max" may be the observer, "Sum" the season and "Average" the
visibility. So a row is judged by its label, its place and its arithmetic together.
"""

import re
from collections import Counter
from collections.abc import Collection
from string import digits

import numpy as np

from analysis.reading.cells import folded, is_entry, is_number, to_number
from analysis.reading.headers import UNIT, Table
from analysis.reading.problems import ReadError

_TOTAL = (
    r"(grand |sub[- ]?)?tota+l(s|es?|t)?|totaux|sous-total|(zwischen|gesamt)?summe|(ins)?gesamt"
    r"|i alt|yhteensä|razem|celkem|итого|всего|合計|合计|総計|小計|합계|σ|∑"
)
_MEAN = r"mean|average|avg|mittelwert|moyenne|promedio|media|gemiddelde|平均"
# The first pattern that a cell matches gives its kind.
_KINDS = {
    "total": _TOTAL,
    "total of": rf".* ({_TOTAL})|({_TOTAL}|sum of)\W.*",
    "statistic": rf"{_MEAN}|sum|median|variance|st(d|andard)?\.? ?(dev(iation)?|error)",
    "perhaps sum": r"summa|suma|somme|soma|tot|(all|overall)( .*)?",
    "perhaps mean": rf"({_MEAN}) .*|.* ({_MEAN})",
    "perhaps statistic": r"s\.?[de]|std|var|min(imum)?|max(imum)?|n|count|mode|range"
    r"|(number|no\.) of .*|sample size|observers?|year|date",
}
_LABEL = re.compile("|".join(f"(?:{pattern})" for pattern in _KINDS.values()))
_PUNCTUATION = " .,:;/-–=*()"
_NOTE = re.compile(r"[*†#`].*|(notes?|source|nb)\b.*|\D+: .*|(\S+ ){3}.*", re.DOTALL)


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
        found[i] |= sum(signs) >= 2 and not (own and is_entry(own))
    return found


def find_summaries(
    table: Table, rows: np.ndarray, column: int, values: np.ndarray, wanted: Collection[str]
) -> np.ndarray:
    """Mark the `rows` that sum up others. A label that is `wanted` by --where marks data."""
    labels, last = _labels(table, rows, wanted), len(rows) - 1
    uses = Counter(label for label, _ in labels.values())
    unlabelled = _lack_their_labels(table, rows, column)
    footer = last + 1  # where the labelled rows at the end begin
    while footer - 1 in labels:
        footer -= 1
    in_body = {label for i, (label, _) in labels.items() if i < footer}

    amounts = np.nan_to_num(values, posinf=0, neginf=0)
    running = np.cumsum([np.r_[0, amounts], np.r_[0, np.isfinite(values)]], axis=1).T
    rest = running[-1, 0] - amounts[list({0, *labels})].sum()
    found = np.zeros(len(rows), bool)
    start, earlier = 0, np.zeros(2)  # the sum and number of the values before this block
    for i in sorted({*labels, *np.flatnonzero(unlabelled).tolist(), max(last - 1, 0), last}):
        value, block = values[i], running[i] - running[start]
        above = [(total, n) for total, n in (block, earlier + block) if n > 1]
        adds_up = any(_same(value, total) for total, _ in above) or (i == 0 and _same(value, rest))
        averages = any(_rounds_to(total / n, value) for total, n in above)
        follows = i > 0 and found[i - 1]
        if i not in labels:  # perhaps a sum and a mean, one under the other
            leads_mean = i == last - 1 and i > 3 and _rounds_to(value / i, values[last])
            found[i] = adds_up and (unlabelled[i] or leads_mean or (follows and i == last))
            found[i] |= averages and follows and i == last and _is_new(table, rows, column)
        elif uses[labels[i][0]] <= max(len(rows) / 2, 1):  # or else it is a category
            label, place = labels[i]
            row = table.grid.cells[rows[i]].tolist()
            leads = not any(row[:place])
            alone = all(not cell or is_number(cell) for cell in row[:place] + row[place + 1 :])
            closes = i >= footer and label not in in_body
            set_off = follows or (i > 0 and rows[i] > rows[i - 1] + 1)
            match next(kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, label)):
                case "total":
                    found[i] = adds_up or leads or alone or closes or value == block[0]
                case "total of":
                    small = value < amounts[max(start, i - 1000) : i].max(initial=0)
                    found[i] = (adds_up or (leads and not small)) and (leads or alone or closes)
                case "statistic" if label == "average":  # also a grade of weather or sea
                    found[i] = alone and closes
                case "statistic" if label in ("sum", "media"):  # also short for summer
                    found[i] = (alone and closes) or (adds_up and leads and uses[label] < i / 2)
                case "statistic":
                    found[i] = (alone and (leads or closes)) or (averages and (leads or closes))
                case "perhaps sum":
                    found[i] = adds_up and (closes or (alone and leads))
                case "perhaps mean":
                    found[i] = alone and leads and (averages or np.isnan(value))
                case _:
                    opens = i < last and _is_own_statistic(label, value, values[:footer])
                    found[i] = alone and closes and (set_off or opens)
        if found[i]:
            start, earlier = i + 1, earlier + block
    return found


def last_row_is_total(
    table: Table, rows: np.ndarray, column: int, values: np.ndarray, is_tally: bool
) -> bool:
    """Judge a last row that has no telling label, and refuse if it could be either."""
    above, last = values[:-1][np.isfinite(values[:-1])], values[-1]
    if len(above) < 2 or not last > 0:
        return False
    cells = table.grid.cells
    row, recent = cells[rows[-1]], cells[rows[-1000:-1]]
    apart = rows[-1] > rows[-2] + 1 and (np.diff(rows[:-1]) == 1).all()
    if abs(last - above.sum()) > 1e-6 * last:
        always = (recent != "").all(axis=0)
        always[column] = False
        lacks = row[always] == ""
        if not (lacks.any() and (apart or (lacks.all() and len(above) > 3 and last > above.max()))):
            return False
        doubt = "lacks details that every other row has"
    else:
        beside = [i for i in range(len(row)) if i != column and row[i]]
        if len(above) > 2 and any(_adds_up(cells[rows, i]) for i in beside if is_number(row[i])):
            return True
        if is_tally or any(is_entry(row[i]) or row[i] in recent[:, i] for i in beside):
            return False  # it has a date, a number or a category, as an observation does
        if (apart and not beside) or (len(above) >= 5 and last >= max(20, 2 * above.max())):
            return True
        if last < 10 and np.count_nonzero(above) < 3:
            return False  # 1, 2, 3
        doubt = "is the sum of the rows above it"
    raise ReadError(
        f"The last value, {row[column]} in row {rows[-1] + 1}, {doubt}, so it may be a total. "
        "Say which it is with --last-row total or --last-row data."
    )


def _adds_up(texts: np.ndarray) -> bool:
    *above, last = map(to_number, texts.tolist())
    return last > 0 and bool(np.isclose(np.nansum(above), last))


def _same(value: float, total: float) -> bool:
    return value > 0 and abs(value - total) < 1e-6 * value


def _rounds_to(exact: float, shown: float) -> bool:
    return any(abs(round(exact, decimals) - shown) < 1e-4 for decimals in range(5))


def _is_own_statistic(label: str, value: float, above: np.ndarray) -> bool:
    """Tell whether a row called n, min or max holds just that."""
    above = above[np.isfinite(above)]
    if len(above) < 3:
        return False
    known = {"n": len(above), "cou": len(above), "min": above.min(), "max": above.max()}
    return known.get(label[:3]) == value


def _is_new(table: Table, rows: np.ndarray, column: int) -> bool:
    """Tell whether the last row lacks the short codes and numbers that name an observation."""
    others = [cell for i, cell in enumerate(table.grid.cells[rows[-1]]) if i != column and cell]
    recent = table.grid.cells[rows[-1000:-1]]
    return not any(len(cell) < 4 or is_entry(cell) or cell in recent for cell in others)


def _labels(table: Table, rows: np.ndarray, wanted: Collection[str]) -> dict[int, tuple[str, int]]:
    """Find each row's leftmost word that might announce a summary, and the column it is in."""
    labels = {}
    for place in reversed(range(len(table.names))):
        texts = table.grid.cells[:, place].astype(object)[rows].tolist()
        # Without their digits, a column's dates, numbers and codes come down to a few stems.
        stems = {text.strip(_PUNCTUATION + digits) for text in set(texts)}
        stems = {stem for stem in stems if _LABEL.fullmatch(folded(stem[:60]))}
        for i, text in enumerate(texts if stems else []):
            if text.strip(_PUNCTUATION + digits) in stems:
                label = folded(text.strip(_PUNCTUATION))
                outranked = i in labels and len(label) < 4  # "N" for north, beside "Total"
                if _LABEL.fullmatch(label) and label not in wanted and not outranked:
                    labels[i] = (label, place)
    return labels


def _lack_their_labels(table: Table, rows: np.ndarray, column: int) -> np.ndarray:
    """Mark rows that are blank wherever most rows say what, where or when was counted."""
    blank = (table.grid.cells == "")[rows]
    usual = [i for i, share in enumerate(blank.mean(axis=0)) if i != column and share <= 1 / 3]
    usual = [i for i in usual if i not in table.numeric] or usual
    return blank[:, usual].all(axis=1) & bool(usual)
