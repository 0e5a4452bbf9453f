"""Display the sections of a report in a notebook: its sentences, tables and figures."""

import math

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.ticker import MaxNLocator

from analysis import FitError, compare, plots
from analysis.course.figures import show
from analysis.course.reports import details
from analysis.course.reports.answer import advice, estimates, headline, quantity, verdict
from analysis.course.reports.cautions import cautions
from analysis.course.reports.describing import guide
from analysis.course.reports.display import say, show_table
from analysis.course.reports.evidence import SATURATING, Candidate, Evidence
from analysis.course.reports.formats import (
    estimate_and_ends,
    number,
    p_equals,
    p_value,
    with_interval,
)
from analysis.plots.style import legend_above, symbol


def answer(evidence: Evidence) -> None:
    """Show the estimate, how to use it, and what to beware of."""
    say([headline(evidence)], "**{}**")
    say(estimates(evidence), "- {}")
    say(advice(evidence) + verdict(evidence))
    say(cautions(evidence), "**Caution.** {}")
    if evidence.source.changes:
        say(["Some rows were left out or changed; the next section lists them."])
    if evidence.kind == "schools":
        _draw_means(evidence)


def data(evidence: Evidence) -> None:
    """Show what was read, and what was left out."""
    say(details.data(evidence))
    say([*evidence.source.notes, *evidence.source.changes], "- {}")


def fits(evidence: Evidence) -> None:
    """Show each model's estimates, and its curve over the histogram."""
    fitted = [each for each in evidence.candidates if each.fit]
    rows = []
    for each in fitted:
        mean, lower, upper = estimate_and_ends(each.mean, each.lower, each.upper)
        others = list(each.estimate.items())[1:]
        shape = ", ".join(f"{symbol(name)} = {number(value)}" for name, value in others)
        if (each.fit and each.fit.status == "unidentified") or each.mean == evidence.shift:
            shape = "undetermined" if others else ""
        p = f" ({p_equals(each.check.pvalue)})" if each.check else ""
        outcome = "too narrow" if each in evidence.too_narrow else _outcome(each) + p
        rows.append([each.label, mean, f"{lower} to {upper}", shape, outcome])
    show_table(rows, ["Model", "Mean", "95% interval", "Also fitted", "Fit check"])
    say(details.fits(evidence))
    _draw_fits(evidence, fitted)


def checks(evidence: Evidence) -> None:
    """Show which models could have produced the data."""
    say(details.checks(evidence))
    checked = [each for each in evidence.candidates if each.check]
    if checked:
        best = min(checked, key=lambda c: (c not in evidence.quoted, evidence.ranked.index(c)))
        ax = plots.goodness_of_fit(best.check, xlabel=_values(evidence))
        if classes := best.check.table().index.name:
            ax.set_xlabel(classes.capitalize())
        ax.lines[0].set_label("Expected")
        legend_above(ax)
        show(
            f"{best.label}: observed and expected frequencies, in the classes that the check "
            f"uses. This model {_outcome(best)}.",
            alt=f"Bars of observed frequencies, and a line of expected ones that "
            f"{'departs from' if best.fails else 'follows'} them.",
        )


def comparison(evidence: Evidence) -> None:
    """Show the models ranked by AIC."""
    say(details.comparison(evidence))
    if len(evidence.ranked) > 1:
        table = compare({each.label: each.fit for each in evidence.ranked if each.fit})
        digits = {"parameters": 0, "loglik": 1, "aic": 1, "delta": 1, "weight": 2}
        show_table(
            [
                [c.label, *(number(table.at[c.label, name], n) for name, n in digits.items())]
                for c in evidence.ranked
            ],
            ["Model", "Parameters", "Log-likelihood", "AIC", "ΔAIC", "Weight"],
        )


