"""Learns topics by spherical k-means on TF-IDF, and finds a turn's topic."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import log

import numpy as np
from numpy.typing import NDArray

from judges import Turn
from monitor.core.text.keywords import gist
from monitor.core.text.stems import meaning_of

MOST_TOPICS, TURNS_PER_TOPIC = 20, 15
FEWEST_PEOPLE = 4
"""A word is stored only if this many people used it, so that no topic holds what one person said."""
FEWEST_TERMS, MOST_TERMS, TERMS_KEPT = 30, 2000, 150
TERMS_IN_A_NAME = 3
LONGEST_READ = 600
STARTS, ROUNDS = 5, 20

Matrix = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Topics:
    names: list[str]
    weights: dict[str, list[tuple[int, float]]]
    """For each term, what it adds to each topic's score."""

    def of(self, turn: Turn) -> str | None:
        scores: dict[int, float] = defaultdict(float)
        for term in _terms(turn):
            for topic, weight in self.weights.get(term, ()):
                scores[topic] += weight
        return self.names[max(scores, key=scores.__getitem__)] if scores else None


def learn(sample: Sequence[Turn]) -> Topics:
    """The same turns always give the same topics. Too few different words give none."""
    texts = [_terms(turn) for turn in sample]
    people: dict[str, set[str | None]] = defaultdict(set)
    for turn, text in zip(sample, texts, strict=True):
        for term in text:
            people[term].add(turn.user_id or turn.session_id or turn.id)
    counts = Counter(term for text in texts for term in text if len(people[term]) >= FEWEST_PEOPLE)
    terms = [term for term, count in counts.most_common(MOST_TERMS) if count < len(texts) / 2]
    if len(terms) < FEWEST_TERMS:
        return Topics([], {})
    rarity = np.array([log(len(texts) / counts[term]) for term in terms], np.float32)
    rows = np.array([[term in text for term in terms] for text in texts], np.float32) * rarity
    rows = _unit(rows[rows.any(axis=1)])
    count = min(MOST_TOPICS, max(2, len(rows) // TURNS_PER_TOPIC))
    tries = (_cluster(rows, count, np.random.default_rng(seed)) for seed in range(STARTS))
    centres = max(tries, key=lambda centres: float((rows @ centres.T).max(axis=1).sum()))
    return _described(centres, terms, rarity, texts)


def _terms(turn: Turn) -> dict[str, str]:
    """Each meaning, with a word that spells it. A short reply such as "yes" is about what was asked before it."""
    earlier = (message.content or "" for message in reversed(turn.history) if message.role == "user")
    terms: dict[str, str] = {}
    for text in (turn.input, *earlier):
        terms |= {
            term: word
            for word in gist(text[:LONGEST_READ])
            if word.isalpha() and (term := word[1:] and meaning_of(word))
        }
        if len(terms) >= 2:
            break
    return terms


def _unit(rows: Matrix) -> Matrix:
    scaled: Matrix = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)
    return scaled


def _cluster(rows: Matrix, count: int, pick: np.random.Generator) -> Matrix:
    centres = rows[pick.choice(len(rows), 1)]
    while len(centres) < count:  # As k-means++: each start is likely to be far from those before it.
        distances = np.maximum(1 - (rows @ centres.T).max(axis=1).astype(float), 1e-6) ** 2
        centres = np.vstack([centres, rows[pick.choice(len(rows), p=distances / distances.sum())]])
    for _ in range(ROUNDS):
        nearest = (rows @ centres.T).argmax(axis=1)
        centres = _unit(np.eye(count, dtype=np.float32)[nearest].T @ rows)
    used: Matrix = centres[centres.any(axis=1)]
    return used


def _described(centres: Matrix, terms: list[str], rarity: Matrix, texts: list[dict[str, str]]) -> Topics:
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for text in texts:
        for term, word in text.items():
            spellings[term][word] += 1
    names, weights = [], defaultdict(list)
    for topic, centre in enumerate(centres):
        strongest = [index for index in np.argsort(-centre, kind="stable")[:TERMS_KEPT] if centre[index]]
        words = (spellings[terms[index]].most_common(1)[0][0] for index in strongest[:TERMS_IN_A_NAME])
        names.append(", ".join(words))
        for index in strongest:
            weights[terms[index]].append((topic, round(float(centre[index] * rarity[index]), 3)))
    return Topics(names, dict(weights))
