"""What a report quotes and says, on the course's data and on made-up tallies."""

import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis import FitError, datasets, models
from analysis.course.reports import answer, details, sections
from analysis.course.reports import evidence as weighing
from analysis.course.reports.cautions import cautions
from analysis.course.reports.describing import guide
from analysis.course.reports.evidence import PROPORTIONAL, weigh
from analysis.course.reports.formats import estimate_and_ends
from analysis.course.reports.source import Source


def study(kind, counts, null_mean=None, **columns):
    rows = pd.DataFrame({"count": counts, **columns})
    tally = rows.value_counts(sort=False).reset_index(name="frequency")
    source = Source("made-up.csv", "n", effort="hours" if columns else None)
    return weigh(kind, tally, source, null_mean)


def quantiles(distribution, n=200):
    """A sample that follows its distribution as closely as a sample can."""
    return distribution.ppf((np.arange(n) + 0.5) / n).astype(int)


@pytest.fixture(scope="module")
def lecture():
    return study("schools", datasets.school_sizes(), null_mean=6)


def test_results_are_the_lectures_on_the_scale_of_the_mean(lecture):
    results = lecture.results().set_index("model")
    expected = {
        "shifted_poisson": [5.465517, 4.943528, 6.031654, -118.617006, 239.234013],
        "size_biased_poisson": [4.679228, 4.218055, 5.901077, -117.682263, 239.364525],
        "size_weighted_poisson": [4.679228, 4.218055, 5.184067, -117.682263, 237.364525],
    }
    for name, row in expected.items():
        assert results.loc[name].tolist() == pytest.approx(row, abs=1e-5)


def test_the_answer_gives_all_three_assumptions_and_their_disagreement(lecture):
    text = answer.summary(lecture)
    for words in ["5.47 (95% interval 4.94 to 6.03)", "4.22 to 5.90", "4.22 to 5.18"]:
        assert words in text
    assert "but not under no size bias (p = 0.064)" in text
    assert "(p = 0.025)" in text
    assert "saturating detection, a parameter is at the edge" in details.test(lecture)[0]


def test_overdispersed_sizes_are_never_quoted_from_a_poisson():
    found = study("schools", 1 + quantiles(stats.nbinom(2, 0.25)))
    assert found.quoted
    assert {each.family for each in found.quoted} == {"negative binomial"}
    assert "three Poisson models fail" in details.checks(found)[0]


@pytest.mark.parametrize("kind", ["schools", "counts"])
def test_when_every_model_fails_none_is_quoted_or_tested(kind):
    found = study(kind, [2] * 60 + [30] * 60, null_mean=5)
    text = answer.summary(found)
    assert "No model fits" in text
    assert "was not tested" in text
    assert "(95% interval" not in text
    assert "--where" in text or "the data have none" in text
    assert "was tested" not in " ".join(details.methods(found))
    assert "16.0" in text


def test_a_headline_does_not_narrow_because_one_assumption_has_no_model():
    sizes = 1 + quantiles(stats.nbinom(0.8, 0.8 / 1200), 1000)
    found = study("schools", sizes, null_mean=sizes.mean())
    assert "could not be tested under proportional" in answer.verdict(found)[0]
    assert found.headlines[PROPORTIONAL] is None
    assert f"run from {stats.hmean(sizes):.1f} to" in answer.headline(found)
    assert "No model fits under proportional detection" in answer.headline(found)


def test_packs_of_two_or_more_get_guides_and_the_reason():
    sizes = 1 + quantiles(stats.nbinom(3, 0.5), 600)
    sizes = sizes[sizes > 1]
    found = study("schools", sizes)
    assert not found.quoted
    assert "expect some single animals, and the data have none" in answer.summary(found)
    # By the delta method, a mean and its reciprocal have the same error on the log scale.
    for assumption, values, power in [(None, sizes, 1), (PROPORTIONAL, 1 / sizes, -1)]:
        spread = stats.t(len(sizes) - 1).ppf(0.975) * stats.sem(values) / values.mean()
        expected = values.mean() ** power * np.exp([0, -spread, spread])
        assert guide(found, assumption) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("counts", "words"),
    [(range(8), "--frequency"), ([*quantiles(stats.poisson(3), 30), 999], "999, is more than")],
)
def test_a_column_that_may_not_be_what_it_seems(counts, words):
    assert words in " ".join(cautions(study("counts", list(counts))))


def test_too_few_classes_is_no_pass():
    found = study("counts", [0] * 40 + [1] * 2)
    assert "could not be checked" in answer.summary(found)
    assert "passes" not in answer.summary(found) + " ".join(details.checks(found))


def test_one_huge_value_rules_out_the_poisson():
    found = study("counts", [*quantiles(stats.poisson(3), 40), 90])
    assert all(each.family != "Poisson" for each in found.quoted)


def test_a_failure_names_the_value_and_not_a_row_of_the_tally():
    found = study("counts", [*quantiles(stats.poisson(3), 40), 90])
    text = details.what_failed(found, found.candidates[0])
    assert "too extreme for the model: a count of 90." in text
    assert not re.search(r"\brow\b", text)


