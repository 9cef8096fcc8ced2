"""Which of English, Russian and Ukrainian a text is in."""

import re

CYRILLIC_WORD = re.compile(r"[а-яёіїєґ]+")
LATIN_WORD = re.compile(r"\b[a-z]{2,}\b")
NOT_PROSE = re.compile(r"<[A-Z_]+_[0-9a-f]+>|https?://\S+")
UKRAINIAN = re.compile(r"[іїєґ]|\b(?:що|як|де|чи|це|та|мене|дякую|будь)\b|ння\b|[ауюи]ти\b")
RUSSIAN = re.compile(r"[ыэъё]|\b(?:что|как|где|или|и|мне|меня|спасибо|пожалуйста|нет|заказ\w*)\b|ние\b|[аеия]ть\b")
SAMPLE = 600


def language_of(text: str) -> str | None:
    """Return `en`, `ru` or `uk` for the main language, or None for a text without words.

    Any Latin-script text counts as `en`. Cyrillic words count double, since product names are often Latin.
    """
    text = NOT_PROSE.sub(" ", text[:SAMPLE]).lower()
    cyrillic, latin = len(CYRILLIC_WORD.findall(text)), len(LATIN_WORD.findall(text))
    if not cyrillic or 2 * cyrillic < latin:
        return "en" if latin else None
    return "uk" if len(UKRAINIAN.findall(text)) > len(RUSSIAN.findall(text)) else "ru"
