"""Kernels on orders of events: the course that an order implies, and moves to better orders.

An order lists marker numbers, and a marker's nth entry is its nth threshold. A *state* is a
subtype and a stage. Tables of states have a row for each marker, and subtypes side by side.
"""

from typing import NamedTuple

import numpy as np

from dementia_kit.compiling import kernel, subroutine


class Shape(NamedTuple):
    """A marker's course is a broken line from its floor, through its thresholds, to its ceiling."""

    thresholds: np.ndarray
    floors: np.ndarray
    ceilings: np.ndarray
    reach: float  # the most stages from floor to first event, and from last event to ceiling
    offset: float  # stage k lies this far past the kth event


@kernel
def courses(orders: np.ndarray, shape: Shape) -> np.ndarray:
    """Each marker's mean in each state."""
    n_subtypes, n_events = orders.shape
    means = np.empty((len(shape.floors), n_subtypes, n_events + 1))
    for marker in range(len(means)):
        for subtype in range(n_subtypes):
            _trace(orders[subtype], marker, shape, means[marker, subtype])
    return means.reshape(len(means), -1)


@subroutine
def _trace(order: np.ndarray, marker: int, shape: Shape, course: np.ndarray) -> None:
    start, level, n_reached, stage = 0.0, shape.floors[marker], 0, 0
    for position in range(1, len(course) + 1):
        if position == len(course):
            end, target = min(position, start + shape.reach), shape.ceilings[marker]
        elif order[position - 1] == marker:
            end, target = position, shape.thresholds[n_reached]
            if n_reached == 0:
                start = max(0.0, position - shape.reach)
            n_reached += 1
        else:
            continue
        slope = (target - level) / (end - start)
        while stage < position:
            course[stage] = level + slope * (min(max(stage + shape.offset, start), end) - start)
            stage += 1
        start, level = end, target


@kernel
def swap_neighbours(
    orders: np.ndarray,
    shape: Shape,
    precision: np.ndarray,
    counts: np.ndarray,
    slopes: np.ndarray,
    hurdles: np.ndarray,
) -> None:
    """In rounds, swap each pair of neighbouring events if the gain clears its hurdle. In place.

    The gain is in the log-likelihood of people whose states are known. It needs only the `counts`
    of people in each state and its own `slopes` against each mean, so the cohort's size does not
    matter. Hurdles of zero climb, and logistic ones draw from the posterior.
    """
    n_subtypes, n_events = orders.shape
    n_stages, means = n_events + 1, courses(orders, shape)
    new_a, new_b = np.empty(n_stages), np.empty(n_stages)
    for subtype in range(n_subtypes):
        order, first = orders[subtype], subtype * n_stages
        for lap in range(len(hurdles)):
            n_swaps = 0
            for turn in range(n_events - 1):
                at = turn if lap % 2 else n_events - 2 - turn
                a, b = order[at], order[at + 1]
                if a == b:
                    continue
                order[at], order[at + 1] = b, a
                _trace(order, a, shape, new_a)
                _trace(order, b, shape, new_b)
                gain = 0.0
                for stage in range(n_stages):
                    state = first + stage
                    da, db = new_a[stage] - means[a, state], new_b[stage] - means[b, state]
                    bend = (precision[a, a] * da**2 + precision[b, b] * db**2) / 2
                    bend += precision[a, b] * da * db
                    gain += da * slopes[a, state] + db * slopes[b, state] - counts[state] * bend
                if gain > hurdles[lap, subtype, at]:
                    _move(a, new_a, first, means, precision, counts, slopes)
                    _move(b, new_b, first, means, precision, counts, slopes)
                    n_swaps += 1
                else:
                    order[at], order[at + 1] = a, b
            if n_swaps == 0 and not hurdles[lap, subtype].any():
                break


@subroutine
def _move(
    marker: int,
    course: np.ndarray,
    first: int,
    means: np.ndarray,
    precision: np.ndarray,
    counts: np.ndarray,
    slopes: np.ndarray,
) -> None:
    for stage in range(len(course)):
        state = first + stage
        change = counts[state] * (course[stage] - means[marker, state])
        if change:
            for other in range(len(slopes)):
                slopes[other, state] -= precision[marker, other] * change
        means[marker, state] = course[stage]
