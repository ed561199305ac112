"""Files with a column for each wave, or a row for each score, as a row a visit."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from dementia_kit.cohorts.cohort import PERSON, YEARS
from dementia_kit.cohorts.times import in_years
from dementia_kit.errors import InputError
from dementia_kit.reading.columns import Column
from dementia_kit.reading.layout import Grid
from dementia_kit.reading.names import fold, tidy_all


def without_blanks(cells: pd.DataFrame) -> pd.DataFrame:
    """With every way of writing 'missing' as NA, so that pandas passes over it."""
    return cells.mask(np.column_stack([Column(it).is_missing for _, it in cells.items()]))


def first_clash(cells: pd.DataFrame, keys: Sequence[str]) -> tuple[str, int, int] | None:
    """A column and two rows in which rows with the same keys disagree."""
    cells = cells[cells.duplicated(list(keys), keep=False)]
    group = cells.groupby(list(keys), sort=False, dropna=False, observed=True).ngroup().to_numpy()
    for name in cells.columns.drop(list(keys)) if len(cells) else ():
        values = pd.DataFrame({"group": group, "value": cells[name].to_numpy()}, cells.index)
        values = values.dropna().drop_duplicates()
        if len(others := values[values.duplicated("group")]):
            return (
                name,
                values.index[values["group"] == others["group"].iloc[0]][0],
                others.index[0],
            )
    return None


def merged(cells: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """A row for each value of the keys, numbered as its first, with each first known cell."""
    is_later = cells.duplicated(list(keys))
    if not is_later.any():
        return cells
    groups = cells.groupby(list(keys), sort=False, dropna=False, as_index=False, observed=True)
    return groups.first()[cells.columns].set_axis(cells.index[~is_later])


def stack_waves(grid: Grid, waves: Mapping[str, float], unit: str | None) -> None:
    """In each pattern, * is the measurement's name. A bare * is a wave whose names have no mark."""
    if not isinstance(waves, Mapping) or any(pattern.count("*") != 1 for pattern in waves):
        raise InputError('`waves` gives each wave a time, as in {"*_bl": 0, "*_fu": 1.5}.')
    grid.number_twins(None)
    stems: dict[str, str] = {}
    columns: dict[str, dict[str, str]] = {pattern: {} for pattern in waves}
    others = list(grid.cells.columns.drop(PERSON))
    for pattern in sorted(waves, key=len, reverse=True):  # "*11" before "*1"
        form = re.compile(re.escape(pattern).replace(r"\*", "(.+)"), re.IGNORECASE)
        for name in list(others):
            if (match := form.fullmatch(name)) and (pattern != "*" or fold(name) in stems):
                columns[pattern][name] = stems.setdefault(fold(match[1]), match[1].strip("_. "))
                others.remove(name)
        if not columns[pattern]:
            raise InputError(f"No column fits the wave '{pattern}'.")
    for name in others:
        if fold(name) in stems:
            raise InputError(
                f"'{name}' is both a column and a measurement of the waves. If it belongs to a "
                'wave, give that wave the pattern "*" under `waves`. If not, rename it.'
            )
    stacked = []
    for pattern, names in columns.items():
        wave = without_blanks(grid.cells[list(names)]).rename(columns=names)
        wave = pd.concat([grid.cells[[PERSON, *others]], wave], axis=1)[wave.notna().any(axis=1)]
        stacked.append(wave.assign(**{YEARS: in_years(float(waves[pattern]), unit)}))
        grid.codebook |= {
            stem: grid.codebook[it] for it, stem in names.items() if it in grid.codebook
        }
        grid.unsaved |= {stem: grid.unsaved[it] for it, stem in names.items() if it in grid.unsaved}
    visits = pd.concat(stacked).sort_index(kind="stable")
    grid.keep(grid.cells.index.isin(visits.index), "no value in any wave")
    visits[YEARS] -= visits.groupby(PERSON)[YEARS].transform("min")
    grid.cells = visits


def spread_scores(grid: Grid, keys: list[str], score: str, value: str) -> None:
    """Of the other columns, those stay that do not vary within a visit."""
    grid.number_twins([score, value])
    cells = without_blanks(grid.cells)
    names = tidy_all(cells[score])
    cells[score] = names.groupby(names.str.lower()).transform("first")
    grid.cells = cells
    grid.keep(names != "", f"no name in '{score}'")
    cells = grid.cells
    if clash := first_clash(cells[[*keys, score, value]], [*keys, score]):
        raise InputError(
            f"Rows {clash[1]} and {clash[2]} give one person two values of the same score. If "
            "they are from different visits, set `time_column`. Otherwise remove one of them."
        )
    others = cells.columns.drop([*keys, score, value])
    varying = [name for name in others if first_clash(cells[[*keys, name]], keys)]
    if varying:
        grid.notes.append(
            f"Left out, as they differ between a visit's scores: {', '.join(varying)}."
        )
    visits = merged(cells.drop(columns=[score, value, *varying]), keys)
    visit = cells.groupby(keys, sort=False, dropna=False).ngroup()
    scores = cells.groupby([visit, score])[value].first().unstack(score)
    scores = scores[cells[score].unique()].set_axis(visits.index).rename_axis(columns=None)
    grid.cells = pd.concat([visits, scores], axis=1)
