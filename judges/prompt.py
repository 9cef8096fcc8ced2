"""What is sent to a model: our instructions, and users' text kept apart from them as JSON."""

import json
from dataclasses import dataclass
from typing import Any

OWN_CALL_MARK = "[turnwatch-judge]"
"""Opens every system message that we send, so that a call traced back into the monitor is known for ours."""

SHORTEST_CUT = 200
# The nesting depth at which each of these fields is taken to start. The application's own JSON starts at 3.
FIELD_DEPTHS = {"metadata": 3, "tool_call": 2, "document": 2}


@dataclass(frozen=True, slots=True)
class Prompt:
    """One request to a model.

    Args:
        instructions: The system message.
        material: The user message, which is JSON.
        schema: The JSON schema of the reply.
        shortened: Whether part of the material was left out.
    """

    instructions: str
    material: str
    schema: dict[str, Any]
    shortened: bool = False

    @property
    def size(self) -> int:
        """The number of characters sent."""
        return len(self.instructions) + len(self.material)


def as_json(value: Any) -> str:
    """Return `value` as JSON for a prompt, where no text can close the string that holds it.

    `<|` is escaped too, since it opens the control tokens of many local models.
    """
    spelled = json.dumps(value, ensure_ascii=False, default=str).replace("<|", "<\\u007c")
    return spelled.encode(errors="replace").decode()


def fit(fields: dict[str, Any], limit: int) -> tuple[str, bool]:
    """Return `fields` as JSON of about `limit` characters at most, and whether anything was left out.

    The longest texts lose their middles first, so that a short question survives a long document.
    """
    whole = as_json(fields)
    if len(whole) <= limit:
        return whole, False
    items = limit // SHORTEST_CUT
    while items > 2 and len(as_json(_cut(fields, SHORTEST_CUT, items))) > limit:
        items = items * 2 // 3
    fits, too_long = SHORTEST_CUT, limit
    while too_long - fits > 20:
        length = (fits + too_long) // 2
        fits, too_long = (length, too_long) if len(as_json(_cut(fields, length, items))) <= limit else (fits, length)
    return as_json(_cut(fields, fits, items)), True


def _cut(value: Any, length: int, items: int, depth: int = 0) -> Any:
    # Below a document, message or call lies the application's own JSON, which is cut as one text.
    if depth > 2 and isinstance(value, dict | list | tuple) and len(spelled := as_json(value)) > length:
        value = spelled
    if isinstance(value, str) and len(value) > length:
        tail = length // 3
        return f"{value[: length - tail]} [… {len(value) - length} characters left out …] {value[-tail:]}"
    if depth == 0:
        return {key: _cut(item, length, items, FIELD_DEPTHS.get(key, 1)) for key, item in value.items()}
    if depth <= 2 and isinstance(value, dict):
        return {key: _cut(item, length, items, depth + 1) for key, item in value.items()}
    if depth <= 2 and isinstance(value, list | tuple):
        if len(value) > items:
            half = max(1, items // 2)
            value = [*value[:half], f"[… {len(value) - 2 * half} left out …]", *value[-half:]]
        return [_cut(item, length, items, depth + 1) for item in value]
    return value
