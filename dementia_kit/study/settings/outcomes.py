"""The settings of follow-up and replication."""

from dementia_kit.study.settings.declaring import Section, setting


class Outcomes(Section):
    """Follow-up and replication"""

    outcomes: list[str] | None = setting(
        "Measurements to follow over the visits.", '["MMSE"]', holds="measures"
    )
