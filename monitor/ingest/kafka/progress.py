"""Records the Kafka consumers' state and lag in the store, so that every process can show them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from monitor.core.clock import MINUTE, iso
from monitor.runtime.context import Monitor
from monitor.store import counters, state
from monitor.store.locks import Lock

PROGRESS, COUNTED = "kafka_progress", "kafka_counted"
STALE_AFTER = MINUTE


@dataclass(frozen=True, slots=True)
class Unreadable:
    """Where a record that could not be read is, and why."""

    topic: str
    partition: int
    offset: int
    timestamp: int
    cause: str


def kafka_status(monitor: Monitor) -> dict[str, Any] | None:
    """Return the consumers' state and lag in records, or None without Kafka.

    `state` is `consuming`, `joining`, `failing` or `stopped`.
    """
    if not (config := monitor.config.kafka):
        return None
    with monitor.store.read() as db:
        known = state.get(db, PROGRESS) or {"time": 0, "lags": {}}
    partitions = [
        {"topic": topic, "partition": int(partition), "lag": lag}
        for topic in config.topics
        for partition, lag in sorted(known["lags"].get(topic, {}).items(), key=lambda item: int(item[0]))
    ]
    if monitor.now() - known["time"] > STALE_AFTER:
        known |= {"state": "stopped", "detail": "no process is consuming; start `turnwatch serve` or `worker`"}
    return {
        "state": known["state"],
        "detail": known["detail"],
        "checked_at": iso(known["time"]) if known["time"] else None,
        "lag": sum(partition["lag"] for partition in partitions) if partitions else None,
        "partitions": partitions,
    }


def note_progress(monitor: Monitor, lags: Mapping[tuple[str, int], int], fault: str | None = None) -> None:
    """Record one process's view: the lag of its own partitions, or why it cannot consume."""
    with monitor.store.write_side_by_side(Lock.KAFKA) as db:
        now, known = monitor.now(), state.get(db, PROGRESS) or {"time": 0, "lags": {}}
        if fault and (fault != known.get("detail") or now - known["time"] > STALE_AFTER):
            counters.add_problem(db, "kafka_unavailable", fault, now)
        # A spare process has no partitions, and must not hide that another is at work.
        if not lags and not fault and known.get("state") == "consuming" and now - known["time"] < STALE_AFTER / 2:
            return
        for (topic, partition), lag in lags.items():
            known["lags"].setdefault(topic, {})[str(partition)] = lag
        name = "failing" if fault else "consuming" if lags else "joining"
        state.put(db, PROGRESS, known | {"state": name, "detail": fault, "time": now})


def note_unreadable(monitor: Monitor, records: Sequence[Unreadable]) -> None:
    """Count unreadable records, each once, though a rebalance or a crash may deliver one again."""
    with monitor.store.write_side_by_side(Lock.KAFKA) as db:
        counted, new = state.get(db, COUNTED) or {}, []
        for record in records:
            offset, timestamp = counted.get(place := f"{record.topic} {record.partition}", (-1, -1))
            # A topic that was made anew starts its offsets again, but not its times.
            if record.offset > offset or record.timestamp > timestamp:
                counted[place] = (record.offset, max(record.timestamp, timestamp))
                new.append(record)
        if new:
            last = new[-1]
            detail = f"topic {last.topic}, partition {last.partition}, offset {last.offset}: {last.cause}"
            state.put(db, COUNTED, counted)
            counters.add_problem(db, "unreadable_kafka_records", detail, monitor.now(), len(new))
