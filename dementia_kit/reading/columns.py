"""What one column holds (numbers, labels, dates or free text), and its values as such."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from dementia_kit.errors import InputError
from dementia_kit.reading.names import fold, tidy
from dementia_kit.reading.numbers import MISSING, MISSING_NUMBER, read_numbers

FEW_LEVELS = 10  # so few different words are labels, even if none repeats

_WITH_UNIT = re.compile(r"(.*?\d) ?(%|[^\W\d_][\w/%^]*)")
_NEARLY_NUMBER = re.compile(r"\W{0,2}\d+([.,]\d+)? ?(\W{1,2}|/ ?\d+|[^\W\d_][^\d]{0,11}[23]?)")
_MONTH = r"(\d\d?|[^\W\d]{3,9}\.?)"
_DATE = re.compile(
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ]{_MONTH}[-/. ]\d\d(\d\d)?|\d\d[a-z]{{3}}\d{{4}})"
    r"([ T]\d\d?:\d\d.*)?",
    re.IGNORECASE,
)


class Column:
    """One column. Each different cell is looked at once, however often it occurs."""

    def __init__(self, cells: pd.Series, missing_codes: Sequence[Any]) -> None:
        self.name, self.rows = cells.name, cells.index
        self.codes, self.cells = pd.factorize(cells.to_numpy())
        self.counts = np.bincount(self.codes)
        self.notes: list[str] = []
        self._read(self.cells)
        words = {fold(code) for code in missing_codes}
        self.missing_numbers = _values_of(tuple(map(tidy, missing_codes)))
        values = np.fmin(self.with_point, self.with_comma)
        is_code = np.isin(values, self.missing_numbers) & ~self._is_ambiguous()
        self.is_missing = is_code & ~self.is_censored
        self.is_word = np.zeros(len(self.cells), dtype=bool)
        for place in np.flatnonzero(~self.is_number):
            text = tidy(self.cells[place])
            self.is_missing[place] = MISSING.fullmatch(text) or (words and fold(text) in words)
            self.is_word[place] = not (self.is_missing[place] or MISSING_NUMBER.fullmatch(text))
        self.is_number &= ~self.is_missing

    def _read(self, cells: Any) -> None:
        self.with_point, self.with_comma, self.is_censored = readings = read_numbers(cells)
        self.is_number = readings.is_number

    def _is_ambiguous(self) -> np.ndarray:
        return np.abs(self.with_point - self.with_comma) > 0

    def holds_numbers(self) -> bool:
        """Also if some cells are not numbers: typing slips must not turn a column into labels."""
        exact, words = self.counts[self.is_number & ~self.is_censored], self.counts[self.is_word]
        if not len(words):  # "<65" beside ">=65" is a pair of age bands
            limits = np.fmin(self.with_point, self.with_comma)[self.is_number]
            return bool(len(exact)) or len(set(limits)) == len(limits)
        sample = self.cells[self.is_word][:100]
        n_nearly = sum(bool(_NEARLY_NUMBER.fullmatch(tidy(cell))) for cell in sample)
        return (
            len(exact) >= len(words)
            or exact.sum() >= words.sum()
            or (2 * n_nearly > len(sample) and (len(exact) > 1 or n_nearly > FEW_LEVELS))
        )

    def holds_codes(self) -> bool:
        """Whole numbers whose leading zeros matter, such as 007."""
        cells = self.cells[~self.is_missing]
        if not all(tidy(cell).isdecimal() for cell in cells):
            return False
        padded = [len(text) for text in map(tidy, cells) if len(text) > 1 and text[0] == "0"]
        return bool(padded) and (max(padded) > 2 or self.counts.max() == 1)

    def holds_dates(self) -> bool:
        words = self.cells[self.is_word][:100]
        return 2 * sum(bool(_DATE.fullmatch(tidy(cell))) for cell in words) > len(words)

    def decimal_marks(self) -> set[str]:
        """The marks that some cell proves: 12,5 can only have a decimal comma."""
        other_reading = {".": self.with_comma, ",": self.with_point}
        return {
            mark for mark, other in other_reading.items() if np.isnan(other[self.is_number]).any()
        }

    def numbers(self, decimal: str | None, marks_in_file: set[str]) -> np.ndarray:
        if self.is_word.any() and not self.is_number.any():
            self._drop_unit()
        if self.is_word.any():
            raise InputError(
                f"{self._first(self.is_word)}, which is not a number. Correct the cell, list it "
                "under `missing_codes` if it means unknown, or list the column under `nominal` if "
                "it holds labels."
            )
        values = np.fmin(self.with_point, self.with_comma)
        ambiguous = self.is_number & self._is_ambiguous()
        if ambiguous.any():
            mark = self._choose_mark(ambiguous, decimal, marks_in_file)
            values[ambiguous] = (self.with_point if mark == "." else self.with_comma)[ambiguous]
            values[ambiguous & np.isin(values, self.missing_numbers)] = np.nan
        values = np.where(self.is_number, values, np.nan)[self.codes]
        is_whole = (np.abs(values) < 2**53).all() and (values == values.round()).all()
        return values.astype(np.int64) if is_whole else values

    def _drop_unit(self) -> None:
        """'12 mL' is 12, if every cell of the column has that unit."""
        split = [_WITH_UNIT.fullmatch(tidy(cell)) for cell in self.cells[self.is_word]]
        if len(split) > 2 and split[0] and len({m and m[2].casefold() for m in split}) == 1:
            bare = np.full(len(self.cells), "", dtype=object)
            bare[self.is_word] = [match[1] for match in split if match]
            self._read(bare)
            self.is_word &= ~self.is_number
            self.notes.append(
                f"The unit '{split[0][2]}' was dropped from each cell of '{self.name}'."
            )

    def _choose_mark(self, ambiguous: np.ndarray, decimal: str | None, in_file: set[str]) -> str:
        own = self.decimal_marks()
        marks = own if len(own) == 1 else {decimal} if decimal else own or in_file
        if len(marks) == 1:
            (mark,) = marks
            chosen, other = self.with_point, self.with_comma
            if mark == ",":
                chosen, other = other, chosen
            as_thousands = ambiguous & (np.abs(chosen) > np.abs(other))
            # A thousandfold reading needs support: other values of that order in the column.
            is_large = np.abs(chosen[self.is_number & ~ambiguous]) >= 100
            if mark == decimal or not as_thousands.any() or is_large.any():
                return mark
            ambiguous = as_thousands
        raise InputError(
            f"{self._first(ambiguous)}, whose mark could stand before decimals or between "
            'thousands. Set `decimal` to "," or "." to say which mark the file uses for decimals.'
        )

    def _first(self, among: np.ndarray) -> str:
        place = int(np.argmax(among[self.codes]))
        cell = tidy(self.cells[self.codes[place]])
        return f"Column '{self.name}', row {self.rows[place]} holds '{cell[:40]}'"

    def n_censored(self) -> int:
        return int(self.counts[self.is_censored & self.is_number].sum())

    def text(self) -> np.ndarray:
        cells = np.array(list(map(tidy, self.cells)), dtype=object)
        cells[self.is_missing] = None
        return cells[self.codes]

    def repeats(self) -> bool:
        counts = self.counts[~self.is_missing]
        return len(counts) <= max(FEW_LEVELS, counts.sum() / 2)

    def labels(self, value_labels: Mapping[Any, str]) -> pd.Categorical:
        """Spellings of one label all take the commonest."""
        texts = {}
        for place in np.flatnonzero(~self.is_missing):
            cell = value_labels.get(self.cells[place], self.cells[place])
            texts[place] = _as_label(cell)
        uses: Counter[str] = Counter()
        for place, text in texts.items():
            uses[text] += self.counts[place]
        usual: dict[str, str] = {}
        for text in sorted(uses, key=lambda text: (-uses[text], text)):
            usual.setdefault(fold(text), text)
        if len(usual) < len(uses):
            self.notes.append(f"In '{self.name}', labels that differ only in case were joined.")
        labels = np.full(len(self.cells), None)
        labels[list(texts)] = [usual[fold(text)] for text in texts.values()]
        return pd.Categorical(labels[self.codes])


@lru_cache
def _values_of(codes: tuple[str, ...]) -> np.ndarray:
    return read_numbers(codes).with_point


def _as_label(cell: str | float) -> str:
    """A number that serves as a label has one spelling: 2.0 is '2', and 0,50 is '0.5'."""
    text = tidy(cell)
    return tidy(float(text.replace(",", "."))) if re.fullmatch(r"-?\d+[.,]\d+", text) else text
