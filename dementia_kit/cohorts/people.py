"""Read a researcher's own table, with a row per person."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from dementia_kit.cohorts import redcap
from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.cohorts.times import read_times
from dementia_kit.cohorts.visits import with_visits
from dementia_kit.errors import InputError
from dementia_kit.reading.converting import convert
from dementia_kit.reading.formats import Source, open_file
from dementia_kit.reading.layout import UNNAMED_FIRST, Grid, find_table
from dementia_kit.reading.missing_codes import codes_by_column, doubt_codes
from dementia_kit.reading.names import fits, fold, is_pattern, match_names
from dementia_kit.reading.numbers import MISSING

_SURE_ID = re.compile(
    r"(r|p|pt|pat|nacc|record|subj|subject|patient|patienten|participant|person)[- ]?id|id|eid|mrn"
    r"|(id|pat|subject|patient|participant)[- ]?(no|nr|number|code|#)"
)
_LIKELY_ID = re.compile(rf"(study|sample|case)[- ]?id|subject|patient|participant|{UNNAMED_FIRST}")


def read_table(path: Source, **options: Any) -> pd.DataFrame:
    """The table of `read_cohort(path, **options)`."""
    return read_cohort(path, **options).table


def read_cohort(
    path: Source,
    *,
    id_column: str | None = None,
    sheet: str | None = None,
    missing_codes: Mapping[str, Sequence[Any]] | None = None,
    nominal: Sequence[str] | None = None,
    decimal: str | None = None,
    columns: Iterable[str] | None = None,
    time_column: str | None = None,
    time_unit: str | None = None,
    date_order: str | None = None,
) -> Cohort:
    """Read a CSV, TSV, Excel, SPSS, Stata or SAS file.

    id_column: becomes the index. By default a column with a name such as "ID" or "patient_id".
    sheet: the name of a workbook's sheet.
    missing_codes: {column: [values that mean unknown]}. The column "*" stands for all.
    nominal: columns whose numbers are labels, such as a site.
    decimal: "." or ",", for cells such as 1,234 that can be read in two ways.
    columns: those that the analysis uses. The table spells them as given here, and a faulty cell
        in any other column is no error. By default every column must be sound.
    """
    needed = None if columns is None else _names(columns)
    grid = find_table(open_file(path, sheet, needed or ()))
    labels = _names(nominal or [])
    cohort = read_grid(
        grid, needed, id_column, missing_codes or {}, labels, decimal, (), time_column
    )
    if time_column:
        [name] = match_names("column", [time_column], cohort.table)
        times = read_times(cohort.table[name].set_axis(grid.cells.index), time_unit, date_order)
        cohort = with_visits(cohort, times)
    return replace(cohort, options={**cohort.options, "sheet": sheet})


def read_grid(
    grid: Grid,
    needed: list[str] | None,
    id_column: str | None,
    missing_codes: Mapping[str, Sequence[Any]],
    nominal: Sequence[str],
    decimal: str | None,
    numbers: Collection[str] = (),
    time_column: str | None = None,
) -> Cohort:
    if decimal not in (None, ".", ","):
        raise InputError(f"""`decimal` must be "." or ",", not '{decimal}'.""")
    if needed:
        patterns = [name for name in needed if is_pattern(name, grid.cells.columns)]
        needed = [name for name in needed if name not in patterns]
        needed += [name for name in grid.cells if any(fits(name, it) for it in patterns)]
        needed = _names(needed)
    _respell(grid, needed or [])
    if id_column is not None:
        id_column = match_names("column", [id_column], grid.cells)[0]
    index = _identify(grid, id_column, set(needed or ()), bool(time_column))
    grid.number_twins(needed)

    known = [*grid.cells, index.name]
    codes = codes_by_column(missing_codes, known)
    labelled = match_names("column", nominal, known)
    cohort = convert(
        grid,
        index,
        needed=needed,
        missing_codes={name: [*codes.get("*", ()), *codes.get(name, ())] for name in grid.cells},
        nominal=set(labelled),
        numbers=numbers,
        decimal=decimal,
    )
    used = cohort.table if needed is None else cohort.table[needed]
    doubts = doubt_codes(used.drop(columns=list(codes), errors="ignore"))
    if doubts and needed is not None:
        raise InputError(" ".join(doubts[:3]))
    # Not `decimal`: in a file saved elsewhere, the same choice would turn 1.234 into 1234.
    options = {"id_column": id_column, "missing_codes": codes, "nominal": labelled}
    return replace(cohort, notes=(*cohort.notes, *doubts), options=options)


def _names(given: Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(dict.fromkeys(given))


def _respell(grid: Grid, needed: list[str]) -> None:
    spelling: dict[str, str] = {}
    for name, found in zip(needed, match_names("column", needed, grid.cells), strict=True):
        if spelling.setdefault(found, name) != name:
            raise InputError(
                f"The settings call one column both '{spelling[found]}' and '{name}'. "
                "Use one spelling."
            )
    grid.rename(spelling)


def _identify(grid: Grid, id_column: str | None, needed: set[str], timed: bool) -> pd.Index:
    """Take the identifiers out of the grid. With none, people are numbered from 1."""
    if id_column in needed:
        raise InputError(f"'{id_column}' is the ID column, so it cannot also be analysed.")
    id_column = id_column or _guess_id_column(grid, needed)
    if id_column != UNNAMED_FIRST and UNNAMED_FIRST not in needed:
        grid.cells = grid.cells.drop(columns=UNNAMED_FIRST, errors="ignore")
    if id_column is None:
        grid.notes.append("No ID column was named or recognised, so each row counts as a person.")
        return pd.RangeIndex(1, len(grid.cells) + 1, name="person")
    if list(grid.cells).count(id_column) > 1:
        grid.number_twins([id_column])
    if redcap.is_redcap(grid):
        redcap.keep_baseline(grid, id_column, needed)
    people = grid.text(id_column)
    _require_one_row_each(people.drop_duplicates() if timed else people)
    grid.cells = grid.cells.drop(columns=id_column)
    return pd.Index(people)


def _guess_id_column(grid: Grid, needed: set[str]) -> str | None:
    names = [name for name in grid.cells if name not in needed]
    found = [name for name in names if _SURE_ID.fullmatch(fold(name))]
    if redcap.is_redcap(grid):
        found = [name for name in names if name != UNNAMED_FIRST][:1]
    for name, cells in grid.cells.items():
        # "patient" may be a yes or no, and "study_id" may name a study.
        is_likely = name not in needed and _LIKELY_ID.fullmatch(fold(name))
        if is_likely and cells.nunique() > min(5, len(cells) - 1):
            found.append(name)
    found.sort(key=lambda name: name == UNNAMED_FIRST)
    if found:
        grid.notes.append(f"'{found[0]}' was taken as the ID column.")
    return found[0] if found else None


def _require_one_row_each(people: pd.Series) -> None:
    """Messages give row numbers, not IDs, because they may end up in a shared notebook."""
    if people.empty:
        raise InputError("No rows are left once REDCap's repeating forms are set aside.")
    blank = people.index[[bool(MISSING.fullmatch(person)) for person in people]]
    if len(blank):
        raise InputError(
            f"The ID column '{people.name}' is blank in row {blank[0]} (blank IDs: {len(blank)}). "
            "Give each person an ID, remove those rows, or set `id_column` to another column."
        )
    repeats = people[people.duplicated()]
    if len(repeats):
        first = people.index[people == repeats.iloc[0]][0]
        raise InputError(
            f"Rows {first} and {repeats.index[0]} have the same ID in column '{people.name}' "
            f"(repeated IDs: {repeats.nunique()}). Keep one row for each person, such as the "
            "baseline visit, or set `id_column` to another column."
        )
