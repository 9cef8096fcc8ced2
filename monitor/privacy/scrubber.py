"""Replaces personal data with keyed placeholders."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from monitor.config.privacy import PrivacyConfig
from monitor.core.json_values import storable
from monitor.privacy.cache import MEGABYTE, Memo, word_memo
from monitor.privacy.detector import PiiDetector
from monitor.privacy.fields import BESIDE_A_TOOLS_NAME, CALLS, INHERITED, LABEL, TEAM_NAME, TEXT, field_of
from monitor.privacy.findings import NOTHING, NOTHING_KNOWN, Detection, KnownValues, PiiMatch
from monitor.privacy.key import PSEUDONYM_PREFIX, keyed_hash
from monitor.privacy.normalization import normalise
from monitor.privacy.recurrence import Aliases, Recurring, recurring_values
from monitor.privacy.tokens import WITHHELD

LOOKED_UP = {"EMAIL": re.compile(r"[^\s@]+@[^\s@]+"), "PHONE": re.compile(r"(?=(?:\D*\d){7})[\d ()+.-]+")}
GENERATED_ID = re.compile(r"(?=\d*[a-f])[0-9a-f]{16}(?:[0-9a-f]{16})?")
SMALLEST_TELLING_NUMBER = 10**9
"""A number below this is personal only if its field's name says so."""


@dataclass(slots=True, eq=False)
class Scrubbed:
    source: tuple[str, str]
    """The text as it came, and its field."""
    text: str
    detection: Detection = NOTHING
    names: frozenset[str] = frozenset()
    """Normalised."""
    values: frozenset[tuple[str, str]] = frozenset()
    """Those to look for in the rest of the trace, each with its type."""
    lookups: frozenset[str] = frozenset()
    is_withheld: bool = False


@dataclass(frozen=True, slots=True)
class ScrubbedValue:
    value: Any
    texts: set[Scrubbed]


Read = Callable[[tuple[str, str]], Scrubbed]


