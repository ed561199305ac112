"""The sentences of the double dichotomy's report, each computed from the results."""

from typing import NamedTuple

import pandas as pd
from scipy import stats

from dementia_kit.dichotomy.agreement import FOUR_GROUPS
from dementia_kit.dichotomy.quadrants import DoubleDichotomy
from dementia_kit.dichotomy.severity import CUT_OFF, SeverityScore
from dementia_kit.exhibits.dichotomy.marks import PATHWAYS
from dementia_kit.exhibits.dichotomy.shown import with_interval
from dementia_kit.report.wording import count, listing, percent
from dementia_kit.study.study import Study

_FEW_CONTROLS, _STRONG_SKEW = 30, 2
_CURVES = {"erf": "an error function", "linear": "two straight lines", "uniform": "quantiles"}
_VARIANTS = {
    "paper": "Markers were converted to Z-scores on the controls, whose centre and covariance were "
    "estimated by the reweighted minimum covariance determinant. Each person's Mahalanobis "
    "distance was given a sign according to the markers' directions. The threshold was the "
    "{within:g} quantile of the controls' unsigned distances.",
    "refined": "The method was modified as in dementia-kit's refined variant. The healthy "
    "controls' means and covariance were estimated by a mixture of two normal distributions, the "
    "second for silent disease, with ratings and values at an assay's limit taken as censored. "
    "Each person's distance was the largest standardised average of their Z-scores over all "
    "non-negative weights. The threshold was its {one_sided:g} quantile in healthy people, with an "
    "allowance for the estimates' error.",
}


class Summary(NamedTuple):
    answer: str
    findings: list[str]
    next_steps: list[str]
    methods: str


def score_warnings(model: DoubleDichotomy, study: Study) -> list[str]:
    """What the fit had to decide for itself, and signs that a setting is wrong.

    Parameters
    ----------
    model, study : a `DoubleDichotomy`, and the study that it was fitted to.

    Examples
    --------
    >>> score_warnings(model, study)  # doctest: +SKIP
    """
    found, is_control = [], pd.Series(study.is_control)
    for name, score in model.axes_.items():
        found += [f"{name}: {note}" for note in score.notes_]
        if score.n_controls_ < _FEW_CONTROLS:
            found.append(f"{name} rests on only {score.n_controls_} controls, so it is imprecise.")
        for marker, z in (score.z_scores(study.table).dropna() * pd.Series(score.markers)).items():
            is_healthy, called = is_control[z.index], study.label(marker, unit=False)
            if stats.mannwhitneyu(z[~is_healthy], z[is_healthy], alternative="less")[1] < 0.005:
                found.append(
                    f"By the direction given for {called}, the patients are healthier than the "
                    "controls. Check it: 1 means that higher is worse, and -1 that lower is worse."
                )
            is_paper = score.variant == "paper" and marker not in score.log
            if is_paper and z[is_healthy].skew() > _STRONG_SKEW:
                found.append(
                    f"{called} is strongly skewed among the controls, whom the method expects to "
                    "form an ellipse. Check for faulty values, or add it to log_markers."
                )
    return found


def summarise(
    model: DoubleDichotomy, patients: pd.DataFrame, accuracy: pd.DataFrame, rates: pd.DataFrame
) -> Summary:
    """The report's `.answer`, `.findings`, `.next_steps` and `.methods`.

    Parameters
    ----------
    model : a fitted `DoubleDichotomy`.
    patients : their rows of its `score_people`.
    accuracy : a row from `accuracy` for each score, with `who` naming its cases.
    rates : from `agreement_table`, or empty.

    Examples
    --------
    >>> report.answer(summarise(model, patients, accuracies, rates).answer)  # doctest: +SKIP
    """
    sizes = patients["group"].value_counts(sort=False)
    unclear = [name for name, low in accuracy["auc_low"].items() if low <= 0.5]
    groups = listing(f"{n:,} {name}" for name, n in sizes.items() if n) or "none"
    findings = [f"The biomarkers place {count(sizes.sum(), 'patient')}: {groups}."]
    if unplaced := len(patients) - sizes.sum():
        findings[0] += f" Missing or outlying values leave {unplaced:,} without a group."
    findings += [_accuracy(str(name), row) for name, row in accuracy.iterrows()]
    findings += [_agreement(str(name), row) for name, row in rates.iterrows()]

    answer = _who_is_positive(patients[list(model.axes_)].dropna() > CUT_OFF)
    steps = ["Before naming anyone's group, see how sure it is, in people.csv."]
    if unclear:
        answer += (
            f" The {listing(PATHWAYS[name] for name in unclear)} markers do not clearly set the "
            "patients apart from the controls, so those counts may be chance."
        )
        steps[0] = (
            f"Report the interval of the AUC for {listing(unclear)}, and not its groups. Check the "
            "markers' directions and the choice of controls, or recruit more people."
        )
    elif len(accuracy) == 1:
        answer += f" So do {percent(1 - accuracy['specificity'].iloc[0])} of the controls."
    elif FOUR_GROUPS in rates.index:
        answer += f" The group matches the diagnosis in {percent(rates['share'][FOUR_GROUPS])}."
    if rates.empty and set(model.axes_) != {"CDS"}:
        steps.append(
            "To measure agreement with clinicians, use diagnosis_groups to say which of your "
            "labels mean LA, AD, SIVD and MX. Some must imply a pathology, and some not."
        )
    steps.append("The follow_up report asks whether the groups decline differently, given visits.")

    methods = score_methods(model) + (
        " The area under the ROC curve has DeLong's 95% interval on the logit scale. Sensitivity "
        "and specificity have Wilson's, with specificity cross-validated in ten folds."
    )
    if len(rates):
        methods += " Agreement with the diagnosis has Wilson's interval, and Cohen's kappa."
    if n_resamples := next(iter(model.axes_.values())).n_resamples:
        methods += (
            " Each person's 95% interval and group probabilities come from refitting on "
            f"{n_resamples:,} bootstrap resamples of the controls."
        )
    return Summary(answer, findings, steps, methods)


