"""Builds turns from traces that have gone quiet, and stores them with the verdicts of the code checks."""

import logging
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from judges import Turn, Verdict
from monitor.core.clock import micros
from monitor.core.part import Part
from monitor.runtime.context import Monitor
from monitor.store import (
    Connection,
    counters,
    derived_traces,
    locks,
    queues,
    search,
    segments,
    traces,
    turns,
    verdicts,
    work,
)
from monitor.store.turn_locks import lock_turns
from monitor.store.turns import TurnSummary
from monitor.store.verdicts import StoredVerdict
from monitor.turns.assembly.assemble import NoTurn, assemble
from monitor.turns.assembly.provenance import mapping_advice
from monitor.turns.conventions.content_switches import content_switch
from monitor.turns.environment_limit import limit_environments
from monitor.turns.expired_periods import in_expired_periods
from monitor.turns.feedback_matching import queue_waiting_feedback
from monitor.turns.prompt_fingerprints import Fingerprints
from monitor.turns.tag_rules import SessionTags
from monitor.turns.topics.stored import with_topics
from monitor.turns.upgrade import restart_baselines_once

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Settled:
    """A trace's turn, with the verdicts of the code checks."""

    trace: traces.Trace
    turn: Turn
    verdicts: dict[int, Verdict]
    """By series."""


@dataclass(slots=True)
class Assembly:
    """What a batch of traces gave, by pk."""

    sources: dict[int, traces.Trace] = field(default_factory=dict)
    """The traces that were read, without their parts."""
    turns: dict[int, Turn] = field(default_factory=dict)
    no_turns: set[int] = field(default_factory=set)
    counters: dict[int, str] = field(default_factory=dict)
    details: dict[str, str] = field(default_factory=dict)
    later_exchanges: dict[int, dict[str, list[Part]]] = field(default_factory=dict)
    """For a trace with several exchanges, the spans of each after the first, by the id of its anchor span."""

    def note_problem(self, pk: int, name: str, detail: str) -> None:
        """Count a problem for this trace, if its turn comes to be stored."""
        self.counters[pk] = counters.PROBLEM + name
        self.details[counters.PROBLEM + name] = detail


class Evaluator(Protocol):
    """What the evaluation stage does with new turns. `pipeline.py` passes it in."""

    def check(self, turn: Turn) -> dict[int, Verdict]:
        """Return the code checks' verdicts, by series."""

    def enqueue(self, db: Connection, stored: Sequence[TurnSummary], replaced: dict[int, TurnSummary]) -> None:
        """Queue later work for stored turns. `replaced` holds their earlier revisions, by pk."""


def build_turns(evaluator_for: Callable[[Monitor], Evaluator], monitor: Monitor, leases: list[work.Lease]) -> None:
    """Assemble the leased traces into turns, run the code checks on them, and store both."""
    evaluator, config = evaluator_for(monitor), monitor.config.ingest
    with monitor.store.read() as db:
        leased = traces.load_each(db, [lease.key[0] for lease in leases])
    assembly = _assemble(monitor, leased)
    loaded = assembly.sources
    tags = SessionTags(assembly.turns, config.tags)
    fingerprints = Fingerprints(assembly.turns if config.prompt_fingerprints else {})
    with monitor.store.read() as db:
        ruled, prompts = tags.read(db), fingerprints.read(db)
    finished = {pk: _with_segments(turn, ruled.get(pk), prompts.get(pk)) for pk, turn in assembly.turns.items()}
    settled = [Settled(loaded[pk], turn, evaluator.check(turn)) for pk, turn in finished.items()]

    restart_baselines_once(monitor.store, monitor.now())
    with monitor.store.write_side_by_side() as db:
        lock_turns(db, loaded, to="replace")
        now, revisions = monitor.now(), traces.revisions(db, [pk for (pk,) in work.finish(db, leases)])
        current = {pk for pk, trace in loaded.items() if revisions.get(pk) == trace.revision}
        counts = Counter(name for pk, name in assembly.counters.items() if pk in current)
        _derive_traces(db, assembly, [loaded[pk] for pk in sorted(current)])
        finished = limit_environments(db, finished, config.max_environments, now)
        current -= in_expired_periods(db, {pk: turn for pk, turn in finished.items() if pk in current}, now)
        placed = with_topics(db, finished) if monitor.config.alerts.topics else finished
        settled = [Settled(s.trace, placed[s.trace.pk], s.verdicts) for s in settled if s.trace.pk in current]
        heads, earlier = _store(db, settled, assembly.no_turns & current, monitor.config.segments.metadata, now)
        stored = {head.pk for head in heads}
        evaluator.enqueue(db, heads, earlier)

        # From here on it sees the turns of these sessions that other workers have stored meanwhile, or they see these.
        locks.take_sessions(db, (head.session_id for head in heads))
        outdated = tags.save(db, stored) + fingerprints.save(db, stored)
        if monitor.config.alerts.topics and monitor.store.is_postgres:
            again = with_topics(db, {pk: finished[pk] for pk in stored}, stored - earlier.keys())
            outdated += [pk for pk in stored if again[pk].topic != placed[pk].topic]
        work.add(db, queues.SETTLE, {(pk,) for pk in outdated}, now)
        queue_waiting_feedback(db, heads, now)
        counts["turns"] = len(heads) - len(earlier)
        if counts[NoTurn.NO_CONVERSATION] and not heads and "turns" not in counters.read(db):
            detail = "traces arrive, but none holds a conversation; run `turnwatch doctor`, and see ingest.mapping"
            counters.add_problem(db, "no_turns", detail, now, counts[NoTurn.NO_CONVERSATION])
        counters.add(db, counts, now, assembly.details)


