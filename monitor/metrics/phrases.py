"""Finds the phrases that became much commoner in the answers of one group of turns than in another."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import log

from pydantic import BaseModel

from monitor.store import Connection, turn_lists, turns
from monitor.store.scope import Scope

ANSWERS_READ, CHARACTERS_READ = 1000, 2000
FEWEST_PEOPLE = 4
"""No phrase is shown that only a few people were told: it may be about them."""
LONGEST_PHRASE, MOST_SHOWN = 8, 10
SMALLEST_RISE = 2.5
"""How many times as common a phrase must have become."""
WEAKEST_SHOWN = 2.5
"""As a log likelihood ratio. Four people against none, in groups of equal size, just pass."""
SAME_PLACES = 0.6
SAYS_ENOUGH = 3
"""A phrase of this many words stands for its sentence, so other phrases of that sentence are not listed."""
SENTENCE_END = re.compile(r"[.!?;:\n]+(?!\d)|<[A-Z][A-Z_]*(?:_[0-9a-f]+)?>")
WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*|\w*\d[\w.,]*%?")
NUMBER = "#"

Phrase = tuple[str, ...]
Place = tuple[int, int]
"""A sentence's position among all, and a word's position in it."""


class RisenPhrase(BaseModel):
    """A phrase, with the people who were told it in each group. `#` stands for any number."""

    phrase: str
    people_before: int
    people_after: int
    before: float
    """The share of the group's people, as is `after`."""
    after: float
    is_clear: bool
    """The rise is too large for chance, even among all the phrases that were tried."""


class PhraseComparison(BaseModel):
    """The phrases that rose most, and the number of people whose answers were read in each group."""

    items: list[RisenPhrase]
    next: None = None
    people_before: int
    people_after: int


@dataclass(frozen=True, slots=True)
class _Sentences:
    words: list[Phrase]
    people: list[str]
    """Who was told each."""

    @classmethod
    def of(cls, answers: Sequence[tuple[str, str]]) -> "_Sentences":
        said = dict.fromkeys(
            (person, tuple(NUMBER if re.search(r"\d", word) else word for word in WORD.findall(sentence)))
            for person, answer in answers
            for sentence in map(str.lower, SENTENCE_END.split(answer[:CHARACTERS_READ].replace("’", "'")))
            if sentence.strip()
        )
        return cls([words for _, words in said], [person for person, _ in said])

    def count_people(self, places: Collection[Place]) -> int:
        return len({self.people[sentence] for sentence, _ in places})

    def extend(self, found: Mapping[Phrase, Sequence[Place]]) -> dict[Phrase, list[Place]]:
        """Return the places of all the phrases that are one word longer than these."""
        longer = defaultdict(list)
        for phrase, places in found.items():
            for sentence, start in places:
                if start + len(phrase) < len(words := self.words[sentence]):
                    longer[words[start : start + len(phrase) + 1]].append((sentence, start))
        return longer

    def starts(self) -> dict[Phrase, list[Place]]:
        return {(): [(sentence, start) for sentence, words in enumerate(self.words) for start in range(len(words))]}


def compare_phrases(db: Connection, scope: Scope, dimension: str, before: str, after: str) -> PhraseComparison:
    """Return the phrases that rose from one segment to another, judging by the latest answers of each."""
    return risen_phrases(*(_latest_answers(db, scope, {dimension: value}) for value in (before, after)))


def _latest_answers(db: Connection, scope: Scope, segment: Mapping[str, str]) -> list[tuple[str, str]]:
    wanted = turn_lists.TurnFilter(scope.projects, scope.since, scope.until, scope.project, scope.environment, segment)
    heads = turn_lists.page(db, wanted, limit=ANSWERS_READ, newest_first=True)
    loaded = (item.turn for item in turns.load(db, [h.pk for h in heads if not h.expired], brief=True).values())
    return [(f"{t.project} {t.user_id or t.session_id or t.id}", t.output) for t in loaded if t.output]


def risen_phrases(before: Sequence[tuple[str, str]], after: Sequence[tuple[str, str]]) -> PhraseComparison:
    """Return the phrases that rose most between two lists of (person, answer). Each person counts once."""
    old, new = _Sentences.of(before), _Sentences.of(after)
    old_size, new_size = len(set(old.people)), len(set(new.people))
    counted = list(_shared_phrases(old, new)) if old_size else []
    # Where a group's people were told more, every phrase reaches more of them.
    usual_rise = max(1.0, (len(new.words) / new_size) / (len(old.words) / old_size)) if counted else 1.0
    risen = [
        (_log_likelihood_ratio(was, old_size, now, new_size), phrase, was, now, places)
        for phrase, was, now, places in counted
        if now / new_size >= SMALLEST_RISE * usual_rise * was / old_size and set(phrase) != {NUMBER}
    ]
    # Of phrases that tell about equally much, the longest reads best.
    risen.sort(key=lambda own: (-own[0] * (1 + 0.04 * len(own[1])), own[1]))
    items: list[RisenPhrase] = []
    listed, explained = set[int](), set[int]()
    for evidence, phrase, was, now, places in risen:
        sentences = {sentence for sentence, _ in places}
        is_repeat = len(sentences & (explained if len(phrase) >= SAYS_ENOUGH else listed)) >= SAME_PLACES * len(
            sentences
        )
        if evidence >= WEAKEST_SHOWN and not is_repeat and len(items) < MOST_SHOWN:
            listed |= sentences
            explained |= sentences if len(phrase) >= SAYS_ENOUGH else set()
            shares = {"before": round(was / old_size, 6), "after": round(now / new_size, 6)}
            is_clear = evidence >= log(len(counted))
            items.append(
                RisenPhrase(phrase=" ".join(phrase), people_before=was, people_after=now, is_clear=is_clear, **shares)
            )
    return PhraseComparison(items=items, people_before=old_size, people_after=new_size)


def _shared_phrases(old: _Sentences, new: _Sentences) -> Iterator[tuple[Phrase, int, int, list[Place]]]:
    """Yield each phrase that enough of the new group were told, with its people in both groups and its new places.

    A phrase can be that common only if its start is, so only those are extended.
    """
    in_old, in_new = old.starts(), new.starts()
    for _ in range(LONGEST_PHRASE):
        longer = ((phrase, own) for phrase, own in new.extend(in_new).items() if len(own) >= FEWEST_PEOPLE)
        in_new = {phrase: own for phrase, own in longer if new.count_people(own) >= FEWEST_PEOPLE}
        in_old = {phrase: own for phrase, own in old.extend(in_old).items() if phrase in in_new}
        for phrase, places in in_new.items():
            yield phrase, old.count_people(in_old.get(phrase, ())), new.count_people(places), places


def _log_likelihood_ratio(was: int, old_size: int, now: int, new_size: int) -> float:
    """Return the evidence that two shares differ (half of Dunning's G²)."""

    def fit(hits: int, size: int) -> float:
        return sum(count * log(count / size) for count in (hits, size - hits) if count)

    return fit(was, old_size) + fit(now, new_size) - fit(was + now, old_size + new_size)
