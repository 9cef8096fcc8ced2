"""Replaces personal data with keyed placeholders."""

import json
import re
from functools import lru_cache
from typing import Any

from presidio_analyzer import AnalyzerEngine, RecognizerRegistry
from presidio_analyzer.nlp_engine import NoOpNlpEngine

from monitor.config.privacy import PrivacyConfig
from monitor.ingest.values import parse_nested_json, storable
from monitor.privacy import recognizers
from monitor.privacy.key import keyed_hash

WITHHELD = "<WITHHELD>"
MAY_HOLD_IDENTIFIER = re.compile(r"@|\d(?:[ ().-]{0,2}\d){6}|[A-Z]{2}\d\d")
LONGEST_CACHED = 20_000


class Scrubber:
    def __init__(self, config: PrivacyConfig, key: bytes) -> None:
        self._key = key
        language = NoOpNlpEngine([{"lang_code": "en", "model_name": ""}])
        self._engine = AnalyzerEngine(RecognizerRegistry(recognizers.built_in()), language)
        self._cached = lru_cache(maxsize=20_000)(self._scrub)

    def text(self, text: str) -> str:
        """Text that cannot be scrubbed is withheld."""
        try:
            return self._cached(text) if len(text) < LONGEST_CACHED else self._scrub(text)
        except Exception:
            return WITHHELD

    def value(self, value: Any) -> Any:
        """Scrub every string and key of a JSON value."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {self.text(key): self.value(item) for key, item in value.items()}
        return [self.value(item) for item in value] if isinstance(value, list | tuple) else value

    def pseudonym(self, id_: str) -> str:
        """An id as it is stored: as sent if it holds no personal data, else a stable keyed hash."""
        return id_ if self.text(id_) == id_ else f"anon-{keyed_hash(self._key, 'id', id_)}"

    def lookup(self, value: str) -> str | None:
        """The hash by which an e-mail address or a phone is found again, or None if the value is neither."""
        value = value.strip()
        normal = value.lower() if recognizers.EMAIL.fullmatch(value) else recognizers.international(value or "-")
        return normal and keyed_hash(self._key, "lookup", normal)

    def lookups(self, value: Any) -> tuple[str, ...]:
        text = json.dumps(value, ensure_ascii=False, default=str)
        places = [*recognizers.emails(text), *recognizers.phones(text)]
        return tuple(sorted({found for start, end in places if (found := self.lookup(text[start:end]))}))

    def _scrub(self, text: str) -> str:
        if isinstance(nested := parse_nested_json(text), dict | list | str) and nested is not text:
            scrubbed = self.value(nested)
            return text if scrubbed == nested and "\\u" not in text else json.dumps(scrubbed, ensure_ascii=False)
        text = storable(text)
        if not MAY_HOLD_IDENTIFIER.search(text):
            return text
        pieces, done = [], 0
        for found in sorted(self._engine.analyze(text, "en"), key=lambda found: (found.start, -found.end)):
            if found.start >= done:
                pieces += [
                    text[done : found.start],
                    self._placeholder(found.entity_type, text[found.start : found.end]),
                ]
            done = max(done, found.end)
        return "".join([*pieces, text[done:]])

    def _placeholder(self, entity: str, value: str) -> str:
        normal = recognizers.international(value) if entity == "PHONE" else re.sub(r"[ -]", "", value.lower())
        return f"<{entity}_{keyed_hash(self._key, entity, normal or value, size=2)}>"
