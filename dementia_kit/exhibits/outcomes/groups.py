"""From a study's settings to the groups that are followed."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

import dementia_kit as kit
from dementia_kit.errors import InputError
from dementia_kit.exhibits.adjustment import adjustment_methods
from dementia_kit.exhibits.outcomes.endpoints import Endpoint
from dementia_kit.outcomes.cox import concordance
from dementia_kit.outcomes.events import EVENT, FEWEST_EVENTS
from dementia_kit.outcomes.severity import severity_index
from dementia_kit.outcomes.slopes import own_lines
from dementia_kit.outcomes.terms import as_groups
from dementia_kit.report.privacy import pool_rare
from dementia_kit.report.wording import count, listing
from dementia_kit.stats.columns import spelling
from dementia_kit.study.study import Study

STRATA = "severity strata"
_MOST_CODES, _MOST_SHOWN = 8, 12
_DESCRIBED_BY = {
    "subtypes": ["stage_markers"],
    "clusters": ["layers", "change_layer"],
    "quadrants": ["vascular_markers", "alzheimer_markers"],
    "eight_groups": ["cognitive_markers"],
    "stage": ["stage_markers"],
}


@dataclass(frozen=True)
class Groups:
    labels: pd.Series | None  # categories, the reference first. None if no subtype is supported
    noun: str  # in the plural
    formed_by: pd.DataFrame  # the baseline measures that made them, as the method saw them
    story: str
    is_fallback: bool = False
    order: tuple[object, ...] = ()  # every label, before the rare ones were pooled


def study_groups(study: Study, endpoint: Endpoint | None) -> Groups:
    """The groups that the study asks for, or severity strata if there prove to be none."""
    if study.group_column and "group_by" in study.chosen and "group_column" in study.chosen:
        raise InputError("Set `group_by` or `group_column`, not both.")
    if study.group_column and "group_by" not in study.chosen:
        groups = _from_column(study)
    elif (kind := _kind(study)) == "severity":
        groups = Groups(None, STRATA, study.table[[]], "")
    else:
        by_kind = {"clusters": _clusters, "subtypes": _staged, "stage": _staged}
        groups = by_kind.get(kind, _quadrants)(study, kind)
    if groups.labels is None:
        groups = _strata(study, groups, endpoint)
    labels = pool_rare(every := pd.Series(groups.labels))
    if not 2 <= (n_groups := len(labels.cat.categories)) <= _MOST_SHOWN:
        raise InputError(
            f"The {groups.noun} make {count(n_groups, 'group')} of five or more people, and a "
            f"report compares 2 to {_MOST_SHOWN}. Choose another `group_by` or `group_column`."
        )
    return replace(groups, labels=labels, order=tuple(every.cat.categories))


def _kind(study: Study) -> str:
    """What the user set comes before what is usual for their data."""
    given = study.settings.given()
    if kind := study.group_by:
        needed = _DESCRIBED_BY.get(kind)
        if needed and not given.keys() & needed:
            raise InputError(f"`group_by: {kind}` needs `{needed[0]}`.")
        return kind
    if study.change_layer:
        return "clusters"
    described = (
        kind
        for settings in (study.chosen, given)
        for kind, needed in _DESCRIBED_BY.items()
        if settings.keys() & needed
    )
    return next(described, "severity")


def _from_column(study: Study) -> Groups:
    values, name = study.table[study.group_column], study.label(study.group_column, unit=False)
    story = f"The groups are those of the column '{values.name}'"
    if (labels := as_groups(values)) is None and values.nunique() > _MOST_CODES:
        return Groups(
            _thirds(values, name), f"{name} groups", values.to_frame(), f"{story}, cut in thirds."
        )
    labels = pd.Series(pd.Categorical(values) if labels is None else labels, values.index)
    names = list(labels.cat.categories)
    if study.is_control is not None and not labels.cat.ordered:
        controls = study.is_control.groupby(labels, observed=False).mean()
        names.sort(key=lambda label: controls[label] < 1)
    spelt = [spelling(label) for label in names]
    spelt = [f"{name} {s}" if len(s) < 2 or not any(map(str.isalpha, s)) else s for s in spelt]
    labels = labels.cat.reorder_categories(names).cat.rename_categories(spelt)
    return Groups(labels, f"{name} groups", study.table[[values.name]], f"{story}.")


def _clusters(study: Study, _: str) -> Groups:
    table, columns, adjusted = _adjusted(
        study, (c for of in (study.layers or {}).values() for c in of)
    )
    model = kit.MultiLayerClustering(study.layers, **clustering_settings(study)).fit(table)
    clusters = kit.assess_clusters(model, table, **evidence_settings(study))
    kept = list(clusters.index[clusters["supported"]])
    story = (
        f"{adjusted} Multi-layer clustering ({model.variant} variant) of {listing(columns)} gave "
        f"{count(len(clusters), 'cluster')}, of which {len(kept) or 'none'} "
        f"{'were' if len(kept) > 1 else 'was'} supported as a subtype."
    )
    codes = pd.Index(kept).get_indexer(model.labels_) + 1
    codes[table[columns].isna().all(axis=1)] = -1
    labels = pd.Categorical.from_codes(codes, ["Everyone else", *(f"Cluster {k}" for k in kept)])
    labels = pd.Series(labels, table.index) if kept else None
    return Groups(labels, "clusters", table[columns], story, not kept)


def _staged(study: Study, kind: str) -> Groups:
    from dementia_kit.exhibits.staging import stage_settings

    table, columns, adjusted = _adjusted(study, study.stage_markers or ())
    model = kit.SubtypeAndStage(**stage_settings(study)).fit(table, study.is_control)
    placed = model.score_people(table)
    story = (
        f"{adjusted} A subtype-and-stage model of {listing(columns)} "
        f"{'was given, untested,' if model.evidence_ is None else 'supported'} "
        f"{f'{model.n_subtypes_} subtypes' if model.n_subtypes_ > 1 else 'one course only'}."
    )
    if kind == "stage":
        labels = _thirds(placed["stage"].astype(float), "Stage")
        return Groups(labels, "stages", table[columns], f"{story} Stages were cut in thirds.")
    if model.n_subtypes_ == 1:
        return Groups(None, STRATA, table[columns], story, is_fallback=True)
    labels = placed["subtype"].astype("category").cat.rename_categories("Subtype {}".format)
    story += " People too early or too late in the course to have a subtype are in no group."
    return Groups(labels, "subtypes", table[columns], story)


def _quadrants(study: Study, kind: str) -> Groups:
    from dementia_kit.exhibits.dichotomy import study_scores

    scores = study_scores(study)
    if kind == "quadrants":
        scores.pop("cognitive", None)
    model = kit.DoubleDichotomy(**scores).fit(study.table, study.is_control)
    columns = list(dict.fromkeys(name for score in scores.values() for name in score.markers or ()))
    story = (
        f"Severity scores from {listing(columns)} were fitted to the controls and cut at 0.5 "
        "(Caprihan et al. 2021). The controls are in no group. cLA is negative on the vascular "
        "score (VDS) and the Alzheimer's score (ADS), cAD positive on ADS, cSIVD on VDS, and cMX "
        "on both." + " CDS is the cognitive score." * ("cognitive" in scores)
    )
    labels = model.predict(study.table).mask(study.is_control)
    return Groups(labels, "marker groups", study.table[columns], story)


def _strata(study: Study, found: Groups, endpoint: Endpoint | None) -> Groups:
    measures = found.formed_by.select_dtypes("number")
    measures = measures.drop(columns=measures.columns.difference(baseline_columns(study)))
    if not measures.size:
        measures = study.table[list(dict.fromkeys(study.severity_columns or study.outcomes or ()))]
    if not measures.size:
        raise InputError("Say what to compare: set `group_column`, `layers` or `severity_columns`.")
    severity = baseline_severity(study, measures, endpoint)
    strata = _thirds(severity, "")
    names = [f"Stratum {k + 1}" for k in range(len(strata.cat.categories))]
    if len(names) > 1 and severity.attrs["is_turned"]:
        names[0], names[-1] = f"{names[0]} (mildest)", f"{names[-1]} (worst)"
    story = (
        f"{found.story} People were cut into strata at the thirds of baseline severity, which is "
        f"{'the factor shared by ' * (measures.shape[1] > 1)}{listing(measures)}. Strata are "
        "slices of one continuum, and not subtypes."
    )
    return Groups(strata.cat.rename_categories(names), STRATA, measures, story, found.is_fallback)


def baseline_columns(study: Study) -> pd.Index:
    """The table's columns, but for the rates of change, which are known only afterwards."""
    return study.table.columns.drop(study.layers["change"] if study.change_layer else [])


