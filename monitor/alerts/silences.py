"""The silences in force. One is set on an alert, and covers that alert's measure in its stream until it ends."""

from collections.abc import Sequence

from pydantic import BaseModel

from monitor.core.clock import iso
from monitor.store import Connection, alerts, segments, verdicts
from monitor.store.alerts import Alert
from monitor.store.scope import Scope

SUBJECTS = {
    "drop": "drops in the pass rate of {}",
    "floor": "the floor of {}",
    "outcome": "falls in the outcome {}",
    "signal": "rises in the signal {}",
    "latency": "rises in latency",
    "cost": "rises in cost",
    "traffic_stopped": "stops in traffic",
    "judge_errors": "errors of the judge {}",
    "judge_behind": "delays of the judge {}",
}


class SilenceRecord(BaseModel):
    """A silence. Silencing its `alert` for zero hours ends it."""

    alert: str
    kind: str
    judge: str | None
    covers: str
    project: str | None
    environment: str | None
    until: str


def silence_end(alert: Alert, of_stream: Sequence[Alert]) -> int | None:
    """Return when the silence that applies to an alert ends: its own or, while it fires, any on its measure."""
    covering = [other for other in of_stream if other.measure == alert.measure and alert.state == "firing"]
    ends = (other.silenced_until or 0 for other in [alert, *covering])
    return max((end for end in ends if end > alert.fired_at), default=alert.silenced_until)


def silence_subject(kind: str, name: str | None) -> str:
    """Return in words what a silence on such an alert covers. `name` is its judge's, signal's or outcome's."""
    return SUBJECTS.get(kind, "this alert, should it fire again").format(name)


def list_silences(db: Connection, scope: Scope, now: int) -> list[SilenceRecord]:
    """Return the silences in force in the scope's streams, the first to end first."""
    streams, series = {s.pk: s for s in segments.streams(db, scope.projects)}, verdicts.all_series(db)

    def record(alert: Alert) -> SilenceRecord:
        stream, judge = streams.get(alert.stream), series[alert.series].judge if alert.series else None
        name = judge or alert.details.get("outcome") or alert.measure.removeprefix("signal:")
        return SilenceRecord(
            alert=alert.id,
            kind=alert.kind,
            judge=judge,
            covers=alert.summary or silence_subject(alert.kind, name),
            project=stream.project if stream else None,
            environment=stream.environment if stream else None,
            until=iso(alert.silenced_until or now),
        )

    silenced = alerts.silenced(db, scope.projects, now)
    shown = (record(a) for a in silenced if a.stream not in streams or scope.covers(streams[a.stream]))
    return sorted(shown, key=lambda silence: silence.until)
