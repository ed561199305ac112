"""From a figure to its files, and to the markup that shows it."""

import io
from base64 import b64encode
from contextlib import suppress
from html import escape
from typing import Any

from matplotlib import ticker
from matplotlib.collections import Collection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from dementia_kit.report import theme
from dementia_kit.report.narrow import narrow_copy

_MOST_VECTOR_POINTS = 600  # an artist with more becomes pixels, so big cohorts stay small
_MARK_HEIGHT = 0.22  # inches
_LEAST_PIXELS_PER_INCH = 76  # at which 10-point text is still over 10 pixels high
_OPTIONS: dict[str, dict[str, Any]] = {
    "svg": {"dpi": 150, "metadata": {"Date": None}},
    "pdf": {"dpi": 300, "metadata": {"CreationDate": None}},
    "png": {"dpi": 200, "pil_kwargs": {"compress_level": 2}},
}


def draw(
    figure: Figure, alt: str, *, simulated: bool, is_kept: bool
) -> tuple[dict[str, bytes], str]:
    """The files by suffix, and the markup. One that `is_kept` is also drawn for print and phone."""
    if figure.canvas.manager:  # made by pyplot, which would show it again without its mark
        from matplotlib import pyplot

        pyplot.close(figure)
    _rasterise_dense_artists(figure)
    _write_log_ticks_plainly(figure)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    narrow = None
    with suppress(Exception):  # a figure can hold anything, and one that cannot be copied scrolls
        narrow = narrow_copy(figure) if is_kept else None  # first, as a save moves the axes' labels
    files = {f".{kind}": _saved(figure, kind, simulated) for kind in _OPTIONS if is_kept}
    wide = files.get(".svg") or _saved(figure, "svg", simulated)
    style = f"max-width:100%;min-width:{0 if narrow else least_width(figure)}"
    markup = f'<img src="{_address(wide)}" alt="{escape(alt)}" style="{style}">'
    if narrow:
        address = _address(_saved(narrow, "svg", simulated))
        source = f'<source media="screen and (max-width: 36rem)" srcset="{address}">'
        markup = f"<picture>{source}{markup}</picture>"
    return files, f'<div class="scroll" style="overflow-x:auto">{markup}</div>'


def least_width(figure: Figure) -> str:
    """In CSS. On a narrower screen the figure scrolls, and its text stays readable."""
    return f"{figure.get_figwidth() * _LEAST_PIXELS_PER_INCH:.0f}px"


def _saved(figure: Figure, kind: str, simulated: bool) -> bytes:
    """As last laid out. The mark for simulated data gets a strip of its own, to hide nothing."""
    width, height = figure.get_size_inches()
    mark = figure.text(0.995, 1, theme.SIMULATED, va="bottom", visible=simulated, **theme.MARK)
    area = Bbox.from_bounds(0, 0, width, height + _MARK_HEIGHT * simulated)
    image, engine = io.BytesIO(), figure.get_layout_engine()
    figure._layout_engine = None  # type: ignore[attr-defined]  # or each save draws twice
    try:
        figure.savefig(image, format=kind, bbox_inches=area, **_OPTIONS[kind])
    finally:
        figure._layout_engine = engine  # type: ignore[attr-defined]
        mark.remove()
    return image.getvalue()


def _address(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg).decode()}"


def _rasterise_dense_artists(figure: Figure) -> None:
    for axes in figure.axes:
        artists: list[Collection | Line2D] = [*axes.collections, *axes.lines]
        if sum(map(_points, artists)) > _MOST_VECTOR_POINTS:
            for artist in artists:
                if _points(artist) > _MOST_VECTOR_POINTS / len(artists):
                    artist.set_rasterized(True)


def _points(artist: Collection | Line2D) -> int:
    """How many shapes an SVG file would need. A plain line is one, however long."""
    if isinstance(artist, Line2D):
        return 1 if artist.get_marker() in ("None", "") else len(artist.get_path())
    return max(len(artist.get_paths()), len(artist.get_offsets()))  # type: ignore[arg-type]


def _write_log_ticks_plainly(figure: Figure) -> None:
    """Matplotlib's own log labels are mathtext, which the theme turns off."""
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_formatter(), ticker.LogFormatterMathtext):
            axis.set_major_formatter(ticker.StrMethodFormatter("{x:,.10g}"))
            low, high = sorted(axis.get_view_interval())
            if axis.get_scale() == "log" and high < 100 * low:
                axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        if isinstance(axis.get_minor_formatter(), ticker.LogFormatterMathtext):
            axis.set_minor_formatter(ticker.NullFormatter())
