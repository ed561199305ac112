"""One look for every figure, and the way from a figure to an image."""

import io
from base64 import b64encode
from html import escape
from typing import Any

import matplotlib as mpl
from matplotlib import ticker
from matplotlib.collections import Collection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, VERMILION, GREEN, PURPLE = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
ORANGE, SKY, YELLOW = "#E69F00", "#56B4E9", "#F0E442"
INK, GREY, LIGHT_GREY = "#1F2933", "#7B8794", "#CBD2D9"
COLOURS = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, INK, YELLOW)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")  # beside colour, for black-and-white print
SEQUENTIAL, DIVERGING = "cividis", "RdBu_r"

_MOST_VECTOR_POINTS = 600  # an artist with more becomes pixels, so big cohorts stay small
_MARK_HEIGHT = 0.22  # inches

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "axes.formatter.useoffset": False,
    "font.size": 10,
    "grid.color": "#E4E7EB",
    "image.cmap": SEQUENTIAL,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "svg.hashsalt": "dementia-kit",  # the same figure gives the same file
    "text.color": INK,
    "text.parse_math": False,  # a "$" in a user's label is a dollar sign
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
}


def apply_theme() -> None:
    mpl.rcParams.update(_STYLE)


def new_figure(
    rows: int = 1, columns: int = 1, *, width: float = 7.5, height: float = 4.0, **options: Any
) -> tuple[Figure, Any]:
    """A figure and its axes, sized in inches. `options` go to `Figure.subplots`."""
    apply_theme()
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def to_svg(figure: Figure, *, simulated: bool = False) -> bytes:
    """Draw the figure. The mark for simulated data gets a strip of its own, so it hides nothing."""
    _rasterise_dense_artists(figure)
    _write_log_ticks_plainly(figure)
    width, height = figure.get_size_inches()
    mark = figure.text(
        0.995, 1, "SIMULATED DATA", ha="right", va="bottom", size=9, weight="bold", color=VERMILION
    )
    mark.set(visible=simulated, in_layout=False)
    area = Bbox.from_bounds(0, 0, width, height + _MARK_HEIGHT * simulated)
    image = io.BytesIO()
    figure.savefig(image, format="svg", dpi=150, bbox_inches=area, metadata={"Date": None})
    mark.remove()
    return image.getvalue()


def image_tag(svg: bytes, alt: str) -> str:
    """An `<img>` that carries its picture with it."""
    source = f"data:image/svg+xml;base64,{b64encode(svg).decode()}"
    return f'<img src="{source}" alt="{escape(alt)}" style="max-width:100%">'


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
