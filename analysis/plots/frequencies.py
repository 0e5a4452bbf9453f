"""How often each value is seen, and how often a model expects it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import cycle, pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from analysis import Fit, models
from analysis.inference.errors import brief
from analysis.inference.simulation.goodness import GoodnessOfFit
from analysis.plots.style import (
    INK,
    PALE,
    axes_or_new,
    distinct_style,
    label_of,
    legend_above,
    literal,
    require,
)

MOST_BARS = 40
MOST_TERMS = 2_000_000  # evaluations of a model for one curve
_WHOLE_TICKS: dict[str, Any] = {"integer": True, "steps": [1, 2, 5, 10], "min_n_ticks": 1}


@brief
def histogram(
    data: ArrayLike,
    fits: Iterable[Fit] = (),
    weights: ArrayLike | None = None,
    xlabel: str | None = None,
    labels: Sequence[str] | None = None,
    *,
    ylabel: str = "Frequency",
    ax: Axes | None = None,
) -> Axes:
    """Plot a histogram, and over it the frequencies that each fit expects.

    Whole numbers get a bar each, or are pooled into classes if they range widely; the classes
    double in width if there is a long tail. Other data get a smooth curve. A fit with covariates
    is averaged over its rows, or over an even spread of them if there are very many.

    Parameters
    ----------
    data : array_like
        The observations.
    fits : iterable of Fit
        Fits to draw over the bars.
    weights : array_like, optional
        How many times each observation occurred.
    xlabel, ylabel : str, optional
        Axis labels. The default ``xlabel`` is the name of ``data``.
    labels : sequence of str, optional
        The fits' names in the legend. By default, their models'.
    ax : Axes, optional
        Where to draw.
    """
    if isinstance(data, Fit):
        raise TypeError("The data come first, as in plots.histogram(counts, [fit]).")
    require(fits, Iterable, "Give the fits in a list, as in plots.histogram(counts, [fit])")
    values, fits = np.asarray(data, dtype=float), list(fits)
    for fit in fits:
        require(fit, Fit, "Each curve needs the result of fit(model, data)")
    if values.ndim != 1 or not values.size or not np.isfinite(values).all():
        raise ValueError("A histogram needs one column of numbers, none missing or infinite.")
    labels = [label_of(fit.model) for fit in fits] if labels is None else labels
    if len(labels) != len(fits):
        raise ValueError(f"There are {len(fits)} fits but {len(labels)} labels.")
    counts = np.ones(values.size) if weights is None else np.asarray(weights, dtype=float)
    xlabel = xlabel or getattr(data, "name", None) or "Value"

    whole = bool((values % 1 == 0).all() and np.ptp(values) <= MOST_TERMS)
    edges = _classes(values, counts) if whole else _bins(values, counts)
    observed, widths = np.histogram(values, edges, weights=counts)[0], np.diff(edges)
    doubling = whole and np.ptp(widths) > 0
    middles = np.arange(widths.size) if doubling else edges[:-1] + (widths - whole) / 2

    ax = axes_or_new(ax, height=3.4 + 0.6 * doubling + 0.6 * (len(fits) > 3))
    ax.bar(middles, observed, 0.9 * (1 if doubling else widths), color=PALE, label="Observed")
    for fit, label in zip(fits, labels, strict=True):
        style = distinct_style(ax, fit.model)
        if whole:
            each = _density(fit, np.arange(edges[0], edges[-1]))
            x, share = middles, np.add.reduceat(each, (edges[:-1] - edges[0]).astype(int))
        else:
            x = np.linspace(edges[0], edges[-1], 300)
            share, style["marker"] = _density(fit, x) * widths[0], ""
        ax.plot(x, counts.sum() * share, label=literal(label), lw=1.6, mfc="none", **style)

    if doubling:
        spans = [(f"{low:,.0f}", f"{high - 1:,.0f}") for low, high in pairwise(edges)]
        _label_classes(ax, [low if low == high else f"{low}–{high}" for low, high in spans])
        xlabel = f"{xlabel} (classes double in width)"
    elif whole:
        ax.xaxis.set_major_locator(MaxNLocator(14 if edges[-1] < 100 else "auto", **_WHOLE_TICKS))
    ax.yaxis.set_major_locator(MaxNLocator(6, **_WHOLE_TICKS))
    ax.set(xlabel=literal(xlabel), ylabel=literal(ylabel))
    ax.set_ylim(0, min(ax.get_ylim()[1], 2 * observed.max()))  # A bad fit may not dwarf the data.
    ax.set_xmargin(max(0.03, 1 - observed.size / 5))
    if fits:
        legend_above(ax)
    return ax


@brief
def goodness_of_fit(
    result: GoodnessOfFit, xlabel: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Plot the observed frequency of each class against the frequency that the fit expects.

    Parameters
    ----------
    result : GoodnessOfFit
        From ``fit.goodness_of_fit()``.
    xlabel : str, optional
        By default, the name of the response.
    ax : Axes, optional
        Where to draw.
    """
    require(result, GoodnessOfFit, "plots.goodness_of_fit takes fit.goodness_of_fit()'s result")
    table, model = result.table(), result.model
    ax, places = axes_or_new(ax), np.arange(len(table))
    ax.bar(places, table["observed"], 0.9, color=PALE, label="Observed")
    label = literal(f"Expected ({label_of(model)})")
    ax.plot(places, table["expected"], label=label, linewidth=1.6, **distinct_style(ax, model))
    _label_classes(ax, [str(name) for name in table.index])
    name = xlabel or model.response
    ax.set(
        xlabel=literal(f"{name}: {table.index.name}" if table.index.name else name),
        ylabel="Frequency",
    )
    if table["observed"].max() > 15 * table["observed"].median():  # One class would dwarf the rest.
        ax.set_yscale("function", functions=(lambda y: np.sqrt(np.maximum(y, 0)), np.square))
        steps = np.sqrt(table["observed"].max()) * np.array([0, 0.1, 0.25, 0.5, 0.75, 1])
        ax.set_yticks(np.unique([round(float(f"{step**2:.0e}")) for step in steps]))
        ax.set(ylabel="Frequency (square-root scale)", ylim=(0, None))
    legend_above(ax)
    return ax


