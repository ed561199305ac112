from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dementia_kit import InputError, crv, merge_clusters
from dementia_kit.multilayer.kernels import merge_search
from dementia_kit.multilayer.merging import labels_after

# Gamberger et al. 2016, Table 1.
TABLE_1 = (
    np.array(
        [
            [72, 5, 51, 48, 0, 19],
            [5, 140, 11, 4, 118, 20],
            [51, 11, 87, 62, 6, 9],
            [48, 4, 62, 91, 12, 7],
            [0, 118, 6, 12, 125, 18],
            [19, 20, 9, 7, 18, 55],
        ]
    )
    / 140
)


def slow_merges(ests):
    """The definition: every pair's DIFF from the rows' variances inside and outside."""
    n = len(ests[0])
    known = {}

    def variability(cluster):
        if cluster not in known:
            outside = [j for j in range(n) if j not in cluster]
            known[cluster] = sum(
                len(side) * np.stack(ests)[:, cluster][:, :, side].var(axis=2).sum(axis=1)
                for side in (list(cluster), outside)
                if side
            )
        return known[cluster]

    clusters, merges = [(i,) for i in range(n)], []
    while len(clusters) > 1:
        diffs = {
            (a, b): (variability(a) + variability(b) - variability(tuple(sorted(a + b)))).min()
            for a, b in combinations(sorted(clusters), 2)
        }
        top = max(diffs.values())
        if top <= 1e-11:
            break
        a, b = next(pair for pair, diff in diffs.items() if diff >= top - 1e-11)
        clusters = [c for c in clusters if c not in (a, b)] + [tuple(sorted(a + b))]
        merges.append((a[0], b[0], len(a + b), top))
    return np.reshape(merges, (-1, 4))


def random_est(kind, points, rng):
    n = len(points)
    if kind == "noise":
        est = rng.random((n, n))
        est = est + est.T
    elif kind == "tied":
        covers = (points[:, None] // 0.25 + rng.integers(0, 2, (n, 3))) % 3 == 0
        est = covers @ covers.T.astype(float)
    else:
        moved = points + rng.normal(0, 0.05, n)
        est = np.exp(-(((moved[:, None] - moved) / rng.uniform(0.03, 0.5)) ** 2))
        est *= np.outer(*[rng.uniform(0.6, 1, n)] * 2)
    return est / max(est.max(), 1)


def test_the_papers_worked_example():
    assert crv(TABLE_1, [1]) == pytest.approx(0.484, abs=5e-4)
    assert crv(TABLE_1, [4]) == pytest.approx(0.494, abs=5e-4)
    assert crv(TABLE_1, [1, 4]) == pytest.approx(0.030, abs=1.5e-3)
    result = merge_clusters([TABLE_1])
    assert result.merges.iloc[0].tolist() == pytest.approx([1, 4, 2, 0.948], abs=1e-3)
    assert result.labels.tolist() == [0, 1, 0, 0, 1, -1]
    assert labels_after(result.merges[:1], 6).tolist() == [-1, 0, -1, -1, 0, -1]


@pytest.mark.parametrize("kind", ["noise", "tied", "smooth"])
@given(n=st.integers(1, 32), n_layers=st.integers(1, 3), seed=st.integers(0, 10**6))
def test_merges_are_those_of_the_definition(kind, n, n_layers, seed):
    rng = np.random.default_rng(seed)
    points = np.sort(rng.random(n))
    ests = [random_est(kind, points, rng) for _ in range(n_layers)]
    np.testing.assert_allclose(merge_clusters(ests).merges, slow_merges(ests), atol=1e-9)


@pytest.mark.parametrize("n_slots", [1, 64])
def test_merges_stay_exact_when_clusters_grow_and_sums_are_evicted(n_slots, monkeypatch):
    monkeypatch.setattr(merge_search, "_N_SLOTS", n_slots)
    rng = np.random.default_rng(1)
    points = rng.random(110)
    ests = [random_est("smooth", points, rng) for _ in range(2)]
    np.testing.assert_allclose(merge_clusters(ests).merges, slow_merges(ests), atol=1e-9)


@pytest.mark.parametrize(
    "ests",
    [[], TABLE_1, [TABLE_1[:5]], [TABLE_1, np.eye(3)], [np.triu(TABLE_1)], [TABLE_1 * np.nan]],
)
def test_what_is_not_a_list_of_ests_is_refused(ests):
    with pytest.raises(InputError, match="EST"):
        merge_clusters(ests)


@pytest.mark.parametrize("members", [[], [6], [-1], [0.5]])
def test_members_must_be_row_positions(members):
    with pytest.raises(InputError, match="row positions"):
        crv(TABLE_1, members)
