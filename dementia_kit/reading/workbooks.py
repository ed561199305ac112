"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Sequence
from itertools import islice
from typing import Any
from xml.etree import ElementTree

import pandas as pd
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from dementia_kit.errors import InputError
from dementia_kit.reading.file import (
    MAX_CELLS,
    MAX_UNPACKED_MEGABYTES,
    TOP_ROWS,
    File,
    check_shape,
    refuse_above,
)
from dementia_kit.reading.names import fold, match_names

Rows = dict[int, list[Any]]

_SHARED = "xl/sharedStrings.xml"
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row(?=[^>]* hidden="(?:1|true)")[^>]* r="(\d+)"')
_UNSAVED_FORMULA = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f[^>]*?(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


def read_workbook(file: File, content: bytes, sheet: str | None, wanted: Sequence[str]) -> None:
    archive = _repacked(file, content) if content.startswith(b"PK") else io.BytesIO(content)
    book = CalamineWorkbook.from_filelike(archive)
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
    rows = sheets[best[0]]
    file.top = dict(islice(rows.items(), TOP_ROWS))
    cells = pd.DataFrame(rows.values(), list(rows), dtype=object)
    file.cells = cells.where(cells != "")
    if len(book.sheet_names) > 1:
        file.notes.append(f"Of {len(book.sheet_names)} sheets, '{best[0]}' was read.")
    markup = _markup(archive, best[0])
    file.hidden = [int(row) for row in _HIDDEN_ROW.findall(markup)]
    file.unsaved = [(int(row), _place(name)) for name, row in _UNSAVED_FORMULA.findall(markup)]


def _repacked(file: File, content: bytes) -> io.BytesIO:
    """Calamine refuses archives whose two copies of a timestamp differ, which Excel opens."""
    source, copy = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    unpacked = sum(part.file_size for part in source.infolist())
    refuse_above(file.name, unpacked / 1e6, MAX_UNPACKED_MEGABYTES, "MB when unpacked")
    if any(part.flag_bits & 1 for part in source.infolist()):
        raise zipfile.BadZipFile("protected by a password")
    shared = source.read(_SHARED) if _SHARED in source.NameToInfo else b""
    texts = enumerate(re.findall(rb"<si/>|<si>.*?</si>", shared, re.DOTALL))
    blanks = [b"%d" % place for place, text in texts if not re.sub(rb"<[^>]*>", b"", text).strip()]
    with zipfile.ZipFile(copy, "w") as target:
        for name in dict.fromkeys(source.namelist()):
            part = source.read(name)
            target.writestr(
                name, _without_blank_cells(part, blanks) if "worksheets/" in name else part
            )
    copy.seek(0)
    return copy


def _without_blank_cells(sheet: bytes, blanks: list[bytes]) -> bytes:
    """One stray space can stretch a sheet over more cells than memory holds."""
    shared = rb't="s"[^>]*><v>(?:%b)</v>' % b"|".join(blanks)
    return re.sub(
        rb'<c [^>]*(?:%b|t="inlineStr"[^>]*><is><t[^>]*>\s*</t></is>)</c>' % shared, b"", sheet
    )


def _markup(archive: io.BytesIO, sheet: str) -> bytes:
    """An .xlsx sheet's own XML, since calamine does not tell of hidden rows or formulas."""
    if (
        not zipfile.is_zipfile(archive)
        or "xl/workbook.xml" not in zipfile.ZipFile(archive).NameToInfo
    ):
        return b""
    read = zipfile.ZipFile(archive).read
    sheets = ElementTree.fromstring(read("xl/workbook.xml")).iterfind(".//{*}sheet")
    keys = next(entry.attrib.values() for entry in sheets if entry.get("name") == sheet)
    links = ElementTree.fromstring(read("xl/_rels/workbook.xml.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") in keys)
    return read(target[1:] if target.startswith("/") else f"xl/{target}")


def _place(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1])) - 1


def _fitness(rows: Rows, wanted: Sequence[str]) -> tuple[int, bool, bool]:
    """How many wanted columns a sheet has, whether it has numbers in several rows, or anything."""
    top, names = list(islice(rows.values(), TOP_ROWS)), set(map(fold, wanted))
    n_wanted = max((len(names & set(map(fold, row))) for row in top), default=0)
    rows_with_numbers = sum(any(re.fullmatch(r"[-\d.,]+", str(c)) for c in row) for row in top)
    return n_wanted, rows_with_numbers > 1, bool(rows)


def _sheet_rows(file: File, book: CalamineWorkbook, name: str) -> Rows:
    knows_merges = not file.name.lower().endswith(".ods")
    sheet = book.get_sheet_by_name(name, load_merged_cells=knows_merges)
    if sheet.start is None or sheet.end is None:
        return {}
    refuse_above(file.name, (sheet.end[0] + 1) * (sheet.end[1] + 1), 4 * MAX_CELLS, "cells")
    margin = [""] * sheet.start[1]
    rows = {
        number: [*margin, *map(_plain, row)]
        for number, row in enumerate(sheet.iter_rows(), 1)
        if row.count("") < len(row) and any(str(cell).strip() for cell in row)
    }
    check_shape(file.name, len(rows), sheet.end[1] + 1)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if knows_merges else []:
        for number in rows.keys() & range(top + 2, bottom + 2) if top + 1 in rows else ():
            rows[number][left : left + 1] = rows[top + 1][left : left + 1]  # merged downwards
    return rows


def _plain(cell: Any) -> str | float:
    return float(cell) if isinstance(cell, int | float) and type(cell) is not bool else str(cell)
