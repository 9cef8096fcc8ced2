"""The rest of an address in Latin letters: the building before its street, and the flat, town, postcode and country."""

import re

from monitor.privacy.names.features import listing_of
from monitor.privacy.names.lexicon import ANY_NAME, BRAND, PLACE
from monitor.privacy.recognizers import number_context
from monitor.privacy.recognizers.base import pattern
from monitor.privacy.recognizers.streets_international import CALENDAR, MARGIN, PARTICLES
from monitor.privacy.recognizers.streets_latin import UK_POSTCODE, UNIT

BUILDING_BEFORE = pattern(rf"(?:\b{UNIT}(?:,? |,?\n)(?:\d{{1,6}} )?|(?<![\w$£€.,:/#+-])(?<!\d )\d{{2,6}} )$")
POSTCODE = rf"""(?:[a-z]{{1,2}}-)?(?:\d{{3,5}}-\d{{3,4}}|\d\d-\d{{3}}|\d{{3}} \d{{2,3}}|\d{{4}} ?(?-i:[A-Z]{{2}})
    |\d{{4,6}})\b(?![ .:/-]?\d)
    |{UK_POSTCODE}|[a-z]\d[a-z] ?\d[a-z]\d\b|[a-z]\d[a-z\d] ?[a-z\d]\d[a-z\d]{{1,2}}\b"""
UNIT_ABROAD = r"""(?:piso|puerta|planta|interior|depto|dpto|edif|apto|andar|bloco|appartamento|piano|scala|interno|appt
    |étage|bâtiment|wohnung|whg|stiege|lok|bl|sc|ap|et)\.? ?\d{1,4}[a-z]?\b"""
# At most one line break, and the margin of the next line.
ITEM = pattern(rf"""(?:\.(?=,|\n| {UNIT}| \d))?(?P<gap>\)?[ ,]{{0,3}}(?:\r?\n[{MARGIN}, ]{{0,5}})?)(?<![^\W\d_])(?:
    (?P<unit>{UNIT}|{UNIT_ABROAD}|\d{{1,2}}[º°ª](?: ?[a-z]\b)?)|(?P<postcode>{POSTCODE})
    |\(?(?P<word>[^\W\d_][\w'’-]{{0,30}}+)(?![:@]|\.\w)
    |(?P<region>\d\d(?=\s{{1,2}}\d{{4,5}}\b)))""")
PARTICLE = pattern(PARTICLES)
ENDS_A_LINE = re.compile(r"\)?(?: *(?:$|[\n,.;?!])| \d{3})")
MOST_ITEMS, MOST_DOUBTFUL_WORDS = 16, 4


def with_building_before(text: str, start: int) -> int:
    """Return where an address begins, given where its street does."""
    found = BUILDING_BEFORE.search(text, max(0, start - 24), start)
    return found.start() if found and number_context.label_of(text, found.start(), start - 1) is None else start


def with_lines_after(text: str, end: int) -> tuple[int, bool]:
    """Return where an address ends, given where its street does, and whether it names a town or has a postcode.

    A doubtful word, such as «South» or «Springs», is taken only if something sure follows, or it ends a place's name.
    """
    position, doubtful, is_placed = end, 0, False
    for _ in range(MOST_ITEMS):
        if not (item := ITEM.match(text, position)) or not item["gap"] or doubtful > MOST_DOUBTFUL_WORDS:
            break
        word, follows_sure_item, position = item["word"], position == end, item.end()
        if (
            item["postcode"]
            and number_context.label_of(text, item.start("postcode"), position)
            and not follows_sure_item
        ):
            break
        if item["postcode"] and number_context.QUANTITY.match(text, position):
            break
        if not word:
            is_sure, is_placed = not item["region"], is_placed or bool(item["postcode"])
        else:
            entry = listing_of(word).entry
            is_capitalised = word[0].isupper() and word != "I"
            if CALENDAR.fullmatch(word) or (entry.lists & BRAND and not entry.lists & PLACE):
                break
            if not (is_capitalised or PARTICLE.fullmatch(word) or not entry.is_ordinary or entry.frequency < 8):
                break
            is_town = bool(entry.lists & PLACE) and not entry.is_ordinary
            is_proper = is_capitalised and not entry.is_ordinary and not entry.lists & ANY_NAME
            # The last word of «New Zealand» or «Upper Hutt», and a state's code, may be anything.
            is_last = is_capitalised and (word.isupper() or item["gap"] == " ") and ENDS_A_LINE.match(text, position)
            is_sure = is_town or is_proper or bool(is_last and (follows_sure_item or not entry.lists & ANY_NAME))
            is_placed = is_placed or is_town
        end, doubtful = (position, 0) if is_sure else (end, doubtful + 1)
    return end, is_placed
