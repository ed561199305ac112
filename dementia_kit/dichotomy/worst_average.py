"""The refined distance: a person's worst-looking weighted average of markers, in healthy SDs.

For Z-scores z with correlations R it is the largest w·z / sqrt(w R w) over weights w ≥ 0. A largest
of rising straight lines is continuous, and never falls when a marker worsens. Where it is positive
it is the Mahalanobis distance to the region in which no marker is worse than the healthy centre.
"""

import numpy as np

from dementia_kit.compiling import kernel

_TOLERANCE = 1e-8  # of the weights; the distance's error is its square


def worst_weights(z: np.ndarray, correlation: np.ndarray) -> np.ndarray:
    """For each row, the weights of its worst average, scaled so that w R w = 1."""
    weights = np.zeros(z.shape)
    _find_weights(np.ascontiguousarray(z), np.ascontiguousarray(correlation), weights)
    return weights


@kernel
def _find_weights(z: np.ndarray, correlation: np.ndarray, weights: np.ndarray) -> None:
    """Coordinate descent on w R w / 2 − w·z, at whose least w R w equals w·z."""
    n_people, n_markers = z.shape
    for i in range(n_people):
        worst = 0
        for a in range(n_markers):
            if z[i, a] > z[i, worst]:
                worst = a
        if z[i, worst] <= 0:  # no average is then as bad as the worst marker alone
            weights[i, worst] = 1
            continue
        change = 1.0
        while change > _TOLERANCE:
            change = 0.0
            for a in range(n_markers):
                pull = z[i, a] / z[i, worst]
                for b in range(n_markers):
                    pull -= correlation[a, b] * weights[i, b]
                pull = max(pull, -weights[i, a])
                weights[i, a] += pull
                change = max(change, abs(pull))
        variance = 0.0
        for a in range(n_markers):
            for b in range(n_markers):
                variance += weights[i, a] * correlation[a, b] * weights[i, b]
        for a in range(n_markers):
            weights[i, a] /= np.sqrt(variance)
