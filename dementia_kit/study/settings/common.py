"""The settings that every analysis shares."""

from typing import Literal

from dementia_kit.study.settings.declaring import Section, setting


class Data(Section):
    """Your data"""

    data: str | None = setting("The file or folder, from this one or in full.", '"clinic.xlsx"')


class Roles(Section):
    """What the columns are"""

    diagnosis_column: str | None = setting(
        "Each person's diagnosis. Results are compared with it.", '"Diagnosis"', holds="labels"
    )
    control_label: str | list[str] | None = setting("How the controls are labelled.", '"Control"')
    control_column: str | None = setting(
        "The column with that label, if it is not the diagnosis.", '"Group"', holds="labels"
    )
    site_column: str | None = setting(
        "Where each person was measured. Differences between sites are taken out.",
        '"Site"',
        holds="labels",
    )
    adjust_for: list[str] | None = setting(
        "Columns whose effect is taken out of the measurements before any analysis.",
        '["Age", "Sex"]',
        holds="measures",
    )
    covariates: list[str] | None = setting(
        "Columns to allow for when results are related to cognition or to follow-up.",
        '["Age", "Sex", "Education"]',
        holds="measures",
    )
    display_names: dict[str, str] | None = setting(
        "What to call columns in reports.", '{"hipp_vol": "Hippocampus"}'
    )
    units: dict[str, str] | None = setting("Units, for tables and axes.", '{"pTau": "pg/mL"}')
    max_missing: float = setting(
        'A column named by a pattern, such as "prot_*", is left out if more than this share of '
        "people lack it.",
        "0.2",
        default=0.5,
    )


class Running(Section):
    """Running"""

    variant: Literal["paper", "refined"] | None = setting(
        "The published methods, or the kit's refined ones. Your own data get the refined ones, "
        "and a paper's reproduction gets the paper's.",
        "paper",
    )
    seed: int = setting("The same seed gives the same results.", "1", default=0)
    scheduler: str | None = setting("A Dask scheduler to resample on.", '"tcp://HOST:8786"')
    output_dir: str | None = setting(
        "Where a notebook writes its files, in JupyterLab or under plain papermill.", '"results"'
    )
