"""The key to each exercise: its answer, the usual wrong ones, and what to say to each."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dementia_kit.cohorts.bundled import published


class Exercise(NamedTuple):
    right: Any
    why: str  # said to a right answer
    hint: str  # said to a wrong one that is none of the mistakes
    mistakes: Sequence[tuple[Any, str]]
    trial: Callable[[Callable[..., Any]], Any] | None = None  # tries out a student's function


def _choice(right: str, **replies: str) -> Exercise:
    why = replies.pop(right)
    return Exercise(right, why, 'Answer with one letter in quotes, as in "a".', [*replies.items()])


def _table_1() -> pd.DataFrame:
    return published("gamberger_rule_counts").set_index("example") / 140


_DIRECTIONS = {"Amyloid ratio": -1, "pTau": 1, "WMH": 1, "Memory": -1}
_QUADRANTS = {
    (0.2, 0.2): "cLA",
    (0.2, 0.8): "cAD",
    (0.8, 0.2): "cSIVD",
    (0.8, 0.8): "cMX",
    (0.5, 0.5): "cLA",
    (0.8, np.nan): "None",
    (np.nan, 0.2): "None",
}

_COURSE = pd.DataFrame({"Memory": [0, 2, 4, 4], "Cortex": [0, 0, 4, 4], "Language": [0, 0, 0, 4]})
_PEOPLE = [(4, 1, 0.5), (4, 5, 0), (4, np.nan, 0)]

EXERCISES = {
    "1.1": Exercise(
        _DIRECTIONS,
        "The amyloid ratio is the surprise: more amyloid in the brain leaves less in the fluid.",
        "Give each measure 1 if higher is worse, or -1 if lower is worse. Use the table above.",
        [
            (_DIRECTIONS | {"Amyloid ratio": 1}, "Plaques trap Aβ42. What does that leave in CSF?"),
            (_DIRECTIONS | {"Memory": 1}, "A high memory score is a good memory."),
            ({k: -v for k, v in _DIRECTIONS.items()}, "All are reversed: 1 means higher is worse."),
        ],
    ),
    "1.2": Exercise(
        [[0, 0, 0, 0, 1], [1, 0, 0, 0, 0]],
        "Multiplying by the direction turns every marker so that higher is worse.",
        "For Z-scores of -3, -1.5, 0, 2 and 3, only the last is abnormal if the direction is 1, "
        "and only the first if it is -1. Return a comparison of the whole array.",
        [
            ([[1, 0, 0, 0, 1]] * 2, "You flag both tails. Unusually healthy is not abnormal."),
            ([[0, 0, 0, 0, 1]] * 2, "You ignore the direction. With -1, low values are harmful."),
            ([[0, 0, 0, 1, 1], [1, 0, 0, 0, 0]], "Exactly 2 is not more than 2."),
        ],
        lambda f: [f(np.array([-3, -1.5, 0, 2, 3]), direction) for direction in (1, -1)],
    ),
    "1.3": _choice(
        "c",
        a="The patients now help to set the mean and the spread. Which way does each move?",
        b="The order of the people is the same, but the cut-off of 2 now means something else.",
        c="The patients drag the mean towards themselves and widen the spread, and so hide.",
    ),
    "1.4": Exercise(
        21 / 91,
        "Nearly a quarter. Their impairment may have another cause, or the cut-off may miss them.",
        "Take the Impaired row: its count under Neither, over the sum of that row.",
        [
            (21 / 333, "You divided by everyone. The question is about impaired people only."),
            (21 / 191, "That is the share of Neither who are impaired. Divide by the row instead."),
            (21, "That is the count. Divide it by the number of impaired people."),
            (2100 / 91, "That is a percentage. Give a share, from 0 to 1."),
        ],
    ),
    "2.1": _choice(
        "c",
        a="The same values in another order have the same mean.",
        b="The same values in another order have the same spread.",
        c="Only the pairing is lost. So only a combination of tests can tell real from shuffled.",
    ),
    "2.2": Exercise(
        [1, 0, 0, 0, 1, 0],
        "A comparison with an unknown value is False, so that person is not covered.",
        "Put each test in brackets, and join them with &. Python's `and` cannot take columns.",
        [
            ([1, 1, 1, 0, 1, 1], "You cover people who pass either test. A rule needs both."),
            ([1, 0, 0, 0, 0, 0], "'At least' and 'at most' include the limit itself."),
            ([1, 0, 0, 0, 1, 1], "You cover someone whose value is unknown. That passes no test."),
        ],
        lambda f: f(
            pd.DataFrame(
                {"Lesions": [25, 25, 9, 9, 18, np.nan], "Speed": [30, 50, 30, 50, 38, 30]},
            )
        ),
    ),
    "2.3": Exercise(
        2 / 4,
        "They share two rules, and the largest count is P1's own four.",
        "Count the rules that cover both P1 and P2. Divide by the most that cover any one person.",
        [
            (2, "That is the count. Now divide it by the largest count in the table."),
            (2 / 5, "Divide by the largest count, which is on the diagonal, not by all the rules."),
            (2 / 3, "Divide by the largest count of anyone, not by P2's own."),
            (3 / 4, "A rule counts only if it covers both of them."),
        ],
    ),
    "2.4": _choice(
        "a",
        a="A rule needs two measures, and she has one. Being alone can just mean missing data.",
        b="That is what filling gaps with the mean would do. This method fills in nothing.",
        c="One test alone covers as many shuffled people as real ones. Can it make a rule?",
    ),
    "3.1": Exercise(
        0.494,
        "Her one strong likeness, to ex2, stands out from the rest, and so makes most of this.",
        "Take row ex5, drop the column ex5, and give what is left to `unevenness`.",
        [
            (0.484, "That is ex2's. Use row ex5, and drop the column ex5."),
            (0.871, "You kept her own cell. It is inside her cluster, and is counted apart."),
            (0.099, "That is the mean of the squares. CRV is their sum."),
        ],
    ),
    "3.2": Exercise(
        [0.947, 0.173],
        "For ex2 and ex5 that is 0.947. The paper prints 0.948, as it adds rounded terms.",
        "You need three calls of `crv`. For two lists, a + b is the merged cluster.",
        [
            ([-0.947, -0.173], "The sign is reversed. DIFF is before minus after: a gain."),
            ([0.978, 0.286], "That is the CRV before merging. Take away the CRV after it."),
        ],
        lambda f: [f(_table_1(), [1], [4]), f(_table_1(), [0], [2, 3])],
    ),
    "3.3": _choice(
        "b",
        a="That pair has the best sum, but it loses in one layer, and any layer can veto a merge.",
        b="A pair is as good as its weakest layer. Strength in one cannot make up for another.",
        c="That pair gains in both layers, but another gains more in its weaker layer.",
    ),
    "3.4": _choice(
        "b",
        a="Layers are not averaged, so good ones cannot outvote a bad one.",
        b="People now have to be alike in the noise too. Choose layers for a reason.",
        c="A further layer is a further condition. Can that make merging easier?",
    ),
    "3.5": Exercise(
        [3, 0, 2],
        "The label -1 is not a cluster: those people have nothing in common but being left over.",
        "For the labels 0, 0, 1, 1, 2, 2, -1, -1 the answer is 3. If all are -1, it is 0.",
        [
            ([4, 1, 2], "You count -1 as a cluster. It marks people who stay alone."),
            ([3, 0, 1], "You always take one away, but sometimes nobody is alone."),
            ([2, -1, 1], "That is the highest label. Labels start from 0."),
        ],
        lambda f: [f(np.array(v)) for v in ([0, 0, 1, 1, 2, 2, -1, -1], [-1, -1], [0, 0, 1, 1])],
    ),
    "4.1": _choice(
        "c",
        a="Some rules beat chance by luck, and some people are neighbours by luck. Look again.",
        b="A lucky pair attracts its neighbours, and the cluster grows. Look at the sizes.",
        c="Any cloud can be cut into patches. That clusters came out is no evidence of anything.",
    ),
    "4.2": Exercise(
        [7500, 7500, 6000],
        "A small hippocampus in a small head is now ordinary, and the unit is still mm³.",
        "Volumes of 6,000, 9,000 and 6,000 in heads of 1,200, 1,800 and 1,500 should give 7,500, "
        "7,500 and 6,000.",
        [
            ([5, 5, 4], "That is the ratio. Multiply it by the mean head size, to keep the unit."),
            ([4800, 10800, 6000], "Upside down: this makes large heads larger still."),
        ],
        lambda f: f(pd.Series([6000.0, 9000, 6000]), pd.Series([1200.0, 1800, 1500])),
    ),
    "4.3": Exercise(
        2 / 5,
        "It is 1 only for the very same people: both losing and gaining members lower it.",
        "For sets, a & b is those in both, a | b is those in either, and len counts them.",
        [
            (2 / 7, "You count the shared people twice below the line."),
            (2 / 4, "You divide by the first cluster only, so newcomers cost nothing."),
            (2 / 3, "You divide by the second cluster only, so lost members cost nothing."),
        ],
        lambda f: f({1, 2, 3, 4}, {3, 4, 5}),
    ),
    "4.4": _choice(
        "a",
        a="The same people are at the ends in every subsample. Stable does not mean separate.",
        b="Think of the most severe people. Who is beside them in the next subsample?",
        c="The middle has no landmark, so its borders move. The ends have one.",
    ),
    "4.5": Exercise(
        [3 / 5, 1 / 5],
        "The 1 counts the real cohort itself. So 19 nulls can give 0.05 at best, and never 0.",
        "Against nulls of 0, 1, 2 and 3, an observed 2 should give 3/5.",
        [
            ([2 / 4, 0], "No simulation can show that p is 0. Add 1 above and below the line."),
            ([2 / 5, 1 / 5], "A null that ties with the observed value counts against it."),
            ([4 / 5, 1], "Wrong tail: count the nulls that are at least as large."),
        ],
        lambda f: [f(observed, np.array([0.0, 1, 2, 3])) for observed in (2, 9)],
    ),
    "5.1": _choice(
        "b",
        a="A is high on both, but controls who are high on one are high on the other too.",
        b="Neither of B's values is rare. The combination is, as it goes against the correlation.",
        c="They are equally far by a ruler. Are there as many controls near B as near A?",
    ),
    "5.2": Exercise(
        np.sqrt(52 / 3),
        "With one marker, this is the size of a Z-score.",
        "With gap = x - centre, you need gap @ np.linalg.inv(covariance) @ gap, and one step more.",
        [
            (52 / 3, "That is the square, which scikit-learn also returns. Take the root."),
            (np.sqrt(20), "That is the ruler's distance. Where is the covariance?"),
            (np.sqrt(48), "Use the inverse of the covariance: a wide spread shortens a distance."),
            (np.sqrt(79 / 3), "Measure from the centre: subtract it first."),
        ],
        lambda f: f(np.array([3.0, 5]), np.array([1.0, 1]), np.array([[4.0, 1], [1, 1]])),
    ),
    "5.3": _choice(
        "b",
        a="Ten people who are far out weigh a lot in a covariance, which squares each distance.",
        b="The sick controls stretch the ellipse towards the patient. This is called masking.",
        c="The ellipse stretches towards the newcomers. Is the patient then farther from it?",
    ),
    "5.4": Exercise(
        _QUADRANTS,
        "No lumbar puncture is not a negative lumbar puncture.",
        "Return cLA, cAD, cSIVD or cMX as text, or None if np.isnan is true of either score.",
        [
            (
                _QUADRANTS | {(0.8, np.nan): "cSIVD", (np.nan, 0.2): "cLA"},
                "You treat a missing score as negative: nan > 0.5 is False. Test for it first.",
            ),
            (
                _QUADRANTS | {(0.2, 0.8): "cSIVD", (0.8, 0.2): "cAD"},
                "The axes are swapped. VDS is the vascular score.",
            ),
            (_QUADRANTS | {(0.5, 0.5): "cMX"}, "Exactly 0.5 is not above 0.5."),
        ],
        lambda f: {scores: f(*scores) for scores in _QUADRANTS},
    ),
    "5.5": _choice(
        "a",
        a="More controls count as outliers, so the threshold comes down, for patients as well.",
        b="For more controls to lie beyond the threshold, must it move out or in?",
        c="Nobody's distance changes. Only the threshold moves, and it moves one way.",
    ),
    "6.1": _choice(
        "a",
        a="Older people have both higher scores and worse memory. Age is a confounder.",
        b="Neither causes the other, but both follow age. What does a high score say about age?",
        c="The score rises with age, and memory falls.",
    ),
    "6.2": Exercise(
        3,
        "Her 45 is below the average person's, but above what is expected at 80.",
        "First find what the line expects at 80. Then take that from her own score.",
        [
            (-3, "The sign is reversed. A residual is what was observed minus what was expected."),
            (42, "That is what the line expects. How far is she from it?"),
        ],
    ),
    "6.3": Exercise(
        -0.582,
        "It is never weaker than the paper's version. Say in your methods which you used.",
        "Call `residual` twice, and give both results to np.corrcoef(a, b)[0, 1].",
        [
            (-0.925, "That is the raw correlation, with age still in both."),
            (-0.249, "That is the paper's version. Take age out of the score as well."),
            (-0.242, "You took age out of the score only. Take it out of memory as well."),
        ],
        lambda f: f(*np.array([[1, 3, 2, 6, 5, 7], [52, 49, 46, 41, 45, 38], range(60, 81, 4)])),
    ),
    "6.4": _choice(
        "c",
        a="Who is left? Among the high scores, only those with a poor memory.",
        b="There are fewer people, but they were not dropped at random. Which corners are empty?",
        c="Dropping two opposite corners of any cloud leaves a slope. The choice made the result.",
    ),
    "7.1": _choice(
        "b",
        a="That needs the markers to worsen together. Here they take turns.",
        b="Half way along, two markers have gone and two have not. That looks like a type.",
        c="People are seen at different times. What has gone wrong by then?",
    ),
    "7.2": Exercise(
        [1, 2, 2],
        "No marker was filled in. With fewer markers, more stages fit about equally well.",
        "Square `course - person`, sum along each row with axis=1, and take `idxmin`.",
        [
            ([1, 2, 1], "You count a missing marker as 0, which is to call it healthy."),
            ([3, 0, 0], "That is the stage that fits worst. You want the smallest sum."),
            ([2, 2, 2], "Without the squares, gaps of opposite signs cancel."),
        ],
        lambda f: [f(pd.Series(z, _COURSE.columns), _COURSE) for z in _PEOPLE],
    ),
    "7.3": _choice(
        "b",
        a="Drag the slider to 0. What has gone wrong yet, on either route?",
        b="Half way, each route has lost just what the other has kept.",
        c="Drag the slider to the end. Can you still see what went first?",
    ),
    "7.4": _choice(
        "c",
        a="It fits whatever number you give it. Nothing in the fitting can object.",
        b="The second route could copy the first. How then could two fit worse?",
        c="Two routes can do all that one can, so the fit alone cannot choose the number.",
    ),
    "8.1": Exercise(
        -1,
        "Every visit counts, so one bad day moves the slope less.",
        "For scores of 28, 24, 26 and 22 in years 0, 1, 2 and 5, the slope is -1.",
        [
            (-1.2, "That uses only the first visit and the last. Fit a line to all of them."),
            (-1.6, "That is the change for each visit. The visits are not a year apart."),
            (27, "That is the intercept. The slope comes first."),
        ],
        lambda f: f(np.array([0.0, 1, 2, 5]), np.array([28.0, 24, 26, 22])),
    ),
    "8.2": _choice(
        "a",
        a="They were chosen partly for bad luck, and luck does not last.",
        b="Their ability is the same. But was ability all that put them in the lowest quarter?",
        c="Nobody declines here. Were they lucky or unlucky on the first day?",
    ),
    "8.3": _choice(
        "c",
        a="Look at `pace` again. Do people who are further along lose points faster?",
        b="They do differ. But could you have foretold that from their severity alone?",
        c="Any cut through severity predicts decline. A subtype has to add something.",
    ),
    "8.4": Exercise(
        3 / 10,
        "Three of the ten did. Those who died first are among those who did not.",
        "Of the ten who started, how many developed dementia?",
        [
            (3 / 6, "That is the risk for those who survived. Nobody knows at the start who will."),
            (7 / 10, "That is the risk of dementia or death."),
            (30, "That is a percentage. Give a share, from 0 to 1."),
        ],
    ),
    "8.5": _choice(
        "c",
        a="The model knows two routes, and can only ask which is nearer.",
        b="The new route runs between ours. What then decides which is nearer?",
        c="Everyone goes to the nearer route, however badly both fit.",
    ),
}
