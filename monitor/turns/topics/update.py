"""Learns a stream's topics from its earliest turns, so that they do not depend on the order of arrival."""

from collections.abc import Callable
from dataclasses import replace
from hashlib import blake2b

from monitor.core.clock import FOREVER, MINUTE
from monitor.core.projects import ALL_PROJECTS
from monitor.runtime.context import Monitor
from monitor.store import Connection, queues, rollups, segments, turns, verdicts
from monitor.store.segments import Segment
from monitor.store.turns import TurnSummary
from monitor.turns.opening_requests import opening_requests
from monitor.turns.topics import stored
from monitor.turns.topics.clusters import Topics, learn
from monitor.turns.topics.stored import LearnedTopics

SAMPLE_SIZES = (3000, 1000, 300)
FINAL_FROM = 20_000
"""With this many turns, labelling them all again costs more than better topics are worth."""
BATCH = 500
METHOD = "opening requests"
"""Part of a sample's hash, so that topics that were learned in another way are learned again."""

TopicNamer = Callable[[Monitor, Topics], Topics]
"""Returns topics with better names, if a model can give them. `pipeline.py` passes it in."""


def update_topics(name_topics: TopicNamer, monitor: Monitor) -> bool:
    """Learn each stream's topics, or give them to a batch of its turns. Returns whether there is more to do."""
    with monitor.store.read() as db:
        known = segments.read(db, ALL_PROJECTS)
    tags = {pk for pk, segment in known.items() if segment.dimension == "tag"}
    have_more = [_step(monitor, stream, tags, name_topics) for stream in known.values() if not stream.dimension]
    return any(have_more)


def _step(monitor: Monitor, stream: Segment, tags: set[int], name_topics: TopicNamer) -> bool:
    with monitor.store.read() as db:
        before = stored.read(db, stream.project, stream.environment)
    if before.labelled_until < FOREVER:
        with monitor.store.write() as db:
            until = _label(monitor, db, stream, before, tags)
            stored.save(db, stream.project, stream.environment, replace(before, labelled_until=until))
        return until < FOREVER
    after = before if before.is_final else _learn_again(monitor, stream, before, tags)
    if after.topics is not before.topics and after.topics.names:
        after = replace(after, topics=name_topics(monitor, after.topics))
    if after != before:
        with monitor.store.write() as db:
            stored.save(db, stream.project, stream.environment, after)
    return after.labelled_until < FOREVER


def _learn_again(monitor: Monitor, stream: Segment, before: LearnedTopics, tags: set[int]) -> LearnedTopics:
    with monitor.store.read() as db:
        earliest = turns.of_stream(db, stream.pk, -FOREVER, FINAL_FROM)
        untagged = _untagged(earliest, tags)
        sample = untagged[: next((size for size in SAMPLE_SIZES if size <= len(untagged)), 0)]
        digest = blake2b(repr([METHOD, *(head.id for head in sample)]).encode(), digest_size=8).hexdigest()
        after = replace(before, is_final=len(earliest) >= FINAL_FROM)
        # Once text expires, the earliest turns would change by the minute.
        if not sample or digest == before.sample or (before.sample and any(head.expired for head in earliest)):
            return after
        loaded = {pk: item.turn for pk, item in turns.load(db, [head.pk for head in sample]).items()}
        requests = opening_requests(db, loaded)
    # A session's last turn knows its request even if the first only says hello. A long session counts once.
    sessions = {head.session_id or head.pk: head for head in sample}.values()
    topics = learn([(loaded[h.pk].user_id or h.session_id or h.id, requests[h.pk]) for h in sessions])
    if topics.weights == before.topics.weights:
        return replace(after, sample=digest)
    return replace(after, sample=digest, topics=topics, earlier_names=before.topics.names, labelled_until=-FOREVER)


def _untagged(heads: list[TurnSummary], tags: set[int]) -> list[TurnSummary]:
    return [head for head in heads if tags.isdisjoint(head.segments) and not head.expired]


def _label(monitor: Monitor, db: Connection, stream: Segment, current: LearnedTopics, tags: set[int]) -> int:
    """Give a batch of stored turns the current topics. Returns the time of the next batch."""
    page = turns.of_stream(db, stream.pk, current.labelled_until, BATCH)
    register = segments.SegmentResolver(db, monitor.config.segments.metadata)
    ours, changed, now = {None, *current.earlier_names}, [], monitor.now()
    stored = turns.load(db, [head.pk for head in _untagged(page, tags)])
    requests = opening_requests(db, {pk: item.turn for pk, item in stored.items()})
    for pk, item in stored.items():
        if item.turn.topic in ours and (topic := current.topics.of(requests[pk])) != item.turn.topic:
            turn = item.turn.model_copy(update={"topic": topic})
            changed.append((replace(item.head, segments=register.place(turn, item.head.time)), turn))
    heads = [head for head, _ in changed]
    turns.revise(db, changed, [stored[head.pk].head for head in heads])
    register.save()
    judged = verdicts.of_turns(db, [head.pk for head in heads])
    queues.recount(db, heads, now)
    queues.redetect(db, [(head, verdict.series) for head in heads for verdict in judged[head.pk]], now)
    if len(page) >= BATCH:
        return page[-1].time + 1
    rollups.drop_empty_values(db, stream, "topic")
    return FOREVER


def topics_period(monitor: Monitor) -> int | None:
    """Return how often topics are updated, or None if they are switched off."""
    return MINUTE if monitor.config.alerts.topics else None
