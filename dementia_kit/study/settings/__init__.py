"""Every setting of a study, each declared once."""

from typing import Any

from dementia_kit.study.settings.clustering import Clustering
from dementia_kit.study.settings.common import Data, Roles, Running
from dementia_kit.study.settings.declaring import Holds
from dementia_kit.study.settings.dichotomy import Dichotomy
from dementia_kit.study.settings.outcomes import Outcomes
from dementia_kit.study.settings.reading import Reading
from dementia_kit.study.settings.staging import Staging

SECTIONS = (Data, Reading, Roles, Clustering, Dichotomy, Staging, Outcomes, Running)


class Settings(Running, Outcomes, Staging, Dichotomy, Clustering, Roles, Reading, Data):
    def given(self) -> dict[str, Any]:
        """The settings that somebody chose, as opposed to the defaults."""
        return self.model_dump(exclude_unset=True, exclude_none=True)

    def naming(self, *kinds: Holds) -> dict[str, Any]:
        """The given settings that name columns of these kinds."""
        marks = [{"holds": kind} for kind in kinds]
        fields = Settings.model_fields
        return {k: v for k, v in self.given().items() if fields[k].json_schema_extra in marks}

    def columns(self, *kinds: Holds) -> list[str]:
        named = self.naming(*(kinds or ("measures", "labels"))).values()
        return list(dict.fromkeys(name for value in named for name in _columns_in(value)))


def _columns_in(value: Any) -> list[str]:
    """A column, a list of them, {column: direction} or {layer: columns}."""
    if isinstance(value, dict):
        return [name for k, v in value.items() for name in (v if isinstance(v, list) else [k])]
    return [value] if isinstance(value, str) else list(value)
