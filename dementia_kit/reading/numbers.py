"""Numbers as people write them: with decimal commas, thousands marks and detection limits."""

import re
import unicodedata
from math import isfinite, nan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dementia_kit.reading.names import tidy

# "None" is absent on purpose: it is often the name of a group.
MISSING = re.compile(r"(?i:|\.|\?+|na|n/a|n\.a\.?|nan|<na>|#n/a|#nv|#[a-z/0]+[!?])|NULL")
# These are missing among numbers only: "-" is also an amyloid status.
MISSING_NUMBER = re.compile(r"(?i:[-–—]+|null|missing)")

_NUMBER = re.compile(
    r"(?P<limit>[<>]=?|[≤≥])? ?(?P<sign>[-+]?)(?P<digits>[.,]?\d[\d.,' ]*)(?P<power>[eE][-+]?\d+)?"
)
_WITH_DECIMAL_MARK = {
    ".": re.compile(r"(\d*|(?P<grouped>[1-9]\d{0,2}([,' ]\d{3})+))(\.\d*)?"),
    ",": re.compile(r"(\d*|(?P<grouped>[1-9]\d{0,2}([.' ]\d{3})+))(,\d+)?"),
}
_EARLY = 500  # cells
_TYPOGRAPHY = str.maketrans("−–’", "--'")


class Readings(NamedTuple):
    """'1,234' is (1234, 1.234, False), '<0,5' is (nan, 0.5, True), a word is (nan, nan, False)."""

    with_point: np.ndarray  # each cell's value if decimals follow a point
    with_comma: np.ndarray
    is_censored: np.ndarray

    @property
    def is_number(self) -> np.ndarray:
        return ~(np.isnan(self.with_point) & np.isnan(self.with_comma))


def read_numbers(cells: Any) -> Readings:
    """Both readings of each cell, which is text, a float or NA."""
    cells = cells if isinstance(cells, pd.Series) else pd.Series(cells, dtype=object)
    if isinstance(cells.dtype, pd.StringDtype):
        text = pa.chunked_array(pa.array(cells))
        return _read_text(text.chunk(0) if text.num_chunks == 1 else text.combine_chunks())
    is_text = np.zeros(len(cells), dtype=bool)
    if cells.dtype == object:
        is_text[:] = [isinstance(cell, str) for cell in cells]
    readings = np.zeros((3, len(cells)))
    readings[:2, ~is_text] = cells[~is_text].to_numpy(float, na_value=nan)
    readings[:, is_text] = _read_text(pa.array(cells[is_text].tolist(), pa.large_string()))
    readings[np.isinf(readings)] = nan
    return Readings(readings[0], readings[1], readings[2] > 0)


def _read_text(cells: pa.Array) -> Readings:
    """A column of plain numbers is read in bulk. In any other, each different cell is read once."""
    try:
        early = cells.take(np.arange(min(len(cells), _EARLY)))  # a failing cast is slow
        early_values = _array(pc.cast(early, pa.float64()))
        values = _array(pc.cast(cells, pa.float64()))
    except pa.ArrowInvalid:
        distinct = cells.dictionary_encode(null_encoding="encode")
        places = distinct.indices.to_numpy()
        return Readings(*(it[places] for it in _read_mixed(distinct.dictionary.fill_null(""))))
    if np.isinf(values).any():
        values = np.where(np.isinf(values), nan, values)
    # In a long column, one early 0.5 settles the mark, which spares the search for thousands.
    is_settled = (np.isnan(_if_thousands(early, early_values)) & np.isfinite(early_values)).any()
    is_settled &= len(cells) > _EARLY
    with_comma = np.broadcast_to(nan, len(cells)) if is_settled else _if_thousands(cells, values)
    return Readings(values, with_comma, np.zeros(len(cells), dtype=bool))


def _read_mixed(cells: pa.Array) -> Readings:
    mark = max(".,", key=lambda it: pc.sum(pc.match_substring(cells, it)).as_py())
    is_plain = pc.match_substring_regex(cells, rf"^ *-?\d+([{mark}]\d+)?([eE][-+]?\d\d?)? *$")
    plain = pc.ascii_trim_whitespace(pc.if_else(is_plain, cells, None))
    plain = pc.replace_substring(plain, mark, ".")
    values = _array(pc.cast(plain, pa.float64()))
    pair = [values, _if_thousands(plain, values)][:: 1 if mark == "." else -1]
    readings = np.array([*pair, np.zeros(len(cells))])
    is_word = pc.match_substring_regex(cells, r"[A-DF-Za-df-z]|\d-\d")  # or an ID, or a date
    for place in np.flatnonzero(~_array(pc.or_(is_plain, is_word))):
        readings[:, place] = _read_written(cells[place].as_py())
    return Readings(readings[0], readings[1], readings[2] > 0)


def _if_thousands(plain: pa.Array, values: np.ndarray) -> np.ndarray:
    """What cells such as 1.234 would be if their point stood between thousands."""
    if b"." not in bytes(plain.buffers()[2] or b""):
        return values
    point = _array(pc.find_substring(plain, "."))
    result, size = np.where(point < 0, values, nan), np.abs(values)
    could = (
        (_array(pc.binary_length(plain)) - point == 4) & (point > 0) & (size >= 1) & (size < 1e3)
    )
    if could.any():
        could[could] = pc.match_substring_regex(plain.filter(could), r"^[-+]?[1-9]\d*\.\d+$")
        result[could] = np.round(1000 * values[could])
    return result


def _array(numbers: pa.Array) -> np.ndarray:
    return numbers.to_numpy(zero_copy_only=False)


def _read_written(cell: str) -> tuple[float, float, bool]:
    match = _NUMBER.fullmatch(unicodedata.normalize("NFKC", tidy(cell)).translate(_TYPOGRAPHY))
    if not match:
        return nan, nan, False
    return _value(match, "."), _value(match, ","), bool(match["limit"])


def _value(match: re.Match[str], mark: str) -> float:
    form = _WITH_DECIMAL_MARK[mark].fullmatch(match["digits"])
    if not form or (form["grouped"] and match["power"]):
        return nan
    digits = re.sub(rf"[^\d{mark}]", "", match["digits"]).replace(",", ".")
    value = float(match["sign"] + digits + (match["power"] or ""))
    return value if isfinite(value) else nan
