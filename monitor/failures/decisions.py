"""What people decide about failure modes: to rename, ignore, merge, split and reassign them, and that a fix shipped."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from monitor.core.actor import Actor
from monitor.core.clock import hour_of
from monitor.core.errors import InputError
from monitor.core.projects import Projects
from monitor.failures.catalogue import LONGEST_DESCRIPTION, LONGEST_TITLE, create_mode, merge_modes
from monitor.runtime.context import Monitor
from monitor.store import Connection, audit, failure_counts, failure_modes, failures, queues, turns, work
from monitor.store.failure_modes import FailureMode
from monitor.store.failures import ONE_OFF, Failure


class UnknownModeError(InputError):
    """No failure mode that the actor may change has the id."""

    def __init__(self) -> None:
        super().__init__("no failure mode has that id")


class EditConflictError(InputError):
    """Somebody else changed the text that is being replaced."""


@contextmanager
def _deciding(monitor: Monitor, actor: Actor, id_: str, action: str) -> Iterator[tuple[Connection, FailureMode]]:
    """Open a transaction on one mode, which also records the action and has the project's modes reviewed."""
    with monitor.store.write() as db:
        if not (mode := failure_modes.find(db, id_, actor.projects)):
            raise UnknownModeError
        yield db, mode
        audit.record(db, actor, f"failure_mode.{action}", monitor.now(), project=mode.project, target=mode.id)
        work.add(db, queues.REVIEW_MODES, [(mode.project,)], monitor.now())


def _scrubbed(monitor: Monitor, name: str, text: str, longest: int) -> str:
    if len(text := " ".join(text.split())) > longest:
        raise InputError(f"{name}: at most {longest} characters")
    if name == "title" and not text:
        raise InputError("title: must not be empty")
    return text and monitor.scrubber.text(text)


def rename(
    monitor: Monitor, actor: Actor, id_: str, title: str | None, description: str | None, replaces: str | None = None
) -> None:
    """Set a mode's title, its description, or both. Nothing but another person changes them afterwards.

    `replaces` is the title that the person saw. If another person has changed it since, nothing is saved.
    """
    given = {"title": (title, LONGEST_TITLE), "description": (description, LONGEST_DESCRIPTION)}
    text = {name: _scrubbed(monitor, name, own, most) for name, (own, most) in given.items() if own is not None}
    with _deciding(monitor, actor, id_, "rename") as (db, mode):
        if mode.edited and replaces not in (None, mode.title):
            raise EditConflictError(f"somebody has just renamed it to “{mode.title}”; reload the page, and try again")
        if any(getattr(mode, name) != own for name, own in text.items()):
            failure_modes.set_title(db, mode.pk, text.get("title", mode.title))
            failure_modes.change(db, mode.pk, edited=True, **text)


def set_ignored(monitor: Monitor, actor: Actor, id_: str, *, ignored: bool) -> None:
    """Ignore a mode, or open it again. An ignored mode is still counted, but raises no alert and is listed last."""
    with _deciding(monitor, actor, id_, "ignore" if ignored else "reopen") as (db, mode):
        if ignored or mode.state == "ignored":
            known = (mode.progress or {}) | {"is_known": True}
            failure_modes.change(db, mode.pk, state="ignored" if ignored else "open", state_since=None, progress=known)


def set_fix_shipped(monitor: Monitor, actor: Actor, id_: str, time: int | None) -> None:
    """Record when a fix went out, or with None take that back. The mode is `fixed` only once traffic proves it."""
    if time is not None and time > monitor.now():
        raise InputError("fix_shipped: must not be in the future")
    with _deciding(monitor, actor, id_, "fix_shipped" if time is not None else "fix_withdrawn") as (db, mode):
        failure_modes.change(db, mode.pk, fix_shipped=time)


def merge(monitor: Monitor, actor: Actor, id_: str, into: str) -> None:
    """Move all of a mode's turns, past and future, to another mode. Its id then leads to that one."""
    with _deciding(monitor, actor, id_, "merge") as (db, source):
        target = _other_mode(db, source, into, "into")
        merge_modes(db, source, target, monitor.now())
        # What proved the one fixed says nothing of the other, so the two must be proved again together.
        reopened = {"state": "open", "state_since": None} if target.state == "fixed" else {}
        failure_modes.change(db, target.pk, progress=(target.progress or {}) | {"is_known": True}, **reopened)


def split(monitor: Monitor, actor: Actor, id_: str, turn_ids: Collection[str], title: str) -> str:
    """Move some of a mode's turns to a new mode, and return its id.

    If the mode has several fingerprints, as after a merge, those of these turns move too, with all their turns.
    """
    title = _scrubbed(monitor, "title", title, LONGEST_TITLE)
    with _deciding(monitor, actor, id_, "split") as (db, mode):
        chosen = _failures_of(db, mode, turn_ids)
        new = create_mode(db, mode.project, "person", title, edited=True)
        _move(db, chosen, new.pk, monitor.now())
        keys = failure_modes.keys_of(db, mode.pk)
        if (moving := keys & {failure.key for failure in chosen}) and moving != keys:
            failure_modes.save_keys(db, dict.fromkeys(moving, new.pk))
            failures.move_all(db, mode.pk, new.pk, moving)
            failure_counts.recount_mode(db, mode.pk, monitor.now())
        return new.id


def reassign(monitor: Monitor, actor: Actor, id_: str, turn_ids: Collection[str], to: str | None) -> None:
    """Move some of a mode's turns to another mode, or with None make them one-offs. No grouping moves them again."""
    with _deciding(monitor, actor, id_, "reassign") as (db, mode):
        target = _other_mode(db, mode, to, "to").pk if to is not None else ONE_OFF
        _move(db, _failures_of(db, mode, turn_ids), target, monitor.now())


def _other_mode(db: Connection, mode: FailureMode, id_: str, field: str) -> FailureMode:
    other = failure_modes.find(db, id_, Projects.named(mode.project))
    if not other or other.pk == mode.pk:
        raise InputError(f"{field}: expected the id of another failure mode of the same project")
    return other


def _failures_of(db: Connection, mode: FailureMode, turn_ids: Collection[str]) -> list[Failure]:
    heads = turns.find(db, set(turn_ids), Projects.named(mode.project))
    own = [
        f for found in failures.of_turns(db, [head.pk for head in heads]).values() for f in found if f.mode == mode.pk
    ]
    if not own or len({failure.turn for failure in own}) < len(set(turn_ids)):
        raise InputError("turns: choose one or more turns that are in this failure mode; some may have just been moved")
    return own


def _move(db: Connection, chosen: Collection[Failure], mode: int, now: int) -> None:
    failures.save_groups(db, [replace(failure, mode=mode, pinned=True) for failure in chosen])
    failure_counts.recount_hours(db, {(failure.stream, hour_of(failure.time)) for failure in chosen}, now)
