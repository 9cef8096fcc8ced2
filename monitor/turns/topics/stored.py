"""Each stream's topics, as they are stored and as new turns get them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter

from judges import Turn
from monitor.core.clock import FOREVER
from monitor.store import Connection, queues, state, turns, work
from monitor.turns.opening_requests import SessionStarts
from monitor.turns.topics.clusters import Topics

MOST_BUILT_AGAIN = 200


@dataclass(frozen=True, slots=True)
class LearnedTopics:
    """A stream's topics, and how far its stored turns have been given them."""

    sample: str = ""
    """A hash of the ids of the turns that it was learned from."""
    topics: Topics = field(default_factory=lambda: Topics([], {}))
    earlier_names: list[str] = field(default_factory=list)
    """Any other topic on a stored turn is one that its sender gave."""
    labelled_until: int = FOREVER
    """Stored turns from this time on may still have an earlier topic, or none."""
    is_final: bool = False


_LEARNED = TypeAdapter(LearnedTopics)


def read(db: Connection, project: str, environment: str) -> LearnedTopics:
    """Return what has been learned for a stream."""
    stored: Any = state.get(db, f"topics:{project!r}:{environment!r}")
    return _LEARNED.validate_python(stored or {})


def save(db: Connection, project: str, environment: str, learned: LearnedTopics) -> None:
    """Store what has been learned for a stream."""
    state.put(db, f"topics:{project!r}:{environment!r}", _LEARNED.dump_python(learned, mode="json"))


def with_topics(db: Connection, given: Mapping[int, Turn], just_stored: Collection[int] = ()) -> dict[int, Turn]:
    """Return the turns, with a topic on those that have no tags and whose stream has learned some.

    Call it in the transaction that stores them, so that no turn is missed when topics change. Where one opens a
    session whose later turns are stored already, it queues those to be built again.
    """
    bare = {pk: turn for pk, turn in given.items() if not turn.tags and not turn.topic}
    topics = {place: read(db, *place).topics for place in {(t.project, t.environment) for t in bare.values()}}
    bare = {pk: turn for pk, turn in bare.items() if topics[turn.project, turn.environment].names}
    starts = SessionStarts(db, bare, just_stored)
    found = {pk: topics[turn.project, turn.environment].of(starts.request_of(turn)) for pk, turn in bare.items()}
    for project, session_id, time in starts.opened_late():
        later = turns.of_session(db, project, session_id, time, before=0, limit=MOST_BUILT_AGAIN)
        work.add(db, queues.SETTLE, [(h.pk,) for h in later if h.pk not in given and not h.expired], work.AT_ONCE)
    return {pk: turn.model_copy(update={"topic": found[pk]}) if found.get(pk) else turn for pk, turn in given.items()}
