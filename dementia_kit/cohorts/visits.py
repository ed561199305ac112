"""Repeat visits: each person's baseline, and the years from it to every visit."""

from typing import Any

import numpy as np
import pandas as pd

from dementia_kit.cohorts.cohort import PERSON, TIME, YEARS
from dementia_kit.cohorts.reshaping import first_clash, merged
from dementia_kit.errors import InputError
from dementia_kit.reading.converting import CENSORED
from dementia_kit.reading.formats import Source
from dementia_kit.reading.layout import Grid


def read_visits(path: Source, **settings: Any) -> pd.DataFrame:
    """A row a visit, indexed by ID and in order of time, with `years` since that person's first.

    Parameters
    ----------
    path : the file.
    settings : those of `read_table`, above all `id_column` and `time_column`.

    Examples
    --------
    >>> visits = read_visits("visits.csv", id_column="ID", time_column="Date")
    """
    from dementia_kit.cohorts.people import read_cohort

    cohort = read_cohort(path, **settings)
    if cohort.visits is None:
        raise InputError(
            f"The times of the visits in '{cohort.name}' are not known. Set `time_column` to a "
            "column of dates, ages, days or months. If it holds numbers and its name does not say "
            "of what, set `time_unit` too."
        )
    return cohort.visits


def one_row_a_time(rows: pd.DataFrame, name: object, notes: list[str]) -> pd.DataFrame:
    """Rows of one person at one time are one visit, unless they contradict each other."""
    is_later = rows.duplicated([PERSON, TIME]).to_numpy()
    if not is_later.any():
        return rows
    values = rows.drop(columns=[YEARS, *rows.filter(like=CENSORED)], errors="ignore")
    if clash := first_clash(values, [PERSON, TIME]):
        raise InputError(
            f"Rows {clash[1]} and {clash[2]} are one person's visits at the same time by '{name}', "
            f"but differ in '{clash[0]}'. Correct the time, or remove one of them."
        )
    notes.append(
        f"Row {rows.index[is_later][0]} has the same person and time as an earlier row, and agrees "
        f"with it, so they count as one visit (such rows: {is_later.sum():,})."
    )
    return merged(rows, [PERSON, TIME])


def in_order_of_time(rows: pd.DataFrame, name: object, account: Grid) -> pd.DataFrame:
    """Each person's visits from the baseline on, with TIME counted from there."""
    if len(untimed := rows.index[rows[TIME].isna()]):
        raise InputError(
            f"The visit in row {untimed[0]} has no time in '{name}' (such visits: {len(untimed)}). "
            f'Fill it in, or leave such visits out with `keep_visits: {{"{name}": known}}`.'
        )
    rows = one_row_a_time(rows, name, account.notes)
    people = pd.factorize(rows[PERSON])[0]
    order = np.lexsort([rows[TIME], people])
    rows, people = rows.iloc[order], people[order]
    starts = rows[TIME].where(rows[YEARS] == 0) if YEARS in rows else rows[TIME]
    rows = rows.assign(**{TIME: rows[TIME] - starts.groupby(people).transform("min").to_numpy()})
    account.left_out["a visit before the baseline, or without one"] += (~(rows[TIME] >= 0)).sum()
    return rows[rows[TIME] >= 0]
