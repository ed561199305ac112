"""The sentences of the double dichotomy's report, each computed from the results."""

import pandas as pd
from scipy import stats

from dementia_kit.dichotomy.agreement import FOUR_GROUPS, agreement_table
from dementia_kit.dichotomy.quadrants import DoubleDichotomy
from dementia_kit.dichotomy.severity import CUT_OFF, SeverityScore
from dementia_kit.exhibits.dichotomy.inputs import CONTROLS, PATHWAYS, Study
from dementia_kit.exhibits.dichotomy.marks import MOST_POINTS
from dementia_kit.exhibits.dichotomy.tables import published_rates, with_interval
from dementia_kit.report.wording import count, listing, number, p_value, percent

NO_DIAGNOSES = (
    "No patient's diagnosis is given as one of the paper's groups, so agreement is not measured. "
    "To measure it, set diagnosis_column, and use diagnosis_groups to say which of your labels "
    "mean LA, AD, SIVD and MX."
)
_FEW_CONTROLS, _STRONG_SKEW = 30, 2
_MAPPINGS = {
    "erf": "an error function, scaled on each side so that a tenth of the patients score below "
    "0.1 and a tenth above 0.9",
    "linear": "two straight lines, scaled so that a tenth of the patients score below 0.1 and a "
    "tenth above 0.9",
    "uniform": "a curve that spreads the patients on each side evenly",
}


def who_is_who(study: Study) -> str:
    sizes = study.label.value_counts(sort=False)
    groups = sizes.drop(CONTROLS)
    detail = f": {listing(f'{name} ({n:,})' for name, n in groups.items())}" * (len(groups) > 1)
    return (
        f"There are {count(sizes[CONTROLS], 'control')}. Everyone else counts as a patient, which "
        f"makes {groups.sum():,}{detail}."
    )


def warnings(model: DoubleDichotomy, study: Study) -> list[str]:
    """What the fit decided for itself, and signs that a setting is wrong."""
    found = []
    for name, score in model.axes_.items():
        found += [f"{name}: {note}" for note in score.notes_]
        if score.n_controls_ < _FEW_CONTROLS:
            found.append(f"{name} rests on only {score.n_controls_} controls, so it is imprecise.")
        for marker, z in score.z_scores(study.table).items():
            worse = z * (score.markers or {})[str(marker)]
            controls, patients = worse[study.is_control].dropna(), worse[~study.is_control].dropna()
            if (
                len(patients)
                and stats.mannwhitneyu(patients, controls, alternative="less")[1] < 0.005
            ):
                found.append(
                    f"By the direction given for {marker}, the patients are healthier than the "
                    "controls. Check it: 1 means that higher is worse, and -1 that lower is worse."
                )
            can_log = marker not in score.log and study.table[marker].min() >= 0
            if can_log and z[study.is_control].skew() > _STRONG_SKEW:
                found.append(
                    f"{marker} is strongly skewed among the controls, whom the method expects to "
                    "form an ellipse. Check for faulty values, or add it to log_markers."
                )
    return found


def thresholds(model: DoubleDichotomy, study: Study) -> str:
    return " ".join(
        f"For {name} the threshold is {number(score.threshold_)}, which makes "
        f"{(score.predict(study.table[study.is_control]) == 1).sum():,} of the "
        f"{score.n_controls_:,} controls positive."
        for name, score in model.axes_.items()
    )


def drawing_notes(scores: dict[str, SeverityScore], study: Study) -> str:
    """For a caption: where a picture shows less than the score uses."""
    notes = ""
    if any(len(score.markers or {}) > 2 for score in scores.values()):
        notes += (
            " Only a score's first two markers are drawn. Any shading holds the others at the "
            "controls' mean, so a person's own score can differ from it."
        )
    return notes + thinning_note(len(study.table))


def thinning_note(n_people: int) -> str:
    note = f" A panel shows at most {MOST_POINTS:,} people, taken evenly."
    return note if n_people > MOST_POINTS else ""


def among_simulations(rates: pd.DataFrame) -> str:
    sentences = []
    for name, shares in rates.items():
        paper = published_rates()[str(name), "all"]
        low, middle, high = 100 * shares.quantile([0.025, 0.5, 0.975])
        sentences.append(
            f"For {name}, the median is {middle:.1f}% (central 95%: {low:.1f} to {high:.1f}), and "
            f"{(100 * shares >= paper - 0.051).sum():,} of the {len(rates):,} cohorts reach the "
            f"published {paper:.1f}%."
        )
    return " ".join(sentences)


def beyond_simulations(rates: pd.DataFrame) -> str:
    """Names the published rates that lie outside the central 95% of the simulated ones."""
    outside = [
        name
        for name, shares in rates.items()
        if not shares.quantile(0.025)
        <= published_rates()[str(name), "all"] / 100
        <= shares.quantile(0.975)
    ]
    if not outside:
        return ""
    return (
        f"The published agreement for {listing(outside)} lies outside the central 95% of "
        f"{len(rates):,} simulated cohorts, so Table 2's means and spreads do not account for it. "
        "That shows a limit of the stand-in, not an error in the paper."
    )


