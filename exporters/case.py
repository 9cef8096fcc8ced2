"""A case: one line of the golden file."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from hashlib import blake2b
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from judges.turn import Document, Message, ToolCall, Value

EXPECTATIONS = (
    *("expected", "must_include", "must_not_include", "source", "expected_tools", "should_refuse"),
    *("forbidden_tools", "failed_calls", "expected_state", "must_avoid", "must_resolve"),
)


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _without_blanks(values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(value for value in values if value.strip())


def _call(given: Any) -> Any:
    """Convert a tool call from OpenAI's shape, which people paste from their logs. Anything else is unchanged."""
    if not isinstance(given, dict) or not isinstance(given.get("function"), dict):
        return given
    call = {"id": given.get("id")} | given["function"]
    with suppress(TypeError, ValueError):
        call["arguments"] = json.loads(call.get("arguments"))
    return call


def _calls(given: Any) -> Any:
    return [_call(call) for call in _as_list(given) if not isinstance(call, str) or call.strip()]


def _message(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    message = {key: value for key, value in given.items() if value is not None}
    if isinstance(message.get("role"), str):
        message["role"] = message["role"].strip().lower()
    if "tool_calls" in message:
        message["tool_calls"] = [_call(call) for call in _as_list(message["tool_calls"])]
    return message


def _document(given: Any) -> Any:
    return {"content": given} if isinstance(given, str) else given


def _lower(given: Any) -> Any:
    return given.strip().lower() if isinstance(given, str) else given


Strings = Annotated[tuple[str, ...], BeforeValidator(_as_list), AfterValidator(_without_blanks)]
Calls = Annotated[tuple[str | ToolCall, ...], BeforeValidator(_calls)]
"""Each is a tool's name, or a call with the arguments that matter."""
Split = Literal["dev", "holdout"]


class Case(Value):
    """An input to replay, and what must hold for the answer. Fields that people add are kept."""

    model_config = ConfigDict(extra="allow")

    id: str
    input: str
    tags: Strings = ()
    category: str | None = None

    history: Annotated[tuple[Annotated[Message, BeforeValidator(_message)], ...], BeforeValidator(_as_list)] = ()
    documents: Annotated[tuple[Annotated[Document, BeforeValidator(_document)], ...], BeforeValidator(_as_list)] = ()
    tool_calls: Annotated[tuple[Annotated[ToolCall, BeforeValidator(_call)], ...], BeforeValidator(_as_list)] = ()
    turn_metadata: dict[str, Any] = Field(default_factory=dict)
    """The turn's own metadata, which the application and the judges get. `metadata` is where the case came from."""

    expected: str | None = None
    must_include: Strings = ()
    must_not_include: Strings = ()
    source: Strings = ()
    """Documents, any one of which the answer must draw on."""
    expected_tools: Calls = ()
    should_refuse: bool | None = None
    forbidden_tools: Calls = ()
    failed_calls: Calls = ()
    """Calls that gave an error in production. Each of their tools must be shown to work."""
    expected_state: dict[str, Any] = Field(default_factory=dict)
    """What the `state` in the application's reply must hold. It may hold more."""
    must_avoid: Strings = ()
    """Faults, in words, that a model must not find in the answer."""
    must_resolve: Strings = ()
    """Requests that a model must find met by the answer."""
    criteria: Strings = ()
    """The judges that the answer must pass."""

    split: Annotated[Split, BeforeValidator(_lower)] = "dev"
    known_failure: bool = False
    metadata: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _as_people_type_it(cls, given: Any) -> Any:
        """Accept a case as people type it.

        `Must Include` means `must_include`, an empty field counts as absent, and the id may be left out.
        """
        if not isinstance(given, dict):
            return given
        fields = {}
        for key, value in given.items():
            name = field_name(key)
            if name not in cls.model_fields:
                fields[key] = value
            elif name in fields:
                raise ValueError(f"'{name}' is given twice")
            elif value is not None and (value != "" or name == "input"):
                fields[name] = value
        if "id" not in fields:
            asked = json.dumps([fields.get("input"), fields.get("history")], default=str)
            fields["id"] = f"case-{blake2b(asked.encode(), digest_size=5).hexdigest()}"
        return fields

    @property
    def expectations(self) -> list[str]:
        """The fields in which the case says what must hold, apart from `criteria`."""
        return [name for name in EXPECTATIONS if getattr(self, name) not in (None, (), {})]

    def request(self) -> dict[str, Any]:
        """Return what the application is given to replay the case. It holds no expectation."""
        time = self.metadata.get("time") or (self.model_extra or {}).get("time")
        return {
            "id": self.id,
            "input": self.input,
            "time": time,
            "history": [{"content": None} | m.model_dump(mode="json", exclude_defaults=True) for m in self.history],
            "documents": [document.model_dump(mode="json") for document in self.documents],
            "tool_calls": [call.model_dump(mode="json") for call in self.tool_calls],
            "metadata": self.turn_metadata,
            "tags": list(self.tags),
            "user_id": f"test-user-{blake2b(self.id.encode(), digest_size=4).hexdigest()}",
        }

    def record(self) -> dict[str, Any]:
        """Return the case as a JSON object, without its empty fields."""
        fields = self.model_dump(mode="json", exclude_defaults=True)
        return {"id": self.id, "input": self.input, "tags": [], "category": None, "split": self.split} | fields


def as_calls(calls: Iterable[str | ToolCall]) -> tuple[ToolCall, ...]:
    """Return `calls`, such as a case's `expected_tools`, with each bare name as a call that has no arguments."""
    return tuple(ToolCall(name=call) if isinstance(call, str) else call for call in calls)


def field_name(key: str) -> str:
    """Return the field that a `key` typed by a person means: `Must Include` and `mustInclude` are `must_include`."""
    return re.sub(r"[\s-]+|(?<=[a-z])(?=[A-Z])", "_", key.strip()).lower()
