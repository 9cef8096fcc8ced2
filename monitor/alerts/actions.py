"""What a person can do about an alert."""

from collections.abc import Callable
from dataclasses import replace

from monitor.alerts.grouping import leaders_of
from monitor.alerts.notification.dispatch import queue_notices
from monitor.alerts.records import Record, find_alert
from monitor.core.clock import HOUR
from monitor.core.errors import InputError
from monitor.core.projects import ALL_PROJECTS
from monitor.runtime.context import Monitor
from monitor.store import alerts
from monitor.store.alerts import Alert

ACCEPTABLE = ("drop", "signal", "latency", "cost", "traffic_stopped")
LONGEST_SILENCE_HOURS = 90 * 24
NOTE_LENGTH = 1000


class UnknownAlertError(InputError):
    """No alert has that id."""


def acknowledge(monitor: Monitor, id_: str, note: str | None = None) -> Record:
    """Someone is on it: no more reminders."""
    now = monitor.now()
    return _act(monitor, id_, note, lambda alert, _: replace(alert, acknowledged_at=alert.acknowledged_at or now))


def silence(monitor: Monitor, id_: str, hours: float, note: str | None = None) -> Record:
    """Send nothing new about the alert's judge or measure for a time. Zero hours ends a silence."""
    if not 0 <= hours <= LONGEST_SILENCE_HOURS:
        raise InputError(f"hours: expected a number from 0 to {LONGEST_SILENCE_HOURS}")
    until = monitor.now() + int(hours * HOUR) if hours else None
    return _act(monitor, id_, note, lambda alert, _: replace(alert, silenced_until=until))


def accept(monitor: Monitor, id_: str, note: str | None = None) -> Record:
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

    return _act(monitor, id_, note, accepted)


def _act(monitor: Monitor, id_: str, note: str | None, change: Callable[[Alert, bool], Alert]) -> Record:
    """Change an alert, and those that are part of its incident."""
    if note and len(note) > NOTE_LENGTH:
        raise InputError(f"note: at most {NOTE_LENGTH} characters")
    note = monitor.scrubber.value(note) if note else None
    with monitor.store.write() as db:
        if (alert := alerts.find(db, id_, ALL_PROJECTS)) is None:
            raise UnknownAlertError("there is no alert with that id; `turnwatch alerts` lists them")
        stored = alerts.read(db, alert.stream)
        leaders = leaders_of(stored)
        parts = [part for part in stored if part.id in leaders and leaders[part.id].id == id_]
        changed = [replace(change(alert, True), note=note or alert.note), *(change(part, False) for part in parts)]
        alerts.save(db, changed)
        alerts.detect_again(db, {(a.stream, a.measure): a.accepted_at for a in changed if a.accepted_at}, monitor.now())
        queue_notices(monitor, db, alert.stream)
        record = find_alert(db, id_, ALL_PROJECTS, monitor.config.public_url)
    assert record
    return record
