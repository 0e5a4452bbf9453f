"""Read counts from files as people save them, or say which rows are in the way.

A file becomes a grid of text (`grids`). The column names are found in it (`headers`), totals and
notes are set aside (`extras`), and the remaining cells become numbers (`cells`, `observations`).
"""

from analysis.reading.observations import Observations, read_counts, read_observations
from analysis.reading.problems import ReadError

__all__ = ["Observations", "ReadError", "read_counts", "read_observations"]
