"""From a study's settings to its severity scores."""

import pandas as pd

from dementia_kit.dichotomy.quadrants import SCORE_NAMES
from dementia_kit.dichotomy.severity import FEWEST_CONTROLS, SeverityScore
from dementia_kit.errors import InputError
from dementia_kit.reading.names import fold, match_names
from dementia_kit.report.wording import listing
from dementia_kit.stats.columns import is_known, numbers
from dementia_kit.study.study import Study


def study_scores(study: Study, n_resamples: int = 0) -> dict[str, SeverityScore]:
    """An unfitted `SeverityScore` for each axis that the study has markers for.

    The scores adjust for `adjust_for` and `site_column` themselves: fit them on `study.table`.

    Parameters
    ----------
    study : from `open_study`.
    n_resamples : refits on resampled controls, for each person's interval.

    Examples
    --------
    >>> from dementia_kit import DoubleDichotomy, open_study
    >>> study = open_study(example="unm")
    >>> DoubleDichotomy(**study_scores(study)).fit(study.table, study.is_control).groups_
    ['cLA', 'cAD', 'cSIVD', 'cMX']
    """
    axes = {axis: given for axis in SCORE_NAMES if (given := getattr(study, f"{axis}_markers"))}
    if not axes:
        raise InputError(
            "Set `vascular_markers`, `alzheimer_markers` or both, as in {pTau: 1, Abeta42: -1}. "
            "`dementia-kit init DIR --data FILE` writes a study file to fill in."
        )
    if study.is_control is None:
        raise InputError("Set `control_label` to the label of your controls, such as Control.")
    if bool(study.head_size_column) != bool(study.head_size_markers):
        raise InputError("Set both `head_size_column` and `head_size_markers`, or neither.")
    if study.diagnosis_groups and study.diagnosis is None:
        raise InputError("`diagnosis_groups` needs `diagnosis_column`.")
    names = [name for markers in axes.values() for name in markers]
    logged, scaled = (_among(names, study, which) for which in ("log_markers", "head_size_markers"))
    scores, is_reproduction = {}, study.is_example and study.example == "unm"
    for axis, markers in axes.items():
        scores[axis] = SeverityScore(
            markers,
            study.contamination,
            variant=study.variant or ("paper" if is_reproduction else "refined"),
            mapping=study.mapping,
            log=[name for name in markers if name in logged],
            head_size={name: study.head_size_column for name in markers if name in scaled},
            covariates=study.adjust_for or [],
            site=study.site_column,
            n_resamples=n_resamples,
            random_state=study.seed,
            scheduler=study.scheduler,
        )
        if not is_known(study.table, needed := scores[axis].input_columns())[
            ~study.is_control
        ].any():
            raise InputError(
                f"No patient has all of {listing(needed)}, so there is nobody to score."
            )
    return scores


def cognitive_tests(study: Study) -> pd.DataFrame:
    """The executive and memory tests, as Z-scores on the controls if enough of those have them.

    `.attrs["titles"]` names each with its unit.

    Parameters
    ----------
    study : from `open_study`, with controls.

    Examples
    --------
    >>> from dementia_kit import open_study
    >>> cognitive_tests(open_study(example="unm")).attrs["titles"]["Memory"]
    'Memory (Z-score)'
    """
    names = list(filter(None, [study.executive_column, study.memory_column]))
    if len(set(names)) < len(names):
        raise InputError("`memory_column` and `executive_column` are the same. Set only one.")
    tests, titles = pd.DataFrame(index=study.table.index), {}
    for name in names:
        column = study.table[name]
        is_ordered = isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered
        tests[name] = (
            column.cat.codes.where(column.notna())
            if is_ordered
            else numbers(study.table, [name])[:, 0]
        )
        controls, titles[name] = tests[name][study.is_control], study.label(name)
        if controls.count() >= FEWEST_CONTROLS and controls.nunique() > 1:
            tests[name] = (tests[name] - controls.mean()) / controls.std()
            titles[name] = f"{study.label(name, unit=False)} (Z-score)"
    tests.attrs["titles"] = titles
    return tests


def _among(markers: list[str], study: Study, setting: str) -> list[str]:
    """The markers that a setting names. A cohort's usual settings may name others too."""
    named = getattr(study, setting) or []
    if setting in study.chosen:
        return match_names("marker", named, markers)
    return [name for name in markers if fold(name) in map(fold, named)]
