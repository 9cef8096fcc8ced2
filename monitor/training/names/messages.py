"""Makes labelled chat messages out of `phrases/`, with names that are inflected, transliterated, rare or misspelt."""

import re

from wordfreq import top_n_list

from monitor.training.names import grammar, word_lists

CHOICE = re.compile(r"(?<!\\)\(((?:[^()\\]|\\.)*)\)")
SLOT = re.compile(r"\{(\w+)(?::(\w+))?\}")
PERSON_SLOTS = ("name", "first", "last", "full", "patronymic")
OPEN, CLOSE = "\1", "\2"
SURNAME_ENDINGS = {
    "ru": [
        "ов",
        "ев",
        "ин",
        "ский",
        "енко",
        "ук",
        "ян",
        "ко",
        "ович",
        "ых",
        "цев",
        "ников",
        "швили",
        "ман",
        "ец",
        "ак",
    ],
    "uk": [
        "енко",
        "ук",
        "юк",
        "чук",
        "ський",
        "ко",
        "ич",
        "ишин",
        "ів",
        "ець",
        "ак",
        "ян",
        "ик",
        "ун",
        "ло",
        "ій",
        "ан",
        "ар",
        "ов",
    ],
}


class Writer:
    def __init__(self, language, random):
        self.language, self.random = language, random
        lines = (word_lists.PHRASES / f"{language}.txt").read_text().splitlines()
        phrases = [line.replace("\\n", "\n") for line in lines if not line.startswith("#")]
        self.with_names = [line for line in phrases if any(slot in PERSON_SLOTS for slot, _ in SLOT.findall(line))]
        self.without_names = [line for line in phrases if line not in self.with_names]
        self.vocabulary = [word for word in top_n_list(language, 30_000) if word.isalpha() and len(word) > 3]
        self.own, self.people = word_lists.own_words(), word_lists.people()
        self.popular = {
            "given": word_lists.census("dist.female.first")[:600] + word_lists.census("dist.male.first")[:600],
            "surname": word_lists.census("dist.all.last")[:3000],
        }
        self.rare_surnames = word_lists.census("dist.all.last")[20_000:]

    def message(self, plain_sentences):
        """A text and the spans of its names."""
        pick, chance = self.random.choice, self.random.random
        parts = [self.fill(pick(self.with_names if chance() < 0.55 else self.without_names))]
        while chance() < 0.4:
            other = pick(plain_sentences) if chance() < 0.6 else self.fill(pick(self.without_names + self.with_names))
            parts.insert(self.random.randrange(len(parts) + 1), other)
        if chance() < 0.6:
            parts = [part[:1].upper() + part[1:] for part in parts]
        text = pick([". ", ". ", ", ", ", ", "\n", "! ", " "]).join(parts) + pick(["", "", ".", ".", "?", "!", ")"])
        if chance() < 0.15:
            text = text.replace(",", "")
        style = chance()
        if style < 0.35:
            text = text.lower()
        elif style < 0.45:
            text = re.sub(f"{OPEN}.*?{CLOSE}", lambda name: name[0].lower(), text)
        elif style < 0.48:
            text = text.upper()
        return unmarked(re.sub("<(?i:phone_3fa9)>", "<PHONE_3fa9>", text))

    def fill(self, phrase):
        while CHOICE.search(phrase):
            phrase = CHOICE.sub(lambda found: self.random.choice(found[1].split("|")), phrase)
        text = SLOT.sub(lambda slot: self.slot(slot[1], slot[2] or "nom"), phrase.replace("\\", ""))
        return re.sub(" +", " ", text).strip()

    def slot(self, kind, case):
        pick = self.random.choice
        if kind in PERSON_SLOTS:
            return OPEN + self.person(kind, case) + CLOSE
        match kind:
            case "brand" | "cyrillic_brand" | "product":
                return pick(self.own.get(f"{kind}s") or self.own[f"{self.language}_products"])
            case "city":
                return pick(word_lists.places()[self.language])
            case "country":
                return pick(word_lists.countries(self.language))
            case "street":
                return self.part(self.language, "surname", "male", "gen")
            case "Thing":
                return pick(self.own[f"{self.language}_thing"]).title()
            case "number":
                return str(self.random.randrange(10 ** self.random.randint(2, 10)))
            case "code":
                return pick(["W123", "AB-4471", "4NQLHD", "SALE20", "E42"])
            case "hidden":
                return pick(["<PHONE_3fa9>", "<PHONE_3fa9>", "+380 67 123 4567", "ab@example.com", "12.03.1985"])
            case "typo":
                return self.misspelt(pick(self.vocabulary[: pick([500, 3000])]))
            case "odd":
                return (pick(self.vocabulary[:4000])[:5] + pick(self.vocabulary[:4000])[-4:]).title()
        return pick(self.own[f"{self.language}_{kind}"])

    def misspelt(self, word):
        place = self.random.randrange(1, len(word))
        before, letter, after = word[:place], word[place], word[place + 1 :]
        other = self.random.choice(self.random.choice(self.vocabulary[:300]))
        swapped = before[:-1] + letter + before[-1] + after
        return self.random.choice([before + after, before + letter * 2 + after, before + other + after, swapped])

    def person(self, kind, case="nom"):
        pick, chance = self.random.choice, self.random.random
        language = self.language
        if chance() < 0.14:
            language = pick(["en", "ru", "uk"])
        in_latin = language != "en" and (self.language == "en" or chance() < 0.04)
        gender = pick(["male", "female"])
        given, surname, patronymic = (
            self.part(language, part, gender, "nom" if in_latin else case)
            for part in ("given", "surname", "patronymic")
        )
        full = [f"{given} {surname}"] * 8
        if language == "en":
            full += [f"{given} {patronymic} {surname}", f"{given} {patronymic[0]}. {surname}", f"{given[0]}. {surname}"]
            full += [f"{given} {surname}"] * 8 + [f"{given} {pick(['van', 'de', 'van der', 'al', 'da'])} {surname}"]
        else:
            full += [f"{surname} {given}"] * 4 + [f"{surname} {given} {patronymic}"] * 3
            full += [f"{given} {patronymic} {surname}", f"{given} {patronymic}", f"{given} {patronymic}"]
            full += [f"{surname} {given[0]}.{patronymic[0]}.", f"{given[0]}. {surname}"]
        if kind == "name":
            kind = pick(["full"] * 5 + ["first"] * 4 + ["last"])
        name = {"first": given, "last": surname, "patronymic": patronymic, "full": pick(full)}[kind]
        return pick(grammar.transliterations(name, language)) if in_latin else name

    def part(self, language, part, gender, case):
        pick, chance = self.random.choice, self.random.random
        if language == "en":
            part = "given" if part == "patronymic" else part
            rare = self.rare_surnames if part == "surname" else self.popular[part]
            name = pick(
                pick([self.popular[part]] * 3 + [self.people["en", part, "any"], self.own[f"en.{part}.any"], rare])
            )
        elif part == "surname" and chance() < 0.45:
            stem = pick(self.people[language, part, "male"])[: self.random.randint(3, 6)].rstrip("аеиоуыяюіїєьй")
            name = stem + pick(SURNAME_ENDINGS[language])
            if gender == "female":
                name = re.sub("(?<=[оеи][вн])$", "а", name.replace("ский", "ская").replace("ський", "ська"))
        else:
            own = self.own.get(f"{language}.{part}.{'male' if part == 'surname' else gender}")
            name = pick(own if own and chance() < 0.3 else self.people[language, part, gender])
        if len(name) > 4 and chance() < 0.03:
            name = self.misspelt(name).title()
        if language != "en":
            name = pick(grammar.decline(name, language, gender, surname=part == "surname")[case])
        if part == "surname" and chance() < 0.03:
            name += "-" + self.part(language, part, gender, case)
        return name


def unmarked(text):
    plain, spans = "", []
    for number, piece in enumerate(re.split(f"[{OPEN}{CLOSE}]", text)):
        if number % 2:
            spans.append((len(plain), len(plain) + len(piece)))
        plain += piece
    return plain, spans
