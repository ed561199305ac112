"""From a clustering notebook's parameters to its cohort, layers and diagnosis."""

import re
from dataclasses import replace
from typing import Any

from dementia_kit.cohorts.adnimerge import is_adnimerge, read_adnimerge_cohort
from dementia_kit.cohorts.bundled import open_csf_cohort
from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.cohorts.people import read_cohort
from dementia_kit.exhibits.clustering.adni import measured_layers
from dementia_kit.multilayer.columns import unusable_columns
from dementia_kit.reading.names import fold, match_names
from dementia_kit.report.wording import listing

Layers = dict[str, list[str]]

_MOST_CODES = 10
_CSF_MARKERS = ["tau", "p_tau", "Ab_42", "Genotype"]
_DIAGNOSIS = re.compile(r".*\b(diagnos[ie]s|diag|dx)\b.*|class|group")
_SITE = re.compile(r".*\b(site|centre|center)( id)?")


def read_for_clustering(
    data: str | None, layers: Layers | None, diagnosis: str | None, **options: Any
) -> tuple[Cohort, Layers, str | None]:
    """Fill in what was not given. `options` are those of `read_cohort`."""
    if data is None:
        cohort, diagnosis = open_csf_cohort(), diagnosis or "Class"
        panel = cohort.table.columns.drop([*_CSF_MARKERS, "age", "male", "Class"])
        layers = layers or {"Alzheimer's markers": _CSF_MARKERS, "protein panel": list(panel)}
    elif is_adnimerge(data):
        cohort, diagnosis = read_adnimerge_cohort(data), diagnosis or "DX_bl"
        layers = layers or measured_layers(cohort.table)
    elif layers:
        cohort = read_cohort(data, columns=layer_columns(layers), **options)
    else:
        cohort, layers, diagnosis = _read_as_one_layer(data, diagnosis, options)
    layers = {name: match_names("column", layer, cohort.table) for name, layer in layers.items()}
    diagnosis = _find_diagnosis(cohort, diagnosis)
    # A diagnosis or a site may be coded in numbers, whose median would mean nothing.
    coded = {*_labels_named(cohort, _DIAGNOSIS), *_sites(cohort), diagnosis} - {None}
    labels = dict.fromkeys(coded - set(layer_columns(layers)), "category")
    return replace(cohort, table=cohort.table.astype(labels)), layers, diagnosis


def layer_columns(layers: Layers) -> list[str]:
    return [column for layer in layers.values() for column in layer]


def layer_warnings(cohort: Cohort, layers: Layers, diagnosis: str | None) -> list[str]:
    columns = list(dict.fromkeys(layer_columns(layers)))
    warnings = [
        f"The column '{name}' is in a layer, but looks unfit for one ({reason}). "
        "It is left out of the clusters' descriptions."
        for name, reason in unusable_columns(cohort.table[columns]).items()
    ]
    if diagnosis in columns:
        warnings.append(
            f"The diagnosis, '{diagnosis}', is in a layer, so the clusters' agreement with it is "
            "built in."
        )
    return warnings


def _find_diagnosis(cohort: Cohort, given: str | None) -> str | None:
    if given is not None:
        return match_names("column", [given], cohort.table)[0]
    return next(iter(_labels_named(cohort, _DIAGNOSIS)), None)


def _labels_named(cohort: Cohort, pattern: re.Pattern[str]) -> list[str]:
    """Few values are needed too, or "age at diagnosis" would pass for a diagnosis."""
    named = [name for name in cohort.attributes if pattern.fullmatch(fold(name))]
    is_label = cohort.table[named].dtypes == "category"
    return [n for n in named if is_label[n] or cohort.table[n].nunique() <= _MOST_CODES]


def _sites(cohort: Cohort) -> list[str]:
    return [name for name in cohort.attributes if _SITE.fullmatch(fold(name))]


def _read_as_one_layer(
    data: str, diagnosis: str | None, options: dict[str, Any]
) -> tuple[Cohort, Layers, str | None]:
    whole = read_cohort(data, **options)
    diagnosis = _find_diagnosis(whole, diagnosis)
    reasons = {name: "dates or free text" for name in whole.table if name not in whole.attributes}
    reasons |= {str(name): why for name, why in unusable_columns(whole.table).items()}
    reasons |= dict.fromkeys(_sites(whole), "a site")
    reasons |= dict.fromkeys(_labels_named(whole, _DIAGNOSIS), "a diagnosis")
    if diagnosis:
        reasons[diagnosis] = "the diagnosis"
    columns = [name for name in whole.table if name not in reasons]
    # Read again, because the reader is stricter about the columns that are analysed.
    cohort = read_cohort(data, columns=columns, **options)
    note = f"No layers were given, so one layer holds every usable column: {listing(columns, 40)}."
    if reasons:
        note += f" Left out: {listing((f'{name} ({why})' for name, why in reasons.items()), 40)}."
    return replace(cohort, notes=(*cohort.notes, note)), {"all": columns}, diagnosis
