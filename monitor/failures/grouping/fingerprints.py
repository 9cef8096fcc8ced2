"""Reduces an error message to its fingerprint: the message without the values that vary between occurrences."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from itertools import islice
from typing import Any

import orjson

VALUE = "…"
"""Stands in a fingerprint for whatever varied."""
LONGEST_READ, LONGEST_TEXT, MOST_ARGUMENTS = 1000, 160, 50
LONGEST_VARIABLE = 4
"""In words. Messages that differ in a longer stretch are different messages."""

_STATUSES = {str(status.value): status.phrase for status in HTTPStatus if status >= 400}
_PHRASE = "|".join(sorted(map(re.escape, _STATUSES.values()), key=len, reverse=True))
_ACRONYMS = "API|SSL|TLS|DNS|URL|URI|SQL|EOF|JWT|TCP|RPC|XML|CSV|PDF|KEY|NOT|GET|PUT"
_UNITS = "[mµn]?s|sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?|days?|[kKMG]i?B|bytes?|[AaPp][Mm]|UTC|грн|руб|сек|хв|мин"
_CAPITALISED = r"[A-ZА-ЯІЇЄҐ][^\W\d_A-ZА-ЯІЇЄҐ]+"
ERROR_PREFIX = re.compile(r"^\s*(?:error|ошибка|помилка)\s*:\s*", re.IGNORECASE)
EXCEPTION_LINE = re.compile(r"^[\w.]+(?:Error|Exception|Timeout)\b.*", re.MULTILINE)
QUOTED = re.compile(r"""(?<!\w)(?:'[^'\n]*'|"[^"\n]*"|`[^`\n]*`|“[^”\n]*”|«[^»\n]*»)(?!\w)""")
IDENTIFIER = re.compile(r"[a-z]+(?:_[a-z]+)+|[a-z]+(?:[A-Z][a-z]+)+|NoneType")
BEFORE_A_NAME = re.compile(r"(?:KeyError:|attribute|field|argument|parameter|column|module named|property) $")
BEFORE_A_MESSAGE = re.compile(r"""["'](?:message|msg|error|detail|reason|type|code|status)["']\s*:\s*$""")
BEFORE_A_STATUS = re.compile(
    r"(?:http(?:/[\d.]+)?|status|error|exception|returned|responded(?: with)?|failed with|got|received|код|статус"
    r"|ошибка|помилка|code)\W{0,4}$|[(\[]$",
    re.IGNORECASE,
)
AFTER_A_STATUS = re.compile(r"$|[:;,)\]]| (?:[-–(]|[A-Z]|error|from |response|status)")
BEFORE_AN_ERROR_CODE = re.compile(r"""(?:errno|sqlstate|error[ _]?code|exit (?:code|status)|["']code)\W{1,4}$""", re.I)
TOKEN = re.compile(
    rf"(?P<kept>\b(?:{_PHRASE}|{_ACRONYMS}|ORA-\d{{5}}|HTTP/[\d.]+)(?![\w-]))"
    r"|(?P<value><[A-Z][A-Z_]*(?:_[0-9a-f]+)?>|\b[a-z][a-z0-9+]{1,20}://[^\s'\"]+|(?<![\w/])~?(?:/[\w.%~-]+){2,}/?"
    r"|\b[A-Z]:\\\S+|(?<![\w.+-])[\w.+-]++@[\w.-]+|\b[a-z]{2,8}_(?=[A-Za-z]*[A-Z])[A-Za-z]{6,}\b"
    r"|(?<![\w-])(?=[a-f]{8,}\b)\w+)"
    rf"|(?P<number>[#№$€£₴₽]? ?(?<![\w-])(?=[\w-]{{0,80}}\d)[\w-]++(?:[.:,/+]\d[\w-]*+)*(?:%| ?(?:{_UNITS})\b)?)"
    rf"|(?P<name>(?<=[a-zа-яіїєґ…] ){_CAPITALISED}(?:[ -]{_CAPITALISED})*\b(?![.:]\w)"
    r"|(?<!\w)[A-Z]{3}(?!\w))"
)
REPEATED_VALUES = re.compile(rf"{VALUE}(?:[\s,;/:.+→-]*{VALUE})+")
WORD = re.compile(rf"\w+|{VALUE}")


@dataclass(frozen=True, slots=True)
class Fingerprint:
    """What the occurrences of one error, or of one kind of failed check, have in common."""

    place: str
    """The tool, step or check. Empty for an error of the turn as a whole."""
    text: str
    """The message, with VALUE for each value."""

    @property
    def title(self) -> str:
        """The fingerprint as people read it."""
        return f"{self.place}: {self.text}" if self.place and self.text else self.place or self.text or "An error"

    @property
    def words(self) -> tuple[str, ...]:
        """The words that decide whether two fingerprints are the same, in which `1 item` equals `2 items`."""
        return tuple(word.casefold().removesuffix("s") or word for word in WORD.findall(self.text))


