"""Which of English, Russian and Ukrainian a text is in."""

import re

CYRILLIC_WORD = re.compile(r"[а-яёіїєґ]+")
LATIN_WORD = re.compile(r"\b[a-z]{2,}\b")
NOT_PROSE = re.compile(r"<[A-Z_]+_[0-9a-f]+>|https?://\S+")
ENGLISH = re.compile(
    r"\b(?:the|an?|i|you|your|we|my|me|it|this|that|is|are|was|be|do|does|did|have|has|can|will|not|no|to|of|in|on"
    r"|for|with|and|or|what|where|when|why|how|who|please|thanks?|hello|hi|yes|sorry)\b"
)
UKRAINIAN = re.compile(
    r"[іїєґ]|[бпвмфр]['’ʼ][яю]|ння|ття\b|[сцз]ьк[аиоу]|ться\b(?<![аеия]ться)|(?:[ауюя]ти|ити|[аеи]мо)(?:с[ья])?\b"
    r"|\b(?:що|щоб|якщо|як\w*|де|чи|це|цей|цього|та|або|але|з|й|ще|вже|коли|чому|мене|тебе|дякую|будь|ласка|треба"
    r"|можна|може|можу|буде|було|дуже|зараз|ми|ви|ти|додат\w+|рахун\w+)\b"
)
RUSSIAN = re.compile(
    r"[ыэъё]|(?:[нт]и[еяию]|ци[яию]|ая|ое|ую|ие|ии|[еи]тся|ются|[аея]ет|[аея]ете)\b"
    r"|\b(?:что|чтобы|если|как\w*|где|когда|почему|или|ли|и|с|из|от|к|но|мне|меня|мой|есть|еще|уже|нет|его|он|она"
    r"|спасибо|пожалуйста|здравствуйте|привет|можно|нужн\w+|могу|может|будет|очень|сейчас|сколько|заказ\w*)\b"
)
SAMPLE = 600


def language_of(text: str) -> str | None:
    """Return `en`, `ru` or `uk` for the main language of `text`, or None for a text without words.

    Any Latin-script text counts as `en`. Product names are often Latin, so beside Cyrillic it takes
    twice the words, and a common English one among them.
    """
    text = _prose(text)
    cyrillic, latin = len(CYRILLIC_WORD.findall(text)), len(LATIN_WORD.findall(text))
    if not cyrillic or (2 * cyrillic < latin and ENGLISH.search(text)):
        return "en" if latin else None
    return "uk" if _ukrainian_lead(text) > 0 else "ru"


def clear_language_of(text: str) -> set[str]:
    """Return the languages that `text` may be in: none if it is too short, and both Cyrillic ones if it fits both."""
    language, text = language_of(text), _prose(text)
    if language in ("ru", "uk"):
        return {language} if _ukrainian_lead(text) else {"ru", "uk"}
    if len(CYRILLIC_WORD.findall(text)) > 1:
        return {"en", "ru", "uk"}  # As when a user pastes an error message.
    # Latin words alone may be a product's name in any language.
    return {"en"} if len(LATIN_WORD.findall(text)) > 2 and ENGLISH.search(text) else set()


def _prose(text: str) -> str:
    return NOT_PROSE.sub(" ", text[:SAMPLE]).lower()


def _ukrainian_lead(text: str) -> int:
    return len(UKRAINIAN.findall(text)) - len(RUSSIAN.findall(text))
