"""Learns topics by spherical k-means on the TF-IDF of sessions' opening requests."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import log

import numpy as np
from numpy.typing import NDArray

from monitor.core.text.requests import request_terms

MOST_TOPICS, SESSIONS_PER_TOPIC = 20, 15
FEWEST_PEOPLE = 4
"""A word is stored only if this many people used it, so that no topic holds what one person said."""
FEWEST_TERMS, MOST_TERMS, TERMS_KEPT = 30, 2000, 150
TERMS_IN_A_NAME, KEYWORDS = 3, 12
STARTS, ROUNDS = 5, 20

Matrix = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Topics:
    """A stream's learned topics."""

    names: list[str]
    weights: dict[str, list[tuple[int, float]]]
    """For each term, what it adds to each topic's score."""
    keywords: list[list[str]] = field(default_factory=list)
    """Each topic's most telling words, from which a model can name it."""

    def of(self, request: str) -> str | None:
        """Return the name of a request's topic, or None if it has no known term."""
        scores: dict[int, float] = defaultdict(float)
        for term in request_terms(request):
            for topic, weight in self.weights.get(term, ()):
                scores[topic] += weight
        return self.names[max(scores, key=scores.__getitem__)] if scores else None


def learn(sample: Sequence[tuple[str, str]]) -> Topics:
    """Return the topics of some sessions, each given as its user and its opening request.

    The same sessions always give the same topics. Too few different words give none.
    """
    texts = [request_terms(request) for _, request in sample]
    people: dict[str, set[str]] = defaultdict(set)
    for (user, _), text in zip(sample, texts, strict=True):
        for term in text:
            people[term].add(user)
    counts = Counter(term for text in texts for term in text if len(people[term]) >= FEWEST_PEOPLE)
    terms = [term for term, count in counts.most_common(MOST_TERMS) if count < len(texts) / 2]
    if len(terms) < FEWEST_TERMS:
        return Topics([], {})
    rarity = np.array([log(len(texts) / counts[term]) for term in terms], np.float32)
    rows = np.array([[term in text for term in terms] for text in texts], np.float32) * rarity
    rows = _normalized(rows[rows.any(axis=1)])
    count = min(MOST_TOPICS, max(2, len(rows) // SESSIONS_PER_TOPIC))
    tries = (_cluster(rows, count, np.random.default_rng(seed)) for seed in range(STARTS))
    centres = max(tries, key=lambda centres: float((rows @ centres.T).max(axis=1).sum()))
    return _described(centres, terms, rarity, texts)


def _normalized(rows: Matrix) -> Matrix:
    scaled: Matrix = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)
    return scaled


def _cluster(rows: Matrix, count: int, pick: np.random.Generator) -> Matrix:
    centres = rows[pick.choice(len(rows), 1)]
    while len(centres) < count:  # As k-means++: each start is likely to be far from those before it.
        distances = np.maximum(1 - (rows @ centres.T).max(axis=1).astype(float), 1e-6) ** 2
        centres = np.vstack([centres, rows[pick.choice(len(rows), p=distances / distances.sum())]])
    for _ in range(ROUNDS):
        nearest = (rows @ centres.T).argmax(axis=1)
        centres = _normalized(np.eye(count, dtype=np.float32)[nearest].T @ rows)
    used: Matrix = centres[centres.any(axis=1)]
    return used


def _described(centres: Matrix, terms: list[str], rarity: Matrix, texts: list[dict[str, str]]) -> Topics:
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for text in texts:
        for term, word in text.items():
            spellings[term][word] += 1
    keywords, weights = [], defaultdict(list)
    for topic, centre in enumerate(centres):
        strongest = [index for index in np.argsort(-centre, kind="stable")[:TERMS_KEPT] if centre[index]]
        keywords.append([spellings[terms[index]].most_common(1)[0][0] for index in strongest[:KEYWORDS]])
        for index in strongest:
            weights[terms[index]].append((topic, round(float(centre[index] * rarity[index]), 3)))
    return Topics([", ".join(words[:TERMS_IN_A_NAME]) for words in keywords], dict(weights), keywords)
