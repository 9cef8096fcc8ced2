"""Has the model judges decide the turns that were drawn for the sample."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from hashlib import blake2b

from judges import Judge, Turn, Verdict
from judges.errors import ModelError
from judges.prompt import Prompt
from judges.step_verdicts import CAPPED
from monitor.core.clock import MINUTE, SECOND
from monitor.evaluation.configured_judges import ConfiguredJudge, scrub_verdict
from monitor.evaluation.model_calls import ModelCaller, health_of
from monitor.evaluation.registry import JudgeRegistry, register_judges
from monitor.evaluation.sampling.budget import BudgetSpentError
from monitor.evaluation.sampling.enqueue import due_tomorrow, rank
from monitor.evaluation.sampling.planner import is_live
from monitor.evaluation.score_export import enqueue_scores
from monitor.evaluation.session_judges import as_read_by
from monitor.runtime import generation
from monitor.runtime.context import Monitor
from monitor.store import Connection, counters, judge_batches, queues, reply_cache, turns, verdicts, work
from monitor.store.turn_locks import lock_turns
from monitor.store.turns import TurnSummary
from monitor.store.verdicts import StoredVerdict

BATCH = 32
SAVE_EVERY_SECONDS = 1
LEASE = 30 * SECOND
MAX_FAILURES = 3
BUDGET_SPENT = (
    "today's budget is spent, so drawn turns wait as pending; see sampling.max_usd_per_day and max_calls_per_day"
)

Outcome = Verdict | ModelError | BudgetSpentError


@dataclass(frozen=True, slots=True)
class JudgeTask:
    """One judge's work on one turn."""

    lease: work.Lease
    head: TurnSummary
    outcome: asyncio.Future[Outcome]
    calls: Sequence[tuple[bytes, asyncio.Future[Outcome]]] = ()
    """The digest and outcome of each model call: one for the turn, or one for each step."""


def run_model_judges(monitor: Monitor, leases: list[work.Lease]) -> None:
    """Have the model judges decide the leased turns, and store their verdicts."""
    asyncio.run(JudgeRound(monitor, register_judges(monitor)).run(leases))


def call_digest(monitor: Monitor, configured: ConfiguredJudge, prompt: Prompt) -> bytes:
    """Return the key under which the verdict on this prompt is cached."""
    content = f"{configured.version} {prompt.material}".encode()
    return blake2b(content, key=monitor.key[:64], digest_size=16).digest()


