"""Cox's model with Efron's handling of ties, from running sums over people sorted by time."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, stats

from dementia_kit.compiling import kernel
from dementia_kit.outcomes.terms import CannotAnswer

_MOST_STEPS = 60


@dataclass(frozen=True)
class _Point:
    """The partial likelihood at one set of coefficients."""

    log_likelihood: float
    risk: np.ndarray  # a person
    total: np.ndarray  # an event: the risk of all who could have had it
    mean: np.ndarray  # an event: their terms' mean


class Cox:
    def __init__(self, time: np.ndarray, had_event: np.ndarray, terms: np.ndarray) -> None:
        order = np.lexsort((had_event, -time))  # latest first, so that risk sets only grow
        self._scale = np.where(np.ptp(terms, axis=0) > 0, terms.std(axis=0), 1)
        self._x = (terms[order] - terms.mean(axis=0)) / self._scale
        self._events = np.flatnonzero(had_event[order])
        before = -time[order]
        when = before[self._events]
        self._last_at_risk = np.searchsorted(before, when, "right") - 1
        self._first_event = np.searchsorted(when, before)  # that each person was at risk of
        self._tie_start = np.searchsorted(when, when)
        self._tie_end = np.searchsorted(when, when, "right")
        self._gone = (np.arange(len(when)) - self._tie_start) / (self._tie_end - self._tie_start)

    def fit(self, ridge: float = 0, start: np.ndarray | None = None) -> "Cox":
        """Newton's method. A `ridge` on the standardised terms keeps a forecast finite."""
        beta = np.zeros(self._x.shape[1]) if start is None else start * self._scale
        point = self._at(beta)
        for _ in range(_MOST_STEPS):
            score = (self._x[self._events] - point.mean).sum(axis=0) - ridge * beta
            information = self._information(point, 1.0) + ridge * np.eye(len(beta))
            try:
                inverse = linalg.cho_solve(linalg.cho_factor(information), np.eye(len(beta)))
            except ValueError:
                break
            step = inverse @ score
            if step @ score < 1e-10:
                self.coefficients, self._point = beta / self._scale, point
                self.covariance = inverse / np.outer(self._scale, self._scale)
                return self
            floor = point.log_likelihood - ridge * (beta @ beta) / 2 - 1e-6
            for _ in range(_MOST_STEPS):
                point, step = self._at(trial := beta + step), step / 2
                if point.log_likelihood - ridge * (trial @ trial) / 2 >= floor:
                    break
            beta = trial
        raise CannotAnswer("The Cox model could not be fitted: the events are too few for it.")

    def proportional(self, sets: list[list[int]]) -> list[float]:
        """For each set of terms, the p-value against an effect that drifts with time.

        This is Grambsch and Therneau's score test, on the Kaplan-Meier scale of time.
        """
        at_risk = self._last_at_risk + 1 - (np.arange(len(self._events)) - self._tie_start)
        survival = np.append(np.cumprod((1 - 1 / at_risk)[::-1])[::-1], 1)[self._tie_end]
        clock = survival - survival.mean()
        score = clock @ (self._x[self._events] - self._point.mean)
        plain, shared, own = (self._information(self._point, clock**k) for k in range(3))
        variance = own - shared @ np.linalg.pinv(plain) @ shared
        chi2 = [score[s] @ np.linalg.pinv(variance[np.ix_(s, s)]) @ score[s] for s in sets]
        return list(stats.chi2.sf(chi2, [len(s) for s in sets]))

    def _at(self, beta: np.ndarray) -> _Point:
        linear = self._x @ beta
        linear = (linear - linear.max()).clip(-300)
        risk = np.exp(linear)
        total = self._over_risk_sets(risk[:, None])
        mean = self._over_risk_sets(risk[:, None] * self._x) / total
        return _Point(linear[self._events].sum() - np.log(total).sum(), risk, total[:, 0], mean)

    def _over_risk_sets(self, values: np.ndarray) -> np.ndarray:
        tied = self._over_ties(values[self._events])
        return values.cumsum(axis=0)[self._last_at_risk] - self._gone[:, None] * tied

    def _over_ties(self, values: np.ndarray) -> np.ndarray:
        starts, which = np.unique(self._tie_start, return_inverse=True)
        return np.add.reduceat(values, starts)[which]

    def _information(self, point: _Point, weight: np.ndarray | float) -> np.ndarray:
        """Σ over events of weight × the covariance of the terms among those at risk."""
        share = weight / point.total
        exposure = np.append(share[::-1].cumsum()[::-1], 0)[self._first_event]
        exposure[self._events] -= self._over_ties(share * self._gone)
        squares = (self._x.T * (point.risk * exposure)) @ self._x
        return squares - (point.mean.T * weight) @ point.mean


def concordance(time: np.ndarray, had_event: np.ndarray, risk: np.ndarray) -> float:
    """Harrell's C: of the pairs whose order is known, the share that `risk` puts in order."""
    order = np.lexsort((had_event, -time))
    rank = np.unique(risk, return_inverse=True)[1]
    return float(_concordance(time[order], had_event[order], rank[order] + 1))


@kernel
def _concordance(time: np.ndarray, had_event: np.ndarray, rank: np.ndarray) -> float:
    outlasted = np.zeros(len(rank) + 1)  # a Fenwick tree of ranks
    n_counted, in_order, pairs = 0, 0.0, 0.0
    for i in np.flatnonzero(had_event):
        while time[n_counted] > time[i] or not had_event[n_counted]:
            node = rank[n_counted]
            while node < len(outlasted):
                outlasted[node] += 1
                node += node & -node
            n_counted += 1
        pairs += n_counted
        for node in (rank[i] - 1, rank[i]):  # a tie in risk counts half
            while node > 0:
                in_order += outlasted[node] / 2
                node -= node & -node
    return in_order / pairs
