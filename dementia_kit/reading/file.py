"""What every format is read into, and the limits that hold for all of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from dementia_kit.errors import InputError

MAX_MEGABYTES = 400
MAX_UNPACKED_MEGABYTES = 2_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 50_000_000
TOP_ROWS = 60  # where the separator and the header are looked for
FORMATS = "Save the table as CSV, or as an Excel, SPSS, Stata, SAS or R file."


@dataclass(frozen=True)
class Entry:
    """What a file, or a known study's codebook, says of one column."""

    labels: Mapping[Any, str] = field(default_factory=dict)  # by value, in their order
    level: str = ""  # a file's "nominal", "ordinal" or "scale", or "labels" beyond doubt
    codes: Sequence[Any] | None = None  # every value that means unknown, if these are all known


@dataclass
class File:
    """Cells are text, numbers or NA, and are indexed by the row number that a spreadsheet shows."""

    name: str
    sha256: str
    cells: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    # The first rows, among which to find the header. None if `cells` has its names already.
    top: dict[int, list[Any]] | None = field(default=None, repr=False)
    lengths: pd.Series | None = field(default=None, repr=False)  # the cells in each line of text
    separator: str = ""
    codebook: dict[str, Entry] = field(default_factory=dict)
    unsaved: list[tuple[int, int]] = field(default_factory=list)  # formulas, by row and column
    hidden: list[int] = field(default_factory=list)  # rows
    notes: list[str] = field(default_factory=list)


def refuse_above(name: str, amount: float, limit: int, unit: str) -> None:
    if amount > limit:
        raise InputError(
            f"'{name}' is over the limit of {limit:,} {unit}. "
            "Save a copy with only the rows and columns that the analysis needs."
        )


def check_shape(name: str, n_rows: int, n_columns: int) -> None:
    """`n_rows` includes the header."""
    refuse_above(name, n_rows - 1, MAX_ROWS, "rows")
    refuse_above(name, n_columns, MAX_COLUMNS, "columns")
    refuse_above(name, n_rows * n_columns, MAX_CELLS, "cells")
