"""What a column's scale allows, so that an adjusted value is one that could have been measured.

If each site's ties, or its zeros, moved to values of their own, they would mark the site exactly.
"""

from dataclasses import dataclass

import numpy as np
from scipy.stats import skew

_PILE = 0.1  # of people at the least or greatest value, for that to be a limit
_COARSE = 0.05  # a step, in standard deviations, from which ties are common


@dataclass(frozen=True)
class Scale:
    floor: float | None
    ceiling: float | None
    step: float | None
    is_log: bool

    @classmethod
    def of(cls, values: np.ndarray, unexplained: np.ndarray) -> "Scale":
        """`unexplained` is what site, covariates and diagnosis leave of the values."""
        distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        is_piled = counts >= max(5, _PILE * counts.sum())
        step = float(f"{np.diff(distinct).min():.6g}")
        is_on_grid = np.abs(distinct / step - np.round(distinct / step)).max() < 0.01
        unexplained = unexplained[~np.isnan(unexplained)]
        is_wide = 0 < 5 * distinct[0] < distinct[-1]
        return cls(
            floor=float(distinct[0]) if is_piled[0] else None,
            ceiling=float(distinct[-1]) if is_piled[-1] else None,
            step=step if is_on_grid and step > _COARSE * np.nanstd(values) else None,
            is_log=bool(is_wide and unexplained.std() > 0 and skew(unexplained) > 1),
        )

    @property
    def has_limit(self) -> bool:
        return self.floor is not None or self.ceiling is not None

    def modelled(self, values: np.ndarray) -> np.ndarray:
        """A value with no logarithm is missing here, and `restored` keeps it as it was."""
        return np.log(np.where(values > 0, values, np.nan)) if self.is_log else values

    def restored(self, adjusted: np.ndarray, measured: np.ndarray) -> np.ndarray:
        """A value at a limit stays there, as nobody knows how far beyond it lies."""
        if self.is_log:
            adjusted = np.where(measured > 0, np.exp(adjusted), measured)
        if self.step:
            adjusted = np.round(np.round(adjusted / self.step) * self.step, 12)
        if self.floor is not None:
            adjusted = np.where(measured <= self.floor, measured, np.maximum(adjusted, self.floor))
        if self.ceiling is not None:
            is_top = measured >= self.ceiling
            adjusted = np.where(is_top, measured, np.minimum(adjusted, self.ceiling))
        return adjusted
