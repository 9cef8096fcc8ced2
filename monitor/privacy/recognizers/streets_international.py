"""How streets are written outside the English-speaking countries, and US military addresses."""

import re
from collections.abc import Iterator

from monitor.privacy.names.features import listing_of
from monitor.privacy.names.lexicon import BRAND
from monitor.privacy.recognizers.base import pattern
from monitor.privacy.recognizers.streets_latin import STATES, UNIT
from monitor.privacy.tokens import Span

# Words for «street» that come before the name, after it, or joined to its end.
TYPES_BEFORE = """rue|ruelle|chemin|allée|impasse|quai|chaussée|viale|vicolo|piazza|piazzale|corso|strada|calle
    |avenida|avda|paseo|camino|carretera|carrera|carrer|callejón|rambla|rua|travessa|praça|estrada|alameda|rodovia
    |ul|ulica|aleja|plac|osiedle|náměstí|třída|bulevardul|calea|aleea|[sș]oseaua|intrarea
    |jalan|jl|calzada|pasaje|glorieta|contrada|odos|leoforos|οδός|λεωφόρος|trg|ulitsa"""
# These are English words too, or abbreviate one, so the name after them must have a capital.
LOOSE_TYPES_BEFORE = "via|avenue|av|boulevard|bd|blvd|place|plaza|route|largo|al|pl|os|str|cours"
TYPES_AFTER = r"""stra(?:ss|ß)e|str|weg|platz|gasse|allee|straat|laan|baan|vej|vei|veg|gata|gade|väg|utca|út|u|körút|tér
    |útja|rkp|krt|tee|põik|tänav|mnt|iela|gatvė|ulica|cesta|caddesi|cad|cd|sokak|sokağı|sok|sk|bulvarı|mahallesi
    |marg|nagar"""
LOOSE_TYPES_AFTER = "street|avenue|road|gate|ring"
ENDINGS = r"""stra(?:ss|ß)e|weg|platz|gasse|allee|damm|ufer|steig|straat|laan|gracht|plein|kade|dijk|singel|dreef|gatan
    |vägen|gränd|torget|gata|veien|vegen|stien|vej|gade|stræde|vænget|katu|kuja|polku|ntie|stræti|braut|vegur|stígur
    |steeg|boulevard"""
PARTICLES = """de|del|dell[aeo]|degli|dei|des|du|da|do|dos|das|di|la|le|les|las|los|el|al|van|der|den|von|am|an|im|sur
    |upon|y|e|z|nad|pod"""
MARGIN = ">|?"
"""What begins each line of quoted or boxed text. A sign that an encoding lost becomes a question mark."""
CAPITAL = r"(?-i:(?![a-zß-ÿа-џ])[^\W\d_])"
CAPITALISED = rf"(?!(?:apt|suite|flat|unit|is|it|to|at|from|use|send)\b){CAPITAL}[\w'’-]{{0,30}}+"
NAME = rf"(?:{CAPITALISED}\.? (?:(?:{PARTICLES}) ){{0,2}}){{0,3}}{CAPITALISED}"
ANY_NAME = rf"(?:(?:{PARTICLES}) ){{0,3}}[^\W\d_][\w'’-]{{1,30}}+(?: (?:(?:{PARTICLES}) ){{0,2}}{CAPITALISED}){{0,4}}"
# «S/N» stands for a house that has no number.
HOUSE = r"""(?:(?:(?:n[or°º]|nº)[.:]? ?|#)?\d{1,5}(?:[a-z]| bis| ter)?(?:[/-]\d{1,4}[a-z]?){0,2}|s/n)\b
    (?![:.,]\d|%| ?(?:[ap]m|min|hour|day|week|month|year|time|star|mile|km|[gmt]b)(?:ute)?s?\b)"""
HOUSE_FIRST = rf"(?<![\w$£€.,:/-]){HOUSE},? "
# What may follow a house number when no word says that it is one.
ENDS_THERE = rf"(?=\s*(?:$|[,.;!?)\n])| (?:{CAPITAL}|(?:after|before|for|in|please|and|by|on|instead|tomorrow)\b))"

