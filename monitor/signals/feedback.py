"""Interprets the application's feedback, under its usual names and spellings or the configured ones."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from monitor.config.signals import FeedbackConfig, Meaning
from monitor.store.feedback import FeedbackEntry

NOT_A_LETTER = re.compile(r"[\W_]+")
# Whose feedback it is, and that it is feedback, do not change what it means.
DECORATED = re.compile(r"(?:enduser|user|customer|session|is|was)?(.+?)(?:score|value|feedback)?")
YES = frozenset({1, "yes", "true", "up", "thumbsup", "like", "liked", "good", "positive", "helpful", "да", "так", "👍"})
NO = frozenset(
    {0, -1, "no", "false", "down", "thumbsdown", "dislike", "disliked", "bad", "negative", "нет", "ні", "👎"}
    | {"unhelpful", "nothelpful", "unresolved", "notresolved"}
)


@dataclass(frozen=True, slots=True)
class FeedbackRule:
    means: Meaning
    positive: frozenset[object] = YES
    negative: frozenset[object] = NO
    any_amount: bool = False
    """A positive number, such as the value of an order, also says that it happened."""


BUILT_IN_RULES = {
    name: rule
    for names, rule in (
        (
            "thumbs thumb thumbsup thumbup thumbsupdown thumbsrating feedback vote upvote reaction",
            FeedbackRule("thumbs"),
        ),
        ("like liked helpful useful helpfulanswer satisfied", FeedbackRule("thumbs")),
        (
            "thumbsdown thumbdown dislike disliked downvote unhelpful",
            FeedbackRule("thumbs", frozenset(), YES | {-1, "down"}),
        ),
        # On a scale that nobody has stated, 1 may be the best value or the worst.
        ("rating satisfaction csat", FeedbackRule("thumbs", YES - {1})),
        ("stars starrating", FeedbackRule("thumbs", frozenset({4, 5}), frozenset({1, 2}))),
        (
            "resolved resolution solved issueresolved ticketresolved",
            FeedbackRule("resolved", YES | {"resolved", "solved"}),
        ),
        ("converted conversion purchase purchased", FeedbackRule("converted", YES | {"converted"}, any_amount=True)),
        ("copied copy copiedanswer answercopied", FeedbackRule("copied", YES | {"copied"}, any_amount=True)),
        ("escalated escalation handoff humanhandoff handover", FeedbackRule("escalated", YES | {"escalated"})),
    )
    for name in names.split()
}


@dataclass(frozen=True, slots=True)
class FeedbackSignal:
    """A thumb's direction, or whether something happened."""

    is_positive: bool
    given: FeedbackEntry

    @property
    def evidence(self) -> str:
        value = self.given.value
        shown = f"{value:g}" if isinstance(value, float) else str(value).lower()
        return self.given.comment or f"{self.given.name} = {shown}"


class FeedbackInterpreter:
    def __init__(self, configured: Mapping[str, FeedbackConfig]) -> None:
        self._rules = BUILT_IN_RULES | {_plain(name): _rule_of(entry) for name, entry in configured.items()}

    def read(self, feedback: Iterable[FeedbackEntry]) -> dict[Meaning, FeedbackSignal]:
        """Return the latest feedback for each meaning, such as `thumbs` or `resolved`."""
        found = {}
        for given in latest(feedback):
            name, value = _plain(given.name), _spelling(given.value)
            if rule := self._rules.get(name) or self._rules.get(_undecorated(name)):
                if isinstance(given.value, bool) and value not in rule.positive | rule.negative:
                    value = "true" if given.value else "false"
                if value in rule.positive or (rule.any_amount and isinstance(value, float) and value > 0):
                    found[rule.means] = FeedbackSignal(True, given)
                elif value in rule.negative:
                    found[rule.means] = FeedbackSignal(False, given)
        return found


def latest(feedback: Iterable[FeedbackEntry]) -> list[FeedbackEntry]:
    """Return the last value of each name, oldest first. Two with different ids are both stored."""
    by_name = {given.name: given for given in sorted(feedback, key=lambda given: given.time)}
    return sorted(by_name.values(), key=lambda given: given.time)


def _rule_of(entry: FeedbackConfig) -> FeedbackRule:
    if entry.positive is None and entry.negative is None:
        return BUILT_IN_RULES.get(entry.means, FeedbackRule(entry.means))
    positive, negative = (frozenset(map(_spelling, own or ())) for own in (entry.positive, entry.negative))
    return FeedbackRule(entry.means, positive, negative)


def _plain(text: str) -> str:
    return NOT_A_LETTER.sub("", text.lower())


def _undecorated(name: str) -> str:
    return found[1] if (found := DECORATED.fullmatch(name)) else name


def _spelling(value: bool | float | str) -> float | str:
    try:
        return float(value)
    except ValueError:
        return _plain(str(value)) or str(value).strip()[:1]
