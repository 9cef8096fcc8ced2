"""Signals on turns, with their evidence."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass

from sqlalchemy import BigInteger, Boolean, Column, Connection, Index, Integer, Table, Text, delete, select

from monitor.store.sql import Key, among, chunks, metadata, upsert
from monitor.store.text_policy import NO_CUSTOMER_TEXT, cleared_on_expiry
from monitor.store.turns import TurnSummary, select_summaries, summary_from_row, turn_column, turns

signals = Table(
    "signals",
    metadata,
    turn_column(),
    Column("name", Key, primary_key=True),
    Column("evidence", Text, nullable=False),
    Index(None, "name"),
    sqlite_with_rowid=False,
    info=cleared_on_expiry(evidence=""),
)

rephrase_opinions = Table(
    "rephrase_opinions",
    metadata,
    turn_column(),
    Column("revision", Integer, nullable=False),
    Column("following", BigInteger, nullable=False),
    Column("following_revision", Integer, nullable=False),
    Column("is_rephrase", Boolean, nullable=False),
    info=NO_CUSTOMER_TEXT,
)


@dataclass(frozen=True, slots=True)
class RephraseDecision:
    """A model's decision on whether the next turn asks for the same thing again."""

    revision: int
    following: int
    following_revision: int
    is_rephrase: bool

    def is_about(self, head: TurnSummary, following: TurnSummary) -> bool:
        now = (head.revision, following.pk, following.revision)
        return now == (self.revision, self.following, self.following_revision)


def of_turns(db: Connection, pks: Collection[int]) -> dict[int, dict[str, str]]:
    """Return each turn's evidence by signal name. A turn without signals maps to an empty dict."""
    found: dict[int, dict[str, str]] = defaultdict(dict)
    query = select(signals).order_by(signals.c.turn, signals.c.name)
    for chunk in chunks(pks):
        for turn, name, evidence in db.execute(query.where(signals.c.turn.in_(chunk))):
            found[turn][name] = evidence
    return found


def replace(db: Connection, by_turn: Mapping[int, Mapping[str, str]]) -> None:
    for chunk in chunks(by_turn):
        db.execute(delete(signals).where(signals.c.turn.in_(chunk)))
    rows = [
        {"turn": turn, "name": name, "evidence": evidence}
        for turn, found in by_turn.items()
        for name, evidence in found.items()
    ]
    if rows:
        db.execute(signals.insert(), rows)


def rephrase_decisions(db: Connection, pks: Collection[int]) -> dict[int, RephraseDecision]:
    rows = db.execute(select(rephrase_opinions).where(among(db, rephrase_opinions.c.turn, pks)))
    return {turn: RephraseDecision(*rest) for turn, *rest in rows}


def save_rephrase_decisions(db: Connection, by_turn: Mapping[int, RephraseDecision]) -> None:
    upsert(db, rephrase_opinions, [{"turn": turn, **asdict(opinion)} for turn, opinion in by_turn.items()])


def heads_of_sessions(db: Connection, session_ids: Collection[str], limit: int) -> list[TurnSummary]:
    """Return summaries of up to `limit` turns of these sessions, from any project and in no particular order."""
    return list(
        map(
            summary_from_row,
            db.execute(select_summaries().where(among(db, turns.c.session_id, session_ids)).limit(limit)),
        )
    )


def latencies(db: Connection, pks: Collection[int]) -> dict[int, float]:
    query = select(turns.c.pk, turns.c.latency_ms).where(among(db, turns.c.pk, pks), turns.c.latency_ms.is_not(None))
    return dict(db.execute(query).all()) if pks else {}
