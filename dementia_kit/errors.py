"""Mistakes that a user can mend, worded for that user."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A problem with the user's data or settings. The message names the cause and the fix.

    Parameters
    ----------
    message : all that a notebook or a command shows. There is no traceback.

    Examples
    --------
    >>> mistake = InputError("No column is called 'MMSE'. Set `outcomes` to one that is.")
    """

    def __init__(self, message: str) -> None:
        super().__init__(message)

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows in place of a traceback."""
        return [str(self)]


def require_known(kind: str, names: Iterable[object], known: Iterable[object]) -> None:
    """Refuse the first of `names` that is not among `known`, and suggest the nearest one."""
    choices = list(known)
    for name in names:
        if name in choices:
            continue
        by_folded = {str(choice).casefold(): choice for choice in choices}
        nearest = get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.5)
        if nearest:
            hint = f"Did you mean '{by_folded[nearest[0]]}'?"
        else:
            shown = ", ".join(f"'{choice}'" for choice in choices[:12])
            hint = f"The choices are: {shown}{', …' if len(choices) > 12 else '.'}"
        raise InputError(f"There is no {kind} called '{name}'. {hint}")
