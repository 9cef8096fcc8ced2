"""Delivers each channel's notices in order, and tries again until the channel takes them."""

from typing import Any

from exporters.http import HttpError
from monitor.alerts.notification.channels import channels_of, send
from monitor.alerts.notification.digest import digest_of
from monitor.alerts.records import find_alert
from monitor.config.alerts import ChannelConfig
from monitor.core.clock import DAY, HOUR, SECOND, iso
from monitor.core.projects import ALL_PROJECTS
from monitor.privacy.key import keyed_hash
from monitor.runtime.context import Monitor
from monitor.store import counters, notices, queues, work
from monitor.store.notices import Notice

GIVE_UP_AFTER = 3 * DAY
MAX_REFUSALS = 30
"""A notice that the channel keeps calling wrong must not hold back those behind it for long."""
NOTICES_PER_TURN = 20


def deliver(monitor: Monitor, leases: list[work.Lease]) -> None:
    channels = channels_of(monitor)
    for lease in leases:
        (name,) = lease.key
        with monitor.store.read() as db:
            waiting = notices.waiting(db, name, NOTICES_PER_TURN)
        wait = next((wait for n in waiting if (wait := _attempt(monitor, channels.get(name), n)) is not None), None)
        with monitor.store.write() as db:
            now = monitor.now()
            if wait is not None:
                work.retry(db, [lease], max(work.next_try(lease, now), now + wait))
            elif work.finish(db, [lease]) and len(waiting) == NOTICES_PER_TURN:
                work.add(db, queues.NOTIFY, [lease.key], now)


def _attempt(monitor: Monitor, channel: ChannelConfig | None, notice: Notice) -> int | None:
    """Returns None when the notice is done with, or else the least time to wait."""
    if channel is None:
        return _give_up(monitor, notice, f"{notice.channel} is no longer configured")
    try:
        if body := _body(monitor, channel, notice):
            id_ = "msg_" + keyed_hash(monitor.key, "notice", f"{notice.pk} {notice.time}", size=12)
            send(channel, body, id_, monitor.now())
    except HttpError as error:
        refusals, now = notice.refusals + (not error.is_temporary), monitor.now()
        if refusals >= MAX_REFUSALS or now > notice.time + GIVE_UP_AFTER:
            return _give_up(monitor, notice, f"{notice.channel}: {error}")
        with monitor.store.write() as db:
            notices.record(db, notice.pk, done_at=None, error=str(error), refusals=refusals)
            counters.add_problem(db, "failed_deliveries", f"{notice.channel}: {error}; it will be tried again", now)
        return min(int((error.retry_after or 0) * SECOND), HOUR)
    with monitor.store.write() as db:
        notices.record(db, notice.pk, done_at=monitor.now(), error=None, refusals=notice.refusals)
    return None


def _give_up(monitor: Monitor, notice: Notice, why: str) -> int | None:
    with monitor.store.write() as db:
        notices.record(db, notice.pk, done_at=monitor.now(), error=why, refusals=notice.refusals)
        counters.add_problem(db, "dropped_notices", why, monitor.now())
    return None


def _body(monitor: Monitor, channel: ChannelConfig, notice: Notice) -> dict[str, Any] | None:
    with monitor.store.read() as db:
        if notice.alert is None:
            return digest_of(db, channel, notice.time, monitor.config.public_url)
        record = find_alert(db, notice.alert, ALL_PROJECTS, monitor.config.public_url)
    if record is None:
        return None
    # The alert may have moved on since. Each notice still tells its own step.
    if notice.event == "resolved":
        step = {"state": "resolved", "resolved_at": record["resolved_at"] or iso(notice.time)}
    else:
        step = {"state": "firing", "resolved_at": None, "resolution": None}
    return {"event": notice.event, **record, **step}


def channel_health(monitor: Monitor) -> list[dict[str, Any]]:
    health = []
    with monitor.store.read() as db:
        for name, channel in channels_of(monitor).items():
            delivered = notices.last_done(db, name, delivered=True)
            latest = next(iter(notices.waiting(db, name, 1)), None) or notices.last_done(db, name)
            health.append(
                {
                    "name": name,
                    "type": channel.type,
                    "waiting": notices.count_waiting(db, name),
                    "last_delivered_at": iso(delivered.done_at) if delivered and delivered.done_at else None,
                    "last_error": latest and latest.error,
                }
            )
    return health
