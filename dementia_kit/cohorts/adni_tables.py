"""What ADNI's tables share: dated downloads, two spellings of names, visit codes, missing codes."""

import filecmp
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.errors import InputError
from dementia_kit.reading.converting import convert
from dementia_kit.reading.formats import Source, decode, open_file
from dementia_kit.reading.layout import UNNAMED_FIRST, Grid, find_table
from dementia_kit.reading.names import fold
from dementia_kit.reading.numbers import read_numbers

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_DOWNLOAD_DATE = re.compile(rf"(\d\d?)({'|'.join(_MONTHS)})(\d{{4}})")
_SIGNED = re.compile(r"RAVLT_(learning|forgetting|perc_forgetting)|mPACC|ADNI_")


@dataclass(frozen=True)
class AdniTable:
    """One kind of table, known by its `keys`. Its `others` may be absent."""

    name: str
    keys: Sequence[str]
    others: Sequence[str] = ()

    def open(self, source: Source) -> Grid:
        grid = find_table(open_file(source, wanted=self.keys))
        known = {_letters(name): name for name in [*self.keys, *self.others]}
        # ADNI's R package writes dots for underscores.
        grid.rename(
            {name: known.get(_letters(name), name.replace(".", "_")) for name in grid.cells}
        )
        if "FLDNAME" in grid.cells:
            raise InputError(
                f"'{grid.file.name}' is a data dictionary, which only describes columns. "
                f"Give the {self.name} table itself, whose name has no DICT in it."
            )
        if absent := [name for name in self.keys if name not in grid.cells]:
            raise InputError(
                f"'{grid.file.name}' is not ADNI's {self.name} table: it has no column "
                f"{', '.join(absent)}."
            )
        grid.cells = grid.cells.drop(columns=UNNAMED_FIRST, errors="ignore")
        grid.number_twins(known.values())
        return grid

    def find(self, folder: str | Path) -> Path | None:
        """The newest download of this table in `folder` or one level below. Never two at once."""
        folder = Path(folder).expanduser()
        paths = sorted([*folder.glob("*"), *folder.glob("*/*")])
        found = [path for path in paths if path.suffix.lower() == ".csv" and self.heads(path)]
        found = [path for path in found if self.name in path.name.upper()] or found
        # Only a date tells two downloads of one table apart. Another name may be another assay.
        dated = {_DOWNLOAD_DATE.split(path.name.lower())[0] for path in found}
        if len(dated) == 1:
            newest = max(map(_download_date, found))
            found = [path for path in found if _download_date(path) == newest]
        if not all(filecmp.cmp(found[0], path, shallow=False) for path in found[1:]):
            raise InputError(
                f"Several files could be the {self.name} table: "
                f"{', '.join(path.name for path in found)}. They are never pooled, so keep "
                "only one of them in the folder."
            )
        return found[0] if found else None

    def heads(self, path: Path) -> bool:
        """Look at a text file's first lines alone: a download may hold hundreds of large tables."""
        with suppress(OSError), path.open("rb") as file:
            lines = decode(file.read(100_000)).splitlines()[:10]
            names = (set(map(_letters, re.split(r'[,;|\t"]', line))) for line in lines)
            return any(found >= set(map(_letters, self.keys)) for found in names)
        return False


def _letters(name: str) -> str:
    return fold(name).replace(" ", "")


def _download_date(path: Path) -> tuple[int, ...]:
    """(2024, 8, 20) for ADNIMERGE_20Sep2024.csv."""
    dates = _DOWNLOAD_DATE.findall(path.name.lower())
    return max(((int(y), _MONTHS.index(month), int(d)) for d, month, y in dates), default=())


def keep_visits(grid: Grid, column: str, visits: Sequence[str]) -> None:
    grid.cells[column] = grid.text(column).map(fold)
    grid.keep(grid.cells[column].isin(visits), "not a baseline visit")


def roster_ids(grid: Grid) -> pd.Series:
    with_point, with_comma, _ = read_numbers(grid.cells["RID"])
    people = pd.Series(np.fmax(with_point, with_comma), grid.cells.index, name="RID")
    if len(faulty := people.index[~((people % 1 == 0) & (people.abs() < 1e15))]):
        raise InputError(f"Row {faulty[0]} of '{grid.file.name}' has no whole number as its RID.")
    return people.astype(np.int64)


def one_row_each(
    grid: Grid, column: str, visits: Sequence[str], values: Sequence[str], numbers: Collection[str]
) -> Cohort:
    """Each person's row with the most `values`; then the first of `visits`; then the last row."""
    people, codes = roster_ids(grid), _missing_codes(grid, values)
    if not people.is_unique:
        table = convert(grid, people.index, needed=values, missing_codes=codes).table
        unknown = table.filter(values).isna().sum(axis=1)
        visit = grid.text(column).map(list(visits).index)
        best_first = people.iloc[np.lexsort([-people.index, visit, unknown])]
        grid.keep(~best_first.duplicated().sort_index(), "a second baseline row of the same person")
    people = people[grid.cells.index].sort_values()
    grid.cells = grid.cells.loc[people.index].drop(columns="RID")
    cohort = convert(grid, pd.Index(people), needed=values, missing_codes=codes, numbers=numbers)
    return replace(cohort, options={"adni": "table"})


def missing_codes_of(column: str) -> list[int]:
    """ADNI's -1 and -4 mean unknown, except where a score can be negative."""
    return [] if _SIGNED.match(column) else [-1, -4]


def _missing_codes(grid: Grid, values: Collection[str]) -> dict[str, list[int]]:
    """A column that we do not know is taken as signed if it holds other negative numbers."""

    def is_signed(name: str) -> bool:
        numbers = read_numbers(grid.cells[name].unique()).with_point
        return not np.isin(numbers[numbers < 0], missing_codes_of(name)).all()

    return {
        name: missing_codes_of(name) for name in grid.cells if name in values or not is_signed(name)
    }
