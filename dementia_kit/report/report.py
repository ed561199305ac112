"""What a notebook calls to show its results and to write them beside the report."""

import hashlib
import json
import platform
import re
from collections.abc import Hashable, Iterable
from datetime import date
from html import escape
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.errors import InputError
from dementia_kit.files import make_private_folder, write_whole
from dementia_kit.report import tables, theme
from dementia_kit.report.identifiers import hide_in_outputs, without_identifiers
from dementia_kit.report.wording import count, listing
from dementia_kit.storage import SUFFIX, USUAL_NAME, Savable
from dementia_kit.study.study import Study

_MOST_ROWS_SHOWN = 60
_PRIVATE_PARAMETERS = ("data", "output_dir", "scheduler")  # they name folders and machines
_LIBRARIES = ("dementia-kit", "numpy", "pandas", "scipy", "scikit-learn", "numba", "pingouin")
_BOX = "border-left:4px solid {};padding:0.5em 1em;margin:0.8em 0"
_BOXES = {"warning": theme.VERMILION, "simulated": theme.VERMILION, "findings": theme.BLUE}


class Report:
    """Shows each result in the notebook and, given a folder, writes it there as well.

    All text is escaped. Where a method takes `simulated`, it overrides the mark that the last
    `source` set: a diagram or a published table is never simulated.
    """

    def __init__(
        self, study: Study | str | Path | None = None, columns: Iterable[str] | None = None
    ) -> None:
        theme.apply_theme()
        self.study = study if isinstance(study, Study) else None
        output_dir = study.output_dir if isinstance(study, Study) else study
        self.folder = None if output_dir is None else Path(output_dir).expanduser()
        self._cohorts: list[Cohort] = []
        self._id_columns: set[Hashable] = set()
        if self.folder:
            make_private_folder(self.folder)
            hide_in_outputs(self._id_columns)
        if self.study:
            self.source(self.study.cohort, columns)

    def __repr__(self) -> str:
        return "Report()"

    def source(self, cohort: Cohort, columns: Iterable[str] | None = None) -> None:
        """Say what was read. The first source heads the page; a later one stays in place."""
        is_first = all(earlier.name == cohort.name for earlier in self._cohorts)
        self._cohorts.append(cohort)
        self._id_columns |= {cohort.table.index.name} - {None}
        if cohort.simulated:
            _show(
                "<strong>Simulated data.</strong> Nobody in this cohort is real. It was built from "
                "published summaries, so its agreement with the paper is partly built in and is no "
                "evidence that the paper replicates.",
                "simulated",
                lift=is_first,
            )
        _show(_what_was_read(cohort, columns), "source", lift=is_first)

    def answer(self, text: str) -> None:
        """The answer to the notebook's title, in at most 60 plain words."""
        _show(f'<p class="answer">{escape(text)}</p>', "answer", lift=True)

    def next_steps(self, sentences: Iterable[str]) -> None:
        """What the reader can do next."""
        items = "".join(f"<li>{escape(sentence)}</li>" for sentence in sentences if sentence)
        _show(f"<ul>{items}</ul>", "next", lift=True)

    def warn(self, text: str) -> None:
        _show(f"<strong>Warning.</strong> {escape(text)}", "warning", lift=True)

    def say(self, text: str) -> None:
        _show(_paragraphs([text]), "said")

    def findings(self, sentences: Iterable[str]) -> None:
        items = "".join(f"<li>{escape(sentence)}</li>" for sentence in sentences if sentence)
        mark = "<p><strong>On simulated data:</strong></p>" if self._is_simulated(None) else ""
        _show(f"{mark}<ul>{items}</ul>", "findings", lift=True)

    def methods(self, text: str) -> None:
        """Show the methods paragraph, and write it as text to paste into a manuscript."""
        _show(_paragraphs(text.split("\n\n")), "methods")
        if self.folder:
            self._write("methods.txt", f"{text}\n".encode())

    def table(
        self,
        frame: pd.DataFrame | pd.Series,
        label: str,
        caption: str,
        *,
        formats: tables.Formats | None = None,
        simulated: bool | None = None,
    ) -> None:
        """The index is shown unless it is bare row numbers or people's identifiers."""
        frame = without_identifiers(pd.DataFrame(frame), self._id_columns)
        simulated = self._is_simulated(simulated)
        if self.folder:
            self._write(f"{_slug(label)}.csv", tables.to_csv(frame, simulated=simulated))
        if len(frame) > _MOST_ROWS_SHOWN:
            caption += f" The first {_MOST_ROWS_SHOWN} of {len(frame):,} rows; the CSV has all."
        shown = _scrolling(tables.to_html(frame.head(_MOST_ROWS_SHOWN), formats))
        body = shown if len(frame) else "<p>There is nothing to list.</p>"
        _show(f"<figure>{_caption(label, caption, simulated)}{body}</figure>", "table", label)

    def figure(
        self, figure: Figure, label: str, caption: str, *, alt: str, simulated: bool | None = None
    ) -> None:
        simulated = self._is_simulated(simulated)
        svg = theme.to_svg(figure, simulated=simulated)
        if figure.canvas.manager:  # made by pyplot, which would show it again without its mark
            from matplotlib import pyplot

            pyplot.close(figure)
        if self.folder:
            self._write(f"{_slug(label)}.svg", svg)
        image = theme.image_tag(svg, alt)
        _show(f"<figure>{image}{_caption(label, caption, simulated)}</figure>", "figure", label)

    def people(self, frame: pd.DataFrame, name: str = "people") -> None:
        """Write the per-person results: the one file with identifiers, which is never shown."""
        if self.folder:
            path = self.folder / f"{_slug(name)}.csv"
            self._write(path.name, tables.to_csv(frame, simulated=self._is_simulated(None)))
            self.say(
                f"Each person's result is in {path.name}, in the folder beside this report. "
                "That file holds identifiers; the report holds none."
            )

    def model(self, model: Savable, name: str = USUAL_NAME) -> None:
        """Save a model, with the way the last source was read, for `dementia-kit score`."""
        if self.folder:
            path = self.folder / f"{_slug(name)}{SUFFIX}"
            reading = self._cohorts[-1].options_for(model.input_columns()) if self._cohorts else {}
            model.save(path, reading=reading, simulated=self._is_simulated(None))
            self.say(f"To apply this model to new people: dementia-kit score {path.name} FILE")

    def provenance(self, **parameters: Any) -> None:
        """What is needed to make this report again: settings, the input's hash and versions."""
        rows = {
            name: json.dumps(value, ensure_ascii=False, default=str)
            for name, value in parameters.items()
            if name not in _PRIVATE_PARAMETERS
        }
        rows |= {f"SHA-256 of {cohort.name}": cohort.sha256 for cohort in self._cohorts}
        versions = [f"{library} {version(library)}" for library in _LIBRARIES]
        rows["Versions"] = ", ".join([*versions, f"Python {platform.python_version()}"])
        rows["Date"] = date.today().isoformat()
        terms = "".join(f"<dt>{escape(k)}</dt><dd>{escape(v)}</dd>" for k, v in rows.items())
        _show(f"<dl>{terms}</dl>", "provenance")

    def _write(self, name: str, content: bytes) -> None:
        assert self.folder
        path, inputs = self.folder / name, {cohort.sha256 for cohort in self._cohorts}
        if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() in inputs:
            raise InputError(f"A result would overwrite your data, '{name}'. Change `output_dir`.")
        write_whole(path, content)

    def _is_simulated(self, override: bool | None) -> bool:
        if override is not None:
            return override
        return bool(self._cohorts) and self._cohorts[-1].simulated


