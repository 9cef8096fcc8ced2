"""Compact storage for JSON values whose strings repeat, as history does in every model call.

A long string is stored once in its *scope*, a session or a lone trace, and values refer to it by number.
No row serves two scopes, so deleting a scope erases its text.
"""

import re
from collections.abc import Collection, Sequence
from hashlib import blake2b
from typing import Any

import orjson
from sqlalchemy import BigInteger, Column, Connection, LargeBinary, Table, bindparam, delete, select

from monitor.store.compression import compress as compress
from monitor.store.compression import decompress as decompress
from monitor.store.sql import Serial, among, insert_rows, metadata, new_pks, pairs_among

texts = Table("texts", metadata, Column("pk", Serial, primary_key=True), Column("body", LargeBinary, nullable=False))

# Two receivers may store one string at the same moment. That wastes a row, and spares them a lock.
text_keys = Table(
    "text_keys",
    metadata,
    Column("scope", BigInteger, primary_key=True),
    Column("digest", BigInteger, primary_key=True),
    Column("text", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)

# A shorter string costs less in place than as a row and a reference.
SHARED_FROM = 32
# Intake removes NUL from every string, so no value can pass for a reference.
MARK = "\0"
REFERENCE = re.compile(rb'\{"\\u0000":(\d+)\}')
Reference = dict[str, int]


def scope_of(*names: str) -> int:
    return _digest(orjson.dumps(names))


def _digest(data: bytes) -> int:
    return int.from_bytes(blake2b(data, digest_size=8).digest(), signed=True)


def pack(db: Connection, values: Sequence[tuple[int, Any]]) -> list[bytes]:
    """Store the long strings of (scope, value) pairs, and return the bytes that `unpack` reads each value from."""
    by_scope: dict[int, dict[str, Reference]] = {scope: {} for scope, _ in values}
    referring = [_refer([value], by_scope[scope])[0] for scope, value in values]
    strings = [
        ((scope, _digest(spelled := orjson.dumps(text))), spelled, reference)
        for scope, references in by_scope.items()
        for text, reference in references.items()
    ]
    stored = select(text_keys).where(pairs_among(db, text_keys.c.scope, text_keys.c.digest, [s[0] for s in strings]))
    known = {(scope, digest): pk for scope, digest, pk in db.execute(stored).all()}
    new = [string for string in strings if string[0] not in known]
    for key, _, reference in strings:
        reference[MARK] = known.get(key, 0)
    for pk, (_, _, reference) in zip(new_pks(db, texts, len(new)), new, strict=True):
        reference[MARK] = pk
    insert_rows(db, texts, [(reference[MARK], compress(spelled)) for _, spelled, reference in new])
    insert_rows(db, text_keys, [(*key, reference[MARK]) for key, _, reference in new])
    return [compress(orjson.dumps(value)) for value in referring]


def _refer(container: Any, references: dict[str, Reference]) -> Any:
    """A copy in which each long string is a reference, still to be filled in."""
    copy: Any = container.copy() if type(container) is dict else list(container)
    for key, item in container.items() if type(container) is dict else enumerate(container):
        if (kind := type(item)) is str:
            if len(item) >= SHARED_FROM:
                copy[key] = references.setdefault(item, {})
        elif kind is dict or kind is list or kind is tuple:
            copy[key] = _refer(item, references)
    return copy


def unpack(db: Connection, packed: Sequence[bytes]) -> list[Any]:
    pieces = [REFERENCE.split(decompress(body)) for body in packed]
    wanted = {int(pk) for pk in {pk for split in pieces for pk in split[1::2]}}
    rows = db.execute(select(texts).where(among(db, texts.c.pk, wanted))).all()
    found = {b"%d" % pk: decompress(body) for pk, body in rows}
    for split in pieces:
        split[1::2] = [found[pk] for pk in split[1::2]]
    return [orjson.loads(b"".join(split)) for split in pieces]


def keep_only(db: Connection, scopes: Collection[int], packed: Sequence[bytes]) -> None:
    """Delete the strings of these scopes to which none of the packed values refers."""
    used = {int(pk) for body in packed for pk in REFERENCE.findall(decompress(body))}
    keys = db.execute(select(text_keys).where(among(db, text_keys.c.scope, scopes)))
    if unused := [row._asdict() for row in keys if row.text not in used]:
        db.execute(delete(texts).where(among(db, texts.c.pk, [row["text"] for row in unused])))
        db.execute(delete(text_keys).where(*(column == bindparam(column.name) for column in text_keys.c)), unused)


class Packer:
    def save(self, db: Connection) -> None:
        pass
