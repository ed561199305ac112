"""Take the names of the user's folders and machines out of an executed notebook."""

import re
from collections.abc import Iterable
from html import escape
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from papermill.translators import PythonTranslator

_SUBFOLDERS = r"""(?:[/\\]+[^\s'"<>/\\]+(?=[/\\]))*"""


def without_places(
    notebook: NotebookNode, data: list[Path], folders: Iterable[Path], addresses: list[str]
) -> Any:
    """A copy in which the path of a data file is its bare name, and each folder is a dot."""
    known = [*folders, *(path.parent for path in data if path.is_absolute())]
    plain = {str(form): "." for path in known for form in (path, path.resolve()) if form.name}
    plain |= {str(path): "." if path.is_dir() else path.name for path in data if path.parent.name}
    plain |= dict.fromkeys(addresses, "ADDRESS")
    spelt = {
        spell(place): spell(name)
        for place, name in plain.items()
        for spell in (str, escape, _as_injected, _with_slashes, lambda text: repr(text)[1:-1])
    }
    longest_first = "|".join(map(re.escape, sorted(spelt, key=len, reverse=True)))
    # The look-behind keeps the pattern out of encoded images.
    pattern = re.compile(rf"(?<![\w+/])({longest_first})(?![\w-]){_SUBFOLDERS}")

    def clean(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: clean(item) for key, item in value.items()}
        if isinstance(value, list):
            return [clean(item) for item in value]
        if isinstance(value, str) and any(place in value for place in spelt):
            return pattern.sub(lambda match: spelt[match[1]], value)
        return value

    return nbformat.from_dict(clean(notebook))


def _as_injected(text: str) -> str:
    return PythonTranslator.translate_str(text)[1:-1]


def _with_slashes(text: str) -> str:
    return text.replace("\\", "/")