WITH_TYPE = pattern(rf"""\b(?:(?:{TYPES_BEFORE})(?:\. ?| )(?:\d{{1,3}}\.? (?=\w))?
    (?:{ANY_NAME}(?: [^\W\d_]{{3,20}}(?= \d))?|(?=#))
    |(?:(?-i:(?=[A-Z]))(?:{LOOSE_TYPES_BEFORE})\.?|(?:al|pl|os|av)\.) (?:(?:{PARTICLES}) ){{0,2}}{NAME}
    |(?:{NAME} )?[\w-]{{2,30}}(?:{ENDINGS}|str\.)
    |{NAME} (?:(?:{TYPES_AFTER})\.?|(?:{LOOSE_TYPES_AFTER})(?=,? {HOUSE}{ENDS_THERE}))),? ?{HOUSE}
    |{HOUSE_FIRST}(?:(?:{TYPES_BEFORE})\.? {ANY_NAME}(?: [^\W\d_]{{3,20}}(?=,| \d{{5}}| {CAPITAL}))?
    (?: \d{{1,4}}\b(?=\s*(?:$|[,\n]|\.(?!\d)|{UNIT})))?
    |(?:avenue|boulevard|place|route|cours|bd) (?:(?:{PARTICLES}) |d'|(?={CAPITAL})){ANY_NAME})""")
# An English «St.» after a foreign street and its number. Before a capital, it is more likely «Saint».
TYPE_AFTER_NUMBER = pattern(rf"""(?<![\w$£€.,:/#-])(?:\d{{1,6}} )?(?:{NAME} )?(?P<word>[^\W\d_][\w'’-]{{2,30}}+)
    (?: (?:{TYPES_AFTER}))? {HOUSE}\.? (?:st|street)\b(?!\.? {CAPITAL})""")
MILITARY = pattern(r"""\b(?:(?:(?:psc|unit|cmr) \d{1,5},? box \d{1,5}|(?:usn?[sv]|uscgc) [^\n,]{2,30}),?\s{1,3})?
    [adf]po,? a[aep],? \d{5}\b""")
CORNER = pattern(rf"""\b(?:the )?corner of (?:\w{{1,3}}\. |\d{{1,5}} )?{NAME}
    (?: {HOUSE})?\.? and (?:\w{{1,3}}\. |\d{{1,5}} )?{NAME}
    (?: {HOUSE})?""")

# With no word for «street», it takes an introduction, a flat, or a postcode and town.
UNTYPED = rf"(?:\d{{1,6}} )?(?P<street>{NAME}),? {HOUSE}|(?:\d{{1,6}} )?{HOUSE_FIRST}(?P<street_last>{NAME})"
INTRODUCTION = pattern(r"""\b(?:(?:live[sd]?|living|resides?|located|situated|based|staying|is|are
    |meet \w+|pick \w+ up) (?:at|on)
    |(?:sent|deliver\w*|ship\w*|return\w*|mail\w*|moved|moving|taxi|cab|send|bring)(?: \w{1,9}){0,2} to
    |(?<!ip )(?<!mail )(?<!mac )address(?:es)?(?: is| to| was| now)?:?)\s{1,8}(?=\d|(?-i:[^\Wa-z]))""")
INTRODUCED = pattern(rf"(?:{UNTYPED}){ENDS_THERE}")
BEFORE_A_FLAT_OR_POSTCODE = pattern(rf"""(?<![\w$£€.,:/#-])(?:{UNTYPED})
    (?=\.?,?[\s{MARGIN}]{{1,6}}(?:(?:apt|suite|flat|apartment)\.? #?\d
    |(?:\d{{4,5}}(?: ?(?-i:[A-Z]{{2}}))?|\d\d-\d{{3}}|\d{{3}} \d\d) {CAPITAL})
    |\n(?:{NAME}\s?,? ?){{1,3}}(?:\w{{2,3}}\s{{1,2}})?\d{{4,5}}\b)""")