class Scrubber:
    """Threads may share one. Whatever cannot be scrubbed is withheld."""

    def __init__(self, config: PrivacyConfig, key: bytes) -> None:
        self._key = key
        self._detect = PiiDetector(config).detect if config.enabled else lambda *_: NOTHING
        self._has_own = bool(config.patterns or config.recognizers)
        self._texts: Memo[tuple[str, str], Scrubbed] = Memo(lambda key: self._scrub(*key), _size, 24 * MEGABYTE)
        self._again: Memo[tuple[str, str, KnownValues, Aliases], Scrubbed] = Memo(
            lambda key: self._scrub(*key), _size, 8 * MEGABYTE
        )
        self._keys = word_memo(lambda key: (self._texts[key, LABEL], field_of(key)))

    def text(self, text: str) -> str:
        scrubbed: str = self.value(text)
        return scrubbed

    def value(self, value: Any) -> Any:
        """Scrub every string, number and key of a JSON value."""
        return self.together([value])[0].value

    def findings(self, text: str) -> tuple[str, tuple[PiiMatch, ...]]:
        """The scrubbed text, and the places of the given text that were replaced."""
        (scrubbed,) = self.together([text])[0].texts
        return scrubbed.text, scrubbed.detection.findings

    def together(self, values: list[Any]) -> list[ScrubbedValue]:
        """Scrub the values of one trace. What is found in one of them is also removed from the others."""
        results = [self._walked(value, self._texts.__getitem__) for value in values]
        texts = set[Scrubbed]().union(*(result.texts for result in results))
        if not (found := [text for text in texts if text.detection.findings]):
            return results
        recurring = Recurring.of([text.names for text in found], [text.values for text in found])
        latest, stale = {text.source: text for text in texts}, set()
        for text in texts:
            if text.source[1] != LABEL and (bearing := recurring.bearing_on(text.text, text.detection, text.names)):
                latest[text.source] = self._again[*text.source, *bearing]
                stale.add(text)
        return [
            result if result.texts.isdisjoint(stale) else self._walked(value, latest.__getitem__)
            for value, result in zip(values, results, strict=True)
        ]

    def pseudonym(self, id_: str) -> str:
        """An id as it is stored: as sent if it holds no personal data, else a stable keyed hash."""
        if (not self._has_own and GENERATED_ID.fullmatch(id_)) or self._texts[id_, LABEL].text == id_:
            return id_
        return self._hashed(id_)

    def stored_forms(self, id_: str) -> tuple[str, str]:
        """Return both forms in which an id may be stored: as it was sent, and as its pseudonym.

        Look an id up by both. Which one was stored depends on the release and the settings of the time.
        """
        return id_, self._hashed(id_)

    def team_name(self, name: str) -> str:
        """Scrub a name that the application or its team chose, removing only sure identifiers such as an e-mail."""
        return self._texts[name, TEAM_NAME].text

    def _hashed(self, id_: str) -> str:
        return PSEUDONYM_PREFIX + keyed_hash(self._key, "id", id_)

    def lookup(self, value: str) -> str | None:
        """The hash by which an e-mail address or a phone is found again, or None if the value is neither."""
        type_ = next((type_ for type_, shape in LOOKED_UP.items() if shape.fullmatch(value.strip())), None)
        return type_ and keyed_hash(self._key, "lookup", normalise(type_, value))

    def _walked(self, value: Any, read: Read) -> ScrubbedValue:
        texts: set[Scrubbed] = set()
        note, keys = texts.add, self._keys

        def walk(value: Any, field: str) -> Any:
            if isinstance(value, str):
                note(scrubbed := read((value, field)))
                return scrubbed.text
            if isinstance(value, dict):
                result: dict[str, Any] = {}
                for key, item in value.items():
                    name, own = keys[key]
                    if key == "name" and (field == CALLS or not value.keys().isdisjoint(BESIDE_A_TOOLS_NAME)):
                        own = LABEL
                    elif name.text != key:
                        note(name)
                    if type(item) is str and own is not INHERITED:  # Most are, and a call would double their cost.
                        note(scrubbed := read((item, own)))
                        item = scrubbed.text
                    else:
                        item = walk(item, field if own is INHERITED else own)
                    result[name.text if name.text not in result else f"{name.text} {len(result)}"] = item
                return result
            if isinstance(value, list | tuple):
                return [walk(item, field) for item in value]
            if type(value) is float and value.is_integer():
                return value if type(whole := walk(int(value), field)) is int else whole
            if type(value) is int and (field.isupper() or value >= SMALLEST_TELLING_NUMBER):
                return value if (text := walk(str(value), field)) == str(value) else text
            return value

        return ScrubbedValue(walk(value, TEXT), texts)

    def _scrub(self, text: str, field: str, known: KnownValues = NOTHING_KNOWN, aliases: Aliases = ()) -> Scrubbed:
        source, text = (text, field), storable(text)
        try:
            detection = self._detect(text, field, known)
            if detection.findings:
                return self._replaced(source, text, detection, dict(aliases))
            return Scrubbed(source, text, detection)
        except Exception:  # Not logged: its message may quote the text.
            return Scrubbed(source, WITHHELD, Detection((PiiMatch(0, len(text), "WITHHELD", ""),)), is_withheld=True)

    def _replaced(self, source: tuple[str, str], text: str, detection: Detection, aliases: dict[str, str]) -> Scrubbed:
        pieces, done, names, lookups = [], 0, set(), set()
        for start, end, type_, value, quote in detection.findings:
            normal = normalise(type_, value)
            if type_ == "PERSON":
                names.add(normal)
                normal = aliases.get(normal, normal)
            elif type_ in LOOKED_UP:
                lookups.add(keyed_hash(self._key, "lookup", normal))
            pieces += [text[done:start], f"{quote}<{type_}_{keyed_hash(self._key, type_, normal, size=2)}>{quote}"]
            done = end
        values = frozenset(recurring_values(detection.findings))
        return Scrubbed(
            source, "".join([*pieces, text[done:]]), detection, frozenset(names), values, frozenset(lookups)
        )


def _size(key: tuple[Any, ...]) -> int:
    return 500 + 3 * len(key[0])