def _assemble(monitor: Monitor, loaded: Iterable[traces.Trace]) -> Assembly:
    assembly = Assembly()
    for trace in loaded:
        assembly.sources[trace.pk] = traces.Trace(trace.pk, trace.revision, trace.scope, [])
        try:
            result = assemble(trace.parts, monitor.config)
        except Exception as error:
            # Trying again would fail again, and hold up its batch. The message may quote a conversation.
            summary = f"reading a trace failed with {type(error).__name__}; the log has the place"
            log.error("%s\n%s", summary, "".join(traceback.format_tb(error.__traceback__)))
            assembly.note_problem(trace.pk, "unreadable_traces", summary)
            continue
        if isinstance(result, NoTurn):
            assembly.no_turns.add(trace.pk)
            assembly.counters[trace.pk] = result.value
            continue
        assembly.turns[trace.pk] = result.turn
        if result.lacks_content:
            assembly.note_problem(trace.pk, "no_content", f"traces have no content: {content_switch(trace.parts)}")
        for name in result.unread:
            advice = mapping_advice(result.sources.get(name), name, getattr(result.turn, name))
            assembly.note_problem(trace.pk, "unread_structures", advice)
        if result.later:
            assembly.later_exchanges[trace.pk] = {group.anchor: group.spans for group in result.later}
    return assembly


def _derive_traces(db: Connection, assembly: Assembly, built: Sequence[traces.Trace]) -> None:
    """Store each later exchange as a trace of its own, and queue those that changed to be built."""
    was_split = derived_traces.sources_among(db, [trace.pk for trace in built if trace.revision > 1])
    for trace in built:
        is_read = trace.pk in assembly.turns or trace.pk in assembly.no_turns
        if trace.pk in assembly.later_exchanges or (trace.pk in was_split and is_read):
            changed = derived_traces.save(db, trace.pk, assembly.later_exchanges.get(trace.pk, {}))
            work.add(db, queues.SETTLE, [(pk,) for pk in changed], work.AT_ONCE)


def _with_segments(turn: Turn, tags: list[str] | None, prompt: str | None) -> Turn:
    if not (tags or prompt):
        return turn
    all_tags = tuple(dict.fromkeys([*turn.tags, *(tags or ())]))
    return turn.model_copy(update={"tags": all_tags, "prompt": turn.prompt or prompt})


def _store(
    db: Connection, settled: Sequence[Settled], no_turns: set[int], metadata_keys: Sequence[str], now: int
) -> tuple[list[TurnSummary], dict[int, TurnSummary]]:
    """Write turns in place of their earlier revisions, and queue all that depends on either. Returns both."""
    register = segments.SegmentResolver(db, metadata_keys)
    heads = [_head(item, register) for item in settled]
    earlier = turns.load(db, [*(head.pk for head in heads), *no_turns])
    replaced = [stored.head for stored in earlier.values()]
    outdated = [verdict for given in verdicts.of_turns(db, earlier).values() for verdict in given]

    search.remove(db, {pk: stored.turn for pk, stored in earlier.items()})
    verdicts.remove(db, outdated)
    turns.remove(db, [head for head in replaced if head.pk in no_turns])
    turns.save(db, [(h, s.turn, s.trace.scope) for h, s in zip(heads, settled, strict=True)], replaced)
    register.save()
    search.add(db, {item.trace.pk: item.turn for item in settled})
    given = [StoredVerdict.of(s.trace.pk, pk, v) for s in settled for pk, v in s.verdicts.items()]
    verdicts.save(db, given)

    queues.reread_sessions(db, [*heads, *replaced], now)
    queues.recount(db, [*heads, *replaced], now)
    judged = [(head, series) for head, item in zip(heads, settled, strict=True) for series in item.verdicts]
    queues.redetect(db, judged + [(earlier[verdict.turn].head, verdict.series) for verdict in outdated], now)
    for dimension, amount in sorted(register.overflow.items()):
        detail = f"over {segments.value_limit(dimension)} values are in use; the rest count as '{segments.OTHER}'"
        counters.add_problem(db, f"too_many_{dimension}_values", detail, now, amount)
    return heads, {head.pk: head for head in replaced}


def _head(item: Settled, register: segments.SegmentResolver) -> TurnSummary:
    trace, turn = item.trace, item.turn
    assert turn.id and turn.time
    time = micros(turn.time)
    return TurnSummary(
        trace.pk, trace.revision, turn.project, turn.id, time, turn.session_id, register.place(turn, time)
    )
