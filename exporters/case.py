"""A case: one line of the golden file."""

from typing import Any

from pydantic import ConfigDict, Field

from judges.turn import Document, Message, Names, ToolCall, Value


class Case(Value):
    """An input to replay, and what must hold for the answer. Fields that people add are kept."""

    model_config = ConfigDict(extra="allow")

    id: str
    input: str
    tags: Names = ()
    category: str | None = None
    history: tuple[Message, ...] = ()
    documents: tuple[Document, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    expected: str | None = None
    must_include: Names = ()
    must_not_include: Names = ()
    criteria: Names = ()
    known_failure: bool = False
    metadata: dict[str, Any] = Field(default_factory=dict)
