"""Numbers and lists as every report writes them."""

import math
from collections.abc import Callable, Iterable

MISSING = "–"


def number(value: float, digits: int = 3) -> str:
    """Significant digits, never dropping whole units: 0.484, 27.3, 7,413, 4.10e−05."""
    if math.isnan(value):
        return MISSING
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if value == 0:
        return "0"
    scientific = f"{value:.{digits - 1}e}"
    exponent = int(scientific.partition("e")[2])
    plain = f"{value:,.{max(0, digits - 1 - exponent)}f}"
    return (plain if -4 <= exponent < 9 else scientific).replace("-", "−")


def percent(share: float, decimals: int = 0) -> str:
    """A share from 0 to 1 as a percentage."""
    return MISSING if math.isnan(share) else f"{share:.{decimals}%}".replace("-", "−")


def p_number(p: float) -> str:
    """A p-value for a table cell: 0.27, 0.049, < 0.001."""
    if math.isnan(p):
        return MISSING
    return "< 0.001" if p < 0.001 else f"{p:.{3 if p < 0.1 else 2}f}"


def p_value(p: float) -> str:
    """A p-value for a sentence: p = 0.27, p < 0.001."""
    return f"p {'' if p < 0.001 else '= '}{p_number(p)}"


def with_interval(numbers: Iterable[float], form: Callable[[float], str]) -> str:
    """A value and its two limits, each in the given form: 1.2 (0.9 to 1.6)."""
    value, low, high = numbers
    if math.isnan(value):
        return MISSING
    return form(value) if math.isnan(low) else f"{form(value)} ({form(low)} to {form(high)})"


def count(how_many: int, one: str, many: str | None = None) -> str:
    """A count with its noun: 1 person, 1,200 people."""
    return f"{how_many:,} {one if how_many == 1 else many or one + 's'}"


def listing(items: Iterable[object], most: int = 12) -> str:
    """A list for a sentence: a, b and c. A long one ends with how many more there are."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
