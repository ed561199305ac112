"""A report's methods, tables and figures as one Word file."""

from pathlib import Path
from typing import Any

import docx
from bs4 import BeautifulSoup
from docx.enum.section import WD_ORIENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Cm, Pt, RGBColor

from dementia_kit.running.page import Exhibit, Page

_SHORT_SIDE, _LONG_SIDE, _MARGIN = Cm(21), Cm(29.7), Cm(2)  # A4
_LETTER, _CELL_MARGINS = Cm(0.17), Cm(0.42)  # in a table
_LONGEST_UNBROKEN = 26  # letters
_LEFT, _RIGHT = WD_ALIGN_PARAGRAPH.LEFT, WD_ALIGN_PARAGRAPH.RIGHT


def write_manuscript(page: Page, folder: Path, name: str) -> None:
    """The figures' files are in `folder`."""
    document = _blank()
    document.core_properties.title = page.title[:255]
    document.add_heading(page.title, 1)
    for role in ("answer", "simulated", "warning"):
        for markup in page.lifted.get(role, ()):
            document.add_paragraph(_text(_parsed(markup)))
    if page.data:
        document.add_paragraph(f"Data: {page.data}.")
    for role, heading in (("methods", "Methods"), ("table", "Tables"), ("figure", "Figures")):
        for position, exhibit in enumerate(it for it in page.exhibits if it.role == role):
            markup = _parsed(exhibit.markup)
            widths = _column_widths(markup.table) if markup.table else []
            _turn_page(document, sideways=sum(widths) > _SHORT_SIDE - 2 * _MARGIN)
            if position == 0:
                document.add_heading(heading, 2)
            if role == "methods":
                for paragraph in markup("p"):
                    document.add_paragraph(_text(paragraph))
            elif role == "figure":
                _add_figure(document, markup, exhibit, folder)
            elif markup.table:
                _add_caption(document, markup).paragraph_format.keep_with_next = True
                _add_table(document, markup.table, widths)
    document.save(folder / name)


def _blank() -> Any:
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    section = document.sections[0]
    section.page_width, section.page_height = _SHORT_SIDE, _LONG_SIDE
    section.left_margin = section.right_margin = _MARGIN
    section.top_margin = section.bottom_margin = _MARGIN
    styles: Any = document.styles
    styles["Normal"].font.name, styles["Normal"].font.size = "Calibri", Pt(11)
    styles["Caption"].font.bold, styles["Caption"].paragraph_format.space_before = False, Pt(14)
    for style in ("Heading 1", "Heading 2", "Caption"):
        styles[style].font.color.rgb = RGBColor(0, 0, 0)
    cell = styles.add_style("Cell", styles["Normal"].type)
    cell.font.name, cell.font.size, cell.paragraph_format.line_spacing = "Calibri", Pt(9), 1
    cell.paragraph_format.space_before = cell.paragraph_format.space_after = Pt(1.5)
    return document


def _turn_page(document: Any, *, sideways: bool) -> None:
    orientation = WD_ORIENT.LANDSCAPE if sideways else WD_ORIENT.PORTRAIT
    if document.sections[-1].orientation != orientation:
        section = document.add_section()
        section.orientation = orientation
        section.page_width, section.page_height = section.page_height, section.page_width


def _add_caption(document: Any, markup: Any) -> Any:
    paragraph = document.add_paragraph(style="Caption")
    for part in markup.figcaption.children:
        paragraph.add_run(_text(part)).bold = part.name == "strong"
    return paragraph


def _add_figure(document: Any, markup: Any, exhibit: Exhibit, folder: Path) -> None:
    for name in (name for name in exhibit.files if name.endswith(".png")):
        picture = document.add_picture(str(folder / name))
        room = _SHORT_SIDE - 2 * _MARGIN, _LONG_SIDE - 4 * _MARGIN
        scale = min(1, room[0] / picture.width, room[1] / picture.height)
        picture.width, picture.height = int(picture.width * scale), int(picture.height * scale)
        picture._inline.docPr.set("descr", _printable(markup.img["alt"]))
        document.paragraphs[-1].paragraph_format.keep_with_next = True
        _add_caption(document, markup)


def _column_widths(table: Any) -> list[int]:
    """What each column needs. Shorter cells wrap too, if the table then fits an upright page."""
    headings, *rows = ([cell.text for cell in row] for row in table("tr")[len(table.thead) - 1 :])
    columns = list(zip(headings, *rows, strict=True))
    words = [max(map(len, " ".join(column).split(" "))) for column in columns]
    cells = [max(map(len, column[1:])) for column in columns]
    roomy, tight = (
        [
            min(_LONGEST_UNBROKEN, max(word, min(cell, longest))) * _LETTER + _CELL_MARGINS
            for word, cell in zip(words, cells, strict=True)
        ]
        for longest in (_LONGEST_UNBROKEN, _LONGEST_UNBROKEN // 2)
    )
    return tight if sum(tight) <= _SHORT_SIDE - 2 * _MARGIN < sum(roomy) else roomy


def _add_table(document: Any, source: Any, widths: list[int]) -> None:
    """As journals print them: a rule above, one under the headings and one below."""
    rows, n_headings = source("tr"), len(source.thead)
    table = document.add_table(len(rows), len(widths))
    table.autofit = False
    room = document.sections[-1].page_width - 2 * _MARGIN
    for column, width in zip(table.columns, widths, strict=True):
        column.width = int(width * min(1.6, room / sum(widths)))
    widths, style = [column.width for column in table.columns], document.styles["Cell"].style_id
    for position, (row, cells) in enumerate(zip(table.rows, rows, strict=True)):
        is_heading, start = position < n_headings, 0
        row._tr.get_or_add_trPr().append(_xml("tblHeader" if is_heading else "cantSplit"))
        edges = ["top"] * (position in (0, n_headings)) + ["bottom"] * (position == len(rows) - 1)
        targets = row.cells
        for target, width in zip(targets, widths, strict=True):
            target.width = width
        for cell in cells:
            span = int(cell.get("colspan", 1))
            target = targets[start].merge(targets[start + span - 1]) if span > 1 else targets[start]
            start += span
            paragraph = target.paragraphs[0]
            paragraph._p.style = style  # by its id: a look-up by name takes a millisecond a cell
            paragraph.alignment = _RIGHT if "number" in cell["class"] else _LEFT
            paragraph.paragraph_format.keep_with_next = position < len(rows) - 1
            paragraph.add_run(_text(cell)).bold = is_heading
            if edges:
                rules = "".join(f'<w:{edge} w:val="single" w:sz="6"/>' for edge in edges)
                target._tc.get_or_add_tcPr().append(_xml("tcBorders", rules))


def _xml(tag: str, content: str = "") -> Any:
    return parse_xml(f"<w:{tag} {nsdecls('w')}>{content}</w:{tag}>")


def _parsed(markup: str) -> Any:
    return BeautifulSoup(markup, "html.parser")


def _text(markup: Any) -> str:
    return _printable(markup.get_text())


def _printable(text: str) -> str:
    """A Word file cannot hold control characters."""
    return text.translate(dict.fromkeys(range(32), " "))
