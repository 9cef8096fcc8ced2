"""Recognises answers that refuse, ask for details, or announce a handoff."""

from monitor.core.text.cues import Text

# A refusal comes first. Later in a long answer, such words are a caveat.
OPENING = 160


def refuses(answer: Text) -> bool:
    return answer.find("refuses", 0, OPENING) is not None


def asks_for_details(answer: Text) -> bool:
    """Return whether the answer needs something from the user. A closing courtesy or an offer of more does not."""
    return answer.find_unless("asks_for_details", "courtesy", stops=".!?") is not None


def announces_handoff(answer: Text) -> bool:
    """Return whether the answer hands the user to a person, and does not merely offer or decline to."""
    # A condition governs its sentence, but a negation only its clause: "I cannot do that, so I am transferring you".
    is_unconditional = answer.find_unless("hands_off", "only_offers", stops=".!?") is not None
    return is_unconditional and answer.find_unless("hands_off", "declines") is not None
