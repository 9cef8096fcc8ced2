"""The stages' queues, and what a change puts on them."""

from collections.abc import Collection, Iterable

from monitor.core.clock import SECOND
from monitor.store import Connection, failures, rollup_changes, series_history, work
from monitor.store.turns import TurnSummary

ERASE = "erase"  # (trace pk,)
SETTLE = "settle"  # (trace pk,)
MATCH_FEEDBACK = "match_feedback"  # (project, "turn" or "session", id)
SIGNALS = "signals"  # (project, "turn" or "session", id)
SAMPLE = "sample"  # (turn pk,)
JUDGE = "judge"  # (turn pk, series pk)
QUIET_SESSIONS = "quiet_sessions"  # (stream pk, session id), or (stream pk, None, turn pk)
REPHRASE_LLM = "second_opinion"  # (turn pk, pk of the turn that follows it)
TO_LANGFUSE = "langfuse_scores"  # (turn pk, series pk)
TO_OTLP = "evaluation_events"  # (turn pk, series pk)
JUDGE_DRAFTS = "judge_drafts"  # (draft id,)
GROUP_FAILURES = "group_failures"  # (turn pk,)
NAME_FAILURES = "name_failures"  # (project,)
COUNT_FAILURES = "count_failures"  # (stream pk, hour)
REVIEW_MODES = "review_failure_modes"  # (project,), or (project, "quiet")
ROLL_UP = "roll_up"  # (stream pk, hour)
OLD_ROLLUPS = "old_rollups"  # (stream pk, hour); `roll_up` moves these to its own queue, a few at a time
DETECT = "detect"  # (stream pk, series pk or a measure's name)
REWATCH = "rewatch"  # (stream pk,); `alerts.periodic` takes these
NOTIFY = "notify"  # (channel,)

GATHER_FOR = SECOND // 4
REVIEW_MODES_WHEN_QUIET, REVIEW_MODES_EVERY = SECOND, 30 * SECOND


def earliest(pairs: Iterable[tuple[work.WorkKey, int]]) -> dict[work.WorkKey, int]:
    since: dict[work.WorkKey, int] = {}
    for key, time in pairs:
        since[key] = min(time, since.get(key, time))
    return since


def reread_sessions(db: Connection, heads: Iterable[TurnSummary], now: int) -> None:
    keys = (
        ((h.project, "session", h.session_id) if h.session_id else (h.project, "turn", h.id), h.time) for h in heads
    )
    work.add(db, SIGNALS, earliest(keys), now)


def resample(db: Connection, heads: Iterable[TurnSummary], now: int) -> None:
    work.add(db, SAMPLE, [(head.pk,) for head in heads], now)


def recount_rollups(db: Connection, heads: Collection[TurnSummary], now: int) -> None:
    """Queue the rollup blocks of these turns to be counted again."""
    hours = rollup_changes.add(db, "turns", ((head.stream, head.session_id, head.time) for head in heads))
    work.add(db, ROLL_UP, hours, now + GATHER_FOR)


def recount(db: Connection, heads: Collection[TurnSummary], now: int) -> None:
    """Queue all that depends on what is counted about these turns: rollups, detection and failure modes."""
    recount_rollups(db, heads, now)
    work.add(db, REWATCH, earliest(((head.stream,), head.time) for head in heads), now)
    times = {head.pk: head.time for head in heads}
    work.add(db, GROUP_FAILURES, {(pk,): times[pk] for pk in failures.needing_grouping(db, times)}, now + GATHER_FOR)
    review_modes(db, {head.project for head in heads}, now)


def regroup(db: Connection, pks: Iterable[int], now: int) -> None:
    """Queue turns to have their failures grouped again, as after a label."""
    work.add(db, GROUP_FAILURES, [(pk,) for pk in pks], now)


def regroup_after_rollback(db: Connection, series: int, now: int) -> None:
    """Queue the turns on which this series' verdict, now that it is in use again, replaces another version's."""
    times = series_history.failed_and_judged_again(db, series)
    work.add(db, GROUP_FAILURES, {(pk,): time for pk, time in times.items()}, now)


def review_modes(db: Connection, projects: Collection[str], now: int) -> None:
    """Queue these projects to have their failure modes tested for being new, fixed or back.

    That happens as soon as a project's changes pause, and otherwise at intervals.
    """
    work.postpone(db, REVIEW_MODES, {(project, "quiet"): now + REVIEW_MODES_WHEN_QUIET for project in projects})
    work.add(db, REVIEW_MODES, [(project,) for project in projects], now + REVIEW_MODES_EVERY)


def redetect(db: Connection, changed: Iterable[tuple[TurnSummary, int]], now: int) -> None:
    """Queue the detectors to run again, because these turns' verdicts from these series have changed."""
    work.add(db, DETECT, earliest(((head.stream, series), head.time) for head, series in changed), now + GATHER_FOR)
