"""Decides which channels need a notice, and queues it in the transaction that changed the alert."""

from collections.abc import Sequence

from monitor.alerts.grouping import leaders_of
from monitor.alerts.notification.channels import channels_of, covers, matches_segments, takes
from monitor.alerts.silences import silence_end
from monitor.config.alerts import ChannelConfig
from monitor.core.clock import HOUR, MINUTE, SECOND
from monitor.runtime.context import Monitor
from monitor.store import Connection, alerts, notices, queues, segments, verdicts, work
from monitor.store.alerts import Alert
from monitor.store.notices import Notice

RECENT = 6 * HOUR
"""A fault that was last seen longer ago than this sends no notice."""
REFRESH_EVERY = 5 * MINUTE
"""Alertmanager forgets its alerts when it restarts, so its clients repeat them."""


def queue_notices(monitor: Monitor, db: Connection, stream: int) -> None:
    """Bring every channel up to date with a stream's alerts. Calling it again adds nothing."""
    channels, now = channels_of(monitor), monitor.now()
    stored = alerts.read(db, stream) if channels else []
    if not stored:
        return
    place, series = segments.find(db, stream), verdicts.all_series(db)
    leaders, told = leaders_of(stored), notices.latest(db, [alert.id for alert in stored])
    group = {alert.id: leaders.get(alert.id, alert).id for alert in stored}
    remind_hours = monitor.config.alerts.remind_hours

    for name, channel in channels.items():
        known = [alert for alert in stored if (alert.id, name) in told and alert.resolution != "withdrawn"]
        for alert in sorted(stored, key=lambda alert: alert.id in leaders):
            last = told.get((alert.id, name))
            if last and last.event != "resolved":
                events = _follow_up(alert, last, channel, silence_end(alert, stored) or 0, remind_hours, now)
            elif (
                _is_news(alert, last, stored, now)
                and (place is None or covers(channel, place.project, place.environment))
                and takes(channel, alert.kind, series[alert.series].judge if alert.series else None)
                and matches_segments(channel, alert.segment, alert.suspects)
                and not any(group[other.id] == group[alert.id] and _makes_redundant(other, alert) for other in known)
            ):
                events = ["firing"] if alert.state == "firing" else ["firing", "resolved"]
                known.append(alert)
            else:
                continue
            if events and last and last.event == "refresh" and last.done_at:
                notices.remove(db, last.pk)
            for event in events:
                notices.add(db, name, event, alert.id, now)
                work.add(db, queues.NOTIFY, [(name,)], now)


def queue_action_notices(monitor: Monitor, db: Connection, changed: Sequence[Alert], event: str) -> None:
    """Tell the channels that opted in to `event` of it, for those firing alerts that they were sent."""
    told, now = notices.latest(db, [alert.id for alert in changed]), monitor.now()
    for name, channel in channels_of(monitor).items():
        for alert in changed if event in channel.events else ():
            if alert.state == "firing" and (last := told.get((alert.id, name))) and last.event != "resolved":
                notices.add(db, name, event, alert.id, now)
                work.add(db, queues.NOTIFY, [(name,)], now)


def _is_news(alert: Alert, last: Notice | None, stored: Sequence[Alert], now: int) -> bool:
    # An outcome is read only once it is old enough to be known, so its alert is about the past by then.
    recent = RECENT + alert.details.get("delay_seconds", 0) * SECOND
    if alert.last_seen < now - recent or alert.resolution in ("withdrawn", "accepted"):
        return False
    if alert.state == "resolved" and (last or alert.silenced_until):
        return False
    silences = [other.silenced_until for other in stored if other.measure == alert.measure and other.silenced_until]
    # An alert that both fired and ended during a silence is not sent after it.
    return (alert.resolved_at or now) >= max(silences, default=0)


def _makes_redundant(told: Alert, alert: Alert) -> bool:
    """Return whether an alert that was already sent makes another alert of its incident unnecessary.

    A drop is still sent after one of its symptoms was, since it says more.
    """
    return told.id != alert.id and (told.kind == "drop" or alert.kind != "drop")


def _follow_up(
    alert: Alert, last: Notice, channel: ChannelConfig, silenced_until: int, remind_hours: float | None, now: int
) -> list[str]:
    if alert.state == "resolved":
        return ["resolved"]
    if last.done_at is None:
        return []
    if channel.type == "alertmanager":
        return ["refresh"] if now >= last.time + REFRESH_EVERY else []
    if alert.acknowledged_at or now < silenced_until:
        return []
    is_due = remind_hours is not None and now >= last.time + remind_hours * HOUR
    return ["reminder"] if is_due or last.time < silenced_until else []
