"""The settings of follow-up and replication."""

from typing import Literal

from dementia_kit.study.settings.declaring import Section, setting

Grouping = Literal["subtypes", "clusters", "quadrants", "eight_groups", "stage", "severity"]


class Outcomes(Section):
    """Follow-up and replication"""

    outcomes: list[str] | None = setting(
        "Measurements to follow over the visits, the main one first.", '["MMSE"]', holds="measures"
    )
    group_by: Grouping | None = setting(
        "The groups to follow: subtypes, clusters, quadrants, eight_groups, stage or severity. "
        "Unset, they are the first of these that your settings describe.",
        "subtypes",
    )
    group_column: str | None = setting(
        "Or a column that holds groups of your own.", '"APOE4"', holds="measures"
    )
    severity_columns: list[str] | None = setting(
        "More baseline measures of severity, which the groups must add to.",
        '["CDRSB"]',
        holds="measures",
    )
    change_layer: list[str] | None = setting(
        "Measurements whose yearly rates of change form one more layer for the clustering.",
        '["MMSE", "FAQ"]',
        holds="measures",
    )
    event_label: str | list[str] | None = setting(
        "The visits' diagnosis that counts as the event, or its code in `event_column`.",
        '"Dementia"',
    )
    event_column: str | None = setting(
        "Who had the event (1 or yes), if not told by the diagnosis.", '"Converted"', holds="labels"
    )
    event_time_column: str | None = setting(
        "Time from baseline to the event, or else to the last contact.",
        '"Years followed"',
        holds="measures",
    )
    death_column: str | None = setting("Who died (1 or yes).", '"Died"', holds="labels")
    death_label: str | list[str] | None = setting(
        "The code for death, in `death_column` or else in the event's column.", '"2"'
    )
    death_time_column: str | None = setting(
        "Time from baseline to death.", '"Years to death"', holds="measures"
    )
    entry_column: str | None = setting(
        "The age or date at baseline, if those times are ages or dates.", '"Age"', holds="measures"
    )
    event_time_unit: Literal["years", "months", "weeks", "days"] | None = setting(
        "The unit of those times, if their names do not say.", "months"
    )
    trial_years: float = setting("The length of a planned trial.", "1.5", default=2.0)
    trial_visits_per_year: float = setting("Its visits each year.", "4", default=2.0)
    trial_slowing: float = setting(
        "The share of the decline that treatment should prevent.", "0.3", default=0.25
    )
    trial_dropout: float = setting("The share who leave it each year.", "0.15", default=0.1)
    trial_power: float = setting("Its chance of showing that effect.", "0.9", default=0.8)
    replication_data: str | None = setting(
        "A second cohort with the same columns. Without one, sites are compared.",
        '"second.csv"',
        holds="files",
    )
