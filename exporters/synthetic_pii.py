"""Invented values for a case's placeholders, since an application would reject `<EMAIL_3fa9>` as an address."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from hashlib import blake2b
from itertools import count

from stdnum import iban, luhn

from exporters.case import Case
from judges.language import language_of

PLACEHOLDER = re.compile(r"<([A-Z][A-Z0-9_]*)_[0-9a-f]{4,}>")
WORD = re.compile(r"\w+")
NAMING_FIELDS = {"id", "tags", "category", "criteria"}
# A placeholder does not say whether it was a given name or a surname, so the English ones serve as both.
NAMES = {
    "en": "Morgan Taylor Avery Quinn Riley Cameron Bailey Casey Elliot Harper Logan Emerson Spencer Blake Ellis Rowan",
    "ru": "Марина Антон Ирина Денис Полина Максим Дарья Артём Ксения Павел Алина Кирилл Елена Глеб Ольга Тимур",
    "uk": "Оксана Тарас Ірина Богдан Соломія Остап Дарина Назар Олена Андрій Леся Дмитро Ганна Юрко Наталя Степан",
}
ADDRESSES = {"en": "{} Example Street, Springfield", "ru": "ул. Примерная, д. {}", "uk": "вул. Зразкова, буд. {}"}
AREA_CODES = (202, 212, 213, 303, 305, 312, 404, 415, 503, 617)
DOCUMENTATION_NETWORKS = ("192.0.2", "198.51.100", "203.0.113")
MOST_TRIES = 40


@dataclass(frozen=True, slots=True)
class Replay:
    case: Case
    """With invented values."""
    placeholders: dict[str, str]
    """By the value that stands for each."""

    def restored(self, text: str) -> str:
        """The text with the case's own placeholders in place of the invented values."""
        if not self.placeholders:
            return text
        values = "|".join(map(re.escape, sorted(self.placeholders, key=len, reverse=True)))
        return re.sub(rf"(?<!\w)(?:{values})(?!\w)", lambda found: self.placeholders[found[0]], text)


def replay_of(case: Case) -> Replay:
    """A placeholder gets one value throughout the case, which no other gets, and the same one on every run."""
    record = case.record()
    text = json.dumps({name: value for name, value in record.items() if name not in NAMING_FIELDS}, ensure_ascii=False)
    kinds = {found[0]: found[1] for found in PLACEHOLDER.finditer(text)}
    if not kinds:
        return Replay(case, {})
    said = " ".join([*(message.content or "" for message in case.history if message.role == "user"), case.input])
    language = language_of(PLACEHOLDER.sub(" ", said)) or "en"
    taken, values = set(WORD.findall(text)), {}
    for placeholder, kind in sorted(kinds.items()):
        tries = (_value(kind, placeholder, attempt, language if language in NAMES else "en") for attempt in count())
        values[placeholder] = next(value for value in tries if value not in taken)
        taken.add(values[placeholder])
    filled = json.loads(PLACEHOLDER.sub(lambda found: values[found[0]], text))
    filled |= {name: record[name] for name in NAMING_FIELDS & record.keys()}
    return Replay(Case.model_validate(filled), {value: placeholder for placeholder, value in values.items()})


def _value(kind: str, placeholder: str, attempt: int, language: str) -> str:
    number = int.from_bytes(blake2b(f"{placeholder}{attempt}".encode(), digest_size=12).digest())
    if kind == "PERSON":
        names = NAMES[language].split()
        return "-".join(names[(number >> 4 * part) % len(names)] for part in range(1 + attempt // 10))
    if kind in INVENTORS and attempt < MOST_TRIES:
        return INVENTORS[kind](number, language)
    return f"{kind.replace('_', '-')}-{number % 10**8:08}"


def _card(number: int, _: str) -> str:
    digits = f"400000{number % 10**9:09}"
    return digits + str(luhn.calc_check_digit(digits))


def _iban(number: int, _: str) -> str:
    account = f"TEST{number % 10**14:014}"
    return f"GB{iban.calc_check_digits('GB00' + account)}{account}"


def _national_id(number: int, language: str) -> str:
    """A social security number, or a passport's."""
    if language == "en":
        return f"{700 + number % 200}-{10 + (number >> 16) % 90}-{1000 + (number >> 32) % 9000}"
    return f"{'4510 ' if language == 'ru' else 'КМ'}{100_000 + number % 900_000}"


# E-mails, phones and IP addresses come from ranges set aside for examples, so that a replay contacts nobody.
INVENTORS: dict[str, Callable[[int, str], str]] = {
    "EMAIL": lambda number, _: f"customer{number % 10**5}@example.com",
    "PHONE": lambda number, _: f"+1{AREA_CODES[number % 10]}55501{number // 10 % 100:02}",
    "IP_ADDRESS": lambda number, _: f"{DOCUMENTATION_NETWORKS[number % 3]}.{1 + number // 3 % 254}",
    "CREDIT_CARD": _card,
    "IBAN": _iban,
    "NATIONAL_ID": _national_id,
    "ADDRESS": lambda number, language: ADDRESSES[language].format(1 + number % 300),
    "DATE_OF_BIRTH": lambda number, _: str(date(1960, 1, 1) + timedelta(days=number % 14_000)),
    "SECRET": lambda number, _: f"test-{number:024x}",
}
