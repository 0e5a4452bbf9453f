"""Bootstraps, fit checks and studies, against refits done one at a time and against theory."""

import math

import joblib
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from analysis import datasets, fit, model, models, positive, real, study

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
SIZES = datasets.school_sizes()


@model(mu=real(), sigma=positive(), simulate=lambda rng, n, mu, sigma: rng.normal(mu, sigma, n))
def normal(x, mu, sigma):
    return stats.norm.logpdf(x, mu, sigma)


@model(rate=positive(), simulate=lambda rng, hours, rate: rng.poisson(rate * hours))
def watches(hours, count, rate):
    return [
        c * math.log(rate * h) - rate * h - math.lgamma(c + 1)
        for c, h in zip(count, hours, strict=True)
    ]


@pytest.mark.parametrize("parametric", [False, True])
def test_the_bootstrap_of_a_mean(parametric):
    result = fit(models.shifted_poisson, SIZES).bootstrap(20_000, seed=1, parametric=parametric)
    variance = SIZES.mean() - 1 if parametric else SIZES.var(ddof=0)
    assert result.se["lam"] == approx(math.sqrt(variance / 58), rel=0.02)
    totals = 58 * result.estimates["lam"]
    assert (totals - totals.round()).abs().max() < 1e-3  # each is the mean of whole numbers
    assert result.interval("lam") == approx(
        stats.norm.interval(0.95, 259 / 58, (variance / 58) ** 0.5), abs=0.04
    )


def test_edge_estimates_are_results():
    result = fit(models.poisson, [0, 0, 0, 2]).bootstrap(4000, seed=1)
    assert (result.failures, result.interval("lam").lower) == (0, 0)
    assert (
        result.on_edge == (result.estimates["lam"] == 0).sum() == approx(4000 * 0.75**4, rel=0.07)
    )


def test_resamples_that_cannot_be_fitted_are_counted():
    result = fit(normal, [1.0, 2.5, 4.5]).bootstrap(180, seed=1)
    assert result.failures == result.estimates["mu"].isna().sum() == approx(180 / 9, abs=12)
    assert result.estimates["sigma"].min() > 0.5
    assert "could not be fitted" in repr(result)


def test_a_resample_that_leaves_the_slope_undetermined_is_a_failure():
    data = {"x": [0, 0, 0, 0, 0, 1], "y": [1.0, 2.2, 2.9, 4.1, 5.3, 9]}
    result = fit(models.normal_regression, data).bootstrap(200, seed=1)
    assert result.failures == approx(200 * (5 / 6) ** 6, abs=20)
    assert result.estimates["b1"].dropna().between(3.69, 8.01).all()


def test_a_parametric_bootstrap_with_covariates_and_a_loop():
    result = fit(watches, {"hours": [1, 2, 5], "count": [4, 5, 23]}).bootstrap(300, parametric=True)
    assert result.se["rate"] == approx(math.sqrt(32) / 8, rel=0.12)


def replicates(n_jobs):
    result = fit(models.size_biased_poisson, SIZES).bootstrap(5_200, seed=7, n_jobs=n_jobs)
    repeated = study(
        normal, {"mu": 0, "sigma": 1}, 3000, replicates=200, parameters=["mu"], n_jobs=n_jobs
    )
    return pd.concat([result.estimates, repeated.estimates["normal"]])


@pytest.fixture(scope="module")
def on_one_worker():
    return replicates(1)


def test_one_seed_on_two_workers(on_one_worker):
    pd.testing.assert_frame_equal(replicates(2), on_one_worker, check_exact=True)


def test_one_seed_on_a_dask_cluster(on_one_worker):
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.Client(**options), joblib.parallel_config(backend="dask"):
        pd.testing.assert_frame_equal(replicates(-1), on_one_worker, check_exact=True)


@pytest.mark.parametrize(
    ("method", "half_width"), [("wald", 1.959964**2 / 10), ("profile", math.expm1(0.3841459))]
)
def test_coverage_and_power_of_a_normal_mean(method, half_width):
    # Both intervals are t intervals with the wrong multiplier, so their coverage is known exactly.
    result = study(
        normal, {"mu": 1, "sigma": 2}, 10, replicates=4000, null={"mu": 0}, method=method
    )
    row, t = result.table().loc["normal", "mu"], math.sqrt(9 * half_width)
    assert row["coverage"] == approx(1 - 2 * stats.t.sf(t, 9), abs=3 * row["coverage_mcse"])
    assert row["power"] == approx(stats.ncf.sf(t**2, 1, 9, 10 / 4), abs=3 * row["power_mcse"])
    assert row["rmse"] == approx(2 / math.sqrt(10), abs=3 * row["rmse_mcse"])


