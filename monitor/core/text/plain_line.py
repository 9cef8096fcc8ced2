"""Cleans a name or a title that a model wrote."""

import re

LONGEST_READ = 2000
LINK_OR_TAG = re.compile(r"\b[a-z][a-z0-9+]{0,20}://\S+|\bwww\.\S+|<[^<>\s]*>", re.IGNORECASE)


def plain_line(text: str) -> str:
    """Return the text on one line, without links, tags, placeholders or control characters."""
    printable = "".join(character if character.isprintable() else " " for character in text[:LONGEST_READ])
    return " ".join(LINK_OR_TAG.sub("", printable).split())
