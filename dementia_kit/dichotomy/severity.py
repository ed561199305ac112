"""One pathway's severity score: how far a person lies from its controls, towards disease."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from numbers import Integral, Real
from operator import methodcaller
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from dementia_kit.dichotomy.fits import VARIANTS, Fit, Recipe, refit_on_resamples, summarise_scores
from dementia_kit.dichotomy.healthy import MOST_CONTROLS
from dementia_kit.dichotomy.mapping import MAPPINGS
from dementia_kit.dichotomy.preparation import (
    Preparation,
    Prepared,
    Scaling,
    head_sizes,
    loggable,
    ordered_levels,
    stand_in_for_zero,
)
from dementia_kit.dichotomy.silent import fits_better_logged
from dementia_kit.errors import InputError, require_known
from dementia_kit.stats.columns import (
    Coding,
    as_table,
    categories,
    control_mask,
    is_known,
    learn_coding,
)
from dementia_kit.stats.ranges import Ranges
from dementia_kit.stats.thinning import evenly
from dementia_kit.storage import Savable

CUT_OFF = 0.5
FEWEST_CONTROLS, CONTROLS_PER_MARKER, CONTROLS_PER_CATEGORY = 10, 5, 5
CONTROLS_PER_TERM = 10  # with fewer, an adjustment gets a note
MOST_RATINGS = 12  # a marker with more values among the controls is a measurement
MOST_MARKERS, MOST_RESAMPLES = 20, 10_000


class SeverityScore(Savable, BaseEstimator):
    """A score from 0 to 1, above 0.5 for people who are unlike the controls in a harmful way.

    Parameters
    ----------
    markers : {column: 1 if higher is worse, -1 if lower is worse}. Numbers or ordered labels.
    contamination : the share of controls beyond the threshold, in any direction. The refined
        variant counts healthy people only, and aims to make half this share of them positive.
    variant : "refined" allows for silent disease among the controls, skew, an assay's limit and
        coarse ratings, and never falls when a marker worsens. "paper" is the published score.
    mapping : from distance to score: "erf", "linear" or "uniform".
    log : markers to take log10 of. The refined variant adds any that are skewed: see `log_`.
    head_size : {marker: column of head sizes}, to scale a volume to the controls' mean head.
    covariates : columns whose effect among the controls is taken out of every marker.
    site : one more such column, taken as categories even if it holds numbers.
    n_resamples : refits on resampled controls, for intervals and probabilities.
    random_state : the seed of those resamples.
    scheduler : the address of a Dask scheduler to run them on.

    Examples
    --------
    >>> from dementia_kit import open_study
    >>> study = open_study(example="unm")
    >>> score = SeverityScore({"pTau": 1, "Amyloid ratio": -1}).fit(study.table, study.is_control)
    >>> score.predict(pd.DataFrame({"pTau": [50, 120], "Amyloid ratio": [0.1, 0.04]}))
    array([0., 1.])
    """

    def __init__(
        self,
        markers: Mapping[str, int] | None = None,
        contamination: float = 0.1,
        *,
        variant: str = "refined",
        mapping: str = "erf",
        log: Sequence[str] = (),
        head_size: Mapping[str, str] | None = None,
        covariates: Sequence[str] = (),
        site: str | None = None,
        n_resamples: int = 0,
        random_state: int = 0,
        scheduler: str | None = None,
    ) -> None:
        self.markers = markers
        self.contamination = contamination
        self.variant = variant
        self.mapping = mapping
        self.log = log
        self.head_size = head_size
        self.covariates = covariates
        self.site = site
        self.n_resamples = n_resamples
        self.random_state = random_state
        self.scheduler = scheduler

    def fit(self, table: pd.DataFrame, is_control: Any) -> Self:
        """Controls set the distance and its threshold. Everyone else only sets the curve."""
        self._check_settings()
        table = as_table(table)
        is_control = control_mask(table, is_control)
        preparation = self._learn_preparation(table, is_control)
        ranges = Ranges.learn(table, [n for n in self.input_columns() if n != self.site])
        complete, people = preparation.prepare(table)
        order = people.in_order()
        controls, patients = (people.take(order[is_control[complete][order] == k]) for k in (1, 0))
        self.fit_ = self.recipe.fit(controls, patients)
        refit = partial(self.recipe.fit, patients=patients, like=self.fit_.reference)
        self.resampled_fits_ = refit_on_resamples(
            refit, controls, self.n_resamples, self.random_state, self.scheduler
        )
        self.preparation_ = replace(preparation, mean_terms=controls.covariates.mean(0).tolist())
        self.scaling_ = Scaling.learn(controls)
        self.n_controls_, self.n_patients_ = len(controls.markers), len(patients.markers)
        self.notes_ = self._notes(people.measured, controls.covariates)
        self.ranges_ = ranges
        return self

    @property
    def recipe(self) -> Recipe:
        return Recipe(dict(self.markers or {}), self.variant, self.contamination, self.mapping)

    @property
    def log_(self) -> list[str]:
        """The markers that are on a log scale."""
        return list(self.preparation_.zero_becomes)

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
        values[self.log_] = 10 ** values[self.log_]
        return values

    def distance_at(self, z_scores: np.ndarray) -> np.ndarray:
        """The signed distance at any Z-scores, a row each: for drawing the boundary."""
        usual = self.preparation_.mean_terms or np.eye(len(self.scaling_.expected))[0]
        markers = np.asarray(z_scores) * self.scaling_.spread + usual @ self.scaling_.expected
        people = Prepared(markers, markers, np.tile(usual, (len(markers), 1)))
        return self.fit_.reference.signed_distance(people)

    def signed_distance(self, table: pd.DataFrame) -> np.ndarray:
        """The distance from the controls in their SDs, negative on their healthy side."""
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
        pulls = self._for_each(table, self.fit_.reference.pulls)
        torn = 3 * np.abs(pulls.sum(axis=1)) <= np.abs(pulls).sum(
            axis=1
        )  # one side has half the other's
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

    def _check_settings(self) -> None:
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
        require_known("variant", [self.variant], VARIANTS)
        require_known("mapping", [self.mapping], MAPPINGS)
        checked_contamination(self.contamination)
        if (
            not isinstance(self.n_resamples, Integral)
            or not 0 <= self.n_resamples <= MOST_RESAMPLES
        ):
            raise InputError(f"`n_resamples` is a whole number from 0 to {MOST_RESAMPLES:,}.")
        if not isinstance(self.random_state, Integral) or self.random_state < 0:
            raise InputError("The seed, `random_state`, is a whole number from 0 up.")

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
        means = {
            name: float(head_sizes(table, of)[usable].mean()) for name, of in head_size.items()
        }
        ranks, is_refined = ordered_levels(table, markers), self.variant == "refined"
        preparation = Preparation(markers, {}, head_size, means, coding, ranks, is_refined)
        for name, direction in (self.markers or {}).items():
            values = preparation.values(table, name)
            if name in self.log or (is_refined and direction > 0 and _is_skewed(values, usable)):
                preparation.zero_becomes[name] = stand_in_for_zero(loggable(values, name))
        return preparation

    def _notes(self, measured: np.ndarray, control_covariates: np.ndarray) -> list[str]:
        """What the fit had to decide for itself, a sentence each."""
        notes = []
        for name, zeros in zip(self.preparation_.markers, (measured == 0).sum(axis=0), strict=True):
            if zeros and name in self.log_:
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
        is_paper = self.variant == "paper"  # the refined one allows for both of the next two
        if is_paper and CONTROLS_PER_TERM * n_terms > self.n_controls_:
            notes.append(
                f"The adjustment fits {n_terms} terms to {self.n_controls_} controls. That makes "
                "them look more alike than healthy people are, so too many others will be positive."
            )
        for side in self.fit_.curve.borrowed if is_paper else ():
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
        parameters = {k: v for k, v in self.get_params().items() if k != "scheduler"}
        return {
            # A numpy number or a pandas Index becomes its plain equivalent.
            "parameters": json.loads(json.dumps(parameters, default=methodcaller("tolist"))),
            "preparation": asdict(self.preparation_),
            "scaling": {name: array.tolist() for name, array in self.scaling_._asdict().items()},
            "fit": self.fit_.to_state(),
            "resampled_fits": [fit.to_state() for fit in self.resampled_fits_],
            "n_controls": self.n_controls_,
            "n_patients": self.n_patients_,
            "notes": self.notes_,
        }

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        score = cls(**{"variant": "paper"} | state["parameters"])  # the first format had no other
        score.preparation_ = Preparation(**state["preparation"])
        score.scaling_ = Scaling(**{k: np.array(v) for k, v in state["scaling"].items()})
        score.fit_ = Fit.from_state(state["fit"], score.variant)
        score.resampled_fits_ = [
            Fit.from_state(fit, score.variant) for fit in state["resampled_fits"]
        ]
        score.n_controls_, score.n_patients_ = state["n_controls"], state["n_patients"]
        score.notes_ = state["notes"]
        return score


def checked_contamination(share: float) -> float:
    if not isinstance(share, Real) or not 0 < share <= 0.5:
        raise InputError("`contamination` is a share above 0 and at most 0.5, such as 0.1.")
    return share


def _is_skewed(values: np.ndarray, is_control: np.ndarray) -> bool:
    """Whether a marker has a healthy tail so long that it would pass for disease."""
    controls = np.sort(values[is_control])
    controls = controls[controls > controls[0]]  # the least may be a detection limit
    if (values < 0).any() or len(np.unique(controls)) < MOST_RATINGS:
        return False
    return fits_better_logged(controls[evenly(len(controls), MOST_CONTROLS)])
