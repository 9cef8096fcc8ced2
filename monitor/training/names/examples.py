"""The texts that the name classifier learns from."""

import re
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from monitor.privacy.names import features, lexicon
from monitor.privacy.tokens import Span
from monitor.training.names.datasets import NAME_SETS, Row, read, split_of
from monitor.training.names.messages import MessageWriter

WRITTEN = {"en": 60_000, "ru": 40_000, "uk": 45_000}
NAMES_FOR_A_PRONOUN = {"en": 3, "ru": 8, "uk": 10}
# Sets with no name labels. Those marked True are about people often enough that a capitalised word may well be one.
UNLABELLED = {
    "intents/banking77_en": False,
    "intents/bitext_support_en": False,
    "intents/clinc150_en": False,
    "intents/brighter_anger_en": True,
    "intents/brighter_anger_ru": True,
    "intents/brighter_anger_uk": True,
    "intents/hwu20_ru": False,
    "pairs/mqr_rewrites_en": False,
    "conversations/mtrag_un": True,
    "conversations/star": False,
    "conversations/tau_airline_gpt4o": False,
}


class Example(NamedTuple):
    """One labelled text."""

    text: str
    names: list[Span]
    unsure: tuple[Span, ...] = ()
    """Words that may or may not be names, and so teach nothing."""
    source: str = ""
    """The labelled set that it came from, if any."""


def examples(data: Path, random: Random, splits: tuple[str, ...]) -> Iterator[Example]:
    """Yield every example. Of the sets with labelled names, only the rows in `splits` are used."""
    writers = {language: MessageWriter(language, random) for language in WRITTEN}
    plain: dict[str, list[str]] = {language: [] for language in WRITTEN}
    for name, about_people in UNLABELLED.items():
        for text, language in texts_in(data / f"{name}.jsonl").items():
            unsure = possible_names(text, about_people)
            yield Example(text, [], unsure)
            if not text.islower() and len(text.lower()) == len(text) and len(text) < 300:
                yield Example(text.lower(), [], unsure)
            if not unsure and len(text) < 300:
                yield from altered(text, writers[language])
            if not unsure and len(text) < 90:
                plain[language].append(text.rstrip(".?!"))
    for name in NAME_SETS:
        for row in read(data / "pii" / f"{name}.jsonl"):
            if split_of(row) in splits:
                yield from (example._replace(source=name) for example in copies(row, writers[row["lang"]]))
    for language, count in WRITTEN.items():
        for _ in range(count):
            yield Example(*writers[language].message(plain[language]))


def texts_in(path: Path) -> dict[str, str]:
    """Return the distinct texts of an unlabelled set's training rows, each with its language."""
    found: dict[str, str] = {}
    for row in read(path):
        if split_of(row) == "train":
            said = [message["content"] for message in row.get("messages", []) if message["role"] != "tool"]
            found |= dict.fromkeys(filter(None, [*said, row.get("text"), row.get("a"), row.get("b")]), row["lang"])
    return found


def possible_names(text: str, about_people: bool) -> tuple[Span, ...]:
    """Return the words of an unlabelled text that the lexicon cannot rule out as names."""
    spans = []
    for word in features.LETTERS.finditer(text):
        _, entry, _, stem_entry = features.listing_of(word[0])
        is_capitalised = word[0].istitle() and not re.search(r"(?:^|[.!?\n]\W*)$", text[: word.start()][-6:])
        if entry.is_ordinary:
            is_listed = bool(entry.lists & (lexicon.GIVEN | lexicon.SURNAME)) and entry.capitals not in (1, 2)
            is_unsure = (is_capitalised and is_listed) or entry.person > 4
        elif entry.lists & lexicon.BRAND or (entry.lists & lexicon.PLACE and not entry.lists & lexicon.GIVEN):
            is_unsure = False
        else:
            is_listed = bool(entry.lists & lexicon.ANY_NAME or stem_entry.lists & lexicon.GIVEN) or entry.person > 3
            is_unsure = is_listed or (about_people and word[0].istitle() and entry.frequency < 7)
        if is_unsure:
            spans.append(word.span())
    return tuple(spans)


def altered(sentence: str, writer: MessageWriter) -> Iterator[Example]:
    """Yield a real sentence that has no name with a decoy in it, and with names in place of its pronouns."""
    if writer.language != "en" or writer.random.random() < 0.4:
        yield Example(*writer.with_decoy(sentence))
    for _ in range(NAMES_FOR_A_PRONOUN[writer.language]):
        if named := writer.with_name_for_pronoun(sentence):
            yield Example(*named)


def copies(row: Row, writer: MessageWriter) -> Iterator[Example]:
    """Yield a labelled row as it is, in lower case, and with other names."""
    text = row["text"]
    names = sorted((span["start"], span["end"]) for span in row["spans"] if span["type"] == "PERSON")
    # Streets are often named after people; another recognizer takes them.
    unsure = tuple((span["start"], span["end"]) for span in row["spans"] if span["type"] == "ADDRESS")
    variants = [Example(text, names, unsure)]
    for _ in range(2 if names and not unsure else 0):
        changed, spans, done = "", [], 0
        for start, end in names:
            if start >= done:
                kind = "full" if " " in text[start:end] else writer.random.choice(["first", "last"])
                name = writer.names.person(kind, writer.random.choice(["nom", "nom", "nom", "gen"]))
                changed += text[done:start] + name
                spans.append((len(changed) - len(name), len(changed)))
                done = end
        variants.append(Example(changed + text[done:], spans))
    yield variants[0]
    for example in variants:
        yield example
        if len(example.text.lower()) == len(example.text):
            yield example._replace(text=example.text.lower())
    if not names and writer.language != "en":
        yield from altered(text, writer)
