"""The replication report's tables, figures and sentences."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from dementia_kit.exhibits.adjustment import adjustment_methods
from dementia_kit.outcomes import replication as rules
from dementia_kit.report import theme
from dementia_kit.report.privacy import SMALLEST_GROUP
from dementia_kit.report.report import Report
from dementia_kit.report.wording import count, listing, percent
from dementia_kit.stats.adjusted import Adjusted
from dementia_kit.stats.columns import spelling
from dementia_kit.study.study import Study

Results = Mapping[tuple[str, str], pd.DataFrame]

_MOST_PANELS, _MOST_MEASURES = 6, 12
_LOST = "not replicated: lost without this site"
_SHOWN = {
    "verdict": "Verdict",
    "share": "Share",
    "fresh_share": "Share afresh",
    "overlap": "Overlap",
    "band": "Band",
    "likeness": "Likeness",
    "p_value": "p",
}
_VERDICT_COLUMNS = ["Share", "In the first cohort", "Tried in", "Showed in", "Verdict"]
_CHANCE = ["chance_share", "chance_overlap", "sharpness", "chance_sharpness"]


def show_replication(
    report: Report, study: Study, models: Mapping[str, Adjusted], results: Results
) -> pd.DataFrame:
    """Each group's result in each cohort, and its profiles there. Gives all the results.

    Parameters
    ----------
    report, study : the notebook's own.
    models : fitted to the whole study, by kind: "Cluster" or "Subtype".
    results : what `replicate` gave with `profiles=True`, by kind and cohort.

    Examples
    --------
    >>> found = show_replication(report, study, models, {("Cluster", "North"): result})
    """
    found = {}
    for (kind, cohort), result in results.items():
        result = result.reindex(_profiles(models[kind]).index)
        result = result.assign(replicated=result["replicated"].eq(True))
        for name, row in result.fillna({"verdict": _LOST}).iterrows():
            found[f"{kind} {name}", cohort] = row.drop(row.index.difference(_kept(row)))
    if not found:
        return pd.DataFrame(columns=["Group", "Cohort", *_SHOWN, *_CHANCE, "replicated"])
    every = pd.DataFrame(
        found.values(), pd.MultiIndex.from_tuples(found, names=["Group", "Cohort"])
    )
    every = every.reindex(
        columns=every.columns.union([*_SHOWN, *_CHANCE], sort=False)
    ).infer_objects()
    every = every.sort_index(level=0, sort_remaining=False)
    for kind, model in models.items():
        groups = every[every.index.get_level_values(0).str.startswith(kind)]
        if not len(groups):
            continue
        table = groups.drop(columns=groups.filter(like=rules.PROFILE).columns)
        shown = table[list(_SHOWN)].rename(columns=_SHOWN)
        shown = shown[shown["Verdict"] != _LOST]
        shown["Verdict"] = shown["Verdict"].str.removeprefix("not replicated: ")
        formats = dict.fromkeys(["Overlap", "Band", "Likeness"], "{:.2f}")
        report.table(
            table,
            f"{kind}s in each cohort",
            "Overlap is the Jaccard index of the carried and the fresh group. It must reach "
            f"{rules.LEAST_OVERLAP}, and clearly beat that of the best band of severity. Likeness "
            f"correlates the profiles, and must reach {rules.LEAST_LIKENESS}. The p-value tests "
            "sharpness against null cohorts. The CSV has what chance gives for each."
            + " A group that the other sites do not have is not listed."
            * (len(shown) < len(table)),
            shown=shown,
            formats=formats | dict.fromkeys(["Share", "Share afresh"], "{:.0%}"),
        )
        if groups.filter(like=rules.PROFILE).notna().any(axis=None):
            report.figure(
                _profile_figure(study, kind, _profiles(model), groups),
                f"{kind} profiles",
                "The line is the group in the whole first cohort. A mark is the nearest group "
                "that a fresh fit found elsewhere, filled if it replicated.",
                alt="For each group, its mean on each measure, beside those of the fresh groups.",
            )
    return every.reset_index()


def _kept(row: pd.Series) -> pd.Index:
    """Nothing describes a handful of people."""
    if not row["size"] >= SMALLEST_GROUP:
        return pd.Index(["replicated", "verdict"])
    if not row["fresh_share"] * row["size"] / row["share"] >= SMALLEST_GROUP - 1e-6:
        return pd.Index(["size", "share", "replicated", "verdict"])
    return row.index


def _profiles(model: Adjusted) -> pd.DataFrame:
    return model.model.profiles_.rename(index=spelling)


def _profile_figure(study: Study, kind: str, original: pd.DataFrame, found: pd.DataFrame) -> Figure:
    is_drawn = found.filter(like=rules.PROFILE).notna().any(axis=1).groupby("Group").any()
    original = original[is_drawn[f"{kind} " + original.index].to_numpy()].head(_MOST_PANELS)
    measures = original.columns[
        original.columns.isin(original.abs().max().nlargest(_MOST_MEASURES).index)
    ]
    n_columns = 2 if len(original) == 4 else min(len(original), 3)
    n_rows, places = -(-len(original) // n_columns), np.arange(len(measures))
    height = 0.6 + n_rows * (0.9 + 0.2 * len(measures))
    figure, grid = theme.new_figure(
        n_rows, n_columns, height=height, sharex=True, sharey=True, squeeze=False
    )
    cohorts = found.index.unique("Cohort")
    for axes, (name, profile) in zip(grid.flat, original.iterrows(), strict=False):
        colour = theme.COLOURS[(int(name) - (kind == "Subtype")) % len(theme.COLOURS)]
        axes.axvline(0, color=theme.LIGHT_GREY, lw=1)
        axes.plot(profile[measures], places, color=colour, lw=2)
        for cohort, row in found.loc[f"{kind} {name}"].iterrows():
            again = row.reindex(rules.PROFILE + measures).astype(float)
            face, marker = (
                colour if row["replicated"] else "none",
                theme.MARKERS[cohorts.get_loc(cohort)],
            )
            axes.plot(again, places, marker, ms=4.5, mec=colour, mfc=face, alpha=0.8)
        axes.set_title(f"{kind} {name}", size=10)
        axes.set_xlabel("SDs from the mean")
        axes.set_yticks(places, [study.label(measure, unit=False) for measure in measures])
        axes.set_ylim(len(measures) - 0.5, -0.5)
    keys = [grid[0, 0].plot([], [], m, color=theme.GREY)[0] for m in theme.MARKERS[: len(cohorts)]]
    figure.legend(keys, cohorts, loc="outside lower center", ncols=3 if len(keys) != 4 else 2)
    for axes in grid.flat[len(original) :]:
        axes.remove()
    return figure


def judge_replication(
    report: Report,
    study: Study,
    models: Mapping[str, Adjusted],
    found: pd.DataFrame,
    clusters: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Show each group's verdict over all the cohorts, and give that table.

    Parameters
    ----------
    report, study, models : as for `show_replication`.
    found : what that gave.
    clusters : what `assess_clusters` said of the clusters in the first cohort.

    Examples
    --------
    >>> verdicts = judge_replication(report, study, models, found, clusters)
    """
    rows = {}
    for kind, model in models.items():
        shares = rules.groups_of(model, study.table).value_counts() / len(study.table)
        for name in _profiles(model).index:
            own = found[found["Group"] == f"{kind} {name}"]
            first = "supported" if len(_profiles(model)) > 1 else "not supported: the only course"
            if kind == "Subtype" and model.model.evidence_ is None:
                first = "not assessed: the number was set"
            if kind == "Cluster":
                first = "not assessed" if clusters is None else clusters["verdict"].get(int(name))
            n_passed = int(own["replicated"].sum())
            verdict = "replicated" if 2 * n_passed > len(own) else "not replicated"
            verdict = "mixed" if n_passed and verdict != "replicated" else verdict
            rows[f"{kind} {name}"] = {
                "Share": shares.get(name, 0),
                "In the first cohort": first,
                "Tried in": len(own),
                "Showed in": n_passed,
                "Verdict": verdict if len(own) else "not tried",
            }
    verdicts = pd.DataFrame(rows.values(), pd.Index(rows, name="Group"), _VERDICT_COLUMNS)
    if len(verdicts):
        caption = "A group is replicated if it showed again in more than half of the cohorts tried."
        report.table(verdicts, "Verdicts", caption, formats={"Share": "{:.0%}"})
    return verdicts


