"""The follow-up report's tables and figures. Each is left out if it has nothing to show."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from dementia_kit.exhibits.outcomes import follow_up_figures as figures
from dementia_kit.exhibits.outcomes.plan import GROUP, STATUS, TIME, FollowUp
from dementia_kit.outcomes.events import DEATH, EVENT, FEWEST_EVENTS, TimeToEvent
from dementia_kit.outcomes.prediction import LEAST_GAIN, AddedValue
from dementia_kit.outcomes.slopes import Decline
from dementia_kit.report.privacy import SMALLEST_GROUP
from dementia_kit.report.report import Report
from dementia_kit.report.wording import count, listing, number, p_value, percent, with_interval

_LIMITS = ["ci_low", "ci_high"]
_MOST_FIGURES = 3


def _intervals(frame: pd.DataFrame, form: Callable[[float], str]) -> pd.Series:
    cells = [with_interval(row, form) for row in frame.astype(float).to_numpy()]
    return pd.Series(cells, frame.index)


def slope_cell(row: pd.Series) -> str:
    """An estimate and its interval, with as many decimals as its error warrants."""
    decimals = int(np.clip(1 - np.floor(np.log10(2 * row["se"] + 1e-12)), 0, 9))
    limits = row[["estimate", *_LIMITS]]
    return with_interval(limits, f"{{:z,.{decimals}f}}".format).replace("-", "−")


def ratio(value: float) -> str:
    return f"{value:.2f}"


def tenths(share: float) -> str:
    return percent(share, 1)


def show_decline(report: Report, plan: FollowUp, declines: Mapping[str, Decline]) -> None:
    """Each group's yearly change and its difference from the first group's, with a figure.

    Parameters
    ----------
    report, plan : the notebook's own.
    declines : what `decline` gave for each outcome.

    Examples
    --------
    >>> show_decline(report, plan, {"MMSE": decline(plan.visits, "MMSE", "grouping")})
    """
    for place, (outcome, fit) in enumerate(declines.items()):
        name = plan.name(outcome)
        if place < _MOST_FIGURES:
            report.figure(
                figures.decline_figure(plan, outcome, fit),
                f"Course of {name}",
                f"Thin lines are up to {figures.MOST_COURSES} people drawn at random. The thick "
                f"line is the model's, and the dashed one is that of {fit.slopes.index[0]}.",
                alt=f"For each group, people's {name} over the years, under a fitted line.",
            )
        both = pd.concat([fit.slopes, fit.coefficients.add_prefix("difference_")], axis=1)
        shown = {
            "Followed": both["followed"],
            "Change a year": fit.slopes.apply(slope_cell, axis=1),
            "Difference": fit.coefficients.apply(slope_cell, axis=1),
            "p": both["difference_p_val"],
        }
        both, cells = (
            frame.rename(index=lambda term: plan.name(str(term))).rename_axis("Term")
            for frame in (both, pd.DataFrame(shown, both.index))
        )
        caption = (
            f"{plan.study.label(outcome)} at {count(fit.n_visits, 'visit')} of "
            f"{fit.n_people:,} people, at equal covariates, with 95% intervals. Differences are "
            f"from {fit.slopes.index[0]}, or for each unit of a number. Test of any difference "
            f"between groups: {p_value(fit.p_val)}. " + " ".join(fit.notes)
        )
        if outcome in plan.circular:
            caption += f" {name} helped to form the groups, so this only describes them."
        report.table(both, f"Change in {name}", caption.strip(), shown=cells)


def show_risks(report: Report, plan: FollowUp, curves: Callable[..., pd.DataFrame]) -> None:
    """Curves of risk with the numbers at risk, and a table of events and risks.

    Parameters
    ----------
    report, plan : the notebook's own.
    curves : `risk_curves`, with all but its times filled in.

    Examples
    --------
    >>> show_risks(report, plan, partial(risk_curves, people, time, event, "grouping"))
    """
    people, event = at_risk(plan), plan.event
    sizes = people[GROUP].value_counts()
    if (people[STATUS] == EVENT).sum() < FEWEST_EVENTS or sizes.max() < SMALLEST_GROUP:
        report.say(f"Too few people reached {event} during the follow-up for a curve of risk.")
        return
    # The last few of a group are those whose visits fell late, and their steps mislead.
    fewest = np.ceil(sizes[sizes >= SMALLEST_GROUP] / 10).clip(lower=SMALLEST_GROUP).astype(int)
    end = max(people[TIME][people[GROUP] == name].nlargest(n).min() for name, n in fewest.items())
    ticks = np.array(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, end))
    ticks = ticks[(ticks >= 0) & (ticks <= end)]
    drawn = curves(np.union1d(np.linspace(0, end, 200), ticks))
    drawn = drawn[drawn.index.isin(fewest.index, level=GROUP)]
    is_few = drawn["at_risk"] < fewest[drawn.index.get_level_values(GROUP)].to_numpy()
    drawn.loc[is_few, ["risk", *_LIMITS]] = np.nan
    competing = ", with death as a competing risk" if plan.has_deaths else ""
    report.figure(
        figures.risk_figure(plan, drawn, ticks, event),
        "Risk over time",
        f"The share who have reached {event}{competing}, unadjusted. Bands are 95% intervals. "
        f"A curve ends when under a tenth of its people, or under {SMALLEST_GROUP}, are left.",
        alt=f"A step curve of the risk of {event} for each group, above the numbers at risk.",
    )
    endings = {"At risk": people[TIME] > 0, "Events": people[STATUS] == EVENT}
    endings |= {"Deaths": people[STATUS] == DEATH} if plan.has_deaths else {}
    table = pd.DataFrame(endings).groupby(people[GROUP], observed=True).sum()
    table = table.mask((table > 0) & (table < SMALLEST_GROUP)).rename_axis("Group")
    shown = table.map(lambda n: f"{n:,.0f}" if n >= 0 else f"<{SMALLEST_GROUP}")
    for time in ticks[:0:-1][:: 1 + (len(ticks) > 4)][::-1]:
        risks = drawn.xs(time, level="time")[["risk", *_LIMITS]]
        table = table.join(risks.add_suffix(f" at {time:g} years"))
        shown[f"Risk at {time:g} year{'s' * int(time != 1)}"] = _intervals(risks, percent)
    caption = f"People free of {event} at baseline and then followed, with 95% intervals."
    report.table(table, "Events", caption, shown=shown)


def at_risk(plan: FollowUp) -> pd.DataFrame:
    people = plan.people[[GROUP, TIME, STATUS]].dropna()
    return people[people[TIME] > 0]


def show_hazards(report: Report, plan: FollowUp, hazards: Mapping[str, TimeToEvent]) -> None:
    """The hazard ratios of each Cox model, and the check of its assumption.

    Parameters
    ----------
    report, plan : the notebook's own.
    hazards : what `time_to_event` gave for "event", "event, severity" and "death", as fitted.

    Examples
    --------
    >>> show_hazards(report, plan, {"event": time_to_event(people, time, event, "grouping")})
    """
    for key, fit in hazards.items():
        what, _, severity = key.partition(", ")
        name = plan.event if what == "event" else f"death without {plan.event}"
        table = fit.coefficients.rename(index=lambda term: plan.name(str(term))).rename_axis("Term")
        drift = [fit.proportional.iloc[0]] * len(fit.effects) + list(fit.proportional.iloc[1:])
        table["p_proportional"] = drift
        shown = {
            "Hazard ratio": _intervals(table[["hazard_ratio", *_LIMITS]], ratio),
            "p": table["p_val"],
            "Check": table["p_proportional"].map(p_value),
        }
        caption = (
            f"Cox model of {name}: {count(fit.n_events, 'event')} in {fit.n_people:,} people, "
            f"concordance {fit.concordance:.2f}. Groups are compared with {fit.reference}, numbers "
            "count for each unit, and intervals are 95%. A check under 0.05 says that the ratio "
            f"changes over time. {' '.join(fit.notes)}"
        ).strip()
        if fit.log_rank and not severity:
            chi2, p = fit.log_rank
            caption += f" Unadjusted log-rank test: χ² = {chi2:.2f}, {p_value(p)}."
        label = {"event": "Hazard ratios", "death": "Hazard of death"}[what]
        label += " at equal severity" if severity else ""
        report.table(table, label, caption, shown=pd.DataFrame(shown))


def show_added_value(report: Report, plan: FollowUp, gains: Mapping[str, AddedValue]) -> None:
    """What the groups add to the prediction of each outcome.

    Parameters
    ----------
    report, plan : the notebook's own.
    gains : what `added_value` gave, by the outcome's name in words.

    Examples
    --------
    >>> show_added_value(report, plan, {"MMSE": added_value(plan.visits, "MMSE", "grouping")})
    """
    if not plan.can_be_tested:
        why = "were formed from the follow-up" if plan.saw_the_future else "are slices of severity"
        report.say(f"The {plan.groups.noun} {why}, so they are not tested as predictors.")
    elif plan.endpoint and not plan.severity:
        report.say("Nothing measures baseline severity, so the groups cannot be set against it.")
    if not gains:
        return
    table = pd.DataFrame(map(vars, gains.values()), pd.Index(gains, name="Outcome"))
    shown = {
        "People": table["n_people"],
        "Explained without groups": table["without"].map(tenths),
        "Groups add": _intervals(table[["gain", *_LIMITS]], tenths),
        "Against a slice": table["p_val"].map(p_value),
        "Passes": table["adds"],
    }
    caption = (
        f"The share of each outcome that {plan.allowing_for('baseline severity')} explain in "
        "held-out people, and what the groups add, with its 95% interval. To pass, the interval "
        f"must lie above 0, the gain reach {percent(LEAST_GAIN)}, and p be under 0.05."
    )
    if steps := [name for name, gain in gains.items() if gain.are_steps]:
        caption += f" For {listing(steps)}, the groups are steps of severity, which never pass."
    report.table(table, "Added value", caption, shown=pd.DataFrame(shown))


def show_trials(report: Report, plan: FollowUp, trials: pd.DataFrame | None) -> None:
    """The people that a trial in each group would need, and would have to screen.

    Parameters
    ----------
    report, plan : the notebook's own.
    trials : what `trials_by_group` gave for the main outcome, or None.

    Examples
    --------
    >>> show_trials(report, plan, trials_by_group(plan.visits, "MMSE", "grouping", [0, 1, 2]))
    """
    if trials is None:
        report.say("No trial can be sized without a model of decline.")
        return
    for note, names in trials[trials["note"] != ""].groupby("note").groups.items():
        report.say(f"No trial is sized for {', '.join(names)}. {note}")
    sized = trials[trials["note"] == ""].drop(columns="note").rename_axis("Enrolling")
    if not len(sized):
        return
    shown = {
        "Share": sized["share"].map(percent),
        "Change a year": sized["slope"].map(lambda slope: number(slope, 2)),
        "In each arm": _intervals(sized.filter(like="per_arm"), "{:,.0f}".format),
        "To screen": _intervals(sized.filter(like="screened"), "{:,.0f}".format),
    }
    caption = (
        f"People needed for {trial_design(plan)}, with 95% intervals. The sizes rest on each "
        f"group's visits in the first {number(trials.attrs['years'], 2)} years, and screening on "
        "people like this cohort's."
    )
    report.table(sized, "Trial size", caption, shown=pd.DataFrame(shown))


def trial_design(plan: FollowUp) -> str:
    study = plan.study
    return (
        f"{percent(study.trial_power)} power, at a two-sided 5% level, to show a "
        f"{percent(study.trial_slowing)} slowing of the change in {plan.name(plan.outcomes[0])} "
        f"over {study.trial_years:g} years, with {len(plan.trial_times)} visits and "
        f"{percent(study.trial_dropout)} dropout a year"
    )
