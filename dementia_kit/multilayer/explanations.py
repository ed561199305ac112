"""How each cluster differs from everyone else, and whether it survives a change of input."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.base import clone

from dementia_kit.errors import InputError, require_known
from dementia_kit.multilayer.attributes import UNKNOWN, require_columns
from dementia_kit.multilayer.columns import printable_attributes
from dementia_kit.multilayer.estimator import MultiLayerClustering
from dementia_kit.multilayer.layers import code_layers
from dementia_kit.report.privacy import SMALLEST_GROUP
from dementia_kit.stats.matching import best_matches


def effect_sizes(
    table: pd.DataFrame,
    labels: np.ndarray,
    clusters: Iterable[int],
    layers: Mapping[str, Sequence[Hashable]],
) -> pd.DataFrame:
    """A cluster's mean minus everyone else's, in standard deviations of the whole cohort.

    A row per layer and attribute (or level of a nominal one), and a column per cluster.

    Parameters
    ----------
    table : DataFrame
        A row for each person.
    labels : array
        Each person's cluster, as in a model's `labels_`.
    clusters : list of int
        The clusters to compare with everyone else.
    layers : dict
        Each layer's name and columns.

    Examples
    --------
    >>> effect_sizes(table, model.labels_, [0, 1], model.layers_)  # doctest: +SKIP
    """
    values = pd.concat({name: as_variables(table, layer) for name, layer in layers.items()}, axis=1)
    values = values.droplevel("column", axis=1)
    effects = {cluster: _effect(values, labels == cluster) for cluster in clusters}
    return pd.DataFrame(effects, values.columns).rename_axis(["layer", "attribute"])


def outside_links(
    table: pd.DataFrame, labels: np.ndarray, clusters: Iterable[int], columns: Sequence[Hashable]
) -> pd.DataFrame:
    """Each cluster against everyone else on `columns`, with the strongest links first.

    A variable of 0 and 1, such as a level, gets Fisher's exact test, and `inside` and `outside`
    are shares. Any other gets the Mann-Whitney test, and they are medians. `p_value` is multiplied
    by the number of tests made (Bonferroni). Identifiers, dates and free text are left out.

    Parameters
    ----------
    table : DataFrame
        A row for each person.
    labels : array
        Each person's cluster, as in a model's `labels_`.
    clusters : list of int
        The clusters to compare with everyone else.
    columns : list
        Columns that played no part in the clustering.

    Examples
    --------
    >>> outside_links(table, model.labels_, [0, 1], ["Age", "Sex"])  # doctest: +SKIP
    """
    rows, memberships = [], {cluster: labels == cluster for cluster in clusters}
    for names, column in as_variables(table, columns).items():
        values = column.to_numpy()
        is_known = ~np.isnan(values)
        for cluster, is_member in memberships.items():
            inside, outside = values[is_known & is_member], values[is_known & ~is_member]
            if min(len(inside), len(outside)) >= SMALLEST_GROUP:
                rows.append((cluster, *names, *_compare(inside, outside)))
    fields = ["cluster", "column", "variable", "is_share", "inside", "outside", "p_value"]
    links = pd.DataFrame(rows, columns=fields)
    # In a large cohort several p-values are 0, and then the widest gap in shares goes first.
    gaps = (links["inside"] - links["outside"]).abs() * links["is_share"]
    links = links.iloc[np.lexsort([-gaps, links["p_value"]])].reset_index(drop=True)
    return links.assign(p_value=np.minimum(links["p_value"].astype(float) * len(links), 1))


def survival(
    model: MultiLayerClustering,
    table: pd.DataFrame,
    *,
    without: Collection[Hashable] = (),
    **changes: Any,
) -> pd.Series:
    """Cluster the same people afresh, and give each cluster's best Jaccard overlap with the result.

    The overlaps are NaN if too little is left to cluster.

    Parameters
    ----------
    model : MultiLayerClustering
        A fitted model.
    table : DataFrame
        The people that it was fitted to, in the same order. Their values may be altered.
    without : list
        Attributes to drop.
    **changes
        New settings for the model, such as `variant`.

    Examples
    --------
    >>> survival(model, table, without=["ICV"])  # doctest: +SKIP
    """
    used = [column for columns in model.layers_.values() for column in columns]
    require_known("column", list(without), [*used, *table])
    kept = {
        name: [column for column in columns if column not in without]
        for name, columns in model.layers_.items()
    }
    require_columns(table, [column for column in used if column not in without])
    changed = clone(model).set_params(layers=kept, **changes)
    try:
        code_layers(table, kept)
    except InputError:
        return pd.Series(np.nan, range(model.labels_.max() + 1))
    return best_matches(model.labels_, changed.fit(table).labels_)["jaccard"]


def as_variables(table: pd.DataFrame, columns: Sequence[Hashable]) -> pd.DataFrame:
    """Numbers as they are, ordered labels as ranks from 1, and other levels as 0/1 columns."""
    numbers: dict[tuple[str, str], np.ndarray] = {}
    for attribute in printable_attributes(table, columns):
        name, column = str(attribute.name), table[attribute.name]
        if attribute.levels is None:
            numbers[name, name] = column.to_numpy(float, na_value=np.nan)
            continue
        codes = attribute.encode(column)
        if attribute.ordered and attribute.n_codes > 2:
            numbers[name, name] = np.where(codes == UNKNOWN, np.nan, codes + 1)
            continue
        # Of just two levels, the second says all that the first does.
        is_pair = attribute.n_codes == 2 and (column.isna() == (codes == UNKNOWN)).all()
        for code, level in list(enumerate(attribute.levels))[int(is_pair) :]:
            numbers[name, f"{name} is {level}"] = np.where(column.isna(), np.nan, codes == code)
    names = pd.MultiIndex.from_tuples(list(numbers), names=["column", "variable"])
    return pd.DataFrame(numbers, range(len(table)), names, dtype=float)


def _effect(values: pd.DataFrame, is_member: np.ndarray) -> pd.Series:
    inside, outside = values[is_member], values[~is_member]
    is_known = np.minimum(inside.count(), outside.count()) >= SMALLEST_GROUP
    return ((inside.mean() - outside.mean()) / values.std()).where(is_known)


def _compare(inside: np.ndarray, outside: np.ndarray) -> tuple[bool, float, float, float]:
    if np.isin(np.concatenate([inside, outside]), [0, 1]).all():
        counts = [[(side == value).sum() for value in (0, 1)] for side in (inside, outside)]
        return True, inside.mean(), outside.mean(), stats.fisher_exact(counts).pvalue
    return False, np.median(inside), np.median(outside), stats.mannwhitneyu(inside, outside).pvalue
