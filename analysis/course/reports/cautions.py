"""What a reader must know before quoting a report's answer."""

from analysis.course.reports.describing import lacks_least_value
from analysis.course.reports.details import name_models
from analysis.course.reports.evidence import FEW, Evidence
from analysis.reading.problems import counted, listed


def cautions(evidence: Evidence) -> list[str]:
    """List the cautions that these data call for."""
    found, counts, n = [], evidence.tally["count"], evidence.n
    if n < FEW:
        found.append(
            f"With only {counted(n, 'observation')}, the fit check can detect little, and "
            "intervals and p-values are rough."
        )
    elif unchecked := [each for each in evidence.quoted if not each.check]:
        found.append(
            f"The values fall in too few classes to check {name_models(evidence, unchecked)}, "
            "so the answer takes the shape of the distribution on trust."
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
    elif evidence.kind == "counts" and lacks_least_value(evidence):
        found.append(
            "There are no zeros, though counts like these should include some. If nothing was "
            "written down when nothing was seen, this is the mean where animals were present, "
            "and the overall mean is lower."
        )
    if n > 4 and n == counts.nunique() == counts.max() - counts.min() + 1:
        found.append(
            f"Each number from {counts.min():,} to {counts.max():,} occurs exactly once. If these "
            "are the classes of a tally, name the column of frequencies with --frequency. If they "
            "are row numbers, choose another --column."
        )
    if _has_lone_giant(evidence):
        found.append(
            f"The largest value, {counts.max():,}, is more than five times the next. Check that "
            "it is not a total, a typing error or a code for missing data."
        )
    if correlation := evidence.source.serial_correlation:
        harm = "every interval here is" if evidence.quoted else "any simple interval would be"
        found.append(
            f"Neighbouring rows of the file are alike (rank correlation {correlation:.2f}). If "
            "they are neighbours in time or space, the observations are not independent, and "
            f"{harm} too narrow."
        )
    if evidence.kind == "schools" and counts.max() > 1:
        edge = [str(each.assumption) for each in evidence.quoted if each.lower <= 1]
        if edge:
            found.append(
                f"Under {listed(edge)} the interval reaches down to 1: the data cannot rule out "
                "a multitude of unseen single animals. Read that mean as an upper limit at best."
            )
    return found


def _has_lone_giant(evidence: Evidence) -> bool:
    times = evidence.tally.groupby("count")["frequency"].sum()
    if evidence.source.effort or evidence.n < 5 or len(times) < 2:
        return False
    return times.iloc[-1] == 1 and times.index[-1] > 5 * max(times.index[-2], 4)
