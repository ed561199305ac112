"""How people, groups and quadrants are drawn in every figure of the two dichotomy reports."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dementia_kit.dichotomy.quadrants import DIAGNOSES
from dementia_kit.dichotomy.severity import CUT_OFF, MOST_RATINGS, SeverityScore
from dementia_kit.exhibits.dichotomy.labels import CONTROLS
from dementia_kit.report import theme
from dementia_kit.report.privacy import SMALLEST_GROUP
from dementia_kit.stats.thinning import evenly
from dementia_kit.study.study import Study

PATHWAYS = {"VDS": "vascular", "ADS": "Alzheimer's", "CDS": "cognitive"}
COLOUR_OF = dict(zip(DIAGNOSES, theme.COLOURS, strict=False))
MOST_POINTS = 2_000  # more would only blot out the rest


def score_title(name: str) -> str:
    return f"{name}: {PATHWAYS[name]} severity"


def z_title(score: SeverityScore, study: Study, marker: str) -> str:
    return (
        f"{'log ' * (marker in score.log_)}{short(study.label(marker, unit=False), 22)} (Z-score)"
    )


def draw_columns(axes: Axes, values: pd.DataFrame, label: pd.Series, size: float = 6) -> None:
    """People on the first two columns or, with one, in a row for each label.

    A label that too few of them share is left out, and a large cohort is thinned evenly.
    """
    people = values.iloc[:, :2].dropna().set_axis(["x", "y"][: values.shape[1]], axis=1)
    people = people.assign(label=label.reindex(people.index)).sort_values(list(people))
    people = people[
        people["label"].map(people["label"].value_counts()).astype(float) >= SMALLEST_GROUP
    ]
    people = people.iloc[evenly(len(people), MOST_POINTS)]
    axes.set_xlabel(values.columns[0])
    if "y" in people:
        axes.set_ylabel(values.columns[1])
    else:
        rows = people["label"].cat.remove_unused_categories().cat
        people["y"] = rows.codes + np.random.default_rng(0).uniform(-0.25, 0.25, len(people))
        axes.set_yticks(range(len(rows.categories)), [short(name) for name in rows.categories])
        axes.set_ylim(max(len(rows.categories), 1) - 0.4, -0.6)
    size, styles = float(np.interp(len(people), [150, MOST_POINTS], [size, 2.8])), _styles(label)
    for name, group in people.groupby("label", observed=True):
        axes.plot(group["x"], group["y"], ls="", ms=size, mew=size / 9, label=name, **styles[name])


def untied(values: pd.DataFrame) -> pd.DataFrame:
    """Ratings spread a little about their steps, so that people do not hide each other."""
    random, values = np.random.default_rng(0), values.copy()
    for position, (_, column) in enumerate(values.items()):
        if 1 < column.nunique() <= MOST_RATINGS:
            step = np.diff(np.unique(column.dropna())).min()
            values.isetitem(position, column + step * random.uniform(-0.15, 0.15, len(column)))
    return values


def draw_quadrants(axes: Axes) -> None:
    axes.axvline(CUT_OFF, color=theme.INK, lw=1)
    axes.axhline(CUT_OFF, color=theme.INK, lw=1)
    for code, name in enumerate(DIAGNOSES):
        place = 0.25 + code // 2 / 2, 1.06 if code % 2 else -0.065
        axes.text(*place, f"c{name}", ha="center", va="center", weight="bold")
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.11, 1.11), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    axes.set(xlabel=score_title("VDS"), ylabel=score_title("ADS"))


def add_legend(figure: Figure, label: pd.Series | None = None) -> None:
    """One legend for all the panels, with the groups in their usual order."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, names = axes.get_legend_handles_labels()
        entries |= dict(zip(names, handles, strict=True))
    groups = [] if label is None else [name for name in label.cat.categories if name in entries]
    names = list(dict.fromkeys([*groups, *entries]))
    if names:
        texts = [short(name, 34) for name in names]
        columns = int(np.clip(figure.get_figwidth() * 11 // (max(map(len, texts)) + 7), 1, 5))
        handles = [entries[name] for name in names]
        figure.legend(handles, texts, loc="outside lower center", ncols=columns, columnspacing=1.2)


def short(text: str, most: int = 18) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _styles(label: pd.Series) -> dict[str, dict[str, Any]]:
    groups = [name for name in label.cat.categories if name != CONTROLS]
    styles = {CONTROLS: {"marker": "o", "mfc": "none", "mec": theme.INK, "alpha": 0.6}}
    # The paper's diagnoses keep their colours when one of the four is absent.
    order = DIAGNOSES if set(groups) <= set(DIAGNOSES) else groups
    for name, colour, marker in zip(order, theme.COLOURS, theme.MARKERS, strict=False):
        styles[name] = {"marker": marker, "mfc": colour, "mec": "white"}
    return styles
