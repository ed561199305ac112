"""Kernels on people: how likely each state is for each person, and what their gaps may hold.

`values` has a row a person, with 0 in each gap. `pulls` is the noise's precision times the states'
means, and `weights` has a row a state. A gap is integrated out exactly, at a cost that grows
only with that person's gaps.
"""

import numpy as np

from dementia_kit.compiling import kernel, subroutine

_LEAST_LOG = -50.0  # a state this much less likely than the best one adds nothing to a sum
_LOG_2PI = np.log(2 * np.pi)


@kernel
def weigh(
    weights: np.ndarray,
    bases: np.ndarray,
    values: np.ndarray,
    is_gap: np.ndarray,
    precision: np.ndarray,
    pulls: np.ndarray,
) -> np.ndarray:
    """Turn `weights` from `pulls.T @ values.T` into each state's probability, in place.

    `bases` is each state's log density at zero, plus its log prior. Returns each person's
    log-likelihood, but for the term -½ xᵀ precision x.
    """
    gaps, spread, guesses, residuals = _room(pulls)
    n_states, n_people = weights.shape
    logs, totals, bests = np.zeros(n_people), np.zeros(n_people), np.full(n_people, -np.inf)
    for person in range(n_people):
        n_gaps = _find_gaps(is_gap[person], gaps)
        if not n_gaps:
            continue
        logs[person] = (n_gaps * _LOG_2PI - _invert(precision, gaps[:n_gaps], spread)) / 2
        _guess(values[person], gaps[:n_gaps], precision, pulls, spread, residuals, guesses)
        for gap in range(n_gaps):
            for state in range(n_states):
                weights[state, person] += residuals[gap, state] * guesses[gap, state] / 2
    for state in range(n_states):
        row, base = weights[state], bases[state]
        for person in range(n_people):
            bests[person] = max(bests[person], row[person] + base)
    for state in range(n_states):
        row, base = weights[state], bases[state]
        for person in range(n_people):
            row[person] = _exp(max(row[person] + base - bests[person], _LEAST_LOG))
            totals[person] += row[person]
    for person in range(n_people):
        logs[person] += bests[person] + np.log(totals[person])
        totals[person] = 1 / totals[person]
    for state in range(n_states):
        row = weights[state]
        for person in range(n_people):
            row[person] *= totals[person]
    return logs


@subroutine
def _exp(power: float) -> float:
    """exp(x / 256) ** 256, to 12 digits. Unlike the library's, it runs on many values at once."""
    x = power / 256
    y = 1 / 720 + x * (1 / 5040 + x * (1 / 40320 + x * (1 / 362880)))
    y = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * y)))))
    return (((y**2) ** 4) ** 4) ** 8


@kernel
def tally_gaps(
    weights: np.ndarray,
    values: np.ndarray,
    is_gap: np.ndarray,
    precision: np.ndarray,
    pulls: np.ndarray,
    sums: np.ndarray,
    products: np.ndarray,
) -> None:
    """Add what the gaps are expected to hold to each state's `sums`, and to the `products`."""
    gaps, spread, guesses, residuals = _room(pulls)
    for person in range(len(values)):
        n_gaps = _find_gaps(is_gap[person], gaps)
        if n_gaps:
            _invert(precision, gaps[:n_gaps], spread)
            _guess(values[person], gaps[:n_gaps], precision, pulls, spread, residuals, guesses)
        for gap in range(n_gaps):
            marker, mean = gaps[gap], 0.0
            for state in range(sums.shape[1]):
                sums[marker, state] += weights[state, person] * guesses[gap, state]
                mean += weights[state, person] * guesses[gap, state]
            for other in range(len(products)):
                products[marker, other] += mean * values[person, other]
                products[other, marker] += mean * values[person, other]
            for second in range(n_gaps):
                product = spread[gap, second]
                for state in range(sums.shape[1]):
                    product += weights[state, person] * guesses[gap, state] * guesses[second, state]
                products[marker, gaps[second]] += product


@kernel
def draw_states(
    weights: np.ndarray,
    values: np.ndarray,
    is_gap: np.ndarray,
    precision: np.ndarray,
    pulls: np.ndarray,
    uniforms: np.ndarray,
    noise: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Draw each person's state and gaps. Returns each state's count of people, and their sums.

    `noise` has a row for each person with gaps, and its covariance is `precision`.
    """
    gaps, spread, guesses, residuals = _room(pulls)
    counts, sums, n_used = np.zeros(pulls.shape[1]), np.zeros_like(pulls), 0
    for person in range(len(values)):
        state, passed = 0, weights[0, person]
        while passed < uniforms[person] and state < len(counts) - 1:
            state += 1
            passed += weights[state, person]
        counts[state] += 1
        for marker in range(len(sums)):
            sums[marker, state] += values[person, marker]
        n_gaps = _find_gaps(is_gap[person], gaps)
        if n_gaps:
            _invert(precision, gaps[:n_gaps], spread)
            _guess(values[person], gaps[:n_gaps], precision, pulls, spread, residuals, guesses)
            for gap in range(n_gaps):
                sums[gaps[gap], state] += guesses[gap, state]
                for second in range(n_gaps):
                    sums[gaps[gap], state] += spread[gap, second] * noise[n_used, gaps[second]]
            n_used += 1
    return counts, sums


@subroutine
def _room(pulls: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    n = len(pulls)
    return np.empty(n, np.int64), np.empty((n, n)), np.empty_like(pulls), np.empty_like(pulls)


@subroutine
def _find_gaps(is_gap: np.ndarray, gaps: np.ndarray) -> int:
    n_gaps = 0
    for marker in range(len(is_gap)):
        if is_gap[marker]:
            gaps[n_gaps] = marker
            n_gaps += 1
    return n_gaps


@subroutine
def _invert(precision: np.ndarray, gaps: np.ndarray, spread: np.ndarray) -> float:
    """Fill `spread` with the gaps' covariance, given the rest. Returns its inverse's log det."""
    n, log_det = len(gaps), 0.0
    for row in range(n):
        for column in range(n):
            spread[row, column] = precision[gaps[row], gaps[column]]
    for step in range(n):  # Gauss-Jordan, which needs no pivoting on a positive definite matrix
        pivot, spread[step, step] = spread[step, step], 1.0
        log_det += np.log(pivot)
        for column in range(n):
            spread[step, column] /= pivot
        for row in range(n):
            if row != step:
                factor, spread[row, step] = spread[row, step], 0.0
                for column in range(n):
                    spread[row, column] -= factor * spread[step, column]
    return log_det


@subroutine
def _guess(
    values: np.ndarray,
    gaps: np.ndarray,
    precision: np.ndarray,
    pulls: np.ndarray,
    spread: np.ndarray,
    residuals: np.ndarray,
    guesses: np.ndarray,
) -> None:
    """Fill `guesses` with each gap's mean in each state, given the person's other values."""
    for gap in range(len(gaps)):
        own = 0.0
        for marker in range(len(values)):
            own += precision[gaps[gap], marker] * values[marker]
        for state in range(pulls.shape[1]):
            residuals[gap, state] = pulls[gaps[gap], state] - own
            guesses[gap, state] = 0.0
    for gap in range(len(gaps)):
        for second in range(len(gaps)):
            factor = spread[gap, second]
            if factor:
                for state in range(pulls.shape[1]):
                    guesses[gap, state] += factor * residuals[second, state]
