"""Judges that put one question to a model."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Self, get_args

from pydantic import ConfigDict, Field, model_validator

from judges.errors import ModelError
from judges.grading import Grading
from judges.instructions import READABLE, reply_schema, write_instructions
from judges.model import Model
from judges.prompt import Prompt, as_json, fit
from judges.reply import Reply, verdict_of
from judges.step_verdicts import combine_steps
from judges.turn import Document, Message, ToolCall, Turn
from judges.verdict import StepVerdict, Verdict
from judges.version import version_of

JudgeScope = Literal["turn", "session", "tool_call", "document"]
Send = Callable[[Prompt], Awaitable[Reply]]

ALWAYS_IN_VERSION = ("question", "reads", "passes_when", "fails_when", "may_read", "examples", "policy", "scope")
STEP_FIELDS = {"tool_call": "tool_calls", "document": "documents"}
"""For each scope of single steps, the turn's field that lists them."""
SHORTENED = "[Judged on a shortened turn] "
SHORTEST_PROMPT = 2000


class Example(Turn):
    """A graded turn to show the model: any of a turn's fields, such as `input` and `output`, and the grade it deserves.

    For a judge of single steps, the grade is that of the example's last tool call or document.
    """

    model_config = ConfigDict(extra="forbid")

    input: str = ""
    verdict: Literal["pass", "fail"] | None = Field(None, description="What the turn deserves.")
    value: int | float | str | None = Field(None, description="The score or choice that it deserves, in its place.")
    reason: str = Field("", description="Why, in a sentence.")

    @model_validator(mode="after")
    def _require_grade(self) -> Self:
        if self.verdict is None and self.value is None:
            raise ValueError("give the example's 'verdict', or its 'value' for a scale or choices")
        return self


