"""What one column holds (numbers, labels, dates or free text), and its values as such."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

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
_ALLELES = re.compile(r"(([a-z])/?\2 ?)+")  # in AA, Aa and aa the case is the meaning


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
            codes, words = pd.factorize(tidy_all(cells[self.is_word]))
            is_missing = is_among(words, MISSING) | _is_listed(words, missing_codes)
            self.is_missing[self.is_word] = is_missing[codes]
            self.is_word[self.is_word] = ~(is_missing | is_among(words, MISSING_NUMBER))[codes]

    def _read(self, cells: pd.Series) -> None:
        self.with_point, self.with_comma, self.is_censored = read_numbers(cells)
        self.values = np.fmin(self.with_point, self.with_comma)
        self.is_ambiguous = np.abs(self.with_point - self.with_comma) > 0
        self.is_number = ~np.isnan(self.values)

    @cached_property
    def is_unknown(self) -> np.ndarray:
        """Empty, or one of the missing codes."""
        is_code = np.isin(self.values, self.missing_numbers) & ~self.is_ambiguous
        return self.is_missing | (is_code & ~self.is_censored)

    @cached_property
    def words(self) -> list[str]:
        """The first different cells that are not numbers."""
        return (
            list(map(tidy, self.cells[self.is_word].unique()[:100])) if self.is_word.any() else []
        )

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
        return (
            n_exact >= self.cells[self.is_word].nunique()
            or is_exact.sum() >= self.is_word.sum()
            or all(map(_KNOWN_UNIT.fullmatch, self.words))
            or (2 * n_nearly > len(self.words) and (n_exact > 1 or n_nearly > FEW_LEVELS))
        )

    def holds_codes(self) -> bool:
        """Whole numbers whose leading zeros matter, such as 007."""
        if (
            self.words
            or self.cells.dtype.kind == "f"
            or (self.values != np.floor(self.values))[self.is_number].any()
        ):
            return False
        cells = self.cells[~self.is_unknown]
        cells = cells if isinstance(cells.dtype, pd.StringDtype) else tidy_all(cells)
        padded = cells[cells.str.startswith("0").to_numpy(bool)].str.strip().str.len()
        if padded.empty or padded.max() < 2 or not cells.str.strip().str.isdecimal().all():
            return False
        return padded.max() > 2 or cells.is_unique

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
        values = np.where(self.is_unknown, np.nan, self.values)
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
        known = self.cells[~self.is_unknown]
        return known.nunique() <= max(FEW_LEVELS, len(known) / 2)

    def labels(self, value_labels: Mapping[Any, str]) -> pd.Categorical:
        """Spellings of one label all take the commonest."""
        codes, cells = pd.factorize(self.cells.mask(self.is_unknown))
        names = {as_label(value): tidy(label) for value, label in value_labels.items()}
        texts = [names.get(text, text) for text in map(as_label, cells)]
        uses: Counter[str] = Counter()
        for text, count in zip(texts, np.bincount(codes[codes >= 0]), strict=True):
            uses[text] += count
        usual: dict[str, str] = {}
        for text in sorted(uses, key=lambda text: (-uses[text], text)):
            usual.setdefault(label_key(text), text)
        if len(usual) < len(uses):
            self.notes.append(f"In '{self.name}', labels that differ only in case were joined.")
        distinct = pd.Categorical([usual[label_key(text)] for text in texts])
        return distinct.take(codes, allow_fill=True)


def is_among(text: Any, pattern: re.Pattern[str]) -> np.ndarray:
    """Which cells of Arrow's text the pattern matches whole."""
    return np.asarray(text.str.fullmatch(f"(?:{pattern.pattern})"), dtype=bool)


def whole_if_possible(values: np.ndarray) -> np.ndarray:
    is_whole = (values == np.floor(values)).all() and (np.abs(values) < 2**53).all()
    return values.astype(np.int64) if is_whole else values


def as_label(cell: object) -> str:
    """A number that serves as a label has one spelling: 2.0 is '2', and 0,50 is '0.5'."""
    text = tidy(cell)
    return tidy(float(text.replace(",", "."))) if re.fullmatch(r"-?\d+[.,]\d+", text) else text


def label_key(label: object) -> str:
    """What the spellings of one label share."""
    text = as_label(label)
    return text if _ALLELES.fullmatch(text.lower()) else fold(text)


def _is_listed(words: pd.Index, codes: Sequence[Any]) -> np.ndarray:
    listed = {fold(code) for code in codes if isinstance(code, str)}
    return np.array([fold(word) in listed for word in words] if listed else False)


@lru_cache
def _values_of(codes: tuple[str, ...]) -> np.ndarray:
    return read_numbers(codes).with_point
