"""Which clusters can be believed: their stability, a p-value and a verdict."""

from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from dementia_kit.errors import InputError
from dementia_kit.multilayer.estimator import MultiLayerClustering
from dementia_kit.multilayer.evidence.batches import FEWEST_LADDERS, own_ladders
from dementia_kit.multilayer.evidence.separation import separations
from dementia_kit.multilayer.evidence.significance import (
    LEAST_SEPARATION,
    chance_separations,
    p_values,
    profiles,
)
from dementia_kit.multilayer.evidence.stability import bands, cluster_subsample, summarise
from dementia_kit.multilayer.layers import MIN_PEOPLE, as_table, code_layers, content_order
from dementia_kit.multilayer.prediction import MIN_CLUSTER
from dementia_kit.stats.null_cohorts import NullCohorts
from dementia_kit.stats.resampling import run_refits
from dementia_kit.stats.workers import Workers

N_SUBSAMPLES = 20
N_NULLS = 39
LEVEL = 0.05
LEAST_STABILITY = 0.6
SUBSAMPLE_SHARE = 0.8
MOST_PEOPLE = 3000  # in any one refit, whose time and memory grow with the square of this
_FEWEST_NULLS = round(1 / LEVEL) - 1
_MOST_REFITS = 10_000


@dataclass(frozen=True)
class Evidence:
    clusters: pd.DataFrame  # as `assess_clusters` gives it
    membership: pd.Series  # each person's share of runs in their cluster; NaN if in none of these
    method: str  # a paragraph on what was done


def assess_clusters(model: MultiLayerClustering, table: Any, **settings: Any) -> pd.DataFrame:
    """A row for each cluster of five or more in the `table` that `model` was fitted to.

    The columns are `size`, `stability` and its `band`, `separation` and its `p_value`, the
    attributes that bear `batch_marks`, `supported`, and a `verdict` in words. The settings are
    those of `gather_evidence`.
    """
    return gather_evidence(model, table, **settings).clusters


def gather_evidence(
    model: MultiLayerClustering,
    table: Any,
    *,
    n_subsamples: int = N_SUBSAMPLES,
    n_nulls: int = N_NULLS,
    scheduler: str | None = None,
    random_state: int = 0,
) -> Evidence:
    """Cluster subsamples and null cohorts as `model` clustered `table`, and judge its clusters.

    A count of 0 leaves that check out, and then no cluster is supported. `scheduler` is the address
    of a Dask scheduler to run on. Neither it nor the model's `n_jobs` changes the result.
    """
    _require_settings(n_subsamples, n_nulls, random_state)
    table = as_table(table)
    order = _fitted_order(model, table)
    columns = list(dict.fromkeys(name for layer in model.layers_.values() for name in layer))
    people, labels = table[columns].iloc[order].reset_index(drop=True), model.labels_[order]
    blank = clone(model).set_params(layers=model.layers_, n_jobs=1, show_progress=False)
    choosing, subsampling, nulling = np.random.SeedSequence(random_state).spawn(3)
    tested = np.sort(np.random.default_rng(choosing).permutation(len(people))[:MOST_PEOPLE])
    n_drawn = int(np.clip(round(SUBSAMPLE_SHARE * len(people)), MIN_PEOPLE, MOST_PEOPLE))

    sizes = pd.Series(labels[labels >= 0]).value_counts().sort_index()
    clusters = sizes[sizes >= MIN_CLUSTER].to_frame("size").rename_axis("cluster")
    with threadpool_limits(1):  # or rounding would depend on the number of cores
        separation = separations(people.iloc[tested], labels[tested])
        separation = separation.reindex(clusters.index, fill_value=0.0)
        seeds = subsampling.spawn(n_subsamples if len(clusters) else 0)
        refits: list[Any] = [partial(cluster_subsample, blank, people, n_drawn, s) for s in seeds]
        if n_nulls and separation.max() >= LEAST_SEPARATION:  # or else every p-value is 1 already
            nulls = NullCohorts(people.iloc[tested])
            real = profiles(people.iloc[tested], labels[tested], clusters.index)
            refits += [
                partial(chance_separations, blank, nulls, real, s) for s in nulling.spawn(n_nulls)
            ]
        results = run_refits(refits, Workers(model.n_jobs or 1, model.show_progress), scheduler)

    stability, shares = summarise(labels, results[: len(seeds)])
    clusters["stability"] = stability.reindex(clusters.index)
    clusters["band"] = bands(clusters["stability"])
    clusters["separation"] = separation
    by_chance = results[len(seeds) :]
    clusters["p_value"] = p_values(separation, by_chance) if n_nulls else np.nan
    clusters["batch_marks"] = own_ladders(people, labels, clusters.index)
    membership = shares.where(np.isin(labels, clusters.index)).to_numpy()[order.argsort()]
    method = _method(n_subsamples, n_drawn, n_nulls, len(by_chance) > 0, len(people))
    return Evidence(
        _with_verdicts(clusters),
        pd.Series(membership, table.index, name="membership"),
        method if len(clusters) else f"There was no cluster of {MIN_CLUSTER} or more to assess.",
    )


