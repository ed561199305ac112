"""Whether the follow-up intervals cover the truth, and slices of severity fail to add value."""

from collections.abc import Iterator
from contextlib import suppress

import pandas as pd

from benchmarks.designs import FOLLOW_UP, ROUTES, Design, true_slope_difference
from dementia_kit import added_value, decline, time_to_event
from dementia_kit.outcomes.events import risk_curves
from dementia_kit.outcomes.terms import CannotAnswer
from dementia_kit.outcomes.trials import trials_by_group

COVARIATES = ["age", "sex"]
Row = tuple[str, str, str, bool]


def laid_out(design: Design) -> tuple[pd.DataFrame, pd.DataFrame]:
    """People with their time to dementia, and visits with the people's baseline columns."""
    visits = design.visits
    onset = visits["years"][visits["diagnosis"] == "Dementia"].groupby(level=0).min()
    people = design.table.assign(group=design.truth.astype(str), latent=design.severity)
    people["latent²"] = design.severity**2
    people["time"] = onset.reindex(people.index).fillna(visits["years"].groupby(level=0).max())
    people["event"] = people.index.isin(onset.index)
    return people, visits.join(people.drop(columns=visits.columns, errors="ignore"))


def covers(row: pd.Series, truth: float, limits: tuple[str, str] = ("ci_low", "ci_high")) -> bool:
    return bool(row[limits[0]] <= truth <= row[limits[1]])


def slope_coverage(name: str, n_cohorts: int) -> Iterator[Row]:
    truth = true_slope_difference(0.1)["composite"]
    for seed in range(n_cohorts):
        visits = laid_out(FOLLOW_UP[name](seed, 500, 0.1))[1]
        for robust in (False, True):
            terms = [*COVARIATES, "latent", "latent²"]
            fit = decline(visits, "composite", "group", terms, robust=robust)
            measure = f"composite slope difference{', robust' * robust}"
            yield "coverage", measure, name, covers(fit.effects.iloc[0], truth)


def sample_coverage(name: str, n_cohorts: int) -> Iterator[Row]:
    """Samples of 500 from one population, whose own estimates are the truth."""

    def fits(people: pd.DataFrame, visits: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
        for robust in (False, True):
            fit = decline(visits, "mmse", "group", COVARIATES, robust=robust)
            yield f"mmse slope difference{', robust' * robust}", fit.effects.iloc[0]
        yield "risk at 3 years", risk_curves(people, "time", "event", "sex", [3]).iloc[0]
        trial = trials_by_group(visits, "composite", "group", [0, 0.5, 1, 1.5, 2]).loc["1"]
        for size in ("per_arm", "screened"):
            yield size, trial.filter(like=size).set_axis(["size", "ci_low", "ci_high"])
        gain = added_value(visits, "composite", "group", ["mmse"], COVARIATES)
        yield "added value", pd.Series(vars(gain))[["gain", "ci_low", "ci_high"]]
        with suppress(CannotAnswer):
            hazard = time_to_event(people, "time", "event", "group", COVARIATES)
            yield "hazard ratio", hazard.effects.iloc[0]

    people, visits = laid_out(FOLLOW_UP[name](0, 50_000, 0.1))
    visits = visits[["years", "mmse", "composite", "group", *COVARIATES]]
    truth = {measure: row.iloc[0] for measure, row in fits(people, visits)}
    for seed in range(n_cohorts):
        some = people.sample(500, random_state=seed)
        for measure, row in fits(some, visits[visits.index.isin(some.index)]):
            yield "coverage", measure, name, covers(row, truth[measure])


def passes(name: str, n: int, effect: float, signature: float, n_cohorts: int) -> Iterator[Row]:
    """Beside each verdict stands that of the held-out gain alone, without the test of error."""
    case = f"n={n}, effect={effect}, signature={signature}"
    for seed in range(n_cohorts):
        design = FOLLOW_UP[name](seed, n, effect, signature)
        people, visits = laid_out(design)
        markers = [column for layer in design.layers.values() for column in layer]
        tries = {
            "composite, all markers": (visits, "composite", "group", markers),
            "mmse alone": (visits, "mmse", "group", []),
            "dementia, all markers": (people, "time", "group", ["composite", *markers]),
            "dementia, mmse alone": (people, "time", "group", ["mmse"]),
        }
        if not effect:
            cut = (people["mmse"] <= people["mmse"].quantile(0.35)).rename("cut")
            tries["composite, cut of mmse"] = (visits.join(cut), "composite", "cut", markers)
        for measure, arguments in tries.items():
            event = "event" if arguments[0] is people else None
            with suppress(CannotAnswer):
                found = added_value(*arguments, COVARIATES, event=event)
                yield f"adds: {case}", measure, name, found.adds
                yield f"gain alone: {case}", measure, name, found.ci_low > 0


def bent_slices(name: str, n_cohorts: int) -> Iterator[Row]:
    """One route with S-shaped curves, on which people in the middle decline fastest."""
    for seed in range(n_cohorts):
        design = ROUTES[name](seed, 600, n_routes=1, visits=True)
        visits, rank = design.visits.join(design.table[COVARIATES]), design.severity.rank(pct=True)
        slices = {"diagnoses": design.table["diagnosis"], "halves": rank > 0.5}
        slices["thirds"] = (rank > 1 / 3).astype(str) + (rank > 2 / 3).astype(str)
        for measure, groups in slices.items():
            grouped = visits.join(groups.rename("group"))
            found = added_value(grouped, "adas13", "group", list(design.directions), COVARIATES)
            yield "adds: bent course", measure, name, found.adds
            yield "gain alone: bent course", measure, name, found.ci_low > 0


def run() -> pd.DataFrame:
    rows: list[Row] = []
    for name in FOLLOW_UP:
        rows += [*slope_coverage(name, 300), *sample_coverage(name, 300)]
        for case in [(500, 0, 0, 60), (5000, 0, 0, 15), (500, 0.1, 0, 30), (2000, 0.1, 2, 15)]:
            rows += passes(name, *case)
    for name in ROUTES:
        rows += bent_slices(name, 20)
    results = pd.DataFrame(rows, columns=["question", "measure", "design", "hit"])
    by_case = results.groupby(["question", "measure", "design"], sort=False)["hit"]
    return by_case.agg(rate="mean", cohorts="size").reset_index()
