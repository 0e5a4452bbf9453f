import numpy as np
import pytest
from numpy.testing import assert_allclose

from analysis import datasets, fit, models, plots, study

SIZES = datasets.school_sizes()


def test_intervals_with_an_open_end_and_a_missing_one():
    rows = {"Model 1": (4, 3, 5), "$k$": (2, 1, np.inf), "Wald": (3, np.nan, np.nan)}
    ax = plots.intervals(rows, references={"Truth": 6}, xlabel="lam")
    closed, open_ended, _ = (line for line in ax.lines if line.get_gid() == "interval")
    assert list(closed.get_xdata()) == [3, 5]
    assert closed.get_color() == plots.style_of(models.shifted_poisson)["color"]
    assert list(open_ended.get_xdata()) == [1, ax.get_xlim()[1]]
    assert ">" in [line.get_marker() for line in ax.lines]
    assert ax.texts[0].get_text() == "no interval"
    assert ax.lines[-1].get_xdata()[0] == 6 < ax.get_xlim()[1]


def test_bootstrap_of_a_mean():
    ax = fit(models.shifted_poisson, SIZES).bootstrap(4000, seed=1).plot("lam")
    density, edges, _ = ax.patches[0].get_data()
    shares, middles = density * np.diff(edges), (edges[1:] + edges[:-1]) / 2
    mean, se = 259 / 58, np.std(SIZES) / np.sqrt(58)
    assert shares.sum() == pytest.approx(1)
    assert shares @ middles == pytest.approx(mean, abs=0.02)
    assert np.sqrt(shares @ (middles - mean) ** 2) == pytest.approx(se, rel=0.05)
    ends = [line.get_xdata()[0] for line in ax.lines if line.get_gid() == "95% interval"]
    assert_allclose(ends, [mean - 1.96 * se, mean + 1.96 * se], atol=0.05)


def test_bootstrap_reports_estimates_at_the_edges():
    result = fit(models.size_biased_poisson, SIZES).bootstrap(100, seed=1)
    ax, beta = result.plot("beta"), result.estimates["beta"]
    assert f"{(beta == 0).sum()}% at 0" in ax.patches[0].get_label()


def test_bootstrap_with_every_estimate_on_the_edge():
    ax = fit(models.poisson, [0, 0]).bootstrap(10, seed=1).plot("lam")
    assert "100% at 0" in ax.patches[0].get_label()


def test_study_shows_each_bias():
    result = study(
        models.size_biased_poisson,
        truth={"lam": 4, "beta": 0.2},
        n=58,
        candidates=[models.shifted_poisson, models.size_weighted_poisson],
        replicates=1000,
        seed=1,
    )
    first, third, truth = result.plot().lines
    for line, bias in [(first, 0.476), (third, -0.310)]:
        x, density = line.get_data()
        assert np.trapezoid(x * density, x) == pytest.approx(4 + bias, abs=0.05)
    assert truth.get_xdata()[0] == 4
    with pytest.raises(ValueError, match="'beta'"):
        result.plot("beta")
