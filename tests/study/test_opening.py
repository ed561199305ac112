import numpy as np
import pandas as pd
import pytest

from dementia_kit import InputError, open_study


@pytest.fixture
def folder(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(20, 2, (30, 3)), columns=["prot_a", "prot_b", "prot_c"])
    table.loc[:19, "prot_c"] = np.nan
    table = table.assign(ID=[f"P{n}" for n in range(30)], Dx=[0, 1, 2] * 10, Centre=[1, 2] * 15)
    table.to_csv(tmp_path / "clinic.csv", index=False)
    (tmp_path / "study.yml").write_text(
        "data: clinic.csv\ndiagnosis_column: dx\ncontrol_label: 0\nlayers: {all: ['PROT_*']}\n"
        "display_names: {prot_a: Tau}\nunits: {PROT_A: pg/mL}\n"
    )
    return tmp_path


def test_a_study_file_gives_its_table_controls_and_site(folder):
    study = open_study(folder / "study.yml")
    assert list(study.table.index[:2]) == ["P0", "P1"]
    assert study.is_control.tolist() == [True, False, False] * 10
    assert study.site.name == "Centre"
    assert study.visits is None
    assert study.label("prot_a") == "Tau (pg/mL)"


def test_a_pattern_leaves_out_what_is_mostly_missing(folder):
    study = open_study(folder)
    assert study.layers == {"all": ["prot_a", "prot_b"]}
    assert study.changed(max_missing=0.9).layers == {"all": ["prot_a", "prot_b", "prot_c"]}


def test_a_notebook_takes_the_study_beside_it_and_its_variables_override(folder, monkeypatch):
    monkeypatch.chdir(folder)
    study = open_study("study.yml", {"data": None, "seed": 4, "table": "no setting"})
    assert (study.is_example, study.seed, len(study.table)) == (False, 4, 30)
    (folder / "study.yml").unlink()
    assert open_study("study.yml", {"data": None}, example="unm").cohort.simulated


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"sed": 1}, "Did you mean 'seed'"),
        ({"seed": "one"}, "whole number"),
        ({"layers": {"all": ["gene_*"]}}, "No column fits"),
        ({"units": {"prot_x": "mL"}}, "no column called 'prot_x'"),
        ({"control_label": "HC"}, "label called 'HC'"),
    ],
)
def test_a_mistake_is_named(folder, settings, said):
    with pytest.raises(InputError, match=said):
        _ = open_study(folder, **settings).is_control
