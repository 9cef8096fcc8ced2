"""The weekly digest: rates against the week before, alerts, and the most suspect sessions."""

from typing import Any

from monitor.alerts.notification.channels import channels_of, covers, takes
from monitor.alerts.records import list_alerts, turn_url
from monitor.config.alerts import ChannelConfig
from monitor.core.clock import DAY, HOUR, iso
from monitor.core.projects import ALL_PROJECTS
from monitor.metrics.rates import report
from monitor.runtime.context import Monitor
from monitor.store import Connection, detector_input, notices, queues, segments, state, work
from monitor.store.scope import Scope

WEEK = 7 * DAY
FIRST_MONDAY_MORNING = 4 * DAY + 8 * HOUR
SESSIONS = 5


def _week_end(time: int) -> int:
    return time - (time - FIRST_MONDAY_MORNING) % WEEK


def queue_digests(monitor: Monitor, db: Connection) -> None:
    """Queue the weekly digest for each channel that is due one. The first comes on the Monday after it was added."""
    now = monitor.now()
    for name, channel in channels_of(monitor).items():
        if channel.digest and (last := state.get(db, f"digest:{name}")) != _week_end(now):
            state.put(db, f"digest:{name}", _week_end(now))
            if last is not None:
                notices.add(db, name, "digest", None, now)
                work.add(db, queues.NOTIFY, [(name,)], now)


def digest_of(db: Connection, channel: ChannelConfig, time: int, public_url: str | None) -> dict[str, Any]:
    until = _week_end(time)
    week, rates, sessions, fired = Scope(ALL_PROJECTS, until - WEEK, until), [], [], []
    same = ("project", "environment", "judge", "version")
    before = {
        tuple(map(row.get, same)): row["pass_rate"]
        for row in report(db, Scope(ALL_PROJECTS, week.since - WEEK, week.since))
    }
    for row in report(db, week):
        if covers(channel, row["project"], row["environment"]) and row["judge"] in (channel.judges or [row["judge"]]):
            figures = {name: row[name] for name in (*same, "n", "pass_rate", "low", "high")}
            rates.append(figures | {"week_before": before.get(tuple(map(row.get, same)))})
    for alert in list_alerts(db, week, public_url):
        if covers(channel, alert["project"], alert["environment"]) and takes(channel, alert["kind"], alert["judge"]):
            fired.append({name: alert[name] for name in ("id", "summary", "state", "url")})
    for stream in segments.read(db, ALL_PROJECTS).values():
        if not stream.dimension and covers(channel, stream.project, stream.environment):
            for turn_id, count in detector_input.signals_by_session(db, stream.pk, week.since, until - 1, SESSIONS):
                url = turn_url(public_url, stream.project, turn_id)
                sessions.append({"project": stream.project, "turn_id": turn_id, "signals": count, "url": url})
    sessions.sort(key=lambda session: -session["signals"])
    period = {"since": iso(week.since), "until": iso(until)}
    return {"event": "digest", **period, "rates": rates, "alerts": fired, "sessions": sessions[:SESSIONS]}
