"""From the parameters that the two dichotomy notebooks share to a cohort, controls and scores."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import pandas as pd

from dementia_kit.cohorts.adni_folder import ADNI_SETTINGS, read_adni_folder
from dementia_kit.cohorts.adnimerge import is_adnimerge, read_baseline
from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.cohorts.people import read_cohort
from dementia_kit.cohorts.simulated_unm import UNM_SETTINGS, simulate_unm
from dementia_kit.dichotomy.quadrants import DIAGNOSES
from dementia_kit.dichotomy.severity import FEWEST_CONTROLS, SeverityScore
from dementia_kit.errors import InputError
from dementia_kit.reading.names import fold, match_names, tidy
from dementia_kit.report.wording import listing
from dementia_kit.stats.columns import is_known, numbers

CONTROLS, PATIENTS = "Controls", "Patients"
PATHWAYS = {"VDS": "vascular", "ADS": "Alzheimer's"}
FEWEST_SHOWN = 3  # a summary of fewer people would give their values away
_MOST_LABELS = 6
_READING = ("id_column", "sheet", "missing_codes", "decimal")
_ADNIMERGE_SETTINGS = {"control_column": "DX_bl", "control_label": "CN"}


@dataclass(frozen=True)
class Settings:
    """The notebooks' parameters cells say what each of these means."""

    data: str | None = None
    seed: int = 0
    id_column: str | None = None
    diagnosis_column: str | None = None
    sheet: str | None = None
    missing_codes: dict[str, list[Any]] | None = None
    nominal: list[str] | None = None
    decimal: str | None = None
    vascular_markers: dict[str, int] | None = None
    alzheimer_markers: dict[str, int] | None = None
    control_label: Any = None
    control_column: str | None = None
    diagnosis_groups: dict[str, str] | None = None
    log_markers: list[str] | None = None
    head_size_column: str | None = None
    head_size_markers: list[str] | None = None
    adjust_for: list[str] | None = None
    site_column: str | None = None
    units: dict[str, str] | None = None
    memory_column: str | None = None
    executive_column: str | None = None
    covariates: list[str] | None = None
    contamination: float = 0.1
    mapping: str = "erf"

    @classmethod
    def among(cls, variables: Mapping[str, Any]) -> "Settings":
        """Pick the settings out of a notebook's variables."""
        return cls(**{field.name: variables[field.name] for field in fields(cls)})

    @property
    def markers(self) -> dict[str, int]:
        return {**(self.vascular_markers or {}), **(self.alzheimer_markers or {})}

    @property
    def cognition(self) -> dict[str, str]:
        """The cognitive columns that were given, by the score that should go with each."""
        pairs = {"VDS": self.executive_column, "ADS": self.memory_column}
        return {score: name for score, name in pairs.items() if name}

    @property
    def label_columns(self) -> list[str]:
        return [n for n in (self.diagnosis_column, self.control_column, self.site_column) if n]

    @property
    def columns(self) -> list[str]:
        names = [*(self.covariates or []), *(self.adjust_for or []), self.head_size_column]
        names += [*self.markers, *self.cognition.values(), *self.label_columns]
        return [name for name in dict.fromkeys(names) if name]

    def in_use(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def unit(self, name: str) -> str:
        return {fold(key): unit for key, unit in (self.units or {}).items()}.get(fold(name), "")

    def with_unit(self, name: str) -> str:
        return f"{name} ({self.unit(name)})" if self.unit(name) else name

    def severity_scores(self, n_resamples: int = 0) -> dict[str, SeverityScore]:
        """An unfitted score for each pathway that has markers."""
        logged = match_names("marker", self.log_markers or [], self.markers)
        scaled = match_names("marker", self.head_size_markers or [], self.markers)
        pathways = {"vascular": self.vascular_markers, "alzheimer": self.alzheimer_markers}
        return {
            axis: SeverityScore(
                markers,
                self.contamination,
                mapping=self.mapping,
                log=[name for name in markers if name in logged],
                head_size={name: str(self.head_size_column) for name in markers if name in scaled},
                covariates=self.adjust_for or [],
                site=self.site_column,
                n_resamples=n_resamples,
                random_state=self.seed,
            )
            for axis, markers in pathways.items()
            if markers
        }


@dataclass(frozen=True)
class Study:
    cohort: Cohort
    settings: Settings  # with the stand-in's or ADNI's own filled in
    is_control: pd.Series
    diagnosis: pd.Series  # LA, AD, SIVD or MX; missing for controls and for any other label
    label: pd.Series  # each person's group in tables and figures

    @property
    def table(self) -> pd.DataFrame:
        return self.cohort.table

    @property
    def has_diagnoses(self) -> bool:
        return bool(self.diagnosis.notna().any())

    def standardised(self, test: str) -> pd.Series:
        """A cognitive score, named with its unit: a Z-score on the controls if enough have it."""
        values = pd.Series(numbers(self.table, [test])[:, 0], self.table.index)
        controls = values[self.is_control].dropna()
        if len(controls) < FEWEST_CONTROLS or controls.nunique() == 1:
            return values.rename(self.settings.with_unit(test))
        return ((values - controls.mean()) / controls.std()).rename(f"{test} (Z-score)")


def open_study(settings: Settings) -> Study:
    """Read the stand-in, an ADNI download or the user's table, and find its controls."""
    cohort, settings = _read(settings)
    match_names("column", settings.units or {}, cohort.table)
    names = match_names("column", settings.columns, cohort.table)
    respelt = cohort.table.rename(columns=dict(zip(names, settings.columns, strict=True)))
    cohort = replace(cohort, table=respelt)

    control_column = str(settings.control_column or settings.diagnosis_column)
    marks = _labels(cohort.table[control_column])
    wanted = settings.control_label
    wanted = wanted if isinstance(wanted, list) else [wanted]
    is_control = marks.isin(match_names(f"{control_column} label", wanted, marks.dropna()))
    for score in settings.severity_scores().values():
        if not is_known(cohort.table[~is_control], needed := score.input_columns()).any():
            raise InputError(
                f"No patient has all of {listing(needed)}, so there is nobody to score."
            )

    given = pd.Series(PATIENTS, marks.index)
    if settings.diagnosis_column:
        given = _labels(cohort.table[settings.diagnosis_column])
    diagnosis = _as_papers_groups(given, is_control, settings.diagnosis_groups)
    return Study(cohort, settings, is_control, diagnosis, _shown(diagnosis, given, is_control))


def _read(settings: Settings) -> tuple[Cohort, Settings]:
    data = settings.data and Path(settings.data).expanduser()
    if not data:
        return simulate_unm(settings.seed), _completed(settings, UNM_SETTINGS)
    if data.is_dir():
        cohort, usual = read_adni_folder(data), ADNI_SETTINGS | {"diagnosis_column": "DX_bl"}
        if ADNI_SETTINGS["memory_column"] not in cohort.table:
            usual |= {"memory_column": None, "executive_column": None}
        return cohort, _completed(settings, usual)
    if is_adnimerge(data):
        settings = _completed(settings, _ADNIMERGE_SETTINGS)
        return read_baseline(data, settings.columns), settings
    settings = _completed(settings, {})
    options = {name: getattr(settings, name) for name in _READING}
    nominal = [*(settings.nominal or []), *settings.label_columns]
    return read_cohort(data, columns=settings.columns, nominal=nominal, **options), settings


def _completed(settings: Settings, usual: Mapping[str, Any]) -> Settings:
    """Fill in what the user left unset, and refuse settings that would be silently ignored."""
    filled = {name: value for name, value in usual.items() if getattr(settings, name) is None}
    markers = {fold(name) for name in replace(settings, **filled).markers}
    for name in filled.keys() & {"log_markers", "head_size_markers"}:
        filled[name] = [marker for marker in filled[name] if fold(marker) in markers]
    if not filled.get("head_size_markers", settings.head_size_markers):
        filled.pop("head_size_column", None)
    settings = replace(settings, **filled)
    if not settings.markers:
        raise InputError(
            "Set `vascular_markers`, `alzheimer_markers` or both, as in {pTau: 1, Abeta42: -1}. "
            "`dementia-kit init DIR --data FILE` writes a study file to fill in."
        )
    if settings.control_label in (None, []):
        raise InputError("Set `control_label` to the label of your controls, such as Control.")
    if not (settings.control_column or settings.diagnosis_column):
        raise InputError("Set `diagnosis_column` or `control_column`, to say who is a control.")
    if bool(settings.head_size_column) != bool(settings.head_size_markers):
        raise InputError("Set both `head_size_column` and `head_size_markers`, or neither.")
    if settings.diagnosis_groups and not settings.diagnosis_column:
        raise InputError("`diagnosis_groups` needs `diagnosis_column`.")
    return settings


def _labels(column: pd.Series) -> pd.Series:
    return column.astype(object).map(tidy, na_action="ignore")


def _as_papers_groups(
    given: pd.Series, is_control: pd.Series, groups: Mapping[str, str] | None
) -> pd.Series:
    if groups:
        labels = match_names("diagnosis", groups, given.dropna())
        found = match_names("group in the paper", groups.values(), DIAGNOSES)
        return given.map(dict(zip(labels, found, strict=True))).mask(is_control)
    upper = given.mask(is_control).astype("string").str.upper().astype(object)
    diagnosis = upper.where(upper.isin(DIAGNOSES))
    # "AD" beside MCI and the like is some other scheme of labels, not the paper's.
    return diagnosis.where(pd.Series(diagnosis.nunique() > 1, diagnosis.index))


def _shown(diagnosis: pd.Series, given: pd.Series, is_control: pd.Series) -> pd.Series:
    """The paper's groups, then the commonest other labels. Rare ones may be free text."""
    order = [name for name in DIAGNOSES if (diagnosis == name).any()]
    others = given[diagnosis.isna() & ~is_control].astype(object)
    others = others.replace({name: f"{name} (other)" for name in (CONTROLS, *order)})
    sizes = others.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    order += sorted(sizes.index[sizes >= FEWEST_SHOWN][: _MOST_LABELS - len(order)])
    others = others.where(others.isin(order) | others.isna(), "Other").fillna("No diagnosis")
    label = diagnosis.astype(object).fillna(others).mask(is_control, CONTROLS)
    kinds = pd.CategoricalDtype(list(dict.fromkeys([CONTROLS, *order, "Other", "No diagnosis"])))
    return label.astype(kinds).cat.remove_unused_categories()
