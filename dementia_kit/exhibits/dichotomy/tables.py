"""The tables of the double dichotomy's report, with the published values beside ours."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.base import clone
from tqdm import trange

from dementia_kit.cohorts.bundled import published
from dementia_kit.cohorts.simulated_unm import UNM_SETTINGS, draw_unm_table
from dementia_kit.dichotomy.agreement import FOUR_GROUPS, agreement_table, cross_tables
from dementia_kit.dichotomy.quadrants import DoubleDichotomy
from dementia_kit.dichotomy.sensitivity import single_marker_scores
from dementia_kit.dichotomy.severity import CUT_OFF
from dementia_kit.exhibits.dichotomy.inputs import Settings, Study
from dementia_kit.reading.names import fold
from dementia_kit.report.wording import MISSING


@cache
def published_rates() -> dict[tuple[str, str], float]:
    rates = published("caprihan_agreement")
    return {(score, fold(markers)): percent for score, markers, percent in rates.to_numpy()}


def rates_table(model: DoubleDichotomy, study: Study) -> pd.DataFrame:
    """Table 3: agreement from all of a score's markers, from each alone, and for four groups."""
    together = agreement_table(model.transform(study.table), study.diagnosis)
    found = {}
    for name, score in model.axes_.items():
        found[name, "all"] = together.loc[name]
        if len(score.markers or {}) > 1:
            for marker, alone in single_marker_scores(score, study.table, study.is_control).items():
                found[name, str(marker)] = agreement_table(
                    alone.to_frame(name), study.diagnosis
                ).iloc[0]
    if FOUR_GROUPS in together.index:
        found[FOUR_GROUPS, "all"] = together.loc[FOUR_GROUPS]
    rows = [
        {
            "Score": name,
            "Markers": markers,
            "Agree": f"{row['agree']:,.0f} of {row['n']:,.0f}",
            "% (95% CI)": with_interval(*100 * row[["share", "low", "high"]], decimals=1),
            "Paper, %": published_rates().get((name, fold(markers))),
            "Kappa (95% CI)": with_interval(*row[["kappa", "kappa_low", "kappa_high"]]),
        }
        for (name, markers), row in found.items()
    ]
    return pd.DataFrame(rows)


def confusion_beside_published(counts: pd.DataFrame) -> pd.DataFrame:
    """Table 4 with its totals, and the paper's counts in brackets if there are four groups."""
    table = _with_totals(counts)
    if len(counts) == 4:
        table += " [" + _with_totals(published("caprihan_confusion").set_index("diagnosis")) + "]"
        table.loc["Total", ["cAD", "cMX"]] += " †"
    return table.rename_axis("Diagnosis")


def group_table(groups: pd.Series, label: pd.Series) -> pd.DataFrame:
    """How many of each label are in each biomarker group."""
    named = groups.cat.add_categories("No group").fillna("No group")
    counts = pd.crosstab(label[groups.index].to_numpy(), named.to_numpy())
    counts = counts.reindex(label.cat.categories, columns=named.cat.categories, fill_value=0)
    return counts[counts.any(axis=1)].rename_axis(index="Label", columns=None)


def certainty_table(people: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    rows = {}
    for name in names:
        scored = people.dropna(subset=name)
        rows[name] = {"Patients": len(scored), "Positive": (scored[name] > CUT_OFF).sum()}
        if f"{name}_p_positive" in scored:
            crossing = (scored[f"{name}_p_positive"] - (scored[name] > CUT_OFF)).abs()
            rows[name]["Change side in over 5% of resamples"] = (crossing.round(9) > 0.05).sum()
        rows[name]["Markers disagree"] = scored[f"{name}_markers_disagree"].sum()
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Score")


def contamination_table(sweep: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """The size of each group at each contamination, and the moves from `groups`."""
    rows = {}
    for share, moved in sweep.items():
        changed = (moved != groups) & groups.notna()
        moves = groups[changed].astype(str) + " → " + moved[changed].astype(str)
        listed = ", ".join(f"{move} ({n:,})" for move, n in sorted(moves.value_counts().items()))
        sizes = moved.value_counts(sort=False).to_dict()
        rows[f"{share:g}"] = sizes | {"Changed": changed.sum(), "Moves": listed}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Contamination")


def simulated_rates(n_cohorts: int, seed: int) -> pd.DataFrame:
    """The three agreement rates of the paper's own analysis, in fresh simulated cohorts."""
    model, rows = DoubleDichotomy(**Settings(**UNM_SETTINGS).severity_scores()), []
    for cohort in trange(n_cohorts, desc="Simulating cohorts", delay=5, leave=False):
        table = draw_unm_table([seed, cohort + 1])
        scores = clone(model).fit(table, table["Diagnosis"] == "HC").transform(table)
        counts = cross_tables(scores, table["Diagnosis"])
        rows.append({name: np.trace(cells) / cells.sum() for name, cells in counts.items()})
    return pd.DataFrame(rows)


def with_interval(
    value: float, low: float = np.nan, high: float = np.nan, *, decimals: int = 2
) -> str:
    if np.isnan(value):
        return MISSING
    ends = "" if np.isnan(low) else f" ({low:z.{decimals}f} to {high:z.{decimals}f})"
    return f"{value:z.{decimals}f}{ends}".replace("-", "−")


def _with_totals(counts: pd.DataFrame) -> pd.DataFrame:
    agree = [*np.diag(counts), np.trace(counts)]
    table = counts.assign(Total=counts.sum(axis=1))
    table.loc["Total"] = table.sum()
    shares = [
        f"{100 * a / n:.1f}" if n else MISSING for a, n in zip(agree, table["Total"], strict=True)
    ]
    return table.map("{:,}".format).assign(**{"Agreement, %": shares})