def conclude_replication(
    report: Report,
    study: Study,
    models: Mapping[str, Adjusted],
    found: pd.DataFrame,
    verdicts: pd.DataFrame,
) -> None:
    """Write the answer, findings, next steps and methods.

    Parameters
    ----------
    report, study, models, found : as for `judge_replication`.
    verdicts : what that gave.

    Examples
    --------
    >>> conclude_replication(report, study, models, found, verdicts)
    """
    report.answer(_answer(study, verdicts))
    empty = [kind for kind, model in models.items() if not len(_profiles(model))]
    report.findings(
        [
            *(f"No {kind.lower()} was found in the whole cohort." for kind in empty),
            *_findings(study, verdicts, found),
        ]
    )
    report.next_steps(_next_steps(study, verdicts))
    report.methods("\n\n".join(filter(None, _methods(study, models))))


def _answer(study: Study, verdicts: pd.DataFrame) -> str:
    if not verdicts["Tried in"].any():
        why = "No fresh fit was possible" if len(verdicts) else "No group was found to replicate"
        return f"These data cannot say. {why}."
    where = "in the second cohort" if study.replication_data else "at most sites"
    is_again = verdicts["Verdict"] == "replicated"
    kinds = is_again.groupby(verdicts.index.str.split().str[0])
    kinds = sorted(kinds, key=lambda pair: -pair[1].mean())
    kind, again = kinds[0]
    tally = f"{again.sum()} of {count(len(again), kind.lower())}"
    start = "Yes" if is_again.all() else "In part" if is_again.any() else "No"
    answer = f"{start}: {tally} showed again {where}, beyond chance and severity."
    for kind, again in kinds[1:]:
        answer += f" For {kind.lower()}s, it was {again.sum()} of {len(again)}."
    if n_mixed := (verdicts["Verdict"] == "mixed").sum():
        answer += f" {count(n_mixed, 'group')} did so at some sites only."
    if len(weak := verdicts.index[is_again & (verdicts["In the first cohort"] != "supported")]):
        answer += f" Though replicated, {listing(weak, 3)} lacked support as a subtype at first."
    if not is_again.any() and not (verdicts["In the first cohort"] == "supported").any():
        answer += " Nor did the whole cohort support any subtype beyond severity."
    return answer


