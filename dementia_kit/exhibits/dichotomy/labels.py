"""What each person is called in tables and figures, and which scores their diagnosis predicts."""

import pandas as pd

from dementia_kit.dichotomy.quadrants import DIAGNOSES
from dementia_kit.reading.names import match_names
from dementia_kit.report.privacy import OTHER, pool_rare
from dementia_kit.study.study import Study

CONTROLS = "Controls"
_MOST_LABELS = 6  # with "Other" and "No diagnosis", one for each colour


def study_labels(study: Study) -> tuple[pd.Series, pd.Series]:
    """Each person's label, and each patient's diagnosis as one of LA, AD, SIVD and MX.

    Rare labels are pooled, or missing if still too few to show. The diagnosis is missing for
    anyone whose label is not given as one of the four.

    Parameters
    ----------
    study : from `open_study`, with controls.

    Examples
    --------
    >>> from dementia_kit import open_study
    >>> label, diagnosis = study_labels(open_study(example="unm"))
    >>> list(label.cat.categories)
    ['Controls', 'LA', 'AD', 'SIVD', 'MX']
    """
    is_control, given = study.is_control, study.diagnosis
    if given is None or (given.name == study.control_column and given.nunique() <= 2):
        given = pd.Series("Patients", study.table.index, dtype="category")
    given = given.cat.rename_categories(str).mask(is_control)
    if groups := study.diagnosis_groups:
        own = match_names("diagnosis", groups, given.cat.categories)
        names = dict(zip(own, match_names("group", groups.values(), DIAGNOSES), strict=True))
    else:
        names = {it: it.upper() for it in given.dropna().unique() if it.upper() in DIAGNOSES}
        # "AD" beside MCI and the like is some other scheme of labels, not the paper's.
        names = names if len(names) > 1 else {}
    diagnosis = pool_rare(given.astype(object).map(names)).astype(object)
    diagnosis = diagnosis.where(diagnosis.isin(DIAGNOSES))

    taken = [CONTROLS, *diagnosis.dropna().unique()]
    others = given.cat.rename_categories(lambda it: f"{it} (other)" if it in taken else it)
    others = others.mask(diagnosis.notna())
    commonest = others.value_counts().index[: _MOST_LABELS + 1 - len(taken)]
    label = others.astype(object).where(others.isin(commonest) | others.isna(), OTHER)
    label = diagnosis.fillna(label).fillna("No diagnosis").mask(is_control, CONTROLS)
    order = dict.fromkeys([CONTROLS, *DIAGNOSES, *others.cat.categories, OTHER, "No diagnosis"])
    return pool_rare(label.astype(pd.CategoricalDtype(list(order)))), diagnosis
