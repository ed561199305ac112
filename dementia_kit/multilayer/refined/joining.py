"""Which components of the mixture make up one cluster, and which are only the cohort's bulk."""

import numpy as np

from dementia_kit.multilayer.merging import ALONE
from dementia_kit.multilayer.refined.mixture import Mixture

MOST_OVERLAP = 0.08
BULK_SHARE = 2 / 3
BULK_VARIANCE = 0.75


def join_components(mixture: Mixture, shares: np.ndarray) -> np.ndarray:
    """A group number for each component, or −1 for the bulk. `shares` is person × component.

    A skewed group or a continuum takes several normal components, which run into each other.
    """
    groups = np.arange(shares.shape[1])
    while len(names := np.unique(groups)) > 1:
        first, second, overlap = most_overlapping(shares @ (groups[:, None] == names))
        if overlap <= MOST_OVERLAP:
            break
        groups[groups == names[second]] = names[first]
    in_largest = groups == np.bincount(groups, mixture.weights).argmax()
    return np.where(in_largest & _is_bulk(mixture, in_largest), ALONE, groups)


def most_overlapping(shares: np.ndarray) -> tuple[int, int, float]:
    """The two columns that share most people, for the geometric mean of their sizes."""
    sizes = shares.sum(axis=0).clip(1)
    firsts, seconds = np.triu_indices(len(sizes), 1)
    overlaps = (shares.T @ shares / np.sqrt(np.outer(sizes, sizes)))[firsts, seconds]
    pair = overlaps.argmax()
    return firsts[pair], seconds[pair], overlaps[pair]


def _is_bulk(mixture: Mixture, parts: np.ndarray) -> bool:
    """A group with most of the people and nearly all their variety is the cohort itself."""
    kept = _variance(mixture, mixture.weights * parts) / _variance(mixture, mixture.weights)
    is_broad = kept.sum() > BULK_VARIANCE * len(kept)
    return bool(parts.all() or (mixture.weights[parts].sum() > BULK_SHARE and is_broad))


def _variance(mixture: Mixture, weights: np.ndarray) -> np.ndarray:
    shares = weights / weights.sum()
    return shares @ (mixture.spreads**2 + mixture.means**2) - (shares @ mixture.means) ** 2
