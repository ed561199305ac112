"""From a grid of cells to a cohort with typed columns."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pandas as pd

from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.errors import InputError
from dementia_kit.reading.columns import Column
from dementia_kit.reading.layout import Grid


def convert(
    grid: Grid,
    index: pd.Index,
    *,
    needed: Collection[str] | None,
    missing_codes: Mapping[str, Sequence[Any]],
    nominal: Collection[str] = (),
    numbers: Collection[str] = (),
    decimal: str | None = None,
) -> Cohort:
    """A fault in a `needed` column (by default, in any) is an error; others stay as text.

    What a column holds is judged from its cells, unless it is among `nominal` or `numbers`.
    """
    named = set(needed or ())
    checked = set(grid.cells) if needed is None else named
    columns = {
        str(name): Column(cells, missing_codes.get(str(name), ()))
        for name, cells in grid.cells.items()
    }
    simulated = "SIMULATED" not in named and columns.pop("SIMULATED", None) is not None
    labels = grid.file.value_labels
    numeric = {
        name: column
        for name, column in columns.items()
        if name not in nominal and (name in numbers or _is_measured(column, labels.get(name, {})))
    }
    marks = set().union(*(column.decimal_marks() for column in numeric.values()))
    if not marks and grid.file.separator != ";":
        marks = {"."}

    table: dict[str, Any] = {}
    censored = {}
    for name, column in columns.items():
        if name in numeric:
            try:
                table[name] = column.numbers(decimal, marks)
                censored[name] = column.n_censored()
            except InputError:
                if name in checked:
                    raise
                table[name] = column.text()
        elif name in nominal or (column.repeats() and not column.holds_dates()):
            table[name] = column.labels(labels.get(name, {}))
        elif name in named:
            raise InputError(
                f"Column '{name}' holds {'dates' if column.holds_dates() else 'text or codes'}, "
                "not measurements or a few repeated labels. Leave it out, turn it into plain "
                "numbers, or list it under `nominal` if it does hold labels."
            )
        else:
            table[name] = column.text()
    shown = [column for name, column in columns.items() if name in checked]
    return Cohort(
        pd.DataFrame(table, index=index),
        grid.file.name,
        grid.file.sha256,
        simulated=simulated,
        left_out=dict(grid.left_out),
        censored={name: count for name, count in censored.items() if count},
        notes=(*grid.notes, *(note for column in shown for note in column.notes)),
    )


def _is_measured(column: Column, value_labels: Mapping[Any, str]) -> bool:
    """A scale with labels on only some values, such as its two ends, stays a number."""
    filled = column.cells[~column.is_missing]
    is_labelled = bool(value_labels) and all(cell in value_labels for cell in filled)
    return column.holds_numbers() and not (is_labelled or column.holds_codes())
