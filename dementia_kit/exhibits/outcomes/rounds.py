"""The cohorts in which a model must show again: a second file, or each site in turn."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from dementia_kit.errors import InputError
from dementia_kit.outcomes.replication import (
    FEW_STEPS,
    FEWEST_PEOPLE,
    LEAST_OVERLAP,
    groups_of,
    overlaps,
)
from dementia_kit.outcomes.terms import CannotAnswer
from dementia_kit.report.report import Report
from dementia_kit.stats.adjusted import Adjusted
from dementia_kit.stats.columns import spelling
from dementia_kit.stats.site_effects import FEWEST_AT_SITE
from dementia_kit.study.study import Study

_MOST_ROUNDS, _POOLED_ROUNDS = 6, 4
_COHORT = "(cohort)"
_NEEDED = (
    *("layers", "change_layer", "stage_markers", "adjust_for"),
    *("diagnosis_column", "control_column", "control_label", "site_column"),
)


@dataclass(frozen=True, repr=False)
class Round:
    name: str
    table: pd.DataFrame
    is_control: pd.Series | None
    study: Study
    left_out: np.ndarray | None = None  # of the study's people; None for a second file

    def carried(self, model: Adjusted) -> tuple[Adjusted, dict[str, str]]:
        """The model as fitted without these people, and its name for each group of `model`."""
        table, controls = self.study.table, self.study.is_control
        if self.left_out is None:
            if _COHORT in self.table:
                adjustment = clone(model.adjustment).set_params(site=_COHORT)
                adjustment.fit(table.assign(**{_COHORT: "first"}), controls)
                model = Adjusted(adjustment, model.model)
            return model, {name: name for name in map(spelling, model.model.profiles_.index)}
        table, controls = table[~self.left_out], _part(controls, ~self.left_out)
        blank = clone(model)
        if hasattr(model.model, "n_subtypes_"):
            blank.model.set_params(n_subtypes=model.model.n_subtypes_, n_steps=FEW_STEPS)
        try:
            other = blank.fit(table, controls)
        except InputError as reason:
            raise CannotAnswer(f"The other sites could not be fitted alone. {reason}") from None
        shared = overlaps(groups_of(model, table), groups_of(other, table))
        shared = shared[shared.max(axis=1) >= LEAST_OVERLAP]
        return other, shared.idxmax(axis=1).to_dict() if shared.size else {}


def replication_rounds(report: Report, study: Study) -> list[Round]:
    """The second cohort if the study has one, and else its sites. Small sites are pooled.

    Parameters
    ----------
    report, study : the notebook's own. The report is told what a second file held.

    Returns
    -------
    For each, its `.name`, `.table` and `.is_control`. `.carried(model)` gives the model as
    fitted without those people, and its name for each of `model`'s groups that it shares.

    Examples
    --------
    >>> [cohort.name for cohort in replication_rounds(report, open_study(example="visits"))]
    ['East', 'North', 'South', 'West']
    """
    if not (study.layers or study.stage_markers):
        raise InputError("There is nothing to replicate. Set `layers` or `stage_markers`.")
    if study.replication_data:
        return [_second_file(report, study)]
    if study.site_column is None or study.site is None or study.site.nunique() < 2:
        raise InputError("Set `replication_data` to a second file, or `site_column` to the sites.")
    part = partial(_part, study.is_control)
    return [
        Round(name, study.table[rows], part(rows), study, rows) for name, rows in _sites(study.site)
    ]


def _sites(site: pd.Series) -> Iterator[tuple[str, np.ndarray]]:
    sizes = site.value_counts(sort=False).loc[lambda n: n > 0]
    n_pools = int(np.clip(len(site) // (2 * FEWEST_PEOPLE), 2, _POOLED_ROUNDS))
    if len(sizes) <= max(n_pools, _MOST_ROUNDS * (sizes.median() >= FEWEST_PEOPLE)):
        for place, (name, size) in enumerate(sizes.items(), start=1):
            shown = spelling(name) if size >= FEWEST_AT_SITE else f"Small site {place}"
            yield f"Site {shown}" if shown.isdigit() else shown, (site == name).to_numpy()
        return
    pools: list[list[Any]] = [[] for _ in range(n_pools)]
    for name in sizes.sort_values(ascending=False, kind="stable").index:
        min(pools, key=lambda pool: sizes[pool].sum()).append(name)
    for place, pool in enumerate(pools, start=1):
        yield f"Site pool {place}", site.isin(pool).to_numpy()


def _second_file(report: Report, study: Study) -> Round:
    # The second file need hold only what the models read, under the names found in the first.
    settings = dict.fromkeys(study.settings.naming("measures", "labels"))
    settings |= dict.fromkeys(["units", "display_names", "join"])
    settings |= {name: getattr(study, name) for name in _NEEDED} | {"data": study.replication_data}
    if study.change_layer:
        settings["layers"] = {k: v for k, v in study.layers.items() if k != "change"} or None
    try:
        second = study.changed(**settings | {"site_column": None})
        if study.site_column in second.table:
            second = study.changed(**settings)
        is_control = second.is_control
    except InputError as reason:
        raise InputError(f"In `replication_data`: {reason}") from None
    columns = [name for name in study.settings.columns("measures") if name in second.table]
    _require_other_people(study.table, second.table, columns)
    report.source(second.cohort, columns)
    table = second.table
    if study.site_column:
        table = table if second.site_column else table.assign(**{study.site_column: "second"})
    elif is_control is not None and is_control.sum() >= FEWEST_AT_SITE:
        table = table.assign(**{_COHORT: "second"})
    return Round("Second cohort", table, is_control, study)


def _require_other_people(first: pd.DataFrame, second: pd.DataFrame, columns: list[str]) -> None:
    """Rows alike in every measure are the same people, if the first file has no such twins."""
    ours, theirs = (
        pd.util.hash_pandas_object(t[columns].select_dtypes("number").astype(float), index=False)
        for t in (first, second)
    )
    if theirs.isin(ours).mean() > 0.02 + 2 * ours.duplicated(keep=False).mean():
        raise InputError(
            f"{theirs.isin(ours).sum():,} people in `replication_data` have the very values of "
            "people in `data`. A replication needs other people: remove them from one file."
        )


def _part(values: pd.Series | None, rows: np.ndarray) -> pd.Series | None:
    return None if values is None else values[rows]
