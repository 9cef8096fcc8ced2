"""Scores a word by itself and its neighbours, with one hidden layer over summed feature vectors."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from monitor.privacy.cache import CACHED_WORDS
from monitor.privacy.names import features
from monitor.privacy.names.features import REACH

FILE = Path(__file__).with_name("classifier.npz")
EDGE = ""
"""The token before a text's first and after its last."""
PADDING = [EDGE] * REACH
CASINGS = ("text:lower", "text:upper", "text:mixed")
VECTOR_STEPS = 64
"""Feature vectors are rounded to multiples of one over this, which makes a smaller file, and their sums exact."""
ROWS_AT_ONCE = 2048
"""Bounds the memory that one multiplication takes."""


class Question(NamedTuple):
    """A text, its tokens, and the positions of those to score."""

    text: str
    words: list[str]
    places: list[int]


class NameClassifier:
    """Threads may share one."""

    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        self._rows = {name: row for row, name in enumerate(_strings(weights["features"]))}
        # The commonest words' marks and vectors were worked out in training, which spares a new process most look-ups.
        self._common = {word: row for row, word in enumerate(_strings(weights["common_words"]))}
        self._common_marks = weights["common_marks"].tobytes().decode()
        self._common_vectors = (weights["common_vectors"] / np.float32(VECTOR_STEPS)).tobytes()
        self._spelling: memoryview[Any] = weights["spelling"].astype(np.float32).data
        self._table, self._hidden, self._bias, self._output = (
            weights[name].astype(np.float32) for name in ("table", "hidden", "bias", "output")
        )
        self._ones = np.ones(features.MOST_FEATURES, np.float32)
        # A word's vector is kept as bytes, since joining bytes is the quickest way to lay out many windows.
        self._vectors: dict[str, bytes] = {}

    def known_mark(self, token: str) -> str | None:
        """Return `features.mark` of one of the commonest words, or None for any other token."""
        return None if (row := self._common.get(token)) is None else self._common_marks[row]

    def scores(self, questions: Sequence[Question]) -> list[float]:
        """Return the log-odds that each word in question is part of a name, for all the texts end to end.

        Each call to numpy has a fixed cost, so many texts at once are much cheaper than one by one.
        """
        windows: list[str] = []
        for text, words, places in questions:
            padded, casing = PADDING + words + PADDING, features.casing(text)
            for place in places:
                windows += padded[place : place + 2 * REACH + 1]
                windows.append(casing)
        step = ROWS_AT_ONCE * (2 * REACH + 2)
        if len(windows) <= step:
            return self._score(windows)
        return [score for start in range(0, len(windows), step) for score in self._score(windows[start : start + step])]

    def _score(self, windows: list[str]) -> list[float]:
        if len(self._vectors) > CACHED_WORDS:
            self._vectors = {}  # Not cleared in place: another thread may be reading it.
        vectors = self._vectors
        size, rare = self._table.strides[0], []
        for token in set(windows).difference(vectors):
            if (row := self._common.get(token)) is None:
                rare.append(token)
            else:
                vectors[token] = self._common_vectors[row * size : (row + 1) * size]
        if rare:
            packed = self.vectors(rare).tobytes()
            vectors.update((token, packed[n * size : (n + 1) * size]) for n, token in enumerate(rare))
        inputs = np.frombuffer(b"".join(map(vectors.__getitem__, windows)), np.float32)
        hidden = inputs.reshape(-1, len(self._hidden)).dot(self._hidden)
        hidden += self._bias
        scores: list[float] = np.maximum(hidden, 0, out=hidden).dot(self._output).tolist()
        return scores

    def vectors(self, tokens: list[str]) -> NDArray[np.float32]:
        """Return the sum of each token's feature vectors."""
        # Row 0 is all zeros. It stands for any feature that training did not keep, and pads the shorter lists.
        rows = [0] * (len(tokens) * features.MOST_FEATURES)
        for start, token in zip(range(0, len(rows), features.MOST_FEATURES), tokens, strict=True):
            names = self._features(token)
            rows[start : start + len(names)] = map(self._rows.get, names, repeat(0))
        each = self._table.take(rows, 0).reshape(len(tokens), len(self._ones), -1)
        sums: NDArray[np.float32] = np.matmul(self._ones, each)
        return sums

    def _features(self, token: str) -> list[str]:
        if features.is_word(token):
            return features.word_features(token, features.listing_of(token), self._spelling)
        return [token] if token in CASINGS else features.sign_features(token)


def _strings(stored: NDArray[np.uint8]) -> list[str]:
    return stored.tobytes().decode().split("\0")


@cache
def load_classifier() -> NameClassifier:
    """Return the classifier with the weights that ship, reading them on first use."""
    # The products are small. More threads only spin between them, on cores that other processes need.
    threadpool_limits(1, "blas")
    with np.load(FILE) as stored:
        return NameClassifier(stored)
