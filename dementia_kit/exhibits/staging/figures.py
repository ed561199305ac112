"""The evidence for the number of subtypes, their orders, and their markers' courses."""

from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from dementia_kit.exhibits.staging.tables import stage_bands
from dementia_kit.report import theme
from dementia_kit.report.privacy import SMALLEST_GROUP
from dementia_kit.staging.estimator import SubtypeAndStage
from dementia_kit.staging.number import BAND
from dementia_kit.study.study import Study

MOST_COURSES = 12
_LINES = ("-", "--", "-.", ":")


def valley_figure(model: SubtypeAndStage) -> Figure:
    """For each number of subtypes, where people lie between its two least distinct routes.

    Parameters
    ----------
    model : one that chose its own number of subtypes.

    Examples
    --------
    >>> report.figure(valley_figure(model), "Figure 1", "The evidence.", alt="Density curves.")
    """
    evidence, places = model.evidence_[1:], model.places_  # type: ignore[index]
    figure, panels = _grid(len(evidence), height=2.3)
    for axes, (n_subtypes, row) in zip(panels, evidence.iterrows(), strict=True):
        own = places.loc[places["n_subtypes"] == n_subtypes, "place"]  # type: ignore[union-attr,index]
        axes.axvspan(0.5 - BAND, 0.5 + BAND, color=theme.LIGHT_GREY, alpha=0.5, lw=0)
        if len(own) >= 2 * SMALLEST_GROUP:
            sns.kdeplot(x=own, bw_adjust=0.7, color=theme.INK, ax=axes)
        else:
            axes.text(0.5, 0.5, "The routes hardly part", ha="center")
        axes.set_xticks([0, 0.5, 1], ["One\nroute", "Half\nway", "The\nother"])
        verdict = "supported" if row["supported"] else "no"
        axes.set(title=f"{n_subtypes} subtypes: {verdict}", xlim=(-0.6, 1.6), yticks=[])
        axes.set(xlabel="", ylabel="People (density)")
    return figure


def positions_figure(model: SubtypeAndStage, study: Study) -> Figure:
    """The positional variance diagram: the stages at which each marker reaches each threshold.

    Parameters
    ----------
    model : fitted.
    study : for the markers' names.

    Examples
    --------
    >>> report.figure(positions_figure(model, study), "Figure 2", "Orders.", alt="Shaded grids.")
    """
    subtypes, shares = shown_subtypes(model), model.positions_
    markers = _earliest_first(model)
    thresholds = shares.index.unique("threshold").sort_values()
    hues = colormaps["plasma"](np.linspace(0.8, 0, len(thresholds)))[:, :3]
    height = 0.5 + len(subtypes) * (0.75 + 0.17 * len(markers))
    figure, panels = theme.new_figure(len(subtypes), height=height, squeeze=False)
    for axes, subtype in zip(panels.flat, subtypes, strict=True):
        own = shares.loc[subtype].reindex(pd.MultiIndex.from_product([markers, thresholds]))
        cube = own.fillna(0).to_numpy().reshape(len(markers), len(thresholds), -1)
        image = (1 - cube.transpose(0, 2, 1) @ (1 - hues)).clip(0, 1)
        edges = np.arange(model.n_stages_ + 1) + 0.5, np.arange(len(markers) + 1) - 0.5
        axes.pcolormesh(*edges, image)
        axes.hlines(edges[1], edges[0][0], edges[0][-1], color=theme.LIGHT_GREY, lw=0.5)
        axes.set_yticks(
            range(len(markers)), [study.label(it, unit=False) for it in markers], size=9
        )
        axes.set(xlabel="Stage", ylim=(len(markers) - 0.5, -0.5))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        if model.n_subtypes_ > 1:
            title = f"Subtype {subtype} ({model.shares_[subtype]:.0%})"
            axes.set_title(title, color=theme.COLOURS[subtype - 1])
    keys = [Patch(color=hue, label=f"Z = {z:g}") for hue, z in zip(hues, thresholds, strict=True)]
    figure.legend(handles=keys, loc="outside lower center", ncols=3)
    return figure


def courses_figure(
    model: SubtypeAndStage, table: pd.DataFrame, people: pd.DataFrame, study: Study
) -> Figure:
    """Each marker's fitted course in each subtype, with the medians that were observed.

    Parameters
    ----------
    model : fitted. Of many markers, the twelve that differ most between its subtypes are drawn.
    table, people : the table that it was fitted to, and its `score_people` of that.
    study : for the markers' names.

    Examples
    --------
    >>> figure = courses_figure(model, table, model.score_people(table), study)
    """
    courses, subtypes = model.courses_, shown_subtypes(model)
    contrast = courses.groupby("stage").var(ddof=0).mean()[_earliest_first(model)]
    markers = contrast.index[contrast.index.isin(contrast.nlargest(MOST_COURSES).index)]
    groups = [people["subtype"], stage_bands(people["stage"], model.n_stages_)]
    measured = model.z_scores(table).groupby(groups, observed=True)
    seen = measured.median().where(measured.count() >= SMALLEST_GROUP)
    middles = people["stage"].astype(float).groupby(groups, observed=True).median()
    figure, panels = _grid(len(markers), height=1.9)
    looks: dict[int, dict[str, Any]] = {
        it: {
            "color": theme.COLOURS[it - 1],
            "ls": _LINES[(it - 1) % 4],
            "marker": theme.MARKERS[it - 1],
        }
        for it in subtypes
    }
    for axes, marker in zip(panels, markers, strict=True):
        for subtype, look in looks.items():
            axes.plot(courses.loc[subtype, marker], **look | {"marker": ""})
            axes.plot(middles[subtype], seen.loc[subtype, marker], **look | {"ls": "", "ms": 4})
        axes.set(title=fill(study.label(marker, unit=False), 20), xlabel="Stage", ylabel="Z-score")
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    if model.n_subtypes_ > 1:
        keys = [Line2D([], [], label=f"Subtype {it}", **look) for it, look in looks.items()]
        figure.legend(handles=keys, loc="outside lower center", ncols=3)
    return figure


def shown_subtypes(model: SubtypeAndStage) -> list[int]:
    """Those with enough people to be described."""
    return [int(subtype) for subtype in model.profiles_.index]


def _earliest_first(model: SubtypeAndStage) -> pd.Index:
    return (model.events_.groupby("marker").min() @ model.shares_).sort_values(kind="stable").index


def _grid(n_panels: int, height: float, **options: Any) -> tuple[Figure, np.ndarray]:
    n_columns = min(3, n_panels)
    n_rows = -(-n_panels // n_columns)
    size = {"width": max(4, 2.5 * n_columns), "height": 0.3 + height * n_rows}
    figure, panels = theme.new_figure(n_rows, n_columns, squeeze=False, **size, **options)
    for spare in panels.flat[n_panels:]:
        spare.remove()
    return figure, panels.flat[:n_panels]
