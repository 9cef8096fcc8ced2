"""Whether the assistant passed the conversation to a person."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache

from judges import Turn
from monitor.config.signals import SignalsConfig

WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
PERSON = r"(?:human(?! resource)|operator|person|representative|live (?:agent|chat|support))s?"
PASSING = r"(?:transfer|hand ?(?:off|over)|connect|escalate|route|forward|switch|request|call|talk|speak|contact)"
# A bare "agent" or "supervisor" is no person: that is how frameworks name a handoff between two models.
TO_A_PERSON = re.compile(
    rf"\b{PASSING} (?:\w+ ){{0,3}}{PERSON}\b|\b{PERSON} (?:\w+ )?(?:transfer|hand ?(?:off|over)|escalation|takeover)\b"
    r"|^(?:execute tool |tool )?(?:create escalation|escalate"
    r"(?: (?:ticket|case|issue|chat|conversation|call|to (?:support|manager|staff)))?)$"
)
# Such steps decide about a handoff, and run on turns that have none.
ONLY_ASKS = re.compile(r"\b(?:should|check|needs?|is|can|detect|classify|decide|maybe|if|availability|status|hours)\b")
LONGEST_NAME = 200


def hands_off(turn: Turn, config: SignalsConfig) -> bool:
    """Return whether the turn was handed to a person: the record says so, or a handoff tool or span succeeded."""
    return (
        turn.handoff
        or any(
            _is_handoff(call.name[:LONGEST_NAME], config.handoff_tools) for call in turn.tool_calls if not call.error
        )
        or any(
            _is_handoff(step.name[:LONGEST_NAME], config.handoff_spans + config.handoff_tools)
            for step in turn.steps
            if not step.error
        )
    )


@lru_cache(maxsize=2000)
def _is_handoff(name: str, configured: tuple[str, ...]) -> bool:
    if any(fnmatchcase(name.lower(), pattern.lower()) for pattern in configured):
        return True
    words = WORD_BREAK.sub(" ", name).lower().strip()
    return TO_A_PERSON.search(words) is not None and not ONLY_ASKS.search(words)
