"""The ideas of the paper's Figures 1 to 3, as diagrams of our own."""

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.text import Text

from dementia_kit.exhibits.dichotomy.marks import COLOUR_OF, draw_quadrants
from dementia_kit.report import theme


def pathways_figure() -> Figure:
    figure, axes = _canvas(3.0)
    healthy = _box(axes, 0.06, 0.5, "Healthy", theme.GREY)
    early = _box(axes, 0.29, 0.5, "LA\nwhite-matter change,\nno dementia", COLOUR_OF["LA"])
    alzheimer = _box(axes, 0.62, 0.85, "AD\nAlzheimer's disease", COLOUR_OF["AD"])
    vascular = _box(axes, 0.62, 0.15, "SIVD\nsmall-vessel disease", COLOUR_OF["SIVD"])
    mixed = _box(axes, 0.9, 0.5, "MX\nmixed dementia", COLOUR_OF["MX"])
    steps = [(healthy, early), (early, alzheimer), (early, vascular)]
    for start, end in [*steps, (alzheimer, mixed), (vascular, mixed)]:
        _arrow(axes, start, end)
    axes.text(0.44, 0.75, "amyloid and tau", ha="right", style="italic")
    axes.text(0.44, 0.22, "vessel damage", ha="right", style="italic")
    return figure


def steps_figure() -> Figure:
    markers = {"VDS": "WMH\nPSMD", "ADS": "Amyloid ratio\npTau"}
    figure, axes = _canvas(2.4)
    for row, (score, names) in enumerate(markers.items()):
        texts = [
            names,
            "Z-scores\non the\ncontrols",
            "Distance from\nthe controls'\nrobust centre",
            "Sign:\nhealthy or\ndiseased side",
            f"{score}\nfrom 0 to 1",
        ]
        colour, y = COLOUR_OF["SIVD" if score == "VDS" else "AD"], 1 - (row + 0.5) / len(markers)
        places = zip((0.1, 0.31, 0.51, 0.73, 0.93), texts, strict=True)
        boxes = [_box(axes, x, y, text, colour) for x, text in places]
        for step in range(4):
            _arrow(axes, boxes[step], boxes[step + 1])
    return figure


def quadrants_figure() -> Figure:
    figure, axes = theme.new_figure(width=4.8, height=4.2)
    draw_quadrants(axes)
    meanings = {"LA": "neither", "AD": "Alzheimer's only", "SIVD": "vascular only", "MX": "both"}
    for code, (name, meaning) in enumerate(meanings.items()):
        x, y = code // 2 / 2, code % 2 / 2
        axes.fill_between([x, x + 0.5], y, y + 0.5, color=COLOUR_OF[name], alpha=0.15, lw=0)
        axes.text(x + 0.25, y + 0.25, meaning, ha="center", va="center")
    axes.plot(0.82, 0.55, "o", color=theme.INK)
    axes.text(0.85, 0.55, "(a)", va="center")
    return figure


def _canvas(height: float) -> tuple[Figure, Axes]:
    figure, axes = theme.new_figure(height=height)
    axes.set_axis_off()
    axes.set(xlim=(0, 1), ylim=(0, 1))
    return figure, axes


def _box(axes: Axes, x: float, y: float, text: str, colour: str) -> Text:
    frame = {"boxstyle": "round,pad=0.5", "facecolor": to_rgba(colour, 0.15), "edgecolor": colour}
    return axes.text(x, y, text, ha="center", va="center", bbox=frame)


def _arrow(axes: Axes, start: Text, end: Text) -> None:
    ends = {"patchA": start.get_bbox_patch(), "patchB": end.get_bbox_patch()}
    style = {"arrowstyle": "-|>", "color": theme.INK, "shrinkA": 3, "shrinkB": 3}
    arrow = axes.annotate("", end.get_position(), start.get_position(), arrowprops=style | ends)
    arrow.set_in_layout(False)
