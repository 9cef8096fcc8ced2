"""The index of the words in turns' inputs and outputs.

Only the migrations define it: FTS5, which keeps no copy of the text, on SQLite, and a tsvector on PostgreSQL.
"""

import re
from collections.abc import Mapping
from typing import Any

from sqlalchemy import BigInteger, Connection, Select, cast, column, literal, select, table, text
from sqlalchemy.dialects.postgresql import TSQUERY
from Stemmer import Stemmer

from judges import Turn
from monitor.store.sql import is_postgres

WORD = re.compile(r"[^\W_]{1,40}")
INDEXED_CHARACTERS = 100_000
SHORTEST_PREFIX = 3
# Snowball has no Ukrainian. These are the endings that its Russian stemmer leaves on.
UKRAINIAN_ENDING = re.compile(r"(?:ові|еві|ів|їв|ій|ої|ою|єю|ого|ому|ими|ють|ти|ує|[іїє])$")


def words_of(text_: str) -> list[str]:
    """Part of the stored format: SQLite can only remove an entry when given the very words that made it."""
    plain = re.sub("['’ʼ]", "", text_[:INDEXED_CHARACTERS].casefold().replace("ё", "е"))
    return list(dict.fromkeys(WORD.findall(plain)))


def _rows(turns: Mapping[int, Turn]) -> list[dict[str, object]]:
    return [{"turn": pk, "words": " ".join(words_of(f"{t.input} {t.output or ''}"))} for pk, t in sorted(turns.items())]


def add(db: Connection, turns: Mapping[int, Turn]) -> None:
    on_postgres = "INSERT INTO search VALUES (:turn, array_to_tsvector(string_to_array(:words, ' ')))"
    on_sqlite = "INSERT INTO search (rowid, words) VALUES (:turn, :words)"
    if turns:
        db.execute(text(on_postgres if is_postgres(db) else on_sqlite), _rows(turns))


def remove(db: Connection, turns: Mapping[int, Turn]) -> None:
    """`turns` must be just as they were added."""
    on_postgres = "DELETE FROM search WHERE turn = :turn"
    on_sqlite = "INSERT INTO search (search, rowid, words) VALUES ('delete', :turn, :words)"
    if turns:
        db.execute(text(on_postgres if is_postgres(db) else on_sqlite), _rows(turns))


def _stem(word: str) -> str:
    """The beginning that the word's other forms share."""
    if not word.isalpha():
        return word
    stem = Stemmer("english" if word.isascii() else "russian").stemWord(word)
    while not word.startswith(stem):  # "delivery" gives "deliveri".
        stem = stem[:-1]
    stems = (stem, UKRAINIAN_ENDING.sub("", word))
    return min((stem for stem in stems if len(stem) >= SHORTEST_PREFIX), key=len, default=word)


def terms_of(query: str) -> list[tuple[str, bool]]:
    """What to look for, and whether each is a prefix."""
    return [(_stem(word), len(word) >= SHORTEST_PREFIX) for word in words_of(query)]


def matching(db: Connection, query: str) -> Select[Any]:
    """Selects the pks of the turns that have all of the query's words, in any form. There must be a word."""
    terms = terms_of(query)  # Letters and digits only, so none can be read as an operator.
    if is_postgres(db):
        index = table("search", column("turn", BigInteger), column("words"))
        wanted = " & ".join(f"'{term}'{':*' * is_prefix}" for term, is_prefix in terms)
        return select(index.c.turn).where(index.c.words.op("@@")(cast(literal(wanted), TSQUERY)))
    index = table("search", column("rowid", BigInteger), column("search"))
    wanted = " ".join(f'"{term}"{"*" * is_prefix}' for term, is_prefix in terms)
    return select(index.c.rowid).where(index.c.search.match(wanted))
