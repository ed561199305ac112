import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from dementia_kit import open_study, resources, workspace
from dementia_kit.study.parameters import read_study
from dementia_kit.study.settings import Settings
from dementia_kit.study.starter import settings_page

COLUMNS = ["Größe: cm", "no", "#2 [ml]", "group"]


@pytest.fixture
def clinic(kit):
    rows = [f"MRN{n};{150 + n},5;{n};{n * n};{'None' if n % 2 else 'AD'}" for n in range(30)]
    Path("my clinic.csv").write_bytes(
        "\n".join([";".join(["ID", *COLUMNS]), *rows]).encode("cp1252")
    )
    return "my clinic.csv"


def test_init_lists_columns_that_can_be_pasted_and_no_person(kit, clinic):
    assert kit("init", "study", "--data", clinic).code == 0
    text = Path("study", "study.yml").read_text(encoding="utf-8")
    listed = re.findall(r'(?m)^#   (".*?")', text)
    assert yaml.safe_load(f"[{', '.join(listed)}]") == ["ID", *COLUMNS]
    assert 'labels: "AD", "None"' in text and "MRN" not in text
    settings = yaml.safe_load(text)
    assert Path("study", settings["data"]).samefile(clinic) and settings["id_column"] == "ID"
    copies = sorted(path.name for path in Path("study").glob("*.ipynb"))
    assert copies == [path.name for path in resources.analysis_notebooks()]


def test_the_starter_offers_every_setting_with_an_example_that_is_accepted(kit):
    kit("init", ".")
    text = Path("study.yml").read_text(encoding="utf-8")
    assert read_study(Path("study.yml")) == {}
    Path("study.yml").write_text(re.sub(r"(?m)^# Example: (.*)\n(\w+):$", r"\2: \1", text), "utf-8")
    settings = read_study(Path("study.yml"))
    for name, field in Settings.model_fields.items():
        assert settings[name].as_type(name, field.annotation) is not None


def test_the_manuals_page_of_settings_is_current():
    page = Path(__file__).parents[1] / "docs" / "settings.md"
    assert page.read_text(encoding="utf-8") == settings_page(), (
        "its first line says how to remake it"
    )


def test_init_takes_a_file_with_visits_before_and_after_it_knows_their_times(kit):
    rows = [f"P{person},{when},{20 + person}" for person in range(9) for when in (0, 6)]
    Path("visits.csv").write_text("\n".join(["ID,When,MMSE", *rows]), encoding="utf-8")
    assert kit("init", "a", "--data", "visits.csv").code == 0
    assert '"When"' in Path("a", "study.yml").read_text(encoding="utf-8")
    kit(
        "init",
        "b",
        "--data",
        "visits.csv",
        "-p",
        "time_column",
        "When",
        "-p",
        "time_unit",
        "months",
    )
    assert open_study("b").visits["years"].tolist() == [0, 0.5] * 9


def test_init_again_puts_the_new_notebook_beside_an_edited_one(kit, write_notebook):
    kit("init", ".")
    mine = write_notebook(Path("own_analysis.ipynb"), "mine = 1").read_bytes()
    said = kit("init", ".").said
    [beside] = Path().glob("*-*.ipynb")
    assert beside.name in said and Path("own_analysis.ipynb").read_bytes() == mine
    assert beside.read_bytes() == (resources.NOTEBOOKS / "own_analysis.ipynb").read_bytes()


def test_init_overwrites_nothing(kit, clinic):
    mine = [Path("study.yml"), Path("adni_clustering.ipynb"), Path(".gitignore")]
    for path in mine:
        path.write_bytes(b"mine")
    assert "left unchanged" in kit("init", ".", "--data", clinic).said
    assert {path.read_bytes() for path in mine} == {b"mine"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--data", "absent.csv"], "absent.csv"),
        (["-p", "shet", "1"], "Did you mean 'sheet'?"),
        (["--data", "my clinic.csv", "-p", "id_column", "gruop"], "Did you mean 'group'?"),
    ],
)
def test_a_refused_init_writes_nothing(kit, clinic, arguments, message):
    run = kit("init", "study", *arguments)
    assert run.code == 1 and message in run.said
    assert not Path("study").exists()


@pytest.mark.skipif(not shutil.which("git"), reason="git is absent")
@pytest.mark.parametrize("folder", [".", "study"])
def test_git_ignores_the_data_and_the_study(kit, clinic, folder):
    subprocess.run(["git", "init", "-q"], check=True)
    kit("init", folder, "--data", clinic)
    seen = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard", folder])
    assert set(seen.splitlines()) <= {b".gitignore"}


def test_lab_offers_the_kits_interpreter_and_asks_the_internet_nothing(kit, monkeypatch):
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyterlab.labapp import LabApp

    other = Path("other", "kernels", "python3", "kernel.json")
    other.parent.mkdir(parents=True)
    other.write_text(json.dumps({"argv": ["other"], "display_name": "x"}), encoding="utf-8")
    monkeypatch.setenv("JUPYTER_PATH", os.fspath(Path("other").absolute()))
    seen = {}

    def launch(options):
        seen.update(options=options, python=KernelSpecManager().get_kernel_spec("python3").argv[0])

    monkeypatch.setattr(LabApp, "launch_instance", launch)
    assert kit("lab", "other", "--no-browser").code == 0
    assert seen["python"] == sys.executable
    assert {"--no-browser", "--LabApp.extension_manager=readonly"} <= set(seen["options"])


def test_an_installed_kit_opens_copies_of_its_notebooks(kit, monkeypatch):
    monkeypatch.setattr(resources, "IS_INSTALLED", True)
    assert (workspace.lab_folder() / "adni_clustering.ipynb").resolve().is_relative_to(Path.cwd())
    assert (workspace.lab_folder() / "adni_clustering.ipynb").is_file()
