"""The reweighted minimum covariance determinant (MCD), found without a seed."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtr, chdtri

from dementia_kit.dichotomy.subset_search import descend
from dementia_kit.errors import InputError

KEPT_SHARE = 0.975  # reweighting keeps those inside this quantile of the chi-squared distribution
ENUMERATED = 15  # up to this many rows, every subset is tried
STARTS_PER_COLUMN = 100
PART_ROWS, PARTS = 250, 4  # in a table larger than these parts, starts are tried on the parts first
FINALISTS_PER_COLUMN = 4  # from each part


class FlatDataError(InputError):
    """Half of the rows share one value, or lie on one line or plane."""


@dataclass(frozen=True)
class RobustCovariance:
    location: np.ndarray
    covariance: np.ndarray
    raw_support: np.ndarray  # mask of the h rows whose covariance has the least determinant
    support: np.ndarray  # mask of the rows kept by reweighting


def robust_covariance(array: ArrayLike, *, most_starts: int | None = None) -> RobustCovariance:
    """Centre and covariance of the bulk of the rows, the same in any row order and any unit.

    The search has 100 starts for each column.

    Parameters
    ----------
    array : a row a person, with no missing value.
    most_starts : fewer starts, which trades thoroughness for time.

    Examples
    --------
    >>> robust_covariance([1, 2, 3, 4, 5, 6, 7, 8, 9, 100]).location
    array([5.])
    """
    data = np.asarray(array, dtype=float)
    data = data[:, None] if data.ndim == 1 else data
    if data.ndim != 2 or not data.size or not np.isfinite(data).all():
        raise InputError("The MCD needs a table of numbers with no missing or infinite value.")
    n, p = data.shape
    if n < p + 2:
        raise InputError(f"The MCD of {p} columns needs at least {p + 2} rows; there are {n}.")
    h = (n + p + 1) // 2

    centred = data - np.sort(data, axis=0)[n // 2]
    scale = np.sort(np.abs(centred), axis=0)[h - 1]
    if not scale.all():
        raise FlatDataError(f"Over half of the rows share one value in column {scale.argmin()}.")
    # Rounded and sorted, the search sees the same bits whatever the units and the order were.
    standard = np.round(centred / scale, 9)
    order = np.lexsort(standard.T)
    standard = standard[order]

    n_starts = min(STARTS_PER_COLUMN * p, most_starts or STARTS_PER_COLUMN * p)
    subset = _shortest_run(standard[:, 0], h) if p == 1 else _best_subsets(standard, h, n_starts)[0]
    location, covariance = _consistent_moments(standard[subset], h / n)
    offsets = standard - location
    distances = (offsets @ np.linalg.inv(covariance) * offsets).sum(axis=1)
    kept = distances < chdtri(p, 1 - KEPT_SHARE)

    raw_support, support = np.zeros((2, n), dtype=bool)
    raw_support[order[subset]] = support[order[kept]] = True
    location, covariance = _consistent_moments(data[order[kept]] / scale, KEPT_SHARE)
    return RobustCovariance(
        location * scale, covariance * np.outer(scale, scale), raw_support, support
    )


def _consistent_moments(rows: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
    """Moments of the central `share` of a sample, widened to be right for normal data."""
    n, p = rows.shape
    mean = rows.mean(axis=0)
    covariance = (rows - mean).T @ (rows - mean) / n
    if np.linalg.eigvalsh(covariance)[0] < 1e-10:
        raise FlatDataError("Over half of the rows lie on one line or plane.")
    return mean, covariance * share / chdtr(p + 2, chdtri(p, 1 - share))


def _shortest_run(ascending: np.ndarray, h: int) -> np.ndarray:
    """In one dimension the best subset is a run of neighbours, so the search is exact."""
    # Every run holds the middle value. Summing outwards from it keeps far outliers out of the sums.
    middle = len(ascending) - h
    powers = np.stack([ascending, ascending**2])
    below = np.cumsum(np.c_[powers[:, :middle], [0, 0]][:, ::-1], axis=1)[:, ::-1]
    above = np.cumsum(powers[:, middle:], axis=1)[:, h - middle - 1 :]
    sums, squares = below + above
    return np.argmin(squares - sums**2 / h) + np.arange(h)


def _best_subsets(rows: np.ndarray, h: int, n_starts: int) -> np.ndarray:
    """Subsets of h rows that no exchange improves, the best first."""
    n, p = rows.shape
    scatter = np.random.default_rng(0)  # a fixed pattern of starts, the same on every call
    if n <= ENUMERATED:
        starts = np.array(list(combinations(range(n), h)))
    elif n <= PART_ROWS * PARTS:
        draws = scatter.integers(n - p, size=(n_starts, p + 1))
        starts = np.sort(draws, axis=1) + np.arange(p + 1)
    else:
        parts = np.linspace(0, n - 1, PART_ROWS * PARTS).astype(np.int64).reshape(-1, PARTS).T
        half = (PART_ROWS + p + 1) // 2
        finalists = [part[_best_subsets(rows[part], half, n_starts)] for part in parts]
        starts = np.concatenate([best[: FINALISTS_PER_COLUMN * p] for best in finalists])
    subsets = np.empty((len(starts), h), dtype=np.int64)
    log_dets = np.full(len(starts), np.inf)
    keys = scatter.integers(1, 2**62 // n, size=n)
    workspace = np.zeros(8191, dtype=np.int64), np.empty((p, n)), np.empty(n), np.arange(n)
    descend(np.ascontiguousarray(rows.T), starts, keys, *workspace, subsets, log_dets)
    return subsets[np.argsort(log_dets, kind="stable")[: np.isfinite(log_dets).sum()]]
