"""What sites do to measurements, told apart from whom they recruit."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dementia_kit.errors import InputError
from dementia_kit.stats.combat import shift_and_scale
from dementia_kit.stats.regression import fit_lines, residuals

FEWEST_AT_SITE = 5
_LEAST_OVERLAP = 2  # in people, between a diagnosis and the others within sites
_CLEAR_DISEASE = 1  # in squared standard deviations of the controls


class SiteEffects(NamedTuple):
    """An adjusted value is `(value - level - shift) / scale + level`. Columns are columns."""

    level: np.ndarray  # a row a site: what its people would have without the site's effect
    shift: np.ndarray
    scale: np.ndarray
    level_by_group: np.ndarray  # a row a diagnosis: the level as sva takes it
    spread: np.ndarray  # the standard deviation about that level, within sites


def site_effects(
    values: pd.DataFrame, site: pd.Categorical, group: np.ndarray, has_controls: bool
) -> SiteEffects:
    """`group` numbers the diagnoses, whose differences are kept. Any controls are group 0."""
    y, at = values.to_numpy(), [site.codes == k for k in range(len(site.categories))]
    sites, groups = dummies(site.codes), dummies(group)
    learners, who = (group == 0, "controls") if has_controls else (group >= 0, "people")
    _require_enough(site, [(rows & learners).sum() for rows in at], who)
    _require_overlap(site, group)
    lines = fit_lines(np.hstack([sites, groups]), y)
    effects = np.vstack([np.zeros(y.shape[1]), lines[1 + sites.shape[1] :]])
    level = np.nanmean(y - effects[group], axis=0) + effects
    apart = y - level[group]
    scatter = apart.copy()
    # With controls, a site's patients may lie further off than others' and add nothing to spread.
    for rows in [here & part for here in at for part in (learners, ~learners)]:
        scatter[rows] -= _mean(apart[rows], ~np.isnan(y[rows]))
    weights = (~np.isnan(y)).astype(float)
    if has_controls:
        _discount_patients(weights, scatter, effects[-1], group > 0, at, site, values.columns)
    spread = np.sqrt(_mean(scatter**2, weights))
    spread[spread < 1e-12 * np.nanstd(y, axis=0)] = 1
    found = [shift_and_scale(apart[rows] / spread, weights[rows]) for rows in at]
    shift, scale = (np.array(part) for part in zip(*found, strict=True))
    by_site = np.array([_mean(level[group[rows]], weights[rows]) for rows in at])
    is_alone = np.isfinite(shift).sum(axis=0) < 2  # measured at one site only
    shift[:, is_alone], scale[:, is_alone] = 0 * shift[:, is_alone], 1
    return SiteEffects(by_site, shift * spread, scale, level, spread)


def effects_of_other_sites(
    fitted: SiteEffects, values: np.ndarray, site: pd.Categorical, group: np.ndarray, who: str
) -> SiteEffects:
    """What brings these people, at sites of their own, onto the fitted ones' level and spread."""
    at = [site.codes == k for k in range(len(site.categories))]
    _require_enough(site, [rows.sum() for rows in at], who)
    level, weights = fitted.level_by_group[group], (~np.isnan(values)).astype(float)
    found = [shift_and_scale((values - level)[rows] / fitted.spread, weights[rows]) for rows in at]
    shift, scale = (np.array(part) for part in zip(*found, strict=True))
    by_site = np.array([level[rows].mean(axis=0) for rows in at])
    return fitted._replace(level=by_site, shift=shift * fitted.spread, scale=scale)


