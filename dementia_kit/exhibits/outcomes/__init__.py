"""Exhibits of the reports on follow-up and replication."""

from dementia_kit.exhibits.outcomes.follow_up_tables import (
    show_added_value,
    show_decline,
    show_hazards,
    show_risks,
    show_trials,
)
from dementia_kit.exhibits.outcomes.follow_up_text import conclude_follow_up, or_say_why
from dementia_kit.exhibits.outcomes.plan import plan_follow_up
from dementia_kit.exhibits.outcomes.replication import (
    conclude_replication,
    judge_replication,
    show_replication,
)
from dementia_kit.exhibits.outcomes.rounds import replication_rounds
from dementia_kit.outcomes.events import risk_curves
from dementia_kit.outcomes.trials import trials_by_group

__all__ = [
    "conclude_follow_up",
    "conclude_replication",
    "judge_replication",
    "or_say_why",
    "plan_follow_up",
    "replication_rounds",
    "risk_curves",
    "show_added_value",
    "show_decline",
    "show_hazards",
    "show_replication",
    "show_risks",
    "show_trials",
    "trials_by_group",
]
