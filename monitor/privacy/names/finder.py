"""Turns the classifier's scores into spans of names."""

import re
from collections.abc import Sequence, Set
from typing import NamedTuple

from monitor.privacy.cache import WordMemo
from monitor.privacy.names import features, handles
from monitor.privacy.names.classifier import Question, load_classifier
from monitor.privacy.names.lemma import PARTICLES, lemma
from monitor.privacy.names.lexicon import ANY_NAME, BRAND, COMMON, GIVEN, PLACE
from monitor.privacy.names.look_alikes import PENALTY, is_look_alike
from monitor.privacy.tokens import PLACEHOLDER, Span, Tokens

# Log-odds. A name is at least one word above SURE, with the words beside it that are above BESIDE.
SURE, BESIDE = -0.3, -3.0
BESIDE_AND_FITTING = -5.0
"""For a listed given name before a name, and for a proper noun with a capital next to a capitalised name."""
WELL_KNOWN = -2.5
"""For a Russian or Ukrainian name that is never anything else."""
RECURRING = -4.0
"""An ordinary word, such as «mark», needs this much to count as a name that was found elsewhere."""

# More marks, for identifiers: one that is a handle by its shape, and one that could be somebody's username.
HANDLE, IDENTIFIER = "hc"
HANDLE_OR_IDENTIFIER = re.compile("[hc]")
# In lower case, «т. е.» and the «г.» or «р.» after a year are not initials.
INITIALS_BEFORE = re.compile(
    r"(?<![\w.])(?:(?:[A-ZА-ЯІЇЄ]\. ?){1,2}|(?<!\d )(?<!т\. )(?!т\.|i\.e|e\.g|p\.s)(?:[a-zа-яіїє]\. ?){1,2})$"
)
INITIALS_AFTER = re.compile(r" (?:[A-ZА-ЯІЇЄ]\. ?[A-ZА-ЯІЇЄ]\b\.?|(?!т\.)[а-яіїє]\. ?[а-яіїє]\b\.?|[A-ZА-ЯІЇЄ]\.)")
WITHIN_NAME = re.compile(rf"(?: ?\.)? *(?:(?:{'|'.join(sorted(PARTICLES))}|[^\W\d_]\.) )*", re.IGNORECASE)


class NameSearch(NamedTuple):
    """A text to find names in."""

    tokens: Tokens
    known: Set[str] = frozenset()
    """The lemmas of names, and the usernames, that were found elsewhere."""
    evidence: float = 0
    """Log-odds that the text's field adds to each word."""


class Names(NamedTuple):
    """The names in a text."""

    spans: list[Span]
    doubtful: Set[str] = frozenset()
    """Lemmas and usernames that were left, but would go if the same one were found elsewhere."""


NO_NAMES = Names([])


def _mark(token: str) -> str:
    if known := load_classifier().known_mark(token):
        return known
    if len(token) > 4 and not (token.isalpha() and (token[1:].islower() or token.isupper())) and not token.isdigit():
        if PLACEHOLDER.fullmatch(token):
            return features.NEVER
        # «Anne-Marie» is left to the classifier, which also finds the surname after it.
        if not ("-" in token and token.istitle() and "_" not in token) and handles.find_handles(token):
            return HANDLE
        if not features.LETTERS.fullmatch(token):
            return IDENTIFIER if _keys(token) else features.NEVER
    return features.mark(token)


def _keys(identifier: str) -> dict[str, Span]:
    """Return what to remove from an identifier for each lemma or username that might be found elsewhere."""
    words, keys = handles.pieces(identifier), {}
    for number, piece in enumerate(words):
        if piece.entry.lists & ANY_NAME and not piece.entry.is_ordinary:
            names = [near for near in words[max(0, number - 1) : number + 2] if near.entry.lists & ANY_NAME]
            keys[lemma(piece.word)] = handles.extent(identifier, words, names[0].start, names[-1].end)
    if username := handles.username_key(identifier):
        keys[username] = (0, len(identifier))
    return keys


_marks = WordMemo(_mark).__getitem__
_identifier_keys = WordMemo(_keys).__getitem__


def find_names(searches: Sequence[NameSearch]) -> list[Names]:
    """Return the names in each of some texts, asking the classifier once for all of them."""
    marked, questions = [], []
    for tokens, _, _ in searches:
        marks = "".join(map(_marks, tokens.words))
        marked.append((marks, places := list(map(re.Match.start, features.CANDIDATE.finditer(marks)))))
        if places:
            questions.append(Question(tokens.text, tokens.words, places))
    scores = iter(load_classifier().scores(questions) if questions else ())
    # Each `zip` stops at the end of its places, and so takes just that text's scores.
    return [
        _names(search, marks, dict(zip(places, scores, strict=False)))
        if places or HANDLE in marks or IDENTIFIER in marks
        else NO_NAMES
        for search, (marks, places) in zip(searches, marked, strict=True)
    ]


