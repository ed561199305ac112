"""A clustering of ADNI beside that of Gamberger et al. (2016)."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from dementia_kit.cohorts.bundled import ADNI_VOLUMES, published
from dementia_kit.errors import InputError
from dementia_kit.exhibits.clustering import text
from dementia_kit.multilayer.merging import ALONE
from dementia_kit.report.privacy import SMALLEST_GROUP
from dementia_kit.report.table_one import describe_groups
from dementia_kit.report.wording import listing, percent
from dementia_kit.study.study import Study

PAPER_CLUSTERS = ["A", "B", "C"]
FURTHEST_MATCH = 0.5  # standard deviations, as a root mean square over the published measures
SMALLEST_MATCH = 10  # people: half the paper's smallest cluster
RECORDED_MATCHES = Path(__file__).with_name("paper_matches.csv")  # by the benchmark of that name
_FDG_REGIONS = 5
_FDG_SCALES_PART_AT = 3  # sums lie near 6, and means near 1.2


def papers_cohort(study: Study) -> Study:
    """An ADNI study, reduced to those who joined in ADNI-GO or ADNI-2, as in the paper.

    Parameters
    ----------
    study : what `open_study` gave. If its `keep` names ORIGPROT, that choice stands.

    Examples
    --------
    >>> study = papers_cohort(open_study(example="adni"))  # doctest: +SKIP
    """
    if study.is_example:
        return study
    if study.cohort.study != "ADNI":
        raise InputError("These are not ADNI's files. For other data, use cohort_clustering.")
    phases = [name for name in ("ADNIGO", "ADNI2") if (study.table["ORIGPROT"] == name).any()]
    if "ORIGPROT" in (study.keep or {}) or study.table["ORIGPROT"].isin(phases).all():
        return study
    if not phases:
        raise InputError("Nobody here joined in ADNI-GO or ADNI-2. Use cohort_clustering.")
    return study.changed(keep={"ORIGPROT": phases} | (study.keep or {}))


class PaperComparison:
    """Finds the clusters nearest to the paper's A, B and C, and sets them beside those.

    A match is within 0.5 standard deviations of a published profile, and nearer to that than to any
    other. The mean of all patients with AD is among those, so being typical of AD matches nothing.

    Parameters
    ----------
    table : an ADNI cohort, as measured.
    labels : each person's cluster.

    Attributes
    ----------
    measures : each person's values in the paper's units.
    n_measures : how many of the paper's 21 the distances rest on.
    matches : for A, B and C, the nearest `cluster`, its `size` and `distance`, whether it
        `is_match`, and the published profile that it is `most_like`.

    Examples
    --------
    >>> paper = PaperComparison(study.table, model.labels_)  # doctest: +SKIP
    >>> paper.matches, paper.means()[["Distance", "ICV"]]  # doctest: +SKIP
    """

    METHODS = (
        f"A cluster matched a published one if its means were within {FURTHEST_MATCH} standard "
        "deviations of that one's (root mean square), and no nearer to another published profile. "
        "The correction for head size and sex took from each volume what a regression on "
        "intracranial volume and sex, fitted to the cognitively normal, predicts."
    )

    def __init__(self, table: pd.DataFrame, labels: np.ndarray) -> None:
        means = published("gamberger_means").set_index("measure").T
        self._paper = means.assign(Men=means.pop("percent_male") / 100)
        self._counts = published("gamberger_counts").set_index("group")
        self._diagnosis, self._labels = table["DX_bl"].astype(object), labels
        others = sorted(set(self._diagnosis.dropna()) - set(self._counts))  # such as plain MCI
        self._counts[others] = 0
        is_male = table["PTGENDER"].astype(object).map({"Male": 1.0, "Female": 0.0})
        self.measures = table.assign(Men=is_male).reindex(columns=self._paper.columns).astype(float)
        self.measures[ADNI_VOLUMES] /= 1000
        self.fdg_factor = _FDG_REGIONS if self.measures["FDG"].median() < _FDG_SCALES_PART_AT else 1
        self.measures["FDG"] *= self.fdg_factor
        self.matches = self._match()

    @staticmethod
    def rule_counts() -> pd.DataFrame:
        """The paper's Table 1: how many rules cover each pair of its six examples."""
        return published("gamberger_rule_counts").set_index("example")

    def _match(self) -> pd.DataFrame:
        # The paper gives no CDRSB or sex for AD and CN, and all distances need the same measures.
        profiles = self._paper.dropna(axis=1)
        values = self.measures[profiles.columns]
        self.n_measures = int(values.notna().any().sum())
        sizes = pd.Series(self._labels[self._labels != ALONE]).value_counts()
        means = values.groupby(self._labels).mean().loc[sizes.index[sizes >= SMALLEST_MATCH]]
        gaps = {name: (means - profile) / values.std() for name, profile in profiles.iterrows()}
        apart = pd.DataFrame({name: (gap**2).mean(axis=1) ** 0.5 for name, gap in gaps.items()})
        rows = {}
        for name in PAPER_CLUSTERS * (len(apart) > 0):
            is_match = (apart[name] <= FURTHEST_MATCH) & (apart[name] == apart.min(axis=1))
            cluster = apart[name][is_match | ~is_match.any()].idxmin()
            distances = apart.loc[cluster]
            rows[name] = (
                cluster,
                sizes[cluster],
                distances[name],
                is_match.any(),
                distances.idxmin(),
            )
        fields = ["cluster", "size", "distance", "is_match", "most_like"]
        return pd.DataFrame.from_dict(rows, orient="index", columns=fields)

    def match_table(self, names: pd.Series) -> pd.DataFrame:
        """`matches`, under headings for a report. `names` are those of `ClusterExhibits`."""
        headings = ["Our nearest", "People", "Distance", "A match", "Most like"]
        rows = self.matches.assign(cluster=self.matches["cluster"].map(names))
        return rows.set_axis(headings, axis=1).rename_axis("Paper's cluster")

    def recorded(self) -> pd.DataFrame:
        """How many simulated cohorts had a match in the paper's variant, as last measured."""
        rows = pd.read_csv(RECORDED_MATCHES).rename(columns={"cohorts": "Cohorts"})
        words = {True: "With A, B and C built in", False: "With no subgroups"}
        return rows.set_index(rows.pop("subgroups").map(words).rename("Simulation"))

    def diagnoses(self) -> pd.DataFrame:
        """People by diagnosis, in the paper and here."""
        paper = self._counts.loc["all"]
        here = self._diagnosis.value_counts().reindex(paper.index, fill_value=0)
        rows = pd.DataFrame({"Paper": paper, "This cohort": here.mask(here.between(1, 4))}).T
        return rows.assign(All=[paper.sum(), len(self._diagnosis)])

    def means(self) -> pd.DataFrame:
        """The means of Tables 2-6: each published row, and then ours with its `Distance`."""
        rows = {}
        for group, printed in self._paper.iterrows():
            rows[group, "Paper"] = printed
            if group in self.matches.index:
                cluster, distance = self.matches["cluster"][group], self.matches["distance"][group]
                ours = self._mean(self._labels == cluster)
                rows[group, f"Cluster {cluster}"] = ours.to_dict() | {"Distance": distance}
            elif group not in PAPER_CLUSTERS:
                rows[group, "This cohort"] = self._mean(self._diagnosis == group)
        means = pd.DataFrame(rows, ["Distance", *self._paper]).T
        return means.rename_axis(["Group", "Source"]).astype(float)

    def members(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The paper's Table 2 with our rows: as numbers, and as shown, with small counts hidden."""
        means = self.means().loc[PAPER_CLUSTERS, ["Distance", "CDRSB", "Men"]]
        people = pd.DataFrame({"diagnosis": self._diagnosis, "sex": self.measures["Men"]})
        order, rows = ["People", *self._counts.columns[::-1]], []
        words: list[dict[str, str]] = []
        for (group, source), men in means["Men"].items():
            if source == "Paper":
                counts = self._counts.loc[group]
                rows.append({"People": counts.sum(), **counts, "Men": men})
                words.append({})
                continue
            is_member = pd.Series(self._labels == self.matches["cluster"][group], people.index)
            found = describe_groups(people, is_member).xs(True, level="group")
            found = found.droplevel("variable").rename({"1": "Men"}).reindex([*order[1:], "Men"])
            found.loc[self._counts.columns.difference(self._diagnosis[is_member]), "count"] = 0
            rows.append({"People": is_member.sum(), **found["count"], "Men": found["share"]["Men"]})
            bounds = found["at_least"].items()
            words.append({k: f"≥ {n:.0f}" if n > 0 else f"< {SMALLEST_GROUP}" for k, n in bounds})
            words[-1]["Men"] += f" of {is_member.sum()}"
        numbers = pd.DataFrame(rows, means.index, [*order, "Men"], float)
        shown = numbers.map("{:,.0f}".format).assign(Men=numbers["Men"].map(percent))
        shown = shown.mask(numbers.isna(), pd.DataFrame(words, means.index))
        return numbers.join(means.iloc[:, :2]), shown.join(means.iloc[:, :2])

    def landmarks(self, axes: Axes, x: str, y: str) -> None:
        """Mark the paper's means of A, B and C, and this cohort's of AD and CN."""
        rows = [
            *((name, "Paper") for name in PAPER_CLUSTERS),
            ("AD", "This cohort"),
            ("CN", "This cohort"),
        ]
        box = {"boxstyle": "round,pad=0.2", "facecolor": "white", "alpha": 0.75, "linewidth": 0.8}
        for (name, _), (across, up) in self.means().loc[rows, [x, y]].dropna().iterrows():
            axes.text(across, up, name, ha="center", va="center", size=9, weight="bold", bbox=box)
            axes.update_datalim([(across, up)])

    def answer(self) -> str:
        """One sentence on which of A, B and C have a match."""
        matched = [name for name, row in self.matches.iterrows() if row.is_match]
        if not matched:
            return "No cluster resembles the paper's A, B or C."
        subject = "Clusters resemble" if len(matched) > 1 else "One cluster resembles"
        return f"{subject} the paper's {listing(matched)}."

    def findings(self, names: pd.Series, overlaps: pd.DataFrame) -> list[str]:
        """A sentence or two on each of A, B and C, and on what a match is worth."""
        findings = []
        for name, row in self.matches.iterrows():
            ours = f"{names[row.cluster]}, of {row['size']:,} people"
            gap = f"{row.distance:.2f} standard deviations"
            if row.is_match:
                survival = text.survival(overlaps.loc[row.cluster])
                said = f"is matched by {ours}, within {gap}. {survival}"
            else:
                rival = f", but more like the paper's {row.most_like}" * (row.most_like != name)
                said = f"has no match. The nearest is {ours}: {gap} away{rival}."
            findings.append(f"The paper's {name} {said}")
        without = self.recorded().iloc[-1]
        found = listing(f"{name} in {without[name]}" for name in PAPER_CLUSTERS)
        worth = f"Of {without['Cohorts']} simulated cohorts with no subgroups, a cluster matched"
        return [*findings, f"A match is no proof of a subtype. {worth} {found}."]

    def _mean(self, is_member: pd.Series | np.ndarray) -> pd.Series:
        members = self.measures[is_member]
        return members.mean().where(members.count() >= SMALLEST_GROUP)
