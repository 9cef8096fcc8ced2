"""The daily budget, which all workers share through the store."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from pydantic import TypeAdapter

from judges import Model, Turn
from judges.prompt import Prompt
from monitor.config.judges import SamplingConfig
from monitor.core.clock import DAY, FOREVER, iso
from monitor.evaluation.configured_judges import ConfiguredJudge
from monitor.evaluation.sampling.planner import Planner, day_left
from monitor.store import Connection, queues, spending, state, verdicts, work
from monitor.store.spending import Spend

UNPRICED_CALLS_PER_DAY = 10_000
# On the dear side: English has about four characters a token, and Cyrillic nearer three.
CHARACTERS_PER_TOKEN = 3
USUAL_REPLY_TOKENS = 100
_PLANNER = TypeAdapter(Planner)


class BudgetSpentError(Exception):
    """Today's budget does not cover the call."""


def share_of(spend: Spend, settings: SamplingConfig) -> float:
    """How much of a day's budget this is, by whichever cap is nearer."""
    cap = settings.max_calls_per_day
    calls = spend.calls / cap if cap else spend.unpriced_calls / UNPRICED_CALLS_PER_DAY
    return max(calls, spend.cost_usd / settings.max_usd_per_day)


def spent_today(db: Connection, now: int) -> Spend:
    return sum(spending.between(db, now - now % DAY).values(), Spend())


def one_call(model: Model, input_tokens: int, output_tokens: int) -> Spend:
    cost = model.cost(input_tokens, output_tokens)
    return Spend(1, int(cost is None), input_tokens, output_tokens, cost or 0)


def guess(model: Model, prompt: Prompt) -> Spend:
    return one_call(model, prompt.size // CHARACTERS_PER_TOKEN, USUAL_REPLY_TOKENS)


def usual_call(db: Connection, purpose: str, model: Model, now: int) -> Spend | None:
    spent = spending.between(db, now - DAY).get((purpose, model.model))
    return spent * (1 / spent.calls) if spent and spent.calls >= 1 else None


def cost_per_turn(db: Connection, configured: ConfiguredJudge, turns: Sequence[Turn], now: int) -> Spend:
    """The mean cost of putting turns like these to a judge. Those that it skips or does not want are free."""
    judge, model = configured.judge_and_model
    asked = [turn for turn in turns if configured.wants(turn) and judge.skip(turn) is None]
    if not asked:
        return Spend()
    if (call := usual_call(db, configured.name, model, now)) is None:
        size = sum(judge.prompt(turn, model.max_input_characters).size for turn in asked) // len(asked)
        call = one_call(model, size // CHARACTERS_PER_TOKEN, USUAL_REPLY_TOKENS)
    return call * (sum(len(judge.calls(turn)) for turn in asked) / len(turns))


def reserve(
    db: Connection, settings: SamplingConfig, now: int, purpose: str, model: Model, guessed: Spend, *, live: bool
) -> Spend:
    """Charge a call before it is made, so that no two workers spend the same money. Raises BudgetSpentError."""
    charge = max(guessed, usual_call(db, purpose, model, now) or guessed, key=lambda spend: spend.cost_usd)
    kept = 0 if live else load_planner(db, live=True).kept(now) * day_left(now)
    if share_of(spent_today(db, now) + charge, settings) > 1 - kept + 1e-9:
        raise BudgetSpentError
    spending.add(db, now, purpose, model.model, charge)
    return charge


def correct(db: Connection, reserved_at: int, purpose: str, model: Model, charged: Spend, actual: Spend) -> None:
    spending.add(db, reserved_at, purpose, model.model, actual + charged * -1)


def load_planner(db: Connection, *, live: bool) -> Planner:
    return _PLANNER.validate_python(state.get(db, _planner_name(live)) or {})


def save_planner(db: Connection, planner: Planner, *, live: bool) -> None:
    state.put(db, _planner_name(live), _PLANNER.dump_python(planner, mode="json"))


def _planner_name(live: bool) -> str:
    return "sampling.live" if live else "sampling.late"


def budget_today(db: Connection, settings: SamplingConfig, now: int) -> dict[str, Any]:
    """Today's spend against the budget, the rates in force, and the calls that wait."""
    spent, known = spent_today(db, now), verdicts.all_series(db)
    planners = {"plan": load_planner(db, live=True), "import_plan": load_planner(db, live=False)}
    return {
        **_record(spent),
        "max_usd_per_day": settings.max_usd_per_day,
        "max_calls_per_day": settings.max_calls_per_day or (UNPRICED_CALLS_PER_DAY if spent.unpriced_calls else None),
        "used": round(share_of(spent, settings), 4),
        "pending": work.count_due(db, queues.JUDGE, FOREVER),
        "judge_plans": {
            known[series].judge: own.plan and asdict(own.plan)
            for planner in reversed(planners.values())
            for series, own in planner.own.items()
        },
        **{name: p.plan and asdict(p.plan) | {"planned_at": iso(p.planned_at)} for name, p in planners.items()},
    }


def costs(db: Connection, since: int, until: int) -> list[dict[str, Any]]:
    """What each judge, or other use of a model, cost in a period, by the time of its calls."""
    spent = spending.between(db, since, until).items()
    return [{"purpose": purpose, "model": model, **_record(s)} for (purpose, model), s in spent if round(s.calls)]


def _record(spend: Spend) -> dict[str, float]:
    return {name: abs(round(amount, 6 if name == "cost_usd" else None)) for name, amount in asdict(spend).items()}
