"""From rules to first guesses at clusters: the rule width, and small groups of alike people."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from dementia_kit.multilayer.layers import Layer
from dementia_kit.multilayer.merging import ALONE, label_by_size, merge_layers
from dementia_kit.multilayer.prediction import MIN_CLUSTER
from dementia_kit.multilayer.refined.mixture import MOST_FACTORS
from dementia_kit.multilayer.similarity import RuleLearner, count_shared_rules
from dementia_kit.stats.workers import Workers

WIDTHS = (0.1, 0.2, 0.3)
N_REGIONS = 14
MOST_SEEDS = 24
_PLACED_SHARE = 2 / 3
_PILOT_RULES = 4096
_N_LANDMARKS = 1024
_N_AXES = 12
_N_PRINCIPAL_SEEDS = 9


def choose_width(learner: RuleLearner, layers: Sequence[Layer], workers: Workers) -> float:
    """The narrowest width at which a quick trial of the paper's method places most people."""
    sample = [layer.take(spread_over(len(layer.codes), _N_LANDMARKS)) for layer in layers]
    for width in WIDTHS[:-1]:
        pilot = replace(learner, width=width, n_rules=min(learner.n_rules, _PILOT_RULES))
        rules = [pilot.learn(layer, workers) for layer in sample]
        counts, scales = count_shared_rules(rules, [layer.codes for layer in sample], workers)
        labels = without_small(merge_layers(counts, scales, workers).labels, MIN_CLUSTER)
        if (labels != ALONE).mean() >= _PLACED_SHARE:
            return width
    return WIDTHS[-1]


def find_seeds(counts: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The CRV clusters in `labels`, and the people outside them, each cut by region of the ESTs."""
    cells = (without_small(labels, MIN_CLUSTER) + 1) * N_REGIONS + _regions(counts)
    seeds = without_small(label_by_size(cells), int(np.clip(len(labels) // 60, MIN_CLUSTER, 20)))
    return np.where(seeds < MOST_SEEDS, seeds, ALONE)


def principal_seeds(values: np.ndarray) -> np.ndarray:
    """Groups along the principal components that stand above noise.

    Random rules seldom hit the few attributes that set a group apart among hundreds.
    """
    if values.shape[1] == 0:
        return np.full(len(values), ALONE)
    axes, lengths, _ = randomized_svd(values, MOST_FACTORS, random_state=0)
    n_axes = max(1, (lengths > np.sqrt(values.shape).sum()).sum())
    return _ward_groups(axes[:, :n_axes], _N_PRINCIPAL_SEEDS)


def without_small(labels: np.ndarray, fewest: int) -> np.ndarray:
    return np.where(np.bincount(labels + 1)[labels + 1] >= fewest, labels, ALONE)


def spread_over(n_people: int, most: int) -> np.ndarray:
    return np.linspace(0, n_people - 1, min(n_people, most)).round().astype(int)


def _regions(counts: np.ndarray) -> np.ndarray:
    """Ward's clusters in a spectral embedding of the ESTs, in which each layer weighs the same.

    The leading axes count equally, so the severity axis does not drown a small subgroup's.
    """
    n_people = counts.shape[1]
    landmarks = spread_over(n_people, _N_LANDMARKS)
    affinity = np.zeros((len(landmarks), n_people), np.float32)
    for layer in counts:
        own = layer.diagonal().clip(1).astype(np.float32) ** -0.5
        affinity += layer[landmarks] * own[landmarks, None] * own
    affinity[np.arange(len(landmarks)), landmarks] = 0
    degree = affinity.sum(axis=0).clip(1e-6) ** -0.5
    affinity *= degree[landmarks, None] * degree
    axes = randomized_svd(affinity, _N_AXES, n_iter=4, random_state=0)[2]
    return _ward_groups(normalize(axes.T), N_REGIONS)


def _ward_groups(points: np.ndarray, most: int) -> np.ndarray:
    """Ward's clusters of the landmarks. Everyone joins the nearest."""
    landmarks = points[spread_over(len(points), _N_LANDMARKS)]
    n_groups = int(np.clip(len(points) // (2 * MIN_CLUSTER), 2, most))
    groups = fcluster(ward(landmarks), n_groups, "maxclust")
    centres = np.array([landmarks[groups == group].mean(axis=0) for group in np.unique(groups)])
    return (points @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
