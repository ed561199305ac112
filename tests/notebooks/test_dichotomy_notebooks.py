"""Both notebooks once in a kernel, and then cell by cell on the tables that users bring."""

import re

import nbformat
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from dementia_kit import InputError, adjusted_correlation, load_model
from dementia_kit.cohorts.simulated_unm import draw_unm_table, simulate_unm
from dementia_kit.report import report, theme
from dementia_kit.resources import NOTEBOOKS

DICHOTOMY, COGNITION = "unm_double_dichotomy", "cognition_correlation"
CSF = {"alzheimer_markers": {"pTau": 1, "Amyloid ratio": -1}}
BOTH = {"vascular_markers": {"WMH": 1, "PSMD": 1}, "log_markers": ["wmh"], **CSF}
LABELS = {"diagnosis_column": "Diagnosis", "control_label": "hc"}
TESTS = {"memory_column": "Memory", "executive_column": "Executive", "covariates": ["Age", "Sex"]}


@pytest.fixture(scope="module")
def defaults(make_report):
    return make_report(DICHOTOMY, n_simulations=20, n_resamples=40), make_report(COGNITION)


def test_the_default_reports_hold_every_exhibit(defaults):
    dichotomy, cognition = defaults
    for label in [*(f"Table {n}" for n in range(1, 5)), *(f"Figure {n}" for n in range(1, 8))]:
        assert f"{label}." in dichotomy.text
    for said in ("(paper: 84.0%)", "of the 20 cohorts reach the published 68.8%", "91 impaired"):
        assert said in dichotomy.text
    for said in ("Figure 8.", "Regression on VDS.", "Reverse pairings.", "selection alone"):
        assert said in cognition.text
    assert "Warning" not in dichotomy.text + cognition.text


def test_both_reports_and_the_saved_model_give_the_same_scores(defaults):
    first, second = (pd.read_csv(made.folder / "people.csv", index_col="ID") for made in defaults)
    pd.testing.assert_frame_equal(first[["VDS", "ADS"]], second[["VDS", "ADS"]])
    table = simulate_unm().table
    scores = load_model(defaults[0].folder / "fitted.model.json").transform(table)
    np.testing.assert_allclose(scores, first[["VDS", "ADS"]])

    patients = table.join(scores).dropna()
    agree = (patients["Diagnosis"].isin(["AD", "MX"]) == (patients["ADS"] > 0.5)).sum()
    assert f"ADS agrees with the clinical diagnosis in {agree} of 80" in defaults[0].text
    r = adjusted_correlation(patients, "ADS", "Memory", ["Age", "Sex", "Education"])["r"]
    assert f"Memory: Spearman's r is −{-r['spearman']:.2f}" in defaults[1].text


