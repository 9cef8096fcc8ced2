"""Runs the recognizers over plain text, on Presidio's engine."""

import re
from collections.abc import Sequence, Set
from typing import Any, NamedTuple

from presidio_analyzer import AnalyzerEngine, ContextAwareEnhancer, EntityRecognizer, RecognizerRegistry
from presidio_analyzer.nlp_engine import NoOpNlpEngine

from monitor.config.privacy import PrivacyConfig
from monitor.privacy import fields
from monitor.privacy.cache import WordMemo
from monitor.privacy.findings import PiiMatch, Request
from monitor.privacy.names.finder import NO_NAMES, Names, NameSearch, find_names, find_names_in_label
from monitor.privacy.recognizers import BUILT_IN, custom
from monitor.privacy.recognizers.base import DIGITS, LONG_NUMBER, TokenizedText, pattern
from monitor.privacy.tokens import Tokens

LANGUAGE = "en"
"""Every recognizer reads every text, since people mix languages. Presidio only needs one name for that."""
# Presidio compares each result with every other, so a long text is read in windows, which overlap by the margin.
WINDOW, MARGIN, WIDEST_WINDOW = 3000, 200, 24_000
TEXTS_AT_ONCE = 256
FIELD_EVIDENCE = dict.fromkeys(("PERSON", fields.USERNAME, fields.SOMEBODY), 2.5)
FIELD_EVIDENCE |= {fields.MAYBE_NAME: 2.0, fields.THING: -2.0}
"""Log-odds that a field's name adds to each word of its value being a person's name."""

# Tokens are put in lower case instead, which is several times quicker than patterns that ignore case.
CUES = {name: pattern(cue, ignore_case=False) for recognizer in BUILT_IN for name, cue in recognizer.cues.items()}
ANY_CUE = re.compile("|".join(cue.pattern for cue in CUES.values()))
DIGIT = re.compile(r"\d")
SIX_DIGITS = re.compile(r"\d(?:[ ().-]{0,3}\d){5}|\d{4}[\s/_,]{1,3}\d{4}")
DATE_AND_TIME = re.compile(r"20\d\d-[01]\d-[0-3]\d(?![\d-])")
NAME_IN_CODE = re.compile(r"[a-z_]+(?:\.(?:[a-z_]+|\d{1,3}))*|[A-Z_]+")
NO_CUES = frozenset[str]()


class Found(NamedTuple):
    """What the recognizers found in one text."""

    findings: Sequence[PiiMatch]
    """They may overlap."""
    doubtful: Set[str]


NOTHING_FOUND = Found((), NO_CUES)


def _cues_of(token: str) -> frozenset[str]:
    cues = [] if token.isalpha() or not DIGIT.search(token) else [DIGITS]
    if ANY_CUE.fullmatch(token := token[:80].lower()):
        cues += [entity for entity, cue in CUES.items() if cue.fullmatch(token)]
    return frozenset(cues) if cues else NO_CUES


_cues = WordMemo(_cues_of).__getitem__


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
    """The built-in recognizers, and those that the configuration adds."""

    def __init__(self, config: PrivacyConfig) -> None:
        self._gated = [*BUILT_IN, *(custom.of_pattern(type_, source) for type_, source in config.patterns.items())]
        self._has_patterns = bool(config.patterns)
        self._analyzers = WordMemo(self._analyzer_of)
        loaded = [custom.load(source) for source in config.recognizers]
        self._own = _analyzer(loaded) if loaded else None

    def find(self, requests: Sequence[Request]) -> list[Found]:
        """Return what is found in each of some plain texts."""
        short = [request for request in requests if len(request.text) <= WINDOW]
        if len(short) == len(requests) <= TEXTS_AT_ONCE:
            return self._find(short)
        batches = (short[start : start + TEXTS_AT_ONCE] for start in range(0, len(short), TEXTS_AT_ONCE))
        found = (one for batch in batches for one in self._find(batch))
        return [next(found) if len(request.text) <= WINDOW else self._find_in_long(request) for request in requests]

    def _find_in_long(self, request: Request) -> Found:
        text, findings, doubtful = request.text, [], set[str]()
        for start in range(0, len(text), WINDOW):
            left, right = max(0, start - MARGIN), start + WINDOW + MARGIN
            while True:
                (window,) = self._find([request._replace(text=text[left:right])])
                found = [f.moved(left) for f in window.findings if start <= f.start + left < start + WINDOW]
                # A private key is longer than the margin.
                if right >= min(len(text), left + WIDEST_WINDOW) or all(f.end < right - 50 for f in found):
                    break
                right += right - left
            findings += found
            doubtful |= window.doubtful
        return Found(findings, doubtful)

    def _find(self, requests: Sequence[Request]) -> list[Found]:
        searches = []
        readings: list[tuple[str, Tokens, Names | None]] = []
        for text, field, known in requests:
            tokens = Tokens.of(text)
            if field in fields.LABELS and " " not in text:
                readings.append((text, tokens, _names_in_label(text, field, known.names)))
            else:
                readings.append((text, tokens, None))
                searches.append(NameSearch(tokens, known.names, FIELD_EVIDENCE.get(field, 0)))
        in_prose = iter(find_names(searches) if searches else ())
        return [self._recognize(text, own, names or next(in_prose), names is not None) for text, own, names in readings]

    def _recognize(self, written: str, tokens: Tokens, names: Names, is_label: bool) -> Found:
        text, results = tokens.text, []
        cues = set[str]().union(*filter(None, map(_cues, tokens.words)))
        # Most texts end here: every built-in recognizer needs a cue, a name or a web address.
        if cues or names.spans or self._has_patterns or "://" in text or "at]" in text or "at)" in text:
            if DIGITS in cues and SIX_DIGITS.search(text) and SIX_DIGITS.search(DATE_AND_TIME.sub("/", text)):
                cues.add(LONG_NUMBER)
            reading = TokenizedText(text, written, cues, names.spans)
            if passed := [str(number) for number, recognizer in enumerate(self._gated) if recognizer.gate(reading)]:
                analyzer, entities = self._analyzers[" ".join(passed)]
                results = analyzer.analyze(text, LANGUAGE, entities, score_threshold=0, nlp_artifacts=reading)
        if self._own and not (is_label and NAME_IN_CODE.fullmatch(text)):
            results += self._own.analyze(written, LANGUAGE)
        if not results:
            return Found((), names.doubtful) if names.doubtful else NOTHING_FOUND
        findings = [
            PiiMatch(r.start, r.end, custom.type_name(r.entity_type), written[r.start : r.end]) for r in results
        ]
        return Found(findings, names.doubtful)

    def _analyzer_of(self, numbers: str) -> tuple[AnalyzerEngine, list[str]]:
        """Build an engine for a set of recognizers, as picking them out of one registry takes longer than they do."""
        recognizers = [self._gated[int(number)] for number in numbers.split()]
        return _analyzer([*recognizers]), [recognizer.entity for recognizer in recognizers]


def _names_in_label(text: str, field: str, known: Set[str]) -> Names:
    if field == fields.TEAM_NAME or (field == fields.THING and text.isalpha()):
        return NO_NAMES
    return find_names_in_label(text, known)
