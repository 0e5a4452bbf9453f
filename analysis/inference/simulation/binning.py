"""Sorting responses into the classes whose frequencies a fit check compares."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from analysis.inference.domains import Array
from analysis.inference.objective.observations import count_codes

SHORT_TABLE = 200  # distinct values
FEWEST_CLASSES = 4


@dataclass(frozen=True)
class Classes:
    """Classes of response, which may have different limits in each row.

    Attributes
    ----------
    cuts : ndarray of shape (cuts, rows or 1)
        The values at which each class but the first begins.
    group : ndarray or int
        Each group of rows has its own set of classes.
    jitter : float
        Spread each rounded value over this much above it, so that a cut can fall inside a tie.
    """

    cuts: Array
    labels: pd.Index
    group: Array | int = 0
    jitter: float = 0.0

    def of(self, values: Array) -> Array:
        """Give the class of each value; the last axis runs over rows."""
        first = np.full(values.shape, self.group * (len(self.cuts) + 1))
        return sum((values >= cut for cut in self.cuts), first)

    def frequencies(self, samples: Array, rng: np.random.Generator) -> Array:
        """Count the rows of each sample that fall in each class."""
        values = samples + self.jitter * rng.random(samples.shape) if self.jitter else samples
        return count_codes(self.of(values), len(self.labels))

    @classmethod
    def by_value(cls, values: Array, expected: Array) -> "Classes":
        """Pool neighbouring values until five rows are expected, or one if that leaves too few."""
        total = np.cumsum(expected)
        for enough in (5, 1):
            least = max(enough, total[-1] / 20.5 if len(values) > SHORT_TABLE else 0)
            cuts, used = [], 0.0
            while (i := total.searchsorted(used + least)) < total.searchsorted(total[-1] - least):
                cuts.append(values[i + 1])
                used = total[i]
            if len(cuts) + 1 >= FEWEST_CLASSES:
                break
        if not cuts:
            labels = ["all"]
        elif (values % 1).any():
            ends = [f"{cut:.4g}" for cut in cuts]
            labels = [f"<{ends[0]}", *map("–".join, pairwise(ends)), f"{ends[-1]}+"]
        else:
            starts = [int(cut) for cut in cuts]
            first = f"{'' if values[0] == starts[0] - 1 else '≤'}{starts[0] - 1}"
            middle = (f"{a}" if a == b - 1 else f"{a}–{b - 1}" for a, b in pairwise(starts))
            labels = [first, *middle, f"{starts[-1]}+"]
        return cls(np.array(cuts)[:, None], pd.Index(labels))

    @classmethod
    def by_percentile(cls, simulated: Array, jitter: float, rng: np.random.Generator) -> "Classes":
        """Place each row within its own fitted distribution, as covariates require.

        Enough rows are also split by their fitted mean, which shows up a curve of the wrong shape.
        """
        rows = simulated.shape[1]
        groups = ["low ", "middle ", "high "] if rows >= 30 else [""]
        count = max(min(rows // (4 * len(groups)), 5), 3)
        shares = np.linspace(0, 1, count + 1)
        cuts = np.quantile(simulated + jitter * rng.random(simulated.shape), shares[1:-1], axis=0)
        labels = [f"{g}{100 * a:.0f}–{b:.0%}" for g in groups for a, b in pairwise(shares)]
        name = ("fitted mean, and " if len(groups) > 1 else "") + "percentile of the fit"
        rank = simulated.mean(axis=0).argsort().argsort()
        return cls(cuts, pd.Index(labels, name=name), rank * len(groups) // rows, jitter)
