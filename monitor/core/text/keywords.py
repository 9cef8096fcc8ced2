"""Reduces a message to the words that say what is wanted: no greeting, name, order number or letter case."""

import re
import unicodedata
from functools import cache, lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

Words = tuple[str, ...]


def words_in(text: str) -> frozenset[str]:
    return frozenset(text.split())


GREETINGS = words_in(
    "hi hello hey heya hiya howdy yo greetings dear привет здравствуйте здравствуй приветствую привіт вітаю"
)
FILLERS = GREETINGS | words_in(
    "please pls plz kindly thanks thank thx cheers regards sincerely asap urgent urgently sir madam um uh hmm a an the "
    "i я пожалуйста плиз спасибо благодарю подскажите скажите срочно дякую підкажіть скажіть терміново"
)
OFTEN_MISTYPED = ("please", "hello", "пожалуйста")
WORDS_LIKE_FILLERS = words_in("bello cello hell hella hells lease pleas pleased pleases")
"""The everyday words within one slip of those. Listing them spares a server `commonness`, which takes 30 MB."""
COURTESIES = re.compile(
    r"\b(?:good (?:morning|afternoon|evening|day)|(?:hi|hello|hey|dear) (?:there|team|support|all|guys|folks|bot)"
    r"|(?:many )?thank(?:s| you)(?: (?:so|very) much| a lot| in advance)?|(?:best|kind) regards|excuse me"
    r"|(?:i have a |just a )?quick question|sorry to bother you|i'?ll ask again|добр\w+ (?:день|дня|вечер|вечір"
    r"|вечора|утро|ранок|ранку)|будь[ -]ласка|заранее спасибо|(?:еще|ще) раз(?=:))\b",
    re.IGNORECASE,
)
# A clause of only these, around a name or a number, says who is asking and not what for.
INTRODUCING = words_in(
    "my name names is i am im this its it from speaking меня зовут это я мене звати звуть це мое моє имя імя"
)
IDENTIFYING = INTRODUCING | words_in(
    "and order number no id user account email mail e phone ref reference re ticket booking reservation for about "
    "regarding заказ заказа номер мой телефон почта замовлення мій пошта и і"
)
NAMING = re.compile(r"^(?:my name is|меня зовут|мене зва?[ут]\w+) ")
NUMBERED = ("order", "ticket", "invoice", "booking", "number", "заказ", "замовлення", "номер")
HIDDEN = "\0"
PERSONAL = re.compile(r"<[A-Z][A-Z_]*_[0-9a-f]{4,}>|(?<![\w.+-])[\w.+-]++@[\w-]++\.[\w.-]*\w|[#№$€£₴₽] ?\d[\d.,]*+")
CLAUSE_END = re.compile(r"[.!?,;:](?!\w)|[()\n—–]| - ")
TOKEN = re.compile(r"\0|(?:[A-Za-z]{1,4}-(?=\d{3}))?\w+(?:(?<=\d)[-./:]\w+)*(?:\+\+|#)?")
DIGIT = re.compile(r"\d")
FUNCTION_WORD = 5.8
"""The commonness above which a word says little about the subject."""
SPELLINGS = str.maketrans({"ё": "е", "Ё": "Е", "'": None, "’": None, "ʼ": None, "`": None, HIDDEN: None})


@cache
def commonness() -> dict[str, float]:
    """The everyday words of English, Russian and Ukrainian, each with log10 of its uses per billion."""
    from wordfreq import get_frequency_list

    found: dict[str, float] = {}
    for language in ("en", "ru", "uk"):
        for centibels, words in enumerate(get_frequency_list(language, "small")):
            for word in words:
                word = word.translate(SPELLINGS)
                found[word] = max(found.get(word, 0), 9 - centibels / 100)
    return found


@lru_cache(maxsize=4096)
def gist(text: str) -> Words:
    """Return the words that say what a message asks for.

    It is empty if it only greets, thanks or introduces someone.
    """
    text = unicodedata.normalize("NFKC", text).translate(SPELLINGS)
    text = COURTESIES.sub(" hi ", PERSONAL.sub(HIDDEN, text))
    words = [word for clause in CLAUSE_END.split(text) for word in _clause_gist(TOKEN.findall(clause))]
    if not words and "?" in text:
        # A question introduces nobody, even if its one telling word was mistyped and taken for a name.
        question = CLAUSE_END.split(text.partition("?")[0])[-1]
        words = _telling(list(map(str.casefold, TOKEN.findall(question))))
    return tuple(words)


def _telling(folded: list[str]) -> list[str]:
    return [
        word
        for at, word in enumerate(folded)
        if not (_is_filler(word) if word.isalpha() else _is_reference(word, folded[at - 1] if at else ""))
    ]


def _clause_gist(tokens: list[str]) -> list[str]:
    folded = list(map(str.casefold, tokens))
    words = _telling(folded)
    if len(words) < len(folded) and words == ["here"]:
        return []
    rest = [word for word in words if word not in IDENTIFYING]
    if not rest:
        return [] if not all(map(str.isalpha, folded)) else words
    if len(rest) > 2 or len(folded) == len(rest) or not INTRODUCING.issuperset(set(words) - set(rest)):
        return words
    # A name that the scrubber missed, or that somebody typed into a case.
    capitalised = {word for word, token in zip(folded[1:], tokens[1:], strict=True) if token.istitle()}
    introduced = len(words) > len(rest) or folded[0] in GREETINGS
    return [] if (introduced and capitalised.issuperset(rest)) or NAMING.search(" ".join(words)) else words


def _is_reference(word: str, before: str) -> bool:
    """Return whether a word identifies one customer's order or item, given the word before it.

    `W123` and `order 17` do. `error 403` and `iPhone 15` do not, since they describe the problem.
    """
    if word == HIDDEN:
        return True
    digits = len(DIGIT.findall(word))
    if digits > 3 or (digits and not word.isdigit() and (digits == 3 or len(word) > 5)):
        return True
    return digits > 0 and any(OSA.distance(before, noun, score_cutoff=1) <= 1 for noun in NUMBERED)


@lru_cache(maxsize=100_000)
def _is_filler(word: str) -> bool:
    if word in FILLERS:
        return True
    if len(word) < 4 or word in WORDS_LIKE_FILLERS:
        return False
    return process.extractOne(word, OFTEN_MISTYPED, scorer=OSA.distance, score_cutoff=1) is not None
