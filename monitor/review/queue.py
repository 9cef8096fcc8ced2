"""Which turn a person reviews next, and the chance that it had of being picked."""

import hmac
import random
from dataclasses import dataclass

from monitor.core.errors import InputError
from monitor.privacy.key import keyed_hash
from monitor.store import Connection, review_queue, sampling
from monitor.store.review_queue import Pool
from monitor.store.scope import Scope
from monitor.store.verdicts import Series

GOAL = 100
MIX: dict[Pool, float] = {"random": 0.6, "low": 0.2, "disputed": 0.2}


@dataclass(frozen=True, slots=True)
class Pick:
    turn: int
    judge: str
    pool: str
    probability: float | None
    """Its chance of being among GOAL random picks. Only the random pool, which leaves no turn out, gives one."""

    def ticket(self, key: bytes) -> str:
        """The pick as a page carries it. It is signed, so that an edited address cannot pass as a random pick."""
        text = f"{self.turn}~{self.pool}~{self.probability or ''}~{self.judge}"
        return f"{keyed_hash(key, 'review', text, size=8)}~{text}"

    @classmethod
    def of(cls, ticket: str, key: bytes) -> "Pick":
        signature, _, text = ticket.partition("~")
        if not hmac.compare_digest(signature.encode(), keyed_hash(key, "review", text, size=8).encode()):
            raise InputError("This turn did not come from the review queue. Open Review again.")
        turn, pool, probability, judge = text.split("~", 3)
        return cls(int(turn), judge, pool, float(probability) if probability else None)


def next_pick(db: Connection, stream: int, scope: Scope, series: Series | None, seed: str) -> Pick | None:
    """The same seed gives the same pick, so that reloading the page does not draw again."""
    chance = random.Random(seed)
    (first,) = chance.choices(list(MIX), list(MIX.values()))
    for pool in dict.fromkeys([first, *MIX]):
        if found := review_queue.pick(db, pool, stream, scope.since, scope.until, series, chance):
            pk, size = found
            probability = None
            if pool == "random":
                # A model judge's pool is its own sample, which favours flagged turns.
                drawn = sampling.probability_of(db, pk, series.pk) if series and series.sampled else 1
                probability = (drawn or 1) * min(1, GOAL / size)
            return Pick(pk, series.judge if series else "", pool, probability)
    return None
