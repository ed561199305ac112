"""Values such as 999 that a study uses for unknown. They go by column: 99 is also a real age."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from dementia_kit.reading.names import tidy
from dementia_kit.reading.numbers import read_numbers

_LONG = [
    *(int(digit * length) for digit in "6789" for length in range(3, 9)),
    *(10**length - step for length in range(3, 7) for step in range(2, 6)),
    *[555, 888.8, 999.9, 999.99, 9999.9],
]
_USUAL = {7, 8, 9, 66, 77, 88, 88.8, 95, 96, 97, 98, 99, 99.9, 99.99, *_LONG}
_SMALL_NEGATIVE = range(-9, 0)
_MOST_CODES = 8  # different ones in a column
_FEW_VALUES = 10  # among fewer, a gap says little


def doubt_codes(column: pd.Series, real: Sequence[Any] = ()) -> str | None:
    """A question, if usual codes lie far from the column's other values."""
    values, counts = _tails(column.to_numpy(float))
    is_far = np.zeros(len(values), dtype=bool)
    for _ in range(2):  # a code at one end widens the range, and so hides one at the other
        rest, n = values[~is_far], counts[~is_far]
        is_far[~is_far] = _far_above(rest, n) | _far_above(-rest[::-1], n[::-1])[::-1]
    is_far[~is_far] = _stray_negatives(values[~is_far], counts[~is_far])
    far = values[is_far]
    if len(far) and len(real):
        far = far[~np.isin(far, read_numbers(list(map(tidy, real))).with_point)]
    if not len(far):
        return None
    codes = ", ".join(map(tidy, far.tolist()))
    return (
        f"Column '{column.name}' holds {codes}, far from its other values. If that means unknown, "
        f"list it under `missing_codes`, as in {{{column.name}: [{codes}]}}; if it is real, under "
        "`real_values`."
    )


def _tails(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest different values, where codes lie, and how often each occurs."""
    cells = np.sort(cells)
    low, high = 0, cells.searchsorted(np.nan)
    found: set[float] = set()
    while low < high and len(found) < 4 * _MOST_CODES:
        found |= {cells[low], cells[high - 1]}
        low, high = cells.searchsorted(cells[low], "right"), cells.searchsorted(cells[high - 1])
    values = np.array(sorted(found))
    return values, cells.searchsorted(values, "right") - cells.searchsorted(values)


def _far_above(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The usual codes above the lowest wide gap among the top values."""
    is_far = np.zeros(len(values), dtype=bool)
    for place in range(max(0, len(values) - _MOST_CODES), len(values)):
        value = values[place]
        if value not in _USUAL:
            continue
        top, n_below = values[place - 1] if place else 0, counts[:place].sum()
        gap, spread = value - top, top - values[0]
        if is_far.any():
            is_far[place] = True
        elif place < 2 and n_below < _FEW_VALUES:
            is_far[place] = (
                abs(value - 999) < 5 or value >= 9999 or (place and value > 3 * abs(top) > 30)
            )
            is_far[place] &= value > 2 * abs(top) and counts.sum() < _FEW_VALUES
        elif n_below < _FEW_VALUES:
            is_far[place] = gap > max(1.5 * spread, abs(top), 4) and (value > 9 or n_below > 3)
        else:  # a code that recurs stands out at a smaller distance
            recurs = counts[place] >= max(3, 2 * counts[place - 1])
            is_far[place] = gap >= 4 and gap > (0.3 if recurs else 1.5) * spread
    return is_far


def _stray_negatives(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Whole negatives among values that are otherwise never negative."""
    is_negative = values < 0
    negatives, n_zeros = values[is_negative], counts[values == 0].sum()
    if not len(negatives) or not np.isin(negatives, _SMALL_NEGATIVE).all() or is_negative.all():
        return np.zeros(len(values), dtype=bool)
    others = values[~is_negative]
    # A difference of scores runs on through 0, and a column of -1 and 1 is a contrast.
    runs_on = n_zeros > 0 and -negatives[0] == len(negatives) and not (others % 1).any()
    runs_on = runs_on and counts[is_negative].max() < max(3, 2 * n_zeros)
    is_signed = others[-1] <= -2 * negatives[-1] and negatives[-1] == -1
    is_few = counts.sum() < _FEW_VALUES and others[0] <= -negatives[0]
    return is_negative & (not (runs_on or is_signed or is_few))
