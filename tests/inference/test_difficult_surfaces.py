"""Separation, mixtures, curved valleys, large samples and functions of several parameters."""

import inspect
import math

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats
from scipy.special import expit

from analysis import datasets, fit, model, models, positive, probability, real, study

pytestmark = pytest.mark.filterwarnings("error")
CHI2 = stats.chi2.ppf(0.95, 1)


@model(a=real(), b=real())
def logistic(y, x, a, b):
    return stats.bernoulli.logpmf(y, expit(a + b * x))


@model(first=positive(), second=positive())
def two_rates(count, site, first, second):
    return stats.poisson.logpmf(count, np.where(site == 1, first, second))


def test_complete_separation_runs_to_infinity():
    x, y = np.arange(1, 7), np.array([0, 0, 0, 1, 1, 1])
    result = fit(logistic, {"x": x, "y": y})
    assert (result.status, dict(result.estimate)) == ("boundary", {"a": -math.inf, "b": math.inf})
    lower, upper = result.interval("b")
    # By symmetry the best curve crosses a half at 3.5.
    assert -2 * logistic(y, x, -3.5 * lower, lower).sum() == approx(CHI2, abs=1e-5)
    assert upper == math.inf


def test_a_parameter_that_is_never_used():
    result = fit(two_rates, {"count": [3, 5], "site": [1, 1]})
    assert result.status == "unidentified" and "determine second" in result.notes[0]
    assert result.interval("second") == (0, math.inf)


def test_a_mixture_gives_its_proper_peak_and_not_a_spike():
    @model(w=probability(), m1=real(), m2=real(), s1=positive(), s2=positive())
    def mixture(x, w, m1, m2, s1, s2):
        return np.log(w * stats.norm.pdf(x, m1, s1) + (1 - w) * stats.norm.pdf(x, m2, s2))

    rng = np.random.default_rng(3)
    small, large = rng.normal(100, 5, 30), rng.normal(200, 9, 50)
    found = fit(mixture, np.append(small, large)).estimate
    assert sorted([found["m1"], found["m2"]]) == approx([small.mean(), large.mean()])
    assert sorted([found["s1"], found["s2"]]) == approx([small.std(), large.std()])


def test_a_long_curved_valley_from_a_distant_start():
    def curve(x, a, b, c):
        return a * np.exp(b / (x + c))

    @model(a=real(), b=real(), c=real(), sigma=positive())
    def meyer(y, x, a, b, c, sigma):
        return stats.norm.logpdf(y, curve(x, a, b, c), sigma)

    x, truth = np.arange(50, 130, 5), (0.006, 6000, 340)
    y = np.random.default_rng(1).normal(curve(x, *truth), 3)
    expected = optimize.curve_fit(curve, x, y, truth, xtol=1e-14, ftol=1e-14)[0]
    result = fit(meyer, {"x": x, "y": y}, start={"a": 2, "b": 400_000, "c": 25_000})
    assert result.status == "ok"
    assert list(result.estimate.values())[:3] == approx(expected, rel=1e-5)


def test_a_subsample_that_misses_rare_events_does_not_decide_the_answer():
    x = np.random.default_rng(2).uniform(1, 2, 30_000)
    count = np.zeros(len(x))
    count[[5, 20_001]] = 1
    rare = model(rate=positive())(lambda count, x, rate: stats.poisson.logpmf(count, rate * x))
    result = fit(rare, {"count": count, "x": x})
    assert (result.estimate["rate"], result.se["rate"]) == approx(
        (2 / x.sum(), 2**0.5 / x.sum()), rel=1e-4
    )


@pytest.mark.parametrize("rows", [50_000, 600_000, 2_000_000])
def test_a_large_regression(rows):
    @model(a=real(), b=real(), sigma=positive())
    def line(y, x, a, b, sigma):
        return stats.norm.logpdf(y, a + b * x, sigma)

    rng = np.random.default_rng(4)
    x = rng.uniform(0, 10, rows)
    y = rng.normal(2 + x)
    result, expected = fit(line, {"x": x, "y": y}), stats.linregress(x, y)
    assert result.estimate["b"] == approx(expected.slope, rel=1e-7)
    assert result.se["b"] == approx(expected.stderr, rel=1e-4)
    sigma = (y - expected.intercept - expected.slope * x).std()
    assert result.loglik == approx(-rows * (math.log(2 * math.pi * sigma**2) + 1) / 2, abs=1e-5)


