"""The settings of subtype and stage."""

from dementia_kit.study.settings.declaring import Section, setting


class Staging(Section):
    """Subtype and stage"""

    stage_markers: dict[str, int] | None = setting(
        "Markers that worsen with the disease: 1 if higher is worse, -1 if lower is worse.",
        '{"pTau": 1, "Hippocampus": -1, "MMSE": -1}',
        holds="measures",
    )
