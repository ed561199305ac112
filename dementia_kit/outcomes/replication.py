"""Whether a model's clusters or subtypes show again in another cohort.

The model is carried over, and one like it is fitted afresh. Two models will agree somewhat on any
cohort, above all on who is ill. So a group must also stand out more sharply than it does in null
cohorts: like the new one in severity and correlations, but without subgroups.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.base import clone

from dementia_kit.errors import InputError, require_known
from dementia_kit.outcomes.severity import severity_index
from dementia_kit.outcomes.terms import CannotAnswer
from dementia_kit.stats.adjusted import Adjusted
from dementia_kit.stats.columns import control_mask, spelling
from dementia_kit.stats.normal_scores import normal_scores
from dementia_kit.stats.null_cohorts import NullCohorts
from dementia_kit.stats.regression import residuals
from dementia_kit.stats.resampling import run_refits
from dementia_kit.stats.workers import Workers

LEVEL = 0.05
LEAST_OVERLAP = 0.5
LEAST_LIKENESS = 0.5
MOST_BAND = 0.8  # of the overlap; more, and a band of severity would have done nearly as well
FEWEST_PEOPLE, MOST_PEOPLE = 25, 20_000
_FEWEST_MEMBERS, _FEWEST_FOR_PROFILE = 5, 4
FEW_STEPS = 2000  # of a stage model's sampler, where only its groups are wanted
_BAND_EDGES = 41
_RIDGE = 1.0  # for each column, or hundreds of them would explain any group
PROFILE = "profile: "


def replicate(
    model: Any,
    table: pd.DataFrame,
    is_control: Any = None,
    *,
    profiles: bool = False,
    n_nulls: int = 39,
    random_state: int = 0,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Carry a fitted model to another cohort, fit afresh there, and compare the two.

    Parameters
    ----------
    model : a fitted or saved `MultiLayerClustering` or `SubtypeAndStage`, or an `Adjusted` one.
    table : the other cohort, as measured. A larger one is represented by 20,000 random people.
    is_control : its controls, on whom a new site is adjusted.
    profiles : add the fresh group's profile, in SDs, as columns such as "profile: MMSE".
    n_nulls, random_state, scheduler : as for `assess_clusters`.

    Returns
    -------
    A row for each cluster or subtype. `size` and `share` are those of the people whom the model
    puts in it, and `fresh_share` that of the fresh group that overlaps them best. Their `overlap`
    (Jaccard) stands beside that of the best `band` of severity. `likeness` correlates the fresh
    group's profile with the original one. `sharpness` says how cleanly the members are set off
    from others who are as ill, and `p_value` tests it. `chance_share`, `chance_overlap` and
    `chance_sharpness` are what chance gives. `replicated` says whether all tests pass, and
    `verdict` which did not.

    Examples
    --------
    >>> replicate(load_model("fitted.model.json"), second_cohort)["verdict"]  # doctest: +SKIP
    """
    if not 1 / LEVEL - 1 <= n_nulls <= 10_000:
        raise InputError("Replication needs `n_nulls` from 19 to 10,000, for p to reach 0.05.")
    controls = None if is_control is None else control_mask(table, is_control)
    if not hasattr(getattr(model, "model", model), "profiles_"):
        raise InputError("Only a fitted MultiLayerClustering or SubtypeAndStage can be replicated.")
    require_known("column", model.input_columns(), table.columns)
    is_adjusted = isinstance(model, Adjusted)
    if is_adjusted:
        model = Adjusted(model.adjustment.with_sites(table, controls), model.model)
    is_inside = (model.ranges_.check(table) == "").to_numpy() if model.ranges_ else True
    if is_adjusted:
        table, model = model.adjustment.transform(table), model.model
    choosing, *seeds = np.random.SeedSequence(random_state).spawn(n_nulls + 1)
    rows = np.flatnonzero(is_inside & table[model.input_columns()].notna().any(axis=1).to_numpy())
    rows = np.sort(np.random.default_rng(choosing).permutation(rows)[:MOST_PEOPLE])
    if len(rows) < FEWEST_PEOPLE:
        raise CannotAnswer(f"A fresh fit needs {FEWEST_PEOPLE} people who have the measurements.")
    people = table[model.input_columns()].iloc[rows].reset_index(drop=True)
    carried = groups_of(model, people)
    fresh = _groups_afresh(model, people, None if controls is None else controls[rows])
    shared = overlaps(carried, fresh)
    names = carried.dropna().unique() if model.profiles_ is None else model.profiles_.index
    names = pd.Index(sorted(map(spelling, names), key=int), name=carried.name)
    if not len(names):
        return pd.DataFrame({"size": 0, "replicated": False, "verdict": ""}, names)
    found = pd.DataFrame({"size": carried.value_counts().reindex(names, fill_value=0)})
    found["share"] = found["size"] / len(people)
    match = shared.idxmax(axis=1).reindex(names) if shared.size else pd.Series(None, names)
    found["fresh_share"] = match.map(fresh.value_counts()).astype(float) / len(people)
    found["overlap"] = shared.max(axis=1).reindex(names).fillna(0).astype(float)

    both = found["share"] * found["fresh_share"]
    found["chance_overlap"] = both / (found["share"] + found["fresh_share"] - both)

    nulls = NullCohorts(people)
    draws = [partial(_by_chance, model, nulls, names, seed) for seed in seeds]
    workers = Workers(model.n_jobs or 1, model.show_progress)
    by_chance = np.array(run_refits(draws, workers, scheduler, "Null cohorts"))
    found["sharpness"] = sharpness = _sharpness(people, carried, names)
    found[["chance_share", "chance_sharpness"]] = by_chance.mean(axis=0).T
    found["p_value"] = (1 + (by_chance[:, 1] >= sharpness).sum(axis=0)) / (1 + n_nulls)

    numeric = people.select_dtypes("number").astype(float)
    numeric = numeric.loc[:, numeric.std() > 0]
    severity = pd.Series(
        severity_index(numeric, list(numeric)) if numeric.size else 0, people.index
    )
    found["band"] = [_best_band(severity, fresh == match[name]) for name in names]
    again = ((numeric - numeric.mean()) / numeric.std()).groupby(fresh).mean()
    again = again.reindex(match).set_axis(names)
    found["likeness"] = np.nan
    if model.profiles_ is not None and numeric.shape[1] >= _FEWEST_FOR_PROFILE:
        # With every column turned the same way, a correlation ignores how ill a group is.
        original, towards = model.profiles_, np.sign(numeric.corrwith(severity))
        found["likeness"] = (original * towards).corrwith(again * towards, axis=1)
    return _with_verdicts(found).join(again.add_prefix(PROFILE) if profiles else [])


