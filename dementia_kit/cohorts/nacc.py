"""The investigator file of the National Alzheimer's Coordinating Center: its names and codes."""

import re

from dementia_kit.reading.columns import Column
from dementia_kit.reading.file import Entry
from dementia_kit.reading.layout import Grid

KEYS = {"NACCID", "NACCFDYS"}
SETTINGS = {"id_column": "NACCID", "time_column": "NACCFDYS", "time_unit": "days"}

_TEST = [95, 96, 97, 98]  # a physical or cognitive problem, another problem, or refusal
_FAQ = ["BILLS", "TAXES", "SHOPPING", "GAMES", "STOVE"]
_FAQ += ["MEALPREP", "EVENTS", "PAYATTN", "REMDATES", "TRAVEL"]
# Codes go by column, since 88 and 95 to 99 are also real ages, times and pressures.
_CODES = {
    "NACCMMSE": [88, *_TEST],
    "MOCATOTS|NACCMOCA": [88, 99],
    "LOGIMEM|MEMUNITS|CRAFT(VRS|URS|DVR|DRE)|ANIMALS|VEG|BOSTON|MINTTOTS|WAIS|UDSBENT[CD]": _TEST,
    "DIGI[FB](LEN)?|DIG(FOR(CT|SL)|BAC(CT|LS))": _TEST,
    "TRAIL[AB]": [995, 996, 997, 998],
    "|".join(_FAQ): [8, 9],
    "EDUC": [99],
    "NACCNE4S|NACCAPOE": [9],
    "NACCGDS": [88],
    "BPSYS|BPDIAS": [777, 888],
    "CDRSUM|CDRGLOB": [99],
    "NACCAGEB?|NACCFDYS|NACCDAYS|NACCVNUM|NACCDIED|FORMVER": [],
}
_LABELS = {
    "NACCUDSD": {1: "Normal", 2: "Impaired, not MCI", 3: "MCI", 4: "Dementia", 8: "Other"},
    "SEX": {1: "Male", 2: "Female"},
    "NACCSEX": {1: "Male", 2: "Female", 8: "No answer", 9: "Unknown"},
    "NACCADC": {},
}
_EVERYWHERE = [-4, -4.4]  # not collected on this version of the form
USUAL = {
    "layers": {
        "cognition": [
            *["NACCMMSE", "NACCMOCA", "LOGIMEM", "MEMUNITS", "CRAFTVRS", "CRAFTDVR", "ANIMALS"],
            *["VEG", "BOSTON", "MINTTOTS", "DIGIF", "DIGIB", "DIGFORCT", "DIGBACCT", "WAIS"],
            *["TRAILA", "TRAILB"],
        ],
        "daily life": ["CDRSUM", "NACCGDS", *_FAQ],
    },
    "diagnosis_column": "NACCUDSD",
    "control_label": "Normal",
    "covariates": ["NACCAGE", "SEX", "NACCSEX", "EDUC"],
    "display_names": {"NACCAGE": "age", "SEX": "sex", "NACCSEX": "sex", "EDUC": "education"},
    "outcomes": ["CDRSUM", "NACCMMSE", "NACCMOCA"],
    "event_column": "NACCUDSD",
    "event_label": "Dementia",
    "death_column": "NACCDIED",
}


def is_known(name: str) -> bool:
    known = [*KEYS, *_LABELS, *_CODES, "SIMULATED"]
    return any(re.fullmatch(pattern, name.strip().upper()) for pattern in known)


def with_codebook(grid: Grid) -> Grid:
    """Other columns have codes of their own, about which the reader asks if they are analysed."""
    grid.rename({name: name.upper() for name in grid.cells if is_known(name)})
    grid.number_twins([name for name in grid.cells if is_known(name)])
    for name in grid.cells:
        codes = [it for pattern, it in _CODES.items() if re.fullmatch(pattern, name)]
        if name in _LABELS:
            grid.codebook[name] = Entry(_LABELS[name], "labels", _EVERYWHERE)
        elif codes:
            grid.codebook[name] = Entry(level="scale", codes=[*_EVERYWHERE, *codes[0]])
        else:
            grid.cells[name] = grid.cells[name].mask(
                Column(grid.cells[name], _EVERYWHERE).is_unknown
            )
    return grid
