"""Decides whose configuration is in force when processes that share a store disagree, as in a rolling deploy.

- A configuration that the store has never seen starts a new generation as soon as its process runs a job.
- An earlier configuration may be a deliberate rollback, or an old replica that was restarted. It starts a new
  generation only when no process with the current one is alive.
- An outdated process runs no jobs while a current one is alive. If none is, it runs them so that monitoring goes on,
  but must leave alone whatever it does not know: see `is_current`.
"""

import os
import secrets
import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import orjson
from pydantic import BaseModel, Secret, SecretStr

from judges import Check
from monitor.core.clock import DAY, MINUTE, SECOND
from monitor.privacy.key import keyed_hash
from monitor.runtime.context import Monitor
from monitor.store import Connection, generations
from monitor.store.generations import Generation, RunningProcess

T = TypeVar("T")

ALIVE_FOR = 30 * SECOND
"""A process that has not reported for this long is taken for dead."""
TAKE_BACK_AFTER = 15 * MINUTE
"""If a newer configuration has had no process for this long, its rollout is taken to have been cancelled."""
REMEMBERED_FINGERPRINTS = 100
# These say how one process is reached or connected, and may differ between processes that agree on all the work.
PER_PROCESS_SETTINGS = frozenset({"data_dir", "database_url", "key", "public_url", "access", "kafka", "grpc_port"})

_generation_of_batch: ContextVar[int | None] = ContextVar("generation_of_batch", default=None)


@dataclass(slots=True)
class Membership:
    """This process's configuration, and what it knows of its place among the generations."""

    sections: dict[str, str]
    fingerprint: str
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    joined_at: int | None = None
    is_rollback: bool = False
    """It started with an earlier configuration, and waits for the processes of the current one to stop."""
    alone_since: int | None = None
    """Since when it has been outdated with no current process alive."""


def is_current(monitor: Monitor, db: Connection) -> bool:
    """Return whether this process's configuration is the one in force.

    Ask it in the transaction that drops, retires or rewrites something because the configuration does not name it.
    If it is False, leave that thing alone: a newer configuration may know it. Inside a job it is also False if the
    generation has changed since the batch began.
    """
    return has_current_configuration(monitor, db) and _generation_of_batch.get() in (None, current_number(db))


def bump_generation(monitor: Monitor, db: Connection) -> None:
    """Start a new generation, in the transaction that changes settings which are kept in the store."""
    if generation := generations.current(db):
        generations.save(db, replace(generation, number=generation.number + 1, since=monitor.now()))
    else:
        _put_in_force(monitor, db, None)


def once_per_generation(monitor: Monitor, build: Callable[[Monitor], T]) -> T:
    """Return `build(monitor)`, built again whenever the generation has changed.

    Use it in place of `Monitor.once` for whatever depends on settings that are kept in the store. It reads the
    store, so call it outside a transaction.
    """
    number = _generation_of_batch.get()
    if number is None:
        with monitor.store.read() as db:
            number = current_number(db)
    return monitor.once(build, version=number)


def join(monitor: Monitor) -> None:
    """Put this process's configuration in force if it should be. Only the first call does anything.

    The runner calls it before the first job, so a command that only reads never changes the generation.
    """
    member = membership_of(monitor)
    if member.joined_at is not None:
        return
    with monitor.store.write() as db:
        generation, now = generations.current(db), monitor.now()
        if generation is None or generation.fingerprint != member.fingerprint:
            if generation and member.fingerprint in generation.earlier and _has_live_process(db, generation, now):
                member.is_rollback = True
            else:
                _put_in_force(monitor, db, generation)
    member.joined_at = now


def has_current_configuration(monitor: Monitor, db: Connection) -> bool:
    """Return whether this process's configuration file is the one in force, whatever `bump_generation` has done."""
    generation = generations.current(db)
    return generation is None or generation.fingerprint == membership_of(monitor).fingerprint


def should_stand_by(monitor: Monitor, db: Connection) -> bool:
    """Return whether this process is outdated, and should leave the jobs to a current one that is alive."""
    generation = generations.current(db)
    if generation is None or generation.fingerprint == membership_of(monitor).fingerprint:
        return False
    return _has_live_process(db, generation, monitor.now())


def current_number(db: Connection) -> int:
    """Return the current generation's number, or 0 if there is none yet."""
    generation = generations.current(db)
    return generation.number if generation else 0


