"""Makes labelled messages out of the templates in `phrases/`, and out of real sentences."""

import re
from random import Random

from wordfreq import top_n_list

from monitor.privacy.names import features, lexicon
from monitor.privacy.tokens import Span
from monitor.training.names import grammar, word_lists
from monitor.training.names.person_names import NameMaker, misspelt

CHOICE = re.compile(r"(?<!\\)\(((?:[^()\\]|\\.)*)\)")
SLOT = re.compile(r"\{(\w+)(?::(\w+))?\}")
PERSON_SLOTS = ("name", "first", "last", "full", "patronymic", "news_name")
OPEN, CLOSE = "\1", "\2"
# A name can stand wherever one of these does, in the case that is given.
PRONOUNS = {
    "en": {"nom": "he she him someone somebody"},
    "ru": {
        "nom": "он она кто-то мама",
        "acc": "его её ее тебя",
        "gen": "него неё нее",
        "dat": "ему ей",
        "ins": "ним ней",
    },
    "uk": {"nom": "він вона хтось мама", "acc": "його її тебе", "gen": "нього неї", "dat": "йому їй", "ins": "ним нею"},
}
# Endings by which a frequent word is taken for a verb in the past tense, or an adjective.
ENDINGS = {
    "verb": {"en": "ed$", "ru": "[аиея]л(?:а|ся|ась)?$", "uk": "[аиія](?:в|ла|вся|лася)$"},
    "adjective": {"en": "(?:ed|ing|ful|ous|ish|ble|ive)$", "ru": "(?:ый|ая|ое)$", "uk": "(?:ий|на|не)$"},
}


