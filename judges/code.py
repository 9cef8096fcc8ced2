"""Judges that are plain functions."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, get_type_hints

from pydantic import ConfigDict, create_model

from judges.turn import Turn
from judges.verdict import Verdict
from judges.version import version_of


@dataclass(frozen=True)
class Check:
    """A function of a turn, with its options. Calling it never raises: a crash is an `error` verdict."""

    function: Callable[..., Verdict]
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return (inspect.getdoc(self.function) or "").partition("\n")[0]

    @property
    def version(self) -> str:
        return version_of(self.name, self.options)

    def using(self, **options: Any) -> "Check":
        """Return this check with options set. Raises pydantic's ValidationError for a wrong or missing one."""
        hints = get_type_hints(self.function, include_extras=True)
        _turn, *parameters = inspect.signature(self.function).parameters.values()
        fields: dict[str, Any] = {
            p.name: (hints.get(p.name, Any), ... if p.default is p.empty else p.default) for p in parameters
        }
        config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
        valid = create_model(self.name, __config__=config, **fields)(**{**self.options, **options})
        return replace(self, options={name: getattr(valid, name) for name in sorted(valid.model_fields_set)})

    def __call__(self, turn: Turn, **options: Any) -> Verdict:
        bound = self.using(**options) if options else self
        try:
            verdict = self.function(turn, **bound.options)
        except Exception as error:
            return Verdict.errored(f"{type(error).__name__}: {error}")
        if not isinstance(verdict, Verdict):
            return Verdict.errored(f"{self.name} returned {type(verdict).__name__}, not a Verdict")
        return verdict


def check(function: Callable[..., Verdict]) -> Check:
    """Make a judge of a function that takes a turn, and keyword options, and returns a verdict."""
    return Check(function)
