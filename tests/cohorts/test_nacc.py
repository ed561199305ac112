"""Every row here is made up. The file follows NACC's documentation."""

import numpy as np
import pandas as pd
import pytest

from dementia_kit import InputError, open_study


@pytest.fixture
def investigator(write):
    first = pd.DataFrame(
        {
            "NACCID": [f"NACC{number:06}" for number in range(12)],
            "NACCADC": [186, 289] * 6,
            "NACCFDYS": 0,
            "NACCAGE": [88, 95, *range(70, 80)],
            "SEX": [1, 2] * 6,
            "NACCUDSD": [1, 3, 4] * 4,
            "NACCDIED": [0, 1] * 6,
            "NACCMMSE": [88, 95, -4, *range(21, 30)],
            "NACCMOCA": -4,
            "TRAILA": [88, 95, 996, *range(30, 39)],
            "BILLS": [8, 9, *[0, 1, 2, 3, 0] * 2],
            "CDRSUM": [0, 0.5, 4] * 4,
            "HEIGHT": [88.8, -4, *np.arange(60, 65, 0.5)],
            "DRUG1": "ASPIRIN",
        }
    )
    later = first.assign(NACCFDYS=731, NACCUDSD=4, NACCMMSE=20)
    return str(write(pd.concat([later, first]).to_csv(index=False), "investigator_nacc70.csv"))


def test_codes_go_by_column_and_the_first_visit_is_the_baseline(investigator):
    study = open_study(data=investigator)
    np.testing.assert_equal(
        study.table[["NACCAGE", "NACCMMSE", "TRAILA", "BILLS"]][:3].to_numpy(),
        [[88, np.nan, 88, np.nan], [95, np.nan, 95, np.nan], [70, np.nan, np.nan, 0]],
    )
    assert list(study.diagnosis[:3]) == ["Normal", "MCI", "Dementia"]
    assert list(study.visits["years"][:2]) == pytest.approx([0, 731 / 365.25])
    assert study.layers == {"cognition": ["NACCMMSE", "TRAILA"], "daily life": ["CDRSUM", "BILLS"]}
    assert (study.cohort.study, study.is_control.sum(), study.event_label) == (
        "NACC",
        4,
        "Dementia",
    )


def test_other_columns_are_read_when_named_and_their_codes_are_asked_about(investigator):
    assert "HEIGHT" not in open_study(data=investigator).table
    with pytest.raises(InputError, match=r"'HEIGHT' holds 88\.8"):
        open_study(data=investigator, covariates=["HEIGHT"])
    study = open_study(data=investigator, covariates=["HEIGHT"], missing_codes={"HEIGHT": [88.8]})
    assert study.table["HEIGHT"].count() == 10
