"""What the designs share: people, instruments and noise.

Designs build `z`, a people-by-markers frame in healthy SDs where higher is worse, and a `Study`
turns it into the numbers that a data manager would export.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit


@dataclass(frozen=True)
class Design:
    """A cohort and its truth. All frames and series are indexed by person."""

    table: pd.DataFrame
    layers: dict[str, list[str]]
    directions: dict[str, int]  # 1 if higher is worse, else -1
    is_control: pd.Series | None
    truth: pd.Series  # -1 for no subtype
    severity: pd.Series  # latent, 0..1
    visits: pd.DataFrame | None = None


class Marker(NamedTuple):
    """An instrument. `spread` is the healthy SD, on the log scale if `shape` is "log"."""

    block: str
    direction: int
    centre: float
    spread: float
    step: float
    low: float = 0
    high: float = np.inf
    shape: str = "linear"


MARKERS = {
    "hippocampus_mm3": Marker("mri", -1, 7400, 750, 1, 1500),
    "entorhinal_mm": Marker("mri", -1, 3.5, 0.28, 0.01, 1),
    "temporal_ml": Marker("mri", -1, 105, 8, 0.1),
    "parietal_ml": Marker("mri", -1, 110, 8.5, 0.1),
    "frontal_ml": Marker("mri", -1, 160, 12, 0.1),
    "ventricles_ml": Marker("mri", 1, 28, 0.3, 0.1, shape="log"),
    "csf_abeta42": Marker("csf", -1, 1200, 0.24, 1, 200, 1700, "log"),
    "csf_ptau181": Marker("csf", 1, 19, 0.28, 0.1, 8, 120, "log"),
    "mmse": Marker("tests", -1, 29, 1.2, 1, 0, 30, "errors"),
    "adas13": Marker("tests", 1, 9, 4.5, 1 / 3, 0, 85, "errors"),
    "ravlt_immediate": Marker("tests", -1, 46, 7.5, 1, 0, 75),
    "animal_fluency": Marker("tests", -1, 21, 3.8, 1),
    "trails_b_s": Marker("tests", 1, 78, 0.32, 1, 20, 300, "log"),
    "boston_naming": Marker("tests", -1, 28, 1.8, 1, 0, 30, "errors"),
    "cdr_sb": Marker("informant", 1, 0.1, 0.9, 0.5, 0, 18, "errors"),
    "faq": Marker("informant", 1, 0.4, 2.5, 1, 0, 30, "errors"),
    "occipital_ml": Marker("mri", -1, 46, 4, 0.1),
    "amygdala_mm3": Marker("mri", -1, 3000, 320, 1, 500),
    "thalamus_mm3": Marker("mri", -1, 13500, 1000, 1),
    "wmh_ml": Marker("mri", 1, 2.5, 0.6, 0.01, 0.01, 150, "log"),
    "plasma_nfl": Marker("blood", 1, 17, 0.35, 0.1, shape="log"),
    "plasma_gfap": Marker("blood", 1, 110, 0.35, 1, shape="log"),
    "digit_symbol": Marker("tests", -1, 48, 8, 1, 0, 93),
    "npi_total": Marker("informant", 1, 1.5, 4, 1, 0, 144, "errors"),
}
STANDARD = list(MARKERS)[:16]
VOLUMES = [c for c in MARKERS if c.endswith(("_ml", "_mm3")) and c != "wmh_ml"]


def is_clinical(column: str) -> bool:
    return MARKERS[column].block in ("tests", "informant")


def diagnose(impairment: np.ndarray) -> np.ndarray:
    """Label impairment, given on the scale of severity."""
    return np.array(["CN", "MCI", "Dementia"], dtype=object)[np.digitize(impairment, [0.25, 0.55])]


def stages(rng: np.random.Generator, n: int, healthy: float = 0.35) -> np.ndarray:
    """Severity in a research cohort: many well people, then an unbroken range of illness."""
    return np.where(rng.random(n) < healthy, rng.beta(1, 14, n), rng.beta(1.6, 2, n))


def pick(rng: np.random.Generator, n: int, count: int, weight: np.ndarray) -> np.ndarray:
    """Mask of `count` people, drawn with the given weights."""
    mask = np.zeros(n, dtype=bool)
    mask[rng.choice(n, count, replace=False, p=weight / weight.sum())] = True
    return mask


class Study:
    """The constants of one study, drawn once so that repeat visits share them."""

    def __init__(self, rng: np.random.Generator, columns: Sequence[str] = STANDARD) -> None:
        self.rng, self.columns = rng, list(columns)
        p = len(self.columns)
        self.loadings = rng.uniform(2, 4.5, p)
        # These scales barely vary in health, so dementia moves them by many healthy SDs.
        self.loadings[np.isin(self.columns, ["mmse", "cdr_sb", "faq", "adas13"])] += 4.5
        self.ageing = rng.uniform(0, 0.03, p)
        self.offset, self.gain = rng.normal(0, 0.15, p), rng.uniform(0.9, 1.1, p)
        # Measures from one scan, tube or sitting share their errors.
        blocks = np.array([MARKERS[c].block for c in self.columns])
        general, local = rng.uniform(0.1, 0.4, p), rng.uniform(0.3, 0.65, p)
        corr = np.outer(general, general) + np.outer(local, local) * (blocks[:, None] == blocks)
        np.fill_diagonal(corr, 1)
        self.root = np.linalg.cholesky(corr)

    def people(self, severity: np.ndarray, age: float = 70) -> pd.DataFrame:
        """Demographics, and a diagnosis from a clinician who sees severity imperfectly."""
        rng, n = self.rng, len(severity)
        return pd.DataFrame(
            {
                "diagnosis": diagnose(severity + rng.normal(0, 0.06, n)),
                "age": (rng.normal(age, 6.5, n) + 6 * severity).clip(45, 98).round(1),
                "sex": np.where(rng.random(n) < 0.53, "F", "M"),
            }
        )

    def noise(self, n: int) -> np.ndarray:
        """Correlated noise of SD 1."""
        return self.rng.standard_normal((n, len(self.columns))) @ self.root.T

    def latent(
        self, signal: np.ndarray, people: pd.DataFrame, noise: np.ndarray | None = None
    ) -> pd.DataFrame:
        """Add ageing and noise to `signal`: a severity per person, or a value per marker."""
        if signal.ndim == 1:
            signal = np.outer(signal, self.loadings)
        if noise is None:
            noise = self.noise(len(signal))
        ageing = np.outer(people["age"].to_numpy() - 70, self.ageing)
        return pd.DataFrame(signal + ageing + noise, columns=self.columns)

    def curves(self, severity: np.ndarray, midpoints: np.ndarray, width: np.ndarray) -> np.ndarray:
        """S-shaped trajectories that all start at zero."""
        start = expit(-midpoints / width)
        return self.loadings * (expit((severity[:, None] - midpoints) / width) - start)

    def measure(self, z: pd.DataFrame, gaps: float = 0.01) -> pd.DataFrame:
        """Raw units, with rounding, limits, and a share `gaps` missing at random."""
        out = {}
        for j, column in enumerate(self.columns):
            m = MARKERS[column]
            x = z[column].to_numpy() * self.gain[j] + self.offset[j]
            if m.shape == "log":
                # Skewed in health, yet not exploding in severe disease.
                raw = m.centre * np.exp(m.direction * m.spread * 5 * np.arcsinh(x / 5))
            elif m.shape == "errors":
                # The well pile up at the best score.
                raw = m.centre + m.direction * m.spread * 2 * (np.logaddexp(0, x / 1.6) - np.log(2))
            else:
                raw = m.centre + m.direction * m.spread * x
            raw = (np.round(raw / m.step) * m.step).clip(m.low, m.high).round(2) + 0.0
            out[column] = np.where(self.rng.random(len(raw)) < gaps, np.nan, raw)
        return pd.DataFrame(out)

    def add_sites(self, people: pd.DataFrame, z: pd.DataFrame, severity: np.ndarray) -> None:
        """Give 3-5 sites their own size, case mix, shifts and scales, in place."""
        rng = self.rng
        k, p = int(rng.integers(3, 6)), len(self.columns)
        appeal = np.outer(severity - severity.mean(), rng.permutation(np.linspace(-2, 2, k)))
        site = (appeal + rng.normal(0, 0.25, k) + rng.gumbel(size=appeal.shape)).argmax(axis=1)
        # Scanners and laboratories disagree more than raters do.
        spread = np.array([0.25 if is_clinical(c) else 0.6 for c in self.columns])
        scale, shift = rng.lognormal(0, 0.12, (k, p)), rng.normal(0, spread, (k, p))
        z[self.columns] = z.to_numpy() * scale[site] + shift[site]
        people["site"] = np.array([f"site_{i + 1}" for i in range(k)])[site]

    def head(self, people: pd.DataFrame) -> np.ndarray:
        """Head size in within-sex SDs, larger in men."""
        gap = self.rng.uniform(1.2, 1.6)
        return self.rng.standard_normal(len(people)) + gap * ((people.sex == "M").to_numpy() - 0.5)

    def add_head(
        self, people: pd.DataFrame, z: pd.DataFrame, head: np.ndarray, strength: float = 1
    ) -> None:
        """Let every volume, ventricles included, grow with head size, in place."""
        people["icv_ml"] = (1480 + 110 * head).round()
        for c in self.columns:
            if c in VOLUMES:
                z[c] += MARKERS[c].direction * strength * self.rng.uniform(0.8, 1.2) * head

    def design(
        self,
        people: pd.DataFrame,
        raw: pd.DataFrame,
        severity: np.ndarray,
        truth: np.ndarray | None = None,
        visits: pd.DataFrame | None = None,
    ) -> Design:
        """Assemble the export: sorted by site, with the CN marked as controls."""
        table = pd.concat([people, raw], axis=1)
        truth = np.full(len(table), -1) if truth is None else truth
        if "site" in table:
            if visits is not None:
                raise ValueError("Sorting by site would renumber the people in `visits`.")
            order = np.argsort(table["site"].to_numpy(), kind="stable")
            table, severity, truth = table.iloc[order], severity[order], truth[order]
        index = pd.RangeIndex(len(table), name="person")
        table = table.set_axis(index)
        controls = (table["diagnosis"] == "CN").rename("is_control")
        return Design(
            table,
            {
                "biological": [c for c in self.columns if not is_clinical(c)],
                "clinical": [c for c in self.columns if is_clinical(c)],
            },
            {c: MARKERS[c].direction for c in self.columns},
            controls if controls.any() else None,
            pd.Series(truth, index, dtype=int, name="truth"),
            pd.Series(severity, index, name="severity"),
            visits,
        )


def recruit_cases_and_controls(
    study: Study, n: int
) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
    """Screen a continuum and enrol equal arms on observed MMSE and CDR; give people, z, severity.

    The screening scores, without gaps, are left in the `mmse` and `cdr_sb` columns of people.
    """
    rng = study.rng
    severity = stages(rng, 8 * n + 500)
    people = study.people(severity)
    z = study.latent(severity, people)
    seen = study.measure(z, gaps=0)
    controls = np.flatnonzero((seen.mmse >= 27) & (seen.cdr_sb == 0))[: n // 2]
    cases = np.flatnonzero(seen.mmse.between(12, 24) & (seen.cdr_sb >= 2.5))[: n - n // 2]
    people["diagnosis"] = np.where(seen.cdr_sb == 0, "CN", "Dementia")
    people[["mmse", "cdr_sb"]] = seen[["mmse", "cdr_sb"]]
    rows = rng.permutation(np.r_[controls, cases])
    return (
        people.iloc[rows].reset_index(drop=True),
        z.iloc[rows].reset_index(drop=True),
        severity[rows],
    )


def measure_enrolled(study: Study, people: pd.DataFrame, z: pd.DataFrame) -> pd.DataFrame:
    """Measure a case-control sample, moving its screening scores out of `people`."""
    return study.measure(z).assign(mmse=people.pop("mmse"), cdr_sb=people.pop("cdr_sb"))
