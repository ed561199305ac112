"""Clustering related variability (CRV), and the merging of clusters that lowers it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dementia_kit.errors import InputError
from dementia_kit.multilayer.kernels.merge_search import advance, start_search
from dementia_kit.stats.matching import ALONE
from dementia_kit.stats.workers import Workers

_ROUNDS_BETWEEN_INTERRUPTS = 500


@dataclass(frozen=True)
class Merging:
    """`labels`: 0 is the largest cluster and −1 is alone.

    `merges`: a row per step, with the two clusters (`first` and `second`, each named by one of its
    rows, and the result by `first`), the `size` of the result, and the smallest DIFF of any layer.
    """

    labels: np.ndarray
    merges: pd.DataFrame


def crv(est: ArrayLike, members: Sequence[int]) -> float:
    """Squared deviations of the members' rows from their mean inside and outside the cluster.

    Parameters
    ----------
    est : square array
        One layer's example similarity table.
    members : sequence of int
        The row positions of the cluster's people.

    Examples
    --------
    >>> est = [[1.0, 0.8, 0.1], [0.8, 1.0, 0.1], [0.1, 0.1, 1.0]]
    >>> round(crv(est, [0, 1]), 2)
    0.04
    """
    table = _as_est(est)
    positions = np.asarray(list(members))
    if positions.dtype.kind not in "iu" or not np.isin(positions, np.arange(len(table))).all():
        raise InputError(f"`members` must be row positions from 0 to {len(table) - 1}.")
    inside = np.isin(np.arange(len(table)), positions)
    parts = [table[np.ix_(inside, side)] for side in (inside, ~inside) if side.any()]
    return float(sum(((part - part.mean(axis=1, keepdims=True)) ** 2).sum() for part in parts))


def merge_clusters(ests: Sequence[ArrayLike]) -> Merging:
    """Merge the pair whose smallest DIFF over the layers is largest, while that is positive.

    Of tied pairs, the one holding the earliest row goes first, with its earliest partner.

    Parameters
    ----------
    ests : list of square arrays
        An example similarity table for each layer, with the same people in the same order.

    Examples
    --------
    >>> est = [[1.0, 0.8, 0.1], [0.8, 1.0, 0.1], [0.1, 0.1, 1.0]]
    >>> merge_clusters([est]).labels.tolist()
    [0, 0, -1]
    """
    tables = [_as_est(est) for est in ests]
    if len({table.shape for table in tables}) != 1:
        raise InputError("Give a list with one EST for each layer, all of the same size.")
    workers = Workers(show_progress=len(tables[0]) > 1000)  # or compiling would show a bar
    return merge_layers(np.ascontiguousarray(np.stack(tables)), np.ones(len(tables)), workers)


def merge_layers(similarity: np.ndarray, scale: np.ndarray, workers: Workers) -> Merging:
    """`merge_clusters` for a stack of counts, which times `scale` are the ESTs."""
    n = similarity.shape[1]
    search = start_search(similarity, scale)
    history = np.empty((n, 4))
    n_merges, done = 0, False
    with workers.progress("Merging", n - 1) as bar:
        while not done:
            n_merges, done = advance(search, history, n_merges, _ROUNDS_BETWEEN_INTERRUPTS)
            bar.update(n_merges - bar.n)
    first, second, size = history[:n_merges, :3].T.astype(np.int64)
    merges = pd.DataFrame(
        {"first": first, "second": second, "size": size, "diff": history[:n_merges, 3]},
        index=pd.RangeIndex(1, n_merges + 1, name="step"),
    )
    return Merging(labels_after(merges, n), merges)


def labels_after(merges: pd.DataFrame, n_people: int) -> np.ndarray:
    """The labels once these merges, which may be only the first few, have been made."""
    groups = np.arange(n_people)
    for first, second in zip(merges["first"][::-1], merges["second"][::-1], strict=True):
        groups[second] = groups[first]
    return label_by_size(groups)


def label_by_size(groups: np.ndarray) -> np.ndarray:
    """Number groups from the largest down, ties by earliest row. Lone rows and −1 are alone."""
    names, earliest, which, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    sizes[names == ALONE] = 1
    ranks = np.lexsort((earliest, -sizes)).argsort()
    return np.where(sizes > 1, ranks, ALONE)[which]


def without_small(labels: np.ndarray, fewest: int) -> np.ndarray:
    return np.where(np.bincount(labels + 1)[labels + 1] >= fewest, labels, ALONE)


def _as_est(est: ArrayLike) -> np.ndarray:
    table = np.asarray(est, float)
    if table.ndim != 2 or table.shape[0] != table.shape[1] or table.size == 0:
        raise InputError(
            "An EST is a square table, and `merge_clusters` takes a list of them. "
            f"This one has the shape {table.shape}."
        )
    if not np.isfinite(table).all() or not np.allclose(table, table.T, rtol=0, atol=1e-9):
        raise InputError("An EST must be symmetric, with no missing or infinite value.")
    return table
