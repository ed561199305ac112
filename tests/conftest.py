import json
import os
import shutil
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def outside_data():
    """Data that may not be copied into the repository."""
    if not (folder := os.environ.get("DEMENTIA_KIT_TEST_DATA")):
        pytest.skip("DEMENTIA_KIT_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def make_report(tmp_path_factory):
    """Run a notebook as `dementia-kit report` does: `make_report(name, data=file, seed=1)`.

    Gives `.html`, its visible `.text`, the `.page` file and the `.folder` beside it. A notebook
    that stops raises `NotebookFailed`. Tests that ask for the same report share one run.
    """
    from bs4 import BeautifulSoup

    from dementia_kit.running import making, planning
    from dementia_kit.study.parameters import Setting

    def make(name, data=None, **parameters):
        typed = {
            key: json.dumps(v) if not isinstance(v, str) else v for key, v in parameters.items()
        }
        return run(str(name), data, tuple(sorted(typed.items())))

    @cache
    def run(name, data, typed):
        settings = {key: Setting.from_command_line(text) for key, text in typed}
        [job] = planning.plan([name], settings, data and Path(data))
        page = making.make_report(job, tmp_path_factory.mktemp("reports"))
        html = page.read_text(encoding="utf-8")
        soup = BeautifulSoup(html, "html.parser")
        for code in soup.select("details.code"):
            code.decompose()
        text = " ".join(soup.body.get_text(" ").split())
        return SimpleNamespace(html=html, text=text, page=page, folder=page.with_suffix(""))

    return make


@pytest.fixture(scope="session")
def write_notebook():
    """`write_notebook(path, parameters cell, *cells)`. A cell that opens with # is Markdown."""
    import nbformat
    from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

    def write(path, parameters, *sources):
        cells = [new_markdown_cell(s) if s.startswith("#") else new_code_cell(s) for s in sources]
        declared = new_code_cell(parameters, metadata={"tags": ["parameters"]})
        cells.insert(int(bool(cells) and cells[0].cell_type == "markdown"), declared)
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        path.parent.mkdir(parents=True, exist_ok=True)
        notebook = new_notebook(cells=cells, metadata={"kernelspec": kernel})
        path.write_text(nbformat.writes(notebook), encoding="utf-8")
        return path

    return write


@pytest.fixture
def kit(tmp_path, monkeypatch, capsys):
    """`kit("report", …)` runs the command here, in an empty folder. Gives `.code` and `.said`."""
    from dementia_kit import cli

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli.signal, "signal", lambda *_: None)

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["dementia-kit", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            cli.main()
        code, printed = ending.value.code, "".join(capsys.readouterr())
        if isinstance(code, str):
            return SimpleNamespace(code=1, said=printed + code)
        return SimpleNamespace(code=code or 0, said=printed)

    return run


@pytest.fixture(scope="module")
def browser():
    """Set DEMENTIA_KIT_CHROMIUM to a browser that is not on PATH."""
    found = os.environ.get("DEMENTIA_KIT_CHROMIUM") or next(
        filter(None, map(shutil.which, BROWSERS)), None
    )
    if not found:
        pytest.skip("Chromium was not found")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def start_lab(tmp_path):
    """`start_lab(folder)` is `dementia-kit lab`, with settings of its own. Gives URL and token."""
    homes = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    environment = os.environ | {name: str(tmp_path / name) for name in homes}
    servers = []

    def start(folder):
        command = [sys.executable, "-m", "dementia_kit", "lab", str(folder)]
        options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
        servers.append(subprocess.Popen([*command, *options], env=environment))
        notes = []
        while not notes:
            assert servers[-1].poll() is None, "JupyterLab stopped"
            notes = list((tmp_path / "JUPYTER_RUNTIME_DIR").glob("jpserver-*.json"))
            time.sleep(0.2)  # also lets a note that has just appeared be written
        about = json.loads(notes[0].read_text(encoding="utf-8"))
        return about["url"], about["token"]

    yield start
    for server in servers:
        server.terminate()
        server.wait(180)


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a file, and give its path."""

    def write(content, name="clinic.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
