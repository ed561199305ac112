"""A clustering of ADNI beside that of Gamberger et al. (2016)."""

import re

import numpy as np
import pandas as pd

from dementia_kit.cohorts.adnimerge import ADNI_LAYERS
from dementia_kit.cohorts.bundled import ADNI_VOLUMES, published
from dementia_kit.exhibits.clustering.text import survival_sentence
from dementia_kit.multilayer.estimator import MultiLayerClustering
from dementia_kit.multilayer.merging import ALONE, labels_after
from dementia_kit.report.wording import listing, number
from dementia_kit.stats.matching import best_matches

PAPER_CLUSTERS = ["A", "B", "C"]
FURTHEST_MATCH = 0.5  # standard deviations, as a root mean square over the published measures
SMALLEST_MATCH = 10  # people: half the paper's smallest cluster
OUTSIDE_THE_LAYERS = ["DX_bl", "AGE", "PTGENDER", "PTEDUCAT", "ABETA", "TAU", "PTAU", "FLDSTRENG"]
AXES = {
    "Hippocampus": "Hippocampus (thousands of mm³)",
    "Ventricles": "Ventricles (thousands of mm³)",
    "ICV": "Intracranial volume (thousands of mm³)",
    "ADAS13": "ADAS13 (points; higher is worse)",
}
METHODS = (
    " The change for head size and sex took from each volume what a regression on intracranial "
    "volume and sex, fitted to the cognitively normal, predicts. A cluster matched a published "
    f"one if its means were within {FURTHEST_MATCH} standard deviations of that one's (root mean "
    "square), and no nearer to another published profile."
)
_THRESHOLD = re.compile(r"(?<!\S)-?\d\S*")
_FEWEST_CONTROLS = 20
_FDG_REGIONS = 5
_FDG_SCALES_PART_AT = 3  # sums lie near 6, and means near 1.2


def measured_layers(table: pd.DataFrame) -> dict[str, list[str]]:
    """The paper's layers, less any column that is empty in this file."""
    return {
        name: [column for column in columns if table[column].notna().any()]
        for name, columns in ADNI_LAYERS.items()
    }


def in_paper_units(table: pd.DataFrame) -> pd.DataFrame:
    """The measures of the paper's tables, and the diagnosis."""
    measures = table.assign(Men=_is_male(table))[_published_means().columns].astype(float)
    measures[ADNI_VOLUMES] /= 1000
    measures["FDG"] *= _FDG_REGIONS if _fdg_is_a_mean(table) else 1
    return measures.assign(DX_bl=table["DX_bl"].astype(object))


def fdg_scale(table: pd.DataFrame) -> str:
    if table["FDG"].isna().all():
        return "This file has no FDG."
    if _fdg_is_a_mean(table):
        return f"This file has FDG on the later scale, so it is multiplied by {_FDG_REGIONS} here."
    return "This file has FDG on the paper's scale."


