"""The settings of the double dichotomy and of the report on cognition."""

from dementia_kit.study.settings.declaring import Section, setting


class Dichotomy(Section):
    """The double dichotomy"""

    vascular_markers: dict[str, int] | None = setting(
        "Vascular markers: 1 if higher is worse, -1 if lower is worse.",
        '{"WMH": 1, "PSMD": 1}',
        holds="measures",
    )
    alzheimer_markers: dict[str, int] | None = setting(
        "Alzheimer's markers, likewise. One pathway is enough.",
        '{"pTau": 1, "Amyloid ratio": -1}',
        holds="measures",
    )
    cognitive_markers: dict[str, int] | None = setting(
        "Cognitive tests, likewise, for a third axis that splits each group in two.",
        '{"Memory": -1, "Executive": -1}',
        holds="measures",
    )
    diagnosis_groups: dict[str, str] | None = setting(
        "Your diagnoses as the paper's LA, AD, SIVD and MX.", '{"Alzheimer": AD, "Mixed": MX}'
    )
    log_markers: list[str] | None = setting(
        "Markers to take the logarithm of. The refined score finds skewed ones itself.", '["WMH"]'
    )
    head_size_column: str | None = setting("Each person's head size.", '"ICV"', holds="measures")
    head_size_markers: list[str] | None = setting("The volumes to scale by it.", '["WMH"]')
    memory_column: str | None = setting("A memory score.", '"Memory"', holds="measures")
    executive_column: str | None = setting(
        "A score of executive function.", '"Executive"', holds="measures"
    )
    contamination: float = setting(
        "Sets the threshold: about half this share of healthy people score positive.",
        "0.05",
        default=0.1,
    )
    mapping: str = setting(
        "From distance to score: erf, linear or uniform.", "linear", default="erf"
    )
    n_resamples: int = setting(
        "Refits on resampled controls, for each person's interval.", "0", default=200
    )
    n_simulations: int = setting(
        "Further simulated cohorts, drawn only when no data is given.", "0", default=100
    )
    n_shuffles: int = setting("Shuffles, to show what selection does.", "100", default=1000)
