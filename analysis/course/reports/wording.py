"""The report's sentences, which follow the results. Each function returns plain paragraphs."""

import math

import numpy as np
from scipy.special import stdtrit

from analysis import FitError
from analysis.course.reports.evidence import (
    FEW,
    LEVEL,
    NEGATIVE_BINOMIAL,
    NO_BIAS,
    POISSON,
    PROPORTIONAL,
    REPLICATES,
    SATURATING,
    Candidate,
    Evidence,
    is_outdone,
)
from analysis.course.reports.formats import estimate_and_ends, number, p_equals, with_interval
from analysis.reading.problems import counted, listed, quoted

CONDITIONS = {
    NO_BIAS: "If groups of all sizes are equally easy to see",
    SATURATING: "If small groups are missed more often, by an unknown amount",
    PROPORTIONAL: "If the chance of seeing a group is proportional to its size",
}
MANY = 5_000  # with more observations, a fit check sees departures too small to matter


def quantity(evidence: Evidence) -> str:
    """Name what is being estimated."""
    if evidence.kind == "schools":
        return "true mean group size"
    effort = evidence.source.effort
    return f"mean count per unit of {quoted(effort)}" if effort else "mean count"


def headline(evidence: Evidence) -> str:
    """Give the answer in one sentence."""
    chosen, what = evidence.quoted, quantity(evidence)
    if not chosen:
        why = "fits these data" if evidence.ranked else "could be fitted to these data"
        return f"No model {why}, so this report gives no model's estimate of the {what}."
    if evidence.kind == "counts":
        return f"The {what} is estimated at {with_interval(chosen[0])}."
    if len(chosen) == 1:
        return (
            f"Only one assumption about detection, {chosen[0].assumption}, gives a model that "
            f"fits. Under it, the {what} is estimated at {with_interval(chosen[0])}."
        )
    low, high = (_mean(pick(chosen, key=lambda each: each.mean)) for pick in (min, max))
    span = f"are all {low}" if low == high else f"run from {low} to {high}"
    if len(chosen) < 3:
        return (
            f"Estimates of the {what} {span.replace('all', 'both')} under the two assumptions "
            "about detection that give a model that fits."
        )
    how = "however" if low == high else "depending on how"
    return f"Estimates of the {what} {span}, {how} much easier large groups are to see."


def estimates(evidence: Evidence) -> list[str]:
    """Give the mean under each assumption about detection; without a model, if none fits."""
    if evidence.kind == "counts":
        return []
    sizes, times = evidence.tally["count"], evidence.tally["frequency"]
    # Weighting each group by 1 / size undoes proportional detection, whatever the distribution.
    plain, harmonic = number(evidence.plain_mean), number(evidence.n / (times / sizes).sum())
    guides = {
        NO_BIAS: f"the average of the sizes, {plain}",
        SATURATING: f"somewhere from {harmonic} to {plain}" if plain != harmonic else plain,
        PROPORTIONAL: f"the harmonic mean of the sizes, {harmonic}",
    }
    return [
        f"{condition}: {with_interval(each)}, from the {each.family} model."
        if (each := evidence.headlines[assumption])
        else f"{condition}: no model fits. A rough guide is {guides[assumption]}."
        for assumption, condition in CONDITIONS.items()
    ]


def advice(evidence: Evidence) -> list[str]:
    """Say how to use the answer, or what to do in the absence of one."""
    chosen, plain = evidence.quoted, _plain_mean(evidence)
    if not chosen and evidence.kind == "counts":
        return [
            f"Without any model, the total count divided by the {_total_effort(evidence)} is "
            f"{plain}. That remains a fair summary if the counts are independent and "
            "representative. The report's section on goodness of fit shows where the models go "
            "wrong."
        ]
    if not chosen:
        return [
            "The rough guides need no model, but they are descriptions without intervals. The "
            "report's section on goodness of fit shows where the models go wrong."
        ]
    if evidence.kind == "counts":
        return [f"This comes from the {chosen[0].family} model, {_why_chosen(evidence)}."]
    if evidence.tally["count"].max() == 1:
        return []
    return [
        f"The groups seen average {number(evidence.plain_mean)}. Sizes alone can barely tell "
        "these assumptions apart, so choose among them from what you know of the survey, and not "
        "by AIC. If every group was found, as in a census, the first applies. If you cannot say, "
        + ("report all three." if len(chosen) == 3 else "report that the answer depends on it.")
    ]


