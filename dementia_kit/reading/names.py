"""Column names and labels as people type them: letter case and stray spaces do not count."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Container, Iterable
from fnmatch import fnmatchcase
from typing import Any

import pandas as pd
import pyarrow as pa

from dementia_kit.errors import InputError, require_known

TEXT = pd.StringDtype("pyarrow")
_PLAIN = bytes(range(33, 127))
_INVISIBLE = re.compile("[\x00\u200b\ufeff]")
_GAPS = re.compile(r"[\s_.]+")


def tidy(cell: object) -> str:
    """A cell as text, with single spaces between its words and none around them."""
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    text = str(cell)
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def tidy_all(cells: pd.Series) -> pd.Series:
    """`tidy` for a whole column. An empty cell is ''."""
    if not isinstance(cells.dtype, pd.StringDtype):
        cells = cells.astype(object).map(tidy, na_action="ignore")
    text = cells.astype(TEXT).fillna("")
    # One look at the bytes clears a column of plain codes.
    buffers = (part.buffers()[2] or b"" for part in pa.chunked_array(pa.array(text)).chunks)
    if not any(bytes(buffer).translate(None, _PLAIN) for buffer in buffers):
        return text
    if (is_untidy := text.str.contains(r"[^ -~]|^ | $|  ").to_numpy(bool)).any():
        untidy = text[is_untidy].astype(object)
        text[is_untidy] = untidy.map({cell: tidy(cell) for cell in untidy.unique()}).to_numpy()
    return text


def fold(name: object) -> str:
    """What the spellings of one name share: 'DX_bl', 'dx.bl' and 'Dx bl ' fold alike."""
    return _GAPS.sub(" ", unicodedata.normalize("NFKC", tidy(name)).casefold()).rstrip()


def match_names(kind: str, names: Iterable[object], known: Iterable[Any]) -> list[Any]:
    """Each of `names` as `known` spells it. An unknown one is answered with the nearest."""
    choices = list(dict.fromkeys(known))
    spellings = defaultdict(list)
    for choice in choices:
        spellings[fold(choice)].append(choice)

    def match(name: object) -> Any:
        found = spellings[fold(name)]
        if not found:
            require_known(kind, [str(name)], map(tidy, choices))
        found = [choice for choice in found if choice == name] or found
        if len(found) > 1:
            raise InputError(
                f"The {kind} '{name}' could be '{found[0]}' or '{found[1]}'. Spell it exactly."
            )
        return found[0]

    return [match(name) for name in names]


def is_pattern(name: str, columns: Container[str]) -> bool:
    return "*" in name and name not in columns


def fits(name: str, pattern: str) -> bool:
    """Only * is special, since brackets and question marks occur in real names."""
    return fnmatchcase(fold(name), fold(pattern).replace("[", "[[]").replace("?", "[?]"))


def words(name: object) -> str:
    """A heading as plain words: 'PatientID_2' is 'patient id 2'."""
    gaps = r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)|(?<=\d)(?=[^\W\d])"
    return " ".join(re.sub(gaps, " ", tidy(name)).casefold().split())
