"""Compact storage for JSON values whose strings repeat, as history does in every model call.

A long string is stored once in its *scope*, a session or a lone trace, and values refer to it by digest.
No row serves two scopes, so deleting a scope erases its text.
"""

import re
import threading
from base64 import b64decode, b64encode
from collections.abc import Collection, Sequence
from hashlib import blake2b
from pathlib import Path
from typing import Any

import orjson
import zstandard
from sqlalchemy import BigInteger, Column, Connection, LargeBinary, Table, UniqueConstraint, delete, select

from monitor.store.sql import Serial, chunks, insert_missing, metadata

texts = Table(
    "texts",
    metadata,
    Column("pk", Serial, primary_key=True),
    Column("scope", BigInteger, nullable=False),
    Column("digest", BigInteger, nullable=False),
    Column("body", LargeBinary, nullable=False),
    UniqueConstraint("scope", "digest"),
)

# A shorter string costs less in place than as a row and a reference.
SHARED_FROM = 64
# Intake removes NUL from every string, so no text can pass for a reference.
REFERENCE = re.compile(rb'"\\u0000([A-Za-z0-9+/]{11})"')
# Attribute names and common phrases. It is part of the stored format: rows cannot be read with another.
VOCABULARY = zstandard.ZstdCompressionDict(
    Path(__file__).with_name("vocabulary.bin").read_bytes(), dict_type=zstandard.DICT_TYPE_AUTO
)


class _Codec(threading.local):
    def __init__(self) -> None:
        frame = zstandard.FORMAT_ZSTD1_MAGICLESS
        parameters = zstandard.ZstdCompressionParameters.from_level(6, format=frame, write_dict_id=False)
        self.compressor = zstandard.ZstdCompressor(dict_data=VOCABULARY, compression_params=parameters)
        self.decompressor = zstandard.ZstdDecompressor(dict_data=VOCABULARY, format=frame)


_codec = _Codec()


def compress(data: bytes) -> bytes:
    return _codec.compressor.compress(data)


def decompress(data: bytes) -> bytes:
    return _codec.decompressor.decompressobj().decompress(data)


def scope_of(*names: str) -> int:
    return _number(blake2b(orjson.dumps(names), digest_size=8).digest())


def _number(digest: bytes) -> int:
    return int.from_bytes(digest, signed=True)


class Packer:
    """Packs values, and gathers the strings that `save` must then store with them."""

    def __init__(self) -> None:
        self._references: dict[int, dict[str, str]] = {}

    def pack(self, scope: int, value: Any) -> bytes:
        references = self._references.setdefault(scope, {})

        def refer(item: Any) -> Any:
            if type(item) is str:
                if len(item) < SHARED_FROM:
                    return item
                if item not in references:
                    digest = blake2b(item.encode(), digest_size=8).digest()
                    references[item] = "\0" + b64encode(digest).decode()[:11]
                return references[item]
            if type(item) is dict:
                return {key: refer(inner) for key, inner in item.items()}
            return [refer(inner) for inner in item] if type(item) in (list, tuple) else item

        return compress(orjson.dumps(refer(value)))

    def save(self, db: Connection) -> None:
        wanted = {
            (scope, _digest(reference[1:].encode())): text
            for scope, references in self._references.items()
            for text, reference in references.items()
        }
        for chunk in chunks(list(wanted)):
            for scope, digest in db.execute(select(texts.c.scope, texts.c.digest).where(*_among(chunk))):
                wanted.pop((scope, digest), None)
        rows = [
            {"scope": scope, "digest": digest, "body": compress(orjson.dumps(text))}
            for (scope, digest), text in sorted(wanted.items())
        ]
        insert_missing(db, texts, rows)


def _digest(reference: bytes) -> int:
    return _number(b64decode(reference + b"="))


def _among(keys: Sequence[tuple[int, int]]) -> list[Any]:
    # SQLite scans the table for an IN list of pairs, and would probe every pair of two plain lists.
    scopes, digests = {scope for scope, _ in keys}, {digest for _, digest in keys}
    return [texts.c.scope.in_(scopes), (texts.c.digest + 0).in_(digests)]


def unpack(db: Connection, packed: Sequence[tuple[int, bytes]]) -> list[Any]:
    """Read values back from (scope, bytes) pairs."""
    pieces = [(scope, REFERENCE.split(decompress(body))) for scope, body in packed]
    digests = {reference: _digest(reference) for reference in {r for _, split in pieces for r in split[1::2]}}
    wanted = sorted({(scope, digests[reference]) for scope, split in pieces for reference in split[1::2]})
    found = {
        (scope, digest): decompress(body)
        for chunk in chunks(wanted)
        for scope, digest, body in db.execute(select(texts.c.scope, texts.c.digest, texts.c.body).where(*_among(chunk)))
    }
    for scope, split in pieces:
        split[1::2] = [found[scope, digests[reference]] for reference in split[1::2]]
    return [orjson.loads(b"".join(split)) for _, split in pieces]


def keep_only(db: Connection, scopes: Collection[int], packed: Sequence[tuple[int, bytes]]) -> None:
    """Delete the strings of these scopes to which none of the packed values refers."""
    used = {(scope, _digest(found)) for scope, body in packed for found in REFERENCE.findall(decompress(body))}
    rows = db.execute(select(texts.c.pk, texts.c.scope, texts.c.digest).where(texts.c.scope.in_(scopes)))
    for chunk in chunks([pk for pk, scope, digest in rows if (scope, digest) not in used]):
        db.execute(delete(texts).where(texts.c.pk.in_(chunk)))