def verdict(evidence: Evidence) -> list[str]:
    """Give the outcome of the test, if one was asked for."""
    if evidence.null_mean is None:
        return []
    null = f"A {quantity(evidence)} of {evidence.null_mean:g}"
    tested = [each for each in evidence.quoted if each.test]
    if not tested:
        why = "the search failed there" if evidence.quoted else "a test needs a model that fits"
        return [f"{null} was not tested, because {why}."]

    def outcome(rejected: bool) -> str:
        return listed(
            f"under {each.assumption or f'the {each.family}'} ({p_equals(each.test.pvalue)})"
            for each in tested
            if (each.test.pvalue < LEVEL) == rejected
        )

    rejected, kept = outcome(True), outcome(False).replace(" and ", " or ")
    untested = [str(name) for name, each in evidence.headlines.items() if each not in tested]
    scope = f" It could not be tested under {' or '.join(untested)}." if untested else ""
    if rejected and kept:
        return [
            f"{null} is rejected {rejected}, but not {kept}. The conclusion depends on what you "
            "assume about detection."
        ]
    if kept:
        return [f"{null} is not rejected {kept}. That does not show it to be true."]
    sides = {"lower" if each.mean < evidence.null_mean else "higher" for each in tested}
    if len(sides) > 1:
        return [f"{null} is rejected {rejected}, but in opposite directions, so it stays possible."]
    return [f"{null} is rejected {rejected}: the data point to a {sides.pop()} mean.{scope}"]


def cautions(evidence: Evidence) -> list[str]:
    """List what a reader must know before quoting the answer."""
    found, counts, n = [], evidence.tally["count"], evidence.n
    if n < FEW:
        found.append(
            f"With only {counted(n, 'observation')}, the fit check can detect little, and "
            "intervals and p-values are rough."
        )
    elif unchecked := [each for each in evidence.quoted if not each.check]:
        found.append(
            f"The values fall in too few classes to check {_names(evidence, unchecked)}, so the "
            "answer takes the shape of the distribution on trust."
        )
    if any(each.upper > 10 * each.mean > 0 for each in evidence.quoted):
        found.append(
            "The true mean could be more than ten times the estimate: these data cannot rule "
            "out rare, very large values."
        )
    if n > 1 and counts.nunique() == 1:
        found.append(
            f"Every value is {counts.iloc[0]:,}, so the data say nothing about how values vary. "
            "Check that this is the right column."
        )
    elif evidence.kind == "counts" and counts.min() > 0 and _expected_least(evidence) >= 5:
        found.append(
            "There are no zeros, though counts like these should include some. If nothing was "
            "written down when nothing was seen, this is the mean where animals were present, "
            "and the overall mean is lower."
        )
    if correlation := evidence.source.serial_correlation:
        found.append(
            f"Neighbouring rows of the file are alike (rank correlation {correlation:.2f}). If "
            "they are neighbours in time or space, the observations are not independent, and "
            "every interval here is too narrow."
        )
    if evidence.kind == "schools" and counts.max() > 1:
        edge = [str(each.assumption) for each in evidence.quoted if each.lower <= 1]
        if edge:
            found.append(
                f"Under {listed(edge)} the interval reaches down to 1: the data cannot rule out "
                "a multitude of unseen single animals. Read that mean as an upper limit at best."
            )
    return found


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
            text += f", with a mean of {number(evidence.plain_mean)}."
        ratio = _dispersion(evidence)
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
            found.append(f"For {_names(evidence, at_edge)}, {state}: {meaning}.")
    loose = [c for c in evidence.candidates if c.fit and c.fit.status == "unidentified"]
    if loose:
        found.append(
            f"For {_names(evidence, loose)}, several combinations of the parameters fit equally "
            "well. Use the interval, and not the estimate."
        )
    return found


