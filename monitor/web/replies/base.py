"""What all replies have in common."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Generic, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

Item = TypeVar("Item")

Timestamp = Annotated[str, WithJsonSchema({"type": "string", "format": "date-time"})]
Number = Annotated[int | float, WithJsonSchema({"type": "number"})]
"""Keeps a whole number whole, where `float` would write 2000 as 2000.0."""
Share = Annotated[int | float, WithJsonSchema({"type": "number", "minimum": 0, "maximum": 1})]


class Reply(BaseModel):
    """A reply, or part of one. A field that it does not declare is passed on, so that no value is ever lost."""

    model_config = ConfigDict(extra="allow", use_attribute_docstrings=True, defer_build=True)


class Listing(Reply, Generic[Item]):
    """A list, or one page of it."""

    items: list[Item]
    next: str | None
    """Pass it as `cursor` to get the next page. Null on the last page."""

    @classmethod
    def of(cls, records: Iterable[Mapping[str, Any]], following: str | None = None, **more: Any) -> Self:
        """Return the list of these records. `following` is the cursor of the next page."""
        return cls.model_validate({"items": list(records), "next": following, **more})


class Error(Reply):
    """Why a request was refused."""

    detail: str


def left_out_if_null() -> Any:
    """Return the default of a field that only some records have."""
    return Field(None, exclude_if=lambda value: value is None)


def one_of(*values: str) -> Any:
    """Return the annotation that lists a string's values in the OpenAPI document, without refusing another."""
    return WithJsonSchema({"type": "string", "enum": list(values)})
