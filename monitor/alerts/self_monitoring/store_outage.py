"""The `monitor` alert about the store. It is sent straight to the channels, since the outbox is in the store."""

import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from exporters.http import HttpError
from monitor.alerts.notification.channels import channels_of, send, takes
from monitor.alerts.notification.dispatch import queue_notices
from monitor.alerts.notification.outbox import message_id
from monitor.alerts.raising import resolve_alert
from monitor.core.clock import SECOND, iso
from monitor.core.errors import UnavailableError
from monitor.runtime.context import Monitor
from monitor.store import Connection, alerts, notices
from monitor.store.alerts import NO_STREAM, Alert, alert_id

log = logging.getLogger(__name__)

KIND, KEY = "monitor", "store"
MEASURE = f"{KIND}:{KEY}"
FIRE_AFTER = 20 * SECOND
"""A restart of the database should page nobody."""
RESEND_EVERY = 30 * SECOND
NULL_FIELDS = ("judge", "version", "signal", "outcome", "failure_mode", "project", "environment", "resolution")
NULL_FIELDS_OF_STATE = ("resolved_at", "acknowledged_at", "silenced_until", "baseline", "observed", "part_of", "note")
EMPTY_FIELDS = ("suspects", "reasons", "failure_modes", "examples", "also", "example_urls")


class StoreOutageAlert:
    """Raises and resolves the store's alert from one process. Call `check` every few seconds.

    Processes cannot agree on who sends while the store is down, so each does. They all give the alert the same id,
    which follows from the number of earlier outages, so that a receiver can merge their notices.
    """

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._earlier_outages: int | None = None
        self._failing_since: int | None = None
        self._alert: Alert | None = None
        self._told: set[str] = set()
        self._sent_at = 0

    def check(self) -> None:
        """Test the store, and fire or resolve the alert."""
        began = self._monitor.now()
        fault = self._monitor.store_health.fault()
        with suppress(UnavailableError):
            if fault:
                self._failing_since = min(self._failing_since or began, began)
                self._fire_if_lasting(self._failing_since, fault)
            else:
                self._failing_since = None
                self._resolve()

    def _fire_if_lasting(self, since: int, fault: str) -> None:
        now = self._monitor.now()
        if now - since < FIRE_AFTER or abs(now - self._sent_at) < RESEND_EVERY:
            return
        if KIND in self._monitor.config.alerts.disabled:
            return
        if self._alert is None:
            if self._earlier_outages is None:
                with suppress(UnavailableError):
                    self._read_earlier_outages()
            identity = since if self._earlier_outages is None else self._earlier_outages
            id_, summary = alert_id(NO_STREAM, MEASURE, identity), f"Turnwatch cannot rely on its store: {fault}"
            self._alert = Alert(id_, NO_STREAM, KIND, MEASURE, None, since, now, now, None, None, 0, summary=summary)
            log.error("%s", summary)
        self._sent_at = now
        self._send(self._alert)
        with self._monitor.store.write() as db:  # A damaged store may still take this.
            self._store_alert(db, self._alert)

    def _send(self, alert: Alert) -> None:
        monitor, channels = self._monitor, channels_of(self._monitor)

        def send_to(name: str) -> None:
            with suppress(HttpError):
                send(channels[name], self._notice(alert), message_id(monitor, f"{alert.id} {name}"), monitor.now())
                self._told.add(name)

        if untold := [name for name in channels if name not in self._told and takes(channels[name], KIND, None)]:
            with ThreadPoolExecutor(len(untold), "store-outage") as threads:
                list(threads.map(send_to, untold))

    def _notice(self, alert: Alert) -> dict[str, Any]:
        """Return the notice with the fields of any alert's record, which cannot be read from the store now."""
        public_url = self._monitor.config.public_url
        return {
            **dict.fromkeys(NULL_FIELDS + NULL_FIELDS_OF_STATE),
            **{name: [] for name in EMPTY_FIELDS},
            "event": "firing",
            "state": "firing",
            "id": alert.id,
            "kind": KIND,
            "segment": {},
            "n": 0,
            "summary": alert.summary,
            "since": iso(alert.since),
            "fired_at": iso(alert.fired_at),
            "url": f"{public_url.rstrip('/')}/status" if public_url else None,
        }

    def _store_alert(self, db: Connection, alert: Alert) -> None:
        """Store the alert with the notices that were sent, so that the outbox sends only what is still owed."""
        if all(stored.id != alert.id for stored in alerts.read(db, NO_STREAM, MEASURE)):
            alerts.save(db, [alert])
        known = notices.latest(db, [alert.id])
        for name in self._told:
            if (alert.id, name) not in known:
                notices.add(db, name, "firing", alert.id, alert.fired_at, done_at=alert.fired_at)
        queue_notices(self._monitor, db, NO_STREAM)

    def _resolve(self) -> None:
        # The process that stored the alert may have been restarted since.
        if self._read_earlier_outages() or self._alert:
            with self._monitor.store.write() as db:
                if self._alert:
                    self._store_alert(db, self._alert)
                resolve_alert(self._monitor, db, KIND, KEY)
            self._alert, self._told, self._sent_at = None, set(), 0
            self._read_earlier_outages()

    def _read_earlier_outages(self) -> bool:
        """Count the outages that are over, and return whether a stored one is still firing."""
        with self._monitor.store.read() as db:
            states = [alert.state for alert in alerts.read(db, NO_STREAM, MEASURE)]
        self._earlier_outages = states.count("resolved")
        return "firing" in states
