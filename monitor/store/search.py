"""The search index: the words of turns' inputs and outputs, and the ids in their tool arguments and metadata.

Only the migrations define it: FTS5, which keeps no copy of the text, on SQLite, and a tsvector on PostgreSQL.
What is indexed is part of the stored format, since SQLite can only remove an entry when given the words that made it.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import product
from typing import Any

from sqlalchemy import BigInteger, Connection, Select, cast, column, literal, select, table, text
from sqlalchemy.dialects.postgresql import TSQUERY

from judges import Turn
from monitor.core.text.inflections import SHORTEST_STEM, stems_of
from monitor.store import state, turns
from monitor.store.sql import is_postgres
from monitor.store.traces import traces

WORD = re.compile(r"[^\W_]{1,40}")
NUMBER = re.compile(r"\d{3,40}")
INDEXED_CHARACTERS = 100_000
LONGEST_ID = 100
LETTERS_SWAPPED = 3
"""How many of a word's г and ґ are looked for in both spellings. Each doubles the terms."""
WITHOUT_IDS_UP_TO = "search.without_ids_up_to"
"""In `state`. Release 0.1.0 indexed only the input and output, and the turns up to this pk still have such entries."""


def words_of(text_: str) -> list[str]:
    """Return a text's distinct words and numbers, in the form in which they are indexed."""
    plain = re.sub("['’ʼ]", "", text_[:INDEXED_CHARACTERS].casefold().replace("ё", "е"))
    return list(dict.fromkeys(WORD.findall(plain)))


def _ids_in(value: Any) -> Iterator[str]:
    """Yield the short values that hold a number, such as `ORD-10452`, and such words of the longer ones."""
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _ids_in(item)
    elif NUMBER.search(spelled := str(value)):
        yield from [spelled] if len(spelled) <= LONGEST_ID else filter(NUMBER.search, spelled.split())


def _entry(turn: Turn, *, with_ids: bool) -> str:
    entry = " ".join(words_of(f"{turn.input} {turn.output or ''}"))
    if not with_ids:
        return entry
    ids = words_of(" ".join(_ids_in([turn.metadata, *(call.arguments for call in turn.tool_calls)])))
    entry = " ".join([entry, *ids])
    # With its number indexed alone too, `#W10452` is found by `10452`.
    return " ".join(dict.fromkeys([*entry.split(), *NUMBER.findall(entry)]))


def _rows(db: Connection, by_pk: Mapping[int, Turn]) -> list[dict[str, object]]:
    older = state.get(db, WITHOUT_IDS_UP_TO) or 0
    return [{"turn": pk, "words": _entry(turn, with_ids=pk > older)} for pk, turn in sorted(by_pk.items())]


def add(db: Connection, by_pk: Mapping[int, Turn]) -> None:
    """Index turns that have no entry."""
    on_postgres = """INSERT INTO search VALUES (:turn, array_to_tsvector(string_to_array(:words, ' ')))
        ON CONFLICT (turn) DO UPDATE SET words = excluded.words"""
    on_sqlite = "INSERT INTO search (rowid, words) VALUES (:turn, :words)"
    if by_pk:
        db.execute(text(on_postgres if is_postgres(db) else on_sqlite), _rows(db, by_pk))


def remove(db: Connection, by_pk: Mapping[int, Turn]) -> None:
    """Remove turns' entries. The turns must be just as they were added."""
    on_postgres = "DELETE FROM search WHERE turn = :turn"
    on_sqlite = "INSERT INTO search (search, rowid, words) VALUES ('delete', :turn, :words)"
    if by_pk:
        db.execute(text(on_postgres if is_postgres(db) else on_sqlite), _rows(db, by_pk))


def has_old_entries(db: Connection) -> bool:
    """Return whether some entries of release 0.1.0 still wait for `upgrade_entries`."""
    return bool(state.get(db, WITHOUT_IDS_UP_TO))


def upgrade_entries(db: Connection, limit: int) -> bool:
    """Add the ids to up to `limit` entries of release 0.1.0, newest first. Return whether more may be left."""
    pk = turns.turns.c.pk
    query = select(pk).join(traces).where(pk <= (state.get(db, WITHOUT_IDS_UP_TO) or 0), ~traces.c.expired)
    pks = db.scalars(query.order_by(pk.desc()).limit(limit)).all()
    by_pk = {pk: stored.turn for pk, stored in turns.load(db, pks).items()}
    remove(db, by_pk)
    state.put(db, WITHOUT_IDS_UP_TO, pks[-1] - 1 if len(pks) == limit else 0)
    add(db, by_pk)
    return len(pks) == limit


def _alternatives(word: str) -> list[tuple[str, bool]]:
    """Return the terms that may stand for a word, and whether each is a prefix. An id or a number matches whole."""
    if not word.isalpha() or len(word) < SHORTEST_STEM:
        return [(word, False)]
    stems = stems_of(word) | stems_of(word.replace("ґ", "г")) if "ґ" in word else stems_of(word)
    return [(term, True) for term in sorted({term for stem in stems for term in _spellings(stem)})]


def _spellings(stem: str) -> set[str]:
    """Return a stem with г and ґ in place of each other, since Ukrainians often type one for the other."""
    first, *rest = re.split("[гґ]", stem, maxsplit=LETTERS_SWAPPED)
    return {first + "".join(ends) for ends in product(*((f"г{piece}", f"ґ{piece}") for piece in rest))}


def matcher(query: str) -> Callable[[str], bool]:
    """Return a test of whether one word of a text is one of the query's, by the rules of `matching`."""
    terms = [term for word in words_of(query) for term in _alternatives(word)]
    whole = {term for term, is_prefix in terms if not is_prefix}
    prefixes = tuple(term for term, is_prefix in terms if is_prefix)

    def is_match(word: str) -> bool:
        return any(
            own.startswith(prefixes) or not whole.isdisjoint([own, *NUMBER.findall(own)]) for own in words_of(word)
        )

    return is_match


def matching(db: Connection, query: str) -> Select[Any]:
    """Select the pks of the turns that have all of the query's words, in any form. There must be a word."""
    words = list(map(_alternatives, words_of(query)))  # Letters and digits only, so none can be read as an operator.
    if is_postgres(db):
        index = table("search", column("turn", BigInteger), column("words"))
        each = (" | ".join(f"'{term}'{':*' * is_prefix}" for term, is_prefix in terms) for terms in words)
        wanted = " & ".join(f"({either})" for either in each)
        return select(index.c.turn).where(index.c.words.op("@@")(cast(literal(wanted), TSQUERY)))
    index = table("search", column("rowid", BigInteger), column("search"))
    each = (" OR ".join(f'"{term}"{"*" * is_prefix}' for term, is_prefix in terms) for terms in words)
    return select(index.c.rowid).where(index.c.search.match(" AND ".join(f"({either})" for either in each)))
