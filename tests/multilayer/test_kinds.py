import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from benchmarks.designs import CLEAR_SUBTYPES, NO_SUBTYPE
from dementia_kit import MultiLayerClustering, assess_clusters
from dementia_kit.multilayer.evidence.kinds import explained

ATTRIBUTES = [f"x{k}" for k in range(12)]


def judge(table, labels, layers=None, **settings):
    """Kinds for these labels. "open" is set apart and nothing else, so resampling would decide."""
    layers = layers or {"all": ATTRIBUTES}
    model = MultiLayerClustering(layers, n_rules=100, n_jobs=1, show_progress=False).fit(table)
    model.labels_ = np.asarray(labels, int)
    clusters = assess_clusters(model, table, n_subsamples=0, n_nulls=0, **settings)
    is_open = clusters.eval("separation >= 1 and kind == 'none'") & clusters["follows"].isna()
    return clusters.assign(kind=clusters["kind"].mask(is_open, "open"))


def slope(seed, shift=0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(400, 1)) + rng.normal(size=(400, 12)) + shift
    return pd.DataFrame(values, columns=ATTRIBUTES)


GROUP = (np.arange(400) < 120).astype(int)
CONTRAST = np.outer(GROUP, np.resize([2.5, -2.5], 12))


@pytest.mark.parametrize("seed", range(3))
def test_cases_and_controls_are_the_diagnosis_again_or_else_stages(seed):
    design = NO_SUBTYPE["case_control"](seed)
    table, arms = design.table, design.is_control
    found = judge(table, arms, design.layers)
    assert (found["separation"] > 1).all()
    assert set(found["kind"]) == set(found["follows"]) == {"diagnosis"}
    unnamed = table.rename(columns={"diagnosis": "arm"})
    assert set(judge(unnamed, arms, design.layers)["kind"]) == {"stage"}
    for told in {"diagnosis": "arm"}, {"is_control": arms}:
        assert set(judge(unnamed, arms, design.layers, **told)["kind"]) == {"diagnosis"}


@pytest.mark.parametrize(("size", "kinds"), [(80, {"stage", "none"}), (130, {"stage"})])
def test_a_slice_of_the_cases_cannot_borrow_their_valley(size, kinds):
    design = NO_SUBTYPE["case_control"](0)
    table = design.table.drop(columns="diagnosis")
    is_slice = table["frontal_ml"].mask(design.is_control).rank() <= size
    [kind] = judge(table, is_slice - 1, design.layers)["kind"]
    assert kind in kinds


def test_the_middle_of_a_cascade_is_a_stage_though_valleys_lie_on_both_sides():
    rng = np.random.default_rng(0)
    severity = rng.uniform(0, 3, (400, 1))
    values = severity + 5 * (severity > np.resize([1, 2], 12)) + rng.normal(size=(400, 12))
    table, step = pd.DataFrame(values, columns=ATTRIBUTES), severity[:, 0].astype(int)
    found = judge(table, step)
    assert (found["separation"] > 1).all() and set(found["kind"]) == {"stage"}


def test_markers_that_switch_on_early_make_stages():
    rng = np.random.default_rng(0)
    severity = rng.normal(size=400)
    is_positive = rng.random(400) < special.expit(4 * severity + 1)
    table = pd.DataFrame(severity[:, None] + rng.normal(size=(400, 12)), columns=ATTRIBUTES)
    table.iloc[:, :4] = 6 * is_positive[:, None] + rng.normal(size=(400, 4))
    found = judge(table, is_positive)
    assert (found["separation"] > 1).all() and set(found["kind"]) == {"stage"}


@pytest.mark.parametrize("name", CLEAR_SUBTYPES)
def test_clear_subtypes_are_nothing_else(name):
    design = CLEAR_SUBTYPES[name](0)
    assert set(judge(design.table, design.truth, design.layers)["kind"]) == {"open"}


def test_two_opposite_subtypes_are_no_stages_though_they_are_the_main_axis():
    assert judge(slope(0, 2 * CONTRAST), GROUP)["kind"].tolist() == ["open"] * 2


@pytest.mark.parametrize(
    ("name", "kind"), [("Centre", "site"), ("assay plate", "site"), ("Sex", "none")]
)
def test_a_column_that_makes_the_groups_is_named(name, kind):
    found = judge(slope(0, CONTRAST).assign(**{name: GROUP}), GROUP)
    assert set(found["kind"]) == {kind} and set(found["follows"]) == {name}


def test_the_ill_people_of_one_site_follow_the_sites():
    is_ill = np.arange(400) % 2
    table = slope(0, CONTRAST + 6 * is_ill[:, None]).assign(clinic=GROUP)
    found = judge(table, 2 * GROUP + is_ill, site="clinic")
    assert set(found["kind"]) <= {"site", "stage"}
    assert "open" in set(judge(table, 2 * GROUP + is_ill)["kind"])


def test_a_group_at_one_site_is_no_subtype_and_one_scattered_over_many_may_be():
    is_member = np.arange(400) < 30
    table = slope(0, CONTRAST * is_member[:, None])
    for site, kind in (np.arange(400) // 150, "site"), (np.arange(400) % 57, "open"):
        assert judge(table.assign(site=site), is_member - 1)["kind"].tolist() == [kind]


@given(st.integers(0, 1000), st.integers(2, 9))
def test_the_share_explained_is_the_adjusted_r_squared_of_an_anova(seed, n_levels):
    rng = np.random.default_rng(seed)
    codes = np.arange(60) % n_levels
    values = rng.normal(size=60) + rng.random() * codes
    f = stats.f_oneway(*(values[codes == k] for k in range(n_levels))).statistic
    expected = (f - 1) / (f + (60 - n_levels) / (n_levels - 1))
    assert explained(values, pd.Series(codes)) == pytest.approx(expected)


def test_the_clusters_of_a_real_proteome_are_its_sites(outside_data):
    table = pd.read_csv(outside_data / "bader2020_proteome.csv")
    layers = {"proteins": list(table.filter(like="prot_"))}
    model = MultiLayerClustering(layers, variant="refined", n_jobs=1).fit(table)
    clusters = assess_clusters(model, table, n_subsamples=1)
    assert set(clusters.loc[clusters["separation"] >= 1, "kind"]) == {"site"}


def test_an_axis_on_which_controls_and_patients_lie_alike_is_not_severity():
    table, is_control = slope(0, 6 * GROUP[:, None]), np.arange(400) % 2
    assert set(judge(table.assign(diagnosis=is_control), GROUP)["kind"]) == {"stage"}
    assert set(judge(table, GROUP, is_control=is_control)["kind"]) <= {"open", "none"}
