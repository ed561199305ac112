"""One of a study's files, brought into the shape of a row a visit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from dementia_kit.cohorts import redcap
from dementia_kit.cohorts.cohort import PERSON, TIME, YEARS
from dementia_kit.cohorts.identity import ROW_NUMBER, drop_summaries, guess_id_column, read_ids
from dementia_kit.cohorts.reshaping import spread_scores, stack_waves
from dementia_kit.cohorts.times import Times, read_times
from dementia_kit.errors import InputError, require_known
from dementia_kit.reading.columns import Column
from dementia_kit.reading.converting import Kinds, convert
from dementia_kit.reading.file import Entry
from dementia_kit.reading.formats import Source, open_file
from dementia_kit.reading.layout import UNNAMED_FIRST, Grid, find_table
from dementia_kit.reading.names import is_pattern, match_names
from dementia_kit.study.settings.reading import Reading


def reading_settings(given: Mapping[str, Any]) -> Reading:
    require_known("setting", given, Reading.model_fields)
    return Reading.model_construct(**{k: v for k, v in given.items() if v is not None})


def open_grid(
    path: Source,
    how: Reading,
    wanted: Sequence[str] = (),
    only: Callable[[str], bool] | None = None,
) -> Grid:
    plain = [name for name in wanted if not is_pattern(name, ())]
    return find_table(open_file(path, how.sheet, how.encoding, plain, only), how.header_row)


@dataclass
class Part:
    grid: Grid
    how: Reading
    id_column: str | None = None
    time_column: str | None = None
    times: Times | None = None  # once `rows` has read them

    def reshape(self, needed: Sequence[str]) -> None:
        """Find the people and their times, and give each visit one row."""
        grid, how = self.grid, self.how
        if how.id_column is None:
            guess = guess_id_column(grid, needed, redcap.is_redcap(grid))
            self.id_column = guess and self._column(guess)
        elif how.id_column != ROW_NUMBER:
            self.id_column = self._column(how.id_column)
        if self.id_column != UNNAMED_FIRST and UNNAMED_FIRST not in needed:
            grid.cells = grid.cells.drop(columns=UNNAMED_FIRST, errors="ignore")
        is_redcap = self.id_column and redcap.is_redcap(grid)
        if self.id_column:
            drop_summaries(grid, self.id_column)
            grid.cells[PERSON] = read_ids(grid.cells.pop(self.id_column))
        elif (how.time_column and not how.waves) or how.score_column or how.join:
            raise InputError("Set `id_column`, to say which rows belong to the same person.")
        else:
            grid.cells[PERSON] = pd.RangeIndex(1, len(grid.cells) + 1)
            grid.notes.append(
                "No ID column was named or recognised, so each row counts as a person."
            )
        if how.waves:
            stack_waves(grid, how.waves, None if how.time_column else how.time_unit)
        elif how.time_unit and not how.time_column:
            raise InputError("`time_unit` is the unit of `time_column`, which is not set.")
        self.time_column = self._column(how.time_column) if how.time_column else None
        if is_redcap:
            redcap.as_visits(grid, how.baseline_event, self.time_column, needed)
        elif how.baseline_event:
            raise InputError("`baseline_event` is for REDCap's events, and this file has none.")
        if how.score_column or how.value_column:
            if not (how.score_column and how.value_column):
                raise InputError("`score_column` and `value_column` go together. Set both.")
            keys = [name for name in (PERSON, self.time_column or YEARS) if name in grid.cells]
            spread_scores(grid, keys, *map(self._column, (how.score_column, how.value_column)))

    def rename(self, names: Mapping[str, str]) -> None:
        self.grid.rename(names)
        self.time_column = names.get(self.time_column or "", self.time_column)

    def rows(self, kinds: Kinds, checked: set[str] | None) -> pd.DataFrame:
        """The typed table, indexed by row number, with the columns PERSON and perhaps TIME."""
        cells, name = self.grid.cells, self.time_column
        self.grid.cells = cells.drop(columns=[PERSON, YEARS], errors="ignore")
        rows = convert(self.grid, kinds, checked, self.how.decimal)
        extra = cells.filter([PERSON, YEARS])
        if name:
            # Labels such as "6 months" must keep their unit.
            column = Column(cells[name], kinds.codes(name, self.grid.codebook.get(name, Entry())))
            when = rows[name]
            if name not in kinds.ordered and column.words and not column.is_number.any():
                when = when if when.dtype == "category" else column.text()
            elif name in kinds.nominal and not column.words:
                when = pd.to_numeric(when.astype(object))
            self.times = read_times(when, self.how.time_unit, self.how.date_order)
        elif YEARS in cells:
            self.times = Times(cells[YEARS].rename("the visit's name"), "years")
        if self.times:
            extra[TIME] = self.times.values.to_numpy(float)
        return pd.concat([rows, extra], axis=1)

    def _column(self, name: str) -> str:
        [found] = match_names("column", [name], self.grid.cells)
        if list(self.grid.cells).count(found) > 1:
            self.grid.number_twins([found])
        return found
