"""The tables, figures and sentences that both clustering notebooks show."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from dementia_kit.exhibits.clustering import figures, text
from dementia_kit.multilayer.copies import copies_outside
from dementia_kit.multilayer.estimator import MultiLayerClustering
from dementia_kit.multilayer.evidence.cohort import CohortEvidence
from dementia_kit.multilayer.evidence.verdict import LEVEL, Evidence
from dementia_kit.multilayer.merging import ALONE
from dementia_kit.report import theme
from dementia_kit.report.privacy import SMALLEST_GROUP, pool_rare
from dementia_kit.report.report import Report
from dementia_kit.report.wording import count, listing, number, percent
from dementia_kit.stats import roles
from dementia_kit.stats.thinning import evenly

OTHERS = "Everyone else"
_USUALLY_SHOWN = 4
_MOST_LINKS = 4  # of one cluster
_MOST_OUTSIDE, _MOST_INSIDE = 12, 33  # columns in Table 1
_MOST_LEVELS = 12  # of a label in Table 1
_MOST_POINTS, _FEWEST_POINTS = 1200, 50
_USEFUL_F1 = 0.5  # of a rule, on held-out people


class ClusterExhibits:
    """Shows a clustering's results in a report, each cluster under one name and in one colour.

    Each method takes the numbers that a cell has computed, and is silent if there are none.

    Parameters
    ----------
    report : the notebook's `Report`.
    model : a fitted `MultiLayerClustering`.
    table : the table that it was fitted to.
    evidence : what `gather_evidence` gave.
    also : clusters to describe, beside the subtypes and the largest. There is room for eight.

    Attributes
    ----------
    names : for each described cluster, its name, which says what it is.
    groups : each person's group, under those names.
    measured : the study's table, with sites and diagnoses as labels even if coded in numbers.

    Examples
    --------
    >>> show = ClusterExhibits(report, model, table, evidence)  # doctest: +SKIP
    >>> show.verdicts()  # doctest: +SKIP
    """

    def __init__(
        self,
        report: Report,
        model: MultiLayerClustering,
        table: pd.DataFrame,
        evidence: Evidence,
        also: Iterable[int] = (),
    ) -> None:
        assert report.study
        self.report, self.study, self.model, self.table = report, report.study, model, table
        self.evidence, self.clusters = evidence, evidence.clusters
        self._kinds = text.kinds(self.clusters)
        every, room = self.clusters.index, len(theme.COLOURS)
        largest = every if len(every) <= room else every[:_USUALLY_SHOWN]
        wanted = list(dict.fromkeys([*also, *every[self.clusters["supported"]], *largest]))[:room]
        self.names = pd.Series(
            {n: f"Cluster {n} ({self._kinds[n]})" for n in sorted(wanted)}, dtype=object
        )
        codes = self.names.index.get_indexer(model.labels_) % (len(self.names) + 1)
        groups = pd.Categorical.from_codes(codes, [*self.names, OTHERS])
        self.groups = pd.Series(groups, table.index, name="Cluster")
        coded = [*roles.sites(self.study.table), *roles.diagnoses(self.study.table)]
        self.measured = self.study.table.astype(dict.fromkeys(coded, "category"))

    def verdicts(self) -> None:
        """What each cluster is, and the evidence for it."""
        self.report.say(text.outcome(self.model, len(self.clusters)))
        if self.clusters.empty:
            return
        headings = {"size": "People", "stability": "Stability", "separation": "Separation"}
        headings |= {"p_value": "p", "verdict": "Verdict"}
        rows = self.clusters[list(headings)].rename(columns=headings).rename_axis("Cluster")
        rows.insert(0, "What it is", self._kinds)
        shown = rows[rows.index.isin(self.names.index) | self.clusters["supported"]]
        caption = "Stability runs from 0 to 1. Separation is 0 if no valley sets the cluster apart."
        if shown["p"].isna().any() and text.UNTESTED not in set(self._kinds):
            caption += " A cluster with another explanation is not tested, and has no p."
        if n_more := len(rows) - len(shown):
            caption += f" The CSV file has {count(n_more, 'more cluster')}, and no more subtypes."
        formats = {"Stability": "{:.2f}", "Separation": "{:.1f}"}
        self.report.table(rows, "Evidence", caption, formats=formats, shown=shown.iloc[:, :-1])

    def overlap(self, whole: CohortEvidence) -> None:
        """If `assess_cohort` finds signs of groups, the people along the direction it found."""
        if not whole.p_value <= LEVEL:
            return
        figure, axes = theme.new_figure(width=6, height=2.8)
        axes.hist(whole.position.dropna(), bins=25, color=theme.GREY, rwidth=0.9)
        axes.set(xlabel="Position, with severity taken out (SD)", ylabel="People")
        weights = whole.weights.head(5).rename(partial(self.study.label, unit=False))
        caption = (
            "The direction in which the cohort looks most like two groups. It is the best of many, "
            "so it flatters. The attributes that correlate with it most are "
            f"{listing(f'{name} ({number(r, 2)})' for name, r in weights.items())}."
        )
        self.report.figure(figure, "Overlap", caption, alt="A histogram of people's positions.")

    def outside_columns(self) -> list[str]:
        """The columns that the clustering never saw, less any that only repeat what it did see."""
        used = [column for layer in self.study.layers.values() for column in layer]
        others = [name for name in self.study.cohort.attributes if name not in used]
        repeated = set(copies_outside(self.study.table, used, others)) - set(self._roles())
        if repeated and len(self.names):
            self.report.say(f"Not tested, as they repeat other columns: {self._listed(repeated)}.")
        return [name for name in others if name not in repeated]

    def table_one(
        self, profiles: pd.DataFrame, links: pd.DataFrame, label: str = "Table 1"
    ) -> None:
        """Who is in each cluster. Of very many columns, those that differ most."""
        if self.names.empty:
            self.report.say("There is no cluster of five or more people to describe.")
            return
        inside = figures.most_telling(profiles, "column", _MOST_INSIDE).index.unique("column")
        wanted = {*links["column"].unique()[:_MOST_OUTSIDE], *_strongest(links)["column"]}
        outside = [name for name in self.study.table if name in wanted]
        caption = "Who is in each cluster, as measured."
        if len(inside) < profiles["column"].nunique() or len(outside) < links["column"].nunique():
            caption += " Of the many columns, these are the ones that differ most."
        is_aside = self.evidence.set_aside & (self.groups == OTHERS)
        groups = self.groups.cat.add_categories("Set aside").mask(is_aside, "Set aside")
        n_levels = self.measured.select_dtypes("category").nunique()
        names = [
            n for n in [*self._roles(), *outside, *inside] if n_levels.get(n, 0) <= _MOST_LEVELS
        ]
        self.report.table_one(groups, names, label, caption, table=self.measured)

    def rules(self, rules: pd.DataFrame) -> None:
        """What `describe_clusters` gave."""
        if (rules := rules[rules["rule"] != "none found"]).empty:
            return
        rules = rules.set_axis(["Rule", "Precision", "Recall", "Held-out F1"], axis=1)
        self.report.table(
            rules.rename(self.names).rename_axis("Cluster"),
            "Rules",
            "The best rule of up to three tests, on the values as measured. Precision is the share "
            "of those it covers who are members, and recall the share of members whom it covers. "
            "Quote the held-out F1, which balances the two on people the rule was not chosen for.",
            formats={"Precision": "{:.0%}", "Recall": "{:.0%}", "Held-out F1": "{:.2f}"},
        )

    def profiles(self, profiles: pd.DataFrame) -> None:
        """What `profile_clusters` gave."""
        if profiles.empty:
            return
        caption = (
            "Each cluster's mean minus everyone else's, in standard deviations (SD) of the cohort, "
            "with 95% intervals. The clusters were made to differ here, so these are no tests."
        )
        if profiles["variable"].nunique() > figures.MOST_PROFILE_ROWS:
            caption += " Each layer shows its largest differences."
        figure = figures.profile_figure(profiles.assign(variable=self._named(profiles)), self.names)
        alt = "A row for each attribute, with a mark and an interval for each cluster."
        self.report.figure(figure, "Profiles", caption, alt=alt)

    def similarity(self) -> None:
        """The similarity tables from which the paper's variant made its clusters."""
        if self.model.variant == "paper" and len(self.names):
            self.report.figure(
                figures.similarity_figure(self.model, self.table, self.names),
                "Similarity",
                "Each layer's similarity table, in which a tight cluster is a dark square. The "
                "strip marks the clusters, thinned to about 200 people. Up to 80 others follow.",
                alt="A heat map for each layer, in which clusters are squares on the diagonal.",
            )

    def telling_pair(self, profiles: pd.DataFrame) -> list[str]:
        """The two columns that part the clusters most, of those finely and widely measured."""
        values = self.table[_widest(profiles)].select_dtypes("number")
        values = values.loc[:, values.nunique() > SMALLEST_GROUP]
        faults = 2 * (values.isna().mean() > 0.1) + (values.nunique() <= 25)
        return list(faults.sort_values(kind="stable").index[:2]) if len(faults) > 1 else []

    def scatter(self, axes: Axes, x: pd.Series, y: pd.Series) -> str:
        """Draw people and their clusters' means. Gives the sentences on who is and is not drawn."""
        people = pd.DataFrame({"x": x, "y": y, "group": self.groups}).dropna()
        people = people[people.groupby("group")["x"].transform("size") >= SMALLEST_GROUP]
        share = _MOST_POINTS / max(len(people), 1)
        styles = zip(self.names, theme.COLOURS, theme.MARKERS, strict=False)
        for name, colour, marker in [(OTHERS, theme.LIGHT_GREY, "o"), *styles]:
            if (of := people.loc[people["group"] == name, ["x", "y"]]).empty:
                continue
            drawn = of.iloc[evenly(len(of), max(round(share * len(of)), _FEWEST_POINTS))]
            style: dict[str, Any] = {"color": colour, "marker": marker}
            axes.scatter(drawn["x"], drawn["y"], s=22, alpha=0.7, lw=0, label=name, **style)
            if name != OTHERS:
                x_mean, y_mean = of.mean()
                axes.scatter(x_mean, y_mean, s=150, edgecolors="white", lw=1.5, zorder=3, **style)
        figures.legend_below(axes)
        said = "Small marks are people, and large marks are the clusters' means."
        lost = self.groups.value_counts(sort=False) - people["group"].value_counts(sort=False)
        if lost.any():
            where = "; ".join(f"{name}: {n:,}" for name, n in lost.items() if n)
            said += f" Not drawn, for lack of a value: {lost.sum():,} of {len(x):,}. {where}."
        if share < 1:
            said += f" Each group is thinned to {share:.2g} of its size, or to {_FEWEST_POINTS}."
        return said

    def links(self, links: pd.DataFrame) -> None:
        """What `outside_links` gave."""
        if links.empty:
            return
        tests = f"{count(len(links), 'test')} of columns outside the layers"
        if (best := _strongest(links)).empty:
            self.report.say(f"No cluster differs from everyone else in {tests}.")
            return
        rows = {"Cluster": best["cluster"].map(self.names), "Variable": self._named(best)}
        rows |= {"In the cluster": best["direction"], "p": best["p_value"]}
        caption = f"Each cluster's strongest links. Every p is corrected for {tests} (Bonferroni)."
        self.report.table(pd.DataFrame(rows), "Links", caption)

    def checks(self, copies: pd.DataFrame, overlaps: pd.DataFrame) -> None:
        """What `near_copies` gave, and a column from `survival` for each change that was tried."""
        if len(copies):
            rows = copies.assign(repeats=copies["repeats"].map(self._listed))
            rows = rows.rename(index=self.study.label, columns=str.capitalize)
            caption = "Attributes that all but repeat others, and were clustered with them."
            self.report.table(rows.rename_axis("Attribute"), "Near copies", caption)
        if not (overlaps := overlaps.dropna(axis=1, how="all")).empty:
            self.report.table(
                overlaps.rename(self.names).rename_axis("Cluster"),
                "Survival",
                "Each cluster's best overlap with a fresh clustering, from 0 to 1. Above 0.5, it "
                "survives the change.",
                formats=dict.fromkeys(overlaps, "{:.2f}"),
            )
        elif not len(copies):
            self.report.say("No attribute is a near copy of others.")

    def answer(self, cohort_p: float) -> str:
        """The answer, given the p-value of `assess_cohort`."""
        people = f"these {len(self.table):,} {'simulated ' * self.study.cohort.simulated}people"
        return text.answer(self.clusters, people, cohort_p)

    def findings(
        self,
        cohort_p: float,
        profiles: pd.DataFrame,
        rules: pd.DataFrame,
        links: pd.DataFrame,
        overlaps: pd.DataFrame,
    ) -> list[str]:
        """What each kind of cluster is, who is in each subtype, and what was left out."""
        findings = text.kind_findings(self.clusters, self.study)
        if len(profiles):
            findings.append(f"The clusters differ most in {self._listed(_widest(profiles)[:3])}.")
        best = _strongest(links)
        best = best.assign(variable=self._named(best))
        subtypes = self.clusters[self.clusters["supported"]].join(rules, how="inner")
        for label, row in subtypes.iterrows():
            said = f"Cluster {label} has {row['size']:,} people. " + (
                f"The rule “{row.rule}” covers {percent(row.recall)} of them, and "
                f"{percent(row.precision)} of those it covers are members."
                if row.held_out_f1 >= _USEFUL_F1
                else "No short rule describes it well."
            )
            linked = [
                f"“{link.variable}” ({link.direction})"
                for link in best[best["cluster"] == label].head(3).itertuples()
            ]
            said += f" Outside the layers it differs in {listing(linked)}." if linked else ""
            findings.append(f"{said} {text.survival(overlaps.loc[label])}".strip())
        whole = text.cohort_finding(self.clusters, cohort_p)
        return [*findings, whole, self._set_aside(), self._counted_once()]

    def next_steps(self, cohort_p: float) -> list[str]:
        """What to do after this answer."""
        return text.next_steps(self.clusters, self.study, cohort_p)

    def methods(self, *more: str) -> str:
        """The methods, with `more` after the paragraph on the evidence."""
        first = f"{text.methods(self.model)} {self._counted_once()}".strip()
        last = text.DESCRIPTION_METHODS * bool(len(self.names))
        return "\n\n".join(filter(None, [first, self.evidence.method, *more, last]))

    def people(self) -> pd.DataFrame:
        """Each person's cluster, what that is, and how firmly they belong."""
        cluster = pd.Series(self.model.labels_, self.table.index, name="cluster")
        people = cluster.to_frame().join(self.clusters[["verdict", "kind"]], on="cluster")
        unjudged = np.where(cluster == ALONE, "in no cluster", "too small to assess")
        people["verdict"] = people["verdict"].mask(people["verdict"].isna(), unjudged)
        return people.assign(
            share_of_runs=self.evidence.membership, set_aside=self.evidence.set_aside
        )

    def _set_aside(self) -> str:
        if not (aside := self.evidence.set_aside).any():
            return ""
        site = pd.Series() if self.study.site is None else self.study.site[aside]
        where = listing(
            f"{n:,} from {name}" for name, n in pool_rare(site).value_counts()[:3].items()
        )
        who = count(aside.sum(), "person", "people") + (where and f" ({where})")
        return f"The tests set aside {who}, in whom a whole layer or most columns are unknown."

    def _counted_once(self) -> str:
        copies = self.model.copies_.items()
        pairs = [f"{self._listed([copy])} repeats {self._listed([of])}" for copy, of in copies]
        return f"Copies were counted once: {listing(pairs, 6)}." if pairs else ""

    def _roles(self) -> list[str]:
        study = self.study
        labels = [str(of.name) for of in (study.diagnosis, study.site) if of is not None]
        named = [*labels, *(study.adjust_for or ()), *(study.covariates or ())]
        return [
            name for name in [*named, *(study.outcomes or ())] if name in study.cohort.attributes
        ]

    def _named(self, rows: pd.DataFrame) -> Sequence[str]:
        """Variables, which are columns or their levels, under the columns' display names."""
        return [
            self.study.label(column, unit=False) + variable.removeprefix(column)
            for column, variable in zip(rows["column"], rows["variable"], strict=True)
        ]

    def _listed(self, columns: Iterable[object]) -> str:
        return listing(sorted(self.study.label(str(name), unit=False) for name in columns))


def _widest(profiles: pd.DataFrame) -> list[str]:
    """Each cluster's most telling column, then each one's second, and so on."""
    ranked = profiles.sort_values("effect", key=abs, ascending=False)
    turns = ranked.groupby("cluster").cumcount().sort_values(kind="stable")
    return list(ranked["column"][turns.index].unique())


def _strongest(links: pd.DataFrame) -> pd.DataFrame:
    """A few significant ones for each cluster, and one level at most of a nominal column."""
    distinct = links[links["p_value"] <= LEVEL].drop_duplicates(["cluster", "column"])
    best = distinct.groupby("cluster").head(_MOST_LINKS).sort_values("cluster", kind="stable")
    words = np.array([["lower", "differs", "higher"], ["less common", "differs", "more common"]])
    side = np.sign(best["inside"] - best["outside"]).to_numpy(int) + 1
    return best.assign(direction=words[best["is_share"].to_numpy(int), side])
