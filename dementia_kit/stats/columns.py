"""Columns of a table as arrays: numbers, who is a control, and coded covariates."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from dementia_kit.errors import InputError, require_known
from dementia_kit.reading.columns import label_key

# For each covariate, its categories with the reference first, or None if it is a number.
Coding = dict[str, list[str] | None]


def as_table(table: Any) -> pd.DataFrame:
    if issparse(table):
        raise InputError("Sparse input is not supported. Give a data frame.")
    return pd.DataFrame(table)


def column(table: pd.DataFrame, name: str) -> pd.Series:
    if name not in table.columns:
        require_known("column", [name], table.columns)
    values = table[name]
    if isinstance(values, pd.DataFrame):
        raise InputError(f"Two columns are called '{name}'. Rename one of them.")
    return values


def numbers(table: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    """The named columns side by side, NaN where a value is missing."""
    values = np.empty((len(table), len(names)))
    for position, name in enumerate(names):
        series = column(table, name)
        try:
            values[:, position] = series.to_numpy(dtype=float, na_value=np.nan)
        except (TypeError, ValueError):
            raise InputError(f"'{name}' must hold numbers, but it holds text.") from None
        if np.isinf(values[:, position]).any():
            raise InputError(f"'{name}' holds an infinite value. Correct it or leave it empty.")
    return values


def control_mask(table: pd.DataFrame, is_control: Any) -> np.ndarray:
    """True or False for each row. A Series is matched to the table by its index."""
    if isinstance(is_control, pd.Series):
        if not is_control.index.equals(table.index):
            if not is_control.index.is_unique or not table.index.isin(is_control.index).all():
                raise InputError("`is_control` must be indexed by the same people as the table.")
            is_control = is_control.reindex(table.index)
        if is_control.dtype == "boolean":  # a missing diagnosis compares as missing, not as False
            is_control = is_control.fillna(False)
    mask = np.asarray(is_control)
    if mask.shape != (len(table),) or not pd.Series(mask).isin([True, False, 0, 1]).all():
        raise InputError(
            "`is_control` needs True or False for each row, as in table['diagnosis'] == 'HC'."
        )
    return mask.astype(bool)


def spelling(value: object) -> str:
    """A category as text. A site coded 3 is the same when a gap turns its column into floats."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def categories(series: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's position among the sorted categories (-1 if missing), and those categories."""
    codes, values = pd.factorize(series)
    spelt = [spelling(value) for value in values]
    distinct = sorted({label_key(name): name for name in sorted(spelt)[::-1]}.values())
    position = {label_key(name): index for index, name in enumerate(distinct)}
    return np.array([*(position[label_key(name)] for name in spelt), -1])[codes], distinct


def positions(labels: pd.Series, known: Sequence[str]) -> np.ndarray:
    """Each label's place among the known ones, or -1."""
    codes, names = categories(labels)
    place = {label_key(name): position for position, name in enumerate(known)}
    return np.array([*(place.get(label_key(name), -1) for name in names), -1])[codes]


def is_known(table: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    """Mask of the rows that have a value in every named column."""
    known = np.ones(len(table), dtype=bool)
    for name in names:
        known &= column(table, name).notna().to_numpy()
    return known


def learn_coding(
    table: pd.DataFrame, covariates: Sequence[str], nominal: Sequence[str] = ()
) -> Coding:
    return {
        name: None
        if name not in nominal and pd.api.types.is_numeric_dtype(column(table, name))
        else categories(column(table, name))[1]
        for name in covariates
    }


def coded(table: pd.DataFrame, coding: Coding) -> dict[str, np.ndarray]:
    """A term for each number, and a 0/1 term for each category but the first. No row has gaps."""
    terms = {}
    for name, levels in coding.items():
        if levels is None:
            terms[name] = numbers(table, [name])[:, 0]
            continue
        labels = column(table, name)
        codes = positions(labels, levels)
        if unseen := categories(labels[codes < 0])[1]:
            raise InputError(
                f"No control had {name} '{unseen[0]}', so markers cannot be adjusted for it. "
                f"Fit with controls who have it, or leave those people out. "
                f"The controls had: {', '.join(levels[:12])}{', …' if len(levels) > 12 else '.'}"
            )
        for index, level in enumerate(levels[1:], start=1):
            terms[f"{name}: {level}"] = (codes == index).astype(float)
    return terms
