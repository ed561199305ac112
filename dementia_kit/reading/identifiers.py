"""Which columns point to a person, and so must never be analysed, saved or shown."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from dementia_kit.reading.dates import first_known, holds_dates
from dementia_kit.reading.names import tidy, words

DATES = "dates"
NAMED = "named like an identifier or a note"
TEXT = "identifiers or free text"
NUMBERED = "a serial or patient number"

_PERSON = r"(pt|pat|patient(en)?|subj?|subject|participant|person|client|proband|record|case|fall)"
_KEY = re.compile(
    rf"\b((r|p|e|u|gu|study|nacc|imageu|{_PERSON})?id|identifier|m ?r ?n|s ?s ?n|n ?h ?s|pseudonym"
    rf"|(hosp(ital)?|study|chart|insurance|{_PERSON}) ?(no|nr|num|number|nummer|code|key|ref))\b"
    rf"|^({_PERSON}|index|nr|no|number|nummer|key|code|chi|cpr|unnamed \d+)$"
)
_NAME = re.compile(r"\b((first|last|full|sur|fore|vor|nach)?name|initials|(pre)?nom|nombre|naam)\b")
_PRIVATE = re.compile(
    r"\b((zip|post|postal) ?code|zip|plz|(tele)?phone|barcode|accession|e ?mail|address|notes?"
    r"|comments?|(exam|visit)?date|\w*datum)\b"
)
_BIRTH = re.compile(
    r"\b((pt)?dob(yy|mm|dd)?|d o b|y ?o ?b|(year|date) born"
    r"|birth ?(date|day|year|yr|month|mo|dt)|of birth"
    r"|brthdtc?|geb(urts(datum|tag|jahr)| ?dat(um)?)|geboortedatum|naissance|nacimiento|nascita)\b"
    r"|^(birth|born( on)?)$"
)
_OF_A_GROUP = re.compile(
    r"\b(site|cent(re|er)|clinic|cohort|group|arm|event|visit|dx|diagnosis|drug|test|scanner|batch"
    r"|plate|fam(ily)?(?! name)|pair|rater|country|nation|region|city|town|ward|school"
    r"|class|(sub)?type|stage|category)\b"
)
_OTHER_PERSON = re.compile(
    r"\b(care ?(r|giver)|informant|partner|spouse|relative|kin|contact|proxy|guardian|doctor|gp"
    r"|physician|clinician|consultant|neurologist|nurse|examiner|referr(er|ed by)|\w*arzt)\b"
)
_FULL_NAME = re.compile(r"[A-Z][^\W\d]*[.,]? [A-Z][^\W\d]")
_PERSONAL = re.compile(r"\d{6}|\d+[-/.]\w+[-/.]\d\d|[A-Z][^\W\d]+,? [A-Z][^\W\d]|@")
_LONGEST_LABEL = 60  # characters
_LARGEST_HEAD = 3e6  # mm³


def identifying_columns(table: pd.DataFrame) -> dict[Hashable, str]:
    """Names, patient numbers, dates and free text in a table of people, each with the reason."""
    return {name: why for name, column in table.items() if (why := why_identifying(column))}


def is_named_like_a_key(name: object) -> bool:
    """Whether a heading promises a person's number or name, as 'site_id' does not."""
    heading = words(name)
    return bool(_KEY.search(heading) or _NAME.search(heading)) and not names_a_group(name)


def names_a_group(name: object) -> bool:
    return bool(_OF_A_GROUP.search(words(name)))


def is_named_as_private(name: object) -> bool:
    heading = words(name)
    return is_named_like_a_key(name) or bool(_PRIVATE.search(heading) or _BIRTH.search(heading))


def quoted(cell: object) -> str:
    """A cell for a message, unless it could be a name, a date or a patient number."""
    text = tidy(cell)
    return "something" if _PERSONAL.search(text) else f"'{text[:40]}'"


def why_identifying(column: pd.Series) -> str | None:
    heading, is_number = words(column.name), is_numeric_dtype(column)
    if _BIRTH.search(heading) and not re.search(r"\b(age|weight|country|sex|place)\b", heading):
        return DATES
    if is_number and (np.asarray(column.array[:200], float) % 1 > 0).any():
        return None
    known = first_known(column, 2000)
    if known.empty or known.dtype.kind == "b" or (is_number and (known.to_numpy(float) % 1).any()):
        return None
    if (not is_number or known.max() > 1e4) and holds_dates(known):
        return DATES
    # A heading alone does not condemn a yes or no, or the score of a smell "ID" test.
    n_distinct, is_named = known.nunique(), is_named_like_a_key(column.name)
    if is_number:
        is_key = is_named and not _NAME.search(heading) and n_distinct > max(2, 0.8 * len(known))
        if is_key or ((is_named or _PRIVATE.search(heading)) and known.max() >= 1000):
            return NAMED
        return NUMBERED if _is_numbering(known.to_numpy(float), n_distinct) else None
    is_varied = n_distinct > max(2, len(known) / 4)
    if _PRIVATE.search(heading) or (is_named and (is_varied or _NAME.search(heading))):
        return NAMED
    # A carer or a doctor may serve many people, but "Spouse" and "Child" are only labels.
    if _OTHER_PERSON.search(heading) and known.astype(str).str.match(_FULL_NAME).mean() > 0.8:
        return NAMED
    is_long = max(len(str(cell)) for cell in known.unique()) > _LONGEST_LABEL
    return TEXT if n_distinct > max(5, len(known) / 2) or (is_long and n_distinct > 10) else None


def _is_numbering(values: np.ndarray, n_distinct: int) -> bool:
    """Whole numbers that hardly repeat, and are either consecutive or long and of one length."""
    if n_distinct < max(3, 0.9 * len(values)):
        return False
    if n_distinct == len(values) >= 20 and np.ptp(values) < 2 * len(values):
        return bool(values.min() <= 1 or values.max() > 125)  # or they may be ages
    low, high = np.quantile(values, [0.1, 0.9])
    if low < 1e5 or high > 10 * low:
        return False
    is_like_a_brain_volume = high < _LARGEST_HEAD and 1.05 < high / low < 2
    return not is_like_a_brain_volume