def is_batch(clusters: pd.DataFrame) -> pd.Series:
    return clusters["batch_marks"].map(len) >= FEWEST_LADDERS


def _with_verdicts(clusters: pd.DataFrame) -> pd.DataFrame:
    is_apart, is_stable = clusters["p_value"] <= LEVEL, clusters["stability"] >= LEAST_STABILITY
    supported = is_apart & is_stable & ~is_batch(clusters)
    verdicts = {
        "not assessed": clusters[["p_value", "stability"]].isna().any(axis=1),
        "supported": supported,
        "not supported: looks like a batch": is_batch(clusters),
        "not supported: set apart, but unstable": is_apart,
        "not supported: stable, but not set apart": is_stable,
    }
    neither = "not supported: neither stable nor set apart"
    verdict = np.select(list(verdicts.values()), list(verdicts), neither)
    return clusters.assign(supported=supported, verdict=verdict)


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


def _require_settings(n_subsamples: int, n_nulls: int, seed: int) -> None:
    for name, count in {"n_subsamples": n_subsamples, "n_nulls": n_nulls}.items():
        if not (isinstance(count, Integral) and 0 <= count <= _MOST_REFITS):
            raise InputError(f"`{name}` must be a whole number from 0 to {_MOST_REFITS:,}.")
    if 0 < n_nulls < _FEWEST_NULLS:
        raise InputError(
            f"With {n_nulls} null cohorts no p-value can reach {LEVEL}. Set `n_nulls` to "
            f"{_FEWEST_NULLS} or more, or to 0 to leave the test out."
        )
    if not (isinstance(seed, Integral) and seed >= 0):
        raise InputError("The seed (`random_state`) must be a whole number, 0 or more.")


def _method(n_subsamples: int, n_drawn: int, n_nulls: int, drew_nulls: bool, n_people: int) -> str:
    sentences = []
    if n_subsamples:
        sentences.append(
            "A cluster's stability is its mean Jaccard index with its best match in "
            f"{n_subsamples:,} reclustered subsamples of {n_drawn:,} people (Hennig 2007)."
        )
    if n_nulls:
        among = f", among {MOST_PEOPLE:,} people drawn at random" if n_people > MOST_PEOPLE else ""
        sentences.append(
            "Separation is the depth of the valley in density between a cluster and everyone else, "
            f"along leave-one-out ridge discriminants of the attributes' normal scores{among}. "
            f"A separation under {LEAST_SEPARATION:g} is within sampling noise, and gets p = 1."
        )
        sentences.append(
            f"Other p-values come from {n_nulls:,} reclustered null cohorts, by a step-down "
            "maximum test that corrects for picking among clusters. The null cohorts keep each "
            "attribute's values and missing cells and, closely, the correlations and a smooth "
            "curve along the cohort's main axis, but have no subgroups."
            if drew_nulls
            else "No cluster reached that, so no null cohort was needed."
        )
    sentences.append(
        f"A cluster is supported if p ≤ {LEVEL} and its stability is at least {LEAST_STABILITY}, "
        f"unless it has exact values of its own in {FEWEST_LADDERS} or more attributes, as a batch "
        "of measurements does."
        if n_subsamples and n_nulls
        else "The clusters were not fully assessed, because resampling was off."
    )
    return " ".join(sentences)
