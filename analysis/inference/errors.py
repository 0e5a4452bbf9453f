"""What goes wrong, and the words for it."""

import functools
import warnings
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from pathlib import Path
from types import TracebackType
from typing import ParamSpec, TypeVar

import numpy as np

from analysis.inference import progress

P = ParamSpec("P")
T = TypeVar("T")
_PACKAGE = Path(__file__).parents[1]
_inside: ContextVar[bool] = ContextVar("inside", default=False)


class FitError(RuntimeError):
    """The likelihood has no maximum, or the search could not find what was asked for."""

    __module__ = "analysis"


def listed(items: Iterable[object], most: int = 8) -> str:
    """Join items as a sentence would: ``a, b and c``."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _users_frames(traceback: TracebackType | None) -> TracebackType | None:
    """Keep only the frames that come after the last of this package's."""
    kept = traceback
    while traceback:
        if Path(traceback.tb_frame.f_code.co_filename).is_relative_to(_PACKAGE):
            kept = traceback.tb_next
        traceback = traceback.tb_next
    return kept


def public(function: Callable[P, T]) -> Callable[P, T]:
    """Wrap a function that users call.

    Warnings are silenced, since a search tries absurd values on purpose. A long wait shows
    progress. A refusal points at the user's own line, without the frames in between.
    """

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        __tracebackhide__ = True  # for IPython
        if _inside.get():
            return function(*args, **kwargs)
        token = _inside.set(True)
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings(), progress.task():
                warnings.simplefilter("ignore")
                return function(*args, **kwargs)
        except Exception as error:
            theirs = _users_frames(error.__traceback__)
            if theirs or isinstance(error, ValueError | FitError):
                error.__traceback__ = theirs
            if cause := error.__cause__:
                cause.__traceback__ = _users_frames(cause.__traceback__)
            raise
        finally:
            _inside.reset(token)

    return call
