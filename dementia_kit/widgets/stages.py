"""Walk along each subtype's route, stage by stage."""

import numpy as np
from ipywidgets import IntSlider

from dementia_kit.report import theme
from dementia_kit.report.wording import listing
from dementia_kit.staging.estimator import SubtypeAndStage
from dementia_kit.widgets.live import LiveFigure

_MOST_MARKERS = 12
_NOTICEABLE = 1  # SD of the controls


def stage_slider(model: SubtypeAndStage, *, simulated: bool) -> LiveFigure:
    """What the typical person of each subtype looks like, at a stage that a slider sets.

    Parameters
    ----------
    model : a fitted `SubtypeAndStage`. Its first twelve markers are drawn.
    simulated : whether to mark the data as simulated.

    Examples
    --------
    >>> stage_slider(model, simulated=False)  # doctest: +SKIP
    """
    courses = model.courses_.iloc[:, :_MOST_MARKERS]
    rows, n_subtypes = np.arange(courses.shape[1]), model.n_subtypes_
    figure, axes = theme.new_figure(width=6, height=1.5 + 0.45 * len(rows))
    axes.axvline(0, color=theme.GREY, linewidth=1)
    axes.set_yticks(rows, [f"{name}"[:24] for name in courses])
    axes.set(xlim=(-1, courses.to_numpy().max() + 0.5), ylim=(len(rows) - 0.5, -0.5))
    axes.set(xlabel="Worse than the controls (SD)")
    for subtype, colour in zip(model.shares_.index, theme.COLOURS, strict=False):
        axes.plot([], [], color=colour, linewidth=7, label=f"Subtype {subtype}")
    figure.legend(loc="outside lower center", ncols=4)

    def draw(stage: int) -> str:
        now = courses.xs(stage, level="stage")
        for place, z in enumerate(now.to_numpy()):
            middle = rows + 0.7 * ((place + 0.5) / n_subtypes - 0.5)
            axes.barh(middle, z, 0.7 / n_subtypes, color=theme.COLOURS[place])
        said, gaps = f"At stage {stage} of {model.n_stages_},", now.max() - now.min()
        if n_subtypes == 1:
            worse = listing(now.columns[now.iloc[0] >= _NOTICEABLE]) or "nothing"
            return f"{said} the one route has reached {worse}."
        if gaps.max() < _NOTICEABLE:
            return f"{said} the subtypes look alike: no marker differs by {_NOTICEABLE} SD."
        return f"{said} the subtypes differ most in {gaps.idxmax()}, by {gaps.max():.1f} SD."

    last = model.n_stages_
    slider = IntSlider(last // 2, max=last, description="Stage", layout={"width": "32rem"})
    return LiveFigure(figure, draw, [slider], title="Stage by stage", simulated=simulated)
