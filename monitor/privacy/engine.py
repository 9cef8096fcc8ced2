"""Runs the recognizers over plain text, on Presidio's engine."""

import re
from typing import Any

from presidio_analyzer import AnalyzerEngine, ContextAwareEnhancer, EntityRecognizer, RecognizerRegistry
from presidio_analyzer.nlp_engine import NoOpNlpEngine

from monitor.config.privacy import PrivacyConfig
from monitor.privacy.cache import word_memo
from monitor.privacy.fields import LABEL, MAYBE_NAME
from monitor.privacy.findings import PiiMatch
from monitor.privacy.names.finder import find_names, find_names_in_label
from monitor.privacy.recognizers import BUILT_IN, custom
from monitor.privacy.recognizers.base import DIGITS, LONG_NUMBER, TokenizedText, pattern
from monitor.privacy.tokens import Tokens

LANGUAGE = "en"
"""Every recognizer reads every text, since people mix languages. Presidio only needs one name for that."""
# Presidio compares each result with every other, so a long text is read in windows, which overlap by the margin.
WINDOW, MARGIN, WIDEST_WINDOW = 3000, 200, 24_000

CUES = {recognizer.entity: pattern(recognizer.cue) for recognizer in BUILT_IN if recognizer.cue}
ANY_CUE = pattern("|".join(cue.pattern for cue in CUES.values()))
DIGIT = re.compile(r"\d")
SIX_DIGITS = re.compile(r"\d(?:[ ().-]{0,3}\d){5}")
DATE_AND_TIME = re.compile(r"20\d\d-[01]\d-[0-3]\d(?![\d-])")
NAME_IN_CODE = re.compile(r"[a-z_]+(?:\.(?:[a-z_]+|\d{1,3}))*|[A-Z_]+")
NO_CUES = frozenset[str]()


def _cues_of(token: str) -> frozenset[str]:
    cues = [] if token.isalpha() or not DIGIT.search(token) else [DIGITS]
    if ANY_CUE.fullmatch(token := token[:80]):
        cues += [entity for entity, cue in CUES.items() if cue.fullmatch(token)]
    return frozenset(cues) if cues else NO_CUES


_cues = word_memo(_cues_of).__getitem__


class _NoEnhancer(ContextAwareEnhancer):
    """Scores decide nothing here, and Presidio's own enhancer copies every result."""

    def __init__(self) -> None:
        super().__init__(0, 0, 0, 0)

    def enhance_using_context(self, text: str, raw_results: Any, *_: Any, **__: Any) -> Any:
        return raw_results


def _analyzer(recognizers: list[EntityRecognizer]) -> AnalyzerEngine:
    for recognizer in recognizers:
        recognizer.supported_language = LANGUAGE
    no_model = NoOpNlpEngine([{"lang_code": LANGUAGE, "model_name": ""}])
    return AnalyzerEngine(RecognizerRegistry(recognizers), no_model, context_aware_enhancer=_NoEnhancer())


class Engine:
    def __init__(self, config: PrivacyConfig) -> None:
        self._gated = [*BUILT_IN, *(custom.of_pattern(type_, source) for type_, source in config.patterns.items())]
        self._analyzers = word_memo(self._analyzer_of)
        loaded = [custom.load(source) for source in config.recognizers]
        self._own = _analyzer(loaded) if loaded else None

    def find(self, text: str, field: str, names: frozenset[str]) -> tuple[list[PiiMatch], set[str]]:
        """Findings, which may overlap, and doubtful lemmas. `names` are the lemmas of names found elsewhere."""
        doubtful: set[str] = set()
        if len(text) <= WINDOW:
            return self._find(text, field, names, doubtful), doubtful
        findings = []
        for start in range(0, len(text), WINDOW):
            left, right = max(0, start - MARGIN), start + WINDOW + MARGIN
            while True:
                found = [f.moved(left) for f in self._find(text[left:right], field, names, doubtful)]
                found = [finding for finding in found if start <= finding.start < start + WINDOW]
                # A private key is longer than the margin.
                if right >= min(len(text), left + WIDEST_WINDOW) or all(f.end < right - 50 for f in found):
                    break
                right += right - left
            findings += found
        return findings, doubtful

    def _find(self, text: str, field: str, known: frozenset[str], doubtful: set[str]) -> list[PiiMatch]:
        tokens = Tokens.of(text)
        if is_label := field == LABEL and " " not in text:
            names = find_names_in_label(tokens)
        else:
            names = find_names(tokens, known, in_name_field=field in (MAYBE_NAME, "PERSON"))
        doubtful.update(names.doubtful)
        cues = set[str]().union(*set(map(_cues, tokens.words)))
        if DIGITS in cues and SIX_DIGITS.search(text) and SIX_DIGITS.search(DATE_AND_TIME.sub("/", text)):
            cues.add(LONG_NUMBER)
        reading, results = TokenizedText(text, cues, names.spans), []
        if passed := [str(number) for number, recognizer in enumerate(self._gated) if recognizer.gate(reading)]:
            analyzer, entities = self._analyzers[" ".join(passed)]
            results = analyzer.analyze(text, LANGUAGE, entities, score_threshold=0, nlp_artifacts=reading)
        if self._own and not (is_label and NAME_IN_CODE.fullmatch(text)):
            results += self._own.analyze(text, LANGUAGE)
        return [PiiMatch(r.start, r.end, custom.type_name(r.entity_type), text[r.start : r.end]) for r in results]

    def _analyzer_of(self, numbers: str) -> tuple[AnalyzerEngine, list[str]]:
        """An engine for each set of recognizers, as picking them out of one registry takes longer than they do."""
        recognizers = [self._gated[int(number)] for number in numbers.split()]
        return _analyzer([*recognizers]), [recognizer.entity for recognizer in recognizers]
