"""What ADNI's tables share: dated downloads, two spellings of names, visit codes, missing codes."""

import filecmp
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from dementia_kit.errors import InputError
from dementia_kit.reading.formats import Source, first_lines, open_file
from dementia_kit.reading.layout import UNNAMED_FIRST, Grid, find_table
from dementia_kit.reading.names import fold
from dementia_kit.reading.numbers import read_numbers

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_DOWNLOAD_DATE = re.compile(rf"(\d\d?)({'|'.join(_MONTHS)})(\d{{4}})")
_SIGNED = re.compile(r"RAVLT_(learning|forgetting|perc_forgetting)|mPACC|ADNI_|CENTILOIDS")
_VISITS = {
    "m0": "bl",
    "m00": "bl",
    "v03": "bl",
    "4 bl": "bl",
    "v01": "sc",
    "4 sc": "sc",
    "v02": "scmri",
}


@dataclass(frozen=True)
class AdniTable:
    """One kind of table, known by its `keys`. Its `others` may be absent."""

    name: str
    keys: Sequence[str]
    others: Sequence[str] = ()
    by_name: bool = False  # if other tables have the same keys, so that the file's name must tell

    def fits(self, names: Iterable[str]) -> bool:
        return set(map(_letters, names)) >= set(map(_letters, self.keys))

    def open(self, source: Source) -> Grid:
        return self.respell(find_table(open_file(source, wanted=self.keys)))

    def respell(self, grid: Grid) -> Grid:
        known = {_letters(name): name for name in [*self.keys, *self.others]}
        # ADNI's R package writes dots for underscores.
        grid.rename({it: known.get(_letters(it), it.replace(".", "_")) for it in grid.cells})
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

    def find(self, folder: Path) -> Path | None:
        """The newest download of this table in `folder` or up to two levels below. Never two."""
        paths = sorted(path for depth in ("*", "*/*", "*/*/*") for path in folder.glob(depth))
        texts = [path for path in paths if path.name.lower().endswith((".csv", ".csv.gz"))]
        name = re.compile(rf"(?<![a-z0-9]){self.name}(?![a-z0-9])", re.IGNORECASE)
        found = [path for path in texts if name.search(path.name) and self.heads(path)]
        found = found or [path for path in paths if self.is_in_package(path.name)]
        found = found or [path for path in texts if not self.by_name and self.heads(path)]
        # Only a date tells two downloads of one table apart. Another name may be another assay.
        if len({_DOWNLOAD_DATE.split(path.name.lower())[0] for path in found}) == 1:
            newest = max(map(_download_date, found))
            found = [path for path in found if _download_date(path) == newest]
        if not all(filecmp.cmp(found[0], path, shallow=False) for path in found[1:]):
            raise InputError(
                f"Several files could be the {self.name} table: "
                f"{', '.join(path.name for path in found)}. They are never pooled, so keep "
                "only one of them in the folder."
            )
        return found[0] if found else None

    def require(self, folder: Path) -> Path:
        if (path := self.find(folder)) is None:
            raise InputError(
                f"The folder holds no {self.name} table: no CSV file in it has the columns "
                f"{', '.join(self.keys)}. Download it from ADNI, and unzip it if need be."
            )
        return path

    def is_in_package(self, file_name: str) -> bool:
        return file_name.lower() == f"{self.name.lower()}.rda"

    def heads(self, path: Path) -> bool:
        lines = [line for line in first_lines(path) if "rid" in line.lower()]
        return any(self.fits(re.split(r'[,;|\t"]', line)) for line in lines)


def _letters(name: str) -> str:
    return fold(name).replace(" ", "")


def _download_date(path: Path) -> tuple[int, ...]:
    """(2024, 8, 20) for ADNIMERGE_20Sep2024.csv."""
    dates = _DOWNLOAD_DATE.findall(path.name.lower())
    return max(((int(y), _MONTHS.index(month), int(d)) for d, month, y in dates), default=())


def roster_ids(grid: Grid) -> pd.Series:
    with_point, with_comma, _ = read_numbers(grid.cells["RID"])
    people = pd.Series(np.fmax(with_point, with_comma), grid.cells.index, name="RID")
    if len(faulty := people.index[~((people % 1 == 0) & (people.abs() < 1e15))]):
        raise InputError(f"Row {faulty[0]} of '{grid.file.name}' has no whole number as its RID.")
    return people.astype(np.int64)


def visit_codes(grid: Grid) -> pd.Series:
    """In the words of VISCODE2, which are the same in every phase: sc, bl, m06 …"""
    codes = pd.Series("", grid.cells.index, object)
    for name in ("VISCODE2", "VISCODE"):
        if name in grid.cells:
            cells = grid.text(name).astype(object)
            spelt = {cell: _VISITS.get(fold(cell), fold(cell)) for cell in cells.unique()}
            codes = codes.where(~codes.isin(["", "-4", "-1"]), cells.map(spelt))
    return codes


def missing_codes_of(column: str) -> list[int]:
    """ADNI's -1 and -4 mean unknown, except where a score can be negative."""
    return [] if _SIGNED.match(column) else [-1, -4]
