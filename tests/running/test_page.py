"""The exported page, read by a parser and by a real browser."""

from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from dementia_kit import resources
from dementia_kit.running.execution import read_notebook
from dementia_kit.running.page import lay_out

EXAMPLES = sorted((Path(__file__).parents[2] / "reports" / "examples").glob("*.html"))
NOTEBOOKS = sorted(resources.NOTEBOOKS.glob("[!.]*/*.ipynb")) + resources.analysis_notebooks()


def page_of(*cells):
    return lay_out(new_notebook(cells=list(cells)), "Untitled").html()


def test_code_is_folded_and_output_stays_text():
    printed = new_output("stream", name="stdout", text="\x1b[31m<b>1</b>")
    cells = [new_code_cell("a = 1"), new_code_cell("print(a)", outputs=[printed])]
    soup = BeautifulSoup(page_of(*cells), "html.parser")
    [fold] = soup.select("details:not([open]) pre")
    assert fold.text.split() == ["a", "=", "1", "print(a)"]
    assert soup.select_one("pre.output").text == "<b>1</b>"


@pytest.mark.parametrize("is_own", [True, False])
def test_teaching_is_folded_on_a_users_data_but_no_result_is(is_own):
    def shown(role, text, **about):
        metadata = {"dementia_kit": {"role": role, **about}}
        return new_output("display_data", {"text/html": f"<p>{text}</p>"}, metadata=metadata)

    teaching = {"metadata": {"tags": ["teaching"]}}
    html = page_of(
        new_code_cell("a", outputs=[shown("source", "file", lift=True, is_own=is_own)]),
        new_markdown_cell("## Theory\ntutorial", **teaching),
        new_code_cell("b", outputs=[shown("warning", "doubt", lift=True)], **teaching),
        new_markdown_cell("## Results\nlesson", **teaching),
        new_code_cell("c", outputs=[shown("said", "numbers")]),
    )
    soup = BeautifulSoup(html, "html.parser")
    for fold in soup.select("details"):
        fold.extract()
    seen = set(soup.body.get_text(" ").split())
    assert seen >= {"doubt", "Results", "numbers"} and "tutorial" in html
    lesson = {"Theory", "tutorial", "lesson"}
    assert seen & lesson == (set() if is_own else lesson)


@pytest.mark.parametrize(
    ("source", "n_equations"),
    [("$a<b$ and $$c$$", 2), ("\\begin{align}a&=b\\end{align}", 1), ("From $5 to $10", 0)],
)
def test_equations_become_mathml(source, n_equations):
    assert page_of(new_markdown_cell(source)).count("<math ") == n_equations


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_no_notebook_leaves_raw_latex(path):
    soup = BeautifulSoup(lay_out(read_notebook(path), "").html(), "html.parser")
    for code in soup.select("details, pre"):
        code.decompose()
    assert not {"$", "\\"} & set(soup.body.get_text())


@pytest.fixture
def visit(browser):
    """Opens a file on a phone's screen. Any request is recorded, and never sent."""
    tab, requests = browser.new_page(viewport={"width": 375, "height": 700}), []

    def refuse(route):
        requests.append(route.request.url)
        route.abort()

    def open_file(path):
        tab.route(lambda url: url != path.as_uri(), refuse)
        tab.goto(path.as_uri())
        return tab, requests

    yield open_file
    tab.close()


def test_a_browser_stacks_a_fraction_and_fetches_nothing(visit, tmp_path):
    embedded = '<img src="logo.png"><script>document.title = "ran"</script>'
    html = page_of(new_markdown_cell(f"$$\\frac{{a}}{{b}}$$\n\n{embedded}"))
    (tmp_path / "page.html").write_text(html, encoding="utf-8")
    tab, requests = visit(tmp_path / "page.html")
    above, below = (letter.bounding_box() for letter in tab.locator("mfrac mi").all())
    assert above["y"] + above["height"] <= below["y"]
    assert (requests, tab.title()) == ([], "Untitled")


def test_the_watch_on_requests_would_see_one(visit, tmp_path):
    (tmp_path / "page.html").write_text('<img src="logo.png">', encoding="utf-8")
    assert visit(tmp_path / "page.html")[1] == [(tmp_path / "logo.png").as_uri()]


def check_in_browser(tab, requests):
    assert requests == []
    assert tab.evaluate("document.documentElement.scrollWidth") <= 375
    assert tab.evaluate("[...document.images].every(image => image.naturalWidth && image.alt)")
    assert tab.evaluate("[...document.querySelectorAll('math')].every(m => m.clientHeight > 5)")


def test_a_fresh_report_is_whole_offline_and_fits_a_phone(visit, make_report):
    tab, requests = visit(make_report("own_analysis").page)
    check_in_browser(tab, requests)
    answer = tab.locator("h1 + div .answer").bounding_box()
    assert answer["y"] + answer["height"] < 700
    scale = tab.evaluate("document.images[0].width / document.images[0].naturalWidth")
    assert scale * 10 * 96 / 72 > 10  # pixels, of 10-point text


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_the_example_reports_are_too(visit, path):
    check_in_browser(*visit(path))
