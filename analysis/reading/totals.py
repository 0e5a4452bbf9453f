"""Tell the rows that sum up other rows: totals, subtotals and statistics.

A word alone is weak evidence: "Max" may be the observer, "Sum" the season and "Average" the
visibility. So a row is judged by its label, its place and its arithmetic together.
"""

import re
from collections import Counter
from collections.abc import Collection
from string import digits

import numpy as np

from analysis.reading.cells import folded, is_entry, is_number, to_number
from analysis.reading.headers import Table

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
_HEADING = re.compile(
    r"summar(y|ies)\b.*|(totals?|sums?|means?|averages?) (by|per) .*|totals|row labels"
)


def find_summary_tables(table: Table, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Mark small tables that follow a blank row and a heading, and sum up the data above."""
    found, numeric = np.zeros(len(rows), bool), np.isfinite(values)
    numbers, running = np.flatnonzero(numeric), np.where(numeric, values, 0).cumsum()
    starts = np.flatnonzero(np.diff(rows) > 1) + 1
    ends = np.r_[starts, len(rows)]
    for start in starts[~numeric[starts]].tolist():
        above = numbers.searchsorted(start)
        if not 0 < above < len(numbers) or numbers[above] > start + 3:
            continue
        end = ends[ends.searchsorted(numbers[above], "right")]
        heading = table.grid.cells[rows[start : numbers[above]]].ravel().tolist()
        titled = any(_HEADING.fullmatch(folded(cell)) for cell in heading if cell)
        # Sums by group come to the total above, or twice that with a total of their own.
        total, own = running[start], running[end - 1] - running[start]
        adds_up = total >= 10 and own in (total, 2 * total) and end == len(rows)
        is_short = 2 * (numbers.searchsorted(end) - above) <= above + 2
        found[start:end] = is_short and (titled or (adds_up and heading != table.names))
    return found


def find_summaries(
    table: Table, rows: np.ndarray, column: int, values: np.ndarray, wanted: Collection[str]
) -> np.ndarray:
    """Mark the `rows` that sum up others. A label that is `wanted` by --where marks data."""
    labels, last = _labels(table, rows, column, wanted), len(rows) - 1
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


def judge_last_row(
    table: Table, rows: np.ndarray, column: int, values: np.ndarray, is_tally: bool
) -> tuple[bool | None, str | None]:
    """Say whether a last row with no telling label is a total, and any ground for doubt.

    The verdict is None if the row could well be either.
    """
    above, last = values[:-1][np.isfinite(values[:-1])], values[-1]
    if len(above) < 2 or not last > 0:
        return False, None
    cells = table.grid.cells
    row, recent = cells[rows[-1]], cells[rows[-1000:-1]]
    apart = rows[-1] > rows[-2] + 1 and (np.diff(rows[:-1]) == 1).all()
    subject = f"The last value, {row[column]} in row {rows[-1] + 1},"
    if not _same(last, above.sum()):
        always = (recent != "").all(axis=0)
        always[column] = False
        lacks = row[always] == ""
        if not (lacks.any() and (apart or (lacks.all() and len(above) > 3 and last > above.max()))):
            return False, None
        doubt = f"{subject} lacks details that every other row has"
    else:
        doubt = f"{subject} is the sum of the rows above it"
        beside = [i for i in range(len(row)) if i != column and row[i]]
        if len(above) > 2 and any(_adds_up(cells[rows, i]) for i in beside if is_number(row[i])):
            return True, None
        if is_tally or any(is_entry(row[i]) or row[i] in recent[:, i] for i in beside):
            return False, doubt  # it has a date, a number or a category, as an observation does
        if not beside and (apart or (len(above) >= 5 and last >= max(20, 2 * above.max()))):
            return True, doubt
        if last < 10 and np.count_nonzero(above) < 3:
            return False, doubt  # 1, 2, 3
    return None, doubt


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


def _labels(
    table: Table, rows: np.ndarray, column: int, wanted: Collection[str]
) -> dict[int, tuple[str, int]]:
    """Find each row's leftmost word that might announce a summary, and the column it is in."""
    labels = {}
    for place in reversed(range(len(table.names))):
        texts = table.grid.cells[table.start :, place].tolist()
        if (joined := "".join(texts)).isascii() and not joined.lower().islower():
            continue  # no letters: a quick way past a million numbers or dates
        # Without their digits, a column's codes and dates come down to a few stems.
        stems = {text.strip(_PUNCTUATION + digits) for text in set(texts)}
        stems = {stem for stem in stems if _LABEL.fullmatch(folded(stem[:60]))}
        for i, row in enumerate(rows.tolist() if stems else []):
            text = texts[row - table.start]
            likely = text.strip(_PUNCTUATION + digits) in stems
            if likely and not _is_in_margin(table, row, place, column):
                label = folded(text.strip(_PUNCTUATION))
                outranked = i in labels and len(label) < 4  # "N" for north, beside "Total"
                if _LABEL.fullmatch(label) and label not in wanted and not outranked:
                    labels[i] = (label, place)
    return labels


def _is_in_margin(table: Table, row: int, place: int, column: int) -> bool:
    """Tell whether a label to the right of the table goes with a number of its own."""
    following = place + 1
    if not column < place < len(table.names) - 1 or table.names[following]:
        return False
    return table.header is not None and is_number(table.grid.cells[row, following])


def _lack_their_labels(table: Table, rows: np.ndarray, column: int) -> np.ndarray:
    """Mark rows that are blank wherever most rows say what, where or when was counted."""
    blank = ~table.grid.filled[rows]
    usual = [i for i, share in enumerate(blank.mean(axis=0)) if i != column and share <= 1 / 3]
    usual = [i for i in usual if i not in table.numeric] or usual
    return blank[:, usual].all(axis=1) & bool(usual)
