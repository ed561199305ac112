"""From seeds to the mixture with the best-supported number of components."""

import numpy as np

from dementia_kit.multilayer.refined.fitting import Fit, Fitter
from dementia_kit.multilayer.refined.scores import Scores
from dementia_kit.multilayer.refined.seeds import find_seeds
from dementia_kit.stats.workers import Workers

_STEPS, _STEPS_AFTER_MERGE = 6, 3


def search_mixture(scores: Scores, layer_of: np.ndarray, workers: Workers) -> Fit:
    """Merge components from one for each seed down to two, and polish the best on the way."""
    fitter = Fitter(scores, layer_of)
    best = whole = fitter.improve(np.ones((1, len(scores))), fitter.first_guess, _STEPS)
    fit = fitter.improve(find_seeds(scores, whole), whole.guess, _STEPS)
    with workers.progress("Finding clusters", len(fit.shares) - 2) as bar:
        while True:
            best = fit if fit.support > best.support else best
            if len(fit.shares) <= 2:
                return fitter.improve(best.shares, best.guess, _STEPS)
            first, second = _closest(fit)
            merged = np.delete(fit.shares, second, axis=0)
            merged[first] += fit.shares[second]
            fit = fitter.improve(merged, fit.guess, _STEPS_AFTER_MERGE)
            bar.update()


def _closest(fit: Fit) -> tuple[int, int]:
    """Ward's criterion, with how badly each component fits the other's people as the distance.

    That alone would sacrifice a rare subtype first, so it is divided by the people whom two share.
    Sharing alone would not do either: among hundreds of attributes no two share anyone.
    """
    sizes = fit.shares.sum(axis=1).clip(1)
    fits = fit.shares @ fit.log_joint.T / sizes[:, None]
    losses = fits.diagonal()[:, None] - fits
    costs = (losses + losses.T) / (1 / sizes[:, None] + 1 / sizes)
    costs /= 1 + fit.shares @ fit.shares.T
    costs[np.tri(len(sizes), dtype=bool)] = np.inf
    return divmod(int(costs.argmin()), len(sizes))
