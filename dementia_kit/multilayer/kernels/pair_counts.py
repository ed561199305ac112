"""Counting, for every pair of people, the rules that cover both."""

import numpy as np

from dementia_kit.compiling import kernel
from dementia_kit.multilayer.kernels.bitsets import ONE, TILE, TILE_WORDS, popcount
from dementia_kit.multilayer.kernels.tally import count_covering
from dementia_kit.stats.workers import Workers


def count_pairs(tiles: list[np.ndarray], counts: np.ndarray, workers: Workers) -> None:
    """Fill the square `counts` from the tiles of `Rules.cover`, 64 rows at a time."""

    def count_block(block: int) -> None:
        home, word = divmod(block, TILE_WORDS)
        rules, ends = _rules_by_person(tiles[home], word)
        top, bottom = 64 * block, min(64 * block + 64, len(counts))
        for tile in range(home + 1):
            count_covering(tiles[tile], rules, ends[: bottom - top], counts[top:], TILE * tile)
        _mirror(counts, top, bottom)

    workers.map("Counting shared rules", count_block, range((len(counts) + 63) // 64)[::-1])


@kernel
def _rules_by_person(tile: np.ndarray, word: int) -> tuple[np.ndarray, np.ndarray]:
    """The rules that cover each of the 64 people in one word, and where each list ends."""
    rules = np.empty((64, len(tile) + 16), np.int32)
    ends = np.zeros(64, np.int64)
    for rule in range(len(tile)):
        bits = tile[rule, word]
        while bits:
            person = popcount(~bits & (bits - ONE))
            rules[person, ends[person]] = rule
            ends[person] += 1
            bits &= bits - ONE
    return rules, ends


@kernel
def _mirror(counts: np.ndarray, top: int, bottom: int) -> None:
    """Copy these rows into their columns, for the people in earlier tiles."""
    for column in range(top // TILE * TILE):
        for row in range(top, bottom):
            counts[column, row] = counts[row, column]