class JudgeRound:
    """Judges a set of leased turns. While its slowest call lasts it leases more, so that the call holds up no other."""

    def __init__(self, monitor: Monitor, registry: JudgeRegistry) -> None:
        self._monitor, self._registry = monitor, registry
        self._caller = ModelCaller(
            monitor, (configured.judge_and_model[1] for configured in registry.model_judges.values())
        )
        self._calls: dict[bytes, asyncio.Future[Outcome]] = {}

    async def run(self, leases: list[work.Lease]) -> None:
        """Make the calls, and save what has finished every second."""
        async with self._caller:
            first = waiting = self._start(leases)
            while waiting:
                await asyncio.wait({task.outcome for task in waiting}, timeout=SAVE_EVERY_SECONDS)
                done = [task for task in waiting if task.outcome.done()]
                waiting = [task for task in waiting if not task.outcome.done()]
                await asyncio.to_thread(self._save, done, [task.lease for task in waiting])
                self._calls = dict(call for task in waiting for call in task.calls)
                if any(not task.outcome.done() for task in first) and not self._monitor.stopping.is_set():
                    waiting += self._start(await asyncio.to_thread(self._claim, BATCH - len(waiting)))

    def _claim(self, limit: int) -> list[work.Lease]:
        with self._monitor.store.write_unlocked() as db:
            now = self._monitor.now()
            return work.claim(db, queues.JUDGE, now=now, due_by=now, until=now + LEASE, limit=limit, isolate=False)

    def _start(self, leases: Sequence[work.Lease]) -> list[JudgeTask]:
        ready: list[work.Lease] = []
        paused: dict[int, list[work.Lease]] = defaultdict(list)
        with self._monitor.store.read() as db:
            now = self._monitor.now()
            pauses = {series: self._paused_until(db, series) for series in {lease.key[1] for lease in leases}}
            # These come back to the queue when their batch has ended.
            batched = judge_batches.set_aside(db, {lease.key[0] for lease in leases})
            for lease in (lease for lease in leases if lease.key not in batched):
                until = pauses[lease.key[1]]
                (paused[until] if until > now else ready).append(lease)
            loaded = turns.load(db, {lease.key[0] for lease in ready})
            own = verdicts.own_probabilities(db, loaded)

            def queue_order(lease: work.Lease) -> int:
                pk, series = lease.key
                return rank(loaded[pk].head, own.get((pk, series)) or loaded[pk].head.probability or 1, now)

            # Leases come sorted by key. In a fixed random order, a budget that runs out favours no kind of turn.
            present = sorted((lease for lease in ready if lease.key[0] in loaded), key=queue_order)
            tasks = [self._start_task(db, lease, loaded[lease.key[0]]) for lease in present]
        gone = [lease for lease in ready if lease.key[0] not in loaded]
        gone += [lease for lease in leases if lease.key in batched]
        if gone or paused:
            with self._monitor.store.write_side_by_side() as db:
                work.finish(db, gone)
                for until, group in paused.items():
                    work.retry(db, group, until)
        return tasks

    def _paused_until(self, db: Connection, series: int) -> int:
        if configured := self._registry.model_judges.get(series):
            return health_of(db, configured.judge_and_model[1]).paused_until
        if series > self._registry.newest or not generation.is_current(self._monitor, db):
            return self._monitor.now() + MINUTE  # Left for the process that knows this judge.
        return 0

    def _start_task(self, db: Connection, lease: work.Lease, stored: turns.StoredTurn) -> JudgeTask:
        head, configured = stored.head, self._registry.model_judges.get(lease.key[1])
        if configured is None:
            return JudgeTask(lease, head, _known(Verdict.skipped(verdicts.INTERRUPTED)))
        turn = as_read_by(db, configured, stored)
        if head.expired or not configured.wants(turn):
            why = "its text has expired" if head.expired else "not a turn for this judge"
            return JudgeTask(lease, head, _known(Verdict.skipped(why)))
        judge, model = configured.judge_and_model
        if (skipped := judge.skip(turn)) is not None:
            return JudgeTask(lease, head, _known(skipped))
        calls, live = [], is_live(head.time, self._monitor.now())
        for step in judge.calls(turn):
            digest = call_digest(self._monitor, configured, judge.prompt(turn, model.max_input_characters, step))
            if (cached := reply_cache.find(db, digest)) is not None:
                self._calls[digest] = _known(cached)
            elif digest not in self._calls:
                self._calls[digest] = asyncio.create_task(self._ask(configured, turn, step, live))
            calls.append((digest, self._calls[digest]))
        return JudgeTask(lease, head, asyncio.create_task(_combine(judge, turn, [call for _, call in calls])), calls)

    async def _ask(self, configured: ConfiguredJudge, turn: Turn, step: int | None, live: bool) -> Outcome:
        judge, model = configured.judge_and_model
        try:
            send = partial(self._caller.send, model, configured.name, live=live)
            verdict = await judge.decide_call(turn, step, send, model.max_input_characters)
        except (ModelError, BudgetSpentError) as error:
            return error
        return await asyncio.to_thread(scrub_verdict, verdict, self._registry.scrub)

    def _save(self, done: Sequence[JudgeTask], in_hand: Sequence[work.Lease]) -> None:
        with self._monitor.store.write_side_by_side() as db:
            now, pks = self._monitor.now(), {task.head.pk for task in done}
            for token in {lease.token for lease in in_hand}:
                work.extend(db, [lease for lease in in_hand if lease.token == token], now + LEASE)
            lock_turns(db, pks, to="annotate")
            heads, given = turns.summaries(db, pks), verdicts.of_turns(db, pks)
            for task in done:
                pk, series = task.lease.key
                before = next((verdict for verdict in given[pk] if verdict.series == series), None)
                # A revised turn has been queued afresh, and a withdrawn verdict is not wanted.
                if before is None or heads[pk].revision != task.head.revision:
                    work.finish(db, [task.lease])
                    continue
                if not heads[pk].expired:
                    _cache_calls(db, task)
                if (verdict := self._conclude(db, task, before, now)) is not None and work.finish(db, [task.lease]):
                    self._store(db, heads[pk], before, verdict)

    def _conclude(self, db: Connection, task: JudgeTask, before: StoredVerdict, now: int) -> Verdict | None:
        """Return the verdict to store, or None after putting the work back."""
        outcome, lease = task.outcome.result(), task.lease
        if isinstance(outcome, Verdict):
            return outcome
        if isinstance(outcome, BudgetSpentError):
            if work.finish(db, [lease]):
                work.postpone(
                    db, queues.JUDGE, {lease.key: due_tomorrow(task.head, before.probability_on(task.head), now)}
                )
                counters.add_problem(db, "over_budget", BUDGET_SPENT, now)
            return None
        turn, series = lease.key
        health = health_of(db, self._registry.model_judges[series].judge_and_model[1])
        if not outcome.is_general and reply_cache.count_failure(db, turn, series, health.answered) >= MAX_FAILURES:
            reply_cache.clear_failures(db, turn, series)
            return Verdict.errored(f"{outcome}, again and again while it answered other calls")
        work.retry(db, [lease], health.paused_until if health.paused_until > now else work.next_try(lease, now))
        return None

    def _store(self, db: Connection, head: TurnSummary, before: StoredVerdict, verdict: Verdict) -> None:
        now, kept = self._monitor.now(), replace(verdict, reason="", steps=()) if head.expired else verdict
        if before.status != "pending" and before.verdict == kept:
            return
        verdicts.remove(db, [before])
        verdicts.save(db, [StoredVerdict.of(head.pk, before.series, kept)])
        queues.recount(db, [head], now)
        queues.redetect(db, [(head, before.series)], now)
        if verdict.status == "fail" and self._monitor.config.signals.model:
            # The signals' model also reads the message that follows a failed answer.
            queues.reread_sessions(db, [head], now)
        if (configured := self._registry.model_judges.get(before.series)) is None:
            return
        enqueue_scores(self._monitor, db, [head], {before.series: configured})
        if verdict.status == "error":
            # A step's name is a piece of the turn, which must not outlive it in a counter.
            cause = next((step.reason for step in verdict.steps if step.status == "error"), verdict.reason)
            counters.add_problem(db, "judge_errors", f"{configured.name}: {cause}", now)
        elif verdict.status == "skipped" and verdict.reason.startswith(CAPPED):
            detail = f"{configured.name} skips turns that have more steps than its max_steps and no failed one"
            counters.add_problem(db, "capped_turns", detail, now)


async def _combine(judge: Judge, turn: Turn, calls: Sequence[asyncio.Future[Outcome]]) -> Outcome:
    outcomes = [await call for call in calls]
    decided = [outcome for outcome in outcomes if isinstance(outcome, Verdict)]
    if len(decided) < len(outcomes):
        return next(outcome for outcome in outcomes if not isinstance(outcome, Verdict))
    return judge.combine(turn, decided)


def _cache_calls(db: Connection, task: JudgeTask) -> None:
    """Cache each decided call, so that a turn that is put back for one of its steps pays only for that one."""
    for digest, call in task.calls:
        if isinstance(verdict := call.result(), Verdict) and verdict.status in ("pass", "fail"):
            reply_cache.save(db, task.head.pk, digest, verdict)


def _known(verdict: Verdict) -> asyncio.Future[Outcome]:
    future: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
    future.set_result(verdict)
    return future
