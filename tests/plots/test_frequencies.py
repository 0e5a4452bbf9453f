import io
import math
from collections import Counter

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from analysis import datasets, fit, model, models, plots, positive, real

SIZES = datasets.school_sizes()


def heights(ax):
    return [bar.get_height() for bar in ax.patches]


def test_three_fits_over_the_school_sizes():
    names = ["shifted_poisson", "size_biased_poisson", "size_weighted_poisson"]
    ax = plots.histogram(SIZES, [fit(getattr(models, name), SIZES) for name in names])
    s = np.arange(1, SIZES.max() + 1)
    assert heights(ax) == [Counter(SIZES)[size] for size in s]
    assert_allclose([bar.get_center()[0] for bar in ax.patches], s)
    weighted = 58 * s * stats.poisson.pmf(s - 1, 3.67922772) / 4.67922772
    expected = [58 * stats.poisson.pmf(s - 1, 259 / 58), weighted, weighted]
    assert_allclose([line.get_ydata() for line in ax.lines], expected, rtol=1e-5)


def test_tally_and_two_fits_of_one_model():
    birds, hauls = datasets.albatross_bycatch().to_numpy().T
    fits = [fit(models.poisson, birds, weights=hauls), fit(models.poisson, [1])]
    ax = plots.histogram(birds, fits, weights=hauls)
    assert heights(ax) == list(hauls)
    assert_allclose(ax.lines[0].get_ydata(), 897 * stats.poisson.pmf(birds, 250 / 897), rtol=1e-4)
    assert ax.lines[0].get_color() != ax.lines[1].get_color()


def test_a_million_large_counts_are_pooled():
    counts = np.random.default_rng(1).poisson(100_000, 1_000_000)
    ax = plots.histogram(counts, [fit(models.poisson, counts)])
    middles = ax.lines[0].get_xdata()
    half = (middles[1] - middles[0]) / 2
    below = stats.poisson(counts.mean()).cdf
    assert len(middles) <= 40
    assert sum(heights(ax)) == 1_000_000
    expected = 1e6 * (below(middles + half) - below(middles - half))
    assert_allclose(ax.lines[0].get_ydata(), expected, rtol=1e-3)


def test_a_long_tail_gets_doubling_classes():
    counts = [0, 1, 1, 2, 3, 3, 5, 9, 40, 100_000]
    result = fit(models.negative_binomial, counts)
    ax = plots.histogram(counts, [result])
    assert [label.get_text() for label in ax.get_xticklabels()][:4] == ["0", "1", "2–3", "4–7"]
    assert heights(ax) == [1, 2, 3, 1, 1, 0, 1, *[0] * 10, 1]
    mu, k = result.estimate["mu"], result.estimate["k"]
    below = stats.nbinom.cdf([-1, *(2 ** np.arange(18) - 1)], k, k / (k + mu))
    assert_allclose(ax.lines[0].get_ydata(), 10 * np.diff(below), rtol=1e-6)


def test_continuous_data_get_a_density():
    @model(mu=real(), sigma=positive())
    def normal(mass, mu, sigma):
        return stats.norm.logpdf(mass, mu, sigma)

    mass = datasets.adelie_penguins()["body_mass_g"] / 1000
    ax = plots.histogram(mass, [fit(normal, mass)])
    x, y = ax.lines[0].get_data()
    width = np.ptp(mass) / len(ax.patches)
    assert_allclose(y, 151 * width * stats.norm.pdf(x, mass.mean(), np.std(mass)), rtol=1e-4)


@pytest.mark.parametrize(("rows", "tolerance"), [(30, 1e-4), (5000, 0.02)])
def test_covariates_are_averaged_over(rows, tolerance):
    rng = np.random.default_rng(2)
    effort = rng.uniform(0.5, 3, rows)
    count = rng.poisson(2 * effort)
    ax = plots.histogram(count, [fit(models.poisson_rate, {"count": count, "effort": effort})])
    x, y = ax.lines[0].get_data()
    expected = stats.poisson.pmf(x[:, None], effort * count.sum() / effort.sum()).sum(axis=1)
    assert_allclose(y, expected, rtol=tolerance)


def test_model_written_for_one_row_at_a_time():
    @model(lam=positive())
    def by_hand(count, lam):
        return count * math.log(lam) - lam - math.lgamma(count + 1)

    ax = plots.histogram([1, 2, 6], [fit(by_hand, [1, 2, 6])])
    assert_allclose(ax.lines[0].get_ydata(), 3 * stats.poisson.pmf(range(1, 7), 3), rtol=1e-4)


def test_model_that_looks_across_rows_is_refused():
    @model(slope=real())
    def centred(y, x, slope):
        return stats.norm.logpdf(y, slope * (x - x.mean()))

    data = {"y": [-1.2, 0.1, 0.9], "x": [1.0, 2.0, 3.0]}
    with pytest.raises(ValueError, match="looks across rows"):
        plots.histogram(data["y"], [fit(centred, data)])


@pytest.mark.parametrize("data", [[], [1, np.nan], [[1, 2], [3, 4]]])
def test_bad_data_are_refused(data):
    with pytest.raises(ValueError, match="one column of numbers"):
        plots.histogram(data)


def test_labels_stay_text():
    ax = plots.histogram([3], [fit(models.poisson, [3])], xlabel=r"$\oops$", labels=["_a $^$"])
    svg = io.StringIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg, format="svg")
    assert r">$\oops$</text>" in svg.getvalue()
    assert "_a $^$</text>" in svg.getvalue()


def test_detection_curves():
    for line, beta in zip(plots.detection_curves([1, 0.1]).lines, [1, 0.1], strict=True):
        assert_allclose(line.get_ydata(), 1 - np.exp(-beta * np.arange(1, 16)))


def test_goodness_of_fit():
    ax = fit(models.shifted_poisson, SIZES).goodness_of_fit(seed=1, replicates=99).plot()
    five = [label.get_text() for label in ax.get_xticklabels()].index("5")
    assert heights(ax)[five] == (SIZES == 5).sum()
    expected = 58 * stats.poisson.pmf(4, 259 / 58)
    assert ax.lines[0].get_ydata()[five] == pytest.approx(expected, rel=0.02)


def test_every_model_has_its_own_look():
    names = [
        f"{bias}_{base}"
        for bias in ["shifted", "size_biased", "size_weighted"]
        for base in ["poisson", "negative_binomial"]
    ]
    styles = [plots.style_of(name) for name in [*names, "one_of_mine", "another_of_mine"]]
    assert len({style["color"] for style in styles}) == 8
    assert len({style["marker"] for style in styles}) == 8
    assert plots.style_of("one_of_mine") == styles[6]
