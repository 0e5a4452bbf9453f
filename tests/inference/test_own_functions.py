"""However a student writes the function or holds the data, the answer is the same."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from analysis import FitError, between, compare, fit, model, models, positive, probability, real

pytestmark = pytest.mark.filterwarnings("error")
COUNTS = [3, 5, 2, 3, 3, 0, 8, 5]


def with_a_loop(count, lam):
    return [c * math.log(lam) - lam - math.lgamma(c + 1) for c in count]


def one_row_at_a_time(count, lam):
    if count == 0:
        return -lam
    return math.log(math.exp(-lam) * lam**count / math.factorial(count))


def with_a_guard(count, lam):
    if np.any(lam > 50):
        return np.full_like(count * lam, -np.inf)
    return stats.poisson.logpmf(count, lam)


def with_a_penalty(count, lam):
    return -1e10 if np.any(lam < 2) else stats.poisson.logpmf(count, lam)


def catching_errors(count, lam):
    try:
        return math.log(math.exp(-lam) * lam**count / math.gamma(count + 1))
    except Exception:
        return -1e10


def summed(count, lam):
    return stats.poisson.logpmf(count, lam).sum()


def normalised_over_a_support(count, lam):
    return np.log(stats.poisson.pmf(count, lam) / stats.poisson.pmf(np.arange(200), lam).sum())


def changing_its_input(count, lam):
    count += 1
    return stats.poisson.logpmf(count - 1, lam)


def with_pandas(count, lam):
    return count.apply(lambda c: c * np.log(lam) - lam - math.lgamma(c + 1))


def with_a_constant(count, lam, hours=1):
    return stats.poisson.logpmf(count, lam * hours)


@pytest.mark.parametrize(
    "function",
    [
        with_a_loop,
        one_row_at_a_time,
        with_a_guard,
        with_a_penalty,
        catching_errors,
        summed,
        normalised_over_a_support,
        changing_its_input,
        with_pandas,
        with_a_constant,
    ],
)
def test_any_style_of_function(function):
    candidate = model(lam=positive())(function)
    for result in (
        fit(candidate, COUNTS),
        fit(candidate, [0, 1, 2, 3, 5, 8], weights=[1, 0, 1, 3, 2, 1]),
    ):
        assert (result.status, result.n) == ("ok", 8)
        assert (result.estimate["lam"], result.se["lam"]) == approx((29 / 8, 29**0.5 / 8), rel=1e-5)
        assert result.loglik == approx(stats.poisson.logpmf(COUNTS, 29 / 8).sum())
        for end in result.interval("lam"):
            drop = result.loglik - stats.poisson.logpmf(COUNTS, end).sum()
            assert 2 * drop == approx(stats.chi2.ppf(0.95, 1), abs=1e-5)


@pytest.mark.parametrize(
    "data",
    [
        np.array([200, 250, 240], dtype=np.uint8),
        np.array([200, 250, 240], dtype=np.float16),
        pd.Series([200, 250, 240], dtype="Int64", index=[7, 8, 9]),
        pd.Series([200, 250, 240], dtype="category"),
        pd.DataFrame({"anything": [200, 250, 240]}),
        {"x": (200, 250, 240), "ignored": [None]},
        [[200], [250], [240]],
    ],
)
def test_any_container_or_numeric_type(data):
    @model(sigma=positive())
    def half_normal(x, sigma):
        return -np.log(sigma) - x**2 / (2 * sigma**2)

    assert fit(half_normal, data).estimate["sigma"] == approx(math.sqrt(160_100 / 3))
    if not isinstance(data, dict):
        assert fit(models.size_weighted_poisson, data).loglik == approx(
            fit(models.size_weighted_poisson, [200, 250, 240]).loglik
        )
        assert fit(models.shifted_poisson, data).estimate["lam"] == approx(229)


def test_centring_uses_every_row_even_when_rows_repeat():
    @model(a=real(), b=real(), sigma=positive())
    def centred(y, x, a, b, sigma):
        return stats.norm.logpdf(y, a + b * (x - x.mean()), sigma)

    table, times = pd.DataFrame({"x": [0, 1, 2, 9], "y": [1, 3, 2, 8]}), [5, 1, 1, 2]
    rows = table.loc[table.index.repeat(times)]
    for result in (fit(centred, rows), fit(centred, table, weights=times)):
        assert result.estimate["a"] == approx(rows["y"].mean())
        assert result.estimate["b"] == approx(np.polyfit(rows["x"], rows["y"], 1)[0])
        with pytest.raises(ValueError, match="across rows"):
            result.bootstrap(10)


def test_a_lag_keeps_the_order_of_rows():
    @model(rho=between(-1, 1), sigma=positive())
    def autoregression(y, rho, sigma):
        return stats.norm.logpdf(y[1:], rho * y[:-1], sigma)

    y = np.array([1.0, 2, 1, 0, -1, -2, -1, 1, 2, 2, 1, 0])
    assert fit(autoregression, y).estimate["rho"] == approx(y[1:] @ y[:-1] / (y[:-1] @ y[:-1]))


def test_groups_given_as_text_and_outcomes_as_booleans():
    @model(female=probability(), male=probability())
    def survival(alive, sex, female, male):
        p = np.where(sex == "F", female, male)
        return np.log(np.where(~alive, 1 - p, p))

    data = pd.DataFrame({"sex": list("FFFFMMM"), "alive": [True] * 3 + [False] * 3 + [True]})
    assert fit(survival, data).estimate == approx({"female": 3 / 4, "male": 1 / 3})


def test_a_starting_rule_and_fixed_values():
    @model(mu=real(), sigma=positive(), start=lambda x: {"mu": x.mean()})
    def normal(x, mu, sigma):
        return stats.norm.logpdf(x, mu, sigma)

    result = fit(normal, [1, 2, 6], fixed={"sigma": 2})
    assert result.estimate == approx({"mu": 3, "sigma": 2})
    assert result.se["mu"] == approx(2 / math.sqrt(3), rel=1e-5)
    with pytest.raises(ValueError, match="sigma was held fixed"):
        result.interval("sigma")
    nothing_free = fit(normal, [1, 2, 6], fixed={"mu": 0, "sigma": 2})
    assert (nothing_free.k, nothing_free.loglik) == (
        0,
        approx(stats.norm.logpdf([1, 2, 6], 0, 2).sum()),
    )
    assert "Held fixed" in repr(nothing_free)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda count, lam, rate: count, "rate is neither a declared parameter nor a column"),
        (lambda count, lam: stats.poisson.pmf(count, lam), "Return the log-density"),
        (lambda count, lam: -stats.poisson.logpmf(count, lam), "no minus sign"),
        (lambda count, lam: -stats.poisson.logpmf(count, lam).sum(), "no minus sign"),
        (lambda count, lam: stats.poisson.logpmf(count, lam).mean(), "such as a mean"),
        (
            lambda count, lam: stats.poisson.logpmf(count[:, None], lam + 0 * count),
            "one log-density",
        ),
        (lambda count, lam: count.no_such_method(), "AttributeError"),
        (lambda count, lam: None, "return"),
        (lambda count, rate: count, "declares lam"),
    ],
)
def test_slips_in_the_function_are_explained(function, message):
    with pytest.raises(ValueError, match=message):
        fit(model(lam=positive())(function), {"count": COUNTS, "site": COUNTS})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": {"rate": 1}}, "no parameter rate"),
        ({"fixed": {"lam": -1}}, "between 0 and inf"),
        ({"weights": [1, 2]}, "8 rows but 2 weights"),
        ({"weights": [1] * 7 + [-1]}, "negative: see row 7"),
        ({"weights": [0] * 8}, "Every weight is 0"),
        ({"fixed": {"lam": 0}}, "impossible"),
    ],
)
def test_slips_in_the_options_are_explained(options, message):
    with pytest.raises(ValueError, match=message):
        fit(models.poisson, COUNTS, **options)


def test_results_cannot_be_changed_and_survive_pickling():
    counts = np.array(COUNTS)
    result = fit(models.poisson, counts)
    counts[:] = 0
    result.data["count"][:] = 0
    cov = result.cov
    cov.iloc[0, 0] = 0
    with pytest.raises(TypeError):
        result.estimate["lam"] = 1
    assert result.data["count"].tolist() == COUNTS
    assert pickle.loads(pickle.dumps(result)).cov.iloc[0, 0] == approx(29 / 64, rel=1e-5)


def test_names_stay_text_in_the_display():
    def function(count, lam):
        return stats.poisson.logpmf(count, lam)

    function.__name__ = "<b>mine</b>"
    assert "&lt;b&gt;mine" in fit(model(lam=positive())(function), COUNTS)._repr_html_()


def test_capture_histories_stay_text():
    @model(p=probability())
    def captures(history, p):
        return history.count("1") * math.log(p) + history.count("0") * math.log(1 - p)

    assert fit(captures, ["0110", "1000", "0011"]).estimate["p"] == approx(5 / 12)


def test_an_open_ended_class():
    @model(rate=positive())
    def censored(low, high, rate):
        return np.log(np.exp(-rate * low) - np.exp(-rate * high))

    result = fit(censored, {"low": [0, 1], "high": [1, np.inf]}, weights=[3, 1])
    assert result.estimate["rate"] == approx(math.log(4))


def test_a_function_whose_variables_change_afterwards_is_refused():
    hours = 1
    result = fit(model(lam=positive())(lambda x, lam: stats.poisson.logpmf(x, lam * hours)), COUNTS)
    hours = 2
    with pytest.raises(FitError, match="has changed"):
        result.interval("lam")


def test_series_in_different_orders_are_not_paired():
    x, y = pd.Series([1, 2, 3], list("abc")), pd.Series([2, 4, 7], list("abc"))
    with pytest.raises(ValueError, match="different orders"):
        fit(models.normal_regression, {"x": x, "y": y[::-1]})
    with pytest.raises(ValueError, match="different orders"):
        fit(models.poisson, x, weights=y[::-1])


def test_compare_finds_the_response_wherever_it_stands():
    def trend(x, count, a, b):
        return stats.poisson.logpmf(count, np.exp(a + b * x))

    candidate, voles = model(a=real(), b=real())(trend), [3, 5, 4, 9]
    by_year = fit(candidate, {"x": [1, 2, 3, 4], "count": voles})
    assert len(compare(by_year, fit(candidate, {"x": [2, 0, 1, 7], "count": voles}))) == 2
    with pytest.raises(ValueError, match="different data"):
        compare(by_year, fit(candidate, {"x": [1, 2, 3, 4], "count": [1, 2, 4, 3]}))


def test_a_simulator_that_ignores_the_seed_is_refused():
    careless = model(lam=positive(), simulate=lambda n, lam: stats.poisson.rvs(lam, size=n))(summed)
    with pytest.raises(ValueError, match="ignores the seed"):
        careless.simulate(50, lam=30)
