"""Numbers as people write them: with decimal commas, thousands marks and detection limits."""

import re
import unicodedata
from math import isfinite, nan
from typing import Any, NamedTuple

import numpy as np
from pandas.api.types import infer_dtype

from dementia_kit.reading.names import tidy

# "None" is absent on purpose: it is often the name of a group.
MISSING = re.compile(r"(?i:|\.|\?+|na|n/a|n\.a\.?|nan|<na>|#n/a|#nv|#[a-z/0]+[!?])|NULL")
# These are missing among numbers only: "-" is also an amyloid status.
MISSING_NUMBER = re.compile(r"[-–—]+|null|missing", re.IGNORECASE)

_PLAIN = r"-?+(?:[1-9][0-9]{0,19}+|0|(?=[.,]))(?:[.,][0-9]++)?+(?:[eE][-+][0-9][0-9])?+"
_NOT_PLAIN = re.compile(rf"\n(?!{_PLAIN}$).*", re.MULTILINE)
_NUMBER = re.compile(
    r"(?P<limit>[<>]=?|[≤≥])? ?(?P<sign>[-+]?)(?P<digits>[.,]?\d[\d.,' ]*)(?P<power>[eE][-+]?\d+)?"
)
_WITH_DECIMAL_MARK = {
    ".": re.compile(r"(\d*|(?P<grouped>[1-9]\d{0,2}([,' ]\d{3})+))(\.\d*)?"),
    ",": re.compile(r"(\d*|(?P<grouped>[1-9]\d{0,2}([.' ]\d{3})+))(,\d+)?"),
}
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
    """Both readings of each cell, which is text or a float."""
    cells = np.asarray(cells, dtype=object)
    is_text = np.ones(len(cells), dtype=bool)
    if infer_dtype(cells) != "string":
        is_text[:] = [type(cell) is str for cell in cells]
    readings = np.zeros((3, len(cells)))
    readings[:2, ~is_text] = cells[~is_text]
    readings[:2, is_text] = _read_plain(cells[is_text].tolist())
    for place in np.flatnonzero(is_text & np.isnan(readings[:2]).all(axis=0)):
        readings[:, place] = _read_written(cells[place])
    readings[np.isinf(readings)] = nan
    return Readings(readings[0], readings[1], readings[2] > 0)


def _read_plain(cells: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """What `_read_written` gives for cells such as -12,5, but in bulk. Any other cell is NaN."""
    lines = "\n".join(["", *cells])
    if lines.count("\n") > len(cells):
        return _read_plain([cell.replace("\n", " ") for cell in cells])
    plain = _NOT_PLAIN.sub("\nnan", lines).encode()
    values = np.fromstring(plain.replace(b",", b"."), sep="\n")
    letters = np.frombuffer(plain + b"\n", dtype="S1")
    ends = np.flatnonzero(letters == b"\n")[1:]

    def reading(other_mark: bytes) -> np.ndarray:
        places = np.flatnonzero(letters == other_mark)
        marked = np.searchsorted(ends, places)
        size, result = abs(values[marked]), values.copy()
        is_thousands = (ends[marked] - places == 4) & (size >= 1) & (size < 1000)
        result[marked] = np.where(is_thousands, np.round(1000 * values[marked]), nan)
        return result

    return reading(b","), reading(b".")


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
