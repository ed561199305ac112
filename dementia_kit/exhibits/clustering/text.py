"""The sentences of both clustering reports. `clusters` is the table of verdicts."""

import pandas as pd

from dementia_kit.multilayer.estimator import MultiLayerClustering
from dementia_kit.multilayer.evidence.verdict import LEVEL
from dementia_kit.multilayer.merging import ALONE
from dementia_kit.report.wording import count, listing, p_value
from dementia_kit.study.study import Study

DISSOLVED = 0.5  # Hennig's line: a Jaccard overlap of this or less
UNTESTED = "not assessed"
# For each kind: what one cluster is, what several are, and what that means.
_KINDS = {
    "subtype": (
        "is a subtype",
        "are subtypes",
        "stable, set apart by more than chance, and not just severity",
    ),
    "stage": (
        "is a stage of severity",
        "are stages of severity",
        "members are milder or worse than the others, but in the same way",
    ),
    "diagnosis": (
        "is the diagnosis again",
        "are the diagnosis again",
        "membership largely repeats {}, so nothing new was found",
    ),
    "site": ("follows the sites", "follow the sites", "the split goes with {}, not with disease"),
    "batch": (
        "looks like a laboratory batch",
        "look like laboratory batches",
        "members share exact values that their neighbours lack, in {}",
    ),
    "sex": ("follows sex", "follow sex", "membership largely repeats {}"),
    "no subtype": (
        "could be chance",
        "could be chance",
        "not both stable and set apart from everyone else",
    ),
    UNTESTED: ("was not assessed", "were not assessed", "resampling was off"),
}
_STEPS = {
    "subtype": "Before publishing, ask whether the subtypes decline differently (the follow_up "
    "report), and whether they show again in a second cohort (the replication report).",
    "no site": "Rule out a site, scanner or assay batch. The study names none to check.",
    "site": "To take the sites out, set `site_column` and `control_label`, and run again.",
    "site still": "Sites still differ after adjustment. Use `keep` to cluster the largest alone.",
    "batch": "Find the batches in the laboratory's records, and set `site_column` to them.",
    "sex": "Add sex to `adjust_for`, and head size too if there are brain volumes.",
    "diagnosis": "Use `keep` to cluster the patients alone, so that their difference from the "
    "controls cannot dominate.",
    "overlap": "See which attributes drive the overlapping groups, under the verdicts. Rule out a "
    "technical cause, such as the handling of samples, before you call them subtypes.",
    "one layer": "Every usable column was clustered. Set `layers` to the measurements that matter, "
    "and leave out outcomes and background such as age.",
    "no": "Look for different routes along the slope of severity: set `stage_markers` and "
    "`control_label`, and make the subtype_and_stage report.",
    "negative": "Report this as a negative result, with the methods below. It does not prove that "
    "there are no subtypes: small or faint ones need more people or other measurements.",
}


def kinds(clusters: pd.DataFrame) -> pd.Series:
    """What each cluster is, in a word or two."""
    follows = clusters["follows"].notna()
    kind = clusters["kind"].mask(~follows & (clusters["kind"] == "site"), "batch")
    kind = kind.mask(follows & (kind == "none"), "sex").replace("none", "no subtype")
    return kind.mask(clusters["verdict"] == UNTESTED, UNTESTED)


def answer(clusters: pd.DataFrame, people: str, cohort_p: float) -> str:
    kind = kinds(clusters)
    if (kind == UNTESTED).any():
        return (
            f"Not tested. The method found {count(len(kind), 'cluster')} among {people}, but "
            "resampling was off, so none may be called a subtype."
        )
    tally = kind[kind != "subtype"].value_counts().head(3)
    others = listing(f"{n:,} {_KINDS[name][n > 1]}" for name, n in tally.items())
    if sizes := [f"{size:,}" for size in clusters.loc[kind == "subtype", "size"]]:
        return (
            f"Yes. Among {people}, {count(len(sizes), 'group stands', 'groups stand')} apart by "
            f"more than chance or severity, with {listing(sizes, 4)} members."
            + (others and f" Of the other clusters, {others}.")
        )
    found = f"Of {len(kind):,} clusters, {others}." if others else "The method found no cluster."
    if len(tally) == 1:
        subject = {1: "The one cluster", 2: "Both clusters"}.get(len(kind), "All the clusters")
        found = f"{subject} {_KINDS[tally.index[0]][len(kind) > 1]}."
    if _may_overlap(clusters, cohort_p):
        return (
            f"No distinct subtype was found among {people}, but a test of the whole cohort hints "
            f"at groups that overlap. {found}"
        )
    return f"No subtype was found among {people}. {found}"


