"""Lesson 4's simulations and figures, against exact distributions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import lambertw

from tests.lessons.prose import untraced_numbers

SURVEYS, HOURS = 10_000, [1, 5, 50]
SHARE_ERROR = 4 * np.sqrt(0.25 / SURVEYS)  # four Monte Carlo errors, at worst
CRITICAL = stats.chi2.ppf(0.95, 1)
TOTALS = np.arange(400)


def exact_coverage(expected):
    """Add up the chances of the totals whose Wald and profile limits enclose the truth."""
    seen = TOTALS[1:]
    wald = abs(seen - expected) <= np.sqrt(CRITICAL * seen)
    # A Poisson count's profile limits are the two real branches of Lambert's W.
    argument = -np.exp(-1 - CRITICAL / (2 * seen))
    lower, upper = (-seen * lambertw(argument, branch).real for branch in (0, -1))
    profile = (lower <= expected) & (expected <= upper)
    chance = stats.poisson.pmf(seen, expected)
    from_no_fish = np.exp(-expected) * (expected <= CRITICAL / 2)
    return chance[wald].sum(), chance[profile].sum() + from_no_fish


def test_numbers_in_the_prose(notebook):
    assert untraced_numbers(notebook) == []


def test_scores_cross_zero_at_the_estimates(run):
    (ax,) = run.axes("The scores of 25")
    *surveys, average, estimates = ax.lines[:27]
    for line, estimate in zip(surveys, estimates.get_xdata(), strict=True):
        assert_allclose(line.get_ydata(), 10 * (estimate / line.get_xdata() - 1), atol=1e-10)
    assert np.interp(3, *average.get_data()) == pytest.approx(0, abs=4 * np.sqrt(10 / 3 / SURVEYS))
    assert run.variables["scores"].var() == pytest.approx(10 / 3, rel=0.06)


def test_sampling_distributions_approach_the_normal(run):
    for hours, ax in zip(HOURS, run.axes("normal distribution that theory"), strict=True):
        totals = np.round([bar.get_center()[0] * hours for bar in ax.patches])
        areas = [bar.get_width() * bar.get_height() for bar in ax.patches]
        assert_allclose(np.cumsum(areas), stats.poisson.cdf(totals, 3 * hours), atol=SHARE_ERROR)
        rates, density = ax.lines[0].get_data()
        assert_allclose(density, np.exp(-hours * (rates - 3) ** 2 / 6) / np.sqrt(6 * np.pi / hours))


def test_bias_of_the_chance_of_an_empty_hour(run):
    for hours, estimates in run.variables["by_hours"].items():
        exact = np.exp(3 * hours * np.expm1(-1 / hours))  # the Poisson's generating function
        assert np.exp(-estimates).mean() == pytest.approx(exact, rel=0.06)


def test_only_the_mean_reaches_the_cramer_rao_bound(run):
    variances = [3 / 10, 3 / 5, 3 / 10 + 2 * 3**2 / 9]
    rivals = run.variables["rivals"].items()
    axes = run.axes("Three unbiased estimators")
    for ax, (name, estimates), variance in zip(axes, rivals, variances, strict=True):
        assert ax.texts[0].get_text() == name
        assert estimates.var() == pytest.approx(variance, rel=0.08)
        centres, surveys = np.transpose([(b.get_center()[0], b.get_height()) for b in ax.patches])
        assert surveys.sum() > 0.99 * SURVEYS
        assert np.average(centres, weights=surveys) == pytest.approx(3, abs=0.1)
        assert np.cov(centres, aweights=surveys) == pytest.approx(variance, rel=0.15)


def test_statistic_approaches_chi_squared(run):
    for hours, ax in zip(HOURS, run.axes("exceeds each value"), strict=True):
        d, simulated = ax.lines[0].get_data()
        loglik = stats.poisson.logpmf(TOTALS, 3 * hours)
        statistics = 2 * (stats.poisson.logpmf(TOTALS, TOTALS) - loglik)
        exact = (statistics > d[:, None] + 1e-9) @ np.exp(loglik)
        assert_allclose(simulated, exact, atol=SHARE_ERROR)
        assert_allclose(ax.lines[1].get_ydata(), 2 * stats.norm.sf(np.sqrt(d)))


def test_coverage_curves_are_exact(run):
    (ax,) = run.axes("The exact coverage")
    profile, wald = ax.lines[:2]
    exact = np.transpose([exact_coverage(expected) for expected in wald.get_xdata()])
    assert_allclose([wald.get_ydata(), profile.get_ydata()], 100 * exact)


def test_study_agrees_with_the_exact_coverage(run):
    simulated = [study.table()["coverage"].item() for study in run.variables["studies"].values()]
    assert_allclose(simulated, exact_coverage(3), atol=4 * np.sqrt(0.8 * 0.2 / SURVEYS))


def test_clumping_spoils_coverage_however_long_the_survey(run):
    limit = stats.chi2.cdf(CRITICAL / 3, 1)  # three times the variance triples the statistic
    assert run.variables["covered"].mean() == pytest.approx(limit, abs=SHARE_ERROR)


def test_profile_is_the_worse_from_two_fish_to_just_short_of_three():
    for expected in np.linspace(2, 2.9, 10):
        wald, profile = exact_coverage(expected)
        assert profile < wald


def test_exact_coverage_holds_for_large_totals(run):
    assert_allclose(run.variables["coverage"](250), exact_coverage(250))
