"""Match the columns that settings name with those of the files. An unknown name is refused."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dementia_kit.cohorts.cohort import PERSON, YEARS
from dementia_kit.cohorts.parts import Part
from dementia_kit.errors import InputError
from dementia_kit.reading.converting import Kinds
from dementia_kit.reading.layout import Grid
from dementia_kit.reading.names import fits, fold, is_pattern, match_names, tidy


@dataclass(frozen=True)
class Names:
    named: list[str]  # the analysed columns that are named outright
    needed: list[str]  # with those that fit a pattern
    checked: set[str] | None  # where a faulty cell is an error. None is everywhere
    kinds: Kinds
    keep: dict[str, Any]
    keep_visits: dict[str, Any]

    def lasting(self, grid: Grid) -> dict[str, Any]:
        """What also holds for a second file, which may lack this one's codebook."""
        codes = {name: list(it) for name, it in self.kinds.missing_codes.items()}
        for name, entry in grid.codebook.items():
            own = self.kinds.codes(name, entry)[len(codes.get("*", ())) :]
            if own or entry.codes is not None:
                codes[name] = list(map(tidy, own))
        return {
            "missing_codes": codes,
            "real_values": dict(self.kinds.real_values),
            "nominal": list(self.kinds.nominal),
            "numbers": list(self.kinds.numbers),
        }


def as_list(given: Any) -> list[Any]:
    """One value, or several."""
    return [given] if isinstance(given, str) or np.isscalar(given) else list(dict.fromkeys(given))


def find_names(parts: Sequence[Part], columns: Sequence[str] | None) -> Names:
    """The parts' columns are renamed to the spelling of `columns`."""
    how, id_column = parts[0].how, parts[0].id_column

    def known() -> list[str]:
        return [it for part in parts for it in part.grid.cells if it not in (PERSON, YEARS)]

    def found(names: Any) -> list[str]:
        """Patterns stand for all that they fit, and '*' stays as it is."""
        choices = [*known(), *filter(None, [id_column]), "*"]
        patterns = [name for name in as_list(names) if is_pattern(name, choices)]
        plain = match_names("column", [it for it in as_list(names) if it not in patterns], choices)
        for pattern in patterns:
            fitting = [name for name in choices[:-1] if fits(name, pattern)]
            plain += fitting or match_names("column", [pattern], choices)
        return plain

    def by_column(setting: str, example: str) -> dict[str, list[Any]]:
        given = getattr(how, setting) or {}
        if not isinstance(given, Mapping):
            raise InputError(f"`{setting}` goes by column, such as {example}.")
        lists: dict[str, list[Any]] = {}
        for key, values in given.items():
            for name in found(key):
                lists[name] = [*lists.get(name, ()), *as_list([] if values is None else values)]
        return lists

    patterns = [name for name in columns or () if is_pattern(name, known())]
    named = [name for name in columns or () if name not in patterns]
    if id_column and fold(id_column) in map(fold, named):
        raise InputError(f"'{id_column}' is the ID column, so it cannot also be analysed.")
    spelling = _spelling(named, known())
    for part in parts:
        part.rename(spelling)
    needed = as_list([*named, *(it for it in known() if any(fits(it, p) for p in patterns))])
    for part in parts:
        part.grid.number_twins(None if columns is None else needed)
    kinds = Kinds(
        by_column("missing_codes", '{"MMSE": [88, 99]}, or {"*": [-999]} for all'),
        by_column("real_values", '{"pTau": [99]}'),
        found(how.nominal or ()),
        found(how.numeric or ()),
        by_column("ordered", '{"Atrophy": [slight, clear, marked]}'),
    )
    keep, keep_visits = (by_column(it, '{"Age": ">= 65"}') for it in ("keep", "keep_visits"))
    timed = [part.time_column for part in parts if part.time_column]
    checked = None if columns is None else {*needed, *keep, *keep_visits, *timed}
    return Names(named, needed, checked, kinds, keep, keep_visits)


def _spelling(named: Sequence[str], known: Sequence[str]) -> dict[str, str]:
    spelling: dict[str, str] = {}
    for name, found in zip(named, match_names("column", named, known), strict=True):
        if spelling.setdefault(found, name) != name:
            raise InputError(
                f"The settings call one column both '{spelling[found]}' and '{name}'. "
                "Use one spelling."
            )
    return spelling
