"""The judges that this configuration asks for, each with its series in the store."""

from dataclasses import asdict, dataclass

from judges import Check, Judge, Turn, Verdict, checks
from judges.rubrics import RUBRICS
from monitor.config.judges import JudgeConfig, ModelConfig
from monitor.context import Monitor
from monitor.store import verdicts

DEFAULT_CHECKS = (
    checks.answered,
    checks.no_step_failed,
    checks.no_tool_loop,
    checks.no_prompt_leak,
    checks.not_cut_off,
)
DEFAULT_RUBRICS = (RUBRICS["complete"], RUBRICS["grounded"])


@dataclass(frozen=True, slots=True)
class Panel:
    """Judges by their series' pk."""

    checks: dict[int, Check]
    asked: dict[int, tuple[Judge, ModelConfig]]

    def check(self, turn: Turn) -> dict[int, Verdict]:
        return {series: check(turn) for series, check in self.checks.items()}


def panel_of(monitor: Monitor) -> Panel:
    """The first call writes to the store, so make it outside a transaction."""
    return monitor.once(_seat)


def _configured(monitor: Monitor) -> tuple[JudgeConfig, ...]:
    if monitor.config.judges is not None:
        return monitor.config.judges
    rubrics = DEFAULT_RUBRICS if "default" in monitor.config.models else ()
    return (
        *(JudgeConfig(name=check.name, check=check.name) for check in DEFAULT_CHECKS),
        *(JudgeConfig(name=rubric.name, rubric=rubric.name) for rubric in rubrics),
    )


def _seat(monitor: Monitor) -> Panel:
    panel = Panel({}, {})
    for entry in _configured(monitor):
        judge = entry.definition()
        if isinstance(judge, Check):
            version = judge.version
            if "phrases" in judge.options:
                # Answers are scrubbed, so a phrase can only match in its scrubbed form.
                judge = judge.using(phrases=monitor.scrubber.value(judge.options["phrases"]))
            definition = {"check": judge.name, "description": judge.description, "options": dict(judge.options)}
            with monitor.store.write() as db:
                panel.checks[verdicts.register(db, entry.name, version, sampled=False, definition=definition)] = judge
        else:
            model = monitor.config.models[entry.model]
            definition = asdict(judge) | {"description": judge.question, "model": model.model}
            with monitor.store.write() as db:
                series = verdicts.register(
                    db, entry.name, judge.version(model.model), sampled=True, definition=definition
                )
            panel.asked[series] = (judge, model)
    return panel
