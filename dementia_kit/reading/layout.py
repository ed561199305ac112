"""Find the table among a file's rows: below any titles, above any totals and footnotes."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from dementia_kit.errors import InputError
from dementia_kit.reading.file import TOP_ROWS, Entry, File
from dementia_kit.reading.names import fold, tidy, tidy_all
from dementia_kit.reading.numbers import MISSING, read_numbers

UNNAMED_FIRST = "first column"  # R and pandas write their row names with no heading
SUMMARY = "a total or footnote below the table"
TOTAL = r"(grand |sub ?)?(totals?|sum|summe|gesamt|mean|mittelwert|average|median)\b\D*|n ?= ?\d+"
SPREAD = (
    r"(n|count|s\.?d|sem?|std|st(d|andard)?[ .]*(dev|err)[a-z]*|var(iance)?|iqr|range|cv"
    r"|min(imum)?|max(imum)?|missing|\d\d ?%( ci)?|q[13])[.:]?"
)

_UNIT = re.compile(
    r"[(\[].*[)\]]|%|.*/[^\W\d].*|units?|y(ea)?rs?|months|days|points|pts|score|ratio|[mck]?[lgm][23]?"
)


@dataclass
class Grid:
    """Cells as the file has them, indexed by the row number that a spreadsheet would show."""

    file: File
    cells: pd.DataFrame = field(repr=False)
    left_out: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    codebook: dict[str, Entry] = field(default_factory=dict)
    unsaved: dict[str, int] = field(default_factory=dict)  # by column, a formula's row

    def keep(self, rows: Any, otherwise: str) -> None:
        """Keep the rows of a mask, and count the others under their reason."""
        if n_others := int((~np.asarray(rows, dtype=bool)).sum()):
            self.left_out[otherwise] += n_others
            self.cells = self.cells[np.asarray(rows, dtype=bool)]

    def text(self, column: str) -> pd.Series:
        return tidy_all(self.cells[column])

    def rename(self, names: Mapping[str, str]) -> None:
        self.cells = self.cells.rename(columns=names)
        self.codebook = {names.get(name, name): it for name, it in self.codebook.items()}
        self.unsaved = {names.get(name, name): row for name, row in self.unsaved.items()}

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


def find_table(file: File, header_row: int | None = None) -> Grid:
    grid = Grid(file, file.cells, notes=list(file.notes), codebook=dict(file.codebook))
    if file.top is None:
        if header_row is not None:
            raise InputError(f"`header_row` does not apply to '{file.name}'. Remove it.")
        grid.rename({"": UNNAMED_FIRST})
    else:
        _cut_out(grid, {n: row for n, row in file.top.items() if not _is_rule(row)}, header_row)
    if grid.cells.empty:
        raise InputError(f"'{file.name}' has column names but no rows of data.")
    if n_hidden := sum(row in grid.cells.index for row in file.hidden):
        grid.notes.append(
            f"Rows that the workbook hides were read like the others (hidden rows: {n_hidden:,}). "
            "To leave them out, delete them or use `keep`."
        )
    return grid


def _cut_out(grid: Grid, top: dict[int, list[Any]], header_row: int | None) -> None:
    file = grid.file
    if not top:
        raise InputError(f"'{file.name}' is empty.")
    start = _find_header(file, top) if header_row is None else header_row
    if start not in top:
        raise InputError(f"`header_row` is {start}, but that row of '{file.name}' has no names.")
    header, above = top[start], top.get(start - 1, [])
    if start > min(top):
        grid.notes.append(f"The column names are in row {start}; the lines above were passed over.")
    first = start + 1
    if first in top and _is_units(*[row for number, row in top.items() if number > start][:6]):
        grid.notes.append(f"Row {first} holds units and was passed over.")
        first += 1
    grid.cells = file.cells.iloc[file.cells.index.searchsorted(first) :]
    is_rule = _all_cells(grid.cells, lambda _, text: text.str.strip("-=") == "")
    grid.cells = grid.cells[~is_rule] if is_rule.any() else grid.cells
    names = dict(enumerate(map(tidy, header)))
    is_repeat = _all_cells(grid.cells, lambda place, text: text == names.get(place, ""))
    grid.keep(~is_repeat, "a repeat of the header")
    if footer := _footer(grid.cells):
        grid.keep(grid.cells.index < footer[0], SUMMARY)
    _check_lengths(grid, header)

    if header_row is None and len(above) == len(header) and len(_filled(above)) > 1:
        names = {place: name or tidy(above[place]) for place, name in names.items()}
    names[0] = names[0] or UNNAMED_FIRST
    unnamed = [place for place in grid.cells if names.get(place, "") in ("", UNNAMED_FIRST)]
    empty = [place for place in unnamed if (tidy_all(grid.cells[place]) == "").all()]
    if stray := [place for place in unnamed if place and place not in empty]:
        numbers = ", ".join(str(place + 1) for place in stray)
        grid.notes.append(f"Columns with no name were left out: number {numbers}.")
    grid.cells = grid.cells.drop(columns=[*empty, *stray]).rename(columns=names)
    rows = set(grid.cells.index) if file.unsaved else set()
    grid.unsaved = {names.get(place, ""): row for row, place in file.unsaved[::-1] if row in rows}


def _all_cells(cells: pd.DataFrame, test: Callable[[Any, pd.Series], pd.Series]) -> np.ndarray:
    """The rows whose every cell passes. Hardly any row needs a look beyond its first."""
    passes = np.ones(len(cells), dtype=bool)
    for place in cells:
        if passes.any():
            column = cells[place] if passes.all() else cells[place][passes]
            passes[passes] = test(place, tidy_all(column)).to_numpy(bool)
    return passes


def _filled(row: Any) -> list[str]:
    return [text for text in map(tidy, row) if text]


def _is_rule(row: list[Any]) -> bool:
    """Dashes alone are a rule, or a row of units in which no column has one."""
    return not any(tidy(cell).strip("-=") for cell in row)


def _are_numbers(cells: Any) -> np.ndarray:
    return read_numbers(cells).is_number


def _find_header(file: File, top: dict[int, list[Any]]) -> int:
    """The first of the rows with the most different words that do not recur in their column."""
    cells = [(n, place, cell) for n, row in top.items() for place, cell in enumerate(row)]
    words: dict[int, list[tuple[int, str]]] = {number: [] for number in top}
    for index in np.flatnonzero(~_are_numbers([cell for *_, cell in cells])):
        number, place, cell = cells[index]
        if not MISSING.fullmatch(text := tidy(cell)):
            words[number].append((place, text))
    distinct = {tuple(row): number for number, row in top.items()}.values()
    uses = Counter(word for number in distinct for word in words[number])
    start = max(words, key=lambda n: len({word[1] for word in words[n] if uses[word] == 1}))
    n_names = len(_filled(top[start]))
    if 2 * len(words[start]) <= n_names:
        raise InputError(
            f"'{file.name}' seems to have no column names: row {start} holds numbers. "
            "Put a row of names above the data, or set `header_row` if these are the names."
        )
    if rivals := [n for n, row in top.items() if n < start and len(_filled(row)) >= n_names > 1]:
        raise InputError(
            f"The column names of '{file.name}' could be in row {rivals[0]} or in row {start}. "
            "Set `header_row` to the right one."
        )
    return start


def _is_units(row: list[Any], *below: list[Any]) -> bool:
    """Whether `row` has no number, and has units where the rows below it have numbers."""
    if _are_numbers(row).any():
        return False
    over_numbers = [
        fold(cell)
        for cell, *under in zip_longest(row, *below, fillvalue="")
        if not MISSING.fullmatch(tidy(cell)) and cell != "-" and _are_numbers(under).any()
    ]
    n_units = sum(bool(_UNIT.fullmatch(cell)) for cell in over_numbers)
    return 2 * n_units >= len(over_numbers) > 0


def _footer(cells: pd.DataFrame) -> list[int]:
    """The rows of totals and footnotes at the end."""
    tail = cells.iloc[-TOP_ROWS:]
    filled = (islice(filter(None, map(tidy, row)), 2) for row in tail.to_numpy(object, na_value=""))
    rows = dict(zip(tail.index, map(list, filled), strict=True))
    labels = {number: row[0].casefold() for number, row in rows.items()}
    uses, is_under_total = Counter(labels.values()), False
    footer: list[int] = []
    for place, (number, label) in enumerate(labels.items()):
        is_set_apart = place > 0 and number - 1 not in labels
        is_total = bool(re.fullmatch(TOTAL, label)) and uses[label] == 1
        # "SD" is also a diagnosis and "N" an answer, so these count only among other totals.
        is_spread = re.fullmatch(SPREAD, label) and uses[label] == 1 and (is_set_apart or footer)
        is_remark = (
            len(rows[number]) == 1 < cells.shape[1]
            and (is_set_apart or label.count(" ") > 1 or re.search(r"^[*#`†]|:", label))
            and not _are_numbers(rows[number]).any()
        )
        if (
            is_total
            or is_spread
            or is_remark
            or (is_under_total and uses[label] == 1 and not re.search(r"\d", label))
        ):
            footer.append(number)
            is_under_total |= is_total and footer[0] - 1 not in labels
        else:
            footer, is_under_total = [], False
    return footer


def _check_lengths(grid: Grid, header: list[Any]) -> None:
    """A row of another length has lost or gained a separator, so its values may be misplaced."""
    if grid.file.lengths is None or grid.cells.empty:
        return
    lengths, width = grid.file.lengths.iloc[grid.cells.index - 1], len(header)
    last_named = max(place for place, name in enumerate(header, 1) if tidy(name))
    surplus = grid.cells.loc[:, grid.cells.columns >= width]
    has_surplus = ~_all_cells(surplus, lambda _, text: text == "")
    is_long = (lengths > max(width, np.bincount(lengths).argmax())) | has_surplus
    for number, length in lengths[is_long | (lengths < last_named)].items():
        cause = (
            "The file may have been cut short, or the row has lost a separator."
            if length < width
            else f"Look for a stray {grid.file.separator!r} in it, or a missing column name."
        )
        raise InputError(
            f"Row {number} of '{grid.file.name}' has {length} cells, but the header has {width}. "
            + cause
        )
