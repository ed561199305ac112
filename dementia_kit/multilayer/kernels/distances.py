"""Mahalanobis distances under factor models, over the values that each person has.

Gaps give each person a small system of equations of their own. These are solved for a block of
people side by side, so that every inner loop runs over people and becomes vector instructions.
"""

import numpy as np

from dementia_kit.compiling import kernel, subroutine

_BLOCK = 136  # at a power of two, the rows of a system would crowd each other out of the cache


@kernel
def factor_distances(
    values: np.ndarray,
    known: np.ndarray,
    means: np.ndarray,
    loadings: np.ndarray,
    noise: np.ndarray,
    precision: np.ndarray,
    jitter: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By component and person: the squared distance, the factors' precision's determinant, and
    the factors, drawn from their posterior with the standard normal numbers in `jitter`.

    `precision` is that of each component's factors in someone with no gap.
    """
    n_people = values.shape[1]
    n_components, n_attributes, n_factors = loadings.shape
    distances = np.zeros((n_components, n_people))
    determinants = np.ones((n_components, n_people))
    factors = np.empty((n_components, n_factors, n_people))
    system = np.empty((n_factors, n_factors, _BLOCK))
    along, deviation = np.empty((n_factors, _BLOCK)), np.empty(_BLOCK)
    for first in range(0, n_people, _BLOCK):
        size = min(_BLOCK, n_people - first)
        end = first + size
        for k in range(n_components):
            distance = distances[k, first:end]
            for a in range(n_factors):
                for i in range(size):
                    along[a, i] = 0
                for b in range(a + 1):
                    entry = precision[k, a, b]
                    for i in range(size):
                        system[a, b, i] = entry
            for j in range(n_attributes):
                value, has = values[j, first:end], known[j, first:end]
                mean, weight, n_known = means[k, j], 1 / noise[k, j], 0
                for i in range(size):
                    deviation[i] = (value[i] - mean) * has[i]
                    distance[i] += deviation[i] ** 2 * weight
                    n_known += has[i] > 0
                for a in range(n_factors):
                    pull = loadings[k, j, a] * weight
                    for i in range(size):
                        along[a, i] += pull * deviation[i]
                for i in range(size if n_known < size else 0):
                    if has[i] == 0:
                        for a in range(n_factors):
                            pull = loadings[k, j, a] * weight
                            for b in range(a + 1):
                                system[a, b, i] -= pull * loadings[k, j, b]
            _eliminate(system, along, distance, determinants[k, first:end])
            for a in range(n_factors - 1, -1, -1):
                drawn, offset = factors[k, a, first:end], jitter[a, first:end]
                for i in range(size):
                    drawn[i] = along[a, i] + offset[i]
                for b in range(a + 1, n_factors):
                    later = factors[k, b, first:end]
                    for i in range(size):
                        drawn[i] -= system[b, a, i] * later[i]
                for i in range(size):
                    drawn[i] *= system[a, a, i]
    return distances, determinants, factors


@subroutine
def _eliminate(
    system: np.ndarray, along: np.ndarray, distance: np.ndarray, determinant: np.ndarray
) -> None:
    """Cholesky's method in place, with the diagonal inverted.

    By Woodbury's identity, what the factors explain comes off the distance.
    """
    size = len(distance)
    for a in range(len(system)):
        pivot, solved = system[a, a], along[a]
        for i in range(size):
            determinant[i] *= pivot[i]
            pivot[i] = 1 / np.sqrt(pivot[i])
            solved[i] *= pivot[i]
            distance[i] -= solved[i] ** 2
        for b in range(a + 1, len(system)):
            below, pending = system[b, a], along[b]
            for i in range(size):
                below[i] *= pivot[i]
                pending[i] -= below[i] * solved[i]
            for c in range(a + 1, b + 1):
                entry, other = system[b, c], system[c, a]
                for i in range(size):
                    entry[i] -= below[i] * other[i]
