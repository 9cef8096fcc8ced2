"""Builds the records of alerts, which the API returns and notices carry."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any
from urllib.parse import quote

from monitor.alerts.grouping import leaders_of
from monitor.alerts.silences import silence_end
from monitor.core.clock import DAY, FOREVER, HOUR, MINUTE, iso
from monitor.core.projects import Projects
from monitor.failures.growth import modes_that_grew
from monitor.store import Connection, alerts, changes, segments, signals, turns, verdicts
from monitor.store.alerts import NO_STREAM, Alert
from monitor.store.outcomes import SCORE
from monitor.store.scope import Scope
from monitor.store.segments import Segment

EXAMPLES_SHOWN, REASONS_SHOWN, CHANGES_SHOWN, REASON_LENGTH = 5, 3, 3, 300
VARYING = re.compile(r"<[A-Z_]+_\w+>|\w*\d\w{3,}")
"""Placeholders and long numbers, which make one reason look like many."""
RELATED_WITHIN = DAY
"""Alerts that ended longer before one began are not read to find its incident."""

WHOLE_INSTALLATION = Segment(NO_STREAM, "", "", "", "", 0, 0)

Record = dict[str, Any]


def list_alerts(
    db: Connection, scope: Scope, public_url: str | None = None, *, with_modes: bool = True
) -> list[Record]:
    """Return the alerts that overlap the period, oldest first. Signals that rose with one are under its `also`.

    Without `with_modes`, `failure_modes` is left empty, which saves two queries for each alert.
    """
    found = alerts.of_projects(db, scope.projects, scope.since, scope.until)
    streams = {stream.pk for stream in segments.streams(db, scope.projects) if scope.covers(stream)}
    found = [a for a in found if (a.stream == NO_STREAM or a.stream in streams) and a.resolution != "withdrawn"]
    records = _AlertRecords(db, found, public_url)
    return [
        records.record(alert, with_modes=with_modes)
        for alert in found
        if alert.series or "outcome" in alert.details or alert.id not in records.leaders(alert.stream)
    ]


def firing_incidents(db: Connection, projects: Projects) -> list[Alert]:
    """Return the projects' firing alerts, oldest first, without those that are part of another's incident."""
    firing, by_stream = alerts.of_projects(db, projects, FOREVER), defaultdict(list)
    for alert in firing:
        by_stream[alert.stream].append(alert)
    parts = {id_ for own in by_stream.values() for id_ in leaders_of(own)}
    return [alert for alert in firing if alert.id not in parts]


def alert_records(db: Connection, found: Sequence[Alert]) -> list[Record]:
    """Return the records of some alerts, without their `failure_modes`."""
    records = _AlertRecords(db, found, None)
    return [records.record(alert, with_modes=False) for alert in found]


def find_alert(db: Connection, id_: str, projects: Projects, public_url: str | None = None) -> Record | None:
    """Return one alert's record, if it is in one of the projects."""
    alert = alerts.find(db, id_, projects)
    if alert is None:
        return None
    records = _AlertRecords(db, [alert], public_url)
    return records.record(alert, with_modes=True)


def turn_url(public_url: str | None, project: str, turn_id: str) -> str | None:
    """Return the link to a turn's page, or None if no public URL is set."""
    path = f"/turns/{quote(turn_id, safe='')}?project={quote(project, safe='')}"
    return public_url.rstrip("/") + path if public_url else None


