"""Turning columns into small whole-number codes, which are all that the rules see."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from dementia_kit.errors import InputError, require_known
from dementia_kit.multilayer.kernels.cuts import find_cuts

UNKNOWN = 255


@dataclass(frozen=True)
class Attribute:
    """One column: cut into bins at `cuts` if numeric, or else matched against `levels`."""

    name: Any
    cuts: tuple[float, ...] = ()
    levels: tuple[str, ...] | None = None
    ordered: bool = False  # whether the levels are the steps of a scale, from its lowest

    @property
    def is_nominal(self) -> bool:
        return self.levels is not None and not self.ordered

    @property
    def is_scaled(self) -> bool:
        """Whether its codes have an order, as those of any two labels do."""
        return not self.is_nominal or self.n_codes == 2

    @property
    def n_codes(self) -> int:
        return len(self.cuts) + 1 if self.levels is None else len(self.levels)

    def encode(self, column: pd.Series) -> np.ndarray:
        if self.levels is not None:
            positions, labels = _as_text(column)
            codes = {level: code for code, level in enumerate(self.levels)}
            return np.array([*(codes.get(label, UNKNOWN) for label in labels), UNKNOWN])[positions]
        values = as_numbers(column)
        return np.where(np.isnan(values), UNKNOWN, np.searchsorted(self.cuts, values))

    def describe(self, first: int, end: int) -> str:
        """The test that the code lies from `first` up to, but not at, `end`."""
        if self.levels is not None:
            return f"{self.name} is {' or '.join(self.levels[first:end])}"
        if end == self.n_codes:
            return f"{self.name} > {self.cuts[first - 1]:g}" if first else f"{self.name} is known"
        above = f"{self.cuts[first - 1]:g} < " if first else ""
        return f"{above}{self.name} ≤ {self.cuts[end - 1]:g}"


def describe_columns(table: pd.DataFrame, columns: Sequence[Hashable]) -> list[Attribute]:
    """In order of name, so that the order in which columns are listed changes nothing."""
    require_columns(table, columns)
    return [_describe(table[name]) for name in sorted(columns, key=lambda c: str(c).casefold())]


def encode(table: pd.DataFrame, attributes: Sequence[Attribute]) -> np.ndarray:
    """Codes with a row per person and a column per attribute."""
    require_columns(table, [attribute.name for attribute in attributes])
    codes = np.empty((len(table), len(attributes)), np.uint8)
    for position, attribute in enumerate(attributes):
        codes[:, position] = attribute.encode(table[attribute.name])
    return codes


def canonical_order(codes: np.ndarray) -> np.ndarray:
    """Row positions sorted by content, which is what makes results independent of row order."""
    rows = np.ascontiguousarray(codes).view(f"V{codes.shape[1]}").ravel()
    return np.argsort(rows, kind="stable")


def require_columns(table: pd.DataFrame, columns: Sequence[Hashable]) -> None:
    require_known("column", [name for name in columns if name not in table], table.columns)
    repeated = set(table.columns[table.columns.duplicated()]).intersection(columns)
    if repeated:
        raise InputError(f"The table has two columns called '{repeated.pop()}'. Rename one.")


def _describe(column: pd.Series) -> Attribute:
    if pd.isna(column.array).all():
        raise InputError(f"Column '{column.name}' is empty. Leave it out of the layers.")
    if column.dtype.kind in "mM":
        raise InputError(
            f"Column '{column.name}' holds dates or times. Leave it out, or turn it into a number."
        )
    if getattr(column.dtype, "ordered", False) and column.nunique() > 1:
        steps = _as_text(pd.Series(column.cat.categories))[1]
        if len(steps) >= UNKNOWN:
            raise InputError(f"Column '{column.name}' has too many ordered labels. Give numbers.")
        return Attribute(column.name, levels=tuple(steps), ordered=True)
    if _holds_numbers(column):
        values = as_numbers(column)
        return Attribute(column.name, tuple(find_cuts(np.sort(values[~np.isnan(values)])).tolist()))
    # A level seen once makes nobody alike, and may well be an identifier.
    positions, labels = _as_text(column)
    counts = Counter(np.array(labels, object)[positions[positions >= 0]])
    levels = [level for level in counts if counts[level] > 1]
    levels.sort(key=lambda level: (-counts[level], level.casefold(), level))
    return Attribute(column.name, levels=tuple(levels[: UNKNOWN - 1]))


def _holds_numbers(column: pd.Series) -> bool:
    if column.dtype != object:
        return types.is_numeric_dtype(column)
    is_text = column.isin([v for v in column.dropna().unique() if not isinstance(v, Number)])
    if 0 < is_text.sum() < column.count():
        raise InputError(
            f"Column '{column.name}' mixes numbers with text, first in row {is_text.argmax() + 1}. "
            "Correct it, or give the column the type 'category'."
        )
    return not is_text.any()


def as_numbers(column: pd.Series) -> np.ndarray:
    try:
        is_plain = column.dtype == float  # for which a search for gaps to convert would be wasted
        values = np.asarray(column.values) if is_plain else column.to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"Column '{column.name}' should hold numbers, but holds text.") from error
    if np.isinf(values).any():
        row = int(np.isinf(values).argmax()) + 1
        raise InputError(
            f"Column '{column.name}' has an infinite value in row {row}. Correct it or empty it."
        )
    return values


def _as_text(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's position, or −1, in a list of labels, which read the same for 2, 2.0 and "2"."""
    positions, values = pd.factorize(column)
    return positions, [str(int(v) if isinstance(v, float) and v % 1 == 0 else v) for v in values]
