"""What an adjustment did, in words and in a before-and-after figure."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from dementia_kit.report import theme
from dementia_kit.report.report import Report
from dementia_kit.report.wording import count, listing
from dementia_kit.stats.adjustment import Adjustment
from dementia_kit.stats.columns import coded, learn_coding, numbers
from dementia_kit.stats.regression import residuals
from dementia_kit.stats.thinning import evenly
from dementia_kit.study.study import Study

__all__ = ["adjustment_methods", "show_adjustment"]

_MOST_PEOPLE, _MOST_LINES = 20_000, 150


def show_adjustment(report: Report, study: Study, adjustment: Adjustment) -> None:
    """Say what was taken out, and draw each column before and after. Silent if nothing was.

    Parameters
    ----------
    report, study : the notebook's own.
    adjustment : fitted to `study.table`.

    Examples
    --------
    >>> show_adjustment(report, study, study.adjustment(columns).fit(study.table, study.is_control))
    """
    if not adjustment.is_active:
        return
    report.say(adjustment_methods(study, adjustment))
    if adjustment.site and (n_unplaced := study.table[adjustment.site].isna().sum()):
        report.warn(f"With no site, {count(n_unplaced, 'person', 'people')} cannot be adjusted.")
    if not adjustment.columns_:
        return
    kept = " Differences by diagnosis should stay." if study.diagnosis is not None else ""
    report.figure(
        _figure(study, adjustment),
        "Adjustment",
        "The share of each column's variance that goes with each cause, allowing for the others, "
        f"before and after. A thin line is a column, and the thick line is their mean.{kept}",
        alt="For each cause, lines that run from the variance explained before to that after.",
    )


def adjustment_methods(study: Study, adjustment: Adjustment) -> str:
    """The sentences on adjustment for a methods paragraph. Empty if there was none.

    Parameters
    ----------
    study : the notebook's own.
    adjustment : fitted to `study.table`.

    Examples
    --------
    >>> report.methods(adjustment_methods(study, adjustment))
    """
    if not adjustment.is_active:
        return ""
    if not adjustment.columns_:
        return "Nothing was adjusted, as all the columns are labels or coarse ratings."

    def named(columns: list[str]) -> str:
        return listing((study.label(name, unit=False) for name in columns), 8)

    n = adjustment.n_learners_
    who = count(n, "control") if adjustment.from_controls_ else f"all {n:,} people"
    sentences = [f"Before analysis, {count(len(adjustment.columns_), 'column')} were adjusted."]
    if adjustment.coding_:
        causes = named(list(adjustment.coding_))
        sentences.append(f"The effects of {causes} were removed by regression in {who}.")
    if len(adjustment.sites_) > 1:
        sentences.append(
            f"The shift and scale of each of {len(adjustment.sites_)} sites were removed by ComBat "
            "(Johnson, Li and Rabinovic 2007)"
            + (
                ", learnt from the controls, with patients counting only as far as a column is "
                "unaffected by disease."
                if adjustment.from_controls_
                else "."
            )
        )
    if adjustment.protected_:
        sentences.append(f"Differences by {named([adjustment.protected_])} were protected.")
    elif not adjustment.from_controls_:
        sentences.append(
            "With no controls or diagnosis to go by, any disease that goes with these causes was "
            "removed with them."
        )
    if adjustment.too_sparse_:
        sentences.append(f"Too few had {named(adjustment.too_sparse_)} for the regression.")
    if left := [name for name in adjustment.columns if name not in adjustment.input_columns()]:
        sentences.append(f"Labels and coarse ratings were left as they are: {named(left)}.")
    return " ".join(sentences)


def _figure(study: Study, adjustment: Adjustment) -> Figure:
    people = study.table.iloc[evenly(len(study.table), _MOST_PEOPLE)]
    labels = list(filter(None, [adjustment.site, getattr(study.diagnosis, "name", None)]))
    causes = list(dict.fromkeys([*adjustment.coding_, *labels]))
    people = people.dropna(subset=causes)
    terms = {name: coded(people, learn_coding(people, [name], labels)) for name in causes}
    before, after = (
        _shares(numbers(table, adjustment.columns_), terms)
        for table in (people, adjustment.transform(people))
    )
    figure, axes = theme.new_figure(width=6, height=3.4)
    for place, name in enumerate(causes):
        ends, pair = [place - 0.3, place + 0.3], np.array([before[name], after[name]])
        lines = pair[:, evenly(pair.shape[1], _MOST_LINES)]
        axes.plot(ends, lines, color=theme.GREY, lw=0.6, alpha=min(0.7, 0.1 + 8 / lines.shape[1]))
        axes.plot(ends, np.nanmean(pair, axis=1), color=theme.INK, lw=2.5, marker="o")
    axes.set_xticks(range(len(causes)), [study.label(name, unit=False) for name in causes])
    axes.set(xlabel="Before (left) and after (right)", ylabel="Variance explained", ylim=(0, None))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


def _shares(values: np.ndarray, terms: dict[str, dict[str, np.ndarray]]) -> pd.DataFrame:
    """For each column, the share of the rest of its variance that each cause explains."""

    def unexplained(without: str | None) -> np.ndarray:
        used = [term for name, of in terms.items() if name != without for term in of.values()]
        design = np.column_stack([np.empty((len(values), 0)), *used])
        return np.nansum(residuals(design, values) ** 2, axis=0) + 1e-300

    least = unexplained(None)
    return pd.DataFrame({name: 1 - least / unexplained(name) for name in terms})
