"""Writes the lexicon. docs/privacy.md says how to run it."""

import gzip
import json
import math
import re
from collections import Counter, defaultdict
from importlib.resources import files
from itertools import chain

import numpy as np
import pymorphy3
from simplemma.strategies.dictionaries import DefaultDictionaryFactory
from wordfreq import get_frequency_dict

from monitor.privacy.names import lexicon
from monitor.privacy.names.lexicon import Entry, fold
from monitor.training.names import grammar, word_lists

LATIN, CYRILLIC = re.compile("[a-z]+"), re.compile("[а-яіїє]+(?:-[а-яіїє]+)?")
PARTS = {"given": lexicon.GIVEN, "surname": lexicon.SURNAME, "patronymic": lexicon.PATRONYMIC}
RUSSIAN_TAGS = {
    "Name": lexicon.GIVEN,
    "Surn": lexicon.SURNAME,
    "Patr": lexicon.PATRONYMIC,
    "Geox": lexicon.PLACE,
    "Orgn": lexicon.BRAND,
    "Trad": lexicon.BRAND,
}
RAREST_KEPT = 4
POPULAR_SURNAMES = 6000
FIRST_RUSSIAN_GROUP = 1001


def frequencies(language):
    letters, found = LATIN if language == "en" else CYRILLIC, {}
    for word, share in get_frequency_dict(language, "large").items():
        if letters.fullmatch(word := fold(word)):
            found.setdefault(word, int(2 * (math.log10(share) + 9)))
    return found


def spacy_table(name):
    return json.loads(gzip.decompress((files("spacy_lookups_data") / "data" / f"{name}.json.gz").read_bytes()))


class Builder:
    def __init__(self):
        self.lists = defaultdict(int)
        self.frequency, self.capitals, self.group, self.capital_group = Counter(), Counter(), Counter(), Counter()

    def mark(self, words, bit):
        for word in words:
            self.lists[fold(word)] |= bit

    def count(self, counted):
        for word, frequency in counted.items():
            if frequency >= RAREST_KEPT:
                self.frequency[word] = max(self.frequency[word], frequency)

    def add_english(self):
        self.count(frequencies("en"))
        surnames = word_lists.census("dist.all.last")
        self.mark(surnames[:POPULAR_SURNAMES], lexicon.SURNAME)
        self.mark(surnames[POPULAR_SURNAMES:50_000], lexicon.RARE_NAME)
        logs, clusters = spacy_table("en_lexeme_prob"), spacy_table("en_lexeme_cluster")
        numbers = {cluster: number for number, cluster in enumerate(sorted(set(clusters.values())))}
        for word in {*self.frequency, *self.lists}:
            lower, capital = logs.get(word, -21), logs.get(word.title(), -21)
            if LATIN.fullmatch(word) and max(lower, capital) > -18:
                self.capitals[word] = min(9, max(1, round(4.6 + capital - lower)))
                self.capital_group[word] = numbers[clusters.get(word.title(), 0)]
                if self.frequency[word] >= 7:
                    self.group[word] = numbers[clusters.get(word, 0)]
                if self.capitals[word] < 5:
                    self.lists[word] |= lexicon.COMMON

    def add_russian(self):
        counted, morphology, groups = frequencies("ru"), pymorphy3.MorphAnalyzer(), {}
        self.count(counted)
        for word, frequency in counted.items():
            if not morphology.word_is_known(word):
                continue
            readings = morphology.parse(word)
            for reading in readings:
                bit = sum(bit for tag, bit in RUSSIAN_TAGS.items() if tag in reading.tag.grammemes)
                self.lists[word] |= bit or lexicon.COMMON
                if bit & lexicon.ANY_NAME and reading.word == reading.normal_form and frequency >= RAREST_KEPT:
                    self.mark(grammar.transliterations(word, "ru")[:2], lexicon.RARE_NAME)
            tag = readings[0].tag
            kind = (tag.POS, tag.animacy if tag.POS == "NOUN" else None, tag.number, tag.grammemes & set(RUSSIAN_TAGS))
            if frequency >= RAREST_KEPT:
                self.group[word] = groups.setdefault(repr(kind), FIRST_RUSSIAN_GROUP + len(groups))
            elif self.lists[word] == lexicon.COMMON and frequency < RAREST_KEPT - 1:
                del self.lists[word]
        self.add_transliterated(counted, "ru")

    def add_ukrainian(self):
        counted = frequencies("uk")
        self.count(counted)
        for form, lemma in DefaultDictionaryFactory().get_dictionary("uk").items():
            if fold(form) in counted:
                self.mark([form], lexicon.COMMON if form.islower() and lemma.islower() else lexicon.PROPER)
        self.add_transliterated(counted, "uk")

    def add_transliterated(self, counted, language):
        """Everyday words as they are typed without a Cyrillic keyboard."""
        for word, frequency in counted.items():
            if frequency >= 8 and self.lists.get(word) == lexicon.COMMON:
                for latin in grammar.transliterations(word, language):
                    if latin not in self.frequency:
                        self.mark([latin], lexicon.COMMON)

    def add_people(self):
        for (language, part, gender), names in word_lists.people().items():
            self.mark(names, PARTS[part])
            for name in names if language != "en" else ():
                forms = grammar.decline(name, language, gender, surname=part == "surname")
                self.mark(chain.from_iterable(forms.values()), PARTS[part])
                self.mark(grammar.transliterations(name, language), PARTS[part])

    def add_places_and_brands(self):
        for language, names in word_lists.places().items():
            self.mark(names, lexicon.PLACE)
            for name in names if language != "en" else ():
                stem = re.sub("ів$", "ов", re.sub("їв$", "єв", name))
                forms = grammar.decline(stem, language, "female" if name[-1] in "ая" else "male")
                self.mark([*chain.from_iterable(forms.values()), stem + "і", stem + "е"], lexicon.PLACE)
        own = word_lists.own_words()
        self.mark(own["brands"] + own["cyrillic_brands"], lexicon.BRAND)

    def entries(self):
        columns = (self.lists, self.frequency, self.capitals, self.group, self.capital_group)
        words = sorted(word for word in {*self.lists, *self.frequency} if word and " " not in word)
        return {word: Entry(*(column[word] for column in columns)) for word in words}


def build():
    builder = Builder()
    builder.add_people()
    builder.add_english()
    builder.add_russian()
    builder.add_ukrainian()
    builder.add_places_and_brands()
    return builder.entries()


def save(entries):
    # Of two words with one checksum, the commoner is kept.
    by_frequency = sorted(entries.items(), key=lambda item: item[1].frequency)
    checksums, rows = zip(*sorted({lexicon.checksum(word): row for word, row in by_frequency}.items()), strict=True)
    numbers = {row: number for number, (row, _) in enumerate(Counter(rows).most_common())}
    gaps = np.diff(checksums, prepend=0).astype("<u4")
    np.savez_compressed(
        lexicon.FILE,
        gap_bytes=np.ascontiguousarray(gaps.view(np.uint8).reshape(-1, 4).T),  # Byte planes compress better.
        entry_numbers=np.array([numbers[row] for row in rows], np.uint16),
        entries=np.array(list(numbers), np.uint16),
    )
    print(f"{len(rows):,} words, {len(numbers):,} kinds, {lexicon.FILE.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    save(build())
