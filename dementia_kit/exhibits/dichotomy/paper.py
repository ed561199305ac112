"""What the paper itself shows, and its analysis repeated on many simulated cohorts."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import clone

from dementia_kit.cohorts.bundled import published
from dementia_kit.cohorts.simulated_unm import draw_unm_table
from dementia_kit.dichotomy.agreement import cross_tables
from dementia_kit.dichotomy.quadrants import DoubleDichotomy
from dementia_kit.exhibits.dichotomy import diagrams
from dementia_kit.exhibits.dichotomy.scores import study_scores
from dementia_kit.report.report import Report
from dementia_kit.stats.resampling import run_refits
from dementia_kit.stats.workers import Workers
from dementia_kit.study.study import Study

_DIAGRAMS = {
    "Figure 1": (diagrams.pathways_figure, "Two pathways that can run alone or together."),
    "Figure 2": (diagrams.steps_figure, "From the paper's markers to its two scores."),
    "Figure 3": (diagrams.quadrants_figure, "Two scores, each cut at 0.5, make four groups."),
}
_TABLES = {
    "Table 1": ("diagnoses", "The paper's diagnoses, in brief."),
    "Table 2": ("means", "Mean (SD). See the errata on WMH."),
    "Table 4": ("confusion", "Clinical diagnosis against biomarker group."),
    "Errata": ("errata", "What is printed, and what it should be."),
}


def show_paper(report: Report, exhibit: str) -> None:
    """Show one of the paper's own tables, or our drawing of one of its diagrams.

    Parameters
    ----------
    report : where to show it.
    exhibit : "Figure 1" to "Figure 3", "Table 1", "Table 2", "Table 4" or "Errata".

    Examples
    --------
    >>> show_paper(Report(), "Figure 3")  # doctest: +SKIP
    """
    if exhibit in _DIAGRAMS:
        draw, caption = _DIAGRAMS[exhibit]
        return report.figure(draw(), exhibit, caption, alt=f"A diagram. {caption}", simulated=False)
    name, caption = _TABLES[exhibit]
    table, shown = published(f"caprihan_{name}"), None
    if name == "means":
        cells = table["mean"].map("{:,g}".format) + table["sd"].map(" ({:,g})".format)
        shown = cells.set_axis(pd.MultiIndex.from_frame(table[["measure", "group"]])).unstack()
        shown = shown.loc[table["measure"].unique(), table["group"].unique()]
    return report.table(table, f"{exhibit} in the paper", caption, shown=shown, simulated=False)


def published_agreement() -> pd.Series:
    """The paper's Table 3, as shares, by score and by markers ("all" or one).

    Examples
    --------
    >>> float(published_agreement()["VDS", "all"])
    0.84
    """
    return published("caprihan_agreement").set_index(["score", "markers"])["percent"] / 100


def simulated_agreement(study: Study) -> pd.DataFrame:
    """The share who agree with their diagnosis, in `n_simulations` further stand-in cohorts.

    Parameters
    ----------
    study : the stand-in's own, whose scores are fitted afresh to each cohort.

    Examples
    --------
    >>> from dementia_kit import open_study
    >>> list(simulated_agreement(open_study(example="unm", n_simulations=2)))
    ['VDS', 'ADS', 'four groups']
    """
    model = DoubleDichotomy(**study_scores(study))
    refits = [partial(_agreement, model, [study.seed, k + 1]) for k in range(study.n_simulations)]
    return pd.DataFrame(run_refits(refits, Workers(1), study.scheduler, "Simulating cohorts"))


def _agreement(model: DoubleDichotomy, seed: list[int]) -> dict[str, float]:
    table = draw_unm_table(seed)
    scores = clone(model).fit(table, table["Diagnosis"] == "HC").transform(table)
    counts = cross_tables(scores, table["Diagnosis"])
    return {name: np.trace(cells) / cells.sum() for name, cells in counts.items()}
