"""Tell the rows that are not observations: totals, statistics, repeated names and notes.

A word alone is weak evidence: "Max" may be the observer, "Sum" the season and "Average" the
visibility. So a row is judged by its label, its place and its arithmetic together.
"""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np

from analysis.reading.cells import folded, is_entry, is_number, to_number
from analysis.reading.headers import UNIT, Table
from analysis.reading.problems import ReadError

_TOTAL = (
    r"(grand |sub[- ]?)?tota+l(s|es?|t)?|totaux|sous-total|(zwischen|gesamt)?summe|(ins)?gesamt"
    r"|summa|suma|somme|soma|i alt|yhteensä|razem|celkem|итого|всего|合計|合计|総計|小計|합계|σ|∑"
)
_STATISTIC = (
    r"mean|median|s\.?d|st(d|andard)?\.? ?(dev(iation)?|error)|std|variance"
    r"|mittelwert|moyenne|promedio|gemiddelde|平均"
)
_DOUBTFUL = r"sum|tot|average|avg|all|overall|min(imum)?|max(imum)?|n|count|se|var|mode|range"
_IS_TOTAL = re.compile(_TOTAL)
_NAMES_TOTAL = re.compile(rf"(.* )?({_TOTAL})|({_TOTAL}|sum of|all)\b.*")
_IS_STATISTIC = re.compile(rf"({_STATISTIC})( .*)?|.* (mean|average)|average .*")
_LABEL = re.compile(f"{_NAMES_TOTAL.pattern}|{_IS_STATISTIC.pattern}|{_DOUBTFUL}")
_AROUND_A_LABEL = "0123456789 .,:;/-–=*()"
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
    found |= np.strings.startswith(cells[rows, 0], "# ") & np.isnan(values)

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
    labels = _labels(table, rows, wanted)
    uses = Counter(label for label, _ in labels.values())
    footer = len(rows)
    while footer - 1 in labels:
        footer -= 1
    above_footer = {label for i, (label, _) in labels.items() if i < footer}
    unlabelled = _lack_their_labels(table, rows, column)

    found = np.zeros(len(rows), bool)
    amounts = np.nan_to_num(values, posinf=0, neginf=0)
    everything = amounts[~np.isin(np.arange(len(rows)), list(labels))].sum()
    block_start, earlier = 0, 0.0
    running = np.r_[0, amounts.cumsum()]
    for i in sorted({*labels, *np.flatnonzero(unlabelled).tolist()}):
        block = running[i] - running[block_start]
        others = everything - (0 if i in labels else amounts[i])
        sums = [block] * (i - block_start > 1) + [earlier + block] * (i > 1) + [others] * (i == 0)
        adds_up = values[i] > 0 and any(abs(values[i] - total) < 1e-6 * total for total in sums)
        if i not in labels:
            found[i] = adds_up
        else:
            label, place = labels[i]
            row = table.grid.cells[rows[i]].tolist()
            leads = not any(row[:place])
            alone = all(not cell or is_number(cell) for cell in row[:place] + row[place + 1 :])
            closes = i >= footer and label not in above_footer
            if uses[label] > max(len(rows) / 2, 1):
                continue
            if _IS_TOTAL.fullmatch(label):
                found[i] = adds_up or leads or alone or closes or values[i] == block
            elif _NAMES_TOTAL.fullmatch(label) and not label.startswith("all"):
                largest = amounts[max(block_start, i - 1000) : i].max(initial=0)
                found[i] = (leads and not values[i] < largest and (alone or closes)) or (
                    adds_up and (leads or alone or closes)
                )
            elif _IS_STATISTIC.fullmatch(label):
                found[i] = alone and place <= column
            else:
                set_off = footer < i or i < len(rows) - 1 or rows[i] > rows[i - 1] + 1
                plain = label in ("sum", "average", "avg", "overall")
                summing = label.startswith(("sum", "tot", "all", "overall"))
                found[i] = (closes and alone and (set_off or plain)) or (
                    summing and adds_up and (closes or (alone and leads and uses[label] < i))
                )
        if found[i]:
            block_start, earlier = i + 1, earlier + block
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
        bare = always.any() and (row[always] == "").all()
        if not (bare and len(above) > 3 and (apart or last > above.max())):
            return False
        doubt = "has none of the other rows' details"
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


def _labels(table: Table, rows: np.ndarray, wanted: Collection[str]) -> dict[int, tuple[str, int]]:
    """Find each row's leftmost word that might announce a summary, and the column it is in."""
    labels = {}
    for place in reversed(range(len(table.names))):
        texts = table.grid.cells[rows, place]
        words = np.strings.strip(texts, _AROUND_A_LABEL)
        found = {
            word: folded(word)
            for word in set(words[words != ""].tolist())
            if len(word) < 60 and _LABEL.fullmatch(folded(word)) and folded(word) not in wanted
        }
        if found:
            for i, word in enumerate(words.tolist()):
                if word in found and (i not in labels or len(word) > 3):
                    labels[i] = (found[word], place)
    return labels


def _lack_their_labels(table: Table, rows: np.ndarray, column: int) -> np.ndarray:
    """Mark rows that are blank wherever most rows say what, where or when was counted."""
    blank = (table.grid.cells == "")[rows]
    usual = [i for i, share in enumerate(blank.mean(axis=0)) if i != column and share <= 1 / 3]
    usual = [i for i in usual if i not in table.numeric] or usual
    return blank[:, usual].all(axis=1) & bool(usual)
