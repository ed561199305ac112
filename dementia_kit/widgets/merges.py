"""Step through the merges, on the similarity tables that drive them."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from ipywidgets import IntSlider
from matplotlib.collections import PatchCollection
from matplotlib.colors import PowerNorm
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from dementia_kit.multilayer.estimator import MultiLayerClustering
from dementia_kit.multilayer.merging import ALONE, labels_after, merge_clusters
from dementia_kit.report import theme
from dementia_kit.report.wording import count, listing, number
from dementia_kit.stats.thinning import evenly
from dementia_kit.widgets.live import LiveFigure

_MOST_PEOPLE, _MOST_CLUSTERS, _MOST_LAYERS, _MOST_DOTS = 150, 5, 3, 1000


def merge_stepper(
    model: MultiLayerClustering, table: pd.DataFrame, *, simulated: bool
) -> LiveFigure:
    """The merges of the paper's variant. A large cohort is shown by its largest clusters.

    Parameters
    ----------
    model, table : a fitted `MultiLayerClustering`, and the table that it was fitted to.
    simulated : whether to mark the data as simulated.

    Examples
    --------
    >>> merge_stepper(model, table, simulated=False)  # doctest: +SKIP
    """
    rows = _rows_in_merge_order(model.merges_, len(table))
    return _stepper(model.similarity(table, rows), model.merges_, rows, len(table), [], simulated)


def example_stepper(ests: Mapping[str, pd.DataFrame]) -> LiveFigure:
    """The merges of a small worked example.

    Parameters
    ----------
    ests : for each layer, a similarity table that is indexed by the examples' names.

    Examples
    --------
    >>> example_stepper({"Table 1": est})  # doctest: +SKIP
    """
    merges = merge_clusters(list(ests.values())).merges
    names = list(next(iter(ests.values())).index)
    rows = _rows_in_merge_order(merges, len(names))
    ordered = {layer: est.to_numpy()[np.ix_(rows, rows)] for layer, est in ests.items()}
    return _stepper(ordered, merges, rows, len(names), names, simulated=False)


def _stepper(
    ests: Mapping[str, np.ndarray],
    merges: pd.DataFrame,
    rows: np.ndarray,
    n_people: int,
    names: Sequence[str],
    simulated: bool,
) -> LiveFigure:
    n_maps, n_merges = min(len(ests), _MOST_LAYERS), len(merges)
    figure, (*maps, gains) = theme.new_figure(
        1, n_maps + 1, width=min(2.8 * (n_maps + 1), 8.4), height=3.3
    )
    for axes, (layer, est) in zip(maps, ests.items(), strict=False):
        axes.imshow(est, norm=PowerNorm(0.5, 0, 1), cmap="Blues", interpolation="nearest")
        axes.set(title=f"{layer}"[:24], xticks=[], yticks=[], frame_on=False)
        axes.set_xlabel("Darker is more alike")
        if names:
            ticks = range(len(rows)), [names[row] for row in rows]
            axes.set_xticks(*ticks)
            axes.set_yticks(*ticks)
    dots = merges["diff"].iloc[:: n_merges // _MOST_DOTS + 1]
    gains.plot(dots, "o", ms=6 if n_merges < 50 else 1.5, color=theme.GREY, clip_on=False)
    gains.set(xlabel="Merge", ylabel="DIFF in the weakest layer", xlim=(0, n_merges + 1), ylim=0)
    gains.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    sample = f" The maps show {len(rows)} people from the largest merged clusters."

    def draw(step: int) -> str:
        labels = labels_after(merges.iloc[:step], n_people)
        for axes in maps:
            axes.add_collection(_boxes(labels[rows]), autolim=False)
        if not step:
            said = "Everyone starts alone."
        else:
            first, size, diff = (merges[name].iloc[step - 1] for name in ("first", "size", "diff"))
            gains.plot(step, diff, "o", ms=10, color=theme.VERMILION, clip_on=False)
            who = listing(np.array(names)[labels == labels[first]]) if names else f"{size:,}"
            said = (
                f"Merge {step:,} of {n_merges:,} makes a cluster of {who}, with a DIFF of "
                f"{number(diff)}. That leaves {count(labels.max() + 1, 'cluster')} (boxed) and "
                f"{count((labels == ALONE).sum(), 'person', 'people')} alone."
            )
        stop = " No pair now gains in every layer, so merging stops." * (step == n_merges)
        return said + stop + sample * (len(rows) < n_people)

    slider = IntSlider(n_merges, max=n_merges, description="Merges made", layout={"width": "32rem"})
    return LiveFigure(figure, draw, [slider], title="Merge by merge", simulated=simulated)


def _rows_in_merge_order(merges: pd.DataFrame, n_people: int) -> np.ndarray:
    """An order in which every cluster, at every step, is an unbroken run of rows."""
    runs = {row: [row] for row in range(n_people)}
    for first, second in zip(merges["first"], merges["second"], strict=True):
        runs[first] += runs.pop(second)
    largest = sorted(runs.values(), key=len, reverse=True)
    rows = np.concatenate(largest if n_people <= _MOST_PEOPLE else largest[:_MOST_CLUSTERS])
    return rows[evenly(len(rows), _MOST_PEOPLE)]


def _boxes(labels: np.ndarray) -> PatchCollection:
    squares = [
        Rectangle((start - 0.5, start - 0.5), size, size)
        for label, start, size in zip(
            *np.unique(labels, return_index=True, return_counts=True), strict=True
        )
        if label != ALONE
    ]
    return PatchCollection(squares, fc="none", ec=theme.VERMILION, lw=2, clip_on=False)
