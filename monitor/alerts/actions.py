"""What a person can do about an alert: acknowledge it, silence its measure, or accept the new level."""

from collections.abc import Callable
from dataclasses import replace

from monitor.alerts.grouping import leaders_of
from monitor.alerts.notification.dispatch import queue_action_notices, queue_notices
from monitor.alerts.records import Record, find_alert
from monitor.core.actor import Actor
from monitor.core.clock import HOUR
from monitor.core.errors import InputError
from monitor.runtime.context import Monitor
from monitor.store import Connection, alerts, audit, segments
from monitor.store.alerts import NO_STREAM, Alert

ACCEPTABLE = ("drop", "outcome", "signal", "latency", "cost", "traffic_stopped")
LONGEST_SILENCE_HOURS = 90 * 24
NOTE_LENGTH = 1000
EVENTS = {"acknowledge": "acknowledged", "silence": "silenced"}


class UnknownAlertError(InputError):
    """No alert has that id."""


def acknowledge(monitor: Monitor, actor: Actor, id_: str, note: str | None = None) -> Record:
    """Record that someone is working on an alert, which stops its reminders. Returns the alert."""
    now = monitor.now()

    def acknowledged(alert: Alert, _is_named: bool) -> Alert:
        return replace(alert, acknowledged_at=alert.acknowledged_at or now)

    return _act(monitor, actor, "acknowledge", id_, note, acknowledged)


def silence(monitor: Monitor, actor: Actor, id_: str, hours: float, note: str | None = None) -> Record:
    """Send nothing new about the alert's judge or measure for a time. Returns the alert.

    It replaces every earlier silence on that measure, so zero hours ends them, whichever alert they were set on.
    """
    if not 0 <= hours <= LONGEST_SILENCE_HOURS:
        raise InputError(f"hours: expected a number from 0 to {LONGEST_SILENCE_HOURS}")
    until = monitor.now() + int(hours * HOUR) if hours else None
    action = "silence" if hours else "unsilence"
    return _act(monitor, actor, action, id_, note, lambda alert, _: replace(alert, silenced_until=until))


def accept(monitor: Monitor, actor: Actor, id_: str, note: str | None = None) -> Record:
    """Take the new level as normal: the alert resolves, and its baseline is learned again from the onset."""
    now = monitor.now()

    def accepted(alert: Alert, is_named: bool) -> Alert:
        if alert.kind in ACCEPTABLE and alert.state == "firing":
            return replace(alert, accepted_at=now, resolved_at=now, resolution="accepted")
        if is_named and alert.kind not in ACCEPTABLE:
            raise InputError(f"a {alert.kind} alert has no baseline to move; silence it, or change the settings")
        if is_named and not alert.accepted_at:
            raise InputError("the alert is resolved already")
        return alert

    return _act(monitor, actor, "accept", id_, note, accepted)


def _act(
    monitor: Monitor, actor: Actor, action: str, id_: str, note: str | None, change: Callable[[Alert, bool], Alert]
) -> Record:
    """Change an alert and those that are part of its incident. `change` is told which is the named one."""
    if note and len(note) > NOTE_LENGTH:
        raise InputError(f"note: at most {NOTE_LENGTH} characters")
    note, now = monitor.scrubber.value(note) if note else None, monitor.now()
    with monitor.store.write() as db:
        if (alert := alerts.find(db, id_, actor.projects)) is None:
            raise UnknownAlertError("there is no alert with that id; `turnwatch alerts` lists them")
        if alert.stream == NO_STREAM and actor.projects.names is not None:
            raise InputError("this alert is about the whole installation, so it takes a reviewer of all projects")
        stored = alerts.read(db, alert.stream)
        leaders = leaders_of(stored)
        parts = [part for part in stored if part.id in leaders and leaders[part.id].id == id_]
        changed = [replace(change(alert, True), note=note or alert.note), *(change(part, False) for part in parts)]
        if action in ("silence", "unsilence"):
            _end_silences(db, [other for other in stored if other.measure in {a.measure for a in changed}], now)
        alerts.save(db, changed)
        alerts.detect_again(db, {(a.stream, a.measure): a.accepted_at for a in changed if a.accepted_at}, now)
        if action in EVENTS:
            queue_action_notices(monitor, db, [a for a in changed if a not in stored], EVENTS[action])
        queue_notices(monitor, db, alert.stream)
        stream = segments.find(db, alert.stream)
        audit.record(db, actor, f"alert.{action}", now, project=stream.project if stream else None, target=id_)
        record = find_alert(db, id_, actor.projects, monitor.config.public_url)
    assert record
    return record


def _end_silences(db: Connection, stored: list[Alert], now: int) -> None:
    alerts.save(db, [replace(alert, silenced_until=None) for alert in stored if (alert.silenced_until or 0) > now])
