"""The one general reader: from a study's files to its people and their visits."""

import hashlib
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dementia_kit.cohorts.choosing import meets
from dementia_kit.cohorts.cohort import PERSON, TIME, YEARS, Cohort
from dementia_kit.cohorts.identity import refuse_hidden_visits, require_one_row_each
from dementia_kit.cohorts.joining import blaming, join, open_joined
from dementia_kit.cohorts.naming import Names, as_list, find_names
from dementia_kit.cohorts.parts import Part, open_grid, reading_settings
from dementia_kit.cohorts.visits import in_order_of_time
from dementia_kit.errors import InputError
from dementia_kit.reading.columns import whole_if_possible
from dementia_kit.reading.converting import CENSORED, as_frame
from dementia_kit.reading.dates import holds_dates, read_dates
from dementia_kit.reading.formats import Source
from dementia_kit.reading.identifiers import NUMBERED, TEXT, why_identifying
from dementia_kit.reading.layout import UNNAMED_FIRST, Grid
from dementia_kit.reading.missing_codes import doubt_codes
from dementia_kit.reading.names import tidy
from dementia_kit.study.settings.reading import Reading

# What holds for a second file too. Not `decimal`: elsewhere it would turn 1.234 into 1234.
_LASTING = {"sheet", "time_column", "time_unit", "baseline_event", "waves"}
_LASTING |= {"score_column", "value_column"}


def read_table(path: Source, **settings: Any) -> pd.DataFrame:
    """A row a person, indexed by ID, from a CSV, Excel, SPSS, Stata, SAS or R file.

    Parameters
    ----------
    path : the file.
    settings : the reading settings of a study file, such as `id_column`, `missing_codes` and
        `keep`. With `time_column`, each person's row is their baseline visit. `columns` names
        those that will be analysed: a faulty cell in any other column is then no error.

    Examples
    --------
    >>> table = read_table("clinic.xlsx", missing_codes={"MMSE": [88, 99]}, nominal=["Site"])
    """
    cohort = read_cohort(path, **settings)
    for note in cohort.notes:
        if "`real_values`" in note:
            warnings.warn(note, stacklevel=2)
    return cohort.table


def read_cohort(path: Source, *, columns: Iterable[str] | None = None, **settings: Any) -> Cohort:
    """As `read_table`, with the visits and the account of the reading."""
    how, needed = reading_settings(settings), None if columns is None else as_list(columns)
    return read_grid(open_grid(path, how, needed or ()), how, needed)


def read_grid(
    grid: Grid,
    how: Reading,
    columns: Sequence[str] | None,
    dates: Sequence[str] = (),
    folder: Path = Path(),
) -> Cohort:
    """The table spells `columns` as given. Those among `dates` may hold dates."""
    main, asked = Part(grid, how), [*(columns or ()), *(how.keep or ()), *(how.keep_visits or ())]
    main.reshape([*(columns or ()), *(name for name in asked if "redcap" in name.lower())])
    parts = [main, *open_joined(main, folder, columns or ())]
    names = find_names(parts, columns)
    marks = [part for part in parts if "SIMULATED" in part.grid.cells.columns.difference(asked)]
    for part in marks:
        del part.grid.cells["SIMULATED"]

    rows = _kept(main.rows(names.kinds, names.checked), names.keep_visits, main)
    for part in parts[1:]:
        with blaming(part.grid.file.name):
            theirs = part.rows(names.kinds, names.checked)
            rows = join(rows, main, part, _kept(theirs, names.keep_visits, part))
    visits = None
    if main.times:
        visits = in_order_of_time(rows, main.times.values.name, grid)
        rows = visits[visits[TIME] == 0]
    rows = _kept(rows, names.keep, main)
    require_one_row_each(rows[PERSON], main.id_column)
    table = _finished(rows, main, dates)
    if how.id_column is None and main.times is None:
        measured = table.select_dtypes("number").columns.intersection(names.needed)
        exempt = {*names.kinds.nominal, *names.kinds.numbers, *measured}
        refuse_hidden_visits(table, exempt, main.id_column not in (None, UNNAMED_FIRST))
    _refuse_identifiers(table, names, dates)
    visits = None if visits is None else visits[visits[PERSON].isin(rows[PERSON])]
    doubts = _doubts(table if visits is None else visits, names, parts, is_all=columns is None)
    visits = None if visits is None else _followed(visits, main, dates)

    hashes = "".join(part.grid.file.sha256 for part in parts)
    censored = rows.filter(like=CENSORED).sum()
    return Cohort(
        table,
        " + ".join(dict.fromkeys(part.grid.file.name for part in parts)),
        hashlib.sha256(hashes.encode()).hexdigest() if parts[1:] else hashes,
        simulated=bool(marks),
        left_out={why: int(count) for why, count in grid.left_out.items() if count},
        censored={name.removeprefix(CENSORED): int(n) for name, n in censored.items() if n},
        notes=(*(note for part in parts for note in part.grid.notes), *doubts),
        options={name: it for name, it in how if name in _LASTING and it is not None}
        | {"id_column": how.id_column, **names.lasting(grid)},
        visits=visits,
    )


