"""Puts drawn turns to the model judges."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from hashlib import blake2b

from judges import Turn, Verdict
from judges.errors import ModelError
from monitor.core.clock import MINUTE, SECOND
from monitor.evaluation.configured_judges import ConfiguredJudge
from monitor.evaluation.model_calls import ModelCaller, health_of
from monitor.evaluation.registry import JudgeRegistry, register_judges
from monitor.evaluation.sampling.budget import BudgetSpentError
from monitor.evaluation.sampling.enqueue import rank, tomorrow
from monitor.evaluation.sampling.planner import is_live
from monitor.evaluation.score_export import enqueue_scores
from monitor.evaluation.session_judges import as_read_by
from monitor.runtime.context import Monitor
from monitor.store import Connection, counters, queues, reply_cache, turns, verdicts, work
from monitor.store.turns import TurnSummary
from monitor.store.verdicts import StoredVerdict

BATCH = 32
SAVE_EVERY_SECONDS = 1
LEASE = 30 * SECOND
MAX_STRIKES = 3
BUDGET_SPENT = (
    "today's budget is spent, so drawn turns wait as pending; see sampling.max_usd_per_day and max_calls_per_day"
)

Outcome = Verdict | ModelError | BudgetSpentError


@dataclass(frozen=True, slots=True)
class JudgeTask:
    lease: work.Lease
    head: TurnSummary
    digest: bytes
    outcome: asyncio.Future[Outcome]


def run_model_judges(monitor: Monitor, leases: list[work.Lease]) -> None:
    asyncio.run(JudgeBatch(monitor, register_judges(monitor)).run(leases))


class JudgeBatch:
    """One batch of work. While its slowest call lasts, more is taken on, so that the call holds up nothing else."""

    def __init__(self, monitor: Monitor, registry: JudgeRegistry) -> None:
        self._monitor, self._registry = monitor, registry
        self._caller = ModelCaller(
            monitor, (configured.judge_and_model[1] for configured in registry.model_judges.values())
        )
        self._calls: dict[bytes, asyncio.Future[Outcome]] = {}

    async def run(self, leases: list[work.Lease]) -> None:
        async with self._caller:
            first = waiting = self._start(leases)
            while waiting:
                await asyncio.wait({question.outcome for question in waiting}, timeout=SAVE_EVERY_SECONDS)
                done = [question for question in waiting if question.outcome.done()]
                waiting = [question for question in waiting if not question.outcome.done()]
                await asyncio.to_thread(self._save, done, [question.lease for question in waiting])
                self._calls = {question.digest: question.outcome for question in waiting}
                if any(not question.outcome.done() for question in first) and not self._monitor.stopping.is_set():
                    waiting += self._start(await asyncio.to_thread(self._claim, BATCH - len(waiting)))

    def _claim(self, limit: int) -> list[work.Lease]:
        with self._monitor.store.write() as db:
            now = self._monitor.now()
            return work.claim(db, queues.JUDGE, now=now, due_by=now, until=now + LEASE, limit=limit, isolate=False)

    def _start(self, leases: Sequence[work.Lease]) -> list[JudgeTask]:
        questions, gone = [], []
        ready: list[work.Lease] = []
        paused: dict[int, list[work.Lease]] = defaultdict(list)
        with self._monitor.store.read() as db:
            pauses = {series: self._paused_until(db, series) for series in {lease.key[1] for lease in leases}}
            for lease in leases:
                until = pauses[lease.key[1]]
                (paused[until] if until > self._monitor.now() else ready).append(lease)
            loaded = turns.load(db, {lease.key[0] for lease in ready})
            # Leases come sorted by key. In a fixed random order, a budget that runs out favours no kind of turn.
            for lease in sorted(ready, key=lambda x: self._order(loaded[x.key[0]].head) if x.key[0] in loaded else 0):
                pk, series = lease.key
                if pk not in loaded:
                    gone.append(lease)
                    continue
                head, configured = loaded[pk].head, self._registry.model_judges.get(series)
                turn = as_read_by(db, configured, loaded[pk]) if configured else loaded[pk].turn
                questions.append(JudgeTask(lease, head, *self._outcome(db, configured, head, turn)))
        if gone or paused:
            with self._monitor.store.write() as db:
                work.finish(db, gone)
                for until, group in paused.items():
                    work.retry(db, group, until)
        return questions

    def _paused_until(self, db: Connection, series: int) -> int:
        if series > self._registry.newest:
            return self._monitor.now() + MINUTE  # Left for the process that knows this judge.
        configured = self._registry.model_judges.get(series)
        return health_of(db, configured.judge_and_model[1]).paused_until if configured else 0

    def _order(self, head: TurnSummary) -> int:
        return rank(head, head.probability or 1, self._monitor.now())

    def _outcome(
        self, db: Connection, configured: ConfiguredJudge | None, head: TurnSummary, turn: Turn
    ) -> tuple[bytes, asyncio.Future[Outcome]]:
        if configured is None:
            return b"", _known(Verdict.skipped("this version of the judge is no longer configured"))
        if head.expired or not configured.wants(turn):
            return b"", _known(Verdict.skipped("its text has expired" if head.expired else "not a turn for this judge"))
        judge, model = configured.judge_and_model
        if (skipped := judge.skip(turn)) is not None:
            return b"", _known(skipped)
        content = f"{configured.version} {judge.prompt(turn, model.max_input_characters).material}".encode()
        digest = blake2b(content, key=self._monitor.key[:64], digest_size=16).digest()
        if (cached := reply_cache.find(db, digest)) is not None:
            return digest, _known(cached)
        if digest not in self._calls:
            self._calls[digest] = asyncio.create_task(
                self._ask(configured, turn, is_live(head.time, self._monitor.now()))
            )
        return digest, self._calls[digest]

    async def _ask(self, configured: ConfiguredJudge, turn: Turn, live: bool) -> Outcome:
        judge, model = configured.judge_and_model
        try:
            send = partial(self._caller.send, model, configured.name, live=live)
            verdict = await judge.decide(turn, send, model.max_input_characters)
        except (ModelError, BudgetSpentError) as error:
            return error
        return Verdict(verdict.status, await asyncio.to_thread(self._registry.scrub, verdict.reason))

    def _save(self, done: Sequence[JudgeTask], in_hand: Sequence[work.Lease]) -> None:
        with self._monitor.store.write() as db:
            now, pks = self._monitor.now(), {question.head.pk for question in done}
            for token in {lease.token for lease in in_hand}:
                work.extend(db, [lease for lease in in_hand if lease.token == token], now + LEASE)
            heads, given = turns.summaries(db, pks), verdicts.of_turns(db, pks)
            for question in done:
                pk, series = question.lease.key
                before = next((verdict for verdict in given[pk] if verdict.series == series), None)
                # A revised turn has been queued afresh, and a withdrawn verdict is not wanted.
                if before is None or heads[pk].revision != question.head.revision:
                    work.finish(db, [question.lease])
                elif (verdict := self._conclude(db, question, now)) is not None and work.finish(db, [question.lease]):
                    self._store(db, heads[pk], before, verdict, question.digest)

    def _conclude(self, db: Connection, question: JudgeTask, now: int) -> Verdict | None:
        """The verdict to store, or None with the work put back."""
        outcome, lease = question.outcome.result(), question.lease
        if isinstance(outcome, Verdict):
            return outcome
        if isinstance(outcome, BudgetSpentError):
            if work.finish(db, [lease]):
                work.postpone(db, queues.JUDGE, {lease.key: tomorrow(question.head, now)})
                counters.add_problem(db, "over_budget", BUDGET_SPENT, now)
            return None
        turn, series = lease.key
        health = health_of(db, self._registry.model_judges[series].judge_and_model[1])
        if not outcome.is_general and reply_cache.strike(db, turn, series, health.answered) >= MAX_STRIKES:
            reply_cache.forgive(db, turn, series)
            return Verdict.errored(f"{outcome}, again and again while it answered other calls")
        work.retry(db, [lease], health.paused_until if health.paused_until > now else work.next_try(lease, now))
        return None

    def _store(self, db: Connection, head: TurnSummary, before: StoredVerdict, verdict: Verdict, digest: bytes) -> None:
        now, reason = self._monitor.now(), "" if head.expired else verdict.reason
        if (before.status, before.reason) == (verdict.status, reason):
            return
        verdicts.remove(db, [before])
        verdicts.save(db, [StoredVerdict(head.pk, before.series, verdict.status, reason)])
        if verdict.status in ("pass", "fail") and not head.expired:
            reply_cache.save(db, head.pk, digest, verdict)
        queues.recount(db, [head], now)
        queues.redetect(db, [(head, before.series)], now)
        enqueue_scores(self._monitor, db, [head], {before.series: self._registry.model_judges[before.series]})
        if verdict.status == "error":
            name = self._registry.model_judges[before.series].name
            counters.add_problem(db, "judge_errors", f"{name}: {verdict.reason}", now)


def _known(verdict: Verdict) -> asyncio.Future[Outcome]:
    future: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
    future.set_result(verdict)
    return future
