"""Keys and tokens of known shapes, and passwords and codes that a message states."""

import re
from collections.abc import Iterator

from monitor.privacy.names.features import entry_of
from monitor.privacy.names.lexicon import fold
from monitor.privacy.recognizers.base import GatedRecognizer, TokenizedText, pattern
from monitor.privacy.tokens import Span

PREFIXES = (
    r"(?:sk|pk|rk)[-_]|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|hf_|npm_|pypi-|whsec_|shp(?:at|ss)_|dop_v1_"
    r"|gsk_|xai-|pplx-|lsv2_|r8_|sq0[a-z]{3}-|GOCSPX-|AIza|y0_"
)
KNOWN_SHAPE = re.compile(
    rf"""(?<![A-Za-z\d])(
        (?:{PREFIXES})(?=[\w-]{{0,40}}[\dA-Z]|[\w-]{{0,12}}[a-z]{{16}})[\w-]{{10,}}+
        |(?:AKIA|ASIA)[A-Z\d]{{12,20}}\b
        |eyJ[\w-]{{8,}}+(?:\.[\w-]++){{0,4}}
        |(?:SG|ya29)\.[\w.-]{{20,}}+
        |\d{{8,10}}:AA[\w-]{{20,}}+
    )|(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]{{20,}}+)
    |://[^\s:/@]{{0,64}}:([^\s/]{{1,128}})@
    |\b(?:[Bb]earer|Basic)\ (?=[\w.~+/-]{{0,40}}[\d=]|[A-Za-z]{{20}})([\w.~+/-]{{12,}}+=*)""",
    re.VERBOSE,
)
PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,24}PRIVATE KEY[A-Z ]{0,8}-----(?:\s*+(?:[A-Za-z\d+/=]++|(?<=Proc)-Type.*|(?<=DEK)-Info.*))*+"
    r"(?:\s*-----END [A-Z ]{0,44}-----)?"
)

PASSWORD_WORD = r"pass(?:word|wd|wrd|code|phrase)?|pasword|pwd?|parol\w{0,2}|парол\w{1,3}|пасс?(?:ворд)?"
PASSWORD = pattern(rf"""(?<![^\W_])(?:{PASSWORD_WORD}|(?:кодовое|секретное|кодове|секретне) слово
    |(?:security|secret) (?:answer|word)|memorable word)(?![^\W_])""")
KEY = pattern(r"""(?<![^\W_])(?:(?:api|access|auth)?(?:key|token)|secret|credentials?|ключ\w{0,2}|токен\w{0,2}
    |секрет\w{0,3}
    )(?![^\W_])""")
CODE = pattern(r"""\b(?:pin|cv[vc]2?|otp|2fa|пин|пін|свв
    |(?:security|verification|sms|one-time|login|access|backup|door|gate) code
    |код\w? (?:из|з|із) (?:смс|sms)|смс[ -]код|код\w? (?:подтверждения|підтвердження|безопасности|безпеки))\b
    [^\d\n.?!,]{0,22}?(?<![\w<$])(\d{3}[ -]\d{3}|\d{3,8})(?!\w| (?:times|раз|руб|грн))""")
WORD = re.compile(r"""[ \t]*(?:(?P<link>[:=]+>?|[-—–] )\s*|["'*`]+(?=[:= ])|(?P<word>[^\s:=][^\s]{0,511}))""")
LINKS = frozenset(
    ["is", "was", "to", "its", "it's", "это", "це", "на", "был", "був", "теперь", "тепер", "такой", "такий"]
)
WRAPPING = "\"'`«»“”()[]{}"
NOT_A_VALUE = pattern(r"""\$\{?[a-z_]+\}?|<.*>|\*+|x+|https?://.*|[a-z_.]+[(\[].*|\S+@\S+\.\w+|(?-i:[A-Z]+(?:_[A-Z]+)+)
    |[a-z]+(?:[._][a-z]+)+|\d{1,3}|\d+-\w{1,12}|\d\d?[:./]\d\d.*|2fa|oauth2?|sha-?\d+|none|null|true|false|str
    |string""")
STATE_OF_A_PASSWORD = pattern(r"""\w+(?:ed|ing|ly|able|ible)|(?:in)?(?:correct|valid|secure|active)|wrong|weak|strong
    |blank|empty
    |long|short|right|fine|good|bad|safe|same|new|old|lost|gone|reset|broken|stolen|forgotten|hidden|unknown|different
    |ok(?:ay)?
    |mandatory|necessary|optional|simple|complex|case|easy|hard|too|now|not|still|also|yes|no|unique|important|sent|set
    |there|here
    |(?:не|за|по|с|с?брос|ски|из|зм|ус|вер|вір|прав|прост|слаб|стар|нов|тот|той|пуст)\w*""")
