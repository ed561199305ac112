"""How a setting is declared. The checks, starter file, form and manual all read this."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Holds = Literal["", "measures", "labels", "files"]


class Section(BaseModel):
    """Settings that belong together. The docstring of a subclass is its heading."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


def setting(about: str, example: str, *, default: Any = None, holds: Holds = "") -> Any:
    """`example` is as typed in a study file. `holds` marks a setting that names columns."""
    return Field(default, description=about, examples=[example], json_schema_extra={"holds": holds})
