"""The sentences of the sections that support a report's answer, as plain paragraphs."""

import math
import re

import numpy as np

from analysis import FitError
from analysis.course.reports.describing import dispersion, guide
from analysis.course.reports.evidence import (
    FEW,
    LEVEL,
    NEGATIVE_BINOMIAL,
    POISSON,
    REPLICATES,
    SATURATING,
    Candidate,
    Evidence,
)
from analysis.course.reports.formats import number
from analysis.reading.problems import counted, listed, quoted

# The parts of a check's notes that a report must put in its own terms.
_ROW = re.compile(r"row (\d+) \(.*\), counting from 0")
_SHAPE = "compare observed with expected"
_SUBSAMPLE = "All checks but"


def data(evidence: Evidence) -> list[str]:
    """Describe the observations and where they came from."""
    source, counts = evidence.source, evidence.tally["count"]
    noun = "group size" if evidence.kind == "schools" else "count"
    sheet = f", sheet {quoted(source.sheet)}" if source.sheet else ""
    text = (
        f"The analysis uses {counted(evidence.n, noun)} from {quoted(source.column)} in "
        f"{quoted(source.file)}{sheet}."
    )
    if counts.nunique() > 1:
        text += f" They run from {counts.min():,} to {counts.max():,}"
        if source.effort:
            low, high = evidence.effort.min(), evidence.effort.max()
            text += f", with effort ({quoted(source.effort)}) from {number(low)} to {number(high)}."
        else:
            text += f", with a mean of {number(guide(evidence).mean)}."
        ratio = dispersion(evidence)
        text += (
            f" Their variance is {number(ratio)} times what a "
            f"{'shifted ' * evidence.shift}Poisson distribution would give."
        )
    return [text]


def fits(evidence: Evidence) -> list[str]:
    """Explain the estimates that lie on an edge, and the models that could not be fitted."""
    found = [
        f"{c.label} could not be fitted. {c.problem}" for c in evidence.candidates if c.problem
    ]
    if evidence.tally["count"].max() == evidence.shift:
        return [
            *found,
            f"Every model puts the mean at {evidence.shift}, the least it can be. The data then "
            "say nothing about any other parameter.",
        ]
    edges = [
        ("k", math.inf, "k is infinite", "the data vary no more than a Poisson allows"),
        ("k", 0, "k is 0", "the model is as skewed as it can be, and the data ask for more"),
        ("beta", 0, "β is 0", "the best fit is the same as proportional detection"),
        ("beta", math.inf, "β is infinite", "the best fit is the same as no size bias"),
    ]
    for name, edge, state, meaning in edges:
        at_edge = [each for each in evidence.candidates if each.estimate.get(name) == edge]
        if at_edge:
            found.append(f"For {name_models(evidence, at_edge)}, {state}: {meaning}.")
    loose = [c for c in evidence.candidates if c.fit and c.fit.status == "unidentified"]
    if loose:
        found.append(
            f"For {name_models(evidence, loose)}, several combinations of the parameters fit "
            "equally well. Use the interval, and not the estimate."
        )
    return found


def checks(evidence: Evidence) -> list[str]:
    """Say which models pass the fit check, and what is wrong with the best of the others."""
    checked = [each for each in evidence.ranked if each.check]
    failed = [each for each in evidence.candidates if each.fails]
    found = []
    if checked and (classes := checked[0].check.table().index.name):
        thirds = ", and by whether its fitted mean is in the low, middle or high third"
        found.append(
            "A count's distribution depends on its effort. So, to judge the shape, each count is "
            "classed by the percentile at which it falls in its own distribution"
            f"{thirds * ('mean' in classes)}. If the model is right, the classes are about equally "
            "full."
        )
    if unchecked := [each for each in evidence.candidates if each.fit and not each.check]:
        names = name_models(evidence, unchecked) if checked else "any model"
        found.append(f"The data are too few or too alike to check {names}.")
    if checked and not failed and not evidence.too_narrow:
        found.append(
            f"{'Every other' if unchecked else 'Every'} model passes. That shows no sign of "
            "misfit; it does not show that a model is true."
        )
    if failed:
        one = len(failed) == 1
        names, best = name_models(evidence, failed), min(failed, key=evidence.ranked.index)
        which = "" if one else f"The best of them is {name_models(evidence, [best])}. "
        found.append(
            f"{names[0].upper()}{names[1:]} {'fails' if one else 'fail'} the check, so do not "
            f"quote {'its interval' if one else 'their intervals'}. {which}"
            + what_failed(evidence, best)
        )
    if evidence.too_narrow:
        found.append(
            f"The check alone does not rule out {name_models(evidence, evidence.too_narrow)}, "
            "but a likelihood ratio test against the negative binomial finds extra variation. A "
            "Poisson interval would be too narrow, and is not quoted."
        )
    if marginal := [each for each in checked if abs(each.check.pvalue - LEVEL) < 0.015]:
        found.append(
            f"The verdict on {name_models(evidence, marginal)} is a close one: another set of "
            "simulations could reverse it."
        )
    notes = checked[0].check.notes if checked else ()
    return found + [note.replace("rows", "counts") for note in notes if note.startswith(_SUBSAMPLE)]


def what_failed(evidence: Evidence, candidate: Candidate) -> str:
    """Give a failed check's notes. Its rows are the tally's, so name the value instead."""

    def value(found: re.Match[str]) -> str:
        row = int(found[1])
        noun = "group" if evidence.kind == "schools" else "count"
        effort = f" with an effort of {number(evidence.effort[row])}" * ("effort" in evidence.tally)
        return f"a {noun} of {evidence.tally['count'].iloc[row]:,}{effort}"

    text = " ".join(note for note in candidate.check.notes if not note.startswith(_SUBSAMPLE))
    return _ROW.sub(value, text).replace(_SHAPE, _worst_class(evidence, candidate))


