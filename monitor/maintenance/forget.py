"""Erases one person's whole sessions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from monitor.core.clock import FOREVER
from monitor.core.errors import InputError
from monitor.core.projects import ALL_PROJECTS
from monitor.evaluation.sampling.enqueue import session_key
from monitor.ingest.tombstones import EVERY_PROJECT, tombstone
from monitor.runtime.context import Monitor
from monitor.store import (
    Connection,
    alerts,
    counters,
    erasure,
    feedback,
    people,
    queues,
    sqlite_files,
    traces,
    turns,
    verdicts,
    work,
)
from monitor.store.feedback import Subject
from monitor.store.queues import QUIET_SESSIONS
from monitor.store.sql import chunks
from monitor.store.turns import TurnSummary

OUT_OF_REACH = (
    "Git history, and other copies of golden files and exports",
    "backups",
    "notices already delivered, and what was sent to model providers, Langfuse or a collector",
    "the application's own logs, and Kafka topics",
)
OUT_OF_REACH_ON_POSTGRES = "PostgreSQL's dead rows and write-ahead log, until it vacuums and recycles them"


@dataclass(frozen=True, slots=True)
class Person:
    kind: Literal["user", "session", "value"]
    ids: frozenset[str]
    """The forms in which the id may be stored."""
    project: str | None


@dataclass(frozen=True, slots=True)
class Found:
    traces: dict[int, Subject]
    heads: list[TurnSummary]
    subjects: set[Subject]
    """Their sessions and turns."""

    @property
    def sessions(self) -> int:
        return sum(about == "session" for _, about, _ in self.subjects)


def person_of(
    monitor: Monitor, user: str | None, session: str | None, value: str | None, project: str | None
) -> Person:
    if sum(map(bool, (user, session, value))) != 1:
        raise InputError("name exactly one of a user, a session and a value")
    if id_ := user or session:
        return Person("user" if user else "session", frozenset({id_, monitor.scrubber.pseudonym(id_)}), project)
    if not (lookup := monitor.scrubber.lookup(value or "")):
        raise InputError("value: expected an e-mail address, or a phone number with its country code")
    return Person("value", frozenset({lookup}), project)


def find(monitor: Monitor, person: Person, settle_all: Callable[[Monitor], None]) -> Found:
    settle_all(monitor)
    with monitor.store.read() as db:
        return _find(db, person)


def _find(db: Connection, person: Person) -> Found:
    if person.kind == "value":
        subjects = {subject for lookup in person.ids for subject in people.look_up(db, lookup)}
    else:
        subjects = set(map(_subject, erasure.turns_where(db, f"{person.kind}_id", person.ids)))
    if person.kind == "session":
        subjects |= {(p, "session", id_) for id_ in person.ids for p in erasure.projects_with_feedback(db, id_)}
    subjects = {subject for subject in subjects if person.project in (None, subject[0])}
    while True:
        candidates = turns.find(db, {id_ for _, about, id_ in subjects if about == "turn"}, ALL_PROJECTS)
        candidates += erasure.turns_where(db, "session_id", {id_ for _, about, id_ in subjects if about == "session"})
        pks = [h.pk for h in candidates if _subject(h) in subjects or (h.project, "turn", h.id) in subjects]
        shared = erasure.sharing_text(db, pks)
        heads = list(turns.summaries(db, shared).values())
        wider = subjects | set(shared.values()) | set(map(_subject, heads))
        if wider == subjects:
            return Found(shared, heads, subjects)
        subjects = wider


def _subject(head: TurnSummary) -> Subject:
    return (head.project, "session", head.session_id) if head.session_id else (head.project, "turn", head.id)


def forget(monitor: Monitor, person: Person, settle_all: Callable[[Monitor], None]) -> dict[str, Any]:
    """Returns the receipt. Running it again is safe, and finishes an interrupted run."""
    now, place = monitor.now(), person.project or EVERY_PROJECT
    # First, so that nothing of theirs arrives between settling and erasing.
    with monitor.store.write_alone() as db:
        people.add_tombstones(db, [tombstone(monitor.key, place, person.kind, id_) for id_ in person.ids], now)
    settle_all(monitor)
    with monitor.store.write_alone() as db:
        found = _find(db, person)
        scores = sum(
            len(given) for subject, given in feedback.about(db, found.subjects).items() if subject in found.subjects
        )
        _erase(db, found, now)
        for about, until in (("session", now), ("turn", FOREVER)):
            people.add_tombstones(db, [tombstone(monitor.key, *s) for s in found.subjects if s[1] == about], until)
    if not monitor.store.is_postgres:
        sqlite_files.wipe_deleted(monitor.store)
    out_of_reach = [*OUT_OF_REACH, *([OUT_OF_REACH_ON_POSTGRES] if monitor.store.is_postgres else [])]
    return {
        "sessions": found.sessions,
        "turns": len(found.heads),
        "feedback": scores,
        "out_of_reach": out_of_reach,
    }


def _erase(db: Connection, found: Found, now: int) -> None:
    loaded = (trace for chunk in chunks(found.traces, 200) for trace in traces.load(db, chunk))
    spans = sum(part.kind == "span" for trace in loaded for part in trace.parts)
    judged = verdicts.of_turns(db, found.traces)
    erasure.erase(db, found.traces, found.subjects)
    alerts.forget(db, found.heads, now)
    work.remove(db, queues.SIGNALS, found.subjects)
    work.remove(db, QUIET_SESSIONS, set(map(session_key, found.heads)))
    queues.recount(db, found.heads, now)
    queues.redetect(db, [(head, verdict.series) for head in found.heads for verdict in judged[head.pk]], now)
    counters.add(db, {"spans": -spans, "turns": -len(found.heads), "erased_turns": len(found.heads)}, now)
