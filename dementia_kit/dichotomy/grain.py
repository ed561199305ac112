"""Z-scores for markers that are rated in steps, or that pile up at the healthy end of their range.

Such a value stands for an interval of an unseen normal quantity, and gets that interval's mean.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

_FINEST_STEP = 0.1  # SDs; rounding that is finer changes nothing
_FEWEST_IN_PILE, _LEAST_PILE_SHARE = 3, 0.05
_RAMP = 0.5  # SDs over which the Z-score rises from the pile's, so that it never jumps
_FAR = 30.0  # SDs beyond which a normal tail underflows


class Grain(NamedTuple):
    """How finely one marker is measured. Its values are turned so that higher is worse."""

    step: float = 0.0
    limit: float | None = None

    @classmethod
    def learn(cls, measured: np.ndarray, values: np.ndarray) -> "Grain":
        """From the controls, before and after any scaling by head size, which hides ties."""
        step = np.diff(np.unique(np.round(values / values.std(), 9))).min()
        pile = values[measured == measured.min()]
        is_pile = len(pile) >= max(_FEWEST_IN_PILE, _LEAST_PILE_SHARE * len(values))
        return cls(
            float(step * values.std()) if step > _FINEST_STEP else 0.0,
            float(pile.max()) if is_pile else None,
        )

    def moments(
        self, values: np.ndarray, expected: np.ndarray, spread: float, ramp: float = _RAMP
    ) -> tuple[np.ndarray, np.ndarray]:
        """The mean and variance of each person's unseen Z-score."""
        mean, variance = (values - expected) / spread, np.zeros(len(values))
        half = self.step / spread / 2
        if half:
            near = mean.clip(-_FAR, _FAR)
            inside, variance = _between(near - half, near + half)
            mean += inside - near
        if self.limit is not None:
            clear = ((values - self.limit) / (self.step or ramp * spread)).clip(0, 1)
            rows = clear < 1
            top = ((self.limit - expected[rows]) / spread + half).clip(-_FAR, _FAR)
            for own, piled in zip((mean, variance), _between(top - 3 * _FAR, top), strict=True):
                own[rows] = piled + clear[rows] * (own[rows] - piled)
        return mean, variance


def _between(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of a standard normal within each interval."""
    is_mirrored = low + high > 0  # the lower tail keeps its precision
    low, high = np.where(is_mirrored, -high, low), np.where(is_mirrored, -low, high)
    log_mass = log_ndtr(high) + np.log1p(-np.exp(log_ndtr(low) - log_ndtr(high)))
    at_low, at_high = np.exp(-np.square([low, high]) / 2 - log_mass) / np.sqrt(2 * np.pi)
    mean = at_low - at_high
    return np.where(is_mirrored, -mean, mean), 1 + low * at_low - high * at_high - mean**2
