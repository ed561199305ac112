"""Labels with an order: the user's, the file's, or that of a known scale."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from dementia_kit.errors import InputError
from dementia_kit.reading.columns import as_label, label_key
from dementia_kit.reading.identifiers import quoted
from dementia_kit.reading.names import words

_NOTHING = "0|none|no|not|absent|normal|negative"
_SCALES = [
    f"{_NOTHING},i,ii,iii,iv,v,vi",
    f"{_NOTHING},sparse,moderate,frequent",
    f"{_NOTHING}|no ad,possible,probable,definite",
    f"{_NOTHING},questionable|very mild|minimal,mild,moderate,moderately severe,severe,very severe",
    f"{_NOTHING},very low,low,intermediate|medium|moderate,high,very high",
    f"{_NOTHING},punctate,(early|beginning) confluen(t|ce),(large )?confluent",
    "never,rarely|seldom,sometimes|occasionally,often,very often,always",
]
_LETTERS = f"{_NOTHING},a,b,c"
_HEADING = re.compile(r"braak|cerad|thal\b|fazekas|cdr|adnc|\bstage|\bgrade|severity")
_PREFIX = re.compile(r"^((braak|cerad|thal|fazekas|cdr|stage|phase|grade|score) )+")


def known_order(name: object, labels: Sequence[str]) -> list[str] | None:
    """The labels from least to most, if all are of one scale. Two need a heading that says so."""
    heading = words(name)
    is_named = bool(_HEADING.search(heading))
    if len(labels) < (2 if is_named else 3):
        return None
    bare = {label: _PREFIX.sub("", words(label)) for label in labels}
    for scale in [*_SCALES, *([_LETTERS] if "cerad" in heading else [])]:
        if scale == _SCALES[0] and not (is_named or bare != {it: words(it) for it in labels}):
            continue  # "type I" and "type II" are kinds
        ranks = {label: _rank(text, scale.split(",")) for label, text in bare.items()}
        if all(ranks.values()):
            return sorted(labels, key=ranks.__getitem__)
    numbers = {label: re.findall(r"\d+(?:\.\d+)?", label) for label in labels}
    if is_named and all(numbers.values()):  # "Stage 3", "1-2", "0.5 questionable"
        return sorted(labels, key=lambda label: list(map(float, numbers[label])))
    return None


def in_order(labels: pd.Categorical, order: Sequence[Any], name: object) -> pd.Categorical:
    levels = list(dict.fromkeys(map(as_label, order)))
    spelling = {label_key(level): level for level in levels}
    for label in labels.categories:
        if label_key(label) not in spelling:
            raise InputError(
                f"Column '{name}' holds {quoted(label)}, which `ordered` does not list for it. Add "
                "it in its place, or list it under `missing_codes` if it means unknown."
            )
    respelt = labels.rename_categories([spelling[label_key(it)] for it in labels.categories])
    return respelt.set_categories(levels, ordered=True)


def _rank(text: str, steps: list[str]) -> list[int]:
    """The step of a label, or the steps of a span such as 'III-IV'. Empty if it has none."""
    for parts in ([text], [part for part in text.split() if part != "to"]):
        ranks = [n for part in parts for n, step in enumerate(steps) if re.fullmatch(step, part)]
        if len(ranks) == len(parts):
            return ranks
    return []
