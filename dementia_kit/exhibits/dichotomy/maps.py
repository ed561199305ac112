"""The score drawn over its markers: the paper's Figures 5 and 6, and the curve behind them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.stats import chi2

from dementia_kit.dichotomy.mapping import MAPPINGS, Curve
from dementia_kit.dichotomy.mcd import robust_covariance
from dementia_kit.dichotomy.severity import CUT_OFF, SeverityScore
from dementia_kit.exhibits.dichotomy.inputs import Study
from dementia_kit.exhibits.dichotomy.marks import (
    add_legend,
    draw_people,
    draw_strips,
    score_title,
    z_title,
)
from dementia_kit.report import theme

_GRID = 240
_REACH = 7  # SDs; one extreme patient would squeeze the controls' ellipse flat
_SHADES: dict[str, Any] = {"levels": np.linspace(0, 1, 11), "cmap": theme.DIVERGING, "alpha": 0.45}


def algorithm_figure(score: SeverityScore, name: str, study: Study) -> Figure:
    """Figure 5: the robust ellipse, the unsigned score and the signed score, in Z-scores."""
    z = score.z_scores(study.table).dropna()
    figure, panels = theme.new_figure(1, 3, width=8.4, height=3.7)
    _draw_tolerance(panels[0], z[study.is_control[z.index]], study.label)
    for axes, is_signed in zip(panels[1:], (False, True), strict=True):
        shades = _draw_map(axes, score, z, study.label, is_signed=is_signed)
    # The person whom the sign matters to most: far from the controls, but on their healthy side.
    in_view = z[z.abs().max(axis=1) < _REACH - 0.5].to_numpy()
    distance = score.distance_at(in_view)
    if z.shape[1] == 2 and distance.min() < 0:
        place = tuple(in_view[distance.argmin()])
        inwards = tuple(-13 * np.sign(place))
        for axes in panels[1:]:
            axes.plot(*place, "o", ms=11, mfc="none", mec=theme.INK)
            axes.annotate(
                "(a)",
                place,
                inwards,
                textcoords="offset points",
                ha="center",
                va="center",
                weight="bold",
            )
    titles = ("A  Robust estimate", "B  Unsigned score", "C  Signed score")
    for axes, title in zip(panels, titles, strict=True):
        axes.set(title=title, xlabel=z_title(score, z.columns[0]))
    if z.shape[1] > 1:
        panels[0].set_ylabel(z_title(score, z.columns[1]))
    figure.colorbar(shades, ax=panels[2], label=name, ticks=[0, 0.5, 1])
    add_legend(figure, study.label)
    return figure


def measured_figure(scores: Mapping[str, SeverityScore], study: Study) -> Figure:
    """Figure 6: each score over its markers in their measured units."""
    figure, panels = theme.new_figure(1, len(scores), width=3 + 2.7 * len(scores), squeeze=False)
    for axes, (name, score) in zip(panels[0], scores.items(), strict=True):
        z = score.z_scores(study.table).dropna()
        shades = _draw_map(axes, score, z, study.label, is_measured=True)
        for side, marker in zip("xy", z.columns, strict=False):
            axes.set(**{f"{side}label": study.settings.with_unit(marker)})
            if marker in score.log:
                axes.set(**{f"{side}scale": "log"})
            else:
                getattr(axes, f"{side}axis").set_major_locator(MaxNLocator(4))
        axes.set_title(score_title(name))
    figure.colorbar(shades, ax=panels[0, -1], label="Score", ticks=[0, 0.5, 1])
    add_legend(figure, study.label)
    return figure


def curve_figure(score: SeverityScore, name: str, study: Study) -> Figure:
    """The three mappings from signed distance to score, over the patients' distances."""
    distance = pd.Series(score.signed_distance(study.table), study.table.index).dropna()
    patients, controls = (distance[study.is_control == side].to_numpy() for side in (False, True))
    grid = np.linspace(distance.quantile(0.005), distance.quantile(0.99), 400)
    figure, axes = theme.new_figure(width=6.5, height=3.4)
    for mapping, dashes in zip(MAPPINGS, ("-", "--", ":"), strict=True):
        curve = Curve.fit(mapping, score.threshold_, patients, controls)
        is_used = mapping == score.mapping
        axes.plot(grid, curve(grid), dashes, lw=1.3 + is_used, label=mapping + " (used)" * is_used)
    rug = np.sort(patients)[:: len(patients) // 300 + 1]
    axes.plot(rug, np.full(len(rug), -0.05), "|", color=theme.GREY, label="patients")
    axes.axvline(score.threshold_, color=theme.INK, lw=0.8)
    axes.axhline(CUT_OFF, color=theme.INK, lw=0.8)
    axes.set(xlim=grid[[0, -1]], xlabel="Signed distance (robust SDs)", ylabel=score_title(name))
    add_legend(figure)
    return figure


def _draw_tolerance(axes: Axes, controls: pd.DataFrame, label: pd.Series) -> None:
    """Where 95% of the controls should lie, by the ordinary and by the robust estimate."""
    robust, shown = robust_covariance(controls), min(controls.shape[1], 2)
    estimates = [
        ("Ordinary, 95%", theme.INK, "--", controls.mean().to_numpy(), controls.cov().to_numpy()),
        ("Robust, 95%", theme.VERMILION, "-", robust.location, robust.covariance),
    ]
    angles = np.linspace(0, 2 * np.pi, 200)
    for name, colour, dashes, centre, covariance in estimates:
        root = np.linalg.cholesky(covariance[:shown, :shown] * chi2.ppf(0.95, shown))
        if shown == 1:
            ends = centre[0] + root[0, 0] * np.array([-1, 1])
            axes.vlines(ends, -1, 9, colors=colour, ls=dashes, label=name)
        else:
            ellipse = centre[:2, None] + root @ [np.cos(angles), np.sin(angles)]
            axes.plot(*ellipse, dashes, color=colour, label=name)
    _draw_markers(axes, controls, label)


def _draw_map(
    axes: Axes,
    score: SeverityScore,
    z: pd.DataFrame,
    label: pd.Series,
    *,
    is_signed: bool = True,
    is_measured: bool = False,
) -> Any:
    """The score over the first two markers, with any others held at the controls' mean."""
    reach = np.inf if is_measured else _REACH
    low, high = z.iloc[:, :2].agg(["min", "max"]).clip(-reach, reach).to_numpy()
    ticks = np.linspace(low - 0.06 * (high - low), high + 0.06 * (high - low), _GRID).T
    mesh = np.meshgrid(ticks[0], ticks[1] if len(ticks) == 2 else [-1, 9])
    grid = pd.DataFrame(0.0, range(mesh[0].size), z.columns)
    for marker, values in zip(z.columns, mesh, strict=False):
        grid[marker] = values.ravel()
    distance = score.distance_at(grid.to_numpy())
    scores = score.fit_.curve(distance if is_signed else np.abs(distance)).reshape(mesh[0].shape)
    if is_measured:
        z, grid = score.measured_values(z), score.measured_values(grid)
        mesh = (*(grid[m].to_numpy().reshape(scores.shape) for m in z.columns[:2]), mesh[1])[:2]
    shades = axes.contourf(*mesh, scores.clip(1e-9, 1 - 1e-9), zorder=0, **_SHADES)
    axes.set_rasterization_zorder(0.1)  # as curves, the shades would make a large file
    if scores.min() < CUT_OFF < scores.max():
        axes.contour(*mesh, scores, [CUT_OFF], colors=theme.INK, linewidths=1.5)
    axes.set(xlim=mesh[0][0, [0, -1]], ylim=mesh[1][[0, -1], 0])
    _draw_markers(axes, z, label)
    return shades


def _draw_markers(axes: Axes, values: pd.DataFrame, label: pd.Series) -> None:
    if values.shape[1] == 1:
        draw_strips(axes, values.iloc[:, 0], label)
    else:
        draw_people(axes, values.iloc[:, 0], values.iloc[:, 1], label)
