"""Judges that are plain functions."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, get_type_hints

from pydantic import ConfigDict, Field, create_model

from judges.turn import Turn
from judges.verdict import Verdict
from judges.version import logic_of, version_of


@dataclass(frozen=True)
class Check:
    """A function of a turn, with its options. Calling it never raises: a crash is an `error` verdict."""

    function: Callable[..., Verdict | bool]
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return (inspect.getdoc(self.function) or "").partition("\n")[0]

    @property
    def option_names(self) -> list[str]:
        return list(inspect.signature(self.function).parameters)[1:]

    @property
    def is_built_in(self) -> bool:
        return self.function.__module__.startswith("judges.checks.")

    @cached_property
    def version(self) -> str:
        """Changes with the options, and with the code of a user's own function. An upgrade starts no new series."""
        return version_of(self.name, self.options, *(() if self.is_built_in else logic_of(self.function)))

    def using(self, **options: Any) -> "Check":
        """Return this check with options set. Raises pydantic's ValidationError for a wrong or missing one."""
        hints = get_type_hints(self.function, include_extras=True)
        _turn, *parameters = inspect.signature(self.function).parameters.values()
        # Aliased, since an option may be called `schema` or `json`, as pydantic's own methods are.
        fields: dict[str, Any] = {
            f"option_{p.name}": (
                hints.get(p.name, Any),
                Field(... if p.default is p.empty else p.default, alias=p.name),
            )
            for p in parameters
        }
        config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, arbitrary_types_allowed=True)
        valid = create_model(self.name, __config__=config, **fields)(**{**self.options, **options})
        given = sorted(valid.model_fields_set)
        return replace(self, options={name.removeprefix("option_"): getattr(valid, name) for name in given})

    def __call__(self, turn: Turn, **options: Any) -> Verdict:
        bound = self.using(**options) if options else self
        try:
            verdict = self.function(turn, **bound.options)
        except (Exception, SystemExit) as error:
            return Verdict.errored(f"{type(error).__name__}: {error}")
        if isinstance(verdict, bool):
            return Verdict.passed() if verdict else Verdict.failed(f"{self.name} returned False")
        if not isinstance(verdict, Verdict):
            return Verdict.errored(f"{self.name} returned {type(verdict).__name__}, not a Verdict")
        return verdict


def check(function: Callable[..., Verdict | bool]) -> Check:
    """Make a judge of a function that takes a turn, and keyword options, and returns a verdict or a bool."""
    return Check(function)
