"""The sentences of the report on cognition, each computed from the results."""

import pandas as pd

from dementia_kit.dichotomy.quadrants import DoubleDichotomy
from dementia_kit.exhibits.cognition.pairings import pairing_name
from dementia_kit.exhibits.dichotomy.marks import PATHWAYS
from dementia_kit.exhibits.dichotomy.scores import cognitive_tests
from dementia_kit.exhibits.dichotomy.shown import with_interval
from dementia_kit.exhibits.dichotomy.text import Summary, score_methods
from dementia_kit.report.wording import listing, p_value
from dementia_kit.study.study import Study

ALPHA = 0.05


def summarise_cognition(
    model: DoubleDichotomy,
    study: Study,
    pairings: list[tuple[str, str]],
    correlations: pd.DataFrame,
    specificity: pd.DataFrame,
    rises: pd.DataFrame,
) -> Summary:
    """The report's `.answer`, `.findings`, `.next_steps` and `.methods`.

    Parameters
    ----------
    model, study : a `DoubleDichotomy`, and the study that it was fitted to.
    pairings : each score with its own test.
    correlations, specificity : from `each_pairing`, of `adjusted_correlation`, and of
        `dissociation` or `domain_contrast`.
    rises : by pairing, the `observed` rise in |r| and that `by_selection`, with `p_val`.

    Examples
    --------
    >>> summarise_cognition(model, study, own, found, specificity, rises)  # doctest: +SKIP
    """
    spearman = correlations.xs("spearman", level="method").drop(
        "agreeing", level=1, errors="ignore"
    )
    first = spearman.groupby(level="pairing", sort=False).head(1).droplevel("patients")
    adjusted = f"adjusted for {listing(study.covariates)}" if study.covariates else "unadjusted"
    level = ALPHA / len(pairings)  # the answer makes a claim about each
    findings = [
        f"{name}: Spearman's r is {with_interval(*row[['r', 'ci_low', 'ci_high']])} in "
        f"{row['n']:,} patients, {adjusted}, {p_value(row['p_val'])}."
        + f" That is no clear link, which would need p < {level:g}."
        * (row["p_val"] >= level)
        for name, row in first.iterrows()
    ]
    links, n_clear = [], 0
    for score, test in (pair for pair in pairings if pairing_name(pair) in first.index):
        row = first.loc[pairing_name((score, test))]
        way = "lower" if row["r"] < 0 else "higher"
        link = f"goes with {way}" if row["p_val"] < level else "shows no clear link with"
        links.append(f"A higher {PATHWAYS[score]} score {link} {study.label(test, unit=False)}.")
        n_clear += row["p_val"] < level
    verdict, finding, test_used = _specificity(specificity, n_clear == len(pairings))
    findings += [finding, *(_rise(str(name), row) for name, row in rises.iterrows())]

    steps = ["Report each correlation with its interval, from all patients and not the agreeing."]
    if n_clear < len(pairings):
        steps.append(
            "An unclear link may still be real: its interval shows how strong it could be."
        )
    if specificity.empty:
        steps.append("To ask whether a link is specific, give memory_column and executive_column.")
    steps.append(
        "Links at one visit cannot show prediction. The follow_up report tests that, given "
        "time_column and outcomes."
    )
    methods = (
        f"{score_methods(model)}\n\nCognition was measured by "
        f"{listing(cognitive_tests(study).attrs['titles'].values())}, in the patients only. Each "
        f"test, {adjusted} by regression within each set of patients, was correlated with each "
        "severity score. The 95% intervals are from Fisher's z, with the standard error of Bonett "
        f"and Wright for Spearman's r.{test_used}"
    )
    if len(rises):
        methods += (
            " The analysis was repeated in the patients whose scores agreed with their diagnosis. "
            f"The rise due to that selection was estimated from {study.n_shuffles:,} shuffles of "
            "the cognitive residuals within each diagnosis, with a one-sided p-value."
        )
    methods += f" P-values are uncorrected. A link was called clear at p < {level:g}."
    return Summary(" ".join([*links, verdict]).strip(), findings, steps, methods)


def _specificity(found: pd.DataFrame, are_linked: bool) -> tuple[str, str, str]:
    """For the answer, the findings and the methods."""
    if found.empty:
        return "Whether a link is specific to one kind of loss could not be tested.", "", ""
    row = found.xs("spearman", level="method").iloc[0]
    if "estimate" in row:
        p, is_towards_own = row["p_val"], row["estimate"] > 0
        claim = "The two scores favour different tests, in the expected way"
        figures = f"the dissociation is {with_interval(*row[['estimate', 'ci_low', 'ci_high']])}, "
        method = (
            " Specificity was tested by the tetrad difference of the four rank correlations, which "
            "is zero if both tests measure one ability, whatever their reliabilities."
        )
    else:
        p, is_towards_own, figures = row["p_specific"], True, ""
        claim = "The score favours its own test"
        method = (
            " The link was called specific only if it was the stronger by Williams's test, and the "
            "other link was weaker than an error-free own test would imply."
        )
    if p < ALPHA and is_towards_own:
        doubt = "" if are_linked else ", though not each link is clear by itself"
        finding = f"{claim}, beyond what unequal reliability could explain: {figures}{p_value(p)}."
        return f"{claim}{doubt}.", finding, method
    finding = f"The data do not show that a score favours its own test: {figures}{p_value(p)}."
    return "The data do not show that any link is specific to one kind of loss.", finding, method


def _rise(name: str, row: pd.Series) -> str:
    text = f"In the patients whose scores and diagnosis agree, the link of {name} is"
    if row["observed"] < 0.005:
        return f"{text} no stronger."
    return (
        f"{text} stronger by {row['observed']:.2f}. That is "
        f"{'more than' if row['p_val'] < ALPHA else 'within what'} selection alone produces: "
        f"{with_interval(*row[['by_selection', 'low', 'high']])}, {p_value(row['p_val'])}."
    )
