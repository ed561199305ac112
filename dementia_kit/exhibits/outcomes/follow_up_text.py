"""The follow-up report's answer, warnings, findings and methods."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import pandas as pd

from dementia_kit.exhibits.outcomes import follow_up_tables as tables
from dementia_kit.exhibits.outcomes.groups import STRATA
from dementia_kit.exhibits.outcomes.plan import GROUP, STATUS, TIME, FollowUp
from dementia_kit.outcomes.events import EVENT, TimeToEvent
from dementia_kit.outcomes.prediction import MOSTLY_SEVERITY, N_FOLDS, AddedValue
from dementia_kit.outcomes.slopes import Decline
from dementia_kit.outcomes.terms import CannotAnswer
from dementia_kit.report.report import Report
from dementia_kit.report.wording import listing, number, p_value, percent, with_interval

MOST_WORDS = 60


@contextmanager
def or_say_why(report: Report, about: str = "") -> Iterator[None]:
    """If the data are too few for what is inside, say so in the report, and go on.

    Parameters
    ----------
    report : the notebook's own.
    about : what the sentence concerns.

    Examples
    --------
    >>> with or_say_why(report):
    ...     fit = decline(visits, "MMSE", "grouping")
    """
    try:
        yield
    except CannotAnswer as reason:
        report.say(f"{about[0].upper()}{about[1:]}: {reason}" if about else str(reason))


def conclude_follow_up(
    report: Report,
    plan: FollowUp,
    declines: Mapping[str, Decline],
    hazards: Mapping[str, TimeToEvent],
    gains: Mapping[str, AddedValue],
    trials: pd.DataFrame | None,
) -> None:
    """Write the answer, warnings, findings, next steps and methods from the results.

    Parameters
    ----------
    report, plan : the notebook's own.
    declines, hazards, gains, trials : as for the functions that show them.

    Examples
    --------
    >>> conclude_follow_up(report, plan, declines, hazards, gains, trials)
    """
    hazard = hazards.get("event")
    report.answer(_answer(plan, declines, hazard, gains))
    for warning in _warnings(plan, hazard):
        report.warn(warning)
    report.findings(_findings(plan, declines, hazards, gains, trials))
    report.next_steps(_next_steps(plan, bool(declines or hazards), gains))
    report.methods("\n\n".join(_methods(plan, bool(declines), bool(hazards), gains, trials)))


def _answer(
    plan: FollowUp,
    declines: Mapping[str, Decline],
    hazard: TimeToEvent | None,
    gains: Mapping[str, AddedValue],
) -> str:
    noun, beyond = plan.groups.noun, plan.allowing_for("baseline severity")
    passed = [name for name, gain in gains.items() if gain.adds]
    if not declines and not hazard:
        return "These data cannot say. They hold too few later visits or events to compare groups."
    if noun == STRATA:
        start = "No subtype is supported, so people" if plan.groups.is_fallback else "People"
        verdict = f"{start} were followed in severity strata, which are not subtypes."
    elif plan.saw_the_future:
        verdict = (
            f"The {noun} were formed from the follow-up, so it describes them, but is no test."
        )
    elif passed:
        verdict = f"Yes. The {noun} predict {listing(passed, 3)} beyond {beyond}."
    elif gains:
        verdict = f"Not clearly. The {noun} were not shown to predict more than {beyond} do."
    else:
        verdict = f"Whether the {noun} predict more than baseline severity could not be tested."
    sentences = [verdict]
    telling = plan.fair_outcomes if plan.can_be_tested else declines
    for outcome in [name for name in telling if name in declines][:1]:
        fit, name = declines[outcome], plan.name(outcome)
        slow, fast = _slowest_and_fastest(fit)
        sentences.append(
            f"{name} changes by {number(fast['estimate'], 2)} a year in {fast.name}, against "
            f"{number(slow['estimate'], 2)} in {slow.name}."
            if fit.p_val < 0.05
            else f"Change in {name} does not clearly differ between them."
        )
    if hazard:
        ratios = pd.concat([hazard.effects["hazard_ratio"], pd.Series({hazard.reference: 1})])
        result = f"is highest in {ratios.idxmax()}"
        if hazard.p_val >= 0.05:
            result = "does not clearly differ" + " where there were events" * bool(hazard.notes)
        start = f"Allowing only for {plan.allowing_for()}, the" if plan.covariates else "The"
        sentences.append(f"{start} risk of {plan.event} {result}.")
    lengths = np.cumsum([len(sentence.split()) for sentence in sentences])
    return " ".join(sentences[: max(1, (lengths <= MOST_WORDS).sum())])


def _slowest_and_fastest(fit: Decline) -> tuple[pd.Series, pd.Series]:
    slopes = fit.slopes["estimate"]
    order = (slopes * np.sign(slopes @ fit.slopes["followed"])).sort_values().index
    return fit.slopes.loc[order[0]], fit.slopes.loc[order[-1]]


def _warnings(plan: FollowUp, hazard: TimeToEvent | None) -> Iterator[str]:
    noun = plan.groups.noun
    if plan.saw_the_future:
        yield (
            f"The {noun} were formed from how people changed. They differ in decline by "
            "construction, and in whatever went with that decline. None of it validates them."
        )
    elif plan.circular and noun != STRATA:
        yield (
            f"{listing(map(plan.name, plan.circular))} helped to form the {noun}, so cannot "
            "validate them. That change is only described, from the second visit on."
        )
    if hazard and hazard.proportional.iloc[0] < 0.05:
        yield (
            f"The groups' hazard ratios change over time ({p_value(hazard.proportional.iloc[0])}), "
            "so each is an average over this follow-up. Report the risks at set times beside them."
        )
    if hazard and not plan.has_deaths:
        yield (
            f"No deaths are recorded, so the curves give the risk of {plan.event} as if "
            "nobody died first. In old people that overstates it."
        )


def _findings(
    plan: FollowUp,
    declines: Mapping[str, Decline],
    hazards: Mapping[str, TimeToEvent],
    gains: Mapping[str, AddedValue],
    trials: pd.DataFrame | None,
) -> Iterator[str]:
    for outcome, fit in declines.items():
        name, row = fit.effects["p_val"].idxmin(), fit.effects.sort_values("p_val").iloc[0]
        difference = tables.slope_cell(row)
        yield (
            f"Change in {plan.study.label(outcome)} {_differs(fit.p_val)}: for {name} against "
            f"{fit.slopes.index[0]}, the gap is {difference} a year."
            + " This only describes the groups."
            * (outcome in plan.circular or plan.saw_the_future)
        )
    if first := hazards.get("event"):
        name = first.effects["p_val"].idxmin()
        ratios = [
            with_interval(fit.effects.loc[name].iloc[:3], tables.ratio)
            for fit in filter(None, [first, hazards.get("event, severity")])
            if name in fit.effects.index and fit.reference == first.reference
        ]
        yield (
            f"The hazard of {plan.event} {_differs(first.p_val)}: {name} against "
            f"{first.reference} has a ratio of {ratios[0]}"
            + (f", and of {ratios[1]} at equal measured severity." if ratios[1:] else ".")
        )
    for name, gain in gains.items():
        if gain.ci_low > 0:
            added = with_interval((gain.gain, gain.ci_low, gain.ci_high), tables.tenths)
            yield (
                f"In held-out people, {plan.allowing_for('baseline severity')} explain "
                f"{percent(max(gain.without, 0))} of {name}, and the groups add {added}."
                + _doubt(gain)
            )
    if idle := [name for name, gain in gains.items() if gain.ci_low <= 0]:
        most = tables.tenths(max(0, *(gains[name].ci_high for name in idle)))
        yield (
            f"In held-out people, the groups add nothing clear to the prediction of "
            f"{listing(idle)}. The data allow a gain of up to {most}."
        )
    sizes = pd.Series() if trials is None else trials["per_arm"].dropna()
    if (
        trials is not None
        and len(sizes.keys().difference(["Everyone"]))
        and not plan.saw_the_future
    ):
        best = trials.loc[sizes.drop("Everyone", errors="ignore").idxmin()]
        yield (
            f"A trial in {best.name} would need {best['per_arm']:,.0f} people in each arm "
            f"({best['per_arm_low']:,.0f} to {best['per_arm_high']:,.0f}), from "
            f"{best['screened']:,.0f} screened."
            + (
                f" Enrolling everyone needs {sizes.iloc[0]:,.0f} an arm."
                if "Everyone" in sizes
                else ""
            )
        )


def _doubt(gain: AddedValue) -> str:
    if gain.are_steps:
        return " But they are steps of severity, which they may only be measuring better."
    if gain.p_val >= 0.05:
        return " But a mere slice of severity could add as much, as severity is inexact."
    if gain.severity_share >= MOSTLY_SEVERITY:
        return " They differ much in severity, so a sharp bend in its effect would look the same."
    return ""


def _differs(p: float) -> str:
    return f"{'differs' if p < 0.05 else 'does not clearly differ'} between groups ({p_value(p)})"


def _next_steps(
    plan: FollowUp, has_results: bool, gains: Mapping[str, AddedValue]
) -> Iterator[str]:
    if plan.study.visits is None:
        yield "For decline, give a file with a row for each visit, and set `time_column`."
    elif not plan.outcomes:
        yield "For decline and trial sizes, set `outcomes` to the tests that were repeated."
    if plan.endpoint is None:
        yield "For time to dementia, set `event_label`, or `event_column` and `event_time_column`."
    elif not plan.has_deaths:
        yield "If deaths are known, set `death_column` and `death_time_column`."
    if not plan.covariates:
        yield "Nothing was allowed for. Set `covariates` to age and sex at least."
    if not has_results:
        yield "Merge small groups, or run this again when more people have been followed."
    elif plan.saw_the_future:
        yield "To test prediction, form groups from baseline measures alone, and follow those."
    elif plan.groups.noun == STRATA:
        yield "Report these as strata of severity. To compare other groups, set `group_column`."
    elif any(gain.adds for gain in gains.values()):
        yield "Confirm this in other people: see the replication report, or follow a second cohort."
    elif gains:
        yield (
            "Do not report these groups as predictors in their own right. More people, or more "
            "baseline measures in `severity_columns`, would sharpen the test."
        )
    elif not plan.fair_outcomes:
        yield "To test the groups, add an outcome that did not form them, and `severity_columns`."


def _methods(
    plan: FollowUp,
    has_declines: bool,
    has_hazards: bool,
    gains: Mapping[str, AddedValue],
    trials: pd.DataFrame | None,
) -> Iterator[str]:
    groups = plan.people[GROUP]
    adjusted = f", adjusted for {listing(map(plan.name, plan.covariates), 40)}" * bool(
        plan.covariates
    )
    yield (
        f"{plan.groups.story.strip()} Of {len(groups):,} people, {groups.count():,} were in a "
        "group. Each model used those who had all of its terms."
    )
    if has_declines:
        yield (
            "Change was estimated by linear mixed models of each outcome on years since baseline, "
            f"group and their product{adjusted}{' and their products with time' * bool(adjusted)}. "
            "Each person had a random intercept and slope. Fits were by restricted maximum "
            "likelihood, with leave-one-out sandwich errors. The models take change to be steady, "
            "and dropout to depend only on what was observed."
            + " Where an outcome helped to form the groups, its baseline visit was left out."
            * (bool(plan.circular) and not plan.saw_the_future)
        )
    if has_hazards and plan.endpoint:
        people, grouped = tables.at_risk(plan), plan.people[groups.notna()]
        n_before = ((grouped[TIME] <= 0) & (grouped[STATUS] == EVENT)).sum()
        yield (
            f"{plan.endpoint.story} Those with the event at baseline ({n_before:,}) or with no "
            f"follow-up ({len(grouped) - len(people) - n_before:,}) were not at risk. The other "
            f"{len(people):,} were followed for a median of {number(people[TIME].median(), 2)} "
            "years. Risks are "
            + ("Aalen-Johansen estimates" if plan.has_deaths else "Kaplan-Meier estimates")
            + f". Hazard ratios are from {'cause-specific ' * plan.has_deaths}Cox models "
            f"with Efron's ties{adjusted}. Proportional hazards were checked by Grambsch and "
            "Therneau's score test."
        )
    if plan.severity and plan.can_be_tested and (gains or has_hazards):
        yield (
            f"Baseline severity was {'the factor shared by ' * (len(plan.severity) > 1)}the normal "
            f"scores of {listing(map(plan.name, plan.severity))}, in SDs towards disease."
        )
    if gains:
        noise = max(gain.noise for gain in gains.values())
        yield (
            f"Added value was found by {N_FOLDS}-fold cross-validation of models with and without "
            "the groups, holding the covariates and natural splines of severity and of the main "
            "measure at baseline. It is the gain in weighted R² of people's own slopes after "
            "baseline, or in explained randomness for an event. The groups' effects were also "
            f"tested after correction for error in severity, of up to {percent(noise)} of its "
            "variance within groups. Groups that were steps of severity could not "
            "pass. P-values are not corrected for the number of outcomes."
        )
    if trials is not None and trials["per_arm"].notna().any():
        yield (
            f"Trials were sized for {tables.trial_design(plan)}, from each group's own unadjusted "
            "mixed model. Those who drop out count until they leave. Intervals allow for error in "
            "the slope, the variances and the group's share."
        )
