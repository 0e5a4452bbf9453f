"""Explorers for herring counted at a fish ladder."""

import numpy as np
from matplotlib.patches import ConnectionPatch
from scipy.special import chdtri

from analysis import fit, models
from analysis.course.explorers.exploring import explore, moving, two_panels
from analysis.plots.style import BLUE, GREY, INK, ORANGE, PALE

COUNT = 3  # herring in an hour
RATE_LABEL = "Rate, λ (fish per hour)"


def probability_and_likelihood() -> None:
    """Explore how one Poisson formula gives both a probability and a likelihood."""
    counts, rates = np.arange(13), np.linspace(0.01, 10, 200)
    left, right = two_panels(gap=0.12, share_y=True)
    left.set(xlabel="Count, x (fish in an hour)", ylabel="Probability or likelihood", ylim=(0, 0.4))
    left.set_xticks(counts[::3])
    right.set(xlabel=RATE_LABEL, xlim=(0, 10), title=f"Likelihood: {COUNT} were seen")
    bars = left.bar(counts, 0, 0.85, color=np.where(counts == COUNT, ORANGE, PALE))
    bars[COUNT].set_edgecolor(INK)
    right.plot(rates, np.exp(models.poisson(COUNT, lam=rates)), color=BLUE)
    (dot,) = right.plot([], [], "o", color=ORANGE, markeredgecolor=INK, markersize=9, zorder=4)
    link = ConnectionPatch((0, 0), (0, 0), left.transData, right.transData, color=INK, ls=":")
    left.figure.add_artist(link).set_zorder(3)
    height = right.text(0.97, 0.95, "", transform=right.transAxes, ha="right", va="top")
    moving(*bars, dot, link, height, left.title)

    def draw(lam: float) -> object:
        chances = np.exp(models.poisson(counts, lam=lam))
        for bar, chance in zip(bars, chances, strict=True):
            bar.set_height(chance)
        dot.set_data([lam], [chances[COUNT]])
        link.xy1, link.xy2 = (COUNT, chances[COUNT]), (lam, chances[COUNT])
        left.title.set_text(f"Probability: λ is {lam:g}")
        height.set_text(f"Both heights: {chances[COUNT]:.3f}")
        return left

    explore(
        draw,
        lam=np.arange(1, 8.5, 0.5),
        start={"lam": 5},
        labels={"lam": "Arrival rate λ"},
        caption="One formula, read two ways. Fix the rate and it gives the probability of each "
        f"count (left). The bar for the {COUNT} herring that were seen is one point on the "
        "likelihood curve (right), which fixes the count and varies the rate.",
        alt=f"Left: bars of Poisson probabilities, with the bar for {COUNT} herring highlighted. "
        f"Right: the likelihood curve, which peaks at λ = {COUNT}. A level line joins the top of "
        "the highlighted bar to the point on the curve at the chosen rate.",
    )


def more_hours() -> None:
    """Explore how the profile and Wald intervals narrow and agree as counting goes on."""
    watches, rates = [1, 2, 3, 4, 6, 8, 12, 24, 48], np.linspace(-1, 8.5, 400)
    fits = {hours: fit(models.poisson, [COUNT] * hours) for hours in watches}
    possible, cutoff = rates[rates > 0], chdtri(1, 0.05)
    drop = models.poisson(COUNT, lam=COUNT) - models.poisson(COUNT, lam=possible)

    left, right = two_panels(left=0.08)
    for ax in (left, right):
        ax.axvspan(rates[0], 0, color=PALE, linewidth=0)
        ax.set(xlabel=RATE_LABEL, xlim=rates[[0, -1]], xticks=range(0, 9, 2))
    right.text(-0.5, len(watches) - 1, "impossible", rotation=90, ha="center", size="small")
    left.set(ylabel="Deviance", ylim=(0, 8))
    left.axhline(cutoff, color=GREY, linewidth=1)
    right.set(ylabel="Hours of counting", ylim=(len(watches) - 0.4, -0.6), title="95% intervals")
    right.set_yticks(range(len(watches)), map(str, watches))
    for row, result in enumerate(fits.values()):
        right.plot(result.interval("lam"), [row - 0.15] * 2, color=BLUE, gid="profile")
        wald = result.interval("lam", method="wald")
        right.plot(wald, [row + 0.15] * 2, color=INK, dashes=(3, 1), lw=1.3, gid="wald")
    (profile,) = left.plot([], [], color=BLUE, label="Profile")
    (parabola,) = left.plot([], [], color=INK, dashes=(3, 1), linewidth=1.3, label="Wald")
    right.legend(handles=[profile, parabola], loc="lower right", handlelength=1.5, borderpad=0)
    (band,) = right.barh(0, 0, 0.9, color=ORANGE, alpha=0.18)
    moving(profile, parabola, band, left.title)

    def draw(hours: int) -> object:
        profile.set_data(possible, 2 * hours * drop)
        parabola.set_data(rates, ((rates - COUNT) / fits[hours].se["lam"]) ** 2)
        start = fits[hours].interval("lam", method="wald").lower - 0.3
        end = fits[hours].interval("lam").upper + 0.3
        band.set_bounds(start, watches.index(hours) - 0.45, end - start, 0.9)
        left.title.set_text(f"{COUNT * hours} herring in {hours} hour{'s' * (hours > 1)}")
        return left

    explore(
        draw,
        hours=watches,
        start={"hours": 1},
        labels={"hours": "Hours of counting"},
        caption=f"More hours at an average of {COUNT} herring an hour. Each interval holds the "
        "rates where its curve is below the grey cut-off (left). After one hour the Wald interval "
        "includes negative rates; with more hours both intervals narrow and come to agree (right).",
        alt="Left: the lopsided deviance curve and the symmetric Wald parabola. Right: both 95% "
        f"intervals for 1 to {watches[-1]} hours. At one hour the Wald interval crosses zero and "
        "the profile interval lies further right; by twelve hours they are short and nearly equal.",
    )
