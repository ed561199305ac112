"""Which clusters can be believed, and what the others are."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from dementia_kit.errors import InputError
from dementia_kit.multilayer.estimator import MultiLayerClustering
from dementia_kit.multilayer.evidence.batches import FEWEST_LADDERS
from dementia_kit.multilayer.evidence.kinds import SAME_SPLIT, explain
from dementia_kit.multilayer.evidence.known import Known
from dementia_kit.multilayer.evidence.refitting import (
    LEVEL,
    MOST_PEOPLE,
    Refitter,
    require_settings,
)
from dementia_kit.multilayer.evidence.separation import LEAST_SEPARATION, Space, cluster_sizes
from dementia_kit.multilayer.evidence.significance import chance_p_values
from dementia_kit.multilayer.evidence.stability import bands, stabilities, subsample_size
from dementia_kit.multilayer.layers import MIN_PEOPLE, as_table, code_layers, content_order
from dementia_kit.multilayer.prediction import MIN_CLUSTER
from dementia_kit.report.wording import count, listing
from dementia_kit.stats.normal_scores import is_measured, normal_scores
from dementia_kit.stats.thinning import evenly

N_SUBSAMPLES = 20
N_NULLS = 39
LEAST_STABILITY = 0.6
_RARE_SHARE = 0.02
_KINDS = {"site": "site", "batch": "site", "diagnosis": "diagnosis", "stage": "stage"}
_REASONS = {
    "site": "not supported: follows the sites",
    "batch": "not supported: looks like a batch",
    "diagnosis": "not supported: the diagnosis again",
    "sex": "not supported: follows sex",
    "stage": "not supported: a stage of severity",
}
_COLUMNS = ["size", "stability", "band", "separation", "p_value", "batch_marks", "follows"]


@dataclass(frozen=True)
class Evidence:
    clusters: pd.DataFrame  # as `assess_clusters` gives it
    membership: pd.Series  # each person's share of runs in their cluster; NaN if in none of these
    method: str  # a paragraph on what was done
    set_aside: pd.Series  # for each person, whether too little was measured to count them

    @property
    def n_set_aside(self) -> int:
        return int(self.set_aside.sum())


class _Arena(NamedTuple):
    clusters: pd.Index
    rows: np.ndarray
    is_region: bool


def assess_clusters(model: MultiLayerClustering, table: Any, **settings: Any) -> pd.DataFrame:
    """Say of each cluster of five or more whether it is a subtype, and if not, what it is.

    Parameters
    ----------
    model : MultiLayerClustering
        A fitted model.
    table : DataFrame
        The table that it was fitted to, with any columns for site and diagnosis.
    **settings
        Those of `gather_evidence`, such as `site`, `diagnosis` and `n_nulls`.

    Returns
    -------
    DataFrame
        A row for each cluster: `size`, `stability` and its `band`, `separation` and its `p_value`,
        the attributes that bear `batch_marks`, any column that it `follows`, its `kind`
        ("subtype", "stage", "diagnosis", "site" or "none"), `supported`, and a `verdict` in words.

    Examples
    --------
    >>> clusters = assess_clusters(model, table, site="Centre")  # doctest: +SKIP
    >>> clusters[["size", "kind", "verdict"]]  # doctest: +SKIP
    """
    return gather_evidence(model, table, **settings).clusters


def gather_evidence(
    model: MultiLayerClustering,
    table: Any,
    *,
    site: str | None = None,
    diagnosis: str | None = None,
    is_control: Any = None,
    n_subsamples: int = N_SUBSAMPLES,
    n_nulls: int = N_NULLS,
    scheduler: str | None = None,
    random_state: int = 0,
) -> Evidence:
    """Judge a model's clusters, and say how, and how firmly each person belongs.

    Parameters
    ----------
    model : MultiLayerClustering
        A fitted model.
    table : DataFrame
        The table that it was fitted to.
    site, diagnosis : str, optional
        Columns of `table` that a cluster may merely repeat. By default, any so named.
    is_control : Series of bool, optional
        Counts as one more diagnosis.
    n_subsamples, n_nulls : int
        Refits for stability and for p-values. With 0 of either, no cluster is supported.
    scheduler : str, optional
        The address of a Dask scheduler. Neither it nor the model's `n_jobs` changes the result.
    random_state : int
        The seed.

    Returns
    -------
    Evidence
        `.clusters` as from `assess_clusters`, `.membership`, `.set_aside`, `.n_set_aside` and a
        `.method` paragraph.

    Examples
    --------
    >>> evidence = gather_evidence(model, table, diagnosis="DX")  # doctest: +SKIP
    >>> evidence.clusters["kind"], evidence.n_set_aside  # doctest: +SKIP
    """
    require_settings(random_state, n_subsamples=n_subsamples, n_nulls=n_nulls)
    table = as_table(table)
    order = _fitted_order(model, table)
    known = Known.find(table, site, diagnosis, is_control)
    columns = list(dict.fromkeys(name for layer in model.layers_.values() for name in layer))
    counts = is_measured(table[columns])
    # Whoever lacks a whole layer could join no cluster, and is no witness against one.
    for layer in model.layers_.values():
        counts &= table[layer].notna().any(axis=1).to_numpy() | (model.labels_ >= 0)
    if counts.sum() < MIN_PEOPLE:
        counts[:] = True
    rows = order[counts[order]]
    people, labels = table[columns].iloc[rows].reset_index(drop=True), model.labels_[rows]

    clusters = cluster_sizes(model.labels_).to_frame()
    refitter, seeds = Refitter.like(model, scheduler), np.random.SeedSequence(random_state)
    with threadpool_limits(1):  # or rounding would depend on the number of cores
        space = Space.of(normal_scores(people))
        clusters = clusters.join(explain(space, people, labels, clusters.index, known.take(rows)))
        is_apart = clusters["separation"] >= LEAST_SEPARATION
        candidates = clusters.index[is_apart & (clusters["reason"] == "")]
        clusters["p_value"] = np.where(is_apart | (n_nulls == 0), np.nan, 1.0)
        clusters["stability"], shares = stabilities(refitter, people, labels, n_subsamples, seeds)
        arenas = _arenas(space, labels, candidates)
        for tested, among, is_rare in arenas:
            arena = refitter, people.iloc[among], labels[among]
            if n_nulls:
                found = chance_p_values(*arena, n_nulls, seeds)
                clusters.loc[tested, "p_value"] = found.reindex(tested, fill_value=1.0)
            if is_rare:
                stability, stays = stabilities(*arena, n_subsamples, seeds)
                clusters.loc[tested, "stability"] = stability.reindex(tested)
                shares = shares.mask(np.isin(labels, tested), stays.set_axis(among))

    clusters["band"] = bands(clusters["stability"])
    membership = np.full(len(table), np.nan)
    membership[rows] = shares.where(np.isin(labels, clusters.index))
    method = _method(len(rows), len(table), known, n_subsamples, n_nulls, arenas)
    return Evidence(
        _with_verdicts(clusters, is_assessed=bool(n_subsamples and n_nulls)),
        pd.Series(membership, table.index, name="membership"),
        method if len(clusters) else f"There was no cluster of {MIN_CLUSTER} or more to assess.",
        pd.Series(~counts, table.index, name="set_aside"),
    )


def is_batch(clusters: pd.DataFrame) -> pd.Series:
    return (clusters["kind"] == "site") & clusters["follows"].isna()


def _arenas(space: Space, labels: np.ndarray, candidates: pd.Index) -> list[_Arena]:
    """Whom to refit. A sample of a large cohort would all but miss a rare cluster.

    That is tested in its own region instead. People are taken by where they lie and never by their
    cluster, which would itself make a valley.
    """
    sample, sizes = evenly(len(labels), MOST_PEOPLE), cluster_sizes(labels)[candidates]
    is_rare = (sizes < _RARE_SHARE * len(labels)) & (len(sample) < len(labels))
    arenas = [] if is_rare.all() else [_Arena(candidates[~is_rare], sample, False)]
    for cluster, size in sizes[is_rare].items():
        centre = space.points[labels == cluster].mean(axis=0)
        nearest = np.linalg.norm(space.points - centre, axis=1).argsort(kind="stable")
        region = np.sort(nearest[: max(MOST_PEOPLE, round(size / _RARE_SHARE))])
        arenas.append(_Arena(pd.Index([cluster]), region[evenly(len(region), MOST_PEOPLE)], True))
    return arenas


def _with_verdicts(clusters: pd.DataFrame, is_assessed: bool) -> pd.DataFrame:
    is_apart, is_stable = clusters["p_value"] <= LEVEL, clusters["stability"] >= LEAST_STABILITY
    supported = is_apart & is_stable
    verdicts = {
        "not assessed": np.full(len(clusters), not is_assessed),
        "supported": supported,
        **{words: clusters["reason"] == reason for reason, words in _REASONS.items()},
        "not supported: set apart, but unstable": is_apart,
        "not supported: stable, but not set apart": is_stable,
    }
    neither = "not supported: neither stable nor set apart"
    return clusters[_COLUMNS].assign(
        kind=np.where(supported, "subtype", [_KINDS.get(r, "none") for r in clusters["reason"]]),
        supported=supported,
        verdict=np.select(list(verdicts.values()), list(verdicts), neither),
    )


def _fitted_order(model: MultiLayerClustering, table: pd.DataFrame) -> np.ndarray:
    if not hasattr(model, "labels_"):
        raise InputError("Fit the model to the table first. A saved model keeps no one's cluster.")
    if len(table) != len(model.labels_):
        raise InputError(
            f"The model was fitted to {len(model.labels_):,} people, and this table has "
            f"{len(table):,}. Give the table that it was fitted to."
        )
    order = content_order(table, code_layers(table, model.layers_))
    if not np.array_equal(order, model.order_):
        raise InputError(
            "This table's rows or values are not those that the model was fitted to. "
            "Give that table, in the same order, or fit the model again."
        )
    return order


def _method(
    n_counted: int,
    n_people: int,
    known: Known,
    n_subsamples: int,
    n_nulls: int,
    arenas: list[_Arena],
) -> str:
    named = known.names()
    sentences = [
        n_counted < n_people
        and f"We set aside {count(n_people - n_counted, 'person', 'people')} with a whole layer or "
        "most attributes unknown.",
        "Separation is the depth of the valley in density between a cluster and everyone else, "
        "along leave-one-out ridge discriminants of the attributes' normal scores, in which gaps "
        "were filled from each person's other values. A separation under "
        f"{LEAST_SEPARATION:g} is within sampling noise, and gets p = 1.",
        named
        and f"Each cluster was checked against {listing(named)}, and was taken to repeat a "
        f"variable that explained {SAME_SPLIT:.0%} of the variance in who belonged.",
        len(known.site.columns)
        and "It also followed the sites if it was largely confined to some, or if it was uneven "
        "among them and taking out their means halved its separation.",
        "A cluster was a stage if, on the attributes as a whole, it lay between the people just "
        "milder and just worse on the first principal component, and a batch if it depended on "
        f"{FEWEST_LADDERS} or more attributes in which it had exact values of its own.",
        n_subsamples
        and f"Stability is the mean Jaccard index with the best match in {n_subsamples:,} "
        f"reclustered subsamples of {subsample_size(n_counted):,} people (Hennig 2007).",
        n_nulls
        and arenas
        and f"The other clusters' p-values come from {n_nulls:,} reclustered null cohorts, by a "
        "step-down maximum test that corrects for picking among clusters. The null cohorts keep "
        "each attribute's values and missing cells and, closely, the correlations and a smooth "
        "curve along the cohort's main axis, but have no subgroups.",
        n_counted > MOST_PEOPLE
        and any(arenas)
        and f"Each refit took at most {MOST_PEOPLE:,} people, and for a cluster of under "
        f"{_RARE_SHARE:.0%} of the cohort they came from among those nearest to it.",
        n_nulls and not arenas and "No other cluster was set apart, so none needed a test.",
        f"A cluster that is none of these is supported as a subtype if p ≤ {LEVEL} and its "
        f"stability is at least {LEAST_STABILITY}."
        if n_subsamples and n_nulls
        else "The clusters were not fully assessed, because resampling was off.",
    ]
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str))