def _kept(rows: pd.DataFrame, conditions: Mapping[str, Any], part: Part) -> pd.DataFrame:
    """A condition on a column of another file is left to that file."""
    for name, condition in conditions.items():
        if name in rows or name == part.id_column:
            column = rows[name] if name in rows else rows[PERSON].rename(name)
            is_kept = meets(column, condition, part.how.date_order)
            is_private = name not in rows or why_identifying(column)
            shown = "" if is_private else f" ({', '.join(map(tidy, as_list(condition)))})"
            if not is_kept.any():
                raise InputError(f"No row is left by the condition on '{name}'{shown}.")
            part.grid.left_out[f"not kept by the condition on {name}{shown}"] += (~is_kept).sum()
            rows = rows[is_kept]
    return rows


def _finished(rows: pd.DataFrame, main: Part, dates: Collection[str]) -> pd.DataFrame:
    """Indexed by person, and typed as if the file had held only these rows."""
    table = {}
    for name, column in rows.items():
        if name in (PERSON, TIME, YEARS) or name.startswith(CENSORED):
            continue
        if name in dates and holds_dates(column):
            table[name] = read_dates(column, main.how.date_order).array
        elif column.dtype == "category" and not column.cat.ordered:
            table[name] = column.array.remove_unused_categories()
        else:
            table[name] = (
                whole_if_possible(np.asarray(column.array))
                if column.dtype == float
                else column.array
            )
    people = rows[PERSON]
    is_counted = main.id_column is None and people.iloc[-1] == len(people)
    index = pd.Index(range(1, len(people) + 1) if is_counted else people)
    index = index if index.dtype.kind == "i" else index.astype(str)
    return as_frame(table, index.rename(main.id_column or "person"))


def _followed(rows: pd.DataFrame, main: Part, dates: Collection[str]) -> pd.DataFrame | None:
    """The visits, with `years`. None if only their order is known."""
    notes, n_people = main.grid.notes, rows[PERSON].nunique()
    rule = (
        "the one that the study calls so"
        if YEARS in rows
        else f"the earliest by '{main.time_column}'"
    )
    rule = "the first wave with any value" if main.how.waves else rule
    if len(rows) > n_people:
        notes.append(
            f"There are {len(rows):,} visits of {n_people:,} people. Each person's baseline visit "
            f"is {rule}, and its gaps are not filled from later visits."
        )
    if main.times and main.times.unit is None:
        notes.append("To follow people over time, set `time_unit` or choose another `time_column`.")
        return None
    visits = _finished(rows, main, dates)
    if main.time_column != "years":
        visits = visits.rename(columns={"years": "years (in the file)"})
    return visits.assign(years=rows[TIME].to_numpy())


def _refuse_identifiers(table: pd.DataFrame, names: Names, dates: Collection[str]) -> None:
    for name in names.named:
        column, why = table[name], why_identifying(table[name])
        if name in names.kinds.numbers or (name in dates and column.dtype.kind == "M"):
            continue
        if (why == NUMBERED and column.min() < 1e8) or (
            why == TEXT and name in names.kinds.nominal
        ):
            continue  # the user knows better than a guess from the values alone
        if why or not (column.dtype.kind in "if" or column.dtype == "category"):
            raise InputError(
                f"Column '{name}' holds {'dates' if why == 'dates' else 'text or codes'} that "
                "could identify people, not measurements or a few repeated labels. Leave it out, "
                "or list it under `numeric` or `nominal` if it does hold such values."
            )


def _doubts(table: pd.DataFrame, names: Names, parts: list[Part], is_all: bool) -> list[str]:
    """Questions about missing codes. They stop the reading if their columns will be analysed."""
    explained = {name for name, codes in names.kinds.missing_codes.items() if not codes}
    for part in parts:
        explained |= {name for name, it in part.grid.codebook.items() if it.codes is not None}
    timed = [name for name in [parts[0].time_column] if name]
    doubts = {
        name: doubt
        for name in dict.fromkeys([*timed, *(table if is_all else names.needed)])
        if name not in explained
        and not name.startswith("<")
        and table[name].dtype in (float, np.int64)
        if (doubt := doubt_codes(table[name], names.kinds.real_values.get(name, ())))
    }
    if doubts and (not is_all or doubts.keys() & timed):
        raise InputError(" ".join(list(doubts.values())[:5]))
    return list(doubts.values())
