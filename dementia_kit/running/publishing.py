"""Put a finished report in place of the last one, and keep the folder's index page."""

import json
import os
import threading
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import date, datetime
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from typing import Any

import psutil

from dementia_kit.errors import InputError
from dementia_kit.files import make_private_folder, write_whole
from dementia_kit.running.origins import Origin
from dementia_kit.running.page import TEMPLATES, Page

EARLIER = "earlier"  # the folder for reports on a file as it was before it changed
# Lists the files that the kit wrote, which alone it may replace, and what the index shows.
_RECORD = ".report.json"
_SIGNATURE = b'<meta name="generator" content="dementia-kit %s">'
_ONE_AT_A_TIME = threading.Lock()


def check_replaceable(out: Path, name: str, origin: Origin, *, asked: bool = False) -> None:
    """Results from other data are replaced only if that was `asked` for."""
    folder, page = out / name, out / f"{name}.html"
    if out.is_file():
        raise InputError(f"'{out}' is a file. Give --out a folder.")
    if folder.exists() and not (folder / _RECORD).exists() and _holds_anything(folder):
        raise _in_the_way(folder)
    if page.exists() and not _is_ours(page, b"report"):
        raise _in_the_way(page)
    record = _read_record(folder)
    if "origin" in record:
        is_free = not record["origin"] or origin.is_same_source(Origin(**record["origin"]))
    else:  # with no record of its data, the page itself says what they were
        shown = page.read_text(encoding="utf-8") if page.exists() else ""
        is_same = bool(origin.content) and origin.content in shown
        is_free = is_same or record.get("simulated") or not (shown or record["files"])
    if not (is_free or asked):
        named = f" ({record['data']})" if record.get("data") else ""
        raise InputError(
            f"'{page}' holds results from other data{named}. "
            "Choose another folder with --out, or add --replace to overwrite them."
        )


def is_outdated(folder: Path, origin: Origin) -> bool:
    """Whether a report is on the same file, as it was before a change or otherwise selected."""
    earlier = _read_record(folder).get("origin") or {}
    return earlier.get("place") == origin.place and Origin(**earlier) != origin


@contextmanager
def draft_folder(out: Path, name: str) -> Iterator[Path]:
    """Where a report is built, so that a failure leaves the last one as it was."""
    with _ONE_AT_A_TIME:
        make_private_folder(out)
    workshop = Path(mkdtemp(prefix=f".draft-{os.getpid()}-", dir=out))
    try:
        make_private_folder(workshop / name)
        yield workshop / name
    finally:
        rmtree(workshop, ignore_errors=True)


def clear_drafts(out: Path) -> None:
    """Those of a run that was killed hold people's results, in a folder that nobody sees."""
    for workshop in out.glob(".draft-*"):
        try:
            owner = psutil.Process(int(workshop.name.split("-")[1]))
            is_in_use = owner.status() != psutil.STATUS_ZOMBIE
        except (ValueError, OverflowError, psutil.NoSuchProcess):
            is_in_use = False
        if not is_in_use or owner.pid == os.getpid():
            rmtree(workshop, ignore_errors=True)


def publish(draft: Path, page: Page, origin: Origin, order: int | None = None) -> Path:
    """Swap the draft in. Files that the user put beside the last report stay."""
    workshop, out = draft.parent, draft.parent.parent
    folder, target = out / draft.name, out / f"{draft.name}.html"
    written = sorted(path.name for path in draft.iterdir())
    record = _record(page, written) | {"order": order}
    record["origin"] = asdict(origin) if origin.content or page.is_own else None
    (draft / _RECORD).write_text(json.dumps(record), encoding="utf-8")
    new_page = workshop / target.name
    new_page.write_text(page.html(written), encoding="utf-8")

    theirs = _added_by_user(folder)
    for name in set(theirs) & set(written):
        raise _in_the_way(folder / name)
    # The old folder waits outside the draft, so that no clean-up can reach the user's files.
    retired = out / workshop.name.replace("draft", "replaced")
    moves = [(folder, retired)] if folder.exists() else []
    moves += [(draft, folder), *((retired / name, folder / name) for name in theirs)]
    if is_outdated(folder, origin):
        kept = out / EARLIER / datetime.now().strftime("%Y-%m-%d_%H%M%S")
        kept.mkdir(parents=True, exist_ok=True)
        moves += [(retired, kept / folder.name), *[(target, kept / target.name)] * target.exists()]
    elif folder.exists():
        moves.append((retired, workshop / ".replaced"))
    with _ONE_AT_A_TIME:
        _move_all_or_none([*moves, (new_page, target)])
        _write_index(out)
    return target


def _record(page: Page, files: list[str]) -> dict[str, Any]:
    figures = [it for it in page.exhibits if it.role == "figure" and it.files]
    cover = max(figures, key=lambda figure: figure.cover, default=None)
    return {
        "title": page.title,
        "date": date.today().isoformat(),
        "files": files,
        "data": page.data,
        "cover": cover and {"file": cover.files[0], "label": cover.label},
        **{
            role: page.lifted.get(role, [])
            for role in ("answer", "simulated", "warning", "findings")
        },
    }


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
    reports = []
    for folder in sorted(path.parent for path in out.glob(f"[!.]*/{_RECORD}")):
        if (out / f"{folder.name}.html").exists():
            record: dict[str, Any] = _read_record(folder) | {"name": folder.name}
            if record.get("cover") and (picture := folder / record["cover"]["file"]).is_file():
                record["picture"] = b64encode(picture.read_bytes()).decode()
            reports.append(record)
    reports.sort(key=lambda record: record.get("order") or float("inf"))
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
