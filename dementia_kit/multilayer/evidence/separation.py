"""How deep a valley lies between a cluster and everyone else.

Size and tightness do not tell a subgroup from the end of a continuum, which has both. But on the
way out of a subgroup people thin out and then grow dense again, and along a continuum they do not.
"""

from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from dementia_kit.multilayer.prediction import MIN_CLUSTER
from dementia_kit.stats.normal_scores import (
    NormalScores,
    centred_within,
    fill_gaps,
    normal_scores,
    principal_axes,
)

# About twice the sampling noise of a separation. The null cohorts are never quite like the real
# one, and below this a small difference between them would decide.
LEAST_SEPARATION = 1.0
_RIDGE = 1.0  # added to each variance, which is about 1
_SMALLEST_NEIGHBOUR = 1 / 3  # of the cluster's own size; smaller clusters count among the rest
_BANDWIDTH = 0.4  # of the members' spread
_RIM_SHARE = 0.75  # scores that level off at both ends of a continuum leave a dip about this deep
_GRID = 80
_RESTATED = 0.8  # the share of a column's variance that a nominal attribute has to explain
_MAD_TO_SD = 1.4826


class Valley(NamedTuple):
    depth: float  # 0 for none, and about √size / 2 for an empty one
    beyond: np.ndarray  # who is on the cluster's side of it


def separations(table: pd.DataFrame, labels: np.ndarray) -> pd.Series:
    """For each cluster of five or more: 0 without a valley, about √size / 2 for an empty one."""
    return Space.of(normal_scores(table)).depths(labels)


def cluster_sizes(labels: np.ndarray) -> pd.Series:
    """Of the clusters that are large enough to assess."""
    sizes = pd.Series(np.bincount(labels[labels >= 0]), name="size").rename_axis("cluster")
    return sizes[sizes >= MIN_CLUSTER]


def find_valley(position: np.ndarray, blur: np.ndarray, is_member: np.ndarray) -> Valley:
    """The deepest valley just below the members on a line, in square roots of people.

    A count's square root has the same noise at any size. `blur` is the variance of each position
    that ties hide: spreading people by it keeps the steps of a coarse score from making valleys.
    """
    inside, outside = np.sort(position[is_member]), np.sort(position[~is_member])
    spread = (inside.std() + _MAD_TO_SD * np.median(np.abs(inside - np.median(inside)))) / 2
    window = _BANDWIDTH**2 * (spread**2 + blur[is_member].mean()) + 1e-18
    grid = np.linspace(outside[len(outside) // 10], inside[3 * len(inside) // 4], _GRID)
    people = _density(grid, position, window + blur, np.sqrt(window / (window + blur))) + 0.5
    rim = np.minimum(np.maximum.accumulate(people), np.maximum.accumulate(people[::-1])[::-1])
    # The valley has to be this cluster's: most members lie beyond it, and are most of those who do.
    members, others = (len(side) - side.searchsorted(grid, "right") for side in (inside, outside))
    is_border = members > np.maximum(len(inside) / 2, others)
    depths = (np.sqrt(_RIM_SHARE * rim) - np.sqrt(people)).clip(min=0) * is_border
    return Valley(float(depths.max()), position > grid[depths.argmax()])


class Space:
    """The people as points, and ridge discriminants between groups of them."""

    def __init__(self, points: np.ndarray, tie_spread: np.ndarray, families: sparse.csr_array):
        self.points = points - points.mean(axis=0)
        self._tie_spread, self._families = tie_spread, families
        squares, self.axes = principal_axes(self.points)
        self._along = self.points @ self.axes.T
        self._gain = 1 / (squares + _RIDGE * len(points))
        self._leverage = self._along**2 @ self._gain

    @classmethod
    def of(cls, scores: NormalScores) -> Self:
        return cls(fill_gaps(scores.values), np.sqrt(scores.tie_variance), _families(scores))

    def within(self, groups: np.ndarray) -> Self:
        """With each group's mean taken from its people."""
        return type(self)(centred_within(self.points, groups), self._tie_spread, self._families)

    def depths(self, labels: np.ndarray) -> pd.Series:
        clusters = cluster_sizes(labels).index
        return pd.Series([self.valley(labels, k).depth for k in clusters], clusters, dtype=float)

    def valley(self, labels: np.ndarray, cluster: int) -> Valley:
        is_member = labels == cluster
        size = is_member.sum()
        if min(size, len(labels) - size) < MIN_CLUSTER:
            return Valley(0.0, is_member)
        is_large = np.bincount(labels + 1)[1:] >= max(MIN_CLUSTER, _SMALLEST_NEIGHBOUR * size)
        groups = [labels == other for other in np.flatnonzero(is_large) if other != cluster]
        rest = ~np.any([is_member, *groups], axis=0)
        # A cluster that lies between others can only be told from them one at a time. A few who
        # are left over are strays on every side, and no group.
        views = [[~is_member]]
        if groups:
            views.append([*groups, rest] if rest.sum() > size else groups)
        found = (find_valley(*self._margins(is_member, rivals), is_member) for rivals in views)
        return max(found, key=attrgetter("depth"))

    def _margins(
        self, is_member: np.ndarray, rivals: list[np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """How far each person is inside the nearest of the borders with `rivals`, and the blur."""
        borders = np.array([self._border(is_member, is_rival) for is_rival in rivals])
        nearest = borders[:, 0].argmin(axis=0)
        position, blur = borders[nearest, :, np.arange(len(nearest))].T
        return position, blur

    def _border(self, is_member: np.ndarray, is_rival: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        contrast = is_member / is_member.sum() - is_rival / is_rival.sum()
        weights = self._gain * (contrast @ self._along)
        length = np.linalg.norm(weights) + 1e-18
        # Leaving each person out: with many attributes, a fit to them would make its own valley.
        fitted = self._along @ weights - self._leverage * contrast
        position = fitted / (1 - self._leverage) / length
        ours, theirs = position[is_member], position[is_rival]
        pulls = np.array([theirs.std(), ours.std()]) + 1e-9
        border = np.average([ours.mean(), theirs.mean()], weights=pulls)
        steps = (self._tie_spread * np.abs(weights @ self.axes / length)) @ self._families
        return position - border, (steps**2).sum(axis=1)


def _density(
    grid: np.ndarray, position: np.ndarray, variance: np.ndarray, height: np.ndarray
) -> np.ndarray:
    return np.array([np.exp(-0.5 * (position - at) ** 2 / variance) @ height for at in grid])


def _families(scores: NormalScores) -> sparse.csr_array:
    """Column × family. A genotype's levels and its allele count make one step, not several."""
    values, columns = pd.DataFrame(scores.values), np.arange(scores.values.shape[1])
    family = columns.copy()
    for levels in scores.nominal.values():
        has_level = scores.values[:, levels] > 0
        known = has_level.any(axis=1)
        within = values[known] - values[known].groupby(has_level[known].argmax(1)).transform("mean")
        is_restated = within.var() < (1 - _RESTATED) * values[known].var()
        family[np.isin(family, family[is_restated])] = levels.start
    return sparse.csr_array((np.ones(len(columns)), (columns, family)))
