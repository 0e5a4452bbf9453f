"""What a report quotes and says, on the course's data and on made-up tallies."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis import FitError, datasets, models
from analysis.course.reports import evidence as weighing
from analysis.course.reports import sections, wording
from analysis.course.reports.evidence import Source, weigh
from analysis.course.reports.formats import estimate_and_ends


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
    text = wording.summary(lecture)
    for words in ["5.47 (95% interval 4.94 to 6.03)", "4.22 to 5.90", "4.22 to 5.18"]:
        assert words in text
    assert "but not under no size bias (p = 0.064)" in text
    assert "(p = 0.025)" in text


def test_overdispersed_sizes_are_never_quoted_from_a_poisson():
    found = study("schools", 1 + quantiles(stats.nbinom(2, 0.25)))
    assert found.quoted
    assert {each.family for each in found.quoted} == {"negative binomial"}
    assert "three Poisson models fail" in wording.checks(found)[0]


@pytest.mark.parametrize("kind", ["schools", "counts"])
def test_when_every_model_fails_none_is_quoted_or_tested(kind):
    found = study(kind, [2] * 60 + [30] * 60, null_mean=5)
    text = wording.summary(found)
    assert "No model fits" in text
    assert "was not tested" in text
    assert "95% interval" not in text
    assert "16.0" in text


def test_one_huge_value_rules_out_the_poisson():
    found = study("counts", [*quantiles(stats.poisson(3), 40), 90])
    assert all(each.family != "Poisson" for each in found.quoted)


def test_extra_variation_is_not_hidden_by_unequal_effort():
    hours = np.repeat([0.5, 1, 2, 4], 20)
    counts = np.random.default_rng(2).negative_binomial(2, 2 / (2 + 6 * hours))
    found = study("counts", counts, effort=hours)
    assert all(each.family != "Poisson" for each in found.quoted)
    assert "Every model passes" not in " ".join(wording.checks(found))


def test_a_tiny_sample_gets_the_wider_interval_and_a_caution():
    found = study("counts", [2, 3, 5])
    assert [each.family for each in found.quoted] == ["negative binomial"]
    assert "only 3 observations" in wording.cautions(found)[0]


def test_effort_gives_the_rate():
    hours = np.repeat([0.5, 4], 50)
    counts = np.r_[quantiles(stats.poisson(1.5), 50), quantiles(stats.poisson(12), 50)]
    found = study("counts", counts, effort=hours)
    assert found.quoted[0].mean == pytest.approx(counts.sum() / hours.sum())
    assert 'per unit of "hours"' in wording.headline(found)


def test_missing_zeros_are_pointed_out():
    counts = quantiles(stats.poisson(1.5))
    assert "no zeros" in wording.cautions(study("counts", counts[counts > 0]))[0]
    assert not wording.cautions(study("counts", counts))


def test_a_model_that_cannot_be_fitted_is_reported_and_left_blank(monkeypatch):
    real_fit = weighing.fit

    def fit(model, *data, **options):
        if model is models.negative_binomial:
            raise FitError("No maximum was found.")
        return real_fit(model, *data, **options)

    monkeypatch.setattr(weighing, "fit", fit)
    found = study("counts", quantiles(stats.poisson(3)))
    assert "could not be fitted. No maximum was found." in wording.fits(found)[0]
    assert found.results()["mean"].isna().tolist() == [False, True]
    assert found.quoted[0].family == "Poisson"


def test_an_open_interval_is_said_to_be_open(lecture):
    poisson, wide = lecture.candidates[:2]
    found = replace(lecture, candidates=(replace(poisson, upper=math.inf), wide))
    assert "from 4.94, with no upper limit" in wording.headline(found)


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
    assert words in wording.summary(found)
    assert "nan" not in wording.summary(found).split()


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
