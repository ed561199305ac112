"""Finding the best merge at every step, exactly, without scoring every pair.

Write w for an EST with each row centred, and S_i(C) for the sum of row i over cluster C. Then
DIFF(A, B) = G(A ∪ B) − G(A) − G(B), where G(C) = weight(|C|) Q(C), weight(m) = N / (m (N − m)),
and Q(C) is the sum of S_i(C)² over the members of C.

Each cluster, named by its first row, remembers its best partner among the older clusters. When that
partner is merged away, the remembered DIFF is still an upper bound, and is redone only if it comes
top. Partners are screened with a bound that costs O(N) for all of them, and few need more.
"""

from typing import NamedTuple

import numpy as np

from dementia_kit.compiling import kernel, subroutine

# DIFFs closer than this count as equal, so that rounding decides neither a tie nor the stop.
TOLERANCE = 1e-11
_SLACK = 1e-12  # keeps a bound above the truth in spite of rounding
_NOBODY = -1
_N_SLOTS = 64

# A slot keeps running sums for one of the largest clusters, C, at every row j:
_S = 0  # S_j(C)
_SQUARES = 1  # Σ w_ij² over the members i
_GUIDE = 2  # for members: a stand-in that stays nearly proportional to S_i(C)
_CROSS = 3  # Σ guide_i w_ij


class Search(NamedTuple):
    similarity: np.ndarray  # layer × N × N, symmetric
    scale: np.ndarray  # by layer: the factor that makes `similarity` the EST
    mean: np.ndarray  # layer × row
    own: np.ndarray  # layer × row: S_i of the row's own cluster
    q: np.ndarray  # layer × cluster
    weight: np.ndarray  # by size
    following: np.ndarray  # by row: the next member of its cluster
    size: np.ndarray  # by cluster; 0 once merged away
    born: np.ndarray  # by cluster: the step that last changed it
    partner: np.ndarray
    partner_born: np.ndarray
    diff: np.ndarray  # by cluster: DIFF with that partner
    slots: np.ndarray  # slot × layer × sum × row
    holder: np.ndarray  # by slot
    wasted: np.ndarray  # by slot: work lost to loose bounds since the guide was set
    has_twin: np.ndarray  # by row: equal to the row before it in every layer


def start_search(similarity: np.ndarray, scale: np.ndarray) -> Search:
    """Everyone alone, and every remembered DIFF out of date."""
    n_layers, n, _ = similarity.shape
    total_type = float if similarity.dtype.kind == "f" else np.uint64
    mean = similarity.sum(axis=2, dtype=total_type) * scale[:, None] / n
    diagonal = similarity.diagonal(axis1=1, axis2=2)
    own = np.ascontiguousarray(diagonal * scale[:, None] - mean)
    sizes = np.arange(1.0, n)
    has_twin = np.zeros(n, bool)
    for row in np.flatnonzero((diagonal[:, 1:] == diagonal[:, :-1]).all(axis=0)):
        has_twin[row + 1] = np.array_equal(similarity[:, row], similarity[:, row + 1])
    return Search(
        similarity=similarity,
        scale=scale,
        mean=mean,
        own=own,
        q=own**2,
        weight=np.concatenate([[0], n / (sizes * (n - sizes)), [0]]),
        following=np.full(n, _NOBODY),
        size=np.ones(n, np.int64),
        born=np.zeros(n, np.int64),
        partner=np.zeros(n, np.int64),
        partner_born=np.full(n, _NOBODY),
        diff=np.full(n, np.inf),
        slots=np.zeros((_N_SLOTS, n_layers, 4, n)),
        holder=np.full(_N_SLOTS, _NOBODY),
        wasted=np.zeros(_N_SLOTS),
        has_twin=has_twin,
    )


@kernel
def advance(s: Search, history: np.ndarray, step: int, n_rounds: int) -> tuple[int, bool]:
    """Work for a while, writing (first, second, size, DIFF) rows. Gives (merges so far, done)."""
    n = len(s.size)
    diff, partner, born, partner_born = s.diff, s.partner, s.born, s.partner_born
    for _ in range(n_rounds):
        top = 0.0
        for c in range(n):
            if diff[c] > top:
                top = diff[c]
        if top <= TOLERANCE:
            return step, True
        first, second, value = n, n, top
        redo = _NOBODY
        for c in range(n):
            if diff[c] >= top - TOLERANCE:
                if born[partner[c]] != partner_born[c]:
                    redo = c
                    break
                low, high = min(c, partner[c]), max(c, partner[c])
                if low < first or (low == first and high < second):
                    first, second, value = low, high, diff[c]
        if redo == _NOBODY:
            _merge(s, first, second, step + 1)
            history[step, 0], history[step, 1] = first, second
            history[step, 2], history[step, 3] = s.size[first], value
            step += 1
            redo = first
        best, diff[redo] = _best_of_lone(s, redo) if s.size[redo] == 1 else _best_of_group(s, redo)
        partner[redo], partner_born[redo] = best, born[best]
    return step, False


