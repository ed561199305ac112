"""How often null cohorts give a cluster as well separated, allowing for picking among clusters."""

import numpy as np
import pandas as pd
from sklearn.metrics import pairwise_distances_argmin

from dementia_kit.multilayer.estimator import MultiLayerClustering
from dementia_kit.multilayer.evidence.refitting import recluster
from dementia_kit.multilayer.evidence.separation import separations
from dementia_kit.multilayer.merging import ALONE
from dementia_kit.stats.normal_scores import normal_scores
from dementia_kit.stats.null_cohorts import NullCohorts

# About twice the sampling noise of a separation. The null cohorts are never quite like the real
# one, and below this a small difference between them would decide.
LEAST_SEPARATION = 1.0


def profiles(table: pd.DataFrame, labels: np.ndarray, clusters: pd.Index) -> pd.DataFrame:
    """The mean normal scores of each of `clusters`, and under −1 of everyone else."""
    scores = pd.DataFrame(np.nan_to_num(normal_scores(table).values))
    return scores.groupby(np.where(np.isin(labels, clusters), labels, ALONE)).mean()


def chance_separations(
    blank: MultiLayerClustering,
    nulls: NullCohorts,
    real_profiles: pd.DataFrame,
    seed: np.random.SeedSequence,
) -> pd.Series:
    """One null cohort's best separations, each under the real cluster that it most resembles."""
    rng = np.random.default_rng(seed)
    cohort = nulls.draw(rng)
    model = recluster(blank, cohort, rng)
    if model is None:  # which must not count in a cluster's favour
        return pd.Series({ALONE: np.inf})
    found = separations(cohort, model.labels_)
    if found.empty:
        return pd.Series({ALONE: 0.0})
    own_profiles = profiles(cohort, model.labels_, found.index).loc[found.index]
    nearest = pairwise_distances_argmin(own_profiles, real_profiles)
    return found.groupby(real_profiles.index[nearest]).max()


def p_values(separation: pd.Series, by_chance: list[pd.Series]) -> pd.Series:
    """Step-down maximum test (Westfall and Young): the best cluster meets each null's best.

    A strong real class can live on in the null cohorts, through attributes that only its members
    have. Each later cluster therefore meets all but the likenesses of the clusters before it.
    """
    chance = pd.DataFrame(by_chance, dtype=float)
    found = pd.Series(1.0, separation.index)
    deep = separation[separation >= LEAST_SEPARATION].sort_values(ascending=False)
    so_far = 0.0
    for label, value in deep.items():
        rivals = chance.drop(columns=separation.index[separation > value], errors="ignore")
        so_far = max(so_far, (1 + (rivals >= value).any(axis=1).sum()) / (1 + len(by_chance)))
        found[label] = so_far
    return found
