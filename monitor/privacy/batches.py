"""Scrubs everything in a batch, before any of it is stored."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from monitor.core.part import Batch, Part, Score

if TYPE_CHECKING:
    from monitor.privacy.scrubber import Scrubber

Item = TypeVar("Item", Part, Score)


def scrub_batch(scrubber: "Scrubber", batch: Batch, stored_project: Callable[[str], str]) -> tuple[Batch, Counter[str]]:
    """Return the batch as it may be stored, with the same parts and scores in the same order, and counts to add."""
    items: list[Any] = [*batch.parts, *batch.scores]
    by_trace = defaultdict(list)
    for place, item in enumerate(items):
        by_trace[item.project, item.trace_id if isinstance(item, Part) else item.turn_id or place].append(place)
    withheld = set()
    for places in by_trace.values():
        results = scrubber.together([_content(items[place]) for place in places])
        for place, result in zip(places, results, strict=True):
            found = [text for text in result.texts if text.detection.findings]
            withheld |= {text.source for text in found if text.is_withheld}
            lookups = tuple(sorted({lookup for text in found for lookup in text.lookups}))
            items[place] = _rebuilt(scrubber, items[place], result.value, lookups)
            items[place].project = stored_project(items[place].project)
    scrubbed = Batch(items[: len(batch.parts)], items[len(batch.parts) :], list(map(scrubber.text, batch.refused)))
    return scrubbed, +Counter({"problem.withheld_texts": len(withheld)})


def _content(item: Part | Score) -> list[Any]:
    """Names and ids go under `id`, which makes them labels. The ids are there only for their lookups."""
    if isinstance(item, Score):
        return [{"id": [item.name, item.session_id]}, item.value, item.comment]
    labels = {"id": [item.name, item.library, item.session_id, item.user_id]}
    return [labels, item.error, item.attributes, item.resource, item.events]


def _rebuilt(scrubber: "Scrubber", item: Item, content: list[Any], lookups: tuple[str, ...]) -> Item:
    def pseudonyms(*names: str) -> dict[str, Any]:
        return {name: scrubber.pseudonym(id_) for name in names if (id_ := getattr(item, name))}

    (labels,) = content[0].values()
    if isinstance(item, Score):
        ids = pseudonyms("turn_id", "session_id", "id")
        return replace(item, name=labels[0], value=content[1], comment=content[2], lookups=lookups, **ids)
    _, error, attributes, resource, events = content
    return replace(
        item,
        name=labels[0],
        library=labels[1],
        error=error,
        attributes=attributes,
        resource=resource,
        events=events,
        lookups=lookups,
        **pseudonyms("trace_id", "id", "parent_id", "session_id", "user_id"),
    )
