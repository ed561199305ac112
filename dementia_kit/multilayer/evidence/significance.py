"""How often null cohorts give a cluster as well separated, allowing for picking among clusters."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import pairwise_distances_argmin

from dementia_kit.multilayer.evidence.refitting import Refitter
from dementia_kit.multilayer.evidence.separation import LEAST_SEPARATION, Space
from dementia_kit.multilayer.merging import ALONE
from dementia_kit.stats.normal_scores import NormalScores, normal_scores
from dementia_kit.stats.null_cohorts import NullCohorts


def chance_p_values(
    refitter: Refitter,
    people: pd.DataFrame,
    labels: np.ndarray,
    n_nulls: int,
    seeds: np.random.SeedSequence,
) -> pd.Series:
    scores = normal_scores(people)
    separation = Space.of(scores).depths(labels)
    nulls, real = NullCohorts(people), _profiles(scores, labels, separation.index)
    refits = [partial(_chance_separations, refitter, nulls, real, s) for s in seeds.spawn(n_nulls)]
    return p_values(separation, refitter.run(refits, "Null cohorts"))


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


def _profiles(scores: NormalScores, labels: np.ndarray, clusters: pd.Index) -> pd.DataFrame:
    """The mean normal scores of each of `clusters`, and under −1 of everyone else."""
    values = pd.DataFrame(np.nan_to_num(scores.values))
    return values.groupby(np.where(np.isin(labels, clusters), labels, ALONE)).mean()


def _chance_separations(
    refitter: Refitter,
    nulls: NullCohorts,
    real_profiles: pd.DataFrame,
    seed: np.random.SeedSequence,
) -> pd.Series:
    """One null cohort's best separations, each under the real cluster that it most resembles."""
    rng = np.random.default_rng(seed)
    cohort = nulls.draw(rng)
    model = refitter.recluster(cohort, rng)
    if model is None:  # which must not count in a cluster's favour
        return pd.Series({ALONE: np.inf})
    scores = normal_scores(cohort)
    found = Space.of(scores).depths(model.labels_)
    if found.empty:
        return pd.Series({ALONE: 0.0})
    own_profiles = _profiles(scores, model.labels_, found.index).loc[found.index]
    nearest = pairwise_distances_argmin(own_profiles, real_profiles)
    return found.groupby(real_profiles.index[nearest]).max()
