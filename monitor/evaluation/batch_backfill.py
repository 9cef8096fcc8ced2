"""Judges the turns that a backfill set aside through the provider's batch API, at half price.

A batch's replies only fill the cache of verdicts. Its turns then go back on the judges' queue, where the ordinary
worker finds them cached and stores them, so revisions, erasure and exports are handled in one place. Whatever a batch
did not decide is asked directly there.
"""

import asyncio
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from judges import Turn, Verdict
from judges.endpoint import BATCH_APIS
from judges.errors import ModelError
from judges.prompt import Prompt
from monitor.core.clock import DAY, MINUTE
from monitor.evaluation.configured_judges import ConfiguredJudge, scrub_verdict
from monitor.evaluation.registry import register_judges, scrub_with
from monitor.evaluation.sampling import budget
from monitor.evaluation.sampling.enqueue import LATE_RANK
from monitor.evaluation.session_judges import as_read_by
from monitor.evaluation.worker import BUDGET_SPENT, call_digest
from monitor.runtime import generation
from monitor.runtime.context import Monitor
from monitor.store import Connection, counters, judge_batches, queues, reply_cache, turns, work
from monitor.store.judge_batches import SubmittedBatch
from monitor.store.spending import Spend

if TYPE_CHECKING:
    from pydantic_ai.models.batch import BatchResult

    from judges.providers.batches import BatchClient

MOST_TURNS = 1000
# Far under the providers' 200 MB, even in escaped Cyrillic.
MOST_CHARACTERS = 20_000_000
MAX_ATTEMPTS = 3
SUBMITTING_TAKES = 10 * MINUTE
GIVE_UP_AFTER = 7 * DAY
PROBLEM = "failed_batches"


@dataclass(frozen=True, slots=True)
class BatchCall:
    """One prompt that a turn still needs an answer to."""

    turn: Turn
    prompt: Prompt


def batch_period(monitor: Monitor) -> int | None:
    """Return how often batches are looked after, or None if no model is configured."""
    return MINUTE if monitor.config.models else None


def run_batches(monitor: Monitor) -> bool:
    """Submit the turns that wait, and collect the batches that have ended. Returns whether more can be submitted."""
    with monitor.store.read() as db:
        wanted = judge_batches.count_turns(db).keys() | {batch.series for batch in judge_batches.submitted(db)}
    registry, has_more = register_judges(monitor), False
    for series in sorted(wanted):
        configured = registry.model_judges.get(series)
        if configured and configured.judge_and_model[1].provider in BATCH_APIS:
            has_more |= asyncio.run(_submit_and_collect(monitor, series, configured))
        elif series <= registry.newest:
            _abandon(monitor, series)
    return has_more


async def _submit_and_collect(monitor: Monitor, series: int, configured: ConfiguredJudge) -> bool:
    from judges.providers.batches import BatchClient

    async with BatchClient(configured.judge_and_model[1]) as client:
        run = BatchRun(monitor, series, configured, client)
        if await run.submit():
            return True
        with monitor.store.read() as db:
            own = [batch for batch in judge_batches.submitted(db) if batch.series == series]
        for batch in own:
            await run.collect(batch)
    return False


