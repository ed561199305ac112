"""Counting, for every person in a tile at once, how many of some rules cover them.

Counters are kept a binary digit to a row of bits (the Harley-Seal method), so that one vector
instruction serves 256 people. Numba does not vectorise this well, so the adder is spelt in LLVM.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import int32, int64, void
from numba.extending import intrinsic

from dementia_kit.compiling import kernel, subroutine
from dementia_kit.multilayer.kernels.bitsets import ONE, TILE_WORDS

_DIGITS = 4
_GROUP = 2**_DIGITS
_RUN = _GROUP**2
_ALL_DIGITS = 20  # counts up to the limit on rules
_STRETCHES = 16
_INDEX = ir.IntType(64)
_BITS = ir.VectorType(ir.IntType(64), 4)
_VECTORS_PER_ROW = TILE_WORDS // _BITS.count


@kernel
def count_covering(
    tile: np.ndarray, lists: np.ndarray, lengths: np.ndarray, counts: np.ndarray, left: int
) -> None:
    """For each list of rules, fill a row of `counts` from the column `left`, a person each.

    The last row of `tile` must be empty. Lists take turns, a stretch at a time: if they are in
    order, that stretch of the tile is then read from the fast cache.
    """
    digits = np.zeros((len(lengths), _ALL_DIGITS, TILE_WORDS), np.uint64)
    carries = np.zeros((_GROUP + 1, TILE_WORDS), np.uint64)
    picks = np.empty(_GROUP, np.int32)
    for stretch in range(_STRETCHES):
        for row in range(len(lengths)):
            n_runs = (lengths[row] + _RUN - 1) // _RUN
            for run in range(n_runs * stretch // _STRETCHES, n_runs * (stretch + 1) // _STRETCHES):
                _add_run(tile, lists[row, run * _RUN : lengths[row]], digits[row], carries, picks)
    for row in range(len(lengths)):
        for word in range(TILE_WORDS):
            people = counts[row, left + 64 * word : left + 64 * word + 64]
            for lane in range(len(people)):
                people[lane] = 0
            for digit in range(_ALL_DIGITS):
                bits = digits[row, digit, word]
                for lane in range(len(people) if bits else 0):
                    people[lane] += ((bits >> np.uint64(lane)) & ONE) << np.uint64(digit)


@subroutine
def _add_run(
    tile: np.ndarray, rules: np.ndarray, digits: np.ndarray, carries: np.ndarray, picks: np.ndarray
) -> None:
    """Add the first 256 rules: 16 groups, then their 16 carries, then the carry of those."""
    for group in range(_GROUP):
        first = group * _GROUP
        if first + _GROUP <= len(rules):
            _add_group(tile, rules, first, digits, carries, group)
            continue
        for k in range(_GROUP):
            picks[k] = rules[first + k] if first + k < len(rules) else len(tile) - 1
        _add_group(tile, picks, 0, digits, carries, group)
    for k in range(_GROUP):
        picks[k] = k
    _add_group(carries, picks, 0, digits[_DIGITS:], carries, _GROUP)
    for digit in range(2 * _DIGITS, _ALL_DIGITS):
        for word in range(TILE_WORDS):
            old, carry = digits[digit, word], carries[_GROUP, word]
            digits[digit, word], carries[_GROUP, word] = old ^ carry, old & carry


def _adder(_: Any, tile: Any, rules: Any, first: Any, digits: Any, carries: Any, row: Any) -> Any:
    """Add the 16 rows `tile[rules[first:]]` to `digits`, and put the overflow in `carries[row]`."""
    if rules.dtype != int32 or tile.layout != "C" or rules.layout != "C":
        return None

    def write(context: Any, builder: Any, signature: Any, values: Any) -> None:
        tile, rules, first, digits, carries, row = (
            context.make_array(kind)(context, builder, value).data
            if hasattr(kind, "layout")
            else context.cast(builder, value, kind, int64)
            for kind, value in zip(signature.args, values, strict=True)
        )

        def at(rows: Any, row: Any, vector: int) -> Any:
            start = builder.gep(rows, [builder.mul(row, _INDEX(TILE_WORDS))])
            return builder.gep(builder.bitcast(start, _BITS.as_pointer()), [_INDEX(vector)])

        picks = [builder.gep(rules, [builder.add(first, _INDEX(k))]) for k in range(_GROUP)]
        picks = [builder.sext(builder.load(pick), _INDEX) for pick in picks]
        for vector in range(_VECTORS_PER_ROW):
            terms = [builder.load(at(tile, pick, vector), align=8) for pick in picks]
            for digit in range(_DIGITS):
                total = builder.load(at(digits, _INDEX(digit), vector), align=8)
                pairs, terms = zip(terms[::2], terms[1::2], strict=True), []
                for a, b in pairs:
                    odd = builder.xor(a, b)
                    terms.append(builder.or_(builder.and_(a, b), builder.and_(odd, total)))
                    total = builder.xor(odd, total)
                builder.store(total, at(digits, _INDEX(digit), vector), align=8)
            builder.store(terms[0], at(carries, row, vector), align=8)

    return void(tile, rules, first, digits, carries, row), write


_add_group: Any = intrinsic(_adder)
