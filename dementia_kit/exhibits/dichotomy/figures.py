"""People and their scores: the paper's Figures 4 and 7, and how sure the scores are."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import spearmanr

from dementia_kit.dichotomy.severity import CUT_OFF, SeverityScore
from dementia_kit.exhibits.dichotomy.inputs import CONTROLS, PATHWAYS, Study
from dementia_kit.exhibits.dichotomy.marks import (
    add_legend,
    draw_people,
    draw_quadrants,
    draw_strips,
    score_title,
    z_title,
)
from dementia_kit.exhibits.dichotomy.tables import published_rates
from dementia_kit.report import theme, wording

_MOST_BARS = 120


def markers_figure(scores: Mapping[str, SeverityScore], study: Study) -> Figure:
    """Figure 4: each pair of measures, in the controls and LA above and in the patients below."""
    pairs = {
        f"{PATHWAYS[name].capitalize()} markers": score.z_scores(study.table)
        .iloc[:, :2]
        .rename(columns=partial(z_title, score))
        for name, score in scores.items()
    }
    if tests := study.settings.cognition.values():
        pairs["Cognition"] = pd.concat(map(study.standardised, tests), axis=1)
    width = max(2.8 * len(pairs), 5)
    figure, panels = theme.new_figure(2, len(pairs), width=width, height=6, squeeze=False)
    figure.set_layout_engine("constrained", hspace=0.06, wspace=0.05)
    for (top, bottom), (title, pair) in zip(panels.T, pairs.items(), strict=True):
        bottom.sharex(top)
        if pair.shape[1] == 2:
            bottom.sharey(top)
        for axes, rows in ((top, study.label.isin([CONTROLS, "LA"])), (bottom, ~study.is_control)):
            axes.set_xlabel(pair.columns[0])
            if pair.shape[1] == 1:
                draw_strips(axes, pair.iloc[:, 0][rows], study.label)
            else:
                draw_people(axes, pair.iloc[:, 0][rows], pair.iloc[:, 1][rows], study.label)
                axes.set_ylabel(pair.columns[1])
        top.set_title(title)
        patients = pair[~study.is_control].dropna()
        if pair.shape[1] == 2 and len(patients) > 4 and patients.nunique().min() > 1:
            r, p = spearmanr(patients)
            text = f"Spearman {wording.number(r, 2)}, {wording.p_value(p)}"
            bottom.set_title(text, weight="normal", size=9.5)
    add_legend(figure, study.label)
    return figure


def dichotomy_figure(scores: pd.DataFrame, label: pd.Series) -> Figure:
    """Figure 7: the two scores at right angles or, with one, a row for each group."""
    if scores.shape[1] == 2:
        figure, axes = theme.new_figure(width=5.8, height=5.6)
        draw_quadrants(axes)
        draw_people(axes, scores["VDS"], scores["ADS"], label)
        add_legend(figure, label)
        return figure
    figure, axes = theme.new_figure(width=6.5, height=1.4 + 0.55 * label[scores.index].nunique())
    draw_strips(axes, scores.iloc[:, 0], label)
    axes.axvline(CUT_OFF, color=theme.INK, lw=1)
    axes.set(xlim=(-0.03, 1.03), xlabel=score_title(scores.columns[0]))
    return figure


def interval_figure(people: pd.DataFrame, names: list[str]) -> Figure:
    """Each patient's score and its interval, from the lowest score to the highest."""
    figure, panels = theme.new_figure(len(names), height=0.7 + 2.1 * len(names), squeeze=False)
    for axes, name in zip(panels[:, 0], names, strict=True):
        shown = _in_order(people, name)
        low, high = shown[f"{name}_low"], shown[f"{name}_high"]
        crosses = (low <= CUT_OFF) & (high > CUT_OFF)
        for rows, colour, text in (
            (~crosses, theme.GREY, "Interval on one side"),
            (crosses, theme.VERMILION, "Interval spans 0.5"),
        ):
            axes.vlines(shown.index[rows], low[rows], high[rows], colour, lw=1.8, label=text)
        axes.plot(shown.index, shown[name], ".", ms=4, color=theme.INK, label="Score")
        axes.axhline(CUT_OFF, color=theme.INK, lw=0.8)
        axes.set(ylabel=name, xticks=[], yticks=[0, 0.5, 1], xlabel=f"Patients, by rising {name}")
    add_legend(figure)
    return figure


def contribution_figure(people: pd.DataFrame, scores: Mapping[str, SeverityScore]) -> Figure:
    """What each marker adds to each patient's distance, stacked above and below zero."""
    figure, panels = theme.new_figure(len(scores), height=0.4 + 2.4 * len(scores), squeeze=False)
    for axes, (name, score) in zip(panels[:, 0], scores.items(), strict=True):
        shown = _in_order(people, name)
        edges, up, down = np.arange(len(shown) + 1) - 0.5, *np.zeros((2, len(shown)))
        for index, marker in enumerate(score.markers or {}):
            part = shown[f"{name}_from_{marker}"].to_numpy()
            base = np.where(part > 0, up, down)
            style = {"color": theme.COLOURS[index % 8], "alpha": 1 - index // 8 / 3, "lw": 0}
            axes.stairs(base + part, edges, baseline=base, fill=True, label=marker, **style)
            up, down = up + part.clip(min=0), down + part.clip(max=0)
        if (torn := shown[f"{name}_markers_disagree"].to_numpy(bool)).any():
            tops = up[torn] + 0.06 * up.max()
            axes.plot(shown.index[torn], tops, "v", ms=5, color=theme.INK, label="Markers disagree")
        axes.axhline(0, color=theme.INK, lw=0.8)
        axes.use_sticky_edges = False
        axes.set(
            ylabel="Contribution (robust SDs)", xticks=[], xlabel=f"Patients, by rising {name}"
        )
        axes.legend(loc="upper left", ncols=1 + len(score.markers or {}) // 5)
    return figure


def simulation_figure(rates: pd.DataFrame) -> Figure:
    """The agreement in each simulated cohort, with the published figure marked."""
    figure, panels = theme.new_figure(1, 3, height=2.9, sharex=True, sharey=True)
    for axes, name in zip(panels, rates, strict=True):
        paper = published_rates()[name, "all"]
        axes.hist(100 * rates[name], np.arange(20.6, 101, 2.5), color=theme.SKY, label="Simulated")
        axes.axvline(paper, color=theme.VERMILION, lw=2, label="Published")
        axes.set(title=f"{name[0].upper()}{name[1:]}: {paper:.1f}%", xlabel="Agreement (%)")
    panels[0].set_ylabel("Cohorts")
    add_legend(figure)
    return figure


def _in_order(people: pd.DataFrame, name: str) -> pd.DataFrame:
    """Those who have the score, sorted by it and thinned evenly."""
    ordered = people.dropna(subset=name).sort_values(f"{name}_distance")
    rows = np.linspace(0, len(ordered) - 1, min(len(ordered), _MOST_BARS)).round().astype(int)
    return ordered.iloc[rows].reset_index(drop=True)
