"""Trains the name classifier on the folder of data sets given as the argument. docs/privacy.md says how to run it."""

import sys
from collections import Counter
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import expit
from sklearn.linear_model import SGDClassifier
from wordfreq import top_n_list

from monitor.privacy.names import classifier, features, lexicon
from monitor.privacy.names.features import REACH
from monitor.privacy.tokens import TOKEN
from monitor.training.names.examples import examples
from monitor.training.names.messages import Writer

WIDTH, HIDDEN, EPOCHS, BATCH = 32, 64, 4, 512
FEWEST_WORDS, FEWEST_USES = 3, 12
"""A feature is kept if this many distinct tokens have it, or it is seen this often."""
UNLISTED = 0.06
"""The share of rare words that are shown as if no list had them, as many real ones will be."""
DROPOUT = 0.15


def rows_matrix(rows, columns):
    ends = np.cumsum([0, *map(len, rows)])
    indices = np.fromiter((column for row in rows for column in row), np.int32)
    return csr_matrix((np.ones(len(indices), np.float32), indices, ends), (len(rows), columns))


def train_spelling(random):
    """Weights of letter groups, by which a word that no list has still looks like a name or not."""
    labels = {}
    for language in ("en", "ru", "uk"):
        writer = Writer(language, random)
        for word in top_n_list(language, 120_000):
            entry = features.entry_of(word := lexicon.fold(word))
            if entry.lists == lexicon.COMMON:
                labels[word] = False
            elif entry.lists & lexicon.ANY_NAME and not entry.is_ordinary:
                labels[word] = True
        for _ in range(12_000):
            labels.setdefault(lexicon.fold(writer.slot("typo", "nom")), False)
            for word in writer.person("full", random.choice(["nom", "nom", "gen", "dat", "acc", "ins"])).split():
                labels.setdefault(lexicon.fold(word), True)
    model = SGDClassifier("log_loss", alpha=2e-5, max_iter=8, tol=None, fit_intercept=False, random_state=0)
    model.fit(rows_matrix([*map(features.letter_groups, labels)], features.SPELLING_BUCKETS), [*labels.values()])
    return np.round(model.coef_[0] * 32) / 32


def windows(texts, random):
    """Each candidate word with its neighbours, as numbers into the returned list of (token, is it listed)."""
    mark, entry = cache(features.mark), cache(lambda word: features.entry_of(lexicon.fold(word)))
    numbers, rows, labels = {}, [], []
    for text, names, unsure in texts:
        tokens = list(TOKEN.finditer(text))
        words = [classifier.EDGE] * REACH + [token[0] for token in tokens] + [classifier.EDGE] * REACH
        marks = "".join(mark(token[0]) for token in tokens)
        keys = [(word, random.random() > UNLISTED or entry(word).frequency >= 7) for word in words]
        ids = [numbers.setdefault(key, len(numbers)) for key in keys]
        casing = numbers.setdefault((features.casing(text), None), len(numbers))
        for candidate in features.CANDIDATE.finditer(marks):
            place = candidate.start()
            at = tokens[place].start()
            if not any(start <= at < end for start, end in unsure):
                rows.append([*ids[place : place + 2 * REACH + 1], casing])
                labels.append(any(start <= at < end for start, end in names))
    return np.array(rows, np.int32), np.array(labels, np.float32), list(numbers)


def describe(token, is_listed, spelling):
    if is_listed is None:
        return [token]
    if signs := features.sign_features(token):
        return signs
    folded = lexicon.fold(token)
    entry = features.entry_of(folded) if is_listed else lexicon.Entry()
    score = sum(spelling[group] for group in features.letter_groups(folded)) if features.needs_spelling(entry) else None
    return features.word_features(token, folded, entry, score)


def fit(rows, labels, token_features):
    """Adam with weight decay on the logistic loss, at a falling rate."""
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
        rate = 0.004 * min((step + 1) / 100, 1 - step / len(batches))
        for name, gradient in gradients.items():
            means[name] += 0.1 * (gradient - means[name])
            squares[name] += 0.01 * (gradient * gradient + 1e-20 - squares[name])
            weights[name] -= rate * (means[name] / (np.sqrt(squares[name]) + 1e-4) + 0.1 * weights[name])
            if step % 100 == 0:  # Numbers that decay towards zero become denormal, and very slow.
                means[name][abs(means[name]) < 1e-20] = 0
    return weights


def main(data):
    random = Random(0)
    spelling = train_spelling(random)
    rows, labels, tokens = windows(examples(data, random), random)
    weights_of_groups = spelling.tolist()
    described = [describe(token, is_listed, weights_of_groups) for token, is_listed in tokens]
    words, uses = Counter(), Counter()
    for names, count in zip(described, np.bincount(rows.ravel(), minlength=len(tokens)).tolist(), strict=True):
        for name in names:
            words[name] += count > 0 and not name.startswith(("word:", "stem:"))
            uses[name] += count
    kept = sorted(name for name in uses if words[name] >= FEWEST_WORDS or uses[name] >= FEWEST_USES)
    columns = {name: column for column, name in enumerate(kept)}
    token_features = rows_matrix(
        [[columns[name] for name in names if name in columns] for names in described], len(kept)
    )
    print(f"{len(rows):,} words, {labels.mean():.0%} of them names; {len(kept):,} features", flush=True)
    weights = fit(rows, labels, token_features) | {"spelling": spelling}
    weights["table"] = np.round(weights["table"] * 256) / 256  # Fewer distinct values make a smaller file.
    np.savez_compressed(
        classifier.FILE,
        features=np.frombuffer("\0".join(kept).encode(), np.uint8),
        **{name: weight.astype(np.float16) for name, weight in weights.items()},
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
