"""What is known of people beside their attributes, and could make groups that are no subtypes."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dementia_kit.multilayer.prediction import MIN_CLUSTER
from dementia_kit.reading.names import fold
from dementia_kit.stats import roles
from dementia_kit.stats.columns import categories, column, control_mask

CONTROL = "being a control"
_BATCH = re.compile(r".*\b(batch|plate|scanner)( ?id)?")
_SEX = re.compile(r"(pt ?)?(sex|gender)|(is )?(fe)?male")


class Known(NamedTuple):
    """By person and column, a code from 0, or −1."""

    site: pd.DataFrame
    diagnosis: pd.DataFrame
    sex: pd.DataFrame

    @classmethod
    def find(
        cls, table: pd.DataFrame, site: str | None, diagnosis: str | None, is_control: Any
    ) -> "Known":
        def coded(names: list[Any]) -> pd.DataFrame:
            codes = {name: categories(column(table, name))[0] for name in names}
            return pd.DataFrame(codes, range(len(table)))

        def named(pattern: re.Pattern[str]) -> list[Any]:
            return [name for name in table if pattern.fullmatch(fold(name))]

        diagnoses = coded(roles.diagnoses(table) if diagnosis is None else [diagnosis])
        if is_control is not None:
            diagnoses[CONTROL] = control_mask(table, is_control).astype(int)
        sites = roles.sites(table) if site is None else [site]
        return cls(coded(sites + named(_BATCH)), diagnoses, coded(named(_SEX)))

    def take(self, rows: np.ndarray) -> "Known":
        return Known(*(codes.iloc[rows] for codes in self))

    def names(self) -> list[str]:
        return [name if name == CONTROL else f"'{name}'" for codes in self for name in codes]


def pooled(codes: pd.Series) -> np.ndarray:
    """Levels too small to have a mean of their own count as one."""
    return np.where(codes.map(codes.value_counts()) >= MIN_CLUSTER, codes, -1)
