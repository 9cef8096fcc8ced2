"""Street addresses. A street or a town alone is not one: it takes a house number, or a postcode."""

import re
from collections.abc import Iterator

from monitor.privacy.names.features import entry_of
from monitor.privacy.names.lexicon import ANY_NAME, PLACE, fold
from monitor.privacy.recognizers import streets_cyrillic as cyrillic
from monitor.privacy.recognizers import streets_international as international
from monitor.privacy.recognizers import streets_latin as latin
from monitor.privacy.recognizers.address_lines import with_building_before, with_lines_after
from monitor.privacy.recognizers.base import DIGITS, GatedRecognizer, TokenizedText
from monitor.privacy.tokens import Span

ABROAD = "street abroad"
TOWN_BEFORE = re.compile(r"(?:\b\d{5,6},? )?\b((?:[А-ЯІЇЄA-Z][\w'’-]{2,20} )?([^\W\d_][\w'’-]{2,24})),? $")
TOWN_AFTER = re.compile(
    r"(,\s{0,3}|\s{1,3})(?:(?:in|в|у) )?([^\W\d_][\w'’-]{1,24})((?: [A-ZА-ЯІЇЄ][\w'’-]{2,20}){0,2})"
)


def find(reading: TokenizedText) -> Iterator[Span]:
    """Yield each address, from its building or town to its postcode or country."""
    text = reading.text
    has_cue = "ADDRESS" in reading.cues
    streets = [*latin.streets(text), *international.streets_with_type_after_number(text)] if has_cue else []
    if ABROAD in reading.cues or (has_cue and international.NUMBER_AFTER_ENGLISH_TYPE.search(text)):
        streets += international.streets_with_type(text)
    if international.may_have_untyped_street(text):
        streets += international.streets_without_type(text)
    for start, end in streets:
        ends = (with_lines_after(text, own)[0] for own in {end, _with_town_after(text, end, latin.DETAIL)})
        yield with_building_before(text, start), max(ends)
    for flat in international.FLAT_FIRST.finditer(text) if text.count(",") > 1 else ():
        end, is_placed = with_lines_after(text, flat.end())
        if is_placed and text.count(",", flat.end(), end) > 1:
            yield flat.start(), end
    if has_cue and (not text.isascii() or cyrillic.TRANSLITERATED.search(text)):
        for start, end in cyrillic.streets(text):
            yield _with_town_before(text, start), _with_town_after(text, end, cyrillic.DETAIL)


def _is_town(word: str) -> bool:
    entry = entry_of(fold(word))
    return bool(entry.lists & PLACE) and (word[0].isupper() or not entry.is_ordinary)


def _with_town_before(text: str, start: int) -> int:
    for _ in range(3):
        reach = max(0, start - 60)
        if region := cyrillic.REGION_BEFORE.search(text, reach, start):
            start = region.start()
        elif town := TOWN_BEFORE.search(text, reach, start):
            is_whole = cyrillic.is_town(town[1])
            if (is_whole or _is_town(town[2])) and not cyrillic.REGION_BEFORE.search(text, reach, town.start(2)):
                start = town.start() if is_whole or town[1] == town[2] else town.start(2)
    return start


def _with_town_after(text: str, end: int, detail: re.Pattern[str]) -> int:
    """Take in flat, town, region and postcode, in whatever order they follow."""
    for _ in range(9):
        if found := detail.match(text, end):
            end = found.end()
        elif found := TOWN_AFTER.match(text, end):
            entry = entry_of(fold(found[2]))
            is_proper = found[2].istitle() and not entry.is_ordinary and not entry.lists & ANY_NAME
            is_phrase = found[2].istitle() and "," in found[1] and found[3] and entry.frequency < 13
            if not (_is_town(found[2]) or is_proper or (is_phrase and not entry.lists & ANY_NAME)):
                break
            end = found.end()
        else:
            break
    return end


def _gate(reading: TokenizedText) -> bool:
    cues = reading.cues
    return DIGITS in cues and (
        "ADDRESS" in cues or ABROAD in cues or international.may_have_untyped_street(reading.text)
    )


ADDRESSES = GatedRecognizer(
    "ADDRESS",
    find,
    gate=_gate,
    cues={"ADDRESS": f"{latin.CUE}|{international.FLAT_CUE}|{cyrillic.CUE}", ABROAD: international.CUE},
)