def _names(search: NameSearch, marks: str, scores: dict[int, float]) -> Names:
    (tokens, known, evidence), words = search, search.tokens.words
    chosen, doubtful = [], set()
    for place, score in scores.items():
        if (total := score + evidence) > SURE + PENALTY or (total > SURE and not _is_mistaken(words, place)):
            chosen.append(place)
        elif len(word := words[place]) > 1 and (score > RECURRING or not features.listing_of(word).entry.is_ordinary):
            if (stem := lemma(word)) in known or (WELL_KNOWN < total <= SURE and _is_well_known(word)):
                chosen.append(place)
            else:
                doubtful.add(stem)
    spans = [tokens.span(place) for place in _with_neighbours(chosen, words, scores)] if chosen else []
    for found in HANDLE_OR_IDENTIFIER.finditer(marks):
        word = words[found.start()]
        inner, left = (handles.find_handles(word), ()) if found[0] == HANDLE else _known_in(word, known)
        doubtful.update(left)
        if inner:
            offset, _ = tokens.span(found.start())
            spans += [(offset + start, offset + end) for start, end in inner]
    return Names(_joined(tokens.text, spans) if spans else [], doubtful)


def _is_mistaken(words: list[str], place: int) -> bool:
    """Return whether a word only looks like a name, and nothing just before it, such as «name is», says otherwise."""
    return is_look_alike(words, place) and features.INTRODUCTION not in map(_marks, words[max(0, place - 2) : place])


def _is_well_known(word: str) -> bool:
    """Return whether both the lists and the embeddings say that a Russian or Ukrainian word is only a name."""
    _, entry, _, stem_entry = features.listing_of(word)
    is_only_name = (entry.lists or stem_entry.lists) & ANY_NAME and not entry.lists & (COMMON | PLACE | BRAND)
    return bool(is_only_name) and (entry.person or stem_entry.person) >= 6


def _with_neighbours(chosen: list[int], words: list[str], scores: dict[int, float]) -> set[int]:
    """Add the words next to a name that are likely to be the rest of it."""
    places = set(chosen)
    for place in chosen:
        if _is_surname_after(words, place):
            places.add(place + 1)
        for step in (-1, 1):
            for near in (place + step, place + 2 * step):
                if near not in scores:
                    break
                entry = features.listing_of(words[near]).entry
                is_proper = words[near].istitle() and not (entry.is_ordinary or entry.lists & BRAND)
                fits = (is_proper and words[place].istitle()) or (near == place - 1 and entry.lists & GIVEN)
                if scores[near] <= (BESIDE_AND_FITTING if fits else BESIDE):
                    break
                places.add(near)
    return places


def _is_surname_after(words: list[str], place: int) -> bool:
    """Return whether a Russian or Ukrainian given name is followed by a capitalised word, as in «Любов Горіх».

    These languages capitalise little besides names, and many of their surnames are ordinary words.
    """
    if words[place].isascii() or place + 1 == len(words) or not (words[place].istitle() and words[place + 1].istitle()):
        return False
    given, after = features.listing_of(words[place]), features.listing_of(words[place + 1])
    is_rare = len(after.stem) > 2 and after.entry.frequency < 9 and not after.entry.lists & (BRAND | PLACE)
    return bool(given.entry.lists & GIVEN) and is_rare


def _known_in(identifier: str, known: Set[str]) -> tuple[list[Span], Set[str]]:
    keys = _identifier_keys(identifier)
    return [span for key, span in keys.items() if key in known], keys.keys() - known


def find_names_in_label(label: str, known: Set[str]) -> Names:
    """Return the names in a key, tag or id. It has no sentence around it and matters as it is, so few cases count."""
    if spans := handles.find_handles(label):
        return Names(_joined(label, spans))
    if label.isalpha():
        return Names([(0, len(label))]) if handles.is_plainly_name(label) else NO_NAMES
    # Without a number, or with a list's index, it is more likely a field's name than a username.
    if not (label[-1:].isdigit() and handles.username_key(label)):
        return NO_NAMES
    spans, doubtful = _known_in(label, known)
    return Names(_joined(label, spans), doubtful)


def _joined(text: str, spans: list[Span]) -> list[Span]:
    """Join the words of each name, and take in its initials."""
    names: list[Span] = []
    for start, end in sorted(spans):
        if names and (start <= names[-1][1] or _continues(text, names[-1], start)):
            start, earlier_end = names.pop()
            end = max(end, earlier_end)
        elif initials := INITIALS_BEFORE.search(text, max(0, start - 6), start):
            start = initials.start()
        names.append((start, end))
    return [
        (start, initials.end() if (initials := INITIALS_AFTER.match(text, end)) else end)
        for start, end in names
        if end - start > 1
    ]


def _continues(text: str, name: Span, start: int) -> bool:
    gap = text[name[1] : start]
    ends_in_initial = name[1] - name[0] == 1 or not text[name[1] - 2].isalpha()
    return len(gap) < 12 and bool(WITHIN_NAME.fullmatch(gap)) and (ends_in_initial or not gap.lstrip().startswith("."))
