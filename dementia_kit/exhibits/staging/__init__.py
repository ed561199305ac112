"""What the notebook subtype_and_stage takes from the kit."""

from dementia_kit.exhibits.staging.inputs import stage_settings

__all__ = ["stage_settings"]
