"""One look for every figure."""

from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, VERMILION, GREEN, PURPLE = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
ORANGE, SKY, YELLOW = "#E69F00", "#56B4E9", "#F0E442"
INK, GREY, LIGHT_GREY = "#1F2933", "#7B8794", "#CBD2D9"
COLOURS = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, INK, YELLOW)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")  # beside colour, for black-and-white print
SEQUENTIAL, DIVERGING = "cividis", "RdBu_r"

SIMULATED = "SIMULATED DATA"
MARK: dict[str, Any] = {"ha": "right", "size": 9, "weight": "bold", "color": VERMILION}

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
    """A figure in the kit's theme, and its axes, to draw on and hand to `Report.figure`.

    Parameters
    ----------
    rows, columns : the grid of panels. With more than one, the axes come as an array.
    width, height : in inches.
    options : for matplotlib's `Figure.subplots`, such as `sharey=True`.

    Examples
    --------
    >>> from dementia_kit import new_figure
    >>> figure, axes = new_figure(height=3)
    >>> bars = axes.bar(["Controls", "Patients"], [29.1, 23.4])
    """
    apply_theme()
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, **options)