def checks(evidence: Evidence) -> list[str]:
    """Say which models pass the fit check, and where the best of the others goes wrong."""
    checked = [each for each in evidence.ranked if each.check]
    failed = [each for each in evidence.candidates if each.fails]
    found = []
    if unchecked := [each for each in evidence.candidates if each.fit and not each.check]:
        names = _names(evidence, unchecked) if checked else "any model"
        found.append(f"The data are too few or too alike to check {names}.")
    if checked and not failed and not evidence.too_narrow:
        found.append(
            f"{'Every other' if unchecked else 'Every'} model passes. That shows no sign of "
            "misfit; it does not show that a model is true."
        )
    if failed:
        one = len(failed) == 1
        names = _names(evidence, failed)
        found.append(
            f"{names[0].upper()}{names[1:]} {'fails' if one else 'fail'} the check, so do not "
            f"quote {'its interval' if one else 'their intervals'}. "
            + _misfit(evidence, min(failed, key=evidence.ranked.index))
        )
    if evidence.too_narrow:
        found.append(
            f"The frequencies alone do not rule out {_names(evidence, evidence.too_narrow)}, but "
            "a likelihood ratio test against the negative binomial finds extra variation. A "
            "Poisson interval would be too narrow, and is not quoted."
        )
    if marginal := [each for each in checked if abs(each.check.pvalue - LEVEL) < 0.015]:
        found.append(
            f"The verdict on {_names(evidence, marginal)} is a close one: another set of "
            "simulations could reverse it."
        )
    if failed and not evidence.quoted:
        found.append(_remedy(evidence))
    if checked and (used := checked[0].check.table()["observed"].sum()) < evidence.n:
        found.append(f"The check uses a random {used:,} of the {evidence.n:,} observations.")
    return found


def comparison(evidence: Evidence) -> list[str]:
    """Say what AIC does and does not settle."""
    if len(evidence.ranked) < 2:
        return ["There are not enough fitted models to compare."]
    best, *others = evidence.ranked
    close = [each for each in others if each.aic - best.aic <= 2.005]
    text = f"The lowest AIC belongs to {_names(evidence, [best])}"
    if close:
        text += f", but {_names(evidence, close)} {'is' if len(close) == 1 else 'are'} within 2."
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
            unbounded = False
        if unbounded:
            text += (
                " The data exclude no value of β, from 0 to ∞, so the interval under saturating "
                "detection allows for any degree of size bias between the other two."
            )
    return [text]


def methods(evidence: Evidence) -> list[str]:
    """State the rules by which the results were checked and chosen."""
    tests = " The mean was tested by likelihood ratio, against χ² with 1 degree of freedom."
    return [
        "Models were fitted by maximum likelihood, treating the observations as independent. "
        f"Intervals are 95% profile likelihood intervals.{tests * bool(evidence.null_mean)} Each "
        "fit was checked by comparing Pearson's statistic, on pooled classes, with its values in "
        f"{REPLICATES} simulated surveys, allowing for the parameters having been estimated. A "
        f"model fails at p ≤ {LEVEL}, as a true one will by chance one time in twenty.",
        f"{'Under each assumption the' if evidence.kind == 'schools' else 'The'} answer quotes "
        "the Poisson, unless it fails its check or a likelihood ratio test finds extra variation "
        f"(one-sided p < {LEVEL}). Then it quotes the negative binomial, if that passes. With "
        f"fewer than {FEW} observations the negative binomial comes first, because so few cannot "
        "rule out extra variation.",
    ]


def summary(evidence: Evidence) -> str:
    """Put the answer, and all that qualifies it, in a few lines for a terminal."""
    read = [*data(evidence), *evidence.source.notes, *evidence.source.changes]
    answer = [headline(evidence), *(f"- {line}" for line in estimates(evidence))]
    rest = [*advice(evidence), *verdict(evidence), *(f"Caution: {c}" for c in cautions(evidence))]
    return "\n\n".join("\n".join(block) for block in (read, answer, rest))


