"""From a table's columns to Z-scores that rise with disease, and the checks on the way."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.stats import norm

from dementia_kit.errors import InputError
from dementia_kit.report.wording import listing
from dementia_kit.stats.columns import column, numbers, spelling

FEWEST_PEOPLE = 10  # controls, and others, measured on each marker
_MOST_MARKERS = 60
_FAR = 5  # in SDs: a control this far out is an error or a patient
_MOST_FAR = 0.03  # but a greater share of the controls than this is part of the normal range


@dataclass(frozen=True)
class ZScale:
    """Z = (value − centre) / step. A step is negative where lower is worse."""

    names: list[str]
    levels: dict[str, list[str]]  # of the markers that are ordered labels, which count as ranks
    centres: list[float]
    steps: list[float]

    @classmethod
    def unscaled(cls, table: pd.DataFrame, markers: Any) -> Self:
        """With directions only."""
        if not isinstance(markers, Mapping) or any(way not in (1, -1) for way in markers.values()):
            raise InputError(
                "Give each marker a direction, 1 if higher is worse and -1 if lower is worse, as "
                'in {"pTau": 1, "MMSE": -1}.'
            )
        if not 2 <= len(markers) <= _MOST_MARKERS:
            raise InputError(
                f"Subtype and stage takes 2 to {_MOST_MARKERS} markers, not {len(markers):,}. "
                "About ten that change at different times serve best."
            )
        levels = {}
        for name in markers:
            if isinstance(kind := column(table, name).dtype, pd.CategoricalDtype):
                if not kind.ordered:
                    raise InputError(
                        f"'{name}' holds labels with no order, so it cannot be a marker. Leave it "
                        "out, or list its labels from lowest to highest under `ordered`."
                    )
                levels[name] = [spelling(level) for level in kind.categories]
        return cls(list(markers), levels, [0.0] * len(markers), list(map(float, markers.values())))

    def against(self, controls: np.ndarray, *, robust: bool) -> Self:
        """Scaled on the controls, whose values are given on the present scale."""
        require_measured(self.names, controls, "controls", "check who is marked as a control")
        if robust:
            inner = controls.clip(*np.nanquantile(controls, [0.1, 0.9], axis=0))
            rough = 1.2 * np.nanstd(inner, axis=0)  # the SD, had the tails been normal
            is_far = (abs(controls - np.nanmedian(controls, axis=0)) > _FAR * rough) & (rough > 0)
            is_rare = is_far.sum(axis=0) <= max(1, _MOST_FAR * len(controls))
            controls = np.where(is_far & is_rare, np.nan, controls)
        if flat := _named(self.names, np.nanmin(controls, axis=0) == np.nanmax(controls, axis=0)):
            raise InputError(
                f"All the controls have the same value of {flat}, so there is no normal range to "
                "measure from. Leave that out of the markers."
            )
        centres = self.centres + np.nanmean(controls, axis=0) * self.steps
        steps = np.nanstd(controls, axis=0, ddof=1) * self.steps
        return type(self)(self.names, self.levels, centres.tolist(), steps.tolist())

    def z_scores(self, table: pd.DataFrame) -> np.ndarray:
        values = [
            self._ranks(table, name) if name in self.levels else numbers(table, [name])[:, 0]
            for name in self.names
        ]
        return (np.column_stack(values) - self.centres) / self.steps

    def _ranks(self, table: pd.DataFrame, name: str) -> np.ndarray:
        ranks = {level.casefold(): rank for rank, level in enumerate(self.levels[name])}
        codes, found = pd.factorize(column(table, name))
        if unknown := [it for it in map(spelling, found) if it.casefold() not in ranks]:
            raise InputError(
                f"'{name}' holds '{unknown[0]}', which the model does not know. Its labels are "
                f"{listing(self.levels[name])}."
            )
        return np.array([*(ranks[spelling(it).casefold()] for it in found), np.nan])[codes]


def squeezed(z: np.ndarray, limit: float) -> np.ndarray:
    """Logarithmic beyond ±`limit`, so that one extreme value cannot outweigh all the others."""
    return z.clip(-limit, limit) + np.sign(z) * np.log1p((abs(z) - limit).clip(min=0))


def unsqueezed(z: np.ndarray, limit: float) -> np.ndarray:
    return z.clip(-limit, limit) + np.sign(z) * np.expm1((abs(z) - limit).clip(min=0))


def require_measured(names: list[str], z: np.ndarray, who: str, cure: str) -> None:
    counts = (~np.isnan(z)).sum(axis=0)
    if counts.min() < FEWEST_PEOPLE:
        raise InputError(
            f"Too few {who} have '{names[counts.argmin()]}': {counts.min()}, where at least "
            f"{FEWEST_PEOPLE} are needed. Leave that marker out, or {cure}."
        )


def require_z_scores(names: list[str], z: np.ndarray) -> None:
    low, high = np.nanquantile(z, [0.02, 0.98], axis=0)
    if raw := _named(names, (low > _FAR) | (high < -_FAR)):
        raise InputError(
            f"With no controls, the markers must be Z-scores already, but {raw} cannot be. Say who "
            "the controls are (`control_label` in a study, `is_control` in Python)."
        )


def require_abnormal(
    names: list[str], patients: np.ndarray, controls: np.ndarray, has_events: np.ndarray
) -> None:
    """A marker must be worse than chance allows: in the patients on average, in those who are
    worst on the other markers, or in how many are beyond 2 SD."""
    n_controls = (~np.isnan(controls)).sum(axis=0)

    def surprise(values: np.ndarray) -> np.ndarray:
        n = (~np.isnan(values)).sum(axis=0).clip(min=1)
        return (
            np.nansum(values, axis=0) / n / np.sqrt(1 / n + (n_controls > 0) / n_controls.clip(1))
        )

    z = patients.clip(-_FAR, _FAR)
    rest = np.nansum(z, axis=1, keepdims=True) - np.nan_to_num(z)
    shift, late = surprise(z), surprise(np.where(rest >= np.quantile(rest, 0.9, axis=0), z, np.nan))
    usual = np.maximum(norm.sf(2), (controls > 2).sum(axis=0) / n_controls.clip(1))
    excess = surprise(np.where(np.isnan(z), np.nan, (z > 2) - usual)) / np.sqrt(usual * (1 - usual))
    is_normal = ~has_events | ((shift < 2) & (late < 2) & (excess < 3))
    if backward := _named(names, (shift < -3) & (is_normal | (excess < 3))):
        raise InputError(
            f"With the direction given, the patients are better than normal on {backward}. "
            "Use 1 if higher is worse, and -1 if lower is worse."
        )
    if normal := _named(names, is_normal):
        raise InputError(
            f"The patients never leave the normal range on {normal}, which therefore cannot mark "
            "a stage. Leave that out of the markers."
        )


def _named(names: list[str], is_named: np.ndarray) -> str:
    return listing(f"'{name}'" for name, wanted in zip(names, is_named, strict=True) if wanted)
