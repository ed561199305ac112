"""The double dichotomy in motion: its contamination, and one patient."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from ipywidgets import Dropdown, SelectionSlider, Text
from matplotlib.axes import Axes

from dementia_kit.dichotomy.quadrants import DoubleDichotomy
from dementia_kit.dichotomy.severity import CUT_OFF, SeverityScore
from dementia_kit.errors import InputError
from dementia_kit.exhibits.dichotomy.marks import MOST_POINTS, draw_quadrants, score_title, short
from dementia_kit.report import theme
from dementia_kit.report.wording import listing
from dementia_kit.stats.thinning import evenly
from dementia_kit.widgets.live import LiveFigure

_GRID, _REACH = 120, 8  # the plots stop at 8 SDs: one extreme patient would squeeze the controls
_DOT: dict[str, Any] = {"marker": "o", "ls": "", "ms": 3.5, "mew": 0}
_STAR: dict[str, Any] = {"marker": "*", "ms": 18, "mfc": theme.YELLOW, "mec": theme.INK}


def contamination_slider(
    model: DoubleDichotomy, table: pd.DataFrame, is_control: pd.Series, *, simulated: bool
) -> LiveFigure:
    """The boundaries and the patients' groups, as a refit at another contamination gives them.

    Parameters
    ----------
    model : a fitted `DoubleDichotomy`.
    table, is_control : as it was fitted on.
    simulated : whether to mark the picture as simulated.

    Examples
    --------
    >>> contamination_slider(model, table, is_control, simulated=False)  # doctest: +SKIP
    """
    view = _View(model, table, is_control)

    def draw(share: float) -> str:
        scores = pd.DataFrame({name: axis.draw(share) for name, axis in view.axes.items()})
        groups = model.group(scores)
        view.draw_scores(scores, groups.cat.codes.to_numpy())
        sizes = listing(f"{n:,} {group}" for group, n in groups.value_counts(sort=False).items())
        return f"At a contamination of {100 * share:g}% the patients are {sizes}. {view.key}"

    start = next(iter(model.axes_.values())).contamination
    shares = sorted({start, *(k / 100 for k in range(1, 51))})
    slider = SelectionSlider(
        options=[(f"{100 * share:g}%", share) for share in shares],
        value=start,
        description="Contamination",
        layout={"width": "32rem"},
    )
    return LiveFigure(view.figure, draw, [slider], title="Contamination", simulated=simulated)


def patient_form(
    model: DoubleDichotomy,
    table: pd.DataFrame,
    is_control: pd.Series,
    *,
    simulated: bool,
    label: Callable[[str], str] = str,
) -> LiveFigure:
    """A box for each input, checked as in `score_people`. It opens on the controls' mean.

    Parameters
    ----------
    model : a fitted `DoubleDichotomy`.
    table, is_control : as it was fitted on.
    simulated : whether to mark the picture as simulated.
    label : gives a column's name and unit, as `study.label` does.

    Examples
    --------
    >>> patient_form(model, study.table, study.is_control, simulated=False)  # doctest: +SKIP
    """
    view, columns = _View(model, table, is_control), model.input_columns()
    scores = pd.DataFrame({k: axis.draw(axis.score.contamination) for k, axis in view.axes.items()})
    view.draw_scores(scores, model.group(scores).cat.codes.to_numpy())
    preparations = [score.preparation_ for score in model.axes_.values()]
    levels = {k: v for it in preparations for k, v in (it.coding | it.levels).items()}
    boxes = [
        Dropdown(options=levels[name], description=label(name))
        if levels.get(name)
        else Text(_rounded(table.loc[is_control, name].mean()), description=label(name))
        for name in columns
    ]
    for box in boxes:
        box.layout.width = f"{7 + 0.5 * len(box.description)}rem"

    def draw(*typed: str) -> str:
        values = zip(columns, typed, strict=True)
        patient = pd.DataFrame({k: [v if levels.get(k) else _number(k, v)] for k, v in values})
        result = model.score_people(patient)
        if outside := "".join(result.get("outside", "")):
            return f"{label(outside)} is far outside the fitted cohort, so nobody is placed."
        placed = result[list(model.axes_)]
        for axis in view.axes.values():
            axis.mark(patient)
        star = _on_two_axes(placed.iloc[:, : 1 + view.is_crossed], middle=0.5)
        view.panel.plot(*star.T, zorder=9, clip_on=False, **_STAR)
        said = listing(
            f"no {name}, for want of a value" if np.isnan(score) else f"{name} {score:.2f}"
            for name, score in placed.iloc[0].items()
        )
        group = model.group(placed).iloc[0]
        return (
            f"The star has {said}, so {'no group' if pd.isna(group) else f'is {group}'}. It starts "
            f"at the controls' mean. {view.key} For research and teaching, not for diagnosis."
        )

    return LiveFigure(view.figure, draw, boxes, title="One patient", simulated=simulated)


class _Pathway:
    """One score's panel: people on its first two markers, and the boundary among them."""

    def __init__(
        self, axes: Axes, score: SeverityScore, table: pd.DataFrame, is_control: np.ndarray
    ) -> None:
        self.axes, self.score = axes, score
        z, distance = score.z_scores(table), score.signed_distance(table)
        self.patients, self.controls = distance[~is_control], distance[is_control]
        points = _on_two_axes(z).clip(-_REACH, _REACH)
        controls = points[is_control][evenly(is_control.sum(), MOST_POINTS)]
        axes.plot(*controls.T, "o", ms=3.5, mew=0.6, mfc="none", mec=theme.GREY)
        self.points = points[~is_control]
        low, high = np.nanmin(points, axis=0) - 0.5, np.nanmax(points, axis=0) + 0.5
        self.mesh = np.meshgrid(*np.linspace(low, high, _GRID).T)
        grid = np.zeros((_GRID**2, z.shape[1]))
        for column, values in zip(grid.T, self.mesh, strict=False):
            column[:] = values.ravel()
        self.field = score.distance_at(grid).reshape(_GRID, _GRID)
        titles = [f"{short(name)} (Z-score)" for name in z.columns[:2]]
        axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), xlabel=titles[0])
        if len(titles) == 2:
            axes.set_ylabel(titles[1])
        else:
            axes.set_yticks([])

    def draw(self, contamination: float) -> np.ndarray:
        """The patients' scores. Distances do not depend on the contamination, and are reused."""
        patients, controls = (d[~np.isnan(d)] for d in (self.patients, self.controls))
        recipe = self.score.recipe._replace(contamination=contamination)
        curve = recipe.curve(self.score.fit_.reference, controls, patients)
        scores, shown = curve(self.patients), evenly(len(self.patients), MOST_POINTS)
        for side, colour in ((scores <= CUT_OFF, theme.GREY), (scores > CUT_OFF, theme.INK)):
            self.axes.plot(*self.points[shown][side[shown]].T, color=colour, **_DOT)
        if self.field.min() < curve.threshold < self.field.max():
            self.axes.contour(*self.mesh, self.field, [curve.threshold], colors=theme.VERMILION)
        return scores

    def mark(self, patient: pd.DataFrame) -> None:
        """A patient beyond the plot is marked at its edge."""
        x, y = _on_two_axes(self.score.z_scores(patient), middle=0.5)[0]
        place = np.clip(x, *self.axes.get_xlim()), np.clip(y, *self.axes.get_ylim())
        self.axes.plot(*place, zorder=9, clip_on=False, **_STAR)


