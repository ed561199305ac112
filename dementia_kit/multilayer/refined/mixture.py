"""A mixture whose components vary along a few common factors, each as much as it likes.

Severity and head size are such factors, so they need not be cut into slices, and a subgroup can be
tight along one in which everyone else varies. Unknown values are integrated out.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dementia_kit.multilayer.kernels.distances import factor_distances
from dementia_kit.multilayer.refined.scores import Scores


class Densities(NamedTuple):
    """By component and person."""

    log_joint: np.ndarray  # of weight times density, but for a term that all components share
    distances: np.ndarray  # squared
    factors: np.ndarray  # component × factor × person


@dataclass(frozen=True)
class Mixture:
    """A component's scatter is `loadings @ loadings.T + diag(noise)`, which is never formed."""

    weights: np.ndarray  # by component
    means: np.ndarray  # component × attribute with an order
    loadings: np.ndarray  # the same × factor
    noise: np.ndarray  # component × attribute with an order
    chances: np.ndarray  # component × level of a nominal attribute
    degrees: float | None  # of freedom of the components' t distributions, or None if normal

    @property
    def variances(self) -> np.ndarray:
        return self.noise + (self.loadings**2).sum(axis=2)

    def densities(self, scores: Scores, jitter: np.ndarray | None = None) -> Densities:
        """Distances are averaged over each value's blur. See `factor_distances` for `jitter`."""
        n_factors = self.loadings.shape[2]
        pull = self.loadings / self.noise[:, :, None]
        precision = np.eye(n_factors) + self.loadings.transpose(0, 2, 1) @ pull
        jitter = np.zeros((n_factors, len(scores))) if jitter is None else jitter
        arrays = scores.values, scores.known, self.means, self.loadings, self.noise, precision
        distances, determinants, factors = factor_distances(
            *map(np.ascontiguousarray, arrays), jitter
        )
        explained = np.einsum("kpf,kpf->kp", pull @ np.linalg.inv(precision), pull)
        distances += (1 / self.noise - explained) @ scores.blur
        cost = np.log(determinants) + np.log(self.noise) @ scores.known
        if self.degrees is None:
            cost += distances
        else:
            cost += (self.degrees + scores.n_known) * np.log(1 + distances / self.degrees)
        log_joint = np.log(self.weights)[:, None] - cost / 2
        if self.chances.size:
            log_joint += np.log(self.chances) @ scores.levels
        return Densities(log_joint, distances, factors)


def posterior(log_joint: np.ndarray) -> tuple[np.ndarray, float]:
    """Each component's share of each person, and the log likelihood."""
    top = log_joint.max(axis=0)
    shares = np.exp(np.maximum(log_joint - top, -50))  # numbers near zero are slow to multiply
    totals = shares.sum(axis=0)
    return shares / totals, float((top + np.log(totals)).sum())
