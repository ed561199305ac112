"""A folder to work in: copies of the notebooks, a starter study file, and JupyterLab."""

import os
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from dementia_kit import resources
from dementia_kit.errors import InputError
from dementia_kit.files import STUDY_FILE, make_private_folder, write_whole
from dementia_kit.running.execution import read_notebook, sources

# JupyterLab would otherwise ask the internet for news, updates and extensions.
_OFFLINE = (
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
)
# The form's upload travels as one message.
_LARGE_UPLOADS = "--ServerApp.tornado_settings={'websocket_max_message_size': 2000000000}"
_FORM = "start_here.ipynb"


def set_up(folder: Path, study: str | None = None, data: Path | None = None) -> list[str]:
    """Write what `folder` lacks, and overwrite nothing. Returns what to tell the user of that."""
    if folder.is_file():
        raise InputError(f"'{folder}' is a file. Give a folder, new or not.")
    files = {path.name: path.read_bytes() for path in resources.analysis_notebooks()}
    if study is not None:
        files[STUDY_FILE] = study.encode()
    make_private_folder(folder)
    kept = [name for name in files if (folder / name).exists()]
    said = [f"Already there, and left unchanged: {', '.join(kept)}"] if kept else []
    for original in resources.analysis_notebooks():
        if original.name in kept and is_edited(folder / original.name, original):
            beside = f"{original.stem}-{version('dementia-kit')}.ipynb"
            files[beside] = files[original.name]
            said.append(f"Your {original.name} differs from this release's, which is {beside}.")
    keep_out_of_git(folder, [*files, *([data.name] if data else [])])
    for name, content in files.items():
        if not (folder / name).exists():
            write_whole(folder / name, content)
    return said


def keep_out_of_git(folder: Path, names: list[str]) -> None:
    """A folder in use may be a repository of the user's own, so git is told of these files only."""
    if not (folder / ".gitignore").exists():
        patterns = "".join(f"{_as_git_pattern(name)}\n" for name in names)
        write_whole(folder / ".gitignore", patterns.encode())


def is_edited(copy: Path, original: Path) -> bool:
    """Whether a notebook's cells differ from the original's. Outputs do not count."""
    try:
        return sources(read_notebook(copy)) != sources(read_notebook(original))
    except InputError:  # damaged
        return True


def lab_folder() -> Path:
    """The study at hand, the checkout's notebooks, or copies: never the installed files."""
    if Path(STUDY_FILE).exists():
        return Path()
    if not resources.IS_INSTALLED:
        return resources.NOTEBOOKS
    copies = Path("dementia-kit-notebooks")
    set_up(copies)
    return copies


def start_lab(folder: Path, options: list[str]) -> None:
    """Serve JupyterLab, with this interpreter as `python3` whatever kernels the user has."""
    from ipykernel.kernelspec import write_kernel_spec
    from jupyterlab.labapp import LabApp

    with TemporaryDirectory() as kernels:
        write_kernel_spec(Path(kernels, "kernels", "python3"))
        searched = filter(None, [kernels, os.environ.get("JUPYTER_PATH")])
        os.environ["JUPYTER_PATH"] = os.pathsep.join(searched)
        ours = [f"--ServerApp.root_dir={folder.absolute()}", *_OFFLINE, _LARGE_UPLOADS]
        if (folder / _FORM).exists():
            ours.append(f"--LabApp.default_url=/lab/tree/{_FORM}")
        given = {option.partition("=")[0] for option in options}
        LabApp.launch_instance(
            [*(it for it in ours if it.partition("=")[0] not in given), *options]
        )


def _as_git_pattern(name: str) -> str:
    return "".join(f"\\{letter}" if letter in "[]*?#!" else letter for letter in name)