@subroutine
def _best_of_lone(s: Search, row: int) -> tuple[int, float]:
    """Only earlier rows that are still alone count as older than a lone row."""
    diffs = np.empty(row)
    lone, pair = s.weight[1], s.weight[2]
    for layer in range(len(s.scale)):
        values, scale, mean, own = (
            s.similarity[layer, row],
            s.scale[layer],
            s.mean[layer],
            s.own[layer],
        )
        my_own, my_mean = own[row], mean[row]
        for j in range(row):
            v = values[j] * scale
            mine, theirs = my_own + v - my_mean, own[j] + v - mean[j]
            d = pair * (mine * mine + theirs * theirs) - lone * (my_own * my_own + own[j] * own[j])
            diffs[j] = d if layer == 0 or d < diffs[j] else diffs[j]
    best, best_diff, size = 0, 0.0, s.size
    for j in range(row):
        if diffs[j] > best_diff + TOLERANCE and size[j] == 1:
            best, best_diff = j, diffs[j]
    return best, best_diff


@subroutine
def _best_of_group(s: Search, c: int) -> tuple[int, float]:
    members = _members(s, c)
    slot = _filled_slot(s, c, members)
    bounds = _bounds(s, c, members, s.slots[slot])
    likeliest = 0
    for other in range(len(bounds)):
        if bounds[other] > bounds[likeliest]:
            likeliest = other
    if bounds[likeliest] <= 0:
        return 0, 0.0
    best, best_diff = likeliest, max(0.0, _exact_diff(s, c, members, slot, likeliest))
    for other in range(len(bounds)):
        if bounds[other] > max(0.0, best_diff - TOLERANCE) and other != likeliest:
            s.wasted[slot] += s.size[other]
            d = _exact_diff(s, c, members, slot, other)
            if d > best_diff + TOLERANCE or (d >= best_diff - TOLERANCE and other < best):
                best, best_diff = other, d
    return best, best_diff


