"""From a text file, workbook or statistics file to rows of cells, each text or a number."""

import csv
import hashlib
import io
import re
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyreadstat
from bs4 import UnicodeDammit
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from dementia_kit.errors import InputError
from dementia_kit.reading.names import fold, match_names

Source: TypeAlias = str | Path | io.BytesIO  # a buffer stands in for a file, and has a `.name`

MAX_MEGABYTES = 400
MAX_UNPACKED_MEGABYTES = 2_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 50_000_000
TOP_ROWS = 60  # where the separator and the header are looked for

# Known by their first bytes, because hospital systems also export plain text as ".xls".
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
STATISTICS_READERS: dict[str, Any] = {
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
    ".dta": pyreadstat.read_dta,
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".xpt": pyreadstat.read_xport,
}
_DAMAGE = (
    CalamineError,
    UnicodeDecodeError,
    pyreadstat.PyreadstatError,
    pyreadstat.ReadstatError,
    zipfile.BadZipFile,
)
_NOT_A_TABLE = re.compile(r"[\x01-\x08]|(\0[^\0]){9}|^\s*(%PDF|<(\?xml|!doctype|html|table))", re.I)
_FORMATS = "Save the table as CSV, or as an Excel, SPSS, Stata or SAS file."


@dataclass
class File:
    """A file's rows, from its first line on. An empty cell is ''."""

    name: str
    sha256: str
    rows: list[list[Any]] = field(default_factory=list, repr=False)
    separator: str = ""
    value_labels: dict[str, dict[Any, str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def open_file(source: Source, sheet: str | None = None, wanted: Sequence[str] = ()) -> File:
    """Read `source`. The `wanted` column names help to choose among a workbook's sheets."""
    if isinstance(source, io.BytesIO):
        path, content = Path(source.name), source.getvalue()
    else:
        path = Path(source).expanduser()
        content = _read_bytes(path)
    file = File(path.name, hashlib.sha256(content).hexdigest())
    try:
        if content.startswith(_WORKBOOK_STARTS):
            _read_workbook(file, content, sheet, wanted)
        elif path.suffix.lower() in STATISTICS_READERS:
            _read_statistics(file, path)
        else:
            _read_text(file, decode(content))
    except _DAMAGE as error:
        raise InputError(
            f"'{file.name}' cannot be opened. It may be damaged, zipped, protected by a password, "
            f"or of another kind than its name says. {_FORMATS}"
        ) from error
    return file


def decode(content: bytes) -> str:
    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def _read_bytes(path: Path) -> bytes:
    if path.is_dir():
        raise InputError(f"'{path.name}' is a folder. Give the data file inside it.")
    try:
        _refuse_above(path.name, path.stat().st_size / 1e6, MAX_MEGABYTES, "MB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"The file '{path.name}' cannot be read: {error.strerror}.") from None


def _refuse_above(name: str, amount: float, limit: int, unit: str) -> None:
    if amount > limit:
        raise InputError(
            f"'{name}' is over the limit of {limit:,} {unit}. "
            "Save a copy with only the rows and columns that the analysis needs."
        )


def _check_shape(name: str, n_rows: int, n_columns: int) -> None:
    _refuse_above(name, n_rows - 1, MAX_ROWS, "rows")
    _refuse_above(name, n_columns, MAX_COLUMNS, "columns")
    _refuse_above(name, n_rows * n_columns, MAX_CELLS, "cells")


def _read_text(file: File, text: str) -> None:
    if _NOT_A_TABLE.search(text[:4096]):
        raise InputError(f"'{file.name}' is not a table in plain text. {_FORMATS}")
    # A spreadsheet may add a million lines of bare separators, which should not meet the limits.
    end = len(text.rstrip(" \t\r\n,;"))
    text = text[:end] + re.split(r"[\r\n]", text[end:], maxsplit=1)[0]
    file.separator = _find_separator(text)
    _refuse_above(file.name, max(text.count("\n"), text.count("\r")), MAX_ROWS, "rows")
    _refuse_above(file.name, text.count(file.separator), MAX_CELLS, "cells")
    text = re.sub(r'" +(?=[,;|\t\r\n]|$)', '"', text)  # no spaces after a closing quote
    lines = io.StringIO(text, newline=None)
    try:
        file.rows += csv.reader(lines, delimiter=file.separator, skipinitialspace=True, strict=True)
    except csv.Error:
        raise InputError(
            f"Row {len(file.rows) + 1} of '{file.name}' has a quotation mark that is not closed at "
            "the end of its cell. Remove it, or export the file again if it was cut short."
        ) from None
    _check_shape(file.name, sum(map(bool, file.rows)), max(map(len, file.rows), default=0))


def _find_separator(text: str) -> str:
    """The one that splits most lines alike. A comma loses ties, as it may be a decimal mark."""
    top = re.sub(r'"[^"]*"', "", text[:1_000_000]).splitlines()[:TOP_ROWS]

    def lines_alike(separator: str) -> int:
        counts = Counter(line.count(separator) for line in top if separator in line)
        return max(counts.values(), default=0)

    return max("\t;|,", key=lines_alike)


def _read_workbook(file: File, content: bytes, sheet: str | None, wanted: Sequence[str]) -> None:
    if zipfile.is_zipfile(io.BytesIO(content)):
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
        _refuse_above(file.name, unpacked / 1e6, MAX_UNPACKED_MEGABYTES, "MB when unpacked")
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    if sheet is None:
        names = [
            entry.name
            for entry in book.sheets_metadata
            if entry.visible == SheetVisibleEnum.Visible and entry.typ == SheetTypeEnum.WorkSheet
        ]
    else:
        names = match_names("sheet", [sheet], book.sheet_names)
    sheets = {name: _sheet_rows(file, book, name) for name in names}
    fitness = {name: _fitness(rows, wanted) for name, rows in sheets.items()}
    best = [name for name in names if fitness[name] == max(fitness.values())]
    if len(best) != 1:
        raise InputError(
            f"'{file.name}' has several sheets that could hold the data: "
            f"{', '.join(map(repr, best))}. Choose one with the setting `sheet`."
        )
    file.rows = sheets[best[0]]
    if len(book.sheet_names) > 1:
        file.notes.append(f"Of {len(book.sheet_names)} sheets, '{best[0]}' was read.")


def _fitness(rows: list[list[Any]], wanted: Sequence[str]) -> tuple[bool, bool, bool]:
    """Whether a sheet has the wanted columns, has numbers in several rows, has anything."""
    top, names = rows[:TOP_ROWS], set(map(fold, wanted))
    has_wanted = not names or any(names <= set(map(fold, row)) for row in top)
    rows_with_numbers = sum(any(re.fullmatch(r"[-\d.,]+", str(c)) for c in row) for row in top)
    return has_wanted, rows_with_numbers > 1, bool(rows)


def _sheet_rows(file: File, book: CalamineWorkbook, name: str) -> list[list[Any]]:
    knows_merges = not file.name.lower().endswith(".ods")
    sheet = book.get_sheet_by_name(name, load_merged_cells=knows_merges)
    if sheet.end is None:
        return []
    _check_shape(file.name, sheet.end[0] + 1, sheet.end[1] + 1)
    rows = [[_plain(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if knows_merges else []:
        for row in rows[top + 1 : bottom + 1]:  # a cell merged downwards holds for all its rows
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _read_statistics(file: File, path: Path) -> None:
    read = STATISTICS_READERS[path.suffix.lower()]
    _, about = read(str(path), metadataonly=True)
    _check_shape(file.name, (about.number_rows or 0) + 1, about.number_columns)
    table, about = read(str(path))  # values that the file declares missing come as unknown
    _check_shape(file.name, len(table) + 1, about.number_columns)
    columns = [_cells(table[name], about.readstat_variable_types[name]) for name in table]
    file.rows = [list(table), *map(list, zip(*columns, strict=True))]
    file.value_labels = about.variable_value_labels


def _cells(column: pd.Series, stored_as: str) -> list[Any]:
    if column.dtype.kind != "f":
        return list(map(_plain, column))
    values = column.to_numpy()
    if stored_as == "float":  # Stata's single precision would turn 21.3 into 21.299999237
        values = values.astype(np.float32).astype(str).astype(float)
    return np.where(np.isnan(values), np.array("", dtype=object), values).tolist()


def _plain(cell: Any) -> str | float:
    if cell is None or cell != cell:
        return ""
    return float(cell) if isinstance(cell, int | float) and type(cell) is not bool else str(cell)
