"""Cohorts like the real one, but without subgroups.

Each attribute is a smooth curve along the cohort's main axis, plus scatter. A null cohort keeps
the curves and rotates the scatter among the people at random. That keeps its correlations exactly,
however many attributes there are, and dissolves any group. Each column's own values are then dealt
out again in the order that results, so its distribution and its gaps stay as they were.
"""

import numpy as np
import pandas as pd
from scipy import linalg, special

from dementia_kit.stats.normal_scores import normal_scores, score

_CURVE_DEGREE = 5  # enough to follow an S-curve, and too stiff to follow a subgroup
_SCATTER_DEGREE = 2
_LEAST_VARIANCE = 0.1  # anywhere along the curve, as a share of the attribute's mean variance
_CORRECTIONS = 5


class NullCohorts:
    def __init__(self, table: pd.DataFrame) -> None:
        scores = normal_scores(table)
        self._table, self._numeric, self._nominal = table, scores.numeric, scores.nominal
        self._is_unknown = np.isnan(scores.values)
        self._real = np.nan_to_num(scores.values / np.nanstd(scores.values, axis=0))
        self._real_order = self._order(self._real)

        place = score(_main_axis(self._real, ~self._is_unknown))[0]
        rank = special.ndtr(place)
        self._smooth = linalg.orth(np.column_stack([np.vander(rank, _CURVE_DEGREE + 1), place]))
        residuals = self._off_curve(self._real)
        self._curve = self._real - residuals
        basis = linalg.orth(np.vander(rank, _SCATTER_DEGREE + 1))
        variance = basis @ (basis.T @ residuals**2)
        self._spread = np.sqrt(np.maximum(variance, _LEAST_VARIANCE * variance.mean(axis=0)) + 1e-9)
        scatter = self._off_curve(residuals / self._spread)
        _, sizes, directions = np.linalg.svd(scatter, full_matrices=False)
        self._loadings = (sizes[:, None] * directions)[: len(table) - self._smooth.shape[1]]

    def draw(self, rng: np.random.Generator) -> pd.DataFrame:
        latent = self._with_scatter(rng.standard_normal((len(self._table), len(self._loadings))))
        # Ties, levels and gaps weaken correlations. Each pass adds back what dealing out lost.
        for _ in range(_CORRECTIONS):
            dealt = np.take_along_axis(self._real, self._donors(latent), axis=0)
            scatter = (dealt - self._curve) / self._spread
            latent += self._with_scatter(scatter @ self._loadings.T) - dealt
        donors = self._donors(latent)
        positions = self._numeric | {name: levels.start for name, levels in self._nominal.items()}
        columns = {
            name: column.array.take(donors[:, positions[name]])
            if name in positions
            else column.array
            for name, column in self._table.items()
        }
        return pd.DataFrame(columns, self._table.index)

    def _with_scatter(self, factors: np.ndarray) -> np.ndarray:
        """The curve, plus the rotation of the real scatter that is nearest to these factors."""
        rotation = linalg.polar(self._off_curve(factors))[0]
        return self._curve + self._spread * (rotation @ self._loadings)

    def _donors(self, latent: np.ndarray) -> np.ndarray:
        """For each cell, the row whose real value it gets. An unknown cell keeps its own."""
        donors = np.empty_like(self._real_order)
        np.put_along_axis(donors, self._order(latent), self._real_order, axis=0)
        for levels in self._nominal.values():
            donors[:, levels] = _level_donors(self._real[:, levels] > 0, latent[:, levels])[:, None]
        return donors

    def _order(self, values: np.ndarray) -> np.ndarray:
        return np.where(self._is_unknown, np.inf, values).argsort(axis=0, kind="stable")

    def _off_curve(self, values: np.ndarray) -> np.ndarray:
        return values - self._smooth @ (self._smooth.T @ values)


def _main_axis(scores: np.ndarray, is_known: np.ndarray) -> np.ndarray:
    """Each person's first principal component, from the attributes that they have."""
    weights = np.linalg.svd(scores, full_matrices=False)[2][0]
    return scores @ weights / (is_known @ weights**2 + 1e-9)


def _level_donors(has_level: np.ndarray, leaning: np.ndarray) -> np.ndarray:
    """From the rarest up, each level goes to as many as had it: those who lean most to it."""
    donors, waiting = np.arange(len(has_level)), np.flatnonzero(has_level.any(axis=1))
    for level in reversed(range(has_level.shape[1])):
        holders = np.flatnonzero(has_level[:, level])
        waiting = waiting[np.argsort(-leaning[waiting, level], kind="stable")]
        donors[waiting[: len(holders)]], waiting = holders, waiting[len(holders) :]
    return donors
