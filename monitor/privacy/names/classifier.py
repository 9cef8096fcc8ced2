"""Scores a word by itself and its neighbours, with one hidden layer over summed feature vectors."""

from functools import cache
from pathlib import Path

import numpy as np

from monitor.privacy.cache import word_memo
from monitor.privacy.names import features
from monitor.privacy.names.features import REACH
from monitor.privacy.names.lexicon import fold

FILE = Path(__file__).with_name("classifier.npz")
EDGE = ""
"""The token before a text's first and after its last."""


class Classifier:
    def __init__(self) -> None:
        with np.load(FILE) as stored:
            names = stored["features"].tobytes().decode().split("\0")
            self._rows = {name: row for row, name in enumerate(names)}
            self._spelling = stored["spelling"].astype(np.float32).data
            self._table, self._hidden, self._bias, self._output = (
                stored[name].astype(np.float32) for name in ("table", "hidden", "bias", "output")
            )
        # A word's vector is kept as bytes, since joining bytes is the quickest way to lay out many windows.
        self._vectors = word_memo(self._vector)

    def scores(self, text: str, words: list[str], places: list[int]) -> list[float]:
        """The log-odds that each of the given words is part of a name."""
        padded, width = [EDGE] * REACH + words + [EDGE] * REACH, 2 * REACH + 1
        vector, casing = self._vectors.__getitem__, self._table[self._rows[features.casing(text)]].tobytes()
        pieces: list[bytes] = []
        for place in places:
            pieces += map(vector, padded[place : place + width])
            pieces.append(casing)
        hidden = np.frombuffer(b"".join(pieces), np.float32).reshape(len(places), -1).dot(self._hidden)
        hidden += self._bias
        scores: list[float] = np.maximum(hidden, 0).dot(self._output).tolist()
        return scores

    def _vector(self, token: str) -> bytes:
        if (names := features.sign_features(token)) is None:
            folded, spelling = fold(token), None
            entry = features.entry_of(folded)
            if features.needs_spelling(entry):
                spelling = sum(map(self._spelling.__getitem__, features.letter_groups(folded)))
            names = features.word_features(token, folded, entry, spelling)
        rows = [row for row in map(self._rows.get, names) if row is not None]
        return bytes(np.add.reduce(self._table.take(rows, 0)).data)


@cache
def load_classifier() -> Classifier:
    return Classifier()
