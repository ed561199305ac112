"""Values such as 999 that a study uses for unknown. They go by column: 99 is also a real age."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dementia_kit.errors import InputError
from dementia_kit.reading.names import match_names, tidy

_NINES = [88, 88.8, 95, 96, 97, 98, 99, 99.9, 777, 888, 888.8, 995, 996, 997, 998, 999, 999.9]
_LONG_NINES = [7777, 8888, 9998, 9999, 88888, 99999, 999999]
_USUAL = np.array([9, -4, -7, -8, -9, *np.outer([1, -1], _NINES + _LONG_NINES).flat])
_FEWEST_VALUES = 10  # with fewer, nothing can be called far from the rest


def codes_by_column(given: Mapping[str, Any], columns: Sequence[Any]) -> dict[str, list[Any]]:
    """The setting `missing_codes`, with the file's spelling of names and a list for each."""
    if not isinstance(given, Mapping):
        raise InputError(
            '`missing_codes` goes by column, such as {"MMSE": [88, 99]}, or {"*": [-999]} for all.'
        )
    names = match_names("column", given, [*columns, "*"])
    lists = [np.ravel(np.array(codes, dtype=object)).tolist() for codes in given.values()]
    return dict(zip(names, lists, strict=True))


def doubt_codes(table: pd.DataFrame) -> list[str]:
    """A sentence for each column in which a usual code lies far from all the other values."""
    doubts = []
    for name, column in table.select_dtypes("number").items():
        values = np.unique(column.to_numpy(float))
        values = values[~np.isnan(values)]
        is_usual = np.isin(values, _USUAL) | (values == -1)
        rest = values[~is_usual]
        if len(rest) < 2 or not is_usual.any() or column.isin(rest).sum() < _FEWEST_VALUES:
            continue
        reach = 1.5 * np.ptp(rest)
        # A difference of scores that reaches 0 may well reach -1.
        is_only_negative = np.where(values == -1, rest.min() > 0, (values < 0) & (rest.min() >= 0))
        is_far = is_only_negative | (values > rest.max() + reach)
        is_far |= values < min(0, rest.min() - reach)
        if is_far.any():
            codes = ", ".join(map(tidy, values[is_far].tolist()))
            doubts.append(
                f"Column '{name}' holds {codes}, far from its other values. If that means unknown, "
                f"set `missing_codes` to {{{name}: [{codes}]}}; if it is real, to {{{name}: []}}."
            )
    return doubts
