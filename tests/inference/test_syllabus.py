"""The course's reference values, which were computed independently at 50 digits."""

import math

import pytest
from pytest import approx

from analysis import compare, datasets, fit, models, study

SIZE_MODELS = [models.shifted_poisson, models.size_biased_poisson, models.size_weighted_poisson]
NAN = math.nan


def test_three_herring():
    result = fit(models.poisson, [3])
    assert (result.estimate["lam"], result.cov.loc["lam", "lam"]) == approx((3, 3), abs=2e-6)
    assert math.exp(result.loglik) == approx(0.224042, abs=1e-6)
    test = result.test(lam=2)
    assert (test.statistic, test.df, test.pvalue) == approx((0.432791, 1, 0.510623), abs=1e-6)
    assert result.interval("lam") == approx((0.746065, 7.779286), abs=1e-6)
    assert result.interval("lam", method="wald") == approx((-0.394757, 6.394757), abs=2e-6)
    assert result.test(lam=2, method="wald").statistic == approx(1 / 3, rel=1e-5)


@pytest.mark.parametrize(
    ("index", "point", "wald", "profile", "test"),
    [
        (
            0,
            (4.46551724, 0.27747374, -118.61700627),
            (3.921679, 5.009356),
            (3.943528, 5.031654),
            (3.438618, 0.063689),
        ),
        (
            1,
            (3.67922772, NAN, -117.68226267),
            (NAN, NAN),
            (3.218055, 4.901077),
            (5.040328, 0.024764),
        ),
        (
            2,
            (3.67922772, 0.24630122, -117.68226267),
            (3.196486, 4.161969),
            (3.218055, 4.184067),
            (23.161494, 1.4895e-6),
        ),
    ],
)
def test_the_school_size_models(index, point, wald, profile, test):
    result = fit(SIZE_MODELS[index], datasets.school_sizes())
    found = result.estimate["lam"], result.se["lam"], result.loglik
    assert found == approx(point, abs=5e-8, nan_ok=True)
    assert result.interval("lam", method="wald") == approx(wald, abs=1e-6, nan_ok=True)
    assert result.interval("lam") == approx(profile, abs=1e-6)
    assert result.test(lam=5).statistic == approx(test[0], abs=1e-6)
    assert result.test(lam=5).pvalue == approx(test[1], rel=5e-5)


def test_model_2_along_its_ridge():
    result = fit(models.size_biased_poisson, datasets.school_sizes())
    assert result.test(lam=5).null["beta"] == approx(1.264183, abs=1e-5)
    profile = result.profile("beta", [0, math.inf])
    assert profile.deviance == approx([0, 2 * (118.61700627 - 117.68226267)], abs=1e-7)
    assert profile.table()["lam"].tolist() == approx([3.67922772, 4.46551724])
    lecture = result.surface("lam", "beta", x=[3.698765], y=[0.01069984])
    assert result.loglik - lecture.loglik[0, 0] == approx(4.2e-5, abs=1e-6)


def test_model_selection():
    table = compare(*(fit(model, datasets.school_sizes()) for model in SIZE_MODELS))
    assert table.index[0] == "size_weighted_poisson"
    table = table.loc[[model.name for model in SIZE_MODELS]]
    assert table["aic"].tolist() == approx([239.234013, 239.364525, 237.364525], abs=1e-6)
    assert table["weight"].tolist() == approx([0.223046, 0.208955, 0.567999], abs=1e-6)


def test_repeating_the_survey():
    truth = {"lam": 4, "beta": 0.2}
    result = study(SIZE_MODELS[1], truth, 58, SIZE_MODELS, 10_000, seed=1, null={"lam": 5})
    table = result.table()
    expected = {
        "bias": [0.476, 0.007, -0.310],
        "rmse": [0.542, 0.434, 0.398],
        "coverage": [0.579, 0.996, 0.766],
        "power": [0.448, 0.567, 0.999],
        "chosen": [0.295, 0.000, 0.705],
    }
    lam = table.xs("lam", level="parameter")
    for measure, values in expected.items():
        assert (abs(lam[measure] - values) <= 3 * lam[f"{measure}_mcse"] + 0.002).all(), measure
    beta = table.loc["size_biased_poisson", "beta"]
    assert (beta["at_lower_edge"], beta["at_upper_edge"]) == approx((0.52, 0.15), abs=0.02)
    assert lam["coverage_mcse"].iloc[0] == approx(math.sqrt(0.579 * 0.421 / 10_000), rel=0.02)
    assert not table["failures"].any()


def test_albatross_bycatch():
    table = datasets.albatross_bycatch()
    assert fit(models.poisson, table["birds"], weights=table["hauls"]).loglik == approx(-788.11837)
    clumped = fit(models.negative_binomial, table["birds"], weights=table["hauls"])
    assert clumped.estimate == approx({"mu": 0.2787068, "k": 0.0621516}, abs=1e-7)
    assert (clumped.loglik, clumped.n) == (approx(-452.12355, abs=1e-5), 897)
