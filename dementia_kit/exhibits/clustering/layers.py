"""The layers of a study that names none."""

from dataclasses import replace

from dementia_kit.errors import InputError
from dementia_kit.multilayer.columns import unusable_columns
from dementia_kit.multilayer.layers import ONLY_LAYER
from dementia_kit.reading.identifiers import identifying_columns
from dementia_kit.report.wording import listing
from dementia_kit.stats import roles
from dementia_kit.study.study import Study

# Settings that name what the clusters are to be judged by, or freed from.
_OTHER_USES = {
    "adjust_for",
    "group_column",
    "event_time_column",
    "death_time_column",
    "entry_column",
}


def with_layers(study: Study) -> Study:
    """The study, with one layer of every usable column if it sets no `layers`.

    That layer holds no identifier, date, site, diagnosis or outcome event, and nothing that the
    study adjusts for. An identifier or a date in a layer of the study's own is an error.

    Parameters
    ----------
    study : what `open_study` gave.

    Examples
    --------
    >>> study = with_layers(open_study(data="clinic.csv"))  # doctest: +SKIP
    >>> study.layers  # doctest: +SKIP
    """
    table = study.table
    if study.layers:
        named = dict.fromkeys(column for layer in study.layers.values() for column in layer)
        for name, why in identifying_columns(table[list(named)]).items():
            raise InputError(
                f"'{name}' could identify people ({why}), so it cannot be in a layer. Leave it "
                "out. If it is a measurement, give it a plainer name or a larger unit."
            )
        return study

    reasons = dict.fromkeys(table, "an identifier, a date, text or empty")
    reasons = {name: why for name, why in reasons.items() if name not in study.cohort.attributes}
    reasons |= {str(name): why for name, why in unusable_columns(table).items()}
    others = study.settings.model_dump(include=_OTHER_USES)
    taken = study.settings.columns("labels") + type(study.settings)(**others).columns()
    reasons |= dict.fromkeys(taken, "used by another setting")
    reasons |= dict.fromkeys(roles.sites(table), "a site")
    reasons |= dict.fromkeys(roles.diagnoses(table), "a diagnosis")
    columns = [name for name in table if name not in reasons]
    left_out = listing((f"{name} ({why})" for name, why in reasons.items()), 40)
    left_out = left_out and f" Left out: {left_out}."
    if len(columns) < 2:
        raise InputError(f"Clustering needs two columns of measurements. Set `layers`.{left_out}")
    # Read again, because the reader is stricter about the columns that are analysed.
    reread = study.changed(layers={ONLY_LAYER: columns})
    note = f"No `layers` were set, so one layer holds every usable column.{left_out}"
    cohort = replace(reread.cohort, notes=(*reread.cohort.notes, note))
    return replace(reread, cohort=cohort, chosen=study.chosen)
