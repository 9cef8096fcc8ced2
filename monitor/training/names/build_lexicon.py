"""Writes the lexicon. docs/privacy.md says how to run it."""

import gzip
import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from importlib.resources import files
from itertools import chain, islice
from typing import Any

import numpy as np
from simplemma.strategies.dictionaries import DefaultDictionaryFactory
from wordfreq import get_frequency_dict

from monitor.privacy.names import lexicon
from monitor.privacy.names.lexicon import ANY_NAME, COMMON, STEM_KEY, TYPO_KEY, Entry, fold, shared_stem
from monitor.privacy.names.typos import with_deletions
from monitor.training.names import grammar, russian_words, word_lists
from monitor.training.names.russian_words import CYRILLIC

LATIN = re.compile("[a-z]+")
PARTS = {"given": lexicon.GIVEN, "surname": lexicon.SURNAME, "patronymic": lexicon.PATRONYMIC}
RAREST_KEPT = 4
POPULAR_SURNAMES = 6000
WORDS_WITH_TYPOS = 4000
FIRST_RUSSIAN_GROUP = 1001
"""English words' groups and clusters are numbered below this."""


def frequencies(language: str) -> dict[str, int]:
    """Return twice the Zipf frequency of a language's folded words, commonest first."""
    letters = LATIN if language == "en" else CYRILLIC
    found: dict[str, int] = {}
    for word, share in get_frequency_dict(language, "large").items():
        if letters.fullmatch(folded := fold(word)):
            found.setdefault(folded, int(2 * (math.log10(share) + 9)))
    return found


def spacy_table(name: str) -> Any:
    """Return one of spaCy's lookup tables."""
    return json.loads(gzip.decompress((files("spacy_lookups_data") / "data" / f"{name}.json.gz").read_bytes()))


class LexiconBuilder:
    """Gathers the fields of each word's entry from one source after another."""

    def __init__(self) -> None:
        self.lists = defaultdict[str, int](int)
        self.frequency, self.capitals, self.group, self.cluster, self.person = (Counter[str]() for _ in range(5))

    def add_to_list(self, words: Iterable[str], bit: int) -> None:
        """Put words on one of the lexicon's lists."""
        for word in words:
            self.lists[fold(word)] |= bit

    def add_frequencies(self, language: str) -> dict[str, int]:
        """Record a language's frequencies and the typos of its commonest words, and return the frequencies."""
        counted = frequencies(language)
        for word, frequency in counted.items():
            if frequency >= RAREST_KEPT:
                self.frequency[word] = max(self.frequency[word], frequency)
        for word in islice(counted, WORDS_WITH_TYPOS):
            if len(word) > 3 and not self.lists.get(word, 0) & lexicon.GIVEN:
                self.add_to_list((TYPO_KEY + form for form in with_deletions(word)), COMMON)
        return counted

    def add_english(self) -> None:
        """Add the census's surnames, and how English words are capitalised and used."""
        self.add_frequencies("en")
        surnames = word_lists.census("dist.all.last")
        self.add_to_list(surnames[:POPULAR_SURNAMES], lexicon.SURNAME)
        self.add_to_list(surnames[POPULAR_SURNAMES:50_000], lexicon.RARE_NAME)
        logs, clusters = spacy_table("en_lexeme_prob"), spacy_table("en_lexeme_cluster")
        numbers = {cluster: number for number, cluster in enumerate(sorted(set(clusters.values())))}
        for word in filter(LATIN.fullmatch, {*self.frequency, *self.lists}):
            lower, capital = logs.get(word, -21), logs.get(word.title(), -21)
            if max(lower, capital) > -18:
                self.capitals[word] = min(9, max(1, round(4.6 + capital - lower)))
                self.cluster[word] = numbers[clusters.get(word.title(), 0)]
                if self.frequency[word] >= 7:
                    self.group[word] = numbers[clusters.get(word, 0)]
                if self.capitals[word] < 5:
                    self.lists[word] |= COMMON

    def add_russian(self) -> None:
        """Add each Russian word's kind and grammatical tag, and what its embedding says."""
        counted, groups = self.add_frequencies("ru"), dict[str, int]()
        for word, frequency in counted.items():
            if not (readings := russian_words.readings(word)):
                continue
            for reading in readings:
                self.lists[word] |= (bits := russian_words.list_bits(reading))
                if bits & ANY_NAME and reading.word == reading.normal_form and frequency >= RAREST_KEPT:
                    self.add_to_list(grammar.transliterations(word, "ru")[:2], lexicon.RARE_NAME)
            tag = readings[0].tag
            kind = (
                tag.POS,
                tag.animacy if tag.POS == "NOUN" else None,
                tag.number,
                russian_words.list_bits(readings[0]),
            )
            if frequency >= RAREST_KEPT:
                self.group[word] = groups.setdefault(repr(kind), FIRST_RUSSIAN_GROUP + len(groups))
            elif self.lists[word] == COMMON and frequency < RAREST_KEPT - 1:
                del self.lists[word]
        for word, (cluster, person) in russian_words.embedded_words().items():
            self.person[word] = person
            if person >= 6 and self.lists.get(word, 0) & (lexicon.GIVEN | lexicon.SURNAME):
                self.lists[
                    word
                ] &= ~COMMON  # The dictionary also knows «максим» as a gun, and «путин» as fishing seasons.
            if self.frequency[word] >= 6 or not self.lists.get(word, 0) & COMMON:
                self.cluster[word] = FIRST_RUSSIAN_GROUP + cluster
        self.add_transliterated(counted, "ru")

    def add_ukrainian(self) -> None:
        """Add which Ukrainian words are common, and which are proper nouns."""
        in_russian, counted = self.frequency.copy(), self.add_frequencies("uk")
        dictionary = DefaultDictionaryFactory().get_dictionary("uk")
        for form, lemma in dictionary.items():
            if (word := fold(form)) in counted:
                is_common = form.islower() and lemma.islower()
                self.lists[word] |= COMMON if is_common else lexicon.PROPER
                if is_common and counted[word] > in_russian[word] + 2:
                    # «влади» is a name in Russian, but far more often the Ukrainian for «of the authorities».
                    del self.person[word], self.cluster[word], self.group[word]
        self.add_transliterated(counted, "uk")

    def add_transliterated(self, counted: Mapping[str, int], language: str) -> None:
        """Add everyday words as they are typed without a Cyrillic keyboard."""
        for word, frequency in counted.items():
            if frequency >= 8 and self.lists.get(word) == COMMON:
                spellings = grammar.transliterations(word, language)
                self.add_to_list((latin for latin in spellings if latin not in self.frequency), COMMON)

    def add_people(self) -> None:
        """Add the published and the model-written names, in every case and transliterated."""
        for (language, part, gender), names in word_lists.people().items():
            self.add_to_list(names, PARTS[part])
            for name in names if language != "en" else ():
                forms = grammar.decline(name, language, gender, surname=part == "surname")
                self.add_to_list(chain.from_iterable(forms.values()), PARTS[part])
                self.add_to_list(grammar.transliterations(name, language), PARTS[part])
        self.add_to_list(word_lists.own_words()["uk.foreign.given"], lexicon.GIVEN)

    def add_places_and_brands(self) -> None:
        """Add towns and countries in every case, brands, and the names of software."""
        for language, names in word_lists.places().items():
            self.add_to_list(names, lexicon.PLACE)
            for name in names if language != "en" else ():
                self.add_to_list(grammar.decline_place(name, language).values(), lexicon.PLACE)
        own = word_lists.own_words()
        self.add_to_list(own["en_town"], lexicon.PLACE)
        self.add_to_list(own["brands"] + own["cyrillic_brands"] + own["tech"], lexicon.BRAND)

    def word_entries(self) -> dict[str, Entry]:
        """Return the entry of every word."""
        columns = (self.lists, self.frequency, self.capitals, self.group, self.cluster, self.person)
        words = sorted(word for word in {*self.lists, *self.frequency, *self.person} if word and " " not in word)
        return {word: Entry(*(column.get(word, 0) for column in columns)) for word in words}


