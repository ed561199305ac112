"""The model as numbers: its likelihood, and one step of expectation-maximisation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.optimize import linear_sum_assignment

from dementia_kit.staging.orders import Shape, courses, swap_neighbours
from dementia_kit.staging.people import tally_gaps, weigh

_BLOCK = 1024  # people at a time, so that no table of people by states outgrows the cache
_LAPS = 8
_PRIOR_PEOPLE = 10  # the weight with which the noise, floors and ceilings hold to their start
_EVEN_PART = 0.1  # of the stages' shares, so that no stage is ruled out for a new person
_REACH = 1 / 3  # as a share of the stages


class People:
    """Z-scores, a row a person, in the form that the kernels take."""

    def __init__(self, z: np.ndarray) -> None:
        self.z = z
        self.is_gap = np.ascontiguousarray(np.isnan(z))
        self.values = np.ascontiguousarray(np.nan_to_num(z))
        self.products = self.values.T @ self.values

    def __len__(self) -> int:
        return len(self.z)

    def blocks(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for first in range(0, max(1, len(self)), _BLOCK):
            yield self.values[first : first + _BLOCK], self.is_gap[first : first + _BLOCK]


@dataclass(frozen=True)
class Mixture:
    orders: np.ndarray  # subtypes by events
    shares: np.ndarray  # of the subtypes
    stage_shares: np.ndarray
    shape: Shape
    precision: np.ndarray  # of the noise
    is_refined: bool  # whether stage shares, floors, ceilings and noise are learnt

    @classmethod
    def untrained(cls, thresholds: np.ndarray, ceilings: np.ndarray, is_refined: bool) -> Self:
        """One subtype, in any order. A marker has an event at each threshold below its ceiling."""
        order = np.nonzero(thresholds < ceilings[:, None])[0]
        reach, offset = (max(1.0, _REACH * len(order)), 0.0) if is_refined else (np.inf, 0.5)
        shape = Shape(thresholds, np.zeros(len(ceilings)), ceilings, reach, offset)
        even = _shares(np.ones(len(order) + 1))
        return cls(order[None].copy(), np.ones(1), even, shape, np.eye(len(ceilings)), is_refined)

    def with_orders(self, orders: np.ndarray, shares: np.ndarray | None = None) -> Self:
        """The same noise and stages, with other subtypes: of equal size, unless `shares` says."""
        shares = _shares(np.ones(len(orders))) if shares is None else shares
        return replace(self, orders=orders, shares=shares)

    @cached_property
    def means(self) -> np.ndarray:
        return courses(self.orders, self.shape)

    @cached_property
    def pulls(self) -> np.ndarray:
        return self.precision @ self.means

    @cached_property
    def _bases(self) -> np.ndarray:
        log_det = np.linalg.slogdet(self.precision / (2 * np.pi))[1]
        priors = np.outer(self.shares, self.stage_shares).ravel()
        return np.log(priors) + (log_det - (self.means * self.pulls).sum(axis=0)) / 2

    def weigh(self, values: np.ndarray, is_gap: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each state's probability for each person, and their log-likelihoods up to a constant."""
        weights = self.pulls.T @ values.T
        return weights, weigh(weights, self._bases, values, is_gap, self.precision, self.pulls)

    def log_likelihood(self, people: People) -> float:
        varying = sum(self.weigh(*block)[1].sum() for block in people.blocks())
        return float(varying - np.vdot(self.precision, people.products) / 2)

    def logs_if(self, order: np.ndarray, people: People) -> np.ndarray:
        """Each person's log-likelihood, up to the same constant, if all followed this order."""
        single = self.with_orders(order[None])
        return np.concatenate([single.weigh(*block)[1] for block in people.blocks()])

    def numbered_like(self, other: "Mixture") -> Self:
        """The subtypes rearranged, so that each has the number of its nearest in `other`."""
        ours, theirs = (positions(it.orders) for it in (self, other))
        nearest = linear_sum_assignment(np.square(theirs[:, None] - ours).sum(axis=2))[1]
        return self.with_orders(self.orders[nearest], self.shares[nearest])

    def swapped(self, counts: np.ndarray, sums: np.ndarray, hurdles: np.ndarray) -> np.ndarray:
        """The orders after `swap_neighbours`, given the counts and sums of each state."""
        orders, slopes = self.orders.copy(), self.precision @ sums - counts * self.pulls
        swap_neighbours(orders, self.shape, self.precision, counts, slopes, hurdles)
        return orders

    def improved(self, people: People, *, learn_noise: bool = True) -> "Mixture":
        """One step of expectation-maximisation."""
        counts, sums = np.zeros(self.means.shape[1]), np.zeros_like(self.means)
        products = people.products.copy()
        for values, is_gap in people.blocks():
            weights = self.weigh(values, is_gap)[0]
            counts += weights.sum(axis=1)
            sums += (weights @ values).T
            tally_gaps(weights, values, is_gap, self.precision, self.pulls, sums, products)
        by_subtype = counts.reshape(len(self.orders), -1) + 1e-9
        orders = self.swapped(counts, sums, np.zeros((_LAPS, *self.orders.shape)))
        if not self.is_refined:
            return replace(self, orders=orders, shares=_shares(by_subtype.sum(axis=1)))

        shape = _best_ends(orders, self.shape, self.precision, counts, sums)
        precision = self.precision
        if learn_noise:
            means = courses(orders, shape)
            crossed = (sums - counts * means / 2) @ means.T
            n_prior = _PRIOR_PEOPLE + len(means)
            scatter = products - crossed - crossed.T + n_prior * np.eye(len(means))
            precision = np.linalg.inv(scatter / (len(people) + n_prior))
        # Stage 0 is the same in every subtype, so it says nothing of their shares.
        shares = _shares(by_subtype[:, 1:].sum(axis=1) + 1)
        stage_counts = by_subtype.sum(axis=0)
        stage_counts[1:] += _EVEN_PART * (stage_counts[1:].mean() - stage_counts[1:])
        return Mixture(orders, shares, _shares(stage_counts + 1), shape, precision, True)


def positions(orders: np.ndarray) -> np.ndarray:
    """The stage at which each event happens. Events are listed by marker, then by threshold."""
    return orders.argsort(axis=-1, kind="stable") + 1


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum()


def _best_ends(
    orders: np.ndarray, shape: Shape, precision: np.ndarray, counts: np.ndarray, sums: np.ndarray
) -> Shape:
    """The means are linear in the floors and ceilings, so least squares finds those."""
    n_markers = len(precision)
    zeros, ones, level = np.zeros(n_markers), np.ones(n_markers), 0 * shape.thresholds
    ends = (
        Shape(level, *pair, shape.reach, shape.offset) for pair in ((ones, zeros), (zeros, ones))
    )
    effects = np.vstack([courses(orders, end) for end in ends])
    slopes = precision @ (sums - counts * courses(orders, shape))
    bend = (effects * counts) @ effects.T * np.tile(precision, (2, 2))
    bend += _PRIOR_PEOPLE * np.eye(len(bend))
    change = np.linalg.solve(bend, (effects * np.vstack([slopes, slopes])).sum(axis=1))
    last = shape.thresholds[np.bincount(orders[0]) - 1]
    floors = np.minimum(shape.floors + change[:n_markers], shape.thresholds[0] / 2)
    return shape._replace(
        floors=floors, ceilings=np.maximum(shape.ceilings + change[n_markers:], last)
    )
