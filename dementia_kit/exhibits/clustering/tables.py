"""The tables of both clustering reports. `shown` maps a cluster's label to its display name."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from dementia_kit.multilayer.columns import FEWEST_SHOWN
from dementia_kit.multilayer.merging import ALONE
from dementia_kit.reading.names import tidy
from dementia_kit.report import theme
from dementia_kit.report.wording import listing, number, percent

SIGNIFICANT = 0.05
_USUALLY_SHOWN = 4
_MOST_DIAGNOSES = 10
_MOST_LINKS = 4  # of one cluster


def status(clusters: pd.DataFrame) -> pd.Series:
    """The verdict of each row of the evidence, in two words."""
    words = np.where(clusters["supported"], "supported", "not supported")
    is_untested = clusters[["stability", "p_value"]].isna().any(axis=1)
    return pd.Series(words, clusters.index).mask(is_untested, "not assessed")


def clusters_to_show(clusters: pd.DataFrame, also: Iterable[int] = ()) -> pd.Series:
    """Those in `also`, the supported and the largest. Each name carries its verdict."""
    all_fit = len(clusters) <= len(theme.COLOURS)
    largest = clusters.index if all_fit else clusters.index[:_USUALLY_SHOWN]
    wanted = [*also, *clusters.index[clusters["supported"]], *largest]
    labels = sorted(list(dict.fromkeys(wanted))[: len(theme.COLOURS)])
    verdicts = status(clusters)
    return pd.Series({n: f"Cluster {n} ({verdicts[n]})" for n in labels}, dtype=object)


def layer_table(layers: dict[str, list[str]]) -> pd.DataFrame:
    rows = [(name, len(columns), listing(columns, 25)) for name, columns in layers.items()]
    return pd.DataFrame(rows, columns=["Layer", "Attributes", "Columns"])


def evidence_table(clusters: pd.DataFrame) -> pd.DataFrame:
    headings = {
        "size": "People",
        "stability": "Stability",
        "band": "Band",
        "separation": "Separation",
        "p_value": "p",
        "verdict": "Verdict",
    }
    return clusters[list(headings)].rename(columns=headings).rename_axis("Cluster")


def diagnosis_table(diagnosis: pd.Series, labels: np.ndarray, shown: pd.Series) -> pd.DataFrame:
    """People by cluster and diagnosis. Rare diagnoses are pooled, as they could name someone."""
    words = diagnosis.astype(object).map(tidy, na_action="ignore")
    counts = words.value_counts().sort_index().nlargest(_MOST_DIAGNOSES)
    common = sorted(counts.index[counts >= FEWEST_SHOWN])
    groups = {name: words == name for name in common}
    groups |= {"(rare)": words.notna() & ~words.isin(common), "(unknown)": words.isna()}
    members = pd.DataFrame({name: group for name, group in groups.items() if group.any()})
    rows = {name: members[labels == cluster].sum() for cluster, name in shown.items()}
    rows["Everyone else"] = members[~np.isin(labels, shown.index)].sum()
    return pd.DataFrame(rows).T


def rule_table(rules: pd.DataFrame, shown: pd.Series) -> pd.DataFrame:
    shares = rules[["precision", "recall"]].map(percent)
    table = rules.assign(**shares, held_out_f1=rules["held_out_f1"].map("{:.2f}".format))
    headings = ["Rule", "Precision", "Recall", "Held-out F1"]
    return table.set_axis(headings, axis=1).rename(shown).rename_axis("Cluster")


def copy_table(copies: pd.DataFrame) -> pd.DataFrame:
    return copies.rename(columns=str.capitalize).rename_axis("Attribute")


def survival_table(overlaps: pd.DataFrame, shown: pd.Series) -> pd.DataFrame:
    tested = overlaps.dropna(how="all")
    return tested.map("{:.2f}".format, na_action="ignore").rename(shown).rename_axis("Cluster")


def strongest_links(links: pd.DataFrame) -> pd.DataFrame:
    """A few for each cluster, and one level at most of a nominal column."""
    distinct = links.drop_duplicates(["cluster", "column"])
    return distinct.groupby("cluster").head(_MOST_LINKS).sort_values("cluster", kind="stable")


def link_table(links: pd.DataFrame, shown: pd.Series) -> pd.DataFrame:
    rows = [
        (shown[link.cluster], link.variable, *link_values(link), link.p_value)
        for _, link in strongest_links(links).iterrows()
    ]
    return pd.DataFrame(rows, columns=["Cluster", "Variable", "Inside", "Outside", "p"])


def link_values(link: pd.Series) -> tuple[str, str]:
    if link.is_share:
        return percent(link.inside), percent(link.outside)
    digits = 4 if np.isclose(link.inside, link.outside, rtol=0.01, atol=0) else 3
    return number(link.inside, digits), number(link.outside, digits)


def per_person(
    table: pd.DataFrame, labels: np.ndarray, clusters: pd.DataFrame, membership: pd.Series
) -> pd.DataFrame:
    people = pd.DataFrame({"cluster": labels}, table.index)
    people["verdict"] = people["cluster"].map(status(clusters)).fillna("too small to assess")
    people.loc[labels == ALONE, "verdict"] = "in no cluster"
    return people.assign(share_of_runs=membership.to_numpy())
