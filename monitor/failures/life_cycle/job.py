"""The stage that moves a project's modes through their life cycle: new, fixed and back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from monitor.core.clock import MINUTE
from monitor.failures.grouping.backfill import backfill_progress
from monitor.failures.grouping.job import grouping_model
from monitor.failures.life_cycle import rules
from monitor.failures.life_cycle.fix_proof import fix_proof, longest_gaps, shortest_quiet, was_fixed_during
from monitor.failures.life_cycle.novelty import check_novelty
from monitor.failures.life_cycle.project_reader import ProjectReader
from monitor.runtime.context import Monitor
from monitor.runtime.generation import is_current
from monitor.store import Connection, failure_counts, failure_modes, failures, queues, work
from monitor.store.failure_modes import FailureMode
from monitor.store.failures import WAITING, SeenFailure
from monitor.store.locks import Lock

FEWEST_FOR_A_PROOF = 3
PROOFS_EVERY_RUN, OTHERWISE_EVERY, OR_ON_GROWTH = 3, 10 * MINUTE, 1.1
"""With more quiet modes than this, each is tested only this often, or when its quiet time has grown by this factor."""
MODES_IN_THE_BUDGET = 100
"""With more modes than this over all projects, each gets less of the false-alarm budget."""
LOOSEST_CHANCE = 0.01
REGROUPED_AT_ONCE = 1000


@dataclass(frozen=True, slots=True)
class ModeChange:
    """A mode before and after a review. `event` is set if it is news."""

    before: FailureMode
    after: FailureMode
    event: Literal["new", "back"] | None = None
    evidence: list[SeenFailure] = field(default_factory=list)
    """The failures that showed the event, oldest first."""


Announce = Callable[[Monitor, Connection, str, Sequence[ModeChange]], None]
"""Raises and resolves a project's alerts, in the transaction that stores the changes. `pipeline.py` passes it in."""


def review_modes(announce: Announce, monitor: Monitor, leases: list[work.Lease]) -> None:
    """Test each of the leased projects' modes for being new, fixed or back, and store what changed."""
    with monitor.store.read() as db:
        budget = monitor.config.alerts.false_alarms_per_month / max(
            1, failure_modes.count_tested(db) / MODES_IN_THE_BUDGET
        )
        chance = min(LOOSEST_CHANCE, rules.CHANCE_PER_LOOK * budget)
        changes = {project: _review(db, project, chance, monitor.now()) for project in {x.key[0] for x in leases}}
    with monitor.store.write_side_by_side(Lock.FAILURES, Lock.ALERTS) as db:
        for project in sorted({key[0] for key in work.finish(db, leases)}):
            stored = failure_modes.by_pk(db, [change.before.pk for change in changes[project]])
            # A person who acted meanwhile has also queued another review.
            current = [change for change in changes[project] if stored.get(change.before.pk) == change.before]
            for change in current:
                names = ("state", "state_since", "fix_shipped", "progress")
                failure_modes.change(db, change.after.pk, **{name: getattr(change.after, name) for name in names})
            _tidy(monitor, db, project)
            announce(monitor, db, project, current)
            if any(change.evidence for change in current):
                work.add(db, queues.REVIEW_MODES, [(project,)], monitor.now())


def _review(db: Connection, project: str, chance: float, now: int) -> list[ModeChange]:
    reader = ProjectReader(db, project, now)
    modes = [mode for mode in reader.modes.values() if mode.pk in reader.activity and mode.state != "ignored"]
    changes = [_check_arrival(reader, mode, chance) for mode in modes]
    quiet = [at for at, change in enumerate(changes) if _may_be_fixed(reader, change.after)]
    for at in quiet:
        after = _check_fix(reader, changes[at].after, now, is_rationed=len(quiet) > PROOFS_EVERY_RUN)
        changes[at] = replace(changes[at], after=after)
    return [change for change in changes if change.after != change.before]


def _check_arrival(reader: ProjectReader, mode: FailureMode, chance: float) -> ModeChange:
    """Return whether a mode is new or back. It gives one event at most, and another review follows each."""
    change = ModeChange(mode, mode) if mode.state == "fixed" else _check_new(reader, mode, chance)
    if change.event:
        return change
    after = change.after if mode.state == "fixed" else _check_gaps(reader, change.after)
    return replace(_check_return(reader, after), before=mode) if after.state == "fixed" else ModeChange(mode, after)


