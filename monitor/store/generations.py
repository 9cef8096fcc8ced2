"""The current configuration generation, and the long-running processes that share the store."""

from dataclasses import asdict, dataclass

from sqlalchemy import BigInteger, Column, Connection, Table, Text, delete, select

from monitor.store import state
from monitor.store.sql import Json, Key, metadata, upsert
from monitor.store.text_policy import NO_CUSTOMER_TEXT

STATE_NAME = "generation"

processes = Table(
    "processes",
    metadata,
    Column("id", Key, primary_key=True),
    Column("role", Text, nullable=False),
    Column("host", Text, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("sections", Json, nullable=False),
    Column("started_at", BigInteger, nullable=False),
    Column("seen_at", BigInteger, nullable=False),
    info=NO_CUSTOMER_TEXT,
)


@dataclass(frozen=True, slots=True)
class Generation:
    """The configuration that is in force."""

    number: int
    """Rises with every change, including a return to an earlier configuration."""
    fingerprint: str
    sections: dict[str, str]
    """A keyed hash of each section of the configuration, to say where two configurations differ."""
    since: int
    earlier: list[str]
    """The fingerprints that were in force before, oldest first."""


@dataclass(frozen=True, slots=True)
class RunningProcess:
    """A `serve` or `worker` process, as it last reported itself."""

    id: str
    role: str
    host: str
    fingerprint: str
    sections: dict[str, str]
    started_at: int
    seen_at: int


def current(db: Connection) -> Generation | None:
    """Return the generation in force, or None if no process has recorded one."""
    stored = state.get(db, STATE_NAME)
    return Generation(**stored) if stored else None


def save(db: Connection, generation: Generation) -> None:
    """Put a generation in force."""
    state.put(db, STATE_NAME, asdict(generation))


def save_process(db: Connection, process: RunningProcess) -> None:
    """Record that a process is alive."""
    upsert(db, processes, [asdict(process)])


def remove_process(db: Connection, id_: str) -> None:
    """Remove the record of a process that is stopping."""
    db.execute(delete(processes).where(processes.c.id == id_))


def remove_processes_seen_before(db: Connection, time: int) -> None:
    """Remove the records of processes that died without saying so."""
    db.execute(delete(processes).where(processes.c.seen_at < time))


def processes_seen_between(db: Connection, since: int, until: int) -> list[RunningProcess]:
    """Return the processes whose last report falls in this period, oldest first."""
    query = select(processes).where(processes.c.seen_at.between(since, until))
    return [RunningProcess(*row) for row in db.execute(query.order_by(processes.c.started_at, processes.c.id))]
