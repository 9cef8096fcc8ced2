"""The part of a judge's settings that may come from a page, the API or another server.

It has no key for Python, a file or a model's address: a check is a built-in one, and a model is a name under `models`.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Self

import orjson
from pydantic import Field, FiniteFloat, JsonValue, ValidationError, model_validator
from pydantic_core import to_jsonable_python

from judges import Check, Example, Judge, checks
from judges.judge import JudgeScope
from judges.turn import Names
from monitor.config.judges import GRADING, OPTION_PREFIX, Choices, JudgeConfig, Probability, Title, When
from monitor.config.section import Section, suggest
from monitor.core.errors import InputError, explain

LONGEST_WORDING, LARGEST_SETTINGS = 4000, 50_000
Wording = Annotated[str, Field(min_length=1, max_length=LONGEST_WORDING)]


class JudgeSettings(Section):
    """A model judge or a built-in check. The keys mean what they do under `judges` in the configuration."""

    name: Annotated[str, Field(pattern=r"^\w[\w .-]{0,63}$")]
    title: Title | None = None
    failure_phrase: Title | None = None
    check: str | None = None
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """The check's options."""
    question: Wording | None = None
    passes_when: Wording | None = None
    fails_when: Wording | None = None
    scale: tuple[FiniteFloat, FiniteFloat] | None = None
    pass_at: FiniteFloat | None = None
    choices: Choices | None = None
    pass_on: Choices | None = None
    reads: Names | None = None
    may_read: Names | None = None
    scope: JudgeScope | None = None
    max_steps: int | None = None
    rate: Probability | None = None
    when: When | None = None
    model: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.check is not None and self.check not in checks.__all__:
            raise ValueError(f"check: only a built-in check can be used here. {suggest(self.check, checks.__all__)}")
        if (self.check is None) == (self.question is None):
            raise ValueError("give either a question or a built-in check")
        if self.options and not self.check:
            raise ValueError("options: they are for a check")
        try:
            size = len(orjson.dumps(self.stored()))
        except TypeError:
            raise ValueError("a number is too large, or a value is nested too deeply") from None
        if size > LARGEST_SETTINGS:
            raise ValueError(f"a judge's settings may take {LARGEST_SETTINGS:,} bytes")
        return self

    @classmethod
    def read(cls, given: dict[str, Any]) -> Self:
        """Validate settings. Raises InputError."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise InputError(explain(error)) from None

    @classmethod
    def of_entry(cls, entry: JudgeConfig) -> Self:
        """Return a configured judge's settings, with its rubric spelled out. Its policy and examples are left out."""
        judge = entry.definition()
        given = entry.model_dump(include={"name", "title", "failure_phrase", "rate", "when"}, exclude_defaults=True)
        if isinstance(judge, Check):
            if entry.check not in checks.__all__:
                raise InputError(f"'{entry.name}' is your own Python, so it can only be changed in its file.")
            return cls.read(given | {"check": entry.check, "options": to_jsonable_python(judge.options)})
        optional = ("passes_when", "fails_when", "may_read", "scope", "max_steps", *GRADING)
        given |= {key: getattr(judge, key) for key in optional if getattr(judge, key) != getattr(Judge, key)}
        return cls.read(given | {"question": judge.question, "reads": judge.reads, "model": entry.model})

    def stored(self) -> dict[str, Any]:
        """Return the settings that are given, as JSON values."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def entry(self, examples: Sequence[Example] = (), policy: str | None = None) -> JudgeConfig:
        """Return the configuration entry that these settings stand for. Raises InputError."""
        given = self.stored()
        # The prefix keeps an option from ever being read as one of the entry's own keys, such as `check`.
        given |= {OPTION_PREFIX + key: value for key, value in given.pop("options", {}).items()}
        try:
            entry = JudgeConfig.model_validate(given | ({"examples": tuple(examples)} if examples else {}))
        except ValidationError as error:
            raise InputError(explain(error)) from None
        return entry.reworded(policy=policy) if policy else entry
