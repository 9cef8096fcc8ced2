"""The detector's checkpoints: its state at some times, from which it starts again when data arrives late.

A measure's checkpoints differ little from one to the next. So only the latest is stored whole, and each earlier one is
compressed against the one after it. Rows must therefore be changed only through this module, and by one transaction
at a time for each measure.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Connection, LargeBinary, Table, delete, false, func, select

from monitor.core.clock import FOREVER
from monitor.store.compression import compress, compress_against, decompress, decompress_against
from monitor.store.sql import Key, among, metadata, upsert
from monitor.store.text_policy import NO_CUSTOMER_TEXT

checkpoints = Table(
    "checkpoints",
    metadata,
    Column("stream", BigInteger, primary_key=True),
    Column("measure", Key, primary_key=True),
    Column("time", BigInteger, primary_key=True),
    Column("position", BigInteger, nullable=False),
    Column("settings", Key, nullable=False),
    Column("state", LargeBinary, nullable=False),
    Column("digest", BigInteger, nullable=False, server_default="0"),
    # The state is compressed against that of the measure's next checkpoint, which has the same settings.
    Column("needs_next", Boolean, nullable=False, server_default=false()),
    info=NO_CUSTOMER_TEXT,
)
_c = checkpoints.c


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """The detector's state after the `position` observations before `time`, under one version of the settings."""

    time: int
    position: int
    settings: str
    state: bytes
    digest: int
    """Of those observations, so that a detector can tell that late data left them as they were."""


def _of(stream: int, measure: str) -> list[Any]:
    return [_c.stream == stream, _c.measure == measure]


def _read_from(db: Connection, stream: int, measure: str, since: Any) -> dict[int, Checkpoint]:
    """Return the checkpoints from the time `since` on, by time."""
    query = select(_c.time, _c.position, _c.settings, _c.state, _c.digest, _c.needs_next)
    rows = db.execute(query.where(*_of(stream, measure), _c.time >= since).order_by(_c.time.desc())).all()
    found, state = {}, b""
    for time, position, settings, stored, digest, needs_next in rows:
        state = decompress_against(stored, state) if needs_next else decompress(stored)
        found[time] = Checkpoint(time, position, settings, state, digest)
    return found


def last_by(db: Connection, stream: int, measure: str, by: int, settings: str) -> Checkpoint | None:
    """Return the latest checkpoint up to the time `by` that was made under these settings."""
    time = select(func.max(_c.time)).where(*_of(stream, measure), _c.time <= by, _c.settings == settings)
    found = _read_from(db, stream, measure, time.correlate(None).scalar_subquery())
    return found[min(found)] if found else None


def progress(db: Connection, stream: int, measure: str, settings: str) -> tuple[int, int]:
    """Return the time and position of the latest checkpoint under these settings."""
    query = select(_c.time, _c.position).where(*_of(stream, measure), _c.settings == settings)
    time, position = db.execute(query.order_by(_c.time.desc()).limit(1)).first() or (-FOREVER, 0)
    return time, position


def digests(db: Connection, stream: int, measure: str, settings: str, after: int, by: int) -> dict[int, int]:
    """Return the digests of the checkpoints between two times, by time, oldest first."""
    query = select(_c.time, _c.digest).where(*_of(stream, measure), _c.settings == settings)
    return dict(db.execute(query.where(_c.time > after, _c.time <= by).order_by(_c.time)).all())


def has_one_at(db: Connection, stream: int, measure: str, time: int) -> bool:
    """Return whether a measure has a checkpoint at exactly this time."""
    return db.scalar(select(_c.time).where(*_of(stream, measure), _c.time == time)) is not None


def replace_after(db: Connection, stream: int, measure: str, after: int, new: Sequence[Checkpoint]) -> None:
    """Replace the checkpoints later than `after` with new ones, and thin out the older ones."""
    stored = dict(db.execute(select(_c.time, _c.position).where(*_of(stream, measure)).order_by(_c.time)).all())
    given = {checkpoint.time: checkpoint for checkpoint in new}
    positions = {time: position for time, position in stored.items() if time <= after}
    positions |= {checkpoint.time: checkpoint.position for checkpoint in new}
    kept = _thinned(positions) if new else list(positions)

    had_next, has_next = (dict(pairwise([*times, FOREVER])) for times in (stored, kept))
    changed = [time for time in kept if time in given or has_next[time] in given or has_next[time] != had_next[time]]
    oldest = min((time for time in changed if time not in given), default=None)
    known = given if oldest is None else _read_from(db, stream, measure, oldest) | given
    if gone := stored.keys() - kept:
        db.execute(delete(checkpoints).where(*_of(stream, measure), among(db, _c.time, gone)))
    rows = (_row(known[time], known.get(has_next[time])) for time in changed)
    upsert(db, checkpoints, [{"stream": stream, "measure": measure} | row for row in rows])


def _thinned(positions: Mapping[int, int]) -> list[int]:
    """Return the times to keep, in order.

    Two are kept for each doubling of the distance from the newest, so a rewind costs about what it reaches back.
    """
    newest, oldest = max(positions), dict[int, int]()
    for time, position in sorted(positions.items()):
        oldest.setdefault(((positions[newest] - position) ** 2).bit_length(), time)
    return sorted({*oldest.values(), newest})


def _row(checkpoint: Checkpoint, following: Checkpoint | None) -> dict[str, Any]:
    like = following.state if following and following.settings == checkpoint.settings else b""
    state = compress_against(checkpoint.state, like) if like else compress(checkpoint.state)
    return asdict(checkpoint) | {"state": state, "needs_next": bool(like)}


def delete_after(db: Connection, stream: int, time: int) -> set[str]:
    """Delete a stream's checkpoints that are later than a time, and return the measures that had some."""
    measures = set(db.scalars(select(_c.measure).where(_c.stream == stream, _c.time > time)))
    for measure in sorted(measures):
        replace_after(db, stream, measure, time, [])
    return measures


def delete_under_other_settings(db: Connection, settings: Collection[str]) -> None:
    """Delete the checkpoints that were made under any other settings."""
    db.execute(delete(checkpoints).where(_c.settings.not_in(settings)))
