"""A table on one scale that, like the clustering, depends only on the order of each column."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy import special

from dementia_kit.multilayer.attributes import UNKNOWN, as_numbers, describe_columns

_FILLING_PASSES = 6


@dataclass(frozen=True)
class NormalScores:
    """A row per person; a column per ordered or binary attribute, and per level of the others."""

    values: np.ndarray  # NaN where unknown; tied people share the mean of their scores
    tie_variance: np.ndarray  # of the scores that they share
    numeric: dict[object, int]  # the position of each attribute's column
    nominal: dict[object, slice]


def normal_scores(table: pd.DataFrame) -> NormalScores:
    """Columns on which everyone is the same are left out."""
    columns: list[np.ndarray] = []
    numeric, nominal = {}, {}
    for name, numbers in _as_numbers(table):
        if len(numbers) == 1:
            numeric[name] = len(columns)
        else:
            nominal[name] = slice(len(columns), len(columns) + len(numbers))
        columns += numbers
    values = np.full((len(table), len(columns)), np.nan, order="F")
    tie_variance = np.zeros_like(values)
    for position, column in enumerate(columns):
        is_known = ~np.isnan(column)
        values[is_known, position], tie_variance[is_known, position] = score(column[is_known])
    return NormalScores(values, tie_variance, numeric, nominal)


def score(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the variance of the normal quantiles at the ranks that each value takes up."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    quantiles, starts = _quantiles(len(values)), counts.cumsum() - counts
    mean = np.add.reduceat(quantiles, starts) / counts
    variance = np.add.reduceat(quantiles**2, starts) / counts - mean**2
    return mean[which], variance.clip(min=0)[which]


def fill_gaps(scores: np.ndarray) -> np.ndarray:
    """Unknown scores from the person's known ones. Left at 0, they would fill a real valley."""
    filled, rows = np.nan_to_num(scores), np.isnan(scores).any(axis=1)
    if rows.any():
        squares, axes = principal_axes(filled)
        kept = squares / (squares + len(filled))
        is_unknown, part = np.isnan(scores[rows]), filled[rows]
        for _ in range(_FILLING_PASSES):
            part = np.where(is_unknown, (part @ axes.T * kept) @ axes, part)
        filled[rows] = part
    return filled


def principal_axes(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sum of squares along each axis, largest first, and a row for each axis."""
    is_wide = points.shape[1] > len(points)
    squares, vectors = np.linalg.eigh(points @ points.T if is_wide else points.T @ points)
    kept = np.flatnonzero(squares >= 1e-10 * squares[-1])[::-1]
    squares, vectors = squares[kept], vectors[:, kept]
    return squares, (points.T @ vectors / np.sqrt(squares + 1e-300) if is_wide else vectors).T


def centred_within(points: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return points - pd.DataFrame(points).groupby(groups).transform("mean").to_numpy()


def is_measured(table: pd.DataFrame) -> np.ndarray:
    """Who has at least a third as many values as the well-measured people have."""
    counts = table.notna().to_numpy().sum(axis=1)
    return 3 * counts >= max(np.quantile(counts, 0.9, method="lower"), 1)


@lru_cache(8)
def _quantiles(n_people: int) -> np.ndarray:
    return special.ndtri((np.arange(n_people) + 0.5) / n_people)


def _as_numbers(table: pd.DataFrame) -> Iterator[tuple[object, list[np.ndarray]]]:
    """In order of name, so that the order of the columns changes nothing."""
    for name, column in sorted(table.items(), key=lambda item: str(item[0]).casefold()):
        if column.dtype.kind not in "biuf" and column.notna().any():
            [attribute] = describe_columns(table, [name])
            if attribute.levels is not None:
                codes = attribute.encode(column)
                codes = np.where(codes == UNKNOWN, np.nan, codes)
                if attribute.is_scaled:
                    column = pd.Series(codes)
                else:
                    levels = range(attribute.n_codes)
                    if len(levels) > 1:
                        yield name, [np.where(np.isnan(codes), np.nan, codes == k) for k in levels]
                    continue
        values = as_numbers(column)
        if np.fmin.reduce(values) < np.fmax.reduce(values):
            yield name, [values]
