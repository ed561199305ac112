"""People as the mixture sees them: numbers on an unskewed, standard scale, and labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse, special

from dementia_kit.multilayer.attributes import UNKNOWN, Attribute, as_numbers, require_columns

LEAST_BLUR = 0.005  # variance added to every value, so that no cluster lives on a near copy
_FARTHEST = 5  # robust standard deviations, to which an outlier is pulled in
_POWERS = np.linspace(0, 2, 9)
_QUANTILES = (np.arange(100) + 0.5) / 100


@dataclass(frozen=True)
class Scores:
    """A column per person. Where a value is unknown, every array holds 0."""

    values: np.ndarray
    blur: np.ndarray  # the variance of the true value about the recorded one
    known: np.ndarray
    levels: sparse.csr_array  # a row for each level of each nominal attribute
    level_owners: np.ndarray  # which attribute each of those rows belongs to

    @classmethod
    def of(cls, values: np.ndarray, blur: np.ndarray, codes: np.ndarray, sizes: np.ndarray) -> Self:
        """From `values` and nominal `codes` with NaN for gaps. `sizes` counts the levels."""
        known = ~np.isnan(values)
        owners, people = np.nonzero(~np.isnan(codes))
        rows = (sizes.cumsum() - sizes)[owners] + codes[owners, people].astype(int)
        shape = sizes.sum(), values.shape[1]
        return cls(
            np.where(known, values, 0),
            known * blur,
            known.astype(float),
            sparse.csr_array((np.ones(len(people)), (rows, people)), shape),
            np.arange(len(sizes)).repeat(sizes),
        )

    def __len__(self) -> int:
        return self.values.shape[1]

    @cached_property
    def n_known(self) -> np.ndarray:
        return self.known.sum(axis=0)

    @cached_property
    def gaps(self) -> tuple[np.ndarray, ...]:
        return np.nonzero(self.known == 0)

    @cached_property
    def level_shares(self) -> np.ndarray:
        counts = self.levels.sum(axis=1) + 1e-3
        return counts / np.bincount(self.level_owners, counts)[self.level_owners]

    def chances(self, shares: np.ndarray) -> np.ndarray:
        """Component × level, drawn towards the cohort's by one extra person for each level."""
        owners = self.level_owners
        if len(owners) == 0:
            return np.zeros((len(shares), 0))
        counts = (self.levels @ shares.T).T + np.bincount(owners)[owners] * self.level_shares
        totals = np.add.reduceat(counts, np.unique(owners, return_index=True)[1], axis=1)
        return counts / totals[:, owners]


@dataclass(frozen=True)
class Scale:
    """For each attribute with an order: standardise, unskew, and standardise again.

    Unlike ranks, this keeps the gaps between groups, and holds nobody's value.
    """

    centre: np.ndarray
    spread: np.ndarray
    power: np.ndarray
    offset: np.ndarray
    gain: np.ndarray
    blur: np.ndarray

    @classmethod
    def learn(cls, numbers: np.ndarray) -> Self:
        """`numbers` has a row per attribute."""
        ordered = np.sort(numbers, axis=1)
        n_known = (~np.isnan(ordered)).sum(axis=1, keepdims=True)
        outline = np.nan_to_num(np.take_along_axis(ordered, (_QUANTILES * n_known).astype(int), 1))
        inner = outline.clip(outline[:, [5]], outline[:, [-6]])
        centre, spread = _moments(inner)
        spread = np.where(np.ptp(inner, axis=1, keepdims=True) > 0, spread, _moments(numbers)[1])

        tried = _unskew((outline - centre) / spread, _POWERS[:, None, None])
        tried -= tried.mean(axis=2, keepdims=True)
        skews = (tried**2 * tried).mean(axis=2) / (tried**2).mean(axis=2).clip(1e-12) ** 1.5
        power = _POWERS[np.abs(skews).round(6).argmin(axis=0), None]
        offset, width = _moments(_unskew((numbers - centre) / spread, power))
        tied = _variance_in_ties(ordered, n_known)
        gain = np.sqrt(1 - tied) / width
        return cls(*np.hstack([centre, spread, power, offset, gain, tied + LEAST_BLUR]).T)

    def apply(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The scores and their blur."""
        unskewed = _unskew((numbers.T - self.centre) / self.spread, self.power)
        # Rounding removes the last digits, in which one unit of measurement differs from another.
        return ((unskewed - self.offset) * self.gain).round(5).T.copy(), self.blur[:, None]


def read(table: pd.DataFrame, attributes: Sequence[Attribute]) -> np.ndarray:
    """A row per attribute: its codes if it has bins or levels, else its values. NaN is unknown."""
    require_columns(table, [attribute.name for attribute in attributes])
    cells = np.empty((len(attributes), len(table)))
    for row, attribute in zip(cells, attributes, strict=True):
        if attribute.cuts or attribute.levels:
            codes = attribute.encode(table[attribute.name])
            row[:] = np.where(codes == UNKNOWN, np.nan, codes)
        else:
            row[:] = as_numbers(table[attribute.name])
    return cells


def _moments(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's mean and standard deviation, which is 1 if the row does not vary."""
    n_known = (~np.isnan(rows)).sum(axis=1, keepdims=True).clip(1)
    size = np.fmax.reduce(
        np.abs(rows), axis=1, keepdims=True, initial=1e-300
    )  # lest squares overflow
    mean = np.nansum(rows / size, axis=1, keepdims=True) / n_known
    spread = np.sqrt(np.nansum((rows / size - mean) ** 2, axis=1, keepdims=True) / n_known)
    return mean * size, np.where(spread > 1e-14, spread * size, 1)


def _unskew(standard: np.ndarray, power: np.ndarray) -> np.ndarray:
    """The Yeo–Johnson transform."""
    sign = np.sign(standard)
    return sign * special.boxcox1p(np.abs(standard).clip(max=_FARTHEST), 1 + sign * (power - 1))


def _variance_in_ties(ordered: np.ndarray, n_known: np.ndarray) -> np.ndarray:
    """The share of a normal's variance that these ties would hide: much, at a crowded floor."""
    ranks = (np.arange(ordered.shape[1]) + 0.5) / n_known.clip(1)
    normal = special.ndtri(np.where(ranks < 1, ranks, 0.5))
    starts = np.flatnonzero(np.diff(ordered, prepend=np.nan) != 0)
    sums = np.add.reduceat(normal.ravel(), starts)
    between = sums**2 / np.diff(starts, append=ordered.size)
    seen = np.bincount(starts // ordered.shape[1], between, len(ordered))
    return (1 - seen / (normal**2).sum(axis=1).clip(1e-12)).clip(0, 1)[:, None]
