"""What the report on subtypes and stages says in words."""

from collections.abc import Iterable

import pandas as pd

from dementia_kit.exhibits.staging.figures import shown_subtypes
from dementia_kit.report.privacy import SMALLEST_GROUP, pool_rare
from dementia_kit.report.report import Report
from dementia_kit.report.wording import count, listing, p_value
from dementia_kit.staging.estimator import MOST_FITTED, MOST_PATIENTS, SubtypeAndStage
from dementia_kit.staging.number import LEVEL, N_FOLDS
from dementia_kit.study.study import Study

_FEW_CONTROLS, _FEW_PATIENTS = 30, 150
_LEAST_LEAD = 0.3  # in Z, on average over the stages


def summarise_stages(
    report: Report,
    model: SubtypeAndStage,
    people: pd.DataFrame,
    evidence: pd.DataFrame,
    *,
    follows_site: bool = False,
    more: Iterable[str] = (),
) -> None:
    """Write the answer, the findings, the warnings and the next steps.

    The verdict is also kept in the model, for each person's results.

    Parameters
    ----------
    report : the notebook's own.
    model, people : the fitted model, and its `score_people`.
    evidence : the `evidence_` for each number of subtypes.
    follows_site : whether the subtypes go closely with the sites.
    more : further findings.

    Examples
    --------
    >>> summarise_stages(report, model, model.score_people(table), model.evidence_)
    """
    study, n = report.study, model.n_subtypes_
    assert study is not None
    supported = max(evidence.index[evidence["supported"]], default=1)
    is_sound = bool(evidence["supported"].get(n, False)) and not follows_site
    verdict = "supported" if is_sound else "follows site" if follows_site else "not supported"
    model.keep_verdicts(pd.Series(verdict if n > 1 else "one route", model.shares_.index))

    report.answer(_answer(model, people, supported, is_sound, follows_site))
    routes = _routes(study, model, people)
    report.findings([*routes, _valley(evidence, n), _stages(study, people), *more])
    for doubt in _doubts(study, model, evidence, supported, follows_site):
        report.warn(doubt)
    if is_sound:
        steps = [
            "If you have follow-up, run `follow_up` with `group_by: subtypes`, to see whether the "
            "subtypes decline differently at the same severity.",
            "Run `replication` on a second cohort, or between sites, before you name the subtypes.",
        ]
    else:
        steps = [
            "Use the stage as a measure of severity. If you have follow-up, `follow_up` with "
            "`group_by: stage` tests whether it predicts decline.",
            "Routes differ most at middle stages. More such patients, or markers of other "
            "processes and brain regions, give the best chance of telling them apart.",
        ]
    fix = "Set `site_column`, so that differences between sites are taken out first."
    report.next_steps([fix] * (follows_site and not study.site_column) + steps)


def _answer(
    model: SubtypeAndStage, people: pd.DataFrame, supported: int, is_sound: bool, follows_site: bool
) -> str:
    n, n_staged = model.n_subtypes_, people["stage"].count()
    stages = f"a stage from 0 (normal) to {model.n_stages_}"
    if n == 1 and supported == 1:
        return (
            "No distinct subtypes were found. One order of change describes this cohort, though a "
            f"rare or subtle subtype could be missed. The stage is still a result: {n_staged:,} "
            f"people have {stages}."
        )
    if follows_site:
        return (
            f"The {n} routes that were fitted go closely with the sites, so they may reflect how "
            "people were measured or recruited. They should not be reported as subtypes of disease."
        )
    if not is_sound:
        found = f"{supported} subtypes" if supported > 1 else "no distinct subtypes"
        return (
            f"As you asked, the model has {count(n, 'route')} of disease, but the data support "
            f"{found}. Each of {n_staged:,} people has {stages}."
        )
    return (
        f"The data support {n} subtypes: routes on which the markers worsen in different orders. "
        f"Of {n_staged:,} people, {people['subtype'].count():,} could be given a subtype. The rest "
        f"are too early, too late or too little measured to tell. Each has {stages}."
    )


