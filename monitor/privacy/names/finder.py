"""Turns the classifier's scores into spans of names."""

import re
from collections.abc import Set
from typing import NamedTuple

from monitor.privacy.cache import word_memo
from monitor.privacy.names import features, handles
from monitor.privacy.names.classifier import load_classifier
from monitor.privacy.names.lemma import PARTICLES, lemma
from monitor.privacy.names.lexicon import ANY_NAME, fold
from monitor.privacy.tokens import PLACEHOLDER, Span, Tokens

# Log-odds. A name is at least one word above SURE, with the words beside it that are above BESIDE.
SURE, BESIDE = -0.3, -3.0
RECURRING = -4.0
"""An ordinary word, such as «mark», needs this much to count as a name that was found elsewhere."""
FIELD_EVIDENCE = 2.5

HANDLE, CODE = "hc"
HANDLE_OR_CODE = re.compile("[hc]")
INITIALS_BEFORE = re.compile(r"(?<![\w.])(?:[A-ZА-ЯІЇЄ]\. ?){1,2}$|(?<![\w.])(?!т\.)[а-яіїє]\. ?[а-яіїє]\. ?$")
INITIALS_AFTER = re.compile(r" (?:[A-ZА-ЯІЇЄ]\. ?[A-ZА-ЯІЇЄ]\b\.?|(?!т\.)[а-яіїє]\. ?[а-яіїє]\b\.?|[A-ZА-ЯІЇЄ]\.)")
WITHIN_NAME = re.compile(rf"(?: ?\.)? *(?:(?:{'|'.join(sorted(PARTICLES))}|[^\W\d_]\.) )*", re.IGNORECASE)


class Names(NamedTuple):
    spans: list[Span]
    doubtful: Set[str] = frozenset()
    """Lemmas of words that were left, but would go if the same name were found elsewhere."""


NO_NAMES = Names([])


def _mark(token: str) -> str:
    if len(token) > 4 and not (token.isalpha() and (token[1:].islower() or token.isupper())) and not token.isdigit():
        if PLACEHOLDER.fullmatch(token):
            return features.NEVER
        # «Anne-Marie» is left to the classifier, which also finds the surname after it.
        if not ("-" in token and token.istitle() and "_" not in token) and handles.names_in_handle(token):
            return HANDLE
        if not features.LETTERS.fullmatch(token):
            return CODE if _name_pieces(token) else features.NEVER
    return features.mark(token)


def _name_pieces(token: str) -> list[re.Match[str]]:
    return [piece for piece, entry in handles.pieces(token) if entry.lists & ANY_NAME and not entry.is_ordinary]


_marks = word_memo(_mark)
_is_ordinary = word_memo(lambda word: features.entry_of(fold(word)).is_ordinary)


def find_names(tokens: Tokens, known: Set[str] = frozenset(), *, in_name_field: bool = False) -> Names:
    """`known` are the lemmas of names that were found elsewhere."""
    words = tokens.words
    marks = "".join(map(_marks.__getitem__, words))
    spans, doubtful = [], set()
    if places := list(map(re.Match.start, features.CANDIDATE.finditer(marks))):
        scores = dict(zip(places, load_classifier().scores(tokens.text, words, places), strict=True))
        evidence = FIELD_EVIDENCE if in_name_field else 0
        chosen = {place for place, score in scores.items() if score + evidence > SURE}
        for place, score in scores.items():
            if place not in chosen and len(word := words[place]) > 1 and (score > RECURRING or not _is_ordinary[word]):
                if (stem := lemma(word)) in known:
                    chosen.add(place)
                else:
                    doubtful.add(stem)
        for place in list(chosen):
            chosen.update(near for near in (place - 1, place + 1) if scores.get(near, BESIDE) > BESIDE)
        spans = [tokens.span(place) for place in chosen]
    for found in HANDLE_OR_CODE.finditer(marks):
        word = words[found.start()]
        inner = handles.names_in_handle(word) if found[0] == HANDLE else []
        for piece in _name_pieces(word) if found[0] == CODE else ():
            if (stem := lemma(piece[0])) in known:
                inner.append(piece.span())
            else:
                doubtful.add(stem)
        if inner:
            offset, _ = tokens.span(found.start())
            spans += [(offset + start, offset + end) for start, end in inner]
    return Names(_joined(tokens.text, spans) if spans else [], doubtful)


def find_names_in_label(tokens: Tokens) -> Names:
    """A key, tag or id has no sentence around it and matters as it is, so only plain cases count."""
    spans = handles.names_in_handle(tokens.text)
    return Names([(0, len(tokens.text))] if not spans and handles.is_plainly_name(tokens.text) else spans)


def _joined(text: str, spans: list[Span]) -> list[Span]:
    """Join the words of each name, and take in its initials."""
    names: list[Span] = []
    for start, end in sorted(spans):
        if names and (start <= names[-1][1] or _continues(text, names[-1], start)):
            start = names.pop()[0]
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