def example_steps(merges: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    """Who is in the cluster that each merge makes."""
    members = []
    for step, first in enumerate(merges["first"], start=1):
        labels = labels_after(merges.head(step), len(names))
        members.append(list(names[labels == labels[first]]))
    return pd.DataFrame({"New cluster": members, "DIFF": merges["diff"]}).rename_axis("Step")


def some_rules(model: MultiLayerClustering, how_many: int = 3) -> pd.DataFrame:
    """The first few rules of each layer, in words."""
    rows = [
        (layer, _THRESHOLD.sub(_rounded, " and ".join(rules.describe(position))))
        for layer, rules in model.rules_.items()
        for position in range(min(how_many, len(rules)))
    ]
    return pd.DataFrame(rows, columns=["Layer", "Rule"])


def match_to_paper(measures: pd.DataFrame, labels: np.ndarray) -> pd.DataFrame:
    """For each of A, B and C: the `cluster` that matches it, or else the nearest one.

    A match is within `FURTHEST_MATCH`, and nearer to that profile than to any other published one.
    The mean of all patients with AD is among those, so being typical of AD matches nothing.
    """
    # The paper gives no CDRSB or sex for AD and CN, and all distances must use the same measures.
    profiles = _published_means().dropna(axis=1)
    values = measures[profiles.columns]
    sizes = pd.Series(labels[labels != ALONE]).value_counts()
    means = values.groupby(labels).mean().loc[sizes.index[sizes >= SMALLEST_MATCH]]

    def distances(rows: pd.DataFrame, profile: str) -> pd.Series:
        gaps = (rows - profiles.loc[profile]) / values.std()
        return np.sqrt((gaps**2).mean(axis=1))

    apart = pd.DataFrame({profile: distances(means, profile) for profile in profiles.index})
    rows = {}
    for name in PAPER_CLUSTERS:
        is_match = (apart[name] <= FURTHEST_MATCH) & (apart[name] == apart.min(axis=1))
        candidates = apart[name][is_match] if is_match.any() else apart[name]
        cluster = candidates.idxmin() if len(candidates) else None
        rows[name] = {
            "cluster": cluster,
            "size": sizes.get(cluster, 0),
            "nearest_profile": apart.idxmin(axis=1).get(cluster),
            "distance": candidates.min(),
            "is_match": is_match.any(),
        }
    matches = pd.DataFrame.from_dict(rows, orient="index").astype({"cluster": "Int64"})
    return matches.assign(distance_of_ad=distances(profiles.loc[PAPER_CLUSTERS], "AD"))


def matched_clusters(matches: pd.DataFrame) -> dict[str, int]:
    return matches.loc[matches["is_match"], "cluster"].to_dict()


def match_table(matches: pd.DataFrame) -> pd.DataFrame:
    headings = {
        "is_match": "Matched",
        "cluster": "Our closest cluster",
        "distance": "Its distance",
        "nearest_profile": "It is most like",
        "distance_of_ad": "Distance of the AD mean",
    }
    return matches[list(headings)].rename(columns=headings).rename_axis("Paper's cluster")


def match_findings(matches: pd.DataFrame, shown: pd.Series, overlaps: pd.DataFrame) -> list[str]:
    sizes = published("gamberger_counts").set_index("group").sum(axis=1)
    findings = [
        f"{shown[row.cluster]}, of {row['size']:,} people, resembles the paper's cluster {name}, "
        f"of {sizes[name]}: their means are typically {row.distance:.2f} standard deviations "
        f"apart. {survival_sentence(overlaps.loc[row.cluster])}".strip()
        for name, row in matches[matches["is_match"]].iterrows()
    ]
    if findings:
        findings[-1] += " Cohorts without subgroups can give such a resemblance too."
    if absent := list(matches.index[~matches["is_match"]]):
        names = listing(absent).replace(" and ", " or ")
        findings.append(f"No cluster has the profile of the paper's {names}.")
    return findings


def planted_table(planted: pd.Series, labels: np.ndarray, shown: pd.Series) -> pd.DataFrame:
    """Where the members of each simulated subgroup ended up."""
    found = best_matches(planted, labels)
    rows = {}
    for subgroup, name in enumerate(PAPER_CLUSTERS):
        is_planted, cluster = planted.to_numpy() == subgroup, found["match"][subgroup]
        is_found = (labels == cluster) & (cluster != ALONE)
        rows[name] = {
            "People": is_planted.sum(),
            "Best overlap": shown.get(
                cluster, "none" if cluster == ALONE else f"Cluster {cluster}"
            ),
            "Its size": is_found.sum(),
            "Shared": (is_planted & is_found).sum(),
            "Jaccard": f"{found['jaccard'][subgroup]:.2f}",
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Planted")


def planted_finding(planted: pd.DataFrame) -> str:
    return (
        "The simulation does hold three overlapping subgroups, built to be like A, B and C. Their "
        f"best Jaccard overlaps with a cluster are {listing(planted['Jaccard'])}, where 1 is exact."
    )


def diagnosis_counts(table: pd.DataFrame) -> pd.DataFrame:
    paper = published("gamberger_counts").set_index("group").loc["all"]
    here = table["DX_bl"].value_counts().reindex(paper.index, fill_value=0)
    counts = pd.DataFrame({"Paper": paper, "This cohort": here}).T
    counts["Unknown"] = [0, len(table) - here.sum()]
    return counts.assign(All=counts.sum(axis=1))


def beside_paper(
    measures: pd.DataFrame, labels: np.ndarray, shown: pd.Series, matches: pd.DataFrame
) -> pd.DataFrame:
    """Every number in Tables 2-6: each published row, then ours, then our unmatched clusters."""
    counts = published("gamberger_counts").set_index("group")
    diagnoses = counts.loc["all"]
    for group in ("AD", "CN"):
        counts.loc[group] = diagnoses.where(diagnoses.index == group, 0)
    paper = _published_means().join(counts.assign(People=counts.sum(axis=1)))

    def summary(is_member: np.ndarray) -> pd.Series:
        members = measures[is_member]
        tally = members.pop("DX_bl").value_counts().reindex(diagnoses.index, fill_value=0)
        return pd.concat([members.mean(), tally, pd.Series({"People": len(members)})])

    matched, rows = matched_clusters(matches), {}
    for group, values in paper.iterrows():
        rows[group, "Paper"] = values
        if group in matched:
            rows[group, shown[matched[group]]] = summary(labels == matched[group])
        elif group in PAPER_CLUSTERS:
            rows[group, "No match here"] = values * np.nan
        else:
            rows[group, "This cohort"] = summary(measures["DX_bl"] == group)
    for cluster, name in shown.drop(list(matched.values())).items():
        rows["Other", name] = summary(labels == cluster)
    compared = pd.DataFrame(rows).T.rename_axis(["Group", "Source"])
    return compared.assign(Women=1 - compared["Men"])


def landmarks(compared: pd.DataFrame) -> pd.DataFrame:
    """For Figures 1 and 2: the paper's cluster means, and this cohort's means for AD and CN."""
    rows = [(name, "Paper") for name in PAPER_CLUSTERS]
    rows += [("AD", "This cohort"), ("CN", "This cohort")]
    return compared.loc[rows].droplevel("Source")


def correct_volumes(table: pd.DataFrame) -> pd.DataFrame:
    """Each volume less what head size and sex predict, by a regression on the CN group."""
    litres = table["ICV"].to_numpy(float, na_value=np.nan) / 1e6
    design = np.column_stack([np.ones(len(table)), litres, _is_male(table)])
    is_control = (table["DX_bl"] == "CN").to_numpy(bool, na_value=False)
    corrected = table.copy()
    for name in (volume for volume in ADNI_VOLUMES if volume != "ICV"):
        volume = table[name].to_numpy(float, na_value=np.nan)
        rows = is_control & ~np.isnan(volume + design.sum(axis=1))
        fit = (
            np.linalg.lstsq(design[rows], volume[rows])[0]
            if rows.sum() >= _FEWEST_CONTROLS
            else np.nan
        )
        corrected[name] = volume - (design * fit).sum(axis=1)
    return corrected


def _rounded(threshold: re.Match[str]) -> str:
    return number(float(threshold[0]))


def _published_means() -> pd.DataFrame:
    means = published("gamberger_means").set_index("measure").T
    return means.assign(Men=means["percent_male"] / 100).drop(columns="percent_male")


def _is_male(table: pd.DataFrame) -> pd.Series:
    return table["PTGENDER"].astype(object).map({"Male": 1.0, "Female": 0.0})


def _fdg_is_a_mean(table: pd.DataFrame) -> bool:
    return bool(table["FDG"].median() < _FDG_SCALES_PART_AT)
