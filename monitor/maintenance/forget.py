"""Erases one person's whole sessions, and keeps them from coming back."""

from pydantic import BaseModel, Field

from monitor.core.actor import Actor
from monitor.core.clock import FOREVER
from monitor.core.json_values import storable
from monitor.evaluation.sampling.enqueue import session_key
from monitor.failures.user_sketch import sketch_of
from monitor.ingest.stored_ids import stored_project
from monitor.ingest.tombstones import EVERY_PROJECT, tombstone
from monitor.maintenance.person import (
    Person,
    PersonalData,
    find_personal_data,
    identify_person,
    index_old_traces,
    summarise,
)
from monitor.privacy.audit_target import customer_target
from monitor.privacy.key import PSEUDONYM_PREFIX
from monitor.runtime.context import Monitor
from monitor.store import (
    Connection,
    alerts,
    audit,
    counters,
    erasure,
    expired_failures,
    people,
    queues,
    search_purge,
    segments,
    sqlite_files,
    verdicts,
    work,
)

OUT_OF_REACH = (
    "Git history, and other copies of golden files and exports",
    "backups",
    "notices already delivered, and what was sent to model providers, Langfuse or a collector",
    "the application's own logs, and Kafka topics",
)
OUT_OF_REACH_ON_POSTGRES = "PostgreSQL's dead rows and write-ahead log, until it vacuums and recycles them"


class ErasureReceipt(BaseModel):
    """What an erasure removed, and what it could not reach."""

    sessions: int
    turns: int = Field(description="Includes traces that were still arriving.")
    other_traces: int = Field(description="Traces that were not turns: ignored ones, and those with no conversation.")
    feedback: int
    out_of_reach: list[str]


def preview(monitor: Monitor, person: Person) -> dict[str, int]:
    """Return the counts that erasing a person would put on the receipt."""
    index_old_traces(monitor)
    with monitor.store.read() as db:
        return find_personal_data(db, monitor.key, person).counts


def advice_on_no_match(monitor: Monitor, person: Person, id_: str | None) -> str:
    """Say that nothing is stored about a person, and what else to try. `id_` is their user or session id as typed."""
    nothing = f"Nothing matched this {person.kind}, so nothing stored is erased."
    if id_ is None:
        return f"{nothing} If you know the person's id, try --user or --session."
    lines = [f"{nothing} An id must be exactly as the application sent it, in the same case."]
    plain = id_.strip().lower()
    user, session = (plain, None) if person.kind == "user" else (None, plain)
    if plain and (found := _matches(monitor, identify_person(monitor, person.projects, user, session, None))):
        lines.append(f"In lower case, --{person.kind} would match {found}.")
    is_contact = monitor.scrubber.lookup(storable(id_))
    if is_contact and (found := _matches(monitor, identify_person(monitor, person.projects, None, None, id_))):
        lines.append(f"Given as --value, it would match {found}.")
    else:
        lines.append("To look for an e-mail address or phone number that the person gave, use --value.")
    return "\n".join(lines)


def _matches(monitor: Monitor, person: Person) -> str:
    """Return in words what erasing a person would remove, or "" if nothing."""
    counts = preview(monitor, person)
    nouns = {"sessions": "session", "turns": "turn", "other_traces": "other trace", "feedback": "feedback item"}
    return ", ".join(f"{n:,} {noun}{'s' * (n > 1)}" for name, noun in nouns.items() if (n := counts[name]))


def forget(monitor: Monitor, person: Person, actor: Actor) -> ErasureReceipt:
    """Erase a person from their projects. Running it again is safe, and finishes an interrupted run."""
    index_old_traces(monitor)
    places = [EVERY_PROJECT] if person.projects.names is None else person.projects.names
    # An erasure that finds nothing is recorded under the projects that were asked for.
    named = sorted({stored_project(monitor, p) for p in places if not p.startswith(PSEUDONYM_PREFIX)} or places)
    with monitor.store.write_alone() as db:
        found, now = find_personal_data(db, monitor.key, person), monitor.now()
        own = [(place, person.kind, form) for place in places for form in person.forms]
        for until, erased in (
            (now, [*own, *(subject for subject in found.subjects if subject[1] == "session")]),
            (FOREVER, [subject for subject in found.subjects if subject[1] == "turn"]),
        ):
            people.add_tombstones(db, {tombstone(monitor.key, *subject) for subject in erased}, until)
        target = customer_target(monitor.key, person.kind, person.id)
        for project in sorted({project for project, _, _ in found.subjects}) or named:
            audit.record(db, actor, "customer.erase", now, project=project, target=target)
        _erase(db, found, now)
        streams = [stream.pk for stream in segments.streams(db, person.projects)]
        for form in person.forms if person.kind != "value" else ():
            expired_failures.remove_user(db, streams, sketch_of([f"{person.kind} {form}"], monitor.key))
    if not monitor.store.is_postgres:
        sqlite_files.wipe_deleted(monitor.store)
    out_of_reach = [*OUT_OF_REACH, *([OUT_OF_REACH_ON_POSTGRES] if monitor.store.is_postgres else [])]
    return ErasureReceipt(**found.counts, out_of_reach=out_of_reach)


def erase_late_traces(monitor: Monitor, leases: list[work.Lease]) -> None:
    """Erase traces that turned out to be an erased person's only when a later span named them."""
    with monitor.store.write_alone() as db:
        late = erasure.with_derived_traces(db, [pk for (pk,) in work.finish(db, leases)])
        _erase(db, summarise(db, set(late), set(late.values()), set()), monitor.now())
        search_purge.request(db)


def _erase(db: Connection, found: PersonalData, now: int) -> None:
    judged = verdicts.of_turns(db, found.traces)
    spans = erasure.erase(db, found.traces, found.subjects)
    alerts.forget(db, found.turns, now)
    for queue in (queues.MATCH_FEEDBACK, queues.SIGNALS):
        work.remove(db, queue, found.subjects)
    work.remove(db, queues.QUIET_SESSIONS, set(map(session_key, found.turns)))
    queues.recount(db, found.turns, now)
    queues.redetect(db, [(head, verdict.series) for head in found.turns for verdict in judged[head.pk]], now)
    counters.add(db, {"spans": -spans, "turns": -len(found.turns), "erased_turns": len(found.turns)}, now)
