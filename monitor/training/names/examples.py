"""The texts that the name classifier learns from."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from monitor.privacy.names import features, lexicon
from monitor.training.names.datasets import NAME_SETS, read, split_of
from monitor.training.names.messages import Writer

WRITTEN = {"en": 26_000, "ru": 17_000, "uk": 19_000}
# Sets with no name labels. Those marked True are about people often enough that a capitalised word may well be one.
UNLABELLED = {
    "intents/banking77_en": False,
    "intents/clinc150_en": False,
    "intents/brighter_anger_en": True,
    "intents/brighter_anger_ru": True,
    "intents/brighter_anger_uk": True,
    "intents/hwu20_ru": False,
    "conversations/mtrag_un": True,
    "conversations/star": False,
    "conversations/tau_airline_gpt4o": False,
}


class Example(NamedTuple):
    text: str
    names: list[tuple[int, int]]
    unsure: list[tuple[int, int]]
    """Words that may or may not be names, and so teach nothing."""


def examples(data, random) -> Iterator[Example]:
    writers = {language: Writer(language, random) for language in WRITTEN}
    plain = {language: [] for language in WRITTEN}
    for name, about_people in UNLABELLED.items():
        for text, language in texts_of(data / f"{name}.jsonl"):
            unsure = possible_names(text, about_people)
            yield Example(text, [], unsure)
            if not text.islower() and len(text.lower()) == len(text) and len(text) < 300:
                yield Example(text.lower(), [], unsure)
            if not unsure and len(text) < 90:
                plain[language].append(text.rstrip(".?!"))
    for name in NAME_SETS:
        for row in read(data / "pii" / f"{name}.jsonl"):
            if split_of(row) == "train":
                yield from copies(row, writers[row["lang"]])
    for language, count in WRITTEN.items():
        for _ in range(count):
            yield Example(*writers[language].message(plain[language]), [])


def texts_of(path):
    found = {}
    for row in read(path):
        if split_of(row) == "train":
            said = [message["content"] for message in row.get("messages", []) if message["role"] != "tool"]
            found |= dict.fromkeys(filter(None, [*said, row.get("text")]), row["lang"])
    return found.items()


def possible_names(text, about_people):
    spans = []
    for word in features.LETTERS.finditer(text):
        entry = features.entry_of(lexicon.fold(word[0]))
        is_capitalised = word[0].istitle() and not re.search(r"(?:^|[.!?\n]\W*)$", text[: word.start()][-6:])
        if entry.is_ordinary:
            is_unsure = (
                is_capitalised and entry.lists & (lexicon.GIVEN | lexicon.SURNAME) and entry.capitals not in (1, 2)
            )
        elif entry.lists & lexicon.BRAND or (entry.lists & lexicon.PLACE and not entry.lists & lexicon.GIVEN):
            is_unsure = False
        else:
            is_unsure = entry.lists & lexicon.ANY_NAME or (about_people and word[0].istitle() and entry.frequency < 7)
        if is_unsure:
            spans.append(word.span())
    return spans


def copies(row, writer):
    """A labelled row twice as it is, once in lower case and, if it has names, once with other names."""
    text = row["text"]
    names = sorted((span["start"], span["end"]) for span in row["spans"] if span["type"] == "PERSON")
    # Streets are often named after people; another recognizer takes them.
    unsure = [(span["start"], span["end"]) for span in row["spans"] if span["type"] == "ADDRESS"]
    yield from [Example(text, names, unsure)] * 2
    if len(text.lower()) == len(text):
        yield Example(text.lower(), names, unsure)
    if names and not unsure:
        changed, spans, done = "", [], 0
        for start, end in names:
            if start >= done:
                name = writer.person("full" if " " in text[start:end] else writer.random.choice(["first", "last"]))
                changed += text[done:start] + name
                spans.append((len(changed) - len(name), len(changed)))
                done = end
        yield Example(changed + text[done:], spans, [])
