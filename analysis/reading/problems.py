"""The reader's error, and the phrases with which it points into a file."""

from collections.abc import Iterable

import numpy as np


class ReadError(ValueError):
    """A file cannot be read without guessing; the message says where, and what would help."""


def quoted(text: str) -> str:
    """Quote a user's text on one line, without any character that a terminal would act on."""
    plain = "".join(letter if letter.isprintable() else " " for letter in text[:150])
    return f'"{plain}"' if len(plain) == len(text) else f'"{plain}..."'


def listed(items: Iterable[str], most: int = 30) -> str:
    """Join items as in a sentence, counting those past the first `most`."""
    words = list(items)
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(number: int, noun: str) -> str:
    """Write ``1 row`` or ``1,200 rows``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def name_rows(places: np.ndarray, most: int = 10) -> str:
    """Name rows as a spreadsheet numbers them, given their sorted places counted from 0."""
    numbers = np.asarray(places) + 1
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1)[:most] + 1)
    names: list[str] = []
    for run in runs[:most]:
        names += [f"{run[0]}-{run[-1]}"] if len(run) > 3 else map(str, run)
    names += [f"{len(rest):,} more" for rest in runs[most:]]
    return f"{'row' if len(numbers) == 1 else 'rows'} {listed(names, most=len(names))}"
