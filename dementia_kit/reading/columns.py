"""What one column holds (numbers, labels, dates or free text), and its values as such."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dementia_kit.errors import InputError
from dementia_kit.reading.identifiers import is_named_as_private, quoted
from dementia_kit.reading.names import fold, tidy, tidy_all
from dementia_kit.reading.numbers import MISSING, MISSING_NUMBER, read_numbers

FEW_LEVELS = 10  # so few different words are labels, even if none repeats

_WITH_UNIT = re.compile(r"(.*?\d) ?(%|[^\W\d_][\w/%^]*)\.?")
_KNOWN_UNIT = re.compile(
    r"[<>]?-?[\d.,]+ ?(%|y|y(ea)?rs?|jahre?|months?|weeks?|days?|s|sec|min|points?|pts|mmhg|kg"
    r"|[pnuµμmc]?(g|l|m|mol)[23²³]?(/\w+)?)\.?",
    re.IGNORECASE,
)
_NEARLY_NUMBER = re.compile(r"\W{0,2}\d+([.,]\d+)? ?(\W{1,2}|/ ?\d+|[^\W\d_][^\d]{0,11}[23]?)")
_ALLELES = re.compile(r"(?!ii$)(([a-z])/?\2 ?)+")  # in AA, Aa and aa the case is the meaning


class Column:
    """One column, with a mask for each kind of cell."""

    def __init__(self, cells: pd.Series, missing_codes: Sequence[Any] = ()) -> None:
        self.name, self.cells = cells.name, cells
        self.notes: list[str] = []
        self.missing_numbers = _values_of(tuple(map(tidy, missing_codes)))
        self._read(cells)
        self.is_missing = ~self.is_number & cells.isna().to_numpy()
        self.is_word = ~self.is_number & ~self.is_missing
        if self.is_word.any():
            codes, distinct = self.distinct
            text = tidy_all(pd.Series(distinct))
            is_missing = is_among(text, MISSING) | _is_listed(text, missing_codes)
            self.is_missing |= self.is_word & is_missing[codes]
            self.is_word &= ~(is_missing | is_among(text, MISSING_NUMBER))[codes]

    @cached_property
    def distinct(self) -> tuple[np.ndarray, pd.Index]:
        """Each cell's place among the different cells (-1 if empty), and those cells."""
        return pd.factorize(self.cells)

    def _among(self, rows: np.ndarray) -> np.ndarray:
        """How often each different cell occurs in `rows`, none of which is empty."""
        codes, cells = self.distinct
        return np.bincount(codes if rows.all() else codes[rows], minlength=len(cells))

    def _read(self, cells: pd.Series) -> None:
        self.with_point, self.with_comma, self.is_censored = read_numbers(cells)
        self.is_ambiguous = (self.with_point > self.with_comma) | (
            self.with_point < self.with_comma
        )
        has_comma = (
            self.is_ambiguous.any() or (np.isnan(self.with_point) > np.isnan(self.with_comma)).any()
        )
        self.values = np.fmin(self.with_point, self.with_comma) if has_comma else self.with_point
        self.is_number = ~np.isnan(self.values)

    @cached_property
    def is_unknown(self) -> np.ndarray:
        """Empty, or one of the missing codes."""
        is_code = np.isin(self.values, self.missing_numbers) & ~self.is_ambiguous
        return self.is_missing | (is_code & ~self.is_censored)

    @cached_property
    def words(self) -> list[str]:
        """The first different cells that are not numbers."""
        if not self.is_word.any():
            return []
        return list(map(tidy, self.distinct[1][self._among(self.is_word) > 0][:100]))

    def holds_numbers(self) -> bool:
        """Also if some cells are not numbers: typing slips must not turn a column into labels."""
        is_known = self.is_number & ~self.is_unknown
        is_exact = is_known & ~self.is_censored
        if not self.words:  # "<65" beside ">=65" is a pair of age bands
            return (
                is_exact.any() or len(set(self.values[is_known])) == self.cells[is_known].nunique()
            )
        n_exact = len(np.unique(self.values[is_exact]))
        n_nearly = sum(bool(_NEARLY_NUMBER.fullmatch(word)) for word in self.words)
        return bool(
            n_exact >= np.count_nonzero(self._among(self.is_word))
            or is_exact.sum() >= self.is_word.sum()
            or all(map(_KNOWN_UNIT.fullmatch, self.words))
            or (2 * n_nearly > len(self.words) and (n_exact > 1 or n_nearly > FEW_LEVELS))
        )

    def holds_codes(self) -> bool:
        """Whole numbers whose leading zeros matter, such as 007."""
        if self.words or self.cells.dtype.kind == "f" or (self.values[:100] % 1 > 0).any():
            return False
        if isinstance(self.cells.dtype, pd.StringDtype):
            text = pa.array(self.cells)  # most columns have no cell that starts with 0 and goes on
            is_padded = pc.and_(pc.starts_with(text, "0"), pc.greater(pc.binary_length(text), 1))
            if not (pc.any(is_padded).as_py() or str(self.cells.iloc[0]).startswith(" ")):
                return False
        cells = tidy_all(self.cells[~self.is_unknown])
        longest = (
            cells[cells.str.startswith("0").to_numpy(bool)].str.len().to_numpy(int).max(initial=0)
        )
        return bool(cells.str.isdecimal().all()) and (
            longest > 2 or (longest > 1 and cells.is_unique)
        )

    def decimal_marks(self) -> set[str]:
        """The marks that some cell proves: 12,5 can only have a decimal comma."""
        is_known = self.is_number & ~self.is_unknown
        other_reading = {".": self.with_comma, ",": self.with_point}
        return {mark for mark, other in other_reading.items() if (np.isnan(other) & is_known).any()}

    def numbers(self, decimal: str | None, marks_in_file: set[str]) -> np.ndarray:
        if self.words and not (self.is_number & ~self.is_unknown).any():
            self._drop_unit()
        if self.is_word.any():
            raise InputError(
                f"{self.first(self.is_word)}, which is not a number. Correct the cell, list it "
                "under `missing_codes` if it means unknown, or list the column under `nominal` if "
                "it holds labels."
            )
        is_code = self.is_unknown & self.is_number
        values = np.where(is_code, np.nan, self.values) if is_code.any() else self.values
        if self.is_ambiguous.any():
            mark = self._choose_mark(decimal, marks_in_file)
            chosen = self.with_point if mark == "." else self.with_comma
            chosen = np.where(np.isin(chosen, self.missing_numbers), np.nan, chosen)
            values = np.where(self.is_ambiguous, chosen, values)
        return whole_if_possible(values)

    def _drop_unit(self) -> None:
        """'12 mL' is 12, if every cell of the column has that unit."""
        split = (
            self.text().where(self.is_word).astype(object).str.extract(f"^{_WITH_UNIT.pattern}$")
        )
        units = split[1][self.is_word]
        is_alike = units.notna().all() and units.str.lower().str.removesuffix("s").nunique() == 1
        if is_alike and (len(self.words) > 2 or _KNOWN_UNIT.fullmatch(self.words[0])):
            self._read(split[0].astype(object))
            self.is_word &= ~self.is_number
            self.is_missing = self.__dict__.pop("is_unknown")
            self.notes.append(
                f"The unit '{units.iloc[0]}' was dropped from each cell of '{self.name}'."
            )

    def _choose_mark(self, decimal: str | None, in_file: set[str]) -> str:
        own = self.decimal_marks()
        marks = own if len(own) == 1 else {decimal} if decimal else own or in_file
        in_doubt = self.is_ambiguous
        if len(marks) == 1:
            (mark,) = marks
            chosen = np.abs(self.with_point if mark == "." else self.with_comma)
            as_thousands = in_doubt & (chosen > np.abs(self.values))
            others = chosen[self.is_number & ~self.is_unknown & ~in_doubt]
            # A reading must be of the order of the other values: 1.234 does not go with 987.
            if as_thousands.any():
                in_doubt, is_likely = as_thousands, (others >= 100).any()
            else:
                is_likely = bool(own) or not len(others)
                is_likely = is_likely or np.median(others) < max(
                    100, 30 * np.median(chosen[in_doubt])
                )
            if mark == decimal or is_likely:
                return mark
        raise InputError(
            f"{self.first(in_doubt)}, whose mark could stand before decimals or between "
            'thousands. Set `decimal` to "," or "." to say which mark the file uses for decimals.'
        )

    def first(self, among: np.ndarray) -> str:
        place = int(np.argmax(among))
        cell = "something" if is_named_as_private(self.name) else quoted(self.cells.iloc[place])
        return f"Column '{self.name}', row {self.cells.index[place]} holds {cell}"

    def text(self) -> pd.Series:
        return tidy_all(self.cells).mask(self.is_unknown)

    def repeats(self) -> bool:
        counts = self._among(~self.is_unknown)
        return bool(np.count_nonzero(counts) <= max(FEW_LEVELS, counts.sum() / 2))

    def labels(self, value_labels: Mapping[Any, str]) -> pd.Categorical:
        """Spellings of one label all take the commonest."""
        (codes, cells), counts = self.distinct, self._among(~self.is_unknown)
        is_used = counts > 0
        cells, counts = cells[is_used], counts[is_used]
        names = {as_label(value): tidy(label) for value, label in value_labels.items()}
        texts = [names.get(text, text) for text in map(as_label, cells)]
        uses: Counter[str] = Counter()
        for text, count in zip(texts, counts, strict=True):
            uses[text] += count
        usual: dict[str, str] = {}
        for text in sorted(uses, key=lambda text: (-uses[text], text)):
            usual.setdefault(label_key(text), text)
        if len(usual) < len(uses):
            self.notes.append(f"In '{self.name}', labels that differ only in case were joined.")
        distinct = pd.Categorical([usual[label_key(text)] for text in texts])
        levels = np.full(len(is_used) + 1, -1, distinct.codes.dtype)  # the last is for empty cells
        levels[:-1][is_used] = distinct.codes
        return pd.Categorical.from_codes(levels[codes], dtype=distinct.dtype)


