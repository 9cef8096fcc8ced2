"""Whether the assistant passed the conversation to a person."""

import re

from judges import Turn
from monitor.config.signals import SignalsConfig

TO_A_PERSON = re.compile(r"escalate|(?:transfer|hand.?off|hand.?over|connect).*(?:human|operator|live.?agent)", re.I)


def hands_off(turn: Turn, config: SignalsConfig) -> bool:
    names = [*(call.name for call in turn.tool_calls), *(step.name for step in turn.steps)]
    return turn.handoff or any(name in config.handoff_tools or TO_A_PERSON.search(name[:200]) for name in names)
