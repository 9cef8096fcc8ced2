"""What the built-in recognizers share: one reading of the text, and a gate that spares most texts the search."""

import re
from collections.abc import Callable, Iterable, Set
from typing import Any

from presidio_analyzer import EntityRecognizer, RecognizerResult
from presidio_analyzer.nlp_engine import NlpArtifacts

from monitor.privacy.tokens import Span

DIGITS, LONG_NUMBER = "digits", "long number"
NOT_DIGIT = re.compile(r"\D")


class TokenizedText(NlpArtifacts):
    """Handed to recognizers in place of a spaCy document, which would take longer to make than they take to run."""

    def __init__(self, text: str, cues: Set[str], names: list[Span]) -> None:
        self.text = text
        self.cues = cues
        """The types that some word of the text hints at, and DIGITS and LONG_NUMBER if it has them."""
        self.names = names


class GatedRecognizer(EntityRecognizer):
    def __init__(
        self,
        entity: str,
        find: Callable[[TokenizedText], Iterable[Span]],
        *,
        gate: Callable[[TokenizedText], object],
        cue: str = "",
    ) -> None:
        """`cue` matches a whole lower-cased token that hints at the type. `gate` says whether `find` may succeed."""
        super().__init__([entity], name=entity)
        self.entity, self.gate, self.cue, self._find = entity, gate, cue, find

    def load(self) -> None:
        """There is nothing to load."""

    def analyze(self, text: str, entities: list[str], nlp_artifacts: Any = None) -> list[RecognizerResult]:
        return [RecognizerResult(self.entity, start, end, 1.0) for start, end in self._find(nlp_artifacts)]


def pattern(source: str) -> re.Pattern[str]:
    """A pattern that ignores case and its own line breaks. Spaces count, unlike under re.VERBOSE."""
    return re.compile(re.sub(r"\n\s*", "", source), re.IGNORECASE)


def digits_of(text: str) -> str:
    return NOT_DIGIT.sub("", text)
