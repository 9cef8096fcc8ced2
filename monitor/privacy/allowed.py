"""What the configuration says to leave: types that are off, and the allow list."""

import re

from monitor.config.privacy import PrivacyConfig
from monitor.privacy.cache import WordMemo
from monitor.privacy.findings import PiiMatch
from monitor.privacy.normalization import normalise


class Allowed:
    """Says which findings the configuration leaves in the text."""

    def __init__(self, config: PrivacyConfig) -> None:
        self._off = {type_ for type_, is_on in config.types.items() if not is_on}
        self._phrases = [phrase.lower() for phrase in config.allow]
        self._domains = tuple(phrase for phrase in self._phrases if phrase.startswith("@"))
        self._values = WordMemo(lambda type_: {normalise(type_, phrase) for phrase in config.allow})

    def covers(self, text: str, finding: PiiMatch) -> bool:
        """Return whether a finding is of a type that is off, is an allowed value, or lies within one."""
        if finding.type in self._off or not self._phrases:
            return finding.type in self._off
        value, values = normalise(finding.type, finding.value), self._values[finding.type]
        if value in values or (finding.type == "EMAIL" and value.endswith(self._domains)):
            return True
        if finding.type == "ADDRESS":
            # The town and the postcode may be there or not.
            numbered = (f" {allowed} " for allowed in values if re.search(r"\d.* | .*\d", allowed))
            if any(allowed in f" {value} " or f" {value} " in allowed for allowed in numbered):
                return True
        written = finding.value.lower()
        return any(
            phrase in text[max(0, finding.end - len(phrase)) : finding.start + len(phrase)].lower()
            for phrase in self._phrases
            if written in phrase
        )
