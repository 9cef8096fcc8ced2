"""How addresses are written in English."""

import re
from collections.abc import Iterator

from monitor.privacy.recognizers.base import pattern
from monitor.privacy.tokens import Span

PLAIN_TYPES = "street|avenue|ave|road|rd|boulevard|blvd|lane|ln|terrace|crescent|parkway|pkwy|highway|hwy|mews|str"
# These are everyday words too, and need capitals, a postcode or an introduction.
LOOSE_TYPES = """st|drive|dr|court|ct|place|pl|way|close|square|sq|circle|cir|trail|gardens|grove|row|walk|hill|park
    |plaza|loop
    |alley|green|rise|view|heights|parade|quay|wharf|ridge|crossing|broadway|av|cres|ter|pike|turnpike|cove|vale"""
UNITS = "apt|apartment|unit|suite|ste|flat|floor|fl|building|bldg"
NOT_IN_A_NAME = """a|an|the|and|or|of|to|in|on|at|for|from|by|with|is|are|was|it|my|your|our|this|that|i|we|you|per|no
    |not|off|down|up
    |am|pm|(?:minute|min|hour|hr|day|week|month|year|mile|km|meter|metre|block|time|star|item|dollar|people|wheel|car
    |lane)s?|[gtm]b"""
HOUSE = r"(?<![\w$£€.,:/#-])\d{1,5}[a-z]?(?:[-/]\d{1,4})?"
WORD = rf"(?!(?:{NOT_IN_A_NAME})\b)(?:[^\W\d_][\w'’-]{{0,24}}+|\d{{1,3}}(?:st|nd|rd|th))"
NAME = rf"(?:{WORD}(?:(?<!\w{{3}})\.)? )"
UNIT = rf"(?:(?:{UNITS})\.? ?#? ?(?:\d{{1,5}}[a-z]?|[a-z]\d{{0,4}})\b|# ?\d{{1,4}}[a-z]?\b|\d\d?(?:st|nd|rd|th) floor)"
STATES = """A[KLRZ]|C[AOT]|D[CE]|FL|GA|HI|I[ADLN]|K[SY]|LA|M[ADEINOST]|N[CDEHJMVY]|O[HKRN]|PA|RI|S[CD]|T[NX]|UT|V[AT]
    |W[AIVY]
    |BC|AB|QC|ON|MB|SK|N[BLSTU]|PE|YT|NSW|VIC|QLD|ACT|TAS|SA"""
UK_POSTCODE = r"[a-z]{1,2}\d[a-z\d]? ?\d[abd-hjlnp-uw-z]{2}\b"
POSTCODE = rf"(?:\d{{5}}(?:-\d{{4}})?\b(?![ -]\d)|{UK_POSTCODE}|[a-z]\d[a-z] ?\d[a-z]\d\b)"

STREET = pattern(rf"""(?:\b{UNIT},? )?{HOUSE},? (?:
    {NAME}{{1,4}}(?:{PLAIN_TYPES})\b|(?P<loose>{NAME}{{1,3}}(?:{LOOSE_TYPES})\b)|broadway\b)""")
BOX = pattern(r"\b(?:p\.? ?o\.? ?box|post office box|postbox|postfach|postbus) #?\d{1,6}\b")
INTRODUCTION = r"""(?:(?<!ip )(?<!mail )(?<!mac )address(?: is| to|:| was)?
    |(?:live|lives|living|reside|staying) (?:at|on)|moved to
    |(?:ship|deliver|send|mail)\w{0,4} (?:\w{1,9} ){0,2}to):? """
INTRODUCED = pattern(rf"\b(?:address(?: is| to)?:?|(?:live|lives|living|reside) at) ({HOUSE},? {NAME}{{0,2}}{WORD})")
IS_INTRODUCED = pattern(rf"\b(?:{INTRODUCTION}|(?:at|to|from|it's|its) )$")
POSTCODE_ALONE = pattern(rf"""\b(?:(?:zip|post ?code|postal code|zip ?code)(?: is|:)? ({POSTCODE})
    |((?-i:[A-Z]{{1,2}}\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{{2}}))\b(?<![GTM]B))""")
DETAIL = pattern(rf"""\.?,?\s{{1,3}}(?:{UNIT}|{POSTCODE}|(?-i:{STATES}|[NS][EW]|USA?|UK)\b
    |(?:{NAME}{{0,2}}[^\W\d_]{{2,24}},? )?(?:(?:{STATES}),? \d{{4,5}}(?:-\d{{4}})?\b|{UK_POSTCODE})
    |(?:new|san|los|las|st\.?|fort|santa) (?!and\b)[a-z]{{3,12}}(?=$|[,.]| (?:{STATES})\b))""")
CUE = rf"""{PLAIN_TYPES}|{LOOSE_TYPES}|(?:post)?box|postfach|postbus|address|lives?|living|reside
    |zip|zipcode
    |postcode|postal|\d[a-z]{{2}}"""
CAPITALISED = re.compile(r"(?:[A-Z\d][\w'’.-]* )+[A-Z]\w*")


def streets(text: str) -> Iterator[Span]:
    """Yield each street with its house number, each post office box, and each labelled postcode."""
    for found in STREET.finditer(text):
        start, end = found.span()
        is_year = re.match(r"(?:19|20)\d\d\b", found[0])
        if (
            not found["loose"]
            or (CAPITALISED.fullmatch(found["loose"]) and not is_year)
            or DETAIL.match(text, end)
            or not found[0][0].isdigit()
            or IS_INTRODUCED.search(text, max(0, start - 40), start)
        ):
            yield start, end
    for shape in (BOX, INTRODUCED, POSTCODE_ALONE):
        yield from (found.span(found.lastindex or 0) for found in shape.finditer(text))
