"""Rules over coded attributes, and the people whom they cover."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dementia_kit.compiling import kernel
from dementia_kit.multilayer.attributes import Attribute
from dementia_kit.multilayer.kernels.bitsets import TILE, TILE_WORDS, mark_below

MAX_TESTS = 12


@dataclass(frozen=True)
class Rules:
    """Conjunctions of tests, each of which asks that one attribute's code lie in a range.

    The code boundaries of all attributes are numbered in one run (see `boundary_starts`), so a test
    is a pair of boundaries. `tests[rule]` lists them, and is padded with (0, 0).
    """

    attributes: Sequence[Attribute]
    tests: np.ndarray

    def __len__(self) -> int:
        return len(self.tests)

    def take(self, positions: np.ndarray) -> "Rules":
        return Rules(self.attributes, self.tests[positions])

    def describe(self, rule: int) -> list[str]:
        """One rule's tests, in words."""
        starts = boundary_starts(self.attributes)
        tests = self.tests[rule][self.tests[rule, :, 1] > 0]
        homes = np.searchsorted(starts, tests[:, 0], side="right") - 1
        return [
            self.attributes[home].describe(*(test - starts[home]))
            for home, test in zip(homes, tests, strict=True)
        ]

    def cover(self, codes: np.ndarray) -> list[np.ndarray]:
        """A tile per 1,024 people, with a row of bits for each rule and an empty last row."""
        starts = boundary_starts(self.attributes)
        tiles = []
        for first in range(0, len(codes), TILE):
            below = people_below(codes[first : first + TILE], starts)
            tiles.append(np.zeros((len(self) + 1, TILE_WORDS), np.uint64))
            _apply(self.tests, below, tiles[-1])
        return tiles


def boundary_starts(attributes: Sequence[Attribute]) -> np.ndarray:
    """The number of each attribute's first boundary; one with n codes has n + 1 boundaries."""
    return np.cumsum([0] + [attribute.n_codes + 1 for attribute in attributes], dtype=np.int64)


def people_below(codes: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """For one tile of people, the set of those under each boundary."""
    below = np.zeros((starts[-1], TILE_WORDS), np.uint64)
    mark_below(np.ascontiguousarray(codes), starts, below)
    return below


@kernel
def _apply(tests: np.ndarray, below: np.ndarray, tile: np.ndarray) -> None:
    covered = np.empty(TILE_WORDS, np.uint64)
    for rule in range(len(tests)):
        for word in range(TILE_WORDS):
            covered[word] = ~np.uint64(0)
        for test in range(tests.shape[1]):
            low, high = np.uint64(tests[rule, test, 0]), np.uint64(tests[rule, test, 1])
            if high == 0:
                break
            for word in range(below.shape[1]):
                covered[word] &= below[low, word] ^ below[high, word]
        for word in range(TILE_WORDS):
            tile[rule, word] = covered[word]