class _View:
    """A panel for each pathway, and one for the scores."""

    def __init__(self, model: DoubleDichotomy, table: pd.DataFrame, is_control: pd.Series) -> None:
        names, mask = list(model.axes_), np.asarray(is_control, bool)
        self.figure, (*panels, self.panel) = theme.new_figure(
            1, len(names) + 1, width=8.4, height=3.2
        )
        self.axes = {}
        for axes, (name, score) in zip(panels, model.axes_.items(), strict=True):
            self.axes[name] = _Pathway(axes, score, table, mask)
            axes.set_title(f"{name} markers")
        self.is_crossed = names[:2] == ["VDS", "ADS"]
        if self.is_crossed:
            draw_quadrants(self.panel)
            self.panel.set(xlabel="VDS", ylabel="ADS")
        else:
            self.panel.axvline(CUT_OFF, color=theme.INK, lw=1)
            self.panel.set(xlim=(-0.03, 1.03), ylim=(-0.5, 1.5), yticks=[])
            self.panel.set_xlabel(score_title(names[0]))
        self.panel.set_title("Patients' scores")
        has_more = any(len(score.preparation_.markers) > 2 for score in model.axes_.values())
        self.key = (
            "Rings are controls and dots are patients, black if positive. The orange line is a "
            f"score of 0.5{', with further markers at the controls’ mean' * has_more}. "
            f"Z-scores beyond {_REACH} are drawn at the edge."
        )

    def draw_scores(self, scores: pd.DataFrame, codes: np.ndarray) -> None:
        shown = evenly(len(scores), MOST_POINTS)
        points = _on_two_axes(scores.iloc[:, : 1 + self.is_crossed])[shown]
        codes = codes >> (scores.shape[1] - 1 - self.is_crossed)  # a further axis is not drawn
        for code, colour in enumerate(theme.COLOURS[:4]):
            self.panel.plot(*points[codes[shown] == code].T, color=colour, **_DOT)


def _on_two_axes(values: pd.DataFrame, middle: float | None = None) -> np.ndarray:
    """The first two columns. A lone column is spread upwards, so that its points can be seen."""
    spread = np.random.default_rng(0).random(len(values)) if middle is None else [middle]
    return np.column_stack([values.to_numpy(float), spread])[:, :2]


def _rounded(mean: float) -> str:
    return np.format_float_positional(mean, precision=3, fractional=False, trim="-")


def _number(name: str, typed: str) -> float:
    """An empty box is a missing value."""
    try:
        return float(typed.replace("−", "-").strip() or "nan")
    except ValueError:
        raise InputError(
            f"'{typed}' is no value for {name}. Type a number such as 1250.5, with no comma or "
            "unit, or leave the box empty."
        ) from None