def borne_out(
    effects: SiteEffects,
    values: np.ndarray,
    site: np.ndarray,
    is_patient: np.ndarray,
    are_new: bool,
) -> SiteEffects:
    """The controls' scales, as far as each site's gap between patients and controls agrees.

    Controls may vary less at one site only because it picked them more strictly. Stretching its
    patients by as much would carry them beyond all others, and make them a group.
    """
    gaps, sizes = np.zeros((2, *effects.scale.shape))
    for number in range(len(gaps)):
        ill, well = (values[(site == number) & rows] for rows in (is_patient, ~is_patient))
        gaps[number] = _mean(ill, ~np.isnan(ill)) - _mean(well, ~np.isnan(well))
        sizes[number] = (~np.isnan(ill)).sum(axis=0)
    sizes[sizes < FEWEST_AT_SITE] = 0
    usual = effects.level_by_group[-1] - effects.level_by_group[0]
    if not are_new:  # pooled as the spreads were, or a true gain would not be borne out in full
        usual = np.sign(usual) * np.sqrt(_mean(gaps**2, sizes))
    is_bound = (sizes > 0) & (usual**2 > _CLEAR_DISEASE * effects.spread**2)
    ratio = gaps / np.where(is_bound, usual, 1)
    bound = effects.scale.clip(np.minimum(ratio, 1), np.maximum(ratio, 1))
    return effects._replace(scale=np.where(is_bound, bound, effects.scale))


def dummies(codes: np.ndarray) -> np.ndarray:
    """A term of 0 and 1 for each code but the first."""
    return (codes[:, None] == np.arange(1, codes.max() + 1)).astype(float)


def _mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (np.nan_to_num(values) * weights).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-300)


def _discount_patients(
    weights: np.ndarray,
    scatter: np.ndarray,
    effect: np.ndarray,
    is_patient: np.ndarray,
    at: list[np.ndarray],
    site: pd.Categorical,
    names: pd.Index,
) -> None:
    """Patients tell of their site only in columns that the disease leaves alone.

    One site's patients may differ from another's by as much as patients differ from controls. So
    however many they are, they count for as many controls as that uncertainty allows.
    """
    n_controls, n_patients = (weights[rows].sum(axis=0) for rows in (~is_patient, is_patient))
    healthy, ill = (_mean(scatter[rows] ** 2, weights[rows]) for rows in (~is_patient, is_patient))
    healthy = np.maximum(healthy, 1e-6 * (ill + effect**2) + 1e-300)
    chance = 1 / np.maximum(n_controls, 1) + 1 / np.maximum(n_patients, 1)
    disease = np.maximum(effect**2 / healthy - chance, 0)
    disease += np.maximum(ill / healthy - 1 - 2 * np.sqrt(2 * chance), 0)
    disease[n_controls < FEWEST_AT_SITE] = 0  # nothing to learn from but the patients
    is_shared = sum(weights[rows].any(axis=0) for rows in at) > 1
    for name, rows in zip(site.categories, at, strict=True):
        n_here = weights[rows & is_patient].sum(axis=0)
        is_blind = (n_here > 0) & (weights[rows & ~is_patient].sum(axis=0) < 2) & is_shared
        if (is_blind := is_blind & (disease > _CLEAR_DISEASE)).any():
            raise InputError(
                f"At site '{name}', patients have '{names[is_blind][0]}' but controls do not, so "
                "the site cannot be told from the disease. Leave that column or that site out."
            )
        weights[rows & is_patient] /= 1 + n_here * disease


def _require_enough(site: pd.Categorical, sizes: list[int], who: str) -> None:
    for name, size in zip(site.categories, sizes, strict=True):
        if size < FEWEST_AT_SITE:
            raise InputError(
                f"Site '{name}' has {size} {who}, so what the site does cannot be told from "
                f"disease. Each site needs {FEWEST_AT_SITE}. Leave it out with `keep`, merge it "
                "with a site that measures alike, or do not adjust for site."
            )


def _require_overlap(site: pd.Categorical, group: np.ndarray) -> None:
    if group.max() > 0:
        within = residuals(dummies(site.codes), np.eye(group.max() + 1)[group])
        overlap = within.T @ within
        if overlap.diagonal().min() < _LEAST_OVERLAP or np.linalg.eigvalsh(overlap)[1] < 1e-6:
            raise InputError(
                "Site and diagnosis cannot be told apart: some diagnosis hardly shares a site with "
                "the others. Adjusting for site would remove the disease. Analyse the sites one by "
                "one, or do not adjust for site."
            )
