"""From a spreadsheet to reports, for people who write no Python."""

import os
import re
import subprocess
import sys
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

import ipywidgets
import pandas as pd

from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.errors import InputError
from dementia_kit.files import STUDY_FILE, write_whole
from dementia_kit.report import tables
from dementia_kit.report.wording import count
from dementia_kit.stats.roles import guess_diagnosis
from dementia_kit.study.editing import with_settings
from dementia_kit.study.opening import open_with
from dementia_kit.study.parameters import read_study
from dementia_kit.study.settings import SECTIONS, Data, Reading, Settings
from dementia_kit.study.starter import first_look, labels_of, starter_study
from dementia_kit.widgets.fields import Field, Message
from dementia_kit.widgets.live import WithStill
from dementia_kit.workspace import keep_out_of_git

__all__ = ["StudyForm"]

_NOT_DATA = (".ipynb", ".yml", ".yaml", ".html", ".md", ".py", ".pdf", ".docx", ".json")


class StudyForm(WithStill):
    """A form that fills in a study file from lists, and makes its reports.

    Parameters
    ----------
    study_file : the file to fill in. If it exists, all that the form does not change is kept.

    Examples
    --------
    >>> StudyForm("study.yml")  # doctest: +SKIP
    """

    def __init__(self, study_file: str | Path | None = "study.yml") -> None:
        self._path = Path(study_file or STUDY_FILE).absolute()
        self._folder, self._stored = self._path.parent, _stored(self._path)
        self._changes: dict[str, Any] = {}
        self._columns: dict[str, str] = {}
        self._cohort: Cohort | None = None
        self.fields = {
            name: Field(name, self._stored.get(name), self._change)
            for name in Settings.model_fields
            if name not in ("data", "output_dir")
        }
        self.reading, self.outcome, self._summary = Message(), Message(), ipywidgets.HTML()
        self._reading_fields = self._sections([Reading])
        analyses = self._sections([it for it in SECTIONS if it not in (Data, Reading)])
        analyses.selected_index = 0
        super().__init__(
            [
                _heading("1. Choose your file"),
                self._file_controls(),
                _heading("2. Check what was read"),
                *(self.reading, self._summary, self._reading_fields),
                _heading("3. Give the columns their roles"),
                ipywidgets.Label(
                    "Fill in only the analyses that you want. The rest can stay empty."
                ),
                analyses,
                _heading("4. Save, and make the reports"),
                *self._last_controls(),
            ]
        )
        self._read()

    @property
    def chosen(self) -> dict[str, Any]:
        return {k: v for k, v in (self._stored | self._changes).items() if v is not None}

    def still(self) -> str:
        return "<p><b>To open the form, choose Run All Cells in JupyterLab's Run menu.</b></p>"

    def save(self) -> None:
        """Check the settings against the data, and write them into the study file."""
        for field in self.fields.values():
            if field.mistake:
                raise InputError(f"Mend `{field.name}` first. {field.mistake}")
        if "data" not in self.chosen:
            raise InputError("Choose your file first, in step 1.")
        _ = open_with(self.chosen, self._folder, "").is_control  # refuses an unknown label
        if self._path.exists():
            read_study(self._path)  # it may have been edited since, and broken
            content = with_settings(self._path.read_bytes(), self._changes)
        else:
            content = starter_study(self.chosen, self._columns, self._cohort).encode()
        keep_out_of_git(self._folder, [self._path.name, Path(self.chosen["data"]).name])
        write_whole(self._path, content)
        self._stored, self._changes = self.chosen, {}
        self.outcome.tell(f"Saved {self._path.name}. The notebooks in this folder now use it.")

    def make_reports(self) -> None:
        self.save()
        self._links.outputs = ()
        self.outcome.tell("Making the reports. This can take some minutes.")
        out = self.out.value.strip() or "reports"
        command = ["dementia_kit", "report", f"--params={self._path.name}", f"--out={out}"]
        said = []
        with subprocess.Popen(
            [sys.executable, "-P", "-m", *command, *["--replace"] * self.replace.value],
            cwd=self._folder,
            env=os.environ | {"PYTHONIOENCODING": "utf-8"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        ) as process:
            for line in process.stdout or ():
                said.append(line.strip())
                self.outcome.tell(f"Working: {said[-1]}")
        if pages := [it[1] for line in said if (it := re.fullmatch(r"Wrote (.*) in \d+ s", line))]:
            shown = {"text/html": _links(pages, self._folder / out)}
            self._links.outputs = ({"output_type": "display_data", "data": shown, "metadata": {}},)
        notes = [line for line in said if line.startswith(("Error:", "Note:", "Stopped"))]
        if process.returncode:
            raise InputError(" ".join(notes or said[-1:]))
        self.outcome.tell(" ".join([f"Done. The reports are in the folder '{out}'.", *notes]))

    def _sections(self, sections: list[Any]) -> ipywidgets.Accordion:
        boxes = [
            ipywidgets.VBox([self.fields[name] for name in it.model_fields if name in self.fields])
            for it in sections
        ]
        return ipywidgets.Accordion(boxes, titles=[section.__doc__ for section in sections])

    def _file_controls(self) -> ipywidgets.Box:
        here = [path.name for path in sorted(self._folder.glob("[!.~]*")) if _may_be_data(path)]
        data = self._stored.get("data", "")
        self.file = ipywidgets.Dropdown(options=list(dict.fromkeys(["", *here, data])), value=data)
        self.file.observe(lambda change: self._change("data", change.new or None), "value")
        self.file.add_class("kit-data")
        self.upload = ipywidgets.FileUpload(description="Upload")
        self.upload.observe(_guarded(self._take_upload, self.reading), "value")
        path = ipywidgets.Text(placeholder="or paste a path", continuous_update=False)
        path.observe(lambda change: self._choose(change.new.strip(" \"'")), "value")
        return ipywidgets.Box([self.file, self.upload, path], layout={"flex_flow": "row wrap"})

    def _last_controls(self) -> list[Any]:
        wide = {"style": {"description_width": "initial"}, "layout": {"width": "auto"}}
        self.out = ipywidgets.Text("reports", description="Folder (--out)", **wide)
        replace = "Overwrite results from other data (--replace)"
        self.replace = ipywidgets.Checkbox(description=replace, **wide)
        self.save_button = ipywidgets.Button(description=f"Save {self._path.name}")
        self.save_button.on_click(_guarded(self.save, self.outcome))
        self.report_button = ipywidgets.Button(
            description="Make the reports", button_style="primary"
        )
        self.report_button.on_click(_guarded(self.make_reports, self.outcome))
        self._links = ipywidgets.Output()
        rows = [[self.out, self.replace], [self.save_button, self.report_button]]
        return [*map(ipywidgets.HBox, rows), self.outcome, self._links]

    def _take_upload(self) -> None:
        for file in self.upload.value:
            path, content = self._folder / Path(file.name).name, bytes(file.content)
            if path.exists() and path.read_bytes() != content:
                raise InputError(f"Another '{path.name}' is in this folder. Rename yours first.")
            keep_out_of_git(self._folder, [path.name])
            write_whole(path, content)
            self._choose(path.name)

    def _choose(self, data: str) -> None:
        if data:
            self.file.options = list(dict.fromkeys([*self.file.options, data]))
            self.file.value = data

    def _change(self, name: str, value: Any) -> None:
        self._changes[name] = value
        self.outcome.tell()
        if name == "data" or name in Reading.model_fields:
            self._read()
        elif name.endswith("_column"):
            self._offer()

    def _read(self) -> None:
        if "data" not in self.chosen:
            self.reading.tell("Choose a file above.")
            return
        self.reading.tell("Reading…")
        try:
            self._columns, found = first_look(self.chosen, self._folder)
        except InputError as error:
            self._columns, found = {}, error
        if isinstance(found, InputError):
            self.reading.tell(str(found), is_mistake=True)
            self._cohort, self._summary.value, self._reading_fields.selected_index = None, "", 0
        else:
            visits = "" if found.visits is None else f", {len(found.visits):,} visits"
            people = count(len(found.table), "person", "people")
            self.reading.tell(
                f"{found.name}: {people}{visits} and {found.table.shape[1]:,} columns."
            )
            self._cohort, self._summary.value = found, _summary(found, self._columns)
        self._offer()

    def _offer(self) -> None:
        labels = []
        if cohort := self._cohort:
            table = cohort.table if cohort.visits is None else cohort.visits
            roles = [guess_diagnosis(table), *Settings(**self.chosen).columns("labels")]
            labels = [it for name in roles if name in table for it in labels_of(table[name])]
        for field in self.fields.values():
            field.show_data(list(self._columns), list(dict.fromkeys(labels)))


def _stored(path: Path) -> dict[str, Any]:
    fields, written = Settings.model_fields, read_study(path) if path.exists() else {}
    return {k: v.as_type(k, fields[k].annotation) for k, v in written.items() if k in fields}


def _guarded(action: Callable[[], None], message: Message) -> Callable[[Any], None]:
    """Left alone, an error in a widget's callback goes to a log that nobody sees."""

    def run(_event: Any) -> None:
        try:
            action()
        except (InputError, OSError) as error:
            message.tell(str(error), is_mistake=True)
        except KeyboardInterrupt:
            message.tell("Stopped.")

    return run


def _links(pages: list[str], folder: Path) -> str:
    items = []
    for page in map(Path, pages):
        word = Path(page.with_suffix(""), f"{page.stem}.docx")
        link = f' · <a href="{quote(word.as_posix())}" download="{escape(word.name)}">Word file</a>'
        items.append(
            f'<li><a href="{quote(page.as_posix())}">{escape(page.name)}</a>'
            f"{link * (folder / page.stem / word.name).exists()}</li>"
        )
    return (
        f"<ul>{''.join(items)}</ul><p>JupyterLab does not follow a report's links to other files. "
        f"For those, open <code>{escape(str(folder / 'index.html'))}</code> in your browser.</p>"
    )


def _may_be_data(path: Path) -> bool:
    return path.suffix.lower() not in _NOT_DATA and not (path / "index.html").exists()


def _heading(text: str) -> ipywidgets.HTML:
    return ipywidgets.HTML(f'<h3 style="margin:1em 0 0.2em">{text}</h3>')


def _summary(cohort: Cohort, columns: dict[str, str]) -> str:
    left_out = [f"Left out: {why} ({rows:,})." for why, rows in cohort.left_out.items() if rows]
    notes = "".join(f"<li>{escape(note)}</li>" for note in [*left_out, *cohort.notes])
    table = tables.to_html(pd.Series(columns, name="Read as").rename_axis("Column").to_frame())
    return (
        f'<div style="line-height:1.5"><ul>{notes}</ul>'
        f'<div class="jp-RenderedHTMLCommon" style="max-height:31em;overflow:auto">{table}</div>'
        "</div>"
    )