def fingerprint_of(place: str, message: str, arguments: Any = None) -> Fingerprint:
    """Return the fingerprint of a message. `arguments` are the failed call's: a message often repeats them."""
    text = ERROR_PREFIX.sub("", _telling_line(message))[:LONGEST_READ]
    for value in sorted(set(islice(_strings_in(arguments), MOST_ARGUMENTS)), key=lambda x: (-len(x), x)):
        if value.casefold() in text.casefold():
            text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", VALUE, text, flags=re.IGNORECASE)
    # A tool's name is kept whole, digits and all. A span's name may hold a path with an id.
    place = place if re.fullmatch(r"[\w.-]*", place) else _without_values(place[:LONGEST_READ])
    return Fingerprint(place[:LONGEST_TEXT], _without_values(QUOTED.sub(_quoted, text))[:LONGEST_TEXT])


def _telling_line(message: str) -> str:
    """Return a traceback's last exception, a JSON body on one line, or else the first line."""
    if "Traceback (most recent call last)" in message and (lines := EXCEPTION_LINE.findall(message[-4000:])):
        return str(lines[-1])
    first = message.strip().partition("\n")[0].rstrip()
    return " ".join(message[: 4 * LONGEST_READ].split()) if first.endswith(("{", "[", ":")) else first


def _strings_in(value: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(value, str) and not depth:
        with suppress(orjson.JSONDecodeError):
            value = orjson.loads(value)  # OpenAI's messages carry arguments as JSON text.
    if isinstance(value, str):
        # Numbers are found without help, and one that equals a status code must not hide that code.
        if 2 <= len(value := value.strip()) <= LONGEST_TEXT and not value.isdigit() and (value[2:] or value.isupper()):
            yield value
    elif isinstance(value, dict | list | tuple) and depth < 4:
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(item, depth + 1)


def _quoted(found: re.Match[str]) -> str:
    """Keep a JSON key, a nested message and the name of a field. Anything else in quotes is a value."""
    before, inside = found.string[max(0, found.start() - 30) : found.start()], found[0][1:-1]
    if BEFORE_A_MESSAGE.search(before):
        return found[0][0] + QUOTED.sub(_quoted, inside) + found[0][-1]
    is_key = found.string.startswith(":", found.end()) and before.rstrip().endswith(("{", ","))
    is_name = IDENTIFIER.fullmatch(inside) or (BEFORE_A_NAME.search(before) and inside.isidentifier())
    return found[0] if is_key or is_name else VALUE


def _without_values(text: str) -> str:
    return REPEATED_VALUES.sub(VALUE, " ".join(TOKEN.sub(_token, text).split()))


def _token(found: re.Match[str]) -> str:
    token = found[0].lstrip()
    space = found[0][: -len(token)]
    before = found.string[max(0, found.start() - 30) : found.start()] + space
    is_kept = found["kept"] or (found["number"] and _is_code(token, before, found.string[found.end() :][:40]))
    return found[0] if is_kept else space + VALUE


def _is_code(token: str, before: str, after: str) -> bool:
    """Return whether a number says what went wrong, as `HTTP 403` does and `order 403` does not."""
    if BEFORE_AN_ERROR_CODE.search(before):
        return len(token) <= 6
    if token not in _STATUSES:
        return False
    if BEFORE_A_STATUS.search(before) or after.startswith((f" {_STATUSES[token]}", " Client Error", " Server Error")):
        return True
    opens = not before.strip() or before.endswith(": ")
    return opens and bool(AFTER_A_STATUS.match(after) or after.casefold().startswith(f" {_STATUSES[token]}".casefold()))


@dataclass(frozen=True, slots=True)
class Template:
    """Fingerprints of one place that differ only in one short stretch of words, such as the name of a product."""

    place: str
    start: tuple[str, ...]
    end: tuple[str, ...]

    def matches(self, fingerprint: Fingerprint) -> bool:
        """Return whether the fingerprint has this template's start and end, with only a value between them."""
        words = fingerprint.words
        middle = words[len(self.start) : len(words) - len(self.end)]
        return (
            fingerprint.place == self.place
            and 0 < len(middle) <= LONGEST_VARIABLE
            and (*self.start, *middle, *self.end) == words
            and not any(word[0].isdigit() for word in middle)  # A number that survived is a status code.
        )

    def fill(self, example: Fingerprint) -> Fingerprint:
        """Return a matching fingerprint with VALUE in place of the stretch that varies."""
        spans = [word.span() for word in WORD.finditer(example.text)]
        first, last = spans[len(self.start)][0], spans[len(spans) - len(self.end) - 1][1]
        return Fingerprint(self.place, example.text[:first] + VALUE + example.text[last:])


def template_of(new: Fingerprint, known: Iterable[Fingerprint], fewest: int) -> Template | None:
    """Return the narrowest template that a new fingerprint shares with at least `fewest` known ones, if any.

    This finds the values that look like ordinary words. The words around them must say enough by themselves, so that
    `connection refused`, `connection reset` and `connection closed` stay apart.
    """
    words, alike = new.words, [other for other in known if other.place == new.place]
    if len(alike) < fewest:
        return None
    for length in range(1, LONGEST_VARIABLE + 1):
        for first in range(len(words) - length + 1):
            template = Template(new.place, words[:first], words[first + length :])
            is_possible = _says_enough(template.start + template.end) and template.matches(new)
            if is_possible and sum(map(template.matches, alike)) >= fewest:
                return template
    return None


def _says_enough(words: Sequence[str]) -> bool:
    return sum(word.isalpha() for word in words) >= 2
