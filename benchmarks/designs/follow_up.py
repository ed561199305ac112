"""Cohorts followed over time, in which a group (`truth` 1, against 0) may decline faster.

The continuous outcome `composite` (higher is better) is linear in time for each person:

    baseline = 0.3 - 3 * severity + N(0, 0.25)
    slope    = -(0.02 + b * severity + 0.003 * (age - 72) + 0.02 * male + effect * group)
               + N(0, 0.06)

Each visit adds N(0, 0.2). Across seeds b is uniform on 0.25-0.35; `registry` has severity squared.
`mmse` is 28.5 + 3 * the error-free composite + N(0, 1.1), rounded and limited to 0-30. A realistic
`effect` is 0.1; positive means faster decline.

The group is the top 35% of severity (a sharp or a ragged slice). With `effect=0` it declines faster
only because it is sicker. The true values hold given the *latent* `severity`: adjusting for a noisy
baseline score leaves some confounding, as in real studies. `signature` shifts the group by that
many SDs on five biological markers, so that it can be found at baseline; at 0 it is a mere slice.

Dropout and death depend only on age, sex and observed scores, so visits are missing at random.
`visits` has `years` (0 at baseline), `diagnosis`, `mmse` and `composite`. `table` has their
baseline values, `died`, `death_years` (NaN if alive) and `followed_years`, the time of death or of
the study's end; deaths come from a register, so they are known for dropouts too.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from .common import Design, Study, diagnose, stages

MMSE_PER_UNIT = 3.0


def true_slope_difference(effect: float) -> dict[str, float]:
    """Yearly slope of group 1 minus group 0, at equal latent severity, age and sex.

    Exact for `composite`. For `mmse` it holds before the floor and ceiling, which bend the slopes.
    """
    return {"composite": -effect, "mmse": -MMSE_PER_UNIT * effect}


def _follow(
    rng: np.random.Generator,
    severity: np.ndarray,
    effect: float,
    signature: float,
    gaps: np.ndarray,
    end: np.ndarray,
    dropout: float,
    ragged: float = 0,
    power: int = 1,
) -> Design:
    """`gaps` holds the years between planned visits, and `end` each person's closing date."""
    n, study = len(severity), Study(rng)
    rank = severity + rng.normal(0, ragged, n)
    group = (rank > np.quantile(rank, 0.65)).astype(int)
    people = study.people(severity)
    z = study.latent(severity, people)
    z[rng.choice(study.columns[:8], 5, replace=False).tolist()] += signature * group[:, None]
    raw = study.measure(z)
    age, male = people.age.to_numpy() - 72, (people.sex == "M").to_numpy()
    start = 0.3 - 3 * severity + rng.normal(0, 0.25, n)
    decline = 0.02 + rng.uniform(0.25, 0.35) * severity**power + 0.003 * age + 0.02 * male
    slope = rng.normal(0, 0.06, n) - decline - effect * group

    times = np.c_[np.zeros(n), gaps.cumsum(axis=1)].round(2)
    level = start[:, None] + slope[:, None] * times
    composite = (level + rng.normal(0, 0.2, times.shape)).round(3)
    mmse = (28.5 + MMSE_PER_UNIT * level + rng.normal(0, 1.1, times.shape)).round().clip(0, 30)
    label = diagnose((0.3 - (level + composite) / 2) / 3)
    # MCI may revert, but clinicians do not take back a diagnosis of dementia.
    label[np.maximum.accumulate(label == "Dementia", axis=1)] = "Dementia"

    seen, death, last = np.ones(times.shape, bool), np.full(n, np.inf), composite[:, 0]
    for j in range(times.shape[1]):
        last = np.where(seen[:, j], composite[:, j], last)
        final = j + 1 == times.shape[1]
        until = end if final else np.minimum(times[:, j + 1], end)
        hazard = 0.015 * np.exp(0.08 * (age + times[:, j]) + 0.3 * male - 0.45 * last)
        when = times[:, j] + rng.exponential(1 / hazard) + 0.01
        death = np.where(np.isinf(death) & (when <= until), when, death)
        if not final:
            leaves = rng.random(n) < expit(dropout + 0.8 * (composite[:, 0] - last) - 0.2 * last)
            seen[:, j + 1] = seen[:, j] & ~leaves & (times[:, j + 1] < np.minimum(death, end))

    died = np.isfinite(death)
    people = people.assign(
        diagnosis=label[:, 0],
        died=died,
        death_years=np.where(died, death, np.nan).round(2),
        followed_years=np.minimum(death, end).round(2),
    )
    raw = raw.assign(mmse=mmse[:, 0], composite=composite[:, 0])
    columns = {"years": times, "diagnosis": label, "mmse": mmse, "composite": composite}
    visits = pd.DataFrame(
        {c: values[seen] for c, values in columns.items()},
        pd.Index(seen.nonzero()[0], name="person"),
    )
    return study.design(people, raw, severity, group, visits)


def annual_cohort(seed: int, n: int = 500, effect: float = 0.0, signature: float = 0.0) -> Design:
    """ADNI-like volunteers, seen about yearly for up to five years. The slice is sharp."""
    rng = np.random.default_rng(seed)
    gaps = rng.normal(1, 0.12, (n, 5)).clip(0.5)
    return _follow(rng, stages(rng, n), effect, signature, gaps, np.full(n, 5.5), -2.9)


def clinic(seed: int, n: int = 500, effect: float = 0.0, signature: float = 0.0) -> Design:
    """Referrals who enter at different dates, return when they can and often stop coming.

    The slice is ragged: membership follows severity plus noise that no marker shows.
    """
    rng = np.random.default_rng(seed)
    severity, gaps = 0.15 + 0.8 * rng.beta(2, 3, n), 0.2 + rng.gamma(2.5, 0.25, (n, 8))
    return _follow(rng, severity, effect, signature, gaps, rng.uniform(2, 6, n), -2.3, 0.12)


def registry(seed: int, n: int = 500, effect: float = 0.0, signature: float = 0.0) -> Design:
    """Mostly well residents, examined in waves two to three years apart for ten years.

    Slope follows severity squared, so a linear adjustment is not enough. The slice is ragged.
    """
    rng = np.random.default_rng(seed)
    severity, gaps = rng.beta(0.9, 3, n), rng.uniform(1.8, 3, (n, 4))
    return _follow(rng, severity, effect, signature, gaps, np.full(n, 10.0), -2.2, 0.06, 2)


FOLLOW_UP = {f.__name__: f for f in (annual_cohort, clinic, registry)}
