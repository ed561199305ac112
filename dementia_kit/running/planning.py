"""From a command line to the notebooks to run and their checked parameters. No kernel starts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from dementia_kit import resources
from dementia_kit.errors import InputError, require_known
from dementia_kit.running.execution import read_notebook, sources
from dementia_kit.study.parameters import (
    FILE_SETTINGS,
    Parameter,
    Setting,
    declared_parameters,
    with_files,
)
from dementia_kit.study.settings import SECTIONS, Data, Reading, Roles, Running, Settings
from dementia_kit.workspace import STUDY_FILE, is_edited

_FIELDS = {
    name: Parameter(declared.annotation, declared.default)
    for name, declared in Settings.model_fields.items()
}


@dataclass
class Job:
    path: Path
    notebook: NotebookNode = field(repr=False)
    declared: dict[str, Parameter]
    parameters: dict[str, Any] = field(default_factory=dict)
    n_people: int = 0  # if the user's data have been read
    hidden: dict[str, Any] = field(default_factory=dict)  # how to show settings that name people

    @classmethod
    def open(cls, path: Path) -> "Job":
        notebook = read_notebook(path)
        # A notebook that has been run before keeps the settings of that run.
        earlier = declared_parameters(notebook, "injected-parameters")
        settings = {name: it.default for name, it in earlier.items() if name != "scheduler"}
        return cls(path.absolute(), notebook, declared_parameters(notebook), settings)

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def about(self) -> dict[str, Any]:
        """What the notebook says of itself: its `order`, and when it `applies`."""
        return self.notebook.metadata.get("dementia_kit", {})

    @property
    def opens_study(self) -> bool:
        return "study_file" in self.declared

    @property
    def takes(self) -> dict[str, Parameter]:
        return self.declared | _FIELDS if self.opens_study else self.declared

    def value(self, name: str) -> Any:
        """What a parameter is in this run, which may be what the notebook's own cell says."""
        default = self.declared[name].default if name in self.declared else None
        return self.parameters.get(name, default)

    def files(self) -> list[Path]:
        """The files that are named, both in the notebook's own cell and in this run."""
        found: list[Path] = []
        for name in FILE_SETTINGS:
            default = self.declared[name].default if name in self.declared else None
            with_files([default, self.parameters.get(name)], found.append)
        return found


def plan(names: Sequence[str], settings: dict[str, Setting], data: Path | None) -> list[Job]:
    """Each notebook gets the settings that it takes. With no names, those that apply are run."""
    bundled = {path.stem: Job.open(path) for path in resources.analysis_notebooks()}
    jobs = [_find(name, bundled) for name in dict.fromkeys(names)]
    if len({job.name.casefold() for job in jobs}) < len(jobs):
        raise InputError("Two of these notebooks share a name, so their reports would as well.")
    if "study_file" in settings:
        raise InputError("Give a study file with --params.")
    require_known("setting", settings, {*_FIELDS, *(n for job in jobs for n in job.declared)})

    def values(wanted: dict[str, Parameter]) -> dict[str, Any]:
        found = {n: _value(n, it, wanted[n]) for n, it in settings.items() if n in wanted}
        return found if data is None else found | {"data": str(data.absolute())}

    opens_study = not jobs or any(job.opens_study for job in jobs)
    chosen = values(_FIELDS if opens_study else {"data": _FIELDS["data"]})
    file = chosen.get("data")
    if file and not Path(file).exists():
        raise InputError(f"There is no file or folder '{data or Path(file).name}'.")
    facts, n_people, shown = {name for name, value in chosen.items() if value}, 0, chosen
    if file and opens_study:
        facts, n_people, shown = _from_the_data(chosen)
    jobs = jobs or _applying(bundled.values(), facts)
    for job in jobs:
        if file and "data" not in job.takes:
            raise InputError(f"{job.name} has no parameter 'data', so it cannot take a file.")
        job.parameters |= values(job.takes)
        job.n_people, job.hidden = n_people, {k: v for k, v in shown.items() if v != chosen[k]}
        if job.opens_study:
            if not settings and job.value("study_file") not in (None, STUDY_FILE):
                raise InputError(f"Give {job.value('study_file')} with --params.")
            job.parameters["study_file"] = None  # all is passed on, so no stray file is read
    return jobs


def remarks(jobs: list[Job], expected: Iterable[str], folder: Path) -> Iterator[str]:
    """Where a run may not do what was meant. `expected` are the settings that should matter."""
    used = {name for job in jobs for name in _used_by(job)}
    for name in expected:
        if name not in used:
            yield f"'{name}' has no effect, as no notebook in this run takes it."
    for job in jobs:
        copy = folder / job.path.name
        is_bundled = job.path.parent == resources.NOTEBOOKS
        if is_bundled and copy.is_file() and is_edited(copy, job.path):
            yield f"this runs the kit's {job.name}. Your copy differs; to run that, name it: {copy}"


def _value(name: str, setting: Setting, wanted: Parameter) -> Any:
    value = setting.as_type(name, wanted.annotation)
    if name in FILE_SETTINGS:
        return with_files(value, lambda path: str((setting.folder / path).absolute()))
    return value


def _from_the_data(chosen: dict[str, Any]) -> tuple[set[str], int, dict[str, Any]]:
    """What a notebook's `applies` may ask for, the number of people, and the settings to show."""
    # The readers bring pandas, which a report on the bundled data does not need in this process.
    from dementia_kit.report.identifiers import private_columns, without_people
    from dementia_kit.study.opening import open_study

    study = open_study(**chosen)
    facts = {name for name, value in study.settings.given().items() if value}
    facts |= {study.cohort.study, "visits" if study.visits is not None else ""}
    return facts, len(study.table), without_people(chosen, private_columns(study.cohort))


def _applying(bundled: Iterable[Job], facts: set[str]) -> list[Job]:
    analyses = sorted(
        (job for job in bundled if "order" in job.about), key=lambda job: job.about["order"]
    )
    applying = [
        job
        for job in analyses
        if any(facts.issuperset(needs) for needs in job.about.get("applies", ()))
    ]
    if "data" not in facts:
        return applying or analyses
    return applying or [job for job in analyses if job.about.get("fallback")]


def _used_by(job: Job) -> set[str]:
    """The shared settings, and each analysis's section from which the notebook names one."""
    if not job.opens_study:
        return set(job.declared)
    named = set(re.findall(r"\w+", str(job.about.get("applies"))))
    named |= set(re.findall(r"study\.(\w+)", "\n".join(sources(job.notebook))))
    sections: list[Any] = [Data, Reading, Roles, Running]
    sections += [section for section in SECTIONS if named & section.model_fields.keys()]
    return {*job.declared, *(name for section in sections for name in section.model_fields)}


def _find(name: str, bundled: dict[str, Job]) -> Job:
    path = Path(name)
    if path.suffix != ".ipynb":
        if name not in bundled and path.exists():
            option = "--params" if path.suffix in (".yml", ".yaml") else "--data"
            raise InputError(f"'{name}' is not a notebook. Did you mean to put {option} before it?")
        require_known("notebook", [name], bundled)
        return bundled[name]
    if not path.is_file():
        raise InputError(f"There is no notebook file '{name}'.")
    return Job.open(path)
