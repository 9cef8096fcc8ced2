"""Checks that the judges can work: their models answer, their filters match, and the budget lasts."""

import time
from collections.abc import Iterator

from judges import Judge, Model, Turn
from monitor.diagnostics.doctor.finding import Finding
from monitor.evaluation.config_warnings import config_warnings
from monitor.evaluation.configured_judges import configured_judges
from monitor.evaluation.registry import scrub_with
from monitor.evaluation.sampling.budget import UNPRICED_CALLS_PER_DAY, budget_today
from monitor.evaluation.saved_judges import configure_saved_judges
from monitor.runtime.context import Monitor

PROBE = Judge("probe", "Is the output the right answer to the input?")
PLAINLY_WRONG = Turn(input="What is 2 + 2?", output="2 + 2 is 17.")


def examine(monitor: Monitor) -> Iterator[Finding]:
    config = monitor.config
    with monitor.store.read() as db:
        saved, unusable = configure_saved_judges(db, config, scrub_with(monitor))
    all_configured = configured_judges(config, scrub_with(monitor)) | {judge.name: judge for judge in saved}
    yield (
        Finding("ok", "judges", ", ".join(all_configured))
        if all_configured
        else Finding("warning", "judges", "none is configured")
    )
    for name, cause in unusable.items():
        yield Finding("problem", "judges", f"the saved judge {name} does not run: {cause}")
    for name in set(config.verdicts.judges or ()) - all_configured.keys():
        yield Finding("problem", "verdicts.judges", f"no judge is named '{name}'")
    for name, model in config.models.items():
        yield _probe(f"models.{name}", model.build())
    with monitor.store.read() as db:
        found, today = (
            list(config_warnings(db, all_configured.values())),
            budget_today(db, config.sampling, monitor.now()),
        )
    for _, detail in found:
        yield Finding("warning", "judges", detail)
    if config.models:
        used = f"{today['used']:.0%} of today's is used (${today['cost_usd']:.2f}, {today['calls']:,} calls)"
        if today["used"] > 0.95 and today["pending"]:
            yield Finding(
                "warning", "budget", f"{used} and {today['pending']:,} verdicts wait; raise it under sampling"
            )
        else:
            yield Finding("ok", "budget", used)


def _probe(subject: str, model: Model) -> Finding:
    """Test a model by having it judge one plainly wrong answer. The call is not charged to the budget."""
    model.connect()  # Imports the client, which is no part of the model's time.
    started = time.monotonic()
    verdict = PROBE(PLAINLY_WRONG, model)
    if verdict.status == "error":
        return Finding("problem", subject, f"{model.model}: {verdict.reason}")
    if verdict.status == "pass":
        return Finding("warning", subject, f"{model.model} answers, but passed '2 + 2 is 17'; use a stronger model")
    from judges.client import server_limits

    if limits := server_limits(model).warnings:
        return Finding("warning", subject, f"{model.model} answers, but {'; '.join(limits)}")
    capped = f"; its price is not known, so only max_calls_per_day (default {UNPRICED_CALLS_PER_DAY:,}) limits it"
    if model.is_local:
        capped = "; it is local, so its calls cost nothing. If it is a proxy to a paid model, set its price_as"
    answered = f"{model.model} answered in {time.monotonic() - started:.1f} s"
    return Finding("ok", subject, answered + (capped if model.cost(1, 1) is None else ""))