def is_among(text: Any, pattern: re.Pattern[str]) -> np.ndarray:
    """Which cells of Arrow's text the pattern matches whole."""
    return np.asarray(pc.match_substring_regex(pa.array(text), f"^(?:{pattern.pattern})$"))


def whole_if_possible(values: np.ndarray) -> np.ndarray:
    is_whole = _are_whole(values) and np.abs(values).max(initial=0) < 2**53
    return values.astype(np.int64) if is_whole else np.require(values, requirements="W")


def _are_whole(values: np.ndarray) -> bool:
    """A glance at the first few answers for most columns."""
    return all(np.array_equal(part, np.floor(part)) for part in (values[:100], values))


def as_label(cell: object) -> str:
    """A number that serves as a label has one spelling: 2.0 is '2', and 0,50 is '0.5'."""
    text = tidy(cell)
    return tidy(float(text.replace(",", "."))) if re.fullmatch(r"-?\d+[.,]\d+", text) else text


def label_key(label: object) -> str:
    """What the spellings of one label share."""
    text = as_label(label)
    return text if _ALLELES.fullmatch(text.lower()) else fold(text)


def _is_listed(words: pd.Series, codes: Sequence[Any]) -> np.ndarray:
    listed = {fold(code) for code in codes if isinstance(code, str)}
    return np.array([fold(word) in listed for word in words] if listed else False)


@lru_cache
def _values_of(codes: tuple[str, ...]) -> np.ndarray:
    return read_numbers(codes).with_point
