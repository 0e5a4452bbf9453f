"""Faults that users of other fitting tools have reported, written as a student would write them."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from scipy.optimize import brentq
from scipy.special import gamma

from analysis import (
    FitError,
    between,
    compare,
    datasets,
    fit,
    model,
    models,
    positive,
    probability,
    real,
)

pytestmark = pytest.mark.filterwarnings("error")
CUT = stats.chi2.ppf(0.95, 1) / 2


@model(lam=positive(), beta=positive())
def lecture_model_2(size, lam, beta):
    numerator = lam ** (size - 1) * (1 - np.exp(-beta * size)) / gamma(size)
    denominator = np.exp(lam) - np.exp(-beta + lam * np.exp(-beta))
    return np.log(numerator) - np.log(denominator)


@model(lam=positive())
def poisson(count, lam):
    return stats.poisson.logpmf(count, lam)


@model(mu=positive(), k=positive())
def negative_binomial(count, mu, k):
    return stats.nbinom.logpmf(count, k, k / (k + mu))


@model(centre=real())
def cauchy(x, centre):
    return stats.cauchy.logpdf(x, centre)


@pytest.mark.parametrize("candidate", [models.size_biased_poisson, lecture_model_2])
@pytest.mark.parametrize(
    "start",
    [None, {"lam": 4, "beta": 0.2}, {"lam": 50, "beta": 100}, {"lam": 0.1, "beta": 1e-13}],
)
def test_model_2_ends_on_the_edge_from_any_start(candidate, start):
    result = fit(candidate, datasets.school_sizes(), start=start)
    assert result.status == "boundary"
    assert result.estimate == approx({"lam": 3.67922772, "beta": 0}, abs=2e-4)
    assert result.estimate["beta"] == 0
    assert result.loglik == approx(-117.68226267, abs=1e-6)
    assert np.isnan(list(result.se.values())).all()
    assert "beta is 0" in result.notes[0]
    assert result.interval("lam") == approx((3.218055, 4.901077), abs=2e-6)
    assert result.interval("beta") == (0, math.inf)
    assert result.test(lam=5).statistic == approx(5.040328, abs=2e-6)


def test_every_fish_survives():
    @model(p=probability())
    def survival(alive, p):
        return stats.bernoulli.logpmf(alive, p)

    result = fit(survival, [1] * 20)
    assert (result.status, result.estimate["p"]) == ("boundary", 1)
    assert result.interval("p") == approx((math.exp(-CUT / 20), 1))


@pytest.mark.parametrize("candidate", [models.poisson, poisson])
def test_every_count_is_zero(candidate):
    result = fit(candidate, [0] * 5)
    assert (result.status, result.estimate["lam"]) == ("boundary", 0)
    assert result.interval("lam") == approx((0, CUT / 5))


@pytest.mark.parametrize("domain", [positive(), probability(), real()])
def test_a_tiny_estimate_is_not_an_edge(domain):
    @model(q=domain)
    def catches(catch, effort, q):
        return stats.poisson.logpmf(catch, q * effort)

    result = fit(catches, {"catch": [9, 22, 29], "effort": [1e9, 2e9, 3e9]})
    assert result.status == "ok"
    assert result.estimate["q"] == approx(1e-8, rel=1e-6, abs=0)
    assert result.se["q"] == approx(math.sqrt(60) / 6e9, rel=1e-4, abs=0)


def test_a_scale_runs_to_infinity():
    @model(sigma=positive())
    def half_normal(distance, sigma):
        return stats.norm.logpdf(distance, 0, sigma) - np.log(stats.norm.cdf(100, 0, sigma) - 0.5)

    result = fit(half_normal, [5, 20, 35, 50, 65, 80, 90, 98])
    assert (result.status, result.estimate["sigma"]) == ("boundary", math.inf)
    assert result.loglik == approx(-8 * math.log(100), abs=1e-6)
    assert result.interval("sigma") == approx((53.96, math.inf), abs=0.005)


@pytest.mark.parametrize("candidate", [models.negative_binomial, negative_binomial])
@pytest.mark.parametrize("start", [None, {"k": 1e15}])
def test_rounding_error_near_a_limit_is_not_mistaken_for_a_peak(candidate, start):
    counts = [2, 3, 3, 4, 3, 2, 4, 3]
    result = fit(candidate, counts, start=start)
    assert (result.status, result.estimate["k"]) == ("boundary", math.inf)
    assert result.loglik == approx(stats.poisson.logpmf(counts, 3).sum(), abs=2e-6)
    assert result.interval("k") == approx((4.20557, math.inf), abs=2e-5)


@pytest.mark.parametrize("domain", [positive(), real()])
def test_a_ridge_to_infinity_names_both_parameters(domain):
    @model(linf=domain, rate=positive(), sigma=positive())
    def von_bertalanffy(length, age, linf, rate, sigma):
        return stats.norm.logpdf(length, linf * (1 - np.exp(-rate * age)), sigma)

    age, length = np.arange(1, 7), np.array([10.2, 19.6, 30.3, 39.9, 50.4, 60.5])
    result = fit(von_bertalanffy, {"age": age, "length": length})
    assert result.status == "boundary"
    assert "linf → ∞ and rate → 0" in result.notes[0]
    slope = result.derive(lambda linf, rate: linf * rate).estimate
    assert slope == approx(age @ length / (age @ age), rel=1e-5)


@pytest.mark.parametrize(
    "domains",
    [
        (positive(), positive()),
        (probability(), positive()),
        (probability(), between(0, 100)),
        (real(1), real(1)),
    ],
)
def test_only_a_product_is_identified(domains):
    @model(q=domains[0], N=domains[1])
    def index(count, q, N):
        return stats.poisson.logpmf(count, q * N)

    result = fit(index, [3, 5, 2, 4, 6])
    assert result.status == "unidentified"
    assert "q and N" in result.notes[0]
    assert np.isnan(list(result.se.values())).all()
    assert result.estimate["q"] * result.estimate["N"] == approx(4, rel=1e-4)

    def drop(mean):
        return 20 * math.log(4 / mean) + 5 * (mean - 4) - CUT

    expected = brentq(drop, 1, 4), brentq(drop, 4, 9)
    assert result.derive(lambda q, N: q * N).interval() == approx(expected, rel=1e-4)


@pytest.mark.parametrize("domain", [real(), positive(), between(0, 0.5)])
def test_an_unbounded_likelihood_is_an_error(domain):
    @model(shape=positive(), location=domain, scale=positive())
    def weibull(x, shape, location, scale):
        return stats.weibull_min.logpdf(x, shape, location, scale)

    with pytest.raises(FitError, match="unbounded"):
        fit(weibull, [0.5, 0.9, 1.4, 2.2, 3.8, 7])


@pytest.mark.parametrize("y", [[1, 3, 5, 7], [0, 0, 0, 0], [0.3, 0.4, 0.5, 0.6]])
def test_a_perfect_fit_is_unbounded(y):
    @model(a=real(), b=real(), sigma=positive())
    def line(y, x, a, b, sigma):
        return stats.norm.logpdf(y, a + b * x, sigma)

    for candidate in (line, models.normal_regression):
        with pytest.raises(FitError, match="unbounded"):
            fit(candidate, {"x": [0, 1, 2, 3], "y": y})


def test_a_start_in_the_valley_between_two_peaks():
    result = fit(cauchy, [-5.2, -5, -4.8, 4.8, 5, 5.2], start={"centre": 0})
    assert abs(result.estimate["centre"]) == approx(4.8907, abs=1e-4)
    assert result.loglik == approx(-20.759, abs=1e-3)
    assert "two peaks" in result.notes[0]
    lower, upper = result.interval("centre")
    assert lower == approx(-upper) and upper > 5


def test_a_start_on_the_lower_peak():
    result = fit(cauchy, [-5.2, -5, -4.8, 4.7, 4.9, 5.1, 5.3], start={"centre": -5})
    assert result.estimate["centre"] == approx(4.9133, abs=1e-4)
    assert result.loglik == approx(-22.024, abs=1e-3)
    assert all(
        result.test(centre=x).statistic >= 0 for x in (-5, 4.9133, result.estimate["centre"])
    )


@pytest.mark.parametrize("unit", [1e-9, 1, 1e6, 1e15])
def test_units_do_not_matter(unit):
    @model(shape=positive(), scale=positive())
    def sizes(x, shape, scale):
        return stats.gamma.logpdf(x, shape, scale=scale)

    result = fit(sizes, unit * np.array([1.2, 2.5, 3.1, 4.8, 7.4, 11]))
    assert (result.estimate["shape"], result.se["shape"]) == approx((2.20899, 1.19165), abs=1e-5)


def test_an_uncentred_covariate():
    @model(a=real(), b=real())
    def trend(count, year, a, b):
        return stats.poisson.logpmf(count, np.exp(a + b * year))

    counts = [12, 15, 14, 18, 21, 19, 25, 28, 27, 33]
    result = fit(trend, {"year": range(2001, 2011), "count": counts})
    assert result.status == "ok"
    assert (result.estimate["b"], result.se["b"]) == approx((0.105408, 0.024581), abs=1e-6)


def test_large_counts():
    sizes = [180, 210, 195]
    m1 = fit(models.shifted_poisson, sizes)
    assert (m1.estimate["lam"], m1.loglik) == approx((194, -11.81785), abs=1e-5)
    for candidate in (models.size_biased_poisson, models.size_weighted_poisson):
        result = fit(candidate, sizes)
        assert 192.9 < result.estimate["lam"] < 194.1
        assert result.loglik == approx(m1.loglik, abs=0.01)


def test_the_likelihood_is_zero_at_the_start():
    @model(sigma=positive(start=1))
    def half_normal(distance, sigma):
        return np.log(2 * stats.norm.pdf(distance, 0, sigma))

    distances = np.array([120, 340, 560, 800, 1500])
    assert fit(half_normal, distances).estimate["sigma"] == approx(np.sqrt(np.mean(distances**2)))


def test_a_kink_at_the_maximum():
    @model(centre=real(), scale=positive())
    def laplace(x, centre, scale):
        return stats.laplace.logpdf(x, centre, scale)

    x = np.array([1.1, 2.3, 2.9, 4.2, 5.0, 7.7, 9.4])
    result = fit(laplace, x)
    assert result.estimate == approx({"centre": 4.2, "scale": np.abs(x - 4.2).mean()}, rel=1e-5)
    assert np.isnan(result.se["centre"]) and "not smooth" in result.notes[0]

    def drop(centre):
        return 7 * np.log(np.abs(x - centre).sum() / np.abs(x - 4.2).sum()) - CUT

    assert result.interval("centre") == approx(
        (brentq(drop, 0, 4.2), brentq(drop, 4.2, 9)), rel=1e-5
    )
    ends = [brentq(lambda r: 7 * (r - 1 - np.log(r)) - CUT, *side) for side in [(1, 9), (0.1, 1)]]
    assert result.interval("scale") == approx(np.abs(x - 4.2).mean() / np.array(ends), rel=1e-4)


def test_the_support_ends_at_a_parameter():
    @model(top=positive())
    def uniform(x, top):
        return stats.uniform.logpdf(x, 0, top)

    result = fit(uniform, [1.2, 3.4, 0.7, 5.9, 4.4])
    assert result.estimate["top"] == approx(5.9, rel=1e-8)
    assert np.isnan(result.se["top"])
    assert result.interval("top") == approx((5.9, 5.9 * math.exp(CUT / 5)), rel=1e-6)


def test_the_support_begins_at_one_of_two_parameters():
    @model(delay=real(), scale=positive())
    def waits(x, delay, scale):
        return stats.expon.logpdf(x, delay, scale)

    x = np.array([3.1, 3.5, 4.8, 7.9, 3.3, 5.6])
    result = fit(waits, x)
    scale = x.mean() - 3.1
    assert result.estimate == approx({"delay": 3.1, "scale": scale}, rel=1e-4)
    assert result.interval("delay") == approx((x.mean() - scale * math.exp(CUT / 6), 3.1), rel=1e-5)


def test_other_confidence_levels():
    result = fit(models.poisson, [3])
    assert result.interval("lam", level=0.99) == approx((0.42014, 9.89887), abs=1e-5)
    assert result.interval("lam", level=0.999) == approx((0.19371, 12.75594), abs=1e-5)


def test_a_derived_quantity():
    empty_hour = fit(models.poisson, [3]).derive(lambda lam: math.exp(-lam))
    assert empty_hour.estimate == approx(math.exp(-3))
    assert empty_hour.se == approx(math.exp(-3) * math.sqrt(3), rel=1e-5)
    assert empty_hour.interval() == approx((math.exp(-7.779286), math.exp(-0.746065)), rel=1e-5)


def test_a_null_on_the_edge():
    counts = [0, 0, 1, 1, 2, 3, 3, 4, 6, 7]
    mixture = fit(negative_binomial, counts).test(k=math.inf)
    assert (mixture.statistic, mixture.pvalue) == approx((3.16598, 0.0376), abs=5e-5)
    assert mixture.method == "mixture" and "mixture" in repr(mixture)
    simulated = fit(models.negative_binomial, counts).test(k=math.inf, replicates=9999)
    assert simulated.statistic == approx(3.16598, abs=1e-5)
    assert simulated.method == "simulate" and "simulated" in repr(simulated)

    # Independently: the statistic of Poisson samples, with k maximised on a grid.
    samples = np.random.default_rng(5).poisson(2.7, (4000, 10, 1))
    mean, k = samples.mean(axis=1, keepdims=True), np.geomspace(0.1, 1e3, 60)
    gain = stats.nbinom.logpmf(samples, k, k / (k + mean)) - stats.poisson.logpmf(samples, mean)
    assert simulated.pvalue == approx((2 * gain.sum(1).max(1) > 3.16598).mean(), abs=0.008)


def test_parameters_are_counted():
    data = {"x": [1, 2, 3, 4], "y": [2.1, 3.9, 6.4, 7.7]}
    full = fit(models.normal_regression, data)
    held = fit(models.normal_regression, data, fixed={"b1": 2})
    assert (full.k, held.k) == (3, 2)
    assert math.isnan(full.aicc)
    assert held.aicc == approx(held.aic + 12)
    assert held.bic == approx(2 * math.log(4) - 2 * held.loglik)
    with pytest.raises(ValueError, match="undefined"):
        compare(full, held, by="aicc")


@pytest.mark.parametrize(
    ("candidate", "data", "message"),
    [
        (models.poisson, [1, np.nan, 2], r"row 1 \(nan\)"),
        (models.poisson, [1, None, 2], r"row 1 \(None\)"),
        (models.poisson, [1, "5+", 2], r"row 1 \(5\+\)"),
        (models.poisson, [1, 2, np.inf], r"row 2 \(inf\)"),
        (models.poisson, np.ma.array([1, 2], mask=[0, 1]), "row 1"),
        (models.shifted_poisson, [3, 0, 2, 0], r"rows 1 \(0\) and 3 \(0\)"),
        (models.poisson, [1, 2.5], r"row 1 \(2.5\)"),
        (poisson, [1, 2.5, 1, -1], r"rows 1 \(2.5\) and 3 \(-1.0\)"),
        (models.poisson, [], "no rows"),
        (models.normal_regression, {"x": [1, 2, 3], "y": [1, 2]}, "x has 3 rows and y has 2"),
        (models.poisson_rate, {"count": [1, 2], "effort": [1, 0]}, "effort.*row 1"),
    ],
)
def test_bad_data_are_named(candidate, data, message):
    with pytest.raises(ValueError, match=message):
        fit(candidate, data)


def test_fits_to_different_data_are_not_compared():
    @model(b=real(), sigma=positive())
    def growth(age, length, b, sigma):
        return stats.norm.logpdf(length, b * age, sigma)

    one, other = ({"age": [1, 2, 3], "length": y} for y in ([2, 5, 6], [2, 5, 7]))
    for pair in [
        (fit(models.poisson, [1, 2, 3]), fit(models.poisson, [1, 2, 4])),
        (fit(models.poisson, [1, 2, 3]), fit(models.poisson, [1, 2, 3], weights=[1, 1, 2])),
        (fit(growth, one), fit(growth, other)),
    ]:
        with pytest.raises(ValueError, match="different data"):
            compare(*pair)
