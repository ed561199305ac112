"""Any file or folder to a cohort. Only here is one study's download told from another's."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from dementia_kit.cohorts.adni_folder import ADNI_SETTINGS, find_adni_tables, read_adni_folder
from dementia_kit.cohorts.adnimerge import ADNI_LAYERS, is_adnimerge, read_baseline
from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.cohorts.people import read_cohort


def open_cohort(path: Path, *, columns: list[str], folder: Path, **reading: Any) -> Cohort:
    """`columns` are analysed, and may be patterns. Other files are named from `folder`."""
    usual = {"diagnosis_column": "DX_bl", "control_label": "CN"}
    if path.is_dir() and find_adni_tables(path).keys() >= {"wmh", "csf"}:
        return replace(read_adni_folder(path), study="ADNI", usual=usual | ADNI_SETTINGS)
    if is_adnimerge(path):
        usual_too = {**usual, "layers": ADNI_LAYERS}
        return replace(read_baseline(path, columns), study="ADNI", usual=usual_too)
    return read_cohort(path, columns=columns, **reading)
