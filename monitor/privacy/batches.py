"""Scrubs everything in a batch, before any of it is stored."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from operator import eq
from typing import TYPE_CHECKING, Any

from monitor.core.part import Batch, Part, Score

if TYPE_CHECKING:
    from monitor.privacy.scrubber import ScrubbedText, Scrubber

# The scrubber goes by the keys that values are under. These make them a label, a name that the team chose, and a user.
AS_LABEL, AS_TEAM_NAME, AS_USER = "id", "service.name", "user_id"
PART_IDS, SCORE_IDS = ("trace_id", "id", "parent_id", "session_id"), ("turn_id", "session_id", "id")
TEAM_NAMES_IN_A_RECORD = ("environment", "release", "prompt", "model")
# A tool's span is named after the tool.
KINDS_OF_TOOL_SPANS = {
    "openinference.span.kind": "TOOL",
    "gen_ai.operation.name": "execute_tool",
    "langfuse.observation.type": "tool",
    "traceloop.span.kind": "tool",
}


def scrub_batch(scrubber: "Scrubber", batch: Batch, stored_project: Callable[[str], str]) -> tuple[Batch, Counter[str]]:
    """Return the batch as it may be stored, with the same parts and scores in the same order, and counts to add."""
    items: list[Any] = [*batch.parts, *batch.scores]
    by_trace = defaultdict(list)
    for place, item in enumerate(items):
        by_trace[item.project, item.trace_id if isinstance(item, Part) else item.turn_id or place].append(place)
    results = scrubber.scrub_traces([[_content(items[place]) for place in places] for places in by_trace.values()])
    withheld: set[ScrubbedText] = set()
    pseudonym = cache(scrubber.pseudonym)
    for places, own in zip(by_trace.values(), results, strict=True):
        for place, (content, changed) in zip(places, own, strict=True):
            item = items[place]
            item = items[place] = item.copy() if type(item) is Part else replace(item)
            item.project = stored_project(item.project)
            if changed:
                withheld.update(text for text in changed if text.is_withheld)
                item.lookups = tuple(sorted({lookup for text in changed for lookup in text.lookups}))
                _fill(item, content, scrubber)
            for name in PART_IDS if type(item) is Part else SCORE_IDS:
                if id_ := getattr(item, name):
                    setattr(item, name, pseudonym(id_))
    scrubbed = Batch(items[: len(batch.parts)], items[len(batch.parts) :], list(map(scrubber.text, batch.refused)))
    return scrubbed, +Counter({"problem.withheld_texts": len(withheld)})


def _content(item: Part | Score) -> dict[str, Any]:
    """Return all of an item's text as one value. The session's id is there only for its lookups."""
    if isinstance(item, Score):
        return {AS_LABEL: [item.name, item.session_id], "content": [item.value, item.comment]}
    attributes = item.attributes
    content = {
        AS_LABEL: [item.name, item.library, item.session_id],
        AS_USER: item.user_id,
        "content": [item.error, attributes, item.resource, item.events],
    }
    if item.kind == "record":
        content[AS_TEAM_NAME] = list(map(attributes.get, TEAM_NAMES_IN_A_RECORD))
        rest = {key: value for key, value in attributes.items() if key not in TEAM_NAMES_IN_A_RECORD}
        content["content"] = [item.error, rest, item.resource, item.events]
    elif any(map(eq, map(attributes.get, KINDS_OF_TOOL_SPANS), KINDS_OF_TOOL_SPANS.values())):
        content |= {AS_TEAM_NAME: item.name, AS_LABEL: ["", item.library, item.session_id]}
    return content


def _fill(item: Part | Score, content: dict[str, Any], scrubber: "Scrubber") -> None:
    """Put scrubbed content back into its item. The keys are not looked up, since a custom pattern may change them."""
    labels, *values = content.values()
    if isinstance(item, Score):
        item.name, (item.value, item.comment) = labels[0], values[0]
        return
    user, (item.error, item.attributes, item.resource, item.events), *team_names = values
    item.name, item.library, _ = labels
    if item.user_id and user != item.user_id:
        _, item.user_id = scrubber.stored_forms(item.user_id)
    if item.kind == "record":
        item.attributes |= {key: name for key, name in zip(TEAM_NAMES_IN_A_RECORD, team_names[0], strict=True) if name}
    elif team_names:
        item.name = team_names[0]
