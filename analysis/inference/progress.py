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

        screen = sys.stdout if "ipykernel" in sys.modules else sys.stderr  # Jupyter's is red
        label, unit = ("Simulating", " samples") if now.total else ("Searching", " steps")
        now.bar = tqdm(
            desc=label, unit=unit, total=now.total, initial=now.done, leave=False, file=screen
        )
    now.bar.update(now.done - now.bar.n)
