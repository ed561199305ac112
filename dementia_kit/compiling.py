"""How the numba kernels are compiled and cached.

Kernels are serial and release the GIL, and Python threads run them in short pieces. That needs no
fork, compiles faster than `prange`, and lets Ctrl-C through between pieces.
"""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

_IMPORT = re.compile(r"(?m)^from ([\w.]+) import (\([^)]*\)|.*)")


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, and keep the machine code on disk if any cache folder is writable."""
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):
        compiled._cache = _SafeCache(function)
    return compiled


def subroutine(function: Callable[..., Any]) -> Any:
    """For functions that only kernels call: with no way in from Python, they compile faster."""
    return register_jitable(error_model="numpy")(function)


class _SafeCache(FunctionCache):
    """Numba's own cache misses a change to another file, and fails on a damaged entry."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        file = Path(function.__code__.co_filename)
        stamp = _fingerprint(file, file.parents[function.__module__.count(".")])
        # In the name too, so that an index can never point at code from other sources.
        self._cache_file._source_stamp = stamp
        self._cache_file._data_name_pattern = f"{self._impl.filename_base}.{stamp}.{{number:d}}.nbc"

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # unpickling can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


@cache
def _fingerprint(file: Path, root: Path) -> str:
    """A hash of this source and of all that it imports, at any remove, from under `root`."""
    sources, waiting = {}, [file]
    while waiting:
        if (path := waiting.pop()) in sources or not path.is_file():
            continue
        sources[path] = path.read_text(encoding="utf-8")
        for module, names in _IMPORT.findall(sources[path]):
            place = root.joinpath(*module.split("."))
            waiting += [place.with_suffix(".py"), place / "__init__.py"]
            waiting += [place / f"{name}.py" for name in re.findall(r"\w+", names)]
    return hashlib.sha256("".join(sources[path] for path in sorted(sources)).encode()).hexdigest()[
        :16
    ]
