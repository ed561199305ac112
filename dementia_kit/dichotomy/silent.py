"""The healthy among the controls, told from those with silent disease by a mixture of two normals.

Both normals have one shape. The second lies towards disease, on any or all of the markers.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, expit

from dementia_kit.dichotomy.grain import Grain

_ROUNDS = 25
_LEAST_SHIFT = 2.0  # SDs; a second normal that is nearer would only take the healthy tail
_LONGEST_PULL = 6.0  # SDs; one extreme control must not lead the second normal away
# Skew and silent disease look much alike, so the silent share is drawn towards a usual one.
_USUAL_SHARE, _USUAL_WEIGHT, _MOST_SILENT = 0.12, 1 / 3, 0.4
_STRAY = 1e-4  # a control who is this unlikely in any direction is a faulty value
_UNCORRELATED_PEOPLE = 3  # imagined, so that the correlations can always be inverted
_LEAST_SPREAD = 0.02  # of all the controls' spread


class Mixture(NamedTuple):
    centre: np.ndarray
    spread: np.ndarray
    correlation: np.ndarray
    is_healthy: np.ndarray  # each control's probability
    log_likelihood: float  # valid for one marker without grain, up to a constant


def find_healthy(values: np.ndarray, expected: np.ndarray, grains: Sequence[Grain]) -> Mixture:
    """By expectation and maximisation. Higher `values` are worse; `centre` adds to `expected`."""
    n, p = values.shape
    centre, spread = (values - expected).mean(axis=0), (values - expected).std(axis=0)
    least_spread = _LEAST_SPREAD * spread

    def unseen() -> np.ndarray:
        columns = zip(grains, values.T, (expected + centre).T, spread, strict=True)
        return np.transpose(
            [grain.moments(x, mean, sd, ramp=1e-9) for grain, x, mean, sd in columns], (1, 2, 0)
        )

    z, variance = unseen()
    if any(grain != Grain() for grain in grains):  # or everyone off a pile would look ill at first
        for _ in range(_ROUNDS):
            centre += spread * z.mean(axis=0)
            spread *= np.sqrt(z.var(axis=0) + variance.mean(axis=0))
            z, variance = unseen()
    totals = z.sum(axis=1).round(9)
    silent = np.where(totals >= np.quantile(totals, 0.7), 0.9, 0.0)
    healthy = 1 - silent
    for _ in range(_ROUNDS):
        shares = healthy / healthy.sum()
        offsets = z - shares @ z
        covariance = (offsets.T * shares) @ offsets + np.diag(shares @ variance + 1e-12)
        sd = np.sqrt(covariance.diagonal())
        centre, spread = centre + spread * (shares @ z), np.maximum(spread * sd, least_spread)
        kept = healthy.sum() / (healthy.sum() + _UNCORRELATED_PEOPLE)
        correlation = kept * covariance / np.outer(sd, sd) + (1 - kept) * np.eye(p)

        z, variance = unseen()
        whitened = z @ np.linalg.inv(correlation)
        shift = np.maximum(silent @ z.clip(max=_LONGEST_PULL) / (silent.sum() + 1e-12), 1e-6)
        length = np.sqrt(shift @ np.linalg.solve(correlation, shift))
        apart = max(length, _LEAST_SHIFT)
        share = min(
            _USUAL_WEIGHT * _USUAL_SHARE + (1 - _USUAL_WEIGHT) * silent.mean(), _MOST_SILENT
        )
        log_odds = np.log(share / (1 - share)) + apart * (whitened @ shift / length - apart / 2)
        squares = (whitened * z).sum(axis=1)
        silent = expit(log_odds)
        healthy = (1 - silent) * expit((chdtri(p, _STRAY) - squares) / 2)
    each = np.logaddexp(0, log_odds) + np.log(1 - share) - squares / 2
    return Mixture(centre, spread, correlation, healthy, each.sum() - n * np.log(spread).sum())


def fits_better_logged(controls: np.ndarray) -> bool:
    """Whether positive values are likelier on a log scale, with silent disease allowed on both."""
    plain, logged = (
        find_healthy(values[:, None], np.zeros((len(values), 1)), [Grain()]).log_likelihood
        for values in (controls, np.log(controls))
    )
    return bool(logged - np.log(controls).sum() > plain)
