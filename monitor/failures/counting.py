"""The stage that counts each hour's failures by mode."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from monitor.core.clock import HOUR, hour_of
from monitor.core.projects import ALL_PROJECTS
from monitor.failures.user_sketch import sketch_of
from monitor.runtime.context import Monitor
from monitor.store import Connection, failure_counts, failures, queues, segments, verdicts, work
from monitor.store.failure_counts import ModeCount
from monitor.store.failures import BY_PEOPLE, SeenFailure


def count_failures(monitor: Monitor, leases: list[work.Lease]) -> None:
    """Count each changed hour afresh, so that the counts always equal a rebuild."""
    with monitor.store.read() as db:
        counted = {x.key: count_period(db, monitor.key, x.key[0], x.key[1], x.key[1] + HOUR) for x in leases}
        projects = {stream.pk: stream.project for stream in segments.streams(db, ALL_PROJECTS)}
    with monitor.store.write() as db:
        held = work.finish(db, leases)
        for stream, hour in held:
            failure_counts.save(db, stream, hour, counted[stream, hour])
        queues.review_modes(db, {projects[stream] for stream, _ in held if stream in projects}, monitor.now())


def count_period(db: Connection, hashing_key: bytes, stream: int, since: int, until: int) -> list[ModeCount]:
    """Return the counts of a period within one hour, straight from its failures."""
    sampled = {pk for pk, series in verdicts.all_series(db).items() if series.sampled}

    def directness(seen: SeenFailure) -> tuple[bool, bool, int]:
        return seen.failure.series == BY_PEOPLE, seen.failure.series in sampled, seen.failure.series

    # A turn counts once in a mode, under the source that was surest to see it.
    once = {
        (seen.failure.mode, seen.failure.turn): seen
        for seen in sorted(failures.between(db, stream, since, until), key=directness, reverse=True)
    }
    groups = defaultdict(list)
    for seen in once.values():
        groups[seen.failure.mode, seen.failure.series].append(seen)
    return [_count(own, sampled, hashing_key) for own in groups.values()]


def _count(own: Sequence[SeenFailure], sampled: Collection[int], hashing_key: bytes) -> ModeCount:
    first, times = own[0].failure, [seen.failure.time for seen in own]
    by_session: dict[str, float] = defaultdict(float)
    by_profile: dict[tuple[int, ...], list[float]] = defaultdict(list)
    for seen in own:
        weight = 1 / seen.probability if first.series in sampled else 1.0
        by_session[seen.session] += weight
        by_profile[seen.segments].append(weight)
    turns, weights = Counter[int](), defaultdict[int, float](float)
    for profile, own_weights in by_profile.items():
        for segment in profile[1:]:
            turns[segment] += len(own_weights)
            weights[segment] += sum(own_weights)
    return ModeCount(
        stream=first.stream,
        hour=hour_of(first.time),
        mode=first.mode,
        series=first.series,
        turns=len(own),
        weight=sum(by_session.values()),
        session_squares=sum(weight**2 for weight in by_session.values()),
        first_time=min(times),
        last_time=max(times),
        users=sketch_of((seen.user for seen in own), hashing_key),
        segments=[(segment, turns[segment], round(weights[segment], 3)) for segment in sorted(turns)],
    )
