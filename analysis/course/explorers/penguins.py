"""An explorer for the regression of penguins' body mass on flipper length."""

import numpy as np
from matplotlib.collections import LineCollection

from analysis import datasets, fit, models
from analysis.course.explorers.exploring import explore, moving, two_panels
from analysis.plots.style import BLUE, GREY, INK, ORANGE


def line_and_residuals() -> None:
    """Explore how tilting a line changes its residuals and its likelihood."""
    penguins = datasets.adelie_penguins()
    x, y = penguins["flipper_length_mm"].to_numpy(), penguins["body_mass_g"].to_numpy()
    best = fit(models.normal_regression, {"x": x, "y": y}).estimate["b1"]
    slopes, ends = np.linspace(-3, 68, 100), np.array([x.min() - 1, x.max() + 1])

    def line(slope: float, at: np.ndarray) -> np.ndarray:
        return y.mean() + slope * (at - x.mean())

    def loglik(slope: float) -> float:
        sigma = np.std(y - line(slope, x))
        return models.normal_regression(
            x=x, y=y, b0=line(slope, np.zeros(1)), b1=slope, sigma=sigma
        ).sum()

    left, right = two_panels(left=0.115, gap=0.42)
    left.set(xlabel="Flipper length (mm)", ylabel="Body mass (g)", xlim=ends, ylim=(2400, 5100))
    right.set(xlabel="Slope (g per mm)", ylabel="Log-likelihood", xlim=slopes[[0, -1]])
    left.plot(x, y, "o", color=GREY, markersize=3, markeredgewidth=0)
    left.plot(ends, line(best, ends), "--", color=BLUE, linewidth=1.5, label="Best line")
    left.legend(loc="upper left", borderpad=0)
    right.plot(slopes, [loglik(slope) for slope in slopes], color=BLUE)
    right.axvline(best, linestyle="--", color=BLUE, linewidth=1.5)
    residuals = LineCollection([], color=ORANGE, linewidth=0.6, alpha=0.5, zorder=1)
    left.add_collection(residuals)
    (trial,) = left.plot([], [], color=INK)
    (dot,) = right.plot([], [], "o", color=ORANGE, markeredgecolor=INK, markersize=9)
    moving(residuals, trial, dot, left.title, right.title)

    def draw(slope: float) -> object:
        fitted = line(slope, x)
        trial.set_data(ends, line(slope, ends))
        residuals.set_segments(list(np.c_[x, y, x, fitted].reshape(-1, 2, 2)))
        dot.set_data([slope], [loglik(slope)])
        left.title.set_text(f"Sum of squares: {np.sum((y - fitted) ** 2) / 1e6:.1f} kg²")
        right.title.set_text("Log-likelihood: " + f"{loglik(slope):.1f}".replace("-", "−"))
        return left

    explore(
        draw,
        slope=sorted([*range(0, 70, 5), round(best, 1)]),
        start={"slope": 10},
        labels={"slope": "Slope (g per mm)"},
        caption="A trial line through the average penguin (solid), its residuals, and its "
        "log-likelihood (the dot), with σ at its best value for that line. The slope with the "
        "smallest sum of squared residuals (dashed) is also the one with the highest likelihood.",
        alt="Left: body mass against flipper length, with a vertical residual from each penguin "
        "to a trial line. Right: the log-likelihood against the slope, a hill that peaks at "
        f"{best:.1f} g per mm, with a dot at the trial line's slope.",
    )
