"""An invented cohort with visits, in which the disease takes three routes.

No figure in it comes from a real study. The routes are the same for every seed, so two seeds are
two cohorts with one disease. The seed draws the people and the sites' shifts.
"""

from dataclasses import replace
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.cohorts.people import read_cohort

ROUTES = ("limbic", "cortical", "vascular")
_SHARES = np.array([0.45, 0.3, 0.25])
_PACE = np.array([0.04, 0.065, 0.03])  # severity runs from 0 to 1, and gains this much a year
_SITES = {"North": 0.35, "East": 0.25, "South": 0.2, "West": 0.2}
# The healthy mean, the change for one healthy SD towards disease, and the severity at which the
# marker changes fastest on each route.
_MARKERS = pd.DataFrame(
    [
        ("Amyloid", "pg/mL", "fluid", 1200, -150, 0, 0.15, 0.15, 0.75),
        ("pTau", "pg/mL", "fluid", 20, 5, 1, 0.45, 0.2, 0.85),
        ("Hippocampus", "mm³", "scan", 7400, -650, 0, 0.2, 0.8, 0.55),
        ("Entorhinal", "mm", "scan", 3.5, -0.25, 2, 0.25, 0.7, 0.8),
        ("Parietal", "mL", "scan", 110, -7, 1, 0.75, 0.25, 0.65),
        ("Frontal", "mL", "scan", 160, -10, 1, 0.85, 0.6, 0.25),
        ("WMH", "mL", "scan", 6, 2, 1, 0.8, 0.85, 0.15),
        ("Memory", "T-score", "test", 52, -7, 0, 0.35, 0.65, 0.6),
        ("Executive", "T-score", "test", 52, -7, 0, 0.7, 0.5, 0.3),
        ("Language", "T-score", "test", 52, -7, 0, 0.6, 0.35, 0.75),
    ],
    columns=["name", "unit", "source", "mean", "step", "decimals", *ROUTES],
).set_index("name")
_IS_TEST = (_MARKERS["source"] == "test").to_numpy()
_FULL_CHANGE, _WIDTH = 4, 0.07  # of a marker's S-shaped course: in healthy SDs, and in severity
_MOST_VISITS = 6

VISITS_SETTINGS: dict[str, Any] = {
    "stage_markers": {name: int(np.sign(step)) for name, step in _MARKERS["step"].items()},
    "layers": {
        "biological": list(_MARKERS.index[~_IS_TEST]),
        "clinical": list(_MARKERS.index[_IS_TEST]),
    },
    "vascular_markers": {"WMH": 1},
    "alzheimer_markers": {"Amyloid": -1, "pTau": 1},
    "diagnosis_column": "Diagnosis",
    "control_label": "CN",
    "site_column": "Site",
    "adjust_for": ["Age", "Sex"],
    "covariates": ["Age", "Sex", "Education"],
    "outcomes": ["MMSE", "FAQ"],
    "event_label": "Dementia",
    "death_column": "Died",
    "death_time_column": "Years to death",
    "units": dict(_MARKERS["unit"])
    | {"MMSE": "points", "FAQ": "points", "Age": "years", "Education": "years"},
}


def simulate_visits(seed: int = 0, *, n: int = 600, n_routes: int = 3) -> Cohort:
    """`n` people with up to six yearly visits each, on the first `n_routes` of `ROUTES`."""
    visits = draw_visits(seed, n=n, n_routes=n_routes)[0].assign(SIMULATED=1)
    file = BytesIO(visits.to_csv(lineterminator="\n").encode())
    file.name = "visits_simulated.csv"
    return replace(read_cohort(file, id_column="ID", time_column="years"), usual=VISITS_SETTINGS)


