"""A stand-in for the New Mexico cohort of Caprihan et al. (2021), drawn from its Table 2.

Counts, means and spreads are the paper's. The shapes of the distributions, the correlations
within a diagnosis, education and head size are ours. Within a diagnosis, cognition depends on age
and education but not on the markers, so every link between a score and cognition comes from
Table 2's differences between the diagnoses.
"""

from dataclasses import replace
from functools import cache
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import gammaincinv, ndtr, ndtri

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
_AGE_RANGE = ("youngest", "oldest")
_MEAN_ICV, _ICV_BY_SEX, _ICV_SPREAD = 1450, 85, 115  # mL
_MOST_WMH = 200_000  # mm³
_DECIMALS = {"PSMD": 6, "Amyloid ratio": 4, "pTau": 1, "Executive": 1, "Memory": 1}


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

    def linear(name: str, scores: np.ndarray) -> np.ndarray:
        return people[f"mean {name}"] + people[f"sd {name}"] * scores

    def skewed(name: str) -> np.ndarray:
        """A gamma distribution: positive, and more skewed the larger the spread."""
        shape = (people[f"mean {name}"] / people[f"sd {name}"]) ** 2
        return gammaincinv(shape, ndtr(z[name])) * people[f"mean {name}"] / shape

    low, high = (ndtr((people[end] - people["mean Age"]) / people["sd Age"]) for end in _AGE_RANGE)
    icv = _MEAN_ICV + _ICV_BY_SEX * np.where(people["is_male"], 1, -1) + _ICV_SPREAD * z["ICV"]
    # Table 2 gives WMH and its logarithm. A gamma suits both rows in the patients. In the controls
    # the logarithm must itself be skewed, and a gamma of shape 3 gives the printed mean volume.
    logarithm = linear("log10 WMH", (gammaincinv(3, ndtr(z["WMH"])) - 3) / np.sqrt(3))
    wmh = np.where(people["group"] == "HC", 10**logarithm, skewed("WMH")).clip(max=_MOST_WMH)
    with_mri = {
        "Education": np.clip(15 + 2.7 * z["Education"], 6, 20),
        "ICV": icv,
        "WMH": np.ceil(wmh * icv / _MEAN_ICV),
        "PSMD": skewed("PSMD"),
        "Executive": linear("Executive", z["Executive"]),
        "Memory": linear("Memory", z["Memory"]),
    }
    measures = {"Age": linear("Age", ndtri(low + (high - low) * ndtr(z["Age"])))}
    measures |= {name: np.where(people["mri"], v, np.nan) for name, v in with_mri.items()}
    measures |= {k: np.where(people["csf"], skewed(k), np.nan) for k in ("Amyloid ratio", "pTau")}
    about = {"Diagnosis": people["group"], "Sex": np.where(people["is_male"], "Male", "Female")}
    rounded = {name: values.round(_DECIMALS.get(name, 0)) for name, values in measures.items()}
    return pd.DataFrame(about | rounded, index=pd.RangeIndex(1, n + 1, name="ID"))


@cache
def _roster() -> dict[str, np.ndarray]:
    """Each person's diagnosis, sex and tests, with the published figures of their diagnosis."""
    counts = published("caprihan_counts").set_index("group").drop("Patients")
    moments = published("caprihan_means").pivot(index="group", columns="measure")
    moments.columns = [" ".join(parts) for parts in moments.columns]
    n_rows = counts["mri"] + counts["csf"] * (counts.index == "HC")
    people = counts.join(moments).loc[counts.index.repeat(n_rows)].reset_index()
    place, n_mri = people.groupby("group").cumcount(), people["mri"]
    people["is_male"] = place * people["men"] % n_mri < people["men"]  # spread evenly
    people["csf"] = np.where(people["group"] == "HC", place >= n_mri, place < people["csf"])
    people["mri"] = place < n_mri
    return {str(name): column.to_numpy() for name, column in people.items()}