def _show(markup: str, role: str, label: str = "", *, lift: bool = False) -> None:
    """The metadata tells the HTML export what to lift to the top of the page."""
    style = f' style="{_BOX.format(_BOXES[role])}"' if role in _BOXES else ""
    page = f'<div class="kit-{role} mathjax_ignore tex2jax_ignore"{style}>{markup}</div>'
    metadata = {"dementia_kit": {"role": role, "label": label, "lift": lift}}
    display({"text/html": page, "text/plain": label or role}, metadata=metadata, raw=True)


def _what_was_read(cohort: Cohort, columns: Iterable[str] | None) -> str:
    table = cohort.table if columns is None else cohort.table[list(dict.fromkeys(columns))]
    nominal = ~table.dtypes.map(pd.api.types.is_numeric_dtype).astype(bool)
    by_column = pd.DataFrame(
        {
            "Read as": nominal.map({True: "nominal", False: "number"}),
            "Missing": table.isna().sum(),
            "Censored": [cohort.censored.get(name, 0) for name in table.columns],
        }
    ).rename_axis("Column")
    left_out = [f"{reason} ({rows:,})" for reason, rows in cohort.left_out.items() if rows]
    sentences = [
        f"{count(len(table), 'person', 'people')} and {count(table.shape[1], 'column')} are used.",
        f"Rows left out: {'; '.join(left_out)}." if left_out else "No row was left out.",
        f"Cells missing: {by_column['Missing'].sum():,} of {table.size:,}.",
    ]
    if censored := by_column["Censored"].sum():
        sentences.append(f"Cells censored, and kept at their limit: {censored:,}.")
    labelled = listing(table.columns[nominal])
    sentences.append(f"Taken as nominal: {labelled}." if labelled else "All were read as numbers.")
    notes = "".join(f"<li>{escape(note)}</li>" for note in cohort.notes)
    return (
        f"<p><strong>{escape(cohort.name)}.</strong> {escape(' '.join(sentences))}</p>"
        + (f"<ul>{notes}</ul>" if notes else "")
        + _paragraphs([cohort.credit])
        + "<details><summary>Missing and censored cells by column</summary>"
        + f"{_scrolling(tables.to_html(by_column))}</details>"
    )


def _caption(label: str, caption: str, simulated: bool) -> str:
    mark = ' <strong class="mark">Simulated data.</strong>' if simulated else ""
    return f"<figcaption><strong>{escape(label)}.</strong> {escape(caption)}{mark}</figcaption>"


def _paragraphs(texts: Iterable[str]) -> str:
    return "".join(f"<p>{escape(text)}</p>" for text in texts if text)


def _scrolling(markup: str) -> str:
    return f'<div class="scroll" style="overflow-x:auto">{markup}</div>'


def _slug(label: str) -> str:
    return re.sub(r"\W+", "_", label.lower()).strip("_")
