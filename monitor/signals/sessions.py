"""Reads a session's signals again when any of its turns, or their feedback, changes, and when it goes quiet."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from monitor.core.clock import MINUTE
from monitor.evaluation.registry import register_judges
from monitor.runtime.context import Monitor
from monitor.signals import rules
from monitor.signals.feedback import FeedbackInterpreter
from monitor.signals.outcomes import outcomes_of, said_of_session
from monitor.signals.rephrase import BORDERLINE, THRESHOLD
from monitor.signals.rules import SignalInput
from monitor.signals.session_window import Chat, read_chats
from monitor.store import Connection, outcomes, queues, signals, turns, work
from monitor.store.queues import REPHRASE_LLM
from monitor.store.signals import Opinion
from monitor.store.turns import TurnSummary


@dataclass(slots=True)
class SessionSignals:
    """What one lease found."""

    signals: dict[int, dict[str, str]] = field(default_factory=dict)
    outcomes: dict[int, dict[str, float]] = field(default_factory=dict)
    borderline: list[work.WorkKey] = field(default_factory=list)
    look_again: tuple[int, int] | None = None
    """When, and from which turn time on."""


@dataclass(frozen=True, slots=True)
class Setup:
    reader: FeedbackInterpreter
    handoff_phrases: tuple[str, ...]
    quiet_time: int
    asks_model: bool


def read_sessions(monitor: Monitor, leases: list[work.Lease]) -> None:
    setup, is_sampling, now = monitor.once(_set_up), bool(register_judges(monitor).model_judges), monitor.now()
    with monitor.store.read() as db:
        chats, in_sessions = read_chats(db, leases)
        heads = {head.pk: head for chat in chats for head in chat.heads}
        needed = {h.pk for chat in chats if chat.stale for h in chat.heads[chat.stale.start :] if not h.expired}
        loaded = turns.load(db, needed, brief=True)
        opinions = signals.opinions(db, needed) if setup.asks_model else {}
        latencies = signals.latencies(db, [pk for chat in chats for pk in chat.feedback])
        before = SessionSignals(signals.of_turns(db, needed), outcomes.of_turns(db, heads))

    exchanges = {pk: SignalInput(stored.turn, setup.handoff_phrases) for pk, stored in loaded.items()}
    readings = {chat.key: SessionSignals() for chat in chats}
    for chat in chats:
        readings[chat.key].outcomes |= outcomes_of(chat, setup.reader, latencies)
        _read_turns(readings[chat.key], chat, exchanges, opinions, setup, now)

    with monitor.store.write() as db:
        held, now = work.finish(db, leases), monitor.now()
        readings = {key: reading for key, reading in readings.items() if key in held}
        flagged = _save(db, readings, before, heads, now)
        if is_sampling:
            # A turn with no probability is either queued already, or older than the sampler and no part of its sample.
            queues.resample(db, [head for head in flagged if head.probability is not None], now)
        queues.reread_sessions(db, in_sessions, now)
        work.add(db, REPHRASE_LLM, [pair for reading in readings.values() for pair in reading.borderline], now)
        for key, reading in readings.items():
            if reading.look_again:
                due, since = reading.look_again
                work.add(db, queues.SIGNALS, {key: since}, due)


def _set_up(monitor: Monitor) -> Setup:
    config = monitor.config.signals
    # Answers are scrubbed, so a phrase can only match in its scrubbed form.
    phrases = tuple(filter(str.strip, (rules.bare(monitor.scrubber.text(x)) for x in config.handoff_phrases)))
    return Setup(
        FeedbackInterpreter(config.feedback), phrases, int(config.abandoned_after_minutes * MINUTE), bool(config.model)
    )


def _read_turns(
    reading: SessionSignals,
    chat: Chat,
    exchanges: Mapping[int, SignalInput],
    opinions: Mapping[int, Opinion],
    setup: Setup,
    now: int,
) -> None:
    for position in chat.stale:
        head, *later = chat.heads[position : position + 2]
        if any(own.pk not in exchanges for own in (head, *later)):
            continue  # The text has expired, so what was once read from it stands.
        said = setup.reader.read(chat.feedback.get(head.pk, ()))
        found = rules.own_signals(exchanges[head.pk], said, opens=chat.opens and position == 0)
        if later:
            following = later[0]
            found = rules.outright_reaction(exchanges[following.pk]) | found
            chance = rules.rephrase_chance(exchanges[head.pk], exchanges[following.pk])
            if (opinion := opinions.get(head.pk)) and opinion.is_about(head, following):
                if opinion.is_rephrase:
                    found["rephrase"] = "the next message asks for the same again, in the model's opinion"
            else:
                if chance >= THRESHOLD:
                    found["rephrase"] = f"the next message asks for the same again (score {chance:.2f})"
                if setup.asks_model and BORDERLINE[0] <= chance <= BORDERLINE[1]:
                    reading.borderline.append((head.pk, following.pk))
        elif head.session_id and not _ended_well(chat, setup.reader) and (cause := rules.left_open(exchanges[head.pk])):
            if now >= head.time + setup.quiet_time:
                found["abandonment"] = f"the session went quiet on {cause}"
            else:
                reading.look_again = (head.time + setup.quiet_time, head.time)
        reading.signals[head.pk] = found
    if chat.stale and not chat.ends:
        reading.look_again = (now, chat.heads[-1].time)


def _ended_well(chat: Chat, reader: FeedbackInterpreter) -> bool:
    """Whether feedback shows that the user got what they came for, or a person."""
    if not chat.feedback:
        return False
    of_session, of_last = said_of_session(chat, reader), reader.read(chat.feedback.get(chat.heads[-1].pk, ()))
    signs = [of_session.get("resolved"), of_session.get("converted"), of_session.get("escalated")]
    signs += [of_last.get("thumbs"), of_last.get("copied")]
    return any(sign and sign.is_positive for sign in signs)


def _save(
    db: Connection,
    readings: Mapping[work.WorkKey, SessionSignals],
    before: SessionSignals,
    read: Mapping[int, TurnSummary],
    now: int,
) -> list[TurnSummary]:
    """Write what differs, and return the turns whose signals did."""
    new_signals = {pk: x for r in readings.values() for pk, x in r.signals.items() if x != before.signals[pk]}
    new_outcomes = {pk: x for r in readings.values() for pk, x in r.outcomes.items() if x != before.outcomes[pk]}
    current = turns.summaries(db, new_signals.keys() | new_outcomes.keys())
    current = {pk: head for pk, head in current.items() if head.revision == read[pk].revision and not head.expired}
    signals.replace(db, {pk: found for pk, found in new_signals.items() if pk in current})
    outcomes.replace(db, {pk: found for pk, found in new_outcomes.items() if pk in current})
    queues.recount(db, current.values(), now)
    return [current[pk] for pk in new_signals if pk in current]
