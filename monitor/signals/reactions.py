"""Detects escalation (the user wants a person) and frustration with the assistant in a user's message.

Cue phrases are precise, but miss half of the ways in which people say it. So a logistic regression weighs them together
with the message's own words. `monitor.training.signals` fits its weights.
"""

import json
import re
from functools import cache
from importlib.resources import files
from itertools import pairwise

from monitor.core.text.cues import Text
from monitor.core.text.stems import AS_RUSSIAN, word_class_of

# Code and quotations are material to work on, not the user's own voice.
QUOTED = re.compile(r'```.{0,2000}?```|"[^"\n]{12,300}"|«[^»\n]{12,300}»|“[^”\n]{12,300}”', re.DOTALL)
LONGEST_READ = 2000
WEIGHTS_FILE = "reactions.json"
STEM = 5
MOST_WORDS = 30
"""Weights add up, so a longer message is left to the cue phrases alone."""
KINDS_OF_WORD = ("role", "somebody", "bad", "bot", "no_request", "elsewhere", "not_blaming", "thanks")


def own_words(message: str) -> Text:
    """Return the message without its code and quotations."""
    if len(message) > 2 * LONGEST_READ:
        message = f"{message[:LONGEST_READ]}\n{message[-LONGEST_READ:]}"
    return Text(QUOTED.sub(" 0 ", message))


def reactions_in(message: Text) -> dict[str, str]:
    """Return `escalation` and `frustration` where the message shows them, each with the words that do."""
    cued = cues_in(message)
    if len(message.words) > MOST_WORDS:
        return cued
    features, weights = features_of(message, cued), _weights()
    shown = (name for name, own in weights.items() if sum(own.get(feature, 0) for feature in features) > 0)
    found = {name: cued.get(name) or " ".join(word for word in message.words if word not in ".,!?") for name in shown}
    # "No need for an operator" has all the words of a request.
    if "cue:no_request" in features and "escalation" not in cued:
        found.pop("escalation", None)
    return found


def cues_in(message: Text) -> dict[str, str]:
    """Return the signals that cue phrases alone find.

    An outburst that names no target counts only if the message offers no other, such as a late parcel.
    """
    outburst = message.find("at_assistant")
    if not outburst and (outburst := message.find("exasperated")) and message.find("elsewhere"):
        outburst = None
    found = {
        "escalation": message.find_unless("asks_for_person", "no_request"),
        "frustration": outburst[0].strip() if outburst and not message.find("not_blaming") else None,
    }
    return {name: words for name, words in found.items() if words}


def features_of(message: Text, cued: dict[str, str]) -> set[str]:
    stems = [word.translate(AS_RUSSIAN)[:STEM] for word in message.words]
    kinds = [kind for kind in KINDS_OF_WORD if message.find(kind)]
    pairs = (f"{first} {second}" for first, second in pairwise([".", *stems, "."]))
    cues = (f"cue:{name}" for name in [*cued, *kinds, *map("+".join, pairwise(kinds))])
    # Word classes carry what was learned in one language, or from one synonym, over to the others.
    classes = [name for word in message.words if (name := word_class_of(word))]
    class_pairs = (f"class:{a} {b}" for at, a in enumerate(classes) for b in classes[at + 1 : at + 3])
    return {"bias", f"length:{len(stems) // 4}", *stems, *pairs, *cues, *(f"class:{x}" for x in classes), *class_pairs}


@cache
def _weights() -> dict[str, dict[str, float]]:
    weights: dict[str, dict[str, float]] = json.loads(
        files("monitor.signals").joinpath(WEIGHTS_FILE).read_text("utf-8")
    )
    return weights
