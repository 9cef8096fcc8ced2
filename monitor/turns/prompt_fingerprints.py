"""Names a prompt by its fingerprint, once several sessions have shown that it is stable."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from hashlib import blake2b

from judges import Turn
from monitor.store import Connection, locks, prompts

# A prompt that holds retrieved text or a customer's details is seldom seen in this many sessions.
STABLE_FROM_SESSIONS = 3
LONGEST_READ = 50_000
# What follows such a heading is filled in for each turn.
FILLED_IN = re.compile(
    r"^[ \t#*<\[=-]{0,12}(?:(?:retrieved|relevant)[ _])?"
    r"(?:context|documents?|sources|search[ _]results|контекст|документ[ыи]|источники|джерела)"
    r"[ \t*]{0,4}(?:[:>\]=-]|$)",
    re.MULTILINE,
)
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_CYRILLIC_MONTH = "[а-яії]{2,8}(?:я|а|го)"
# Placeholders, dates, times and ids. Other numbers stay: "30 days" to "14 days" is a new prompt.
VARYING = re.compile(
    r"<[a-z_]+_[0-9a-f]+>|\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b"
    r"|\b\d{1,4}[-./]\d\d?[-./]\d{1,4}t?|\d\d?:\d\d[\d:.+z-]*(?: ?[ap]m\b)?"
    rf"|\b(?:{_MONTH}\.? \d\d?(?:st|nd|rd|th)?|\d\d? (?:{_MONTH}|{_CYRILLIC_MONTH})),? \d{{4}}"
    r"|\b(?=[\w-]{0,40}\d)[\w-]{6,40}\b"
)


def fingerprint_of(turn: Turn) -> str | None:
    """Return a short hash of a turn's system prompt, without the parts that vary from turn to turn."""
    prompt = turn.system_prompt[:LONGEST_READ]
    # Only the text before the first retrieved document can be the same for every turn.
    starts = (prompt.find(text[:200]) for document in turn.documents if len(text := document.content or "") > 20)
    return _fingerprint(prompt[: min((start for start in starts if start >= 0), default=None)])


@lru_cache(maxsize=64)
def _fingerprint(prompt: str) -> str | None:
    prompt = prompt.lower()
    heading = FILLED_IN.search(prompt, 1)
    words = VARYING.sub(" ", prompt[: heading.start()] if heading else prompt).split()
    return f"system-{blake2b(' '.join(words).encode(), digest_size=4).hexdigest()}" if words else None


class Fingerprints:
    """Finds the prompt fingerprints of one batch of turns."""

    def __init__(self, turns: Mapping[int, Turn]) -> None:
        self._sessions = {pk: turn.session_id for pk, turn in turns.items()}
        self._found = {pk: found for pk, turn in turns.items() if not turn.prompt and (found := fingerprint_of(turn))}
        self._known: set[str] = set()
        self._stable: set[str] = set()

    def read(self, db: Connection) -> dict[int, str]:
        """Return, by pk, the fingerprints that enough sessions have shown to be stable."""
        if self._found:
            self._known = prompts.stable(db, set(self._found.values()))
            self._stable = self._known | self._recurring(db)
        return {pk: fingerprint for pk, fingerprint in self._found.items() if fingerprint in self._stable}

    def save(self, db: Connection, stored: set[int]) -> list[int]:
        """Store the sightings, and return the turns to build again because their prompt has become stable."""
        self._found = {pk: found for pk, found in self._found.items() if pk in stored and found not in self._known}
        if not self._found:
            return []
        locks.take(db, locks.Lock.PROMPTS)
        prompts.add_sightings(db, {pk: found for pk, found in self._found.items() if found not in self._stable})
        # Another process may have settled more turns since `read`.
        recurring = self._recurring(db) | prompts.stable(db, set(self._found.values())) | (self._stable - self._known)
        return prompts.make_stable(db, recurring) if recurring else []

    def _recurring(self, db: Connection) -> set[str]:
        new = [(found, pk, self._sessions[pk]) for pk, found in self._found.items() if found not in self._known]
        sessions: defaultdict[str, set[str | int]] = defaultdict(set)
        for found, pk, session_id in (new + prompts.sightings(db, {found for found, _, _ in new})) if new else ():
            sessions[found].add(session_id or pk)
        return {found for found, seen in sessions.items() if len(seen) >= STABLE_FROM_SESSIONS}
