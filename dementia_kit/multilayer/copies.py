"""Attributes that repeat others. The method counts their information twice."""

from collections.abc import Collection, Hashable, Sequence

import numpy as np
import pandas as pd
from pandas.api import types

from dementia_kit.multilayer.columns import unusable_columns
from dementia_kit.stats import roles
from dementia_kit.stats.thinning import evenly

COPY_CORRELATION = 0.9  # Spearman's, in either direction
TOTAL_CORRELATION = 0.99  # with the best weighted sum of the parts
_MOST_PARTS = 30
_LEAST_WEIGHT = 0.03  # of a part, in standard deviations
_FEWEST_ROWS = 20
_ENOUGH_ROWS = 2000

_Copies = dict[Hashable, tuple[str, list[Hashable], float]]


def near_copies(table: pd.DataFrame, columns: Sequence[Hashable]) -> pd.DataFrame:
    """A row per attribute that could be dropped: its `kind`, what it `repeats`, and how closely.

    Of two copies the later one is named, and of a total and its parts the total.

    Parameters
    ----------
    table : DataFrame
        A row for each person.
    columns : list
        The attributes to compare with each other.

    Examples
    --------
    >>> near_copies(table, ["ADAS11", "ADAS13", "MMSE"])  # doctest: +SKIP
    """
    sample = table[list(dict.fromkeys(columns))].iloc[evenly(len(table), _ENOUGH_ROWS)]
    ordered = [name for name, column in sample.items() if getattr(column.dtype, "ordered", False)]
    sample[ordered] = sample[ordered].apply(lambda c: c.cat.codes.where(c.notna()))
    numeric = [name for name in sample if types.is_numeric_dtype(sample[name])]
    # Levels are numbered as they first appear, so that a recoded copy gets the same numbers.
    codes = {name: pd.factorize(sample[name])[0] for name in sample if name not in numeric}
    values = pd.DataFrame({name: codes.get(name, sample[name]) for name in sample}, sample.index)
    values = values.astype(float).where(sample.notna())
    correlations = values.rank().corr(min_periods=_FEWEST_ROWS).abs()

    # Exact copies go first, as they would hide a total; then totals, which resemble their parts.
    found = _pairs(correlations, TOTAL_CORRELATION)
    found |= _totals(values[[name for name in numeric if name not in found]])
    found |= _pairs(correlations.drop(index=list(found), columns=list(found)), COPY_CORRELATION)
    names = ["kind", "repeats", "correlation"]
    return pd.DataFrame.from_dict(found, orient="index", columns=names).rename_axis("attribute")


def copies_outside(
    table: pd.DataFrame,
    used: Sequence[Hashable],
    others: Sequence[Hashable],
    keep: Collection[Hashable | None] = (),
) -> list[Hashable]:
    """Those of `others` that repeat a `used` column, which makes a link circular, or each other.

    A diagnosis or a site is never among them: that a cluster repeats one is worth knowing.

    Parameters
    ----------
    table : DataFrame
        A row for each person.
    used, others : list
        The columns that were clustered, and those to be compared with the clusters.
    keep : list
        Diagnosis and site columns whose names do not say so.

    Examples
    --------
    >>> copies_outside(table, ["ADAS13", "MMSE"], ["ADAS11", "Age", "DX"])  # doctest: +SKIP
    """
    outside = table[list(dict.fromkeys(others))]
    kept = {*keep, *roles.diagnoses(outside), *roles.sites(outside), *unusable_columns(outside)}
    compared = [name for name in outside if name not in kept]
    copies = near_copies(table, [*used, *compared]).index if compared else []
    return [name for name in compared if name in copies]


def _pairs(correlations: pd.DataFrame, threshold: float) -> _Copies:
    names, matrix = correlations.columns, correlations.fillna(0).to_numpy()
    is_kept = np.zeros(len(names), bool)
    found: _Copies = {}
    for position, name in enumerate(names):
        with_kept = matrix[position] * is_kept
        if with_kept.max() >= threshold:
            found[name] = ("copy", [names[with_kept.argmax()]], with_kept.max())
        else:
            is_kept[position] = True
    return found


def _totals(values: pd.DataFrame) -> _Copies:
    values = values.loc[:, values.std() > 0]
    scores = ((values - values.mean()) / values.std()).to_numpy()
    filled = np.nan_to_num(scores)
    products = filled.T @ filled
    is_kept = np.ones(len(products), bool)
    found: _Copies = {}
    for total, name in enumerate(values.columns):
        is_kept[total] = False
        nearest = np.argsort(-np.abs(products[total]), kind="stable")
        nearest = nearest[is_kept[nearest]][: min(_MOST_PARTS, len(values) // 3)]
        weights = np.linalg.lstsq(products[np.ix_(nearest, nearest)], products[total, nearest])[0]
        parts = np.sort(nearest[np.abs(weights) >= _LEAST_WEIGHT])
        weights, correlation = _fit(scores[:, parts], scores[:, total])
        # A part follows from its total too, but only with a weight above 1.
        if correlation >= TOTAL_CORRELATION and np.abs(weights).max() < 1:
            named = values.columns[parts[np.abs(weights) >= _LEAST_WEIGHT]]
            found[name] = ("total", list(named), correlation)
        else:
            is_kept[total] = True
    return found


def _fit(parts: np.ndarray, total: np.ndarray) -> tuple[np.ndarray, float]:
    """Least-squares weights on the complete rows, and the multiple correlation."""
    rows = np.column_stack([parts, total])
    rows = rows[~np.isnan(rows).any(axis=1)]
    if parts.shape[1] < 2 or len(rows) < _FEWEST_ROWS + 2 * parts.shape[1] or not rows[:, -1].std():
        return np.zeros(parts.shape[1]), 0.0
    rows -= rows.mean(axis=0)
    weights = np.linalg.lstsq(rows[:, :-1], rows[:, -1])[0]
    return weights, float((rows[:, :-1] @ weights).std() / rows[:, -1].std())
