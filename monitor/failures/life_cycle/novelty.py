"""Tests whether a mode is new: whether its users are improbably recent among all that could have shown it."""

from dataclasses import dataclass
from functools import partial

from monitor.core.clock import DAY, FOREVER
from monitor.failures.exposure import ALL_TURNS
from monitor.failures.grouping.backfill import backfill_progress
from monitor.failures.grouping.by_model import ONE_OFFS_CONSIDERED, WAITING_CONSIDERED, rereadable_one_offs
from monitor.failures.life_cycle import rules
from monitor.failures.life_cycle.project_reader import ProjectReader
from monitor.store import failures
from monitor.store.failure_modes import FailureMode
from monitor.store.failures import BY_PEOPLE, EVERY_TURN, WAITING, SeenFailure

HISTORY = 30 * DAY
FIRST_READ = 1000
MOST_COUNTED = 50_000
"""A longer history adds nothing, and a mode whose first users span more than this is too rare to announce."""


@dataclass(frozen=True, slots=True)
class Novelty:
    """The outcome of the test."""

    evidence: list[SeenFailure]
    """If the mode is new, its failures from the onset to the one that showed it. Else empty."""
    is_old: bool = False
    """No later failure can make it new."""
    is_complete: bool = True
    """False if something that it depends on has not been grouped yet."""


def check_novelty(reader: ProjectReader, mode: FailureMode, chance: float) -> Novelty:
    """Return whether a mode is new, taking a p-value under `chance` as clear."""
    backfill = backfill_progress(reader.db)
    first = [s for s in failures.earliest(reader.db, mode.pk, FIRST_READ) if s.failure.series != BY_PEOPLE]
    if mode.origin in ("person", "judge") or any(seen.failure.turn <= backfill.last_turn for seen in first):
        return Novelty([], is_old=True)
    times = rules.first_of_each_user((seen.failure.time, seen.user) for seen in first)[: rules.LOOKS[-1]]
    if len(times) < rules.LOOKS[0]:
        return Novelty([], is_old=len(first) == FIRST_READ)
    # Failures still in the queue may be earlier members.
    if reader.grouped_until < times[0]:
        return Novelty([], is_complete=False)
    compared_from, is_complete = _compared_from(reader, mode, times[0])
    history_from = max(compared_from, times[len(rules.STRAY_PENALTIES) - 1] - HISTORY)
    judges = {reader.exposure.judge_of(seen.failure.series) for seen in first}
    streams = {seen.failure.stream for seen in first}
    clock = partial(_traffic_between, reader, mode, judges, streams, history_from)
    if not (found := rules.when_new(times, clock, history_from, chance)):
        return Novelty([], is_old=is_complete and len(times) == rules.LOOKS[-1], is_complete=is_complete)
    return Novelty([seen for seen in first if times[found[0]] <= seen.failure.time <= times[found[1]]])


def _compared_from(reader: ProjectReader, mode: FailureMode, first_time: int) -> tuple[int, bool]:
    """Return the time from which every failure has been compared with a mode, and whether that time is final.

    Before it, the mode may have occurred without being named, so that history is no evidence that it is new.
    """
    if mode.origin != "model":
        return (mode.progress or {}).get("compared_from", -FOREVER), True
    db, streams = reader.db, list(reader.streams)
    one_offs = rereadable_one_offs(db, streams)
    waiting = failures.latest(db, WAITING, WAITING_CONSIDERED, streams=streams)
    unread = [s.failure.time for s in one_offs if s.failure.read_in_call < mode.named_in_call]
    unread += [seen.failure.time for seen in waiting]
    unread = [time for time in unread if time < first_time] + [first_time] * (len(waiting) == WAITING_CONSIDERED)
    # Before there was a model, a judge's failures all went to one mode.
    limits = [own.last_time for pk, own in reader.activity.items() if reader.modes[pk].origin == "judge"]
    limits += [seen.failure.time for seen in one_offs[ONE_OFFS_CONSIDERED - 1 :]]
    return max([-FOREVER, *unread, *limits]), not unread


def _traffic_between(
    reader: ProjectReader, mode: FailureMode, judges: set[str], streams: set[int], start: int, since: int, until: int
) -> float:
    """Return a period's other failures and a share of its checked turns, of the judges that find the mode.

    A judge that was added yesterday thus gives its modes only a day of history. In a busy hour, history is rounded
    down and the rest up, so that rounding never makes a mode look newer.
    """
    exposure = reader.exposure
    series = [*exposure.versions_of(judges), *([EVERY_TURN] if ALL_TURNS in judges else [])]
    turns = 0.0
    for pk in streams if since < until else ():
        turns += max(
            exposure.checked_between(reader.streams[pk], pk, judge, since, until, outwards=since > start).n
            for judge in judges
        )
    others = failures.count_others(reader.db, mode.pk, streams, series, since, until, MOST_COUNTED)
    return others + rules.FAILURES_PER_TURN * turns
