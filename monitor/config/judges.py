"""Judges, their models, how many turns they see, and where verdicts go."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    JsonValue,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from judges import Check, Example, Judge, Model, Turn
from judges.judge import STEP_FIELDS, JudgeScope
from judges.rubrics import RUBRICS
from judges.titles import Titles, default_titles
from judges.turn import Names
from monitor.config.check_lookup import find_check
from monitor.config.section import Section, suggest
from monitor.core.errors import explain

Probability = Annotated[float, Field(gt=0, le=1)]
Url = Annotated[str, Field(pattern=r"^https?://\S+$")]

LONGEST_POLICY = 100_000
WORDING = ("question", "passes_when", "fails_when", "reads", "may_read", "examples", "scope", "max_steps")
GRADING = ("scale", "pass_at", "choices", "pass_on")
# A user's check may have had an option of one of these names before it was a key of ours.
YIELDING_KEYS = {*GRADING, "max_steps", "rate", "title", "failure_phrase"}
OPTION_PREFIX = "option:"
# What a judge of single steps is shown beside the step, unless it lists its own fields.
STEP_CONTEXT = {"reads": ("input",), "may_read": ("history", "output")}


class ModelConfig(Section):
    model: str
    """`PROVIDER:NAME`, with `openai`, `openai-responses`, `anthropic`, `azure`, `bedrock`, `google`, `google-cloud`,
    `openrouter`, `ollama` or [another provider](providers.md). With `base_url`, `openai:` is any server that has Chat
    Completions."""
    base_url: Url | None = None
    """The server, if not the provider's own. For Ollama, `http://127.0.0.1:11434/v1`."""
    api_key: SecretStr | None = None
    """The API key. If neither this nor `base_url` is set, the provider's usual variable is read, such as
    `OPENAI_API_KEY`.
    """
    headers: dict[str, SecretStr] = Field(default_factory=dict)
    """Extra HTTP headers for every request, such as those that a gateway needs."""
    api_version: str | None = None
    """For Azure's classic API, such as `2024-10-21`. Without it, Azure's v1 API is used."""
    region: str | None = None
    """Bedrock's region, or Vertex's location."""
    project: str | None = None
    """Vertex's Google Cloud project."""
    reasoning_effort: str | None = None
    """`none`, `minimal`, `low`, `medium`, `high`, `xhigh` or `max`. Changing it makes a new version of each judge that
    uses the model.
    """
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    """Further model settings, by pydantic-ai's names, such as `seed` or `extra_body`. Changing them also makes a new
    version of each judge.
    """
    timeout_seconds: PositiveFloat = Model.timeout_seconds
    """The longest that one call may take."""
    concurrency: Annotated[int, Field(ge=1, le=32)] = Model.concurrency
    """How many calls each process may make at the same time."""
    max_input_characters: Annotated[int, Field(ge=2000)] = Model.max_input_characters
    """The most characters of a turn to send. A longer turn is shortened, and its verdict says so."""
    max_output_tokens: PositiveInt = Model.max_output_tokens
    """The most tokens in a reply, including a reasoning model's thinking."""
    structured_output: bool = Model.structured_output
    """Ask for a reply under a JSON schema. A server that rejects this is asked without it anyway."""
    usd_per_million_input_tokens: NonNegativeFloat | None = None
    """The price of input tokens, in place of the one in the built-in price list."""
    usd_per_million_output_tokens: NonNegativeFloat | None = None
    """The price of output tokens. Give both prices or neither."""
    price_as: str | None = None
    """The model in the price list whose price applies, such as `openai:gpt-4.1-mini`. Use it if a deployment's name or
    a proxy hides the real model.
    """

    @field_validator("api_version", mode="before")
    @classmethod
    def _read_date_as_text(cls, given: Any) -> Any:
        return given.isoformat() if isinstance(given, date) else given  # YAML reads 2024-10-21 as a date.

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.usd_per_million_input_tokens is None) != (self.usd_per_million_output_tokens is None):
            raise ValueError("give the price of both input and output tokens")
        self.build()
        return self

    def build(self) -> Model:
        """Return the model that these settings describe."""
        headers = {name: value.get_secret_value() for name, value in self.headers.items()}
        key = self.api_key.get_secret_value() if self.api_key else None
        return Model(**self.model_dump(exclude={"api_key", "headers"}), api_key=key, headers=headers)


class When(Section):
    """Selects the turns to judge. For every key that you give, the turn must match one of its values. Letter case does
    not matter.
    """

    project: Names = ()
    """The turn's project."""
    environment: Names = ()
    """The turn's environment."""
    tag: Names = ()
    """Any of the turn's tags."""
    release: Names = ()
    """The application's release."""
    prompt: Names = ()
    """The prompt, as `name@version`."""
    model: Names = ()
    """The model that answered."""
    language: Names = ()
    """`en`, `ru` or `uk`."""
    tool: Names = ()
    """Any tool that the turn called."""
    metadata: dict[str, Any] = Field(default_factory=dict)
    """Values that the turn's metadata must have."""

    def matches(self, turn: Turn) -> bool:
        """Return whether the turn passes this filter."""
        several = {"tag": turn.tags, "tool": [call.name for call in turn.tool_calls]}
        pairs = [
            (getattr(self, key), several[key] if key in several else getattr(turn, key))
            for key in self.model_fields_set - {"metadata"}
        ]
        pairs += [(wanted, turn.metadata.get(key)) for key, wanted in self.metadata.items()]
        return all(wanted == () or _folded(wanted) & _folded(given) for wanted, given in pairs)


