"""First guesses at components, from views of the cohort in which severity does not dominate."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from sklearn.utils.extmath import randomized_svd

from dementia_kit.multilayer.prediction import MIN_CLUSTER
from dementia_kit.multilayer.refined.fitting import Fit
from dementia_kit.multilayer.refined.scores import Scores
from dementia_kit.stats.thinning import evenly

N_SEEDS = 12
_N_LANDMARKS = 600
_FEWEST_AXES = 5
_RAREST_LEVEL = 0.02
_N_RARE = 3
_RARE_SHARE = 0.005


def find_seeds(scores: Scores, whole: Fit) -> list[np.ndarray]:
    """Sets of seeds, each a row of 0 and 1 per seed. `whole` is the cohort as one component."""
    shares = scores.level_shares
    common = np.flatnonzero(shares > _RAREST_LEVEL)
    labels = scores.levels[common].toarray().T / np.sqrt(shares[common])
    values = np.hstack([whole.guess.filled, labels - labels.mean(axis=0)])
    noise = np.pad(whole.mixture.noise[0], (0, len(common)), constant_values=1)

    # The leading principal components, which count equally.
    axes, lengths = _principal_axes(values)
    leading = axes[:, : max(_FEWEST_AXES, (lengths > np.sqrt(values.shape).sum()).sum())]
    # More of them, in units of the noise, and with the longest cut down to twice the noise.
    axes, lengths = _principal_axes(values / np.sqrt(noise))
    levelled = axes * np.minimum(lengths, 2 * np.sqrt(len(values)))
    starts = [_ward_groups(view, N_SEEDS) for view in (leading, levelled)]

    # A rare subtype has no principal component and hardly a landmark, but it fits the whole badly.
    outliers = np.argsort(whole.guess.trust, kind="stable")[: int(_RARE_SHARE * len(values))]
    if len(outliers) >= 2 * MIN_CLUSTER:
        starts[1][outliers] = N_SEEDS + _ward_groups((values / np.sqrt(noise))[outliers], _N_RARE)
    return [(groups == np.unique(groups)[:, None]).astype(float) for groups in starts]


def _principal_axes(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return randomized_svd(values, N_SEEDS, n_iter=4, random_state=0)[:2]


def _ward_groups(points: np.ndarray, most: int) -> np.ndarray:
    """Ward's clusters of the landmarks. Everyone joins the nearest."""
    landmarks = points[evenly(len(points), _N_LANDMARKS)]
    n_groups = int(np.clip(len(points) // (2 * MIN_CLUSTER), 2, most))
    groups = fcluster(ward(landmarks), n_groups, "maxclust")
    centres = np.array([landmarks[groups == group].mean(axis=0) for group in np.unique(groups)])
    return (points @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
