"""Whether a group differs from other people in severity alone.

Along one route of disease every attribute only worsens, however bent its course. So on every
attribute a stage lies between the people who are a little milder and those who are a little worse.
A subtype does not: it is spared something that milder people have, or has what worse ones lack.
"""

import numpy as np

from dementia_kit.multilayer.prediction import MIN_CLUSTER

_MOST_STRAY = 1.0  # how far a stage may lie outside its neighbours, in standard deviations
_STANDARD_ERRORS = 2  # are forgiven on each attribute
_FEWEST_NEIGHBOURS = 15
_LEAST_VARIANCE = 0.05  # or an attribute on which both are at a floor would decide
_OPPOSED = 0.75
_QUIET_SHARE = 1 / 3  # of the main axis
_MOST_OF_END = 0.6
_LEAST_RANGE = 0.6  # of the other people's


def is_stage(points: np.ndarray, severity: np.ndarray, group: np.ndarray, is_apart: bool) -> bool:
    if min(group.sum(), (~group).sum()) < MIN_CLUSTER:
        return False
    neighbours = _neighbours(severity, group)
    if _stray(points * np.sign(severity @ points), group, neighbours) >= _MOST_STRAY:
        return False
    # A group beyond a valley may itself have drawn the main axis towards it, and so lie at its end.
    if is_apart and len(neighbours) < 2:
        return _agreement(points, group) >= _OPPOSED and not _runs_beside(points, severity, group)
    return True


def _neighbours(severity: np.ndarray, group: np.ndarray) -> dict[int, np.ndarray]:
    """The others who are next below (−1) and next above (1) the group's median severity."""
    others, size = np.flatnonzero(~group), group.sum()
    others = others[np.argsort(severity[others], kind="stable")]
    below, above = np.split(others, [severity[others].searchsorted(np.median(severity[group]))])
    # A few beyond the end of the cohort are there by the error in their severity.
    fewest = max(MIN_CLUSTER, min(size, len(others)) / 4)
    sides = {-1: below[::-1], 1: above}
    most = max(size, _FEWEST_NEIGHBOURS)
    return {side: rows[:most] for side, rows in sides.items() if len(rows) >= fewest}


def _stray(worsening: np.ndarray, group: np.ndarray, neighbours: dict[int, np.ndarray]) -> float:
    """The distance from the group's mean to the box between its neighbours' means."""
    members, outside = worsening[group], np.zeros(worsening.shape[1])
    for side, rows in neighbours.items():
        near = worsening[rows]
        spread = np.sqrt((members.var(axis=0) + near.var(axis=0)) / 2 + _LEAST_VARIANCE)
        beyond = side * (members.mean(axis=0) - near.mean(axis=0)) / spread
        error = np.sqrt(1 / len(members) + 1 / len(near))
        outside = np.maximum(outside, beyond - _STANDARD_ERRORS * error)
    return float(np.linalg.norm(outside))


def _runs_beside(points: np.ndarray, severity: np.ndarray, group: np.ndarray) -> bool:
    """Whether, on the attributes that set it apart least, the group is mild to severe like others.

    A subtype that only adds signs ends up at the far end of the main axis by those signs alone.
    """
    loadings, gap = severity @ points, points[group].mean(axis=0) - points[~group].mean(axis=0)
    loadings *= np.sign(loadings @ gap)
    quietest = np.argsort(gap * loadings / (loadings**2 + 1e-12))
    weight = np.cumsum(loadings[quietest] ** 2)
    quiet = quietest[: weight.searchsorted(_QUIET_SHARE * weight[-1]) + 1]
    rough = points[:, quiet] @ loadings[quiet]
    at_end = group[np.argsort(-rough)[: max(MIN_CLUSTER, min(group.sum(), (~group).sum()) // 2)]]
    return at_end.mean() < _MOST_OF_END and rough[group].std() > _LEAST_RANGE * rough[~group].std()


def _agreement(points: np.ndarray, group: np.ndarray) -> float:
    """The variance on each side of the gap and along it, over that of unrelated attributes.

    Two opposite subtypes can themselves be the main axis. Attributes that change together across
    their gap then oppose each other within each side, where severity rules, and this is under 1.
    """
    inside, outside = points[group].mean(axis=0), points[~group].mean(axis=0)
    residuals, gap = points - np.where(group[:, None], inside, outside), inside - outside
    return float((residuals @ gap).var() / (residuals.var(axis=0) @ gap**2 + 1e-12))
