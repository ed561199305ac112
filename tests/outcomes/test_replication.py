import pandas as pd
import pytest

from benchmarks.designs import CLEAR_SUBTYPES, NO_SUBTYPE, routes
from dementia_kit import (
    Adjusted,
    Adjustment,
    InputError,
    MultiLayerClustering,
    SubtypeAndStage,
    load_model,
    replicate,
)
from dementia_kit.outcomes.replication import groups_of
from dementia_kit.outcomes.terms import CannotAnswer

QUICK = {"n_nulls": 19}


def clustering(design):
    return MultiLayerClustering(design.layers, variant="refined", n_jobs=1)


@pytest.fixture(scope="module")
def frontal():
    """A model, the name of its frontotemporal cluster, and a second cohort with its truth."""
    design = CLEAR_SUBTYPES["among_cases"](0, 700)
    model = clustering(design).fit(design.table[:350])
    name = groups_of(model, design.table)[design.truth == 0].mode()[0]
    return model, name, design.table[350:], design.truth[350:]


def test_a_subtype_replicates_also_from_a_saved_model(frontal, tmp_path):
    model, name, second, truth = frontal
    model.save(tmp_path / "m.json")
    found = replicate(load_model(tmp_path / "m.json"), second, **QUICK)
    assert found.loc[name, "replicated"]
    assert found.loc[name, "share"] == pytest.approx((truth == 0).mean(), abs=0.02)
    assert found.loc[name, "overlap"] > 0.8 > 0.2 > found.loc[name, "chance_overlap"]


def test_it_does_not_in_a_cohort_that_shares_only_the_severity(frontal):
    model, name, second, truth = frontal
    assert not replicate(model, second[truth != 0], **QUICK).loc[name, "replicated"]


def test_another_profile_is_not_taken_for_it(frontal, monkeypatch):
    model, name, second, _ = frontal
    monkeypatch.setattr(model, "profiles_", -model.profiles_)
    assert replicate(model, second, **QUICK).loc[name, "verdict"].endswith("another profile")


def test_cases_and_controls_are_only_bands_of_severity():
    design = NO_SUBTYPE["case_control"](0, 600)
    model = MultiLayerClustering(design.layers, n_rules=2000, rule_width=0.4, n_jobs=1)
    found = replicate(model.fit(design.table[:300]), design.table[300:], **QUICK)
    assert not found["replicated"].any()
    assert "not replicated: only a band of severity" in set(found["verdict"])


def test_a_model_without_clusters_gives_no_rows():
    design = NO_SUBTYPE["memory_clinic"](0, 200)
    found = replicate(clustering(design).fit(design.table[:100]), design.table[100:])
    assert found["replicated"].tolist() == []


def test_a_new_site_is_adjusted_on_its_own_controls():
    design = CLEAR_SUBTYPES["among_cases"](1, 700)
    table, controls = design.table.assign(site=["a", "b"] * 350), design.is_control
    model = Adjusted(Adjustment(list(design.directions), site="site"), clustering(design))
    model.fit(table[:350], controls[:350])
    name = groups_of(model, table)[design.truth == 0].mode()[0]
    second = table[350:].assign(site="new").eval("frontal_ml = frontal_ml + 40")
    found = replicate(model, second, controls, **QUICK).loc[name]
    assert found["replicated"] and found["overlap"] > 0.8


@pytest.mark.parametrize("has_controls", [True, False])
def test_routes_replicate_and_one_route_lacks_the_others(has_controls):
    design, single = routes(0, 800, n_routes=2), routes(0, 400, n_routes=1)
    model = SubtypeAndStage(design.directions, 2, n_starts=5, n_steps=500, n_jobs=1)
    model.fit(design.table[:400], design.is_control[:400])
    controls = design.is_control if has_controls else None
    assert replicate(model, design.table[400:], controls, **QUICK)["replicated"].all()
    absent = groups_of(model, design.table)[design.truth == 1].mode()[0]
    controls = single.is_control if has_controls else None
    assert not replicate(model, single.table, controls, **QUICK).loc[absent, "replicated"]


def test_a_column_that_the_second_cohort_lacks_does_not_stop_it(frontal):
    model, name, second, _ = frontal
    assert replicate(model, second.assign(csf_abeta42=float("nan")), **QUICK).loc[
        name, "replicated"
    ]


def test_what_cannot_be_replicated_is_refused(frontal):
    model, _, second, _ = frontal
    with pytest.raises(CannotAnswer, match="needs 25 people"):
        replicate(model, second[:20])
    with pytest.raises(InputError, match="hippocampus_mm3"):
        replicate(model, second.eval("hippocampus_mm3 = hippocampus_mm3 / 1000"))
    with pytest.raises(InputError, match="n_nulls"):
        replicate(model, second, n_nulls=5)
    with pytest.raises(InputError, match="Only a fitted"):
        replicate(MultiLayerClustering(), pd.DataFrame())
