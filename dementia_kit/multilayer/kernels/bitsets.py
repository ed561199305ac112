"""Sets of people as bits, 64 to a word."""

from typing import Any

import numpy as np
from numba import int64
from numba.extending import intrinsic

from dementia_kit.compiling import kernel
from dementia_kit.multilayer.attributes import UNKNOWN

# People are counted a tile at a time, so that one tile of every rule stays in the cache.
TILE_WORDS = 16
TILE = 64 * TILE_WORDS
ONE = np.uint64(1)


def _popcount(_context: Any, word: Any) -> Any:
    return int64(word), lambda _context, builder, _signature, args: builder.ctpop(args[0])


popcount: Any = intrinsic(_popcount)


@kernel
def mark_below(codes: np.ndarray, starts: np.ndarray, below: np.ndarray) -> None:
    """Fill `below[starts[a] + c]` with the people whose code for attribute a is less than c.

    The people in any range of codes are then one XOR away, and unknown values are in no range.
    """
    for person in range(codes.shape[0]):
        bit = ONE << np.uint64(person & 63)
        for attribute in range(codes.shape[1]):
            code = codes[person, attribute]
            if code != UNKNOWN:
                below[starts[attribute] + code + 1, person >> 6] |= bit
    for attribute in range(codes.shape[1]):
        for row in range(starts[attribute] + 1, starts[attribute + 1]):
            for word in range(below.shape[1]):
                below[row, word] |= below[row - 1, word]
