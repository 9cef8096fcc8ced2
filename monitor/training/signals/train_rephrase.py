"""Fits the weights of the rephrase signal: `python -m monitor.training.signals.train_rephrase`.

It learns from this folder's conversations, and takes more negatives from the even-numbered halves of STAR (Rasa, MIT)
and of MTRAG's follow-up questions (IBM, Apache-2.0). The other halves are for `tests/benchmarks/signals.py`.
"""

import json
import random
from collections.abc import Iterator, Sequence

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from monitor.core.text.cues import HAS_CYRILLIC, Text
from monitor.signals.reactions import own_words
from monitor.signals.rephrase import WEIGHTS_FILE, features_of
from monitor.training.paths import ROOT, SHARED
from monitor.training.signals.corpus import exchanges, is_for_training, records, written

# STAR has ten times as many rows, and some of its "negatives" do repeat a request.
STAR_WEIGHT, FOLLOW_UP_WEIGHT = 0.2, 1.5
SMALLEST_WEIGHT = 0.05
NEW_SUBJECT_WEIGHT = 0.5


def examples() -> Iterator[tuple[Sequence[str], bool, float]]:
    """Yield (first message, answer, second message), whether it is a rephrase, and its weight."""
    for signals, texts in written():
        if len(texts) > 1:
            yield texts, "rephrase" in signals, 1
    yield from ((texts, False, NEW_SUBJECT_WEIGHT) for texts in changes_of_subject())
    for chat in filter(is_for_training, records(SHARED / "data/conversations/star.jsonl")):
        yield from ((texts, False, STAR_WEIGHT) for texts in exchanges(chat["messages"]))
    for chat in filter(is_for_training, records(SHARED / "data/conversations/mtrag_un.jsonl")):
        if chat["labels"]["last_user_turn"] == "follow-up":
            yield from ((texts, False, FOLLOW_UP_WEIGHT) for texts in exchanges(chat["messages"])[-1:])


def changes_of_subject() -> Iterator[Sequence[str]]:
    """Yield exchanges whose second message opens another conversation, as when a user has several things to ask."""
    chats, draw = [texts for _, texts in written() if len(texts) > 1], random.Random(0)
    for is_cyrillic in (False, True):
        own = [texts for texts in chats if bool(HAS_CYRILLIC.search(texts[0])) == is_cyrillic]
        for (first, answer, _), (other, _, _) in zip(own, draw.sample(own, len(own)), strict=True):
            if other != first:
                yield first, answer, other


def main() -> None:
    rows = [(features_of(own_words(a), Text(b), own_words(c)), y, weight) for (a, b, c), y, weight in examples()]
    features, labels, row_weights = zip(*(row for row in rows if row[0]), strict=True)
    columns = DictVectorizer()
    model = LogisticRegression(fit_intercept=False, max_iter=1000)
    model.fit(columns.fit_transform(features), labels, row_weights)
    fitted = zip(columns.feature_names_, model.coef_[0].tolist(), strict=True)
    weights = {name: round(weight, 2) for name, weight in fitted if abs(weight) >= SMALLEST_WEIGHT}
    text = json.dumps(weights, ensure_ascii=False, separators=(",", ":"))
    (ROOT / "monitor/signals" / WEIGHTS_FILE).write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
