"""Who each row is about. Messages give row numbers and never an ID, as they may be shared."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from dementia_kit.errors import InputError
from dementia_kit.reading.columns import is_among
from dementia_kit.reading.dates import holds_dates
from dementia_kit.reading.identifiers import is_named_like_a_key, names_a_group
from dementia_kit.reading.layout import SPREAD, SUMMARY, TOTAL, UNNAMED_FIRST, Grid
from dementia_kit.reading.names import fold, tidy_all, words
from dementia_kit.reading.numbers import MISSING

ROW_NUMBER = "row number"  # as `id_column`: each row is a person

_SURE_ID = re.compile(
    r"(r|p|pt|pat|nacc|record|subj|subject|patient|patienten|participant|person)[- ]?id|id|eid|mrn"
    r"|(id|pat|subject|patient|participant)[- ]?(no|nr|number|code|#)"
)
_LIKELY_ID = re.compile(rf"(study|sample|case)[- ]?id|subject|patient|participant|{UNNAMED_FIRST}")
_OCCASION = re.compile(
    r"\b(vis(it|code|ite)?|wave|session|time ?(point)?|tp|month|week|follow ?up|occasion|round"
    r"|assessment|besuch|termin|\w*zeitpunkt|visita|bezoek)s?\b"
)
_FEWEST_PEOPLE = 8  # fewer values that recur are groups
_MOST_VISITS = 40
_ROWS_LOOKED_AT = 20_000


def guess_id_column(grid: Grid, needed: Collection[str], is_first: bool) -> str | None:
    taken = set(map(fold, needed))
    names = [name for name in grid.cells if fold(name) not in taken]
    found = [name for name in names if _SURE_ID.fullmatch(fold(name))]
    if is_first:
        found = [name for name in names if name != UNNAMED_FIRST][:1]
    for name, cells in grid.cells.items():
        # "patient" may be a yes or no, and "study_id" may name a study.
        is_likely = _LIKELY_ID.fullmatch(fold(name)) and name in names
        if is_likely and cells.nunique() > min(5, len(cells) - 1):
            found.append(name)
    found.sort(key=lambda name: name == UNNAMED_FIRST)
    if found:
        grid.notes.append(f"'{found[0]}' was taken as the ID column.")
    return found[0] if found else None


def drop_summaries(grid: Grid, id_column: str) -> None:
    """Among numbered people, 'Mean' or 'SD' is nobody, wherever its row stands."""
    people = grid.text(id_column)
    is_numbered = people.str.contains("[0-9]").to_numpy(bool)
    if is_numbered.any() and not is_numbered.all():
        is_summary = is_among(people, re.compile(f"(?i:{TOTAL}|{SPREAD})")) & ~is_numbered
        if (is_summary | is_numbered).all():
            grid.keep(is_numbered, SUMMARY)


def read_ids(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind == "i":  # a known study's roster numbers
        return cells
    people = tidy_all(cells)
    if len(blank := people.index[is_among(people, MISSING)]):
        raise InputError(
            f"The ID column '{people.name}' is blank in row {blank[0]} (blank IDs: {len(blank)}). "
            "Give each person an ID, remove those rows, or set `id_column` to another column."
        )
    return people


def require_one_row_each(people: pd.Series, id_column: str | None) -> None:
    if not people.is_unique:
        repeats = people[people.duplicated()]
        first = people.index[people == repeats.iloc[0]][0]
        raise InputError(
            f"Rows {first} and {repeats.index[0]} have the same ID in column '{id_column}' "
            f"(repeated IDs: {repeats.nunique()}). If the rows are visits, set `time_column` to "
            "the column that says when each was. Otherwise keep one row for each person, or set "
            "`id_column` to another column."
        )


def refuse_hidden_visits(table: pd.DataFrame, exempt: Collection[str], has_id: bool) -> None:
    """Stop if some column shows the rows to be repeated visits of fewer people."""
    table = table.iloc[:_ROWS_LOOKED_AT]
    for place, (name, column) in enumerate(table.items()):
        if name not in exempt and _holds_people(column, table, is_first=place == 0 and not has_id):
            raise InputError(
                f"Column '{name}' looks like people with several rows each, such as visits. If so, "
                f"set `id_column` to '{name}', and `time_column` to the column that says when each "
                "visit was. If every row is a different person, set `id_column` to their ID, or "
                f"to '{ROW_NUMBER}'."
            )


def _holds_people(column: pd.Series, table: pd.DataFrame, is_first: bool) -> bool:
    is_number = is_numeric_dtype(column)
    if (is_number and (column.to_numpy(float) % 1 > 0).any()) or column.isna().mean() > 0.1:
        return False
    codes, values = pd.factorize(column, use_na_sentinel=False)
    n_rows, n_values = len(codes), len(values)
    if n_values == n_rows or n_rows > _MOST_VISITS * n_values or names_a_group(column.name):
        return False
    often = n_values < 0.85 * n_rows
    if is_named_like_a_key(column.name) and n_values > 2:
        return (often and not is_number) or _is_in_runs(codes) or _is_alike(codes, table, column)
    if not often or n_values < 3 or _OCCASION.search(words(column.name)) or holds_dates(column):
        return False
    if any(_never_twice(codes, table[it]) for it in table if _OCCASION.search(words(it))):
        return True
    if n_values < _FEWEST_PEOPLE:
        is_brief = is_first and not is_number and n_rows <= 4 * n_values
        return is_brief and _is_in_runs(codes) and _is_alike(codes, table, column)
    if is_number and re.search(r"\b(age|alter|years?)\b", words(column.name)):
        return False
    is_balanced = n_values > 15 and np.ptp(np.bincount(codes)) == 0
    if is_first and (is_balanced or _is_in_runs(codes)) and n_rows < 12 * n_values:
        return True
    if is_number:  # a total score goes with its parts too, so it must also look like numbering
        is_dense = n_values > 31 and column.max() - column.min() < 1.2 * n_values
        is_numbering = _is_in_runs(codes) or column.min() >= 10_000 or (is_first and is_dense)
        if is_numbering:
            return _is_alike(codes, table, column)
        # Or else it must fix the other measurements more closely than a total fixes its parts.
        is_wide = table.select_dtypes("float").shape[1] >= 4
        return n_values > 31 and is_wide and _is_alike(codes, table, column, below=0.1)
    is_coded = all(re.search(r"\d|^[A-Z]\w+,? [A-Z]", str(value)) for value in values.dropna())
    return (is_first and is_coded) or _is_alike(codes, table, column)


def _is_in_runs(codes: np.ndarray) -> bool:
    return bool((np.diff(codes) >= 0).all())


def _never_twice(codes: np.ndarray, occasions: pd.Series) -> bool:
    """Whether no value has an occasion twice, though by chance many would."""
    when = pd.factorize(occasions, use_na_sentinel=False)[0]
    sizes, shares = np.bincount(codes), np.bincount(when) / len(when)
    expected = (sizes * (sizes - 1) / 2).sum() * (shares**2).sum()
    n_twice = len(codes) - len(np.unique(codes * len(shares) + when))
    return bool(expected >= 8 and n_twice <= 0.02 * min(expected, len(codes)))


def _is_alike(
    codes: np.ndarray, table: pd.DataFrame, column: pd.Series, below: float = 0.4
) -> bool:
    """Whether the rows of one value resemble each other in most measurements, as visits do."""
    measures = table.select_dtypes("number").drop(columns=column.name, errors="ignore").iloc[:, :50]
    within = measures.groupby(codes).var().mean()
    return bool(measures.size) and (within / measures.var()).median() < below
