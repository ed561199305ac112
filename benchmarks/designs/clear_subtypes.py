"""Studies with subtypes that stand several SDs apart. People outside them have `truth` -1."""

from dataclasses import replace

import numpy as np

from .common import (
    STANDARD,
    VOLUMES,
    Design,
    Study,
    measure_enrolled,
    pick,
    recruit_cases_and_controls,
    stages,
)

FRONTAL = ["frontal_ml", "temporal_ml", "animal_fluency", "trails_b_s", "boston_naming"]
LIMBIC = ["hippocampus_mm3", "entorhinal_mm", "ravlt_immediate", "csf_ptau181", "adas13"]


def severe_subgroups(seed: int, n: int = 400) -> Design:
    """A community imaging cohort, topped up with two tight groups (12% each) from a ward.

    Both are equally and severely ill. They lie at opposite ends of head size and of the
    memory-versus-executive contrast, along both of which healthy people also vary.
    """
    rng = np.random.default_rng(seed)
    study = Study(rng)
    truth = rng.choice([-1, 0, 1], n, p=[0.76, 0.12, 0.12])
    member, side = truth >= 0, 2 * truth - 1
    severity = np.where(member, rng.normal(0.85, 0.03, n).clip(0, 1), rng.beta(1.1, 4, n))
    people = study.people(severity)
    z = study.latent(severity, people, study.noise(n) * np.where(member, 0.45, 0.8)[:, None])
    head = np.where(member, rng.normal(1.6 * side, 0.3), study.head(people))
    people.loc[member, "sex"] = np.where(rng.random(n) < 0.5 + 0.4 * side, "M", "F")[member]
    study.add_head(people, z, head)
    contrast = np.where(member, rng.normal(1.5 * side, 0.3), rng.standard_normal(n))
    for c, sign in {"ravlt_immediate": 1, "adas13": 1, "trails_b_s": -1, FRONTAL[2]: -1}.items():
        z[c] += sign * rng.uniform(0.6, 0.9) * contrast
    return study.design(people, study.measure(z), severity, truth)


def under_size_axis(seed: int, n: int = 400) -> Design:
    """Patients of an imaging clinic with limbic, posterior or frontal atrophy; no controls.

    Volumes are uncorrected, so overall size is the largest source of variance.
    """
    rng = np.random.default_rng(seed)
    study = Study(rng, [*VOLUMES, "entorhinal_mm", *STANDARD[8:15]])
    truth, severity = rng.choice(3, n, p=rng.dirichlet([20] * 3)), 0.25 + 0.5 * rng.beta(3, 3, n)
    people = study.people(severity)
    people["diagnosis"] = people.diagnosis.replace("CN", "MCI")
    z = study.latent(severity, people, 0.45 * study.noise(n))
    study.add_head(people, z, study.head(people), strength=1.3)
    patterns = (
        ["hippocampus_mm3", "amygdala_mm3", "ravlt_immediate"],
        ["parietal_ml", "occipital_ml", "trails_b_s"],
        ["frontal_ml", "thalamus_mm3", "animal_fluency"],
    )
    for k, columns in enumerate(patterns):
        z[columns] += np.outer((truth == k) - 1 / 3, rng.uniform(1.8, 2.3, 3))
    return study.design(people, study.measure(z), severity, truth)


def among_cases(seed: int, n: int = 400) -> Design:
    """A case-control sample picked on MMSE and CDR, where a third of cases are frontotemporal.

    They have frontal atrophy and poor language, with near-normal CSF and a spared hippocampus.
    """
    rng = np.random.default_rng(seed)
    study = Study(rng)
    people, z, severity = recruit_cases_and_controls(study, n)
    case = (people.diagnosis != "CN").to_numpy()
    member = pick(rng, n, case.sum() // 3, case.astype(float))
    z[FRONTAL] += np.outer(member, rng.uniform(2.5, 3.5, 5))
    for c in ("csf_abeta42", "csf_ptau181", "hippocampus_mm3"):
        z[c] -= member * severity * study.loadings[study.columns.index(c)]
    raw = measure_enrolled(study, people, z)
    return study.design(people, raw, severity, member - 1)


def skipped_items(seed: int, n: int = 400) -> Design:
    """A cohort with four postal questionnaires, each scored as the mean of answered items (0-4).

    A behavioural subtype (a fifth of people) scores high and skips a quarter of the items, against
    one in a hundred for others, so its means have fractions that hardly anyone else has.
    """
    rng = np.random.default_rng(seed)
    study, severity = Study(rng, STANDARD[:12]), stages(rng, n)
    member = pick(rng, n, n // 5, severity)
    people = study.people(severity)
    z = study.latent(severity, people)
    z[FRONTAL[:3]] += np.outer(member, rng.uniform(2.5, 3.5, 3))
    raw = study.measure(z)
    scales = ["apathy_mean", "disinhibition_mean", "eating_mean", "daily_living_mean"]
    for c in scales:
        shape = (n, int(rng.integers(5, 11)))
        level = 0.4 + severity + rng.uniform(1.6, 2) * member + rng.normal(0, 0.35, n)
        items = (level[:, None] + rng.normal(0, 0.7, shape)).round().clip(0, 4)
        answered = rng.random(shape) > np.where(member, 0.25, 0.01)[:, None]
        count = answered.sum(axis=1)
        raw[c] = ((items * answered).sum(axis=1) / np.where(count >= 2, count, np.nan)).round(4)
    design = study.design(people, raw, severity, member - 1)
    return replace(
        design,
        layers={**design.layers, "clinical": design.layers["clinical"] + scales},
        directions=design.directions | dict.fromkeys(scales, 1),
    )


def across_sites(seed: int, n: int = 400) -> Design:
    """A consortium of 3-5 centres with their own shifts, scales and case mix, sorted by site.

    Patients everywhere are frontal or limbic; those with severity below 0.3 are neither.
    """
    rng = np.random.default_rng(seed)
    study, severity = Study(rng), stages(rng, n, 0.25)
    truth = np.where(severity > 0.3, rng.random(n) < rng.uniform(0.4, 0.6), -1)
    people = study.people(severity)
    z = study.latent(0.7 * severity, people)
    for k, columns in enumerate((FRONTAL, LIMBIC)):
        z[columns] += np.outer(truth == k, rng.uniform(2.2, 3.2, 5))
    study.add_sites(people, z, severity)
    return study.design(people, study.measure(z), severity, truth)


def rare_subtype(seed: int, n: int = 100_000, share: float = 0.002) -> Design:
    """A biobank of mostly healthy volunteers with MRI, blood and brief tests.

    `round(n * share)` people are 3.5-5 SDs worse on six attributes; `share=0` gives no subtype.
    """
    rng = np.random.default_rng(seed)
    extra = ["wmh_ml", "thalamus_mm3", "plasma_nfl", "plasma_gfap", "digit_symbol"]
    study = Study(rng, [*STANDARD[:6], "mmse", *STANDARD[10:14], *extra])
    severity = rng.beta(0.6, 7, n)
    member = pick(rng, n, round(n * share), severity + 0.05)
    people = study.people(severity, age=63)
    z = study.latent(severity, people)
    study.add_head(people, z, study.head(people), strength=0.5)
    columns = ["wmh_ml", "thalamus_mm3", "plasma_nfl", "frontal_ml", "digit_symbol", "trails_b_s"]
    z[columns] += np.outer(member, rng.uniform(3.5, 5, 6))
    return study.design(people, study.measure(z), severity, member - 1)


CLEAR_SUBTYPES = {
    f.__name__: f
    for f in (severe_subgroups, under_size_axis, among_cases, skipped_items, across_sites)
}
