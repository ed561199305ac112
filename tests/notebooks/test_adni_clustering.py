import re

import nbformat
import numpy as np
import pandas as pd
import papermill
import pytest

from dementia_kit import load_model, resources
from dementia_kit.cohorts.simulated_adni import simulate_adnimerge
from dementia_kit.running import page
from dementia_kit.running.execution import NotebookFailed


@pytest.fixture(scope="module")
def simulated(make_report):
    return make_report("adni_clustering", n_rules=2000, n_subsamples=0, n_nulls=0)


@pytest.fixture(scope="module")
def download(tmp_path_factory):
    """Plain papermill on a file like a real one: later visits, dotted names, FDG as a mean."""
    folder = tmp_path_factory.mktemp("dr_private")
    baseline = simulate_adnimerge(1, n_people=300).drop(columns=["SIMULATED", "ABETA", "PTAU"])
    baseline["RID"] += 7_770_000
    baseline = baseline.assign(PTID=baseline["RID"].map("011_S_{}".format), AV45=np.nan)
    baseline["FDG"] /= 5
    visits = pd.concat([baseline, baseline.assign(VISCODE="m12", MMSE=0)])
    visits.rename(columns=lambda name: name.replace("_", ".")).to_csv(folder / "ADNIMERGE.csv")
    settings = {"data": str(folder / "ADNIMERGE.csv"), "output_dir": str(folder / "results")}
    notebook = papermill.execute_notebook(
        resources.NOTEBOOKS / "adni_clustering.ipynb",
        folder / "executed.ipynb",
        settings | {"n_rules": 2000, "n_subsamples": 3, "n_nulls": 19},
        progress_bar=False,
    )
    notebook.cells = [c for c in notebook.cells if "injected-parameters" not in c.metadata.tags]
    return baseline, folder / "results", page.lay_out(notebook, "").html()


def test_the_notebook_is_stored_without_outputs():
    for name in ("adni_clustering", "cohort_clustering"):
        cells = nbformat.read(resources.NOTEBOOKS / f"{name}.ipynb", 4).cells
        assert not any(cell.get("outputs") for cell in cells)


def test_every_exhibit_of_the_paper_is_made(simulated):
    files = [f"table_{n}.csv" for n in range(1, 7)] + ["figure_1.svg", "figure_2.svg"]
    assert {*files, "similarity.svg", "table_1_by_cluster.csv"} <= {
        f.name for f in simulated.folder.iterdir()
    }
    assert "paper variant" in simulated.text
    assert "Nobody in this cohort is real" in simulated.text
    assert load_model(next(simulated.folder.glob("*.json"))).variant == "paper"


def test_the_worked_example_ends_in_the_papers_clusters(simulated):
    assert "DIFF 0.947 0.948" in simulated.text
    assert "(ex1, ex3, ex4) and (ex2, ex5)" in simulated.text


def test_published_rows_stand_beside_ours(simulated):
    assert "A Paper 35 30 4 1 0 0 35% – 4.81" in simulated.text
    assert "C Paper – 6.46 3.30 17.8 19.3 1,710 1,124" in simulated.text
    assert "AD This cohort" in simulated.text


def test_each_of_the_papers_clusters_has_our_nearest_beside_it(simulated):
    for number in range(2, 7):
        rows = pd.read_csv(simulated.folder / f"table_{number}.csv")
        ours = rows[rows["Source"].str.fullmatch(r"Cluster \d+")]
        assert list(ours["Group"]) == ["A", "B", "C"]
        assert ours["Distance"].between(0, 3).all()
    assert "With no subgroups 40" in simulated.text


def test_without_resampling_nothing_is_called_supported(simulated):
    assert "Not tested." in simulated.text
    verdicts = pd.read_csv(simulated.folder / "people.csv")["verdict"]
    assert (
        "not assessed" in set(verdicts) <= {"not assessed", "too small to assess", "in no cluster"}
    )


def test_a_download_is_compared_on_the_papers_scale(download):
    baseline, results, html = download
    table_4 = pd.read_csv(results / "table_4.csv", index_col=["Group", "Source"])
    controls = baseline[baseline["DX_bl"] == "CN"]
    assert table_4.loc[("CN", "This cohort"), "FDG"] == pytest.approx(5 * controls["FDG"].mean())
    assert table_4.loc[("CN", "This cohort"), "MMSE"] == pytest.approx(controls["MMSE"].mean())
    assert "multiplied by 5" in html
    assert "AV45" not in pd.read_csv(results / "table_1_by_cluster.csv")["variable"].tolist()
    assert "Nobody in this cohort is real" not in html


def test_other_data_is_refused(make_report, write):
    with pytest.raises(NotebookFailed, match="use cohort_clustering"):
        make_report("adni_clustering", write("a,b\n" + "1.5,2\n2.5,3\n" * 10))


def test_only_the_per_person_file_names_anyone(download):
    baseline, results, html = download
    assert list(pd.read_csv(results / "people.csv")["RID"]) == list(baseline["RID"])
    texts = [f for f in results.iterdir() if f.suffix in (".csv", ".json", ".txt")]
    others = [f.read_text("utf-8") for f in texts if f.name != "people.csv"]
    for text in [html, *others]:
        assert not re.search(r"(?<![\w.+/])7,?770,?\d{3}\b|011_S_|dr_private", text)
