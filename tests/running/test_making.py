"""Real kernels, started by the command."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote

import docx
import matplotlib
import pandas as pd
import psutil
import pytest
from bs4 import BeautifulSoup
from jupyter_client.manager import AsyncKernelManager

import dementia_kit
from dementia_kit import resources
from dementia_kit.running import execution

PARAMETERS = """
data: str | None = None
output_dir: str | None = None
scheduler: str | None = None
flag = True
code = "x"
"""
ANALYSIS = """
import sys, warnings
from dementia_kit.cohorts.people import read_cohort
from dementia_kit.report import theme
from dementia_kit.report.report import Report

report, cohort = Report(output_dir), read_cohort(data)
table = cohort.table
figure, axes = theme.new_figure()
axes.bar(["$a$ <unknown>"], [1])
report.figure(figure, "Figure 1", "Bars", alt='A "bar"')
report.table(table["group"].value_counts(), "Table 1", "Counts of <unknown>")
report.findings([f"Most are {table['group'].mode()[0]}."])
report.warn("Few people.")
report.source(cohort)
report.next_steps(["Recruit."])
report.answer("No.")
report.methods("We counted.")
report.people(table)
report.provenance(data=data, output_dir=output_dir, scheduler=scheduler, code=code)
warnings.warn("a stray warning")
"""
SURROUNDINGS = """
import json, pathlib
from dementia_kit.tiny_kernel import double

