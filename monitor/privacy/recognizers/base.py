"""What the built-in recognizers share: one reading of the text, and a gate that spares most texts the search."""

import re
from collections.abc import Callable, Iterable, Mapping, Set
from typing import Any

from presidio_analyzer import EntityRecognizer, RecognizerResult
from presidio_analyzer.nlp_engine import NlpArtifacts

from monitor.privacy.tokens import Span

DIGITS, LONG_NUMBER = "digits", "long number"
NOT_DIGIT = re.compile(r"\D")


class TokenizedText(NlpArtifacts):
    """Handed to recognizers in place of a spaCy document, which would take longer to make than they take to run."""

    def __init__(self, text: str, written: str, cues: Set[str], names: list[Span]) -> None:
        self.text = text
        self.written = written
        """The text before `Tokens` changed any letter of it, for the patterns that users write."""
        self.cues = cues
        """The types that some word of the text hints at, and DIGITS and LONG_NUMBER if it has them."""
        self.names = names


class GatedRecognizer(EntityRecognizer):
    """A Presidio recognizer that runs only on the texts that pass its cheap test."""

    def __init__(
        self,
        entity: str,
        find: Callable[[TokenizedText], Iterable[Span]],
        *,
        gate: Callable[[TokenizedText], object],
        cue: str = "",
        cues: Mapping[str, str] | None = None,
    ) -> None:
        """`cue` matches a whole lower-cased token that hints at the type. `gate` says whether `find` may succeed.

        A text with such a token has the entity among its cues. `cues` gives several patterns, each under its own name.
        """
        super().__init__([entity], name=entity)
        self.entity, self.gate, self._find = entity, gate, find
        self.cues = cues or ({entity: cue} if cue else {})

    def load(self) -> None:
        """There is nothing to load."""

    def analyze(self, text: str, entities: list[str], nlp_artifacts: Any = None) -> list[RecognizerResult]:
        """Return what `find` finds, as Presidio wants it."""
        return [RecognizerResult(self.entity, start, end, 1.0) for start, end in self._find(nlp_artifacts)]


def pattern(source: str, *, ignore_case: bool = True) -> re.Pattern[str]:
    """Compile a pattern that ignores case and its own line breaks. Spaces count, unlike under re.VERBOSE."""
    return re.compile(re.sub(r"\n\s*", "", source), re.IGNORECASE if ignore_case else 0)


def digits_of(text: str) -> str:
    """Return only the digits of a text."""
    return NOT_DIGIT.sub("", text)
