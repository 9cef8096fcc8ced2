"""Makes up people's names: inflected, transliterated, rare, foreign or misspelt."""

import re
from functools import cache
from random import Random

from wordfreq import get_frequency_dict, top_n_list

from monitor.privacy.names import features, lexicon
from monitor.training.names import grammar, russian_words, word_lists

SURNAME_ENDINGS = {
    "ru": "ов ев ин ский енко ук ян ко ович ых цев ников швили ман ец ак",
    "uk": "енко ук юк чук ський ко ич ишин ів ець ак ян ик ун ло ій ан ар ов",
}
TYPED_BY_MISTAKE = {"en": "aeioustrnlm", "ru": "аеиоунтрсл", "uk": "аеиіоунтрс"}


def misspelt(word: str, language: str, random: Random) -> str:
    """Return a word with one letter left out, doubled, replaced or swapped."""
    place = random.randrange(1, len(word))
    before, letter, after = word[:place], word[place], word[place + 1 :]
    other, swapped = random.choice(TYPED_BY_MISTAKE[language]), before[:-1] + letter + before[-1] + after
    return random.choice([before + after, before + letter * 2 + after, before + other + after, swapped])


@cache
def _well_known(bit: int, gender: str) -> list[str]:
    """Return the dictionary's given names or surnames that occur in Russian text, the commoner ones several times."""
    names, grammeme = [], "femn" if gender == "female" else "masc"
    for word, share in get_frequency_dict("ru", "large").items():
        if share < 1e-7:
            break
        entry = lexicon.load_lexicon().get(lexicon.fold(word))
        # A name that is mostly an everyday word would teach the classifier to take the word.
        if entry.lists & bit and (not entry.is_ordinary or entry.person > 3) and len(word) > 2:
            readings = russian_words.readings(word)
            if any(russian_words.list_bits(r) & bit and {"nomn", "sing", grammeme} in r.tag for r in readings):
                names += [word.title()] * (1 + (share > 1e-6) + 4 * (share > 1e-5))
    return names


@cache
def _in_ukrainian_news() -> list[str]:
    """Return the words of Ukrainian text that end like a surname, and whose stem is one."""
    found = []
    for word in top_n_list("uk", 150_000):
        if re.search("(?:ко|[уюая]к|ький|[оеє]в|[іи]н|ич|ян|ець|ман)$", word) and word.isalpha():
            _, entry, _, stem = features.listing_of(word)
            if stem.lists & lexicon.ANY_NAME and stem.person > 3 and not entry.lists & (lexicon.COMMON | lexicon.PLACE):
                found += [word.title()] * (1 + 3 * (entry.frequency >= 7))
    return found


@cache
def _in_the_news() -> list[str]:
    """Return words that Russian news uses like names, and that no dictionary has: mostly foreign surnames."""
    words = (word for word in get_frequency_dict("ru", "large") if not re.search("(?:[аыуею]|[оеы]м|ой|ого)$", word))
    entries = ((word, lexicon.load_lexicon().get(word)) for word in words)
    return [word.title() for word, entry in entries if entry.person >= 6 and not entry.lists and len(word) > 3]


