"""Trains the name classifier on the folder of data sets given as the argument. docs/privacy.md says how to run it."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.special import expit
from wordfreq import top_n_list

from monitor.privacy.names import classifier, features
from monitor.privacy.names.classifier import VECTOR_STEPS, NameClassifier
from monitor.training.names.encoding import EncodedExamples, encode

WIDTH, HIDDEN, EPOCHS, BATCH = 32, 64, 4, 1024
FEWEST_USES = 20
"""A feature is kept if it is seen this often."""
COMMON_WORDS, CAPITALISED_WORDS = 12_000, 2000
DROPOUT = 0.15
ALL_SPLITS = ("train", "tune", "test")

Weights = dict[str, NDArray[Any]]


def train(encoded: EncodedExamples, leave_out: str | None = None) -> Weights:
    """Return the classifier's weights as they are stored, fitted without the labelled set named by `leave_out`."""
    used = encoded.sources != (leave_out or "none")
    windows, token_features = encoded.windows[used], encoded.token_features
    uses = token_features.T @ np.bincount(windows.ravel(), minlength=token_features.shape[0])
    kept = np.flatnonzero(uses >= FEWEST_USES)
    weights = _fit(windows, encoded.labels[used], token_features[:, kept]) | {"spelling": encoded.spelling}
    # The first row stands for every feature that was not kept.
    weights["table"] = np.vstack([np.zeros(WIDTH), np.round(weights["table"] * VECTOR_STEPS) / VECTOR_STEPS])
    stored: Weights = {name: weight.astype(np.float16) for name, weight in weights.items()}
    stored["features"] = _packed(["", *(encoded.feature_names[column] for column in kept)])
    return stored | _commonest_words(stored)


def _commonest_words(weights: Weights) -> Weights:
    """Return the marks and vectors of each language's commonest words, so that they need not be worked out in use."""
    lists = [[word for word in top_n_list(language, COMMON_WORDS) if word.isalpha()] for language in ("en", "ru", "uk")]
    words = sorted({form for own in lists for form in [*own, *map(str.title, own[:CAPITALISED_WORDS])]})
    none: Weights = {"common_words": _packed([]), "common_marks": _packed([]), "common_vectors": np.zeros(0, np.int16)}
    vectors = NameClassifier(weights | none).vectors(words)
    return {
        "common_words": _packed(words),
        "common_marks": _packed(["".join(map(features.mark, words))]),
        "common_vectors": np.round(vectors * VECTOR_STEPS).astype(np.int16),
    }


def _packed(strings: list[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\0".join(strings).encode(), np.uint8)


def _fit(rows: NDArray[np.int32], labels: NDArray[np.float32], token_features: csr_matrix) -> Weights:
    """Run Adam with weight decay on the logistic loss, at a falling rate."""
    generator = np.random.default_rng(0)
    shapes = {
        "table": (token_features.shape[1], WIDTH),
        "hidden": (rows.shape[1] * WIDTH, HIDDEN),
        "bias": (HIDDEN,),
        "output": (HIDDEN,),
    }
    weights = {name: generator.normal(0, 0.03, shape).astype(np.float32) for name, shape in shapes.items()}
    means, squares = ({name: np.zeros_like(weight) for name, weight in weights.items()} for _ in range(2))
    batches = [
        batch for _ in range(EPOCHS) for batch in np.array_split(generator.permutation(len(rows)), len(rows) // BATCH)
    ]
    for step, batch in enumerate(batches):
        present = token_features[rows[batch].ravel()]
        present.data *= (generator.random(present.nnz, np.float32) > DROPOUT) / np.float32(1 - DROPOUT)
        inputs = (present @ weights["table"]).reshape(len(batch), -1)
        hidden = np.maximum(inputs @ weights["hidden"] + weights["bias"], 0)
        error = (expit(hidden @ weights["output"]) - labels[batch]) / len(batch)
        back = np.outer(error, weights["output"]) * (hidden > 0)
        gradients = {
            "table": present.T @ (back @ weights["hidden"].T).reshape(-1, WIDTH),
            "hidden": inputs.T @ back,
            "bias": back.sum(0),
            "output": hidden.T @ error,
        }
        rate = 0.005 * min((step + 1) / 100, 1 - step / len(batches))
        for name, gradient in gradients.items():
            means[name] += 0.1 * (gradient - means[name])
            squares[name] += 0.01 * (gradient * gradient + 1e-20 - squares[name])
            weights[name] -= rate * (means[name] / (np.sqrt(squares[name]) + 1e-4) + 0.1 * weights[name])
            if step % 100 == 0:  # Numbers that decay towards zero become denormal, and very slow.
                means[name][abs(means[name]) < 1e-20] = 0
    return weights


if __name__ == "__main__":
    np.savez_compressed(classifier.FILE, allow_pickle=False, **train(encode(Path(sys.argv[1]), ALL_SPLITS)))
