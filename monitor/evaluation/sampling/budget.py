"""The daily budget, which all workers share through the store."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from typing import Any

from pydantic import TypeAdapter

from judges import Model, Turn
from judges.prompt import Prompt
from monitor.config.judges import SamplingConfig
from monitor.core.clock import DAY, FOREVER, iso
from monitor.evaluation.configured_judges import ConfiguredJudge
from monitor.evaluation.sampling.planner import Planner, day_left
from monitor.store import Connection, judge_batches, queues, spending, state, verdicts, work
from monitor.store.spending import Spend

UNPRICED_CALLS_PER_DAY = 10_000
# On the dear side: English has about four characters a token, and Cyrillic nearer three.
CHARACTERS_PER_TOKEN = 3
USUAL_REPLY_TOKENS = 100
BATCH_PRICE = 0.5
_PLANNER = TypeAdapter(Planner)


class BudgetSpentError(Exception):
    """Today's budget does not cover the call."""


def share_of(spend: Spend, settings: SamplingConfig) -> float:
    """Return how much of a day's budget this is, by whichever cap is nearer."""
    cap = settings.max_calls_per_day
    calls = spend.calls / cap if cap else spend.unpriced_calls / UNPRICED_CALLS_PER_DAY
    return max(calls, spend.cost_usd / settings.max_usd_per_day)


def spent_today(db: Connection, now: int) -> Spend:
    """Return what all model calls have cost since midnight UTC."""
    return sum(spending.between(db, now - now % DAY).values(), Spend())


def spend_of_call(model: Model, input_tokens: int, output_tokens: int) -> Spend:
    """Return the spend of one call with these token counts."""
    cost = model.cost(input_tokens, output_tokens)
    return Spend(1, int(cost is None), input_tokens, output_tokens, cost or 0)


def estimate_spend(model: Model, prompt: Prompt) -> Spend:
    """Estimate the spend of a call from the size of its prompt."""
    return spend_of_call(model, prompt.size // CHARACTERS_PER_TOKEN, USUAL_REPLY_TOKENS)


def mean_call_spend(db: Connection, purpose: str, model: Model, now: int) -> Spend | None:
    """Return the mean spend of the last day's calls for this purpose, or None if there were none."""
    spent = spending.between(db, now - DAY).get((purpose, model.model))
    return spent * (1 / spent.calls) if spent and spent.calls >= 1 else None


def cost_per_turn(db: Connection, configured: ConfiguredJudge, turns: Sequence[Turn], now: int) -> Spend:
    """Return the mean cost of putting turns like these to a judge. Those that it skips or does not want are free."""
    judge, model = configured.judge_and_model
    asked = [turn for turn in turns if configured.wants(turn) and judge.skip(turn) is None]
    if not asked:
        return Spend()
    if (call := mean_call_spend(db, configured.name, model, now)) is None:
        size = sum(judge.prompt(turn, model.max_input_characters).size for turn in asked) // len(asked)
        call = spend_of_call(model, size // CHARACTERS_PER_TOKEN, USUAL_REPLY_TOKENS)
    return call * (sum(len(judge.calls(turn)) for turn in asked) / len(turns))


def reserve(
    db: Connection, settings: SamplingConfig, now: int, purpose: str, model: Model, guessed: Spend, *, live: bool
) -> Spend:
    """Charge a call before it is made, so that no two workers spend the same money. Raises BudgetSpentError."""
    charge = max(guessed, mean_call_spend(db, purpose, model, now) or guessed, key=lambda spend: spend.cost_usd)
    if share_of(spent_today(db, now) + charge, settings) > _usable_share(db, now, live=live):
        raise BudgetSpentError
    spending.add(db, now, purpose, model.model, charge)
    return charge


def correct(db: Connection, reserved_at: int, purpose: str, model: Model, charged: Spend, actual: Spend) -> None:
    """Replace what `reserve` charged with what the call really cost."""
    spending.add(db, reserved_at, purpose, model.model, actual + charged * -1)


def at_batch_price(spend: Spend) -> Spend:
    """Return what these calls cost in a batch."""
    return replace(spend, cost_usd=spend.cost_usd * BATCH_PRICE)


def reserve_batch(
    db: Connection, settings: SamplingConfig, now: int, purpose: str, model: Model, guesses: Iterable[Spend]
) -> tuple[int, Spend]:
    """Charge for as many of the leading `guesses` as today's budget covers. Returns their number and the charge."""
    spent, usable, count, charged = spent_today(db, now), _usable_share(db, now, live=False), 0, Spend()
    for guessed in map(at_batch_price, guesses):
        if share_of(spent + charged + guessed, settings) > usable:
            break
        count, charged = count + 1, charged + guessed
    correct_batch(db, now, purpose, model, Spend(), charged)
    return count, charged


def correct_batch(db: Connection, reserved_at: int, purpose: str, model: Model, charged: Spend, actual: Spend) -> None:
    """Replace what `reserve_batch` charged with what the batch really cost."""
    # Under a name of its own, or the half price would lower the forecast for direct calls.
    spending.add(db, reserved_at, purpose, f"{model.model} (batch)", actual + charged * -1)


def _usable_share(db: Connection, now: int, *, live: bool) -> float:
    kept = 0 if live else load_planner(db, live=True).kept(now) * day_left(now)
    return 1 - kept + 1e-9


def load_planner(db: Connection, *, live: bool) -> Planner:
    """Return the stored planner for live turns, or the one for late turns."""
    return _PLANNER.validate_python(state.get(db, _planner_name(live)) or {})


def save_planner(db: Connection, planner: Planner, *, live: bool) -> None:
    """Store the planner for live turns, or the one for late turns."""
    state.put(db, _planner_name(live), _PLANNER.dump_python(planner, mode="json"))


def _planner_name(live: bool) -> str:
    return "sampling.live" if live else "sampling.late"


def budget_today(db: Connection, settings: SamplingConfig, now: int) -> dict[str, Any]:
    """Return today's spend against the budget, the rates in force, and the calls that wait."""
    spent, known = spent_today(db, now), verdicts.all_series(db)
    planners = {"plan": load_planner(db, live=True), "import_plan": load_planner(db, live=False)}
    return {
        **_record(spent),
        "max_usd_per_day": settings.max_usd_per_day,
        "max_calls_per_day": settings.max_calls_per_day or (UNPRICED_CALLS_PER_DAY if spent.unpriced_calls else None),
        "used": round(share_of(spent, settings), 4),
        "pending": work.count_due(db, queues.JUDGE, FOREVER),
        "in_batches": sum(judge_batches.count_turns(db).values()),
        "judge_plans": {
            known[series].judge: own.plan and asdict(own.plan)
            for planner in reversed(planners.values())
            for series, own in planner.own.items()
        },
        **{name: p.plan and asdict(p.plan) | {"planned_at": iso(p.planned_at)} for name, p in planners.items()},
    }


def costs(db: Connection, since: int, until: int) -> list[dict[str, Any]]:
    """Return what each judge, or other use of a model, cost in a period, by the time of its calls."""
    spent = spending.between(db, since, until).items()
    return [{"purpose": purpose, "model": model, **_record(s)} for (purpose, model), s in spent if round(s.calls)]


def _record(spend: Spend) -> dict[str, float]:
    return {name: abs(round(amount, 6 if name == "cost_usd" else None)) for name, amount in asdict(spend).items()}