def _folded(values: Any) -> set[str]:
    listed = values if isinstance(values, list | tuple) else [values]
    return {str(value).casefold() for value in listed if value is not None}


def _refuse_booleans(given: Any) -> Any:
    if any(isinstance(item, bool) for item in (given if isinstance(given, list) else [given])):
        raise ValueError("YAML reads yes, no, on, off, true and false as booleans; put such a choice in quotes")
    return given


Choices = Annotated[Names, BeforeValidator(_refuse_booleans)]
Title = Annotated[str, Field(min_length=1, max_length=80)]


class JudgeConfig(Section):
    """One judge: a `check`, a `rubric` or a `question`. Any other key is an option of the check."""

    model_config = ConfigDict(extra="allow")

    name: Annotated[str, Field(pattern=r"^\w[\w .-]{0,63}$")]
    """The judge's name in reports and alerts. By default, the name of the check or rubric."""
    title: Title | None = None
    """A readable name for pages. Changing it does not make a new version of the judge."""
    failure_phrase: Title | None = None
    """What pages say of a turn that fails, such as "Promised a refund". Changing it does not make a new version."""
    check: str | None = None
    """A built-in code check, or your own function as `file.py:function` or `package.module:function`."""
    rubric: str | None = None
    """A built-in model judge."""
    question: str | None = None
    """Your own criterion, worded so that yes is a pass."""
    passes_when: str | None = None
    """A description, for the model, of what should pass."""
    fails_when: str | None = None
    """A description, for the model, of what should fail."""
    scale: tuple[FiniteFloat, FiniteFloat] | None = None
    """The lowest and highest score, such as `[1, 5]`, to get a score in place of pass or fail."""
    pass_at: FiniteFloat | None = None
    """The lowest score that passes."""
    choices: Choices | None = None
    """Categories, to get one of them in place of pass or fail."""
    pass_on: Choices | None = None
    """The choices that pass."""
    reads: Names | None = None
    """The fields that the model sees, `[input, output]` by default. A turn that lacks one is skipped. The others are
    `history`, `documents`, `tool_calls`, `steps`, `metadata` and `expected`."""
    may_read: Names | None = None
    """Fields that it also sees when the turn has them."""
    examples: tuple[Example, ...] | None = None
    """Graded turns to show the model, each `{input, output, verdict, reason}`. A score or choice is its `value`."""
    policy_file: Path | None = None
    """A UTF-8 text file with the policy that the model judges by. The path is relative to the configuration file's
    folder.
    """
    scope: JudgeScope | None = None
    """A `session` judge reads the whole conversation once it is quiet. `tool_call` and `document` judge each step."""
    max_steps: Annotated[int, Field(ge=1, le=200)] | None = None
    """The most tool calls or documents judged in a turn, 20 by default. Each is a model call."""
    rate: Probability | None = None
    """The share of turns that this model judge sees, in place of `sampling.rate`. Changing it does not make a new
    version.
    """
    when: When | None = None
    """Only judge these turns."""
    model: str = "default"
    """The name of one of `models`."""

    _definition: Check | Judge

    @model_validator(mode="before")
    @classmethod
    def _name_after_source(cls, given: Any) -> Any:
        if isinstance(given, dict) and not given.get("name") and (source := given.get("check") or given.get("rubric")):
            return given | {"name": str(source).rpartition(":")[2]}
        return given

    @model_validator(mode="before")
    @classmethod
    def _leave_options_to_check(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, dict) or ":" not in str(given.get("check")) or not YIELDING_KEYS & given.keys():
            return given
        options = find_check(str(given["check"]), (info.context or {}).get("folder", Path())).option_names
        taken = YIELDING_KEYS.intersection(options)
        return {OPTION_PREFIX + key if key in taken else key: value for key, value in given.items()}

    @model_validator(mode="after")
    def _define(self, info: ValidationInfo) -> Self:
        if hasattr(self, "_definition"):
            return self
        if sum(map(bool, (self.check, self.rubric, self.question))) != 1:
            raise ValueError("give exactly one of 'check', 'rubric' and 'question'")
        folder = (info.context or {}).get("folder", Path())
        self._definition = self._as_check(self.check, folder) if self.check else self._as_judge(folder)
        return self

    def definition(self) -> Check | Judge:
        """Return the check or model judge that this entry describes."""
        return self._definition

    def reworded(self, **changes: Any) -> Self:
        """Return a copy of a model judge's entry, with these fields of its definition changed."""
        copy = self.model_copy(update={key: value for key, value in changes.items() if key in WORDING})
        copy._definition = replace(self._definition, **changes)
        return copy

    def titles(self) -> Titles:
        """Return the entry's readable names, with defaults for those that it leaves out."""
        usual = default_titles(self.name, self.check or self.rubric, self.title)
        return usual._replace(failure_phrase=self.failure_phrase or usual.failure_phrase)

    def _given(self, keys: Sequence[str]) -> dict[str, Any]:
        return {key: getattr(self, key) for key in keys if getattr(self, key) is not None}

    def _as_check(self, source: str, folder: Path) -> Check:
        for key in sorted(self.model_fields_set & {*WORDING, "policy_file", "model", "rate"}):
            raise ValueError(f"'{key}' is for model judges, not for a check")
        check = find_check(source, folder)
        options = {key.removeprefix(OPTION_PREFIX): value for key, value in (self.model_extra or {}).items()}
        for key in options.keys() - set(check.option_names):
            raise ValueError(f"unknown key '{key}'. {suggest(key, [*check.option_names, 'name', 'when'])}")
        if grading := self._given(GRADING):
            if check.is_built_in:
                raise ValueError(f"'{next(iter(grading))}' is for model judges and your own checks")
            check = check.graded(**grading)
        try:
            return check.using(**options)
        except ValidationError as error:
            raise ValueError(explain(error)) from None

    def _as_judge(self, folder: Path) -> Judge:
        for key in self.model_extra or {}:
            raise ValueError(f"unknown key '{key}'. {suggest(key, list(JudgeConfig.model_fields))}")
        if self.rubric and self.rubric not in RUBRICS:
            raise ValueError(f"unknown rubric '{self.rubric}'. {suggest(self.rubric, list(RUBRICS))}")
        if self.rubric == "on_policy" and not self.policy_file:
            raise ValueError("the rubric 'on_policy' needs a 'policy_file'")
        if self.reads == ():
            raise ValueError("reads: name at least one field")
        given = self._given((*WORDING, *GRADING))
        if self.policy_file:
            given["policy"] = _read_policy(folder / self.policy_file.expanduser())
        base = RUBRICS[self.rubric] if self.rubric else Judge(self.name, "")
        if self.max_steps and (self.scope or base.scope) not in STEP_FIELDS:
            raise ValueError("'max_steps' is for a judge with 'scope: tool_call' or 'scope: document'")
        if self.question and self.scope in STEP_FIELDS and not self.reads:
            given = STEP_CONTEXT | given
        # Whoever lists the fields means those and no others.
        if self.reads:
            given.setdefault("may_read", ())
        return replace(base, name=self.name, **given)


