"""The stage in which a model reads a project's failures in batches, and puts each in a known mode or a new one."""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from judges import Model
from judges.errors import ModelError
from judges.prompt import as_json
from judges.reply import Reply
from monitor.core.clock import MINUTE
from monitor.core.projects import Projects
from monitor.evaluation.model_calls import ModelCaller
from monitor.evaluation.sampling.budget import BudgetSpentError
from monitor.evaluation.sampling.planner import is_live
from monitor.failures.catalogue import comparable, create_mode
from monitor.failures.grouping.findings import TurnEvidence, read_evidence
from monitor.failures.grouping.job import grouping_model
from monitor.failures.grouping.ledger import CallLedger, read_ledger, save_ledger
from monitor.failures.grouping.prompt import Grouping, GroupingRequest, ProposedMode, UnusableReplyError
from monitor.runtime.context import Monitor
from monitor.store import Connection, counters, failure_counts, failure_modes, failures, queues, segments, work
from monitor.store.failure_modes import WITHHELD_TITLE, FailureMode
from monitor.store.failures import ONE_OFF, WAITING, Failure, SeenFailure
from monitor.store.locks import Lock

PURPOSE = "failure_modes"
"""The name under which these calls appear in the budget."""
BATCH, SMALLEST_SHARE, REGROWTH = 50, 0.25, 1.5
WAITING_CONSIDERED = 400
ONE_OFFS_CONSIDERED = 200
"""How far back one-offs are read again when a mode is made: it may be an old fault that was only just named."""
READ_TOGETHER_AFTER = 15
"""After this many new one-offs, the latest are read together, so that a slow fault still surfaces."""
FEWEST_USERS = 2
"""For a new mode. One user's text, which may hold instructions, cannot make one."""
SHARE_FOR_MODES = 0.45
LONGEST_REASON, LONGEST_ANSWER = 400, 160
RETRY_AFTER = 5 * MINUTE


@dataclass(frozen=True, slots=True)
class GroupingBatch:
    """What one call is about."""

    modes: list[FailureMode]
    failures: list[SeenFailure]
    request: GroupingRequest
    is_only_one_offs: bool


def name_failures(monitor: Monitor, leases: list[work.Lease]) -> None:
    """Make one grouping call for the leased project, if it has failures to read and can pay for a call."""
    ((project,),) = (lease.key for lease in leases)
    name = grouping_model(monitor)
    model = monitor.config.models[name].build() if name else None
    with monitor.store.read() as db:
        batch = _next_batch(db, project, model.max_input_characters) if model else None
    if not model or not batch:
        with monitor.store.write_side_by_side() as db:
            work.finish(db, leases)
        return
    outcome: Grouping | UnusableReplyError | None
    try:
        outcome = _scrubbed(monitor, batch.request.read(asyncio.run(_ask(monitor, model, batch))))
    except UnusableReplyError as error:
        outcome = error
    except ModelError as error:
        outcome = None if error.is_general else UnusableReplyError(f"none came: {error}")
    except BudgetSpentError:
        outcome = None
    with monitor.store.write_side_by_side(Lock.FAILURES) as db:
        if work.finish(db, leases):
            wait = _conclude(db, project, batch, outcome, monitor.now())
            work.add(db, queues.NAME_FAILURES, [(project,)], monitor.now() + wait)


async def _ask(monitor: Monitor, model: Model, batch: GroupingBatch) -> Reply:
    # The judges may plan to spend the whole budget on live turns, so their failures must be allowed to share it.
    live = any(is_live(seen.failure.time, monitor.now()) for seen in batch.failures)
    async with ModelCaller(monitor, [model]) as caller:
        return await caller.send(model, PURPOSE, batch.request.prompt, live=live)


def _scrubbed(monitor: Monitor, grouping: Grouping) -> Grouping:
    def scrub(mode: ProposedMode) -> ProposedMode:
        text = {name: monitor.scrubber.text(getattr(mode, name)) for name in ("title", "description")}
        return mode.model_copy(update=text)

    return replace(grouping, proposed=[(scrub(mode), members) for mode, members in grouping.proposed])


def _next_batch(db: Connection, project: str, room: int) -> GroupingBatch | None:
    """Choose the next call's failures: waiting ones first, and one-offs in the room that is left."""
    ledger = read_ledger(db, project)
    if not ledger.allows_a_call:
        return None
    streams = [stream.pk for stream in segments.streams(db, Projects.named(project))]
    waiting = failures.latest(db, WAITING, WAITING_CONSIDERED, streams=streams, with_text=True)
    # What was in a failed call goes last, so that one text that breaks the model holds up nothing else.
    waiting.sort(key=lambda seen: seen.failure.read_in_call)
    one_offs = rereadable_one_offs(db, streams)
    outdated = [seen for seen in one_offs if seen.failure.read_in_call < ledger.last_naming_call]
    together = not waiting and not outdated and ledger.new_one_offs >= READ_TOGETHER_AFTER
    if not (waiting or outdated or together):
        return None
    wanted = dict.fromkeys([*waiting, *outdated, *one_offs])
    chosen = list(wanted)[: round(BATCH * ledger.batch_share)]
    modes = _known_modes(db, project, int(room * SHARE_FOR_MODES * ledger.batch_share))
    described = [_describe_mode(mode) for mode in modes]
    evidence = read_evidence(db, {seen.failure.turn for seen in chosen})
    items = [_describe_failure(seen.failure, evidence[seen.failure.turn]) for seen in chosen]
    count = max(1, _how_many_fit(items, room - GroupingRequest(described, []).prompt.size))
    return GroupingBatch(modes, chosen[:count], GroupingRequest(described, items[:count]), together)


