"""From measured values to the markers that are modelled: head size, logarithms and covariates."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from dementia_kit.errors import InputError
from dementia_kit.stats.columns import Coding, coded, is_known, numbers


class Prepared(NamedTuple):
    """A row for each person who has every column that the score needs."""

    measured: np.ndarray
    markers: np.ndarray  # after the head-size correction and the logarithm
    covariates: np.ndarray  # coded, after a first column of ones

    def take(self, rows: np.ndarray | slice) -> "Prepared":
        return Prepared(*(part[rows] for part in self))


@dataclass(frozen=True)
class Preparation:
    markers: list[str]
    zero_becomes: dict[str, float]  # an entry for each marker on a log scale
    head_size: dict[str, str]  # the column of head sizes, by marker
    mean_head_size: dict[str, float]  # the controls' mean, by marker
    coding: Coding

    def prepare(self, table: pd.DataFrame) -> tuple[np.ndarray, Prepared]:
        """The mask of people who can be scored, and their values."""
        complete = is_known(table, [*self.markers, *self.head_size.values(), *self.coding])
        measured = numbers(table, self.markers)[complete]
        markers = measured.copy()
        for values, name in zip(markers.T, self.markers, strict=True):
            if name in self.zero_becomes:
                if (values < 0).any():
                    raise InputError(
                        f"'{name}' holds {values.min():g}, which has no logarithm. If that marks "
                        "a missing value, list it in missing_codes; if not, do not take the log."
                    )
                values[values == 0] = self.zero_becomes[name]
            if name in self.head_size:
                sizes = head_sizes(table, self.head_size[name])[complete]
                values *= self.mean_head_size[name] / sizes
            if name in self.zero_becomes:
                np.log10(values, out=values)
        terms = coded(table.loc[complete, list(self.coding)], self.coding) if self.coding else {}
        covariates = np.column_stack([np.ones(len(markers)), *terms.values()])
        return complete, Prepared(measured, markers, covariates)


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
