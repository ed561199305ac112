"""Codes as the mixture sees them: numbers on an unskewed, standard scale, and categories."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse, special

from dementia_kit.multilayer.attributes import N_BINS, UNKNOWN, Attribute

BLUR = 0.08  # variance added to every value, so that no cluster lives on a tie or a near copy
_POWERS = np.linspace(-1, 3, 17)[:, None]


@dataclass(frozen=True)
class Scores:
    """A row per person. Where a value is unknown, every array holds 0."""

    values: np.ndarray
    blur: np.ndarray  # the variance of the true value about its code's score
    known: np.ndarray
    levels: sparse.csr_array  # a column for each level of each nominal attribute
    level_owners: np.ndarray  # which attribute each of those columns belongs to

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def squares(self) -> np.ndarray:
        """The expected square of each true value."""
        return self.values**2 + self.blur

    @cached_property
    def patterns(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct rows of `known`, and which one each person has."""
        packed = np.pad(np.packbits(self.known > 0, axis=1), [(0, 0), (0, 1)])
        keys = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel()
        _, first, which = np.unique(keys, return_index=True, return_inverse=True)
        return self.known[first], which

    @cached_property
    def level_shares(self) -> np.ndarray:
        counts = self.levels.sum(axis=0) + 1e-3
        return counts / np.bincount(self.level_owners, counts)[self.level_owners]

    def chances(self, shares: np.ndarray) -> np.ndarray:
        """Cluster × level, drawn towards the cohort's shares by one extra person for each level."""
        owners = self.level_owners
        counts = shares.T @ self.levels + np.bincount(owners)[owners] * self.level_shares
        totals = np.add.reduceat(counts, np.unique(owners, return_index=True)[1], axis=1)
        return counts / totals[:, owners]


@dataclass(frozen=True)
class Scale:
    """`values` and `blur` have a row per numeric attribute and a column per code."""

    attributes: Sequence[Attribute]
    values: np.ndarray
    blur: np.ndarray

    @classmethod
    def learn(cls, attributes: Sequence[Attribute], codes: np.ndarray) -> Self:
        numeric = [(a, c) for a, c in zip(attributes, codes.T, strict=True) if is_scaled(a)]
        values, blur = np.zeros((2, len(numeric), N_BINS))
        for row, (attribute, column) in enumerate(numeric):
            counts = np.bincount(column[column != UNKNOWN], minlength=attribute.n_codes)
            shares = (counts + 1e-3) / (counts + 1e-3).sum()
            within = _variance_in_bins(shares)
            between = np.sqrt(1 - shares @ within)
            values[row, : len(shares)] = between * _unskew(_bin_centres(attribute), shares)
            blur[row, : len(shares)] = BLUR + within
        # Rounding removes the last digits, in which one unit of measurement differs from another.
        return cls(attributes, values.round(4), blur.round(4))

    def score(self, codes: np.ndarray) -> Scores:
        is_numeric = np.array([is_scaled(attribute) for attribute in self.attributes])
        numbers, nominal = codes[:, is_numeric], codes[:, ~is_numeric]
        known = numbers != UNKNOWN
        cells = np.arange(numbers.shape[1]), np.where(known, numbers, 0)
        sizes = np.array([a.n_codes for a in self.attributes if not is_scaled(a)], int)
        people, owners = np.nonzero(nominal != UNKNOWN)
        columns = (sizes.cumsum() - sizes)[owners] + nominal[people, owners]
        return Scores(
            self.values[cells] * known,
            self.blur[cells] * known,
            known.astype(float),
            sparse.csr_array((np.ones(len(people)), (people, columns)), (len(codes), sizes.sum())),
            np.arange(len(sizes)).repeat(sizes),
        )


def is_scaled(attribute: Attribute) -> bool:
    """Two categories count as 0 and 1, so that sex can go with head size without splitting all."""
    return attribute.is_scaled


def _bin_centres(attribute: Attribute) -> np.ndarray:
    """The outer bins count as no wider than their neighbours, which pulls in any outlier."""
    cuts = attribute.cuts
    if len(cuts) < 2:
        return np.arange(float(attribute.n_codes))
    edges = np.pad(np.divide(cuts, np.abs(cuts).max()), 1, "reflect", reflect_type="odd")
    return (edges[1:] + edges[:-1]) / 2


def _unskew(centres: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The Yeo–Johnson transform with the least skew. Unlike ranks, it keeps gaps between groups."""
    plain = _standardise(centres, shares)
    sign = np.sign(plain)
    powers = 1 + sign * (_POWERS - 1)
    candidates = _standardise(sign * special.boxcox1p(np.abs(plain), powers), shares)
    return candidates[np.abs(candidates**3 @ shares).round(6).argmin()]


def _standardise(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    centred = values - (values @ shares)[..., None]
    return centred / np.sqrt(centred**2 @ shares)[..., None]


def _variance_in_bins(shares: np.ndarray) -> np.ndarray:
    """Of a standard normal cut into these shares: large at a floor that many people are on."""
    edges = special.ndtri(np.append(0, shares.cumsum()).clip(1e-12, 1 - 1e-12))
    density = np.exp(-(edges**2) / 2) / np.sqrt(2 * np.pi)
    return (1 - np.diff(edges * density) / shares - (np.diff(density) / shares) ** 2).clip(0, 1)
