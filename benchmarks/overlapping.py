"""`assess_cohort`: its false alarms, and its power beside that of a test that is told the truth."""

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.calibration import FIRST_SEED, share
from benchmarks.calibration_cohorts import WITHOUT_SUBGROUPS
from benchmarks.designs import NO_SUBTYPE, OVERLAPPING, Design
from dementia_kit import assess_cohort
from dementia_kit.stats.normal_scores import fill_gaps, normal_scores

N_STUDIES, N_AWKWARD, N_WITH = 200, 40, 40
SHIFTS = (0.8, 1.2, 1.6)
N_LARGE = 20_000  # people, among whom the gap between the groups is measured


def run() -> pd.DataFrame:
    def seeds(count: int) -> range:
        return range(FIRST_SEED, FIRST_SEED + count)

    rows = []
    for name, make in NO_SUBTYPE.items():
        alarms = [_rejects(d.table, _columns(d)) for d in map(make, seeds(N_STUDIES))]
        rows.append(share("", name, "false alarms", alarms))
    for name, design in WITHOUT_SUBGROUPS.items():
        alarms = [_rejects(table, list(table)) for table, *_ in map(design.draw, seeds(N_AWKWARD))]
        rows.append(share("", name, "false alarms", alarms))
    for name, make in OVERLAPPING.items():
        for shift in SHIFTS:
            cohorts = (make(seed, shift=shift) for seed in seeds(N_WITH))
            found = [_rejects(d.table, _columns(d)) for d in cohorts]
            told = np.mean([_power_if_told(make(seed, N_LARGE, shift)) for seed in seeds(5)])
            rows.append(share("", name, f"found at shift {shift}", found) | {"if_told": told})
    return pd.DataFrame(rows).drop(columns="variant")


def _columns(design: Design) -> list[str]:
    return [name for layer in design.layers.values() for name in layer]


def _rejects(table: pd.DataFrame, columns: list[str]) -> bool:
    return assess_cohort(table, columns, n_nulls=39).p_value <= 0.05  # as a report does


def _power_if_told(design: Design, n_people: int = 400) -> float:
    """Of the best test of two normal groups against one, given their direction, gap and sizes."""
    is_member, is_control = design.truth.to_numpy() == 0, design.is_control.to_numpy()
    rows = np.full(len(is_member), True) if is_member[is_control].any() else ~is_control
    scatter = fill_gaps(normal_scores(design.table.loc[rows, _columns(design)]).values)
    is_member, n_people = is_member[rows], round(n_people * rows.mean())
    shift = scatter[is_member].mean(axis=0) - scatter[~is_member].mean(axis=0)
    within = np.cov((scatter - np.outer(is_member, shift)).T)
    gap, part = np.sqrt(shift @ np.linalg.solve(within, shift)), is_member.mean()

    rng = np.random.default_rng(0)
    one = rng.normal(part * gap, np.sqrt(1 + part * (1 - part) * gap**2), (1000, n_people))
    two = rng.normal(gap * (rng.random(one.shape) < part))

    def log_odds(x: np.ndarray) -> np.ndarray:
        mixed = part * stats.norm.pdf(x, gap) + (1 - part) * stats.norm.pdf(x)
        return (np.log(mixed) - stats.norm.logpdf(x, one.mean(), one.std())).sum(axis=1)

    return float((log_odds(two) > np.quantile(log_odds(one), 0.95)).mean())
