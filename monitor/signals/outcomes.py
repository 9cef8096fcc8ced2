"""Reads positive feedback, numeric scores and business outcomes from a session's feedback."""

from collections.abc import Mapping

from monitor.config.signals import Meaning
from monitor.core.clock import SECOND
from monitor.signals.feedback import FeedbackInterpreter, FeedbackSignal, latest
from monitor.signals.session_window import SessionWindow
from monitor.store import outcomes

LONGEST_SCORE_NAME = 64
# Sums of larger values could overflow, and no rating is one.
LARGEST_SCORE = 1e15


def outcomes_of(
    window: SessionWindow, reader: FeedbackInterpreter, latencies: Mapping[int, float]
) -> dict[int, dict[str, float]]:
    """Return each turn's outcomes, by pk. `latencies` are in milliseconds, for the turns that have feedback."""
    found: dict[int, dict[str, float]] = {head.pk: {} for head in window.heads}
    for pk, feedback in window.feedback.items():
        said = reader.read(feedback)
        signs: dict[Meaning, str] = {"thumbs": outcomes.THUMBS_UP, "copied": outcomes.COPIED}
        found[pk] = {name: 1 for meaning, name in signs.items() if meaning in said and said[meaning].is_positive}
        for given in latest(feedback):
            if not isinstance(given.value, str) and abs(given.value) < LARGEST_SCORE:
                found[pk][outcomes.SCORE + given.name[:LONGEST_SCORE_NAME]] = float(given.value)
    if window.opens:
        first, said = window.heads[0], session_feedback(window, reader)
        if first.session_id:
            found[first.pk][outcomes.OPENS] = 1
        if converted := said.get("converted"):
            found[first.pk][outcomes.CONVERTED if converted.is_positive else outcomes.UNCONVERTED] = 1
        if (resolved := said.get("resolved")) and resolved.is_positive:
            found[first.pk][outcomes.RESOLVED] = _seconds_until(resolved, window, latencies)
        elif resolved:
            found[first.pk][outcomes.UNRESOLVED] = 1
    if not window.ends:
        del found[window.heads[-1].pk]  # Session feedback may belong to a later turn, which only the next page knows.
    return found


def session_feedback(window: SessionWindow, reader: FeedbackInterpreter) -> dict[Meaning, FeedbackSignal]:
    return reader.read(given for head in window.heads for given in window.feedback.get(head.pk, ()))


def _seconds_until(resolved: FeedbackSignal, window: SessionWindow, latencies: Mapping[int, float]) -> float:
    """Return the time to resolution. Undated feedback may have been imported long after, so its turn's end is used."""
    head = next(head for head in window.heads if resolved.given in window.feedback.get(head.pk, ()))
    answered = head.time + latencies.get(head.pk, 0) * SECOND / 1000
    return (max(answered, resolved.given.time if resolved.given.dated else answered) - window.heads[0].time) / SECOND
