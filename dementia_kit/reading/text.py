"""Text with separators. Arrow splits it, and every cell stays text until its column is judged."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Callable, Iterator
from itertools import islice

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow

from dementia_kit.errors import InputError
from dementia_kit.reading.file import FORMATS, MAX_CELLS, TOP_ROWS, File, check_shape
from dementia_kit.reading.names import TEXT

_NOT_A_TABLE = re.compile(
    rb"[\x01-\x08]|(\0[^\0]){9}|^\s*(%PDF|<(\?xml|!doctype|html|table))", re.IGNORECASE
)


def likely_encoding(content: bytes) -> str:
    """One of the three that Excel writes. A single letter in UTF-8 rules out Windows-1252."""
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "utf-16"
    is_windows = not content.isascii() and content.decode(errors="ignore").isascii()
    return "windows-1252" if is_windows else "utf-8"


def read_text(
    file: File, content: bytes, encoding: str | None, only: Callable[[str], bool] | None
) -> None:
    encoding = encoding or likely_encoding(content)
    if "16" in encoding or not _NOT_A_TABLE.search(content[:4096]):
        content = _as_utf8(file, content, encoding)
    if _NOT_A_TABLE.search(content[:4096]):
        raise InputError(f"'{file.name}' is not a table in plain text. {FORMATS}")
    if b"\n" not in content:
        content = content.replace(b"\r", b"\n")
    # A spreadsheet may add a million lines of bare separators, which should not meet the limits.
    if not re.search(rb"[^\s,;][^\r\n]*(\r\n|\n)\Z", content[-100:]):
        end = len(content.rstrip(b" \t\r\n,;"))
        content = content[:end] + re.split(rb"[\r\n]", content[end:], maxsplit=1)[0] + b"\n"
    file.separator = _find_separator(content)
    if b'"' in content and (b' "' in content or b'" ' in content):
        edge = re.escape(file.separator.encode()) + rb"\r\n"
        content = re.sub(
            rb'(?<![^%b]) *("(?:[^"]|"")*+") *(?![^%b])' % (edge, edge), rb"\1", content
        )
    rows = enumerate(_rows(file, content), 1)
    file.top = dict(islice(((n, row) for n, row in rows if "".join(row).strip()), TOP_ROWS))
    if not file.top:
        return
    width = Counter(map(len, reversed(file.top.values()))).most_common(1)[0][0]
    header = next(row for row in file.top.values() if len(row) == width)
    places = [place for place in range(width) if only is None or only(header[place])]
    if len(content) > MAX_CELLS:  # refuse before splitting fills the memory
        check_shape(file.name, content.count(b"\n"), len(places))
    _split(file, content, width, places)


def _as_utf8(file: File, content: bytes, encoding: str) -> bytes:
    if encoding == "utf-8" and content.isascii():
        return content
    try:
        return content.decode(encoding).removeprefix("\ufeff").encode()
    except LookupError:
        raise InputError(f"There is no `encoding` called '{encoding}'. Try utf-8.") from None
    except UnicodeDecodeError as error:
        row = len((content[: error.start] + b".").splitlines())
        raise InputError(
            f"Row {row} of '{file.name}' has a letter that is not in the encoding {encoding}. Type "
            "it again, save the file as 'CSV UTF-8', or set `encoding`, such as to windows-1250."
        ) from None


def _find_separator(content: bytes) -> str:
    """The one that splits most lines alike. A comma loses ties, as it may be a decimal mark."""
    top = re.sub(rb'"[^"]*"', b"", content[:500_000]).splitlines()[:TOP_ROWS]

    def lines_alike(separator: str) -> int:
        counts = Counter(line.count(separator.encode()) for line in top)
        return max((lines for count, lines in counts.items() if count), default=0)

    return max("\t;|,", key=lines_alike)


def _rows(file: File, content: bytes) -> Iterator[list[str]]:
    lines, number = io.TextIOWrapper(io.BytesIO(content), "utf-8"), 1
    try:
        for row in csv.reader(lines, delimiter=file.separator, strict=True):
            yield row
            number += 1
    except csv.Error:
        raise InputError(
            f"Row {number} of '{file.name}' has a quotation mark that is not closed at "
            "the end of its cell. Remove it, or export the file again if it was cut short."
        ) from None


def _split(file: File, content: bytes, width: int, places: list[int]) -> None:
    uneven: dict[int, str] = {}  # titles, footnotes and faulty rows

    def set_aside(row: arrow.InvalidRow) -> str:
        uneven[row.number] = row.text
        return "skip"

    names = [str(place) for place in places]
    table = arrow.read_csv(
        pa.BufferReader(content),
        arrow.ReadOptions(
            use_threads=False, block_size=2**24, column_names=[str(place) for place in range(width)]
        ),
        arrow.ParseOptions(
            delimiter=file.separator,
            newlines_in_values=b'"' in content,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(names, pa.large_string()),
            include_columns=names,
            null_values=["", "NA"],
            strings_can_be_null=True,
        ),
    )
    n_rows = len(table) + len(uneven)
    # Arrow forgives an open quotation mark, which would swallow rows.
    last_line = content[content.rfind(b"\n", 0, -1) + 1 :]
    if b'"' in content and (n_rows != content.count(b"\n") or last_line.count(b'"') % 2):
        deque(_rows(file, content), maxlen=0)
    others = {n: next(csv.reader([text], delimiter=file.separator)) for n, text in uneven.items()}
    n_surplus = max(map(len, [*others.values(), range(width)])) - width
    check_shape(file.name, len(table) + len(others), len(places) + n_surplus)
    numbers = pd.RangeIndex(1, n_rows + 1)
    file.cells = table.to_pandas(types_mapper=lambda _: TEXT, use_threads=False)
    file.cells.index, file.cells.columns = numbers.difference(list(uneven)), pd.Index(places)
    file.lengths = pd.Series(width, numbers)
    if others:
        file.lengths.loc[list(others)] = list(map(len, others.values()))
        rest = pd.DataFrame(
            [dict(enumerate(row)) for row in others.values()], list(others)
        ).replace("", pd.NA)
        rest = rest.reindex(columns=[*places, *range(width, width + n_surplus)]).astype(TEXT)
        file.cells = pd.concat([file.cells, rest]).sort_index()
