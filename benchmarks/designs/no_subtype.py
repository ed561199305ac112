"""Studies with one route of disease: any subtype found in them is an artefact."""

import numpy as np
from scipy.special import expit

from .common import MARKERS, Design, Study, measure_enrolled, recruit_cases_and_controls, stages


def case_control(seed: int, n: int = 400) -> Design:
    """Controls (MMSE >= 27, CDR 0) and cases (MMSE 12-24, CDR-SB >= 2.5) from one continuum.

    Screening turns away those in between, so the gap between the arms comes from recruitment.
    """
    study = Study(np.random.default_rng(seed))
    people, z, severity = recruit_cases_and_controls(study, n)
    raw = measure_enrolled(study, people, z)
    return study.design(people, raw, severity)


def one_cascade(seed: int, n: int = 400) -> Design:
    """An ADNI-like cohort of volunteers at all stages, with CSF, MRI and a test battery.

    Markers turn abnormal along S-shaped curves in one order: roughly CSF, MRI, tests, function.
    """
    rng = np.random.default_rng(seed)
    study, severity = Study(rng), stages(rng, n, 0.25)
    onset = {"csf": 0.2, "mri": 0.42, "tests": 0.55, "informant": 0.7}
    midpoints = np.array([onset[MARKERS[c].block] for c in study.columns])
    signal = study.curves(
        severity, midpoints + rng.uniform(-0.13, 0.13, 16), rng.uniform(0.05, 0.12, 16)
    )
    people = study.people(severity)
    return study.design(people, study.measure(study.latent(signal, people)), severity)


def multi_site(seed: int, n: int = 400) -> Design:
    """A consortium of 3-5 centres with their own scanners, assays, raters and case mix.

    Their exports are stacked, so rows are sorted by site.
    """
    rng = np.random.default_rng(seed)
    study, severity = Study(rng), stages(rng, n)
    people = study.people(severity)
    z = study.latent(severity, people)
    study.add_sites(people, z, severity)
    return study.design(people, study.measure(z), severity)


def amyloid_status(seed: int, n: int = 400) -> Design:
    """A volunteer cohort with lumbar puncture, in which CSF amyloid is bimodal.

    Amyloid switches early and fast; everything else follows gradually along one route.
    """
    rng = np.random.default_rng(seed)
    study, severity = Study(rng), stages(rng, n, 0.45)
    people = study.people(severity)
    z = study.latent(severity, people)
    switch = expit((severity - rng.uniform(0.13, 0.22) + rng.normal(0, 0.04, n)) / 0.015)
    z["csf_abeta42"] = rng.uniform(3.5, 4.5) * switch + rng.normal(0, 0.7, n)
    return study.design(people, study.measure(z), severity)


def half_measured(seed: int, n: int = 400) -> Design:
    """A consortium in which whole blocks are missing.

    One site takes no CSF, a third of people elsewhere refuse it, the sickest often cannot lie
    still for MRI, and some come without an informant.
    """
    rng = np.random.default_rng(seed)
    study, severity = Study(rng), stages(rng, n)
    people = study.people(severity)
    z = study.latent(severity, people)
    study.add_sites(people, z, severity)
    raw = study.measure(z)
    absent = {
        "csf": (people.site == rng.choice(people.site.to_numpy())) | (rng.random(n) < 0.33),
        "mri": rng.random(n) < 0.08 + 0.35 * severity,
        "informant": rng.random(n) < 0.1,
    }
    for block, rows in absent.items():
        raw.loc[rows, [c for c in raw if MARKERS[c].block == block]] = np.nan
    return study.design(people, raw, severity)


def population(seed: int, n: int = 400) -> Design:
    """Older residents invited from a register: most are well and a thin tail is ill.

    Tests are at ceiling for many, and schooling helps on all of them.
    """
    rng = np.random.default_rng(seed)
    study, severity = Study(rng), rng.beta(rng.uniform(0.45, 0.7), 4, n)
    people = study.people(severity, age=73)
    people["education_years"] = rng.normal(12, 3.5, n).clip(4, 20).round()
    z = study.latent(severity, people)
    for c in study.columns:
        if MARKERS[c].block == "tests":
            z[c] -= rng.uniform(0.05, 0.15) * (people.education_years - 12)
    return study.design(people, study.measure(z, gaps=0.03), severity)


def heavy_tails(seed: int, n: int = 400) -> Design:
    """Routine records without quality control: bad days, failed segmentations, spoilt tubes.

    Noise is multivariate t (4-6 degrees of freedom), and one value in 200 is a gross error.
    """
    rng = np.random.default_rng(seed)
    study, severity = Study(rng), stages(rng, n)
    people, df = study.people(severity), rng.uniform(4, 6)
    noise = study.noise(n) / np.sqrt(rng.chisquare(df, (n, 1)) / df)
    noise += (rng.random(noise.shape) < 0.005) * rng.normal(0, 5, noise.shape)
    return study.design(people, study.measure(study.latent(severity, people, noise)), severity)


def head_size(seed: int, n: int = 400) -> Design:
    """An imaging cohort that exports uncorrected volumes, driven by head size and so by sex.

    `icv_ml` is in the table but in no layer.
    """
    rng = np.random.default_rng(seed)
    study, severity = Study(rng), stages(rng, n)
    people = study.people(severity)
    z = study.latent(severity, people, 0.8 * study.noise(n))
    study.add_head(people, z, study.head(people))
    return study.design(people, study.measure(z), severity)


def memory_clinic(seed: int, n: int = 400) -> Design:
    """Consecutive referrals with MCI or dementia, and no controls.

    Sicker patients vary more, and often give up on Trails B.
    """
    rng = np.random.default_rng(seed)
    study, severity = Study(rng), 0.2 + 0.8 * rng.beta(rng.uniform(1.5, 2.2), 2.5, n)
    people = study.people(severity)
    people["diagnosis"] = people.diagnosis.replace("CN", "MCI")
    noise = study.noise(n) * (0.8 + 0.7 * severity[:, None])
    raw = study.measure(study.latent(severity, people, noise), gaps=0.03)
    raw.loc[rng.random(n) < 0.5 * severity**2, "trails_b_s"] = np.nan
    return study.design(people, raw, severity)


NO_SUBTYPE = {
    f.__name__: f
    for f in (
        case_control,
        one_cascade,
        multi_site,
        amyloid_status,
        half_measured,
        population,
        heavy_tails,
        head_size,
        memory_clinic,
    )
}
