"""Growing random rules that tell real people from shuffled ones.

A rule starts from one person and gains random tests that this person passes, until it covers about
the wanted share of people. It is kept if it covers more real rows than shuffled ones. Choosing each
test for its purity instead would aim nearly every rule at the cohort's main axis of severity.
"""

from collections.abc import Sequence

import numpy as np

from dementia_kit.compiling import kernel, subroutine
from dementia_kit.multilayer.attributes import UNKNOWN, Attribute
from dementia_kit.multilayer.kernels.bitsets import TILE, TILE_WORDS, popcount
from dementia_kit.multilayer.rules import MAX_TESTS, Rules, boundary_starts, people_below
from dementia_kit.stats.workers import Workers

_BATCH = 4 * TILE  # rules that share one sample of people and one shuffle
_CANDIDATES = 2  # tests drawn at each step, of which the narrower is taken
_PATIENCE = 8  # fruitless steps before a rule is left as it is
_TRIES = 8  # rules grown from one person before another takes the turn
_TURNS = 4  # people tried before the rule is given up


def grow_rules(
    attributes: Sequence[Attribute],
    codes: np.ndarray,
    n_rules: int,
    width: float,
    seed: int,
    workers: Workers,
) -> Rules:
    """`n_rules` rules, or fewer where hardly any beats chance."""
    starts = boundary_starts(attributes)
    is_nominal = np.array([attribute.is_nominal for attribute in attributes])
    queue = codes[np.random.default_rng(seed).permutation(len(codes))]
    n_sampled = min(len(codes), TILE)
    fewest, enough = coverage_range(width, n_sampled)
    tests = np.zeros((n_rules, MAX_TESTS, 2), np.int32)

    def grow_batch(batch: int) -> None:
        rng = np.random.default_rng([seed, batch, 1])
        sample = queue.take(np.arange(n_sampled) + batch * TILE, axis=0, mode="wrap")
        real = people_below(sample, starts)
        shuffled = people_below(rng.permuted(sample, axis=0), starts)
        stream = rng.integers(2**64, size=1, dtype=np.uint64)
        wanted = tests[batch * _BATCH : (batch + 1) * _BATCH]
        _grow(sample, starts, is_nominal, real, shuffled, fewest, enough, stream, wanted)

    workers.map("Growing rules", grow_batch, range(-(-n_rules // _BATCH)))
    is_found = tests[:, 0, 1] > 0
    return Rules(attributes, tests if is_found.all() else tests[is_found])


def coverage_range(width: float, n_people: int) -> tuple[int, int]:
    """The fewest people that a rule may cover, and the number at which it stops growing."""
    fewest = max(2, round(width * n_people * 2 / 3))
    return fewest, 2 * fewest


@kernel
def _grow(
    codes: np.ndarray,
    starts: np.ndarray,
    is_nominal: np.ndarray,
    real: np.ndarray,
    shuffled: np.ndarray,
    fewest: int,
    enough: int,
    stream: np.ndarray,
    tests: np.ndarray,
) -> None:
    n_people, n_attributes = codes.shape
    state = stream[0]
    covered = np.empty(TILE_WORDS, np.uint64)
    for rule in range(len(tests)):
        floor, was_stuck = fewest, False
        for attempt in range(_TRIES * _TURNS):
            person = (rule + attempt // _TRIES * 101) % n_people
            for word in range(TILE_WORDS):
                covered[word] = ~np.uint64(0)
            n_real, n_tests, n_fruitless = n_people, 0, 0
            while n_tests < MAX_TESTS and n_fruitless < _PATIENCE:
                best_low = best_high = np.uint64(0)
                for _ in range(_CANDIDATES):
                    state, bits = _next_random(state)
                    attribute = _pick(bits, 0, n_attributes)
                    code, start = np.int64(codes[person, attribute]), starts[attribute]
                    n_codes = starts[attribute + 1] - start - 1
                    if code == UNKNOWN or n_codes < 2:
                        continue
                    first, end = _draw_test(bits, code, n_codes, is_nominal[attribute])
                    low, high = np.uint64(start + first), np.uint64(start + end)
                    n_left = 0
                    for word in range(TILE_WORDS):
                        n_left += popcount(covered[word] & (real[low, word] ^ real[high, word]))
                    if floor <= n_left < n_real + (was_stuck and n_tests == 1):
                        best_low, best_high, n_real = low, high, n_left
                if best_high == 0:
                    n_fruitless += 1
                    continue
                for word in range(TILE_WORDS):
                    covered[word] &= real[best_low, word] ^ real[best_high, word]
                tests[rule, n_tests, 0], tests[rule, n_tests, 1] = best_low, best_high
                n_tests += 1
                # Shuffling keeps each column's values, so one test alone never beats chance.
                if n_tests > 1 and n_real <= enough:
                    break
            for word in range(TILE_WORDS):
                covered[word] = ~np.uint64(0)
            for test in range(n_tests):
                low, high = np.uint64(tests[rule, test, 0]), np.uint64(tests[rule, test, 1])
                for word in range(TILE_WORDS):
                    covered[word] &= shuffled[low, word] ^ shuffled[high, word]
            n_shuffled = 0
            for word in range(TILE_WORDS):
                n_shuffled += popcount(covered[word])
            if n_real > n_shuffled:
                break
            for test in range(n_tests):
                tests[rule, test, 0] = tests[rule, test, 1] = 0
            # A second test leaves too few if labels are rare, and everyone if columns agree fully.
            if n_tests < 2:
                floor, was_stuck = max(2, floor // 2), True


@subroutine
def _draw_test(bits: np.uint64, code: int, n_codes: int, is_nominal: bool) -> tuple[int, int]:
    """A range of codes that holds `code`. A high value mostly gets "at least", a low "at most"."""
    if is_nominal:
        return code, code + 1
    if _pick(bits, 1, n_codes - 1) < code:
        return code - _pick(bits, 2, code), n_codes
    return 0, code + 1 + _pick(bits, 2, n_codes - 1 - code)


@subroutine
def _pick(bits: np.uint64, third: int, n: int) -> np.int64:
    """A whole number below n, from one third of a random word."""
    return (np.int64(bits >> np.uint64(21 * third)) & (2**21 - 1)) * n >> 21


@subroutine
def _next_random(state: np.uint64) -> tuple[np.uint64, np.uint64]:
    """SplitMix64 (Steele, Lea and Flood 2014), whose state can stay in a register."""
    state += np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, bits ^ (bits >> np.uint64(31))
