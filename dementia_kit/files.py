"""Writing files so that nothing is left half written or ends up in git."""

import os
from contextlib import suppress
from pathlib import Path

STUDY_FILE = "study.yml"


def expanded(path: str | Path) -> Path:
    # Path.expanduser raises for a name such as Excel's "~$clinic.xlsx".
    return Path(os.path.expanduser(path))  # noqa: PTH111


def write_whole(path: Path, content: bytes) -> None:
    """Write beside `path`, then rename, so that a reader sees the old file or the new one."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None  # not the draft's name
    finally:
        with suppress(OSError):
            draft.unlink()


def make_private_folder(folder: Path) -> None:
    """Create a folder that git ignores. A folder that already holds files is left as it is."""
    folder.mkdir(parents=True, exist_ok=True)
    if not any(folder.iterdir()):
        note = "# Participants' data and results stay out of git.\n*\n"
        (folder / ".gitignore").write_text(note, encoding="utf-8")
