"""From a signed distance to a score between 0 and 1, with the threshold at 0.5."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

MAPPINGS = ("erf", "linear", "uniform")
TAIL = 0.1  # this share of patients scores under 0.1, and this share over 0.9
FEWEST_PATIENTS = 10  # a tenth of fewer is nobody
PATIENTS_PER_KNOT, MOST_KNOTS = 5, 19  # knots are summaries, never one for each patient


@dataclass(frozen=True)
class Curve:
    """Each side has knots: how far from the threshold the score reaches each of its levels."""

    mapping: str
    threshold: float
    below: list[float]
    above: list[float]
    borrowed: list[str]  # the sides whose width the patients could not give

    @classmethod
    def fit(
        cls,
        mapping: str,
        threshold: float,
        patients: np.ndarray,
        controls: np.ndarray,
        least_width: float = 0,
    ) -> "Curve":
        """`patients` and `controls` are signed distances."""
        knots, borrowed = {}, []
        for side, sign in (("below", -1), ("above", 1)):
            gaps = sign * _past(patients, threshold)
            if mapping == "uniform":
                gaps = gaps[gaps > 0]
                levels = _even_levels(min(len(gaps) // PATIENTS_PER_KNOT, MOST_KNOTS))
            else:
                levels = np.array([1 - TAIL])
            enough = len(levels) and len(patients) >= FEWEST_PATIENTS
            widths = np.quantile(gaps, levels) if enough else np.empty(0)
            if not len(widths) or widths[0] <= 0:
                widths = np.array([threshold + abs(np.quantile(controls, TAIL))])
                borrowed.append(side)
            elif least_width:  # also between knots, which tied patients would put together
                least = least_width * levels / (1 - TAIL)
                widths = least + np.maximum.accumulate((widths - least).clip(min=0))
            knots[side] = widths.tolist()
        return cls(mapping, threshold, knots["below"], knots["above"], borrowed)

    def __call__(self, distance: np.ndarray) -> np.ndarray:
        past = _past(distance, self.threshold)
        if self.mapping == "erf":  # written so that the lowest scores do not all round to 0
            return ndtr(ndtri(1 - TAIL) * past / np.where(past > 0, self.above[0], self.below[0]))
        scores = np.full_like(past, np.nan)
        for side, sign, knots in ((past <= 0, -1, self.below), (past > 0, 1, self.above)):
            scores[side] = 0.5 + 0.5 * sign * self._level(sign * past[side], knots)
        return scores

    def _level(self, gap: np.ndarray, knots: list[float]) -> np.ndarray:
        if self.mapping == "linear":
            return np.minimum((1 - 2 * TAIL) * gap / knots[0], 1)
        levels = _even_levels(len(knots))
        beyond = 1 - (1 - levels[-1]) * knots[-1] / np.maximum(gap, knots[-1])
        return np.where(gap > knots[-1], beyond, np.interp(gap, [0, *knots], [0, *levels]))


def _even_levels(how_many: int) -> np.ndarray:
    return np.arange(1, how_many + 1) / (how_many + 1)


def _past(distance: np.ndarray, threshold: float) -> np.ndarray:
    """The threshold can be one control's own distance; rounding error must not tip them over."""
    past = distance - threshold
    return np.where(np.abs(past) < 1e-9, 0.0, past)
