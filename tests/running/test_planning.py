"""What `report` decides and refuses before any kernel starts."""

import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
import yaml

from dementia_kit import resources
from dementia_kit.cohorts.simulated_adni import simulate_adni
from dementia_kit.running import making
from dementia_kit.running.planning import plan
from dementia_kit.study.parameters import read_study

ADNI, COHORT = "adni_clustering", "cohort_clustering"
DICHOTOMY, COGNITION = "unm_double_dichotomy", "cognition_correlation"
ANALYSES = {path.stem for path in resources.analysis_notebooks()} - {"start_here", "own_analysis"}


@pytest.fixture
def planned(kit, monkeypatch):
    """Runs the command up to the point where kernels would start."""
    Path("clinic.csv").write_bytes(b"id,a,b,dx\n1,2,3,HC\n2,4,5,AD\n")

    def run(*arguments):
        jobs = {}
        monkeypatch.setattr(making, "make_report", lambda job, _: jobs.update({job.name: job}))
        result = kit("report", *arguments)
        result.jobs = jobs
        return result

    return run


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-p sede 3", "no setting called 'sede'. Did you mean 'seed'?"),
        ("-p seed three", "'seed' on the command line will not do: it should be a whole number"),
        ("adni_clusterng", "Did you mean 'adni_clustering'?"),
        ("clinic.csv", "put --data before it"),
        ("absent.ipynb", "no notebook file 'absent.ipynb'"),
        ("--data absent.csv", "no file or folder 'absent.csv'"),
        ("--data ~$clinic.xlsx", "no file or folder '~$clinic.xlsx'"),
        ("--data clinic.csv -p covariates c", "no column called 'c'"),
        ("-p study_file study.yml", "with --params"),
        ("--params absent.yml", "absent.yml"),
        ("--params clinic.csv", "not a study file"),
        ("--out clinic.csv", "Give --out a folder"),
    ],
)
def test_a_mistake_is_answered_before_any_kernel(planned, arguments, message):
    run = planned(*arguments.split())
    assert (run.code, run.jobs) == (1, {})
    assert message in run.said
    assert not Path("reports").exists()


@pytest.mark.parametrize("content", [b"", b"[]", b"{}", b'{"nbformat": 4}', b"\xff\xfe"])
def test_a_damaged_notebook_is_named(planned, content):
    Path("mine.ipynb").write_bytes(content)
    assert "'mine.ipynb' is damaged" in planned("mine.ipynb").said


@pytest.mark.parametrize(
    ("study", "expected"),
    [
        ("seed: 1", ANALYSES),
        ("data: clinic.csv\nlayers:", {COHORT}),
        ("data: clinic.csv\nalzheimer_markers: {a: 1}", {DICHOTOMY}),
        (
            "data: clinic.csv\nlayers: {x: [a]}\nvascular_markers: {a: 1}\nmemory_column: b",
            {COHORT, DICHOTOMY, COGNITION},
        ),
    ],
)
def test_with_no_name_the_study_chooses_the_notebooks(planned, study, expected):
    Path("study.yml").write_text(study, encoding="utf-8")
    jobs = planned("--params", "study.yml").jobs
    assert set(jobs) == expected
    assert all(job.parameters["study_file"] is None for job in jobs.values())


def test_a_new_notebook_says_for_itself_when_it_applies(planned, monkeypatch, write_notebook):
    monkeypatch.setattr(resources, "NOTEBOOKS", Path("kit").absolute())
    for name, about in {
        "both": {"order": 2, "applies": [["covariates", "seed"], ["visits"]]},
        "otherwise": {"order": 1, "fallback": True},
        "named_only": {},
    }.items():
        path = write_notebook(Path("kit", f"{name}.ipynb"), "study_file = 'study.yml'")
        notebook = nbformat.read(path, 4)
        notebook.metadata["dementia_kit"] = about
        nbformat.write(notebook, path)
    some = ["--data", "clinic.csv", "-p", "covariates", "a"]
    assert list(planned("--jobs", 1).jobs) == ["otherwise", "both"]
    assert list(planned(*some).jobs) == ["otherwise"]
    assert list(planned(*some, "-p", "seed", 1).jobs) == ["both"]
    Path("clinic.csv").write_bytes(b"id,days,b\n1,0,3\n1,90,5\n")
    assert list(planned("--data", "clinic.csv", "-p", "time_column", "days").jobs) == ["both"]


def test_adnimerge_is_recognised(planned):
    table = simulate_adni().table.head(20).assign(VISCODE="bl", ORIGPROT="ADNI2")
    table.to_csv("download.csv")
    assert ADNI in planned("--data", "download.csv").jobs


def test_files_are_named_from_the_study_and_the_command_line_wins(planned):
    Path("study").mkdir()
    shutil.copy("clinic.csv", "study")
    Path("study", "s.yml").write_bytes(b"data: clinic.csv\nseed: 1\nreplication_data: clinic.csv")
    there, here = (str(Path(folder, "clinic.csv").absolute()) for folder in ("study", "."))

    def given(*more):
        found = planned("own_analysis", "--params", "study/s.yml", *more).jobs["own_analysis"]
        return [found.parameters[name] for name in ("data", "replication_data", "seed")]

    assert given("-p", "seed", "2") == [there, there, 2]
    assert given("--data", "clinic.csv") == [here, there, 1]
    assert given("-p", "replication_data", "clinic.csv") == [there, here, 1]


def test_what_a_run_passes_over_is_said(planned, write_notebook):
    Path("study.yml").touch()
    write_notebook(Path(f"{ADNI}.ipynb"), "seed = 0")
    said = planned(ADNI, "-p", "trial_years", "3", "-p", "seed", "1").said
    assert "study.yml is not being used" in said
    assert "'trial_years' has no effect" in said and "'seed'" not in said
    assert f"Your copy differs; to run that, name it: {ADNI}.ipynb" in said


def test_an_unedited_copy_needs_no_remark(planned):
    shutil.copy(resources.NOTEBOOKS / f"{ADNI}.ipynb", ".")
    assert "Note" not in planned(ADNI).said


def test_an_executed_notebook_keeps_its_settings(planned, write_notebook):
    import papermill

    write_notebook(Path("mine.ipynb"), "seed = 0\nn = 1")
    papermill.execute_notebook("mine.ipynb", "ran.ipynb", {"seed": 5, "n": 2}, prepare_only=True)
    assert planned("ran.ipynb", "-p", "n", "3").jobs["ran"].parameters == {"seed": 5, "n": 3}


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "dementia_kit", "--help"]
    run = subprocess.run(command, capture_output=True, check=True, encoding="utf-8")
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "click" in imported and "report" in run.stdout
    assert not imported & {"numba", "matplotlib", "seaborn", "pandas", "numpy", "papermill"}


def test_a_study_file_of_the_first_release_is_taken_whole():
    path = Path(__file__).parents[1] / "saved_models" / "v1-study.yml"
    settings = read_study(path)
    del settings["data"]  # it has no such sheet or columns
    [job] = plan(["own_analysis"], settings, None)
    taken = {"data": "people.csv"} | {k: v for k, v in job.parameters.items() if k != "study_file"}
    codes = {"Memory": ["99", "not done"], "*": ["-999"]}  # kept as typed
    assert taken == yaml.safe_load(path.read_bytes()) | {"missing_codes": codes}
