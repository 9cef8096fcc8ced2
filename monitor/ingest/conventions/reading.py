"""What one span says, in our words."""

from dataclasses import dataclass, field
from typing import Any

from judges import Document, Message, ToolCall


@dataclass(slots=True)
class Reading:
    kind: str = "other"
    input: str | None = None
    output: str | None = None
    asked: list[Message] = field(default_factory=list)
    answered: list[Message] = field(default_factory=list)
    documents: list[Document] = field(default_factory=list)
    tool: ToolCall | None = None
    tags: list[str] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)
    model: str | None = None
    finish_reason: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None


def indexed(attributes: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    """Gather `prefix.N.rest` attributes into one dict for each N, in numeric order."""
    items: dict[int, dict[str, Any]] = {}
    prefix += "."
    for key, value in attributes.items():
        if key.startswith(prefix):
            index, _, rest = key[len(prefix) :].partition(".")
            if index.isdecimal() and len(index) < 9:
                items.setdefault(int(index), {})[rest] = value
    return [items[index] for index in sorted(items)]


def count_of(value: Any) -> int | None:
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**31 else None
