import numpy as np
import pandas as pd
import pytest

from dementia_kit import load_model

LAYERS = {"<b>scans</b>": list("abcd"), "tests": list("efgh")}


def clinic_file(folder, n_people, n_planted):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(n_people, 8)), columns=list("abcdefgh"))
    is_planted = table.index < n_planted
    table += rng.normal(0, 2, (n_people, 1)) * (n_planted > 0)  # severity
    table[is_planted] = 0.4 * table[is_planted] + [4, -4] * 4
    table = table.round(3).assign(
        code=[f"PERSON{n}" for n in table.index],
        surname=[f"Family{n // 2}" for n in table.index],
        a_again=2 * table["a"],
        ward=np.where(is_planted, "<i>ill</i>", "well"),
    )
    table.to_csv(folder / "clinic.csv", index=False)
    return folder / "clinic.csv"


@pytest.fixture(scope="module")
def planted(make_report, tmp_path_factory):
    data = clinic_file(tmp_path_factory.mktemp("clinic"), 200, 30)
    settings = {"id_column": "code", "variant": "paper", "display_names": {"ward": "Unit"}}
    resampling = {"n_rules": 2000, "n_subsamples": 4, "n_nulls": 19}
    return make_report("cohort_clustering", data, layers=LAYERS, **settings, **resampling)


def test_the_default_is_the_real_cohort_and_the_refined_variant(make_report):
    report = make_report("cohort_clustering", n_rules=2000, n_subsamples=0, n_nulls=0)
    assert "Craig-Schapiro" in report.text
    assert "refined variant" in report.text
    assert "Simulated" not in report.text
    assert not (report.folder / "similarity.svg").exists()
    table_1 = pd.read_csv(report.folder / "table_1.csv").query("variable == 'tau'")
    assert table_1["measured"].sum() == 333


def test_a_planted_group_is_supported_and_explained(planted):
    people = pd.read_csv(planted.folder / "people.csv")
    assert (people["verdict"][:30] == "supported").all()
    assert (people["verdict"][30:] == "supported").sum() <= 2
    assert "Yes. Among these 200 people" in planted.text
    assert f"Cluster {people['cluster'][0]} (subtype)" in planted.text
    assert "covers 100% of them" in planted.text
    assert "It survives a change of seed" in planted.text


def test_the_saved_model_gives_the_verdict(planted, tmp_path):
    people = pd.read_csv(clinic_file(tmp_path, 200, 30)).head(30)
    scored = load_model(planted.folder / "fitted.model.json").score_people(people)
    assert (scored["verdict"] == "supported").mean() > 0.8


def test_a_copy_of_a_clustered_attribute_is_no_outside_link(planted):
    links = pd.read_csv(planted.folder / "links.csv")
    assert not links["Variable"].eq("a_again").any()
    assert links["Variable"].str.startswith("Unit is").any()


def test_names_stay_out_and_labels_stay_text(planted):
    executed = (planted.folder / "cohort_clustering.ipynb").read_text(encoding="utf-8")
    for text in (planted.html, executed):
        assert "PERSON" not in text
        assert "Family" not in text
    assert "<b>scans</b>" in planted.text
    assert "<i>ill</i>" in planted.text


def test_finding_no_cluster_is_a_result(make_report, tmp_path):
    data = clinic_file(tmp_path, 60, 0)
    settings = {"variant": "paper", "rule_width": 0.02, "n_subsamples": 0, "n_nulls": 0}
    settings["id_column"] = "code"
    report = make_report("cohort_clustering", data, layers=LAYERS, n_rules=2000, **settings)
    assert "found no cluster among 60 people" in report.text
    assert set(pd.read_csv(report.folder / "people.csv")["verdict"]) == {"in no cluster"}
    assert "nothing to list" not in report.text
    assert not list(report.folder.glob("*.svg"))


def test_sites_are_named_as_sites_and_go_once_they_are_adjusted_for(make_report, tmp_path):
    table = pd.read_csv(clinic_file(tmp_path, 200, 70)).rename(columns={"ward": "site"})
    table.drop(columns="a_again").to_csv(tmp_path / "sites.csv", index=False)
    quick = {"n_subsamples": 4, "n_nulls": 19, "id_column": "code"}
    before = make_report("cohort_clustering", tmp_path / "sites.csv", **quick)
    assert "follow the sites" in before.text and "To take the sites out" in before.text
    after = make_report("cohort_clustering", tmp_path / "sites.csv", site_column="site", **quick)
    assert "No subtype was found" in after.text and "(site)" not in after.text
    assert load_model(after.folder / "fitted.model.json").adjustment.site == "site"
