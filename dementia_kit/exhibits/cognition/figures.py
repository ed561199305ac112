"""Scores against cognition: the paper's Figure 8."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from dementia_kit.dichotomy.cognition import NotEstimableError, adjusted_correlation, residuals
from dementia_kit.exhibits.dichotomy import marks
from dementia_kit.exhibits.dichotomy.scores import cognitive_tests
from dementia_kit.exhibits.dichotomy.shown import with_interval
from dementia_kit.report import theme
from dementia_kit.report.wording import p_value
from dementia_kit.study.study import Study


def scatter_figure(
    sets: Mapping[str, pd.DataFrame],
    pairings: Sequence[tuple[str, str]],
    study: Study,
    label: pd.Series,
) -> Figure:
    """Each test's residual against a score: a column for each pairing, and a row for each set.

    Parameters
    ----------
    sets, pairings : as for `each_pairing`.
    study, label : from `open_study` and `study_labels`.

    Examples
    --------
    >>> figure = scatter_figure(sets, [("ADS", "Memory")], study, label)  # doctest: +SKIP
    """
    covariates, titles = study.covariates or [], cognitive_tests(study).attrs["titles"]
    size = {"width": max(3.75 * len(pairings), 5), "height": 0.5 + 3 * len(sets)}
    figure, panels = theme.new_figure(len(sets), len(pairings), squeeze=False, **size)
    cases = zip("ABCDEF", panels.flat, product(sets, pairings), strict=False)
    for letter, axes, (name, (score, test)) in cases:
        people, result = sets[name].dropna(subset=[score, test, *covariates]), "Too few patients"
        with suppress(NotEstimableError):
            row = adjusted_correlation(people, score, test, covariates).loc["spearman"]
            x, y = people[score], residuals(people, test, covariates)
            marks.draw_columns(axes, pd.concat([x, y], axis=1), label)
            ends = np.array([x.min(), x.max()])
            axes.plot(ends, np.polyval(np.polyfit(x, y, 1), ends), color=theme.INK, lw=1.5)
            result = f"n = {len(x):,}, Spearman {with_interval(row['r'])}, {p_value(row['p_val'])}"
        axes.set(xlim=(-0.03, 1.03), xlabel=marks.score_title(score))
        axes.set_ylabel(f"{titles[test]}, {'residual' if covariates else 'centred'}")
        axes.set_title(f"{letter}  Patients: {name}\n{result}", weight="normal", size=10)
    marks.add_legend(figure, label)
    return figure
