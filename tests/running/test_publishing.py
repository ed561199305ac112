import json
import os
from pathlib import Path

import pytest

from dementia_kit import InputError
from dementia_kit.running import publishing
from dementia_kit.running.origins import Origin
from dementia_kit.running.page import Page
from dementia_kit.running.planning import plan

EXAMPLE, SITE_A = Origin("the notebook"), Origin("a/export.csv", "aaaa")


def publish(out, title, *files, name="study", origin=EXAMPLE, asked=False):
    publishing.check_replaceable(out, name, origin, asked=asked)
    with publishing.draft_folder(out, name) as draft:
        for file in files:
            (draft / file).write_text(title, encoding="utf-8")
        publishing.publish(draft, Page(title, data=f"{title}.csv"), origin)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_new_report_drops_stale_results_and_keeps_the_users_files(tmp_path):
    publish(tmp_path, "first", "old.csv", "both.csv")
    (tmp_path / "study" / "notes.txt").write_bytes(b"mine")
    publish(tmp_path, "second", "both.csv")
    found = {path.name: path.read_bytes() for path in (tmp_path / "study").glob("[!.]*")}
    assert found == {"notes.txt": b"mine", "both.csv": b"second"}


@pytest.mark.parametrize("theirs", ["study.html", "study/people.csv", "study"])
def test_a_file_of_the_users_is_never_overwritten(tmp_path, theirs):
    (tmp_path / theirs).parent.mkdir(exist_ok=True)
    (tmp_path / theirs).write_bytes(b"mine")
    with pytest.raises(InputError, match="would be overwritten"):
        publish(tmp_path, "first", "people.csv")
    assert (tmp_path / theirs).read_bytes() == b"mine"


@pytest.mark.parametrize("failing_move", range(5))
@pytest.mark.parametrize("fault", [PermissionError, KeyboardInterrupt])
def test_a_fault_at_any_move_leaves_the_last_report(tmp_path, monkeypatch, failing_move, fault):
    publish(tmp_path, "first", "table.csv")
    (tmp_path / "study" / "notes.txt").write_bytes(b"mine")
    before, moves, replace = contents(tmp_path), iter(range(99)), Path.replace

    def fail_once(source, target):
        if next(moves) == failing_move:
            raise fault
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", fail_once)
    with pytest.raises(fault):
        publish(tmp_path, "second", "table.csv")
    assert contents(tmp_path) == before


def test_the_index_links_every_report(tmp_path):
    publish(tmp_path, "<One>", name="a #1")
    publish(tmp_path, "Two", name="b")
    index = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert '<a href="a%20%231.html">&lt;One&gt;</a>' in index
    assert '<a href="b.html">Two</a>' in index and "<strong>Two.csv</strong>" in index


def test_the_users_own_index_page_stays(tmp_path):
    (tmp_path / "index.html").write_bytes(b"mine")
    publish(tmp_path, "One")
    assert (tmp_path / "index.html").read_bytes() == b"mine"


@pytest.mark.parametrize(
    "other", [EXAMPLE, Origin("b/export.csv", "bbbb"), Origin("a/export.csv", "aaaa", "Sheet2")]
)
def test_results_from_other_data_are_replaced_only_when_asked(tmp_path, other):
    publish(tmp_path, "first", "people.csv", origin=SITE_A)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"other data \(first.csv\).*--replace"):
        publish(tmp_path, "second", "people.csv", origin=other)
    assert contents(tmp_path) == before
    publish(tmp_path, "second", "people.csv", origin=other, asked=True)
    assert (tmp_path / "study" / "people.csv").read_bytes() == b"second"


@pytest.mark.parametrize("first", [EXAMPLE, SITE_A, Origin("moved/export.csv", "aaaa")])
def test_an_example_or_the_same_data_make_way(tmp_path, first):
    publish(tmp_path, "first", "people.csv", origin=first)
    publish(tmp_path, "second", "people.csv", origin=SITE_A)
    assert [path.read_bytes() for path in tmp_path.rglob("people.csv")] == [b"second"]


def test_the_report_on_a_file_that_has_changed_is_set_aside(tmp_path):
    publish(tmp_path, "first", "people.csv", origin=SITE_A)
    publish(tmp_path, "second", "people.csv", origin=Origin(SITE_A.place, "corrected"))
    [kept] = (tmp_path / "earlier").iterdir()
    assert (kept / "study" / "people.csv").read_bytes() == b"first"
    assert (kept / "study.html").exists()
    assert (tmp_path / "study" / "people.csv").read_bytes() == b"second"


def test_a_report_of_the_first_release_is_known_by_the_hash_in_its_page(tmp_path):
    publish(tmp_path, "SHA-256 aaaa")
    (tmp_path / "study" / ".report.json").write_text(json.dumps({"files": []}), encoding="utf-8")
    publishing.check_replaceable(tmp_path, "study", SITE_A)
    with pytest.raises(InputError, match="other data"):
        publishing.check_replaceable(tmp_path, "study", EXAMPLE)


def test_two_exports_of_one_name_are_told_apart(tmp_path, write, write_notebook):
    notebook = str(write_notebook(tmp_path / "mine.ipynb", "data = None"))
    files = [write(text, f"{site}/export.csv") for site, text in zip("abc", "121", strict=True)]
    a, b, copy = (Origin.of(plan([notebook], {}, file)[0]) for file in files)
    assert a.is_same_source(copy) and not a.is_same_source(b)


def test_only_a_draft_whose_run_has_ended_is_cleared(tmp_path):
    alive = f".draft-{os.getppid()}-x"
    for name in (alive, ".draft-99999999-x", ".draft-of_0_1_0"):
        (tmp_path / name / "study").mkdir(parents=True)
    publishing.clear_drafts(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [alive]
