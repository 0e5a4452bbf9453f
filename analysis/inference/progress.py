"""One progress line for whatever is running, shown once it has taken two seconds."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

DELAY = 2.0  # seconds


@dataclass
class _Task:
    total: int | None
    begun: float = field(default_factory=time.monotonic)
    done: int = 0
    bar: Any = None


class _NotebookLine:
    """An output of its own to write to. A printed line cannot be removed, only blanked."""

    encoding = "utf-8"

    def __init__(self) -> None:
        from IPython.display import display

        self._output = display({}, raw=True, display_id=True)

    def write(self, text: str) -> None:
        if text:
            self._output.update({"text/plain": text.strip()} if text.strip() else {}, raw=True)


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


_current: ContextVar[_Task | None] = ContextVar("task", default=None)


@contextmanager
def task(samples: int | None = None) -> Iterator[None]:
    """Follow a number of samples or, unless something is being followed already, a search."""
    if samples is None and _current.get():
        yield
        return
    token = _current.set(mine := _Task(samples))
    try:
        yield
    finally:
        _current.reset(token)
        if mine.bar is not None:
            mine.bar.close()


def tick(samples: int = 0) -> None:
    """Note that some samples are finished, or else that a search has taken one more step."""
    if (now := _current.get()) is None:
        return
    now.done += samples if now.total else 1
    # The variable is set while outputs are being stored or handouts built.
    if time.monotonic() - now.begun < DELAY or "LIKELIHOOD_OUTPUT" in os.environ:
        return
    if now.bar is None:
        from tqdm import tqdm  # slow to import

        screen: Any = _NotebookLine() if _in_notebook() else sys.stderr
        label, unit = ("Simulating", " samples") if now.total else ("Searching", " steps")
        now.bar = tqdm(
            desc=label, unit=unit, total=now.total, initial=now.done, leave=False, file=screen
        )
    now.bar.update(now.done - now.bar.n)
