"""Replaces a case's placeholders with realistic values, since an application would reject `<EMAIL_3fa9>`."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import partial
from hashlib import blake2b
from itertools import count
from typing import Any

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
USER_ID = "USER_ID"

Fixtures = Mapping[str, Sequence[str]]
"""Values to replay, by type (`EMAIL`), by placeholder, by a text that holds a placeholder, or for USER_ID."""


@dataclass(frozen=True, slots=True)
class Replay:
    """A case with values in place of its placeholders, and the map that turns them back."""

    case: Case
    """With values in place of its placeholders."""
    placeholders: dict[str, str] = field(default_factory=dict)
    """By the value that stands for each."""
    fixture_user_id: str | None = None

    @property
    def user_id(self) -> str:
        """The team's fixture for USER_ID, or else an id invented for this case."""
        return self.fixture_user_id or str(self.case.request()["user_id"])

    def restored(self, text: str) -> str:
        """Return `text` with the case's own placeholders in place of the values that were replayed."""
        if not self.placeholders:
            return text
        values = _any_of(self.placeholders)
        # An underscore ends a value too: a name may be part of an id, as in `Casey_6136`.
        return re.sub(rf"(?<![^\W_])(?:{values})(?![^\W_])", lambda found: self.placeholders[found[0]], text)


def replay_of(case: Case, fixtures: Fixtures | None = None) -> Replay:
    """Replace a case's placeholders with values.

    A placeholder gets one value throughout the case, and the same one on every run. Two placeholders share a value
    only if the fixtures name both with it.

    Args:
        case: The case, as it is in the golden file.
        fixtures: The team's own values. A type's values go to its placeholders in the order in which the user
            mentioned them. Placeholders that are left over get invented values.
    """
    record, fixtures = case.record(), fixtures or {}
    user_id = next(iter(fixtures.get(USER_ID, ())), None)
    fields = {name: value for name, value in record.items() if name not in NAMING_FIELDS}
    text = json.dumps(fields, ensure_ascii=False)
    if not PLACEHOLDER.search(text):
        return Replay(case, {}, user_id)
    said = " ".join([*(message.content or "" for message in case.history if message.role == "user"), case.input])
    language = language_of(PLACEHOLDER.sub(" ", said)) or "en"
    values = {key: given[0] for key, given in fixtures.items() if PLACEHOLDER.search(key) and _is_in(key, text)}
    kinds = {found[0]: found[1] for found in PLACEHOLDER.finditer(f"{said} {text}") if found[0] not in values}
    for placeholder, kind in kinds.items():
        if free := [value for value in fixtures.get(kind, ()) if value not in values.values()]:
            values[placeholder] = free[0]
    taken = {*WORD.findall(text), *values.values()}
    for placeholder in sorted(kinds.keys() - values.keys()):
        spoken = language if language in NAMES else "en"
        tries = (_value(kinds[placeholder], placeholder, attempt, spoken) for attempt in count())
        values[placeholder] = next(value for value in tries if value not in taken)
        taken.add(values[placeholder])
    keys = re.compile(_any_of(values))
    filled = map_strings(fields, partial(keys.sub, lambda found: values[found[0]]))
    placeholders = {value: placeholder for placeholder, value in values.items()}
    return Replay(Case.model_validate(record | filled), placeholders, user_id)


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """Return a copy of the JSON `value` in which `change` was applied to every string and key."""
    if isinstance(value, dict):
        return {change(key): map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _is_in(key: str, json_text: str) -> bool:
    return json.dumps(key, ensure_ascii=False)[1:-1] in json_text


def _any_of(texts: Iterable[str]) -> str:
    """Return a pattern for any of the texts, longest first, so that `<PERSON_3d70>_6136` wins over `<PERSON_3d70>`."""
    return "|".join(map(re.escape, sorted(texts, key=len, reverse=True)))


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
    """Return an invented social security number for English, or else an invented passport number."""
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
