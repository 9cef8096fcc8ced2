"""Chooses the turn that a person reviews next, and works out the chance that it had of being picked."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from hashlib import blake2b

from monitor.core.clock import DAY, HOUR, MINUTE, hour_of
from monitor.metrics import rollups
from monitor.review.picks import Pick, Pool
from monitor.review.time_slices import TimeSlices
from monitor.runtime.context import Monitor
from monitor.store import Connection, labels, review_queue, sampling
from monitor.store.labels import OVERALL, Label
from monitor.store.review_queue import Assignment, Source
from monitor.store.scope import Scope
from monitor.store.turns import TurnSummary
from monitor.store.verdicts import Series

GOAL = 100
MIX: dict[Pool, float] = {"random": 0.6, "low": 0.2, "disputed": 0.2}
# More often than turns join the overlap, so that it is done by the time that the rest is.
OVERLAP_FIRST = 0.25
HELD_FOR, SKIPPED_FOR = HOUR, DAY
FEWEST_SLICES, MOST_SLICES, ENOUGH_CANDIDATES = 5, 30, 100
# A ticket lists them, and has to fit in an address.
MOST_PASSED_OVER = 100


class ReviewQueue:
    """One person's queue for one judge, or for overall labels, in a stream and period.

    `labelled` holds the period's labels for that judge, as `labels.grouped_between` gives them.
    """

    def __init__(
        self,
        monitor: Monitor,
        stream: int,
        scope: Scope,
        series: Series | None,
        person: str,
        labelled: Sequence[tuple[TurnSummary, Sequence[Label]]],
    ) -> None:
        self._monitor, self._stream, self._scope, self._series, self._person = monitor, stream, scope, series, person
        self._judge, self._now = series.judge if series else OVERALL, monitor.now()
        self._labelled = labelled
        self._is_random = {head.pk: any(label.is_random for label in given) for head, given in labelled}
        self._among_judged = bool(series and series.sampled)

    def take(self) -> Pick | None:
        """Return the turn that the person has open, or else pick one and keep it from others for a while.

        Call it outside a transaction.
        """
        store, key = self._monitor.store, self._monitor.key
        while True:
            with store.read() as db:
                assigned = self._assignments(db)
                if ticket := next((x.ticket for x in assigned if x.person == self._person and self._is_open(x)), None):
                    return Pick.of(ticket, key)
                pick = self._pick(db, self._unavailable(assigned))
            # Picking reads thousands of rows, so it is done before taking the write lock, and checked under it.
            with store.write() as db:
                if not pick:
                    self._count_a_census(db)
                    return None
                if pick.turn not in self._unavailable(self._assignments(db)):
                    held = Assignment(pick.turn, self._judge, self._person, pick.ticket(key), self._now + HELD_FOR)
                    review_queue.assign(db, held, self._now)
                    return pick

    def peek(self, db: Connection) -> Pick | None:
        """Return a turn for a reader who cannot label, and keep it from nobody."""
        return self._pick(db, set())

    def skipped(self, db: Connection) -> list[int]:
        """Return the pks of the turns that the person has lately skipped, and that still have no label."""
        own = (x for x in self._assignments(db) if x.person == self._person and not x.ticket)
        return [x.turn for x in own if x.turn not in self._is_random or x.turn in self._overlap]

    def open_with_others(self, db: Connection) -> int:
        """Return the number of turns that other people have open."""
        return len({x.turn for x in self._assignments(db) if x.person != self._person and x.ticket})

    def _assignments(self, db: Connection) -> list[Assignment]:
        return review_queue.assignments(db, self._stream, self._scope.since, self._scope.until, self._judge, self._now)

    def _is_open(self, assignment: Assignment) -> bool:
        """An assignment ends when its turn gets the person's label elsewhere, such as on the turn's own page."""
        given = next((given for head, given in self._labelled if head.pk == assignment.turn), ())
        return bool(assignment.ticket) and all(label.person != self._person for label in given)

    def _unavailable(self, assigned: Sequence[Assignment]) -> set[int]:
        return {x.turn for x in assigned if (not x.ticket if x.person == self._person else x.ticket)}

    @cached_property
    def _overlap(self) -> list[int]:
        """The turns that one other person has labelled, and that are due a second opinion."""
        share = self._monitor.config.review.overlap
        alone = (head for head, given in self._labelled if len(given) == 1 and given[0].person != self._person)
        return [head.pk for head in alone if not head.expired and is_in_overlap(head.id, share)]

    def _pick(self, db: Connection, unavailable: set[int]) -> Pick | None:
        progress = (sum(len(given) for _, given in self._labelled), len(unavailable), self._now // (10 * MINUTE))
        chance = random.Random(f"{self._stream} {self._judge} {self._person} {progress}")
        overlap = [pk for pk in self._overlap if pk not in unavailable]
        if overlap and chance.random() < OVERLAP_FIRST:
            return Pick(chance.choice(overlap), self._judge, "overlap")
        slices = self._slices(db)
        first = chance.choices(list(MIX), list(MIX.values())) if any(self._is_random.values()) else []
        order: list[Pool] = [*first, *MIX, "unjudged"]
        for pool in dict.fromkeys(order):
            if pool == "random":
                pick = self._pick_at_random(db, slices, unavailable, chance)
            else:
                pick = self._pick_from(db, pool, slices, unavailable, chance)
            if pick:
                return pick
        return Pick(chance.choice(overlap), self._judge, "overlap") if overlap else None

    def _pick_from(
        self, db: Connection, pool: Pool, slices: TimeSlices, unavailable: set[int], chance: random.Random
    ) -> Pick | None:
        source: Source = "failed" if pool == "low" else "signalled" if pool == "disputed" else "unskipped"
        found, _ = self._sample(db, source, slices, chance, enough=1)
        free = [pk for pk in found if pk not in unavailable and pk not in self._is_random]
        return Pick(chance.choice(free), self._judge, pool) if free else None

    def _pick_at_random(
        self, db: Connection, slices: TimeSlices, unavailable: set[int], chance: random.Random
    ) -> Pick | None:
        found, size, among_judged = self._random_pool(db, slices, chance)
        # A turn that was labelled for looking bad stays in this pool, which would otherwise look too good. Nobody is
        # asked again: if the draw meets it, its label counts as random once the pick is labelled.
        pool = [pk for pk in found if pk not in unavailable and not self._is_random.get(pk)]
        chance.shuffle(pool)
        at = next((index for index, pk in enumerate(pool) if pk not in self._is_random), None)
        if at is None:
            return None
        *met, (turn, probability) = self._probabilities(db, pool[: at + 1][-MOST_PASSED_OVER:], size, among_judged)
        return Pick(turn, self._judge, "random", probability, among_judged, tuple(met))

    def _count_a_census(self, db: Connection) -> None:
        """Count all labels as random once every turn of the pool has one, since nothing was then selected."""
        if all(self._is_random.values()) or len(slices := self._slices(db)) > FEWEST_SLICES:
            return
        found, size, among_judged = self._random_pool(db, slices, random.Random(0))
        if all(pk in self._is_random for pk in found):
            chances = self._probabilities(db, [pk for pk in found if not self._is_random[pk]], size, among_judged)
            labels.count_as_random(db, self._judge, chances, among_judged)

    def _random_pool(self, db: Connection, slices: TimeSlices, chance: random.Random) -> tuple[list[int], float, bool]:
        """Return a sample of the random pool, the pool's size, and whether it is a model judge's own sample."""
        found, size = self._sample(db, "judged", slices, chance, ENOUGH_CANDIDATES)
        if found or not self._series:
            return found, size, self._among_judged
        # A judge with no verdicts yet is labelled on any turn, and `calibrate` judges those later.
        return *self._sample(db, "unskipped", slices, chance, ENOUGH_CANDIDATES), False

    def _probabilities(
        self, db: Connection, pks: Sequence[int], size: float, among_judged: bool
    ) -> list[tuple[int, float]]:
        # A model judge's sample favours flagged turns.
        series = self._series if among_judged else None
        sampled = ((pk, (series and sampling.probability_of(db, pk, series.pk)) or 1) for pk in pks)
        return [(pk, own * min(1, GOAL / size)) for pk, own in sampled]

    def _slices(self, db: Connection) -> TimeSlices:
        since, until = self._scope.since, self._scope.until
        # Whole hours are read from rollups, where a part of one would be counted turn by turn.
        hours = rollups.hourly(db, self._stream, hour_of(since), hour_of(until + HOUR - 1))
        return TimeSlices(since, until, ((hour, totals.at(self._stream, "turns")) for hour, totals in hours))

    def _sample(
        self, db: Connection, source: Source, slices: TimeSlices, chance: random.Random, enough: int
    ) -> tuple[list[int], float]:
        """Return a source's turns in a few random slices, and an estimate of their number in the whole period.

        Every turn is as likely to be among them. A period of up to FEWEST_SLICES slices is read whole.
        """
        drawn, read = slices.sample(MOST_SLICES, chance), 0
        found: list[int] = []
        while read < len(drawn) and sum(pk not in self._is_random for pk in found) < enough:
            batch = drawn[read : read + FEWEST_SLICES]
            found += review_queue.candidates(db, source, self._stream, batch, self._series)
            read += len(batch)
        return found, len(found) * len(slices) / max(read, 1)


def is_in_overlap(turn_id: str, share: float) -> bool:
    """Return whether a turn, once labelled, also goes to a second person. It never depends on the label."""
    digest = blake2b(turn_id.encode(), digest_size=4, person=b"turnwatch.twice").digest()
    return int.from_bytes(digest) / 2**32 < share


def as_picked(label: Label, pick: Pick, others: Sequence[Label]) -> Label:
    """Return a label with the probability of its pick. A second opinion takes that of the turn's first label."""
    if first := next((other for other in others if other.is_random), None):
        return label.picked_as(first)
    return replace(label, probability=pick.probability, among_judged=pick.among_judged)
