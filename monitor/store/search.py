"""The index of the words in turns' inputs and outputs."""

import re
from collections.abc import Mapping

from sqlalchemy import DDL, Connection, event, text

from judges import Turn
from monitor.store.sql import is_postgres, metadata

# Neither kind of index can be declared as a Table. SQLite's keeps no copy of the text.
CREATE = {
    "sqlite": ["CREATE VIRTUAL TABLE search USING fts5(words, content='', detail=none, columnsize=0)"],
    "postgresql": [
        "CREATE TABLE search (turn bigint PRIMARY KEY REFERENCES turns ON DELETE CASCADE, words tsvector NOT NULL)",
        "CREATE INDEX search_by_words ON search USING gin (words)",
    ],
}
for _dialect, _statements in CREATE.items():
    for _statement in _statements:
        event.listen(metadata, "after_create", DDL(_statement).execute_if(dialect=_dialect))  # type: ignore[no-untyped-call]

WORD = re.compile(r"[^\W_]{1,40}")
INDEXED_CHARACTERS = 100_000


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
