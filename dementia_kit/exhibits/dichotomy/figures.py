"""People by their markers and by their scores: the paper's Figures 4 and 7."""

import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import spearmanr

from dementia_kit.dichotomy.quadrants import DoubleDichotomy
from dementia_kit.dichotomy.severity import CUT_OFF
from dementia_kit.exhibits.dichotomy import marks
from dementia_kit.exhibits.dichotomy.labels import CONTROLS
from dementia_kit.exhibits.dichotomy.scores import cognitive_tests
from dementia_kit.report import theme, wording
from dementia_kit.report.privacy import SMALLEST_GROUP
from dementia_kit.study.study import Study


def markers_figure(model: DoubleDichotomy, study: Study, label: pd.Series) -> Figure:
    """Figure 4: each score's first two markers, and cognition, as Z-scores on the controls.

    Parameters
    ----------
    model : fitted to the study.
    study, label : from `open_study` and `study_labels`.

    Examples
    --------
    >>> figure = markers_figure(model, study, label)  # doctest: +SKIP
    """
    pairs = {}
    for name, score in model.axes_.items():
        z = score.z_scores(study.table).iloc[:, :2]
        titles = [marks.z_title(score, study, marker) for marker in z]
        pairs[f"{marks.PATHWAYS[name].capitalize()} markers"] = z.set_axis(titles, axis=1)
    if "CDS" not in model.axes_ and not (tests := cognitive_tests(study)).columns.empty:
        pairs["Cognition"] = tests.rename(columns=tests.attrs["titles"])
    size = {"width": max(3.75 * min(len(pairs), 2), 5), "height": 0.5 + 2.6 * len(pairs)}
    figure, panels = theme.new_figure(len(pairs), 2, squeeze=False, sharex="row", **size)
    early = label.isin([CONTROLS, "LA"])
    for (left, right), (title, pair) in zip(panels, pairs.items(), strict=True):
        if pair.shape[1] == 2:
            right.sharey(left)
        for axes, rows in ((left, early), (right, label != CONTROLS)):
            marks.draw_columns(axes, marks.untied(pair[rows]), label)
        left.set_title(title)
        patients = pair[label != CONTROLS].dropna()
        if pair.shape[1] == 2 and len(patients) >= SMALLEST_GROUP and patients.nunique().min() > 1:
            r, p = spearmanr(patients)
            text = f"Patients: Spearman {wording.number(r, 2)}, {wording.p_value(p)}"
            right.set_title(text, weight="normal", size=9.5)
    marks.add_legend(figure, label)
    return figure


def dichotomy_figure(scores: pd.DataFrame, label: pd.Series) -> Figure:
    """Figure 7: VDS and ADS at right angles, and any other score in a row for each label.

    Parameters
    ----------
    scores : a column for each score, as from `DoubleDichotomy.transform`.
    label : from `study_labels`.

    Examples
    --------
    >>> figure = dichotomy_figure(model.transform(study.table), label)  # doctest: +SKIP
    """
    has_both = {"VDS", "ADS"} <= set(scores)
    parts = [["VDS", "ADS"]] * has_both + [[name] for name in scores.columns[2 * has_both :]]
    heights = [5 if len(part) == 2 else 1 + 0.4 * label[scores.index].nunique() for part in parts]
    figure, panels = theme.new_figure(
        len(parts), width=5.8, height=0.5 + sum(heights), height_ratios=heights, squeeze=False
    )
    for axes, part in zip(panels[:, 0], parts, strict=True):
        marks.draw_columns(axes, scores[part].rename(columns=marks.score_title), label)
        if len(part) == 2:
            marks.draw_quadrants(axes)
        else:
            axes.axvline(CUT_OFF, color=theme.INK, lw=1)
            axes.set_xlim(-0.03, 1.03)
    if has_both:
        marks.add_legend(figure, label)
    return figure