def baseline_severity(study: Study, measures: pd.DataFrame, endpoint: Endpoint | None) -> pd.Series:
    """The measures' shared factor in SDs, rising with disease if `.attrs["is_turned"]`."""
    index = pd.Series(severity_index(measures, list(measures)), measures.index)
    trend = _trend(study, index, endpoint) if index.std() > 0 else 0
    index = (index - index.mean()) / (index.std() or 1) * (-1 if trend < 0 else 1)
    index.attrs["is_turned"] = abs(trend) > 0
    return index


def _trend(study: Study, index: pd.Series, endpoint: Endpoint | None) -> float:
    """Positive if the index rises away from the controls, or else with risk, or else with time."""
    if study.is_control is not None and 0 < study.is_control.mean() < 1:
        return -index.corr(study.is_control.astype(float))
    if endpoint and (endpoint.status[index.notna()] == EVENT).sum() >= FEWEST_EVENTS:
        rows = index.notna() & endpoint.years.notna()
        known = (endpoint.years, endpoint.status == EVENT, index)
        return concordance(*(values[rows].to_numpy() for values in known)) - 0.5
    trend = 0.0
    for name in study.outcomes or () if study.visits is not None else ():
        lines, baseline = own_lines(study.visits, name), study.table[name]
        if baseline.std() > 0:
            trend += round(lines.slope @ lines.spread / baseline.std(), 6) * baseline.corr(index)
    return trend