class _AlertRecords:
    """Builds the records of some alerts, reading what they have in common only once."""

    def __init__(self, db: Connection, found: Sequence[Alert], public_url: str | None) -> None:
        self._db, self._public_url = db, public_url
        self._series, self._segments = verdicts.all_series(db), cache(lambda stream: segments.of_stream(db, stream))
        since = min((a.since - 2 * (a.fired_at - a.since) for a in found), default=FOREVER) - RELATED_WITHIN
        self._of_stream = cache(lambda stream: alerts.around(db, stream, since))
        self.leaders = cache(lambda stream: leaders_of(self._of_stream(stream)))

    def record(self, alert: Alert, *, with_modes: bool) -> Record:
        stream = self._segments(alert.stream).get(alert.stream, WHOLE_INSTALLATION)
        leaders = self.leaders(alert.stream)
        series = self._series[alert.series] if alert.series else None
        parts = [a for a in self._of_stream(alert.stream) if a.id in leaders and leaders[a.id].id == alert.id]
        pks = {head.id: head.pk for head in turns.find(self._db, alert.examples, Projects.named(stream.project))}
        examples = [id_ for id_ in reversed(alert.examples) if id_ in pks]
        urls = [turn_url(self._public_url, stream.project, id_) for id_ in examples[:EXAMPLES_SHOWN]]
        times = {name: getattr(alert, name) for name in ("since", "fired_at", "resolved_at", "acknowledged_at")}
        times["silenced_until"] = silence_end(alert, self._of_stream(alert.stream))
        has_modes = with_modes and alert.series and alert.kind in ("drop", "floor")
        return {
            "id": alert.id,
            "kind": alert.kind,
            "judge": series and series.judge,
            "version": series and series.version,
            "signal": alert.measure.removeprefix("signal:") if alert.kind == "signal" else None,
            "outcome": None,
            "failure_mode": None,
            "project": stream.project or None,
            "environment": stream.environment or None,
            "segment": alert.segment,
            "state": alert.state,
            "resolution": alert.resolution,
            "summary": self._summary(alert),
            **{name: None if time is None else iso(time) for name, time in times.items()},
            "baseline": alert.baseline,
            "observed": alert.observed,
            "n": alert.n,
            "suspects": self._suspects(alert, stream),
            "reasons": self._reasons(alert, [pks[id_] for id_ in examples]),
            "failure_modes": modes_that_grew(self._db, alert, stream) if has_modes else [],
            "examples": examples[:EXAMPLES_SHOWN],
            "also": [{"id": part.id, "kind": part.kind, "summary": self._summary(part)} for part in parts],
            "part_of": leaders[alert.id].id if alert.id in leaders else None,
            "note": alert.note,
            "url": f"{self._public_url.rstrip('/')}/alerts/{alert.id}" if self._public_url else None,
            "example_urls": [url for url in urls if url],
            **alert.details,
        }

    def _summary(self, alert: Alert) -> str:
        return alert.summary or summary_of(alert, self._series[alert.series].judge if alert.series else None)

    def _suspects(self, alert: Alert, stream: Segment) -> list[dict[str, str]]:
        """Return an alert's suspects, likeliest first.

        First come the segments that hold the failures, then what changed just before, then others that do badly.
        """
        since = alert.since - max(HOUR, 3 * (alert.fired_at - alert.since))
        if alert.summary:
            return alert.suspects
        arrivals = [
            (segment.first_time, segment.record)
            for segment in self._segments(stream.pk).values()
            if segment.record in alert.deployed
            and max(since, stream.first_time + MINUTE) <= segment.first_time <= alert.fired_at
        ]
        recorded = changes.between(
            self._db, Scope(Projects.named(stream.project), since, alert.fired_at + 1, environment=stream.environment)
        )
        recent = [(c.time, {"change": c.name}) for c in recorded]
        nearest = sorted(arrivals + recent, key=lambda pair: (abs(pair[0] - alert.since), str(pair[1])))
        ranked = [alert.segment, *(record for _, record in nearest[:CHANGES_SHOWN]), *alert.suspects]
        return [record for position, record in enumerate(ranked) if record and record not in ranked[:position]]

    def _reasons(self, alert: Alert, pks: Sequence[int]) -> list[Record]:
        """Return the commonest reasons among these turns.

        They are read afresh each time, so that erasure removes them.
        """
        if "outcome" in alert.details:
            return []
        if alert.kind == "signal":
            found = signals.of_turns(self._db, pks)
            texts = [found[pk].get(alert.measure.removeprefix("signal:"), "") for pk in pks]
        else:
            given = verdicts.of_turns(self._db, pks)
            texts = [verdict.reason for pk in pks for verdict in given[pk] if verdict.series == alert.series]
        alike: dict[str, list[str]] = defaultdict(list)
        for text in filter(None, texts):
            alike[VARYING.sub("", text[:REASON_LENGTH]).lower()].append(text[:REASON_LENGTH])
        commonest = Counter({texts[0]: len(texts) for texts in alike.values()}).most_common(REASONS_SHOWN)
        return [{"reason": reason, "count": count} for reason, count in commonest]


def summary_of(alert: Alert, judge: str | None) -> str:
    """Return an alert in one sentence, written from its figures."""
    where = "".join(f" in {dimension} {value}" for dimension, value in alert.segment.items())
    before, after = alert.baseline or 0, alert.observed or 0
    usual, seen = _percentages(before, after)
    if outcome := alert.details.get("outcome"):
        usual, seen = (f"{before:.3g}", f"{after:.3g}") if f":{SCORE}" in alert.measure else (usual, seen)
        if alert.kind == "floor":
            return f"{outcome} is at {seen}, {'under' if after < before else 'over'} its floor of {usual}"
        return f"{outcome} {'fell' if after < before else 'rose'} from {usual} to {seen}{where}"
    match alert.kind:
        case "drop":
            return f"{judge} fell from {usual} to {seen}{where}"
        case "floor":
            return f"{judge} is at {seen}, under its floor of {usual}"
        case "signal":
            return f"{alert.measure.removeprefix('signal:')} rose from {usual} to {seen} of turns{where}"
        case "latency":
            return f"typical latency rose from {before:,.0f} ms to {after:,.0f} ms{where}"
        case "cost":
            return f"the typical cost of a turn rose from ${_money(before)} to ${_money(after)}{where}"
        case "traffic_stopped":
            return f"traffic stopped: no turns, where earlier days had at least {before:,.0f}"
        case "judge_errors":
            return f"{judge} could not decide {seen} of its turns"
        case _:
            return f"{judge} is behind: at least {after:,.0f} turns have waited over half an hour"


def _percentages(a: float, b: float) -> tuple[str, str]:
    digits = 0 if abs(a - b) >= 0.05 else 1
    return f"{a:.{digits}%}", f"{b:.{digits}%}"


def _money(usd: float) -> str:
    return f"{usd:.2f}" if usd >= 0.1 else f"{float(f'{usd:.2g}'):.8f}".rstrip("0")