@brief
def detection_curves(betas: Iterable[float], largest: int = 15, *, ax: Axes | None = None) -> Axes:
    """Plot the probability of detecting a school against its size.

    Parameters
    ----------
    betas : iterable of float
        One curve is drawn for each β.
    largest : int
        The largest size shown.
    ax : Axes, optional
        Where to draw.
    """
    require(betas, Iterable, "Give the values of β in a list, such as [0.2]")
    ax, sizes = axes_or_new(ax), np.arange(1, largest + 1)
    for beta, line in zip(betas, cycle(["o-", "s--", "^:", "D-."])):
        label = f"β = {beta:g}".replace("inf", "∞")
        chance = models.detection_probability(sizes, beta)
        ax.plot(sizes, chance, line, color=INK, linewidth=1.4, markersize=4.5, label=label)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    ax.set(xlabel="School size (animals)", ylabel="Probability of detection", ylim=(0, 1.04))
    legend_above(ax)
    return ax


def _classes(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Choose classes of whole numbers: each runs from one edge up to, but not with, the next."""
    low, high = values.min(), values.max()
    if 1 < low <= high / 3 and high <= MOST_BARS:
        low = 1  # Small values that were never seen are evidence too.
    if high - low < MOST_BARS:
        return np.arange(low, high + 2)
    if low >= 0 and counts[values < low + (high - low) / 20].sum() > counts.sum() / 2:
        edges = np.r_[0, 2 ** np.arange(int(high).bit_length() + 1)]
        return edges[int(low).bit_length() :].astype(float)
    width = np.ceil((high - low + 1) / _bar_count(counts))
    return np.arange(low, high + width + 1, width)


def _bins(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return np.histogram_bin_edges(values, _bar_count(counts))


def _bar_count(counts: np.ndarray) -> int:
    return int(np.clip(2.5 * np.cbrt(counts.sum()), 6, MOST_BARS))


def _density(fit: Fit, values: np.ndarray) -> np.ndarray:
    """Evaluate the fitted density at the values, averaged over the rows' covariates."""
    covariates = {name: column for name, column in fit.data.items() if name != fit.model.response}
    most = int(np.clip(MOST_TERMS / values.size, 20, 300))
    rows, shares = _covariate_rows(list(covariates.values()), fit.weights, most)
    total = np.zeros(values.size)
    for row, share in zip(rows, shares, strict=True):
        columns = {name: np.full(values.size, column[row]) for name, column in covariates.items()}
        density = np.exp(fit.log_density({fit.model.response: values, **columns}))
        total += share * np.where(np.isnan(density), 0, density)  # NaN: outside the support
    return total


def _covariate_rows(
    columns: list[np.ndarray], weights: np.ndarray | None, most: int
) -> tuple[np.ndarray, np.ndarray]:
    """Pick a row for each distinct set of covariates, or ``most`` spread evenly among them."""
    if not columns:
        return np.zeros(1, int), np.ones(1)
    order = np.lexsort(columns)
    changes = [ordered[1:] != ordered[:-1] for ordered in (column[order] for column in columns)]
    starts = np.flatnonzero(np.r_[True, np.any(changes, axis=0)])
    weights = np.ones(order.size) if weights is None else weights[order]
    rows, shares = order[starts], np.add.reduceat(weights, starts) / weights.sum()
    if rows.size <= most:
        return rows, shares
    quantiles = np.searchsorted(shares.cumsum(), (np.arange(most) + 0.5) / most)
    return rows[quantiles], np.full(most, 1 / most)


def _label_classes(ax: Axes, labels: list[str]) -> None:
    """Name the bars at 0, 1, 2, ..., slanting and thinning the names if they would collide."""
    step = -(-len(labels) // 24)
    crowded = len(labels[::step]) * (max(map(len, labels)) + 1) > 70
    ax.set_xticks(range(0, len(labels), step), labels[::step])
    if crowded:
        for text in ax.get_xticklabels():
            text.set(rotation=40, horizontalalignment="right", rotation_mode="anchor")
