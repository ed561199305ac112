"""A simulated stand-in for the ADNIMERGE cohort of Gamberger et al. (2016).

Every sample has the paper's counts and means. Everything else (spreads, correlations, the milder
diagnoses, missing values) is our assumption of what such a cohort is like.
"""

from dataclasses import replace
from io import BytesIO
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from dementia_kit.cohorts.adnimerge import ADNI_LAYERS, read_adnimerge_cohort
from dementia_kit.cohorts.bundled import ADNI_VOLUMES, published
from dementia_kit.cohorts.cohort import Cohort

SUBGROUPS = ["A", "B", "C"]
SUBGROUP_SPREAD = 0.7  # of the spread among all patients with AD
SEX_ON_HEAD_SIZE = 0.63  # a correlation
# A diagnosis of impairment needs a CDR above 0, and the paper's clusters have ADAS13 above 20.
FLOORS = {
    "CDRSB": dict.fromkeys(["EMCI", "LMCI", "AD", *SUBGROUPS], 0.5),
    "ADAS13": dict.fromkeys(SUBGROUPS, 21),
}


class Measure(NamedTuple):
    family: str
    low: float
    high: float
    step: float
    means: tuple[float, float] | None  # in CN and AD; None where the paper gives them
    spreads: tuple[float, float]  # standard deviations in CN and AD
    loadings: tuple[float, float, float]  # on severity, on the family's own factor, on head size
    missing: float


