"""How deep a valley lies between a cluster and everyone else.

Size and tightness do not tell a subgroup from the end of a continuum, which has both. But on the
way out of a subgroup people thin out and then grow dense again, and along a continuum they do not.
"""

import numpy as np
import pandas as pd
from scipy import sparse, stats

from dementia_kit.multilayer.prediction import MIN_CLUSTER
from dementia_kit.stats.normal_scores import NormalScores, normal_scores

_RIDGE = 1.0  # added to each variance, which is about 1
_FILLING_PASSES = 6
_SMALLEST_NEIGHBOUR = 1 / 3  # of the cluster's own size; smaller clusters count among the rest
_BANDWIDTH = 0.4  # of the members' spread
_RIM_SHARE = 0.75  # scores that level off at both ends of a continuum leave a dip about this deep
_GRID = 80
_RESTATED = 0.8  # the share of a column's variance that a nominal attribute has to explain


def separations(table: pd.DataFrame, labels: np.ndarray) -> pd.Series:
    """For each cluster of five or more: 0 without a valley, about √size / 2 for an empty one."""
    sizes = pd.Series(labels[labels >= 0]).value_counts().sort_index()
    space = _Space(table)
    found = {}
    for label, size in sizes[sizes >= MIN_CLUSTER].items():
        is_member, fewest = labels == label, max(MIN_CLUSTER, _SMALLEST_NEIGHBOUR * size)
        neighbours = sizes.index[sizes >= fewest].drop(label)
        groups = [labels == neighbour for neighbour in neighbours]
        rest = ~is_member & ~np.isin(labels, neighbours)
        if rest.sum() > size:  # a few left over are strays on every side, not a group
            groups.append(rest)
        # A cluster that lies between others can only be told from them one at a time.
        views = [[~is_member], groups] if len(groups) else [[~is_member]]
        depths = (valley_depth(*space.margins(is_member, rivals), is_member) for rivals in views)
        found[label] = max(depths) if len(labels) - size >= MIN_CLUSTER else 0.0
    return pd.Series(found.values(), pd.Index(found, dtype=int), dtype=float)


def valley_depth(position: np.ndarray, blur: np.ndarray, is_member: np.ndarray) -> float:
    """The deepest valley just below the members on a line, in square roots of people.

    A count's square root has the same noise at any size. `blur` is the variance of each position
    that ties hide: spreading people by it keeps the steps of a coarse score from making valleys.
    """
    inside, outside = position[is_member], position[~is_member]
    spread = (inside.std() + stats.median_abs_deviation(inside, scale="normal")) / 2
    window = _BANDWIDTH**2 * (spread**2 + blur[is_member].mean()) + 1e-18
    grid = np.linspace(np.quantile(outside, 0.1), np.quantile(inside, 0.75), _GRID)[:, None]
    weights = np.exp(-0.5 * (position - grid) ** 2 / (window + blur)) / np.sqrt(1 + blur / window)
    people = weights.sum(axis=1) + 0.5
    rim = np.minimum(np.maximum.accumulate(people), np.maximum.accumulate(people[::-1])[::-1])
    # The valley has to be this cluster's: most members lie above it, and fewer of the others.
    is_border = (inside > grid).sum(axis=1) > np.maximum(len(inside), (outside > grid).sum(1)) / 2
    return float(np.max(np.sqrt(_RIM_SHARE * rim) - np.sqrt(people), where=is_border, initial=0))


class _Space:
    """The people as points, and ridge discriminants between groups of them."""

    def __init__(self, table: pd.DataFrame) -> None:
        scores = normal_scores(table)
        points = _fill(scores.values)
        self._tie_spread, self._families = np.sqrt(scores.tie_variance), _families(scores)
        self._people, sizes, self._axes = np.linalg.svd(
            points - points.mean(0), full_matrices=False
        )
        self._gain = sizes / (sizes**2 + _RIDGE * len(points))
        self._kept = sizes * self._gain
        self._leverage = self._people**2 @ self._kept

    def margins(
        self, is_member: np.ndarray, rivals: list[np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """How far each person is inside the nearest of the borders with `rivals`, and the blur."""
        borders = np.array([self._border(is_member, is_rival) for is_rival in rivals])
        nearest = borders[:, 0].argmin(axis=0)
        position, blur = borders[nearest, :, np.arange(len(nearest))].T
        return position, blur

    def _border(self, is_member: np.ndarray, is_rival: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        contrast = is_member / is_member.sum() - is_rival / is_rival.sum()
        parts = contrast @ self._people
        direction = (self._gain * parts) @ self._axes
        length = np.linalg.norm(direction) + 1e-18
        # Leaving each person out: with many attributes, a fit to them would make its own valley.
        fitted = self._people @ (self._kept * parts) - self._leverage * contrast
        position = fitted / (1 - self._leverage) / length
        ours, theirs = position[is_member], position[is_rival]
        weights = np.array([theirs.std(), ours.std()]) + 1e-9
        border = np.average([ours.mean(), theirs.mean()], weights=weights)
        steps = (self._tie_spread * np.abs(direction / length)) @ self._families
        return position - border, (steps**2).sum(axis=1)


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


def _fill(values: np.ndarray) -> np.ndarray:
    """Unknown scores from the person's known ones. Left at 0, they would fill a real valley."""
    is_unknown, filled = np.isnan(values), np.nan_to_num(values)
    if is_unknown.any():
        _, sizes, axes = np.linalg.svd(filled, full_matrices=False)
        kept = sizes**2 / (sizes**2 + _RIDGE * len(filled))
        for _ in range(_FILLING_PASSES):
            filled = np.where(is_unknown, (filled @ axes.T * kept) @ axes, filled)
    return filled
