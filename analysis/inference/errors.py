"""What goes wrong, and the words for it."""

import functools
import warnings
from collections.abc import Callable, Iterable
from typing import ParamSpec, TypeVar

import numpy as np

P = ParamSpec("P")
T = TypeVar("T")


class FitError(RuntimeError):
    """The likelihood has no maximum, or the search could not find what was asked for."""


def listed(items: Iterable[object], most: int = 8) -> str:
    """Join items as a sentence would: ``a, b and c``."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quietly(function: Callable[P, T]) -> Callable[P, T]:
    """Silence warnings: a search tries absurd values on purpose."""

    @functools.wraps(function)
    def quiet(*args: P.args, **kwargs: P.kwargs) -> T:
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return function(*args, **kwargs)

    return quiet