@contextmanager
def working_in(number: int) -> Iterator[None]:
    """Mark the code inside as one batch of a job, begun in this generation."""
    token = _generation_of_batch.set(number)
    try:
        yield
    finally:
        _generation_of_batch.reset(token)


def report_alive(monitor: Monitor, role: str) -> None:
    """Record that this long-running process is alive, and take over if the current generation's processes are gone."""
    join(monitor)
    member = membership_of(monitor)
    with monitor.store.write_unlocked() as db:
        host, now = f"{socket.gethostname()}, process {os.getpid()}", monitor.now()
        process = RunningProcess(member.id, role, host, member.fingerprint, member.sections, member.joined_at or 0, now)
        generations.save_process(db, process)
        generations.remove_processes_seen_before(db, now - DAY)
        generation = generations.current(db)
    if generation and generation.fingerprint == member.fingerprint:
        member.is_rollback, member.alone_since = False, None
    else:
        _take_over_if_alone(monitor, member)


def _take_over_if_alone(monitor: Monitor, member: Membership) -> None:
    with monitor.store.write() as db:
        generation, now = generations.current(db), monitor.now()
        if generation and generation.fingerprint == member.fingerprint:
            member.is_rollback, member.alone_since = False, None
        elif generation and _has_live_process(db, generation, now):
            member.alone_since = None
        else:
            member.alone_since = min(member.alone_since or now, now)
            if member.is_rollback or now - member.alone_since >= TAKE_BACK_AFTER:
                _put_in_force(monitor, db, generation)


def report_stopped(monitor: Monitor) -> None:
    """Record that this process has stopped, so that others need not wait to take over."""
    with monitor.store.write() as db:
        generations.remove_process(db, membership_of(monitor).id)


def live_processes(db: Connection, now: int) -> list[RunningProcess]:
    """Return the `serve` and `worker` processes that have reported lately."""
    # A report from the future was made before the clock stepped back. A live process soon replaces it.
    return generations.processes_seen_between(db, now - ALIVE_FOR, now + ALIVE_FOR)


def membership_of(monitor: Monitor) -> Membership:
    """Return this process's membership, which is made on first use and is not stored until `join`."""
    return monitor.once(_new_membership)


def inherit_membership(monitor: Monitor, parents: Membership) -> None:
    """Make a process that a server has started count as that server, so that it does not look like a rollback."""
    member = membership_of(monitor)
    if member.fingerprint == parents.fingerprint:
        member.id, member.joined_at = parents.id, parents.joined_at


def _has_live_process(db: Connection, generation: Generation, now: int) -> bool:
    return any(process.fingerprint == generation.fingerprint for process in live_processes(db, now))


def _put_in_force(monitor: Monitor, db: Connection, previous: Generation | None) -> None:
    member = membership_of(monitor)
    number = previous.number + 1 if previous else 1
    earlier = [*previous.earlier, previous.fingerprint][-REMEMBERED_FINGERPRINTS:] if previous else []
    generations.save(db, Generation(number, member.fingerprint, member.sections, monitor.now(), earlier))


def _new_membership(monitor: Monitor) -> Membership:
    def digest(value: Any) -> str:
        text = orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()
        return keyed_hash(monitor.key, "configuration", text, size=6)

    config = monitor.config
    # A channel's URL is a secret and says which channel it is. Other secrets are keys, which may differ by process.
    settings = _comparable(config, with_secrets=False) | {"alerts": _comparable(config.alerts, with_secrets=True)}
    # The code of a user's check is configuration too.
    code = [judge.version for entry in config.judges or () if isinstance(judge := entry.definition(), Check)]
    settings["judges"] = [settings.get("judges"), code]
    sections = {name: digest(value) for name, value in settings.items()}
    return Membership(sections, digest(sections))


def _comparable(value: Any, *, with_secrets: bool) -> Any:
    """Convert settings to JSON values that are equal in every process that has the same configuration."""

    def convert(item: Any) -> Any:
        return _comparable(item, with_secrets=with_secrets)

    if isinstance(value, BaseModel):
        return {name: convert(item) for name, item in value if name not in PER_PROCESS_SETTINGS}
    if isinstance(value, Mapping):
        return {str(name): convert(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [convert(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(str, value))
    if isinstance(value, Secret | SecretStr):
        return str(value.get_secret_value()) if with_secrets else None
    # The same file may be in another folder on another machine.
    return value.name if isinstance(value, Path) else str(value)
