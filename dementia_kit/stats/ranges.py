"""The values that a model was fitted on, in outline, so that unlike ones can be refused."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dementia_kit.errors import InputError
from dementia_kit.stats.columns import numbers

_CODES = [9, 77, 88, *range(95, 100), 777, 888, *range(995, 1000), 7777, 8888, 9999, 99999]
_UNIT_FACTOR = 5  # how far beyond the least or greatest value another unit begins
_STRAY_SHARE = 0.02  # fewer odd values than this are odd people, and no fault of the file
_FEWEST_FOR_MEDIAN = 5
_UNIT_GAP, _UNIT_STEP = np.log(10), np.log(80)


@dataclass(frozen=True)
class Ranges:
    """For each column of numbers: `low`, `middle` and `high`, rounded so that none is anyone's."""

    by_column: dict[str, dict[str, Any]]

    @classmethod
    def learn(cls, table: pd.DataFrame, columns: Iterable[Any]) -> "Ranges":
        """Also refuses a column in mixed units."""
        numeric = table[list(dict.fromkeys(columns))].select_dtypes("number")
        by_column = {}
        for name, values in zip(numeric, numeric.to_numpy(float, na_value=np.nan).T, strict=True):
            values = np.sort(values[np.isfinite(values)])
            if len(values) and values[0] < values[-1] and isinstance(name, str):
                _require_one_unit(name, values)
                by_column[name] = _outline(values)
        return cls(by_column)

    def check(self, table: pd.DataFrame) -> pd.Series:
        """For each person, a column in which they lie far outside, or "". May refuse the table."""
        outside = np.full(len(table), "", dtype=object)
        for name, outline in reversed(self.by_column.items()):
            outside[_far_outside(name, numbers(table, [name])[:, 0], **outline)] = name
        return pd.Series(outside, table.index, dtype="str")


def _outline(values: np.ndarray) -> dict[str, Any]:
    step = 10 ** np.floor(np.log10(values[-1] - values[0]) - 0.5)
    low, high = np.floor(values[0] / step) * step, np.ceil(values[-1] / step) * step
    if values[0] > 0 and low <= 0:  # keep the order of magnitude, which tells units apart
        low = 10 ** np.floor(np.log10(values[0]))
    middle = float(f"{values[len(values) // 2]:.1g}")
    low, high = float(f"{low:.12g}"), float(f"{high:.12g}")
    return {"low": low, "middle": middle, "high": high, "whole": bool((values % 1 == 0).all())}


def _far_outside(
    name: str, values: np.ndarray, low: float, middle: float, high: float, whole: bool
) -> np.ndarray:
    span, known = high - low, values[~np.isnan(values)]
    fitted = f"The model was fitted on values from about {low:g} to {high:g}."
    is_far = (values < low - span) | (values > high + span)
    is_impossible = (low >= 0) & (values < 0) & ((values % 1 == 0) | (values < -span / 4))
    is_code = is_far & np.isin(np.abs(values), _CODES)
    if (wrong := values[is_impossible | is_code]).size:
        raise InputError(
            f"'{name}' holds {wrong[0]:g}, which cannot be a measurement. {fitted} If it means "
            "unknown, list it under `missing_codes`; if not, correct it."
        )
    # A count or a test score may really be small, but it is then still a whole number.
    is_small = (values < low / max(_UNIT_FACTOR, (high / low) ** 0.5)) if low > 0 else False
    is_small &= (values >= 0) & ~(whole & (values % 1 == 0) & (low <= 30))
    is_scaled = (is_small & (values > 0)) | (np.abs(values) > _UNIT_FACTOR * max(high, -low, span))
    if is_scaled.sum() > _STRAY_SHARE * len(known) or _has_moved(known, low, middle, high):
        usual = np.median(values[is_scaled] if is_scaled.any() else known)
        raise InputError(
            f"'{name}' seems to be in other units: it holds values of about {usual:.2g}. {fitted} "
            "Convert the column to the units of the first file."
        )
    return is_far | is_scaled | (is_small & (high < 30 * low))


def _has_moved(values: np.ndarray, low: float, middle: float, high: float) -> bool:
    """Whether the typical new person is of another magnitude than the typical fitted one."""
    if len(values) < _FEWEST_FOR_MEDIAN or low < 0 or min(middle, np.median(values)) <= 0:
        return False
    factor = np.exp(abs(np.log(np.median(values) / middle)))
    return factor > (100 if low <= np.median(values) <= high else 3)


def _require_one_unit(name: str, ordered: np.ndarray) -> None:
    """Two units show as two heaps of like width on a log scale, with nothing between them."""
    logs = np.log(ordered[ordered > 0])
    if ordered[0] < 0 or len(logs) < 10:
        return
    split = int(np.diff(logs).argmax()) + 1
    lower, upper = logs[:split], logs[split:]
    gap, step = upper[0] - lower[-1], np.median(upper) - np.median(lower)
    # A heap of one or two values is a detection limit or a code, which the reader asks about.
    is_heap = min(len(np.unique(lower)), len(np.unique(upper))) >= 3
    if is_heap and step > _UNIT_STEP and gap > max(_UNIT_GAP, 3 * lower.std(), 3 * upper.std()):
        raise InputError(
            f"'{name}' seems to mix two units: {len(lower):,} values are near "
            f"{np.exp(np.median(lower)):.1g} and {len(upper):,} are near "
            f"{np.exp(np.median(upper)):.1g}. Convert them to one unit or, if both are real, "
            "analyse the column's logarithm."
        )
