"""Delivers each channel's notices in order, and tries again until the channel takes them."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any

from exporters.http import HttpError
from monitor.alerts.notification.channels import channels_of, send
from monitor.alerts.notification.digest import digest_of
from monitor.alerts.records import find_alert
from monitor.config.alerts import ChannelConfig
from monitor.core.clock import DAY, HOUR, SECOND, iso
from monitor.core.errors import UnavailableError
from monitor.core.projects import ALL_PROJECTS, Projects
from monitor.privacy.key import keyed_hash
from monitor.runtime.context import Monitor
from monitor.runtime.generation import is_current
from monitor.store import counters, notices, queues, work
from monitor.store.notices import Notice

GIVE_UP_AFTER = 3 * DAY
# A notice that the channel keeps refusing must not hold back those behind it for long. Someone may mend a key or an
# address in the half hour that 30 tries take, but nobody can mend a notice whose content was refused.
MAX_REFUSALS, MAX_CONTENT_REFUSALS = 30, 3
NOTICES_PER_BATCH, SECONDS_PER_BATCH = 20, 5


def deliver(monitor: Monitor, leases: list[work.Lease]) -> None:
    """Send the waiting notices of the leased channels, side by side, so that a slow channel delays no other."""
    with ThreadPoolExecutor(len(leases), "deliver") as threads:
        deliveries = [threads.submit(copy_context().run, _deliver_to_channel, monitor, lease) for lease in leases]
    for delivery in deliveries:
        delivery.result()


def message_id(monitor: Monitor, identity: str) -> str:
    """Return the id by which a receiver can tell that it has had a notice before."""
    return "msg_" + keyed_hash(monitor.key, "notice", identity, size=12)


def _deliver_to_channel(monitor: Monitor, lease: work.Lease) -> None:
    (name,) = lease.key
    channel, deadline, wait = channels_of(monitor).get(name), time.monotonic() + SECONDS_PER_BATCH, None
    with monitor.store.read() as db:
        waiting = notices.waiting(db, name, NOTICES_PER_BATCH)
    for notice in waiting:
        wait = _attempt(monitor, channel, notice) if channel else _drop_if_channel_removed(monitor, notice)
        if wait is not None or time.monotonic() > deadline or monitor.stopping.is_set():
            break
    with monitor.store.write() as db:
        now = monitor.now()
        if wait is not None:
            work.retry(db, [lease], max(work.next_try(lease, now), now + wait))
        elif work.finish(db, [lease]) and notices.count_waiting(db, name):
            work.add(db, queues.NOTIFY, [lease.key], now)


def _drop_if_channel_removed(monitor: Monitor, notice: Notice) -> int | None:
    """Give up a notice for an unknown channel, unless a newer configuration may know it. Returns as `_attempt`."""
    with monitor.store.write() as db:
        if not is_current(monitor, db):
            return 0
        why, now = f"{notice.channel} is no longer configured", monitor.now()
        notices.record(db, notice.pk, done_at=now, error=why, refusals=notice.refusals)
        counters.add_problem(db, "dropped_notices", why, now)
    return None


def _attempt(monitor: Monitor, channel: ChannelConfig, notice: Notice) -> int | None:
    """Try to send a notice. Returns None when it is delivered or given up, or else the least time to wait."""
    try:
        if body := _body(monitor, channel, notice):
            send(channel, body, message_id(monitor, f"{notice.pk} {notice.time}"), monitor.now())
    except HttpError as error:
        return _record_failure(monitor, notice, error)
    except UnavailableError:
        raise
    except Exception as error:
        # A fault of ours with one notice must not stop the channel. The message may quote the notice.
        return _record_failure(monitor, notice, HttpError(f"sending failed with {type(error).__name__}", 400))
    with monitor.store.write() as db:
        notices.record(db, notice.pk, done_at=monitor.now(), error=None, refusals=notice.refusals)
    return None


def _record_failure(monitor: Monitor, notice: Notice, error: HttpError) -> int | None:
    refusals, now = notice.refusals + (not error.is_temporary), monitor.now()
    limit = MAX_CONTENT_REFUSALS if error.is_content_refused else MAX_REFUSALS
    with monitor.store.write() as db:
        if refusals >= limit or now > notice.time + GIVE_UP_AFTER:
            notices.record(db, notice.pk, done_at=now, error=f"{notice.channel}: {error}", refusals=refusals)
            counters.add_problem(db, "dropped_notices", f"{notice.channel}: {error}", now)
            return None
        notices.record(db, notice.pk, done_at=None, error=str(error), refusals=refusals)
        counters.add_problem(db, "failed_deliveries", f"{notice.channel}: {error}; it will be tried again", now)
    return min(int((error.retry_after or 0) * SECOND), HOUR)


def _body(monitor: Monitor, channel: ChannelConfig, notice: Notice) -> dict[str, Any] | None:
    with monitor.store.read() as db:
        if notice.alert is None:
            return digest_of(db, channel, notice.time, monitor.config.public_url)
        record = find_alert(db, notice.alert, ALL_PROJECTS, monitor.config.public_url)
    if record is None:
        return None
    # The alert may have changed since the notice was queued. The notice reports the state that it was queued for.
    if notice.event == "resolved":
        step = {"state": "resolved", "resolved_at": record["resolved_at"] or iso(notice.time)}
    else:
        step = {"state": "firing", "resolved_at": None, "resolution": None}
    return {"event": notice.event, **record, **step}


def channel_health(monitor: Monitor, projects: Projects) -> list[dict[str, Any]]:
    """Return each channel's name, type, number of waiting notices, last delivery and last error.

    Channels serve all projects, and their names and counts tell of them, so a reader of only some gets none.
    """
    if projects != ALL_PROJECTS:
        return []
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
