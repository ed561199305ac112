"""What the notebook subtype_and_stage takes from the kit."""

from dementia_kit.exhibits.staging.figures import courses_figure, positions_figure, valley_figure
from dementia_kit.exhibits.staging.inputs import stage_settings
from dementia_kit.exhibits.staging.tables import count_people, later_visits, stage_bands
from dementia_kit.exhibits.staging.text import stage_methods, summarise_stages

__all__ = [
    "count_people",
    "courses_figure",
    "later_visits",
    "positions_figure",
    "stage_bands",
    "stage_methods",
    "stage_settings",
    "summarise_stages",
    "valley_figure",
]
