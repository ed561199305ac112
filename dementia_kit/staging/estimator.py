"""Subtype and stage (Young et al. 2018), as an estimator."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from dementia_kit.errors import InputError, require_known
from dementia_kit.report.privacy import SMALLEST_GROUP
from dementia_kit.staging.markers import (
    ZScale,
    require_abnormal,
    require_measured,
    require_z_scores,
    squeezed,
    unsqueezed,
)
from dementia_kit.staging.mixture import Mixture, People, positions
from dementia_kit.staging.number import weigh_numbers
from dementia_kit.staging.orders import Shape
from dementia_kit.staging.placing import place
from dementia_kit.staging.search import best_model, with_draws
from dementia_kit.stats.columns import as_table, control_mask
from dementia_kit.stats.ranges import Ranges
from dementia_kit.stats.thinning import evenly
from dementia_kit.stats.workers import Workers
from dementia_kit.storage import Savable

MOST_PATIENTS, _MOST_CONTROLS = 2000, 500  # on whom the number is chosen and the starts are tried
MOST_FITTED = 20_000  # on whom the orders are finished and sampled; more would hardly move them
_MOST_SUBTYPES, _MOST_THRESHOLDS = 8, 6
_DRAWS_PER_PERSON = 100


class SubtypeAndStage(Savable, BaseEstimator):
    """Routes of disease, each an order in which markers worsen, and each person's place on one.

    Parameters
    ----------
    markers : {column: 1 if higher is worse, or -1 if lower is worse}.
    n_subtypes : by default, as many as the data support, which may be one.
    max_subtypes : the most that are tried.
    thresholds : the Z-scores that count as events.
    ceiling : the Z-score at which a marker ends: one for all, or {column: Z}. By default, the
        patients' 95th centile. Thresholds at or above it are dropped for that marker.
    variant : "paper" is the published Z-score model. "refined" also learns the noise's
        correlations, the share of people at each stage, and where each marker begins and ends.
    n_starts : random starts for each number of subtypes.
    n_steps : of the sampler. A step tries to swap each pair of neighbouring events.
    random_state : the seed.
    scheduler : the address of a Dask scheduler, for the refits that choose the number.
    n_jobs : threads; −1 is one for each core.
    show_progress : whether a long step shows a bar.

    Attributes
    ----------
    n_subtypes_, n_stages_ : subtypes run from 1, the largest; stages from 0 to `n_stages_`.
    shares_ : each subtype's share of the people.
    log_likelihood_ : of the likeliest model that was found.
    evidence_ : for each number of subtypes. None if `n_subtypes` was given.
    events_, positions_, courses_ : see each.

    Examples
    --------
    >>> study = open_study(example="visits")
    >>> model = SubtypeAndStage(study.stage_markers).fit(study.table, study.is_control)
    >>> model.score_people(study.table)[["subtype", "stage", "status"]]
    """

    def __init__(
        self,
        markers: Mapping[str, int],
        n_subtypes: int | None = None,
        max_subtypes: int = 4,
        thresholds: Sequence[float] = (1, 2, 3),
        ceiling: float | Mapping[str, float] | None = None,
        variant: str = "refined",
        n_starts: int = 25,
        n_steps: int = 100_000,
        random_state: int = 0,
        *,
        scheduler: str | None = None,
        n_jobs: int | None = -1,
        show_progress: bool = True,
    ) -> None:
        self.markers = markers
        self.n_subtypes = n_subtypes
        self.max_subtypes = max_subtypes
        self.thresholds = thresholds
        self.ceiling = ceiling
        self.variant = variant
        self.n_starts = n_starts
        self.n_steps = n_steps
        self.random_state = random_state
        self.scheduler = scheduler
        self.n_jobs = n_jobs
        self.show_progress = show_progress

    def fit(self, table: pd.DataFrame, is_control: Any = None) -> Self:
        """Fit to everyone in `table`. With no controls, the markers must be Z-scores already."""
        self._check_settings()
        table = as_table(table)
        scale, z, is_patient = self._prepare(table, is_control)
        ranges = Ranges.learn(table, scale.names)
        few = np.concatenate(
            [
                rows[evenly(len(rows), most)]
                for rows, most in (
                    (np.flatnonzero(is_patient), MOST_PATIENTS),
                    (np.flatnonzero(~is_patient), _MOST_CONTROLS),
                )
            ]
        )
        ceilings = self._ceilings(scale.names, z[is_patient])
        require_abnormal(scale.names, z[is_patient], z[~is_patient], ceilings > self.thresholds[0])
        workers, seed = self._workers(), self.random_state

        n_subtypes, evidence, places = self.n_subtypes, None, None
        if n_subtypes is None and self.max_subtypes > 1:
            untrained, people = (
                self._untrained(ceilings, "refined"),
                self._people(z[few], "refined"),
            )
            with threadpool_limits(1):
                evidence, places = weigh_numbers(
                    untrained, people, self.max_subtypes, seed, workers, self.scheduler
                )
            n_subtypes = max(evidence.index[evidence["supported"]], default=1)
        untrained = self._untrained(ceilings, self.variant)
        some, many, everyone = (
            self._people(rows, self.variant) for rows in (z[few], z[evenly(len(z), MOST_FITTED)], z)
        )
        with threadpool_limits(1):  # or rounding would depend on the number of cores
            model = best_model(untrained, some, many, n_subtypes or 1, self.n_starts, seed, workers)
            model, draws = with_draws(model, many, self.n_steps, seed, workers)
            self.log_likelihood_ = model.log_likelihood(everyone)
        self.scale_, self.ranges_, self.verdicts_ = scale, ranges, None
        self.evidence_, self.places_ = evidence, places
        self._keep(model, [it.orders for it in draws], [it.shares for it in draws])
        self.profiles_ = self._profiles(table)
        return self

    def predict(self, table: pd.DataFrame) -> pd.Series:
        """Each person's subtype, which is missing for those who cannot be given one."""
        return self.score_people(table)["subtype"]

    def z_scores(self, table: pd.DataFrame) -> pd.DataFrame:
        """Each marker in SDs of the controls, and positive towards disease."""
        check_is_fitted(self)
        table = as_table(table)
        return pd.DataFrame(self.scale_.z_scores(table), table.index, self.scale_.names)

    def input_columns(self) -> list[str]:
        return list(self.markers)

    @property
    def events_(self) -> pd.DataFrame:
        """The stage of each event (marker, threshold) in each subtype's likeliest order."""
        stages = positions(self.mixture_.orders).T
        return pd.DataFrame(stages, self._events(), self.shares_.index)

    @property
    def positions_(self) -> pd.DataFrame:
        """For each subtype and event, the share of draws that put it at each stage."""
        stages = pd.RangeIndex(1, self.n_stages_ + 1, name="stage")
        shares = (positions(self.order_draws_)[..., None] == stages.to_numpy()).mean(axis=0)
        frames = [pd.DataFrame(own, self._events(), stages) for own in shares]
        return pd.concat(frames, keys=self.shares_.index)

    @property
    def courses_(self) -> pd.DataFrame:
        """Each marker's Z-score at each stage of each subtype's likeliest order."""
        states = [self.shares_.index, pd.RangeIndex(self.n_stages_ + 1, name="stage")]
        means = unsqueezed(self.mixture_.means.T, self._limit(self.variant))
        return pd.DataFrame(means, pd.MultiIndex.from_product(states), self.scale_.names)

    def _check_settings(self) -> None:
        require_known("variant", [self.variant], ["paper", "refined"])
        for name, least, most in (
            ("n_subtypes", 1, _MOST_SUBTYPES),
            ("max_subtypes", 1, _MOST_SUBTYPES),
            ("n_starts", 1, 10_000),
            ("n_steps", 1, 10**8),
            ("random_state", 0, 2**32 - 1),
        ):
            value = 1 if name == "n_subtypes" and self.n_subtypes is None else getattr(self, name)
            if not (isinstance(value, Integral) and least <= int(value) <= most):
                raise InputError(f"`{name}` must be a whole number from {least} to {most:,}.")
        steps = np.diff(np.r_[0, self.thresholds, np.inf])
        if not (np.ndim(self.thresholds) and 1 < len(steps) <= _MOST_THRESHOLDS + 1) or not all(
            steps > 0
        ):
            raise InputError(
                f"The thresholds must be 1 to {_MOST_THRESHOLDS} rising Z-scores above 0, "
                "such as [1, 2, 3]."
            )

    def _prepare(
        self, table: pd.DataFrame, is_control: Any
    ) -> tuple[ZScale, np.ndarray, np.ndarray]:
        """The scale, the Z-scores and who is a patient. Rows are sorted, so their order is moot."""
        scale = ZScale.unscaled(table, self.markers)
        z = scale.z_scores(table)
        is_patient = (
            np.ones(len(z), bool) if is_control is None else ~control_mask(table, is_control)
        )
        rows = np.lexsort([*z.T, is_patient])
        rows = rows[~np.isnan(z[rows]).all(axis=1)]
        z, is_patient = z[rows], is_patient[rows]
        require_measured(scale.names, z[is_patient], "patients", "add people who are not controls")
        if is_control is None:
            require_z_scores(scale.names, z)
            return scale, z, is_patient
        scale = scale.against(z[~is_patient], robust=self.variant == "refined")
        return scale, scale.z_scores(table)[rows], is_patient

    def _ceilings(self, names: list[str], patients: np.ndarray) -> np.ndarray:
        given = self.ceiling
        given = {} if given is None else given
        given = given if isinstance(given, Mapping) else dict.fromkeys(names, given)
        require_known("marker", given, names)
        if not all(self.thresholds[0] < value < np.inf for value in given.values()):
            raise InputError(f"A ceiling must be above the first threshold, {self.thresholds[0]}.")
        usual = np.nanquantile(patients, 0.95, axis=0).round(1)
        return np.array([given.get(name, z) for name, z in zip(names, usual, strict=True)], float)

    def _limit(self, variant: str) -> float:
        return max(3, *self.thresholds) if variant == "refined" else np.inf

    def _people(self, z: np.ndarray, variant: str) -> People:
        return People(squeezed(z, self._limit(variant)))

    def _untrained(self, ceilings: np.ndarray, variant: str) -> Mixture:
        thresholds, tops = (
            np.array(self.thresholds, float),
            squeezed(ceilings, self._limit(variant)),
        )
        return Mixture.untrained(thresholds, tops, variant == "refined")

    def _workers(self) -> Workers:
        return Workers(self.n_jobs or 1, self.show_progress)

    def _keep(self, model: Mixture, order_draws: Any, share_draws: Any) -> None:
        self.mixture_ = model
        self.order_draws_, self.share_draws_ = np.array(order_draws), np.array(share_draws)
        self.n_subtypes_, self.n_stages_ = model.orders.shape
        subtypes = pd.RangeIndex(1, self.n_subtypes_ + 1, name="subtype")
        self.shares_ = pd.Series(model.shares, subtypes, name="share")

    def _events(self) -> pd.MultiIndex:
        by_marker = zip(self.scale_.names, np.bincount(self.mixture_.orders[0]), strict=True)
        events = [(name, z) for name, n in by_marker for z in self.thresholds[:n]]
        return pd.MultiIndex.from_tuples(events, names=["marker", "threshold"])

    def _profiles(self, table: pd.DataFrame) -> pd.DataFrame:
        """Each subtype's mean, in SDs of the whole cohort, by which to know it in another one."""
        values = self.z_scores(table) * np.sign(self.scale_.steps)
        subtype = self._score_people(table)["subtype"].astype("string").array
        groups = ((values - values.mean()) / values.std()).groupby(subtype)
        return groups.mean().where(groups.count() >= SMALLEST_GROUP).dropna(how="all")

    def _score_people(self, table: pd.DataFrame) -> pd.DataFrame:
        z = self.z_scores(table)
        model, kept = self.mixture_, evenly(len(self.order_draws_), _DRAWS_PER_PERSON)
        draws = [model.with_orders(self.order_draws_[it], self.share_draws_[it]) for it in kept]
        blocks = list(self._people(z.to_numpy(), self.variant).blocks())
        parts = self._workers().map("Staging", lambda block: place(model, draws, *block), blocks)
        return pd.concat(parts).set_axis(z.index)

    def _to_state(self) -> dict[str, Any]:
        check_is_fitted(self)
        model, settings = self.mixture_, self.get_params()
        local = ("scheduler", "n_jobs", "show_progress")
        state = {
            "settings": {name: value for name, value in settings.items() if name not in local},
            "scale": asdict(self.scale_),
            "orders": model.orders,
            "shares": model.shares,
            "stage_shares": model.stage_shares,
            "floors": model.shape.floors,
            "ceilings": model.shape.ceilings,
            "reach": model.shape.reach if model.is_refined else None,
            "offset": model.shape.offset,
            "precision": model.precision,
            "order_draws": self.order_draws_,
            "share_draws": self.share_draws_,
            "log_likelihood": self.log_likelihood_,
            "profiles": _plain(self.profiles_),
            "evidence": None if self.evidence_ is None else _plain(self.evidence_),
        }
        return json.loads(json.dumps(state, default=lambda array: array.tolist()))

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        self = cls(**state["settings"])
        self.scale_, self.log_likelihood_ = ZScale(**state["scale"]), state["log_likelihood"]
        levels = (self.thresholds, state["floors"], state["ceilings"])
        thresholds, floors, ceilings = (np.array(it, float) for it in levels)
        shape = Shape(thresholds, floors, ceilings, state["reach"] or np.inf, state["offset"])
        orders, shares, stage_shares, precision = (
            np.array(state[name]) for name in ("orders", "shares", "stage_shares", "precision")
        )
        model = Mixture(orders, shares, stage_shares, shape, precision, self.variant == "refined")
        self._keep(model, state["order_draws"], state["share_draws"])
        self.profiles_, self.places_ = _frame(state["profiles"]), None
        self.evidence_ = state["evidence"] and _frame(state["evidence"])
        return self


def _plain(frame: pd.DataFrame) -> dict[str, Any]:
    return frame.astype(object).where(frame.notna(), None).to_dict("tight")


def _frame(plain: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame.from_dict(plain, "tight").fillna(np.nan).infer_objects()
