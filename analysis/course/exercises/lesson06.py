"""Checks for lesson 6: simulation studies and the bootstrap.

A student's simulation has its own seed, so each margin is about four Monte Carlo errors.
"""

from functools import cache

import numpy as np
import pandas as pd

from analysis import datasets, fit, models, study
from analysis.course.exercises.checking import Choice, Number


@cache
def _scores(lam: float, beta: float, n: int, null: float = 5) -> pd.DataFrame:
    """Score Models 1 and 3, in that order, on surveys from Model 2."""
    return study(
        models.size_biased_poisson,
        truth={"lam": lam, "beta": beta},
        n=n,
        candidates=[models.shifted_poisson, models.size_weighted_poisson],
        null={"lam": null},
        replicates=20_000,
        seed=6,
    ).table()


def _rejections(lam: float, null: float) -> float:
    return _scores(lam, 0.3, 58, null)["power"].iloc[1]


def _resampled(level: float) -> np.ndarray:
    """Return Model 1's bootstrap interval for λ."""
    plain = fit(models.shifted_poisson, datasets.school_sizes())
    return np.array(plain.bootstrap(20_000, seed=6).interval("lam", level=level))


EXERCISES = {
    "6.1": Number(
        lambda: np.hypot(0.3, 0.4 / 2),
        slips={
            "You shrank the bias too. More data do not cure a wrong model.": lambda: (
                np.hypot(0.3, 0.4) / 2
            ),
            "The standard deviation falls with the root of n, not with n.": lambda: np.hypot(
                0.3, 0.4 / 4
            ),
            "Add the squares of the bias and the new standard deviation.": lambda: 0.3 + 0.4 / 2,
            "That is the mean squared error. Take its root.": lambda: 0.3**2 + (0.4 / 2) ** 2,
        },
        tolerance=2e-3,
    ),
    "6.2": Number(
        lambda: 0.9 * 0.1 / 0.005**2,
        slips={
            "Square the standard error.": lambda: 0.9 * 0.1 / 0.005,
            "Use the coverage that you expect, not the nominal one.": lambda: (
                0.95 * 0.05 / 0.005**2
            ),
            "The target is a standard error, so 1.96 is not needed.": lambda: (
                0.9 * 0.1 * (1.96 / 0.005) ** 2
            ),
        },
    ),
    "6.3": Number(
        lambda: _rejections(5, null=5),
        slips={
            "That is how often the mean is not rejected.": lambda: 1 - _rejections(5, null=5),
            "That is what the test promises. Simulate what Model 3 delivers.": lambda: 0.05,
            "The true λ is too large. A mean size is λ + 1.": lambda: _rejections(6, null=5),
            "The null's λ is too large. A mean size is λ + 1.": lambda: _rejections(5, null=6),
        },
        margin=0.03,
    ),
    "6.4": Number(
        lambda: _resampled(0.9) + 1,
        slips={
            "That is the interval for λ. The mean size is λ + 1.": lambda: _resampled(0.9),
            "That is a 95% interval. Set the level.": lambda: _resampled(0.95) + 1,
        },
        margin=0.035,
    ),
    "6.5": Choice(
        "C",
        wrong={
            "A": "What happened to Model 3's coverage as the surveys grew?",
            "B": "More resamples measure the scatter more exactly. Can they see bias?",
            "D": "Model 3 passed the same three checks on our data. Was it true?",
        },
    ),
    "6.H": Number(
        lambda: _scores(2, 0.7, 40)["rmse"],
        slips={
            "You used the mean size as λ. The mean size is λ + 1.": lambda: _scores(3, 0.7, 40)[
                "rmse"
            ],
            "Those are the biases. The RMSE also counts the scatter.": lambda: _scores(2, 0.7, 40)[
                "bias"
            ],
            "Give Model 1 first.": lambda: _scores(2, 0.7, 40)["rmse"][::-1],
        },
        margin=0.015,
    ),
}
