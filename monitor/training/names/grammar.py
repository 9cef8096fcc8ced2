"""Declines and transliterates Russian and Ukrainian names, closely enough to make training text."""

import re

CASES = ("nom", "gen", "dat", "acc", "ins", "voc")

# An ending, and what replaces it in the genitive, dative, accusative, instrumental and vocative. `=` keeps it.
RULES = {
    ("ru", "female"): [
        ("(?<=[оеё]в)а$|(?<=[иы]н)а(?=!)", "ой ой у ой ="),
        ("ая$", "ой ой ую ой ="),
        ("ия$", "ии ии ию ией ="),
        ("я$", "и е ю ей ="),
        ("(?<=[жчшщ])а$", "и е у ей ="),
        ("(?<=[гкх])а$", "и е у ой ="),
        ("а$", "ы е у ой ="),
        ("овь$", "ови ови = овью ="),
    ],
    ("ru", "male"): [
        ("(?<=[оеё]в)(?=!)|(?<=[иы]н)(?=!)", "а у а ым ="),
        ("(?<=[сц]к)(ий|ой)$", "ого ому ого им ="),
        ("ый$", "ого ому ого ым ="),
        ("[йь]$", "я ю я ем ="),
        ("я$", "и е ю ей ="),
        ("(?<=[гкхжчшщ])а$", "и е у ей ="),
        ("а$", "ы е у ой ="),
        ("(?<=[жчшщц])$", "а у а ем ="),
        ("(?<=[бвгдзклмнпрстфх])$", "а у а ом ="),
    ],
    ("uk", "female"): [
        ("(?<=[оеє]в)а(?=!)|(?<=[іи]н)а(?=!)|(?<=ьк)а(?=!)", "ої ій у ою ="),
        ("(?<=[іеоа])я$", "ї ї ю єю є"),
        ("я$", "і і ю ею ю"),
        ("га$", "ги зі гу гою го"),
        ("ка$", "ки ці ку кою ко"),
        ("(?<=[жчшщ])а$", "і і у ею о"),
        ("а$", "и і у ою о"),
    ],
    ("uk", "male"): [
        ("ий$", "ого ому ого им ="),
        ("й$", "я ю|єві я єм ю"),
        ("ець$", "ця цю ця цем цю"),
        ("ь$", "я ю|еві я ем ю"),
        ("(?<=к)о$", "а у|ові а ом у"),
        ("о$", "а у|ові а ом е"),
        ("я$", "і і ю ею ю"),
        ("а$", "и і у ою о"),
        ("(?<=гор)$", "я ю|еві я ем ю"),
        ("(?<=[жчшщ])$", "а у а ем у"),
        ("(?<=[гкх])$", "а у|ові а ом у"),
        ("(?<=[бвдзлмнпрстф])$", "а у|ові а ом е"),
    ],
}
# Rules marked with ! are for surnames only, which are given that mark while they are matched.
COMPILED = {
    key: [(re.compile(ending.replace("$", "(?=!?$)")), ["=", *forms.split()]) for ending, forms in rules]
    for key, rules in RULES.items()
}

UKRAINIAN_SPELLING = [
    ("(?<=[сц])к(?=ий$|ая$|ой$)", "ьк"),
    ("ая$", "а"),
    ("(?<=[аеиоуя])е", "є"),
    ("^Е", "Є"),
    ("^И", "І"),
    ("(?<=[аеоу])и", "ї"),
    ("(?<![джзрстцчш])и(?!й$|ч$|к$)|и(?=[аеоуяєю])", "і"),
    ("ы", "и"),
    ("э", "е"),
    ("Э", "Е"),
    ("ец$", "ець"),
    ("ъ", "'"),
]

LETTERS = "абвгдеёжзийклмнопрстуфхцчшщъыьэюяіїєґ'’"
SCHEMES = {
    "ru": [
        "a b v g d e e zh z i y k l m n o p r s t u f kh ts ch sh shch - y - e yu ya i i e g - -",
        "a b v g d e yo zh z i i k l m n o p r s t u f h c ch sh sch - y - e iu ia i i e g - -",
        "a b v g d e e zh z i j k l m n o p r s t u f h ts ch sh sh - i - e ju ja i i e g - -",
    ],
    "uk": [
        "a b v h d e e zh z y i k l m n o p r s t u f kh ts ch sh shch - y - e iu ia i i ie g - -",
        "a b v h d e e zh z y y k l m n o p r s t u f kh ts ch sh shch - y - e yu ya i yi ye g - -",
        "a b v g d e e zh z i y k l m n o p r s t u f h c ch sh sch - y - e yu ya i i e g - -",
    ],
}


def _table(scheme: str) -> dict[int, str]:
    lower = dict(zip(LETTERS, (latin.strip("-") for latin in scheme.split()), strict=True))
    return str.maketrans({letter.upper(): latin.title() for letter, latin in lower.items()} | lower)


TABLES = {language: [_table(scheme) for scheme in schemes] for language, schemes in SCHEMES.items()}


def decline(name: str, language: str, gender: str, *, surname: bool = False) -> dict[str, list[str]]:
    """Return a name's forms in each case."""
    for ending, endings in COMPILED[language, gender]:
        if found := ending.search(name + "!" * surname):
            stem = name[: found.start()]
            forms = ([name if end == "=" else stem + end for end in ends.split("|")] for ends in endings)
            return dict(zip(CASES, forms, strict=True))
    return {case: [name] for case in CASES}


def decline_place(name: str, language: str) -> dict[str, str]:
    """Return a town's name in each case, with the locative as `loc`."""
    stem = re.sub("ів$", "ов", re.sub("їв$", "єв", name))
    forms = {case: own[0] for case, own in decline(stem, language, "female" if name[-1] in "ая" else "male").items()}
    if name[-1] in "оеиыіу":
        return dict.fromkeys([*CASES, "loc"], name)
    locative = forms["dat"] if name[-1] in "ая" else stem.rstrip("ьй") + ("і" if language == "uk" else "е")
    return forms | {"nom": name, "loc": locative}


def in_ukrainian(name: str) -> str:
    """Respell a Russian name, or a foreign one in Russian spelling, as Ukrainian would roughly have it."""
    for russian, ukrainian in UKRAINIAN_SPELLING:
        name = re.sub(russian, ukrainian, name)
    return name


def transliterations(text: str, language: str) -> list[str]:
    """Return a text in Latin letters, in each of the language's usual schemes."""
    return [text.translate(table) for table in TABLES[language]]