def _read_policy(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            policy = file.read(LONGEST_POLICY + 1)
    except OSError as error:
        raise ValueError(f"policy_file: {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ValueError(f"policy_file: {path}: save it as plain text in UTF-8") from None
    if "\0" in policy:
        raise ValueError(f"policy_file: {path}: save it as plain text in UTF-8")
    if not policy.strip() or len(policy) > LONGEST_POLICY:
        raise ValueError(f"policy_file: {path}: expected 1 to {LONGEST_POLICY:,} characters; every call carries them")
    return policy.strip()


class SamplingConfig(Section):
    rate: Probability | None = None
    """The share of turns that model judges see. The default is the highest that the budget allows."""
    flagged_rate: Probability = 1.0
    """The share of flagged turns that they see. A turn is flagged if it has a signal or failed a code check."""
    min_per_segment_per_hour: NonNegativeFloat | None = None
    """Small segments are sampled at a higher rate, so that each gets this many judged turns an hour on average. The
    default is 5, or 0 if `rate` is set.
    """
    max_usd_per_day: PositiveFloat = 5
    """The most dollars to spend on model calls in one UTC day, by all workers together."""
    max_calls_per_day: PositiveInt | None = None
    """The most model calls in one day. By default there is no limit, except 10,000 for models with no known price."""
    session_quiet_minutes: PositiveFloat = 30
    """How long a session must be quiet before the judges with `scope: session` read it."""


class OtlpOutConfig(Section):
    endpoint: Url
    """An OTLP/HTTP receiver, such as `http://127.0.0.1:4318`. `/v1/logs` is added unless it is there."""
    headers: dict[str, SecretStr] = Field(default_factory=dict)
    """Sent with every request."""


class VerdictsConfig(Section):
    langfuse: bool = False
    """Write verdicts as scores to the project under `langfuse`."""
    otlp: OtlpOutConfig | None = None
    """Send verdicts as `gen_ai.evaluation.result` events."""
    judges: Names | None = None
    """Send only these judges' verdicts."""


def check_judges(judges: Sequence[JudgeConfig], models: Mapping[str, ModelConfig]) -> None:
    """Raise ValueError if two judges share a name, or one names a model that is not configured."""
    for name, times in Counter(judge.name for judge in judges).most_common(1):
        if times > 1:
            raise ValueError(f"judges: '{name}' is used twice; give each judge its own name")
    for judge in judges:
        if not judge.check and judge.model not in models:
            raise ValueError(f"judges: '{judge.name}' needs a model; add 'models.{judge.model}'")
