"""Checks that a drop in quality would be detected, and that its alert would reach someone."""

import secrets
from collections.abc import Iterator
from typing import Any

from exporters.http import HttpError
from monitor.alerts.detection.measures import prepare_detection_plan
from monitor.alerts.detection.outcome_sources import stored_sources
from monitor.alerts.detection.readiness import readiness
from monitor.alerts.notification.channels import channels_of, send
from monitor.config.section import suggest
from monitor.core.projects import ALL_PROJECTS
from monitor.diagnostics.doctor.finding import Finding
from monitor.runtime.context import Monitor
from monitor.store import segments
from monitor.store.scope import Scope

SLOW_HOURS = 72


def examine(monitor: Monitor) -> Iterator[Finding]:
    settings, judges = monitor.config.alerts, [series.judge for series in prepare_detection_plan(monitor).judges]
    with monitor.store.read() as db:
        sources = [source for stream in segments.streams(db, ALL_PROJECTS) for source in stored_sources(db, stream.pk)]
    outcomes = {"resolved", "converted", *(source.name for source in sources)}
    for name in sorted(
        {*(settings.floors.keys() - outcomes), *(name for channel in settings.channels for name in channel.judges)}
    ):
        if name not in judges:
            yield Finding("problem", "alerts", f"there is no judge named '{name}'. {suggest(name, judges)}")
        elif settings.floors.get(name, 0) >= 1:
            yield Finding("problem", "alerts", f"the floor of {name} must be a share below 1, such as 0.9")
    yield from map(_of_series, readiness(monitor, Scope(ALL_PROJECTS)))
    if not settings.channels:
        yield Finding("warning", "channels", "alerts are listed, but nobody is told; add alerts.channels")
    elif not monitor.config.public_url:
        yield Finding("warning", "channels", "notices have no links; set public_url")
    for name, channel in channels_of(monitor).items():
        try:
            send(channel, {"event": "test"}, f"msg_{secrets.token_hex(12)}", monitor.now())
        except HttpError as error:
            yield Finding("problem", f"channel {name}", f"{error}; check it in alerts.channels")
        else:
            yield Finding("ok", f"channel {name}", "took a test notice")


def _of_series(row: dict[str, Any]) -> Finding:
    subject, hours = f"{row['judge']} in {row['project']}/{row['environment']}", row["hours_to_catch"]
    if row["catching_up"]:
        return Finding("ok", subject, "is catching up: its stored verdicts are still to be read")
    if row["state"] == "learning":
        return Finding("ok", subject, f"is learning its baseline, and needs {row['verdicts_needed']} more verdicts")
    if hours is None:
        return Finding("warning", subject, "would not catch a 10-point drop yet; wait, or lower alerts.min_drop")
    message = f"would catch a 10-point drop in about {hours:,.{0 if hours >= 10 else 1 if hours >= 1 else 2}f} hours"
    if hours > SLOW_HOURS:
        return Finding("warning", subject, f"{message}; judge more turns, or raise alerts.false_alarms_per_month")
    return Finding("ok", subject, message)
