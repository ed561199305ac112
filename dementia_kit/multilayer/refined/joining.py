"""Which components of the mixture make up one cluster, and which are only the cohort's bulk."""

import numpy as np

from dementia_kit.multilayer.merging import ALONE
from dementia_kit.multilayer.refined.mixture import Mixture

MOST_OVERLAP = 0.08
BULK_SHARE = 2 / 3
BULK_VARIANCE = 0.75


def join_components(mixture: Mixture, shares: np.ndarray) -> np.ndarray:
    """A group number for each component, or −1 for the bulk. `shares` is component × person.

    A skewed group or a continuum takes several components, which run into each other.
    """
    groups = np.arange(len(shares))
    while len(names := np.unique(groups)) > 1:
        first, second, overlap = _most_overlapping((groups == names[:, None]) @ shares)
        if overlap <= MOST_OVERLAP:
            break
        groups[groups == names[second]] = names[first]
    in_largest = groups == np.bincount(groups, mixture.weights).argmax()
    return np.where(in_largest & _is_bulk(mixture, in_largest), ALONE, groups)


def _most_overlapping(shares: np.ndarray) -> tuple[int, int, float]:
    """The two rows that share most people, for the harmonic mean of their sizes."""
    inverse = 1 / shares.sum(axis=1).clip(1)
    overlaps = shares @ shares.T * (inverse[:, None] + inverse) / 2
    overlaps[np.tri(len(shares), dtype=bool)] = -1
    first, second = divmod(int(overlaps.argmax()), len(shares))
    return first, second, overlaps[first, second]


def _is_bulk(mixture: Mixture, parts: np.ndarray) -> bool:
    """A group with most of the people and nearly all their variety is the cohort itself."""
    kept = _variance(mixture, mixture.weights * parts) / _variance(mixture, mixture.weights)
    is_broad = kept.sum() > BULK_VARIANCE * len(kept)
    return bool(parts.all() or (mixture.weights[parts].sum() > BULK_SHARE and is_broad))


def _variance(mixture: Mixture, weights: np.ndarray) -> np.ndarray:
    shares = weights / weights.sum()
    return shares @ (mixture.variances + mixture.means**2) - (shares @ mixture.means) ** 2