FURTHEST_WORD = 6
SHORTEST_KEY = 12
EVERYDAY_FREQUENCY = 10


def find(reading: TokenizedText) -> Iterator[Span]:
    """Yield each key, token, password and one-time code."""
    text = reading.text
    yield from (found.span(found.lastindex or 0) for found in KNOWN_SHAPE.finditer(text))
    yield from (found.span(1) for found in CODE.finditer(text))
    for cue in PASSWORD.finditer(text):
        yield from _password_after(text, cue)
    for cue in KEY.finditer(text):
        for start, end, _ in _words_after(text, cue.end()):
            if is_key(text[start:end]) and not re.search(
                r"(?i)(?:idempotency|primary|cache|public|page).$", text[max(0, cue.start() - 12) : cue.start()]
            ):
                yield start, end
                break


def is_key(word: str) -> bool:
    """Return whether a word is long, with letters and digits mixed as no word or model's name mixes them."""
    if len(word) < SHORTEST_KEY or not word.isascii() or NOT_A_VALUE.fullmatch(word):
        return False
    return len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z]{2}", word)) >= 2 or bool(
        re.search(r"[A-Za-z][_-]?\d{5}", word)
    )


def _password_after(text: str, cue: re.Match[str]) -> Iterator[Span]:
    is_certain = cue[0].lower() not in ("pass", "пас")
    for position, (start, end, is_linked) in enumerate(_words_after(text, cue.end())):
        word = text[start:end]
        if word.startswith("<") or (position and not is_certain):
            return
        if len(word) < 4 or NOT_A_VALUE.fullmatch(word):
            continue
        is_odd = re.search(r"\d|[^\w'’/-]|[a-z][A-Z]", word) and not re.fullmatch(
            r"i(?:Phone|Pad|Cloud|OS)|PayPal|\d+%", word
        )
        if is_odd and (is_linked or not position or (position < 4 and not word.isdigit() and re.search(r"\d", word))):
            is_reference = re.search(
                r"(?i)(?:order|error|code|ticket|заказ|замовл|ошибк|помилк)\w*\W+$", text[cue.end() : start]
            )
            if not is_reference:
                yield start, end
            return
        if is_certain and not is_odd and _is_plain_password(text, cue, start, end, is_linked=is_linked):
            yield start, end
            return


def _is_plain_password(text: str, cue: re.Match[str], start: int, end: int, *, is_linked: bool) -> bool:
    """«My password is sunshine», but not «my password is wrong»."""
    word, between = text[start:end], text[cue.end() : start].split()
    if is_linked and text[start - 1] in "\"'«“`":
        return True
    if len(between) > 1 or STATE_OF_A_PASSWORD.fullmatch(word):
        return False
    entry = entry_of(fold(word))
    if not is_linked:
        return not between and not cue[0].isascii() and word.isascii() and not entry.capitals > 4
    ends_there = bool(re.match(r"$|[.,;!&\n]| (?:and|but|и|і|но|але)\b", text[end : end + 5]))
    return (ends_there and entry.frequency <= EVERYDAY_FREQUENCY) or not entry.frequency


def _words_after(text: str, position: int) -> Iterator[tuple[int, int, bool]]:
    """The next words of the sentence without their punctuation, and whether «is» or a colon came just before each."""
    is_linked = False
    for _ in range(FURTHEST_WORD + 2):
        if not (found := WORD.match(text, position)):
            return
        position, word = found.end(), found["word"]
        if not word or word.lower().rstrip(":") in LINKS:
            is_linked = is_linked or bool(word or found["link"])
            continue
        start = found.start("word") + len(word) - len(word.lstrip(WRAPPING))
        core = re.split(r"&\w+=|[\"'],", word.lstrip(WRAPPING))[0].rstrip(WRAPPING + ".,;:?")
        if core.rstrip("!").isalpha():
            core = core.rstrip("!")
        yield start, start + len(core), is_linked
        is_linked = word.endswith(":")
        if word[-1] in ".?":
            return


def _gate(reading: TokenizedText) -> bool:
    return "SECRET" in reading.cues or "://" in reading.text


SECRETS = GatedRecognizer(
    "SECRET",
    find,
    gate=_gate,
    cue=rf"""(?:\w*[_.-])?(?:{PASSWORD_WORD}|\w*(?:key|token)|secret|credentials?)(?:_\w+)?
        |(?:{PREFIXES.lower()}|akia|asia|eyj|aa).{{8,}}
        |sg|ya29.*|bearer|basic|memorable|security|pin|cv[vc]2?|otp|2fa|code
        |(?:ключ|токен|секрет|код|п[иі]н|смс)[\w-]{{0,5}}|свв""",
)