MEASURES = {
    name: Measure(*fields)
    for name, fields in {
        "AGE": ("person", 55, 92, 0.1, (73.4, 74.6), (6.3, 8.1), (0.25, 0, 0.05), 0),
        "PTEDUCAT": ("person", 8, 20, 1, (16.5, 15.8), (2.5, 2.7), (-0.1, 0, 0.2), 0),
        "APOE4": ("amyloid", 0, 2, 1, (0.3, 0.85), (0.55, 0.75), (0.1, 0.5, 0), 0.01),
        "AV45": ("amyloid", 0.83, 2.1, 1e-4, (1.11, 1.4), (0.18, 0.22), (0.3, 0.8, 0), 0.02),
        "ABETA": ("amyloid", 200, 3000, 0.1, (1350, 700), (600, 380), (-0.25, -0.75, 0), 0.11),
        "PTAU": ("amyloid", 8, 120, 0.01, (22, 37), (9, 16), (0.25, 0.5, 0), 0.11),
        "FDG": ("metabolism", 2.5, 9.5, 1e-4, None, (0.55, 0.75), (-0.5, 0, 0), 0.01),
        "Ventricles": ("brain", 5e3, 2e5, 1, None, (17e3, 23e3), (0.25, -0.25, 0.5), 0.06),
        "Hippocampus": ("brain", 2e3, 13e3, 1, None, (880, 980), (-0.35, 0.55, 0.4), 0.1),
        "WholeBrain": ("brain", 5e5, 17e5, 1, None, (103e3, 113e3), (-0.2, 0.4, 0.83), 0.04),
        "Entorhinal": ("brain", 800, 7e3, 1, None, (580, 660), (-0.3, 0.5, 0.33), 0.13),
        "Fusiform": ("brain", 7e3, 32e3, 1, None, (2400, 2600), (-0.3, 0.5, 0.5), 0.13),
        "MidTemp": ("brain", 7e3, 35e3, 1, None, (2550, 3200), (-0.3, 0.45, 0.58), 0.13),
        "ICV": ("brain", 1e6, 23e5, 10, None, (150e3, 170e3), (0, 0, 0.98), 0.02),
        "CDRSB": ("function", 0, 18, 0.5, (0, 4.5), (0.15, 1.7), (0.5, 0.55, 0), 0),
        "FAQ": ("function", 0, 30, 1, None, (0.6, 7), (0.5, 0.6, 0), 0.01),
        "ADAS13": ("tests", 0, 85, 1, None, (4.4, 8.5), (0.7, 0.45, 0), 0.005),
        "MMSE": ("tests", 15, 30, 1, None, (1.2, 2.1), (-0.5, -0.2, 0), 0),
        "MOCA": ("tests", 0, 30, 1, None, (2.4, 4.6), (-0.62, -0.35, 0), 0.012),
        "RAVLT_immediate": ("memory", 0, 75, 1, (46, 22.5), (10, 7), (-0.6, -0.6, -0.1), 0.003),
        "RAVLT_learning": ("memory", -4, 13, 1, (5.9, 1.8), (2.4, 1.7), (-0.4, -0.45, 0), 0.003),
        "RAVLT_forgetting": ("memory", -4, 14, 1, None, (2.7, 1.7), (0, 0.05, 0), 0.003),
        "EcogPtMem": ("self", 1, 4, 1 / 8, None, (0.44, 0.75), (0.1, 0.75, 0), 0.006),
        "EcogPtLang": ("self", 1, 4, 1 / 9, None, (0.36, 0.68), (0.05, 0.8, 0), 0.006),
        "EcogPtVisspat": ("self", 1, 4, 1 / 7, None, (0.24, 0.62), (0.1, 0.75, 0), 0.015),
        "EcogPtPlan": ("self", 1, 4, 1 / 5, None, (0.24, 0.64), (0.1, 0.8, 0), 0.006),
        "EcogPtOrgan": ("self", 1, 4, 1 / 6, None, (0.37, 0.7), (0.05, 0.77, 0), 0.025),
        "EcogPtDivatt": ("self", 1, 4, 1 / 4, None, (0.5, 0.78), (0.05, 0.75, 0), 0.012),
        "EcogSPMem": ("partner", 1, 4, 1 / 8, (1.28, 3.3), (0.36, 0.62), (0.4, 0.7, 0), 0.01),
        "EcogSPLang": ("partner", 1, 4, 1 / 9, (1.12, 2.45), (0.22, 0.78), (0.35, 0.7, 0), 0.01),
        "EcogSPVisspat": ("partner", 1, 4, 1 / 7, (1.06, 2.4), (0.17, 0.87), (0.4, 0.7, 0), 0.03),
        "EcogSPPlan": ("partner", 1, 4, 1 / 5, (1.1, 2.6), (0.25, 0.88), (0.4, 0.77, 0), 0.02),
        "EcogSPOrgan": ("partner", 1, 4, 1 / 6, (1.14, 2.85), (0.33, 0.86), (0.4, 0.75, 0), 0.05),
        "EcogSPDivatt": ("partner", 1, 4, 1 / 4, None, (0.44, 0.88), (0.3, 0.75, 0), 0.03),
    }.items()
}
# Where a group's mean lies between CN (0) and AD (1), unless the paper gives it.
STAGES = pd.DataFrame(
    {
        "person": [0, 0, 0, 0, 1, 1, 1, 1],
        "amyloid": [0, 0.05, 0.25, 0.6, 1, 1, 1, 1],
        "metabolism": [0, 0, 0.1, 0.37, 1, 1, 1, 1],
        "brain": [0, 0, 0.15, 0.5, 1, 1, 1, 1],
        "function": [0, 0.02, 0.2, 0.33, 1, 1, 1, 1],
        "tests": [0, 0, 0.16, 0.36, 1, 1, 1, 1],
        "memory": [0, 0, 0.25, 0.52, 1, 1.13, 0.75, 0.96],
        "self": [0, 0.4, 0.8, 0.85, 1, 1, 1, 1],
        "partner": [0, 0.1, 0.33, 0.45, 1, 1, 0.9, 1],
    },
    index=["CN", "SMC", "EMCI", "LMCI", "AD", *SUBGROUPS],
)
MALE_SHARE = {"CN": 0.48, "SMC": 0.42, "EMCI": 0.55, "LMCI": 0.53, "AD": 0.56}
ECOG_ITEMS = {"Mem": 8, "Lang": 9, "Visspat": 7, "Plan": 5, "Organ": 6, "Divatt": 4}


def simulate_adni(seed: int = 0, *, n_people: int = 916, subgroups: bool = True) -> Cohort:
    """The simulated file, read as a real download would be."""
    table = simulate_adnimerge(seed, n_people=n_people, subgroups=subgroups)
    file = BytesIO(table.to_csv(index=False, lineterminator="\n").encode())
    file.name = "ADNIMERGE_simulated.csv"
    cohort = read_adnimerge_cohort(file)
    usual = {"layers": ADNI_LAYERS, "diagnosis_column": "DX_bl", "control_label": "CN"}
    return replace(cohort, usual=usual | cohort.usual)


