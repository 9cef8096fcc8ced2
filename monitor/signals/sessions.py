"""Reads a session's signals again when any of its turns, or their feedback, changes."""

from itertools import zip_longest

from monitor import queues
from monitor.context import Monitor
from monitor.judging.panel import panel_of
from monitor.signals.rules import signals_of
from monitor.store import Connection, feedback, signals, turns, work
from monitor.store.turns import Head

# A longer session is read in pages, so that one id shared by all traffic costs no more than many.
PAGE = 500


def read_sessions(monitor: Monitor, leases: list[work.Lease]) -> None:
    with monitor.store.read() as db:
        chats = {lease.key: _heads(db, lease) for lease in leases}
        heads = {head.pk: head for chat in chats.values() for head in chat}
        loaded = turns.load(db, heads)
        given = feedback.about(db, [(head.project, "turn", head.id) for head in heads.values()])
        before = signals.of_turns(db, heads)

    found: dict[work.WorkKey, dict[int, dict[str, str]]] = {key: {} for key in chats}
    again: dict[work.WorkKey, list[Head]] = {key: [] for key in chats}
    for key, chat in chats.items():
        if key[1] == "turn" and chat and chat[0].session_id:
            again[key] = chat  # Feedback names a turn, but its session's lease covers it.
            continue
        pairs = list(zip_longest(chat, chat[1:]))
        if len(chat) >= PAGE and chat[1].time < chat[-1].time:
            again[key] = [pairs.pop()[0]]
        for head, following in pairs:
            on_turn = given[head.project, "turn", head.id]
            found[key][head.pk] = signals_of(
                loaded[head.pk].turn, on_turn, loaded[following.pk].turn if following else None
            )

    is_sampling = bool(panel_of(monitor).asked)
    with monitor.store.write() as db:
        held, now = work.finish(db, leases), monitor.now()
        changed = {pk: new for key in held for pk, new in found[key].items() if new != before[pk]}
        current = [head for head in turns.heads(db, changed).values() if head.revision == heads[head.pk].revision]
        signals.replace(db, {head.pk: changed[head.pk] for head in current})
        queues.reread_sessions(db, [head for key in held for head in again[key]], now)
        queues.recount(db, current, now)
        if is_sampling:
            queues.resample(db, current, now)


def _heads(db: Connection, lease: work.Lease) -> list[Head]:
    project, about, id_ = lease.key
    if about == "turn":
        return turns.find(db, [id_], project)
    return turns.of_session(db, project, id_, lease.since, before=1, limit=PAGE)
