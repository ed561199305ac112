"""The settings of subtype and stage."""

from dementia_kit.study.settings.declaring import Section, setting


class Staging(Section):
    """Subtype and stage"""

    stage_markers: dict[str, int] | None = setting(
        "Markers that worsen with the disease: 1 if higher is worse, -1 if lower is worse.",
        '{"pTau": 1, "Hippocampus": -1, "MMSE": -1}',
        holds="measures",
    )
    n_subtypes: int | None = setting(
        "Fit this many subtypes, whatever the evidence. Unset, the data decide.", "3"
    )
    max_subtypes: int = setting("The most subtypes that are tried.", "5", default=4)
    stage_thresholds: list[float] | None = setting(
        "The Z-scores that count as a marker's events. Unset, they are 1, 2 and 3.", "[1, 2, 3, 5]"
    )
    stage_ceiling: float | None = setting(
        "The Z-score at which markers end. Unset, it is the patients' 95th centile of each.", "5"
    )
    stage_starts: int = setting("Random starts for each number of subtypes.", "50", default=25)
    stage_steps: int = setting("Steps of the sampler of orders.", "1000000", default=100_000)
