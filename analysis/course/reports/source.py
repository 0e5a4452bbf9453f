"""What a report says about where its data came from."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    """Where the data came from, and what the reader had to say about them."""

    file: str
    column: str
    sheet: str | None = None
    effort: str | None = None
    notes: tuple[str, ...] = ()
    changes: tuple[str, ...] = ()
    serial_correlation: float | None = None  # between neighbouring rows, if beyond chance
