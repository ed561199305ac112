import numpy as np

from dementia_kit import open_study
from dementia_kit.cohorts.simulated_visits import draw_visits


def test_the_example_opens_with_its_visits_and_is_marked():
    study = open_study(example="visits")
    assert study.cohort.simulated
    assert len(study.table) == 600
    assert study.visits.groupby(level=0).size().max() == 6
    assert set(study.visits["Diagnosis"]) == {"CN", "MCI", "Dementia"}
    assert study.is_control.groupby(study.site, observed=True).sum().min() > 20


def test_nobody_is_seen_after_death():
    visits = draw_visits(1)[0]
    assert (visits["Years to death"].notna() == visits["Died"]).all()
    assert not (visits["years"] >= visits["Years to death"]).any()


def test_the_routes_decline_at_their_own_pace_from_one_severity():
    visits, truth = draw_visits(0, n=5000)
    by_person = visits[visits.index.isin(truth.index[truth["severity"].between(0.3, 0.5)])]
    change = by_person.groupby("ID")[["MMSE", "years"]].agg(lambda it: np.diff(it).sum())
    totals = change.groupby(truth["route"]).sum()
    slopes = totals["MMSE"] / totals["years"]
    assert slopes.sort_values().index.tolist() == ["cortical", "limbic", "vascular"]
