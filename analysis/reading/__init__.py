"""Read counts from files as people save them, or say which rows are in the way.

A file becomes `grids` of text. The column names are found in them (`headers`), which settles the
sheet (`sheets`), and the chosen `columns` become numbers (`cells`). A `selection` then sets aside
`notes`, `totals` and missing values, and what remains are the `observations`.
"""

from analysis.reading.observations import Observations, read_counts, read_observations
from analysis.reading.problems import ReadError

__all__ = ["Observations", "ReadError", "read_counts", "read_observations"]
