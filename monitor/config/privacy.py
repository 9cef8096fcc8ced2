"""What is scrubbed."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StringConstraints, ValidationInfo, field_validator

from monitor.config.section import Section, suggest

# Of two that claim the same text, the earlier names it.
TYPES = (
    *("SECRET", "EMAIL", "IBAN", "CREDIT_CARD", "NATIONAL_ID"),
    *("IP_ADDRESS", "DATE_OF_BIRTH", "PHONE", "ADDRESS", "PERSON"),
)
TYPE_NAME = re.compile(r"[A-Z][A-Z_]{0,39}")


def _from_folder(source: Any, info: ValidationInfo) -> str:
    place, _, name = str(source).rpartition(":")
    if not place or not name.isidentifier():
        raise ValueError("name a recognizer as 'file.py:name' or 'package.module:name'")
    if place.endswith(".py") and not (path := (info.context or {}).get("folder", Path()) / place).is_file():
        raise ValueError(f"there is no file {path}")
    return f"{path.resolve() if place.endswith('.py') else place}:{name}"


class PrivacyConfig(Section):
    enabled: bool = True
    """With `false`, all text is stored as it was sent."""
    types: dict[str, bool] = Field(default_factory=dict)
    """Turns off the scrubbing of a built-in type, as in `{IP_ADDRESS: false}`. By default all are on."""
    allow: tuple[Annotated[str, StringConstraints(strip_whitespace=True, min_length=2)], ...] = ()
    """Values that are never scrubbed, such as product names and your business's own phones and addresses.
    `@example.com` allows a whole domain.
    """
    allow_fields: tuple[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)], ...] = ()
    """Keys whose values your team chooses, such as `arm`. Only unmistakable identifiers, such as card numbers, are
    scrubbed from them.
    """
    patterns: dict[str, str] = Field(default_factory=dict)
    """Types of your own, each with its regular expression, as in `{MEMBER_ID: 'M-\\d{6}'}`."""
    recognizers: tuple[Annotated[str, BeforeValidator(_from_folder)], ...] = ()
    """Presidio recognizers of your own, as `file.py:name` or `package.module:name`: a class, function or instance."""

    @field_validator("types")
    @classmethod
    def _known_types(cls, types: dict[str, bool]) -> dict[str, bool]:
        for name in types:
            if name.upper() not in TYPES:
                raise ValueError(f"unknown type '{name}'. {suggest(name, [type_.lower() for type_ in TYPES])}")
        return {name.upper(): is_on for name, is_on in types.items()}

    @field_validator("patterns")
    @classmethod
    def _sound_patterns(cls, patterns: dict[str, str]) -> dict[str, str]:
        for name, source in patterns.items():
            import regex

            if not TYPE_NAME.fullmatch(name.upper()):
                raise ValueError(f"'{name}': name a type with letters and underscores, such as MEMBER_ID")
            try:
                matches_nothing = regex.compile(source).fullmatch("")
            except regex.error as error:
                raise ValueError(f"{name} is not a valid regular expression: {error}") from None
            if matches_nothing:
                raise ValueError(f"{name} also matches an empty text; make it need at least one character")
        return {name.upper(): source for name, source in patterns.items()}