class BatchRun:
    """Submits and collects one judge's batches."""

    def __init__(self, monitor: Monitor, series: int, configured: ConfiguredJudge, client: "BatchClient") -> None:
        self._monitor, self._series, self._configured, self._client = monitor, series, configured, client
        self._judge, self._model = configured.judge_and_model

    async def submit(self) -> bool:
        """Submit as many of the waiting turns as one batch and the budget take. Returns whether any made progress."""
        with self._monitor.store.read() as db:
            attempts = judge_batches.attempts_by_turn(db, self._series, None, MOST_TURNS)
            # OpenAI fails a whole batch that is above the account's limit on queued tokens, so retries are smaller.
            pks = list(attempts)[: MOST_TURNS >> 2 * max(attempts.values(), default=0)]
            needed = self._uncached_calls(db, pks, MOST_CHARACTERS)
        if not needed:
            return False
        unique: dict[bytes, Prompt] = {}
        guesses: dict[int, Spend] = {}
        for pk, calls in needed.items():
            if calls:
                new = {digest: call.prompt for digest, call in calls.items() if digest not in unique}
                guesses[pk] = sum((budget.estimate_spend(self._model, prompt) for prompt in new.values()), Spend())
                unique |= new
        with self._monitor.store.write() as db:
            now, settings = self._monitor.now(), self._monitor.config.sampling
            _release(db, self._series, needed.keys() - guesses.keys())
            count, charged = budget.reserve_batch(
                db, settings, now, self._configured.name, self._model, guesses.values()
            )
            if not (taken := list(guesses)[:count]):
                counters.add_problem(db, "over_budget", BUDGET_SPENT, now, len(guesses))
                return len(guesses) < len(needed)
            # Recorded first: if this process dies in the middle of submitting, the money may still have been spent.
            batch = judge_batches.begin(db, self._series, taken, charged, now)
        try:
            handle = await self._client.submit({digest.hex(): unique[digest] for pk in taken for digest in needed[pk]})
        except ModelError as error:
            with self._monitor.store.write() as db:
                # A server with no batch API will never take them. For any other fault they wait, as direct calls do.
                is_lasting = not error.retry or error.status in (404, 405)
                # When the connection broke, the provider may have taken it all the same.
                spent = charged if error.fault == "failed" and not error.status else Spend()
                self._end(db, batch, spent, f"a batch was not taken: {error}", counts_as_attempt=is_lasting)
            return False
        with self._monitor.store.write() as db:
            judge_batches.save_handle(db, batch.pk, handle)
        return True

    async def collect(self, batch: SubmittedBatch) -> None:
        """If the batch has ended, cache its verdicts, settle its cost, and send its turns on or back."""
        age = self._monitor.now() - batch.time
        if batch.handle is None:
            if age > SUBMITTING_TAKES:
                with self._monitor.store.write() as db:
                    self._end(db, batch, batch.charged, "a process stopped while submitting a batch; it is sent again")
            return
        try:
            results = await self._client.results(batch.handle)
        except ModelError as error:
            with self._monitor.store.write() as db:
                if error.status == 404 or age > GIVE_UP_AFTER:
                    self._end(db, batch, batch.charged, "the provider no longer has a batch; it is sent again")
                else:
                    self._note_problem(db, f"a batch could not be read yet: {error}")
            return
        if results is not None:
            self._save(batch, results)

    def _save(self, batch: SubmittedBatch, results: Collection["BatchResult"]) -> None:
        with self._monitor.store.read() as db:
            needed = self._uncached_calls(db, judge_batches.attempts_by_turn(db, self._series, batch.pk))
        calls = {digest.hex(): call for own in needed.values() for digest, call in own.items()}
        outcomes, spent = self._read_results(batch, results, calls)
        errors = [outcome for outcome in outcomes.values() if isinstance(outcome, ModelError)]
        # When every call is rejected, the fault is the batch's, and asking each directly would double the price.
        failed_whole = len(errors) == len(outcomes) > 1
        with self._monitor.store.write() as db:
            heads, done = turns.summaries(db, needed), []
            for pk in needed.keys() & heads.keys():
                own = {digest: outcomes.get(digest.hex()) for digest in needed[pk]}
                for digest, outcome in own.items():
                    if isinstance(outcome, Verdict) and outcome.status in ("pass", "fail") and not heads[pk].expired:
                        reply_cache.save(db, pk, digest, outcome)
                if not any(
                    x is None or (isinstance(x, ModelError) and (x.retry or failed_whole)) for x in own.values()
                ):
                    done.append(pk)
            _release(db, self._series, done)
            self._end(db, batch, spent, f"calls in a batch failed: {errors[0]}" if errors else None)

    def _read_results(
        self, batch: SubmittedBatch, results: Collection["BatchResult"], calls: Mapping[str, BatchCall]
    ) -> tuple[dict[str, Verdict | ModelError], Spend]:
        """Return each call's outcome by its id, and what the batch cost."""
        outcomes: dict[str, Verdict | ModelError] = {}
        spent, usual = Spend(), batch.charged * (1 / max(1, batch.charged.calls))
        for result in results:
            # The guess stands for a reply without token counts, and for a turn that was since erased or revised.
            cost = usual if result.status == "succeeded" else Spend()
            if call := calls.get(result.custom_id):
                try:
                    reply = self._client.read(result, call.prompt)
                except ModelError as error:
                    outcomes[result.custom_id] = error
                else:
                    verdict = self._judge.read_reply(call.turn, call.prompt, reply)
                    outcomes[result.custom_id] = scrub_verdict(verdict, scrub_with(self._monitor))
                    if reply.input_tokens:
                        cost = budget.at_batch_price(
                            budget.spend_of_call(self._model, reply.input_tokens, reply.output_tokens)
                        )
            spent += cost
        return outcomes, spent

    def _uncached_calls(
        self, db: Connection, pks: Collection[int], most_characters: float = float("inf")
    ) -> dict[int, dict[bytes, BatchCall]]:
        """Return, by turn and digest, the calls that are still needed. It stops at a turn past `most_characters`."""
        loaded, size = turns.load(db, pks), 0
        needed: dict[int, dict[bytes, BatchCall]] = {}
        for pk in filter(loaded.__contains__, pks):
            if size > most_characters:
                break
            turn, needed[pk] = as_read_by(db, self._configured, loaded[pk]), {}
            if loaded[pk].head.expired or not self._configured.wants(turn) or self._judge.skip(turn) is not None:
                continue
            for step in self._judge.calls(turn):
                prompt = self._judge.prompt(turn, self._model.max_input_characters, step)
                if reply_cache.find(db, digest := call_digest(self._monitor, self._configured, prompt)) is None:
                    needed[pk][digest] = BatchCall(turn, prompt)
                    size += prompt.size
        return needed

    def _end(
        self,
        db: Connection,
        batch: SubmittedBatch,
        spent: Spend,
        problem: str | None,
        *,
        counts_as_attempt: bool = True,
    ) -> None:
        attempts = judge_batches.attempts_by_turn(db, self._series, batch.pk)
        if not judge_batches.end(db, batch, counts_as_attempt=counts_as_attempt):
            return
        budget.correct_batch(db, batch.time, self._configured.name, self._model, batch.charged, spent)
        if problem:
            self._note_problem(db, problem)
        if counts_as_attempt and (exhausted := [pk for pk, count in attempts.items() if count >= MAX_ATTEMPTS]):
            _release(db, self._series, exhausted)
            self._note_problem(db, f"turns that failed in {MAX_ATTEMPTS} batches are judged directly, at full price")

    def _note_problem(self, db: Connection, detail: str) -> None:
        counters.add_problem(db, PROBLEM, f"{self._configured.name}: {detail}", self._monitor.now())


def _release(db: Connection, series: int, pks: Collection[int]) -> None:
    """Put turns back on the judges' queue, behind live traffic."""
    judge_batches.remove_turns(db, series, pks)
    work.postpone(db, queues.JUDGE, {(pk, series): LATE_RANK for pk in pks})


def _abandon(monitor: Monitor, series: int) -> None:
    """Give up the batches of a judge that is no longer configured. The worker then marks its turns as skipped."""
    with monitor.store.write() as db:
        if generation.is_current(monitor, db):
            for batch in judge_batches.submitted(db):
                if batch.series == series:
                    judge_batches.end(db, batch)
            _release(db, series, judge_batches.attempts_by_turn(db, series, None))