def stem_entries(words: Mapping[str, Entry]) -> dict[str, Entry]:
    """Return an entry for each Cyrillic stem.

    It has the lists of all its words, the frequency of the commonest that is no name, and the commonest's embedding.
    """
    lists, frequency, embedded = defaultdict[str, int](int), Counter[str](), dict[str, Entry]()
    for word, entry in sorted(words.items(), key=lambda item: item[1].frequency):
        if CYRILLIC.fullmatch(word) and (entry.lists or entry.person):
            stem = shared_stem(word)
            lists[stem] |= entry.lists
            if entry.lists == COMMON:
                frequency[stem] = entry.frequency
            if entry.person:
                embedded[stem] = entry
    for part, bit in (("first", lexicon.GIVEN), ("last", lexicon.RARE_NAME)):
        for name in russian_words.natasha_names(part):
            lists[shared_stem(name)] |= bit
    entries = {}
    for stem, bits in lists.items():
        *_, cluster, person = embedded.get(stem, Entry())
        # Only the clusters of common words help, as context. The others would double the kinds of entry.
        entries[STEM_KEY + stem] = Entry(bits, frequency[stem], cluster=cluster * (frequency[stem] >= 7), person=person)
    return entries


def build() -> dict[str, Entry]:
    """Return the whole lexicon."""
    builder = LexiconBuilder()
    builder.add_people()
    builder.add_english()
    builder.add_russian()
    builder.add_ukrainian()
    builder.add_places_and_brands()
    words = builder.word_entries()
    return stem_entries(words) | words


def save(entries: Mapping[str, Entry]) -> None:
    """Write the lexicon's file. Of two keys with one checksum, the commoner is kept."""
    by_frequency = sorted(entries.items(), key=lambda item: item[1].frequency)
    checksums, rows = zip(*sorted({lexicon.checksum(word): row for word, row in by_frequency}.items()), strict=True)
    numbers = {row: number for number, (row, _) in enumerate(Counter(rows).most_common())}
    gaps = np.diff(checksums, prepend=0).astype("<u4")
    np.savez_compressed(
        lexicon.FILE,
        gap_bytes=np.ascontiguousarray(gaps.view(np.uint8).reshape(-1, 4).T),  # Byte planes compress better.
        entry_numbers=np.array([numbers[row] for row in rows], np.min_scalar_type(len(numbers))),
        entries=np.array(list(numbers), np.uint16),
    )
    print(f"{len(rows):,} keys, {len(numbers):,} kinds, {lexicon.FILE.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    save(build())
