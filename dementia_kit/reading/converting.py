"""From a grid of cells to a table with typed columns."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from dementia_kit.errors import InputError
from dementia_kit.reading.columns import Column, as_label
from dementia_kit.reading.dates import holds_dates
from dementia_kit.reading.file import Entry
from dementia_kit.reading.identifiers import is_named_as_private
from dementia_kit.reading.layout import Grid
from dementia_kit.reading.names import tidy, words
from dementia_kit.reading.scales import in_order, known_order

CENSORED = "<censored> "  # before a column's name: the mask of its cells such as "<8"

_MOST_NOMINAL_CODES = 24  # SPSS itself takes a column with more values for a scale
_MEANS_UNKNOWN = re.compile(
    r"\b(unknown|missing|refus\w+|declined|(do ?n ?o?t|not) know\w*|dk|n a|na|no (answer|data"
    r"|response)|not (applicable|available|assessed|done|asked|answered|recorded|tested|collected"
    r"|measured|administered)|unbekannt|fehlend|keine angabe|inconnu|manquant|onbekend)\b"
)


@dataclass(frozen=True)
class Kinds:
    """What the settings say of the columns, by name. Other columns are judged by their cells."""

    missing_codes: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    real_values: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    nominal: Collection[str] = ()
    numbers: Collection[str] = ()
    ordered: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    def codes(self, name: str, entry: Entry) -> list[Any]:
        """The user's missing codes, and those of the file that the user has not called real."""
        labelled = [
            value for value, label in entry.labels.items() if _MEANS_UNKNOWN.match(words(label))
        ]
        real = set(map(tidy, self.real_values.get(name, ())))
        own = [code for code in [*labelled, *(entry.codes or ())] if tidy(code) not in real]
        return [*self.missing_codes.get("*", ()), *self.missing_codes.get(name, ()), *own]


def convert(
    grid: Grid, kinds: Kinds, checked: Collection[str] | None, decimal: str | None = None
) -> pd.DataFrame:
    """A fault in a `checked` column (by default, in any) is an error; others stay as text."""
    if decimal not in (None, ".", ","):
        raise InputError(f"""`decimal` must be "." or ",", not '{decimal}'.""")
    if checked is None:
        checked = {name for name in grid.cells if not is_named_as_private(name)}
    entries = {name: grid.codebook.get(name, Entry()) for name in grid.cells}
    columns = {name: Column(grid.cells[name], kinds.codes(name, entries[name])) for name in entries}
    table: dict[str, Any] = {
        name: _unless_numbers(column, entries[name], kinds) for name, column in columns.items()
    }
    numeric = [name for name, values in table.items() if values is None]
    marks = set().union(*(columns[name].decimal_marks() for name in numeric))
    if not marks and grid.file.separator == ",":
        marks = {"."}
    for name in numeric:
        try:
            table[name] = columns[name].numbers(decimal, marks)
            if columns[name].is_censored.any():
                table[CENSORED + name] = columns[name].is_censored
        except InputError:
            if name in checked:
                raise
            table[name] = _text(columns[name])
    for name in filter(checked.__contains__, columns):
        grid.notes += columns[name].notes
        if name in grid.unsaved:
            raise InputError(
                f"Column '{name}', row {grid.unsaved[name]} is a formula with no stored result. "
                "Open the workbook in Excel or LibreOffice and save it, which stores the results."
            )
    return as_frame(table, grid.cells.index)


def as_frame(columns: Mapping[str, Any], index: pd.Index) -> pd.DataFrame:
    """Many columns are copied into one block, or pandas would warn at each one that is added."""
    return pd.DataFrame(columns, index, copy=len(columns) > 60)


def _unless_numbers(column: Column, entry: Entry, kinds: Kinds) -> Any:
    """The column as labels or text. None if it holds numbers."""
    name = column.name
    if name in kinds.ordered:
        return in_order(column.labels(entry.labels), kinds.ordered[name], name)
    if name in kinds.nominal or (entry.level == "labels" and name not in kinds.numbers):
        return column.labels(entry.labels)
    if name in kinds.numbers or (entry.level == "scale" and column.is_number.any()):
        return None
    if entry.labels or entry.level == "nominal":
        found = set(map(as_label, column.cells[~column.is_unknown].unique()))
        labelled = [value for value in entry.labels if as_label(value) in found]
        is_whole = not (column.values[column.is_number] % 1).any()
        is_coded = entry.level == "nominal" and (
            labelled or (is_whole and len(found) <= _MOST_NOMINAL_CODES)
        )
        # A scale with labels on only some values, such as its two ends, stays a number.
        if found and len(labelled) == len(found) and entry.level == "ordinal":
            order = [
                it
                for value, it in entry.labels.items()
                if value in labelled or not _MEANS_UNKNOWN.match(words(it))
            ]
            return in_order(column.labels(entry.labels), order, name)
        if found and (is_coded or len(labelled) == len(found)) and not holds_dates(column.cells):
            if column.is_number.any() and not labelled:
                column.notes.append(
                    f"The file calls '{name}' nominal. If it is not, list it under `numeric`."
                )
            return _with_known_order(column, entry)
    if column.words and column.repeats():
        labels = _with_known_order(column, entry)
        if labels.ordered or not (column.holds_numbers() or holds_dates(pd.Series(column.words))):
            return labels
        column.notes.clear()
    if column.holds_numbers() and not column.holds_codes():
        return None
    if column.repeats() and not holds_dates(column.cells[~column.is_unknown]):
        return column.labels(entry.labels)
    return _text(column)


def _with_known_order(column: Column, entry: Entry) -> pd.Categorical:
    labels = column.labels(entry.labels)
    order = (
        None
        if entry.level == "nominal" and entry.labels
        else known_order(column.name, list(labels.categories))
    )
    if order is None:
        return labels
    column.notes.append(f"The labels of '{column.name}' were put in order: {', '.join(order)}.")
    return labels.reorder_categories(order, ordered=True)


def _text(column: Column) -> np.ndarray:
    return column.text().to_numpy(object, na_value=None)
