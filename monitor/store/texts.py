"""Compact storage for JSON values whose strings repeat, as history does in every model call.

A long string is stored once in its *scope*, a session or a lone trace, and values refer to it by number.
No row serves two scopes, so deleting a scope erases its text.
"""

from collections.abc import Collection, Sequence
from hashlib import blake2b
from itertools import accumulate
from operator import sub
from typing import Any

import orjson
from sqlalchemy import BigInteger, Column, Connection, LargeBinary, Table, bindparam, delete, select

from monitor.store.compression import compress, decompress
from monitor.store.sql import Serial, among, insert_rows, metadata, new_pks, pairs_among
from monitor.store.text_policy import BUILT_IN

texts = Table(
    "texts",
    metadata,
    Column("pk", Serial, primary_key=True),
    Column("body", LargeBinary, nullable=False),
    info=BUILT_IN,
)

# Two receivers may store one string at the same moment. That wastes a row, and spares them a lock.
text_keys = Table(
    "text_keys",
    metadata,
    Column("scope", BigInteger, primary_key=True),
    Column("digest", BigInteger, primary_key=True),
    Column("text", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
    info=BUILT_IN,
)

# A shorter string costs less in place than as a row and a reference.
SHARED_FROM = 24
# Intake removes NUL from every string, so no value can pass for the gap that a long string leaves.
GAP = "\0"
SPELLED_GAP = orjson.dumps(GAP)


def scope_of(*names: str) -> int:
    return _digest(orjson.dumps(names))


def _digest(data: bytes) -> int:
    return int.from_bytes(blake2b(data, digest_size=8).digest(), signed=True)


def pack(db: Connection, values: Sequence[tuple[int, Any]]) -> list[bytes]:
    """Store the long strings of (scope, value) pairs, and return the bytes that `unpack` reads each value from.

    Those are two lines of JSON: the strings' numbers, each as a step from the last, and the value with gaps.
    """
    taken: list[list[str]] = [[] for _ in values]
    frames = [_with_gaps([value], own)[0] for (_, value), own in zip(values, taken, strict=True)]
    by_scope: dict[int, dict[str, int]] = {}
    for (scope, _), own in zip(values, taken, strict=True):
        by_scope.setdefault(scope, {}).update(dict.fromkeys(own, 0))
    _number(db, by_scope)
    packed = []
    for (scope, _), own, frame in zip(values, taken, frames, strict=True):
        pks = list(map(by_scope[scope].__getitem__, own))
        packed.append(compress(orjson.dumps(list(map(sub, pks, [0, *pks]))) + b"\n" + orjson.dumps(frame)))
    return packed


def _with_gaps(container: Any, taken: list[str]) -> Any:
    copy: Any = container.copy() if type(container) is dict else list(container)
    for key, item in container.items() if type(container) is dict else enumerate(container):
        if (kind := type(item)) is str:
            if len(item) >= SHARED_FROM:
                taken.append(item)
                copy[key] = GAP
        elif kind is dict or kind is list or kind is tuple:
            copy[key] = _with_gaps(item, taken)
    return copy


def _number(db: Connection, by_scope: dict[int, dict[str, int]]) -> None:
    """Fill in each string's number, storing those that are new to their scope."""
    wanted = {(scope, _digest(text.encode())): text for scope, strings in by_scope.items() for text in strings}
    stored = select(text_keys).where(pairs_among(db, text_keys.c.scope, text_keys.c.digest, list(wanted)))
    known = {(scope, digest): pk for scope, digest, pk in db.execute(stored).all()}
    missing = [key for key in wanted if key not in known]
    new = dict(zip(missing, new_pks(db, texts, len(missing)), strict=True))
    insert_rows(db, texts, [(pk, compress(orjson.dumps(wanted[key]))) for key, pk in new.items()])
    insert_rows(db, text_keys, [(*key, pk) for key, pk in new.items()])
    for key, pk in (known | new).items():
        by_scope[key[0]][wanted[key]] = pk


def _opened(packed: bytes) -> tuple[list[int], bytes]:
    steps, _, frame = decompress(packed).partition(b"\n")
    return list(accumulate(orjson.loads(steps))), frame


def unpack(db: Connection, packed: Sequence[bytes]) -> list[Any]:
    opened = list(map(_opened, packed))
    rows = db.execute(select(texts).where(among(db, texts.c.pk, {pk for pks, _ in opened for pk in pks}))).all()
    found = {pk: decompress(body) for pk, body in rows}
    values = []
    for pks, frame in opened:
        pieces = [b""] * (2 * len(pks) + 1)
        pieces[::2], pieces[1::2] = frame.split(SPELLED_GAP), [found[pk] for pk in pks]
        values.append(orjson.loads(b"".join(pieces)))
    return values


def keep_only(db: Connection, scopes: Collection[int], packed: Sequence[bytes]) -> None:
    """Delete the strings of these scopes to which none of the packed values refers."""
    used = {pk for body in packed for pk in _opened(body)[0]}
    keys = db.execute(select(text_keys).where(among(db, text_keys.c.scope, scopes)))
    if unused := [row._asdict() for row in keys if row.text not in used]:
        db.execute(delete(texts).where(among(db, texts.c.pk, [row["text"] for row in unused])))
        db.execute(delete(text_keys).where(*(column == bindparam(column.name) for column in text_keys.c)), unused)
