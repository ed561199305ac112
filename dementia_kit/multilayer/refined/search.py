"""From seeds to the mixture with the best-supported number of components."""

from copy import copy
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
from scipy.special import softmax

from dementia_kit.multilayer.merging import ALONE
from dementia_kit.multilayer.prediction import MIN_CLUSTER
from dementia_kit.multilayer.refined.joining import most_overlapping
from dementia_kit.multilayer.refined.mixture import Mixture, MixtureFitter
from dementia_kit.multilayer.refined.scores import Scores
from dementia_kit.stats.workers import Workers

_FIRST_STEPS, _STEPS, _LAST_STEPS = 8, 2, 6


@dataclass(frozen=True)
class Fit:
    fitter: MixtureFitter
    mixture: Mixture
    log_joint: np.ndarray
    shares: np.ndarray  # person × component
    support: float


def search_mixture(
    scores: Scores, layer_of: np.ndarray, seeds: np.ndarray, workers: Workers
) -> Fit:
    """Go down from a component for each seed to a single one, and polish the best on the way."""
    if (seeds == ALONE).all():
        seeds = np.zeros_like(seeds)
    shares = (seeds[:, None] == np.arange(seeds.max() + 1)).astype(float)
    with workers.progress("Refining", shares.shape[1]) as bar:
        best = fit = _improve(MixtureFitter(scores, layer_of), shares, _FIRST_STEPS)
        while fit.shares.shape[1] > 1:
            bar.update()
            trials = [_improve(fit.fitter, fewer, _STEPS) for fewer in _one_fewer(fit)]
            fit = max(trials, key=attrgetter("support"))
            best = max(best, fit, key=attrgetter("support"))
    return _improve(best.fitter, best.shares, _LAST_STEPS)


def _improve(fitter: MixtureFitter, shares: np.ndarray, n_steps: int) -> Fit:
    """Steps of EM, in which a component that loses nearly all its people is dropped."""
    fitter = copy(fitter)
    for _ in range(n_steps):
        sizes = shares.sum(axis=0)
        mixture = fitter.fit(shares[:, sizes >= min(MIN_CLUSTER, sizes.max())])
        log_joint = mixture.log_joint(fitter.scores)
        shares = softmax(log_joint, axis=1)
    support = _support(mixture, fitter.scores, log_joint, shares)
    return Fit(fitter, mixture, log_joint, shares, support)


def _one_fewer(fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    """Shares after a drop and after a merge. Drops alone would lose small subgroups first."""
    dropped = softmax(np.delete(fit.log_joint, _least_missed(fit.shares), axis=1), axis=1)
    first, second, _ = most_overlapping(fit.shares)
    merged = np.delete(fit.shares, second, axis=1)
    merged[:, first] += fit.shares[:, second]
    return dropped, merged


def _least_missed(shares: np.ndarray) -> int:
    """The component without which, the other weights rescaled, the likelihood is highest."""
    others = (1 - shares).clip(1e-15)
    return int((np.log(others).sum(axis=0) - len(shares) * np.log(others.mean(axis=0))).argmax())


def _support(mixture: Mixture, scores: Scores, log_joint: np.ndarray, shares: np.ndarray) -> float:
    """The log likelihood less a price for each parameter, as in BIC.

    A component's parameters are priced by its own size and by how far it lies from the centre, as a
    normal prior would price them. BIC's flat price hides small subgroups among many attributes.
    """
    n_people, n_attributes = scores.values.shape
    likelihood = (log_joint.max(axis=1) - np.log(shares.max(axis=1))).sum()
    counts = shares.T @ scores.known
    distance = (counts * (mixture.means / mixture.spreads) ** 2).sum(axis=1) / max(n_attributes, 1)
    price = n_attributes * (1 + np.log1p(distance)).sum()
    price += np.log1p(np.outer(shares.sum(axis=0), scores.level_shares)).sum()
    price += (mixture.loadings.size + len(mixture.weights)) * np.log(n_people)
    return float(likelihood - price / 2)
