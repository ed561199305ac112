import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dementia_kit import InputError, crv
from dementia_kit.course import check
from dementia_kit.course.checking import RIGHT, WAITING, WRONG
from dementia_kit.course.exercises import EXERCISES

inv = np.linalg.inv
QUADRANTS = [["cLA", "cAD"], ["cSIVD", "cMX"]]


def left(values, age):
    return values - np.polyval(np.polyfit(age, values, 1), age)


def r(a, b):
    return np.corrcoef(a, b)[0, 1]


def directions(*signs):
    return dict(zip(["Amyloid ratio", "pTau", "WMH", "Memory"], signs, strict=True))


def unless_missing(name):
    return lambda v, a: None if np.isnan(v + a) else name(v, a)


# A right answer, put otherwise than the lesson's, then each mistake that the key knows, in order.
ANSWERS = {
    "1.1": [
        directions(-1.0, +1, 1, -1),
        directions(1, 1, 1, -1),
        directions(-1, 1, 1, 1),
        directions(1, -1, -1, 1),
    ],
    "1.2": [
        lambda z, d: list(z > 2 if d == 1 else z < -2),
        lambda z, d: abs(z) > 2,
        lambda z, d: z > 2,
        lambda z, d: z * d >= 2,
    ],
    "1.3": ["(C)", "a", "b"],
    "1.4": [0.23, 0.063, 0.11, 21, 23.08],
    "2.1": ["c", "a", "b"],
    "2.2": [
        lambda p: p.eval("Lesions >= 18 and Speed <= 38"),
        lambda p: (p.Lesions >= 18) | (p.Speed <= 38),
        lambda p: (p.Lesions > 18) & (p.Speed < 38),
        lambda p: ~((p.Lesions < 18) | (p.Speed > 38)),
    ],
    "2.3": [0.5, 2, 0.4, 0.67, 0.75],
    "2.4": ["a", "b", "c"],
    "3.1": [0.494122, 0.484347, 0.8714, 0.0988],
    "3.2": [
        lambda e, a, b: sum(crv(e, c) for c in (a, b)) - crv(e, [*b, *a]),
        lambda e, a, b: crv(e, a + b) - crv(e, a) - crv(e, b),
        lambda e, a, b: crv(e, a) + crv(e, b),
    ],
    "3.3": ["b", "a", "c"],
    "3.4": ["b", "a", "c"],
    "3.5": [lambda v: v.max() + 1, lambda v: len(set(v)), lambda v: len(set(v)) - 1, max],
    "4.1": ["c", "a", "b"],
    "4.2": [
        lambda v, icv: v * (np.mean(icv) / icv),
        lambda v, icv: v / icv,
        lambda v, icv: v * icv / icv.mean(),
    ],
    "4.3": [
        lambda a, b: 1 - len(a ^ b) / len(a | b),
        lambda a, b: len(a & b) / (len(a) + len(b)),
        lambda a, b: len(a & b) / len(a),
        lambda a, b: len(a & b) / len(b),
    ],
    "4.4": ["a", "b", "c"],
    "4.5": [
        lambda seen, nulls: np.mean(np.append(nulls, seen) >= seen),
        lambda seen, nulls: np.mean(nulls >= seen),
        lambda seen, nulls: (1 + sum(nulls > seen)) / (1 + len(nulls)),
        lambda seen, nulls: (1 + sum(nulls <= seen)) / (1 + len(nulls)),
    ],
    "5.1": ["b", "a", "c"],
    "5.2": [
        lambda x, m, c: np.linalg.norm(inv(np.linalg.cholesky(c)) @ (x - m)),
        lambda x, m, c: (x - m) @ inv(c) @ (x - m),
        lambda x, m, c: np.linalg.norm(x - m),
        lambda x, m, c: np.sqrt((x - m) @ c @ (x - m)),
        lambda x, m, c: np.sqrt(x @ inv(c) @ x),
    ],
    "5.3": ["b", "a", "c"],
    "5.4": [
        unless_missing(lambda v, a: QUADRANTS[v > 0.5][a > 0.5]),
        lambda v, a: QUADRANTS[v > 0.5][a > 0.5],
        unless_missing(lambda v, a: QUADRANTS[a > 0.5][v > 0.5]),
        unless_missing(lambda v, a: QUADRANTS[v >= 0.5][a >= 0.5]),
    ],
    "5.5": ["a", "b", "c"],
    "6.1": ["a", "b", "c"],
    "6.2": [3, -3, 42],
    "6.3": [
        lambda s, m, a: (
            (r(s, m) - r(s, a) * r(m, a)) / np.sqrt((1 - r(s, a) ** 2) * (1 - r(m, a) ** 2))
        ),
        lambda s, m, a: r(s, m),
        lambda s, m, a: r(s, left(m, a)),
        lambda s, m, a: r(left(s, a), m),
    ],
    "6.4": ["c", "a", "b"],
    "7.1": ["b", "a", "c"],
    "7.2": [
        lambda z, c: np.nansum(np.square(c.to_numpy() - z.to_numpy()), axis=1).argmin(),
        lambda z, c: ((c - z.fillna(0)) ** 2).sum(axis=1).idxmin(),
        lambda z, c: ((c - z) ** 2).sum(axis=1).idxmax(),
        lambda z, c: (c - z).sum(axis=1).abs().idxmin(),
    ],
    "7.3": ["b", "a", "c"],
    "7.4": ["c", "a", "b"],
    "8.1": [
        lambda t, y: np.cov(t, y)[0, 1] / np.var(t, ddof=1),
        lambda t, y: (y[-1] - y[0]) / (t[-1] - t[0]),
        lambda t, y: np.polyfit(range(len(y)), y, 1)[0],
        lambda t, y: np.polyfit(t, y, 1)[1],
    ],
    "8.2": ["a", "b", "c"],
    "8.3": ["c", "a", "b"],
    "8.4": [0.3, 0.5, 0.7, 30],
    "8.5": ["c", "a", "b"],
}


