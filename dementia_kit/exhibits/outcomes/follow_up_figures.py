"""Decline over people's own courses, and risk with the numbers still followed."""

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from dementia_kit.exhibits.outcomes.plan import GROUP, FollowUp
from dementia_kit.outcomes.slopes import Decline
from dementia_kit.report import theme
from dementia_kit.report.privacy import SMALLEST_GROUP
from dementia_kit.report.wording import number

MOST_COURSES = 40  # in a panel


def decline_figure(plan: FollowUp, outcome: str, fit: Decline) -> Figure:
    n_columns = 2 if len(fit.slopes) in (2, 4) else 3
    n_rows = -(-len(fit.slopes) // n_columns)
    figure, grid = theme.new_figure(
        n_rows, n_columns, height=0.6 + 2.4 * n_rows, sharex=True, sharey=True, squeeze=False
    )
    visits = plan.visits[["years", outcome, GROUP]].dropna()
    reference = fit.slopes.iloc[0]
    for axes, (name, line) in zip(grid.flat, fit.slopes.iterrows(), strict=False):
        own = visits[visits[GROUP] == name]
        followed = own.index[own["years"] > 0].unique()
        drawn = np.random.default_rng(plan.study.seed).permutation(len(followed))[:MOST_COURSES]
        chosen = own.loc[own.index.isin(followed[drawn]), ["years", outcome]]
        courses = [course.to_numpy(float) for _, course in chosen.groupby(level=0)]
        axes.add_collection(LineCollection(courses, color=_colour(plan, name), lw=0.6, alpha=0.35))
        years = np.array([0, own["years"][own["years"] > 0].quantile(0.9)])
        if name != reference.name:
            course = reference["baseline"] + reference["estimate"] * years
            axes.plot(years, course, color=theme.INK, ls="--", lw=1.2)
        course = line["baseline"] + line["estimate"] * years
        axes.plot(years, course, color="white", lw=5)
        axes.plot(years, course, color=_colour(plan, name), lw=3)
        axes.set_title(f"{name}\n{number(line['estimate'], 2)} a year", size=10)
        axes.set_xlabel("Years since baseline")
    for axes in grid[:, 0]:
        axes.set_ylabel(plan.study.label(outcome))
    for axes in grid.flat[len(fit.slopes) :]:
        axes.remove()
    return figure


def risk_figure(plan: FollowUp, curves: pd.DataFrame, ticks: np.ndarray, event: str) -> Figure:
    """`curves` is missing wherever too few are left to be shown."""
    names = curves.index.unique(GROUP)
    heights = [3.2, 0.22 * len(names)]
    figure, (axes, counts) = theme.new_figure(
        2, 1, width=6.5, height=sum(heights) + 0.9, sharex=True, height_ratios=heights
    )
    for row, name in enumerate(names):
        curve, colour = curves.loc[name], _colour(plan, name)
        axes.step(curve.index, curve["risk"], where="post", color=colour, lw=1.8, label=name)
        if len(names) <= 4:
            limits = curve["ci_low"], curve["ci_high"]
            axes.fill_between(curve.index, *limits, step="post", color=colour, alpha=0.12, lw=0)
        for time, n in curve.loc[ticks, "at_risk"].items():
            text = f"{n:,.0f}" if not 0 < n < SMALLEST_GROUP else f"<{SMALLEST_GROUP}"
            counts.text(time, row, text, ha="center", va="center", size=9)
    axes.set(ylabel=f"Risk of {event}", xlabel="Years since baseline", ylim=(-0.005, None))
    margin = 0.07 * curves.index.get_level_values("time").max()
    axes.set(xticks=ticks, xlim=(-margin, margin / 0.07 + margin / 2))
    axes.tick_params(labelbottom=True)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="upper left")
    counts.set_yticks(range(len(names)), names, size=9)
    counts.set_ylim(len(names) - 0.5, -0.5)
    counts.set_title("Number at risk", size=9)
    counts.tick_params(length=0, labelbottom=False)
    counts.spines[:].set_visible(False)
    return figure


def _colour(plan: FollowUp, name: object) -> str:
    """A group keeps the colour that it has in its own report."""
    if name in ("Everyone else", "Other"):
        return theme.GREY
    place = plan.groups.order.index(name)
    place = int(str(name).split()[-1]) if plan.groups.noun == "clusters" else place
    return theme.COLOURS[place % len(theme.COLOURS)]
