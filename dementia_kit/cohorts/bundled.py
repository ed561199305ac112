"""The data that ships with the kit: one open cohort, and the numbers printed in the papers."""

from dataclasses import replace

import pandas as pd

from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.cohorts.people import read_cohort
from dementia_kit.resources import DATA

# In mm³ in ADNIMERGE, and in thousands of mm³ in the first paper.
ADNI_VOLUMES = [
    "Ventricles",
    "Hippocampus",
    "WholeBrain",
    "Entorhinal",
    "Fusiform",
    "MidTemp",
    "ICV",
]


def open_csf_cohort() -> Cohort:
    """333 real people: cerebrospinal fluid analytes, APOE genotype, age, sex and impairment."""
    cohort = read_cohort(DATA / "open" / "craig_schapiro_2011.csv")
    markers = ["tau", "p_tau", "Ab_42", "Genotype"]
    panel = list(cohort.table.columns.drop([*markers, "age", "male", "Class"]))
    return replace(
        cohort,
        usual={
            "layers": {"Alzheimer's markers": markers, "protein panel": panel},
            "diagnosis_column": "Class",
            "control_label": "Control",
        },
        name="The open CSF cohort of Craig-Schapiro et al. (2011)",
        credit=(
            "Craig-Schapiro et al. (2011), PLoS ONE 6(4): e18850, as distributed in the R package "
            "modeldata under the MIT licence. Its values are transformed and have no units."
        ),
    )


def published(name: str) -> pd.DataFrame:
    """A table of numbers printed in one of the papers, by its file name in data/published."""
    return pd.read_csv(DATA / "published" / f"{name}.csv", encoding="utf-8")
