"""Tags from metadata and keywords. A turn that gets none keeps those of the turn before it in its session."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

from judges import Turn
from monitor.config.ingest import TagsConfig
from monitor.core.clock import DAY, micros
from monitor.ingest.content.mapping import follow
from monitor.ingest.content.shapes import names_in
from monitor.store import Connection, session_tags
from monitor.store.session_tags import Tagged

# After a longer pause, a session starts afresh.
KEPT_FOR = DAY
LONGEST_READ = 4000
SPELLINGS = str.maketrans("ё’ʼ", "е''")
CYRILLIC_WORD = re.compile(r"([а-яіїєґ']{3,}?)[аеиоуыэюяіїєйь]{0,2}")


def own_tags(turn: Turn, config: TagsConfig) -> list[str]:
    """Return the tags that a turn gets from its own metadata and keywords."""
    tags = []
    for key in config.from_metadata:
        value = follow(turn.metadata, key)
        # A bare `true` or `3` would name nothing.
        tags += [f"{key}:{str(value).lower()}"] if isinstance(value, bool | int | float) else names_in(value)
    text = _normal(turn.input[:LONGEST_READ])
    tags += [tag for tag, keywords in config.keywords.items() if keywords and _pattern(keywords).search(text)]
    return list(dict.fromkeys(tags))


def _normal(text: str) -> str:
    return text.lower().translate(SPELLINGS)


@lru_cache(maxsize=1000)
def _pattern(keywords: tuple[str, ...]) -> re.Pattern[str]:
    phrases = (r"\W+".join(map(_with_endings, _normal(keyword).split())) for keyword in keywords)
    return re.compile(rf"(?<!\w)(?:{'|'.join(phrases)})(?!\w)")


def _with_endings(word: str) -> str:
    if word.endswith("*"):
        return re.escape(word[:-1]) + r"\w*"
    if cyrillic := CYRILLIC_WORD.fullmatch(word):
        return cyrillic[1] + "(?:[аеиоуыэюяіїєйь]{1,2}(?:[мхв]|ми|го|му|ві)?)?"
    if len(word) > 3 and word.endswith(("e", "y")):
        return re.escape(word[:-1]) + ("(?:e|es|ed|ing)" if word[-1] == "e" else "(?:y|ys|ies|ied|yed|ying)")
    return re.escape(word) + (f"(?:s|es|{word[-1]}?(?:ed|ing))?" if word[-1].isalpha() else "")


class SessionTags:
    """Applies the tag rules to one batch of turns, and carries tags forward within sessions."""

    def __init__(self, turns: Mapping[int, Turn], config: TagsConfig) -> None:
        has_rules = bool(config.from_metadata or config.keywords)
        self._own = {pk: own_tags(turn, config) for pk, turn in turns.items() if has_rules}
        self._rows = {
            pk: Tagged(pk, turn.project, turn.session_id, micros(turn.time), str(turn.id), bool(tags), tags)
            for pk, tags in self._own.items()
            if (turn := turns[pk]).session_id and turn.time
        }

    def read(self, db: Connection) -> dict[int, list[str]]:
        """Return each turn's tags by pk: its own, or else those of the turn before it."""
        carried = self._carried((self._neighbours(db) | self._rows).values())
        self._rows = {pk: replace(row, tags=carried[pk]) for pk, row in self._rows.items()}
        return self._own | {pk: row.tags for pk, row in self._rows.items()}

    def save(self, db: Connection, stored: set[int]) -> list[int]:
        """Store the tags, and return the turns to build again because an earlier one came late or changed."""
        session_tags.save(db, [row for pk, row in self._rows.items() if pk in stored])
        rows = self._neighbours(db)
        return [pk for pk, tags in self._carried(rows.values()).items() if tags != rows[pk].tags]

    def _neighbours(self, db: Connection) -> dict[int, Tagged]:
        if not (times := [row.time for row in self._rows.values()]):
            return {}
        sessions = {row.session_id for row in self._rows.values()}
        found = session_tags.of_sessions(db, sessions, min(times) - KEPT_FOR, max(times) + KEPT_FOR)
        return {row.pk: row for row in found}

    def _carried(self, rows: Iterable[Tagged]) -> dict[int, list[str]]:
        since = min((row.time for row in self._rows.values()), default=0)
        carried: dict[int, list[str]] = {}
        last: dict[tuple[str, str], Tagged] = {}
        for row in sorted(rows, key=lambda row: (row.time, len(row.id), row.id)):
            before = last.get((row.project, row.session_id))
            # A turn from before this batch may have kept its tags from one that was not read.
            if row.is_own or row.time < since:
                carried[row.pk] = row.tags
            else:
                carried[row.pk] = carried[before.pk] if before and row.time - before.time <= KEPT_FOR else []
            last[row.project, row.session_id] = row
        return carried
