"""The score drawn over its markers: the paper's Figures 5 and 6."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.stats import chi2

from dementia_kit.dichotomy.mcd import robust_covariance
from dementia_kit.dichotomy.quadrants import DoubleDichotomy
from dementia_kit.dichotomy.severity import CUT_OFF, SeverityScore
from dementia_kit.exhibits.dichotomy import marks
from dementia_kit.exhibits.dichotomy.labels import CONTROLS
from dementia_kit.report import theme
from dementia_kit.study.study import Study

_GRID = 130
_REACH = 7  # SDs; one extreme patient would squeeze the controls' ellipse flat
_SHADES: dict[str, Any] = {"levels": np.linspace(0, 1, 11), "cmap": theme.DIVERGING, "alpha": 0.4}


def algorithm_figure(score: SeverityScore, study: Study, label: pd.Series) -> Figure:
    """Figure 5: the robust ellipse, the unsigned score and the signed score, in Z-scores.

    Parameters
    ----------
    score : of the paper's variant, with two markers, fitted to the study.
    study, label : from `open_study` and `study_labels`.

    Examples
    --------
    >>> figure = algorithm_figure(model.axes_["ADS"], study, label)  # doctest: +SKIP
    """
    z = score.z_scores(study.table).dropna()
    titles = [marks.z_title(score, study, marker) for marker in z]
    controls = z[label[z.index] == CONTROLS]
    robust, angles = robust_covariance(controls), np.linspace(0, 2 * np.pi, 200)
    figure, panels = theme.new_figure(1, 3, height=3.5)
    for name, dashes, centre, covariance in [
        ("Ordinary, 95%", "--", controls.mean().to_numpy(), controls.cov()),
        ("Robust, 95%", "-", robust.location, robust.covariance),
    ]:
        root = np.linalg.cholesky(covariance * chi2.ppf(0.95, 2))
        ellipse = centre[:, None] + root @ [np.cos(angles), np.sin(angles)]
        panels[0].plot(*ellipse, dashes, color=theme.INK, lw=1.2, label=name)
    in_view = z[z.abs().max(axis=1) < _REACH]
    for axes, sign in zip(panels[1:], (np.abs, np.positive), strict=True):
        grid = _grid(in_view)
        _shade(axes, grid, score.fit_.curve(sign(score.distance_at(grid))))
    names = ("A  Robust estimate", "B  Unsigned score", "C  Signed score")
    for axes, people, name in zip(panels, (controls, in_view, in_view), names, strict=True):
        marks.draw_columns(axes, people.set_axis(titles, axis=1), label, size=4.5)
        axes.set_title(name)
    marks.add_legend(figure, label)
    return figure


def measured_figure(model: DoubleDichotomy, study: Study, label: pd.Series) -> Figure:
    """Figure 6: each score over its first two markers, in their measured units.

    Parameters
    ----------
    model : fitted to the study.
    study, label : from `open_study` and `study_labels`.

    Examples
    --------
    >>> figure = measured_figure(model, study, label)  # doctest: +SKIP
    """
    n = len(model.axes_)
    size: dict[str, Any] = {"width": 7.5 if n == 2 else 5.5, "height": 4.2 if n < 3 else 10}
    figure, panels = theme.new_figure(*((1, 2) if n == 2 else (n, 1)), squeeze=False, **size)
    for axes, (name, score) in zip(panels.flat, model.axes_.items(), strict=True):
        z = marks.untied(score.z_scores(study.table).dropna())
        grid = _grid(z)
        _shade(axes, score.measured_values(grid), score.fit_.curve(score.distance_at(grid)))
        marks.draw_columns(axes, score.measured_values(z).rename(columns=study.label), label)
        for axis, marker in zip((axes.xaxis, axes.yaxis), z.columns, strict=False):
            if marker in score.log_:
                axes.set(**{f"{axis.axis_name}scale": "log"})
            elif levels := score.preparation_.levels.get(marker):
                axis.set_ticks(range(len(levels)), [marks.short(level, 9) for level in levels])
            else:
                axis.set_major_locator(MaxNLocator(4))
        axes.set_title(marks.score_title(name))
    marks.add_legend(figure, label)
    return figure


def _grid(z: pd.DataFrame) -> pd.DataFrame:
    """Points all over the first two markers, with any others at the controls' mean."""
    low, high = z.iloc[:, :2].agg(["min", "max"]).to_numpy()
    ticks = np.linspace(low - 0.06 * (high - low), high + 0.06 * (high - low), _GRID).T
    grid = pd.DataFrame(0.0, range(_GRID**2), z.columns)
    for marker, values in zip(z.columns[:2], np.meshgrid(ticks[0], ticks[-1]), strict=False):
        grid[marker] = values.ravel()
    return grid


def _shade(axes: Axes, grid: pd.DataFrame, scores: np.ndarray) -> None:
    x, *y = grid.to_numpy().T.reshape(-1, _GRID, _GRID)
    y = y[0] if y else np.linspace(np.full(_GRID, -1), 9, _GRID)  # behind every row of a strip plot
    scores = scores.reshape(x.shape).clip(1e-9, 1 - 1e-9)
    axes.contourf(x, y, scores, zorder=0, **_SHADES)
    if scores.min() < CUT_OFF < scores.max():
        axes.contour(x, y, scores, [CUT_OFF], colors=theme.INK, linewidths=1.5)
