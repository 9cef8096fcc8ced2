"""The signals of one turn, from the turn, its feedback, and what the user said next."""

import re
from collections.abc import Sequence

from judges import Turn
from judges.turn import Feedback

ASKS_FOR_A_PERSON = re.compile(
    r"(?:speak|talk|connect|transfer)\b.{0,30}\b(?:human|person|operator|representative|manager)"
    r"|(?:позов|поклич|соедин|з.єдна|переключ|перемкн|нуж|потріб).{0,30}(?:оператор|человек|людин|менеджер)",
    re.IGNORECASE,
)
WORD = re.compile(r"\w{3,}")
STEM_LENGTH = 5
REPHRASE_OVERLAP = 0.7


def signals_of(turn: Turn, feedback: Sequence[Feedback], following: Turn | None) -> dict[str, str]:
    """Evidence by signal name."""
    found = {}
    for given in feedback:
        if "thumb" in given.name.lower() and given.value in (0, -1, "down"):
            found["thumbs_down"] = given.comment or f"{given.name} = {given.value}"
    if following and (request := ASKS_FOR_A_PERSON.search(following.input)):
        found["escalation"] = f"the user then wrote “{request[0]}”"
    elif turn.handoff and not ASKS_FOR_A_PERSON.search(turn.input):
        found["escalation"] = "the assistant handed off to a person"
    if following and not (turn.output or "").rstrip().endswith("?") and _same_need(turn.input, following.input):
        found["rephrase"] = "the next message asks the same again"
    if failures := turn.failures:
        found["error"] = failures[0][:300]
    return found


def _same_need(first: str, second: str) -> bool:
    a, b = ({word[:STEM_LENGTH] for word in WORD.findall(text.lower())} for text in (first, second))
    return min(len(a), len(b)) >= 2 and 2 * len(a & b) / (len(a) + len(b)) >= REPHRASE_OVERLAP
