"""The sentences of both clustering reports. Only a supported cluster is ever a finding."""

import numpy as np
import pandas as pd

from dementia_kit.exhibits.clustering.tables import (
    SIGNIFICANT,
    link_values,
    status,
    strongest_links,
)
from dementia_kit.multilayer.estimator import MultiLayerClustering
from dementia_kit.multilayer.evidence.verdict import LEAST_STABILITY, is_batch
from dementia_kit.multilayer.merging import ALONE
from dementia_kit.report.wording import count, listing, p_value, percent

DISSOLVED = 0.5  # Hennig's line: a Jaccard overlap of this or less
_USEFUL_F1 = 0.5  # of a rule, on held-out people
_AFTER_THE_RULES = {
    "paper": "The similarity tables, the merging and the stopping rule were as published.",
    "refined": (
        "In a departure from the published method, the merged clusters and regions of the "
        "similarity tables only seeded a mixture model with common factors. Its number of "
        "clusters was chosen by penalised likelihood, and it gave each person's cluster."
    ),
}


def outcome(model: MultiLayerClustering) -> str:
    labels = model.labels_
    opening = f"Multi-layer clustering ({model.variant} variant)"
    if (labels == ALONE).all():
        why = " Its mixture model set no group apart from the rest." * (model.variant == "refined")
        return f"{opening} found no cluster among {len(labels):,} people.{why}"
    sizes = np.bincount(labels[labels != ALONE])
    rest = f", and left {(labels == ALONE).sum():,} in none" if ALONE in labels else ""
    largest = f" The largest has {sizes[0]:,} people." if len(sizes) > 1 else ""
    return (
        f"{opening} put {sizes.sum():,} of {len(labels):,} people into "
        f"{count(len(sizes), 'cluster')}{rest}.{largest}"
    )


def verdict(clusters: pd.DataFrame) -> str:
    if clusters.empty:
        return (
            "No cluster has five people, so none can be assessed or called a subtype. This does "
            "not prove that the cohort has no subgroups."
        )
    if (status(clusters) == "not assessed").all():
        return (
            "The clusters were not assessed, because resampling was off. The method also finds "
            "clusters in cohorts that have no subgroups, so none of these may be called a subtype."
        )
    supported, others = clusters.index[clusters["supported"]], clusters[~is_batch(clusters)]
    if supported.empty:
        but_batches = "batches aside, " if len(others) < len(clusters) else ""
        return (
            f"{_batches(clusters)}No cluster is supported: {but_batches}none is both stable and "
            "set apart from everyone else by more than chance, so none may be called a subtype. "
            f"{_merely_stable(others)}This does not prove that the cohort has no subgroups."
        )
    sentence = (
        f"{_these_are(supported)} supported: stable, and set apart from everyone else by more "
        "than chance."
    )
    if len(supported) < len(clusters):
        sentence += " No other cluster is, and no other may be called a subtype."
    return (
        f"{_batches(clusters)}{sentence} A site, a scanner or an assay batch can also make a "
        "supported cluster, so rule those out first."
    )


def supported_findings(
    clusters: pd.DataFrame, rules: pd.DataFrame, links: pd.DataFrame, overlaps: pd.DataFrame
) -> list[str]:
    """A few sentences on each supported cluster that has a rule."""
    findings, strongest = [], strongest_links(links[links["p_value"] < SIGNIFICANT])
    for label, row in clusters[clusters["supported"]].join(rules, how="inner").iterrows():
        text = (
            f"Cluster {label} has {row['size']:,} people (stability {row.stability:.2f}, "
            f"{p_value(row.p_value)})."
        )
        if row.held_out_f1 >= _USEFUL_F1:
            text += (
                f" The rule “{row.rule}” covers {percent(row.recall)} of them, and "
                f"{percent(row.precision)} of those it covers are members."
            )
        else:
            text += " No short rule describes it well."
        if linked := [_link(link) for _, link in strongest.iterrows() if link.cluster == label]:
            text += f" Outside the layers it differs from everyone else in {listing(linked[:3])}."
        findings.append(f"{text} {survival_sentence(overlaps.loc[label])}")
    return findings


def methods(model: MultiLayerClustering, evidence: str) -> str:
    layers = listing(
        f"{name} ({count(len(columns), 'attribute')})" for name, columns in model.layers_.items()
    )
    return (
        f"We clustered {len(model.labels_):,} people by multi-layer clustering (Gamberger et al. "
        f"2016) with dementia-kit's {model.variant} variant. "
        f"There {'was' if len(model.layers_) == 1 else 'were'} "
        f"{count(len(model.layers_), 'layer')}: {layers}. In each, similarity came from "
        f"{model.n_rules:,} random rules that tell real people from shuffled copies (rule width "
        f"{model.rule_width_:.3g}, seed {model.random_state}); how the rules are grown is the "
        f"kit's design. {_AFTER_THE_RULES[model.variant]} The clustering imputed no unknown "
        f"value. {evidence}\n\n"
        "Each described cluster was given the rule of at most three tests with the best F1 in a "
        "greedy search, checked by five-fold cross-validation. Variables outside the layers were "
        "compared between a cluster and everyone else by the Mann-Whitney or Fisher's exact test, "
        "with Bonferroni's correction over all such tests. A cluster was said to survive a change "
        f"if a fresh clustering held one with a Jaccard overlap above {DISSOLVED}."
    )


def _batches(clusters: pd.DataFrame) -> str:
    marks = clusters.loc[is_batch(clusters), "batch_marks"]
    if marks.empty:
        return ""
    marked = marks.explode().value_counts(sort=False).sort_values(ascending=False, kind="stable")
    return (
        f"{_these_are(marks.index)} probably made by the measuring, not by disease. In "
        f"{listing(marked.index, 3)}, members share exact values that their neighbours on the "
        "scale lack, as people on one assay plate do. Check the laboratory's records, correct for "
        "the batches, and cluster again. "
    )


def _merely_stable(clusters: pd.DataFrame) -> str:
    stable = clusters.index[clusters["stability"] >= LEAST_STABILITY]
    if stable.empty:
        return ""
    return f"{_these_are(stable)} stable, but stretches of one continuum can be stable too. "


def _these_are(labels: pd.Index) -> str:
    return f"Cluster {labels[0]} is" if len(labels) == 1 else f"Clusters {listing(labels)} are"


def _link(link: pd.Series) -> str:
    inside, outside = link_values(link)
    name = f"“{link.variable}”" if link.variable != link.column else link.variable
    return f"{name} ({'' if link.is_share else 'median '}{inside} against {outside})"


def survival_sentence(overlaps: pd.Series) -> str:
    """The first overlap is that of a mere change of seed, against which the others are read."""
    overlaps = overlaps.rename(str.lower)
    if len(overlaps) and overlaps.iloc[0] <= DISSOLVED:
        return f"It does not survive even {overlaps.index[0]}."
    kinds = {
        "It survives": listing(overlaps.index[overlaps > DISSOLVED]),
        "It does not survive": " or ".join(overlaps.index[overlaps <= DISSOLVED]),
        "Too little was left to test": " or ".join(overlaps.index[overlaps.isna()]),
    }
    return " ".join(f"{words} {changes}." for words, changes in kinds.items() if changes)
