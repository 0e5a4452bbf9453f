"""Explorers for school sizes when large schools are easier to see."""

from itertools import product

import numpy as np
from scipy.special import chdtri

from analysis import datasets, fit, models, plots, study
from analysis.course.explorers.exploring import explore, moving, two_panels
from analysis.plots.style import GREY, INK, ORANGE, PALE

SIZE_LABEL = "School size (animals)"
CANDIDATES = {
    "Model 1": models.shifted_poisson,
    "Model 2": models.size_biased_poisson,
    "Model 3": models.size_weighted_poisson,
}


def detection(mean: float = 6) -> None:
    """Explore what detection does to the sizes that a survey sees.

    Parameters
    ----------
    mean : float
        The true mean school size, above 1.
    """
    if not 1 < mean <= 50:
        raise ValueError(f"The mean school size must be above 1 and at most 50, not {mean}.")
    every = np.arange(1, 200)
    sizes = every[every <= mean + 4 * np.sqrt(mean)]
    true = np.exp(models.shifted_poisson(sizes, lam=mean - 1))

    left, right = two_panels(gap=0.36)
    left.set(xlabel=SIZE_LABEL, ylabel="Probability of detection", ylim=(0, 1.04))
    right.set(xlabel=SIZE_LABEL, ylabel="Share of schools", ylim=(0, 1.45 * true.max()))
    (curve,) = left.plot(sizes, 0 * sizes, "o-", color=INK, linewidth=1.4, markersize=4)
    bars = right.bar(sizes, true, 0.9, color=PALE, label="All schools")
    style = plots.style_of(models.size_biased_poisson)
    (seen,) = right.plot(sizes, true, label="Schools seen", linewidth=1.5, markersize=4, **style)
    right.legend(handles=[bars, seen], loc="upper right", borderpad=0, borderaxespad=0.2)
    for ax in (left, right):
        ax.locator_params(axis="x", integer=True, nbins=5)
    moving(curve, seen, left.title, right.title)

    def draw(beta: float) -> object:
        shares = np.exp(models.size_biased_poisson(every, lam=mean - 1, beta=beta))
        chance = models.detection_probability(sizes, beta)
        curve.set_ydata(chance)
        seen.set_ydata(shares[: sizes.size])
        left.title.set_text(f"β = {beta:g}: {true @ chance:.0%} of schools seen")
        right.title.set_text(f"Mean: {mean:g} true, {every @ shares:.2f} seen")
        return left

    explore(
        draw,
        beta=[0.02, 0.05, 0.1, 0.15, 0.25, 0.35, 0.5, 0.75, 1, 1.5, 3],
        start={"beta": 0.1},
        labels={"beta": "Ease of detection β"},
        caption=f"A made-up population with a mean school size of {mean:g}. When small schools are "
        "often missed (left), the schools that are seen are larger, on average, than the schools "
        "that are there (right). The bias fades as β grows.",
        alt="Left: the probability of detection rises with school size. Right: bars show the sizes "
        "of all schools, and a line shows the sizes of those seen, shifted towards larger schools.",
    )


def ridge() -> None:
    """Explore how little the fit to the 58 sizes changes as β goes from Model 3 to Model 1."""
    observed, sizes = datasets.school_sizes(), np.arange(1, 14)
    best = fit(models.size_biased_poisson, observed)
    betas = [0, 0.02, 0.05, 0.1, 0.15, 0.25, 0.35, 0.5, 0.75, 1, 1.5, 2.5, np.inf]
    path = best.profile("beta", betas)
    rates = path.table()["lam"].to_numpy()
    span = (0.004, 12)  # β = 0 and ∞ are drawn here, where the ridge has levelled off.
    places = np.clip(betas, *span)
    surface = best.surface("beta", "lam", x=np.geomspace(*span, 30), y=np.linspace(2.9, 5.3, 30))

    def expected(stop: int) -> np.ndarray:
        chance = models.size_biased_poisson(sizes, lam=rates[stop], beta=betas[stop])
        return len(observed) * np.exp(chance)

    left, right = two_panels(left=0.09, gap=0.32)
    plots.histogram(observed, xlabel=SIZE_LABEL, ylabel="Schools", ax=left)
    left.set(ylim=(0, 16), xticks=sizes[::2])
    right.set(xlabel="β", ylabel="λ", xscale="log", xlim=span)
    right.set_xticks(
        [span[0], 0.03, 0.1, 0.3, 1, 3, span[1]], ["0", "0.03", "0.1", "0.3", "1", "3", "∞"]
    )
    right.minorticks_off()
    region = [-np.inf, chdtri(2, 0.05)]
    right.contourf(surface.x, surface.y, surface.deviance, region, colors=ORANGE, alpha=0.15)
    right.text(0.03, 4.02, "95% joint\nregion", color=GREY, size="small", ha="center")
    right.plot(places, rates, color=ORANGE, linestyle="--", gid="ridge")
    for stop, name, side in [(0, "Model 3", "left"), (-1, "Model 1", "right")]:
        style = plots.style_of(CANDIDATES[name])
        left.plot(sizes, expected(stop), label=name, linewidth=1.4, markersize=0, **style)
        right.plot(places[stop], rates[stop], clip_on=False, markersize=8, zorder=3, **style)
        right.text(places[stop], rates[stop] - 0.27, f" {name}", ha=side, color=style["color"])
    style = plots.style_of(models.size_biased_poisson)
    (curve,) = left.plot(sizes, expected(0), label="This β", markersize=4, lw=1.6, **style)
    left.legend(
        handles=list(left.lines), loc="upper right", handlelength=1.5, borderpad=0, borderaxespad=0
    )
    (dot,) = right.plot([], [], "s", color=ORANGE, mec=INK, ms=9, clip_on=False, zorder=4)
    moving(curve, dot, left.title, right.title)

    def draw(beta: float) -> object:
        stop = betas.index(beta)
        curve.set_ydata(expected(stop))
        dot.set_data([places[stop]], [rates[stop]])
        left.title.set_text(f"Deviance from the best: {abs(path.deviance[stop]):.2f}")
        right.title.set_text(f"β = {beta:g}: best λ = {rates[stop]:.2f}".replace("inf", "∞"))
        return left

    explore(
        draw,
        beta=betas,
        start={"beta": 0.5},
        labels={"beta": "β, from Model 3 to Model 1"},
        caption="Along the ridge from Model 3 (β = 0) to Model 1 (β = ∞), the best λ climbs from "
        f"{rates[0]:.2f} to {rates[-1]:.2f} (right) while the fitted sizes barely change (left). "
        f"The whole journey costs {path.deviance[-1]:.2f} in deviance, so the sizes rule out no β.",
        alt="Left: the histogram of school sizes under three nearly identical fitted curves. "
        "Right: the best λ for each β, an S-shaped ridge from Model 3 up to Model 1, inside a "
        "joint confidence region that spans every β.",
    )