def findings(
    people: pd.DataFrame, certainty: pd.DataFrame, sweep: pd.DataFrame, study: Study
) -> list[str]:
    """`people` holds the patients' results; the other two are the report's tables."""
    sizes = people["group"].value_counts(sort=False)
    groups = listing(f"{n:,} {name}" for name, n in sizes.items())
    found = [f"The biomarkers place {count(sizes.sum(), 'patient')}: {groups}."]
    if unplaced := len(people) - sizes.sum():
        found[0] += f" Missing values leave {unplaced:,} without a group."
    found += [_against_controls(name, people, study) for name in certainty.index]
    if study.has_diagnoses:
        rates = agreement_table(people, study.diagnosis).query("n > 0")
        found += [_agreement(str(name), row) for name, row in rates.iterrows()]
    if len(unsure := certainty.filter(like="resamples").columns):
        moved = [
            f"{row[unsure[0]]:,} of {row['Patients']:,} on {n}" for n, row in certainty.iterrows()
        ]
        found.append(
            "When the controls are resampled, the number of patients who change side in over 5% "
            f"of draws is {listing(moved)}."
        )
    steady = sweep.apply(lambda moved: moved == people["group"]).all(axis=1)
    found.append(
        f"At every contamination tried, from {sweep.columns.min():g} to {sweep.columns.max():g}, "
        f"{steady.sum():,} of the {sizes.sum():,} placed patients keep their group."
    )
    return found


def _against_controls(name: str, people: pd.DataFrame, study: Study) -> str:
    scores = people[name].dropna()
    positive, expected = int((scores > CUT_OFF).sum()), study.settings.contamination
    sentence = (
        f"{name}, the {PATHWAYS[name]} score, is positive in {positive:,} of {len(scores):,} "
        f"patients ({percent(positive / len(scores))})."
    )
    if stats.binomtest(positive, len(scores), expected, alternative="greater").pvalue >= 0.05:
        sentence += (
            f" That is not clearly more than the {percent(expected)} of controls who lie beyond "
            "the threshold in some direction, so it is no evidence of this pathology in the cohort."
        )
    return sentence


def _agreement(name: str, row: pd.Series) -> str:
    subject = "The quadrant" if name == FOUR_GROUPS else name
    kappa = with_interval(*row[["kappa", "kappa_low", "kappa_high"]])
    verdict = ", which is not clearly better than chance" * bool(
        row["kappa_low"] <= 0 or row["kappa"] <= 0
    )
    return (
        f"{subject} agrees with the clinical diagnosis in {row['agree']:,.0f} of {row['n']:,.0f} "
        f"patients, or {percent(row['share'], 1)} (paper: {published_rates()[name, 'all']:.1f}%)."
        + f" Kappa is {kappa}{verdict}."
        * pd.notna(row["kappa"])
    )


def on_the_open_cohort(scores: pd.Series, is_impaired: pd.Series) -> str:
    impaired, controls = scores[is_impaired], scores[~is_impaired]
    wins, p = stats.mannwhitneyu(impaired, controls)
    return (
        f"ADS is positive in {(impaired > CUT_OFF).sum()} of the {len(impaired)} impaired people "
        f"({percent((impaired > CUT_OFF).mean())}) and in {(controls > CUT_OFF).sum()} of the "
        f"{len(controls)} controls ({percent((controls > CUT_OFF).mean())}). An impaired person "
        f"outscores a control in {percent(wins / len(impaired) / len(controls))} of pairs "
        f"(Mann–Whitney {p_value(p)})."
    )


def score_methods(model: DoubleDichotomy) -> str:
    first = next(iter(model.axes_.values()))
    text = "Severity scores were computed by the method of Caprihan et al. (2021). "
    text += " ".join(_one_score(name, score) for name, score in model.axes_.items())
    if adjusted := [*first.covariates, *filter(None, [first.site])]:
        text += (
            f" Markers were adjusted for {listing(adjusted)} by linear regression in the controls."
        )
    return text + (
        " Markers were converted to Z-scores on the controls, whose centre and covariance were "
        "estimated by the reweighted minimum covariance determinant. Each person's Mahalanobis "
        "distance was given a sign according to the markers' directions. The threshold was the "
        f"{1 - first.contamination:g} quantile of the controls' unsigned distances. Distances were "
        f"mapped to scores from 0 to 1, with the threshold at 0.5, by {_MAPPINGS[first.mapping]}. "
        "Scores above 0.5 were positive. A missing value gave a missing score."
    )


def methods(model: DoubleDichotomy, study: Study) -> str:
    text = score_methods(model)
    if len(model.axes_) == 2:
        text += " The two scores defined four groups: cLA, cAD, cSIVD and cMX."
    if study.has_diagnoses:
        text += (
            " Agreement with the clinical diagnosis is given with Wilson's 95% interval, and "
            "Cohen's kappa with its large-sample interval."
        )
    if n_resamples := next(iter(model.axes_.values())).n_resamples:
        text += (
            " Each person's 95% interval and group probabilities come from refitting on "
            f"{n_resamples:,} bootstrap resamples of the controls."
        )
    return text


def _one_score(name: str, score: SeverityScore) -> str:
    markers = []
    for marker, direction in (score.markers or {}).items():
        steps = [f"{'higher' if direction > 0 else 'lower'} is worse"]
        if marker in (head_size := score.head_size or {}):
            steps.append(f"scaled to the controls' mean {head_size[marker]}")
        markers.append(f"{marker} ({', '.join(steps + ['log10'] * (marker in score.log))})")
    return (
        f"The {PATHWAYS[name]} score ({name}) used {listing(markers, 20)}, with "
        f"{count(score.n_controls_, 'control')} and {count(score.n_patients_, 'patient')}."
    )
