"""A REDCap export has a row per event and repeated form. Reduce it to one baseline row a person."""

import re
from collections.abc import Collection

import pandas as pd

from dementia_kit.reading.layout import Grid
from dementia_kit.reading.names import fold

_EVENT = re.compile(r"(redcap )?event name")
_REPEAT = re.compile(r"(redcap )?repeat instrument")
_BOOKKEEPING = re.compile(
    r"(redcap )?(event name|repeat instrument|repeat instance|survey identifier)|complete\?"
)
_ARM = r" \(?arm \d+.*"


def is_redcap(grid: Grid) -> bool:
    """Exports start with the record ID. Their headings are either variable names or labels."""
    names = [fold(name) for name in grid.cells]
    return names[:1] == ["record id"] or any(map(_BOOKKEEPING.fullmatch, names[1:]))


def keep_baseline(grid: Grid, id_column: str, needed: Collection[str]) -> None:
    if (forms := _column(grid, _REPEAT)) is not None:
        grid.keep(forms == "", "a repeating REDCap form")
    if (events := _column(grid, _EVENT)) is not None and len(events):
        _keep_event(grid, grid.text(id_column), events.str.replace(_ARM, "", regex=True))
    is_data = [
        name in needed
        or name == id_column
        or not (_BOOKKEEPING.fullmatch(fold(name)) or name.endswith("_complete"))
        for name in grid.cells
    ]
    grid.cells = grid.cells.loc[:, is_data]


def _column(grid: Grid, heading: re.Pattern[str]) -> pd.Series | None:
    found = (cells for name, cells in grid.cells.items() if heading.fullmatch(fold(name)))
    return next((cells.map(fold) for cells in found), None)


def _keep_event(grid: Grid, people: pd.Series, events: pd.Series) -> None:
    """The baseline is the event that most people start with, among those so named if any are."""
    is_named = events.str.contains("baseline") & ~events.str.contains("pre|post|after|since")
    choices = events[is_named] if is_named.any() else events
    baseline = choices.groupby(people).first().mode().iloc[0]
    is_baseline = events == baseline
    # Age and sex are often entered once, at screening. REDCap lists a person's events in order.
    filled = grid.cells.where(grid.cells != "").groupby(people).transform("ffill")
    grid.cells = filled.astype(object).where(filled.notna(), "")
    grid.keep(is_baseline, "another REDCap event")
    grid.notes.append(
        f"Of the REDCap events, '{baseline}' was taken as the baseline. Its empty cells were "
        "filled from the same person's earlier events."
    )
