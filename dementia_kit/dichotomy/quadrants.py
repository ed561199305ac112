"""Severity scores set at right angles and cut at 0.5: four groups, or eight with a third axis."""

from collections.abc import Mapping
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from dementia_kit.dichotomy.severity import CUT_OFF, SeverityScore
from dementia_kit.errors import InputError, require_known
from dementia_kit.stats.columns import as_table, control_mask
from dementia_kit.stats.ranges import Ranges
from dementia_kit.storage import Savable

SCORE_NAMES = {"vascular": "VDS", "alzheimer": "ADS", "cognitive": "CDS"}
DIAGNOSES = ("LA", "AD", "SIVD", "MX")  # VDS− ADS−, VDS− ADS+, VDS+ ADS−, VDS+ ADS+


class DoubleDichotomy(Savable, TransformerMixin, BaseEstimator):
    """Groups people by which side of 0.5 they are on along each axis that is given.

    The vascular and Alzheimer's axes give cLA, cAD, cSIVD and cMX. A cognitive axis splits each
    of them, as in "cAD CDS+". One axis alone gives two groups, such as "ADS-" and "ADS+".

    Parameters
    ----------
    vascular, alzheimer, cognitive : an unfitted `SeverityScore` for each axis that is wanted.

    Examples
    --------
    >>> from dementia_kit import open_study
    >>> study = open_study(example="unm")
    >>> model = DoubleDichotomy(SeverityScore({"PSMD": 1}), SeverityScore({"pTau": 1}))
    >>> model.fit(study.table, study.is_control).groups_
    ['cLA', 'cAD', 'cSIVD', 'cMX']
    """

    def __init__(
        self,
        vascular: SeverityScore | None = None,
        alzheimer: SeverityScore | None = None,
        cognitive: SeverityScore | None = None,
    ) -> None:
        self.vascular = vascular
        self.alzheimer = alzheimer
        self.cognitive = cognitive

    def fit(self, table: pd.DataFrame, is_control: Any) -> Self:
        """`is_control` is one mask, or one for each axis, as in {"vascular": …, "alzheimer": …}.

        An axis uses those of its controls who have its markers.
        """
        table = as_table(table)
        given = {axis: score for axis in SCORE_NAMES if (score := getattr(self, axis)) is not None}
        if not given or not all(isinstance(score, SeverityScore) for score in given.values()):
            raise InputError("Give a SeverityScore for each axis, such as vascular and alzheimer.")
        if not isinstance(is_control, Mapping):
            is_control = dict.fromkeys(given, is_control)
        require_known("set of controls", given, is_control)
        masks = {axis: control_mask(table, is_control[axis]) for axis in given}
        is_patient = ~np.any(list(masks.values()), axis=0)
        axes = {}
        for axis, score in given.items():
            rows = masks[axis] | is_patient  # another axis's control is no patient on this one
            people = table if rows.all() else table[rows]
            axes[SCORE_NAMES[axis]] = clone(score).fit(people, masks[axis][rows])
        self.axes_: dict[str, SeverityScore] = axes
        outlines = [score.ranges_.by_column for score in axes.values() if score.ranges_]
        self.ranges_ = Ranges({name: it for outline in outlines for name, it in outline.items()})
        return self

    @property
    def groups_(self) -> list[str]:
        """The groups' names, counting in binary from negative on every axis."""
        names = list(self.axes_)
        signs = [[f"{name}-", f"{name}+"] for name in names]
        if names[:2] == ["VDS", "ADS"]:
            signs[:2] = [[f"c{diagnosis}" for diagnosis in DIAGNOSES]]
        return [" ".join(parts) for parts in product(*signs)]

    def transform(self, table: pd.DataFrame) -> pd.DataFrame:
        """A column of scores for each axis."""
        check_is_fitted(self)
        table = as_table(table)
        scores = {name: score.score_samples(table) for name, score in self.axes_.items()}
        return pd.DataFrame(scores, index=table.index)

    def predict(self, table: pd.DataFrame) -> pd.Series:
        """Each person's group, missing for anyone who lacks a score."""
        return self.group(self.transform(table))

    def _score_people(self, table: pd.DataFrame) -> pd.DataFrame:
        """The group, the scores, each group's probability, and each axis's details."""
        check_is_fitted(self)
        details = {name: score._score_people(table) for name, score in self.axes_.items()}
        result = pd.DataFrame({name: frame.pop("score") for name, frame in details.items()})
        result.insert(0, "group", self.group(result).array)
        if all("p_positive" in frame for frame in details.values()):
            # Each axis's controls are resampled on their own, so the chances multiply.
            chances = [frame["p_positive"].to_numpy() for frame in details.values()]
            by_group = product(*([1 - chance, chance] for chance in chances))
            for group, factors in zip(self.groups_, by_group, strict=True):
                result[f"p_{group}"] = np.prod(factors, axis=0)
        prefixed = [frame.add_prefix(f"{name}_") for name, frame in details.items()]
        return pd.concat([result, *prefixed], axis=1)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(list(self.axes_), dtype=object)

    def input_columns(self) -> list[str]:
        names = [name for score in self.axes_.values() for name in score.input_columns()]
        return list(dict.fromkeys(names))

    def group(self, scores: pd.DataFrame) -> pd.Series:
        """The groups of people with these scores, as from `transform`."""
        values = scores.to_numpy()
        codes = (values > CUT_OFF) @ 2 ** np.arange(values.shape[1])[::-1]
        codes[np.isnan(values).any(axis=1)] = -1
        groups = pd.Categorical.from_codes(codes, self.groups_)
        return pd.Series(groups, index=scores.index, name="group")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags

    def _to_state(self) -> dict[str, Any]:
        check_is_fitted(self)
        axes = {axis: self.axes_[name] for axis, name in SCORE_NAMES.items() if name in self.axes_}
        return {axis: score._to_state() for axis, score in axes.items()}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        scores = {axis: SeverityScore._from_state(saved) for axis, saved in state.items()}
        model = cls(**{axis: clone(score) for axis, score in scores.items()})
        model.axes_ = {name: scores[axis] for axis, name in SCORE_NAMES.items() if axis in scores}
        return model
