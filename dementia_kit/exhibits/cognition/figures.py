"""Scores against cognition: the paper's Figure 8, and what selection does to it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from dementia_kit.dichotomy.cognition import residuals
from dementia_kit.exhibits.cognition.tables import ALL, Analysis, Pairing, Rise
from dementia_kit.exhibits.dichotomy.marks import add_legend, draw_people, score_title
from dementia_kit.exhibits.dichotomy.tables import with_interval
from dementia_kit.report import theme
from dementia_kit.report.wording import p_value


def scatter_figure(
    analysis: Analysis,
    found: pd.DataFrame,
    pairings: Sequence[Pairing],
    sets: Sequence[str] = (ALL,),
) -> Figure:
    """A column for each pairing and a row for each set of patients."""
    size = {"width": max(3.75 * len(pairings), 5), "height": 0.5 + 3 * len(sets)}
    figure, panels = theme.new_figure(len(sets), len(pairings), squeeze=False, sharey="col", **size)
    figure.set_layout_engine("constrained", hspace=0.08, wspace=0.06)
    cases = [(name, pairing) for name in sets for pairing in pairings]
    for letter, axes, (name, pairing) in zip("ABCD", panels.flat, cases, strict=False):
        row = found.loc[str(pairing), name, "spearman"]
        unit = analysis.study.standardised(pairing.test).name
        axes.set(xlim=(-0.03, 1.03), xlabel=score_title(pairing.score))
        axes.set_ylabel(f"{unit}, {'residual' if analysis.covariates else 'centred'}")
        axes.set_title(f"{letter}  {name.capitalize()} patients", pad=19)
        result = "Too few patients, or no variation"
        if not row["problem"]:
            people = analysis.people(name).dropna(
                subset=[pairing.score, pairing.test, *analysis.covariates]
            )
            x, y = people[pairing.score], residuals(people, pairing.test, analysis.covariates)
            draw_people(axes, x, y, analysis.study.label)
            ends = np.array([x.min(), x.max()])
            axes.plot(ends, np.polyval(np.polyfit(x, y, 1), ends), color=theme.INK, lw=1.5)
            result = f"n = {len(x):,}, Spearman {with_interval(row['r'])}, {p_value(row['p_val'])}"
        axes.text(0, 1.02, result, transform=axes.transAxes, va="bottom", size=9.5)
    add_legend(figure, analysis.study.label)
    return figure


def selection_figure(rises: dict[str, Rise]) -> Figure:
    width = max(3.75 * len(rises), 5)
    figure, panels = theme.new_figure(1, len(rises), width=width, height=3, squeeze=False)
    for axes, (name, rise) in zip(panels[0], rises.items(), strict=True):
        axes.hist(rise.by_selection, 30, color=theme.SKY, label="Selection alone")
        axes.axvline(rise.observed, color=theme.VERMILION, lw=2, label="Observed")
        axes.axvline(0, color=theme.GREY, lw=0.8)
        axes.set(title=name, xlabel="Rise in |r| in the agreeing patients", ylabel="Shuffles")
    add_legend(figure)
    return figure
