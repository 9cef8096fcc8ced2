"""The times from which measures learn their baselines afresh."""

from collections.abc import Collection

from sqlalchemy import Connection

from monitor.core.projects import ALL_PROJECTS
from monitor.store import alerts, changes, segments, state, verdicts

RESTARTS = "baseline_restarts"


def restart_baselines(
    db: Connection,
    change: str,
    time: int,
    *,
    judges: Collection[str] = (),
    signals: Collection[str] = (),
    amounts: Collection[str] = (),
) -> None:
    """Record a change that moves what these judges and signals measure, and relearn their baselines from `time` on.

    The step in their rates raises no `drop` or `signal` alert. Floors still apply, and a firing alert goes on firing.
    Judges are given by name, and `amounts` are `cost` or `latency`.
    A second call with the same change and time does nothing more.
    """
    changes.add(db, [changes.Change(time, change)])
    measures = [str(series.pk) for series in verdicts.all_series(db).values() if series.judge in judges]
    measures += [f"signal:{name}" for name in signals] + list(amounts)
    stored = read(db)
    state.put(db, RESTARTS, stored | {name: sorted({*stored.get(name, ()), time}) for name in measures})
    streams = segments.streams(db, ALL_PROJECTS)
    alerts.detect_again(db, {(stream.pk, name): time for stream in streams for name in measures}, time)


def read(db: Connection) -> dict[str, list[int]]:
    """Return the restart times by measure name."""
    stored: dict[str, list[int]] = state.get(db, RESTARTS) or {}
    return stored
