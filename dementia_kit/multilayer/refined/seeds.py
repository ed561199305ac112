"""First guesses at components, from a view of the cohort in which severity does not dominate."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from sklearn.utils.extmath import randomized_svd

from dementia_kit.multilayer.prediction import MIN_CLUSTER
from dementia_kit.multilayer.refined.fitting import Fit
from dementia_kit.multilayer.refined.scores import Scores
from dementia_kit.stats.thinning import evenly

N_SEEDS = 12
_N_LANDMARKS = 600
_RAREST_LEVEL = 0.02
_N_RARE = 3
_RARE_SHARE = 0.005


def find_seeds(scores: Scores, whole: Fit) -> np.ndarray:
    """A row of 0 and 1 for each seed. `whole` is the cohort as one component."""
    shares = scores.level_shares
    common = np.flatnonzero(shares > min(_RAREST_LEVEL, shares.max(initial=0) / 2))
    labels = scores.levels[common].toarray().T / np.sqrt(shares[common])
    numbers = whole.guess.filled / np.sqrt(whole.mixture.noise[0])
    points = np.hstack([numbers, labels - labels.mean(axis=0)])

    # Principal components in units of the noise, with the longest cut down to twice the noise.
    axes, lengths, _ = randomized_svd(points, N_SEEDS, n_iter=4, random_state=0)
    times_noise = (lengths - np.sqrt(points.shape[1])) / np.sqrt(len(points))
    groups = _ward_groups(axes * times_noise.clip(0.01, 2), N_SEEDS)

    # A rare subtype has no principal component and hardly a landmark, but it fits the whole badly.
    outliers = np.argsort(whole.guess.trust, kind="stable")[: int(_RARE_SHARE * len(points))]
    if len(outliers) >= 2 * MIN_CLUSTER:
        groups[outliers] = N_SEEDS + _ward_groups(points[outliers], _N_RARE)
    return (groups == np.unique(groups)[:, None]).astype(float)


def _ward_groups(points: np.ndarray, most: int) -> np.ndarray:
    """Ward's clusters of the landmarks. Everyone joins the nearest."""
    landmarks = points[evenly(len(points), _N_LANDMARKS)]
    n_groups = int(np.clip(len(points) // (2 * MIN_CLUSTER), 2, most))
    groups = fcluster(ward(landmarks), n_groups, "maxclust")
    centres = np.array([landmarks[groups == group].mean(axis=0) for group in np.unique(groups)])
    return (points @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
