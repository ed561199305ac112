"""Estimates with their intervals, as a page prints them."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from dementia_kit.report import wording


def with_intervals(table: pd.DataFrame, columns: Mapping[str, str | Sequence[str]]) -> pd.DataFrame:
    """Chosen columns of a table of numbers, for the `shown` of `Report.table`.

    Parameters
    ----------
    table : the numbers.
    columns : {heading: a column, or an estimate's column and those of its interval's ends}.
        Under a heading with "%", shares are printed as percentages.

    Examples
    --------
    >>> found = pd.DataFrame({"r": [0.314], "low": [0.1], "high": [0.5]})
    >>> with_intervals(found, {"r (95% CI)": ["r", "low", "high"]}).iloc[0, 0]
    '0.31 (0.10 to 0.50)'
    """
    shown = pd.DataFrame(index=table.index)
    for heading, names in columns.items():
        if isinstance(names, str):
            shown[heading] = table[names]
            continue
        scale, decimals = (100, 1) if "%" in heading.replace("95%", "") else (1, 2)
        rows = scale * table[list(names)].to_numpy(float)
        shown[heading] = [with_interval(*row, decimals=decimals) for row in rows]
    return shown


def with_interval(
    value: float, low: float = np.nan, high: float = np.nan, *, decimals: int = 2
) -> str:
    text = wording.with_interval((value, low, high), f"{{:z.{decimals}f}}".format)
    return text.replace("-", "−")