class MessageWriter:
    """Writes messages in one language. Each comes with the spans of its names."""

    def __init__(self, language: str, random: Random) -> None:
        self.language, self.random, self.names = language, random, NameMaker(language, random)
        lines = (word_lists.PHRASES / f"{language}.txt").read_text(encoding="utf-8").splitlines()
        phrases = [line.replace("\\n", "\n") for line in lines if not line.startswith("#")]
        self.with_names = [line for line in phrases if any(slot in PERSON_SLOTS for slot, _ in SLOT.findall(line))]
        self.without_names = [line for line in phrases if line not in self.with_names]
        self.own = dict(word_lists.own_words())
        given = {name.lower() for key, names in self.own.items() if ".given." in key for name in names}
        words = [word for word in top_n_list(language, 120_000) if word not in given and _is_no_name(word)]
        self.vocabulary = [word for word in words if len(word) > 3]
        self.own[f"{language}_short_word"] = [word for word in words[:1500] if 1 < len(word) <= 4]
        self.own |= {
            f"{language}_{kind}": [word for word in self.vocabulary[:15_000] if re.search(endings[language], word)]
            for kind, endings in ENDINGS.items()
        }
        self.pronouns = {word: case for case, words in PRONOUNS[language].items() for word in words.split()}

    def message(self, plain_sentences: list[str]) -> tuple[str, list[Span]]:
        """Return a message made of a template or more, and maybe some of the real sentences."""
        pick, chance = self.random.choice, self.random.random
        parts = [self.fill(pick(self.with_names if chance() < 0.5 else self.without_names))]
        if chance() < 0.2:
            # Words in no order teach how seldom each is a name, which the few real sentences cannot.
            parts.append(" ".join(self.slot(pick(["word", "word", "short_word"])) for _ in range(6)))
        while chance() < 0.4:
            other = pick(plain_sentences) if chance() < 0.6 else self.fill(pick(self.without_names + self.with_names))
            parts.insert(self.random.randrange(len(parts) + 1), other)
        if chance() < 0.6:
            parts = [part[:1].upper() + part[1:] for part in parts]
        text = pick([". ", ". ", ", ", ", ", "\n", "! ", " "]).join(parts) + pick(["", "", ".", ".", "?", "!", ")"])
        return self._styled(text.replace(",", "") if chance() < 0.15 else text)

    def with_name_for_pronoun(self, sentence: str) -> tuple[str, list[Span]] | None:
        """Return a real sentence with a name in place of a pronoun, or None if it has no pronoun."""
        if not (pronouns := [word for word in features.LETTERS.finditer(sentence) if word[0].lower() in self.pronouns]):
            return None
        word = self.random.choice(pronouns)
        name = self.slot(self.random.choice(["first", "first", "name", "last"]), self.pronouns[word[0].lower()])
        return self._styled(sentence[: word.start()] + name + sentence[word.end() :])

    def with_decoy(self, sentence: str) -> tuple[str, list[Span]]:
        """Return a real sentence in which one word is misspelt or capitalised, and so looks more like a name."""
        if words := [word for word in features.LETTERS.finditer(sentence) if len(word[0]) > 3]:
            word = self.random.choice(words)
            decoy = word[0].title() if self.random.random() < 0.25 else misspelt(word[0], self.language, self.random)
            if _is_no_name(decoy):
                sentence = sentence[: word.start()] + decoy + sentence[word.end() :]
        return self._styled(sentence)

    def _styled(self, text: str) -> tuple[str, list[Span]]:
        style = self.random.random()
        if style < 0.35:
            text = text.lower()
        elif style < 0.43:
            text = re.sub(f"{OPEN}.*?{CLOSE}", lambda name: name[0].lower(), text)
        elif style < 0.46:
            text = text.upper()
        return unmarked(re.sub("<(?i:phone_3fa9)>", "<PHONE_3fa9>", text))

    def fill(self, phrase: str) -> str:
        """Return one of the texts that a template stands for, with its names between OPEN and CLOSE."""
        while CHOICE.search(phrase):
            phrase = CHOICE.sub(lambda found: self.random.choice(re.split(r"(?<!\\)\|", found[1])), phrase)
        text = SLOT.sub(lambda slot: self.slot(slot[1], slot[2] or "nom"), phrase.replace("\\", ""))
        return re.sub(" +", " ", text).strip()

    def slot(self, kind: str, case: str = "nom") -> str:
        """Return a value for a slot. A slot's name with a capital gives a capitalised value."""
        pick, language = self.random.choice, self.language
        if kind in PERSON_SLOTS:
            return OPEN + self.names.person(kind, case) + CLOSE
        if kind[0].isupper():
            return self.slot(kind.lower(), case).title()
        match kind:
            case "brand" | "cyrillic_brand" | "product":
                return pick(self.own.get(f"{kind}s") or self.own[f"{language}_products"])
            case "city":
                city = pick(word_lists.places()[language])
                return city if language == "en" else grammar.decline_place(city, language)[case]
            case "country":
                return pick(word_lists.countries(language))
            case "street":
                return self.names.part(language, "surname", "male", "gen")
            case "name_like" | "surname_like":
                return self.names.part(language, "given" if kind == "name_like" else "surname", "female", "nom")
            case "number":
                return str(self.random.randrange(10 ** self.random.randint(2, 10)))
            case "code":
                return pick(["W123", "AB-4471", "4NQLHD", "SALE20", "E42"])
            case "hidden":
                return pick(["<PHONE_3fa9>", "<PHONE_3fa9>", "+380 67 123 4567", "ab@example.com", "12.03.1985"])
            case "word":
                return self.vocabulary[self.random.randrange(pick([300, 3000, len(self.vocabulary)]))]
            case "typo":
                return misspelt(self.vocabulary[self.random.randrange(pick([500, 3000]))], language, self.random)
            case "odd":
                first, second = (self.vocabulary[self.random.randrange(4000)] for _ in range(2))
                return (first[:5] + second[-4:]).title()
        return pick(self.own.get(f"{language}_{kind}") or self.own[kind])


def _is_no_name(word: str) -> bool:
    if not word.isalpha():
        return False
    _, entry, _, stem_entry = features.listing_of(word)
    if entry.is_ordinary:
        return entry.person < 4 and not (entry.lists & lexicon.GIVEN and entry.capitals > 1)
    return not (entry.lists | stem_entry.lists) & (lexicon.ANY_NAME | lexicon.PROPER) and not (
        entry.capitals or entry.person > 3
    )


def unmarked(text: str) -> tuple[str, list[Span]]:
    """Return a text without its OPEN and CLOSE marks, and the spans that they enclosed."""
    plain, spans = "", []
    for number, piece in enumerate(re.split(f"[{OPEN}{CLOSE}]", text)):
        if number % 2:
            spans.append((len(plain), len(plain) + len(piece)))
        plain += piece
    return plain, spans
