"""Each site's shift and scale, shrunk across columns (Johnson, Li and Rabinovic 2007)."""

import numpy as np

_TOLERANCE, _MOST_PASSES = 1e-8, 1000


def shift_and_scale(scores: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For one site's standardised `scores`, whose gaps have no weight. NaN for an empty column."""
    n = weights.sum(axis=0)
    shift, scale = np.full(len(n), np.nan), np.full(len(n), np.nan)
    has = n > 0
    n, weights, scores = n[has], weights[:, has], np.nan_to_num(scores[:, has])
    mean = (weights * scores).sum(axis=0) / n
    squares = (weights * (scores - mean) ** 2).sum(axis=0)
    has_spread = (n >= 2) & (squares > 0)
    variance = np.where(has_spread, squares / np.maximum(n - 1, 1), 1)
    if has_spread.sum() > 1 and variance[has_spread].var() > 0:
        mean, variance = _shrunk(mean, variance[has_spread], squares, n)
    shift[has], scale[has] = mean, np.sqrt(variance)
    return shift, scale


def _shrunk(
    mean: np.ndarray, variances: np.ndarray, squares: np.ndarray, n: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Posterior means under a normal and an inverse gamma prior, both fitted by moments."""
    usual_shift, shift_variance = mean.mean(), mean.var(ddof=1)
    shape = 2 + variances.mean() ** 2 / variances.var(ddof=1)
    rate = variances.mean() * (shape - 1)
    shift = mean
    for _ in range(_MOST_PASSES):
        variance = (rate + (squares + n * (mean - shift) ** 2) / 2) / (n / 2 + shape - 1)
        trust = n * shift_variance / (n * shift_variance + variance)
        last, shift = shift, trust * mean + (1 - trust) * usual_shift
        if np.abs(shift - last).max() < _TOLERANCE:
            break
    return shift, variance
