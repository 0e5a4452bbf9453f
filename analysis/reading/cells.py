"""What the text in a cell means: a number, a missing value, or neither."""

import math
import re
import unicodedata
from collections.abc import Iterable
from itertools import islice

NOT_AVAILABLE = frozenset({"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null"})

_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([., '’])\d{3}(\1\d{3})*(?!\1)([.,]\d*)?", re.ASCII)
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_ATTEMPT = re.compile(
    r"((about|approx|around|at least|ca?|over|more than)\b)?\W*\d(?!\d{3} \w).*|[-–—.?x]+|#\w.*[!?]"
    r"|no (data|count)|not \w+|unk(nown)?|missing|none|many|several|few|lots|n\.?d\.?|true|false"
    r"|zero|one|two|three|four|five|six|seven|eight|nine|ten|-?inf(inity)?"
)


def folded(text: str) -> str:
    """Reduce text to what matters in a comparison: no case, no stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def to_number(text: str, decimal: str = ".") -> float:
    """Read a number, or return NaN. `decimal` matters only for the likes of 1,234 and 1.234."""
    if _PLAIN.fullmatch(text) and (decimal == "." or not is_ambiguous(text)):
        return float(text)
    if not text.isascii():
        # Not NFKC throughout, which would turn a footnoted 5¹ into 51.
        text = "".join(str(unicodedata.decimal(letter, letter)) for letter in text)
        text = " ".join(text.replace("−", "-").replace("．", ".").split())
    if is_ambiguous(text):
        text = text.replace("," if decimal == "." else ".", "")
    elif not _PLAIN.fullmatch(text) and (grouped := _THOUSANDS.fullmatch(text)):
        text = text.replace(grouped[1], "")
    text = text.replace(",", ".")
    return float(text) if _PLAIN.fullmatch(text) else math.nan


def is_number(text: str) -> bool:
    """Tell whether a cell holds a number, under either decimal mark."""
    return not math.isnan(to_number(text))


def is_ambiguous(text: str) -> bool:
    """Tell whether a mark could be either a decimal mark or a thousands separator."""
    return bool(_EITHER.fullmatch(text))


def is_entry(text: str) -> bool:
    """Tell whether text was meant as a value, like ``5+`` or ``NA``, and not as a name or note."""
    plain = folded(text)
    return plain in NOT_AVAILABLE or bool(_ATTEMPT.fullmatch(plain))


def decimal_mark(texts: Iterable[str]) -> str | None:
    """Return the decimal mark that a column's unambiguous numbers agree on, if there is one."""
    marks = set()
    for text in islice(texts, 10_000):
        if ("." in text or "," in text) and not is_ambiguous(text) and is_number(text):
            last = max(".,", key=text.rfind)
            marks.add(last if text.count(last) == 1 else ".,".replace(last, ""))
    return marks.pop() if len(marks) == 1 else None
