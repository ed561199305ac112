import pandas as pd

from dementia_kit import DoubleDichotomy, SeverityScore, open_study
from dementia_kit.widgets.scores import patient_form


def test_shows_units_offers_ratings_and_places_nobody_far_outside():
    study = open_study(example="unm")
    grades = ["none", "mild", "severe"]
    table = study.table.assign(
        Fazekas=pd.cut(study.table["WMH"], [0, 2e3, 2e4, 1e6], labels=grades)
    )
    axes = [SeverityScore(it) for it in ({"Fazekas": 1}, {"pTau": 1}, {"Memory": -1})]
    model = DoubleDichotomy(*axes).fit(table, study.is_control)
    form = patient_form(model, table, study.is_control, simulated=True, label=study.label)
    rating, tau, _ = form.controls
    assert (list(rating.options), tau.description) == (grades, "pTau (pg/mL)")
    rating.value = "severe"
    assert "so is cSIVD CDS-" in form.text
    tau.value = "500"
    assert form.text == "pTau (pg/mL) is far outside the fitted cohort, so nobody is placed."