def test_an_extreme_count_is_named_with_its_effort():
    hours = np.r_[np.repeat([1, 8], 40), 0.25]
    counts = np.r_[quantiles(stats.poisson(2), 40), quantiles(stats.poisson(16), 40), 12]
    found = study("counts", counts, effort=hours)
    assert "a count of 12 with an effort of 0.250." in " ".join(details.checks(found))


def test_a_failure_is_said_once_and_in_the_summary_if_no_model_is_left():
    counts = quantiles(stats.binom(6, 0.5))
    found = study("counts", counts)
    words = f"vary less than the model allows: ĉ = {counts.var(ddof=1) / counts.mean():.2f}"
    assert " ".join(details.checks(found)).count(words) == 1
    assert words in answer.summary(found)


def test_a_check_of_some_of_the_counts_says_so():
    counts = np.r_[quantiles(stats.poisson(2), 3000), quantiles(stats.poisson(4), 3000)]
    found = study("counts", counts, effort=np.repeat([1, 2], 3000))
    said = details.checks(found)[-1]
    assert said.startswith("All checks but the extreme ")
    assert said.endswith("use a random 5,000 of the 6,000 counts.")


def test_two_models_that_reach_the_same_fit_get_the_same_verdict():
    found = study("schools", np.repeat([1, 2, 3, 4, 6, 9, 14], [30, 10, 10, 9, 8, 4, 1]))
    saturating, proportional = found.candidates[3], found.candidates[5]
    assert saturating.estimate["beta"] == 0
    assert saturating.check.pvalue == pytest.approx(proportional.check.pvalue, abs=0.005)


def test_extra_variation_is_not_hidden_by_unequal_effort():
    hours = np.repeat([0.5, 1, 2, 4], 20)
    counts = np.random.default_rng(2).negative_binomial(2, 2 / (2 + 6 * hours))
    found = study("counts", counts, effort=hours)
    assert all(each.family != "Poisson" for each in found.quoted)
    explanation, failure, *_ = details.checks(found)
    assert "low, middle or high third" in explanation
    assert re.search(r'Poisson fails.* counts in the class "\w+ \d+–\d+%"', failure)
    assert "classes of percentile" in details.methods(found)[1]


def test_a_tiny_sample_gets_the_wider_interval_and_a_caution():
    found = study("counts", [2, 3, 5])
    assert [each.family for each in found.quoted] == ["negative binomial"]
    assert "only 3 observations" in cautions(found)[0]


def test_effort_gives_the_rate():
    hours = np.repeat([0.5, 4], 50)
    counts = np.r_[quantiles(stats.poisson(1.5), 50), quantiles(stats.poisson(12), 50)]
    found = study("counts", counts, effort=hours)
    assert found.quoted[0].mean == pytest.approx(counts.sum() / hours.sum())
    assert 'per unit of "hours"' in answer.headline(found)


def test_missing_zeros_are_pointed_out():
    counts = quantiles(stats.poisson(1.5))
    assert "no zeros" in cautions(study("counts", counts[counts > 0]))[0]
    assert not cautions(study("counts", counts))


def test_a_model_that_cannot_be_fitted_is_reported_and_left_blank(monkeypatch):
    real_fit = weighing.fit

    def fit(model, *data, **options):
        if model is models.negative_binomial:
            raise FitError("No maximum was found.")
        return real_fit(model, *data, **options)

    monkeypatch.setattr(weighing, "fit", fit)
    found = study("counts", quantiles(stats.poisson(3)))
    assert "could not be fitted. No maximum was found." in details.fits(found)[0]
    assert found.results()["mean"].isna().tolist() == [False, True]
    assert found.quoted[0].family == "Poisson"


def test_an_open_interval_is_said_to_be_open(lecture):
    poisson, *others = lecture.candidates
    found = replace(lecture, candidates=(replace(poisson, upper=math.inf), *others))
    assert "from 4.94, with no upper limit" in answer.summary(found)


@pytest.mark.parametrize(
    ("kind", "counts", "words"),
    [
        ("schools", [1] * 30, "Every value is 1"),
        ("counts", [5] * 30, "No model fits"),
        ("counts", [0] * 25 + [400], "more than ten times the estimate"),
        ("schools", [4], "only 1 observation"),
        ("counts", [0] * 30, "Every value is 0"),
        ("counts", [3], "only 1 observation"),
    ],
)
def test_every_section_copes_with_degenerate_data(kind, counts, words, capsys):
    found = study(kind, counts, null_mean=2)
    for name in ["answer", "data", "fits", "checks", "comparison", "profiles", "test", "methods"]:
        getattr(sections, name)(found)
    assert words in answer.summary(found)
    assert "nan" not in answer.summary(found).split()


@pytest.mark.parametrize(
    ("numbers", "written"),
    [
        ((5.4655, 4.9435, 6.0317), ["5.47", "4.94", "6.03"]),
        ((15234.5, 11020.2, math.inf), ["15,234", "11,020", "∞"]),
        ((5.46551, 5.46137, 5.46965), ["5.4655", "5.4614", "5.4696"]),
    ],
)
def test_digits_follow_the_interval(numbers, written):
    assert estimate_and_ends(*numbers) == written
