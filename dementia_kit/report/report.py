"""What a notebook calls to show its results and to write them beside the report."""

import re
from collections.abc import Hashable, Iterable
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.errors import InputError, require_known
from dementia_kit.report import images, source, tables, theme
from dementia_kit.report.folder import ResultsFolder
from dementia_kit.report.identifiers import (
    hide_in_outputs,
    private_columns,
    without_identifiers,
    without_people,
)
from dementia_kit.report.privacy import SMALLEST_GROUP, pool_rare
from dementia_kit.report.table_one import as_printed, describe_groups
from dementia_kit.report.wording import count
from dementia_kit.study.study import Study

if TYPE_CHECKING:
    from dementia_kit.storage import Savable

_MOST_ROWS_SHOWN = 60
_BOX = "border-left:4px solid {};padding:0.5em 1em;margin:0.8em 0"
_BOXES = {"warning": theme.VERMILION, "simulated": theme.VERMILION, "answer": theme.BLUE}


class Report:
    """Shows each result in the notebook and, if the study has an `output_dir`, writes it there.

    All text is escaped. If the data are simulated, everything is marked so. `simulated=False`
    takes the mark off one exhibit, such as a diagram or a published table.

    Parameters
    ----------
    study : what `open_study` gave. Or a folder to write to, or None to write nothing.
    columns : those analysed, for the account of what was read. By default, all.

    Examples
    --------
    >>> from dementia_kit import Report, open_study
    >>> study = open_study(example="csf")
    >>> report = Report(study, columns=["tau"])  # doctest: +SKIP
    >>> report.table_one(study.diagnosis, ["tau"])  # doctest: +SKIP
    """

    def __init__(
        self, study: Study | str | Path | None = None, columns: Iterable[str] | None = None
    ) -> None:
        theme.apply_theme()
        self.study = study if isinstance(study, Study) else None
        output_dir = study.output_dir if isinstance(study, Study) else study
        self.folder = None if output_dir is None else Path(output_dir).expanduser()
        self._cohorts: list[Cohort] = []
        self._private: set[Hashable] = set()
        self._files = ResultsFolder(self.folder, self._cohorts)
        if self.folder:
            hide_in_outputs(self._private)
        if self.study:
            self.source(self.study.cohort, columns)

    def __repr__(self) -> str:
        return "Report()"

    def source(self, cohort: Cohort, columns: Iterable[str] | None = None) -> None:
        """Say what was read. The first source heads the page; a later one stays in place."""
        is_own = not (self.study and self.study.is_example)
        if not self._cohorts:
            self._files.claim(cohort, is_own=is_own)
        self._cohorts.append(cohort)
        is_first = cohort is self._cohorts[0]
        self._private |= private_columns(cohort)
        if cohort.simulated:
            _show(
                "<strong>Simulated data.</strong> Nobody in this cohort is real. What is found in "
                "it was partly built in, and is no evidence that a paper replicates.",
                "simulated",
                lift=is_first,
            )
        markup = source.what_was_read(cohort, columns)
        _show(markup, "source", lift=is_first, data=cohort.name, is_own=is_own)

    def answer(self, text: str) -> None:
        """The answer to the notebook's title, in at most 60 plain words."""
        _show(f'<p class="answer">{_prose(text)}</p>', "answer", lift=True)

    def findings(self, sentences: Iterable[str]) -> None:
        """What was found, a sentence or two each. The page gathers them near its top."""
        if items := _items(sentences):
            mark = "<p><strong>On simulated data:</strong></p>" if self._is_simulated() else ""
            _show(mark + items, "findings", lift=True)

    def next_steps(self, sentences: Iterable[str]) -> None:
        """What the reader can do next."""
        if items := _items(sentences):
            _show(items, "next", lift=True)

    def warn(self, text: str) -> None:
        """A doubt that the reader must see. It stands right under the answer."""
        _show(f"<strong>Warning.</strong> {_prose(text)}", "warning", lift=True)

    def say(self, text: str) -> None:
        """A computed paragraph, which stays where it is."""
        _show(_paragraphs([text]), "said")

    def methods(self, text: str) -> None:
        """Show the methods paragraph, and write it as text to paste into a manuscript."""
        self._files.write("Methods", text, {".txt": f"{text}\n".encode()})
        _show(_paragraphs(text.split("\n\n")), "methods")

    def table(
        self,
        frame: pd.DataFrame | pd.Series,
        label: str,
        caption: str,
        *,
        formats: tables.Formats | None = None,
        shown: pd.DataFrame | None = None,
        simulated: bool | None = None,
    ) -> None:
        """Show a table of numbers, and write it as CSV at full precision.

        `formats` gives chosen columns a template such as "{:.1%}", or a function. `shown` is
        another layout of the same numbers for the page, with cells such as "27.1 (2.3)".
        """
        frame = without_identifiers(pd.DataFrame(frame), self._private)
        shown = frame if shown is None else without_identifiers(shown, self._private)
        simulated = self._is_simulated(simulated)
        content = {".csv": tables.to_csv(frame, simulated=simulated)} if self.folder else {}
        files = self._files.write(label, caption, content)
        if len(shown) > _MOST_ROWS_SHOWN:
            caption += f" The first {_MOST_ROWS_SHOWN} of {len(shown):,} rows; the CSV has all."
        body = tables.to_html(shown.head(_MOST_ROWS_SHOWN), formats)
        body = body if len(shown) else "<p>There is nothing to list.</p>"
        markup = f"<figure>{_caption(label, caption, simulated)}{body}</figure>"
        _show(markup, "table", label=label, files=files)

    def table_one(
        self,
        groups: pd.Series,
        columns: Iterable[str],
        label: str = "Table 1",
        caption: str = "Who is in each group.",
        *,
        table: pd.DataFrame | None = None,
    ) -> None:
        """Each group's mean (SD) or count (%), missing counts and standardised differences.

        `groups` holds each person's group, or is missing for those to leave out. The values are
        those of `table`: by default the study's, as read and before any adjustment.
        """
        table = self._cohorts[0].table if table is None else table
        names = list(dict.fromkeys(columns))
        require_known("column", names, table.columns)
        if personal := [name for name in names if name in self._private]:
            raise InputError(
                f"'{personal[0]}' looks like identifiers, dates or text, so is not shown. "
                "If it is a measurement, list it under `numeric`."
            )
        groups = pool_rare(groups.reindex(table.index))
        if groups.isna().all() or not names:
            return
        summary = describe_groups(table.loc[groups.notna(), names], groups.dropna())
        if self.study:
            summary = summary.rename(index=self.study.label, level="variable")
        printed = as_printed(summary)
        caption += " Mean (SD) or count (%), in the file's own units."
        if "Std. diff." in printed:
            caption += " Std. diff. is the largest standardised difference between two groups."
            caption += " It is ∞ where they do not overlap." * ("∞" in set(printed["Std. diff."]))
        if summary[["mean", "count"]].isna().all(axis=1).any():
            caption += f" What would describe fewer than {SMALLEST_GROUP} people is withheld."
        if n_out := int(groups.isna().sum()):
            caption += f" Not in any group shown: {count(n_out, 'person', 'people')}."
        self.table(summary, label, caption, shown=printed)

    def figure(
        self,
        figure: Figure,
        label: str,
        caption: str,
        *,
        alt: str,
        cover: bool = False,
        simulated: bool | None = None,
    ) -> None:
        """Show a figure, and write it as SVG, PDF and PNG.

        `alt` says what it shows, for those who cannot see it. The index page has each report's
        `cover` figure, or else its first.
        """
        simulated = self._is_simulated(simulated)
        drawn, image = images.draw(figure, alt, simulated=simulated, is_kept=bool(self.folder))
        files = self._files.write(label, caption, drawn)
        markup = f"<figure>{image}{_caption(label, caption, simulated)}</figure>"
        _show(markup, "figure", label=label, files=files, cover=cover)

    def people(self, frame: pd.DataFrame, name: str = "people") -> None:
        """Write the per-person results: the one file with identifiers, which is never shown."""
        if self.folder:
            content = tables.to_csv(frame, simulated=self._is_simulated())
            [file] = self._files.write(name, None, {".csv": content})
            self.say(
                f"Each person's result is in {file}, in the folder beside this report. "
                "That file holds identifiers; the report holds none."
            )

    def model(self, model: "Savable", name: str | None = None) -> None:
        """Save a model, with the way the data were read, for `dementia-kit score`."""
        from dementia_kit.storage import SUFFIX, USUAL_NAME

        if self.folder:
            path = self.folder / f"{self._files.stem(name or USUAL_NAME, None, SUFFIX)}{SUFFIX}"
            reading = self._cohorts[0].options_for(model.input_columns()) if self._cohorts else {}
            model.save(path, reading=reading, simulated=self._is_simulated())
            self.say(f"To apply this model to new people: dementia-kit score {path.name} FILE")

    def provenance(self, **more: Any) -> None:
        """What is needed to make this report again: settings, the input's hash and versions."""
        given = self.study.settings.given() if self.study else {}
        every = self.study.settings.model_dump(exclude_none=True) if self.study else {}
        defaults = {name: value for name, value in every.items() if name not in given | more}
        chosen = without_people(given | more, self._private)
        _show(source.provenance(chosen, defaults, self._cohorts), "provenance")

    def _is_simulated(self, override: bool | None = None) -> bool:
        return any(cohort.simulated for cohort in self._cohorts) if override is None else override


def _show(markup: str, role: str, **about: Any) -> None:
    """The metadata tells the page what to lift to its top, and which files to link to."""
    style = f' style="{_BOX.format(_BOXES[role])}"' if role in _BOXES else ""
    page = f'<div class="kit-{role} mathjax_ignore tex2jax_ignore"{style}>{markup}</div>'
    metadata = {"dementia_kit": {"role": role, **about}}
    display(
        {"text/html": page, "text/plain": about.get("label", role)}, metadata=metadata, raw=True
    )


def _caption(label: str, caption: str, simulated: bool) -> str:
    mark = ' <strong class="mark">Simulated data.</strong>' if simulated else ""
    return f"<figcaption><strong>{escape(label)}.</strong> {_prose(caption)}{mark}</figcaption>"


def _items(sentences: Iterable[str]) -> str:
    listed = [sentences] if isinstance(sentences, str) else sentences
    items = "".join(f"<li>{_prose(sentence)}</li>" for sentence in listed if sentence)
    return items and f"<ul>{items}</ul>"


def _paragraphs(texts: Iterable[str]) -> str:
    return "".join(f"<p>{_prose(text)}</p>" for text in texts if text)


def _prose(text: str) -> str:
    """Escaped, with each `setting` set as code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))