def profiles(evidence: Evidence) -> None:
    """Show the profile likelihood of the mean, for each model that the answer quotes."""
    say(details.profiles(evidence))
    if not evidence.quoted:
        return
    ax, shift = plt.subplots(figsize=(6.4, 3.6), layout="constrained")[1], evidence.shift
    for each in evidence.quoted:
        assert each.fit
        try:
            profile = each.fit.profile(each.model.parameters[0], _means_to_try(each, evidence))
            plots.profile(profile, label=each.label, log=False, ax=ax)
        except FitError as error:
            say([f"{each.label}: the profile could not be traced. {error}"])
    # The curves are in the models' own parameter, which is the mean less the shift.
    low, high = ax.get_xlim()
    ticks = MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(low + shift, high + shift)
    ticks = [tick for tick in ticks if max(low, 0) <= tick - shift <= high]
    ax.set_xticks([tick - shift for tick in ticks], [f"{tick:,.8g}" for tick in ticks])
    per_effort = "effort" in evidence.tally
    ax.set_xlabel("Mean per unit of effort" if per_effort else quantity(evidence).capitalize())
    show(
        "Profile likelihood of the mean. Vertical lines mark the ends of the 95% interval.",
        alt=" ".join(f"{c.label}: lowest at {with_interval(c)}." for c in evidence.quoted),
    )


def test(evidence: Evidence) -> None:
    """Show the test of the null mean, under each model that the answer quotes."""
    say(verdict(evidence) or ["No test was asked for. To have one, set null_mean above."])
    show_table(
        [
            [each.label, number(each.test.statistic, 2), p_value(each.test.pvalue)]
            for each in evidence.quoted
            if each.test
        ],
        ["Model", "Likelihood ratio statistic", "p"],
    )
    say(details.test(evidence))


def methods(evidence: Evidence) -> None:
    """Show how the models were fitted, checked and chosen."""
    say(details.methods(evidence))


def _draw_means(evidence: Evidence) -> None:
    rows = {
        f"{name}{'' if each else ' (no model)'}".capitalize(): each or guide(evidence, name)
        for name, each in evidence.headlines.items()
        if each or name != SATURATING
    }
    references = {"Mean of the groups seen": guide(evidence).mean}
    if evidence.null_mean:
        references["Null mean"] = evidence.null_mean
    plots.intervals(
        {name: (each.mean, each.lower, each.upper) for name, each in rows.items()},
        references,
        "True mean group size (animals)",
        models=[each.model if isinstance(each, Candidate) else None for each in rows.values()],
    )
    show(
        "The true mean by assumption about detection, with 95% intervals.",
        alt=" ".join(f"{name}: {with_interval(each)}." for name, each in rows.items()),
    )


def _draw_fits(evidence: Evidence, fitted: list[Candidate]) -> None:
    tally = evidence.tally
    # One panel for each distribution if there are six curves; otherwise one for all.
    groups = {"": fitted}
    if evidence.kind == "schools" and fitted:
        groups = {c.family: [d for d in fitted if d.family == c.family] for c in fitted}
    size = (6.4, 3.2 if len(groups) == 1 else 5.4)
    panels = plt.subplots(len(groups), figsize=size, layout="constrained", squeeze=False)[1]
    for ax, (family, group) in zip(panels.flat, groups.items(), strict=True):
        plots.histogram(
            tally["count"],
            [each.fit for each in group if each.fit],
            weights=tally["frequency"],
            xlabel=_values(evidence),
            labels=[each.assumption or each.label for each in group],
            ax=ax,
        )
        title = family[:1].upper() + family[1:]
        ax.legend(title=title, alignment="left", loc="upper left", bbox_to_anchor=(1, 1))
    show(
        "The data (bars) and the frequencies that each model expects (lines).",
        alt=f"Histogram of {evidence.n:,} values from {tally['count'].min():,} to "
        f"{tally['count'].max():,}, with {len(fitted)} fitted curves.",
    )


def _values(evidence: Evidence) -> str:
    return "Group size" if evidence.kind == "schools" else "Count"


def _outcome(candidate: Candidate) -> str:
    return "fails" if candidate.fails else "passes" if candidate.check else "too few data"


def _means_to_try(candidate: Candidate, evidence: Evidence) -> np.ndarray:
    """Span the interval and a little more, in the model's own parameter."""
    # Each step is a refit; and where that is slow, the curve is a plain parabola.
    shift, steps = evidence.shift, 18 if len(evidence.tally) < 100_000 else 6
    middle, lower, upper = (v - shift for v in (candidate.mean, candidate.lower, candidate.upper))
    upper = min(upper, 20 * middle or (upper if upper < math.inf else 1))
    left = np.linspace(max(0, middle - 1.6 * (middle - lower)), middle, steps)
    right = middle + 1.6 * (upper - middle) * np.linspace(0, 1, steps) ** 1.3
    return np.unique(np.r_[left, right])