def planted_subgroups(seed: int = 0, *, n_people: int = 916) -> pd.Series:
    """Each person's subgroup in the same simulation: 0, 1, 2 for A, B, C, and -1 for none.

    Parameters
    ----------
    seed, n_people : as given to `simulate_adni`.

    Examples
    --------
    >>> int((planted_subgroups() == 0).sum())
    35
    """
    group = _roster(np.random.default_rng(seed), n_people)["group"]
    return pd.Series(pd.Index(SUBGROUPS).get_indexer(group), group.index, name="subgroup")


def simulate_adnimerge(
    seed: int = 0, *, n_people: int = 916, subgroups: bool = True
) -> pd.DataFrame:
    """Baseline rows as ADNIMERGE holds them. Without subgroups, the five diagnoses remain."""
    rng = np.random.default_rng(seed)
    people = _roster(rng, n_people)
    if not subgroups:
        people["group"] = people["DX_bl"]
    means = published("gamberger_means").set_index("measure")
    means.loc[ADNI_VOLUMES] *= 1000
    male_share = MALE_SHARE | (means.loc["percent_male", SUBGROUPS] / 100).to_dict()
    lots = pd.Series(rng.random(n_people), people.index).groupby(people["group"])
    is_male = lots.rank() <= (lots.transform("size") * people["group"].map(male_share)).round()

    table = _draw_measures(rng, people, is_male, means)
    _add_derived_scores(table)
    total = MEASURES["EcogPtMem"]._replace(step=1 / sum(ECOG_ITEMS.values()))
    table["EcogPtTotal"] = _with_means(
        table["EcogPtTotal"], means.loc["EcogPtTotal"].dropna(), people, total
    )
    table["ABETA"] = table["ABETA"].astype(object).mask(table["ABETA"] > 1700, ">1700")
    about = {
        "VISCODE": "bl",
        "COLPROT": "ADNI2",
        "ORIGPROT": "ADNI2",
        "DX_bl": people["DX_bl"],
        "PTGENDER": np.where(is_male, "Male", "Female"),
    }
    return pd.DataFrame(about).join(table).assign(SIMULATED=1).reset_index()


def _roster(rng: np.random.Generator, n_people: int) -> pd.DataFrame:
    """A diagnosis and a group (the subgroup, or else the diagnosis) in the paper's proportions."""
    counts = published("gamberger_counts").set_index("group")
    counts.loc["all"] -= counts.loc[SUBGROUPS].sum()
    cells = counts.stack()
    paper = cells.index.repeat(cells).to_frame(index=False, name=["group", "DX_bl"])
    paper["group"] = paper["group"].where(paper["group"] != "all", paper["DX_bl"])
    rows = rng.permutation(n_people) * len(paper) // n_people
    return paper.iloc[rows].set_axis(pd.RangeIndex(1, n_people + 1, name="RID"))


def _draw_measures(
    rng: np.random.Generator, people: pd.DataFrame, is_male: pd.Series, means: pd.DataFrame
) -> pd.DataFrame:
    """Correlated normal scores, each turned into a bounded, skewed and rounded measure."""
    n_people, group = len(people), people["group"]
    is_member = group.isin(SUBGROUPS)
    severity = rng.standard_normal(n_people)
    head = SEX_ON_HEAD_SIZE * (2 * is_male - 1)
    head += np.sqrt(1 - SEX_ON_HEAD_SIZE**2) * rng.standard_normal(n_people)
    factors = {family: rng.standard_normal(n_people) for family in STAGES}
    # One draw a family, so that a failed scan or an unreturned form loses its measures together.
    luck = {family: rng.random(n_people) for family in STAGES}

    columns = {}
    for name, measure in MEASURES.items():
        on_severity, on_family, on_head = measure.loadings
        score = on_severity * severity + on_family * factors[measure.family] + on_head * head
        score += np.sqrt(1 - np.square(measure.loadings).sum()) * rng.standard_normal(n_people)
        score -= score.groupby(group).transform("mean")
        known = means.loc[name].dropna() if name in means.index else pd.Series(dtype=float)
        mean, spread = _moments(measure, known, people)
        floor = group.map(FLOORS.get(name, {})).fillna(measure.low)
        spread = spread.mask(is_member, np.minimum(spread, mean - floor + measure.step / 2))
        values = _bounded(stats.norm.cdf(score), mean, spread, floor, measure)
        # With a score missing, the few who are left might have no way to give the printed mean.
        may_lack = ~is_member | (name not in ADNI_LAYERS["clinical"])
        values = values.mask(may_lack & (luck[measure.family] < measure.missing))
        columns[name] = _with_means(values, known, people, measure, floor)
    return pd.DataFrame(columns, people.index)


