"""Fits the weights of escalation and frustration: `python -m monitor.training.signals.train_reactions`.

It learns from this folder's conversations, and takes more negatives from the even-numbered halves of public sets:
BANKING77 (PolyAI), CLINC150, Bitext, BRIGHTER, HWU in Russian, STAR (Rasa) and MTRAG (IBM).
"""

import json
from collections.abc import Iterator

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from monitor.signals.reactions import MOST_WORDS, WEIGHTS_FILE, cues_in, features_of, own_words
from monitor.training.paths import ROOT, SHARED
from monitor.training.signals.corpus import is_for_training, records, written

INTENTS = ("banking77_en", "clinc150_en", "bitext_support_en", "hwu20_ru", "brighter_anger_ru", "brighter_anger_uk")
POSITIVE_WEIGHTS = {"escalation": 4, "frustration": 4}
PUBLIC_WEIGHT = 0.15
CUE_SCALE = 3
"""Cue phrases are penalised less than single words, since they hold on messages unlike these."""
SMALLEST_WEIGHT = 0.05


def examples() -> Iterator[tuple[str, set[str], float]]:
    """Yield a message, its signals, and its weight."""
    for signals, texts in written():
        yield texts[-1], signals, 1
        if len(texts) > 1:
            yield texts[0], set(), 1
    rows = (row for name in INTENTS for row in records(SHARED / f"data/intents/{name}.jsonl"))
    said = [row["text"] for row in filter(is_for_training, rows) if not row.get("intent", "").startswith("contact_")]
    for name in ("star", "mtrag_un"):
        chats = filter(is_for_training, records(SHARED / f"data/conversations/{name}.jsonl"))
        said += [message["content"] for chat in chats for message in chat["messages"] if message["role"] == "user"]
    # These have no labels, so those with a cue phrase are left out.
    yield from ((text, set(), PUBLIC_WEIGHT) for text in dict.fromkeys(said) if not cues_in(own_words(text)))


def scale(feature: str) -> float:
    return CUE_SCALE if feature == "bias" or feature.startswith("cue:") else 1


def main() -> None:
    rows = [
        (said, signals, weight)
        for text, signals, weight in examples()
        if len((said := own_words(text)).words) <= MOST_WORDS
    ]
    cued, weight = [cues_in(said) for said, _, _ in rows], np.array([weight for _, _, weight in rows])
    columns = DictVectorizer()
    x = columns.fit_transform(
        {f: scale(f) for f in features_of(row[0], cues)} for row, cues in zip(rows, cued, strict=True)
    )
    weights = {}
    for name in POSITIVE_WEIGHTS:
        y = np.array([name in signals for _, signals, _ in rows])
        model = LogisticRegression(C=2, class_weight={True: POSITIVE_WEIGHTS[name]}, fit_intercept=False, max_iter=1000)
        fitted = zip(columns.feature_names_, model.fit(x, y, weight).coef_[0].tolist(), strict=True)
        weights[name] = {f: round(own * scale(f), 2) for f, own in fitted if abs(own) >= SMALLEST_WEIGHT}
    text = json.dumps(weights, ensure_ascii=False, separators=(",", ":"))
    (ROOT / "monitor/signals" / WEIGHTS_FILE).write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