def _findings(study: Study, verdicts: pd.DataFrame, found: pd.DataFrame) -> Iterator[str]:
    is_weak = (verdicts["Showed in"] == 0) & (verdicts["In the first cohort"] != "supported")
    weak = verdicts.index[is_weak & (is_weak.sum() > 1)]
    for name, own in found[~found["Group"].isin(weak)].groupby("Group"):
        passed, failed = own[own["replicated"]], own[~own["replicated"]]
        sentence = f"{name}, {percent(verdicts.loc[name, 'Share'])} of the people, "
        if len(passed):
            where = "" if study.replication_data else f" in {listing(passed['Cohort'])}"
            sentence += (
                f"showed again{where}, with an overlap of {passed['overlap'].mean():.2f} against "
                f"{passed['chance_overlap'].mean():.2f} by chance."
            )
        else:
            sentence += "did not show again."
        for reason, cohorts in failed.groupby("verdict")["Cohort"]:
            sentence += f" {listing(cohorts)}: {reason.removeprefix('not replicated: ')}."
        yield sentence
    if len(weak):
        yield f"{listing(weak)} lacked support at first, and did not show again."
    if len(found) and not study.replication_data:
        yield f"Fresh fits were possible in {listing(found['Cohort'].unique())}."


def _next_steps(study: Study, verdicts: pd.DataFrame) -> Iterator[str]:
    if (verdicts["Verdict"] == "replicated").any():
        yield "Ask whether the replicated groups predict anything, with the follow-up report."
        if not study.replication_data:
            yield "Sites share a protocol. For a harder test, set `replication_data`."
    if not len(verdicts) or (verdicts["Verdict"] != "replicated").any():
        yield (
            "Report the groups that did not show again as unconfirmed. That is no proof of "
            "absence: a fresh fit needs some 30 members, so small cohorts miss real groups."
        )


def _methods(study: Study, models: Mapping[str, Adjusted]) -> Iterator[str]:
    for kind, model in models.items():
        method = "multi-layer clustering" if kind == "Cluster" else "a subtype-and-stage model"
        yield (
            f"{kind}s were found by {method} ({model.model.variant} variant) of "
            f"{listing(model.model.input_columns())} in {len(study.table):,} people. "
            + adjustment_methods(study, model.adjustment)
        ).strip()
    carried = "Each model was carried to the second cohort."
    if not study.replication_data:
        carried = (
            "Each site, or pool of small sites, was left out in turn. The model was fitted to the "
            "others, matched group by group to the whole cohort's, and carried to that site."
        )
    if study.site_column or study.is_control is not None:
        carried += " The new people were first brought to the model's level, as a new site"
        carried += ", on their own controls if there were five." * (study.is_control is not None)
    yield (
        f"{carried.rstrip('.')}. A model of the same kind was fitted afresh there. A group "
        f"replicated if its Jaccard index with a fresh group was at least {rules.LEAST_OVERLAP}; "
        f"if no band of severity reached {percent(rules.MOST_BAND)} of that; if, given four or "
        f"more measures, the fresh profile correlated at {rules.LEAST_LIKENESS} or more with the "
        f"original; and if it was sharper (p ≤ {rules.LEVEL}) than in {study.n_nulls} null cohorts "
        "with the same distributions, correlations and course of severity. Sharpness is the "
        "partial R² of membership on the measures' normal scores, given severity."
    )
