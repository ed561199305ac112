"""Tell a student whether an answer is right and, if not, what went wrong."""

from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

from dementia_kit.course.exercises import EXERCISES, Exercise
from dementia_kit.errors import require_known
from dementia_kit.report import theme

RIGHT, WRONG, WAITING = "Right", "Not yet", "Your turn"
_COLOURS = {RIGHT: theme.GREEN, WRONG: theme.VERMILION, WAITING: theme.GREY}
_TOLERANCE = 0.0051  # an answer may be rounded to two decimals


@dataclass(frozen=True, repr=False)
class Verdict:
    state: str
    message: str

    def __repr__(self) -> str:
        return f"{self.state}. {self.message}"

    def _repr_html_(self) -> str:
        style = f"border-left:4px solid {_COLOURS[self.state]};padding:0.5em 1em;margin:0.5em 0"
        return (
            f'<div class="kit-check" style="{style}"><strong>{self.state}.</strong> '
            f"{escape(self.message)}</div>"
        )


def check(number: str, answer: Any) -> Verdict:
    """No answer makes this raise, so a lesson runs to its end in any state."""
    require_known("exercise", [number], EXERCISES)
    exercise = EXERCISES[number]
    if exercise.trial and answer is not ...:
        if not callable(answer):
            return Verdict(WRONG, "Give the check your function's name, with no brackets after it.")
        try:
            answer = exercise.trial(answer)
        except Exception as error:  # whatever the student's code does
            cause = f"{type(error).__name__}: {error}"
            return Verdict(WRONG, f"Your function stopped with {cause}. {exercise.hint}")
        if all(part is None for part in _parts(answer)):
            return Verdict(WRONG, "Your function gave nothing back. Is `return` missing?")
    return _judge(exercise, answer)


def _judge(exercise: Exercise, answer: Any) -> Verdict:
    if any(part is ... for part in _parts(answer)):
        return Verdict(
            WAITING, "Replace the three dots with your answer, and run from there again."
        )
    if _same(answer, exercise.right):
        return Verdict(RIGHT, exercise.why)
    advice = (advice for mistake, advice in exercise.mistakes if _same(answer, mistake))
    return Verdict(WRONG, next(advice, exercise.hint))


def _parts(answer: Any) -> list[Any]:
    if isinstance(answer, dict):
        return list(answer.values())
    return answer if isinstance(answer, list) else [answer]


def _same(answer: Any, expected: Any) -> bool:
    if isinstance(expected, dict):
        is_complete = isinstance(answer, dict) and answer.keys() == expected.keys()
        return is_complete and all(_same(answer[key], expected[key]) for key in expected)
    if isinstance(expected, str):
        return str(answer).strip(" ().").casefold() == expected.casefold()
    try:
        values = np.asarray(answer, float)
    except (TypeError, ValueError, OverflowError):
        return False
    return values.shape == np.shape(expected) and np.allclose(values, expected, 0, _TOLERANCE)