def _moments(
    measure: Measure, known: pd.Series, people: pd.DataFrame
) -> tuple[pd.Series, pd.Series]:
    """The mean and standard deviation of each person's group."""
    stage = STAGES[measure.family]
    in_cn, in_ad = measure.means or known[["CN", "AD"]]
    mean = in_cn + stage * (in_ad - in_cn)
    mean.update(known)
    # The paper's AD mean includes the subgroups' members, so the other patients make up the rest.
    groups_in_ad = people.loc[people["DX_bl"] == "AD", "group"]
    mean["AD"] += (in_ad - groups_in_ad.map(mean)).sum() / max((groups_in_ad == "AD").sum(), 1)
    spread = np.sqrt(np.interp(stage, [0, 1], np.square(measure.spreads)))
    spread *= np.where(stage.index.isin(SUBGROUPS), SUBGROUP_SPREAD, 1)
    return people["group"].map(mean), people["group"].map(pd.Series(spread, stage.index))


def _bounded(
    quantiles: np.ndarray, mean: pd.Series, spread: pd.Series, floor: pd.Series, measure: Measure
) -> pd.Series:
    """A beta distribution on the measure's range: skewed near a bound, with a floor or ceiling."""
    low, width = floor - measure.step / 2, measure.high - floor + measure.step
    centre = (mean - low) / width
    concentration = centre * (1 - centre) / (spread / width) ** 2 - 1
    share = stats.beta.ppf(quantiles, centre * concentration, (1 - centre) * concentration)
    steps = np.floor(share * width / measure.step)
    return (floor + steps * measure.step).clip(upper=measure.high)


def _with_means(
    values: pd.Series,
    printed: pd.Series,
    people: pd.DataFrame,
    measure: Measure,
    floor: pd.Series | None = None,
) -> pd.Series:
    """Values moved by whole steps of their scale, until each group has its printed mean."""
    steps = ((values - measure.low) / measure.step).to_numpy(copy=True)
    lowest = np.zeros(len(steps)) if floor is None else (floor - measure.low) / measure.step
    highest = (measure.high - measure.low) / measure.step
    for group, mean in printed.items():  # the subgroups first: their members count in AD's mean too
        is_free = (people["group"] == group).to_numpy() & ~np.isnan(steps)
        counted = steps[is_free | (people["DX_bl"] == group).to_numpy() & ~np.isnan(steps)]
        aim = max((mean - measure.low) / measure.step, 0.25)  # a printed 0 is not 0 for everyone
        gap = round(aim * len(counted) - counted.sum())
        while gap:
            room = np.floor((highest - steps if gap > 0 else steps - np.asarray(lowest)) + 1e-3)
            rows = np.flatnonzero(is_free & (room > 0))[: abs(gap)]
            if not len(rows):
                break
            moves = np.sign(gap) * np.minimum(room[rows], abs(gap) // len(rows))
            steps[rows] += moves
            gap -= int(moves.sum())
    return pd.Series(measure.low + steps * measure.step, values.index).round(5)


def _add_derived_scores(table: pd.DataFrame) -> None:
    """The scores that ADNI computes from others, and which are therefore near copies."""
    last_trial = (table["RAVLT_immediate"] / 5 + 0.4 * table["RAVLT_learning"]).round()
    last_trial = np.maximum(last_trial, table["RAVLT_forgetting"]).clip(lower=1)
    table["RAVLT_perc_forgetting"] = (100 * table["RAVLT_forgetting"] / last_trial).round(4)
    for form in ("EcogPt", "EcogSP"):
        items = pd.Series(ECOG_ITEMS).add_prefix(form)
        parts = table[items.index]
        table[f"{form}Total"] = (
            parts.fillna(0) @ items / (parts.notna() * items).sum(axis=1)
        ).round(5)