@pytest.mark.parametrize("number", EXERCISES)
def test_a_check_accepts_the_right_answer_and_names_each_mistake(number):
    right, *wrong = [check(number, answer) for answer in ANSWERS[number]]
    assert right.state == RIGHT
    assert {verdict.state for verdict in wrong} == {WRONG}
    assert [v.message for v in wrong] == [advice for _, advice in EXERCISES[number].mistakes]


@pytest.mark.parametrize("number", EXERCISES)
def test_an_unforeseen_answer_gets_the_hint_and_a_blank_one_waits(number):
    exercise = EXERCISES[number]
    odd, blank = (lambda *_: 77, lambda *_: ...) if exercise.trial else (77, ...)
    assert (check(number, odd).state, check(number, odd).message) == (WRONG, exercise.hint)
    assert check(number, blank).state == WAITING


def test_slips_of_python_are_explained():
    stopped = check("2.2", lambda p: p.Lesions >= 18 and p.Speed <= 38)
    assert stopped.state == WRONG and "ValueError" in stopped.message and "&" in stopped.message
    assert "`return`" in check("4.3", lambda a, b: None).message
    assert "`return`" in check("1.2", lambda z, direction: None).message
    assert "no brackets" in check("4.3", 0.4).message
    assert "<b>" not in check("4.3", lambda a, b: {}["<b>"])._repr_html_()
    with pytest.raises(InputError, match="no exercise"):
        check("9.9", 1)


@given(
    st.sampled_from(list(EXERCISES)),
    st.recursive(
        st.none() | st.text("xyz<") | st.floats(min_value=1e4) | st.just(np.nan),
        lambda parts: st.lists(parts) | st.dictionaries(st.text(), parts),
        max_leaves=6,
    ),
)
def test_nonsense_is_rejected_without_an_error(number, nonsense):
    assert check(number, nonsense).state == WRONG
    assert check(number, lambda *_: nonsense).state == WRONG
