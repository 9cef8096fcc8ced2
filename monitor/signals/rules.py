"""The signals of one turn, from the turn, its feedback, and what the user did next. Each maps to its evidence."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from judges import Turn
from judges.checks.refusal import refusal_in
from monitor.config.signals import Meaning
from monitor.core.clock import HOUR, micros
from monitor.core.text.cues import Text
from monitor.signals import answers
from monitor.signals.feedback import FeedbackSignal
from monitor.signals.reactions import own_words, reactions_in
from monitor.signals.rephrase import chance_of_rephrase

LONGEST_EVIDENCE = 300
# Later than this, the same question is a new need: yesterday's "what is my balance?" was answered well enough.
REPHRASE_WITHIN = 6 * HOUR


class SignalInput:
    """A turn, with its message and answer prepared once for all the signals."""

    def __init__(self, turn: Turn, handoff_phrases: Sequence[str] = ()) -> None:
        self.turn = turn
        self.message, self.answer = own_words(turn.input), Text(turn.output or "")
        self.reactions = reactions_in(self.message)
        self._handoff_phrases = handoff_phrases

    @cached_property
    def hands_off(self) -> bool:
        if self.turn.handoff or self.turn.metadata.get("escalated") in (True, "true"):
            return True
        if self._handoff_phrases:
            words = words_only(self.turn.output or "")
            if any(phrase in words for phrase in self._handoff_phrases):
                return True
        return answers.announces_handoff(self.answer)


def words_only(text: str) -> str:
    """Return only the words, for matching a configured phrase anywhere in a text."""
    return f" {' '.join(word for word in Text(text, edge=len(text)).words if word[0].isalnum())} "


def own_signals(exchange: SignalInput, said: Mapping[Meaning, FeedbackSignal], *, opens: bool) -> dict[str, str]:
    """Return the signals in the turn itself and its feedback.

    `opens` says that no earlier turn is known, so a complaint in the message has to be recorded on this one.
    """
    found, turn = {}, exchange.turn
    if (thumb := said.get("thumbs")) and not thumb.is_positive:
        found["thumbs_down"] = thumb.evidence[:LONGEST_EVIDENCE]
    if (escalated := said.get("escalated")) and escalated.is_positive:
        found["escalation"] = f"the application said so: {escalated.evidence}"[:LONGEST_EVIDENCE]
    elif request := exchange.reactions.get("escalation"):
        # The handoff that answers a request is the same escalation, which the turn before already has.
        if opens:
            found["escalation"] = f"the user wrote “{request}”"
    elif exchange.hands_off:
        found["escalation"] = "the assistant handed off to a person"
    is_reply = opens and any(message.role == "assistant" for message in turn.history)
    if is_reply and (outburst := exchange.reactions.get("frustration")):
        found["frustration"] = f"the user wrote “{outburst}” after an answer that is not in this session"
    if failures := turn.failures:
        found["error"] = failures[0][:LONGEST_EVIDENCE]
    return found


def reaction_signals(following: SignalInput) -> dict[str, str]:
    return {name: f"the user then wrote “{words}”" for name, words in following.reactions.items()}


def rephrase_chance(exchange: SignalInput, following: SignalInput) -> float:
    before, after = exchange.turn, following.turn
    is_late = before.time and after.time and micros(after.time) - micros(before.time) > REPHRASE_WITHIN
    is_stranger = before.user_id and after.user_id and before.user_id != after.user_id
    if is_late or is_stranger or (before.partial and not before.output):
        return 0
    return chance_of_rephrase(exchange.message, exchange.answer, following.message)


def unfinished_cause(last: SignalInput) -> str | None:
    """Return what a session's last turn leaves unfinished, if anything."""
    turn = last.turn
    if last.hands_off or (last.message.find("farewell") and not last.message.find("wants")):
        return None
    if not (turn.output or "").strip():
        return None if turn.partial and not turn.failures else "a turn with no answer"
    if turn.error:
        return "an error"
    if answers.refuses(last.answer) or refusal_in(turn.output or ""):
        return "a failed step" if turn.failures else "a refusal"
    return "the assistant's question" if answers.asks_for_details(last.answer) else None
