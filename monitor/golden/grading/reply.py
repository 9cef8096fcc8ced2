"""A reply to a case: the application's, the one recorded in production, or a made-up one."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from exporters.case import Case
from exporters.synthetic_pii import Replay
from judges import Turn

RECORDED_DETAILS = ("steps", "error", "finish_reason", "handoff", "cost_usd", "latency_ms")
"""What a check may have failed a turn for, beside its answer, documents and calls. Kept in `metadata.bad_turn`."""


@dataclass(frozen=True, slots=True)
class ApplicationReply:
    """What the application did for one case, as a turn that judges can read."""

    turn: Turn
    """Not scrubbed."""
    reported: frozenset[str] = frozenset()
    """The fields of the application's turn record. Empty for plain text."""
    state: Any = None
    """The end state that the application reported, for `expected_state`."""
    crash: str | None = None

    @property
    def shows_steps(self) -> bool:
        """Whether the reply has any tool call, step or error for a check of steps to look at."""
        return bool(self.turn.tool_calls or self.turn.steps or self.turn.error)


def reply_with(replay: Replay, record: Mapping[str, Any]) -> ApplicationReply:
    """Return the reply that a turn record makes to a case. Raises pydantic's ValidationError for a wrong field.

    The turn has the case's conversation, tags, user id and metadata. Metadata in the record is added to the case's.
    """
    case = replay.case
    fields = case.model_dump(include={"id", "input", "history", "documents", "expected", "expected_tools", "tags"})
    fields |= {"expected_sources": case.source, "user_id": replay.user_id, "metadata": case.turn_metadata}
    turn = Turn.model_validate(fields | dict(record))
    turn = turn.model_copy(update={"metadata": case.turn_metadata | turn.metadata})
    return ApplicationReply(turn, frozenset(record), record.get("state"))


def has_bad_answer(case: Case) -> bool:
    """Return whether the case was harvested from a failure, and so holds the reply that failed."""
    return "bad_output" in case.metadata


def recorded_reply(replay: Replay) -> ApplicationReply | None:
    """Return the reply that failed in production, or None if the case holds none that can be read."""
    case = replay.case
    if has_bad_answer(case):
        record = {"output": case.metadata["bad_output"], "tool_calls": case.tool_calls, "documents": case.documents}
        # People edit the file, and `metadata` is not validated when it is read.
        with suppress(ValidationError, TypeError):
            return reply_with(replay, record | case.metadata.get("bad_turn", {}))
    return None