def _routes(study: Study, model: SubtypeAndStage, people: pd.DataFrame) -> list[str]:
    def named(markers: pd.Index) -> str:
        return listing(study.label(name, unit=False) for name in markers)

    if model.n_subtypes_ == 1:
        order = model.events_[1].groupby("marker").min().sort_values().index
        n = min(3, len(order) // 2)
        return [f"First to become abnormal: {named(order[:n])}. Last: {named(order[-n:])}."]
    means, sentences = model.courses_.groupby("subtype").mean(), []
    for subtype in shown_subtypes(model):
        lead = (means.loc[subtype] - means.drop(subtype).mean()).nlargest(3)
        early = lead.index[lead > _LEAST_LEAD]
        size = count((people["subtype"] == subtype).sum(), "person", "people")
        leads = f"is ahead of the others on {named(early)}" if len(early) else "leads on no marker"
        sentences.append(f"Subtype {subtype} ({size}) {leads}.")
    return sentences


def _valley(evidence: pd.DataFrame, n: int) -> str:
    if n == 1 and not evidence["supported"].any():
        return (
            f"Up to {evidence.index[-1]} routes were tried. No number above one both fitted better "
            "and left a clear valley between its routes."
        )
    if n == 1:
        return ""
    row = evidence.loc[n]
    return (
        f"For the two least distinct routes, {row['between']:,.0f} people lay half way between, "
        f"against {row['on_route']:,.0f} on the emptier one ({p_value(row['p_value'])})."
    )


def _stages(study: Study, people: pd.DataFrame) -> str:
    if study.diagnosis is None:
        return ""
    groups = people["stage"].groupby(pool_rare(study.diagnosis), observed=True)
    medians = groups.median()[groups.count() >= SMALLEST_GROUP].sort_values()
    return f"The median stage is {listing(f'{at:g} in {name}' for name, at in medians.items())}."


def _doubts(
    study: Study, model: SubtypeAndStage, evidence: pd.DataFrame, supported: int, follows_site: bool
) -> list[str]:
    n_controls = 0 if study.is_control is None else int(study.is_control.sum())
    n_patients = len(study.table) - n_controls
    doubts = {
        "No controls are named, so the markers were taken to be Z-scores already.": not n_controls,
        f"With only {n_controls} controls, the normal range is uncertain, and so is the order of "
        "the markers.": 0 < n_controls < _FEW_CONTROLS,
        f"With only {n_patients} patients, real subtypes could well be missed.": (
            n_patients < _FEW_PATIENTS and supported == 1
        ),
        f"No more than {supported} subtypes were tried. Raise `max_subtypes` to look for more.": (
            supported == evidence.index[-1]
        ),
        f"The number of subtypes was set by `n_subtypes`. The evidence is for {supported}.": (
            model.n_subtypes_ != supported
        ),
        "The subtypes go closely with the sites.": follows_site,
    }
    return [doubt for doubt, applies in doubts.items() if applies]


def stage_methods(model: SubtypeAndStage, study: Study) -> str:
    """The methods paragraph, written from the model's settings.

    Parameters
    ----------
    model : fitted.
    study : the notebook's own.

    Examples
    --------
    >>> report.methods(stage_methods(model, study))
    """
    markers = listing((study.label(name, unit=False) for name in model.markers), 60)
    scaled = "were supplied as Z-scores"
    if study.is_control is not None:
        scaled = (
            f"were expressed as Z-scores against {count(int(study.is_control.sum()), 'control')}"
        )
    refined = (
        " In the kit's refined variant, the noise's covariance, the share of people at each stage "
        "and each marker's first and last level were also estimated; controls far outside the "
        "others were left out of the normal range; and Z-scores beyond 3, or the last threshold if "
        "higher, were compressed logarithmically."
    )
    ceiling = "the patients' 95th centile" if model.ceiling is None else f"Z = {model.ceiling}"
    part = f", in at most {MOST_PATIENTS:,} of the patients"
    sampled = f" The model was fitted to an even sample of {MOST_FITTED:,}, and placed everyone."
    fixed = f" The number was then set to {model.n_subtypes} by the analyst."
    return (
        f"The markers ({markers}) {scaled}, positive towards disease, and fitted with the Z-score "
        "model of Subtype and Stage Inference (Young et al. 2018, doi:10.1038/s41467-018-05892-0). "
        f"An event was a marker reaching Z = {listing(f'{z:g}' for z in model.thresholds)}, where "
        f"that lay below {ceiling}, which gave {model.n_stages_} events."
        f"{refined * (model.variant == 'refined')} Missing values were integrated out. Orders were "
        f"found from {count(model.n_starts, 'start')} for each number of subtypes, and their "
        f"uncertainty from {count(model.n_steps, 'step')} of a Gibbs sampler (seed "
        f"{model.random_state}), over which each person's probabilities were averaged."
        f"{sampled * (len(study.table) > MOST_FITTED)}\n\n"
        f"Numbers of subtypes were compared by {N_FOLDS}-fold cross-validation of the refined "
        f"model{part * (len(study.table) > MOST_PATIENTS)}. "
        "Tied values were first spread at random over their rounding interval. "
        "A number was supported if it had a higher held-out likelihood than every smaller one and, "
        "for its two least distinct routes, fewer held-out people lay half way between than on "
        f"either (one-sided binomial test, p < {LEVEL}). The largest such number was chosen, or "
        f"else one.{fixed * (model.n_subtypes is not None)}"
    )
