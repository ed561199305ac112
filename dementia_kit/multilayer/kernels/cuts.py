"""Where a numeric column is cut into bins."""

import numpy as np

from dementia_kit.compiling import kernel, subroutine

N_BINS = 32
FEWEST_IN_BIN = 5


@kernel
def find_cuts(ordered: np.ndarray) -> np.ndarray:
    """Between neighbouring sorted values: all of them if they are few, else at the quantiles.

    Cuts are saved, so each bin holds several people and each cut is a round number in its gap.
    Where that would leave no cut, the most even one is made.
    """
    n, n_gaps, evenest = len(ordered), 0, 0
    for below in range(1, n):
        if ordered[below - 1] < ordered[below]:
            n_gaps += 1
            evenest = below if abs(2 * below - n) < abs(2 * evenest - n) else evenest
    cuts, n_cuts, last, passed, seen = np.empty(N_BINS), 0, 0, 0, 0
    for below in range(1, n):
        if ordered[below - 1] < ordered[below]:
            seen += 1
            quantile = N_BINS - 1 if seen == n_gaps else below * N_BINS // n
            is_due, passed = n_gaps < N_BINS or quantile > passed, quantile
            if is_due and last + FEWEST_IN_BIN <= below <= n - FEWEST_IN_BIN:
                cuts[n_cuts] = _round_between(ordered[below - 1], ordered[below])
                n_cuts, last = n_cuts + 1, below
    if n_gaps and not n_cuts:
        cuts[0], n_cuts = _round_between(ordered[evenest - 1], ordered[evenest]), 1
    return cuts[:n_cuts]


@subroutine
def _round_between(low: float, high: float) -> float:
    """The midpoint, rounded to a power of ten that keeps it in the middle half of the gap."""
    middle, digits = low / 2 + high / 2, -np.floor(np.log10(high / 2 - low / 2) + 1e-9)
    power = 10.0 ** abs(digits)
    cut = np.rint(middle * power) / power if digits > 0 else np.rint(middle / power) * power
    return cut + 0.0 if low <= cut < high else low
