"""A turn that the review queue picked, and the signed ticket in which a page carries it."""

import hmac
from dataclasses import dataclass
from typing import Literal, cast

from monitor.core.errors import InputError
from monitor.privacy.key import keyed_hash

Pool = Literal["random", "low", "disputed", "overlap", "unjudged"]


@dataclass(frozen=True, slots=True)
class Pick:
    """A turn to label for a judge, and how it was picked."""

    turn: int
    judge: str
    pool: Pool
    probability: float | None = None
    """Its chance of being among the queue's goal of random picks. Only the random pool gives one."""
    among_judged: bool = False
    """`probability` includes the chance of being in a model judge's sample."""
    passed_over: tuple[tuple[int, float], ...] = ()
    """The labelled turns that the random draw met before this one, with their probabilities."""

    def ticket(self, key: bytes) -> str:
        """Return the pick as text. It is signed, so that an edited address cannot pass as a random pick."""
        met = "_".join(f"{turn}:{probability:.4g}" for turn, probability in self.passed_over)
        text = f"{self.turn}~{self.pool}~{self.probability or ''}~{int(self.among_judged)}~{met}~{self.judge}"
        return f"{_signature(key, text)}~{text}"

    @classmethod
    def of(cls, ticket: str, key: bytes) -> "Pick":
        """Read a ticket. Raises InputError unless `ticket` made it with this key."""
        signature, _, text = ticket.partition("~")
        if not hmac.compare_digest(signature.encode(), _signature(key, text).encode()):
            raise InputError("This turn did not come from the review queue. Open Review again.")
        turn, pool, probability, among_judged, met, judge = text.split("~", 5)
        pairs = (item.split(":") for item in met.split("_") if item)
        passed_over = tuple((int(pk), float(chance)) for pk, chance in pairs)
        own = float(probability) if probability else None
        return cls(int(turn), judge, cast(Pool, pool), own, among_judged == "1", passed_over)


def _signature(key: bytes, text: str) -> str:
    return keyed_hash(key, "review pick", text, size=8)