def _check_gaps(reader: ProjectReader, mode: FailureMode) -> FailureMode:
    """Return the mode as fixed if a gap between its occurrences proves that it was."""
    span, progress = reader.activity[mode.pk], mode.progress or {}
    size = [span.first_time, span.last_time, span.failures]
    if span.failures <= FEWEST_FOR_A_PROOF or progress.get("gaps_at_size") == size:
        return mode
    if reader.grouped_until < span.last_time:
        return mode  # Failures that are still in the queue may fill a gap.
    gaps = longest_gaps(reader, mode)
    for since, until in gaps:
        if [since, until] not in progress.get("gaps", ()) and was_fixed_during(reader, mode, since, until):
            return replace(_with_progress(mode, quiet_from=since), state="fixed", state_since=until - 1)
    return _with_progress(mode, gaps=gaps, gaps_at_size=size)


def _check_fix(reader: ProjectReader, mode: FailureMode, now: int, *, is_rationed: bool) -> FailureMode:
    """Return the mode as fixed if the traffic since it was last seen, or since its fix shipped, proves that it is."""
    if is_rationed:
        quiet, last = _quiet_for(reader, mode), (mode.progress or {}).get("last_proof")
        if last and now < last["time"] + OTHERWISE_EVERY and last["quiet"] <= quiet < OR_ON_GROWTH * last["quiet"]:
            return mode
        mode = _with_progress(mode, last_proof={"time": now, "quiet": quiet})
    if not fix_proof(reader, mode).is_proved:
        return mode
    mode = _with_progress(mode, quiet_from=reader.activity[mode.pk].last_time + 1)
    return replace(mode, state="fixed", state_since=reader.latest_turn)


def _with_progress(mode: FailureMode, **values: object) -> FailureMode:
    return replace(mode, progress=(mode.progress or {}) | values)


def _check_new(reader: ProjectReader, mode: FailureMode, chance: float) -> ModeChange:
    span = reader.activity[mode.pk]
    progress, size = mode.progress or {}, [span.first_time, span.failures]
    if progress.get("is_known") or span.failures < rules.LOOKS[0] or progress.get("tested_at_size") == size:
        return ModeChange(mode, mode)
    novelty = check_novelty(reader, mode, chance)
    if novelty.evidence:
        return ModeChange(mode, _with_progress(mode, is_known=True), "new", novelty.evidence)
    after = _with_progress(mode, is_known=novelty.is_old, tested_at_size=size) if novelty.is_complete else mode
    return ModeChange(mode, after)


def _quiet_for(reader: ProjectReader, mode: FailureMode) -> int:
    """Return the turn time that has passed since a mode was last seen, or since its fix shipped if that is longer."""
    last_seen = reader.activity[mode.pk].last_time
    return reader.latest_turn - min(last_seen, mode.fix_shipped or last_seen)


def _may_be_fixed(reader: ProjectReader, mode: FailureMode) -> bool:
    span, quiet = reader.activity[mode.pk], _quiet_for(reader, mode)
    return mode.state != "fixed" and span.failures >= FEWEST_FOR_A_PROOF and quiet >= max(1, shortest_quiet(mode, span))


def _check_return(reader: ProjectReader, mode: FailureMode) -> ModeChange:
    quiet_from = mode.progress["quiet_from"]
    if reader.activity[mode.pk].last_time < quiet_from:
        return ModeChange(mode, mode)
    found = failures.earliest(reader.db, mode.pk, 10 * rules.BACK_OCCURRENCES, quiet_from)
    since = list({seen.failure.turn: seen for seen in found}.values())
    if (index := rules.when_back([(seen.failure.time, seen.user) for seen in since])) is None:
        return ModeChange(mode, mode)
    returned = since[0].failure.time
    after = _with_progress(mode, is_known=True, lull=(returned - quiet_from) * 3 // 2)
    # A fix that shipped before the return has not held. A later one may.
    shipped = mode.fix_shipped if (mode.fix_shipped or 0) > returned else None
    after = replace(after, state="back", state_since=returned, fix_shipped=shipped)
    is_from_before_upgrade = since[index].failure.turn <= backfill_progress(reader.db).last_turn
    return ModeChange(mode, after, None if is_from_before_upgrade else "back", since[: index + 1])


def _tidy(monitor: Monitor, db: Connection, project: str) -> None:
    """Remove the modes that have lost all their turns, and regroup what waits for a model that was switched off."""
    empty = failure_modes.without_failures(db, project)
    counted = failure_counts.spans(db, empty) if empty else {}
    if gone := [pk for pk, mode in empty.items() if not (mode.edited or mode.state == "ignored" or pk in counted)]:
        failure_modes.remove(db, gone)
    if grouping_model(monitor) is None:
        waiting = failures.latest(db, WAITING, REGROUPED_AT_ONCE, with_text=True)
        if waiting and is_current(monitor, db):
            work.add(db, queues.GROUP_FAILURES, {(s.failure.turn,): s.failure.time for s in waiting}, monitor.now())
