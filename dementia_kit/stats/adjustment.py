"""Taking site, age and the like out of measurements, before any method sees them."""

from collections.abc import Sequence
from copy import copy
from dataclasses import asdict
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from dementia_kit.errors import InputError
from dementia_kit.stats.adjusted import Adjusted
from dementia_kit.stats.columns import (
    categories,
    coded,
    column,
    control_mask,
    learn_coding,
    numbers,
    positions,
)
from dementia_kit.stats.ranges import Ranges
from dementia_kit.stats.regression import fit_lines, residuals
from dementia_kit.stats.roles import guess_diagnosis
from dementia_kit.stats.scales import Scale
from dementia_kit.stats.site_effects import (
    FEWEST_AT_SITE,
    SiteEffects,
    borne_out,
    dummies,
    effects_of_other_sites,
    site_effects,
)
from dementia_kit.storage import Savable

_FEWEST_VALUES = 7  # a rating with fewer has no room to be adjusted
_PEOPLE_PER_TERM, _FEWEST_PEOPLE = 5, 10
_MOST_SITES, _MOST_LABELS = 200, 50


class Adjustment(Savable, BaseEstimator):
    """Takes covariates and site out of measurements, and leaves them in their own units.

    Parameters
    ----------
    columns : those to adjust. Labels, and ratings of under seven values, stay as they are.
    covariates : columns such as age, sex, education and head size.
    site : the column that says where each person was measured. Its effect is found as in ComBat.
    protect : the diagnosis, whose differences are kept if `fit` is given no controls. By default,
        a column so named.

    Examples
    --------
    >>> adjustment = Adjustment(["Hippocampus", "MMSE"], ["Age", "Sex"], site="Site")
    >>> adjusted = adjustment.fit(table, table["Diagnosis"] == "CN").transform(table)
    """

    def __init__(
        self,
        columns: Sequence[str],
        covariates: Sequence[str] = (),
        site: str | None = None,
        *,
        protect: str | None = None,
    ) -> None:
        self.columns = columns
        self.covariates = covariates
        self.site = site
        self.protect = protect

    @property
    def is_active(self) -> bool:
        return len(self.covariates) > 0 or self.site is not None

    def fit(self, table: pd.DataFrame, is_control: Any = None) -> Self:
        """Learn from the controls, if there are any, and else from everyone."""
        causes = [*self.covariates, *filter(None, [self.site])]
        names = [name for name in dict.fromkeys(self.columns) if name not in causes]
        self.columns_ = [n for n in names if _is_adjustable(column(table, n)) and self.is_active]
        self.coding_ = learn_coding(table, [name for name in self.covariates if name != self.site])
        self.sites_ = categories(column(table, self.site))[1] if self.site else []
        self._require_few_labels()
        self.ranges_ = Ranges.learn(table, [*self.columns_, *self.coding_])
        self.scales_: list[Scale] = []
        self.effects_: SiteEffects | None = None
        if not self.columns_:
            return self

        controls = np.zeros(len(table), bool)
        controls = controls if is_control is None else control_mask(table, is_control)
        self.from_controls_ = bool(controls.any())
        self.protected_ = None if controls.any() else self.protect or guess_diagnosis(table)
        self.protected_ = None if self.protected_ in causes else self.protected_
        self.groups_ = _common_labels(column(table, self.protected_)) if self.protected_ else []
        group = (~controls).astype(int) if controls.any() else self._group(table)
        site = self._site(table)
        placed = site >= 0
        table, site, group = table[placed], site[placed], group[placed]
        learners = group == 0 if controls.any() else np.ones(len(table), bool)
        self.n_learners_ = int(learners.sum())
        values = self._fit_covariates(table, np.hstack([dummies(site), dummies(group)]), learners)
        if self.site:
            named = pd.Categorical.from_codes(site, self.sites_)
            frame = pd.DataFrame(values, columns=self.columns_)
            effects = site_effects(frame, named, group, self.from_controls_)
            self._keep(effects, values, site, learners)
        return self

    def transform(self, table: pd.DataFrame, *, by_diagnosis: bool = False) -> pd.DataFrame:
        """The table with its columns adjusted. Nobody's result depends on anyone else in it.

        An unknown covariate counts as average, and an unknown site makes the values unknown.
        `by_diagnosis` rescales each person about their own diagnosis, as R's sva does. That writes
        the diagnosis into the values, so it does not suit a search for subtypes.
        """
        check_is_fitted(self, "columns_")
        if not self.columns_:
            return table
        measured = numbers(table, self.columns_)
        values = self._without_covariates(table)
        is_placed = (site := self._site(table)) >= 0
        if effects := self.effects_:
            unlearnt = np.isnan(effects.shift[site]) & ~np.isnan(values) & is_placed[:, None]
            for row, position in np.argwhere(unlearnt)[:1]:
                raise InputError(
                    f"Nobody at site '{self.sites_[site[row]]}' had '{self.columns_[position]}' "
                    "when the model was fitted, so it cannot be adjusted. Leave it empty there."
                )
            level = effects.level[site]
            if by_diagnosis and self.protected_:
                level = effects.level_by_group[self._group(table)]
            values = (values - level - effects.shift[site]) / effects.scale[site] + level
        for position, scale in enumerate(self.scales_):
            values[:, position] = scale.restored(values[:, position], measured[:, position])
        values[~is_placed] = np.nan
        adjusted = pd.DataFrame(values, table.index, self.columns_)
        return pd.concat([table.drop(columns=self.columns_), adjusted], axis=1)[table.columns]

    def with_sites(self, table: pd.DataFrame, is_control: Any = None) -> Self:
        """A copy for another cohort, whose sites are brought onto the fitted cohort's level.

        They are learnt as the first ones were: from the controls, or within the diagnoses.
        """
        other = copy(self)
        if self.effects_ is None:
            return other
        other.sites_ = categories(column(table, str(self.site)))[1]
        if self.from_controls_ and is_control is None:
            raise InputError(
                "The first sites were learnt from controls, so new ones need them too."
            )
        site = other._site(table)
        rows = (site >= 0) & (control_mask(table, is_control) if self.from_controls_ else True)
        named = pd.Categorical.from_codes(site[rows], other.sites_)
        values, group = self._without_covariates(table), self._group(table)[rows]
        who = "controls" if self.from_controls_ else "people"
        effects = effects_of_other_sites(self.effects_, values[rows], named, group, who)
        other._keep(effects, values, site, rows)
        return other

    def before(self, model: Any) -> Any:
        """A model that was fitted to adjusted values, made ready for people as measured."""
        return Adjusted(self, model) if self.is_active else model

    def input_columns(self) -> list[str]:
        return [*self.columns_, *self.coding_, *filter(None, [self.site])]

    def _score_people(self, table: pd.DataFrame) -> pd.DataFrame:
        return self.transform(table)[self.columns_]

    def _fit_covariates(
        self, table: pd.DataFrame, kept: np.ndarray, learners: np.ndarray
    ) -> np.ndarray:
        """The values without the covariates' effect. `kept` are the terms of site and diagnosis."""
        terms = self._raw_terms(table)
        fewest = max(_FEWEST_PEOPLE, _PEOPLE_PER_TERM * terms.shape[1]) if terms.size else 0
        rows = learners & ~np.isnan(terms).any(axis=1)
        if (n_complete := rows.sum()) < fewest:
            who = "controls" if self.from_controls_ else "people"
            raise InputError(
                f"Adjusting for {', '.join(self.coding_)} needs {fewest} {who} who have them all, "
                f"and there are {n_complete}. Adjust for less."
            )
        self.centres_ = np.nanmean(terms[learners], axis=0)
        design, measured = np.hstack([terms, kept])[rows], numbers(table, self.columns_)
        unexplained = residuals(design, measured[rows])
        self.scales_ = list(map(Scale.of, measured.T, unexplained.T))
        values = self._modelled(measured)
        self.slopes_ = fit_lines(design, values[rows])[1 : 1 + terms.shape[1]]
        is_sparse = (~np.isnan(values[rows])).sum(axis=0) < fewest
        self.slopes_[:, is_sparse] = 0
        self.too_sparse_ = list(compress(self.columns_, is_sparse))
        return self._without_covariates(table)

    def _keep(
        self, effects: SiteEffects, values: np.ndarray, site: np.ndarray, learners: np.ndarray
    ) -> None:
        if self.from_controls_:
            effects = borne_out(effects, values, site, ~learners, are_new=self.effects_ is not None)
        # Near a floor, a site's spread tells how many are off the floor, and not its scale.
        effects.scale[:, [scale.has_limit for scale in self.scales_]] = 1
        self.effects_ = effects

    def _without_covariates(self, table: pd.DataFrame) -> np.ndarray:
        terms = np.nan_to_num(self._raw_terms(table) - self.centres_)
        return self._modelled(numbers(table, self.columns_)) - terms @ self.slopes_

    def _modelled(self, measured: np.ndarray) -> np.ndarray:
        return np.column_stack(list(map(Scale.modelled, self.scales_, measured.T)))

    def _raw_terms(self, table: pd.DataFrame) -> np.ndarray:
        blocks = [np.empty((len(table), 0))]
        for name, levels in self.coding_.items():
            is_known = column(table, name).notna().to_numpy()
            for term in coded(table.loc[is_known, [name]], {name: levels}).values():
                blocks.append(np.full((len(table), 1), np.nan))
                blocks[-1][is_known, 0] = term
        return np.hstack(blocks)

    def _site(self, table: pd.DataFrame) -> np.ndarray:
        if self.site is None:
            return np.zeros(len(table), int)
        site = positions(column(table, self.site), self.sites_)
        if len(unseen := table[self.site][site < 0].dropna()):
            raise InputError(
                f"The model has not seen the site '{unseen.iloc[0]}', so it cannot adjust for it. "
                f"It knows {', '.join(self.sites_[:12])}. The replication report serves a new site."
            )
        return site

    def _group(self, table: pd.DataFrame) -> np.ndarray:
        """A rare or unknown diagnosis goes with the commonest, which comes first."""
        if self.protected_ is None:
            return np.zeros(len(table), int)
        return positions(column(table, self.protected_), self.groups_).clip(min=0)

    def _require_few_labels(self) -> None:
        limits = {name: (levels or [], _MOST_LABELS) for name, levels in self.coding_.items()}
        for name, (labels, most) in (limits | {str(self.site): (self.sites_, _MOST_SITES)}).items():
            if len(labels) > most:
                raise InputError(
                    f"'{name}' has {len(labels):,} labels, and at most {most} can be adjusted for."
                )

    def _to_state(self) -> dict[str, Any]:
        state = {
            "parameters": self.get_params()
            | {"columns": list(self.columns), "covariates": list(self.covariates)},
            "columns": self.columns_,
            "coding": self.coding_,
            "sites": self.sites_,
            "scales": list(map(asdict, self.scales_)),
        }
        if self.columns_:
            state |= {"centres": self.centres_.tolist(), "slopes": self.slopes_.tolist()}
        if self.effects_:
            state["effects"] = [_with_nulls(part) for part in self.effects_]
            state |= {"protected": self.protected_, "groups": self.groups_}
            state["from_controls"] = self.from_controls_
        return state

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        self = cls(**state["parameters"])
        self.columns_, self.coding_, self.sites_ = state["columns"], state["coding"], state["sites"]
        self.scales_ = [Scale(**scale) for scale in state["scales"]]
        self.centres_ = np.array(state.get("centres", []))
        self.slopes_ = np.reshape(state.get("slopes", []), (len(self.centres_), len(self.columns_)))
        parts = [np.array(part, dtype=float) for part in state.get("effects", [])]
        self.effects_ = SiteEffects(*parts) if parts else None
        self.protected_, self.groups_ = state.get("protected"), state.get("groups", [])
        self.from_controls_ = state.get("from_controls", False)
        return self


def _is_adjustable(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values) and values.nunique() >= _FEWEST_VALUES


def _common_labels(labels: pd.Series) -> list[str]:
    codes, names = categories(labels)
    sizes = np.bincount(codes[codes >= 0], minlength=len(names))
    return [names[k] for k in np.argsort(-sizes, kind="stable") if sizes[k] >= FEWEST_AT_SITE]


def _with_nulls(values: np.ndarray) -> list[Any]:
    """JSON has no NaN."""
    return np.ma.masked_invalid(values).tolist()