@pytest.mark.parametrize("counts", [(3, 8), (40, 2), (0, 6)])
@pytest.mark.parametrize("power", [1, 4])
def test_the_profile_interval_of_a_ratio(counts, power):
    # Profiling out the total leaves a binomial likelihood for the first site's share.
    def excess(share):
        best = stats.binom.logpmf(counts[0], sum(counts), counts[0] / sum(counts))
        return 2 * (best - stats.binom.logpmf(counts[0], sum(counts), share)) - CHI2

    middle = counts[0] / sum(counts)
    lower = optimize.brentq(excess, 1e-9, middle) if counts[0] else 0
    shares = np.array([lower, optimize.brentq(excess, middle, 1 - 1e-9)])
    result = fit(two_rates, {"count": counts, "site": [1, 2]})
    ratio = result.derive(lambda first, second: (first / second) ** power)
    assert ratio.interval() == approx((shares / (1 - shares)) ** power, rel=1e-4)
    with np.errstate(divide="ignore"):
        inverse = result.derive(lambda first, second: second / first).interval()
        assert inverse == approx(((1 - shares) / shares)[::-1], rel=1e-4)


def test_a_function_with_a_turning_point_inside_the_interval():
    result = fit(models.poisson, [1, 2])
    lower, upper = result.derive(lambda lam: lam * math.exp(-lam)).interval()
    end = result.interval("lam").upper
    assert (lower, upper) == approx((end * math.exp(-end), math.exp(-1)))


def test_a_band_for_a_line():
    x, y = datasets.adelie_penguins().to_numpy().T
    grid, n = np.array([170.0, 190, 215]), len(x)
    band = fit(models.normal_regression, {"x": x, "y": y}).derive(lambda b0, b1: b0 + b1 * grid)
    line = np.polynomial.Polynomial.fit(x, y, 1)
    se = np.sqrt(np.mean((y - line(x)) ** 2) * (1 + (grid - x.mean()) ** 2 / x.var()) / n)
    assert band.se == approx(se, rel=1e-5)
    half = se * np.sqrt(n * np.expm1(CHI2 / n))
    assert np.array(band.interval()) == approx(np.array([line(grid) - half, line(grid) + half]))


def test_a_function_of_parameters_on_a_ridge_with_edges():
    result = fit(models.size_biased_poisson, datasets.school_sizes())
    seen = result.derive(lambda lam, beta: -np.expm1(-beta + lam * np.expm1(-beta)))
    assert seen.estimate == 0 and math.isnan(seen.se)
    assert seen.interval() == approx((0, 1), abs=1e-6)


def test_only_a_sum_is_identified():
    @model(a=real(), b=real(), sigma=positive())
    def two_intercepts(y, a, b, sigma):
        return stats.norm.logpdf(y, a + b, sigma)

    y = np.array([4.0, 7, 5, 9, 6, 6.5])
    result, half = fit(two_intercepts, y), y.std() * math.sqrt(math.expm1(CHI2 / 6))
    assert result.status == "unidentified" and "a and b" in result.notes[0]
    assert result.derive(lambda a, b: a + b).interval() == approx(
        y.mean() + np.array([-half, half])
    )


def test_a_ridge_that_outruns_floating_point_leaves_open_ends():
    @model(top=positive(), b=positive(), c=positive(), sigma=positive())
    def gompertz(y, t, top, b, c, sigma):
        return stats.norm.logpdf(y, top * np.exp(-b * np.exp(-c * t)), sigma)

    t = np.arange(1.0, 11)
    y = 5 * np.exp(0.25 * t - 0.001 * t**2) + np.tile([0.6, -0.6], 5)
    best = optimize.curve_fit(lambda t, a, r: a * np.exp(r * t), t, y, (5, 0.2))[0]
    residual = y - best[0] * np.exp(best[1] * t)
    result = fit(gompertz, {"t": t, "y": y})
    # The exponential curve is the limit of that ridge, and it is plausible.
    assert 2 * (result.loglik - stats.norm.logpdf(residual, 0, residual.std()).sum()) < CHI2
    assert (result.interval("top").upper, result.interval("c").lower) == (math.inf, 0)


