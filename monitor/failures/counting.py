"""The stage that counts each hour's failures by mode. A busy hour is split into blocks, as rollups are."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import fields, replace
from operator import attrgetter

import orjson

from monitor.core.clock import HOUR, hour_of
from monitor.core.projects import ALL_PROJECTS
from monitor.failures.user_sketch import merge_sketches, sketch_of
from monitor.metrics.blocks import BlockCounter
from monitor.runtime.context import Monitor
from monitor.store import (
    Connection,
    expired_failures,
    failure_counts,
    failures,
    queues,
    rollup_changes,
    rollups,
    segments,
    work,
)
from monitor.store.compression import compress, decompress
from monitor.store.failure_counts import ModeCount
from monitor.store.failures import BY_PEOPLE, SeenFailure
from monitor.store.locks import Lock
from monitor.store.turns import TurnSummary

_FIELDS = attrgetter(*(field.name for field in fields(ModeCount)))


def count_failures(monitor: Monitor, leases: list[work.Lease]) -> None:
    """Count the changed blocks of each leased hour afresh, so that the counts always equal a rebuild."""
    counted = {}
    with monitor.store.read() as db:
        for stream, hour in (lease.key for lease in leases):
            counter = FailureCounter(db, stream, monitor.key)
            change_pks, times = rollup_changes.read(db, counter.kind, stream, hour)
            counts = counter.add_up([counter.recount(hour, times), expired_failures.read(db, stream, hour)])
            counted[stream, hour] = counts, counter.changed, change_pks
        projects = {stream.pk: stream.project for stream in segments.streams(db, ALL_PROJECTS)}
    with monitor.store.write_side_by_side(Lock.FAILURES) as db:
        held = work.finish(db, leases)
        for stream, hour in held:
            counts, blocks, change_pks = counted[stream, hour]
            failure_counts.save(db, stream, hour, counts)
            rollups.save_blocks(db, FailureCounter.kind, stream, blocks)
            rollup_changes.remove(db, change_pks)
        queues.review_modes(db, {projects[stream] for stream, _ in held if stream in projects}, monitor.now())


def keep_failure_counts(db: Connection, hashing_key: bytes, heads: Collection[TurnSummary], now: int) -> None:
    """Make these turns' failures a lasting part of their hours' counts. Call it just before deleting the turns."""
    going, by_hour = {head.pk: head for head in heads}, defaultdict(list)
    for seen in failures.seen_on(db, going):
        by_hour[seen.failure.stream, hour_of(seen.failure.time)].append(seen)
    for (stream, hour), own in by_hour.items():
        counter, failed = FailureCounter(db, stream, hashing_key), [going[seen.failure.turn] for seen in own]
        others = failures.in_sessions(db, stream, {h.session_id for h in failed if h.session_id}, hour, hour + HOUR)
        counts = counter.counts_of(own, [seen for seen in others if seen.failure.turn not in going])
        expired_failures.save(db, stream, hour, counter.add_up([counts, expired_failures.read(db, stream, hour)]))
        changes = ((stream, head.session_id, head.time) for head in failed)
        work.add(db, queues.COUNT_FAILURES, rollup_changes.add(db, counter.kind, changes), now + queues.GATHER_FOR)


class FailureCounter(BlockCounter[list[ModeCount]]):
    """Counts one stream's failures by mode and series."""

    kind = "failures"

    def __init__(self, db: Connection, stream: int, hashing_key: bytes) -> None:
        super().__init__(db, stream)
        self._hashing_key = hashing_key

    def count(self, since: int, until: int, sessions_since: int) -> list[ModeCount]:
        own = failures.between(self._db, self._stream, since, until)
        sessions = {seen.session_id for seen in own if seen.session_id}
        return self.counts_of(own, failures.in_sessions(self._db, self._stream, sessions, sessions_since, since))

    def counts_of(self, own: Sequence[SeenFailure], others: Sequence[SeenFailure]) -> list[ModeCount]:
        """Count some failures of one hour. `others` are in the same sessions, and are counted elsewhere."""
        elsewhere = self._by_mode_and_series(others)
        return [self._count(group, elsewhere[key]) for key, group in sorted(self._by_mode_and_series(own).items())]

    def add_up(self, parts: Iterable[list[ModeCount]]) -> list[ModeCount]:
        groups = defaultdict(list)
        for part in parts:
            for count in part:
                groups[count.mode, count.series].append(count)
        return [_sum_of(group) for _, group in sorted(groups.items())]

    def encode(self, counts: list[ModeCount]) -> bytes | None:
        return compress(orjson.dumps(list(map(_FIELDS, counts)), default=bytes.hex)) if counts else None

    def decode(self, body: bytes) -> list[ModeCount]:
        rows = orjson.loads(decompress(body))
        for row in rows:
            row[-2] = bytes.fromhex(row[-2])  # `users`
        return [ModeCount(*row) for row in rows]

    def size(self, since: int, until: int, at_most: int) -> int:
        return failures.count_between(self._db, self._stream, since, until, at_most)

    def _by_mode_and_series(self, found: Sequence[SeenFailure]) -> dict[tuple[int, int], list[SeenFailure]]:
        def directness(seen: SeenFailure) -> tuple[bool, bool, int]:
            return seen.failure.series == BY_PEOPLE, seen.failure.series in self._sampled_series, seen.failure.series

        # A turn counts once in a mode, under the source that was surest to see it.
        once = {(seen.failure.mode, seen.failure.turn): seen for seen in sorted(found, key=directness, reverse=True)}
        groups = defaultdict(list)
        for seen in once.values():
            groups[seen.failure.mode, seen.failure.series].append(seen)
        return groups

    def _weight(self, seen: SeenFailure) -> float:
        return 1 / seen.probability if seen.failure.series in self._sampled_series else 1.0

    def _count(self, own: Sequence[SeenFailure], others: Sequence[SeenFailure]) -> ModeCount:
        first, times = own[0].failure, [seen.failure.time for seen in own]
        by_session, elsewhere = defaultdict[str, float](float), defaultdict[str, float](float)
        by_profile: dict[tuple[int, ...], list[float]] = defaultdict(list)
        for seen in own:
            by_session[seen.session] += (weight := self._weight(seen))
            by_profile[seen.segments].append(weight)
        for seen in others:
            elsewhere[seen.session] += self._weight(seen)
        shares = ((pk, len(weights), sum(weights)) for profile, weights in by_profile.items() for pk in profile[1:])
        return ModeCount(
            stream=first.stream,
            hour=hour_of(first.time),
            mode=first.mode,
            series=first.series,
            turns=len(own),
            weight=sum(by_session.values()),
            session_squares=sum(w * (w + 2 * elsewhere[session]) for session, w in by_session.items()),
            first_time=min(times),
            last_time=max(times),
            users=sketch_of((seen.user for seen in own), self._hashing_key),
            segments=_by_segment(shares),
        )


def _by_segment(shares: Iterable[tuple[int, int, float]]) -> list[tuple[int, int, float]]:
    turns, weights = Counter[int](), defaultdict[int, float](float)
    for segment, count, weight in shares:
        turns[segment] += count
        weights[segment] += weight
    return [(segment, turns[segment], round(weights[segment], 3)) for segment in sorted(turns)]


def _sum_of(counts: Sequence[ModeCount]) -> ModeCount:
    if len(counts) == 1:
        return counts[0]
    return replace(
        counts[0],
        turns=sum(count.turns for count in counts),
        weight=sum(count.weight for count in counts),
        session_squares=sum(count.session_squares for count in counts),
        first_time=min(count.first_time for count in counts),
        last_time=max(count.last_time for count in counts),
        users=merge_sketches(count.users for count in counts),
        segments=_by_segment(share for count in counts for share in count.segments),
    )
