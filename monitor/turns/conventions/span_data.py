"""What one span says, in our words."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from judges import Document, Message, ToolCall
from monitor.core.json_values import id_of, number_of
from monitor.core.part import Part
from monitor.ingest.content.messages import error_in, is_message, pick, text_of
from monitor.ingest.content.shapes import arguments_in


@dataclass(slots=True)
class Usage:
    """Input tokens include those read from a cache and written to it."""

    input: int | None = None
    output: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    cost_usd: float | None = None


@dataclass(slots=True)
class Call:
    """One call to a model."""

    asked: Callable[[], list[Message]]
    """Reads the request's messages. History is most of a trace, and few calls need theirs read."""
    answered: list[Message]
    usage: Usage
    model: str | None = None
    provider: str | None = None
    response_id: str | None = None
    finish_reason: str | None = None


@dataclass(slots=True)
class SpanData:
    span: Part
    kind: str = "other"
    input: Any = None
    output: Any = None
    """Like `input`, in whatever shape the application gave it."""
    call: Call | None = None
    tool: ToolCall | None = None
    documents: list[Document] = field(default_factory=list)


def tool_run(span: Part, name: Any, arguments: Any, result: Any, id_: Any = None) -> ToolCall:
    if isinstance(result, dict) and result.get("type") == "tool" and is_message(result):  # LangChain's ToolMessage
        result = pick(result["data"] if isinstance(result.get("data"), dict) else result, "content")
    error = span.error or error_in(result)
    name = id_of(name) or span.name or "tool"
    return ToolCall(name=name, arguments=arguments_in(arguments), result=text_of(result), error=error, id=id_of(id_))


def count_of(value: Any) -> int | None:
    number = value if type(value) is int else number_of(value)
    return int(number) if number is not None and 0 <= number < 2**31 else None


def cost_of(value: Any) -> float | None:
    number = number_of(value)
    return number if number is not None and 0 <= number < 1e6 else None
