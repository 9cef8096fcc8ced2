"""The configured judges, ready to run. Nothing here needs a store."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from contextlib import AsyncExitStack
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from pydantic_core import to_jsonable_python

from judges import Check, Example, Judge, Model, Turn, Verdict
from judges.errors import ModelError
from judges.judge import ALWAYS_IN_VERSION
from judges.prompt import OWN_CALL_MARK
from judges.titles import Titles
from judges.verdict import LONGEST_CHOICE
from judges.version import version_of
from monitor.config import Config
from monitor.config.judges import JudgeConfig, When
from monitor.config.section import suggest
from monitor.core.errors import InputError
from monitor.runtime.user_checks import with_time_limit

DEFAULT_CHECKS = ("answered", "no_step_failed", "no_tool_loop", "no_prompt_leak", "not_cut_off")
DEFAULT_RUBRICS = ("complete", "grounded")
# These options are compared with a turn's text, so they can only match in their scrubbed form.
TEXT_OPTIONS = ("phrases", "tools", "sources", "allowed")
PASSED = Verdict.passed()

Scrub = Callable[[Any], Any]
"""Scrubs every string of a JSON value, as `Scrubber.value` does."""


@dataclass(frozen=True, slots=True)
class ConfiguredJudge:
    """One configured judge. A code check has no model."""

    name: str
    version: str
    judge: Check | Judge
    model: Model | None = None
    when: When | None = None
    rate: float | None = None
    """Its own sampling rate, if it does not share the others'."""
    titles: Titles | None = None
    project: str | None = None
    """The project that a saved judge belongs to."""
    example_turns: tuple[int, ...] = ()
    """The pks of the stored turns that are its examples."""

    def wants(self, turn: Turn) -> bool:
        """Return whether the turn passes the judge's filter. A trace of one of our own model calls never does."""
        first = turn.history[0] if turn.history else None
        is_own_call = first and first.role != "user" and (first.content or "").startswith(OWN_CALL_MARK)
        if is_own_call or self.project not in (None, turn.project):
            return False
        return self.when is None or self.when.matches(turn)

    @property
    def per_session(self) -> bool:
        """Whether it reads whole conversations."""
        return isinstance(self.judge, Judge) and self.judge.scope == "session"

    @property
    def judge_and_model(self) -> tuple[Judge, Model]:
        """The definition and model of a model judge."""
        assert isinstance(self.judge, Judge) and self.model, "a code check asks no model"
        return self.judge, self.model

    @property
    def definition(self) -> dict[str, Any]:
        """What is stored with its series."""
        judge = self.judge
        if isinstance(judge, Check):
            about: dict[str, Any] = {"check": judge.name, "description": judge.description, "options": judge.options}
            about |= asdict(judge.grading) if judge.grading else {}
        else:
            about = {
                field.name: getattr(judge, field.name)
                for field in fields(judge)
                if field.name in ALWAYS_IN_VERSION or getattr(judge, field.name) != field.default
            }
            if judge.scale or judge.choices:
                # The default criteria speak of a yes or no, and such a judge is not told them.
                about = {k: v for k, v in about.items() if not (k.endswith("_when") and v == getattr(Judge, k))}
            about |= {"description": judge.question, "model": self.judge_and_model[1].model}
            about |= {"reasoning_effort": effort} if (effort := self.judge_and_model[1].reasoning_effort) else {}
        when = {"when": self.when.model_dump(exclude_defaults=True)} if self.when else {}
        about |= (self.titles._asdict() if self.titles else {}) | ({"rate": self.rate} if self.rate else {})
        about |= {"project": self.project} if self.project else {}
        # Erasure does not reach a definition, so it names stored turns and never quotes them.
        about |= {"examples": (), "example_turns": self.example_turns} if self.example_turns else {}
        return dict(to_jsonable_python(about | when, serialize_unknown=True))


def judge_entries(config: Config) -> tuple[JudgeConfig, ...]:
    """Return the configuration's judges, or the default set if it lists none."""
    if config.judges is not None:
        return config.judges
    rubrics = DEFAULT_RUBRICS if "default" in config.models else ()
    return (
        *(JudgeConfig(name=name, check=name) for name in DEFAULT_CHECKS),
        *(JudgeConfig(name=name, rubric=name) for name in rubrics),
    )


