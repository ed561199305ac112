from pathlib import Path

import pytest

from dementia_kit import InputError
from dementia_kit.running import publishing
from dementia_kit.running.page import Page


def publish(out, title, *files, name="study"):
    publishing.check_replaceable(out, name)
    with publishing.draft_folder(out, name) as draft:
        for file in files:
            (draft / file).write_text(title, encoding="utf-8")
        publishing.publish(draft, Page(title), out)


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


@pytest.mark.parametrize("failing_move", range(4))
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
    assert '<a href="b.html">Two</a>' in index


def test_the_users_own_index_page_stays(tmp_path):
    (tmp_path / "index.html").write_bytes(b"mine")
    publish(tmp_path, "One")
    assert (tmp_path / "index.html").read_bytes() == b"mine"
