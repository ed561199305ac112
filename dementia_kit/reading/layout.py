"""Find the table among a file's rows: below any titles, above any totals and footnotes."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from dementia_kit.errors import InputError
from dementia_kit.reading.formats import TOP_ROWS, File
from dementia_kit.reading.names import fold, tidy
from dementia_kit.reading.numbers import MISSING, read_numbers

UNNAMED_FIRST = "first column"  # R and pandas write their row names with no heading

_UNIT = re.compile(
    r"[(\[].*[)\]]|%|.*/[^\W\d].*|units?|y(ea)?rs?|months|days|points|pts|score|ratio|[mck]?[lgm][23]?"
)
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|mean|average|median)\b\D*|n ?= ?\d+")
_SPREAD = re.compile(r"(n|count|sd|std|stdev|min|max|minimum|maximum):?")


@dataclass
class Grid:
    """Cells as the file has them, indexed by the row number that a spreadsheet would show."""

    file: File
    cells: pd.DataFrame = field(repr=False)
    left_out: Counter[str]
    notes: list[str]

    def keep(self, rows: Any, otherwise: str) -> None:
        """Keep the rows of a mask, and count the others under their reason."""
        kept = self.cells[rows]
        self.left_out += Counter({otherwise: len(self.cells) - len(kept)})
        self.cells = kept

    def text(self, column: str) -> pd.Series:
        return self.cells[column].map(tidy).astype(object)

    def rename(self, names: Mapping[str, str]) -> None:
        self.cells = self.cells.rename(columns=names)
        labels = self.file.value_labels
        self.file.value_labels = {names.get(name, name): labels[name] for name in labels}

    def number_twins(self, needed: Collection[str] | None) -> None:
        """Tell apart columns of the same name, unless the analysis would have to choose one."""
        seen: Counter[str] = Counter()
        names = []
        for name in self.cells:
            seen[name] += 1
            if seen[name] > 1 and (needed is None or name in needed):
                raise InputError(f"Two columns are called '{name}'. Rename or remove one of them.")
            names.append(name if seen[name] == 1 else f"{name} (copy {seen[name]})")
        self.cells.columns = pd.Index(names)


def find_table(file: File) -> Grid:
    rows = {number: row for number, row in enumerate(file.rows, 1) if not _is_empty(row)}
    if not rows:
        raise InputError(f"'{file.name}' is empty.")
    start = _find_header(file, rows)
    header, above = rows[start], rows.get(start - 1, [])
    body = {number: row for number, row in rows.items() if number > start and row != header}
    left_out = Counter({"a repeat of the header": sum(n > start for n in rows) - len(body)})
    notes = list(file.notes)
    if start > min(rows):
        notes.append(f"The column names are in row {start}; the lines above it were passed over.")
    if start + 1 in body and _is_units(*islice(body.values(), 6)):
        del body[start + 1]
        notes.append(f"Row {start + 1} holds units and was passed over.")
    left_out["a total or footnote below the table"] = _drop_footer(body, len(header))
    if not body:
        raise InputError(f"'{file.name}' has column names but no rows of data.")

    names = [tidy(cell) for cell in header]
    if len(above) == len(header) and len(_filled(above)) > 1:  # headings two rows high
        names = [name or tidy(upper) for name, upper in zip(names, above, strict=True)]
    names[0] = names[0] or UNNAMED_FIRST
    cells = pd.DataFrame(_rectangle(file, body, header), list(body), names, dtype=object)
    unnamed = [place for place, name in enumerate(names) if name in ("", UNNAMED_FIRST)]
    empty = {place for place in unnamed if not _filled(cells.iloc[:, place])}
    if stray := [place + 1 for place in unnamed if place and place not in empty]:
        notes.append(f"Columns with no name were left out: number {', '.join(map(str, stray))}.")
    named = [bool(name) and place not in empty for place, name in enumerate(names)]
    return Grid(file, cells.loc[:, named], +left_out, notes)


def _filled(row: Any) -> list[str]:
    return [text for text in map(tidy, row) if text]


def _is_empty(row: list[Any]) -> bool:
    """Dashes alone are a rule, or a row of units in which no column has one."""
    return not any(tidy(cell).strip("-=") for cell in row)


def _are_numbers(cells: Any) -> np.ndarray:
    return read_numbers(cells).is_number


def _words(row: list[Any]) -> list[tuple[int, str]]:
    """The cells that are neither numbers nor missing, each with its place."""
    cells = ((int(place), tidy(row[place])) for place in np.flatnonzero(~_are_numbers(row)))
    return [(place, cell) for place, cell in cells if not MISSING.fullmatch(cell)]


def _find_header(file: File, rows: dict[int, list[Any]]) -> int:
    """The first of the rows with the most different words that do not recur in their column."""
    words = {number: _words(rows[number]) for number in islice(rows, TOP_ROWS)}
    distinct = {tuple(rows[number]): number for number in words}.values()
    uses = Counter(word for number in distinct for word in words[number])
    start = max(words, key=lambda n: len({word[1] for word in words[n] if uses[word] == 1}))
    if 2 * len(words[start]) <= len(_filled(rows[start])):
        raise InputError(
            f"'{file.name}' seems to have no column names: row {start} holds numbers. "
            "Put a row of names above the data."
        )
    return start


def _is_units(row: list[Any], *below: list[Any]) -> bool:
    """Whether `row` has no number, and has units where the rows below it have numbers."""
    if _are_numbers(row).any():
        return False
    over_numbers = [
        fold(cell)
        for cell, *under in zip_longest(row, *below, fillvalue="")
        if _are_numbers(under).any() and not MISSING.fullmatch(tidy(cell)) and cell != "-"
    ]
    n_units = sum(bool(_UNIT.fullmatch(cell)) for cell in over_numbers)
    return 2 * n_units >= len(over_numbers) > 0


def _drop_footer(body: dict[int, list[Any]], width: int) -> int:
    """Remove totals and footnotes from the end of `body`, and count them."""
    labels = {number: fold(_filled(body[number])[0]) for number in list(body)[-TOP_ROWS:]}
    uses = Counter(labels.values())
    n_rows = len(body)
    for number, label in reversed(labels.items()):
        previous = labels.get(number - 1)
        is_set_apart = previous is None and len(body) > 1
        is_summary = _TOTAL.fullmatch(label) or (
            # "SD" is also a diagnosis and "N" an answer, so these count only among other totals.
            _SPREAD.fullmatch(label)
            and (is_set_apart or _TOTAL.fullmatch(previous or "") or _SPREAD.match(previous or ""))
        )
        is_remark = (
            width > 1
            and len(_filled(body[number])) == 1
            and not _are_numbers(body[number]).any()
            and (is_set_apart or label.count(" ") > 1 or re.search(r"^[*#`†]|:", label))
        )
        if not (is_remark or (is_summary and uses[label] == 1)):
            break
        del body[number]
    return n_rows - len(body)


def _rectangle(file: File, body: dict[int, list[Any]], header: list[Any]) -> np.ndarray:
    """A row of another length has lost or gained a separator, so its values may be misplaced."""
    width = len(header)
    last_named = max(place for place, name in enumerate(header, 1) if tidy(name))
    usual = Counter(map(len, body.values())).most_common(1)[0][0]
    cells = np.full((len(body), width), "", dtype=object)
    for place, (number, row) in enumerate(body.items()):
        is_long = len(row) > width and (len(row) > usual or _filled(row[width:]))
        if len(row) < last_named or is_long:
            cause = (
                "The file may have been cut short, or the row has lost a separator."
                if len(row) < width
                else f"Look for a stray {file.separator!r} in it, or a missing column name."
            )
            raise InputError(
                f"Row {number} of '{file.name}' has {len(row)} cells, but the header has {width}. "
                + cause
            )
        cells[place, : len(row)] = row[:width]
    return cells
