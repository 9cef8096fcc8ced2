"""Warns of judge settings that are probably mistakes."""

import re
from collections.abc import Collection, Iterator

from monitor.core.clock import MINUTE
from monitor.core.projects import ALL_PROJECTS
from monitor.evaluation.configured_judges import ConfiguredJudge
from monitor.evaluation.registry import register_judges
from monitor.runtime.context import Monitor
from monitor.store import Connection, counters, sampling, segments, turn_lists, turns, verdicts

RECENT_TURNS = 200
DATED = re.compile(r"-(?:\d{4}-?\d\d-?\d\d|latest)$|:latest$")


def warning_period(monitor: Monitor) -> int | None:
    config = monitor.config
    return 10 * MINUTE if config.models or any(judge.when for judge in config.judges or ()) else None


def record_config_warnings(monitor: Monitor) -> None:
    registry = register_judges(monitor)
    with monitor.store.read() as db:
        found = list(config_warnings(db, (registry.checks | registry.model_judges).values()))
    with monitor.store.write() as db:
        for name in sorted({name for name, _ in found}):
            counters.add_problem(db, name, " ".join(detail for kind, detail in found if kind == name), monitor.now())


def config_warnings(db: Connection, all_configured: Collection[ConfiguredJudge]) -> Iterator[tuple[str, str]]:
    """Yield the name of each likely mistake, with advice on what to do."""
    answering = {
        _family(segment.value) for segment in segments.read(db, ALL_PROJECTS).values() if segment.dimension == "model"
    }
    for configured in all_configured:
        if configured.model and _family(configured.model.name) in answering:
            advice = "Models favour their own answers: calibrate it against labels, or use another."
            yield (
                "judge_is_judged_model",
                f"{configured.name} uses {configured.model.name}, which also answers users. {advice}",
            )

    filtered = [configured for configured in all_configured if configured.when]
    heads = (
        turn_lists.page(db, turn_lists.TurnFilter(ALL_PROJECTS), limit=RECENT_TURNS, newest_first=True)
        if filtered
        else []
    )
    recent = [stored.turn for stored in turns.load(db, [head.pk for head in heads]).values()]
    for configured in filtered:
        own = [
            s.pk
            for s in verdicts.all_series(db).values()
            if (s.judge, s.version) == (configured.name, configured.version)
        ]
        if recent and not any(map(configured.wants, recent)) and not sampling.latest_judged(db, own, 1):
            nothing = f"its filter matches none of the last {len(recent)} turns"
            yield "filter_matches_nothing", f"{configured.name} has judged nothing: {nothing}. Check its 'when'."


def _family(model: str) -> str:
    """Return a model's name without its provider and date: `openai/gpt-4.1-2025-04-14` becomes `gpt-4.1`."""
    return DATED.sub("", model.lower().rpartition("/")[2].removeprefix("openai:").removeprefix("anthropic:"))