# A town, a state's code and a postcode make an address of any capitalised words after a number.
STATE_AND_POSTCODE = re.compile(rf"\b(?:{STATES}),?[ ](?:\d{{4,5}}|[A-Z]\d[A-Z][ ]?\d[A-Z]\d)\b", re.VERBOSE)
STREET_AND_TOWN_BEFORE = pattern(rf"{HOUSE_FIRST}{NAME}(?:,? {UNIT})?(?:, |,?\r?\n){NAME},? $")
HINT = re.compile(rf"\d(?:\.?,?[\s{MARGIN}]{{1,6}}(?:\d{{2,5}}[ -]|[AaSsFf][pul][tia])|\n\w)|\s(?:Apt|Suite)\b")
FLAT_FIRST = pattern(
    rf"""\b(?:{UNIT}|(?:house|plot|door|h\.?) ?no\.? ?[\d/-]{{1,8}}
        |\d{{1,2}}-\d{{1,2}}-\d{{1,2}}(?= {CAPITAL}))"""
)
CALENDAR = pattern(r"""(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|jan(?:uary)?|feb(?:ruary)?
    |mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?|[ap]m|asap""")
RARER_THAN = 8
"""A word that is commoner than this, such as «Boston» or «Android», is not a street's name by itself."""
CUE = rf"""{TYPES_BEFORE}|via|plaza|largo|al|av|bd|cours|{TYPES_AFTER}|[adf]po|corner
    |(?=[a-zà-ž])[\w-]{{2,30}}(?:{ENDINGS}|str)"""
FLAT_CUE = "apt|flat|suite|plot|house|gate|ring|route"
NUMBER_AFTER_ENGLISH_TYPE = pattern(
    rf"(?:{LOOSE_TYPES_AFTER}),? \d|(?:avenue|boulevard|place|route) (?:{PARTICLES}|d'|{CAPITAL})"
)
NUMBER_BEFORE_STREET = re.compile(r"\d\.? [Ss]t(?:reet)?\b")
NAME_BESIDE_NUMBER = re.compile(r"[^\W\da-z](?:[^\W\d]{3}[\w-]*+,? \d|(?<=[\d,] .)[^\W\d]{3})")


def streets_with_type(text: str) -> Iterator[Span]:
    """Yield each street and house number that a word such as «rue» or «-strasse» gives away."""
    for shape in (WITH_TYPE, MILITARY):
        yield from (found.span() for found in shape.finditer(text))
    yield from (found.span() for found in CORNER.finditer(text) if re.search(r"\d", found[0]))


def streets_with_type_after_number(text: str) -> Iterator[Span]:
    """Yield each street that is written as in «Parmova 109 St.»."""
    for found in TYPE_AFTER_NUMBER.finditer(text) if NUMBER_BEFORE_STREET.search(text) else ():
        entry = listing_of(found["word"]).entry
        if entry.frequency < RARER_THAN and not CALENDAR.fullmatch(found["word"]):
            yield found.span()


def may_have_untyped_street(text: str) -> bool:
    """Return whether `streets_without_type` could find anything."""
    signs = (HINT, INTRODUCTION, STATE_AND_POSTCODE)
    return bool(NAME_BESIDE_NUMBER.search(text)) and any(sign.search(text) for sign in signs)


def streets_without_type(text: str) -> Iterator[Span]:
    """Yield each rare proper noun and number that the words around them show to be a street and a house."""
    for state in STATE_AND_POSTCODE.finditer(text):
        if street := STREET_AND_TOWN_BEFORE.search(text, max(0, state.start() - 100), state.start()):
            yield street.start(), state.end()
    introduced = (INTRODUCED.match(text, words.end()) for words in INTRODUCTION.finditer(text))
    followed = BEFORE_A_FLAT_OR_POSTCODE.finditer(text) if HINT.search(text) else ()
    for found in filter(None, (*introduced, *followed)):
        words = re.findall(r"[^\W\d_]+", found["street"] or found["street_last"])
        entries = [listing_of(word).entry for word in words if not word.isupper() or len(word) > 4]
        is_rare = any(entry.frequency < RARER_THAN and not entry.is_ordinary for entry in entries)
        if is_rare and not any(entry.lists & BRAND for entry in entries) and not any(map(CALENDAR.fullmatch, words)):
            yield found.span()
