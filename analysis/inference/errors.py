"""What goes wrong, and the words for it."""

import functools
import os
import sys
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
_LIBRARIES = {"joblib", "matplotlib", "numpy", "pandas", "scipy", *sys.stdlib_module_names}
_trimming: ContextVar[bool] = ContextVar("trimming", default=False)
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


def _without_libraries(traceback: TracebackType | None) -> TracebackType | None:
    """Skip the frames of libraries that this package called, up to the user's own code."""
    while traceback:
        if traceback.tb_frame.f_globals.get("__name__", "").partition(".")[0] not in _LIBRARIES:
            break
        traceback = traceback.tb_next
    return traceback


def brief(function: Callable[P, T]) -> Callable[P, T]:
    """Make a slip point at the user's own lines, without this package's frames in between.

    Set the environment variable ``LIKELIHOOD_TRACEBACK`` to keep every frame.
    """

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        __tracebackhide__ = True  # for IPython
        if _trimming.get():
            return function(*args, **kwargs)
        token = _trimming.set(True)
        try:
            return function(*args, **kwargs)
        except Exception as error:
            if os.environ.get("LIKELIHOOD_TRACEBACK"):
                raise
            theirs = _users_frames(error.__traceback__)
            if theirs or isinstance(error, ValueError | TypeError | KeyError | FitError):
                error.__traceback__ = _without_libraries(theirs)
            if cause := error.__cause__:
                cause.__traceback__ = _without_libraries(_users_frames(cause.__traceback__))
            raise
        finally:
            _trimming.reset(token)

    return call


def public(function: Callable[P, T]) -> Callable[P, T]:
    """Wrap a calculation that users call.

    Warnings are silenced, since a search tries absurd values on purpose. A long wait shows
    progress. Tracebacks are `brief`.
    """

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        if _inside.get():
            return function(*args, **kwargs)
        token = _inside.set(True)
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings(), progress.task():
                warnings.simplefilter("ignore")
                return function(*args, **kwargs)
        finally:
            _inside.reset(token)

    return brief(call)
