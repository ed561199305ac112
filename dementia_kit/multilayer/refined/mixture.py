"""A mixture whose clusters have their own means and spreads, and share their correlations.

The correlations are those of a few common factors. A severity continuum is such a factor, so it
need not be cut into slices. Unknown values are integrated out, and categories are multinomial.
"""

from dataclasses import dataclass

import numpy as np

from dementia_kit.multilayer.refined.scores import Scores

MOST_FACTORS = 8
SPREAD_PRIOR = 10  # in people: the pull of a cluster's spreads towards the shape that all share
_LEAST_UNIQUENESS = 0.03
_LEAST_SHARE = 0.02  # of a person, below which they add nothing to a cluster's correlations


@dataclass(frozen=True)
class Factors:
    """The correlation matrix `loadings @ loadings.T + diag(uniqueness)`, which is never formed."""

    loadings: np.ndarray  # numeric attribute × factor

    @property
    def uniqueness(self) -> np.ndarray:
        return (1 - (self.loadings**2).sum(axis=1)).clip(_LEAST_UNIQUENESS)

    @property
    def pull(self) -> np.ndarray:
        return self.loadings / self.uniqueness[:, None]

    def uncertainty(self, known: np.ndarray) -> np.ndarray:
        """For each row of `known`, the covariance of the factors given just those attributes."""
        outer = self.loadings[:, :, None] * self.pull[:, None]
        return np.linalg.inv(np.eye(self.loadings.shape[1]) + np.tensordot(known, outer, 1))


@dataclass(frozen=True)
class Mixture:
    weights: np.ndarray  # by cluster
    means: np.ndarray  # cluster × numeric attribute
    spreads: np.ndarray  # the same
    loadings: np.ndarray  # numeric attribute × factor, in units of the spreads
    chances: np.ndarray  # cluster × level

    def log_joint(self, scores: Scores) -> np.ndarray:
        """Person × cluster: the log of weight times density, averaged over each value's blur."""
        factors = Factors(self.loadings)
        pull, precision = factors.pull, 1 / (self.spreads**2 * factors.uniqueness)
        patterns, which = scores.patterns
        cost = scores.squares @ precision.T - scores.values @ (2 * self.means * precision).T
        cost += (patterns @ (self.means**2 * precision - np.log(precision)).T)[which]

        # Woodbury's identity takes back the part of a deviation that the factors explain.
        uncertainty = factors.uncertainty(patterns)
        toward = pull[:, None] / self.spreads.T[:, :, None]
        along = np.tensordot(scores.values, toward, 1)
        along -= np.tensordot(patterns, toward * self.means.T[:, :, None], 1)[which]
        cost -= np.einsum("nkf,nkf->nk", along @ uncertainty[which], along)
        cost -= np.linalg.slogdet(uncertainty)[1][which, None]
        explained = (pull @ factors.uncertainty(np.ones(len(pull))) * pull).sum(axis=1)
        cost -= scores.blur @ (explained / self.spreads**2).T
        return np.log(self.weights) - cost / 2 + scores.levels @ np.log(self.chances).T


class MixtureFitter:
    """The M step of EM. It carries the factors from call to call, and improves them in each."""

    def __init__(self, scores: Scores, layer_of: np.ndarray) -> None:
        """`layer_of` numbers the layer of each numeric attribute."""
        self.scores = scores
        self._in_layer = (layer_of[:, None] == np.unique(layer_of)).astype(float)
        self._axes = np.random.default_rng(0).normal(size=(len(layer_of), MOST_FACTORS + 2))
        self._factors = Factors(np.zeros((len(layer_of), 0)))

    def fit(self, shares: np.ndarray) -> Mixture:
        """`shares` is person × cluster. A row adds up to 1, or to 0 for a person not yet placed."""
        scores = self.scores
        counts, sums = shares.T @ scores.known, shares.T @ scores.values
        means = sums / (counts + 0.1)
        scatter = shares.T @ scores.squares - 2 * means * sums + counts * means**2
        spreads = self._spreads(scatter, counts)
        if means.shape[1] > 1:
            self._factors = self._principal_factors(self._residuals(shares, means, spreads), shares)
        weights = shares.sum(axis=0) / shares.sum()
        return Mixture(weights, means, spreads, self._factors.loadings, scores.chances(shares))

    def _spreads(self, scatter: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Drawn towards the pooled spreads, times the cluster's tightness in that layer."""
        pooled = (scatter.sum(axis=0) + 0.1) / (counts.sum(axis=0) + 0.1)
        tightness = (scatter / pooled + SPREAD_PRIOR) @ self._in_layer
        tightness /= (counts + SPREAD_PRIOR) @ self._in_layer
        expected = tightness @ self._in_layer.T * pooled
        return np.sqrt((scatter + SPREAD_PRIOR * expected) / (counts + SPREAD_PRIOR))

    def _residuals(self, shares: np.ndarray, means: np.ndarray, spreads: np.ndarray) -> np.ndarray:
        """A weighted row per person and likely cluster. An unknown residual has its expectation."""
        people, clusters = np.nonzero(shares > _LEAST_SHARE)
        known = self.scores.known[people]
        residuals = (self.scores.values[people] - means[clusters]) * known / spreads[clusters]
        patterns, which = self.scores.patterns
        uncertainty = self._factors.uncertainty(patterns)[which[people]]
        positions = np.einsum("nf,nfg->ng", residuals @ self._factors.pull, uncertainty)
        residuals += (positions @ self._factors.loadings.T) * (1 - known)
        residuals *= np.sqrt(shares[people, clusters, None] / shares.sum())
        return residuals

    def _principal_factors(self, residuals: np.ndarray, shares: np.ndarray) -> Factors:
        """The principal components that stand above noise (the Marchenko–Pastur edge)."""
        n_attributes = residuals.shape[1]
        to_unit_diagonal = 1 - np.einsum("ij,ij->j", residuals, residuals)[:, None]
        for _ in range(2):  # subspace iteration, which is linear in the number of attributes
            axes = np.linalg.qr(self._axes).Q
            self._axes = residuals.T @ (residuals @ axes) + to_unit_diagonal * axes
        variances, rotation = np.linalg.eigh(axes.T @ self._axes)
        edge = (1 + np.sqrt(n_attributes / shares.sum())) ** 2
        n_factors = min(MOST_FACTORS, n_attributes // 2, int((variances > edge).sum()))
        kept = np.argsort(-variances)[:n_factors]
        noise = (n_attributes - variances[kept].sum()) / (n_attributes - n_factors)
        return Factors(axes @ rotation[:, kept] * np.sqrt((variances[kept] - noise).clip(0)))
