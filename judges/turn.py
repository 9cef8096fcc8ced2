"""The turn: a user's message, the steps taken, and the answer."""

import json
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field


def _in_utc(time: datetime) -> datetime:
    try:
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError("the time is out of range") from None


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Time = Annotated[datetime, AfterValidator(_in_utc)]
Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
Count = Annotated[int, Field(ge=0, lt=2**40)]
Amount = Annotated[float, Field(ge=0, lt=1e15)]


class Value(BaseModel):
    """An immutable record. Unknown fields are ignored, and a numeric id is read as text."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class ToolCall(Value):
    name: str
    arguments: Any = None
    result: Any = None
    error: str | None = None
    id: str | None = None

    @property
    def arguments_json(self) -> str:
        """The arguments in one spelling, so that equal calls compare equal."""
        return json.dumps(self.arguments, sort_keys=True, ensure_ascii=False)


def _as_calls(value: Any) -> Any:
    listed = [value] if isinstance(value, str | dict) else value
    return [{"name": c} if isinstance(c, str) else c for c in listed] if isinstance(listed, list | tuple) else value


ExpectedCalls = Annotated[tuple[ToolCall, ...], BeforeValidator(_as_calls)]
"""Each is a tool's name, or a call with the arguments that matter."""


class Message(Value):
    role: str
    content: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    name: str | None = None


class Document(Value):
    id: str | None = None
    content: str | None = None
    score: float | None = None


class Step(Value):
    """One span of the turn. `kind` is `model`, `tool`, `retrieval`, `agent` or `other`."""

    name: str
    kind: str = "other"
    error: str | None = None


class Feedback(Value):
    name: str
    value: bool | float | str
    comment: str | None = None


class Turn(Value):
    """The unit that is judged and counted. Only `input` is required."""

    id: str | None = None
    time: Time | None = None
    project: str = "default"
    environment: str = "production"
    session_id: str | None = None
    user_id: str | None = None

    input: str
    output: str | None = None
    expected: str | None = None
    expected_tools: ExpectedCalls = ()
    expected_sources: Names = ()
    """The ids of documents that should be retrieved."""
    history: tuple[Message, ...] = ()
    documents: tuple[Document, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    steps: tuple[Step, ...] = ()
    feedback: tuple[Feedback, ...] = ()

    error: str | None = None
    finish_reason: str | None = None
    handoff: bool = False
    """The conversation was passed to a person."""
    partial: bool = False
    """The record stops before the turn did, so a missing answer proves nothing."""

    tags: Names = ()
    release: str | None = None
    prompt: str | None = None
    model: str | None = None
    language: str | None = None
    topic: str | None = None
    source_url: str | None = None
    metadata: dict[str, Any] = Field(default_factory=dict)

    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cost_usd: Amount | None = None
    latency_ms: Amount | None = None

    @property
    def system_prompt(self) -> str:
        return "\n".join(m.content for m in self.history if m.role in ("system", "developer") and m.content)

    @property
    def failures(self) -> list[str]:
        """One line for each thing that went wrong, tools first."""
        found = {call.error: f"{call.name}: {call.error}" for call in self.tool_calls if call.error}
        for step in self.steps:
            if step.error:
                found.setdefault(step.error, f"{step.name}: {step.error}")
        if self.error:
            found.setdefault(self.error, self.error)
        return list(found.values())
