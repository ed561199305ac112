"""The `dementia-kit` command. Each command imports its own needs, so that `--help` is quick."""

import io
import os
import shlex
import signal
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from dementia_kit.errors import InputError, require_known
from dementia_kit.files import STUDY_FILE, expanded

Pairs = tuple[tuple[str, str], ...]

_COMMAND = os.environ.get("DEMENTIA_KIT_COMMAND", "dementia-kit")  # run.py gives its own name


_pairs = click.option(
    "-p", "pairs", nargs=2, multiple=True, metavar="KEY VALUE", help="Set a parameter. Repeatable."
)
_data = click.option(
    "--data", type=expanded, metavar="FILE", help="Your table, or a folder of ADNI downloads."
)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="dementia-kit")
def commands() -> None:
    """Find dementia subtypes: notebooks and reports for two published methods."""


@commands.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@_data
@click.option("--params", type=expanded, metavar="study.yml", help="A study file of parameters.")
@_pairs
@click.option("--out", type=expanded, default="reports", metavar="DIR", help="Default: reports.")
@click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler to resample on.")
@click.option("--replace", is_flag=True, help="Overwrite results that are from other data.")
@click.option("--jobs", "at_once", type=click.IntRange(1), metavar="N", help="Notebooks at once.")
def report(
    names: tuple[str, ...],
    data: Path | None,
    params: Path | None,
    pairs: Pairs,
    out: Path,
    scheduler: str | None,
    replace: bool,
    at_once: int | None,
) -> None:
    """Run notebooks and write each as an HTML report.

    NAME is one of the kit's notebooks, such as cohort_clustering, or the path of your own. With no
    NAME, those that suit the data and the study file are run.
    """
    from dementia_kit.running import publishing
    from dementia_kit.running.execution import NotebookFailed
    from dementia_kit.running.making import make_reports
    from dementia_kit.running.origins import Origin
    from dementia_kit.running.planning import plan, remarks
    from dementia_kit.study.parameters import Setting, read_study

    typed = dict(pairs) | ({"scheduler": scheduler} if scheduler else {})
    settings = read_study(params) if params else {}
    settings |= {name: Setting.from_command_line(text) for name, text in typed.items()}
    study_folder = params.parent if params else Path()
    if settings.pop("output_dir", None):
        _tell(f"Note: output_dir is for plain papermill. --out sets the folder, here '{out}'.")
    if not (params or data or "data" in settings) and Path("study.yml").exists():
        _tell("Note: study.yml is not being used. To use it, add --params study.yml.")

    publishing.clear_drafts(out)
    jobs = plan(names, settings, data)
    # One study file serves all notebooks, so those that are named need not use all of it.
    for remark in remarks(jobs, [n for n in settings if n in typed or not names], study_folder):
        _tell(f"Note: {remark}")
    origins = {job.name: Origin.of(job) for job in jobs}
    for name, origin in origins.items():
        publishing.check_replaceable(out, name, origin, asked=replace)
    if any(publishing.is_outdated(out / name, origin) for name, origin in origins.items()):
        _tell(f"Note: the data have changed. The last reports go to {out / publishing.EARLIER}.")
    failures, unfinished = 0, list(origins)
    try:
        with closing(make_reports(jobs, out, at_once)) as outcomes:
            for job, outcome in outcomes:
                unfinished.remove(job.name)
                if isinstance(outcome, NotebookFailed):
                    _tell(f"Error: {job.name} stopped. {outcome}")
                    failures += 1
                elif isinstance(outcome, BaseException):
                    raise outcome
                else:
                    print(f"Wrote {out / job.name}.html in {outcome:.0f} s", flush=True)
    except KeyboardInterrupt:
        _tell(f"Stopped. Any earlier report of {', '.join(unfinished)} is unchanged.")
        sys.exit(130)
    if len(jobs) - failures > 1:
        print(f"Open {out / 'index.html'} to see them all.")
    sys.exit(1 if failures else 0)


