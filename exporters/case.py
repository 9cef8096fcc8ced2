"""A case: one line of the golden file."""

import json
import re
from contextlib import suppress
from hashlib import blake2b
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from judges.turn import Document, Message, ToolCall, Value

EXPECTATIONS = ("expected", "must_include", "must_not_include", "source", "expected_tools", "should_refuse")


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _without_blanks(values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(value for value in values if value.strip())


def _call(given: Any) -> Any:
    """Also takes OpenAI's shape, which people paste from their logs."""
    if not isinstance(given, dict) or not isinstance(given.get("function"), dict):
        return given
    call = {"id": given.get("id")} | given["function"]
    with suppress(TypeError, ValueError):
        call["arguments"] = json.loads(call.get("arguments"))
    return call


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

    expected: str | None = None
    must_include: Strings = ()
    must_not_include: Strings = ()
    source: Strings = ()
    """Documents, any one of which the answer must draw on."""
    expected_tools: Strings = ()
    should_refuse: bool | None = None
    criteria: Strings = ()
    """The judges that the answer must pass."""

    split: Annotated[Split, BeforeValidator(_lower)] = "dev"
    known_failure: bool = False
    metadata: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _as_people_type_it(cls, given: Any) -> Any:
        """`Must Include` is `must_include`, an empty field is an absent one, and the id may be left out."""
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
        return [name for name in EXPECTATIONS if getattr(self, name) not in (None, ())]

    def request(self) -> dict[str, Any]:
        """What the application is given to replay it."""
        time = self.metadata.get("time") or (self.model_extra or {}).get("time")
        return {
            "id": self.id,
            "input": self.input,
            "time": time,
            "history": [{"content": None} | m.model_dump(mode="json", exclude_defaults=True) for m in self.history],
            "documents": [document.model_dump(mode="json") for document in self.documents],
            "tool_calls": [call.model_dump(mode="json") for call in self.tool_calls],
        }

    def record(self) -> dict[str, Any]:
        """The case as JSON, without its empty fields."""
        fields = self.model_dump(mode="json", exclude_defaults=True)
        return {"id": self.id, "input": self.input, "tags": [], "category": None, "split": self.split} | fields


def field_name(key: str) -> str:
    return re.sub(r"[\s-]+|(?<=[a-z])(?=[A-Z])", "_", key.strip()).lower()