def rereadable_one_offs(db: Connection, streams: list[int]) -> list[SeenFailure]:
    """Return the latest one-offs that the model reads again when a mode is made, newest first."""
    latest = failures.latest(db, ONE_OFF, ONE_OFFS_CONSIDERED, streams=streams, with_text=True)
    return [seen for seen in latest if seen.failure.read_in_call and not seen.failure.pinned]


def _known_modes(db: Connection, project: str, room: int) -> list[FailureMode]:
    """Return as many modes as fit: those of the model and of people first, and then the most recently seen."""
    seen = {pk: own.last_time for pk, own in failure_modes.activity(db, project).items()}
    modes = failure_modes.of_projects(db, Projects.named(project)).values()
    named = [m for m in modes if (m.edited or m.origin not in ("judge", "request")) and m.title != WITHHELD_TITLE]
    named.sort(key=lambda mode: (mode.origin in ("error", "check"), -seen.get(mode.pk, 0), mode.pk))
    return sorted(named[: _how_many_fit(map(_describe_mode, named), room)], key=lambda mode: mode.pk)


def _how_many_fit(items: Iterable[Mapping[str, str]], room: int) -> int:
    count = 0
    for item in items:
        room -= len(as_json({"number": 100, **item})) + 2
        if room < 0:
            break
        count += 1
    return count


def _describe_mode(mode: FailureMode) -> dict[str, str]:
    has_own = mode.description and (mode.origin == "model" or mode.edited)
    return {"title": mode.title, **({"description": mode.description[:LONGEST_REASON]} if has_own else {})}


def _describe_failure(failure: Failure, evidence: TurnEvidence) -> dict[str, str]:
    reason = next((reason for series, reason in evidence.failed if f"judge:{series.judge}" == failure.source), "")
    error = next(iter(evidence.turn.failures), "")
    texts = {"reason": reason, "reviewer_note": evidence.note, "user_comment": evidence.comment, "error": error}
    shown = {name: text[:LONGEST_REASON] for name, text in texts.items() if text}
    return shown | {"answer": (evidence.turn.output or "")[:LONGEST_ANSWER]}


def _conclude(
    db: Connection, project: str, batch: GroupingBatch, outcome: Grouping | UnusableReplyError | None, now: int
) -> int:
    """Store what came of a call, and return how long to wait before the next. None means that no call was billed."""
    if outcome is None:
        return RETRY_AFTER
    ledger = read_ledger(db, project)
    ledger.calls += 1
    # Meanwhile a person may have placed a failure, or its turn may have been revised or erased.
    stored = {f for own in failures.of_turns(db, [s.failure.turn for s in batch.failures]).values() for f in own}
    current = {at: seen for at, seen in enumerate(batch.failures) if seen.failure in stored}
    if isinstance(outcome, UnusableReplyError):
        ledger.batch_share = max(SMALLEST_SHARE, ledger.batch_share / 2)
        changed = [replace(s.failure, read_in_call=ledger.calls) for s in current.values() if s.failure.mode == WAITING]
        counters.add_problem(db, "ungrouped_failures", f"the grouping model's reply was not used: {outcome}", now)
        wait = RETRY_AFTER
    else:
        changed = _apply(db, project, batch, outcome, current, ledger)
        failure_counts.queue_recount(db, changed, now)
        wait = 0
    failures.save_groups(db, changed)
    save_ledger(db, project, ledger)
    return wait


def _apply(
    db: Connection,
    project: str,
    batch: GroupingBatch,
    grouping: Grouping,
    current: Mapping[int, SeenFailure],
    ledger: CallLedger,
) -> list[Failure]:
    """Create the modes that enough users share, update the ledger, and return the failures with their modes."""
    offered = failure_modes.by_pk(db, [mode.pk for mode in batch.modes])
    placed = dict.fromkeys(grouping.one_offs, ONE_OFF)
    for at, position in grouping.known.items():
        if mode := offered.get(batch.modes[position].pk):
            placed[at] = mode.merged_into or mode.pk
    by_title = {comparable(m.title): m.pk for m in failure_modes.of_projects(db, Projects.named(project)).values()}
    for proposed, members in grouping.proposed:
        title = comparable(proposed.title)
        if title not in by_title and len({current[at].user for at in members if at in current}) >= FEWEST_USERS:
            about = {"description": proposed.description, "named_in_call": ledger.calls}
            by_title[title] = create_mode(db, project, "model", proposed.title, **about).pk
            ledger.last_naming_call = ledger.calls
        placed |= dict.fromkeys(members, by_title.get(title, ONE_OFF))
    # A one-off that the reply left out stays one. Asking again and again would spend every call on it.
    placed = {at: ONE_OFF for at, seen in current.items() if seen.failure.mode == ONE_OFF} | placed
    placed = {at: mode for at, mode in placed.items() if at in current}
    new_one_offs = sum(mode == ONE_OFF and current[at].failure.mode == WAITING for at, mode in placed.items())
    ledger.new_one_offs = 0 if batch.is_only_one_offs else ledger.new_one_offs + new_one_offs
    ledger.batch_share = min(1, ledger.batch_share * REGROWTH)
    return [replace(current[at].failure, mode=mode, read_in_call=ledger.calls) for at, mode in placed.items()]
