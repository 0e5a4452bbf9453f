"""The kinds of report. Each is named after its template in ``notebooks/reports/``."""

from typing import NamedTuple


class Kind(NamedTuple):
    """What a report is for, and which data it takes."""

    purpose: str  # as `--help` gives it
    zeros: bool  # whether an observation may be 0
    effort: bool  # whether observations may differ in effort


KINDS = {
    "schools": Kind(
        "estimate mean group size, when large groups may be easier to see",
        zeros=False,
        effort=False,
    ),
    "counts": Kind("estimate a mean count, or a rate per unit of effort", zeros=True, effort=True),
}