def _mean(candidate: Candidate) -> str:
    return estimate_and_ends(candidate.mean, candidate.lower, candidate.upper)[0]


def _names(evidence: Evidence, some: list[Candidate]) -> str:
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


def _why_chosen(evidence: Evidence) -> str:
    (chosen,), (poisson, wide) = evidence.quoted, evidence.candidates
    status = "which passes its fit check" if chosen.check else "whose fit could not be checked"
    if chosen is poisson:
        compared = chosen.check and wide.fit
        return f"{status}. There is no clear sign of extra variation" if compared else status
    if is_outdone(poisson, wide):
        return f"{status}. The counts vary too much for a Poisson"
    return f"{status}. It is the safer choice when extra variation cannot be ruled out"


def _total_effort(evidence: Evidence) -> str:
    return "total effort" if evidence.source.effort else "number of counts"


def _plain_mean(evidence: Evidence) -> str:
    """Write the ratio of totals, with a t interval on the log scale from its residuals."""
    tally, mean, n = evidence.tally, evidence.plain_mean, evidence.n
    times, expected = tally["frequency"].to_numpy(float), mean * evidence.effort
    squares = times @ (tally["count"] - expected) ** 2
    if n < FEW or not squares or evidence.source.serial_correlation:
        return number(mean)
    spread = stdtrit(n - 1, 0.975) * math.sqrt(squares * n / (n - 1)) / (times @ expected)
    middle, low, high = estimate_and_ends(mean, mean / math.exp(spread), mean * math.exp(spread))
    return f"{middle} (roughly {low} to {high}, from the standard error)"


def _dispersion(evidence: Evidence) -> float:
    """Pearson's statistic for the simplest Poisson, over its degrees of freedom."""
    expected = (evidence.plain_mean - evidence.shift) * evidence.effort
    residuals = evidence.tally["count"] - evidence.shift - expected
    return float(evidence.tally["frequency"] @ (residuals**2 / expected) / (evidence.n - 1))


def _expected_least(evidence: Evidence) -> float:
    """How many zeros, or groups of one, the best of the models expects."""
    if not evidence.ranked:
        return 0
    best = evidence.ranked[0]
    effort = {"effort": evidence.effort} if "effort" in best.model.columns else {}
    least = np.full(len(evidence.tally), evidence.shift)
    return float(evidence.tally["frequency"] @ np.exp(best.model(least, **effort, **best.estimate)))


def _misfit(evidence: Evidence, candidate: Candidate) -> str:
    table = candidate.check.table()
    observed, expected = table["observed"], table["expected"]
    worst = ((np.sqrt(observed) - np.sqrt(expected)) ** 2).idxmax()
    what = "groups of size" if evidence.kind == "schools" else "counts of"
    subject = (
        "It"
        if sum(each.fails for each in evidence.candidates) == 1
        else (f"The best of them, {_names(evidence, [candidate])},")
    )
    return (
        f"{subject} expects {number(expected[worst], 0 if expected[worst] > 10 else 1)} {what} "
        f"{worst}, where the data have {observed[worst]:,.0f}."
    )


def _remedy(evidence: Evidence) -> str:
    if evidence.tally["count"].nunique() == 1 or _dispersion(evidence) < 0.8:
        return (
            "The values are more alike than a Poisson allows, as litter and clutch sizes often "
            "are. None of these models can describe that."
        )
    if evidence.tally["count"].min() > evidence.shift and _expected_least(evidence) >= 5:
        absent = "single animals" if evidence.shift else "zeros"
        return (
            f"The data have no {absent}, and the models expect some. If {absent} were left out "
            "by definition or by design, the model must leave them out too. Lesson 7 shows how "
            "to write your own."
        )
    text = (
        "A common cause is a mixture of species, seasons or sites: try one at a time, with "
        "--where. Another is values rounded in the field to 5, 10 or 50."
    )
    if evidence.n > MANY:
        text += (
            " With so many observations the check also detects departures too small to matter, "
            "so look at their size in the figure."
        )
    return text