def coverage(replicates: int = 400, seed: int = 1) -> None:
    """Explore how often each model's 95% interval covers the truth as n and β change.

    Parameters
    ----------
    replicates : int
        Simulated surveys at each setting.
    seed : int
        Seeds the simulations.
    """
    lam, schools, betas = 4, [20, 58, 200, 600], [0.05, 0.2, 1, 3]
    studies = {
        (n, beta): study(
            models.size_biased_poisson,
            truth={"lam": lam, "beta": beta},
            n=n,
            candidates=list(CANDIDATES.values()),
            parameters=["lam"],
            replicates=replicates,
            seed=seed,
        )
        for n, beta in product(schools, betas)
    }
    covered = {setting: 100 * result.table()["coverage"] for setting, result in studies.items()}

    left, right = two_panels(left=0.12, gap=0.34)
    left.set(xlabel="Estimate of λ", xlim=(2, 6), ylim=(2.5, -0.7), title=f"Truth: λ = {lam}")
    left.set_yticks(range(3), CANDIDATES)
    left.tick_params(axis="y", length=0)
    left.spines["left"].set_visible(False)
    truth = left.axvline(lam, color=INK, linewidth=1.3, zorder=3)
    right.set(xlabel="Schools in the survey, n", ylabel="Coverage (%)", xscale="log")
    right.set(xlim=(15, 800), ylim=(-4, 104))
    right.set_xticks(schools, map(str, schools))
    right.minorticks_off()
    right.axhline(95, color=GREY, linewidth=1)
    right.set_yticks([0, 25, 50, 75, 95])
    cursor = right.axvline(schools[0], color=ORANGE, alpha=0.15, linewidth=16, zorder=1)
    jitter = np.random.default_rng(seed).uniform(-0.2, 0.2, replicates)
    parts = []
    for row, model in enumerate(CANDIDATES.values()):
        style = plots.style_of(model)
        (dots,) = left.plot([], [], style["marker"], color=style["color"], ms=3, mew=0, alpha=0.4)
        (line,) = right.plot([], [], **style)
        share = left.text(2, row - 0.3, "", color=style["color"], size="small")
        parts.append((model.name, dots, line, share))
        moving(dots, line, share)
    moving(truth, cursor, right.title)

    def draw(n: int, beta: float) -> object:
        for row, (name, dots, line, share) in enumerate(parts):
            estimates = studies[n, beta].estimates[name]["lam"]
            dots.set_data(estimates, row + jitter[: len(estimates)])
            line.set_data(schools, [covered[size, beta][name, "lam"] for size in schools])
            share.set_text(f"covers {covered[n, beta][name, 'lam']:.0f}%")
        cursor.set_xdata([n, n])
        right.title.set_text(f"n = {n}, β = {beta:g}")
        return left

    explore(
        draw,
        n=schools,
        beta=betas,
        start={"n": 58, "beta": 0.2},
        labels={"n": "Schools seen, n", "beta": "Ease of detection β"},
        caption=f"Estimates from {replicates} simulated surveys (left), and how often each model's "
        "95% interval covers the truth (right), with a standard error of at most "
        f"{50 / np.sqrt(replicates):.1f} points. More schools make a biased model's coverage "
        "worse: its interval narrows around the wrong value.",
        alt="Left: a strip of estimates of λ for each model, beside a line at the truth. Right: "
        "coverage against the number of schools. At β = 0.2 Model 1 overestimates and Model 3 "
        "underestimates, and their coverage falls towards zero; Model 2 stays near or above 95%.",
    )
