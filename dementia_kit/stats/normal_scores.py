"""A table on one scale that, like the clustering, depends only on the order of each column."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from dementia_kit.multilayer.attributes import UNKNOWN, describe_columns

_FILLING_PASSES = 6


@dataclass(frozen=True)
class NormalScores:
    """A row per person; a column per numeric or binary attribute, and per level of the others."""

    values: np.ndarray  # NaN where unknown; tied people share the mean of their scores
    tie_variance: np.ndarray  # of the scores that they share
    numeric: dict[object, int]  # the position of each attribute's column
    nominal: dict[object, slice]

    def filled(self) -> np.ndarray:
        """Unknown scores from the person's known ones. Left at 0, they would fill a real valley."""
        is_unknown, filled = np.isnan(self.values), np.nan_to_num(self.values)
        if is_unknown.any():
            squares, axes = principal_axes(filled)
            kept = squares / (squares + len(filled))
            for _ in range(_FILLING_PASSES):
                filled = np.where(is_unknown, (filled @ axes.T * kept) @ axes, filled)
        return filled


def normal_scores(table: pd.DataFrame) -> NormalScores:
    """Columns on which everyone is the same are left out."""
    columns: list[np.ndarray] = []
    numeric, nominal = {}, {}
    for attribute in describe_columns(table, list(table.columns[table.notna().any()])):
        name = attribute.name
        if attribute.n_codes < 2:
            continue
        if attribute.levels is None:
            numeric[name] = len(columns)
            columns.append(table[name].to_numpy(float, na_value=np.nan))
            continue
        codes = attribute.encode(table[name])
        if attribute.n_codes == 2:  # a column for each level would count the same thing twice
            numeric[name], levels = len(columns), range(1)
        else:
            levels = range(attribute.n_codes)
            nominal[name] = slice(len(columns), len(columns) + len(levels))
        columns += [np.where(codes == UNKNOWN, np.nan, codes == level) for level in levels]
    values = np.full((len(table), len(columns)), np.nan)
    tie_variance = np.zeros_like(values)
    for position, column in enumerate(columns):
        is_known = ~np.isnan(column)
        values[is_known, position], tie_variance[is_known, position] = score(column[is_known])
    return NormalScores(values, tie_variance, numeric, nominal)


def score(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the variance of the normal quantiles at the ranks that each value takes up."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    quantiles = special.ndtri((np.arange(len(values)) + 0.5) / len(values))
    starts = counts.cumsum() - counts
    mean = np.add.reduceat(quantiles, starts) / counts
    variance = np.add.reduceat(quantiles**2, starts) / counts - mean**2
    return mean[which], variance.clip(min=0)[which]


def principal_axes(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sum of squares along each axis, largest first, and a row for each axis."""
    is_wide = points.shape[1] > len(points)
    squares, vectors = np.linalg.eigh(points @ points.T if is_wide else points.T @ points)
    kept = np.flatnonzero(squares >= 1e-10 * squares[-1])[::-1]
    squares, vectors = squares[kept], vectors[:, kept]
    return squares, (points.T @ vectors / np.sqrt(squares + 1e-300) if is_wide else vectors).T


def is_measured(table: pd.DataFrame) -> np.ndarray:
    """Who has at least a third as many values as the well-measured people have."""
    counts = table.notna().to_numpy().sum(axis=1)
    return 3 * counts >= max(np.quantile(counts, 0.9, method="lower"), 1)