@subroutine
def _bounds(s: Search, c: int, members: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """An upper bound on DIFF with every older cluster B, and 0 for all others.

    The costly part of Q(C ∪ B) is |a + b|², where a and b hold S_i(C) and S_i(B) for the members
    of C. Along the guide, a·b is known from the sums; Cauchy-Schwarz bounds the small remainder.
    """
    size, born, following, weight, has_twin = s.size, s.born, s.following, s.weight, s.has_twin
    n, m = len(size), size[c]
    bounds = np.zeros(n)
    rivals = np.empty(n, np.int64)
    n_rivals = 0
    for other in range(n):
        rivals[n_rivals] = other
        # A lone twin would only tie with the twin before it, and lose.
        is_shadowed = has_twin[other] & (size[other] == 1) & (size[other - 1] == 1)
        n_rivals += (size[other] > 0) & (born[other] < born[c]) & (not is_shadowed)
    for layer in range(len(s.scale)):
        own, q = s.own[layer], s.q[layer]
        reach, squares, cross = sums[layer, _S], sums[layer, _SQUARES], sums[layer, _CROSS]
        along, per_guide, astray = _project(own, sums[layer, _GUIDE], members)
        n_left = 0
        for k in range(n_rivals):
            other = j = rivals[k]
            theirs = b_guide = b_norm = 0.0
            while j != _NOBODY:
                theirs += (own[j] + reach[j]) ** 2
                b_guide += cross[j]
                b_norm += np.sqrt(squares[j])
                j = following[j]
            b_astray = np.sqrt(max(0.0, b_norm**2 * (1 + _SLACK) - b_guide**2 * per_guide))
            mine = q[c] + 2 * (along * b_guide + astray * b_astray) + b_norm**2
            apart = weight[m] * q[c] + weight[size[other]] * q[other]
            bound = weight[m + size[other]] * (mine + theirs) - apart * (1 - _SLACK)
            bounds[other] = bound if layer == 0 else min(bound, bounds[other])
            rivals[n_left] = other
            n_left += bound > 0
        n_rivals = n_left
    return bounds


@subroutine
def _project(own: np.ndarray, guide: np.ndarray, members: np.ndarray) -> tuple[float, float, float]:
    """The multiple of the guide nearest to `own`, 1 / |guide|², and the length of what is left."""
    product = length = rest = 0.0
    for i in members:
        product += own[i] * guide[i]
        length += guide[i] ** 2
    inverse = 1 / length if length > 1e-100 else 0.0
    for i in members:
        rest += (own[i] - product * inverse * guide[i]) ** 2
    return product * inverse, inverse, np.sqrt(rest)


@subroutine
def _exact_diff(s: Search, c: int, members: np.ndarray, slot: int, other: int) -> float:
    others, other_slot = _members(s, other), _slot_of(s, other)
    m, m_other = len(members), len(others)
    added = np.empty(m)
    smallest = np.inf
    for layer in range(len(s.scale)):
        own, mean, scale = s.own[layer], s.mean[layer], s.scale[layer]
        for k in range(m):
            i = members[k]
            added[k] = (
                -m_other * mean[i] if other_slot == _NOBODY else s.slots[other_slot, layer, _S, i]
            )
        q = 0.0
        for j in others:
            q += (own[j] + s.slots[slot, layer, _S, j]) ** 2
            if other_slot == _NOBODY:
                values = s.similarity[layer, j]
                for k in range(m):
                    added[k] += values[members[k]] * scale
        for k in range(m):
            q += (own[members[k]] + added[k]) ** 2
        apart = s.weight[m] * s.q[layer, c] + s.weight[m_other] * s.q[layer, other]
        smallest = min(smallest, s.weight[m + m_other] * q - apart)
    return smallest


@subroutine
def _merge(s: Search, first: int, second: int, step: int) -> None:
    """The rows of the smaller cluster are added to the sums of the larger."""
    large, small = (first, second) if s.size[first] >= s.size[second] else (second, first)
    staying, joining = _members(s, large), _members(s, small)
    slot = _filled_slot(s, large, staying)
    for layer in range(len(s.scale)):
        own, sums = s.own[layer], s.slots[slot, layer]
        for i in joining:
            own[i] += sums[_S, i]
        along = _project(own, sums[_GUIDE], staying)[0]
        for j in range(len(own)):
            sums[_GUIDE, j] *= along
            sums[_CROSS, j] *= along
        _add_rows(s, layer, joining, sums)
        q = 0.0
        for i in staying:
            own[i] = sums[_S, i]
            q += own[i] ** 2
        for i in joining:
            q += own[i] ** 2
        s.q[layer, first] = q
    if _slot_of(s, small) != _NOBODY:
        s.holder[_slot_of(s, small)] = _NOBODY
    s.holder[slot] = first
    s.following[(staying if large == first else joining)[-1]] = second
    s.size[first] += s.size[second]
    s.size[second], s.diff[second] = 0, 0.0
    s.born[first] = s.born[second] = step


@subroutine
def _filled_slot(s: Search, c: int, members: np.ndarray) -> int:
    """The slot with c's sums. They are redone once loose bounds have cost as much as that does."""
    slot = _slot_of(s, c)
    if slot != _NOBODY and s.wasted[slot] < len(s.size):
        return slot
    if slot == _NOBODY:
        smallest = len(s.size) + 1
        for candidate, holder in enumerate(s.holder):
            held = 0 if holder == _NOBODY else s.size[holder]
            if held < smallest:
                slot, smallest = candidate, held
    s.holder[slot], s.wasted[slot] = c, 0
    s.slots[slot].fill(0.0)
    for layer in range(len(s.scale)):
        _add_rows(s, layer, members, s.slots[slot, layer])
    return slot


@subroutine
def _add_rows(s: Search, layer: int, rows: np.ndarray, sums: np.ndarray) -> None:
    scale, mean = s.scale[layer], s.mean[layer]
    reach, squares, cross = sums[_S], sums[_SQUARES], sums[_CROSS]
    for i in rows:
        values, my_mean, guide = s.similarity[layer, i], mean[i], s.own[layer, i]
        sums[_GUIDE, i] = guide
        for j in range(len(mean)):
            v = values[j] * scale
            reach[j] += v - mean[j]
            squares[j] += (v - my_mean) ** 2
            cross[j] += guide * (v - my_mean)


@subroutine
def _members(s: Search, c: int) -> np.ndarray:
    members = np.empty(s.size[c], np.int64)
    for k in range(len(members)):
        members[k], c = c, s.following[c]
    return members


@subroutine
def _slot_of(s: Search, c: int) -> int:
    for slot, holder in enumerate(s.holder):
        if holder == c:
            return slot
    return _NOBODY