def comparison(evidence: Evidence) -> list[str]:
    """Say what AIC does and does not settle."""
    if len(evidence.ranked) < 2:
        return ["There are not enough fitted models to compare."]
    best, *others = evidence.ranked
    close = [each for each in others if each.aic - best.aic <= 2.005]
    text = f"The lowest AIC belongs to {name_models(evidence, [best])}"
    if len(close) > 1:
        text += f", but {len(close)} others are within 2."
    elif close:
        text += f", but {name_models(evidence, close)} is within 2."
    else:
        text += f", by {number(others[0].aic - best.aic, 1)}."
    if best.fails:
        text += (
            " Even the best model fails its fit check: AIC only ranks the models that it is given."
        )
    if evidence.kind == "schools":
        text += (
            " Trust AIC on the choice between Poisson and negative binomial, but not on "
            "detection: a difference between those assumptions may only mean that one bends the "
            "curve into a handier shape."
        )
    return [text]


def profiles(evidence: Evidence) -> list[str]:
    """Read the profile curves."""
    if not evidence.quoted:
        return ["No profile is drawn, because an interval from a model that does not fit misleads."]
    text = (
        "A profile shows how much worse the best possible fit becomes as the mean is moved away "
        "from its estimate. The 95% interval holds every mean whose deviance is under 3.84."
    )
    if any(each.upper == math.inf for each in evidence.quoted):
        text += " Where a curve never climbs back to that line, the data set no upper limit."
    saturating = evidence.headlines.get(SATURATING)
    if saturating and saturating.fit:
        try:
            unbounded = tuple(saturating.fit.interval("beta")) == (0, math.inf)
        except FitError:
            return [text]
        text += (
            " The data exclude no value of β, from 0 to ∞, so the interval under saturating "
            "detection allows for any degree of size bias between the other two."
            if unbounded
            else " The interval under saturating detection leaves out some degrees of size bias. "
            "It does so only on the strength of the distribution assumed for true sizes."
        )
    return [text]


def test(evidence: Evidence) -> list[str]:
    """Say which of the test's p-values are less exact than they look."""
    if not (rough := [each for each in evidence.quoted if each.test and each.test.notes]):
        return []
    return [
        f"For {name_models(evidence, rough)}, a parameter is at the edge of its range or is "
        "undetermined, so p is only approximate."
    ]


def methods(evidence: Evidence) -> list[str]:
    """State the rules by which the results were checked and chosen."""
    tests = " The mean was tested by likelihood ratio, against χ² with 1 degree of freedom."
    tests *= any(each.test for each in evidence.quoted)
    per_effort = "effort" in evidence.tally
    classes = "classes of percentile" if per_effort else "pooled classes"
    looks = [
        "the variance",
        "the most extreme value",
        f"the shape (Pearson's statistic on {classes})",
        "the skewness",
        *["the number of zeros"] * (evidence.kind == "counts"),
        *["any pattern or change of spread along effort"] * per_effort,
    ]
    found = [
        "Models were fitted by maximum likelihood, treating the observations as independent. "
        f"Their intervals are 95% profile likelihood intervals.{tests}",
        f"Each fit was checked against {REPLICATES} surveys simulated from it, allowing for the "
        f"parameters having been estimated. The check looks at {listed(looks)}. Its p is the "
        "share of surveys whose smallest p-value among these is as small as the data's. A model "
        f"fails at p ≤ {LEVEL}, as a true one will by chance about one time in twenty.",
        f"{'Under each assumption the' if evidence.kind == 'schools' else 'The'} answer quotes "
        "the Poisson, unless it fails its check or a likelihood ratio test finds extra variation "
        f"(one-sided p < {LEVEL}). Then it quotes the negative binomial, if that passes. With "
        f"fewer than {FEW} observations the negative binomial comes first, because so few cannot "
        "rule out extra variation.",
    ]
    if not all(evidence.headlines.values()):
        harmonic = (
            " The harmonic mean is that ratio with each group weighted by 1 / size, which undoes "
            "proportional detection."
        )
        found.append(
            f"Where no model fits, the mean is a ratio of totals.{harmonic * evidence.shift} A "
            "rough interval is a t interval on the log scale, from the ratio's standard error. It "
            f"is given for {FEW} or more observations that vary and show no sign of dependence, "
            "and tends to be too narrow if a few of them dominate the totals."
        )
    return found


def name_models(evidence: Evidence, some: list[Candidate]) -> str:
    """Name models in a sentence, as briefly as they can be."""
    if len(some) == len(evidence.candidates):
        return "both models" if len(some) == 2 else "all six models"
    parts = []
    for family in (POISSON, NEGATIVE_BINOMIAL):
        under = [each.assumption for each in some if each.family == family]
        if len(under) == 3:
            parts.append(f"all three {family} models")
        elif under:
            detail = f" with {' or '.join(map(str, under))}" if under[0] else ""
            parts.append(f"the {family}{' models' * (len(under) > 1)}{detail}")
    return listed(parts)


def _worst_class(evidence: Evidence, candidate: Candidate) -> str:
    table = candidate.check.table()
    observed, expected = table["observed"], table["expected"]
    worst = ((np.sqrt(observed) - np.sqrt(expected)) ** 2).idxmax()
    what = f"groups of size {worst}" if evidence.kind == "schools" else f"counts of {worst}"
    if table.index.name:
        what = f"counts in the class {quoted(worst)}"
    return (
        f"the model expects {number(expected[worst], 0 if expected[worst] > 10 else 1)} {what}, "
        f"where the data have {observed[worst]:,.0f}"
    )
