"""Reads a measure's observations from the store."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple
from zlib import crc32

import orjson

from monitor.alerts.detection.measures import Measure
from monitor.alerts.detection.observations import Observation, ObservedTurn, profile_of
from monitor.alerts.detection.outcome_sources import OutcomeSource
from monitor.alerts.detection.session_sample import SessionSample, Stretch
from monitor.core.clock import FOREVER, MINUTE
from monitor.evaluation.sampling.plan import draw_of
from monitor.store import Connection, detector_input, outcomes, segments

PAGE = 10_000
"""The most turns that are read under one lease. A long history takes many leases, so other jobs can run between."""
LONGEST_REPLAY = 20_000
WAIT_FOR_PENDING = 10 * MINUTE
FAILURE_NAMES = {outcomes.RESOLVED: outcomes.UNRESOLVED, outcomes.CONVERTED: outcomes.UNCONVERTED}


class _TurnRow(NamedTuple):
    turn: ObservedTurn
    pk: int
    unflagged_probability: float | None
    latency: float | None
    cost: float | None


@dataclass(frozen=True, slots=True)
class ObservationPage:
    """Consecutive observations of one measure."""

    observations: list[Observation]
    until: int
    """It holds all that there is up to this time."""
    next_at: int | None
    """When there will be more to read, if that is known."""
    is_last: bool


class ObservationReader:
    """Reads one stream within one snapshot. Measures that read the same period share the work.

    Of a busy stream it reads a sample of sessions, except for model judges, whose verdicts are a sample already.
    """

    def __init__(self, db: Connection, stream: int, now: int) -> None:
        self._db, self._stream, self._now = db, stream, now
        known = segments.of_stream(db, stream)
        self._profile = cache(
            lambda pks: profile_of((known[pk].dimension, known[pk].value) for pk in orjson.loads(pks))
        )
        self._turns = cache(self._read_turns)
        self._signalled, self._page_end = cache(self._read_signals), cache(self._find_page_end)
        self._sample = SessionSample(db, stream)

    def known_until(self, measure: Measure) -> int:
        """Return the latest turn time that may be read. Younger turns may still get their outcome."""
        return self._now - (measure.outcome.delay if measure.outcome else 0)

    def page(self, measure: Measure, since: int) -> ObservationPage:
        """Return the next observations from `since` on."""
        end, latest = self._page_end(since, _sampled_series(measure)), self.known_until(measure)
        until = latest if end is None else min(end, latest)
        observations, pending = self._read(measure, since, until)
        if pending is not None:
            before = [observation for observation in observations if observation[0].time < pending]
            return ObservationPage(before, pending - 1, pending + WAIT_FOR_PENDING, is_last=True)
        if until < latest:
            return ObservationPage(observations, until, self._now, is_last=False)
        # A turn dated in the future waits for its time.
        next_at = detector_input.nth_time(self._db, self._stream, until + 1, FOREVER, 1)
        if next_at is not None and latest < self._now:
            next_at = max(next_at + self._now - latest, self._now + MINUTE)
        return ObservationPage(observations, until, next_at, is_last=True)

    def replay(self, measure: Measure, since: int, until: int) -> list[Observation]:
        """Return the observations between two times, both included, from at most the last LONGEST_REPLAY turns."""
        if (by := _sampled_series(measure)) is None:
            return self._read(measure, self._sample.start_of_last(since, until, LONGEST_REPLAY), until)[0]
        start = detector_input.nth_time(self._db, self._stream, since, until, LONGEST_REPLAY, judged_by=by, last=True)
        return self._read(measure, since if start is None else start, until)[0]

    def _find_page_end(self, since: int, judged_by: int | None) -> int | None:
        if judged_by is None:
            return self._sample.nth_time(since, self._now, PAGE)
        return detector_input.nth_time(self._db, self._stream, since, self._now, PAGE, judged_by=judged_by)

    def _read_signals(self, since: int, until: int) -> Sequence[tuple[int, str]]:
        return detector_input.signalled(self._db, [row.pk for row in self._turns(since, until, None)])

    def _read(self, measure: Measure, since: int, until: int) -> tuple[list[Observation], int | None]:
        """Return a measure's observations in a period, and the time of the first verdict that is worth waiting for."""
        rows = self._turns(since, until, _sampled_series(measure))
        if measure.kind == "latency":
            return [(row.turn, row.latency) for row in rows if row.latency], None
        if measure.kind == "cost":
            return [(row.turn, row.cost) for row in rows if row.cost], None
        if measure.outcome:
            return self._read_outcomes(measure.outcome, rows), None
        if not measure.series:
            name = measure.name.removeprefix("signal:")
            having = {pk for pk, signal in self._signalled(since, until) if signal == name}
            return [(row.turn, row.pk in having) for row in rows], None
        statuses, pending = detector_input.statuses(self._db, [row.pk for row in rows], measure.series.pk), None
        if measure.series.sampled:
            # Flagged turns are judged more often, so only those that would be drawn anyway are a fair sample.
            rows = [row for row in rows if draw_of(row.turn.turn_id) < (row.unflagged_probability or 0)]
            waiting = (row.turn.time for row in rows if statuses[row.pk] == "pending")
            pending = next((time for time in waiting if time + WAIT_FOR_PENDING > self._now), None)
        decided = {pk: status == "fail" for pk, status in statuses.items() if status in ("pass", "fail")}
        return [(row.turn, decided[row.pk]) for row in rows if row.pk in decided], pending

    def _read_outcomes(self, source: OutcomeSource, rows: list[_TurnRow]) -> list[Observation]:
        def values(name: str) -> dict[int, float]:
            return detector_input.outcome_values(self._db, [row.pk for row in rows], name)

        if source.is_score:
            failures = {pk: source.failure_of(value) for pk, value in values(source.stored_as).items()}
        else:
            failed = set(values(FAILURE_NAMES[source.stored_as]))
            if source.silence_fails:
                failed |= {*values(outcomes.OPENS), *(row.pk for row in rows if row.turn.session is None)}
            failures = dict.fromkeys(failed, 1.0) | dict.fromkeys(values(source.stored_as), 0.0)
        return [(row.turn, failures[row.pk]) for row in rows if row.pk in failures]

    def _read_turns(self, since: int, until: int, judged_by: int | None) -> list[_TurnRow]:
        found = []
        stretches = self._sample.stretches(since, until) if judged_by is None else [Stretch(since, until, 0)]
        rows = (
            row
            for start, end, level in stretches
            for row in detector_input.turns_between(self._db, self._stream, start, end, judged_by, level)
        )
        for time, id_, pk, session_id, user_id, pks, unflagged, latency, cost in rows:
            session = crc32(session_id.encode()) if session_id else None
            person = crc32(user_id.encode()) if user_id else session
            fields = (time, id_, session, person, self._profile(pks))
            found.append(_TurnRow(ObservedTurn(*fields, crc32(orjson.dumps(fields))), pk, unflagged, latency, cost))
        found.sort(key=lambda row: (row.turn.time, len(row.turn.turn_id), row.turn.turn_id))
        return found


def _sampled_series(measure: Measure) -> int | None:
    return measure.series.pk if measure.series and measure.series.sampled else None
