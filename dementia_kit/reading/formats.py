"""Open a file of any supported format."""

import gzip
import hashlib
import io
import zipfile
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from python_calamine import CalamineError

from dementia_kit.errors import InputError
from dementia_kit.reading.file import (
    FORMATS,
    MAX_MEGABYTES,
    MAX_UNPACKED_MEGABYTES,
    File,
    refuse_above,
)
from dementia_kit.reading.statistics import R_SUFFIXES, READERS, read_r, read_statistics
from dementia_kit.reading.text import likely_encoding, read_text
from dementia_kit.reading.workbooks import read_workbook

Source: TypeAlias = str | Path | io.BytesIO  # a buffer stands in for a file, and has a `.name`

# Known by their first bytes, because hospital systems also export plain text as ".xls".
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_GZIP_START = b"\x1f\x8b"
_DAMAGE = (CalamineError, EOFError, OSError, zipfile.BadZipFile, zlib.error)


def open_file(
    source: Source,
    sheet: str | None = None,
    encoding: str | None = None,
    wanted: Sequence[str] = (),
    only: Callable[[str], bool] | None = None,
) -> File:
    """The `wanted` names help to choose a sheet. `only` picks the columns of a very wide text."""
    limit = MAX_UNPACKED_MEGABYTES if only else MAX_MEGABYTES
    if isinstance(source, io.BytesIO):
        name, content = Path(source.name).name, source.getvalue()
    else:
        name, content = Path(source).name, _read_bytes(Path(source).expanduser(), limit)
    file = File(name, hashlib.sha256(content).hexdigest())
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    try:
        if content.startswith(_GZIP_START):
            content = gzip.open(io.BytesIO(content)).read(limit * 10**6 + 1)  # noqa: SIM115
            refuse_above(name, len(content) / 1e6, limit, "MB when unpacked")
        if content.startswith(_WORKBOOK_STARTS):
            _refuse_unused(name, encoding=encoding)
            read_workbook(file, content, sheet, wanted)
        elif suffix in R_SUFFIXES:
            read_r(file, content, sheet, encoding)
        else:
            _refuse_unused(name, sheet=sheet)
            if suffix in READERS:
                read_statistics(file, content, suffix, encoding)
            else:
                read_text(file, content, encoding, only)
    except _DAMAGE as error:
        raise InputError(
            f"'{name}' cannot be opened. It may be damaged, zipped, protected by a password, "
            f"or of another kind than its name says. {FORMATS}"
        ) from error
    return file


def first_lines(path: Path) -> list[str]:
    """A glance at a text file: a download may hold hundreds of large tables."""
    with suppress(*_DAMAGE), (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        start = file.read(100_000)
        return start.decode(likely_encoding(start), "replace").splitlines()[:10]
    return []


def _read_bytes(path: Path, limit: int) -> bytes:
    if path.is_dir():
        raise InputError(f"'{path.name}' is a folder. Give the data file inside it.")
    try:
        refuse_above(path.name, path.stat().st_size / 1e6, limit, "MB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"The file '{path.name}' cannot be read: {error.strerror}.") from None


def _refuse_unused(name: str, **settings: str | None) -> None:
    for setting, value in settings.items():
        if value is not None:
            raise InputError(f"`{setting}` does not apply to a file like '{name}'. Remove it.")
