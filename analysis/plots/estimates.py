"""Estimates and their uncertainty: intervals side by side, and simulated distributions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from analysis import Model
from analysis.inference.errors import brief
from analysis.inference.simulation.bootstrapping import Bootstrap
from analysis.inference.simulation.studies import Study
from analysis.plots.style import (
    GREY,
    INK,
    axes_or_new,
    distinct_style,
    label_of,
    legend_above,
    literal,
    model_named_in,
    plain_log_ticks,
    require,
    style_of,
    symbol,
)


@brief
def intervals(
    rows: Mapping[str, Sequence[float]],
    references: Mapping[str, float] | None = None,
    xlabel: str = "",
    *,
    models: Sequence[Model | str | None] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot estimates and their intervals, one above another.

    Parameters
    ----------
    rows : mapping
        For each label, ``(estimate, lower, upper)``. An infinite end is drawn as an arrow.
    references : mapping, optional
        For each label, a value to mark with a vertical line.
    xlabel : str
        What is estimated.
    models : sequence of Model, optional
        Whose colour and marker each row takes. By default, the model that its label names.
    ax : Axes, optional
        Where to draw.
    """
    if not isinstance(rows, Mapping) or any(np.shape(row) != (3,) for row in rows.values()):
        raise ValueError("Give the rows as a dict, such as {'Poisson': (estimate, lower, upper)}.")
    references = references or {}
    numbers = np.r_[np.ravel(list(rows.values())), list(references.values())]
    finite = numbers[np.isfinite(numbers)] if np.isfinite(numbers).any() else np.zeros(1)
    margin = 0.12 * (np.ptp(finite) or 1)
    limits = finite.min() - margin, finite.max() + margin
    models = models or [model_named_in(str(label)) for label in rows]

    ax = axes_or_new(ax, height=1.2 + 0.42 * len(rows))
    for y, (row, model) in enumerate(zip(rows.values(), models, strict=True)):
        style = style_of(model) if model else {"color": INK, "marker": "o"}
        ax.plot(np.clip(row[1:], *limits), [y, y], color=style["color"], gid="interval")
        for value, marker in zip(row, [style["marker"], "|", "|"], strict=True):
            marker = {np.inf: ">", -np.inf: "<"}.get(value, marker)
            ax.plot(np.clip(value, *limits), y, marker, color=style["color"], ms=8, clip_on=False)
        if np.isnan(row[1:]).all():
            at = np.clip(np.nan_to_num(row[0], nan=limits[0]), *limits)
            note = ax.annotate("no interval", (at, y), (9, -3), textcoords="offset points")
            note.set(color=GREY, backgroundcolor="white")
    for (label, value), line in zip(references.items(), cycle(["--", ":", "-."])):
        ax.axvline(value, color=GREY, linestyle=line, lw=1.3, zorder=1, label=literal(label))
    ax.set_yticks(range(len(rows)), [literal(label) for label in rows])
    ax.set(xlabel=literal(symbol(xlabel)), xlim=limits, ylim=(len(rows) - 0.4, -0.6))
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    if references:
        legend_above(ax)
    return ax


@brief
def bootstrap(
    result: Bootstrap, name: str | None = None, level: float = 0.95, *, ax: Axes | None = None
) -> Axes:
    """Plot the bootstrap distribution of an estimate, with its percentile interval.

    Parameters
    ----------
    result : Bootstrap
        From ``fit.bootstrap()``.
    name : str, optional
        The parameter. By default, the first.
    level : float
        The interval's confidence level.
    ax : Axes, optional
        Where to draw.
    """
    require(result, Bootstrap, "plots.bootstrap takes the result of fit.bootstrap()")
    name = name or result.estimates.columns[0]
    ends = result.interval(name, level)
    values = result.estimates[name].to_numpy()
    log = _needs_log(values)
    density, edges, note = _distribution(values, log)

    ax = axes_or_new(ax)
    colour = style_of(result.model)["color"]
    ax.stairs(density, edges, fill=True, color=colour, alpha=0.35, label=f"Refits{note}")
    marks = [
        ("Estimate", [result.estimate[name]], "-"),
        (f"{100 * level:g}% interval", ends, "--"),
    ]
    for label, places, line in marks:
        text = " to ".join(f"{place:#.4g}".rstrip(".") for place in places).replace("inf", "∞")
        ax.plot([], [], line, color=INK, linewidth=1.3, label=f"{label}: {text}")
        for place in places:
            if np.isfinite(place) and (place > 0 or not log):
                ax.axvline(place, color=INK, linestyle=line, linewidth=1.3, gid=label)
    return _finish_distribution(ax, name, log)