def kind_findings(clusters: pd.DataFrame, study: Study) -> list[str]:
    """A sentence for each kind of cluster that was found."""
    findings, kind = [], kinds(clusters)
    for name, (one, several, meaning) in _KINDS.items():
        if (rows := clusters[kind == name]).empty:
            continue
        causes = rows["batch_marks"].explode() if name == "batch" else rows["follows"]
        named = listing((study.label(c, unit=False) for c in causes.dropna().unique()), 3)
        subject = f"Cluster{'s' * (len(rows) > 1)} {listing(rows.index, 8)}"
        findings.append(f"{subject} {several if len(rows) > 1 else one}: {meaning.format(named)}.")
    return findings


def _may_overlap(clusters: pd.DataFrame, cohort_p: float) -> bool:
    return cohort_p <= LEVEL and not (clusters["kind"] == "site").any()


def cohort_finding(clusters: pd.DataFrame, cohort_p: float) -> str:
    if pd.isna(cohort_p) or (cohort_p > LEVEL and clusters["supported"].any()):
        return ""
    result = "no sign of groups that overlap"
    if _may_overlap(clusters, cohort_p):
        result = "signs of groups beyond severity, as subtypes would give even if they overlap"
    elif cohort_p <= LEVEL:
        result = "signs of groups, which the sites or batches may well explain"
    return f"A test of the cohort as a whole finds {result} ({p_value(cohort_p)})."


def next_steps(clusters: pd.DataFrame, study: Study, cohort_p: float) -> list[str]:
    found = set(kinds(clusters))
    if UNTESTED in found:
        return ["Run again without setting `n_subsamples` and `n_nulls`, to test the clusters."]
    is_yes = "subtype" in found
    situations = {
        "subtype": is_yes,
        "no site": is_yes and study.site is None,
        "site": "site" in found and not study.site_column,
        "site still": "site" in found and bool(study.site_column),
        "batch": "batch" in found,
        "sex": "sex" in found,
        "diagnosis": "diagnosis" in found and not is_yes,
        "overlap": not is_yes and _may_overlap(clusters, cohort_p),
        "one layer": "layers" not in study.chosen | study.cohort.usual,
        "no": not is_yes,
        "negative": not is_yes and not _may_overlap(clusters, cohort_p),
    }
    return [_STEPS[name] for name, holds in situations.items() if holds]


def outcome(model: MultiLayerClustering, n_judged: int) -> str:
    labels = model.labels_
    opening = f"Multi-layer clustering ({model.variant} variant)"
    if (n_alone := (labels == ALONE).sum()) == len(labels):
        return f"{opening} found no cluster among {len(labels):,} people."
    n_small = labels.max() + 1 - n_judged
    return (
        f"{opening} put {len(labels) - n_alone:,} of {len(labels):,} people into "
        f"{count(labels.max() + 1, 'cluster')}."
        + f" Those of under five people, {n_small:,} in all, are not judged."
        * bool(n_small)
    )


def survival(overlaps: pd.Series) -> str:
    overlaps = overlaps.rename(str.lower)
    changes = {
        "It survives": listing(overlaps.index[overlaps > DISSOLVED]),
        "It does not survive": " or ".join(overlaps.index[overlaps <= DISSOLVED]),
    }
    return " ".join(f"{words} {named}." for words, named in changes.items() if named)


def methods(model: MultiLayerClustering) -> str:
    layers = [f"{name} ({count(len(of), 'attribute')})" for name, of in model.layers_.items()]
    how = (
        "by multi-layer clustering (Gamberger et al. 2016). In each layer, similarity came from "
        f"{model.n_rules:,} random rules that tell real people from shuffled copies (rule width "
        f"{model.rule_width_:.3g}, seed {model.random_state}); how the rules are grown is "
        "dementia-kit's design. The similarity tables, merging and stopping rule were as published"
        if model.variant == "paper"
        else "with dementia-kit's refined variant of multi-layer clustering. Unlike the published "
        "method (Gamberger et al. 2016), it is a mixture model of the attributes' normal scores "
        "with common factors, and chooses the number of clusters by penalised likelihood"
    )
    return (
        f"We clustered {len(model.labels_):,} people on {count(len(layers), 'layer')}, "
        f"{listing(layers)}, {how}."
    )


DESCRIPTION_METHODS = (
    "Each described cluster was given the rule of at most three tests with the best F1 in a greedy "
    "search, checked by five-fold cross-validation. Variables outside the layers were compared "
    "between a cluster and everyone else by the Mann-Whitney or Fisher's exact test, with "
    "Bonferroni's correction over all such tests. A cluster was said to survive a change if a "
    f"fresh clustering held one with a Jaccard overlap above {DISSOLVED}."
)
