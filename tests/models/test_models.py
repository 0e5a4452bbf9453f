"""The built-in models against their formulas at 50 digits, and against their own simulators."""

import math

import mpmath as mp
import numpy as np
import pytest
from pytest import approx
from scipy import stats

from analysis import datasets, fit, models

pytestmark = pytest.mark.filterwarnings("error")
INF = math.inf
SIZE_MODELS = [
    (models.shifted_poisson, {"lam": 4}),
    (models.size_weighted_poisson, {"lam": 0.7}),
    *[(models.size_biased_poisson, {"lam": 4, "beta": b}) for b in (0, 1e-9, 0.1, 0.3, 5, INF)],
    (models.size_biased_poisson, {"lam": 3000, "beta": 1e-4}),
    (models.shifted_negative_binomial, {"mu": 5, "k": 0.8}),
    *[(models.size_weighted_negative_binomial, {"mu": 5, "k": k}) for k in (0.5, 40, INF)],
    *[
        (models.size_biased_negative_binomial, {"mu": 5, "k": 0.8, "beta": b})
        for b in (0, 0.05, 0.6, INF)
    ],
]
COUNT_MODELS = [
    (models.poisson, {"lam": 3}),
    *[(models.negative_binomial, {"mu": 3, "k": k}) for k in (0.2, 29, 31, 1e15, INF)],
]


@pytest.mark.parametrize(("model", "values"), SIZE_MODELS + COUNT_MODELS)
def test_each_distribution_sums_to_one_and_matches_its_simulator(model, values):
    support = np.arange(model.response == "size", 5000)
    mass = np.exp(model(support, **values))
    assert mass.sum() == approx(1, abs=1e-10)
    drawn = model.simulate(20_000, seed=1, **values)
    observed = np.searchsorted(np.sort(drawn), support, "right") / len(drawn)
    assert np.abs(observed - mass.cumsum()).max() < 1.95 / math.sqrt(len(drawn))  # Kolmogorov, 0.1%


@pytest.mark.parametrize("beta", [1e-30, 1e-8, 0.2, 30])
@pytest.mark.parametrize(("size", "lam"), [(1, 4), (11, 4), (5000, 4900)])
def test_model_2_matches_the_lecture_formula_at_high_precision(size, lam, beta):
    with mp.workdps(80):
        s, rate, b = map(mp.mpf, (size, lam, beta))
        numerator = rate ** (s - 1) * (1 - mp.exp(-b * s)) / mp.gamma(s)
        expected = mp.log(numerator / (mp.exp(rate) - mp.exp(-b + rate * mp.exp(-b))))
    assert models.size_biased_poisson(size, lam, beta) == approx(float(expected), abs=1e-10)


@pytest.mark.parametrize("k", [1e-6, 0.5, 29.9, 30, 1e4, 1e8, 1e15, 1e30])
@pytest.mark.parametrize("count", [0, 1, 7, 2000])
def test_the_negative_binomial_is_accurate_for_any_k(count, k):
    with mp.workdps(80):
        size, mu = mp.mpf(k), mp.mpf(3)
        expected = mp.loggamma(count + size) - mp.loggamma(size) - mp.loggamma(count + 1)
        expected += size * mp.log(size / (size + mu)) + count * mp.log(mu / (size + mu))
    assert models.negative_binomial(count, 3, k) == approx(float(expected), rel=1e-12)


def test_the_limits_are_the_simpler_models():
    size = np.arange(1, 40)
    shifted = stats.poisson.logpmf(size - 1, 4)
    assert models.size_biased_poisson(size, 4, INF) == approx(shifted, rel=1e-13)
    assert models.size_biased_poisson(size, 4, 0) == approx(shifted + np.log(size / 5), rel=1e-13)
    assert models.negative_binomial(size - 1, 4, INF) == approx(shifted, rel=1e-13)


def test_detection_reweights_a_negative_binomial():
    size = np.arange(1, 2000)
    seen = stats.nbinom.pmf(size - 1, 0.8, 0.8 / 5.8) * (1 - np.exp(-0.2 * size))
    assert np.exp(models.size_biased_negative_binomial(size, 5, 0.8, 0.2)) == approx(
        seen / seen.sum()
    )


def test_the_higher_of_two_peaks_in_beta_is_found():
    sizes = 1 + np.random.default_rng(1).negative_binomial(0.7, 0.7 / 800.7, 100_000)
    nested = fit(models.shifted_negative_binomial, sizes)
    assert fit(models.size_biased_negative_binomial, sizes).loglik >= nested.loglik - 1e-6


def test_rates_allow_for_effort():
    data = {"count": [3, 0, 11, 6], "effort": [1, 0.5, 4, 2.5]}
    result = fit(models.poisson_rate, data)
    assert (result.estimate["lam"], result.se["lam"]) == approx((20 / 8, math.sqrt(20) / 8))
    mean = 2 * np.array(data["effort"])
    expected = stats.nbinom.logpmf(data["count"], 3, 3 / (3 + mean))
    assert models.negative_binomial_rate(**data, mu=2, k=3) == approx(expected)
    drawn = models.negative_binomial_rate.simulate(data={"effort": [5] * 20_000}, mu=2, k=3)
    assert (drawn.mean(), drawn.var()) == approx((10, 10 + 100 / 3), rel=0.04)


def test_regression_is_least_squares():
    x, y = datasets.adelie_penguins().to_numpy().T
    result, line, n = (
        fit(models.normal_regression, {"x": x, "y": y}),
        stats.linregress(x, y),
        len(x),
    )
    assert list(result.estimate.values()) == approx([-2535.8368, 32.831690, 403.85500], rel=1e-7)
    assert (result.estimate["b0"], result.estimate["b1"]) == approx((line.intercept, line.slope))
    se = line.stderr * math.sqrt((n - 2) / n)
    assert result.se["b1"] == approx(se, rel=1e-5)
    half = se * math.sqrt(n * math.expm1(stats.chi2.ppf(0.95, 1) / n))
    assert result.interval("b1") == approx((line.slope - half, line.slope + half))