@commands.command()
@click.argument("folder", type=expanded, metavar="DIR")
@_data
@_pairs
def init(folder: Path, data: Path | None, pairs: Pairs) -> None:
    """Start a study: copy the notebooks and write study.yml.

    Nothing is overwritten. -p takes any setting, such as id_column, time_column or sheet.
    """
    from dementia_kit.study.starter import first_look, from_folder, starter_study
    from dementia_kit.workspace import set_up

    columns: dict[str, str] = {}
    chosen, found = _typed(pairs), None
    if named := data or chosen.get("data"):
        data = expanded(named)
        columns, found = first_look(chosen | {"data": str(data.absolute())}, folder)
        chosen["data"] = from_folder(data, folder)
    if isinstance(found, InputError):
        if pairs:
            raise found
        print(f"The file needs a setting before it can be read. {found}")
        found = None
    if found and found.table.index.name in columns:
        chosen.setdefault("id_column", found.table.index.name)
    if pairs and (folder / STUDY_FILE).exists():
        raise InputError(f"'{folder / STUDY_FILE}' exists, so -p would have no effect. Edit it.")
    for line in set_up(folder, starter_study(chosen, columns, found), data):
        print(line)
    print("Next, give your columns their roles in a form:")
    print(f"    {_COMMAND} lab {_as_argument(folder)}")
    print(f"Or fill in {folder / STUDY_FILE} with any text editor, and run:")
    print(f"    {_COMMAND} report --params {_as_argument(folder / STUDY_FILE)}")


@commands.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, metavar="[DIR] [JUPYTER OPTION]...")
def lab(arguments: tuple[str, ...]) -> None:
    """Open the notebooks in JupyterLab."""
    from dementia_kit.workspace import lab_folder, start_lab

    options = list(arguments)
    folder = expanded(options.pop(0)) if options and options[0][:1] != "-" else lab_folder()
    if not folder.is_dir():
        raise InputError(f"There is no folder '{folder}'. `{_COMMAND} init DIR` makes one.")
    start_lab(folder, options)


@commands.command()
@click.argument("model", type=expanded)
@click.argument("file", type=expanded)
@click.option("--out", type=expanded, metavar="CSV", help="Default: a file in the folder scores.")
@_pairs
def score(model: Path, file: Path, out: Path | None, pairs: Pairs) -> None:
    """Apply a saved model to new people.

    MODEL is the folder beside a report, or the .model.json file in it. FILE is read as the model's
    own data was, unless -p gives a setting for reading, such as id_column or sheet.
    """
    from dementia_kit.scoring import score_file

    print(*score_file(model, file, out, _typed(pairs, only_reading=True)), sep="\n")


@commands.command()
@click.argument("folder", type=expanded, metavar="DIR")
@click.option("--handouts", is_flag=True, help="Also run DIR/teacher and write it as HTML.")
def course(folder: Path, handouts: bool) -> None:
    """Write eight lessons to DIR/student and DIR/teacher.

    The teacher's edition has solutions, timings and discussion points. Nothing is overwritten.
    """
    from dementia_kit.course.editions import write_editions, write_handouts

    if kept := write_editions(folder):
        print(f"Already there, and left unchanged: {len(kept)} of the notebooks.")
    for outcome in write_handouts(folder) if handouts else ():
        print(outcome, flush=True)
    print(f"Give students {folder / 'student'}, and keep {folder / 'teacher'}. To open a lesson:")
    print(f"    {_COMMAND} lab {_as_argument(folder / 'student')}")


def main() -> None:
    """Run a command. A mistake that the user can mend ends in a message, not a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a console may lack a column name's letters
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    try:
        commands(prog_name=_COMMAND)
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(
            f"Error: {error.strerror}: {error.filename}" if error.filename else f"Error: {error}"
        )


def _typed(pairs: Pairs, *, only_reading: bool = False) -> dict[str, Any]:
    from dementia_kit.study.parameters import Setting
    from dementia_kit.study.settings import Reading, Settings

    fields = (Reading if only_reading else Settings).model_fields
    require_known("setting for reading" if only_reading else "setting", dict(pairs), fields)
    return {
        k: Setting.from_command_line(text).as_type(k, fields[k].annotation) for k, text in pairs
    }


def _as_argument(path: Path) -> str:
    return f'"{path}"' if os.name == "nt" else shlex.quote(str(path))


def _tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