def test_fixing_a_parameter_where_the_formula_has_only_a_limit():
    @model(mu=positive(), k=positive())
    def clumped(y, mu, k):
        return stats.nbinom.logpmf(y, k, k / (k + mu))

    result = fit(clumped, [0, 1, 4, 7], fixed={"k": math.inf})
    assert result.estimate == approx({"mu": 3, "k": math.inf}, rel=1e-4)
    assert result.loglik == approx(stats.poisson.logpmf([0, 1, 4, 7], 3).sum(), abs=1e-5)


def test_a_null_at_the_end_of_a_ridge():
    @model(top=positive(), half=positive(), sigma=positive())
    def saturating(y, x, top, half, sigma):
        return stats.norm.logpdf(y, top * x / (half + x), sigma)

    x, y = np.arange(1.0, 9), np.array([2.3, 3.9, 6.4, 7.7, 10.3, 11.5, 13.9, 15.2])
    residual = y - x * (x @ y) / (x @ x)  # the limit is a line through the origin
    line = stats.norm.logpdf(residual, 0, np.sqrt(np.mean(residual**2))).sum()
    result = fit(saturating, {"x": x, "y": y})
    assert result.test(half=math.inf).statistic == approx(2 * (result.loglik - line), abs=1e-4)
    assert fit(saturating, {"x": x, "y": y}, fixed={"half": math.inf}).loglik == approx(
        line, abs=1e-4
    )


@pytest.mark.parametrize("seed", [2, 5])
def test_the_midpoint_of_a_separated_logistic_curve(seed):
    x, y = np.sort(np.random.default_rng(seed).uniform(0, 10, 10)), np.repeat([0, 1], 5)
    slopes = np.geomspace(0.01, 1e5, 4000)[:, None]

    def excess(midpoint):
        return 2 * np.logaddexp(0, (1 - 2 * y) * slopes * (x - midpoint)).sum(axis=1).min() - CHI2

    expected = [optimize.brentq(excess, x[4:6].mean(), far) for far in (-5, 15)]
    found = fit(logistic, {"x": x, "y": y}).derive(lambda a, b: -a / b).interval()
    assert found == approx(expected, rel=1e-4)


def test_a_wall_in_a_large_sample():
    y = np.random.default_rng(0).uniform(0, 7, 3000)
    uniform = model(top=positive())(lambda y, top: stats.uniform.logpdf(y, 0, top))
    assert fit(uniform, y).estimate["top"] == approx(y.max(), rel=1e-9)


def test_three_decays_from_a_poor_start():
    def curve(x, a1, r1, a2, r2, a3, r3):
        return a1 * np.exp(-r1 * x) + a2 * np.exp(-r2 * x) + a3 * np.exp(-r3 * x)

    names, truth = ["a1", "r1", "a2", "r2", "a3", "r3"], (0.2, 0.8, 0.9, 2.5, 1.4, 4.5)

    @model(**dict.fromkeys(names, real()), sigma=positive())
    def decays(y, x, a1, r1, a2, r2, a3, r3, sigma):
        return -np.log(sigma) - 0.5 * ((y - curve(x, a1, r1, a2, r2, a3, r3)) / sigma) ** 2

    x = np.linspace(0, 1.2, 25)
    y = curve(x, *truth).round(6)
    expected = optimize.curve_fit(curve, x, y, truth, xtol=1e-14, ftol=1e-14)[0]
    start = dict(zip(names, (1.0, 0.3, 5, 5, 6, 7.5), strict=True))
    found = fit(decays, {"x": x, "y": y}, start=start).estimate
    assert sorted(found[name] for name in names) == approx(sorted(expected), rel=1e-4)


