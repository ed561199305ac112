"""The cohorts on which the notebooks run when no data is given."""

from importlib import import_module

from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.errors import require_known

_MAKERS = {
    "csf": ("bundled", "open_csf_cohort"),
    "adni": ("simulated_adni", "simulate_adni"),
    "unm": ("simulated_unm", "simulate_unm"),
    "visits": ("simulated_visits", "simulate_visits"),
}


def open_example(name: str, seed: int) -> Cohort:
    """The cohort, whose `usual` holds the settings that go with it."""
    require_known("example", [name], _MAKERS)
    module, maker = _MAKERS[name]
    make = getattr(import_module(f"dementia_kit.cohorts.{module}"), maker)
    return make() if name == "csf" else make(seed)
