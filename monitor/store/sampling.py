"""The probabilities with which turns are picked."""

from collections.abc import Mapping

from sqlalchemy import Connection, bindparam, update

from monitor.store.turns import turns


def set_probabilities(db: Connection, by_turn: Mapping[int, tuple[float, float]]) -> None:
    """Each pair is the probability, and what it would be without flags."""
    rows = [{"turn": pk, "probability": p, "unflagged_probability": base} for pk, (p, base) in by_turn.items()]
    if rows:
        db.execute(update(turns).where(turns.c.pk == bindparam("turn")), rows)