def draw_visits(seed: int, *, n: int = 600, n_routes: int = 3) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row a visit; and the truth, which is each person's `route` and baseline `severity`."""
    random = np.random.default_rng(seed)
    route = random.choice(n_routes, n, p=_SHARES[:n_routes] / _SHARES[:n_routes].sum())
    severity = (random.random(n) > 0.3) * random.beta(1.8, 2.2, n)
    pace = _PACE[route] * random.lognormal(0, 0.3, n) * (severity > 0)
    site = random.choice(len(_SITES), n, p=list(_SITES.values()))
    age = np.clip(random.normal(70 + 5 * severity, 6.5), 50, 92).round(1)
    is_male = random.random(n) < 0.47
    education = np.clip(random.normal(14, 3, n), 6, 20).round()
    death = random.exponential(1 / (0.015 * np.exp(0.08 * (age - 70) + 2 * severity)))

    lasting = 0.87 * _noise(random, n) + random.normal(0, 0.3, (len(_SITES), len(_MARKERS)))[site]
    lasting -= 0.06 * np.outer(education - 14, _IS_TEST)
    lasting += 0.4 * np.outer(is_male - 0.5, _MARKERS["unit"].isin(["mL", "mm³"])) * _directions()
    ability = random.normal(0.1 * (education - 14), 0.9)
    midpoints = _MARKERS[list(ROUTES)].to_numpy().T[route]

    index = pd.RangeIndex(1, n + 1, name="ID")
    about = {
        "Site": np.array(list(_SITES))[site],
        "Age": age,
        "Sex": np.where(is_male, "Male", "Female"),
        "Education": education,
    }
    rows, years, is_enrolled = [], np.zeros(n), np.ones(n, bool)
    leaning, last_contact = random.normal(0, 0.04, n), np.zeros(n)
    for _ in range(_MOST_VISITS):
        now = severity + pace * years
        z = _FULL_CHANGE * (expit((now[:, None] - midpoints) / _WIDTH) - expit(-midpoints / _WIDTH))
        z += lasting + 0.5 * _noise(random, n) + 0.03 * (age + years - 70)[:, None]
        mmse = 28.6 + ability - 14 * now**1.5 + random.normal(0, 1, n)
        faq = 0.5 - ability + 22 * now**2 + random.normal(0, 1.5, n)
        measures = _measure(random, z)
        measures |= {"MMSE": mmse.clip(0, 30).round(), "FAQ": faq.clip(0, 30).round() + 0}
        label = np.array(["CN", "MCI", "Dementia"])[np.digitize(now + leaning, [0.18, 0.55])]
        visit = pd.DataFrame({"years": years, **about, "Diagnosis": label, **measures}, index)
        rows.append(visit[is_enrolled & (years < death)])
        # A death is heard of until the next visit is due.
        years = (years + random.uniform(0.85, 1.2, n)).round(2)
        last_contact[is_enrolled] = years[is_enrolled]
        is_enrolled &= random.random(n) > 0.04 + 0.12 * now

    died = death < last_contact
    ends = {"Died": died * 1, "Years to death": np.where(died, np.ceil(100 * death) / 100, np.nan)}
    visits = pd.concat(rows).sort_index(kind="stable").join(pd.DataFrame(ends, index))
    routes = np.where(severity > 0, np.array(ROUTES)[route], "healthy")
    return visits, pd.DataFrame({"route": routes, "severity": severity}, index)


def _directions() -> np.ndarray:
    return np.sign(_MARKERS["step"].to_numpy())


def _noise(random: np.random.Generator, n: int) -> np.ndarray:
    """SD 1, and correlated at 0.3 between measures from one tube, scan or sitting."""
    source, names = pd.factorize(_MARKERS["source"])
    shared = random.standard_normal((n, len(names)))[:, source]
    return np.sqrt(0.3) * shared + np.sqrt(0.7) * random.standard_normal(shared.shape)


def _measure(random: np.random.Generator, z: np.ndarray) -> dict[str, np.ndarray]:
    """In each marker's own unit, with 2% of the cells missing."""
    means, steps = _MARKERS["mean"].to_numpy(), _MARKERS["step"].to_numpy()
    values = np.maximum(means + steps * z, means / 10)
    values[random.random(z.shape) < 0.02] = np.nan
    columns = zip(_MARKERS["decimals"].items(), values.T, strict=True)
    return {str(name): column.round(decimals) for (name, decimals), column in columns}
