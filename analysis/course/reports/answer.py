"""The sentences that a report opens with. They follow the results, as plain paragraphs."""

from analysis.course.reports import details
from analysis.course.reports.cautions import cautions
from analysis.course.reports.describing import dispersion, guide, lacks_least_value
from analysis.course.reports.evidence import (
    LEVEL,
    NO_BIAS,
    PROPORTIONAL,
    SATURATING,
    Evidence,
    is_outdone,
)
from analysis.course.reports.formats import number, p_equals, with_interval
from analysis.reading.problems import listed, quoted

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
    """Give the answer, with no narrower a range than the assumptions allow."""
    chosen, what = evidence.quoted, quantity(evidence)
    if evidence.kind == "counts" and chosen:
        return f"The {what} is estimated at {with_interval(chosen[0])}."
    none = "No model fits these data" if evidence.ranked else "No model could be fitted"
    if evidence.kind == "counts":
        return f"{none}. A plain estimate of the {what} is {with_interval(guide(evidence))}."
    unfitted = [name for name, each in evidence.headlines.items() if not each]
    means = [each.mean for each in chosen]
    means += [guide(evidence, name).mean for name in unfitted if name != SATURATING]
    low, high = number(min(means)), number(max(means))
    how = "however" if low == high else "depending on how"
    how += " much easier large groups are to see"
    span = f"are all {low}" if low == high else f"run from {low} to {high}"
    if not chosen:
        return f"{none}. Rough estimates of the {what} {span}, {how}."
    gap = f" No model fits under {' or '.join(map(str, unfitted))}, so that part is rough."
    return f"Estimates of the {what} {span}, {how}." + gap * bool(unfitted)


def estimates(evidence: Evidence) -> list[str]:
    """Give the mean under each assumption about detection; without a model, if none fits."""
    if evidence.kind == "counts":
        return []
    guides = {
        NO_BIAS: f"The plain average is {with_interval(guide(evidence))}.",
        SATURATING: "Expect a mean between the other two.",
        PROPORTIONAL: f"The harmonic mean is {with_interval(guide(evidence, PROPORTIONAL))}.",
    }
    return [
        f"{condition}: {with_interval(each)}, from the {each.family} model."
        if (each := evidence.headlines[assumption])
        else f"{condition}: no model fits. {guides[assumption]}"
        for assumption, condition in CONDITIONS.items()
    ]


def advice(evidence: Evidence) -> list[str]:
    """Say how to use the answer, and what to try if no model fits."""
    if evidence.kind == "counts" and evidence.quoted:
        return [f"This comes from the {evidence.quoted[0].family} model, {_why_chosen(evidence)}."]
    if evidence.kind == "counts":
        below = "total effort" if evidence.source.effort else "number of counts"
        return [
            f"That is the total count divided by the {below}, which assumes nothing about the "
            "shape of the distribution.",
            *_remedy(evidence),
        ]
    if evidence.tally["count"].max() == 1:
        return []
    text = (
        "Sizes alone can barely tell these assumptions apart, so choose among them from what you "
        "know of the survey, and not by AIC. If every group was found, as in a census, the first "
        "applies. If you cannot say, report all three."
    )
    if len(evidence.quoted) < 3:
        text += (
            " A model that fails does not rule out its assumption, because its distribution of "
            "sizes may be at fault. The average and the harmonic mean need no distribution."
        )
    return [text, *_remedy(evidence)]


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
            f"assume about detection.{scope}"
        ]
    if kept:
        return [f"{null} is not rejected {kept}. That does not show it to be true.{scope}"]
    sides = {"lower" if each.mean < evidence.null_mean else "higher" for each in tested}
    if len(sides) > 1:
        return [f"{null} is rejected {rejected}, but in opposite directions, so it stays possible."]
    return [f"{null} is rejected {rejected}: the data point to a {sides.pop()} mean.{scope}"]


def summary(evidence: Evidence) -> str:
    """Put the answer, and all that qualifies it, in a few lines for a terminal."""
    read = [*details.data(evidence), *evidence.source.notes, *evidence.source.changes]
    answer = [headline(evidence), *(f"- {line}" for line in estimates(evidence))]
    rest = [*advice(evidence), *verdict(evidence), *(f"Caution: {c}" for c in cautions(evidence))]
    return "\n\n".join("\n".join(block) for block in (read, answer, rest))


def _why_chosen(evidence: Evidence) -> str:
    (chosen,), (poisson, wide) = evidence.quoted, evidence.candidates
    status = "which passes its fit check" if chosen.check else "whose fit could not be checked"
    if chosen is poisson:
        compared = chosen.check and wide.fit
        return f"{status}. There is no clear sign of extra variation" if compared else status
    if is_outdone(poisson, wide):
        return f"{status}. The counts vary too much for a Poisson"
    return f"{status}. It is the safer choice when extra variation cannot be ruled out"


def _remedy(evidence: Evidence) -> list[str]:
    """Say what is wrong with the best model and suggest why, if every model fails."""
    if evidence.quoted or not evidence.ranked:
        return []
    best = evidence.ranked[0]
    if not best.fails:
        return _cause(evidence)
    name = details.name_models(evidence, [best])
    return [f"The best model is {name}. {details.what_failed(evidence, best)}", *_cause(evidence)]


def _cause(evidence: Evidence) -> list[str]:
    if evidence.tally["count"].nunique() == 1 or dispersion(evidence) < 0.8:
        return [
            "The models fail because the values are more alike than a Poisson allows, as litter "
            "and clutch sizes often are."
        ]
    if lacks_least_value(evidence):
        absent = "single animals" if evidence.shift else "zeros"
        return [
            f"One reason why the models fail is that they expect some {absent}, and the data have "
            f"none. If {absent} were left out by definition or by design, the model must leave "
            "them out too. Lesson 7 shows how to write your own."
        ]
    text = (
        "Models often fail on a mixture of species, seasons or sites: try one at a time, with "
        "--where. Another cause is values rounded in the field to 5, 10 or 50."
    )
    if evidence.n > MANY:
        text += (
            " With so many observations the check also detects departures too small to matter, "
            "so look at their size in the report's figures."
        )
    return [text]
