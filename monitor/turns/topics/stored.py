"""Each stream's topics, as they are stored and as new turns get them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter

from judges import Turn
from monitor.core.clock import FOREVER
from monitor.store import Connection, state
from monitor.turns.topics.clusters import Topics


@dataclass(frozen=True, slots=True)
class Learned:
    sample: str = ""
    """A hash of the ids of the turns that it was learned from."""
    topics: Topics = field(default_factory=lambda: Topics([], {}))
    earlier_names: list[str] = field(default_factory=list)
    """Any other topic on a stored turn is one that its sender gave."""
    labelled_until: int = FOREVER
    """Stored turns from this time on may still have an earlier topic, or none."""
    is_final: bool = False


_LEARNED = TypeAdapter(Learned)


def read(db: Connection, project: str, environment: str) -> Learned:
    stored: Any = state.get(db, f"topics:{project!r}:{environment!r}")
    return _LEARNED.validate_python(stored or {})


def save(db: Connection, project: str, environment: str, learned: Learned) -> None:
    state.put(db, f"topics:{project!r}:{environment!r}", _LEARNED.dump_python(learned, mode="json"))


def with_topics(db: Connection, turns: Mapping[int, Turn]) -> dict[int, Turn]:
    """Call it in the transaction that stores them, so that no turn is missed when topics change."""
    bare = {pk: turn for pk, turn in turns.items() if not turn.tags and not turn.topic}
    topics = {place: read(db, *place).topics for place in {(t.project, t.environment) for t in bare.values()}}
    found = {pk: known.of(t) for pk, t in bare.items() if (known := topics[t.project, t.environment]).names}
    return {pk: turn.model_copy(update={"topic": found[pk]}) if found.get(pk) else turn for pk, turn in turns.items()}
