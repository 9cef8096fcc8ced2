"""Stores turns' chances, and queues the drawn ones for the judges that they were offered to."""

from collections.abc import Mapping

from monitor import queues
from monitor.clock import DAY, MINUTE, SECOND
from monitor.context import Monitor
from monitor.judging.panel import Panel
from monitor.sampling.draw import draw_of
from monitor.sampling.planner import is_live
from monitor.store import Connection, sampling, turns, verdicts, work
from monitor.store.sampling import Chance
from monitor.store.turns import Head
from monitor.store.verdicts import StoredVerdict

SESSIONS = "quiet_sessions"  # (stream pk, session id), or (stream pk, None, turn pk)

# Calls are due at once, so the judges' queue uses `due` as a rank. Live turns rank by their time in
# seconds, which is under this.
LATE_RANK = 10**12


def rank(head: Head, probability: float, now: int) -> int:
    return max(0, head.time // SECOND) if is_live(head.time, now) else LATE_RANK + _shuffled(head, probability)


def tomorrow(head: Head, now: int) -> int:
    return now - now % DAY + DAY + _shuffled(head, head.probability or 1)


def _shuffled(head: Head, probability: float) -> int:
    """In this order, the turns judged so far are at any moment a fair sample of those drawn."""
    return min(SECOND - 1, int(SECOND * draw_of(head.id) / probability))


def may_rise(chance: Chance, panel: Panel) -> bool:
    """A judge that is gone cannot see the turns that a higher probability would add, so its weights would go wrong."""
    return chance.offered_to <= panel.asked.keys()


def offer(
    monitor: Monitor, db: Connection, panel: Panel, heads: Mapping[int, Head], chances: Mapping[int, Chance]
) -> None:
    now = monitor.now()
    sampling.set_chances(db, chances)
    drawn = [pk for pk, chance in chances.items() if draw_of(heads[pk].id) < chance.probability]
    given = verdicts.of_turns(db, drawn)
    per_turn = {series for series, seat in panel.asked.items() if not seat.per_session}
    new = [(pk, s) for pk in drawn for s in per_turn & chances[pk].offered_to - {v.series for v in given[pk]}]
    loaded = turns.load(db, {pk for pk, series in new if panel.asked[series].when})
    new = [(pk, series) for pk, series in new if pk not in loaded or panel.asked[series].wants(loaded[pk].turn)]
    verdicts.save(db, [StoredVerdict(pk, series, "pending") for pk, series in new])
    ranks = {pk: rank(heads[pk], chances[pk].probability, now) for pk in drawn}
    work.postpone(db, queues.JUDGE, {(pk, series): ranks[pk] for pk, series in new})

    if per_turn != panel.asked.keys():
        due: dict[work.WorkKey, int] = {}
        for head in sorted((heads[pk] for pk in chances), key=turns.in_order):
            due[session_key(head)] = quiet_at(monitor, head)
        work.postpone(db, SESSIONS, due)
    queues.recount(db, [heads[pk] for pk in drawn], now)
    # The detector reads the turns that are drawn without their flags.
    widened = [pk for pk in drawn if chances[pk].unflagged != heads[pk].unflagged_probability]
    queues.redetect(db, [(heads[pk], v.series) for pk in widened for v in given[pk] if v.series in panel.asked], now)


def session_key(head: Head) -> work.WorkKey:
    return (head.stream, head.session_id) if head.session_id else (head.stream, None, head.pk)


def quiet_at(monitor: Monitor, head: Head) -> int:
    """When this turn's session is quiet, if no other turn follows."""
    return head.time + (int(monitor.config.sampling.session_quiet_minutes * MINUTE) if head.session_id else 0)
