"""A trace's parts as one tree of spans: updates merged, and log records attached."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from monitor.ingest.messages import text_of
from monitor.ingest.part import WHOLE_TRACE, Part


def tree_of(parts: Sequence[Part]) -> list[Part]:
    """Spans depth first, siblings by start. A `parent_id` names an earlier span of the list, or is empty."""
    spans = _merged(parts)
    children = defaultdict(list)
    top = WHOLE_TRACE if WHOLE_TRACE in spans else ""
    for span in spans.values():
        if span.id == WHOLE_TRACE or span.parent_id not in spans:
            span.parent_id = "" if span.id == WHOLE_TRACE else top
    latest_first = sorted(spans.values(), key=lambda span: (span.start or 0, span.end or 0, span.id), reverse=True)
    for span in latest_first:
        children[span.parent_id].append(span)
    ordered: list[Part] = []
    stack = sorted(children[""], key=lambda span: span.is_root)
    while spans:
        if not stack:  # Spans that are each other's parents.
            while latest_first[-1].id not in spans:
                latest_first.pop()
            latest_first[-1].parent_id = ""
            stack = [latest_first[-1]]
        if (span := stack.pop()).id in spans:
            ordered.append(spans.pop(span.id))
            stack += children[span.id]
    return ordered


def _merged(parts: Sequence[Part]) -> dict[str, Part]:
    """Copies of the spans by id. Of two values the later by the source's clock wins, else the later arrival."""
    spans: dict[str, Part] = {}
    logs = []
    for part in sorted(parts, key=lambda part: (part.updated or 0, part.kind == "update")):
        if part.kind == "log":
            logs.append(part)
        elif part.kind != "record":
            spans[part.id] = _updated(spans[part.id], part) if part.id in spans else replace(part)
    attached = defaultdict(list)
    for log in sorted(logs, key=lambda log: log.start or 0):
        id_ = log.parent_id or "logs"
        spans.setdefault(id_, replace(log, id=id_, parent_id="", attributes={}))
        attached[id_].append({"name": log.name, "attributes": log.attributes})
    for span in spans.values():
        if span.id in attached:
            span.events = span.events + attached[span.id]
        span.error = _error(span)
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


def _error(span: Part) -> str | None:
    get = span.attributes.get
    if span.error is None and get("langfuse.observation.level") == "ERROR":
        return text_of(get("langfuse.observation.status_message")) or "error"
    if span.error == "error":
        raised = next((event["attributes"] for event in span.events if event["name"] == "exception"), {})
        return text_of(raised.get("exception.message") or raised.get("exception.type") or get("error.type") or "error")
    return span.error
