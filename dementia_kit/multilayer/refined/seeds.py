"""First guesses at clusters."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from sklearn.utils.extmath import randomized_svd

from dementia_kit.multilayer.merging import ALONE
from dementia_kit.multilayer.prediction import MIN_CLUSTER
from dementia_kit.multilayer.refined.mixture import MOST_FACTORS
from dementia_kit.stats.thinning import evenly

_N_LANDMARKS = 1024
_N_PRINCIPAL_SEEDS = 10


def principal_seeds(values: np.ndarray) -> np.ndarray:
    """Groups along the principal components that stand above noise.

    Random rules seldom hit the few attributes that set a group apart among hundreds.
    """
    if values.shape[1] == 0:
        return np.full(len(values), ALONE)
    axes, lengths, _ = randomized_svd(values, MOST_FACTORS, random_state=0)
    n_axes = max(5, (lengths > np.sqrt(values.shape).sum()).sum())
    return _ward_groups(axes[:, :n_axes], _N_PRINCIPAL_SEEDS)


def without_small(labels: np.ndarray, fewest: int) -> np.ndarray:
    return np.where(np.bincount(labels + 1)[labels + 1] >= fewest, labels, ALONE)


def _ward_groups(points: np.ndarray, most: int) -> np.ndarray:
    """Ward's clusters of the landmarks. Everyone joins the nearest."""
    landmarks = points[evenly(len(points), _N_LANDMARKS)]
    n_groups = int(np.clip(len(points) // (2 * MIN_CLUSTER), 2, most))
    groups = fcluster(ward(landmarks), n_groups, "maxclust")
    centres = np.array([landmarks[groups == group].mean(axis=0) for group in np.unique(groups)])
    return (points @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
