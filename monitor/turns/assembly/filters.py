"""Leaves out the traces that the configuration says are no user's turn."""

from collections.abc import Sequence
from typing import Any

from judges import Turn
from monitor.config.ingest import Filter, IngestConfig
from monitor.core.part import Part
from monitor.ingest.content.mapping import follow, matches


def is_left_out(turn: Turn, tree: Sequence[Part], config: IngestConfig) -> bool:
    """Return whether `ingest.ignore` or `ingest.only` excludes a trace."""
    if any(_meets(turn, tree, given) for given in config.ignore):
        return True
    return bool(config.only) and not any(_meets(turn, tree, given) for given in config.only)


def _meets(turn: Turn, tree: Sequence[Part], given: Filter) -> bool:
    names = [span.name for span in tree if span.is_root or not span.parent_id]
    names += [span.attributes.get("langfuse.trace.name", "") for span in tree]
    holders = [turn.metadata, *(values for span in tree for values in (span.attributes, span.resource))]
    conditions: list[tuple[Any, list[Any]]] = [
        (given.name, list(filter(None, names))),
        (given.service, [span.resource.get("service.name") for span in tree]),
        (given.environment, [turn.environment]),
        (given.tag, list(turn.tags)),
        *((pattern, [follow(holder, key) for holder in holders]) for key, pattern in given.attributes.items()),
    ]
    return all(pattern is None or any(matches(value, pattern) for value in values) for pattern, values in conditions)
