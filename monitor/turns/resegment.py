"""Moves stored turns into the right segments after `segments.metadata` changed."""

from dataclasses import replace

from monitor.core.clock import FOREVER, MINUTE
from monitor.core.projects import ALL_PROJECTS
from monitor.runtime.context import Monitor
from monitor.store import Connection, queues, segments, state, turns, verdicts

PERIOD = MINUTE
BATCH = 500
PROGRESS = "metadata_segments"
"""Stored as {keys, streams}: the listed keys, and [stream, time to go on from] for each stream that is not done."""


def resegment_turns(monitor: Monitor) -> bool:
    """Give one batch of stored turns the listed metadata dimensions, and return whether more batches follow.

    Turns whose text has expired have lost their metadata, so they keep the segments that they have.
    """
    keys = sorted(monitor.config.segments.metadata)
    with monitor.store.read() as db:
        if _progress(db) == (keys, []):
            return False
    with monitor.store.write() as db:
        stored_keys, pending = _progress(db)
        if stored_keys != keys:
            pending = [[stream.pk, -FOREVER] for stream in segments.streams(db, ALL_PROJECTS)]
        if pending:
            stream, since = pending.pop()
            if (next_time := _resegment_batch(monitor, db, stream, since)) is not None:
                pending.append([stream, next_time])
        state.put(db, PROGRESS, {"keys": keys, "streams": pending})
    return bool(pending)


def _progress(db: Connection) -> tuple[list[str], list[list[int]]]:
    stored = state.get(db, PROGRESS)
    return (stored["keys"], stored["streams"]) if stored else ([], [])


def _resegment_batch(monitor: Monitor, db: Connection, stream: int, since: int) -> int | None:
    """Returns the time at which the next batch starts, or None after the last."""
    page = turns.of_stream(db, stream, since, BATCH)
    stored = turns.load(db, [head.pk for head in page if not head.expired])
    resolver, changed = segments.SegmentResolver(db, monitor.config.segments.metadata), []
    for item in sorted(stored.values(), key=lambda item: turns.in_order(item.head)):
        if set(placed := resolver.place(item.turn, item.head.time)) != set(item.head.segments):
            changed.append((replace(item.head, segments=placed), item.turn))
    resolver.save()
    if heads := [head for head, _ in changed]:
        turns.revise(db, changed, [stored[head.pk].head for head in heads])
        judged, now = verdicts.of_turns(db, [head.pk for head in heads]), monitor.now()
        queues.recount(db, heads, now)
        queues.redetect(db, [(head, verdict.series) for head in heads for verdict in judged[head.pk]], now)
    return page[-1].time + 1 if len(page) >= BATCH else None
