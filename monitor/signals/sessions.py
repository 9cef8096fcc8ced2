"""Reads a session's signals again when any of its turns, or their feedback, changes, and when it goes quiet."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from monitor.core.clock import MINUTE
from monitor.evaluation.registry import register_judges
from monitor.runtime.context import Monitor
from monitor.signals import rules
from monitor.signals.feedback import FeedbackInterpreter
from monitor.signals.outcomes import outcomes_of, session_feedback
from monitor.signals.rephrase import BORDERLINE, THRESHOLD
from monitor.signals.rules import SignalInput
from monitor.signals.session_window import SessionWindow, read_windows
from monitor.store import Connection, outcomes, queues, signals, turns, verdicts, work
from monitor.store.queues import REPHRASE_LLM
from monitor.store.signals import RephraseDecision
from monitor.store.turn_locks import lock_turns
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
class SignalSettings:
    reader: FeedbackInterpreter
    handoff_phrases: tuple[str, ...]
    quiet_time: int
    asks_model: bool


def read_sessions(monitor: Monitor, leases: list[work.Lease]) -> None:
    settings, is_sampling, now = (
        monitor.once(_load_settings),
        bool(register_judges(monitor).model_judges),
        monitor.now(),
    )
    with monitor.store.read() as db:
        windows, in_sessions = read_windows(db, leases)
        heads = {head.pk: head for window in windows for head in window.heads}
        needed = {
            h.pk for window in windows if window.stale for h in window.heads[window.stale.start :] if not h.expired
        }
        loaded = turns.load(db, needed, brief=True)
        decisions = signals.rephrase_decisions(db, needed) if settings.asks_model else {}
        judged = verdicts.of_turns(db, needed) if settings.asks_model else {}
        latencies = signals.latencies(db, [pk for window in windows for pk in window.feedback])
        before = SessionSignals(signals.of_turns(db, needed), outcomes.of_turns(db, heads))

    exchanges = {pk: SignalInput(stored.turn, settings.handoff_phrases) for pk, stored in loaded.items()}
    failed = {pk for pk, given in judged.items() if any(verdict.status == "fail" for verdict in given)}
    readings = {window.key: SessionSignals() for window in windows}
    for window in windows:
        readings[window.key].outcomes |= outcomes_of(window, settings.reader, latencies)
        _read_turns(readings[window.key], window, exchanges, decisions, failed, settings, now)

    with monitor.store.write_side_by_side() as db:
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


def _load_settings(monitor: Monitor) -> SignalSettings:
    config = monitor.config.signals
    # Answers are scrubbed, so a phrase can only match in its scrubbed form.
    phrases = tuple(filter(str.strip, (rules.words_only(monitor.scrubber.text(x)) for x in config.handoff_phrases)))
    return SignalSettings(
        FeedbackInterpreter(config.feedback), phrases, int(config.abandoned_after_minutes * MINUTE), bool(config.model)
    )


def _read_turns(
    reading: SessionSignals,
    window: SessionWindow,
    exchanges: Mapping[int, SignalInput],
    decisions: Mapping[int, RephraseDecision],
    failed: Collection[int],
    settings: SignalSettings,
    now: int,
) -> None:
    for position in window.stale:
        head, *later = window.heads[position : position + 2]
        if any(own.pk not in exchanges for own in (head, *later)):
            continue  # The text has expired, so what was once read from it stands.
        said = settings.reader.read(window.feedback.get(head.pk, ()))
        found = rules.own_signals(exchanges[head.pk], said, opens=window.opens and position == 0)
        if later:
            following = later[0]
            found = rules.reaction_signals(exchanges[following.pk]) | found
            chance = rules.rephrase_chance(exchanges[head.pk], exchanges[following.pk])
            if (decision := decisions.get(head.pk)) and decision.is_about(head, following):
                if decision.is_rephrase:
                    found["rephrase"] = "the next message asks for the same again, in the model's opinion"
            else:
                if chance >= THRESHOLD:
                    found["rephrase"] = f"the next message asks for the same again (score {chance:.2f})"
                # A rephrase that shares few words scores low, but is likely after an answer that failed a judge.
                lowest = 0 if head.pk in failed else BORDERLINE[0]
                if settings.asks_model and lowest < chance <= BORDERLINE[1]:
                    reading.borderline.append((head.pk, following.pk))
        elif (
            head.session_id
            and not _ended_well(window, settings.reader)
            and (cause := rules.unfinished_cause(exchanges[head.pk]))
        ):
            if now >= head.time + settings.quiet_time:
                found["abandonment"] = f"the session went quiet on {cause}"
            else:
                reading.look_again = (head.time + settings.quiet_time, head.time)
        reading.signals[head.pk] = found
    if window.stale and not window.ends:
        reading.look_again = (now, window.heads[-1].time)


def _ended_well(window: SessionWindow, reader: FeedbackInterpreter) -> bool:
    """Whether feedback shows that the user got what they came for, or a person."""
    if not window.feedback:
        return False
    of_session, of_last = session_feedback(window, reader), reader.read(window.feedback.get(window.heads[-1].pk, ()))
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
    lock_turns(db, new_signals.keys() | new_outcomes.keys(), to="annotate")
    current = turns.summaries(db, new_signals.keys() | new_outcomes.keys())
    current = {pk: head for pk, head in current.items() if head.revision == read[pk].revision and not head.expired}
    signals.replace(db, {pk: found for pk, found in new_signals.items() if pk in current})
    outcomes.replace(db, {pk: found for pk, found in new_outcomes.items() if pk in current})
    queues.recount(db, current.values(), now)
    return [current[pk] for pk in new_signals if pk in current]
