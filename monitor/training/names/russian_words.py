"""What Natasha's name lists and word embeddings, and the OpenCorpora dictionary, say about Russian words."""

import re
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pymorphy3
from navec import Navec
from sklearn.cluster import MiniBatchKMeans
from sklearn.neural_network import MLPClassifier
from wordfreq import get_frequency_dict

from monitor.privacy.names import lexicon

CYRILLIC = re.compile("[а-яіїє]+(?:-[а-яіїє]+)?")
TAG_BITS = {
    "Name": lexicon.GIVEN,
    "Surn": lexicon.SURNAME,
    "Patr": lexicon.PATRONYMIC,
    "Geox": lexicon.PLACE,
    "Orgn": lexicon.BRAND,
    "Trad": lexicon.BRAND,
}
CLUSTERS = 300
PERSON_STEPS = (0.01, 0.08, 0.3, 0.6, 0.88, 0.98)
"""The edges between the seven steps of `Entry.person`."""


def _natasha_file(name: str) -> Path:
    """Only its data is used. Importing the package would load its models."""
    return Path(str(distribution("natasha").locate_file(f"natasha/data/{name}")))


@cache
def natasha_names(part: str) -> list[str]:
    """Return Natasha's `first` or `last` names, in lower case."""
    lines = _natasha_file(f"dict/{part}.txt").read_text(encoding="utf-8").splitlines()
    return [name for line in lines if CYRILLIC.fullmatch(name := lexicon.fold(line.partition("#")[0].strip()))]


@cache
def morphology() -> pymorphy3.MorphAnalyzer:
    """Return the analyser of the OpenCorpora dictionary."""
    return pymorphy3.MorphAnalyzer()


@cache
def readings(word: str) -> list[pymorphy3.analyzer.Parse]:
    """Return the dictionary's readings of a word, the likeliest first, and none for a word that it lacks."""
    return morphology().parse(word) if morphology().word_is_known(word) else []


def list_bits(reading: pymorphy3.analyzer.Parse) -> int:
    """Return the lexicon's lists to which one reading of a word belongs."""
    return sum({bit for tag, bit in TAG_BITS.items() if tag in reading.tag.grammemes}) or lexicon.COMMON


def embedded_words() -> dict[str, tuple[int, int]]:
    """Return each word's cluster, and how much it is used like a person's name, in Russian news.

    The second comes from a small network on the embeddings, fitted to the words that have only one kind of reading.
    """
    navec = Navec.load(_natasha_file("emb/navec_news_v1_1B_250K_300d_100q.tar"))
    rows = {word: row for row, word in enumerate(navec.vocab.words) if CYRILLIC.fullmatch(word)}
    vectors = navec.pq.unpack()[list(rows.values())]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    kinds = [{bool(list_bits(reading) & lexicon.ANY_NAME) for reading in readings(word)} for word in rows]
    plain = [number for number, kind in enumerate(kinds) if len(kind) == 1]
    # Common words lie apart from the many rare ones, and matter more. Few of them are names, so those are repeated.
    shares = get_frequency_dict("ru", "large")
    is_common = [shares.get(word, 0) > 3e-6 for word in rows]
    plain += [number for number in plain if is_common[number] for _ in range(12 if True in kinds[number] else 1)]
    model, labels = MLPClassifier((48,), batch_size=512, random_state=0), [True in kinds[number] for number in plain]
    for _ in range(4):
        model.partial_fit(vectors[plain] * 10, labels, classes=[False, True])
    steps = np.digitize(model.predict_proba(vectors * 10)[:, 1], PERSON_STEPS) + 1
    clusters = MiniBatchKMeans(CLUSTERS, batch_size=4096, n_init=1, max_iter=4, random_state=0).fit_predict(vectors)
    return dict(zip(rows, zip(clusters.tolist(), steps.tolist(), strict=True), strict=True))
