"""Notices are stored with the alert's change, and delivered until a channel takes them."""

from dataclasses import replace

from exporters.channels import webhook
from monitor import queues
from monitor.alerts.records import alert_records
from monitor.context import Monitor
from monitor.privacy.key import keyed_hash
from monitor.store import Connection, alerts, counters, work
from monitor.store.alerts import Alert


def _channels(monitor: Monitor) -> dict[str, str]:
    """URLs by a name that can be stored, since a URL is often a secret."""
    urls = (str(channel.webhook.get_secret_value()) for channel in monitor.config.alerts.channels)
    return {keyed_hash(monitor.key, "channel", url, size=6): url for url in urls}


def announce(monitor: Monitor, db: Connection, alert: Alert) -> Alert:
    """Queue a notice on each channel, unless people know the alert's state already."""
    if alert.announced != alert.state:
        (body,) = alert_records(db, [alert])
        queued = [(alerts.add_notice(db, channel, body),) for channel in _channels(monitor)]
        work.add(db, queues.NOTIFY, queued, monitor.now())
    return replace(alert, announced=alert.state)


def deliver(monitor: Monitor, leases: list[work.Lease]) -> None:
    urls = _channels(monitor)
    for lease in sorted(leases, key=lambda lease: lease.key):
        with monitor.store.read() as db:
            channel, body = alerts.notice(db, lease.key[0])
        try:
            if channel in urls:
                webhook.post(urls[channel], body)
        except webhook.DeliveryError as error:
            with monitor.store.write() as db:
                work.retry(db, [lease], work.next_try(lease, monitor.now()))
                counters.add_problem(db, "failed_deliveries", f"{error}; it will be tried again", monitor.now())
            continue
        with monitor.store.write() as db:
            work.finish(db, [lease])
            if channel in urls:
                alerts.mark_delivered(db, lease.key[0], monitor.now())
            else:
                counters.add_problem(db, "dropped_notices", "their channel is no longer configured", monitor.now())