def test_goodness_of_fit_is_pearsons_statistic():
    result = fit(models.shifted_poisson, SIZES).goodness_of_fit(seed=1)
    table = result.table()
    assert list(table.index) == ["≤3", "4", "5", "6", "7", "8+"]
    expected = 58 * np.diff([0, *stats.poisson.cdf([2, 3, 4, 5, 6], 259 / 58), 1])
    observed = np.bincount(SIZES.clip(3, 8))[3:]
    assert approx(np.array([observed, expected])) == table.to_numpy().T
    assert result.statistic == approx(stats.chisquare(observed, expected).statistic)
    # Fitting to the ungrouped data puts the mean between those of χ² on 4 and on 5 df.
    assert 3.8 < result.simulated.mean() < 5


@pytest.mark.parametrize(
    ("candidate", "good", "bad"),
    [
        (models.poisson, lambda rng: rng.poisson(3, 80), lambda rng: rng.geometric(0.25, 80) - 1),
        (
            models.negative_binomial,
            lambda rng: rng.geometric(0.01, 300) - 1,
            lambda rng: rng.integers(0, 200, 300),
        ),
        (normal, lambda rng: rng.normal(size=100), lambda rng: rng.exponential(size=100)),
    ],
)
def test_goodness_of_fit_is_calibrated_and_has_power(candidate, good, bad):
    rng = np.random.default_rng(1)
    pvalues = [
        fit(candidate, good(rng)).goodness_of_fit(seed=i, replicates=99).pvalue for i in range(60)
    ]
    assert stats.kstest(pvalues, "uniform").pvalue > 0.01
    assert fit(candidate, bad(rng)).goodness_of_fit(seed=1).pvalue < 0.01


def test_a_check_with_nothing_to_check_gives_no_pvalue():
    result = fit(models.poisson, [0, 0, 1]).goodness_of_fit()
    assert math.isnan(result.pvalue) and "too few classes" in result.notes[0]
    nothing_seen = fit(models.poisson_rate, {"count": [0] * 40, "effort": np.linspace(1, 2, 40)})
    assert math.isnan(nothing_seen.goodness_of_fit().pvalue)


def test_what_cannot_be_simulated_says_why():
    no_simulator = model(mu=real())(lambda x, mu: stats.norm.logpdf(x, mu))
    with pytest.raises(ValueError, match="no simulator"):
        fit(no_simulator, [0.1, 2.2]).bootstrap(10, parametric=True)
    with pytest.raises(ValueError, match="give hours in data="):
        study(watches, {"rate": 1}, 10)
    with pytest.raises(ValueError, match="needs a value for sigma"):
        study(normal, {"mu": 1}, 10)
    with pytest.raises(ValueError, match="replicates must be"):
        fit(models.poisson, [1, 2]).bootstrap(10**9)


def test_goodness_of_fit_with_covariates_sees_clumping_and_curvature():
    rng = np.random.default_rng(2)
    effort = np.geomspace(0.5, 40, 80)

    def pvalue(candidate, **data):
        return fit(candidate, data).goodness_of_fit(seed=rng.integers(999), replicates=199).pvalue

    sound = [
        pvalue(models.poisson_rate, effort=effort, count=rng.poisson(effort)) for _ in range(50)
    ]
    assert stats.kstest(sound, "uniform").pvalue > 0.01
    clumped = rng.negative_binomial(2, 2 / (2 + 2 * effort))
    assert pvalue(models.poisson_rate, effort=effort, count=clumped) < 0.02
    x = np.linspace(0, 3, 80)
    assert pvalue(models.normal_regression, x=x, y=rng.normal(x**2, 0.4)) < 0.02


def test_a_large_sample_is_checked_on_some_of_its_rows():
    result = fit(normal, np.random.default_rng(3).normal(size=30_000)).goodness_of_fit(
        replicates=99
    )
    assert result.table().sum().tolist() == approx([5000, 5000])
    assert "5,000 of the 30,000" in result.notes[0]


def test_resamples_of_nothing_but_zeros_count_as_a_mean_of_zero():
    result = fit(models.negative_binomial, [0, 0, 0, 0, 3]).bootstrap(500)
    assert result.failures == 0
    assert (result.estimates["mu"] == 0).mean() == approx(0.8**5, abs=0.06)
