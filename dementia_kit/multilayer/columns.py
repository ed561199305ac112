"""Which columns describe people, and which only identify them and must never be printed."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api import types

from dementia_kit.multilayer.attributes import Attribute, describe_columns, encode
from dementia_kit.reading.identifiers import NAMED, TEXT, is_named_like_a_key, why_identifying
from dementia_kit.report.privacy import SMALLEST_GROUP

_LONGEST_LABEL = 60  # characters


def unusable_columns(table: pd.DataFrame) -> dict[Hashable, str]:
    """The columns that say nothing about what people are like, each with the reason."""
    return {name: why for name, column in table.items() if (why := _why_unusable(column))}


def printable_attributes(table: pd.DataFrame, columns: Sequence[Hashable]) -> list[Attribute]:
    """The usable ones among `columns`, in that order, without their rare levels."""
    unusable = unusable_columns(table[list(dict.fromkeys(columns))])
    usable = [name for name in dict.fromkeys(columns) if name not in unusable]
    by_name = {attribute.name: attribute for attribute in describe_columns(table, usable)}
    return [_without_rare_levels(by_name[name], table) for name in usable]


def _without_rare_levels(attribute: Attribute, table: pd.DataFrame) -> Attribute:
    if attribute.levels is None or attribute.ordered:
        return attribute
    counts = np.bincount(encode(table, [attribute])[:, 0], minlength=attribute.n_codes)
    common = [
        level for level, n in zip(attribute.levels, counts, strict=False) if n >= SMALLEST_GROUP
    ]
    return replace(attribute, levels=tuple(common))


def _why_unusable(column: pd.Series) -> str | None:
    if column.nunique() < 2:
        return "empty or constant"
    if column.count() < SMALLEST_GROUP:
        return "nearly empty"
    if (why := why_identifying(column)) or types.is_numeric_dtype(column):
        return why
    # In a table of visits a person's name comes often enough to pass for a label.
    if is_named_like_a_key(column.name):
        return NAMED
    counts = column.value_counts()
    is_mostly_rare = counts[counts < SMALLEST_GROUP].sum() > counts.sum() / 2
    is_long = counts.index.astype(str).str.len().max() > _LONGEST_LABEL
    return TEXT if is_mostly_rare or is_long else None
