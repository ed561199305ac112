"""One pathway's severity score: how far a person lies from its controls, towards disease."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from numbers import Integral, Real
from operator import methodcaller
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from dementia_kit.dichotomy.mapping import MAPPINGS
from dementia_kit.dichotomy.preparation import Preparation, Prepared, head_sizes, stand_in_for_zero
from dementia_kit.dichotomy.reference import Fit, Scaling, as_lists
from dementia_kit.dichotomy.resampling import refit_on_resamples, summarise_scores
from dementia_kit.errors import InputError, require_known
from dementia_kit.stats.columns import (
    Coding,
    as_table,
    categories,
    control_mask,
    is_known,
    learn_coding,
    numbers,
)
from dementia_kit.stats.ranges import Ranges
from dementia_kit.storage import Savable

CUT_OFF = 0.5
FEWEST_CONTROLS, CONTROLS_PER_MARKER, CONTROLS_PER_CATEGORY = 10, 5, 5
CONTROLS_PER_TERM = 10  # with fewer, an adjustment gets a note
STARTS_PER_RESAMPLE = 200  # a subset that is nearly the best will do for an interval
MOST_MARKERS, MOST_RESAMPLES = 20, 10_000


class SeverityScore(Savable, BaseEstimator):
    """A score from 0 to 1, above 0.5 for people who are unlike the controls in a harmful way.

    markers        {column: 1 if higher is worse, -1 if lower is worse}
    contamination  the share of controls that lie beyond the threshold, in any direction
    mapping        from distance to score: "erf", "linear" or "uniform"
    log            markers to take log10 of
    head_size      {marker: column of head sizes}, to scale a volume to the controls' mean head
    covariates     columns whose effect among the controls is taken out of every marker
    site           one more such column, taken as categories even if it holds numbers
    n_resamples    refits on resampled controls, for intervals and probabilities
    """

    def __init__(
        self,
        markers: Mapping[str, int] | None = None,
        contamination: float = 0.1,
        *,
        mapping: str = "erf",
        log: Sequence[str] = (),
        head_size: Mapping[str, str] | None = None,
        covariates: Sequence[str] = (),
        site: str | None = None,
        n_resamples: int = 0,
        random_state: int = 0,
    ) -> None:
        self.markers = markers
        self.contamination = contamination
        self.mapping = mapping
        self.log = log
        self.head_size = head_size
        self.covariates = covariates
        self.site = site
        self.n_resamples = n_resamples
        self.random_state = random_state

    def fit(self, table: pd.DataFrame, is_control: Any) -> Self:
        """Controls set the distance and its threshold. Everyone else only sets the curve."""
        markers = self._checked_markers()
        table = as_table(table)
        is_control = control_mask(table, is_control)
        preparation = self._learn_preparation(table, is_control)
        ranges = Ranges.learn(table, [n for n in self.input_columns() if n != self.site])
        complete, people = preparation.prepare(table)
        controls, patients = people.take(is_control[complete]), people.take(~is_control[complete])
        # In a fixed order, so that the same controls are resampled however the file is sorted.
        controls = controls.take(np.lexsort(np.hstack([controls.measured, controls.covariates]).T))
        settings = markers, self.contamination, self.mapping
        self.fit_ = Fit.learn(controls, patients, *settings)
        self.resampled_fits_ = refit_on_resamples(
            lambda drawn: Fit.learn(drawn, patients, *settings, STARTS_PER_RESAMPLE),
            controls,
            self.n_resamples,
            self.random_state,
        )
        self.preparation_, self.scaling_ = preparation, Scaling.learn(controls)
        self.n_controls_, self.n_patients_ = len(controls.markers), len(patients.markers)
        self.notes_ = self._notes(people.measured, controls.covariates)
        self.ranges_ = ranges
        return self

    @property
    def threshold_(self) -> float:
        """The signed distance that scores 0.5."""
        return self.fit_.curve.threshold

    def z_scores(self, table: pd.DataFrame) -> pd.DataFrame:
        """The prepared markers, in standard deviations of the controls."""
        table = as_table(table)
        values = self._for_each(table, lambda people: self.scaling_.z_scores(people))
        return pd.DataFrame(values, index=table.index, columns=self.preparation_.markers)

    def measured_values(self, z_scores: pd.DataFrame) -> pd.DataFrame:
        """Z-scores back in the markers' units, for the controls' mean head size and covariates."""
        values = z_scores[self.preparation_.markers] * self.scaling_.spread + self.scaling_.mean
        values[list(self.log)] = 10 ** values[list(self.log)]
        return values

    def distance_at(self, z_scores: np.ndarray) -> np.ndarray:
        """The signed distance at any Z-scores, a row each: for drawing the boundary."""
        return self.fit_.reference.signed_distance(self.scaling_.people_at(np.asarray(z_scores)))

    def signed_distance(self, table: pd.DataFrame) -> np.ndarray:
        """Robust Mahalanobis distance from the controls, negative on their healthy side."""
        return self._for_each(table, lambda people: self.fit_.reference.signed_distance(people))

    def score_samples(self, table: pd.DataFrame) -> np.ndarray:
        """Scores from 0 to 1, NaN for anyone who lacks a marker or a covariate."""
        distance = self.signed_distance(table)
        return self.fit_.curve(distance)

    def predict(self, table: pd.DataFrame) -> np.ndarray:
        """1 above the cut-off, 0 at or below it, NaN without a score."""
        scores = self.score_samples(table)
        return np.where(np.isnan(scores), np.nan, scores > CUT_OFF)

    def _score_people(self, table: pd.DataFrame) -> pd.DataFrame:
        """Each person's score, how sure it is, and what each marker adds to it."""
        table = as_table(table)
        distance = self.signed_distance(table)
        result = pd.DataFrame({"score": self.fit_.curve(distance)}, index=table.index)
        if self.resampled_fits_:
            result[["low", "high", "p_positive"]] = self._for_each(
                table, lambda people: summarise_scores(self.resampled_fits_, people, CUT_OFF)
            )
        result["distance"] = distance
        parts = self._for_each(table, self.fit_.reference.contributions)
        result[[f"from_{name}" for name in self.preparation_.markers]] = parts
        # The weaker side has at least half the pull of the stronger, and the sign decides the side.
        torn = 3 * np.abs(parts.sum(axis=1)) <= np.abs(parts).sum(axis=1)
        flagged = torn & (np.abs(distance) > self.threshold_)
        result["markers_disagree"] = pd.arrays.BooleanArray(flagged, np.isnan(distance))
        return result

    def input_columns(self) -> list[str]:
        names = [*(self.markers or {}), *(self.head_size or {}).values(), *self._adjusted_for()]
        return list(dict.fromkeys(names))

    def _for_each(self, table: pd.DataFrame, find: Callable[[Prepared], np.ndarray]) -> np.ndarray:
        """`find` for those who can be scored, and NaN for the others."""
        check_is_fitted(self)
        complete, people = self.preparation_.prepare(as_table(table))
        found = find(people)
        values = np.full((len(complete), *found.shape[1:]), np.nan)
        values[complete] = found
        return values

    def _adjusted_for(self) -> list[str]:
        return list(dict.fromkeys([*self.covariates, *([self.site] if self.site else [])]))

    def _checked_markers(self) -> Mapping[str, int]:
        markers = self.markers
        if not isinstance(markers, Mapping) or not 1 <= len(markers) <= MOST_MARKERS:
            raise InputError(
                f"A score needs 1 to {MOST_MARKERS} markers, as in {{'ptau': 1, 'abeta42': -1}}."
            )
        for name, direction in markers.items():
            if direction not in (1, -1):
                raise InputError(
                    f"The direction of '{name}' must be 1 (higher is worse) or -1 (lower is "
                    f"worse), not {direction!r}."
                )
            if name in self._adjusted_for():
                raise InputError(f"'{name}' cannot be both a marker and a covariate.")
        if isinstance(self.log, str) or isinstance(self.covariates, str):
            raise InputError("`log` and `covariates` are lists of columns, as in log=['wmh'].")
        if not isinstance(self.head_size or {}, Mapping):
            raise InputError("`head_size` names a column for each marker, as in {'wmh': 'icv'}.")
        require_known("marker", [*self.log, *(self.head_size or {})], markers)
        require_known("mapping", [self.mapping], MAPPINGS)
        if not isinstance(self.contamination, Real) or not 0 < self.contamination <= 0.5:
            raise InputError("`contamination` is a share above 0 and at most 0.5, such as 0.1.")
        if (
            not isinstance(self.n_resamples, Integral)
            or not 0 <= self.n_resamples <= MOST_RESAMPLES
        ):
            raise InputError(f"`n_resamples` is a whole number from 0 to {MOST_RESAMPLES:,}.")
        if not isinstance(self.random_state, Integral) or self.random_state < 0:
            raise InputError("The seed, `random_state`, is a whole number from 0 up.")
        return markers

    def _learn_preparation(self, table: pd.DataFrame, is_control: np.ndarray) -> Preparation:
        markers, head_size = list(self.markers or {}), dict(self.head_size or {})
        usable = is_control & is_known(table, self.input_columns())
        coding: Coding = {}
        if adjusted_for := self._adjusted_for():
            coding = learn_coding(table[usable], adjusted_for, [self.site] if self.site else [])
        terms = sum(1 if levels is None else max(len(levels) - 1, 0) for levels in coding.values())
        fewest = max(FEWEST_CONTROLS, CONTROLS_PER_MARKER * len(markers)) + terms
        if usable.sum() < fewest:
            raise InputError(
                f"The score needs at least {fewest} controls who have "
                f"{', '.join(map(str, self.input_columns()))}; there are {usable.sum()}."
            )
        for name in (name for name, levels in coding.items() if levels):
            codes, levels = categories(table[name][usable])
            if (sizes := np.bincount(codes)).min() < CONTROLS_PER_CATEGORY:
                raise InputError(
                    f"Adjusting for {name} needs at least {CONTROLS_PER_CATEGORY} controls in each "
                    f"of its categories, and '{levels[sizes.argmin()]}' has {sizes.min()}. "
                    "Pool it with another, or leave those people out."
                )
        return Preparation(
            markers,
            {name: stand_in_for_zero(numbers(table, [name])) for name in self.log},
            head_size,
            {name: float(head_sizes(table, of)[usable].mean()) for name, of in head_size.items()},
            coding,
        )

    def _notes(self, measured: np.ndarray, control_covariates: np.ndarray) -> list[str]:
        """What the fit had to decide for itself, a sentence each."""
        notes = []
        for name, zeros in zip(self.preparation_.markers, (measured == 0).sum(axis=0), strict=True):
            if zeros and name in self.log:
                notes.append(
                    f"{name} is 0 in {zeros:,} of {len(measured):,} people. Before the logarithm "
                    f"that became {self.preparation_.zero_becomes[name]:.3g}, half the least "
                    "positive value."
                )
        spreads = iter(np.ptp(control_covariates[:, 1:], axis=0))
        for name, levels in self.preparation_.coding.items():
            if not sum(next(spreads) for _ in (levels[1:] if levels else [name])):
                notes.append(f"{name} is the same in every control, so it was not adjusted for.")
        n_terms = np.count_nonzero(np.ptp(control_covariates, axis=0))
        if CONTROLS_PER_TERM * n_terms > self.n_controls_:
            notes.append(
                f"The adjustment fits {n_terms} terms to {self.n_controls_} controls. That makes "
                "them look more alike than healthy people are, so too many others will be positive."
            )
        for side in self.fit_.curve.borrowed:
            notes.append(
                f"Too few patients lie {side} the threshold to shape the curve there, so the "
                "controls' spread was used. This changes scores, but nobody's side of 0.5."
            )
        if 0 < len(self.resampled_fits_) < self.n_resamples:
            notes.append(
                f"Only {len(self.resampled_fits_):,} of {self.n_resamples:,} resamples could be "
                "fitted, as the controls are few or tied. Intervals are likely too narrow."
            )
        return notes

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags

    def _to_state(self) -> dict[str, Any]:
        check_is_fitted(self)
        if not all(isinstance(name, str) for name in self.input_columns()):
            raise InputError("To be saved, a model must be fitted on columns with names as text.")
        return {
            # A numpy number or a pandas Index becomes its plain equivalent.
            "parameters": json.loads(json.dumps(self.get_params(), default=methodcaller("tolist"))),
            "preparation": asdict(self.preparation_),
            "scaling": as_lists(self.scaling_),
            "fit": self.fit_.to_state(),
            "resampled_fits": [fit.to_state() for fit in self.resampled_fits_],
            "n_controls": self.n_controls_,
            "n_patients": self.n_patients_,
            "notes": self.notes_,
        }

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        score = cls(**state["parameters"])
        score.preparation_ = Preparation(**state["preparation"])
        score.scaling_ = Scaling(**{k: np.array(v) for k, v in state["scaling"].items()})
        score.fit_ = Fit.from_state(state["fit"])
        score.resampled_fits_ = [Fit.from_state(fit) for fit in state["resampled_fits"]]
        score.n_controls_, score.n_patients_ = state["n_controls"], state["n_patients"]
        score.notes_ = state["notes"]
        return score
