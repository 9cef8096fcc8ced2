"""Texts that make patterns backtrack, by their length."""


def repeated(unit):
    return lambda size: unit * (size // len(unit))


UNITS = [
    "a.",
    "a@",
    "1",
    "1 ",
    "1-",
    "A",
    " ",
    '"',
    '{"a":',
    "\\",
    "\\u0410",
    "%41",
    "password ",
    "ул. ",
    "Anna ",
    "::",
    "Rue Ab 1, ",
    "at Xyzzy 12 Apt. ",
    "e\u0301",
    "中a",
    "mei_brown_",
]
ADVERSARIAL = {repr(unit): repeated(unit) for unit in UNITS}
ADVERSARIAL["addresses"] = lambda size: " ".join(f"user{n}@example.com" for n in range(size // 22))
ADVERSARIAL["phones"] = lambda size: ", ".join(f"+38050{n:07}" for n in range(size // 15))
