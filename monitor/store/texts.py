"""Compact storage for JSON values whose strings repeat, as history does in every model call.

A long string is stored once in its *scope*, a session or a lone trace, and values refer to it by number. The strings
that one write adds to a scope are compressed together, as a *block*. No block serves two scopes, so deleting a scope
erases its text.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import accumulate, chain, count
from operator import sub
from typing import Any

import orjson
from sqlalchemy import BigInteger, Column, Connection, LargeBinary, Table, bindparam, delete, func, select, update

from monitor.store.compression import compress, decompress
from monitor.store.sql import Serial, among, column_of, insert_rows, metadata, new_pks
from monitor.store.text_policy import BUILT_IN

# A row is a block: one string to a line, as JSON. A string that was deleted leaves an empty line.
texts = Table(
    "texts",
    metadata,
    Column("pk", Serial, primary_key=True),
    Column("body", LargeBinary, nullable=False),
    info=BUILT_IN,
)

# Lists each scope's blocks. Two receivers may store one string at the same moment, which spares them a lock.
text_keys = Table(
    "text_keys",
    metadata,
    Column("scope", BigInteger, primary_key=True),
    # Always NO_DIGEST, except in the rows of release 0.1.0, whose blocks hold one string each.
    Column("digest", BigInteger, primary_key=True),
    Column("text", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
    info=BUILT_IN,
)

NO_DIGEST = 0
# A shorter string costs less in place than as a reference.
SHARED_FROM = 24
# Part of the stored format: a string's number is its block's pk times this, plus its line.
LINES_IN_A_BLOCK = 128
FULL_BLOCK_BYTES = 2**17
# A string is looked for only in its scope's latest blocks, so that a session that never ends costs no more than others.
BLOCKS_SEARCHED = 64
# Intake removes NUL from every string, so no value can pass for the gap that a long string leaves.
GAP = "\0"
SPELLED_GAP = orjson.dumps(GAP)


def scope_of(*names: str) -> int:
    """Return the number of the scope that these names identify."""
    return int.from_bytes(blake2b(orjson.dumps(names), digest_size=8).digest(), signed=True)


def pack(db: Connection, values: Sequence[tuple[int, Any]]) -> list[bytes]:
    """Store the long strings of (scope, value) pairs, and return the bytes that `unpack` reads each value from.

    Those are two lines: the strings' numbers, each as a step from the last, and the value as JSON with gaps.
    """
    frames = []
    by_scope: defaultdict[int, dict[str, int]] = defaultdict(dict)
    for scope, value in values:
        taken: list[str] = []
        frames.append((scope, taken, orjson.dumps(_with_gaps([value], taken)[0])))
        by_scope[scope].update(dict.fromkeys(taken, 0))
    _number(db, {scope: strings for scope, strings in by_scope.items() if strings})
    packed = []
    for scope, taken, frame in frames:
        numbers = list(map(by_scope[scope].__getitem__, taken))
        packed.append(compress(orjson.dumps(list(map(sub, numbers, [0, *numbers])))[1:-1] + b"\n" + frame))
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
    latest = _latest_blocks(db, by_scope)
    new: list[tuple[int, dict[str, bytes]]] = []
    for scope, strings in by_scope.items():
        lines = list(map(orjson.dumps, strings))
        stored = _numbers_by_line(latest[scope], 4 * sum(map(len, lines)) + FULL_BLOCK_BYTES) if scope in latest else {}
        missing = {}
        for string, line in zip(strings, lines, strict=True):
            if number := stored.get(line):
                strings[string] = number
            else:
                missing[string] = line
        new += [(scope, block) for block in _in_blocks(missing)]
    numbered = list(zip(new_pks(db, texts, len(new)), new, strict=True)) if new else []
    insert_rows(db, texts, [(pk, compress(b"\n".join(block.values()))) for pk, (_, block) in numbered])
    insert_rows(db, text_keys, [(scope, NO_DIGEST, pk) for pk, (scope, _) in numbered])
    for pk, (scope, block) in numbered:
        by_scope[scope].update(zip(block, count(pk * LINES_IN_A_BLOCK)))


def _latest_blocks(db: Connection, scopes: Collection[int]) -> dict[int, list[tuple[int, bytes]]]:
    """Return the pk and body of each scope's latest blocks."""
    found = defaultdict(list)
    if scopes:
        scope, own = column_of(db, scopes, BigInteger), text_keys.alias("own").c
        newest_first = select(own.text).where(own.scope == scope, own.digest == NO_DIGEST).order_by(own.text.desc())
        oldest = newest_first.offset(BLOCKS_SEARCHED - 1).limit(1).scalar_subquery()
        starts = select(scope.label("scope"), func.coalesce(oldest, 0).label("text")).cte("starts")
        starts = starts.prefix_with("MATERIALIZED")
        key = text_keys.c
        is_recent = (key.scope == starts.c.scope) & (key.digest == NO_DIGEST) & (key.text >= starts.c.text)
        query = select(key.scope, texts).join_from(starts, text_keys, is_recent).join(texts, texts.c.pk == key.text)
        for scope_, pk, body in db.execute(query).all():
            found[scope_].append((pk, body))
    return found


