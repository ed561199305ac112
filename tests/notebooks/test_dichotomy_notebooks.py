"""Both notebooks once in a kernel, and then cell by cell on the tables that users bring."""

import re

import nbformat
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from dementia_kit import InputError, adjusted_correlation, load_model
from dementia_kit.cohorts.simulated_unm import draw_unm_table, simulate_unm
from dementia_kit.report import images, report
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
    for said in ("(paper: 84.0%)", "in 20 simulated cohorts", "91 impaired", "paper variant's"):
        assert said in dichotomy.text
    for said in ("Figure 8.", "Regression on VDS.", "Reverse pairings.", "selection alone"):
        assert said in cognition.text
    assert "Warning" not in dichotomy.text + cognition.text


def test_every_table_of_results_holds_numbers(defaults):
    files = [file for made in defaults for file in made.folder.glob("*.csv")]
    results = [file for file in files if not re.match("errata|table_1_in", file.name)]
    assert len(results) > 15
    for file in results:
        cells = pd.read_csv(file).select_dtypes(exclude=["number", "bool"]).astype(str)
        assert not any(re.match(r"[<−-]? ?\d", str(it)) for it in cells.stack()), file.name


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
    assert f"ADS with Memory: Spearman's r is −{-r['spearman']:.2f}" in defaults[1].text


