"""The sentences of the report on cognition, each computed from the results."""

import pandas as pd

from dementia_kit.exhibits.cognition.tables import AGREEING, ALL, WIDER, Analysis, Pairing, Rise
from dementia_kit.exhibits.dichotomy.tables import with_interval
from dementia_kit.report.wording import count, listing, p_value

ALPHA = 0.05


def who_is_analysed(analysis: Analysis) -> str:
    sets = analysis.sets
    text = f"Of {count(len(analysis.patients), 'patient')}, {sets[ALL].sum():,} have every score."
    if AGREEING in sets:
        return f"{text} In {sets[AGREEING].sum():,} of those, the scores agree with the diagnosis."
    return f"{text} No diagnoses are given as the paper's groups, so there is no agreeing subset."


def adjustment(analysis: Analysis) -> str:
    return f"adjusted for {listing(analysis.covariates)}" if analysis.covariates else "unadjusted"


def warnings(analysis: Analysis, found: pd.DataFrame) -> list[str]:
    settings, said = analysis.study.settings, []
    if not analysis.covariates:
        said.append("No covariates were given, so age, sex or education may explain any link.")
    for test in settings.cognition.values():
        if test in settings.markers:
            said.append(f"{test} is also a marker, so its link with that score is built in.")
    for (pairing, people, _), row in found.iterrows():
        if row["problem"]:
            said.append(f"{pairing} has no result in the set '{people}'. {row['problem']}")
        if row["dropped"]:
            said.append(
                f"Not adjusted for in the set '{people}', being constant or following from the "
                f"other covariates: {row['dropped']}."
            )
    return list(dict.fromkeys(said))


def findings(
    analysis: Analysis, found: pd.DataFrame, contrasts: pd.DataFrame, rises: dict[str, Rise]
) -> list[str]:
    spearman = found.xs("spearman", level="method").dropna(subset="r")
    said = [_link(pairing, spearman, analysis) for pairing in analysis.pairings]
    for (score, own, other, method), row in contrasts.iterrows():
        if method == "spearman":
            verdict = f"{score} is not clearly more related to {own} than to {other}"
            if row["p_val"] < ALPHA:
                closer, further = (own, other) if row["difference"] > 0 else (other, own)
                verdict = f"{score} is more closely related to {closer} than to {further}"
            difference = with_interval(*row[["difference", "ci_low", "ci_high"]])
            said.append(
                f"{verdict}: the difference in |r| is {difference}, {p_value(row['p_val'])}."
            )
    return said + [_rise(name, rise) for name, rise in rises.items()]


def _link(pairing: Pairing, spearman: pd.DataFrame, analysis: Analysis) -> str:
    sets = [name for name in (ALL, WIDER) if (str(pairing), name) in spearman.index]
    if not sets:
        return f"{pairing} could not be estimated."
    row = spearman.loc[str(pairing), sets[0]]
    claim = f"{pairing.score} shows no clear link with {pairing.test}"
    if row["p_val"] < ALPHA:
        way = "lower" if row["r"] < 0 else "higher"
        claim = f"A higher {pairing.score} goes with {way} {pairing.test}"
    text = (
        f"{claim}{'' if pairing.is_expected else ' (a reverse pairing)'}: Spearman's r is "
        f"{with_interval(*row[['r', 'ci_low', 'ci_high']])}, {p_value(row['p_val'])}, in "
        f"{row['n']:,.0f} patients, {adjustment(analysis)}."
    )
    wider = spearman.loc[str(pairing), sets[-1]]
    if (wider["p_val"] < ALPHA) != (row["p_val"] < ALPHA):
        text += (
            f" The verdict changes in all {wider['n']:,.0f} patients who have {pairing.score}: "
            f"r is {with_interval(wider['r'])}, {p_value(wider['p_val'])}."
        )
    return text


def _rise(name: str, rise: Rise) -> str:
    text = (
        f"In the patients whose scores and diagnosis agree, r for {name} goes from "
        f"{with_interval(rise.everyone)} to {with_interval(rise.chosen)}"
    )
    if rise.observed < 0.005:
        return f"{text}, which is no stronger."
    verdict = "more than" if rise.p_value < ALPHA else "within what"
    return (
        f"{text}. That rise of {rise.observed:.2f} is {verdict} selection alone produces: "
        f"{rise.expected}, {p_value(rise.p_value)}."
    )


def methods(analysis: Analysis, contrasts: pd.DataFrame, rises: dict[str, Rise]) -> str:
    tests = [
        analysis.study.standardised(t).name for t in analysis.study.settings.cognition.values()
    ]
    text = f"Cognition was measured by {listing(tests)}"
    text += ", with Z-scores based on the controls." if "Z-score" in str(tests) else "."
    text += " The analysis used the patients who had every severity score, and no controls."
    text += " Each cognitive score was regressed on each severity score"
    if analysis.covariates:
        text += (
            f" and on {listing(analysis.covariates)}. For the correlations, these covariates were "
            "removed from the cognitive score only, by regression within each set of patients"
        )
    text += (
        ". Pearson's and Spearman's correlations have 95% intervals from Fisher's z, with the "
        "standard error of Bonett and Wright for Spearman's."
    )
    if len(contrasts):
        text += (
            " The sizes of a score's correlations with the two domains were compared by Williams's "
            "test, with Zou's interval."
        )
    if rises:
        n_shuffles = len(next(iter(rises.values())).by_selection)
        text += (
            " The analysis was repeated in the patients whose scores agreed with their diagnosis. "
            f"The rise due to that selection was estimated from {n_shuffles:,} shuffles of the "
            "cognitive residuals within each diagnosis, with a one-sided p-value."
        )
    return f"{text} P-values were not corrected for multiple comparisons."