def _numbers_by_line(blocks: Iterable[tuple[int, bytes]], most_bytes: int) -> dict[bytes, int]:
    """Open blocks, newest first, until about `most_bytes` are read, and return the numbers of their strings."""
    numbers: dict[bytes, int] = {}
    for pk, body in sorted(blocks, reverse=True):
        block = decompress(body)
        numbers.update(zip(block.split(b"\n"), count(pk * LINES_IN_A_BLOCK)))
        if (most_bytes := most_bytes - len(block)) < 0:
            break
    return numbers


def _in_blocks(lines: dict[str, bytes]) -> Iterator[dict[str, bytes]]:
    block, size = {}, 0
    for string, line in lines.items():
        block[string], size = line, size + len(line)
        if len(block) == LINES_IN_A_BLOCK or size >= FULL_BLOCK_BYTES:
            yield block
            block, size = {}, 0
    if block:
        yield block


def _opened(packed: bytes) -> tuple[list[int], bytes]:
    steps, _, frame = decompress(packed).partition(b"\n")
    if steps.startswith(b"["):  # Release 0.1.0 wrote brackets, and the pks of blocks with one string each.
        return [pk * LINES_IN_A_BLOCK for pk in accumulate(orjson.loads(steps))], frame
    return list(accumulate(orjson.loads(b"[%b]" % steps))), frame


def _lines_of(db: Connection, pks: Collection[int]) -> Iterator[tuple[int, list[bytes]]]:
    for pk, body in db.execute(select(texts).where(among(db, texts.c.pk, pks))).all() if pks else ():
        yield pk, decompress(body).split(b"\n")


def unpack(db: Connection, packed: Sequence[bytes]) -> Iterator[Any]:
    """Return the values that `pack` made these bytes from.

    The store is read at once, but each value is built only when its turn comes. A caller that lets go of one before it
    takes the next needs far less memory, and runs faster for it.
    """
    opened = list(map(_opened, packed))
    wanted = set(chain.from_iterable(numbers for numbers, _ in opened))
    found: dict[int, bytes] = {}
    for pk, lines in _lines_of(db, {number // LINES_IN_A_BLOCK for number in wanted}):
        found.update(enumerate(lines, pk * LINES_IN_A_BLOCK))
    return (_filled(frame, numbers, found) for numbers, frame in opened)


def _filled(frame: bytes, numbers: list[int], strings: dict[int, bytes]) -> Any:
    pieces = [b""] * (2 * len(numbers) + 1)
    pieces[::2], pieces[1::2] = frame.split(SPELLED_GAP), map(strings.__getitem__, numbers)
    return orjson.loads(b"".join(pieces))


def keep_only(db: Connection, scopes: Collection[int], packed: Sequence[bytes]) -> None:
    """Delete the strings of these scopes to which none of the packed values refers."""
    used = {number for body in packed for number in _opened(body)[0]}
    used_blocks = {number // LINES_IN_A_BLOCK for number in used}
    keys = db.execute(select(text_keys).where(among(db, text_keys.c.scope, scopes))).all()
    if unused := [row._asdict() for row in keys if row.text not in used_blocks]:
        db.execute(delete(texts).where(among(db, texts.c.pk, [row["text"] for row in unused])))
        db.execute(delete(text_keys).where(*(column == bindparam(column.name) for column in text_keys.c)), unused)
    thinned = []
    for pk, lines in _lines_of(db, used_blocks.intersection(row.text for row in keys)):
        kept = [line if number in used else b"" for number, line in enumerate(lines, pk * LINES_IN_A_BLOCK)]
        if kept != lines:
            thinned.append({"block": pk, "body": compress(b"\n".join(kept))})
    if thinned:
        db.execute(update(texts).where(texts.c.pk == bindparam("block")), thinned)