def groups_of(model: Any, people: pd.DataFrame) -> pd.Series:
    """Each person's cluster or subtype as text, missing for those in none."""
    groups = model._score_people(people).iloc[:, 0]
    codes, names = pd.factorize(groups)
    names = [None if name == "none" else spelling(name) for name in names]
    return pd.Series(np.array([*names, None], object)[codes], people.index, object, groups.name)


def _groups_afresh(model: Any, people: pd.DataFrame, is_control: np.ndarray | None) -> pd.Series:
    """By a model like this one, fitted to the columns that these people differ on."""
    known, fresh = people.columns[people.nunique() > 1], clone(model)
    if hasattr(model, "layers_"):
        layers = {name: [c for c in of if c in known] for name, of in model.layers_.items()}
        fresh.set_params(layers={name: of for name, of in layers.items() if of})
    else:
        markers = {name: sign for name, sign in model.markers.items() if name in known}
        if is_control is None:  # the first cohort's controls stand in
            people, markers = model.z_scores(people), dict.fromkeys(markers, 1)
        fresh.set_params(markers=markers, n_subtypes=model.n_subtypes_, n_steps=FEW_STEPS)
        if isinstance(model.ceiling, Mapping):
            fresh.set_params(ceiling={k: z for k, z in model.ceiling.items() if k in markers})
    try:
        return groups_of(fresh.fit(people, is_control), people)
    except InputError as reason:
        raise CannotAnswer(f"No model could be fitted afresh. {reason}") from None


def overlaps(carried: pd.Series, fresh: pd.Series) -> pd.DataFrame:
    """The Jaccard index of each carried group (rows) with each fresh one."""
    ours, theirs = (pd.get_dummies(groups, dtype=float) for groups in (carried, fresh))
    shared = ours.T @ theirs
    return shared / (np.add.outer(ours.sum().to_numpy(), theirs.sum().to_numpy()) - shared)


def _by_chance(model: Any, nulls: NullCohorts, names: pd.Index, seed: Any) -> np.ndarray:
    """Each group's share and sharpness in one null cohort."""
    people = nulls.draw(np.random.default_rng(seed))
    groups = groups_of(model, people)
    return np.array(
        [[(groups == name).mean() for name in names], _sharpness(people, groups, names)]
    )


def _sharpness(people: pd.DataFrame, groups: pd.Series, names: pd.Index) -> np.ndarray:
    """The share of membership, beyond a curve along the main axis, that one direction explains.

    It is highest where few people lie near the group's border.
    """
    scores = np.nan_to_num(normal_scores(people).values)
    place = stats.rankdata(np.linalg.svd(scores, full_matrices=False)[0][:, 0]) / len(scores)
    curve = np.vander(place, 4)[:, :-1]
    members = residuals(curve, (groups.to_numpy()[:, None] == names.to_numpy()).astype(float))
    axes, sizes, _ = np.linalg.svd(residuals(curve, scores), full_matrices=False)
    kept = sizes**2 / (sizes**2 + _RIDGE * scores.shape[1])
    return kept @ (axes.T @ members) ** 2 / ((members**2).sum(axis=0) + 1e-6)


def _best_band(severity: pd.Series, is_member: pd.Series) -> float:
    """The largest Jaccard index of the members with everyone between two levels of severity."""
    inside = np.append(0, is_member.to_numpy()[np.argsort(severity.to_numpy())].cumsum())
    if not inside[-1]:
        return np.nan
    # Edges lie among the members, so that a small group's band can be narrow.
    wanted = np.linspace(0, inside[-1], _BAND_EDGES).round()
    starts, ends = np.searchsorted(inside, wanted, "right") - 1, np.searchsorted(inside, wanted)
    shared = wanted - wanted[:, None]
    union = ends - starts[:, None] + inside[-1] - shared
    return float((shared[shared > 0] / union[shared > 0]).max())


def _with_verdicts(found: pd.DataFrame) -> pd.DataFrame:
    faults = {
        "too few such people": found["size"] < _FEWEST_MEMBERS,
        "not found afresh": found["overlap"] < LEAST_OVERLAP,
        "only a band of severity": found["band"] > MOST_BAND * found["overlap"],
        "no sharper than chance": found["p_value"] > LEVEL,
        "another profile": found["likeness"] < LEAST_LIKENESS,
    }
    reasons = [f"not replicated: {fault}" for fault in faults]
    verdict = np.select(list(faults.values()), reasons, "replicated")
    return found.assign(replicated=verdict == "replicated", verdict=verdict)
