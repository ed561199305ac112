"""From a command line to the notebooks to run and their checked parameters. No kernel starts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from dementia_kit import resources
from dementia_kit.errors import InputError, require_known
from dementia_kit.running.execution import read_notebook
from dementia_kit.study.parameters import Parameter, Setting, declared_parameters

ADNI, COHORT = "adni_clustering", "cohort_clustering"
DICHOTOMY, COGNITION = "unm_double_dichotomy", "cognition_correlation"
ALL_FOUR = (ADNI, COHORT, DICHOTOMY, COGNITION)  # in the order of reading


@dataclass
class Job:
    path: Path
    notebook: NotebookNode = field(repr=False)
    declared: dict[str, Parameter]
    parameters: dict[str, Any] = field(default_factory=dict)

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

    def values_of(self, name: str) -> list[str]:
        """What a parameter is in the notebook's own cell and in this run, where that is text."""
        default = self.declared[name].default if name in self.declared else None
        return [text for text in (default, self.parameters.get(name)) if text and type(text) is str]


def plan(names: Sequence[str], settings: dict[str, Setting], data: Path | None) -> list[Job]:
    """Each notebook gets the settings that it declares. With no names, those that suit the data."""
    bundled = {path.stem: Job.open(path) for path in resources.analysis_notebooks()}
    jobs = [_find(name, bundled) for name in dict.fromkeys(names)]
    known = {name for job in [*jobs, *bundled.values()] for name in job.declared}
    require_known("parameter", settings, sorted(known))
    if data is not None and not data.exists():
        raise InputError(f"There is no file or folder '{data}'.")
    if not jobs:
        suited = _suited(settings, data)
        jobs = [bundled[name] for name in ALL_FOUR if name in suited]
    if len({job.name.casefold() for job in jobs}) < len(jobs):
        raise InputError("Two of these notebooks share a name, so their reports would as well.")
    for job in jobs:
        job.parameters |= {
            name: setting.as_type(name, job.declared[name].annotation)
            for name, setting in settings.items()
            if name in job.declared
        }
        if data is not None:
            if "data" not in job.declared:
                raise InputError(f"{job.name} has no parameter 'data', so it cannot take a file.")
            job.parameters["data"] = str(data.absolute())
    return jobs


def remarks(jobs: list[Job], typed: Iterable[str], folder: Path) -> Iterator[str]:
    """Where a run may not do what was meant. `typed` are the names on the command line."""
    for name in typed:
        if not any(name in job.declared for job in jobs):
            yield f"'{name}' has no effect, as no notebook in this run takes it."
    for job in jobs:
        if job.path.parent != resources.NOTEBOOKS:
            continue
        copy = folder / job.path.name
        if copy.is_file() and _sources(read_notebook(copy)) != _sources(job.notebook):
            yield f"this runs the kit's {job.name}. Your copy differs; to run that, name it: {copy}"
        if job.name == COHORT and "data" in job.parameters and not job.parameters.get("layers"):
            yield "`layers` is not set, so the kit chooses the columns. The report lists them."


def _sources(notebook: NotebookNode) -> list[str]:
    return [cell.source for cell in notebook.cells if cell.source.strip()]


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


def _suited(settings: dict[str, Setting], data: Path | None) -> set[str]:
    set_up = {COHORT} if "layers" in settings else set()
    if settings.keys() & {"vascular_markers", "alzheimer_markers", "control_label"}:
        set_up.add(DICHOTOMY)
    if settings.keys() & {"memory_column", "executive_column"}:
        set_up.add(COGNITION)
    if data is None:
        return set_up or set(ALL_FOUR)
    return set_up | suited_to_adni(data) or {COHORT}


def suited_to_adni(data: Path) -> set[str]:
    """The notebooks that ADNI's own files can feed with no settings; none for any other table."""
    # The readers bring pandas, which a report on the bundled data does not need in this process.
    from dementia_kit.cohorts.adni_folder import find_adni_tables
    from dementia_kit.cohorts.adnimerge import is_adnimerge

    if not data.is_dir():
        return {ADNI} if is_adnimerge(data) else set()
    tables = find_adni_tables(data)
    if "adnimerge" not in tables:
        raise InputError(f"The folder '{data}' holds no ADNIMERGE table. Is it an ADNI download?")
    if not tables.keys() >= {"wmh", "csf"}:
        return {ADNI}
    return {ADNI, DICHOTOMY, COGNITION} if "cognition" in tables else {ADNI, DICHOTOMY}
