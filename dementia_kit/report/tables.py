"""A data frame as an HTML table for reading, and as a CSV file that is safe to open."""

import re
from collections.abc import Callable, Mapping
from html import escape
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from dementia_kit.report import wording

Formats = Mapping[Any, str | Callable[[Any], str]]

_P_COLUMN = re.compile(r"p([-_ ]val(ue)?)?", re.IGNORECASE)
_FORMULA = re.compile(r"\s*[=+\-@]")
_SIGNED_NUMBER = re.compile(r"[+-]\d*\.?\d+([eE][+-]?\d+)?%?")
_LONGEST_UNWRAPPED, _WIDEST_ON_A_PHONE = 28, 42  # characters
_LONGEST_PLAIN = 17  # a longer number has an interval
_MOST_CARDS_OF_NUMBERS = 8


def to_html(frame: pd.DataFrame, formats: Formats | None = None) -> str:
    """`formats` gives chosen columns a template such as "{:.1%}", or a function."""
    flat = _with_index_as_columns(frame)
    columns = [_cells(column, (formats or {}).get(name)) for name, column in flat.items()]
    kinds = [_kind(cells) for cells in columns]
    names = [" ".join(map(str, _levels(name))).strip() for name in flat.columns]
    body = "".join(
        "<tr>" + "".join(map(_cell, row, kinds, names)) + "</tr>"
        for row in zip(*columns, strict=True)
    )
    layout = _layout_on_a_phone(names, columns, max(1, flat.shape[1] - frame.shape[1]))
    return (
        f'<div class="scroll" style="overflow-x:auto"><table class="{layout}">'
        f"<thead>{_header(flat.columns, kinds)}</thead><tbody>{body}</tbody></table></div>"
    )


def to_csv(frame: pd.DataFrame, *, simulated: bool = False) -> bytes:
    """Full precision. The byte-order mark makes Excel read the file as UTF-8."""
    flat = _with_index_as_columns(frame)
    flat.columns = [_defused(" ".join(map(str, _levels(name))).strip()) for name in flat.columns]
    for position, dtype in enumerate(flat.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            flat.isetitem(position, flat.iloc[:, position].astype(object).map(_defused))
    if simulated:
        flat["SIMULATED"] = True
    return flat.to_csv(index=False).encode("utf-8-sig")


def _layout_on_a_phone(names: list[str], columns: list[list[str]], n_labels: int) -> str:
    """A wide table becomes a card for each row, unless its numbers are to be read down."""
    texts = ([*name.split(), *cells] for name, cells in zip(names, columns, strict=True))
    width = sum(max(map(len, column), default=0) + 2 for column in texts)
    is_for_comparing = all(
        _kind(cells) == "number"
        and (len(cells) > _MOST_CARDS_OF_NUMBERS or all(len(it) <= _LONGEST_PLAIN for it in cells))
        for cells in columns[n_labels:]
    )
    return "grid" if width <= _WIDEST_ON_A_PHONE or is_for_comparing else "cards"


def _defused(cell: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def _with_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """An index of bare row numbers says nothing, and is dropped."""
    if frame.index.names == [None] and pd.api.types.is_integer_dtype(frame.index):
        return frame.reset_index(drop=True)
    names = ["" if name is None else name for name in frame.index.names]
    return frame.reset_index(names=names, allow_duplicates=True)


def _levels(name: Any) -> tuple[Any, ...]:
    return name if isinstance(name, tuple) else (name,)


def _cells(column: pd.Series, chosen: str | Callable[[Any], str] | None) -> list[str]:
    values = column.tolist()
    whole = all(
        value.is_integer() for value in values if isinstance(value, float) and value == value
    )
    is_p = _P_COLUMN.fullmatch(str(_levels(column.name)[-1]))

    def text(value: Any) -> str:
        if isinstance(value, list | tuple):
            return ", ".join(map(text, value))
        if pd.isna(value):
            return wording.MISSING
        if isinstance(value, bool | np.bool_):
            return "yes" if value else "no"
        if not isinstance(value, int | float | np.number):
            return str(value)
        if chosen:
            written = chosen.format(value) if isinstance(chosen, str) else chosen(value)
            return written.replace("-", "−")
        if is_p and 0 <= value <= 1:
            return wording.p_number(float(value))
        if isinstance(value, int | np.integer) or whole:
            return f"{int(value):,}".replace("-", "−")
        return wording.number(float(value))

    return [text(value) for value in values]


def _kind(cells: list[str]) -> str:
    """Numbers line up on the right, and only sentences wrap."""
    filled = [cell for cell in cells if cell not in ("", wording.MISSING)]
    if 2 * sum(bool(re.match(r"[<>≥≤+−\-( ]*\d", cell)) for cell in filled) >= len(filled):
        return "number"
    return "sentence" if max(map(len, filled)) > _LONGEST_UNWRAPPED else "word"


def _cell(text: str, kind: str, name: str = "", tag: str = "td") -> str:
    # The style is inline because JupyterLab right-aligns every cell and drops style sheets.
    style = "" if kind == "number" else ' style="text-align:left"'
    heading = f' data-name="{escape(name)}"' if name and text not in ("", wording.MISSING) else ""
    return f'<{tag} class="{kind}"{heading}{style}>{escape(text)}</{tag}>'


def _header(names: pd.Index, kinds: list[str]) -> str:
    # A name with no second level belongs in the lowest row.
    paths = [sorted(map(str, _levels(name)), key=bool) for name in names]
    rows = []
    for level in range(names.nlevels - 1):
        spans = groupby(path[: level + 1] for path in paths)
        rows.append(
            "".join(
                f'<th class="group" colspan="{len(list(run))}">{escape(path[-1])}</th>'
                for path, run in spans
            )
        )
    rows.append("".join(_cell(p[-1], k, tag="th") for p, k in zip(paths, kinds, strict=True)))
    return "".join(f"<tr>{row}</tr>" for row in rows)
