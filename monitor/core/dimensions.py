"""The dimensions by which turns are split into segments. Every report, filter and alert takes them from here."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from judges import Turn

BUILT_IN = ("tag", "topic", "release", "prompt", "model", "language", "tool")
DEPLOYED = ("release", "prompt", "model")
"""The dimensions that a team deploys. A new value marks a change, and old values stop appearing."""
MULTI_VALUED = ("tag", "tool")
"""One turn may have several values of these."""
METADATA = "metadata."
"""The prefix of the dimensions that `segments.metadata` lists."""
MAX_VALUE_LENGTH = 200


def is_metadata(dimension: str) -> bool:
    """Return whether the dimension is a key of the turns' metadata."""
    return dimension.startswith(METADATA)


def all_dimensions(metadata_keys: Iterable[str]) -> tuple[str, ...]:
    """Return the built-in dimensions, followed by one for each metadata key."""
    return (*BUILT_IN, *(METADATA + key for key in metadata_keys))


def display_order(dimension: str) -> tuple[int, str]:
    """Return a sort key that lists built-in dimensions in their usual order, and then metadata keys by name."""
    return BUILT_IN.index(dimension) if dimension in BUILT_IN else len(BUILT_IN), dimension


def dimension_values(turn: Turn, metadata_keys: Sequence[str] = ()) -> list[tuple[str, str]]:
    """Return a turn's distinct (dimension, value) pairs. Long values are cut to MAX_VALUE_LENGTH."""
    several = {"tag": turn.tags, "tool": [call.name for call in turn.tool_calls]}
    pairs = [(name, value) for name in BUILT_IN for value in several.get(name, [getattr(turn, name, None)])]
    pairs += [(METADATA + key, value) for key in metadata_keys for value in _as_text(_look_up(turn.metadata, key))]
    return list(dict.fromkeys((name, value[:MAX_VALUE_LENGTH]) for name, value in pairs if value))


def _look_up(metadata: Mapping[str, Any], key: str) -> Any:
    """Return the value of a metadata key, or None.

    A key with dots is first tried whole, as span attributes are named, and then as a path into nested objects.
    """
    if key in metadata:
        return metadata[key]
    outer, _, inner = key.partition(".")
    return _look_up(metadata[outer], inner) if isinstance(metadata.get(outer), Mapping) else None


def _as_text(value: Any) -> Iterator[str]:
    """Yield a value, or each item of a list, as text.

    Scalars are spelled as in JSON, so that `true` and `2` are the same value from a span, a record and a table.
    """
    for item in value if isinstance(value, list | tuple) else [value]:
        if isinstance(item, bool):
            yield str(item).lower()
        elif isinstance(item, float) and item.is_integer():
            yield str(int(item))
        elif isinstance(item, str | int | float):
            yield str(item).strip()