@dataclass(frozen=True)
class Judge:
    """A criterion that a model decides. Call it with a turn and a `Model`.

    Args:
        name: As reports show it.
        question: The criterion. For pass or fail, word it so that yes is a pass.
        reads: The turn's fields that the model sees. A turn that lacks one, other than `history`, is skipped.
        passes_when: What earns a pass.
        fails_when: What earns a failure.
        may_read: Fields that the model also sees when the turn has them.
        examples: Graded turns to show the model.
        policy: A text to judge by.
        scope: `turn`; `session`, for a whole conversation given as the history of its last turn; or `tool_call` or
            `document`, for each of those in a call of its own. A turn fails if any of its steps does.
        scale: The lowest and highest score, to ask for a score in place of pass or fail.
        pass_at: The lowest score that passes.
        choices: Categories, to ask for one of them in place of pass or fail.
        pass_on: The choices that pass.
        max_steps: The most steps judged in a turn. A turn with more is skipped, unless one of those fails.
    """

    name: str
    question: str
    reads: tuple[str, ...] = ("input", "output")
    passes_when: str = "The answer to the question is yes."
    fails_when: str = "The answer to the question is no."
    may_read: tuple[str, ...] = ()
    examples: tuple[Example, ...] = ()
    policy: str | None = None
    scope: JudgeScope = "turn"
    scale: tuple[float, float] | None = None
    pass_at: float | None = None
    choices: tuple[str, ...] = ()
    pass_on: tuple[str, ...] = ()
    max_steps: int = 20

    def __post_init__(self) -> None:
        for field in (*self.reads, *self.may_read):
            if field not in READABLE:
                raise ValueError(f"a judge cannot read '{field}'. Choose from: {', '.join(READABLE)}.")
        if self.scope not in get_args(JudgeScope):
            raise ValueError(f"unknown scope '{self.scope}'. Choose from: {', '.join(get_args(JudgeScope))}.")
        if self.max_steps < 1:
            raise ValueError("max_steps: expected 1 or more")
        if self.pass_at is not None and not self.scale:
            raise ValueError("'pass_at' needs a 'scale', such as [1, 5]")
        if self.pass_on and not self.choices:
            raise ValueError("'pass_on' needs 'choices'")
        grading = self._grading
        for example in self.examples:
            if self.scope in STEP_FIELDS and not self._steps(example):
                raise ValueError(f"examples: each needs '{STEP_FIELDS[self.scope]}', of which the last is graded")
            if not grading and example.verdict is None:
                raise ValueError("examples: each needs a 'verdict', since the judge has no scale or choices")
            if grading and (example.value is None or grading.verdict(example.value).status == "error"):
                raise ValueError(f"examples: each needs a 'value' that is a {grading.key} of this judge")

    def version(self, model: str) -> str:
        """Return a hash of the judge's definition and the name of its `model`. A new version starts a new series.

        A field added after the first release counts only when it is set, so that an upgrade keeps every series.
        """
        definition = {
            field.name: getattr(self, field.name)
            for field in fields(self)
            if field.name in ALWAYS_IN_VERSION or getattr(self, field.name) != field.default
        }
        return version_of(definition | {"name": None}, model)

    def __call__(self, turn: Turn, model: Model) -> Verdict:
        """Judge `turn` with `model`. A model that cannot be reached gives an `error` verdict."""
        import asyncio

        return asyncio.run(self.ask(turn, model))

    async def ask(self, turn: Turn, model: Model) -> Verdict:
        """Judge `turn` with `model`, from asynchronous code. A model out of reach gives an `error` verdict."""
        try:
            async with model.connect() as client:
                return await self.decide(turn, client.reply, model.max_input_characters)
        except ModelError as error:
            return Verdict.errored(str(error))

    async def decide(self, turn: Turn, send: Send, limit: int) -> Verdict:
        """Judge `turn` through the function `send`, showing the model at most `limit` characters of it in a call.

        Raises a ModelError for a fault that a later try may outlast.
        """
        if (skipped := self.skip(turn)) is not None:
            return skipped
        return self.combine(turn, [await self.decide_call(turn, step, send, limit) for step in self.calls(turn)])

    def skip(self, turn: Turn) -> Verdict | None:
        """Return the `skipped` verdict if `turn` lacks a field that the judge needs, or else None. It costs no call."""
        needed = [*([STEP_FIELDS[self.scope]] if self.scope in STEP_FIELDS else []), *self.reads]
        if "documents" in needed and turn.documents and not any(d.content for d in turn.documents):
            return Verdict.skipped("the documents' text was not recorded")
        missing = [field for field in needed if field != "history" and not getattr(turn, field)]
        return Verdict.skipped(f"no {missing[0].replace('_', ' ')}") if missing else None

    def calls(self, turn: Turn) -> list[int | None]:
        """List the model calls that `turn` takes: the index of each step to judge, or one None for the whole turn."""
        return [*self._readable_steps(turn)[: self.max_steps]] if self.scope in STEP_FIELDS else [None]

    async def decide_call(self, turn: Turn, step: int | None, send: Send, limit: int) -> Verdict:
        """Make the call for one `step` of `calls(turn)`, shortening it while the model finds it too long.

        `send`, `limit` and the errors are as for `decide`.
        """
        while True:
            prompt = self.prompt(turn, limit, step)
            try:
                return self.read_reply(turn, prompt, await send(prompt))
            except ModelError as error:
                limit = min(limit, len(prompt.material)) // 2
                if error.retry:
                    raise
                if error.fault != "too_long" or limit < SHORTEST_PROMPT:
                    return Verdict.errored(str(error))

    def read_reply(self, turn: Turn, prompt: Prompt, reply: Reply) -> Verdict:
        """Return the verdict in the model's `reply` to `prompt`, which is about `turn`."""
        verdict = verdict_of(reply, f"{turn.output} {prompt.material}", self._grading)
        return replace(verdict, reason=SHORTENED + verdict.reason) if prompt.shortened else verdict

    def combine(self, turn: Turn, verdicts: Sequence[Verdict]) -> Verdict:
        """Return the verdict on `turn`, given the `verdicts` of its `calls`, in order."""
        if self.scope not in STEP_FIELDS:
            return verdicts[0]
        steps, readable = self._steps(turn), self._readable_steps(turn)
        given = [
            StepVerdict(_step_name(steps[index], index), own.status, own.reason, index, own.value)
            for index, own in zip(readable, verdicts, strict=False)
        ]
        verdict = combine_steps(given, len(readable), self.scope.replace("_", " "))
        if self.scope == "document" and not self._grading and verdict.status in ("pass", "fail"):
            # Retrieval nearly always brings one stray document, so the share that passed says more than the status.
            decided = [step.status == "pass" for step in given if step.status != "error"]
            return replace(verdict, value=round(sum(decided) / len(decided), 6))
        return verdict

    def has_example(self, turn: Turn) -> bool:
        """Return whether `turn` is among the examples. Scoring the judge on it would flatter the judge."""
        return any(
            (example.id and example.id == turn.id)
            or (example.output == turn.output and example.input in ("", turn.input))
            for example in self.examples
        )

    def prompt(self, turn: Turn, limit: int, step: int | None = None) -> Prompt:
        """Return what the model is sent about `turn`, cut to about `limit` characters.

        `step` is the index of the tool call or document to judge. It is the last one by default.
        """
        shown, grading = self._shown(turn, step), self._grading
        material, shortened = fit(shown, limit)
        extras = [f"The policy:\n{self.policy}\n(End of the policy.)"] if self.policy else []
        for example in self.examples:
            grade = {grading.key: example.value} if grading else {"verdict": example.verdict}
            graded = {"reason": example.reason or "…", **grade}
            extras.append(f"Example: {as_json(self._shown(example, None))}\nIts grade: {as_json(graded)}")
        if shortened:
            extras.append("Parts marked as left out were cut by us. Do not hold them against the assistant.")
        # "The answer is yes" means nothing for a score or a choice, so the defaults are left out there.
        criteria = {
            label: getattr(self, name)
            for label, name in (("Pass", "passes_when"), ("Fail", "fails_when"))
            if not grading or getattr(self, name) != getattr(Judge, name)
        }
        instructions = write_instructions(self.scope, list(shown), self.question, criteria, extras, grading)
        return Prompt(instructions, material, reply_schema(grading), shortened)

    @property
    def _grading(self) -> Grading | None:
        return Grading(self.scale, self.pass_at, self.choices, self.pass_on) if self.scale or self.choices else None

    def _steps(self, turn: Turn) -> Sequence[ToolCall | Document]:
        return turn.tool_calls if self.scope == "tool_call" else turn.documents

    def _readable_steps(self, turn: Turn) -> list[int]:
        return [index for index, step in enumerate(self._steps(turn)) if isinstance(step, ToolCall) or step.content]

    def _shown(self, turn: Turn, step: int | None) -> dict[str, Any]:
        wanted = {*self.reads, *self.may_read, *(["history"] if self.scope == "session" else [])}
        given = turn.model_dump(include=wanted, exclude_defaults=True)
        shown = {field: given[field] for field in READABLE if field in given}
        if self.scope in STEP_FIELDS and (steps := self._steps(turn)):
            step = len(steps) - 1 if step is None else step
            # A call is judged on what the assistant knew when it made it, unless the judge asks for all of the calls.
            if self.scope == "tool_call" and step and "tool_calls" not in wanted:
                shown["earlier_tool_calls"] = [call.model_dump(exclude_defaults=True) for call in steps[:step]]
            shown[self.scope] = steps[step].model_dump(exclude_defaults=True)
        return shown


def _step_name(step: ToolCall | Document, index: int) -> str:
    return step.name if isinstance(step, ToolCall) else step.id or f"Document {index + 1}"


def whole_session(turns: Sequence[Turn]) -> Turn:
    """Merge a session's `turns` into the last: the earlier become its history, and it gets all documents and calls."""
    *earlier, last = turns
    history = list(turns[0].history)
    for turn in earlier:
        history += [Message(role="user", content=turn.input), Message(role="assistant", content=turn.output)]
    merged = {
        "history": tuple(history),
        "documents": tuple(dict.fromkeys(document for turn in turns for document in turn.documents)),
        "tool_calls": tuple(call for turn in turns for call in turn.tool_calls),
        "tags": tuple(dict.fromkeys(tag for turn in turns for tag in turn.tags)),
    }
    return last.model_copy(update=merged)
