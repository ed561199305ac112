"""How people, groups and quadrants are drawn in every figure of the two dichotomy reports."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dementia_kit.dichotomy.quadrants import DIAGNOSES
from dementia_kit.dichotomy.severity import CUT_OFF, SeverityScore
from dementia_kit.exhibits.dichotomy.inputs import CONTROLS, PATHWAYS
from dementia_kit.report import theme

COLOUR_OF = dict(zip(DIAGNOSES, theme.COLOURS, strict=False))
MOST_POINTS = 2_000  # more would only blot out the rest


def score_title(name: str) -> str:
    return f"{name}: {PATHWAYS[name]} severity"


def z_title(score: SeverityScore, marker: str) -> str:
    return f"{'log ' if marker in score.log else ''}{short(marker, 22)} (Z-score)"


def draw_people(axes: Axes, x: pd.Series, y: pd.Series, label: pd.Series) -> None:
    """A mark for each person, by group. A large cohort is thinned evenly."""
    people = pd.DataFrame({"x": x, "y": y, "label": label}).dropna().sort_values(["x", "y"])
    people = people.iloc[:: len(people) // MOST_POINTS + 1]
    size = float(np.interp(len(people), [150, MOST_POINTS], [6, 2.8]))
    for name, style in _styles(label).items():
        group = people[people["label"] == name]
        if len(group):
            axes.plot(group["x"], group["y"], ls="", ms=size, mew=size / 9, label=name, **style)


def draw_strips(axes: Axes, x: pd.Series, label: pd.Series) -> None:
    """One measure, in a row for each group."""
    x = x.dropna().sort_values()
    present = label[x.index].cat.remove_unused_categories()
    jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(x))
    draw_people(axes, x, present.cat.codes + jitter, label)
    names = list(present.cat.categories)
    axes.set_yticks(range(len(names)), [short(name) for name in names])
    axes.set_ylim(max(len(names), 1) - 0.4, -0.6)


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
        columns = int(np.clip(figure.get_figwidth() * 11 // (max(map(len, texts)) + 7), 1, 7))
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
