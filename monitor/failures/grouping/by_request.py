"""Groups the turns that have only a signal by the request that opened their session."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from hashlib import blake2b

from monitor.core.text.keywords import gist
from monitor.core.text.requests import request_terms
from monitor.failures.catalogue import create_mode
from monitor.store import Connection, failure_modes, failures, turns
from monitor.store.failure_modes import FEWEST_USERS_FOR_A_REQUEST
from monitor.store.failures import UNMATCHED_REQUEST, Failure, SeenFailure
from monitor.turns.opening_requests import opening_requests

MOST_TERMS = 30
ALIKE_FROM = 0.5
"""The share of their words that two requests must have in common (Jaccard's index)."""
LEFTOVERS_COMPARED = 1000
MOST_REQUEST_MODES = 500
READ_FOR_A_TITLE, LONGEST_TITLE = 30, 14
DESCRIPTION = (
    "After opening with a request like this, users rephrased, asked for a person, gave up or gave a thumb down. "
    "No check or judge says why."
)

Terms = frozenset[str]


def request_key(hashing_key: bytes, request: str) -> str:
    """Return a request's words as keyed hashes, so that requests can be compared without being stored again."""
    terms = list(request_terms(request))[:MOST_TERMS]
    return " ".join(sorted(blake2b(term.encode(), key=hashing_key[:64], digest_size=4).hexdigest() for term in terms))


def _terms(failure: Failure) -> Terms:
    return frozenset((failure.key or "").split())


def _likeness(one: Terms, other: Terms) -> float:
    shared = len(one & other)
    return shared and shared / (len(one) + len(other) - shared)


class RequestModes:
    """One project's modes that were made from requests, within one write transaction."""

    def __init__(self, db: Connection, project: str) -> None:
        self._db, self._project = db, project
        own = (mode for mode in failure_modes.with_patterns(db, project) if mode.origin == "request")
        self._modes = {frozenset(mode.pattern): mode.merged_into or mode.pk for mode in own}

    def mode_of(self, failure: Failure) -> int:
        """Return the pk of the mode whose request is most like the failure's, or UNMATCHED_REQUEST."""
        terms = _terms(failure)
        nearest = max(self._modes, key=lambda pattern: _likeness(pattern, terms), default=frozenset())
        return self._modes[nearest] if _likeness(nearest, terms) >= ALIKE_FROM else UNMATCHED_REQUEST

    def create_modes(self, new: Collection[Failure], streams: Collection[int]) -> list[Failure]:
        """Make a mode of each new, stored request that enough users share. Returns the failures that joined one."""
        latest = failures.latest(self._db, UNMATCHED_REQUEST, LEFTOVERS_COMPARED, streams=streams)
        # Requests before these were never compared, so they say nothing on whether a mode is new.
        progress = {"compared_from": latest[-1].failure.time} if len(latest) == LEFTOVERS_COMPARED else None
        late = [failure.turn for failure in new if progress and failure.time <= latest[-1].failure.time]
        pool = {seen.failure.turn: seen for seen in (*latest, *failures.seen_on(self._db, late))}
        leftovers = [s for s in pool.values() if s.failure.mode == UNMATCHED_REQUEST and not s.failure.pinned]
        joined: list[Failure] = []
        for pattern, members in _recurring({_terms(failure) for failure in new}, leftovers):
            if len(self._modes) < MOST_REQUEST_MODES and (title := self._title(members)):
                about = {"description": DESCRIPTION, "pattern": sorted(pattern), "progress": progress}
                self._modes[pattern] = create_mode(self._db, self._project, "request", title, **about).pk
                joined += [replace(seen.failure, mode=self._modes[pattern]) for seen in members]
        failures.save_groups(self._db, joined)
        return joined

    def _title(self, members: Sequence[SeenFailure]) -> str | None:
        """Return a typical request, with only the words that enough users wrote. None if too little is left."""
        one_each = list({seen.user: seen.failure.turn for seen in members}.values())[:READ_FOR_A_TITLE]
        loaded = {pk: stored.turn for pk, stored in turns.load(self._db, one_each).items()}
        wordings = sorted(gist(request[:600]) for request in opening_requests(self._db, loaded).values())
        users = Counter(word for wording in wordings for word in set(wording))
        shared = {own: [word for word in own if users[word] >= FEWEST_USERS_FOR_A_REQUEST] for own in wordings}
        # Requests in several languages share their meanings sooner than their words. The mode waits for the words.
        telling = [
            words for own, words in shared.items() if 2 * len(words) >= len(own) and request_terms(" ".join(words))
        ]
        typical = max(telling, key=lambda words: sum(users[word] for word in set(words)), default=[])
        return f"Users struggle after asking “{' '.join(typical[:LONGEST_TITLE])}”" if typical else None


def _recurring(new: Collection[Terms], leftovers: Sequence[SeenFailure]) -> Iterator[tuple[Terms, list[SeenFailure]]]:
    """Yield, for the new requests that enough users share, the shared words and the failures that have them."""
    by_terms: dict[Terms, list[SeenFailure]] = defaultdict(list)
    for seen in leftovers:
        by_terms[_terms(seen.failure)].append(seen)
    having: dict[str, set[Terms]] = defaultdict(set)
    for terms in by_terms:
        for term in terms:
            having[term].add(terms)

    def near(centre: Terms) -> dict[Terms, list[SeenFailure]]:
        others = set[Terms]().union(*(having[term] for term in centre))
        return {
            terms: by_terms[terms] for terms in others if by_terms[terms] and _likeness(centre, terms) >= ALIKE_FROM
        }

    for centre in sorted(new, key=lambda terms: (-len(by_terms[terms]), sorted(terms))):
        pattern = _shared_terms(near(centre)) if by_terms[centre] else frozenset()
        group = near(pattern)
        members = [seen for own in group.values() for seen in own]
        if len({seen.user for seen in members}) >= FEWEST_USERS_FOR_A_REQUEST:
            by_terms.update({terms: [] for terms in group})
            yield pattern, members


def _shared_terms(group: Mapping[Terms, Sequence[SeenFailure]]) -> Terms:
    users: dict[str, set[str]] = defaultdict(set)
    for terms, own in group.items():
        for term in terms:
            users[term].update(seen.user for seen in own)
    fewest = max(FEWEST_USERS_FOR_A_REQUEST, len(set[str]().union(*users.values())) / 2)
    return frozenset(term for term, own in users.items() if len(own) >= fewest)
