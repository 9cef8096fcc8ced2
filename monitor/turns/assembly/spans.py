"""A trace's parts as one tree of spans: updates merged, and log records attached."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from monitor.core.part import WHOLE_TRACE, Part


def tree_of(parts: Sequence[Part]) -> list[Part]:
    """Return the spans depth first, siblings by start. Each `parent_id` names an earlier one, or is empty."""
    spans = _merged(parts)
    children = defaultdict(list)
    top = WHOLE_TRACE if WHOLE_TRACE in spans else ""
    for id_, span in spans.items():
        if id_ != top and span.parent_id not in spans and span.parent_id != top:
            spans[id_] = replace(span, parent_id=top)
    latest_first = sorted(spans.values(), key=lambda span: (span.start or 0, span.end or 0, span.id), reverse=True)
    for span in latest_first:
        children[span.parent_id].append(span)
    ordered: list[Part] = []
    stack = sorted(children[""], key=lambda span: span.is_root)
    while spans:
        if not stack:  # Spans that are each other's parents.
            while latest_first[-1].id not in spans:
                latest_first.pop()
            stack = [replace(latest_first[-1], parent_id="")]
        if (span := stack.pop()).id in spans:
            del spans[span.id]
            ordered.append(span)
            stack += children[span.id]
    return ordered


def _merged(parts: Sequence[Part]) -> dict[str, Part]:
    """The spans by id. Of two values the later by the source's clock wins, else the later arrival."""
    spans: dict[str, Part] = {}
    logs = []
    for part in sorted(parts, key=lambda part: (part.updated or 0, part.kind == "update")):
        if part.kind == "log":
            logs.append(part)
        elif part.kind != "record":
            spans[part.id] = _updated(spans[part.id], part) if part.id in spans else part
    attached = defaultdict(list)
    for log in sorted(logs, key=lambda log: log.start or 0):
        id_ = log.parent_id or "logs"
        spans.setdefault(id_, replace(log, id=id_, parent_id="", attributes={}))
        attached[id_].append({"name": log.name, "attributes": log.attributes})
    for id_, events in attached.items():
        spans[id_] = replace(spans[id_], events=spans[id_].events + events)
    return spans


def _updated(span: Part, update: Part) -> Part:
    attributes = span.attributes | update.attributes
    earlier, later = (part.attributes.get("langfuse.trace.tags") for part in (span, update))
    if isinstance(earlier, list) and isinstance(later, list):  # Langfuse adds tags, and replaces all else.
        attributes["langfuse.trace.tags"] = earlier + [tag for tag in later if tag not in earlier]
    kept = ("parent_id", "is_root", "name", "end", "error", "events", "library", "session_id", "user_id")
    return replace(
        update,
        **{name: getattr(update, name) or getattr(span, name) for name in kept},
        start=min(filter(None, (span.start, update.start)), default=None),
        attributes=attributes,
        resource=span.resource | update.resource,
    )
