"""Raises the alerts `new_failure_mode` and `failure_mode_back`, and resolves them."""

from collections import Counter
from collections.abc import Sequence

from monitor.alerts.raising import raise_alert, resolve_alert
from monitor.core.clock import DAY, FOREVER
from monitor.core.projects import Projects
from monitor.failures.figures import PeriodFigures
from monitor.failures.life_cycle.job import ModeChange
from monitor.runtime.context import Monitor
from monitor.store import Connection, failure_modes, failures, harvest, segments, turns
from monitor.store.failure_modes import ALERT_KINDS
from monitor.store.scope import Scope

KINDS = dict(zip(("new", "back"), ALERT_KINDS, strict=True))
CASES_NAMED, EXAMPLES = 3, 20
SUSPECTS_AGAINST = 7 * DAY
"""The traffic before the onset is included, so that a release that has all the later traffic still stands out."""


def announce_mode_changes(monitor: Monitor, db: Connection, project: str, changes: Sequence[ModeChange]) -> None:
    """Raise an alert for each mode that is new or back, and resolve those whose mode is fixed, ignored or gone."""
    events = [change for change in changes if change.event]
    # In imported history a mode may be fixed and back at once. Its earlier alert ended with that fix.
    _resolve(monitor, db, project, {change.after.id for change in events if change.event == "back"})
    for change in events:
        _raise(monitor, db, change)
    if events:
        _resolve(monitor, db, project, set())


def _resolve(monitor: Monitor, db: Connection, project: str, were_fixed: set[str]) -> None:
    for stream in segments.streams(db, Projects.named(project)):
        for kind, id_ in failure_modes.firing_alerts(db, stream.pk):
            mode = failure_modes.find(db, id_, Projects.named(project))
            state = "fixed" if id_ in were_fixed else mode.state if mode and mode.id == id_ else "gone"
            if resolution := {"fixed": "recovered", "ignored": "accepted", "gone": "retired"}.get(state):
                ended = mode.state_since if mode and state == "fixed" else None
                resolve_alert(monitor, db, kind, id_, stream=stream.pk, resolution=resolution, ended=ended)


def _raise(monitor: Monitor, db: Connection, change: ModeChange) -> None:
    assert change.event
    mode, evidence = change.after, change.evidence
    ((stream, _),) = Counter(seen.failure.stream for seen in evidence).most_common(1)
    since, users = evidence[0].failure.time, len({seen.user for seen in evidence})
    scope = Scope(Projects.named(mode.project), since - SUSPECTS_AGAINST, FOREVER)
    suspects = PeriodFigures(db, monitor.key, scope).concentrations(mode.project, mode.pk)
    heads = turns.summaries(db, [seen.failure.turn for seen in evidence])
    details: dict[str, object] = {"failure_mode": mode.id, "users": users}
    summary = f"new failure mode: {mode.title}"
    if change.event == "back":
        details["case_ids"] = cases = harvest.accepted_case_ids(db, mode.pk)
        summary = f"a fixed failure mode is back: {mode.title}{_naming(cases)}"
    raise_alert(
        monitor,
        db,
        KINDS[change.event],
        mode.id,
        summary,
        stream=stream,
        since=since,
        fired_at=evidence[-1].failure.time,
        last_seen=max(seen.failure.time for seen in (*failures.latest(db, mode.pk, 1), *evidence)),
        details=details,
        n=len(heads),
        suspects=[own.segment.record for own in suspects],
        examples=[head.id for head in sorted(heads.values(), key=turns.in_order)][-EXAMPLES:],
    )


def _naming(cases: Sequence[str]) -> str:
    """Return the words that name the golden cases that should have caught a mode's return."""
    more = f" and {len(cases) - CASES_NAMED} more" if len(cases) > CASES_NAMED else ""
    return f" (golden cases: {', '.join(cases[:CASES_NAMED])}{more})" if cases else ""
