"""Replaces personal data with keyed placeholders."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from monitor.config.privacy import PrivacyConfig
from monitor.core.json_values import storable
from monitor.privacy.cache import MEGABYTE, BatchMemo, WordMemo
from monitor.privacy.detector import PiiDetector
from monitor.privacy.fields import LABEL, TEAM_NAME, TEXT, field_reader
from monitor.privacy.findings import NOTHING, NOTHING_KNOWN, Detection, KnownValues, PiiMatch, Request
from monitor.privacy.key import PSEUDONYM_PREFIX, keyed_hash
from monitor.privacy.normalization import normalise
from monitor.privacy.recurrence import Aliases, Recurring, recurring_values, usernames_in
from monitor.privacy.tokens import WITHHELD
from monitor.privacy.walker import Source, Walker

LOOKED_UP = {"EMAIL": re.compile(r"[^\s@]+@[^\s@]+"), "PHONE": re.compile(r"(?=(?:\D*\d){7})[\d ()+.-]+")}
GENERATED_ID = re.compile(r"(?=\d*[a-f])[0-9a-f]{16}(?:[0-9a-f]{16})?")

Reread = tuple[str, str, KnownValues, Aliases]
"""A source, with what the rest of its trace adds to it."""


@dataclass(slots=True, eq=False)
class ScrubbedText:
    """A text with placeholders, and what was found in it."""

    text: str
    is_changed: bool = False
    detection: Detection = NOTHING
    names: frozenset[str] = frozenset()
    """Normalised."""
    values: frozenset[tuple[str, str]] = frozenset()
    """Those to look for in the rest of the trace, each with its type."""
    usernames: frozenset[str] = frozenset()
    """Those to look for in the rest of the request."""
    lookups: frozenset[str] = frozenset()
    is_withheld: bool = False


class ScrubbedValue(NamedTuple):
    """A JSON value with placeholders. If nothing in it changed, it is the very value that was given."""

    value: Any
    changed: Sequence[ScrubbedText] = ()


class Scrubber:
    """Scrubs texts, JSON values and ids. Threads may share one. Whatever cannot be scrubbed is withheld."""

    def __init__(self, config: PrivacyConfig, key: bytes) -> None:
        self._key, field_of = key, field_reader(config.allow_fields)
        self._detector = PiiDetector(config, field_of) if config.enabled else None
        self._has_own = bool(config.patterns or config.recognizers)
        self._texts = BatchMemo[Source, ScrubbedText](_size, 24 * MEGABYTE)
        self._reread = BatchMemo[Reread, ScrubbedText](_size, 8 * MEGABYTE)
        self._labels = WordMemo(lambda label: self._alone(label, LABEL))
        self._walker = Walker(field_of, lambda k: (own := self._labels[k]).detection is NOTHING and not own.is_changed)

    def text(self, text: str) -> str:
        """Return a text with placeholders for its personal data."""
        return self._text(text).text

    def value(self, value: Any) -> Any:
        """Scrub every string, number and key of a JSON value."""
        return self.together([value])[0].value

    def findings(self, text: str) -> tuple[str, tuple[PiiMatch, ...]]:
        """Return the scrubbed text, and the places of the given text that were replaced."""
        scrubbed = self._text(text)
        return scrubbed.text, scrubbed.detection.findings

    def together(self, values: Sequence[Any]) -> list[ScrubbedValue]:
        """Scrub the values of one trace. What is found in one of them is also removed from the others."""
        return self.scrub_traces([values])[0]

    def scrub_traces(self, traces: Sequence[Sequence[Any]]) -> list[list[ScrubbedValue]]:
        """Scrub the values of each trace of a request, reading each distinct text once."""
        sources = [[self._sources(value) for value in values] for values in traces]
        by_trace = [set[Source]().union(*own) for own in sources]
        texts = self._texts.get_all(set[Source]().union(*by_trace), self._scrub_alone)
        notable = {source: text for source, text in texts.items() if text.is_changed or text.detection is not NOTHING}
        usernames = frozenset[str]().union(*(text.usernames for text in notable.values()))
        rereads = [_rereads(own, texts, notable, usernames) for own in by_trace]
        reread = self._reread.get_all({key for own in rereads for key in own}, self._scrub)
        results = []
        for values, own_sources, in_trace, own_rereads in zip(traces, sources, by_trace, rereads, strict=True):
            latest = {source: notable[source] for source in notable.keys() & in_trace}
            latest |= {key[:2]: reread[key] for key in own_rereads}
            changed = {source: text for source, text in latest.items() if text.is_changed}
            changes: dict[str | None, dict[str, str]] = {}
            for (given, field), text in changed.items():
                changes.setdefault(given, {})[field] = text.text
            results.append(
                [
                    ScrubbedValue(self._walker.replaced(value, changes), [changed[source] for source in own_changed])
                    if changed and (own_changed := own.intersection(changed))
                    else ScrubbedValue(value)
                    for value, own in zip(values, own_sources, strict=True)
                ]
            )
        return results

    def pseudonym(self, id_: str) -> str:
        """Return an id as it would be stored: as sent if it holds no personal data, else a stable keyed hash."""
        is_plain = (not self._has_own and GENERATED_ID.fullmatch(id_)) or not self._labels[id_].is_changed
        return id_ if is_plain else self.stored_forms(id_)[1]

    def stored_forms(self, id_: str) -> tuple[str, str]:
        """Return both forms in which an id may be stored: as it was sent, and as its pseudonym.

        Look an id up by both. Which one was stored depends on the release and the settings of the time.
        """
        return id_, PSEUDONYM_PREFIX + keyed_hash(self._key, "id", id_)

    def team_name(self, name: str) -> str:
        """Scrub a name that the application or its team chose, removing only sure identifiers such as an e-mail."""
        return self._alone(name, TEAM_NAME).text

    def lookup(self, value: str) -> str | None:
        """Return the hash by which an e-mail address or a phone is found again, or None if the value is neither."""
        type_ = next((type_ for type_, shape in LOOKED_UP.items() if shape.fullmatch(value.strip())), None)
        return type_ and keyed_hash(self._key, "lookup", normalise(type_, value))

    def _text(self, text: str) -> ScrubbedText:
        """Scrub a text that is a trace by itself, which is quicker than a request of one trace of one value."""
        scrubbed = self._alone(text, TEXT)
        texts = {(text, TEXT): scrubbed}
        rereads = _rereads(set(texts), texts, texts, scrubbed.usernames) if scrubbed.is_changed else None
        return self._reread.get_one(rereads[0], self._scrub) if rereads else scrubbed

    def _sources(self, value: Any) -> set[Source]:
        sources: set[Source] = set()
        self._walker.collect(value, sources, TEXT)
        return sources

    def _alone(self, text: str, field: str) -> ScrubbedText:
        return self._texts.get_one((text, field), self._scrub_alone)

    def _scrub_alone(self, sources: Sequence[Source]) -> list[ScrubbedText]:
        return self._scrub([(text, field, NOTHING_KNOWN, ()) for text, field in sources])

    def _scrub(self, sources: Sequence[Reread]) -> list[ScrubbedText]:
        requests = [Request(storable(text), field, known) for text, field, known, _ in sources]
        try:
            detections = self._detector.detect(requests) if self._detector else [NOTHING] * len(requests)
            return [
                self._replaced(text, detection, dict(aliases))
                if detection.findings
                else ScrubbedText(text, text != given, detection)
                for (given, _, _, aliases), (text, _, _), detection in zip(sources, requests, detections, strict=True)
            ]
        except Exception:  # Not logged: its message may quote the text.
            if len(sources) > 1:
                return [self._scrub([source])[0] for source in sources]
            whole = PiiMatch(0, len(requests[0].text), "WITHHELD", "")
            return [ScrubbedText(WITHHELD, True, Detection((whole,)), is_withheld=True)]

    def _replaced(self, text: str, detection: Detection, aliases: dict[str, str]) -> ScrubbedText:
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
        return ScrubbedText(
            "".join([*pieces, text[done:]]),
            is_changed=True,
            detection=detection,
            names=frozenset(names),
            values=frozenset(recurring_values(detection.findings)),
            usernames=frozenset(usernames_in(detection.findings)),
            lookups=frozenset(lookups),
        )


def _rereads(
    sources: set[Source],
    texts: Mapping[Source, ScrubbedText],
    notable: Mapping[Source, ScrubbedText],
    usernames: frozenset[str],
) -> list[Reread]:
    """Return those of a trace's texts that what was found in the others would change."""
    own = notable.keys() & sources
    found = [text for source in own if (text := notable[source]).is_changed]
    if not (found or usernames):
        return []
    recurring = Recurring.of([text.names for text in found], [text.values for text in found], usernames)
    candidates = {source for source in own if recurring.may_bear_on(notable[source].detection, notable[source].names)}
    for value, _ in recurring.known.values:
        candidates.update(source for source in sources if value in texts[source].text)
    return [
        (*source, *bearing)
        for source in candidates
        if (bearing := recurring.bearing_on((text := texts[source]).text, source[1], text.detection, text.names))
    ]


def _size(key: tuple[Any, ...]) -> int:
    return 500 + 3 * len(key[0])
