"""Keep rows by simple conditions. A condition is matched against a few forms, and never run."""

import operator
import re
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from dementia_kit.errors import InputError, require_known
from dementia_kit.reading.columns import label_key
from dementia_kit.reading.dates import holds_dates, read_dates
from dementia_kit.reading.identifiers import why_identifying
from dementia_kit.reading.names import tidy

_COMPARISONS = {
    **dict.fromkeys(["<=", "≤"], operator.le),
    **dict.fromkeys([">=", "≥"], operator.ge),
    "<": operator.lt,
    ">": operator.gt,
}
_CONDITION = re.compile(r"(<=|>=|[<>≤≥]|!=|not |==?|) ?(.*)", re.IGNORECASE)


def meets(column: pd.Series, conditions: Any, date_order: str | None = None) -> np.ndarray:
    """A row needs one of the plain values, if there are any, and all of the other conditions."""
    labels = set() if is_numeric_dtype(column) else set(map(label_key, column.dropna().unique()))
    any_of, all_of = [], []
    for condition in map(tidy, np.ravel(np.array(conditions, dtype=object))):
        sign, value = _CONDITION.findall(condition)[0]
        if label_key(condition) in labels:  # such as the age band "<65", or "not AD"
            sign, value = "", condition
        if sign in _COMPARISONS:
            ranks, limit = _comparable(column, value, date_order)
            all_of.append(_COMPARISONS[sign](ranks, limit).to_numpy(bool))
            continue
        if value.lower() in ("known", "missing") and label_key(value) not in labels:
            is_it, is_known = column.notna() == (value.lower() == "known"), True
        else:
            is_it, is_known = _equals(column, value, labels), column.notna()
        if sign.lower() in ("!=", "not "):
            all_of.append((~is_it & is_known).to_numpy(bool))
        else:
            any_of.append(is_it.to_numpy(bool))
    if not any_of + all_of:
        raise InputError(f"The condition on '{column.name}' is empty.")
    return np.all([*all_of, *([np.any(any_of, axis=0)] if any_of else [])], axis=0)


def _equals(column: pd.Series, value: str, labels: set[str]) -> pd.Series:
    if is_numeric_dtype(column):
        return column == _number(column, value)
    if label_key(value) not in labels:
        if column.dtype != "category" or why_identifying(column):
            raise InputError(f"A value in the condition on '{column.name}' is not in that column.")
        require_known(f"{column.name} label", [value], column.cat.categories)
    return column.isin([it for it in column.dropna().unique() if label_key(it) == label_key(value)])


def _comparable(column: pd.Series, value: str, date_order: str | None) -> tuple[pd.Series, Any]:
    if holds_dates(column) and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        return read_dates(column, date_order), read_dates(pd.Series([value], name="keep")).iloc[0]
    if is_numeric_dtype(column):
        return column, _number(column, value)
    if column.dtype == "category" and column.cat.ordered:
        levels = list(map(label_key, column.cat.categories))
        if label_key(value) not in levels:
            require_known(f"{column.name} label", [value], column.cat.categories)
        return column.cat.codes.where(column.notna()), levels.index(label_key(value))
    if column.dtype == "category" and column.cat.categories.str.fullmatch(r"-?[\d.]+").all():
        return column.astype(float), _number(column, value)
    raise InputError(
        f"'{column.name}' cannot be compared with < or >. That needs numbers, labels that are "
        "`ordered`, or dates with a limit written as 2020-12-31."
    )


def _number(column: pd.Series, value: str) -> float:
    if not re.fullmatch(r"[-+]?\d*\.?\d+([eE][-+]?\d+)?", value):
        raise InputError(
            f"'{column.name}' holds numbers, so its condition must be such as 1, \">= 65\", "
            f'[">= 0.5", "< 2"] or known, and not \'{value[:40]}\'.'
        )
    return float(value)