def test_corners_that_no_axis_follows():
    line = model(a=real(), b=real(), s=positive())(
        lambda y, x, a, b, s: stats.laplace.logpdf(y, a + b * x, s)
    )
    x = np.random.default_rng(1).uniform(0, 10, 25)
    y = np.random.default_rng(2).laplace(1 + x)
    # The line of least absolute deviations passes through two of the points.
    slopes = [(y[i] - y[j]) / (x[i] - x[j]) for i in range(25) for j in range(i)]
    least = min(np.abs(y - b * x - np.median(y - b * x)).mean() for b in slopes)
    assert fit(line, {"x": x, "y": y}).loglik == approx(-25 * (np.log(2 * least) + 1), abs=1e-5)


def test_two_walls_that_meet():
    uniform = model(low=real(), width=positive())(
        lambda x, low, width: stats.uniform.logpdf(x, low, width)
    )
    x = np.random.default_rng(3).uniform(20, 30, 15)
    result = fit(uniform, x)
    assert result.estimate == approx({"low": x.min(), "width": np.ptp(x)}, rel=1e-5)
    assert result.interval("width").upper == approx(np.ptp(x) * math.exp(CHI2 / 30), rel=1e-4)


def test_a_regression_with_twenty_coefficients():
    groups, names = np.repeat(np.arange(20), 6), [f"b{i}" for i in range(20)]
    y = np.random.default_rng(4).poisson(8, 120)

    def by_group(y, group, **b):
        return stats.poisson.logpmf(y, np.exp(sum(b[f"b{i}"] * (group >= i) for i in range(20))))

    kind = inspect.Parameter.KEYWORD_ONLY
    by_group.__signature__ = inspect.Signature(
        [inspect.Parameter(k, kind) for k in ["y", "group", *names]]
    )
    result = fit(model(**dict.fromkeys(names, real()))(by_group), {"y": y, "group": groups})
    # Each coefficient is the log ratio of two totals, whose profile is a binomial's.
    first, second = y[groups == 6].sum(), y[groups == 7].sum()
    assert result.se["b7"] == approx(math.sqrt(1 / first + 1 / second), rel=1e-4)
    best, *ends = stats.binom.logpmf(
        second, first + second, [second / (first + second), *expit(result.interval("b7"))]
    )
    assert 2 * (best - np.array(ends)) == approx([CHI2, CHI2], abs=1e-4)


def test_replicates_agree_with_fits_made_one_at_a_time():
    truth = {"lam": 4, "beta": 0.2}
    two = models.size_biased_poisson
    simulated = []

    def remembered(rng, n, lam, beta):
        simulated.append(two.simulator(rng, n, lam, beta))
        return simulated[-1]

    own = model(lam=positive(), beta=positive(), simulate=remembered)(two.function)
    refits = study(own, truth, 58, [two], replicates=150, seed=3).estimates[two.name]
    lam, beta = np.linspace(2.5, 6, 701)[:, None, None], np.geomspace(1e-7, 50, 80)[:, None]
    for sizes, found in zip(simulated[-150:], refits["loglik"], strict=True):
        values, often = np.unique(sizes, return_counts=True)
        assert -1e-4 < found - (two(values, lam, beta) @ often).max() < 0.01  # the grid is coarse


def test_a_sharply_curved_valley_needs_the_long_climb():
    def curve(x, a, b, c):
        return a * (b + x) ** (-1 / c)

    @model(a=real(), b=real(), c=real(), sigma=positive())
    def power_law(y, x, a, b, c, sigma):
        return -np.log(sigma) - 0.5 * ((y - curve(x, a, b, c)) / sigma) ** 2

    x, truth = np.linspace(6, 13, 100), (3000, 50, 0.9)
    y = np.random.default_rng(3).normal(curve(x, *truth), 2e-3)
    best, cov = optimize.curve_fit(curve, x, y, truth, xtol=1e-15, ftol=1e-15, maxfev=100_000)
    result = fit(power_law, {"x": x, "y": y}, start={"a": 1500, "b": 40, "c": 0.8})
    assert result.estimate["a"] == approx(best[0], rel=2e-5)
    assert result.se["a"] == approx(math.sqrt(cov[0, 0] * 97 / 100), rel=0.05)
