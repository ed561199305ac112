"""A figure laid out again for a phone: as narrow as its screen, with the panels stacked."""

import warnings
from copy import deepcopy
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import FuncFormatter

_WIDTH, _LEAST_PANEL_WIDTH, _LEGEND_ROW = 4.4, 1.3, 0.2  # inches
_LETTERS_ACROSS, _LETTERS_IN_TITLE, _LETTERS_IN_TICK = 48, 30, 22
_MOST_IN_ONE_COLUMN = 6


def narrow_copy(original: Figure) -> Figure | None:
    """None if the figure is narrow already, or if its text would then clash."""
    engine = original.get_layout_engine()
    if original.get_figwidth() <= _WIDTH or not isinstance(engine, ConstrainedLayoutEngine):
        return None
    figure = deepcopy(original)
    panels = [axes for axes in figure.axes if axes.get_subplotspec() and axes.get_visible()]
    if len({axes.get_gridspec() for axes in panels}) != 1:
        return None
    height = _move_legends(figure, panels) + _stack(figure, panels)
    for text in figure.texts:
        text.set_text(_wrapped(text.get_text(), _LETTERS_ACROSS - 8))
    for axes in panels:
        _wrap_labels(axes)
    figure.set_size_inches(_WIDTH, height)
    with warnings.catch_warnings(action="ignore"):  # a layout that fails is found out below
        engine.execute(figure)
    is_roomy = max(axes.get_position().width for axes in panels) * _WIDTH >= _LEAST_PANEL_WIDTH
    clashes = _clashes(figure)
    return figure if is_roomy and (not clashes or clashes <= _clashes(original)) else None


def _stack(figure: Figure, panels: list[Any]) -> float:
    """Returns the new height. A panel with a thin strip beside it stays as it is."""
    old = panels[0].get_gridspec()
    widths = old.get_width_ratios()
    places = list(dict.fromkeys(axes.get_subplotspec() for axes in panels))
    if old.ncols == 1 or min(widths) < max(widths) / 3:
        return figure.get_figheight()
    n_columns = 1 if len(places) <= _MOST_IN_ONE_COLUMN else 2
    grid = figure.add_gridspec(-(-len(places) // n_columns), n_columns)
    for axes in panels:
        position = places.index(axes.get_subplotspec())
        axes.set_subplotspec(grid[position])
        _label_shared_axis(axes.xaxis, "labelbottom")
        if position % n_columns == 0:
            _label_shared_axis(axes.yaxis, "labelleft")
    return figure.get_figheight() / old.nrows * grid.nrows


def _label_shared_axis(axis: Any, side: str) -> None:
    """A panel that leant on its neighbour's labels now needs its own."""
    if len(sharing := axis._get_shared_axis()) > 1:
        axis.set_tick_params(**{side: True})
        text = axis.get_label_text() or max(other.get_label_text() for other in sharing)
        axis.set_label_text(text, visible=True)


def _move_legends(figure: Figure, panels: list[Any]) -> float:
    """Legends that are wide, or beside a panel, become one below. Returns the height it adds."""
    moved = list(figure.legends)
    for axes in panels:
        if legend := axes.get_legend():
            box = legend.get_window_extent()
            if box.x1 > axes.bbox.x1 + 1 or box.width / figure.dpi > _WIDTH / 2:
                moved.append(legend)
    entries = {
        _wrapped(text.get_text(), _LETTERS_ACROSS): handle
        for legend in moved
        for text, handle in zip(legend.texts, legend.legend_handles, strict=True)
        if handle is not None
    }
    if not entries:
        return 0
    title = "; ".join(dict.fromkeys(filter(None, (it.get_title().get_text() for it in moved))))
    figure.legends.clear()  # a copy's `remove` would act on the original's list
    for axes in panels:
        if axes.get_legend() in moved:
            axes.legend_ = None
    n_columns = max(1, _LETTERS_ACROSS // (max(map(len, entries)) + 6))
    place: Any = "outside lower center"
    figure.legend(entries.values(), entries, loc=place, ncols=n_columns, title=title or None)
    return _LEGEND_ROW * -(-len(entries) // n_columns)


def _wrap_labels(axes: Any) -> None:
    n_columns = axes.get_gridspec().ncols
    for title in (axes.title, axes._left_title):
        title.set_text(_wrapped(title.get_text(), _LETTERS_IN_TITLE // n_columns + 4))
    axes.set_xlabel(_wrapped(axes.get_xlabel(), (_LETTERS_ACROSS - 10) // n_columns))
    across = _LETTERS_ACROSS // max(1, len(axes.get_xticks()) * n_columns)
    for axis, letters in ((axes.xaxis, across), (axes.yaxis, _LETTERS_IN_TICK)):
        if any(
            len(tick.get_text()) > letters and " " in tick.get_text() and not tick.get_rotation()
            for tick in axis.get_majorticklabels()
        ):
            old = axis.get_major_formatter()
            axis.set_major_formatter(
                FuncFormatter(lambda x, i, old=old, letters=letters: _wrapped(old(x, i), letters))
            )


def _wrapped(text: str, letters: int) -> str:
    return "\n".join(
        fill(line, max(1, letters), break_long_words=False) for line in text.split("\n")
    )


def _clashes(figure: Figure) -> int:
    """The pairs of texts that overlap, and the texts that pass the figure's edge."""
    texts: list[Any] = list(figure.texts)
    for axes in filter(lambda axes: axes.get_visible(), figure.axes):
        texts += [*axes.texts, axes.title, axes._left_title]  # type: ignore[attr-defined]
        for axis in (axes.xaxis, axes.yaxis) if axes.axison else ():
            low, high = sorted(axis.get_view_interval())
            ticks = zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=False)
            texts += [
                axis.label,
                *(t for at, t in ticks if low <= at <= high and not t.get_rotation()),
            ]
    shown = [text for text in texts if text.get_visible() and text.get_text()]
    boxes = [artist.get_window_extent().padded(-1).extents for artist in [*shown, *figure.legends]]
    left, bottom, right, top = np.reshape(boxes, (-1, 4)).T
    meets = (left[:, None] < right) & (bottom[:, None] < top)
    is_cut = (left < -1) | (bottom < -1) | (right > figure.bbox.x1 + 1) | (top > figure.bbox.y1 + 1)
    return int(np.triu(meets & meets.T, 1).sum() + is_cut.sum())
