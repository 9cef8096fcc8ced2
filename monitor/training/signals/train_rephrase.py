"""Fits the weights of the rephrase signal: `python -m monitor.training.signals.train_rephrase`.

It learns from this folder's conversations, and takes more negatives from the even-numbered halves of STAR (Rasa, MIT)
and of MTRAG's follow-up questions (IBM, Apache-2.0). The other halves are for `tests/benchmarks/signals.py`.
"""

import json

import numpy as np

from monitor.core.text.cues import Text
from monitor.signals.reactions import own_words
from monitor.signals.rephrase import THRESHOLD, WEIGHTS_FILE, features_of
from monitor.training.paths import ROOT, SHARED
from monitor.training.signals.corpus import exchanges, is_for_training, records, written

PENALTY = 1.0
FOLDS = 10
# STAR has ten times as many rows, and some of its "negatives" do repeat a request.
STAR_WEIGHT, FOLLOW_UP_WEIGHT = 0.1, 1.5


def examples():
    """(first, answer, second), whether it is a rephrase, and its weight"""
    for signals, *texts in written():
        if len(texts) > 1:
            yield texts, "rephrase" in signals, 1
    for chat in filter(is_for_training, records(SHARED / "data/conversations/star.jsonl")):
        yield from ((texts, False, STAR_WEIGHT) for texts in exchanges(chat["messages"]))
    for chat in filter(is_for_training, records(SHARED / "data/conversations/mtrag_un.jsonl")):
        if chat["labels"]["last_user_turn"] == "follow-up":
            yield from ((texts, False, FOLLOW_UP_WEIGHT) for texts in exchanges(chat["messages"])[-1:])


def fit(x, y, weight):
    """Logistic regression with a ridge penalty, by Newton's method."""
    weights = np.zeros(x.shape[1])
    for _ in range(15):
        chance = 1 / (1 + np.exp(-x @ weights))
        curvature = (x.T * (weight * chance * (1 - chance))) @ x + PENALTY * np.eye(len(weights))
        weights += np.linalg.solve(curvature, x.T @ (weight * (y - chance)) - PENALTY * weights)
    return weights


def main():
    rows = [(features_of(own_words(a), Text(b), own_words(c)), y, weight) for (a, b, c), y, weight in examples()]
    found, y, weight = zip(*(row for row in rows if row[0]), strict=True)
    x, y, weight = np.array([list(own.values()) for own in found], float), np.array(y), np.array(weight)
    fold, raised = np.arange(len(y)) % FOLDS, np.zeros(len(y), bool)
    for held in range(FOLDS):
        rest = fold != held
        raised[~rest] = 1 / (1 + np.exp(-x[~rest] @ fit(x[rest], y[rest], weight[rest]))) >= THRESHOLD
    hits = (raised & y).sum()
    print("raised:", {f"at weight {own}": f"{raised[(weight == own) & ~y].mean():.1%}" for own in np.unique(weight)})
    print(f"cross-validated: precision {hits / raised[weight == 1].sum():.2f}, recall {hits / y.sum():.2f}")
    weights = dict(zip(found[0], fit(x, y, weight).round(3).tolist(), strict=True))
    (ROOT / "monitor/signals" / WEIGHTS_FILE).write_text(json.dumps(weights, indent=1) + "\n")


if __name__ == "__main__":
    main()
