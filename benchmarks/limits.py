"""How near each kernel is to what one core can count or read, measured in the same run."""

import numpy as np
import pandas as pd

from benchmarks.timing import best_time
from dementia_kit.cohorts.adnimerge import ADNI_LAYERS
from dementia_kit.cohorts.simulated_adni import simulate_adni
from dementia_kit.compiling import kernel
from dementia_kit.multilayer.kernels.bitsets import TILE, TILE_WORDS, popcount
from dementia_kit.multilayer.layers import code_layers
from dementia_kit.multilayer.merging import merge_layers
from dementia_kit.multilayer.similarity import RuleLearner, count_shared_rules
from dementia_kit.stats.workers import Workers

N_PEOPLE = 9160


@kernel
def _count_bits(words: np.ndarray, n_passes: int) -> int:
    total = 0
    for mask in range(n_passes):
        for k in range(len(words)):
            total += popcount(words[k] & ~np.uint64(mask))
    return total


def read_rate(n_bytes: int) -> float:
    """Words a second, reading a block of this size from end to end."""
    words = np.ones(n_bytes // 8, np.uint64)
    return len(words) / best_time(lambda: np.bitwise_or.reduce(words), 5)


def run() -> pd.DataFrame:
    one_core = Workers(1, show_progress=False)
    learner = RuleLearner(50_000, None, "rules", 0)
    layers = code_layers(simulate_adni(7, n_people=N_PEOPLE).table, ADNI_LAYERS).values()
    codes = [layer.codes for layer in layers]
    rules = [learner.learn(layer, one_core) for layer in layers]
    counts, scales = count_shared_rules(rules, codes, one_core)

    growing = best_time(lambda: [learner.learn(layer, one_core) for layer in layers])
    counting = best_time(lambda: count_shared_rules(rules, codes, one_core))
    merging = best_time(lambda: merge_layers(counts, scales, one_core))
    popcount_rate = 2048 * 10**5 / best_time(lambda: _count_bits(np.ones(2048, np.uint64), 10**5))

    n_tests = sum(np.count_nonzero(layer.tests[:, :, 1]) for layer in rules)
    n_rules = sum(map(len, rules))
    rule_tiles = (counts.diagonal(axis1=1, axis2=2) * (np.arange(N_PEOPLE) // TILE + 1)).sum()
    dense = n_rules / 64 * N_PEOPLE**2 / 2
    cache_rate = read_rate(len(rules[0]) * TILE // 8)
    least = {
        "growing: two popcounts of a tile for each test kept": (
            growing,
            2 * n_tests * TILE_WORDS / popcount_rate,
        ),
        "counting: a popcount for every pair and 64 rules": (counting, dense / popcount_rate),
        "counting: reading each covering rule's bits": (
            counting,
            rule_tiles * TILE_WORDS / cache_rate,
        ),
        "merging: reading the counts once": (merging, counts.nbytes / 8 / read_rate(counts.nbytes)),
    }
    results = pd.DataFrame(least, index=["seconds", "seconds_at_limit"]).T
    results["ratio"] = results["seconds"] / results["seconds_at_limit"]
    return results.rename_axis("kernel and limit").reset_index()
