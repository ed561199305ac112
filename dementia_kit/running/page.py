"""An executed notebook as one HTML page that needs no network and runs no script."""

import re
from dataclasses import dataclass, field
from html import escape, unescape
from typing import Any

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

_HEADING = re.compile(r"<h([12])>(.*?)</h\1>", re.DOTALL)
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")


@dataclass
class Page:
    """A notebook's parts, as HTML, in the order in which a reader wants them."""

    title: str  # plain text
    lead: str = ""
    lifted: dict[str, list[str]] = field(default_factory=dict)  # by the role that `Report` gave
    sections: list[str] = field(default_factory=list)
    exhibits: list[str] = field(default_factory=list)  # the labels of tables and figures
    body: list[str] = field(default_factory=list)

    def html(self) -> str:
        return TEMPLATES.get_template("report.html").render(page=self)


def lay_out(notebook: NotebookNode, title: str, *, fold_code: bool = True) -> Page:
    """`title` serves if the notebook does not open with one."""
    page = Page(title)
    code: list[str] = []  # cells with nothing shown between them share one fold

    def add(markup: str) -> None:
        if code:
            source = highlight("\n\n".join(code), PythonLexer(), HtmlFormatter())
            fold = f'<details class="code"><summary>Code</summary>{source}</details>'
            page.body.append(fold if fold_code else source)
            code.clear()
        page.body.append(markup)

    for position, cell in enumerate(notebook.cells):
        if cell.cell_type == "markdown":
            prose = _prose(cell.source, cell.get("attachments", {}))
            if position == 0 and (opening := _HEADING.match(prose)) and opening[1] == "1":
                page.title = unescape(re.sub(r"<.*?>", "", opening[2]))
                page.lead, mark, rest = prose[opening.end() :].partition("<h2>")
                prose = mark + rest
            add(_HEADING.sub(lambda heading: _section(page, heading[2]), prose))
        elif cell.cell_type == "code" and cell.source.strip():
            code.append(cell.source)
            for output in cell.outputs:
                if markup := _place(page, output):
                    add(markup)
    add("")
    return page


def _section(page: Page, heading: str) -> str:
    page.sections.append(heading)
    return f'<h2 id="section-{len(page.sections)}">{heading}</h2>'


def _place(page: Page, output: NotebookNode) -> str:
    """The output's markup, or nothing if it has gone to the top of the page."""
    markup = _output(output)
    about = output.get("metadata", {}).get("dementia_kit", {})
    if about.get("lift"):
        alike = page.lifted.setdefault(about["role"], [])
        if markup not in alike:
            alike.append(markup)
        return ""
    if about.get("label"):
        page.exhibits.append(about["label"])
        return f'<div id="exhibit-{len(page.exhibits)}">{markup}</div>'
    return markup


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