facts = {"python": sys.executable, "flag": flag, "code": code, "compiled": double(21)}
pathlib.Path(output_dir, "facts.json").write_text(json.dumps(facts), encoding="utf-8")
print(data, output_dir, pathlib.Path.cwd())
"""
TINY_KERNEL = (
    "from dementia_kit.compiling import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"
)
COMMAND = [sys.executable, "-m", "dementia_kit", "report"]


@pytest.fixture(scope="module")
def awkward(tmp_path_factory, write_notebook):
    """One run with everything against it."""
    root = tmp_path_factory.mktemp("awkward")
    here = root / "ward {x} & co"
    cells = ("# Größe $x^2$", "## Results", ANALYSIS, SURROUNDINGS, "table.head()", "table['age']")
    write_notebook(here / "edited copies" / "mine.ipynb", PARAMETERS, *cells)
    rows = "id,group,age\n=SECRET1,<unknown>,70\nSECRET2,<unknown>,71\nSECRET3,Témoin,72\n"
    (here / "memory {y}").mkdir()
    (here / "memory {y}" / "clinic.csv").write_text(rows, encoding="utf-8")

    # Another environment's kernel, which Jupyter would prefer.
    spec = root / "jupyter" / "kernels" / "python3" / "kernel.json"
    spec.parent.mkdir(parents=True)
    other = {"argv": [sys.executable, "-c", "exit(1)"], "display_name": "x", "language": "python"}
    spec.write_text(json.dumps(other), encoding="utf-8")

    # Files stand where the caches would go, which stops an administrator as well.
    package = root / "site" / "dementia_kit"
    shutil.copytree(
        Path(dementia_kit.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    (package / "tiny_kernel.py").write_text(TINY_KERNEL, encoding="utf-8")
    (package / "__pycache__").touch()

    environment = os.environ | {
        "JUPYTER_PATH": str(root / "jupyter"),
        "JUPYTER_DATA_DIR": str(root / "jupyter"),
        "PYTHONPATH": str(package.parent),
        "NUMBA_CACHE_DIR": str(package / "__pycache__"),
        "XDG_CACHE_HOME": str(package / "__pycache__"),
        "MPLCONFIGDIR": matplotlib.get_cachedir(),
        "LC_ALL": "C",
        "PYTHONCOERCECLOCALE": "0",
        "PYTHONUTF8": "0",
    }
    arguments = [Path("edited copies", "mine.ipynb"), "--data", Path("memory {y}", "clinic.csv")]
    arguments += ["--out", "out {z}", "-p", "flag", "false", "-p", "code", "007"]
    arguments += ["--scheduler", "tcp://127.0.0.1:8786"]  # only passed on: nothing connects
    run = subprocess.run([*COMMAND, *arguments], cwd=here, env=environment, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
    folder = here / "out {z}" / "mine"
    html = folder.with_suffix(".html").read_text(encoding="utf-8")
    return SimpleNamespace(
        folder=folder,
        html=html,
        soup=BeautifulSoup(html, "html.parser"),
        facts=json.loads((folder / "facts.json").read_bytes()),
        stderr=run.stderr.decode(),
    )


def test_the_kits_own_interpreter_runs_whatever_kernels_the_user_has(awkward):
    assert awkward.facts["python"] == sys.executable


def test_parameters_arrive_in_their_declared_types(awkward):
    assert (awkward.facts["flag"], awkward.facts["code"]) == (False, "007")


def test_a_read_only_install_compiles_its_kernels(awkward):
    assert awkward.facts["compiled"] == 42


def test_relative_paths_with_braces_give_the_files_beside_the_page(awkward):
    names = {path.name for path in awkward.folder.iterdir()}
    assert names >= {"mine.ipynb", "figure_1.svg", "table_1.csv", "people.csv", ".gitignore"}
    assert (awkward.folder / "figure_1.pdf").read_bytes().startswith(b"%PDF")


def test_the_page_links_to_the_index_and_its_files(awkward):
    links = {unquote(a["href"]) for a in awkward.soup.select("a[href]:not([href^='#'])")}
    assert links >= {"index.html", "mine/mine.docx", "mine/table_1.csv", "mine/figure_1.pdf"}
    assert all((awkward.folder.parent / link).is_file() for link in links)


def test_the_index_has_the_answer_the_data_and_a_picture(awkward):
    index = BeautifulSoup((awkward.folder.parent / "index.html").read_bytes(), "html.parser")
    assert index.select_one(".answer").text == "No." and "clinic.csv" in index.text
    assert index.img["src"] == awkward.soup.img["src"]


def test_the_word_file_has_the_methods_tables_and_figures(awkward):
    document = docx.Document(awkward.folder / "mine.docx")
    paragraphs = {paragraph.text for paragraph in document.paragraphs}
    assert paragraphs >= {"No.", "We counted.", "Table 1. Counts of <unknown>", "Figure 1. Bars"}
    cells = [[cell.text for cell in row.cells] for row in document.tables[0].rows]
    assert cells == [["group", "count"], ["<unknown>", "2"], ["Témoin", "1"]]
    assert len(document.inline_shapes) == 1


def test_text_survives_an_ascii_locale(awkward):
    assert awkward.soup.title.text.startswith("Größe")
    assert "Témoin" in awkward.soup.select_one(".kit-table").text


def test_markup_and_formulas_stay_text(awkward):
    assert awkward.soup.find("unknown") is None
    assert awkward.soup.select_one("#findings li").text == "Most are <unknown>."
    assert awkward.soup.img["alt"] == 'A "bar"'
    assert "\n'=SECRET1," in (awkward.folder / "people.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "private", ["SECRET", "ward {x}", "memory {y}", "out {z}", "awkward", "127.0"]
)
def test_only_the_per_person_file_is_private(awkward, private):
    files = [path for path in awkward.folder.parent.rglob("*") if path.is_file()]
    holders = {path.name for path in files if private.encode() in path.read_bytes()}
    assert holders == ({"people.csv"} if private == "SECRET" else set())


def test_the_answer_comes_first(awkward):
    parts = ["answer", "warning", "source", "findings", "next", "figure", "table", "provenance"]
    positions = [awkward.html.index(f'<div class="kit-{part}') for part in parts]
    assert positions == sorted(positions)
    assert all(awkward.soup.select_one(link["href"]) for link in awkward.soup.select("nav a"))


def test_progress_and_pythons_warnings_go_to_the_terminal(awkward):
    assert "Results" in awkward.stderr
    assert "UserWarning: a stray warning" in awkward.stderr
    assert "UserWarning" not in awkward.html


def test_failures_are_brief_and_spare_the_earlier_report(kit, tmp_path, write_notebook):
    def files():
        return {path: path.read_bytes() for path in Path("reports").rglob("*") if path.is_file()}

    parameters, write = "output_dir = ''", "open(output_dir + '/a.txt', 'w').write('%s')"
    write_notebook(tmp_path / "a.ipynb", parameters, write % "first")
    assert kit("report", "a.ipynb").code == 0
    before = files()

    mistake = "from dementia_kit import InputError\nraise InputError('No column is called x.')"
    write_notebook(tmp_path / "a.ipynb", parameters, write % "second", "## Sums", "1 / 0")
    write_notebook(tmp_path / "b.ipynb", parameters, mistake)
    write_notebook(tmp_path / "c.ipynb", parameters, "import os; os._exit(1)")
    write_notebook(tmp_path / "d.ipynb", parameters, "import sys; sys.exit()")
    run = kit("report", "a.ipynb", "b.ipynb", "c.ipynb", "d.ipynb", "--jobs", 2)
    assert run.code == 1
    assert sorted(line for line in run.said.splitlines() if line.startswith("Error")) == [
        "Error: a stopped. ZeroDivisionError: division by zero (in code cell 4, under 'Sums')",
        "Error: b stopped. No column is called x.",
        "Error: c stopped. Python was stopped, most likely for lack of memory.",
        "Error: d stopped. It left off early, at sys.exit().",
    ]
    assert files() == before


def test_a_port_that_is_taken_does_not_end_the_report(tmp_path, monkeypatch, write_notebook):
    monkeypatch.setattr(execution, "_TRANSPORTS", ("tcp", "tcp"))
    write_file, clashes = AsyncKernelManager.write_connection_file, [1]
    with socket.create_server(("127.0.0.1", 0)) as taken:

        def clash_once(manager, **options):
            if clashes and clashes.pop():
                manager.shell_port = taken.getsockname()[1]
            write_file(manager, **options)

        monkeypatch.setattr(AsyncKernelManager, "write_connection_file", clash_once)
        notebook = execution.read_notebook(write_notebook(tmp_path / "a.ipynb", "6 * 7"))
        executed = execution.execute(notebook, {}, name="a", cwd=tmp_path)
    assert not clashes and executed.cells[0].outputs[0].data["text/plain"] == "42"


def test_plain_papermill_runs_on_the_study_in_its_folder(tmp_path, write):
    write("ID,Diagnosis,Tau\n" + "".join(f"P{n},{'AB'[n % 2]},{n}.5\n" for n in range(20)))
    write("data: clinic.csv\noutput_dir: results", "study.yml")
    shutil.copy(resources.NOTEBOOKS / "own_analysis.ipynb", tmp_path)
    command = [sys.executable, "-m", "papermill", "own_analysis.ipynb", "out.ipynb"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert list(pd.read_csv(tmp_path / "results" / "table_1.csv")["mean"]) == [9.5, 10.5]


def test_people_who_are_chosen_by_their_ids_are_not_named(make_report, write):
    data = write("ID,Diagnosis,Tau\n" + "".join(f"MRN{n},{'AB'[n % 2]},{n}.5\n" for n in range(20)))
    report = make_report("own_analysis", data, keep={"id": [f"MRN{n}" for n in range(12)]})
    assert "12 people" in report.text
    assert not [
        path.name for path in [report.page, *report.folder.iterdir()] if b"MRN" in path.read_bytes()
    ]


def has_ended(process):
    """A zombie has ended, though nobody has collected it yet."""
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_stops_the_kernel_and_leaves_no_draft(tmp_path, write_notebook):
    endless = "import sys, time\nprint('ready', file=sys.stderr, flush=True)\ntime.sleep(600)"
    write_notebook(tmp_path / "slow.ipynb", "seed = 0", endless)
    with subprocess.Popen(
        [*COMMAND, "slow.ipynb"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        # A test run in the background would hand down an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        assert b"ready\n" in command.stderr
        kernels = psutil.Process(command.pid).children()
        command.send_signal(signal.SIGINT)
        said = command.communicate(timeout=60)[1].decode()
    assert (command.returncode, said) == (
        130,
        "Stopped. Any earlier report of slow is unchanged.\n",
    )
    assert kernels and all(map(has_ended, kernels))
    assert [path.name for path in (tmp_path / "reports").iterdir()] == [".gitignore"]
