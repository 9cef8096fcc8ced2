"""Makes turns of quiet traces, and has the code judges see them."""

from collections.abc import Sequence
from dataclasses import dataclass

from judges import Turn, Verdict
from monitor import queues
from monitor.clock import micros
from monitor.context import Monitor
from monitor.ingest.assemble import turn_of
from monitor.judging.panel import panel_of
from monitor.store import Connection, counters, search, segments, texts, traces, turns, verdicts, work
from monitor.store.turns import Head
from monitor.store.verdicts import StoredVerdict


@dataclass(frozen=True, slots=True)
class Settled:
    trace: traces.Trace
    turn: Turn
    verdicts: dict[int, Verdict]
    """By series."""


def settle(monitor: Monitor, leases: list[work.Lease]) -> None:
    panel = panel_of(monitor)
    with monitor.store.read() as db:
        loaded = traces.load(db, [lease.key[0] for lease in leases])
    assembled = [(trace, turn_of(trace.parts, monitor.config)) for trace in loaded]
    settled = [Settled(trace, turn, panel.check(turn)) for trace, turn in assembled]
    with monitor.store.write() as db:
        current = traces.revisions(db, [pk for (pk,) in work.finish(db, leases)])
        heads = _store(db, [s for s in settled if current.get(s.trace.pk) == s.trace.revision], monitor.now())
        if panel.asked:
            queues.resample(db, heads, monitor.now())


def _store(db: Connection, settled: Sequence[Settled], now: int) -> list[Head]:
    """Write turns in place of their earlier revisions, and queue all that depends on either."""
    register, packer = segments.Register(db), texts.Packer()
    heads = [_head(item, register) for item in settled]
    earlier = turns.load(db, [head.pk for head in heads])
    replaced = [stored.head for stored in earlier.values()]
    outdated = [verdict for given in verdicts.of_turns(db, earlier).values() for verdict in given]

    rows = [(h, s.turn, turns.pack(packer, s.trace.scope, s.turn)) for h, s in zip(heads, settled, strict=True)]
    turns.save(db, rows, replaced)
    packer.save(db)
    register.save()
    search.remove(db, {pk: stored.turn for pk, stored in earlier.items()})
    search.add(db, {item.trace.pk: item.turn for item in settled})
    given = [StoredVerdict(s.trace.pk, pk, v.status, v.reason) for s in settled for pk, v in s.verdicts.items()]
    verdicts.remove(db, outdated)
    verdicts.save(db, given)

    queues.reread_sessions(db, [*heads, *replaced], now)
    queues.recount(db, [*heads, *replaced], now)
    judged = [(head, series) for head, item in zip(heads, settled, strict=True) for series in item.verdicts]
    queues.redetect(db, judged + [(earlier[verdict.turn].head, verdict.series) for verdict in outdated], now)
    for dimension, amount in sorted(register.overflow.items()):
        detail = f"over {segments.MAX_ACTIVE_VALUES} values are in use; the rest count as '{segments.OTHER}'"
        counters.add_problem(db, f"too_many_{dimension}_values", detail, now, amount)
    counters.add(db, {"turns": len(heads) - len(replaced)}, now)
    return heads


def _head(item: Settled, register: segments.Register) -> Head:
    trace, turn = item.trace, item.turn
    assert turn.id and turn.time
    time = micros(turn.time)
    return Head(trace.pk, trace.revision, turn.project, turn.id, time, turn.session_id, register.place(turn, time))
