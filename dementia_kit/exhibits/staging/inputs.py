"""From a study's settings to the estimator's."""

from typing import Any

from dementia_kit.errors import InputError
from dementia_kit.study.study import Study


def stage_settings(study: Study) -> dict[str, Any]:
    """The arguments of `SubtypeAndStage` that a study asks for.

    Parameters
    ----------
    study : what `open_study` gave.

    Examples
    --------
    >>> model = SubtypeAndStage(**stage_settings(open_study(example="visits")))
    """
    if not study.stage_markers:
        raise InputError(
            "Set `stage_markers` to the measurements that worsen with the disease, as in "
            '{"pTau": 1, "Hippocampus": -1}: 1 if higher is worse, and -1 if lower is worse.'
        )
    return {
        "markers": study.stage_markers,
        "n_subtypes": study.n_subtypes,
        "max_subtypes": study.max_subtypes,
        "thresholds": study.stage_thresholds or (1, 2, 3),
        "ceiling": study.stage_ceiling,
        "variant": study.variant or "refined",
        "n_starts": study.stage_starts,
        "n_steps": study.stage_steps,
        "random_state": study.seed,
        "scheduler": study.scheduler,
    }
