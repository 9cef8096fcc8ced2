"""Looks over the judges now and then: settings that cannot be meant, and work that need wait no longer."""

import re
from collections.abc import Collection, Iterator

from judges.version import version_of
from monitor import queues
from monitor.clock import MINUTE
from monitor.context import Monitor
from monitor.judging.calls import end_back_off
from monitor.judging.panel import panel_of
from monitor.judging.seats import Seat
from monitor.sampling.offer import LATE_RANK
from monitor.store import Connection, counters, listing, sampling, segments, state, turns, verdicts

RECENT_TURNS = 200
DATED = re.compile(r"-(?:\d{4}-?\d\d-?\d\d|latest)$|:latest$")


def warn_every(monitor: Monitor) -> int | None:
    config = monitor.config
    return 10 * MINUTE if config.models or any(judge.when for judge in config.judges or ()) else None


def warn(monitor: Monitor) -> None:
    panel = panel_of(monitor)
    with monitor.store.read() as db:
        found = list(doubts(db, (panel.checks | panel.asked).values()))
    with monitor.store.write() as db:
        for name in sorted({name for name, _ in found}):
            counters.add_problem(db, name, " ".join(detail for kind, detail in found if kind == name), monitor.now())


def doubts(db: Connection, seats: Collection[Seat]) -> Iterator[tuple[str, str]]:
    """The name of each problem, and what to do."""
    answering = {_family(segment.value) for segment in segments.read(db).values() if segment.dimension == "model"}
    for seat in seats:
        if seat.model and _family(seat.model.name) in answering:
            advice = "Models favour their own answers: calibrate it against labels, or use another."
            yield "judge_is_judged_model", f"{seat.name} uses {seat.model.name}, which also answers users. {advice}"

    filtered = [seat for seat in seats if seat.when]
    heads = listing.page(db, listing.TurnFilter(), limit=RECENT_TURNS, newest_first=True) if filtered else []
    recent = [stored.turn for stored in turns.load(db, [head.pk for head in heads]).values()]
    for seat in filtered:
        own = [s.pk for s in verdicts.all_series(db).values() if (s.judge, s.version) == (seat.name, seat.version)]
        if recent and not any(map(seat.wants, recent)) and not sampling.latest_judged(db, own, 1):
            nothing = f"its filter matches none of the last {len(recent)} turns"
            yield "filter_matches_nothing", f"{seat.name} has judged nothing: {nothing}. Check its 'when'."


def _family(model: str) -> str:
    """`openai/gpt-4.1-2025-04-14` is `gpt-4.1`."""
    return DATED.sub("", model.lower().rpartition("/")[2].removeprefix("openai:").removeprefix("anthropic:"))


def wake_every(monitor: Monitor) -> int | None:
    return MINUTE if monitor.config.models else None


def wake(monitor: Monitor) -> None:
    """Ends our own back-off, so that `run-once` always tries a model that was down.

    Calls that wait for tomorrow are tried again too, if the budget or a price has changed.
    """
    prices = [(m.usd_per_million_input_tokens, m.usd_per_million_output_tokens) for m in monitor.config.models.values()]
    version = version_of(monitor.config.sampling, prices)
    with monitor.store.write() as db:
        for model in monitor.config.models.values():
            end_back_off(db, model.build())
        sampling.release(db, queues.JUDGE)
        if state.get(db, "sampling.budget") != version:
            state.put(db, "sampling.budget", version)
            sampling.wake(db, queues.JUDGE, monitor.now(), LATE_RANK)
