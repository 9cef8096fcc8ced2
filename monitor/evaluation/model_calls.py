"""Makes model calls within the budget. Workers share what they learn of a model's failures, and all back off."""

import asyncio
from collections.abc import Iterable
from contextlib import AsyncExitStack
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Self

from judges import Model
from judges.errors import ModelError
from judges.prompt import Prompt
from judges.reply import Reply
from judges.version import version_of
from monitor.core.clock import DAY, MINUTE, SECOND
from monitor.evaluation.sampling import budget
from monitor.evaluation.sampling.budget import BudgetSpentError
from monitor.runtime.context import Monitor
from monitor.store import Connection, counters, state
from monitor.store.locks import Lock
from monitor.store.spending import Spend

if TYPE_CHECKING:
    from judges.client import ModelClient

# This many failures with no reply between them are an outage, whatever their kind.
OUTAGE = 6


@dataclass(slots=True)
class Health:
    """What all workers know of a model's recent failures."""

    answered: int = 0
    """How many calls the model has ever answered."""
    unwelcome_until: int = 0
    """The time until which the server's `Retry-After` asked for no calls."""
    backing_off_until: int = 0
    pauses: int = 0
    """How many back-offs there have been in a row. Each is twice as long as the last, up to a minute."""

    @property
    def paused_until(self) -> int:
        """The time before which no call is made."""
        return max(self.unwelcome_until, self.backing_off_until)


def _health_name(model: Model) -> str:
    return f"model.{version_of(model.model, model.base_url)}"


def health_of(db: Connection, model: Model) -> Health:
    """Return the model's stored health."""
    return Health(**state.get(db, _health_name(model)) or {})


def _save_health(db: Connection, model: Model, health: Health) -> None:
    state.put(db, _health_name(model), asdict(health))


def end_back_off(db: Connection, model: Model) -> None:
    """End our own pause in calling a model. One that its server asked for stays."""
    _save_health(db, model, replace(health_of(db, model), backing_off_until=0))


@dataclass(slots=True)
class _Route:
    client: "ModelClient"
    slots: asyncio.Semaphore
    was_used: bool = False
    failures: int = 0
    down: ModelError | None = None
    refused: set[tuple[str, bool]] = field(default_factory=set)


class ModelCaller:
    """Makes one round of calls. Once a model is found down, or the budget spent, the rest fail without being sent."""

    def __init__(self, monitor: Monitor, models: Iterable[Model]) -> None:
        self._monitor, self._models, self._stack = monitor, set(models), AsyncExitStack()
        self._routes: dict[Model, _Route] = {}

    async def __aenter__(self) -> Self:
        for model in self._models:
            client = await self._stack.enter_async_context(model.connect())
            self._routes[model] = _Route(client, asyncio.Semaphore(model.concurrency))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()
        used = {model: route.client.limits.warnings for model, route in self._routes.items() if route.was_used}
        # Repeated after every round, so that the status shows it for as long as it holds.
        if warnings := [f"{model.model}: {warning}" for model, own in used.items() for warning in own]:
            with self._monitor.store.write_side_by_side() as db:
                for warning in warnings:
                    counters.add_problem(db, "limited_model", warning, self._monitor.now())

    async def send(self, model: Model, purpose: str, prompt: Prompt, *, live: bool) -> Reply:
        """Charge one call to `purpose`, and make it. Raises BudgetSpentError or ModelError.

        A call that is not `live` may not use the part of the budget that is kept for live turns.
        """
        route = self._routes[model]
        async with route.slots:
            if route.down:
                raise route.down
            if (purpose, live) in route.refused:
                raise BudgetSpentError
            now = self._monitor.now()
            try:
                charged = await asyncio.to_thread(self._reserve, now, model, purpose, prompt, live)
            except BudgetSpentError:
                route.refused.add((purpose, live))
                raise
            route.was_used = True
            try:
                reply = await route.client.reply(prompt)
            except ModelError as error:
                route.failures += error.retry
                is_outage = not route.down and (error.is_general or route.failures >= OUTAGE)
                if is_outage:
                    route.down = ModelError(str(error), "unavailable")
                await asyncio.to_thread(self._note_failure, now, model, purpose, charged, error, is_outage)
                raise
            route.failures = 0
            await asyncio.to_thread(self._note_reply, now, model, purpose, charged, reply)
            return reply

    def _reserve(self, now: int, model: Model, purpose: str, prompt: Prompt, live: bool) -> Spend:
        guessed = budget.estimate_spend(model, prompt)
        with self._monitor.store.write_side_by_side(Lock.SPENDING) as db:
            if health_of(db, model).paused_until > now:
                raise ModelError("the model is being given a pause after failing", "unavailable")
            return budget.reserve(db, self._monitor.config.sampling, now, purpose, model, guessed, live=live)

    def _note_reply(self, reserved_at: int, model: Model, purpose: str, charged: Spend, reply: Reply) -> None:
        # Where the server counts no tokens, the guess stands.
        actual = (
            budget.spend_of_call(model, reply.input_tokens, reply.output_tokens) if reply.input_tokens > 0 else charged
        )
        with self._monitor.store.write_side_by_side(Lock.SPENDING) as db:
            budget.correct(db, reserved_at, purpose, model, charged, actual)
            health = health_of(db, model)
            _save_health(db, model, replace(health, answered=health.answered + 1, pauses=0))

    def _note_failure(
        self, reserved_at: int, model: Model, purpose: str, charged: Spend, error: ModelError, is_outage: bool
    ) -> None:
        with self._monitor.store.write_side_by_side(Lock.SPENDING) as db:
            now, health = self._monitor.now(), health_of(db, model)
            budget.correct(db, reserved_at, purpose, model, charged, charged if error.is_billed else Spend())
            if error.retry_after:
                asked_for = int(min(error.retry_after * SECOND, DAY))
                health.unwelcome_until = max(health.unwelcome_until, now + asked_for)
            if is_outage:
                health.backing_off_until = now + min(SECOND << min(health.pauses, 6), MINUTE)
                health.pauses += 1
            _save_health(db, model, health)
            # A fault of one prompt ends as that turn's `error` verdict, which is counted there.
            if error.retry:
                counters.add_problem(db, "failed_model_calls", f"{purpose} on {model.model}: {error}", now)
