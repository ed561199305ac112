"""Which scores meet which tests in which patients, and the tables of the report on cognition."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from dementia_kit.cohorts.bundled import published
from dementia_kit.dichotomy import cognition
from dementia_kit.dichotomy.agreement import agrees
from dementia_kit.dichotomy.cognition import NotEstimableError
from dementia_kit.dichotomy.selection import correlations_under_selection
from dementia_kit.errors import InputError
from dementia_kit.exhibits.dichotomy.inputs import Study
from dementia_kit.exhibits.dichotomy.tables import with_interval
from dementia_kit.report.wording import number

ALL, AGREEING, WIDER = "all", "agreeing", "all with this score"


class Pairing(NamedTuple):
    score: str
    test: str
    is_expected: bool  # the paper expects VDS with executive function, and ADS with memory

    def __str__(self) -> str:
        return f"{self.score} with {self.test}"


@dataclass(frozen=True)
class Analysis:
    study: Study
    patients: pd.DataFrame  # their scores, standardised tests and covariates
    sets: dict[str, pd.Series]  # masks of patients, by name
    pairings: list[Pairing]
    covariates: list[str]

    @classmethod
    def of(cls, study: Study, scores: pd.DataFrame) -> "Analysis":
        tests, covariates = study.settings.cognition, study.settings.covariates or []
        if not tests:
            raise InputError("This report needs `memory_column`, `executive_column` or both.")
        if len(set(tests.values())) < len(tests):
            raise InputError("`memory_column` and `executive_column` are the same. Set only one.")
        if both := [test for test in tests.values() if test in covariates]:
            raise InputError(f"'{both[0]}' is a cognitive score, so it cannot be a covariate too.")
        columns = {test: study.standardised(test) for test in tests.values()}
        patients = study.table[covariates].assign(**columns, **scores)[~study.is_control]
        has_every_score = patients[scores.columns].notna().all(axis=1)
        sets = {ALL: has_every_score}
        if study.has_diagnoses:
            sets[AGREEING] = agrees(patients[scores.columns], study.diagnosis)
        pairings = [Pairing(s, test, s == own) for s in scores for own, test in tests.items()]
        return cls(
            study, patients, sets, sorted(pairings, key=lambda p: not p.is_expected), covariates
        )

    @property
    def main_pairings(self) -> list[Pairing]:
        """The expected ones or, if the study has none of them, the one that it has."""
        return [pairing for pairing in self.pairings if pairing.is_expected] or self.pairings

    def people(self, name: str) -> pd.DataFrame:
        return self.patients if name == WIDER else self.patients[self.sets[name]]


def correlations(analysis: Analysis) -> pd.DataFrame:
    """A row for each pairing, set of patients and method. `problem` says why one has no result."""
    parts = []
    for pairing in analysis.pairings:
        is_extra = analysis.patients[pairing.score].notna() & ~analysis.sets[ALL]
        for name in [*analysis.sets, *[WIDER] * bool(is_extra.any())]:
            try:
                found = cognition.adjusted_correlation(
                    analysis.people(name), pairing.score, pairing.test, analysis.covariates
                ).assign(problem="")
            except NotEstimableError as error:
                found = pd.DataFrame(
                    {"problem": str(error), "dropped": ""}, ["pearson", "spearman"]
                )
            parts.append(found.assign(pairing=str(pairing), people=name))
    table = pd.concat(parts).rename_axis("method").reset_index()
    columns = ["n", "r", "p_val", "ci_low", "ci_high", "dropped", "problem"]
    return table.set_index(["pairing", "people", "method"]).reindex(columns=columns)


def correlation_table(found: pd.DataFrame, pairings: Iterable[Pairing]) -> pd.DataFrame:
    paper = (
        published("caprihan_correlations").set_index(["score", "people"])["r"].map(with_interval)
    )
    rows = []
    for pairing in pairings:
        for (name, method), row in found.xs(str(pairing)).iterrows():
            has_paper = pairing.is_expected and method == "spearman"
            rows.append(
                {
                    "Pairing": str(pairing),
                    "Patients": name,
                    "n": row["n"],
                    "Method": method.capitalize(),
                    "r (95% CI)": with_interval(*row[["r", "ci_low", "ci_high"]]),
                    "p": row["p_val"],
                    "Paper's r": paper.get((pairing.score, name)) if has_paper else None,
                }
            )
    return pd.DataFrame(rows).dropna(axis=1, how="all")


def regression_table(analysis: Analysis, pairing: Pairing) -> pd.DataFrame:
    rows = []
    for name in analysis.sets:
        with suppress(NotEstimableError):
            fit = cognition.regression(
                analysis.people(name), pairing.score, pairing.test, analysis.covariates
            )
            about = f"{name} (n = {fit['n'].iloc[0]:,}, R² = {fit['r2'].iloc[0]:.2f})"
            rows += [
                {
                    "Patients": about if term == pairing.score else "",
                    "Term": term,
                    "Coefficient": row["coef"],
                    "95% CI": f"{number(row['ci_low'])} to {number(row['ci_high'])}",
                    "p": row["p_val"],
                }
                for term, row in fit.iterrows()
            ]
    return pd.DataFrame(rows)


def contrasts(analysis: Analysis) -> pd.DataFrame:
    """For each score and method, its own test against the other. Empty without both tests."""
    found = {}
    for own in analysis.pairings:
        for other in analysis.pairings:
            if own.score == other.score and own.is_expected and not other.is_expected:
                with suppress(NotEstimableError):
                    found[own.score, own.test, other.test] = cognition.domain_contrast(
                        analysis.people(ALL), own.score, own.test, other.test, analysis.covariates
                    )
    return pd.concat(found, names=["score", "own", "other", "method"]) if found else pd.DataFrame()


def contrast_table(found: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Score": row["score"],
            "Method": row["method"].capitalize(),
            "n": row["n"],
            "r, own domain": with_interval(row["r_own"]),
            "r, other": with_interval(row["r_other"]),
            "Difference in |r| (95% CI)": with_interval(*row[["difference", "ci_low", "ci_high"]]),
            "p": row["p_val"],
        }
        for _, row in found.reset_index().iterrows()
    )


class Rise(NamedTuple):
    everyone: float  # Spearman's r
    chosen: float
    by_selection: pd.Series  # the gain in |r| in each shuffle

    @property
    def observed(self) -> float:
        return abs(self.chosen) - abs(self.everyone)

    @property
    def expected(self) -> str:
        return with_interval(self.by_selection.mean(), *self.by_selection.quantile([0.025, 0.975]))

    @property
    def p_value(self) -> float:
        return (1 + (self.by_selection >= self.observed).sum()) / (1 + len(self.by_selection))


def rises(analysis: Analysis, found: pd.DataFrame, n_shuffles: int) -> dict[str, Rise]:
    """By pairing, how far the correlation strengthens in the agreeing patients."""
    result = {}
    for pairing in analysis.main_pairings if AGREEING in analysis.sets and n_shuffles > 0 else []:
        everyone, chosen = (found["r"][str(pairing), name, "spearman"] for name in (ALL, AGREEING))
        if pd.notna(everyone + chosen):
            shuffles = correlations_under_selection(
                analysis.people(ALL),
                pairing.score,
                pairing.test,
                analysis.covariates,
                analysis.study.label,
                analysis.sets[AGREEING],
                n_shuffles=n_shuffles,
                random_state=analysis.study.settings.seed,
            ).abs()
            result[str(pairing)] = Rise(everyone, chosen, shuffles["chosen"] - shuffles["everyone"])
    return result


def rise_table(found: dict[str, Rise]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Pairing": name,
            "r, all": with_interval(rise.everyone),
            "r, agreeing": with_interval(rise.chosen),
            "Rise in |r|": with_interval(rise.observed),
            "Rise from selection alone": rise.expected,
            "p": rise.p_value,
        }
        for name, rise in found.items()
    )
