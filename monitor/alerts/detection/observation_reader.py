"""Reads a measure's observations from the store."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple
from zlib import crc32

import orjson

from monitor.alerts.detection.measures import Measure
from monitor.alerts.detection.observations import Observation, ObservedTurn, profile_of
from monitor.core.clock import FOREVER, MINUTE
from monitor.core.projects import ALL_PROJECTS
from monitor.evaluation.sampling.plan import draw_of
from monitor.store import Connection, detector_input, segments

PAGE = 10_000
"""Turns folded under one lease. A long history takes many, so that other jobs get their turn."""
LONGEST_REPLAY = 20_000
WAIT_FOR_PENDING = 10 * MINUTE


class _Turn(NamedTuple):
    visit: ObservedTurn
    pk: int
    unflagged_probability: float | None
    latency: float | None
    cost: float | None


@dataclass(frozen=True, slots=True)
class ObservationPage:
    observations: list[Observation]
    until: int
    """It holds all that there is up to this time."""
    next_at: int | None
    """When there will be more to read, if that is known."""
    is_last: bool


class ObservationReader:
    """Reads one stream within one snapshot. Measures that read the same period share the work."""

    def __init__(self, db: Connection, stream: int, now: int) -> None:
        self._db, self._stream, self._now = db, stream, now
        known = segments.read(db, ALL_PROJECTS)
        self._profile = cache(
            lambda pks: profile_of((known[pk].dimension, known[pk].value) for pk in orjson.loads(pks))
        )
        self._turns = cache(self._read_turns)
        self._signalled = cache(
            lambda since, until: set(map(tuple, detector_input.signalled(db, stream, since, until)))
        )
        self._page_end = cache(lambda since, by: detector_input.nth_time(db, stream, since, now, PAGE, judged_by=by))

    def page(self, measure: Measure, since: int) -> ObservationPage:
        end = self._page_end(since, _sampled_series(measure))
        until = self._now if end is None else end
        observations, pending = self._read(measure, since, until)
        if pending is not None:
            before = [observation for observation in observations if observation[0].time < pending]
            return ObservationPage(before, pending - 1, pending + WAIT_FOR_PENDING, is_last=True)
        if until < self._now:
            return ObservationPage(observations, until, self._now, is_last=False)
        # A turn dated in the future waits for its time.
        return ObservationPage(
            observations, until, detector_input.nth_time(self._db, self._stream, until + 1, FOREVER, 1), is_last=True
        )

    def replay(self, measure: Measure, since: int, until: int) -> list[Observation]:
        by = _sampled_series(measure)
        start = detector_input.nth_time(self._db, self._stream, since, until, LONGEST_REPLAY, judged_by=by, last=True)
        return self._read(measure, since if start is None else start, until)[0]

    def _read(self, measure: Measure, since: int, until: int) -> tuple[list[Observation], int | None]:
        """The observations, and the time of the first verdict that is still worth waiting for."""
        turns = self._turns(since, until, _sampled_series(measure))
        if measure.kind == "latency":
            return [(turn.visit, turn.latency) for turn in turns if turn.latency], None
        if measure.kind == "cost":
            return [(turn.visit, turn.cost) for turn in turns if turn.cost], None
        if not measure.series:
            name = measure.name.removeprefix("signal:")
            having = {pk for pk, signal in self._signalled(since, until) if signal == name}
            return [(turn.visit, turn.pk in having) for turn in turns], None
        statuses, pending = detector_input.statuses(self._db, self._stream, since, until, measure.series.pk), None
        if measure.series.sampled:
            # Flagged turns are judged more often, so only those that would be drawn anyway are a fair sample.
            turns = [turn for turn in turns if draw_of(turn.visit.turn_id) < (turn.unflagged_probability or 0)]
            waiting = (turn.visit.time for turn in turns if statuses[turn.pk] == "pending")
            pending = next((time for time in waiting if time + WAIT_FOR_PENDING > self._now), None)
        decided = {pk: status == "fail" for pk, status in statuses.items() if status in ("pass", "fail")}
        return [(turn.visit, decided[turn.pk]) for turn in turns if turn.pk in decided], pending

    def _read_turns(self, since: int, until: int, judged_by: int | None) -> list[_Turn]:
        found = []
        rows = detector_input.turns_between(self._db, self._stream, since, until, judged_by)
        for time, id_, pk, session_id, user_id, pks, unflagged, latency, cost in rows:
            session = crc32(session_id.encode()) if session_id else None
            person = crc32(user_id.encode()) if user_id else session
            found.append(
                _Turn(ObservedTurn(time, id_, session, person, self._profile(pks)), pk, unflagged, latency, cost)
            )
        found.sort(key=lambda turn: (turn.visit.time, len(turn.visit.turn_id), turn.visit.turn_id))
        return found


def _sampled_series(measure: Measure) -> int | None:
    return measure.series.pk if measure.series and measure.series.sampled else None
