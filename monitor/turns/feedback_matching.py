"""Attaches feedback that named no project to its turn or session, and counts feedback that matches nothing."""

from collections.abc import Iterable, Sequence

from monitor.core.clock import MINUTE
from monitor.core.part import DEFAULT_PROJECT
from monitor.core.projects import ALL_PROJECTS
from monitor.ingest.tombstones import tombstone
from monitor.runtime.context import Monitor
from monitor.store import Connection, counters, feedback, feedback_matching, locks, people, queues, segments, work
from monitor.store.feedback import Subject
from monitor.store.turns import TurnSummary

# Feedback may come before its trace, so it is counted as unmatched only after this long.
PATIENCE = 10 * MINUTE
NO_SUCH_ID = (
    "no turn or session has its id after ten minutes; check that turn_id is the trace's id in hex. It is kept, and "
    "is attached if the turn still arrives"
)
AMBIGUOUS = "it names no project, and several have a turn or session with its id; send `project` with it"
OTHER_PROJECT = "its id is in another project than the one that it or its credential names"


def match_feedback(monitor: Monitor, leases: list[work.Lease]) -> None:
    """Look for the turn or session of each leased subject. A lease's `since` is when its feedback arrived."""
    with monitor.store.write_side_by_side() as db:
        locks.take_sessions(db, (lease.key[2] for lease in leases if lease.key[1] == "session"))
        now, held = monitor.now(), work.finish(db, leases)
        arrivals: dict[Subject, int] = {lease.key: lease.since for lease in leases if lease.key in held}
        projects = feedback_matching.projects_having(db, arrivals)
        unmatched = {s: projects[s[1:]] for s in arrivals if s[0] not in projects[s[1:]]}
        movable = feedback_matching.movable(db, {id_ for _, _, id_ in unmatched})
        erased = _of_erased_people(monitor, db, [subject for subject in movable if not projects[subject[1:]]])
        given, causes = feedback.with_times(db, unmatched), []
        for subject, elsewhere in sorted(unmatched.items()):
            if subject in erased:
                feedback_matching.move(db, subject, None)
            elif subject in movable and len(elsewhere) == 1:
                feedback_matching.move(db, subject, project := next(iter(elsewhere)))
                work.add(db, queues.SIGNALS, [(project, *subject[1:])], now)
            elif subject not in given or arrivals[subject] > now:
                continue  # It is gone, or a new turn queued it and it has been counted before.
            elif now < arrivals[subject] + PATIENCE:
                work.add(db, queues.MATCH_FEEDBACK, {subject: arrivals[subject]}, arrivals[subject] + PATIENCE)
            else:
                causes.append(NO_SUCH_ID if not elsewhere else AMBIGUOUS if subject in movable else OTHER_PROJECT)
        for cause in sorted(set(causes)):
            counters.add_problem(db, "unmatched_feedback", cause, now, causes.count(cause))


def _of_erased_people(monitor: Monitor, db: Connection, subjects: Sequence[Subject]) -> set[Subject]:
    """Intake could not check these against tombstones, since it did not know their project."""
    if not (subjects and people.has_tombstones(db)):
        return set()
    names = {stream.project for stream in segments.streams(db, ALL_PROJECTS)}
    marks = {tombstone(monitor.key, name, *s[1:]): s for s in subjects for name in names}
    return {marks[mark] for mark in people.find_tombstones(db, marks)}


def queue_waiting_feedback(db: Connection, heads: Iterable[TurnSummary], now: int) -> None:
    """Queue the feedback that came before these turns, and named no project."""
    ids = {id_ for head in heads if head.project != DEFAULT_PROJECT for id_ in (head.id, head.session_id) if id_}
    if ids:
        work.add(db, queues.MATCH_FEEDBACK, feedback_matching.movable(db, ids), now)
