"""From seeds to the mixture with the best-supported number of components."""

from operator import attrgetter

import numpy as np

from dementia_kit.multilayer.refined.fitting import Fit, Fitter
from dementia_kit.multilayer.refined.joining import most_overlapping
from dementia_kit.multilayer.refined.mixture import posterior
from dementia_kit.multilayer.refined.scores import Scores
from dementia_kit.multilayer.refined.seeds import find_seeds
from dementia_kit.stats.workers import Workers

_STEPS = 6
_support = attrgetter("support")


def search_mixture(scores: Scores, layer_of: np.ndarray, workers: Workers) -> Fit:
    """Go down from each set of seeds to a single component, and polish the best on the way."""
    fitter = Fitter(scores, layer_of)
    best = whole = fitter.improve(np.ones((1, len(scores))), fitter.first_guess, _STEPS)
    starts = find_seeds(scores, whole)
    with workers.progress("Finding clusters", sum(map(len, starts))) as bar:
        for seeds in starts:
            fit = fitter.improve(seeds, whole.guess, _STEPS)
            best = max(best, fit, key=_support)
            while len(fit.shares) > 2:
                trials = [fitter.improve(fewer, fit.guess, 1) for fewer in _one_fewer(fit)]
                fit = max(trials, key=_support)
                fit = fitter.improve(fit.shares, fit.guess, 1)
                best = max(best, fit, key=_support)
                bar.update()
    return fitter.improve(best.shares, best.guess, _STEPS)


def _one_fewer(fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    """Shares after a drop and after a merge. Drops alone would lose small subgroups first."""
    dropped = posterior(np.delete(fit.log_joint, _least_missed(fit.shares), axis=0))[0]
    first, second, _ = most_overlapping(fit.shares)
    merged = np.delete(fit.shares, second, axis=0)
    merged[first] += fit.shares[second]
    return dropped, merged


def _least_missed(shares: np.ndarray) -> int:
    """The component without which, the other weights rescaled, the likelihood is highest."""
    others = (1 - shares).clip(1e-15)
    return int((np.log(others).mean(axis=1) - np.log(others.mean(axis=1))).argmax())
