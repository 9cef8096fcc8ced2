"""Gathers the evidence that a mode is fixed: turns of the kind that used to show it, checked without finding it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from math import ceil, inf

from judges.rates import Sums
from monitor.core.clock import DAY, FOREVER, MINUTE, hour_of
from monitor.core.dimensions import DEPLOYED
from monitor.failures.exposure import ALL_TURNS, Checker
from monitor.failures.life_cycle import rules
from monitor.failures.life_cycle.project_reader import ProjectReader
from monitor.failures.life_cycle.rules import FixEvidence
from monitor.store import failures
from monitor.store.failure_modes import EXPIRED_UNTIL, FailureMode, ModeActivity
from monitor.store.failures import BY_PEOPLE, EVERY_TURN, WAITING, SeenFailure

LATEST_READ = 300
RATE_FROM_LATEST = 60
"""The earlier rate is that of these occurrences, so a mode that has only become rarer is held to its new rate."""
RATE_FROM_RETURN = 10
"""With this many occurrences since it came back, the quiet time before them is left out of its rate."""
TIMES_READ, MOST_GAPS, LONG_GAP = 2000, 3, 8
"""A long gap is this many times the median. In steady traffic, any proof takes a longer one."""
LONGEST_RATE_PERIOD = 90 * DAY
SHORTEST_QUIET, LONGEST_QUIET = 10 * MINUTE, 2 * DAY


@dataclass(frozen=True, slots=True)
class FixProof:
    """How far a mode is from being proved fixed."""

    is_proved: bool = False
    since: int | None = None
    """The start of the stretch that is the best evidence: when the mode was last seen, or when its fix shipped."""
    checked: int = 0
    """The turns in that stretch that could have shown it."""
    seen: int = 0
    needed: int | None = None
    """How many more turns it takes, in the mix of traffic that used to show it. None if it was too rare to tell."""
    progress: float = 0
    """From 0 to 1."""
    judge_changed: bool = False
    """There is no proof because it was found by earlier versions of a judge, and hardly by the current one."""


def shortest_quiet(mode: FailureMode, span: ModeActivity) -> int:
    """Return how long a mode must stay away, however many turns pass.

    Busy traffic gives proof within seconds of any lull. And a mode that once came back after a quiet night must
    outlast such a night, unless a person has shipped a fix.
    """
    earlier_lull = 0 if mode.fix_shipped else min(LONGEST_QUIET, (mode.progress or {}).get("lull", 0))
    return int(max(min(SHORTEST_QUIET, (span.last_time - span.first_time) // 10), earlier_lull))


def fix_proof(reader: ProjectReader, mode: FailureMode) -> FixProof:
    """Return the better of two proofs: the quiet since the mode was last seen, and the time since its fix shipped."""
    latest = failures.latest(reader.db, mode.pk, LATEST_READ)
    if not latest:
        return FixProof()
    last_seen = max(latest[0].failure.time, (mode.progress or {}).get(EXPIRED_UNTIL, -FOREVER))
    starts = [(last_seen + 1, rules.threshold_after_a_gap(reader.activity[mode.pk].failures))]
    starts += [(mode.fix_shipped, rules.THRESHOLD_AFTER_A_FIX)] if mode.fix_shipped is not None else []
    proofs = [_proof_from(reader, mode, latest, start, threshold) for start, threshold in starts]
    return max(proofs, key=lambda proof: (proof.is_proved, -(inf if proof.needed is None else proof.needed)))


def longest_gaps(reader: ProjectReader, mode: FailureMode) -> list[list[int]]:
    """Return the few stretches, between two of a mode's occurrences, that are long enough to have been a fix.

    When history is imported, a fix and the mode's return arrive together, and only such a gap shows them.
    """
    span = reader.activity[mode.pk]
    # Where retention has left only labelled turns, the gaps between them mean nothing.
    since = max(mode.state_since or -FOREVER, (mode.progress or {}).get(EXPIRED_UNTIL, -FOREVER))
    times = failures.latest_times(reader.db, mode.pk, since, TIMES_READ)
    gaps = sorted(pairwise(times), key=lambda gap: gap[0] - gap[1])
    usual = gaps[len(gaps) // 2][1] - gaps[len(gaps) // 2][0] if gaps else 0
    shortest = max(LONG_GAP * usual, shortest_quiet(mode, span))
    return sorted([last + 1, following] for last, following in gaps[:MOST_GAPS] if following - last > shortest)


def was_fixed_during(reader: ProjectReader, mode: FailureMode, since: int, until: int) -> bool:
    """Return whether one of `longest_gaps` would have proved the mode fixed."""
    latest = failures.latest(reader.db, mode.pk, LATEST_READ, until=since)
    threshold = rules.threshold_after_a_gap(reader.activity[mode.pk].failures)
    return _proof_from(reader, mode, latest, since, threshold, until).is_proved


def _proof_from(
    reader: ProjectReader,
    mode: FailureMode,
    latest: Sequence[SeenFailure],
    start: int,
    threshold: float,
    end: int = FOREVER,
) -> FixProof:
    found = [seen for seen in latest if start - LONGEST_RATE_PERIOD < seen.failure.time < start]
    # A new version of a judge may not look for the fault at all, so it is held only to what it has found itself.
    earlier = _rate_sample(mode, [seen for seen in found if seen.failure.series not in reader.retired_series])
    if len(earlier) < 2:
        return FixProof(since=start, judge_changed=len(_rate_sample(mode, found)) >= 2)
    # The oldest only opens the period. Counting it too would overstate the rate.
    opening, earlier = earlier[-1].failure.time + 1, earlier[:-1]
    since, until = _read_stretch(reader, earlier, start, end)
    # A fix may have worked a while before anybody said so. That quiet time is not part of the earlier rate.
    closing = earlier[0].failure.time + 1
    exposure = reader.exposure

    @cache
    def checked(stream: int, segment: int, judge: Checker) -> tuple[Sums, Sums]:
        between = partial(exposure.checked_between, reader.streams[stream], segment, judge)
        return between(opening, closing, outwards=True), between(since, until, outwards=False)

    # Each earlier occurrence stands for its own kind of turn, and is expected again only as that kind is checked again.
    kinds = [(s.failure.stream, _checker(s), _strata(reader, mode, s)) for s in earlier]
    expected = sum(min(_growth(*checked(stream, pk, judge)) for pk in strata) for stream, judge, strata in kinds)
    ((stream, judge), _), *_ = Counter((stream, judge) for stream, judge, _ in kinds).most_common()
    turns_before, turns_after = (sums.n for sums in checked(stream, stream, judge))
    seen = sum(seen.failure.time >= start for seen in latest)
    evidence = FixEvidence(len(earlier), expected, seen, threshold)
    goal = evidence.expected_for_proof
    return FixProof(
        is_proved=evidence.is_proof
        and min(until, reader.latest_turn) - since >= shortest_quiet(mode, reader.activity[mode.pk]),
        since=start,
        checked=round(turns_after),
        seen=seen,
        needed=None if goal == inf else max(0, ceil((goal - expected) * turns_before / len(earlier))),
        progress=min(1.0, expected / goal),
    )


def _checker(seen: SeenFailure) -> Checker:
    return ALL_TURNS if seen.failure.series == EVERY_TURN else seen.failure.series


def _rate_sample(mode: FailureMode, latest: Sequence[SeenFailure]) -> list[SeenFailure]:
    """Return the occurrences that give the earlier rate, newest first. A user counts once in an hour."""
    once: dict[tuple[str, int], SeenFailure] = {}
    for seen in latest:
        if seen.failure.series != BY_PEOPLE:  # People read few turns, and not at random.
            once.setdefault((seen.user, hour_of(seen.failure.time)), seen)
    sample = list(once.values())[:RATE_FROM_LATEST]
    since_return = [seen for seen in sample if seen.failure.time >= (mode.state_since or 0)]
    return since_return if mode.state == "back" and len(since_return) >= RATE_FROM_RETURN else sample


def _read_stretch(reader: ProjectReader, earlier: Sequence[SeenFailure], start: int, end: int) -> tuple[int, int]:
    """Return the longest stretch between two times in which every failure has been grouped."""
    needs_signals = any(seen.failure.source in ("request", "comment") for seen in earlier)
    end = max(start, min(end, reader.grouped_until, reader.signals_until if needs_signals else FOREVER))
    sampled = {pk for pk, series in reader.exposure.series.items() if series.sampled}
    if not any(seen.failure.series in sampled or seen.failure.source == "comment" for seen in earlier):
        return start, end  # Errors, checks and requests never wait for the model.
    streams = {seen.failure.stream for seen in earlier}
    waiting = [seen.failure.time for seen in failures.earliest(reader.db, WAITING, LATEST_READ, start, streams)]
    end = min(end, waiting[-1]) if len(waiting) == LATEST_READ else end
    marks = [start - 1, *(time for time in waiting if time < end), end]
    last, following = max(pairwise(marks), key=lambda gap: min(gap[1], reader.latest_turn) - gap[0])
    return last + 1, following


def _strata(reader: ProjectReader, mode: FailureMode, seen: SeenFailure) -> list[int]:
    """Return the segments that say what kind of turn it was: its stream, tags, topic, language and metadata.

    A fix changes the release, prompt or model, and may change which tools are called. But only a call to a tool can
    show that tool's error.
    """
    failed_tool = mode.pattern.get("place") if isinstance(mode.pattern, dict) and mode.origin == "error" else None
    own = (reader.segments[pk] for pk in seen.segments if pk in reader.segments)
    return [s.pk for s in own if s.dimension not in DEPLOYED and (s.dimension != "tool" or s.value == failed_tool)]


def _growth(before: Sums, after: Sums) -> float:
    """Return how many times as much was checked after as before, by count or by weight, whichever is less.

    The two differ when the sampling rate has changed.
    """
    return min(after.n / before.n, after.w / before.w) if before.n else 0.0
