"""Whether clusters come back when part of the cohort is clustered (Hennig 2007)."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from dementia_kit.multilayer.evidence.refitting import MOST_PEOPLE, Refitter
from dementia_kit.multilayer.evidence.separation import cluster_sizes
from dementia_kit.multilayer.layers import MIN_PEOPLE
from dementia_kit.multilayer.merging import ALONE
from dementia_kit.stats.matching import best_matches

_SHARE = 0.8
_BANDS = {0: "dissolved", 0.5: "doubtful", 0.6: "a pattern", 0.75: "stable", 0.85: "highly stable"}


class Subsample(NamedTuple):
    rows: np.ndarray  # those that were clustered
    found: np.ndarray  # a label for everyone, or NaN for those who were neither drawn nor placed


def subsample_size(n_people: int) -> int:
    return int(np.clip(round(_SHARE * n_people), MIN_PEOPLE, MOST_PEOPLE))


def stabilities(
    refitter: Refitter,
    people: pd.DataFrame,
    labels: np.ndarray,
    n_subsamples: int,
    seeds: np.random.SeedSequence,
) -> tuple[pd.Series, pd.Series]:
    """As `summarise` gives them."""
    drawn = seeds.spawn(n_subsamples if len(cluster_sizes(labels)) else 0)
    refits = [partial(_cluster_subsample, refitter, people, seed) for seed in drawn]
    return summarise(labels, refitter.run(refits, "Subsamples"))


def _cluster_subsample(
    refitter: Refitter, people: pd.DataFrame, seed: np.random.SeedSequence
) -> Subsample:
    rng, size = np.random.default_rng(seed), subsample_size(len(people))
    rows = rng.choice(len(people), size, replace=False)
    model = refitter.recluster(people.iloc[rows], rng)
    found = np.full(len(people), np.nan)
    # In a large cohort a person is drawn too seldom for a share of runs, so the others are placed.
    if model is not None and size < len(people) / 2:
        found[:] = model.predict(people)
    found[rows] = ALONE if model is None else model.labels_
    return Subsample(rows, found)


def summarise(labels: np.ndarray, subsamples: Sequence[Subsample]) -> tuple[pd.Series, pd.Series]:
    """Each cluster's mean Jaccard index, and each person's share of runs in its best match."""
    overlaps, stays = [], []
    for rows, found in subsamples:
        matches = best_matches(labels[rows], found[rows].astype(int))
        overlaps.append(matches["jaccard"])
        home = matches["match"].reindex(labels).to_numpy()
        stays.append(np.where(np.isnan(found + home), np.nan, (found == home) & (found != ALONE)))
    shares = pd.DataFrame(np.reshape(stays, (-1, len(labels)))).mean()
    return pd.DataFrame(overlaps, dtype=float).mean(), shares


def bands(stability: pd.Series) -> pd.Series:
    names = pd.cut(stability, [*_BANDS, np.inf], right=False, labels=list(_BANDS.values()))
    return names.astype(object)
