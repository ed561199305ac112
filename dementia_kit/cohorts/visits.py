"""Repeat visits: each person's baseline, and the years from it to every visit."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.cohorts.times import Times
from dementia_kit.errors import InputError
from dementia_kit.reading.formats import Source


def read_visits(path: Source, **settings: Any) -> pd.DataFrame:
    """A row a visit, indexed by ID and in order of time, with `years` since that person's first.

    Parameters
    ----------
    path : the file.
    settings : those of `read_table`, above all `id_column` and `time_column`.

    Examples
    --------
    >>> visits = read_visits("visits.csv", id_column="ID", time_column="Date")  # doctest: +SKIP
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


def with_visits(rows: Cohort, times: Times) -> Cohort:
    """`rows.table` has a row a visit, indexed by ID. `times` is indexed by the rows' numbers."""
    name, when = times.values.name, times.values.to_numpy(float)
    if len(untimed := times.values.index[np.isnan(when)]):
        raise InputError(
            f"The visit in row {untimed[0]} has no time in '{name}' (such visits: {len(untimed)}). "
            f"Fill it in, or leave such visits out with `keep_visits: {{{name}: known}}`."
        )
    people = pd.factorize(rows.table.index)[0]
    order = np.lexsort([when, people])
    visits, people, when = rows.table.iloc[order], people[order], when[order]
    is_first = np.diff(people, prepend=-1) > 0
    if len(twins := np.flatnonzero(~is_first & (np.diff(when, prepend=0) == 0))):
        first, second = times.values.index[order[[twins[0] - 1, twins[0]]]]
        raise InputError(
            f"Rows {first} and {second} are one person's visits at the same time in '{name}' "
            f"(such visits: {len(twins)}). Correct the time, or remove one of them."
        )
    table = visits[is_first]
    note = (
        f"There are {len(visits):,} visits of {len(table):,} people. Each person's baseline is "
        f"their earliest visit by '{name}', and its gaps are not filled from later visits."
    )
    if times.unit is None:
        note += " To follow people over time, set `time_unit` or choose another `time_column`."
        return replace(rows, table=table, notes=(*rows.notes, note))
    if name != "years":
        visits = visits.rename(columns={"years": "years (in the file)"})
    visits = visits.assign(years=when - when[is_first][people])
    return replace(rows, table=table, visits=visits, notes=(*rows.notes, note))