def test_table_2_and_the_moves_match_the_people(defaults):
    folder, table = defaults[0].folder, simulate_unm().table
    cohort = pd.read_csv(folder / "table_2.csv", index_col="Measure")
    wmh, row = table.query("Diagnosis == 'MX'")["WMH"] / 1000, cohort.index.get_loc("WMH (10³ mm³)")
    ours = f"{wmh.mean():.1f} ({wmh.std():.1f})"
    assert cohort["MX"].iloc[row : row + 2].tolist() == [ours, "32 (24) †"]

    people = pd.read_csv(folder / "people.csv").query("not is_control").dropna(subset="group")
    moves = pd.read_csv(folder / "contamination.csv", index_col="Contamination")
    assert moves.loc[0.25, "Changed"] == (people["group"] != people["group_at_0.25"]).sum() > 0


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run both notebooks in this process. Figures are built but not drawn, to save time."""
    shown = []
    monkeypatch.setattr(report, "display", lambda data, **_: shown.append(data["text/html"]))
    monkeypatch.setattr(theme, "to_svg", lambda *_, **__: b"")

    def run(data, names=(DICHOTOMY, COGNITION), **settings):
        if isinstance(data, pd.DataFrame):
            data.rename("P-{}-X".format).to_csv(data := tmp_path / "clinic.csv")
        shown.clear()
        variables = {}
        for name in names:
            for cell in nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4).cells:
                if cell.cell_type == "code":
                    exec(cell.source, variables)
                if "parameters" in cell.metadata.get("tags", []):
                    variables |= {
                        "data": str(data),
                        "n_resamples": 10,
                        "n_shuffles": 50,
                        **settings,
                    }
        text = BeautifulSoup("".join(shown), "html.parser").get_text(" ")
        assert not re.search(r"P-\d+-X|\bnan\b|Simulated data|" + re.escape(str(tmp_path)), text)
        return " ".join(text.split())

    return run


def test_one_marker_no_diagnoses_and_one_cognitive_score(run):
    table = draw_unm_table(2).assign(Healthy=lambda t: (t.pop("Diagnosis") == "HC") * 1)
    controls = {"control_column": "healthy", "control_label": 1}
    text = run(table, alzheimer_markers={"pTau": 1}, memory_column="Memory", **controls)
    for said in ("place 80 patients", "agreement is not measured", "ADS goes with lower Memory"):
        assert said in text
    assert "No covariates were given" in text
    assert "Table 3." not in text


def test_own_labels_sites_and_three_markers(run):
    table = draw_unm_table(2).assign(Site=lambda t: t.index % 2)
    table["Diagnosis"] = table["Diagnosis"].replace({"AD": "<Alz>", "SIVD": "VaD", "LA": None})
    text = run(
        table.assign(Diagnosis=table["Diagnosis"].mask(table.index == 200, "P-200-X had a fall")),
        vascular_markers={"WMH": 1, "PSMD": 1, "ICV": -1},
        diagnosis_groups={"<alz>": "ad", "VaD": "SIVD"},
        adjust_for=["Age"],
        site_column="Site",
        **LABELS | TESTS,
    )
    assert "AD (35), SIVD (23), MX (15), Other (1) and No diagnosis (20)" in text
    assert re.search(r"VDS agrees with the clinical diagnosis in \d+ of 58", text)
    assert "adjusted for Age and Site" in text


def test_a_null_cohort_claims_nothing(run):
    table = draw_unm_table(2)
    random = np.random.default_rng(0)
    measures = ["WMH", "PSMD", "pTau", "Amyloid ratio", "Memory", "Executive"]
    table[measures] = random.normal(100, 10, (200, 6))
    text = run(table.assign(Sex="F"), **BOTH | LABELS | TESTS)
    assert text.count("no evidence of this pathology") == 2
    assert text.count("not clearly better than chance") == 3
    assert text.count("shows no clear link") == 4
    assert "following from the other covariates: Sex" in text


def test_nobody_with_both_scores_is_a_result(run):
    table = draw_unm_table(2)
    table.loc[(table["Diagnosis"] != "HC") & table["pTau"].notna(), "WMH"] = np.nan
    text = run(table, **BOTH | LABELS | TESTS)
    assert "Missing values leave 94 without a group" in text
    assert re.search(r"Memory: Spearman's r is [^:]* in 80 patients", text)


def test_a_marker_the_wrong_way_round_is_pointed_out(run):
    text = run(draw_unm_table(2), [DICHOTOMY], alzheimer_markers={"Amyloid ratio": 1}, **LABELS)
    assert "direction given for Amyloid ratio" in text


def write_adni_folder(folder):
    table = draw_unm_table(5, scale=2).rename_axis("RID")
    table["DX_bl"] = table["Diagnosis"].map({"HC": "CN", "LA": "SMC", "AD": "AD"}).fillna("LMCI")
    visit = {"VISCODE2": "bl"}
    files = {
        "ADNIMERGE": {"VISCODE": "bl", "ORIGPROT": "ADNI2", "DX_bl": table["DX_bl"]}
        | {"AGE": table["Age"], "PTGENDER": table["Sex"], "PTEDUCAT": table["Education"]},
        "WMH": visit | {"TOTAL_WMH": table["WMH"] // 700, "CEREBRUM_TCV": table["ICV"]},
        "CSF": visit | {"PTAU": table["pTau"], "ABETA42": table["Amyloid ratio"] * 12_000},
        "TESTS": visit | {"ADNI_MEM": table["Memory"] / 10 - 5, "ADNI_EF": table["Executive"]},
    }
    files["WMH"]["TOTAL_WMH"] *= np.linspace(0.6, 0.8, len(table))
    for name, columns in files.items():
        pd.DataFrame(columns).to_csv(folder / f"{name}.csv")


def test_an_adni_folder_needs_no_settings(run, tmp_path):
    write_adni_folder(tmp_path)
    text = run(tmp_path)
    for said in ("There are 212 controls", "TOTAL_WMH is 0 in", "ADS goes with lower ADNI_MEM"):
        assert said in text
    assert "agreement is not measured" in text  # ADNI's "AD" is not the paper's scheme


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (LABELS, "Set `vascular_markers`"),
        (CSF | {"diagnosis_column": "Diagnosis"}, "Set `control_label`"),
        (CSF | LABELS | {"control_label": "HCs"}, "Did you mean 'HC'"),
        (CSF | LABELS | {"log_markers": ["tau"]}, "Did you mean 'pTau'"),
        (CSF | LABELS | {"head_size_column": "ICV"}, "Set both"),
        (CSF | LABELS | {"diagnosis_groups": {"AD": "SVID"}}, "Did you mean 'SIVD'"),
        (CSF | LABELS | {"units": {"tau": "pg/mL"}}, "Did you mean 'pTau'"),
        (CSF | {"control_column": "Sex", "control_label": ["Male", "Female"]}, "nobody to score"),
        (CSF | LABELS, "needs `memory_column`"),
    ],
)
def test_a_mistake_in_the_settings_is_named(run, settings, message):
    with pytest.raises(InputError, match=message):
        run(draw_unm_table(2), [COGNITION], **settings)
