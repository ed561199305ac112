"""Clusters that are only the people who were measured together.

An assay plate or a scanner shifts many attributes at once, which makes a stable cluster with a
valley around it. Where readings are coarse, each batch's own calibration also gives it its own
ladder of exact values. Disease favours a range of values, never every other one.
"""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from scipy import stats

from dementia_kit.multilayer.evidence.separation import LEAST_SEPARATION, Space
from dementia_kit.stats.normal_scores import normal_scores

FEWEST_LADDERS = 3  # a single ratio of small counts can have one by nature
_FEWEST_RUNGS = 3
_NEIGHBOURS = 10  # people, on each side of a value
_LEVEL = 0.01
_LEAST_RATIO = 2
_MOST_ITEMS = 20
_AS_COARSE = 0.75


def own_ladders(table: pd.DataFrame, labels: np.ndarray, clusters: pd.Index) -> pd.Series:
    """For each of `clusters`, the attributes in which it has exact values of its own."""
    found: list[list[Hashable]] = [[] for _ in clusters]
    position = clusters.get_indexer(pd.Index(labels))
    for name, column in table.select_dtypes("number").items():
        values = column.to_numpy(float, na_value=np.nan)
        is_known = ~np.isnan(values)
        steps, which, people = np.unique(values[is_known], return_inverse=True, return_counts=True)
        if (people > 1).sum() < _FEWEST_RUNGS or _is_mean_of_items(steps):
            continue
        members = np.zeros((len(people), len(clusters) + 1), int)  # the last is for everyone else
        np.add.at(members, (which, position[is_known]), 1)
        for k in np.flatnonzero(_count_rungs(members[:, :-1], people) >= _FEWEST_RUNGS):
            found[k].append(name)
    return pd.Series(found, clusters, dtype=object)


def is_made_by_marks(
    table: pd.DataFrame, labels: np.ndarray, cluster: int, marks: list[Hashable]
) -> bool:
    """Whether the cluster's valley needs the marked attributes, or it is calibrated apart on them.

    A plate shifts its finely graded readings too, so its valley can outlast the marked ones.
    """
    if len(marks) < FEWEST_LADDERS:
        return False
    marked, is_member = table[marks].astype(float), labels == cluster
    inside, outside = marked[is_member], marked[~is_member]
    shift = np.linalg.norm((inside.mean() - outside.mean()) / marked.std())
    if shift >= 1 and (inside.apply(_tied) / outside.apply(_tied)).median() >= _AS_COARSE:
        return True
    rest = normal_scores(table.drop(columns=marks))
    return not rest.values.size or Space.of(rest).valley(labels, cluster).depth < LEAST_SEPARATION


def _tied(values: pd.Series) -> float:
    """The chance that two people have the same value."""
    return (values.value_counts(normalize=True) ** 2).sum()


def _is_mean_of_items(values: np.ndarray) -> bool:
    """Simple fractions on no one ladder, such as thirds among quarters, come of skipped items."""
    decimals = next((d for d in (2, 3) if np.allclose(values, values.round(d), 0, 1e-9)), 4)
    items = np.arange(1, _MOST_ITEMS + 1)[:, None]
    fits = np.abs((values * items).round() / items - values) <= 0.501 * 10.0**-decimals
    return bool(fits.any(axis=0).all() and not fits[fits.argmax(axis=0).max()].all())


def _count_rungs(members: np.ndarray, people: np.ndarray) -> np.ndarray:
    """By cluster: the values at which members are far commoner than just below and just above."""
    people_below = np.append(0, people.cumsum())
    members_below = np.pad(members.cumsum(axis=0), [(1, 0), (0, 0)])
    value, cluster = np.nonzero(members > 1)
    inside, here = members[value, cluster], people[value]
    lowest = np.searchsorted(people_below, people_below[value] - _NEIGHBOURS, "right") - 1
    highest = np.searchsorted(people_below, people_below[value + 1] + _NEIGHBOURS)
    # Among a biobank's thousands of tied values, some would pass a fixed level by chance.
    level = np.minimum(_LEVEL, 1 / np.bincount(cluster)[cluster])
    is_rung = np.ones(len(value), bool)
    for start, end in (lowest.clip(min=0), value), (value + 1, highest.clip(max=len(people))):
        there = people_below[end] - people_below[start]
        beside = members_below[end, cluster] - members_below[start, cluster]
        fisher = stats.hypergeom.sf(inside - 1, here + there, inside + beside, here)
        is_rung &= (fisher < level) & (inside * there >= _LEAST_RATIO * beside * here)
    return np.bincount(cluster[is_rung], minlength=members.shape[1])
