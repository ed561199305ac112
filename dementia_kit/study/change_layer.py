"""Each person's rates of change as one more layer, as in Gamberger et al. 2017."""

from dataclasses import replace

from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.errors import InputError
from dementia_kit.outcomes.slopes import yearly_rates
from dementia_kit.study.settings import Settings

LAYER = "change"


def rate_name(column: str) -> str:
    return f"{column} per year"


def with_change_layer(settings: Settings, cohort: Cohort) -> tuple[Settings, Cohort]:
    """Add a column such as "MMSE per year" for each of `change_layer`, and the layer of them."""
    if not settings.change_layer:
        return settings, cohort
    if cohort.visits is None:
        raise InputError("`change_layer` needs several visits a person. Set `time_column`.")
    rates = yearly_rates(cohort.visits, settings.change_layer).rename(columns=rate_name)
    if taken := [
        *rates.columns.intersection(cohort.table.columns),
        *{LAYER} & {*(settings.layers or ())},
    ]:
        raise InputError(f"`change_layer` needs the name '{taken[0]}'. Rename yours.")
    if rates.isna().all(axis=None):
        raise InputError("`change_layer` needs people who were measured a year or more apart.")
    note = (
        f"The layer '{LAYER}' holds each person's least-squares change a year, where their "
        "measurements span about a year or more."
    )
    layers = (settings.layers or {}) | {LAYER: list(rates.columns)}
    cohort = replace(cohort, table=cohort.table.join(rates), notes=(*cohort.notes, note))
    return settings.model_copy(update={"layers": layers}), cohort
