import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from benchmarks.designs import routes
from dementia_kit import InputError, SubtypeAndStage, load_model
from dementia_kit.cohorts.simulated_visits import VISITS_SETTINGS, draw_visits
from dementia_kit.staging.mixture import People

MARKERS = VISITS_SETTINGS["stage_markers"]
QUICK = {"n_starts": 4, "n_steps": 300, "n_jobs": 1, "show_progress": False}


@cache
def cohort(n=450, n_routes=3):
    visits, truth = draw_visits(0, n=n, n_routes=n_routes)
    table = visits[visits["years"] == 0]
    return table, table["Diagnosis"] == "CN", truth


def fitted(table=None, markers=MARKERS, **settings):
    table = cohort()[0] if table is None else table
    return SubtypeAndStage(markers, **QUICK | settings).fit(table, table["Diagnosis"] == "CN")


@pytest.fixture(scope="module")
def model():
    return fitted()


def test_three_routes_are_found_with_their_people_and_stages(model):
    table, _, truth = cohort()
    people, is_mid = model.score_people(table), truth["severity"].between(0.3, 0.7)
    assert model.n_subtypes_ == 3
    assert adjusted_rand_score(truth["route"][is_mid], people["subtype"][is_mid].fillna(0)) > 0.9
    assert people["expected_stage"].corr(truth["severity"]) > 0.9
    assert (people["status"][truth["severity"] == 0] == "too early").mean() > 0.85
    assert model.shares_.is_monotonic_decreasing


def test_every_table_numbers_the_subtypes_alike(model):
    table, _, truth = cohort()
    vascular = model.predict(table)[truth["route"] == "vascular"].mode()[0]
    assert model.events_.loc[("WMH", 1)].idxmin() == vascular
    assert model.courses_["WMH"].groupby("subtype").mean().idxmax() == vascular
    assert model.profiles_["WMH"].idxmax() == str(vascular)
    drawn = model.positions_ @ model.positions_.columns
    assert drawn.xs(("WMH", 1), level=[1, 2]).idxmin() == vascular
    np.testing.assert_allclose(model.positions_.groupby("subtype").sum(), 1)


def test_one_route_is_called_one():
    table, _, truth = cohort(n_routes=1)
    model = fitted(table, max_subtypes=3)
    assert model.n_subtypes_ == 1
    assert not model.evidence_["supported"].any()
    assert model.score_people(table)["expected_stage"].corr(truth["severity"]) > 0.9


def test_a_spare_route_that_copies_another_one_in_each_fold_is_no_subtype():
    design = routes(11)
    model = SubtypeAndStage(design.directions, **QUICK).fit(design.table, design.is_control)
    assert model.n_subtypes_ == 3


def test_the_step_in_a_coarse_rating_is_no_subtype():
    table, _, truth = cohort(n_routes=1)
    rating = truth["severity"] + np.random.default_rng(0).normal(0, 0.3, len(table)) > 0.6
    model = fitted(table.assign(Falls=1 * rating), MARKERS | {"Falls": 1}, max_subtypes=2)
    assert model.n_subtypes_ == 1


def test_row_order_and_threads_change_nothing():
    table = cohort(200)[0]
    first = fitted(table, max_subtypes=2)
    second = fitted(table.sample(frac=1, random_state=1), max_subtypes=2, n_jobs=3)
    assert first.log_likelihood_ == second.log_likelihood_
    assert first.evidence_.equals(second.evidence_)
    assert first.score_people(table).equals(second.score_people(table))


def test_dask_gives_the_local_evidence():
    distributed = pytest.importorskip("distributed")
    table = cohort(200)[0]
    options = dict.fromkeys(["dashboard_address", "worker_dashboard_address"], "127.0.0.1:0")
    options["host"] = "127.0.0.1"
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        remote = fitted(table, max_subtypes=2, scheduler=cluster.scheduler_address)
    assert remote.evidence_.equals(fitted(table, max_subtypes=2).evidence_)


def test_a_large_cohort_is_searched_in_part_and_finished_in_full(monkeypatch):
    table = cohort(1500)[0]
    whole = fitted(table, n_subtypes=3)
    monkeypatch.setattr("dementia_kit.staging.estimator.MOST_PATIENTS", 250)
    assert fitted(table, n_subtypes=3).log_likelihood_ > whole.log_likelihood_ - 40


def test_one_person_alone_gets_their_result_in_the_cohort(model):
    table = cohort()[0]
    pd.testing.assert_frame_equal(model.score_people(table[7:8]), model.score_people(table)[7:8])
    assert model.score_people(table[:0]).empty


def test_people_who_cannot_be_subtyped_are_told_why(model):
    z = pd.DataFrame(np.repeat([[0.0], [4], [np.nan], [np.nan]], 10, axis=1), columns=list(MARKERS))
    z.loc[3, "Memory"] = 2
    people = model.score_people(z * model.scale_.steps + model.scale_.centres)
    assert people["status"].tolist() == ["too early", "too late", *["too few markers"] * 2]
    assert people["subtype"].isna().all()
    assert people["stage"].isna().tolist() == [False, False, True, False]
    assert people["stage"][0] == 0
    assert people["stage"][1] > 0.8 * model.n_stages_


