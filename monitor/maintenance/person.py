"""Finds everything that the store holds about one person: their whole sessions, whether or not those became turns."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from monitor.core.errors import InputError
from monitor.core.json_values import storable
from monitor.core.part import MAX_ID_LENGTH
from monitor.core.projects import Projects
from monitor.privacy.key import session_lookup
from monitor.runtime.context import Monitor
from monitor.store import Connection, erasure, feedback, feedback_matching, owners, people, stored_ids, traces, turns
from monitor.store.feedback import Subject
from monitor.store.sql import chunks
from monitor.store.turns import TurnSummary

INDEX_BATCH = 500


@dataclass(frozen=True, slots=True)
class Person:
    """Somebody to erase, and the projects to erase them from."""

    kind: Literal["user", "session", "value"]
    id: str
    """The id as it would be stored today, or the keyed hash of the value."""
    forms: frozenset[str]
    """Every form in which the id may be stored."""
    projects: Projects


@dataclass(frozen=True, slots=True)
class PersonalData:
    """What the store holds about a person."""

    traces: set[int]
    turns: list[TurnSummary]
    subjects: set[Subject]
    """Their sessions and turns, as feedback and lookups name them."""
    counts: dict[str, int]
    """For the receipt. A trace that is still arriving counts as a turn, and `other_traces` are those that are none."""


def identify_person(
    monitor: Monitor, projects: Projects, user: str | None, session: str | None, value: str | None
) -> Person:
    """Return the person with this user id, session id, or e-mail address or phone. Raises InputError."""
    if sum(map(bool, (user, session, value))) != 1:
        raise InputError("name exactly one of a user, a session and a value")
    scrubber = monitor.scrubber
    if projects.names is not None:
        projects = Projects.named(*(form for name in projects.names for form in scrubber.stored_forms(storable(name))))
    if given := user or session:
        id_ = storable(given)[:MAX_ID_LENGTH]
        kind: Literal["user", "session"] = "user" if user else "session"
        return Person(kind, scrubber.pseudonym(id_), frozenset(scrubber.stored_forms(id_)), projects)
    if not (lookup := scrubber.lookup(storable(value or ""))):
        raise InputError("value: expected an e-mail address, or a phone number with its country code")
    return Person("value", lookup, frozenset({lookup}), projects)


def index_old_traces(monitor: Monitor) -> None:
    """Make the traces that release 0.1.0 stored without a turn findable. Each batch commits by itself."""
    has_more = True
    while has_more:
        with monitor.store.write() as db:
            has_more = owners.index_old_traces(db, INDEX_BATCH)


def find_personal_data(db: Connection, key: bytes, person: Person) -> PersonalData:
    """Return all that belongs to the sessions that a person took part in. Call `index_old_traces` first."""
    pks, subjects = _naming(db, key, person)
    while True:
        pks |= erasure.traces_with_ids(db, subjects) | _in_sessions(db, subjects)
        shared = erasure.sharing_text(db, pks)
        heads = list(turns.summaries(db, shared).values())
        wider = subjects | set(shared.values()) | _sessions_of_unbuilt(db, set(shared))
        wider |= {(head.project, "session", head.session_id) for head in heads if head.session_id}
        if wider == subjects:
            return summarise(db, set(shared), subjects, _unattached_feedback(db, key, subjects))
        subjects = wider


def summarise(db: Connection, pks: set[int], attached: set[Subject], unattached: set[Subject]) -> PersonalData:
    """Return these traces and subjects with their turns and counts. `unattached` subjects have only feedback."""
    subjects = attached | unattached
    heads = list(turns.summaries(db, pks).values())
    turn_count = len(heads) + erasure.count_awaiting_first_turn(db, pks)
    counts = {
        "sessions": sum(about == "session" for _, about, _ in attached),
        "turns": turn_count,
        "other_traces": len(pks) - turn_count,
        "feedback": sum(len(own) for subject, own in feedback.with_times(db, subjects).items() if subject in subjects),
    }
    return PersonalData(pks, heads, subjects, counts)


def _naming(db: Connection, key: bytes, person: Person) -> tuple[set[int], set[Subject]]:
    """Return the traces and the subjects that name the person themselves."""
    found: list[tuple[int, str]] = []
    subjects: set[Subject] = set()
    if person.kind == "user":
        found = [(head.pk, head.project) for head in erasure.turns_where(db, "user_id", person.forms)]
        found += [(pk, project) for _, pk, project in owners.traces_naming(db, "user", person.forms)]
    elif person.kind == "session":
        subjects = stored_ids.sessions(db, person.forms)
        subjects |= {subject for subject, _ in stored_ids.feedback_keys(db, person.forms) if subject[1] == "session"}
        for id_ in person.forms:
            subjects |= {(project, "session", id_) for project, _, _ in people.look_up(db, [session_lookup(key, id_)])}
    else:
        subjects = people.look_up(db, person.forms)
    pks = {pk for pk, project in found if project in person.projects}
    return pks, {subject for subject in subjects if subject[0] in person.projects}


def _in_sessions(db: Connection, subjects: set[Subject]) -> set[int]:
    """Return the traces of these sessions.

    A turn belongs only to its own session: an inner span may name one that everybody shares, such as a tool server's.
    """
    ids = {id_ for _, about, id_ in subjects if about == "session"}
    pks = {h.pk for h in erasure.turns_where(db, "session_id", ids) if (h.project, "session", h.session_id) in subjects}
    naming = {
        pk for id_, pk, project in owners.traces_naming(db, "session", ids) if (project, "session", id_) in subjects
    }
    return pks | erasure.without_current_turn(db, naming)


def _sessions_of_unbuilt(db: Connection, pks: set[int]) -> set[Subject]:
    """Return the session of each trace that has no up-to-date turn to name it. The root span's comes first."""
    sessions = set()
    for chunk in chunks(erasure.without_current_turn(db, pks), erasure.BATCH):
        for trace in traces.load(db, chunk):
            if named := [part for part in trace.parts if part.session_id]:
                part = max(named, key=lambda part: part.is_root)
                sessions.add((part.project, "session", str(part.session_id)))
    return sessions


def _unattached_feedback(db: Connection, key: bytes, subjects: set[Subject]) -> set[Subject]:
    """Return the subjects of these sessions' and turns' feedback that is stored under another subject.

    That is feedback that named one of the sessions and a turn that never came, and feedback that named no project and
    has not been moved to theirs yet.
    """
    lookups = defaultdict[str, set[str]](set)
    for project, about, id_ in subjects:
        if about == "session":
            lookups[project].add(session_lookup(key, id_))
    naming = {(project, found) for project, own in lookups.items() for found in people.look_up(db, own)}
    ids = {subject[1:] for subject in subjects} | {found[1:] for _, found in naming}
    candidates = {found for found in feedback_matching.movable(db, {id_ for _, id_ in ids}) if found[1:] in ids}
    candidates |= {found for project, found in naming if found[0] == project}
    stored = feedback_matching.projects_having(db, candidates)
    theirs = {subject[1:] for subject in subjects}
    unplaced = (found for found in candidates if found[0] not in stored[found[1:]])
    return {found for found in unplaced if found[1:] in theirs or not stored[found[1:]]}