class NameMaker:
    """Draws names as speakers of one language would write them."""

    def __init__(self, language: str, random: Random) -> None:
        self.language, self.random = language, random
        self.own, self.people = word_lists.own_words(), word_lists.people()
        self.popular = {
            "given": word_lists.census("dist.female.first")[:600] + word_lists.census("dist.male.first")[:600],
            "surname": word_lists.census("dist.all.last")[:3000],
        }
        self.rare_surnames = word_lists.census("dist.all.last")[20_000:]

    def person(self, kind: str, case: str = "nom") -> str:
        """Return a name of the kind that a phrase's slot asks for."""
        pick, chance = self.random.choice, self.random.random
        if kind == "news_name":
            return self._foreign(case)
        language = pick(["en", "ru", "uk"]) if chance() < 0.12 else self.language
        in_latin = language != "en" and (self.language == "en" or chance() < 0.04)
        gender = pick(["male", "female"])
        if kind == "name":
            kind = pick(["full"] * 5 + ["first"] * 4 + ["last"])
        pattern = {"first": "G", "last": "S", "patronymic": "P"}.get(kind) or pick(self._orders(language))

        def word(letter: re.Match[str]) -> str:
            part = {"G": "given", "S": "surname", "P": "patronymic"}[letter[1]]
            name = self.part(language, part, gender, "nom" if in_latin else case)
            return name[0] + "." if letter[2] else name

        name = re.sub(r"([GSP])(\.?)", word, pattern)
        return pick(grammar.transliterations(name, language)) if in_latin else name

    def _orders(self, language: str) -> list[str]:
        """G is a given name, S a surname and P a patronymic or middle name. A full stop makes it an initial."""
        if language == "en":
            particle = self.random.choice(["van", "de", "van der", "al", "da"])
            return ["G S"] * 16 + ["G P S", "G P. S", "G. S", f"G {particle} S", "G S S"]
        return ["G S"] * 10 + ["S G"] * 4 + ["S G P"] * 3 + ["G P"] * 2 + ["G P S", "S G.P.", "G. S", "G.P. S"]

    def _foreign(self, case: str) -> str:
        pick = self.random.choice
        given, surname = pick(_well_known(lexicon.GIVEN, "male")), pick(_in_the_news())
        if self.language == "uk":
            given = pick([grammar.in_ukrainian(given), *[pick(self.own["uk.foreign.given"])] * 2])
            surname = grammar.in_ukrainian(surname)
        words = pick([[given, surname], [given, surname], [surname]])
        return " ".join(pick(grammar.decline(word, self.language, "male")[case]) for word in words)

    def part(self, language: str, part: str, gender: str, case: str) -> str:
        """Return one given name, surname or patronymic."""
        pick, chance = self.random.choice, self.random.random
        if part == "given" and chance() < 0.06:
            name = pick(self.own[f"{language}.word_names.{gender}"])
            return name if language == "en" else pick(grammar.decline(name, language, gender)[case])
        if language == "en":
            part = "given" if part == "patronymic" else part
            rare = self.rare_surnames if part == "surname" else self.popular[part]
            lists = [*[self.popular[part]] * 3, self.people["en", part, "any"], self.own[f"en.{part}.any"], rare]
            name = pick(pick(lists))
        else:
            name = self._cyrillic(language, part, gender)
        if len(name) > 4 and chance() < 0.02:
            name = misspelt(name, language, self.random).title()
        if language != "en":
            is_curated = name in self.own.get(f"{language}.{part}.{'male' if part == 'surname' else gender}", ())
            name = pick(grammar.decline(name, language, gender, surname=part == "surname")[case])
            # The lists have rare names that spell everyday words, and would teach the classifier to take those.
            entry = features.listing_of(name).entry
            is_word = entry.lists & (lexicon.COMMON | lexicon.PLACE) and entry.person < 4
            if is_word and entry.frequency >= (11 if is_curated else 6):
                return self.part(language, part, gender, case)
        if part == "surname" and chance() < 0.03:
            name += "-" + self.part(language, part, gender, case)
        return name

    def _cyrillic(self, language: str, part: str, gender: str) -> str:
        pick, draw = self.random.choice, self.random.random()
        own = self.own.get(f"{language}.{part}.{'male' if part == 'surname' else gender}")
        if own and draw < (0.4 if part == "given" else 0.12):
            return pick(own)
        if part == "patronymic" or draw > 0.7:
            return pick(self.people[language, part, gender])
        if part == "given":
            name = pick(_well_known(lexicon.GIVEN, gender))
        elif language == "uk" and draw < 0.35:
            name = pick(_in_ukrainian_news())
            return re.sub("(?<=[оеєіи][вн])$|(?<=ьк)ий$", "а", name) if gender == "female" else name
        elif draw < 0.3:
            name = pick(_well_known(lexicon.SURNAME, "male"))
        elif draw < 0.55:
            name = pick(russian_words.natasha_names("last")).title()
        else:
            stem = pick(self.people[language, part, "male"])[: self.random.randint(3, 6)].rstrip("аеиоуыяюіїєьй")
            name = stem + pick(SURNAME_ENDINGS[language].split())
        if part == "surname" and gender == "female":
            name = re.sub("(?<=[оеи][вн])$", "а", name.replace("ский", "ская").replace("ський", "ська"))
        return grammar.in_ukrainian(name) if language == "uk" else name