def test_an_extreme_control_and_an_extreme_patient_do_not_move_the_rest(model):
    table, is_control, _ = cohort()
    spoilt = table.copy()
    spoilt.loc[[is_control.idxmax(), is_control.idxmin()], "WMH"] = 300
    same = fitted(spoilt, n_subtypes=3).predict(table).fillna(0), model.predict(table).fillna(0)
    assert adjusted_rand_score(*same) > 0.9


def test_ordered_labels_count_as_their_ranks(tmp_path):
    table, labels = cohort(200)[0], ["none", "mild", "moderate", "severe"]
    graded = table.assign(WMH=pd.cut(table["WMH"], [0, 5, 8, 12, 99], labels=labels))
    ranked = graded.assign(WMH=graded["WMH"].cat.codes.replace(-1, np.nan))
    fitted(graded, n_subtypes=2).save(tmp_path / "m.json")
    loaded, as_text = load_model(tmp_path / "m.json"), graded.astype({"WMH": object})
    assert loaded.score_people(as_text).equals(fitted(ranked, n_subtypes=2).score_people(ranked))
    with pytest.raises(InputError, match="'grave', which the model does not know"):
        loaded.score_people(graded.assign(WMH="grave"))


@pytest.mark.parametrize("variant", ["refined", "paper"])
def test_a_saved_model_gives_the_same_results(variant, model, tmp_path):
    table = cohort()[0]
    model = (
        model if variant == "refined" else fitted(variant=variant, n_subtypes=1, ceiling={"WMH": 5})
    )
    model.save(tmp_path / "m.json")
    loaded = load_model(tmp_path / "m.json")
    assert loaded.score_people(table).equals(model.score_people(table))
    assert loaded.positions_.equals(model.positions_)
    np.testing.assert_array_equal(loaded.profiles_, model.profiles_)
    assert clone(loaded).variant == variant
    with pytest.raises(InputError, match="other units"):
        loaded.score_people(table.assign(Hippocampus=table["Hippocampus"] / 1000))


def noise(table):
    return np.random.default_rng(0).normal(50, 5, len(table))


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda t: t[(t.Diagnosis != "CN") | (t.index < 12)], {}, "Too few controls have"),
        (lambda t: t[t.Diagnosis == "CN"], {}, "Too few patients have"),
        (lambda t: t.assign(WMH=noise(t)), {}, "never leave the normal range on 'WMH'"),
        (lambda t: t.assign(WMH=50 - t.WMH), {}, "better than normal on 'WMH'"),
        (lambda t: t.assign(WMH=t.WMH * (t.Diagnosis != "CN")), {}, "same value of 'WMH'"),
        (lambda t: t.assign(WMH=t.Sex.astype("category")), {}, "labels with no order"),
        (lambda t: t.assign(WMH=t.Sex), {}, "must hold numbers"),
        (lambda t: t.drop(columns="WMH"), {}, "no column called 'WMH'"),
        (None, {"markers": list(MARKERS)}, "Give each marker a direction"),
        (None, {"markers": {"WMH": 1}}, "2 to 60 markers"),
        (None, {"thresholds": (2, 1)}, "rising Z-scores"),
        (None, {"thresholds": ()}, "rising Z-scores"),
        (None, {"ceiling": 0.5}, "above the first threshold"),
        (None, {"ceiling": {"WHM": 4}}, "Did you mean 'WMH'"),
        (None, {"n_subtypes": 0}, "`n_subtypes` must be a whole number"),
        (None, {"variant": "sustain"}, "no variant"),
    ],
)
def test_bad_input_gets_a_clear_message(change, settings, message):
    with pytest.raises(InputError, match=message):
        fitted(change and change(cohort()[0]), **settings)


def test_raw_values_are_not_taken_for_z_scores():
    with pytest.raises(InputError, match="must be Z-scores already"):
        SubtypeAndStage(MARKERS).fit(cohort()[0], None)


@pytest.mark.parametrize("n_subtypes", [1, 2, 3])
def test_the_papers_variant_agrees_with_pysustain(outside_data, n_subtypes):
    table = pd.read_csv(outside_data / "stages" / "z_scores.csv")
    fits = json.loads((outside_data / "stages" / "expected.json").read_text())["fits"]
    markers, theirs = {f"m{number}": 1 for number in range(10)}, fits[n_subtypes - 1]
    settings = QUICK | {"ceiling": 5, "variant": "paper", "n_starts": 10, "n_steps": 10_000}
    model = SubtypeAndStage(markers, n_subtypes, **settings).fit(table, None)
    # Three subtypes have many tops within a quarter of a unit of one another.
    assert model.log_likelihood_ > theirs["log_likelihood"] - 0.25 * (n_subtypes == 3)
    same = model.mixture_.with_orders(np.array(theirs["orders"]), np.array(theirs["shares"]))
    people = People(table[list(markers)].to_numpy())
    assert same.log_likelihood(people) == pytest.approx(theirs["log_likelihood"], abs=1e-6)
    if n_subtypes == 3:
        ours = model.score_people(table)
        assert (ours["subtype"] == table["pysustain_subtype"] + 1).mean() > 0.97
        assert (abs(ours["stage"] - table["pysustain_stage"]) <= 1).mean() > 0.95