def _thirds(values: pd.Series, name: str) -> pd.Series:
    """Bands named by their cuts, which give away nobody's extreme value."""
    cuts = values.quantile([1 / 3, 2 / 3], interpolation="lower").unique()
    cuts = cuts[cuts < values.max()]
    if not len(cuts):  # most are at the top
        cuts = values[values < values.max()].nlargest(1).to_numpy()
    names = [f"{name} ≤ {cut:.4g}" for cut in cuts[:1]]
    names += [f"{name} > {cuts[0]:.4g}, ≤ {cut:.4g}" for cut in cuts[1:]]
    names += [f"{name} > {cuts[-1]:.4g}" if len(cuts) else name]
    return pd.cut(values, [-np.inf, *cuts, np.inf], labels=names)


def _adjusted(study: Study, names: Iterable[str]) -> tuple[pd.DataFrame, list[str], str]:
    columns = list(dict.fromkeys(names))
    adjustment = study.adjustment(columns).fit(study.table, study.is_control)
    return adjustment.transform(study.table), columns, adjustment_methods(study, adjustment)


def clustering_settings(study: Study) -> dict[str, Any]:
    return {
        "n_rules": study.n_rules,
        "rule_width": study.rule_width,
        "variant": study.variant or "refined",
        "random_state": study.seed,
    }


def evidence_settings(study: Study) -> dict[str, Any]:
    return {
        "site": study.site_column,
        "diagnosis": study.diagnosis_column,
        "is_control": study.is_control,
        "n_subsamples": study.n_subsamples,
        "n_nulls": study.n_nulls,
        "scheduler": study.scheduler,
        "random_state": study.seed,
    }
