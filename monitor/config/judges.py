"""Judges, their models, and how many turns they see."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Self

from pydantic import ConfigDict, Field, PositiveFloat, PositiveInt, SecretStr, ValidationError, model_validator

from judges import Check, Judge, checks
from judges.judge import READABLE
from judges.rubrics import RUBRICS
from monitor.config.section import Section, suggest
from monitor.errors import explain

Probability = Annotated[float, Field(gt=0, le=1)]


class ModelConfig(Section):
    model: Annotated[str, Field(pattern=r"^openai:.+")]
    """`provider:name`, such as `openai:gpt-4.1`."""
    base_url: str | None = None
    """An OpenAI-compatible endpoint."""
    api_key: SecretStr | None = None
    timeout_seconds: PositiveFloat = 120
    concurrency: PositiveInt = 4


class JudgeConfig(Section):
    """One judge: a `check`, a `rubric` or a `question`. Any other key is an option of the check."""

    model_config = ConfigDict(extra="allow")

    name: Annotated[str, Field(pattern=r"^\w[\w .-]{0,63}$")]
    check: str | None = None
    rubric: str | None = None
    question: str | None = None
    reads: tuple[str, ...] | None = None
    model: str = "default"

    @model_validator(mode="after")
    def _check_definition(self) -> Self:
        self.definition()
        return self

    def definition(self) -> Check | Judge:
        if sum(map(bool, (self.check, self.rubric, self.question))) != 1:
            raise ValueError("give exactly one of 'check', 'rubric' and 'question'")
        options = self.model_extra or {}
        if self.check:
            if self.check not in checks.__all__:
                raise ValueError(f"unknown check '{self.check}'. {suggest(self.check, checks.__all__)}")
            check: Check = getattr(checks, self.check)
            try:
                return check.using(**options)
            except ValidationError as error:
                raise ValueError(explain(error)) from None
        for key in options:
            raise ValueError(f"unknown key '{key}'. {suggest(key, list(JudgeConfig.model_fields))}")
        for field in self.reads or ():
            if field not in READABLE:
                raise ValueError(f"reads: unknown field '{field}'. {suggest(field, list(READABLE))}")
        if self.rubric and self.rubric not in RUBRICS:
            raise ValueError(f"unknown rubric '{self.rubric}'. {suggest(self.rubric, list(RUBRICS))}")
        judge = RUBRICS[self.rubric] if self.rubric else Judge(self.name, self.question or "")
        return replace(judge, name=self.name, reads=self.reads or judge.reads)


class SamplingConfig(Section):
    rate: Probability = 0.1
    """The share of turns that model judges see."""
    flagged_rate: Probability = 1.0
    """The same, for turns with a signal or a failed code check."""


class VerdictsConfig(Section):
    pass


def check_judges(judges: Sequence[JudgeConfig], models: Mapping[str, ModelConfig]) -> None:
    for name, times in Counter(judge.name for judge in judges).most_common(1):
        if times > 1:
            raise ValueError(f"judges: '{name}' is used twice; give each judge its own name")
    for judge in judges:
        if not judge.check and judge.model not in models:
            raise ValueError(f"judges: '{judge.name}' needs a model; add 'models.{judge.model}'")