@brief
def study(result: Study, parameter: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Plot the distribution of each candidate's estimates against the truth.

    Parameters
    ----------
    result : Study
        From ``study()``.
    parameter : str, optional
        By default, the first that was assessed.
    ax : Axes, optional
        Where to draw.
    """
    require(result, Study, "plots.study takes the result of study()")
    parameter = parameter or result.table().index[0][1]
    samples = {
        model: table[parameter].to_numpy()
        for model, table in result.estimates.items()
        if parameter in table and parameter in result.truth
    }
    if not samples:
        raise ValueError(f"No candidate shares a parameter {parameter!r} with the truth.")
    log = _needs_log(np.concatenate(list(samples.values())))

    ax = axes_or_new(ax)
    for model, values in samples.items():
        density, edges, note = _distribution(values, log)
        middles = np.sqrt(edges[1:] * edges[:-1]) if log else (edges[1:] + edges[:-1]) / 2
        style, label = distinct_style(ax, model), literal(label_of(model) + note)
        ax.plot(middles, density, markevery=4, markerfacecolor="white", label=label, **style)
        ax.fill_between(middles, density, color=style["color"], alpha=0.08, linewidth=0)
    truth = result.truth[parameter]
    ax.axvline(truth, color=INK, linewidth=1.3, label=f"Truth: {truth:g}", gid="truth")
    return _finish_distribution(ax, parameter, log)


def _needs_log(values: np.ndarray) -> bool:
    """Tell whether positive estimates have so long a tail that a linear axis would hide them."""
    inside = values[np.isfinite(values) & (values != 0)]
    return bool(
        inside.size and inside.min() > 0 and np.quantile(inside, 0.99) > 8 * np.median(inside)
    )


def _distribution(values: np.ndarray, log: bool) -> tuple[np.ndarray, np.ndarray, str]:
    """Bin estimates. Return densities, edges and a note of the shares that are not drawn."""
    values = values[~np.isnan(values)]
    inside = values[np.isfinite(values) & (values != 0)]
    aside = {"at −∞": values == -np.inf, "at 0": values == 0, "at ∞": values == np.inf}
    counts = {where: np.sum(found) for where, found in aside.items()}
    density, edges = np.zeros(1), np.array([0.0, 1.0])
    if inside.size:
        scaled = np.log10(inside) if log else inside
        low, high = np.quantile(scaled, [0.01, 0.99], method="nearest")
        near = scaled[(scaled >= low - (high - low)) & (scaled <= high + (high - low))]
        counts["off the axis"] = scaled.size - near.size
        edges = _edges(near)
        density = np.histogram(near, edges)[0] / np.diff(edges) / values.size
    notes = [f"{100 * n / values.size:.3g}% {where}" for where, n in counts.items() if n]
    return density, 10**edges if log else edges, f" ({', '.join(notes)})" if notes else ""


def _edges(values: np.ndarray) -> np.ndarray:
    """Choose bins. Estimates from counts fall on a lattice, which even bins turn into a comb."""
    bins = int(np.clip(1.5 * np.cbrt(values.size), 8, 40))
    ordered = np.sort(values)
    lattice = ordered[np.r_[True, np.diff(ordered) > 1e-5 * np.ptp(values)]]
    if not 1 < lattice.size < min(values.size / 4, 500):
        return np.histogram_bin_edges(values, bins)
    gaps = np.diff(lattice)
    between = np.r_[lattice[0] - gaps[0] / 2, lattice[:-1] + gaps / 2]
    return np.r_[between[:: -(-lattice.size // bins)], lattice[-1] + gaps[-1] / 2]


def _finish_distribution(ax: Axes, name: str, log: bool) -> Axes:
    ax.set(xlabel=f"Estimate of {symbol(name)}", ylabel="Density", ylim=(0, None))
    if log:
        ax.set(xscale="log", ylabel="Density (per tenfold step)")
        plain_log_ticks(ax.xaxis)
    legend_above(ax)
    return ax
