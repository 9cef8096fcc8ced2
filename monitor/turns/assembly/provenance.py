"""Where in a span a turn's question or answer was found, and how to map one that is still a structure."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from monitor.core.part import Part
from monitor.ingest.content.encoded import decode
from monitor.ingest.content.messages import text_of

DIRECTIONS = {
    "input": ("input", "prompt", "request", "user"),
    "output": ("output", "completion", "response", "result", "choice"),
}
MAX_DEPTH = 12
MAX_PATH_LENGTH = 200


@dataclass(frozen=True, slots=True)
class Location:
    """A place in a span."""

    span_id: str
    span_name: str
    attribute: str | None
    """An attribute's name and a path into its value, or None if the text was put together from several."""
    event: str | None = None
    """The event that has the attribute, if the span itself has not."""


def locate(span: Part, field: str, text: str) -> Location:
    """Return the place of a turn's `input` or `output` in the span that it was taken from."""
    holders = [(None, span.attributes), *((event["name"], event["attributes"]) for event in span.events)]
    matches = [
        (any(word in f"{event} {key}".lower() for word in DIRECTIONS[field]), leaf == text, path, event)
        for event, attributes in holders
        for key, value in attributes.items()
        for path, leaf in _leaves(value, key, text)
        if text in leaf
    ]
    # The last of equals, since a history may hold the same words earlier.
    *_, path, event = max(reversed(matches), key=lambda match: match[:2], default=(None, None))
    return Location(span.id, span.name, path, event)


def _leaves(value: Any, path: str, whole: str | None = None, depth: int = 0) -> Iterator[tuple[str, str]]:
    """Yield each text in a value with its path. A structure whose JSON is `whole` counts as one text."""
    decoded = value if value == whole else decode(value)
    if isinstance(decoded, str):
        yield path, decoded
    elif isinstance(decoded, dict | list) and depth < MAX_DEPTH:
        if whole and whole[0] in "{[" and text_of(decoded) == whole:
            yield path, whole
            return
        for key, item in decoded.items() if isinstance(decoded, dict) else enumerate(decoded):
            yield from _leaves(item, f"{path}.{key}", whole, depth + 1)


def mapping_advice(span: Part | None, field: str, text: str) -> str:
    """Return the setting that would read a question or answer that is still a structure. It quotes no values."""
    leaves = list(_leaves(text, "")) if decode(text) is not text else []
    inner = max(leaves, key=lambda leaf: (" " in leaf[1], len(leaf[1])), default=("", ""))[0][:MAX_PATH_LENGTH]
    noun = "questions" if field == "input" else "answers"
    if span is None:
        advice = f"send the text alone as `{field}`, or import with --map {field}={field}{inner}"
    elif (place := locate(span, field, text)).attribute and not place.event and inner:
        source = json.dumps((place.attribute or "")[:MAX_PATH_LENGTH] + inner, ensure_ascii=False)
        advice = f"to read the text in them, set ingest.mapping to {{{field}: {source}}}"
    else:
        advice = f"record the text in an attribute of its own, and name that in ingest.mapping.{field}"
    return f"{noun} look like JSON or a printed object: {advice}. If they really are JSON, set ingest.json_{noun}: true"