def _who_is_positive(positive: pd.DataFrame) -> str:
    if positive.empty:
        return "No patient has the markers of every score, so nobody could be given a group."
    kinds = {
        f"abnormal {PATHWAYS[name]} markers": column.sum() for name, column in positive.items()
    }
    also = ""
    if {"VDS", "ADS"} <= set(positive):
        vascular, alzheimer = positive["VDS"], positive["ADS"]
        kinds = {
            "abnormal Alzheimer's markers only": (alzheimer & ~vascular).sum(),
            "abnormal vascular markers only": (vascular & ~alzheimer).sum(),
            "both": (vascular & alzheimer).sum(),
            "neither": (~vascular & ~alzheimer).sum(),
        }
        also = f" Cognition is abnormal in {positive['CDS'].sum():,}." if "CDS" in positive else ""
    parts = listing(f"{n:,} {'has' if n == 1 else 'have'} {kind}" for kind, n in kinds.items())
    return f"Of {count(len(positive), 'patient')} with every marker, {parts}.{also}"


def _accuracy(name: str, row: pd.Series) -> str:
    def given(measure: str, scale: int, decimals: int) -> str:
        values = scale * row[[measure, f"{measure}_low", f"{measure}_high"]]
        return with_interval(*values, decimals=decimals)

    verb = "does not clearly separate" if row["auc_low"] <= 0.5 else "separates"
    how = " only weakly" if row["auc_low"] > 0.5 and row["auc"] < 0.7 else ""
    return (
        f"{name}, the {PATHWAYS[name]} score, {verb} {row['who']} from the controls{how}: the area "
        f"under the ROC curve (AUC) is {given('auc', 1, 2)}. At the cut-off, sensitivity is "
        f"{given('sensitivity', 100, 0).replace(' ', '% ', 1)} and specificity "
        f"{given('specificity', 100, 0).replace(' ', '% ', 1)}."
    )


def _agreement(name: str, row: pd.Series) -> str:
    is_chance = row["kappa_low"] <= 0 or row["kappa"] <= 0
    return (
        f"{'The quadrant' if name == FOUR_GROUPS else name} agrees with the clinical diagnosis in "
        f"{row['agree']:,.0f} of {row['n']:,.0f} patients, or {percent(row['share'], 1)}"
        + (f" (paper: {row['paper']:.1%})" if pd.notna(row.get("paper")) else "")
        + f". Kappa is {with_interval(*row[['kappa', 'kappa_low', 'kappa_high']])}"
        + (", which is not clearly better than chance." if is_chance else ".")
    )


def score_methods(model: DoubleDichotomy) -> str:
    first = next(iter(model.axes_.values()))
    said = ["Severity scores were based on Caprihan et al. (2021)."]
    said += [_one_score(name, score) for name, score in model.axes_.items()]
    if adjusted := listing([*first.covariates, *filter(None, [first.site])]):
        said.append(f"Markers were adjusted for {adjusted} by linear regression in the controls.")
    shares = {"within": 1 - first.contamination, "one_sided": 1 - first.contamination / 2}
    return " ".join(said) + (
        f" {_VARIANTS[first.variant].format(**shares)} Distances were mapped to scores from 0 to 1 "
        f"by {_CURVES[first.mapping]} scaled to the patients, with the threshold at 0.5. Scores "
        "above 0.5 were positive. A missing value gave a missing score."
    )


def _one_score(name: str, score: SeverityScore) -> str:
    markers = []
    for marker, direction in (score.markers or {}).items():
        steps = [f"{'higher' if direction > 0 else 'lower'} is worse"]
        if marker in (head_size := score.head_size or {}):
            steps.append(f"scaled to the controls' mean {head_size[marker]}")
        if marker in score.log_:
            steps.append("log10" if marker in score.log else "log10, chosen by likelihood")
        markers.append(f"{marker} ({', '.join(steps)})")
    return (
        f"The {PATHWAYS[name]} score ({name}) used {listing(markers, 20)}, with "
        f"{count(score.n_controls_, 'control')} and {count(score.n_patients_, 'patient')}."
    )
