"""Puts drawn turns to the model judges."""

import asyncio
from collections.abc import Mapping

from judges import Model, ModelError, Verdict
from monitor import queues
from monitor.context import Monitor
from monitor.judging.panel import Panel, panel_of
from monitor.store import counters, turns, verdicts, work
from monitor.store.turns import StoredTurn
from monitor.store.verdicts import StoredVerdict


def ask_models(monitor: Monitor, leases: list[work.Lease]) -> None:
    with monitor.store.read() as db:
        loaded = turns.load(db, {lease.key[0] for lease in leases})
    outcomes = asyncio.run(_ask_all(panel_of(monitor), leases, loaded))
    with monitor.store.write() as db:
        now, heads = monitor.now(), turns.heads(db, loaded)
        for lease, outcome in zip(leases, outcomes, strict=True):
            pk, series = lease.key
            if isinstance(outcome, ModelError):
                work.retry(db, [lease], work.next_try(lease, now))
                counters.add_problem(db, "failed_model_calls", f"{outcome}; it will be asked again", now)
            elif work.finish(db, [lease]) and pk in heads and heads[pk].revision == loaded[pk].head.revision:
                verdicts.save(db, [StoredVerdict(pk, series, outcome.status, outcome.reason)])
                queues.recount(db, [heads[pk]], now)
                queues.redetect(db, [(heads[pk], series)], now)


async def _ask_all(
    panel: Panel, leases: list[work.Lease], loaded: Mapping[int, StoredTurn]
) -> list[Verdict | ModelError]:
    configs = {config for _, config in panel.asked.values()}
    models = {
        c: Model(c.model, c.base_url, c.api_key.get_secret_value() if c.api_key else None, c.timeout_seconds)
        for c in configs
    }
    slots = {config: asyncio.Semaphore(config.concurrency) for config in configs}

    async def ask(pk: int, series: int) -> Verdict | ModelError:
        if pk not in loaded or series not in panel.asked:
            return Verdict.skipped("this version of the judge is no longer configured")
        judge, config = panel.asked[series]
        try:
            async with slots[config]:
                return await judge.ask(loaded[pk].turn, models[config])
        except ModelError as error:
            return error if error.retry else Verdict.errored(str(error))

    return await asyncio.gather(*(ask(*lease.key) for lease in leases))
