"""The CPU time of each follow-up model, beside statsmodels' where that can be waited for."""

import time
from collections.abc import Callable, Iterator

import pandas as pd
import statsmodels.formula.api as smf

from benchmarks.designs import FOLLOW_UP
from benchmarks.follow_up import COVARIATES, laid_out
from dementia_kit import added_value, decline, time_to_event
from dementia_kit.outcomes.trials import trials_by_group


def work(n: int) -> Iterator[tuple[str, Callable[[], object]]]:
    design = FOLLOW_UP["annual_cohort"](0, n, 0.1)
    (people, visits), markers = laid_out(design), ["composite", *design.layers["biological"]]
    visits = visits[["years", "group", *COVARIATES, *markers]]
    yield "decline", lambda: decline(visits, "composite", "group", COVARIATES, robust=True)
    yield "time_to_event", lambda: time_to_event(people, "time", "event", "group", COVARIATES)
    fair = ("group", markers, COVARIATES)
    yield "added_value, slope", lambda: added_value(visits, "composite", *fair)
    yield "added_value, event", lambda: added_value(people, "time", *fair, event="event")
    yield "trials_by_group", lambda: trials_by_group(visits, "composite", "group", [0, 1, 2])
    if n <= 2000:
        formula, rows = "composite ~ years * (group + age + sex)", visits.reset_index()
        yield "statsmodels MixedLM", smf.mixedlm(formula, rows, "~years", groups="person").fit
        at_risk = people[people["time"] > 0]
        cox = smf.phreg("time ~ group + age + sex", at_risk, at_risk["event"], ties="efron")
        yield "statsmodels PHReg", cox.fit


def run() -> pd.DataFrame:
    rows = []
    for n in (500, 2000, 50_000, 500_000):
        for name, fit in work(n):
            start = time.process_time()
            fit()
            rows.append({"people": n, "work": name, "cpu_seconds": time.process_time() - start})
    return pd.DataFrame(rows).query("people > 500")  # the first round loads and compiles
