"""An executed notebook as one HTML page that needs no network and runs no script."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from html import escape, unescape
from itertools import cycle, groupby
from operator import attrgetter
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

import jinja2
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("dementia_kit.running"),
    autoescape=jinja2.select_autoescape(["html"]),
    trim_blocks=True,
    lstrip_blocks=True,
)

_HEADING = re.compile(r"<h[12]>(.*?)</h[12]>", re.DOTALL)
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")


@dataclass
class Exhibit:
    """A table, a figure or the methods, as `Report` showed it."""

    role: str
    markup: str
    label: str = ""
    files: list[str] = field(default_factory=list)
    cover: bool = False


@dataclass
class Page:
    """A notebook's parts, as HTML, in the order in which a reader wants them."""

    title: str  # plain text
    folder: str = ""  # beside the page, with its files
    data: str = ""  # the name of what was analysed
    is_own: bool = False  # the user's data, and not one of the kit's examples
    lead: str = ""
    lifted: dict[str, list[str]] = field(default_factory=dict)  # by the role that `Report` gave
    sections: list[str] = field(default_factory=list)
    exhibits: list[Exhibit] = field(default_factory=list)  # but for those folded away
    body: list[str] = field(default_factory=list)

    def html(self, files: Collection[str] = ()) -> str:
        return TEMPLATES.get_template("report.html").render(page=self, files=files)


class _Piece(NamedTuple):
    kind: Literal["heading", "code", "markup"]
    content: str
    is_teaching: bool


def lay_out(
    notebook: NotebookNode, title: str, *, fold_code: bool = True, folder: str = ""
) -> Page:
    """`title` serves if the notebook does not open with one."""
    page = Page(title, folder)
    shown = (_about(output) for cell in notebook.cells for output in cell.get("outputs", ()))
    source = next((about for about in shown if about.get("role") == "source"), {})
    page.data, page.is_own = source.get("data", ""), source.get("is_own", False)
    sections: list[list[_Piece]] = [[]]
    for position, cell in enumerate(notebook.cells):
        is_teaching = page.is_own and "teaching" in cell.metadata.get("tags", ())
        for kind, content in _pieces(page, cell, is_first=position == 0, is_teaching=is_teaching):
            if kind == "heading":
                sections.append([])
            sections[-1].append(_Piece(kind, content, is_teaching))
    for pieces in filter(None, sections):
        page.body += _section(page, pieces, fold_code)
    return page


def _pieces(
    page: Page, cell: NotebookNode, *, is_first: bool, is_teaching: bool
) -> Iterator[tuple[Any, str]]:
    if cell.cell_type == "markdown":
        prose = _prose(cell.source, cell.get("attachments", {}))
        if is_first and prose.startswith("<h1>"):
            title, _, prose = prose.partition("</h1>")
            page.title = unescape(re.sub(r"<.*?>", "", title))
            page.lead, mark, rest = prose.partition("<h2>")
            prose = mark + rest
        kinds = cycle(["markup", "heading"])
        yield from (it for it in zip(kinds, _HEADING.split(prose), strict=False) if it[1].strip())
    elif cell.cell_type == "code" and cell.source.strip():
        yield "code", cell.source
        placed = (_place(page, output, is_teaching) for output in cell.outputs)
        yield from (("markup", markup) for markup in placed if markup)


def _section(page: Page, pieces: list[_Piece], fold_code: bool) -> Iterator[str]:
    """Teaching is folded away under the heading, or with it if the section holds nothing else."""
    about = ""
    if pieces[0].kind == "heading":
        heading, *pieces = pieces
        visible = [piece for piece in pieces if piece.kind == "markup"]
        if heading.is_teaching and all(piece.is_teaching for piece in visible):
            about = f": {heading.content}"
            pieces = [piece._replace(is_teaching=True) for piece in pieces]
        else:
            page.sections.append(heading.content)
            yield f'<h2 id="section-{len(page.sections)}">{heading.content}</h2>'
    for is_folded, run in groupby(pieces, lambda piece: piece.is_teaching or piece.kind == "code"):
        alike = list(run)
        markup = "\n".join(_joined(alike, fold_code))
        if is_folded and any(piece.is_teaching for piece in alike):
            has_code = any(piece.kind == "code" for piece in alike)
            markup = _fold("teaching", f"Background{about or ' and code' * has_code}", markup)
        yield markup


def _joined(pieces: Iterable[_Piece], fold_code: bool) -> Iterator[str]:
    """Cells with nothing shown between them share one fold."""
    for kind, run in groupby(pieces, attrgetter("kind")):
        content = "\n\n".join(piece.content for piece in run)
        if kind == "code":
            content = highlight(content, PythonLexer(), HtmlFormatter())
        yield _fold("code", "Code", content) if kind == "code" and fold_code else content


def _fold(kind: str, summary: str, markup: str) -> str:
    return f'<details class="{kind}"><summary>{summary}</summary>{markup}</details>'


def _about(output: NotebookNode) -> dict[str, Any]:
    return output.get("metadata", {}).get("dementia_kit", {})


def _place(page: Page, output: NotebookNode, is_teaching: bool) -> str:
    """The output's markup, or nothing if it has gone to the top of the page."""
    markup, about = _output(output), _about(output)
    if about.get("lift"):
        alike = page.lifted.setdefault(about["role"], [])
        if markup not in alike:
            alike.append(markup)
        return ""
    if is_teaching or about.get("role") not in ("table", "figure", "methods"):
        return markup
    page.exhibits.append(Exhibit(markup=markup, **about))
    links = " ".join(
        f'<a href="{quote(f"{page.folder}/{name}")}">{name.rpartition(".")[2].upper()}</a>'
        for name in about.get("files", ())
    )
    links = page.folder and links and f'<p class="files">{links}</p>'
    return f'<div class="exhibit" id="exhibit-{len(page.exhibits)}">{markup}{links}</div>'


def _output(output: NotebookNode) -> str:
    data = output.get("data", {"text/plain": output.get("text", "")})
    if "dementia_kit" in output.get("metadata", {}):
        return data["text/html"]
    if "text/html" in data:
        return f'<div class="scroll">{data["text/html"]}</div>'
    for kind in ("image/png", "image/jpeg"):
        if kind in data:
            return f'<img src="data:{kind};base64,{data[kind]}" alt="A figure from the code above">'
    if "image/svg+xml" in data:
        return f'<div class="scroll">{data["image/svg+xml"]}</div>'
    if text := data.get("text/markdown") or data.get("text/latex"):
        return _prose(text, {})
    text = _TERMINAL_COLOUR.sub("", data.get("text/plain", "")).rstrip()
    return f'<pre class="output">{escape(text)}</pre>' if text else ""


def _prose(markdown: str, attachments: dict[str, dict[str, str]]) -> str:
    for name, picture in attachments.items():
        for kind, content in picture.items():
            markdown = markdown.replace(f"attachment:{name}", f"data:{kind};base64,{content}")
    markup = _MARKDOWN.render(markdown)
    return re.sub(r"(?s)<table>.*?</table>", r'<div class="scroll prose">\g<0></div>', markup)


def _mathml(latex: str, options: dict[str, Any]) -> str:
    try:
        return convert(latex, display="block" if options["display_mode"] else "inline")
    except Exception:  # the converter's errors share no base class
        return f"<code>{escape(latex)}</code>"


_MARKDOWN = (
    MarkdownIt()
    .enable(["table", "strikethrough"])
    .use(dollarmath_plugin, renderer=_mathml, double_inline=True, allow_digits=False)
    .use(amsmath_plugin, renderer=lambda latex: _mathml(latex, {"display_mode": True}))
)
