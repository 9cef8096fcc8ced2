"""What ingestion stores: the immutable parts of a trace, and feedback."""

from collections import Counter
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any

MAX_ID_LENGTH = 500
DEFAULT_PROJECT = "default"
# The id of the part that speaks for a whole trace, where the source has such a record beside its spans.
WHOLE_TRACE = "trace"
# The kind of a span that was copied out of a trace with several exchanges, into the trace of one of them.
DERIVED = "derived"


@dataclass(slots=True)
class Part:
    """One span, log record, event or turn record. Its key is its project, trace, kind, id and version."""

    project: str
    trace_id: str
    kind: str
    """`span`, an `update` to one, a `log` of its parent span, `derived`, or a `record` of a whole turn."""
    id: str = ""
    version: str = ""
    """Set where the source can update a part, so that each update is a part of its own."""
    updated: int | None = None
    """When the source made this version."""
    parent_id: str = ""
    is_root: bool = False
    name: str = ""
    start: int | None = None
    end: int | None = None
    error: str | None = None
    attributes: dict[str, Any] = field(default_factory=dict)
    resource: dict[str, Any] = field(default_factory=dict)
    events: list[dict[str, Any]] = field(default_factory=list)
    library: str = ""
    """The instrumentation scope's name."""
    session_id: str | None = None
    user_id: str | None = None
    arrival: int = 0
    """When the part was received. It is set only on the first part of each delivery."""
    lookups: tuple[str, ...] = ()
    """Keyed hashes of the e-mail addresses and phones that scrubbing removed, by which `forget` finds the part."""

    def copy(self) -> "Part":
        """Return a shallow copy, several times faster than `dataclasses.replace`."""
        return Part(*_fields_of_part(self))


_fields_of_part = attrgetter(*(own.name for own in fields(Part)))


@dataclass(slots=True)
class Score:
    """One piece of feedback, on a turn or else on a session. A later one with the same id, or name, replaces it."""

    project: str
    name: str
    value: bool | float | str
    turn_id: str | None = None
    session_id: str | None = None
    id: str | None = None
    comment: str | None = None
    time: int | None = None
    lookups: tuple[str, ...] = ()
    any_project: bool = False
    """Neither the sender nor its credential named a project, so it belongs to the one that has its turn or session."""


@dataclass(slots=True)
class Batch:
    """What one request or one stretch of a file holds. It is committed whole."""

    parts: list[Part] = field(default_factory=list)
    scores: list[Score] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    """Why each item that could not be taken was left out."""
    dropped: Counter[str] = field(default_factory=Counter)
    """How many items were accepted but discarded as useless to a monitor, by the name of their counter."""

    def extend(self, other: "Batch") -> None:
        """Append another batch's items and counts."""
        self.parts += other.parts
        self.scores += other.scores
        self.refused += other.refused
        self.dropped += other.dropped
