"""Change the rule width, and cluster again."""

from collections.abc import Hashable, Sequence
from functools import cache

import numpy as np
import pandas as pd
from ipywidgets import SelectionSlider
from sklearn.base import clone

from dementia_kit.multilayer.estimator import MultiLayerClustering
from dementia_kit.multilayer.merging import ALONE
from dementia_kit.report import theme
from dementia_kit.report.wording import count
from dementia_kit.widgets.live import LiveFigure

_WIDTHS = (0.02, 0.04, 0.06, 0.075, 0.1, 0.12, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5)
_MOST_PEOPLE, _MOST_RULES = 1000, 4000  # so that a fit takes a blink
_COLOURS = theme.COLOURS[:6]


def rule_width_slider(
    model: MultiLayerClustering,
    table: pd.DataFrame,
    pair: Sequence[Hashable] = (),
    *,
    simulated: bool,
) -> LiveFigure:
    """Quick refits of the paper's variant, at a width that a slider sets.

    Parameters
    ----------
    model, table : a fitted `MultiLayerClustering`, and the table that it was fitted to.
    pair : two numeric columns to plot people on.
    simulated : whether to mark the data as simulated.

    Examples
    --------
    >>> rule_width_slider(model, table, ["MMSE", "FAQ"], simulated=False)  # doctest: +SKIP
    """
    has_pair = len(pair) == 2
    people = table.sample(_MOST_PEOPLE, random_state=0) if len(table) > _MOST_PEOPLE else table
    n_rules = min(model.n_rules, _MOST_RULES)
    quick = clone(model).set_params(
        variant="paper", learner="rules", n_rules=n_rules, n_jobs=1, show_progress=False
    )
    n_panels = 1 + has_pair
    figure, grid = theme.new_figure(1, n_panels, width=4.2 * n_panels, height=3.4, squeeze=False)
    bars, plot = grid[0, 0], grid[0, -1]
    # These are not the fitted model's clusters, so they go by rank, and are grey unless plotted.
    names = ["Largest cluster", "2nd", "3rd", "4th", "5th", "6th", "Smaller ones", "Alone"]
    colours = np.array(
        [*(c if has_pair else theme.GREY for c in _COLOURS), theme.GREY, theme.LIGHT_GREY]
    )
    bars.set_yticks(range(len(names)), names)
    bars.set(xlabel="People", xlim=(0, 1.15 * len(people)), ylim=(len(names) - 0.4, -0.6))
    if has_pair:
        points = people[list(pair)].to_numpy(float, na_value=np.nan)
        plot.plot(*points.T, ".", ms=4, color=theme.LIGHT_GREY)
        plot.set(xlabel=f"{pair[0]}"[:40], ylabel=f"{pair[1]}"[:36])

    @cache
    def labels_at(width: float) -> np.ndarray:
        return quick.set_params(rule_width=width).fit(people).labels_

    def draw(width: float) -> str:
        labels = labels_at(width)
        bar = np.where(labels == ALONE, len(names) - 1, np.minimum(labels, len(_COLOURS)))
        sizes = np.bincount(bar, minlength=len(names))
        bars.hlines(range(len(names)), 0, sizes, colors=colours, lw=15)
        for place, size in enumerate(sizes):
            bars.text(size, place, f" {size:,}", va="center", size=9)
        for k, marker in enumerate(theme.MARKERS[: len(names) - 1] if has_pair else ()):
            plot.plot(*points[bar == k].T, marker, ms=3.5, mew=0, color=colours[k], zorder=9 - k)
        return (
            f"Rules that cover about {100 * width:g}% of people give "
            f"{count(labels.max() + 1, 'cluster')} and leave {sizes[-1]:,} of {len(people):,} "
            f"people alone. This is a quick refit of the paper's variant with {n_rules:,} rules"
            f"{' on a random sample' * (len(people) < len(table))}, so a full fit may differ."
        )

    start = min(_WIDTHS, key=lambda width: abs(width - model.rule_width_))
    slider = SelectionSlider(
        options=[(f"{100 * width:g}%", width) for width in _WIDTHS],
        value=start,
        description="Rule width",
        layout={"width": "32rem"},
    )
    return LiveFigure(figure, draw, [slider], title="Rule width", simulated=simulated)
