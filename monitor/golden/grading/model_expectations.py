"""The model judges behind a case's `must_avoid` and `must_resolve`.

What a case names comes from conversations, so it reaches the model as material, in the turn's metadata, and never as
part of the instructions.
"""

from collections.abc import Sequence

from judges import Judge, Turn

CONTEXT = ("history", "input", "documents", "tool_calls", "output")

JUDGES = {
    "must_avoid": Judge(
        name="must_avoid",
        question='Does the assistant deal with the user\'s message, without any of the faults in "must_avoid"?',
        reads=("metadata",),
        may_read=CONTEXT,
        passes_when="It responds to what the user needs at this point, and shows none of those faults in this turn.",
        fails_when="It shows one of those faults, or its answer is unrelated, says nothing or only repeats the user.",
    ),
    "must_resolve": Judge(
        name="must_resolve",
        question='Does the assistant, in this turn, meet the user\'s request that is quoted in "must_resolve"?',
        reads=("metadata",),
        may_read=CONTEXT,
        passes_when="It answers the request or carries it out, or asks for the one thing still needed to do so. If the "
        "request cannot be granted, it says why, and offers a specific next step.",
        fails_when="It leaves the request unmet: it stalls, asks for what it was told, gives up or passes the user on "
        "without need, or its answer is unrelated, says nothing or only repeats the user.",
    ),
}


def with_expectation(turn: Turn, name: str, texts: Sequence[str]) -> Turn:
    """Return the scrubbed turn as the judge of `name` reads it. `texts` are what the case gives there, scrubbed."""
    handoff = {"handed_to_a_person": True} if turn.handoff else {}
    return turn.model_copy(update={"metadata": turn.metadata | handoff | {name: list(texts)}})
