"""Which components of the mixture make up one cluster, and which are only the cohort's bulk."""

import numpy as np

from dementia_kit.multilayer.merging import ALONE
from dementia_kit.multilayer.refined.mixture import Mixture

MOST_OVERLAP = 0.08
MOST_OVERLAP_OF_STAGES = 0.02
ALONG_AXIS = 0.8  # of the squared gap between two groups, for them to be stages
BULK_SHARE = 2 / 3
BULK_VARIANCE = 0.75


def join_components(mixture: Mixture, shares: np.ndarray) -> np.ndarray:
    """A group number for each component, or −1 for the bulk. `shares` is component × person.

    A skewed group or a continuum takes several components, which run into each other.
    """
    groups = np.arange(len(shares))
    while len(names := np.unique(groups)) > 1:
        parts = groups == names[:, None]
        most = np.where(_are_stages(mixture, parts), MOST_OVERLAP_OF_STAGES, MOST_OVERLAP)
        excess = np.triu(_overlaps(parts @ shares) / most, 1)
        first, second = divmod(int(excess.argmax()), len(names))
        if excess[first, second] <= 1:
            break
        groups[groups == names[second]] = names[first]
    in_largest = groups == np.bincount(groups, mixture.weights).argmax()
    return np.where(in_largest & _is_bulk(mixture, in_largest), ALONE, groups)


def _overlaps(shares: np.ndarray) -> np.ndarray:
    """The people whom each two rows share, for the harmonic mean of their sizes."""
    inverse = 1 / shares.sum(axis=1).clip(1)
    return shares @ shares.T * (inverse[:, None] + inverse) / 2


def _are_stages(mixture: Mixture, parts: np.ndarray) -> np.ndarray:
    """Which two groups are a minority together, and differ along the main shared factor only.

    A subtype that was left in its mild and its severe half would have no valley of its own.
    """
    if not mixture.loadings.size:
        return np.zeros((len(parts), len(parts)), bool)
    unit = np.sqrt(mixture.weights @ mixture.noise)
    scaled = np.hstack(mixture.loadings * np.sqrt(mixture.weights)[:, None, None]) / unit[:, None]
    axis = np.linalg.svd(scaled, full_matrices=False).U[:, 0]
    weights = parts * mixture.weights
    means = weights @ mixture.means / weights.sum(axis=1, keepdims=True) / unit
    gaps = means[:, None] - means
    is_minority = weights.sum(axis=1)[:, None] + weights.sum(axis=1) < 0.5
    return is_minority & ((gaps @ axis) ** 2 > ALONG_AXIS * (gaps**2).sum(axis=2))


def _is_bulk(mixture: Mixture, parts: np.ndarray) -> bool:
    """A group with most of the people and nearly all their variety is the cohort itself."""
    kept = _variance(mixture, mixture.weights * parts) / _variance(mixture, mixture.weights)
    is_broad = kept.sum() > BULK_VARIANCE * len(kept)
    return bool(parts.all() or (mixture.weights[parts].sum() > BULK_SHARE and is_broad))


def _variance(mixture: Mixture, weights: np.ndarray) -> np.ndarray:
    shares = weights / weights.sum()
    return shares @ (mixture.variances + mixture.means**2) - (shares @ mixture.means) ** 2
