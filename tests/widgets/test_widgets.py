import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ipywidgets.embed import dependency_state
from matplotlib.image import imread
from sklearn.base import clone

from dementia_kit import DoubleDichotomy, MultiLayerClustering, SeverityScore, merge_clusters
from dementia_kit.cohorts.bundled import published
from dementia_kit.cohorts.simulated_unm import draw_unm_table
from dementia_kit.course.toys import toy_clinic
from dementia_kit.multilayer.merging import labels_after
from dementia_kit.widgets.merges import _rows_in_merge_order, example_stepper, merge_stepper
from dementia_kit.widgets.rule_width import rule_width_slider
from dementia_kit.widgets.scores import contamination_slider, patient_form

VASCULAR = SeverityScore({"WMH": 1, "PSMD": 1}, log=["WMH"], head_size={"WMH": "ICV"})
ALZHEIMER = SeverityScore({"Amyloid ratio": -1, "pTau": 1})
DESIGNS = {
    "the paper's": DoubleDichotomy(VASCULAR, ALZHEIMER),
    "one marker": DoubleDichotomy(alzheimer=SeverityScore({"pTau": 1}, mapping="uniform")),
    "adjusted": DoubleDichotomy(
        SeverityScore({"WMH": 1, "PSMD": 1, "Memory": -1}, 0.125, covariates=["Age"], site="Sex")
    ),
}


def identified(table):
    return table.set_axis([f"MRN-{k}" for k in range(len(table))])


@pytest.fixture(scope="module")
def clinic():
    table = identified(draw_unm_table(1))
    return table, table["Diagnosis"] == "HC"


@pytest.fixture(scope="module")
def clustered():
    table = identified(toy_clinic().drop(columns="Kind"))
    return MultiLayerClustering(n_rules=1000, show_progress=False).fit(table), table


def test_the_stepper_walks_through_table_1_and_leaves_no_trace():
    stepper = example_stepper(
        {"EST": published("gamberger_rule_counts").set_index("example") / 140}
    )
    [slider], end = stepper.controls, bytes(stepper.picture.value)
    assert "ex1, ex3 and ex4" in stepper.text and "merging stops" in stepper.text
    slider.value = 1
    assert "ex2 and ex5, with a DIFF of 0.947" in stepper.text and "4 people alone" in stepper.text
    assert "stops" not in stepper.text and stepper.picture.value != end
    slider.value = 3
    assert stepper.picture.value == end


def test_the_stepper_takes_a_result_with_no_merge():
    apart = pd.DataFrame(np.eye(4), index=list("abcd"))
    assert "merging stops" in example_stepper({"EST": apart}).text


@given(st.integers(0, 1000), st.integers(3, 25))
def test_every_cluster_at_every_step_is_one_box(seed, n_people):
    covers = np.random.default_rng(seed).random((n_people, 6)) < 0.4
    merges = merge_clusters([covers @ (covers.T / 6)]).merges
    rows = _rows_in_merge_order(merges, n_people)
    assert sorted(rows) == list(range(n_people))
    for step in range(len(merges) + 1):
        labels = labels_after(merges.iloc[:step], n_people)[rows]
        assert all((np.diff(np.flatnonzero(labels == k)) == 1).all() for k in set(labels) - {-1})


@pytest.mark.parametrize("pair", [(), ("Memory", "Speed")])
def test_the_rule_width_slider_gives_what_a_refit_gives(clustered, pair):
    model, table = clustered
    slider = rule_width_slider(model, table, pair, simulated=True)
    for width in (0.04, 0.4):
        slider.controls[0].value = width
        labels = clone(model).set_params(rule_width=width).fit(table).labels_
        assert f"give {labels.max() + 1} clusters and leave {sum(labels < 0)} of" in slider.text
    assert model.rule_width is None


@pytest.mark.parametrize("design", DESIGNS)
def test_the_contamination_slider_gives_what_a_refit_gives(clinic, design):
    table, is_control = clinic
    model = clone(DESIGNS[design]).fit(table, is_control)
    slider = contamination_slider(model, table, is_control, simulated=True)
    settings = [name for name in model.get_params() if name.endswith("contamination")]
    for share in (0.01, 0.3, 0.5):
        slider.controls[0].value = share
        refit = clone(model).set_params(**dict.fromkeys(settings, share)).fit(table, is_control)
        for group, size in refit.predict(table[~is_control]).value_counts().items():
            assert f" {size} {group}" in slider.text


@pytest.mark.parametrize("design", DESIGNS)
def test_a_typed_patient_gets_the_models_scores(clinic, design):
    table, is_control = clinic
    model = clone(DESIGNS[design]).fit(table, is_control)
    form = patient_form(model, table, is_control, simulated=True)
    patient = table[table["Diagnosis"] == "MX"].dropna().head(1)
    for box in form.controls:
        box.value = str(patient[box.description].item())
    for name, score in model.transform(patient).iloc[0].items():
        assert f"{name} {score:.2f}" in form.text
    assert f"so is {model.predict(patient).item()}." in form.text


@pytest.mark.parametrize(
    ("typed", "reply"),
    [
        (" ", "so no group"),
        ("1,250", "no comma"),
        ("-5", "cannot be a measurement"),
        ("0.002", "other units"),
        ("inf", "infinite"),
        ("<b>9", "is no value for WMH"),
    ],
)
def test_a_missing_or_mistyped_marker_gives_no_group(clinic, typed, reply):
    form = patient_form(clone(DESIGNS["the paper's"]).fit(*clinic), *clinic, simulated=False)
    form.controls[0].value = typed
    assert reply in form.text and "so is" not in form.text
    assert "<b>" not in json.dumps(form.children[-1].value) + form._repr_mimebundle_()["text/html"]


@pytest.mark.parametrize("simulated", [True, False])
def test_a_widget_sends_a_labelled_still_and_no_row(clinic, clustered, simulated):
    model = clone(DESIGNS["the paper's"]).fit(*clinic)
    widgets = [
        make(model, *clinic, simulated=simulated) for make in (contamination_slider, patient_form)
    ]
    widgets += [
        make(*clustered, simulated=simulated) for make in (merge_stepper, rule_width_slider)
    ]
    for widget in widgets:
        still = widget._repr_mimebundle_()["text/html"]
        assert "<img" in still and ("Simulated data." in still) == simulated
        corner = imread(io.BytesIO(widget.picture.value))[:20, -150:, :3]
        assert (np.abs(corner - [213 / 255, 94 / 255, 0]).sum(axis=2) < 0.05).any() == simulated
        state = json.dumps([model["state"] for model in dependency_state(widget).values()])
        assert "MRN" not in state and len(state) < 4000  # no room for a column
