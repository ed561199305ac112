"""Three in ten (`truth` 0) are worse by `shift` on 8 of 16 attributes; the others are -1.

The shift is in SDs among people of equal severity and age, before rounding, floors and ceilings.
It is smaller in SDs of the whole cohort, which include the severity continuum.
"""

import numpy as np

from .common import MARKERS, STANDARD, Design, Study, pick


def _build(
    study: Study, severity: np.ndarray, shift: float, cases: np.ndarray | None = None
) -> Design:
    rng, n = study.rng, len(severity)
    people = study.people(severity)
    if cases is not None:
        people["diagnosis"] = np.where(cases, people.diagnosis.replace("CN", "MCI"), "CN")
    member = pick(rng, n, round(0.3 * n), np.ones(n) if cases is None else cases.astype(float))
    z = study.latent(severity, people)
    z[rng.choice(study.columns, 8, replace=False).tolist()] += shift * member[:, None]
    return study.design(people, study.measure(z), severity, member - 1)


def plain(seed: int, n: int = 400, shift: float = 0.8) -> Design:
    """A research cohort with mostly unbounded measures and a bell-shaped range of severity.

    Membership is independent of severity.
    """
    rng = np.random.default_rng(seed)
    columns = [c for c, m in MARKERS.items() if m.shape == "linear"]
    columns += ["ventricles_ml", "csf_ptau181", "plasma_nfl", "adas13", "trails_b_s"]
    return _build(Study(rng, columns), rng.beta(2.5, 4, n), shift)


def skewed(seed: int, n: int = 400, shift: float = 0.8) -> Design:
    """A mostly well community sample, measured by log-normal assays and scales with floors.

    Floors and ceilings hide part of the shift in the healthiest members.
    """
    rng = np.random.default_rng(seed)
    columns = [c for c, m in MARKERS.items() if m.shape != "linear"]
    columns += ["hippocampus_mm3", "entorhinal_mm", "ravlt_immediate"]
    return _build(Study(rng, columns), rng.beta(0.8, 3, n), shift)


def cases_only(seed: int, n: int = 400, shift: float = 0.8) -> Design:
    """Clinic patients (60%) and their healthy spouses. Half of the patients have the subtype."""
    rng = np.random.default_rng(seed)
    cases = rng.permutation(n) < round(0.6 * n)
    severity = np.where(cases, 0.25 + 0.75 * rng.beta(2, 3, n), rng.beta(1, 12, n))
    return _build(Study(rng, STANDARD), severity, shift, cases)


OVERLAPPING = {f.__name__: f for f in (plain, skewed, cases_only)}
