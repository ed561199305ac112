"""Two markers of one pathology, with controls of whom some have it silently.

`truth` is 1 for pathology (all patients, and `silent_share` of controls) and 0 for healthy.
`n_healthy` further people, diagnosed "SCD" (subjective complaints), are neither controls nor
diseased: measure false positives on `(truth == 0) & ~is_control`. Silent disease is milder on
average than that of patients. The clinical layer holds MMSE alone.
"""

import numpy as np
import pandas as pd

from .common import Design


class _Sample:
    """Who is enrolled, before any marker is measured."""

    def __init__(self, seed: int, controls: int, patients: int, silent: float, well: int) -> None:
        if not 0 <= silent <= 1:
            raise ValueError("silent_share must be between 0 and 1.")
        self.rng = rng = np.random.default_rng(seed)
        hidden = round(controls * silent)
        arm = rng.permutation(np.repeat(range(4), [controls - hidden, hidden, patients, well]))
        self.n = n = len(arm)
        self.patient, self.control, self.ill = arm == 2, arm < 2, np.isin(arm, [1, 2])
        self.severity = self.ill * np.where(
            self.patient, rng.uniform(0.4, 1, n), rng.uniform(0.25, 0.6, n)
        )
        self.age = (rng.normal(68, 7, n) + 4 * self.ill).clip(45, 95).round(1)

    def noise(self, correlation: float) -> tuple[np.ndarray, np.ndarray]:
        a, b = self.rng.standard_normal((2, self.n))
        return a, correlation * a + np.sqrt(1 - correlation**2) * b

    def design(self, markers: dict[str, tuple[int, np.ndarray]]) -> Design:
        rng, n = self.rng, self.n
        index = pd.RangeIndex(n, name="person")
        patient = np.where(self.severity > 0.65, "Dementia", "MCI")
        errors = rng.poisson(1 + 12 * self.patient * self.severity**2)
        table = {
            "diagnosis": np.select([self.patient, self.control], [patient, "CN"], "SCD"),
            "age": self.age,
            "sex": rng.choice(["F", "M"], n),
            **{c: values for c, (_, values) in markers.items()},
            "mmse": (30.0 - errors).clip(0),
        }
        return Design(
            pd.DataFrame(table, index),
            {"biological": list(markers), "clinical": ["mmse"]},
            {c: direction for c, (direction, _) in markers.items()} | {"mmse": -1},
            pd.Series(self.control, index, name="is_control"),
            pd.Series(self.ill, index, dtype=int, name="truth"),
            pd.Series(self.severity, index, name="severity"),
        )


def csf(
    seed: int,
    n_controls: int = 50,
    n_patients: int = 100,
    silent_share: float = 0.25,
    n_healthy: int = 100,
) -> Design:
    """A memory clinic's CSF series; controls are volunteers picked on cognition alone.

    The amyloid 42/40 ratio halves early and levels off; pTau is log-normal and keeps rising.
    """
    s = _Sample(seed, n_controls, n_patients, silent_share, n_healthy)
    rng = s.rng
    a, b = s.noise(rng.uniform(0, 0.3))
    fall = rng.uniform(0.65, 0.85) * (1 - np.exp(-s.severity / 0.2))
    ratio = rng.uniform(0.085, 0.1) * np.exp(-fall - (rng.uniform(0.09, 0.12) + 0.05 * s.ill) * a)
    rise = rng.uniform(1.2, 1.6) * s.severity + 0.006 * (s.age - 68)
    ptau = rng.uniform(32, 40) * np.exp(rise + rng.uniform(0.25, 0.32) * b)
    return s.design({"csf_abeta42_40": (-1, ratio.round(3)), "csf_ptau181": (1, ptau.round(1))})


def small_vessel(
    seed: int,
    n_controls: int = 50,
    n_patients: int = 100,
    silent_share: float = 0.25,
    n_healthy: int = 100,
) -> Design:
    """A stroke clinic's MRI series, with community controls who were not screened by MRI.

    Log WMH volume (ml) and PSMD (1e-4 mm²/s) are correlated and rise with age in health too.
    """
    s = _Sample(seed, n_controls, n_patients, silent_share, n_healthy)
    rng = s.rng
    a, b = s.noise(rng.uniform(0.35, 0.6))
    wmh = rng.normal(0.4, 0.15) + rng.uniform(3, 3.6) * np.sqrt(s.severity)
    wmh += 0.03 * (s.age - 68) + (0.7 - 0.3 * s.severity) * a
    rise = rng.uniform(0.7, 0.95) * s.severity + 0.006 * (s.age - 68)
    psmd = rng.uniform(2.3, 2.8) * np.exp(rise + (0.1 + 0.06 * s.severity) * b)
    return s.design({"log_wmh": (1, wmh.round(2)), "psmd": (1, psmd.round(2))})


def assay_limit(
    seed: int,
    n_controls: int = 50,
    n_patients: int = 100,
    silent_share: float = 0.25,
    n_healthy: int = 100,
) -> Design:
    """A CSF series on an automated platform that reports values beyond its range as the limit.

    A third to a half of healthy people read exactly 1700 pg/ml of amyloid; pTau stops at 8 and 120.
    """
    s = _Sample(seed, n_controls, n_patients, silent_share, n_healthy)
    rng = s.rng
    # People who make more CSF protein have more of both, which is why ratios are popular.
    a, b = s.noise(rng.uniform(0.3, 0.5))
    fall = rng.uniform(1, 1.2) * (1 - np.exp(-s.severity / 0.2))
    abeta = (rng.uniform(1520, 1700) * np.exp(0.27 * a - fall)).clip(200, 1700)
    ptau = rng.uniform(14, 18) * np.exp(rng.uniform(1.1, 1.5) * s.severity + 0.32 * b)
    return s.design(
        {"csf_abeta42": (-1, abeta.round()), "csf_ptau181": (1, ptau.clip(8, 120).round(1))}
    )


SCORE = {f.__name__: f for f in (csf, small_vessel, assay_limit)}
