"""One measure of how ill each person is, from several."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dementia_kit.stats.columns import numbers
from dementia_kit.stats.normal_scores import score

_PASSES = 15
_LEAST_NOISE = 0.15  # of a measure's variance; or two near copies would pass for the truth


def severity_index(table: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """The one factor that the columns' normal scores share, rising with the first column.

    It is NaN for someone who has none of them.
    """
    values = numbers(table, columns)
    is_known = ~np.isnan(values)
    scores = np.zeros_like(values)
    for k, known in enumerate(is_known.T):
        if known.any() and np.ptp(values[known, k]):
            own = score(values[known, k])[0]
            scores[known, k] = own / own.std()
    present = is_known.astype(float)
    shared = scores.T @ scores / np.maximum(present.T @ present, 1)
    noise = np.full(len(columns), 0.5)
    for _ in range(_PASSES):  # principal axis factoring
        np.fill_diagonal(shared, (1 - noise) * scores.any(axis=0))
        sizes, axes = np.linalg.eigh(shared)
        loadings = axes[:, -1] * np.sqrt(max(sizes[-1], 0))
        noise = np.clip(1 - loadings**2, _LEAST_NOISE, 0.999)
    weights = loadings / noise * (-1 if loadings[0] < 0 else 1)
    index = scores @ weights / (1 + present @ (loadings * loadings / noise))
    return np.where(is_known.any(axis=1), index, np.nan)
