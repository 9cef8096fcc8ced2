"""Turns the examples into arrays of features, once, for any number of fits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.linear_model import SGDClassifier
from wordfreq import top_n_list

from monitor.privacy.names import features, lexicon
from monitor.privacy.names.classifier import CASINGS, PADDING
from monitor.privacy.names.features import REACH, Listing
from monitor.privacy.tokens import TOKEN
from monitor.training.names.examples import Example, examples
from monitor.training.names.messages import MessageWriter

HIDE_WORD, HIDE_STEM = 0.1, 0.06
"""The shares of rare words that are shown as if no list had them, or even their stem, as many real ones will be."""
LISTED, WORD_HIDDEN, STEM_HIDDEN = range(3)


@dataclass(frozen=True, slots=True)
class EncodedExamples:
    """One row for each word that the classifier would be asked about."""

    windows: NDArray[np.int32]
    """The word with its neighbours, and then its text's casing, as rows of `token_features`."""
    labels: NDArray[np.float32]
    sources: NDArray[np.str_]
    token_features: csr_matrix
    feature_names: list[str]
    spelling: NDArray[np.float64]


def encode(data: Path, splits: tuple[str, ...]) -> EncodedExamples:
    """Write, read and encode all examples. The same data always gives the same arrays."""
    random = Random(0)
    spelling = train_spelling(random)
    rows, labels, sources, tokens = _windows(examples(data, random, splits), random)
    columns, weights = dict[str, int](), spelling.tolist()
    described = [[columns.setdefault(name, len(columns)) for name in _describe(*key, weights)] for key in tokens]
    return EncodedExamples(
        np.array(rows, np.int32),
        np.array(labels, np.float32),
        np.array(sources),
        _matrix(described, len(columns)),
        list(columns),
        spelling,
    )


def _matrix(rows: Sequence[Sequence[int]], columns: int) -> csr_matrix:
    ends = np.cumsum([0, *map(len, rows)])
    indices = np.fromiter((column for row in rows for column in row), np.int32)
    return csr_matrix((np.ones(len(indices), np.float32), indices, ends), (len(rows), columns))


def train_spelling(random: Random) -> NDArray[np.float64]:
    """Return weights of letter groups, by which a word that no list has still looks like a name or not."""
    labels: dict[str, bool] = {}
    for language in ("en", "ru", "uk"):
        writer = MessageWriter(language, random)
        for word in map(lexicon.fold, top_n_list(language, 120_000)):
            entry = features.entry_of(word)
            if entry.lists == lexicon.COMMON:
                labels[word] = False
            elif entry.lists & lexicon.ANY_NAME and not entry.is_ordinary:
                labels[word] = True
        for _ in range(12_000):
            labels.setdefault(lexicon.fold(writer.slot("typo")), False)
            kind = "full" if language == "en" or random.random() < 0.7 else "news_name"
            for word in writer.names.person(kind, random.choice(["nom", "nom", "gen", "dat", "acc", "ins"])).split():
                labels.setdefault(lexicon.fold(word), True)
    model = SGDClassifier("log_loss", alpha=2e-5, max_iter=8, tol=None, fit_intercept=False, random_state=0)
    model.fit(_matrix([*map(features.letter_groups, labels)], features.SPELLING_BUCKETS), [*labels.values()])
    weights: NDArray[np.float64] = np.round(model.coef_[0] * 32) / 32
    return weights


def _windows(
    texts: Iterable[Example], random: Random
) -> tuple[list[list[int]], list[bool], list[str], list[tuple[str, int]]]:
    """Return each candidate's window, label and source, and the tokens to which the windows' numbers refer."""
    mark = cache(features.mark)
    is_rare = cache(lambda word: features.is_word(word) and features.listing_of(word).entry.frequency < 7)
    numbers: dict[tuple[str, int], int] = {}
    rows, labels, sources = [], [], []
    for text, names, unsure, source in texts:
        tokens = list(TOKEN.finditer(text))
        words = [token[0] for token in tokens]
        if not (places := [found.start() for found in features.CANDIDATE.finditer("".join(map(mark, words)))]):
            continue
        ids = []
        for word in PADDING + words + PADDING:
            draw = random.random() if is_rare(word) else 1
            ids.append(numbers.setdefault((word, (draw < HIDE_WORD) + (draw < HIDE_STEM)), len(numbers)))
        casing = numbers.setdefault((features.casing(text), LISTED), len(numbers))
        for place in places:
            at = tokens[place].start()
            if not any(start <= at < end for start, end in unsure):
                rows.append([*ids[place : place + 2 * REACH + 1], casing])
                labels.append(any(start <= at < end for start, end in names))
                sources.append(source)
    return rows, labels, sources, list(numbers)


def _describe(token: str, shown: int, spelling: list[float]) -> list[str]:
    if not features.is_word(token):
        return [token] if token in CASINGS else features.sign_features(token)
    listing = features.listing_of(token)
    if shown != LISTED:
        stem_entry = listing.stem_entry if shown == WORD_HIDDEN else lexicon.UNLISTED
        listing = Listing(listing.folded, lexicon.UNLISTED, listing.stem, stem_entry)
    return features.word_features(token, listing, spelling)
