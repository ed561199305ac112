"""A stand-in for the New Mexico cohort of Caprihan et al. (2021), drawn from its Table 2.

Every sample has the paper's counts, means, spreads and age ranges: it is drawn at random, and then
moved as little as will meet them. The shapes it starts from, the correlations within a diagnosis,
education and head size are ours. Within a diagnosis, cognition depends on age and education but not
on the markers, so any link between a score and cognition comes from differences between diagnoses.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, gammaincinv, logit, ndtr, ndtri

from dementia_kit.cohorts.bundled import published
from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.cohorts.people import read_cohort

# The parameters of the two dichotomy notebooks that give the paper's analysis.
UNM_SETTINGS: dict[str, Any] = {
    "vascular_markers": {"WMH": 1, "PSMD": 1},
    "alzheimer_markers": {"Amyloid ratio": -1, "pTau": 1},
    "diagnosis_column": "Diagnosis",
    "control_label": "HC",
    "log_markers": ["WMH"],
    "head_size_column": "ICV",
    "head_size_markers": ["WMH"],
    "units": {
        "Age": "years",
        "Education": "years",
        "ICV": "mL",
        "WMH": "mm³",
        "PSMD": "mm²/s",
        "pTau": "pg/mL",
        "Memory": "T-score",
        "Executive": "T-score",
    },
    "memory_column": "Memory",
    "executive_column": "Executive",
    "covariates": ["Age", "Sex", "Education"],
}

_CSF = ["Amyloid ratio", "pTau"]
_DRAWN = ["Age", "Education", "ICV", "WMH", "PSMD", "Amyloid ratio", "pTau", "Executive", "Memory"]
# How each measure leans on age, education, white-matter damage, Alzheimer's pathology and ability.
_LOADINGS = np.array(
    [
        [1.0, 0.0, 0.0, 0.0, 0.0],
        [0.0, 1.0, 0.0, 0.0, 0.0],
        [0.0, 0.0, 0.0, 0.0, 0.0],
        [0.3, 0.0, 0.7, 0.0, 0.0],
        [0.3, 0.0, 0.7, 0.0, 0.0],
        [-0.2, 0.0, 0.0, -0.55, 0.0],
        [0.2, 0.0, 0.0, 0.55, 0.0],
        [-0.1, 0.25, 0.0, 0.0, 0.55],
        [-0.1, 0.25, 0.0, 0.0, 0.55],
    ]
)
_MEAN_ICV, _ICV_BY_SEX, _ICV_SPREAD = 1450, 85, 115  # mL
_DECIMALS = {"PSMD": 7, "Amyloid ratio": 5, "Age": 1, "Education": 0, "ICV": 0}  # else 2
# No sample has all four of the controls' printed WMH figures: the other three allow a mean of
# 3,150 mm³ at most, and that only with two distinct values. The paper prints 3,300.
_CONTROLS_WMH = 3000
_UPPER_TAIL, _UPPER_SHIFT, _LOWER_TAIL, _LOWER_SHIFT = 1.2, 1.0, -1.6, 2.0  # SDs, and natural logs
_MOST_STEPS, _LONGEST_STEP = 200, 1.0

Scale = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # gives values and their slopes


def simulate_unm(seed: int = 0, *, scale: int = 1) -> Cohort:
    """94 patients (80 with CSF), 55 MRI controls and 51 other CSF controls, times `scale`."""
    table = draw_unm_table(seed, scale=scale).assign(SIMULATED=1)
    file = BytesIO(table.to_csv(lineterminator="\n").encode())
    file.name = "UNM_simulated.csv"
    return replace(read_cohort(file, id_column="ID"), usual=UNM_SETTINGS)


def draw_unm_table(seed: Any, *, scale: int = 1) -> pd.DataFrame:
    """The table itself, for drawing many cohorts quickly."""
    people = {name: np.repeat(values, scale) for name, values in _roster().items()}
    n, random = len(people["group"]), np.random.default_rng(seed)
    own = np.sqrt(1 - np.square(_LOADINGS).sum(axis=1))
    normal = random.standard_normal((n, 5)) @ _LOADINGS.T + own * random.standard_normal((n, 9))
    z = dict(zip(_DRAWN, normal.T, strict=True))

    def usual(name: str) -> np.ndarray:
        return people[f"mean {name}"] + people[f"sd {name}"] * z[name.removeprefix("log10 ")]

    def log_gamma(name: str) -> np.ndarray:
        """A gamma distribution is positive, and more skewed the larger the spread."""
        shape = (people[f"mean {name}"] / people[f"sd {name}"]) ** 2
        return np.log(gammaincinv(shape, ndtr(z[name])) * people[f"mean {name}"] / shape)

    def skewed(name: str) -> np.ndarray:
        return np.exp(meet(log_gamma(name), {name: _exponential}))

    def meet(start: np.ndarray, scales: dict[str, Scale]) -> np.ndarray:
        name = next(iter(scales))
        has = np.ones(n, bool) if name == "Age" else people["csf" if name in _CSF else "mri"]
        sets = (people["set"] == np.unique(people["set"][has])[:, None]) & has
        printed = [(scale, people[f"mean {k}"], people[f"sd {k}"]) for k, scale in scales.items()]
        return np.where(has, _meet_moments(start, sets, printed), np.nan)

    def age(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return youngest + span * expit(logits), span * expit(logits) * expit(-logits)

    youngest, span = people["youngest"], people["oldest"] - people["youngest"]
    logits = logit(((usual("Age") - youngest) / span).clip(0.05, 0.95)) + 0.1 * z["Age"]
    members = [np.flatnonzero(people["set"] == label) for label in np.unique(people["set"])]
    for rows in members:
        logits[rows[z["Age"][rows].argsort()[[0, -1]]]] = -40, 40  # the printed range, exactly
    icv = _MEAN_ICV + _ICV_BY_SEX * np.where(people["is_male"], 1, -1) + _ICV_SPREAD * z["ICV"]
    # Table 2 gives WMH and its logarithm. The controls come near both only with a heavy upper tail,
    # and AD only with a lower one. So that small groups have theirs, patients are evenly spaced.
    for rows in members[1:]:
        z["WMH"][rows] = ndtri((z["WMH"][rows].argsort().argsort() + 0.5) / len(rows))
    tailed = np.log(10) * usual("log10 WMH") + _UPPER_SHIFT * (z["WMH"] > _UPPER_TAIL)
    wmh = np.where(people["group"] == "HC", tailed, log_gamma("WMH")) + np.log(icv / _MEAN_ICV)
    wmh -= _LOWER_SHIFT * ((people["group"] == "AD") & (z["WMH"] < _LOWER_TAIL))
    measures = {
        "Age": age(meet(logits, {"Age": age}))[0],
        "Education": np.where(people["mri"], np.clip(15 + 2.7 * z["Education"], 6, 20), np.nan),
        "ICV": np.where(people["mri"], icv, np.nan),
        "WMH": np.exp(meet(wmh, {"WMH": _exponential, "log10 WMH": _to_base_ten})),
        **{name: skewed(name) for name in ["PSMD", "Executive", "Memory", *_CSF]},
    }
    about = {"Diagnosis": people["group"], "Sex": np.where(people["is_male"], "Male", "Female")}
    rounded = {name: values.round(_DECIMALS.get(name, 2)) for name, values in measures.items()}
    return pd.DataFrame(about | rounded, index=pd.RangeIndex(1, n + 1, name="ID"))


def _meet_moments(
    start: np.ndarray, sets: np.ndarray, printed: list[tuple[Scale, np.ndarray, np.ndarray]]
) -> np.ndarray:
    """Newton's shortest steps, until each row of `sets` has its mean and SD on each scale."""
    point, members = start.copy(), sets.astype(float)
    for _ in range(_MOST_STEPS):
        gaps, slopes = [], []
        for scale, mean, sd in printed:
            values, slope = scale(point)
            z = (values - mean) / sd
            gaps += [members @ z, members @ (z * z - 1) + 1]
            slopes += [members * (slope / sd), members * (2 * z * slope / sd)]
        gap, jacobian = np.concatenate(gaps), np.vstack(slopes)
        if np.abs(gap).max() < 1e-3:
            break
        step = np.linalg.solve(jacobian @ jacobian.T, gap) @ jacobian
        point -= step / np.maximum(np.abs(members * step).max(axis=1) / _LONGEST_STEP @ members, 1)
    return point


def _exponential(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.exp(logs), np.exp(logs)


def _to_base_ten(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return logs / np.log(10), np.full(len(logs), 1 / np.log(10))


@cache
def _roster() -> dict[str, np.ndarray]:
    """Each person's diagnosis, sex and tests, with the published figures of their diagnosis."""
    counts = published("caprihan_counts").set_index("group").drop("Patients")
    moments = published("caprihan_means").pivot(index="group", columns="measure")
    moments.columns = [" ".join(parts) for parts in moments.columns]
    moments.loc["HC", "mean WMH"] = _CONTROLS_WMH
    n_rows = counts["mri"] + counts["csf"] * (counts.index == "HC")
    people = counts.join(moments).loc[counts.index.repeat(n_rows)].reset_index()
    place, n_mri = people.groupby("group").cumcount(), people["mri"]
    people["is_male"] = place * people["men"] % n_mri < people["men"]  # spread evenly
    people["csf"] = np.where(people["group"] == "HC", place >= n_mri, place < people["csf"])
    people["mri"] = place < n_mri
    people["set"] = (
        people["group"] + ((people["group"] == "HC") & people["csf"]).astype(str)
    ).factorize()[0]
    return {str(name): column.to_numpy() for name, column in people.items()}