def test_the_moves_match_the_people(defaults):
    folder = defaults[0].folder
    people = pd.read_csv(folder / "people.csv").query("not is_control").dropna(subset="group")
    moves = pd.read_csv(folder / "contamination.csv", index_col="Contamination")
    assert moves.loc[0.25, "Changed"] == (people["group"] != people["group_at_0.25"]).sum() > 0
    differ = people["group"] != people["group_refined"]
    assert differ.tolist() == people["variants_differ"].tolist()
    assert pd.read_csv(folder / "variants.csv")["Patients"].sum() == differ.sum() > 0


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run both notebooks in this process. Figures are kept in `.figures`, but not drawn."""
    shown, figures = [], []
    monkeypatch.setattr(report, "display", lambda data, **_: shown.append(data["text/html"]))
    monkeypatch.setattr(
        images, "draw", lambda it, *_, **__: figures.append(it) or ({".svg": b""}, "")
    )
    monkeypatch.chdir(tmp_path)

    def run(data, names=(DICHOTOMY, COGNITION), **settings):
        if isinstance(data, pd.DataFrame):
            data.rename("P-{}-X".format).to_csv(data := tmp_path / "clinic.csv")
        quick = {"data": data and str(data), "n_resamples": 10, "n_shuffles": 50}
        for name in names:
            run.variables, cells = {}, nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4).cells
            run.code = [cell.source for cell in cells if cell.cell_type == "code"]
            for source in run.code:
                if not source.startswith(("contamination_slider", "patient_form")):
                    exec(source, run.variables)
                if source.startswith("study_file"):
                    run.variables |= quick | settings
        page = BeautifulSoup("".join(shown), "html.parser")
        answers = [answer.get_text() for answer in page.select("p.answer")]
        assert len(answers) == len(names)
        assert all(len(it.split()) <= 60 and not re.search("[VAC]DS", it) for it in answers)
        text = page.get_text(" ")
        assert not re.search(r"P-\d+-X|\bnan\b|" + re.escape(str(tmp_path)), text)
        assert ("Simulated data" in text) == (data is None)
        return " ".join(text.split())

    run.figures, run.shown = figures, shown
    return run


def test_the_simulated_mark_stays_when_a_cell_is_run_again(run, tmp_path):
    run(None, [DICHOTOMY], n_simulations=0, output_dir=str(tmp_path / "out"))
    [real] = [it for it in run.shown if "The real, open cohort" in it]
    assert "Simulated" not in real
    for words in ('"Figure 7"', "report.model("):
        run.shown.clear()
        exec(next(source for source in run.code if words in source), run.variables)
        assert "Simulated data" in run.shown[0] or words != '"Figure 7"'
    assert '"simulated":true' in (tmp_path / "out" / "fitted.model.json").read_text()


def test_own_data_get_the_refined_score_and_no_figure_of_the_papers(run):
    text = run(draw_unm_table(2), **BOTH | LABELS | TESTS)
    assert re.search(r"refined variant's groups. The paper variant places \d+ of", text)
    assert "Table 1. The patients, by biomarker group" in text
    assert not re.search("paper: |Paper's r|Paper, %", text)


def test_a_cognitive_axis_gives_eight_groups(run):
    third = {"cognitive_markers": {"Memory": -1, "Executive": -1}}
    text = run(draw_unm_table(2), [DICHOTOMY], **BOTH | LABELS | third)
    assert len(run.variables["patients"]["group"].cat.categories) == 8
    for said in ("cMX CDS+", "Cognition is abnormal in", "CDS, the cognitive score, separates"):
        assert said in text


def test_a_rare_diagnosis_is_neither_named_nor_drawn_alone(run):
    table = draw_unm_table(2)
    table.loc[110, "Diagnosis"] = "CJD"
    table.loc[table.query("Diagnosis == 'MX'").index[1:], "pTau"] = np.nan
    text = run(table, **BOTH | LABELS | TESTS)
    assert "CJD" not in text
    lines = [line for it in run.figures for axes in it.axes for line in axes.lines]
    sizes = [len(line.get_xdata()) for line in lines if line.get_label() in ("MX", "CJD", "Other")]
    assert min(sizes) >= 5


def test_ratings_that_the_published_score_refuses_get_a_report(run):
    table = draw_unm_table(2).assign(Lacunes=lambda t: t["WMH"] // 12_000)
    text = run(table, [DICHOTOMY], vascular_markers={"Lacunes": 1}, **LABELS)
    assert "VDS, the vascular score, separates" in text
    assert "The paper variant cannot be fitted" in text


def test_a_weak_score_is_called_weak_and_not_absent(run):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"Diagnosis": ["HC", "MCI"] * 200, "pTau": random.normal(50, 10, 400)})
    table["pTau"] += 6 * (table["Diagnosis"] == "MCI")
    text = run(table.rename_axis("ID"), [DICHOTOMY], alzheimer_markers={"pTau": 1}, **LABELS)
    assert "separates the patients from the controls only weakly" in text


def test_one_marker_no_diagnoses_and_one_cognitive_score(run):
    table = draw_unm_table(2).assign(Healthy=lambda t: (t.pop("Diagnosis") == "HC") * 1)
    controls = {"control_column": "healthy", "control_label": 1}
    text = run(table, alzheimer_markers={"pTau": 1}, memory_column="Memory", **controls)
    for said in ("place 80 patients", "To measure agreement", "goes with lower Memory"):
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
    assert "AD (n = 35) SIVD (n = 23) MX (n = 15) No diagnosis (n = 20)" in text
    assert re.search(r"VDS agrees with the clinical diagnosis in \d+ of 58", text)
    assert "adjusted for Age and Site" in text


def test_a_null_cohort_claims_nothing(run):
    table = draw_unm_table(2)
    random = np.random.default_rng(0)
    measures = ["WMH", "PSMD", "pTau", "Amyloid ratio", "Memory", "Executive"]
    table[measures] = random.normal(100, 10, (200, 6))
    text = run(table.assign(Sex="F"), **BOTH | LABELS | TESTS)
    assert text.count("does not clearly separate") == 2
    assert "those counts may be chance" in text
    assert text.count("not clearly better than chance") == 3
    assert text.count("That is no clear link, which would need p < 0.025") == 4
    assert "following from the other covariates: Sex" in text


def test_nobody_with_both_scores_is_a_result(run):
    table = draw_unm_table(2)
    table.loc[(table["Diagnosis"] != "HC") & table["pTau"].notna(), "WMH"] = np.nan
    text = run(table, **BOTH | LABELS | TESTS)
    assert "values leave 94 without a group" in text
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
    for said in ("Controls (n = 212)", "TOTAL_WMH is 0 in", "goes with lower ADNI_MEM"):
        assert said in text
    assert "To measure agreement" in text  # ADNI's "AD" is not the paper's scheme


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (LABELS, "Set `vascular_markers`"),
        (CSF | {"diagnosis_column": "Diagnosis"}, "Set `control_label`"),
        (CSF | LABELS | {"control_label": "HCs"}, "Did you mean 'HC'"),
        (CSF | LABELS | {"log_markers": ["tau"]}, "Did you mean 'pTau'"),
        (CSF | LABELS | {"head_size_column": "ICV"}, "Set both"),
        (CSF | LABELS | TESTS | {"diagnosis_groups": {"AD": "SVID"}}, "Did you mean 'SIVD'"),
        (CSF | LABELS | {"units": {"tau": "pg/mL"}}, "Did you mean 'pTau'"),
        (CSF | {"control_column": "Sex", "control_label": ["Male", "Female"]}, "nobody to score"),
        (CSF | LABELS, "needs `memory_column`"),
    ],
)
def test_a_mistake_in_the_settings_is_named(run, settings, message):
    with pytest.raises(InputError, match=message):
        run(draw_unm_table(2), [COGNITION], **settings)
