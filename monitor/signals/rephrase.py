"""Scores whether a message asks for the same thing as the one before it.

Shared words decide little: a follow-up repeats them, and a true paraphrase avoids them. So a logistic regression also
weighs how the answer went and how the second message opens. `monitor.training.signals` fits its weights.
"""

import json
from functools import cache
from importlib.resources import files
from math import exp

from monitor.core.text.cues import Text
from monitor.core.text.stems import meanings_of, word_class_of
from monitor.signals import answers

WEIGHTS_FILE = "rephrase.json"
THRESHOLD = 0.35
"""Chosen by cross-validation on the training conversations."""
BORDERLINE = (0.2, 0.8)
SHORTEST_ID = 4
WORD_FEATURE = 0.5
"""Single words get a smaller value than the other features, so that the fit penalises their weights more."""
KINDS_OF_QUESTION = ("asks_time", "asks_amount", "asks_place", "asks_way", "asks_cause")
CUES_IN_SECOND = (
    *("accepts", "moves_on", "corrects", "objects", "own_change"),
    *("asks_meaning", "refers_back", "wants", "negates", "knew_that"),
)


def chance_of_rephrase(first: Text, answer: Text, second: Text) -> float:
    """Return the probability that `second` asks again for what `first` asked."""
    found = features_of(first, answer, second)
    weights = _weights()
    return 1 / (1 + exp(-sum(weights.get(name, 0) * value for name, value in found.items()))) if found else 0.0


@cache
def _weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads(files("monitor.signals").joinpath(WEIGHTS_FILE).read_text("utf-8"))
    return weights


def features_of(first: Text, answer: Text, second: Text) -> dict[str, float]:
    """Return the model's features, each between 0 and 1. A greeting or a goodbye has none: it cannot be a rephrase."""
    asked, again = meanings_of(first), meanings_of(second)
    if not asked or not again or ends_conversation(second):
        return {}
    # Different requests are often about the same order, so its number is no sign of a rephrase.
    same_ids = {word for word in asked & again if len(word) >= SHORTEST_ID and not word.isalpha()}
    asked, again = asked - same_ids or asked, again - same_ids or again
    told, shared = meanings_of(answer), asked & again
    added, dropped, ignored = again - asked, asked - again, asked - told
    kinds_before, kinds_now = ({kind for kind in KINDS_OF_QUESTION if text.find(kind)} for text in (first, second))
    refused = not told or answers.refuses(answer)
    questioned = not refused and ("?" in answer.words[-2:] or answers.asks_for_details(answer))
    kept, covered = len(shared) / len(asked), 1 - len(ignored) / len(asked)
    repeats = len(shared) >= 0.75 * max(len(asked), len(again))
    cues = {cue: second.find(cue) is not None for cue in CUES_IN_SECOND}
    words = [f"class:{name}" for word in second.words if (name := word_class_of(word))]
    words += [f"second_opens:{second.words[0]}", *(f"answer_opens:{word}" for word in answer.words[:1])]
    return {
        "bias": 1,
        **dict.fromkeys(words, WORD_FEATURE),
        **cues,
        "statement_without_overlap": not cues["wants"] and not shared,
        "first_wants": first.find("wants") is not None,
        # The two messages
        "any_shared": bool(shared),
        "two_shared": len(shared) > 1,
        "kept": kept,
        "repeats": repeats and not questioned,
        "nothing_added": not added,
        "added_share": len(added) / len(again),
        "short_second": len(second.words) < 4,
        "long_second": _beyond(len(second.words), 12, 15) * (1 - kept),
        "long_first": _beyond(len(first.words), 12, 15) * (1 - len(shared) / len(again)),
        "many_added": _beyond(len(added), 2, 4),
        "many_dropped": _beyond(len(dropped), 2, 4),
        "one_slot_swapped": _is_swap(first, second) and bool(added) and bool(dropped),
        "other_number": any(x[0].isdigit() for x in added) and any(x[0].isdigit() for x in dropped),
        "narrowed": not dropped and bool(added),
        "same_kind": bool(kinds_before & kinds_now),
        "other_kind": bool(kinds_before and kinds_now and not kinds_before & kinds_now),
        "new_kind": bool(kinds_now - kinds_before),
        # The answer
        "refused": refused,
        "refused_and_shared": refused and bool(shared),
        "not_understood": answer.find("asks_to_repeat") is not None,
        "answered_at_length": _beyond(len(answer.words), 15, 30) * covered * (not repeats),
        "deflected": answer.find("deflects") is not None,
        "questioned": questioned,
        "questioned_and_told": questioned and "?" not in second.words,
        "answered_yes_or_no": answer.find("decides", 0, 40) is not None,
        "left_undecided": first.find("asks_whether") is not None and answer.find("decides", 0, 40) is None,
        "gave_steps": answer.find("instructs") is not None,
        "gave_figure": bool(kinds_before & {"asks_time", "asks_amount"}) and any(x[0].isdigit() for x in told),
        "gave_no_figure": bool(kinds_before & {"asks_time", "asks_amount"}) and not any(x[0].isdigit() for x in told),
        "covered": covered,
        "asked_back": "?" in answer.words[-2:],
        "mostly_elsewhere": _beyond(len(told - asked), 1, 5) * (1 - covered),
        # The second message and the answer
        "returns_to_ignored": bool(shared & ignored) and not questioned,
        "returned_share": len(shared & ignored) / len(asked),
        "confirms": "?" in answer.words[-2:] and cues["accepts"],
        "objects_to_statement": not questioned and (cues["negates"] or cues["objects"] or cues["knew_that"]),
        "second_is_question": "?" in second.words,
        "first_is_question": "?" in first.words,
        "takes_up_answer": bool(added & told),
        "taken_up_share": len(added & told) / len(again),
    }


def ends_conversation(message: Text) -> bool:
    """Return whether a message only thanks or says goodbye, with no question or request left in it."""
    closes = message.find("farewell") or message.find("signs_off")
    return bool(closes) and "?" not in message.words and not (message.find("persists") or message.find("corrects"))


def _beyond(count: int, start: int, span: int) -> float:
    """Rise from 0 at `start` to 1 at `start + span`."""
    return min(1, max(0, count - start) / span)


def _is_swap(first: Text, second: Text) -> bool:
    """The same sentence but for a word or two, as in asking the price of another thing."""
    before, now = ({word for word in text.words if word[0].isalnum()} for text in (first, second))
    return len(before - now) <= 2 and len(now - before) <= 3 and len(before & now) >= max(2, len(before) / 2)
