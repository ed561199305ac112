"""The figures of both clustering reports. `shown` maps a cluster's label to its display name."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from dementia_kit.multilayer.estimator import MultiLayerClustering
from dementia_kit.report import theme

_MOST_IN_HEAT_MAP, _OTHERS_IN_HEAT_MAP = 200, 80  # people: together about one to a pixel
_MOST_POINTS = 1200
_MOST_PROFILE_ROWS = 36


def shuffle_figure(table: pd.DataFrame, x: str, y: str) -> Figure:
    """Two attributes as measured, and with one of them shuffled."""
    real = table[[x, y]].dropna()
    real = real.iloc[_evenly(len(real), _MOST_POINTS)]
    shuffled = real[y].sample(frac=1, random_state=0)
    figure, (left, right) = theme.new_figure(1, 2, height=3, sharex=True, sharey=True)
    left.scatter(real[x], real[y], s=7, color=theme.BLUE, alpha=0.4, linewidths=0)
    right.scatter(real[x], shuffled, s=7, color=theme.GREY, alpha=0.4, linewidths=0)
    left.set(title="As measured", xlabel=f"{x} (points)", ylabel=f"{y} (points)")
    right.set(title="The same values, shuffled", xlabel=f"{x} (points)")
    return figure


def similarity_figure(model: MultiLayerClustering, table: pd.DataFrame, shown: pd.Series) -> Figure:
    """Each layer's EST, for a sample of the clusters in `shown` and then of everyone else."""
    rows = _heat_map_rows(model.labels_, shown.index)
    ests, labels, size = model.similarity(table, rows), model.labels_[rows], len(rows)
    n_columns = min(len(ests), 2)
    n_rows = -(-len(ests) // n_columns)
    figure, grid = theme.new_figure(n_rows, n_columns, height=3.4 * n_rows + 0.7, squeeze=False)
    for axes, (layer, est) in zip(grid.flat, ests.items(), strict=False):
        image = axes.imshow(est, norm=PowerNorm(0.5, 0, 1), interpolation="none")
        for (cluster, name), style in zip(shown.items(), _styles(shown), strict=True):
            members = np.flatnonzero(labels == cluster)
            strip = {"left": members[0] - 0.5, "height": 0.03 * size, "color": style["color"]}
            axes.barh(-0.025 * size - 0.5, len(members), label=name, **strip)
        axes.set(xlim=(-0.5, size - 0.5), ylim=(size - 0.5, -0.04 * size - 0.5), frame_on=False)
        axes.set(title=_short(layer), xticks=[], yticks=[], xlabel="People, in order of cluster")
    for axes in grid.flat[len(ests) :]:
        axes.set_visible(False)
    figure.colorbar(image, ax=grid, label="Similarity", shrink=0.8, ticks=[0, 0.05, 0.2, 0.5, 1])
    _legend(grid.flat[0])
    return figure


def _heat_map_rows(labels: np.ndarray, clusters: pd.Index) -> np.ndarray:
    """The clusters get most of the room: drawn to scale, they would be specks in a corner."""
    is_shown = np.isin(labels, clusters)
    share = min(1, _MOST_IN_HEAT_MAP / max(is_shown.sum(), 1))
    members = [np.flatnonzero(labels == cluster) for cluster in clusters]
    drawn = [rows[_evenly(len(rows), max(round(share * len(rows)), 5))] for rows in members]
    others = np.flatnonzero(~is_shown)
    return np.concatenate([*drawn, others[_evenly(len(others), _OTHERS_IN_HEAT_MAP)]])


def merge_figure(merges: pd.DataFrame) -> Figure:
    """What each merge gained, and how large a cluster it made."""
    step = np.arange(1, len(merges) + 1)
    figure, (gain, size) = theme.new_figure(2, height=3.8, sharex=True)
    gain.plot(step, merges["diff"], ".", markersize=3)
    size.plot(step, merges["size"], ".", markersize=3, color=theme.INK)
    gain.set(ylabel="DIFF in the\nweakest layer")
    size.set(ylabel="People in the\nnew cluster", xlabel="Merge, in the order made")
    return figure


def profile_figure(effects: pd.DataFrame, shown: pd.Series) -> Figure:
    """Effect sizes, layer by layer. A long layer keeps the attributes with the largest."""
    largest = effects.abs().max(axis=1)
    if len(effects) > _MOST_PROFILE_ROWS:
        share = max(_MOST_PROFILE_ROWS // effects.index.unique("layer").size, 3)
        effects = effects[largest.groupby("layer").rank("first", ascending=False) <= share]
    layers = effects.index.get_level_values("layer")
    heights = np.arange(len(effects)) + 1.6 * pd.factorize(layers)[0]
    figure, axes = theme.new_figure(height=1.7 + 0.19 * (heights.max(initial=0) + 2))
    axes.axvline(0, color=theme.GREY, linewidth=1)
    for (cluster, name), style in zip(shown.items(), _styles(shown), strict=True):
        axes.plot(effects[cluster], heights, linestyle="", markersize=5, label=name, **style)
    for layer, top in pd.Series(heights).groupby(layers).min().items():
        heading = {"weight": "bold", "transform": axes.get_yaxis_transform()}
        axes.text(0.01, top - 0.7, _short(layer), **heading)
    names = [_short(name) for name in effects.index.get_level_values("attribute")]
    axes.set_yticks(heights, names, size=8.5)
    axes.set(ylim=(heights.max(initial=0) + 0.7, -1.7))
    axes.set(xlabel="Difference from everyone else (standard deviations)")
    axes.grid(axis="y")
    _legend(axes)
    return figure


def most_telling_pair(table: pd.DataFrame, effects: pd.DataFrame) -> list[str]:
    """The two measurements with the largest effects, from two layers if possible; or none."""
    ranked = effects.abs().max(axis=1).dropna().sort_values(ascending=False, kind="stable")
    names = ranked.index.to_frame(index=False).drop_duplicates("attribute")
    n_values = names["attribute"].map(table.nunique())
    # On a coarse scale, people hide each other.
    names = names[n_values > (25 if (n_values > 25).sum() >= 2 else 5)]
    best_first = names["layer"].duplicated().sort_values(kind="stable").index
    return list(names["attribute"][best_first[:2]]) if len(names) >= 2 else []


def scatter_figure(
    x: pd.Series,
    y: pd.Series,
    labels: np.ndarray,
    shown: pd.Series,
    landmarks: pd.DataFrame | None = None,
    axis_titles: dict[str, str] | None = None,
) -> Figure:
    """People as small marks and cluster means as large ones.

    `landmarks` has a row for each further point to name, with columns named as `x` and `y`.
    """
    points = pd.concat([x, y], axis=1).to_numpy(float, na_value=np.nan)
    is_known = ~np.isnan(points).any(axis=1)
    figure, axes = theme.new_figure(height=5)
    others = points[is_known & ~np.isin(labels, shown.index)]
    share = _MOST_POINTS / max(is_known.sum(), 1)  # the same for all, so that densities compare
    others = others[_evenly(len(others), round(share * len(others)))]
    if len(others):
        axes.scatter(*others.T, s=8, color=theme.LIGHT_GREY, linewidths=0, label="Everyone else")
    for (cluster, name), style in zip(shown.items(), _styles(shown), strict=True):
        members = points[is_known & (labels == cluster)]
        drawn = members[_evenly(len(members), max(round(share * len(members)), 20))]
        axes.scatter(*drawn.T, s=20, alpha=0.8, linewidths=0, label=name, **style)
        mean = x[labels == cluster].mean(), y[labels == cluster].mean()
        axes.scatter(*mean, s=150, edgecolors="white", linewidths=1.5, zorder=3, **style)
    named = pd.DataFrame() if landmarks is None else landmarks[[x.name, y.name]].dropna()
    for name, position in named.iterrows():
        box = {"boxstyle": "round,pad=0.2", "facecolor": "white", "alpha": 0.75, "linewidth": 0.8}
        axes.text(*position, name, ha="center", va="center", size=8, weight="bold", bbox=box)
        axes.update_datalim([position])
    titles = [_short((axis_titles or {}).get(str(s.name), s.name), 60) for s in (x, y)]
    axes.set(xlabel=titles[0], ylabel=titles[1])
    _legend(axes)
    return figure


def _styles(shown: pd.Series) -> list[dict]:
    """A cluster has the same colour and mark in every figure."""
    return [
        {"color": colour, "marker": marker}
        for _, colour, marker in zip(shown, theme.COLOURS, theme.MARKERS, strict=False)
    ]


def _legend(axes: Axes) -> None:
    marks, names = axes.get_legend_handles_labels()
    if marks:
        axes.figure.legend(marks, names, loc="outside lower center", ncols=3, columnspacing=1)


def _evenly(n_rows: int, most: int) -> np.ndarray:
    return np.linspace(0, n_rows - 1, min(n_rows, most)).round().astype(int)


def _short(name: Hashable, most: int = 36) -> str:
    return str(name) if len(str(name)) <= most else f"{str(name)[: most - 1]}…"
