"""Put a finished report in place of the last one, and keep the folder's index page."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp

from dementia_kit.errors import InputError
from dementia_kit.files import make_private_folder, write_whole
from dementia_kit.running.page import TEMPLATES, Page

# Lists the files that the kit wrote, which alone it may replace, and what the index shows.
_RECORD = ".report.json"
_SIGNATURE = b'<meta name="generator" content="dementia-kit %s">'


def check_replaceable(out: Path, name: str) -> None:
    folder, page = out / name, out / f"{name}.html"
    if out.is_file():
        raise InputError(f"'{out}' is a file. Give --out a folder.")
    if folder.exists() and not (folder / _RECORD).exists() and _holds_anything(folder):
        raise _in_the_way(folder)
    if page.exists() and not _is_ours(page, b"report"):
        raise _in_the_way(page)


@contextmanager
def draft_folder(out: Path, name: str) -> Iterator[Path]:
    """Where a report is built, so that a failure leaves the last one as it was."""
    make_private_folder(out)
    workshop = Path(mkdtemp(prefix=".draft-", dir=out))
    try:
        make_private_folder(workshop / name)
        yield workshop / name
    finally:
        rmtree(workshop, ignore_errors=True)


def publish(draft: Path, page: Page, out: Path) -> Path:
    """Swap the draft in. Files that the user put beside the last report stay."""
    folder, target = out / draft.name, out / f"{draft.name}.html"
    written = sorted(path.name for path in draft.iterdir())
    record = {"title": page.title, "date": date.today().isoformat(), "files": written}
    record |= {role: page.lifted.get(role, []) for role in ("simulated", "warning", "findings")}
    (draft / _RECORD).write_text(json.dumps(record), encoding="utf-8")
    new_page = draft.with_name(target.name)
    new_page.write_text(page.html(), encoding="utf-8")

    theirs = _added_by_user(folder)
    for name in set(theirs) & set(written):
        raise _in_the_way(folder / name)
    # The old folder waits outside the draft, so that no clean-up can reach the user's files.
    retired = draft.parent.with_name(f"{draft.parent.name}-old")
    moves = [(folder, retired)] if folder.exists() else []
    moves += [(draft, folder), *((retired / name, folder / name) for name in theirs)]
    _move_all_or_none([*moves, (new_page, target)])
    rmtree(retired, ignore_errors=True)
    _write_index(out)
    return target


def _move_all_or_none(moves: list[tuple[Path, Path]]) -> None:
    done: list[tuple[Path, Path]] = []
    try:
        for source, destination in moves:
            source.replace(destination)
            done.append((source, destination))
    except BaseException:  # Ctrl-C too; on Windows, a table that is open in Excel
        for source, destination in reversed(done):
            destination.replace(source)
        raise


def _write_index(out: Path) -> None:
    index = out / "index.html"
    if index.exists() and not _is_ours(index, b"index"):
        return
    reports = {
        path.parent.name: _read_record(path.parent)
        for path in sorted(out.glob(f"[!.]*/{_RECORD}"))
        if (out / f"{path.parent.name}.html").exists()
    }
    write_whole(index, TEMPLATES.get_template("index.html").render(reports=reports).encode())


def _read_record(folder: Path) -> dict:
    try:
        return json.loads((folder / _RECORD).read_bytes())
    except (FileNotFoundError, ValueError):
        return {"title": folder.name, "files": []}


def _added_by_user(folder: Path) -> list[str]:
    ours = {_RECORD, *_read_record(folder)["files"]}
    return [path.name for path in folder.glob("*") if path.name not in ours]


def _holds_anything(path: Path) -> bool:
    return path.is_file() or any(path.iterdir())


def _is_ours(page: Path, kind: bytes) -> bool:
    with page.open("rb") as file:
        return _SIGNATURE % kind in file.read(500)


def _in_the_way(path: Path) -> InputError:
    return InputError(
        f"'{path}' is not from an earlier report, and would be overwritten. "
        "Move it, or choose another folder with --out."
    )
