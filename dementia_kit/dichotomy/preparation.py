"""From measured values to the markers that are modelled: head size, logarithms and covariates."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from dementia_kit.errors import InputError, require_known
from dementia_kit.stats.columns import Coding, coded, column, is_known, numbers, spelling
from dementia_kit.stats.regression import fit_lines


class Prepared(NamedTuple):
    """A row for each person who has every column that the score needs."""

    measured: np.ndarray
    markers: np.ndarray  # after the head-size correction and the logarithm
    covariates: np.ndarray  # coded, after a first column of ones

    def take(self, rows: np.ndarray | slice) -> "Prepared":
        return Prepared(*(part[rows] for part in self))

    def in_order(self) -> np.ndarray:
        """The rows in an order that does not depend on how the file was sorted."""
        return np.lexsort(np.hstack([self.measured, self.covariates]).T)


class Scaling(NamedTuple):
    """From prepared markers to Z-scores on all the controls."""

    expected: np.ndarray  # a row for each covariate term; without covariates, the controls' means
    mean: np.ndarray
    spread: np.ndarray  # the controls' standard deviation about what is expected

    @classmethod
    def learn(cls, controls: Prepared) -> "Scaling":
        expected = fit_lines(controls.covariates[:, 1:], controls.markers)
        residuals = controls.markers - times(controls.covariates, expected)
        return cls(expected, controls.markers.mean(axis=0), residuals.std(axis=0, ddof=1))

    def z_scores(self, people: Prepared) -> np.ndarray:
        return (people.markers - times(people.covariates, self.expected)) / self.spread


@dataclass(frozen=True)
class Preparation:
    markers: list[str]
    zero_becomes: dict[str, float]  # an entry for each marker on a log scale
    head_size: dict[str, str]  # the column of head sizes, by marker
    mean_head_size: dict[str, float]  # the controls' mean, by marker
    coding: Coding
    levels: dict[str, list[str]] = field(default_factory=dict)  # of each ordered marker
    is_floored: bool = False  # whether all below a zero's stand-in become it, which keeps order
    mean_terms: list[float] = field(default_factory=list)  # the controls' mean covariates

    def prepare(self, table: pd.DataFrame) -> tuple[np.ndarray, Prepared]:
        """The mask of people who can be scored, and their values."""
        complete = is_known(table, [*self.markers, *self.head_size.values(), *self.coding])
        measured = np.column_stack([self.values(table, name) for name in self.markers])[complete]
        markers = measured.copy()
        for values, name in zip(markers.T, self.markers, strict=True):
            if name in self.zero_becomes and self.is_floored:
                values.clip(min=self.zero_becomes[name], out=values)
            elif name in self.zero_becomes:
                values[loggable(values, name) == 0] = self.zero_becomes[name]
            if name in self.head_size:
                sizes = head_sizes(table, self.head_size[name])[complete]
                values *= self.mean_head_size[name] / sizes
            if name in self.zero_becomes:
                np.log10(values, out=values)
        terms = coded(table.loc[complete, list(self.coding)], self.coding) if self.coding else {}
        covariates = np.column_stack([np.ones(len(markers)), *terms.values()])
        return complete, Prepared(measured, markers, covariates)

    def values(self, table: pd.DataFrame, name: str) -> np.ndarray:
        """A marker as numbers. Ordered labels count up from 0."""
        if name not in self.levels:
            return numbers(table, [name])[:, 0]
        codes, labels = pd.factorize(column(table, name))
        known = [level.casefold() for level in self.levels[name]]
        found = [spelling(label).casefold() for label in labels]
        require_known(f"level of {name}", found, known)
        return np.array([*map(known.index, found), np.nan])[codes]


def ordered_levels(table: pd.DataFrame, markers: list[str]) -> dict[str, list[str]]:
    kinds = {name: column(table, name).dtype for name in markers}
    return {
        name: [spelling(level) for level in kind.categories]
        for name, kind in kinds.items()
        if isinstance(kind, pd.CategoricalDtype) and kind.ordered
    }


def loggable(values: np.ndarray, name: str) -> np.ndarray:
    if (values < 0).any():
        raise InputError(
            f"'{name}' holds {np.nanmin(values):g}, which has no logarithm. If that marks a "
            "missing value, list it in missing_codes; if not, do not take the log."
        )
    return values


def head_sizes(table: pd.DataFrame, name: str) -> np.ndarray:
    sizes = numbers(table, [name])[:, 0]
    if (sizes <= 0).any():
        raise InputError(
            f"'{name}' holds {np.nanmin(sizes):g}, which is no head size. "
            "If that marks a missing value, list it in missing_codes."
        )
    return sizes


def stand_in_for_zero(values: np.ndarray) -> float:
    """Half the least positive value: a zero says 'less than anything we measured'."""
    positive = values[values > 0]
    return float(positive.min() / 2) if len(positive) else 1.0


def times(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """A matrix product. BLAS would round a row differently according to how many come with it."""
    total = np.zeros((matrix.shape[1], len(rows)))
    for values, weights in zip(rows.T, matrix, strict=True):
        total += weights[:, None] * values
    return total.T
