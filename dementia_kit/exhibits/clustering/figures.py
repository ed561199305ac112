"""The two figures that are too long for a cell. `names` maps a cluster's label to its name."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from dementia_kit.multilayer.estimator import MultiLayerClustering
from dementia_kit.report import theme
from dementia_kit.report.privacy import SMALLEST_GROUP
from dementia_kit.stats.thinning import evenly

MOST_PROFILE_ROWS = 24
_MEMBERS_IN_HEAT_MAP, _OTHERS_IN_HEAT_MAP = 200, 80  # together about one person to a pixel


def similarity_figure(model: MultiLayerClustering, table: pd.DataFrame, names: pd.Series) -> Figure:
    """Each layer's EST. The clusters get most of the room: drawn to scale, they would be specks."""
    is_named = np.isin(model.labels_, names.index)
    share = min(1, _MEMBERS_IN_HEAT_MAP / is_named.sum())
    groups = [np.flatnonzero(model.labels_ == cluster) for cluster in names.index]
    groups = [of[evenly(len(of), max(round(share * len(of)), SMALLEST_GROUP))] for of in groups]
    others = np.flatnonzero(~is_named)
    rows = np.concatenate([*groups, others[evenly(len(others), _OTHERS_IN_HEAT_MAP)]])
    ests, size, widths = model.similarity(table, rows), len(rows), list(map(len, groups))
    n_columns = min(len(ests), 2)
    n_rows = -(-len(ests) // n_columns)
    figure, grid = theme.new_figure(n_rows, n_columns, height=3.4 * n_rows + 0.9, squeeze=False)
    for axes, (layer, est) in zip(grid.flat, ests.items(), strict=False):
        image = axes.imshow(est, norm=PowerNorm(0.5, 0, 1), cmap="Greys", interpolation="none")
        strips = {"left": np.cumsum([0, *widths[:-1]]) - 0.5, "color": theme.COLOURS[: len(names)]}
        axes.barh(-0.025 * size - 0.5, widths, 0.03 * size, label=list(names), **strips)
        axes.set(xlim=(-0.5, size - 0.5), ylim=(size - 0.5, -0.04 * size - 0.5), frame_on=False)
        axes.set(title=short(layer), xticks=[], yticks=[], xlabel="People, in order of cluster")
        figure.colorbar(image, ax=axes, label="Similarity", shrink=0.6, ticks=[0, 0.1, 0.5, 1])
    for axes in grid.flat[len(ests) :]:
        axes.set_visible(False)
    legend_below(grid.flat[0])
    return figure


def most_telling(profiles: pd.DataFrame, what: str, most: int) -> pd.Series:
    """By layer and column or variable: the largest effects, with an even share for each layer."""
    largest = (
        profiles["effect"].abs().groupby([profiles["layer"], profiles[what]], sort=False).max()
    )
    rank = largest.groupby("layer").rank("first", ascending=False)
    return largest[rank.rank(method="first") <= most]


def profile_figure(profiles: pd.DataFrame, names: pd.Series) -> Figure:
    """Effects with their intervals."""
    largest = most_telling(profiles, "variable", MOST_PROFILE_ROWS)
    layers = largest.index.get_level_values("layer")
    heights = pd.Series(np.arange(len(largest)) + 1.2 * pd.factorize(layers)[0], largest.index)
    drawn = profiles.join(heights.rename("height"), on=["layer", "variable"], how="inner")

    row = max(0.2, 0.06 * len(names))  # inches
    figure, axes = theme.new_figure(width=6.5, height=1.6 + row * (heights.max() + 2))
    axes.axvline(0, color=theme.GREY, linewidth=1)
    for place, (cluster, name) in enumerate(names.items()):
        rows, colour = drawn[drawn["cluster"] == cluster], theme.COLOURS[place]
        y = rows["height"] + 0.8 * ((place + 0.5) / len(names) - 0.5)
        axes.hlines(y, rows["low"], rows["high"], color=colour, linewidth=1)
        axes.plot(rows["effect"], y, theme.MARKERS[place], color=colour, markersize=4, label=name)
    axes.barh(heights[::2], 1, 1, color="#F2F4F6", zorder=0, transform=axes.get_yaxis_transform())
    for layer, top in heights.groupby("layer").min().items():
        heading = {"weight": "bold", "transform": axes.get_yaxis_transform()}
        axes.text(0.01, top - 0.7, short(layer), **heading)
    axes.set_yticks(heights, [short(name, 24) for _, name in largest.index], size=9)
    axes.set(ylim=(heights.max() + 0.6, -1.6), xlabel="Difference from everyone else (SD)")
    legend_below(axes)
    return figure


def legend_below(axes: Axes) -> None:
    axes.figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)


def short(name: object, most: int = 36) -> str:
    """Cut in the middle, since long names often differ only at the end."""
    text = str(name)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"
