"""Join further files by person and nearest time. A join never adds or removes a row."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dementia_kit.cohorts.cohort import PERSON, TIME, YEARS
from dementia_kit.cohorts.identity import require_one_row_each
from dementia_kit.cohorts.parts import Part, open_grid, reading_settings
from dementia_kit.cohorts.times import DAYS_A_YEAR
from dementia_kit.cohorts.visits import one_row_a_time
from dementia_kit.errors import InputError, require_known
from dementia_kit.reading.converting import CENSORED
from dementia_kit.reading.names import fold

_OWN_SETTINGS = [
    *["file", "id_column", "time_column", "time_unit", "date_order", "window_days", "sheet"],
    *["header_row", "encoding", "decimal", "baseline_event", "score_column", "value_column"],
]


@contextmanager
def blaming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"In '{name}': {error}") from error


def open_joined(main: Part, folder: Path, needed: Sequence[str]) -> list[Part]:
    """A column whose name is taken gets its file's name too, as in 'MMSE (memory)'."""
    parts: list[Part] = []
    entries: Any = main.how.join or []
    if not entries and "window_days" in main.how.model_fields_set:
        raise InputError("`window_days` is for `join`, which is not set.")
    taken = set(map(fold, [*main.grid.cells, main.id_column]))
    for entry in [entries] if isinstance(entries, str | Path | Mapping) else entries:
        own: dict[str, Any] = dict(entry) if isinstance(entry, Mapping) else {"file": entry}
        require_known("setting of a joined file", own, _OWN_SETTINGS)
        if "file" not in own:
            raise InputError("Each entry under `join` needs a `file`.")
        path = folder / Path(own.pop("file")).expanduser()
        with blaming(path.name):
            part = _open(path, own, main, needed)
        twins = [it for it in part.grid.cells if fold(it) in taken and it not in (PERSON, YEARS)]
        part.rename({name: f"{name} ({part.how.sheet or path.stem})" for name in twins})
        taken |= set(map(fold, part.grid.cells))
        parts.append(part)
    return parts


def _open(path: Path, own: dict[str, Any], main: Part, needed: Sequence[str]) -> Part:
    """The first file's ID and time columns hold for another that has columns so named."""
    for name, kind in [("header_row", int), ("window_days", float)]:
        if name in own and not str(own[name]).replace(".", "", kind is float).isdecimal():
            raise InputError(f"`{name}` must be a number.")
        own |= {name: kind(own[name])} if name in own else {}
    grid = open_grid(path, reading_settings(own), needed)
    names = set(map(fold, grid.cells))
    shared: dict[str, Any] = {"window_days": main.how.window_days}
    shared |= {"date_order": main.how.date_order}
    if fold(main.id_column) in names:
        shared["id_column"] = main.id_column
    if "time_column" not in own and main.time_column and fold(main.time_column) in names:
        shared |= {"time_column": main.time_column, "time_unit": main.how.time_unit}
    part = Part(grid, reading_settings(shared | own))
    part.reshape(needed)
    if part.id_column is None:
        raise InputError("No ID column was recognised. Give this file an `id_column` under `join`.")
    return part


def join(visits: pd.DataFrame, main: Part, part: Part, rows: pd.DataFrame) -> pd.DataFrame:
    """`visits` with the columns of `rows`. The note on who was lost goes to `part`."""
    people, theirs = visits[PERSON].astype(str), rows[PERSON].astype(str)
    lost = {"of people who are not in the first file": int((~theirs.isin(people)).sum())}
    if not theirs.isin(people).any():
        raise InputError(
            "None of its IDs is in the first file. Check `id_column`, and zeros in front."
        )
    rows, rule = rows.assign(**{PERSON: theirs})[theirs.isin(people)], "by person"
    if part.times is None:
        require_one_row_each(rows[PERSON], part.id_column)
        chosen = pd.Index(rows[PERSON]).get_indexer(people)
    else:
        if main.times is None or main.times.kind != part.times.kind:
            raise InputError(
                f"Its times are {part.times.kind}, and the first file has "
                f"{main.times.kind if main.times else 'none'}. Each needs times of one kind."
            )
        if len(untimed := rows.index[rows[TIME].isna()]):
            lost[f"with no time, the first in row {untimed[0]}"] = len(untimed)
        rows = one_row_a_time(rows.dropna(subset=TIME), part.times.values.name, part.grid.notes)
        days = part.how.window_days if part.times.unit else 0
        chosen = _nearest(visits[[TIME]].assign(**{PERSON: people}), rows, days / DAYS_A_YEAR)
        rule = f"by person and nearest time within {days:g} days" if days else "by person and visit"
        lost["too far from a visit, or not the nearest"] = len(rows) - int((chosen >= 0).sum())

    values = rows.drop(columns=[PERSON, TIME, YEARS], errors="ignore").reset_index(drop=True)
    values = values.reindex(chosen).set_axis(visits.index)
    values = values.assign(**{it: values[it].eq(True) for it in values.filter(like=CENSORED)})
    when = visits[TIME] if TIME in visits else pd.Series(0, visits.index)
    is_first = (when == when.groupby(people.to_numpy()).transform("min")).to_numpy()
    n_people, n_known = people.nunique(), people[people.isin(theirs)].nunique()
    n_joined = people[is_first & (chosen >= 0)].nunique()
    reasons = "; ".join(f"{count:,} {why}" for why, count in lost.items() if count)
    part.grid.notes.append(
        f"'{part.grid.file.name}' was joined {rule}. Of {n_people:,} people, {n_joined:,} have its "
        f"values at baseline, {n_known - n_joined:,} are in it but not at baseline, and "
        f"{n_people - n_known:,} are not in it."
        + (f" Its unused rows: {reasons}." if reasons else "")
    )
    return pd.concat([visits, values], axis=1)


def _nearest(visits: pd.DataFrame, rows: pd.DataFrame, window: float) -> np.ndarray:
    """For each visit the place of its row, or -1. The closest pairs go first, and ties go earlier.

    A row serves one visit only, or a single scan would pass for an unchanged second one.
    """
    left = visits[[PERSON, TIME]].assign(visit=np.arange(len(visits)))
    right = rows[[PERSON]].assign(when=rows[TIME].to_numpy(), row=np.arange(len(rows)))
    pairs = left.merge(right, on=PERSON)
    pairs["gap"] = (pairs[TIME] - pairs["when"]).abs().round(9)
    pairs = pairs[pairs["gap"] <= window + 1e-9].sort_values(["gap", TIME, "when"])
    chosen = np.full(len(visits), -1)
    while len(pairs):
        best = pairs[~pairs.duplicated("visit") & ~pairs.duplicated("row")]
        chosen[best["visit"]] = best["row"]
        pairs = pairs[~pairs["visit"].isin(best["visit"]) & ~pairs["row"].isin(best["row"])]
    return chosen