def configured_judges(config: Config, scrub: Scrub) -> dict[str, ConfiguredJudge]:
    """Return every configured judge, by name.

    `scrub` is called only for text that the user wrote, so it may load the scrubber on first use.
    """
    return {entry.name: configure_judge(entry, config, scrub) for entry in judge_entries(config)}


def configured_judge_named(name: str, config: Config, scrub: Scrub) -> ConfiguredJudge:
    """Return the configured judge of this name. Raises InputError if there is none."""
    entries = {entry.name: entry for entry in judge_entries(config)}
    if name not in entries:
        raise InputError(f"no judge named '{name}' is configured. {suggest(name, list(entries))}")
    return configure_judge(entries[name], config, scrub)


def configure_judge(entry: JudgeConfig, config: Config, scrub: Scrub) -> ConfiguredJudge:
    """Make one entry ready to run, with its text scrubbed as turns are.

    The version is of the definition as written, so that it does not depend on the hashing key.
    """
    judge, model = entry.definition(), None
    if isinstance(judge, Check):
        version = judge.version
        texts = {key: judge.options[key] for key in TEXT_OPTIONS if judge.options.get(key)}
        judge = (
            judge.using(**{key: scrub(to_jsonable_python(value)) for key, value in texts.items()}) if texts else judge
        )
        judge = with_time_limit(judge, config.check_timeout_seconds)
    else:
        if entry.model not in config.models:
            raise InputError(f"the judge '{entry.name}' needs a model; add 'models.{entry.model}'")
        model = config.models[entry.model].build()
        version = judge.version(model.identity)
        written = {key: getattr(entry, key) for key in ("question", "passes_when", "fails_when")}
        examples = tuple(_scrubbed(example, scrub) for example in judge.examples)
        scrubbed = {key: scrub(text) for key, text in (written | {"policy": judge.policy}).items() if text}
        judge = replace(judge, examples=examples, **scrubbed)
    configured = ConfiguredJudge(entry.name, version, judge, model, rate=entry.rate, titles=entry.titles())
    if not entry.when:
        return configured
    # A filter changes which turns a rate is about, so it starts a new series too.
    when = entry.when.model_dump(exclude_defaults=True)
    texts = {key: scrub(when[key]) for key in ("tag", "metadata") if key in when}
    return replace(configured, version=version_of(version, when), when=When.model_validate(when | texts))


def _scrubbed(example: Example, scrub: Scrub) -> Example:
    given = example.model_dump(mode="json", exclude_defaults=True)
    return Example.model_validate({k: v if k in ("id", "verdict", "value") else scrub(v) for k, v in given.items()})


def scrub_verdict(verdict: Verdict, scrub: Scrub) -> Verdict:
    """Return the verdict with its reason and its steps' reasons scrubbed."""
    steps = tuple(replace(step, reason=scrub(step.reason)) for step in verdict.steps)
    return replace(verdict, reason=scrub(verdict.reason), steps=steps)


def storable_check_verdict(check: Check, verdict: Verdict, scrub: Scrub) -> Verdict:
    """Return a code check's verdict as it is stored. Nearly all are passes, so those keep no reason."""
    if verdict and verdict.value is None:
        return PASSED
    if check.is_built_in:
        return verdict
    # A user's function may have looked something up, or may return a piece of the turn as its choice.
    value = verdict.value if verdict.status in ("pass", "fail") else None
    if isinstance(value, str) and not (check.grading and check.grading.choices):
        value = scrub(value)[:LONGEST_CHOICE]
    return Verdict(verdict.status, "" if verdict else scrub(verdict.reason), value)


def run_judges(tasks: Iterable[tuple[ConfiguredJudge, Turn]]) -> list[Verdict]:
    """Return a verdict for each task, with no budget, cache or filter. A model out of reach gives `error` verdicts."""
    return asyncio.run(_run_all(list(tasks)))


async def _run_all(tasks: Sequence[tuple[ConfiguredJudge, Turn]]) -> list[Verdict]:
    async with AsyncExitStack() as stack:
        models = {configured.model for configured, _ in tasks if configured.model}
        clients = {model: await stack.enter_async_context(model.connect()) for model in models}

        async def run(configured: ConfiguredJudge, turn: Turn) -> Verdict:
            if isinstance(configured.judge, Check):
                return configured.judge(turn)
            judge, model = configured.judge_and_model
            try:
                return await judge.decide(turn, clients[model].reply, model.max_input_characters)
            except ModelError as error:
                return Verdict.errored(str(error))

        return await asyncio.gather(*(run(*task) for task in tasks))
