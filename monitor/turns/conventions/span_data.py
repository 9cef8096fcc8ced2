"""What one span says, whichever convention it follows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from judges import Document, Message, ToolCall
from monitor.core.part import Part
from monitor.turns.conventions.usage import Usage


@dataclass(slots=True)
class ModelCall:
    """One call to a model."""

    read_request: Callable[[], list[Message]] = list
    """Reads the request's messages. History is most of a trace, and few calls need theirs read."""
    reply: list[Message] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    model: str | None = None
    provider: str | None = None
    response_id: str | None = None
    finish_reason: str | None = None
    _request: list[Message] | None = None

    @property
    def request(self) -> list[Message]:
        """The request's messages, which are read on first use."""
        if self._request is None:
            self._request = self.read_request()
        return self._request

    @property
    def reply_text(self) -> str | None:
        """What the model wrote, with any inline reasoning."""
        texts = [m.content for m in self.reply if m.role == "assistant" and m.content is not None]
        return "\n".join(texts) if texts else None

    @property
    def has_content(self) -> bool:
        """Whether the reply was recorded."""
        return any(message.content is not None or message.tool_calls for message in self.reply)


@dataclass(slots=True)
class SpanData:
    """A span, and what a convention's reader found in it."""

    span: Part
    kind: str = "other"
    """`model`, `tool`, `retrieval`, `agent`, `other`, or `auxiliary`: a step such as an embedding or a guardrail,
    whose input and output are never the turn's."""
    input: Any = None
    output: Any = None
    """Like `input`, in whatever shape the application gave it."""
    error: str | None = None
    """Why the step failed, which may be more than the span's status says."""
    call: ModelCall | None = None
    tool: ToolCall | None = None
    documents: list[Document] = field(default_factory=list)
