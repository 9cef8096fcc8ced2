"""Judges that are plain functions."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any, get_type_hints

from pydantic import ConfigDict, Field, create_model

from judges.grading import Grading
from judges.turn import Turn
from judges.verdict import GradeValue, Verdict
from judges.version import logic_of, version_of

CheckFunction = Callable[..., Verdict | bool | GradeValue]


@dataclass(frozen=True)
class Check:
    """A judge that is a Python function. Calling it never raises: a crash is an `error` verdict.

    Args:
        function: Takes a turn and keyword options. It returns a verdict, a bool, or a score or choice.
        options: The values of its keyword options.
        grading: Which scores or choices pass. `graded` sets it.
    """

    function: CheckFunction
    options: Mapping[str, Any] = field(default_factory=dict)
    grading: Grading | None = None

    @property
    def name(self) -> str:
        """The function's name."""
        return self.function.__name__

    @property
    def description(self) -> str:
        """The first line of the function's docstring."""
        return (inspect.getdoc(self.function) or "").partition("\n")[0]

    @property
    def option_names(self) -> list[str]:
        """The function's parameters after the turn."""
        return list(inspect.signature(self.function).parameters)[1:]

    @property
    def is_built_in(self) -> bool:
        """Whether it ships with Turnwatch."""
        return self.function.__module__.startswith("judges.checks.")

    @cached_property
    def version(self) -> str:
        """A hash of the options, the grading and the code of a user's own function. An upgrade never changes it."""
        logic = () if self.is_built_in else logic_of(self.function)
        return version_of(self.name, self.options, *logic, *([astuple(self.grading)] if self.grading else ()))

    def graded(
        self,
        *,
        scale: tuple[float, float] | None = None,
        pass_at: float | None = None,
        choices: Sequence[str] = (),
        pass_on: Sequence[str] = (),
    ) -> "Check":
        """Return this check with a rule for the score or choice that its function returns.

        Args:
            scale: The lowest and highest score. One outside them is an `error`.
            pass_at: The lowest score that passes.
            choices: The categories. Any other is an `error`.
            pass_on: The categories that pass.
        """
        grading = Grading(scale, pass_at, tuple(choices), tuple(pass_on))
        return replace(self, grading=grading if pass_at is not None or pass_on else None)

    def using(self, **options: Any) -> "Check":
        """Return this check with `options` set. Raises pydantic's ValidationError for a wrong or missing one."""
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
        """Judge `turn`, with any `options` in place of those already set."""
        bound = self.using(**options) if options else self
        try:
            return self._as_verdict(self.function(turn, **bound.options))
        except (Exception, SystemExit) as error:
            return Verdict.errored(f"{type(error).__name__}: {error}")

    def _as_verdict(self, returned: object) -> Verdict:
        if isinstance(returned, Verdict):
            if self.grading and returned.value is not None and returned.status in ("pass", "fail"):
                return self.grading.verdict(returned.value, returned.reason)
            return returned
        if isinstance(returned, bool):
            return Verdict.passed() if returned else Verdict.failed(f"{self.name} returned False")
        problem = f"{self.name} returned {type(returned).__name__}, not a Verdict"
        if not isinstance(returned, str | Real):
            return Verdict.errored(problem)
        if not self.grading:
            return Verdict.errored(
                f"{problem}; to grade it, set '{'pass_on' if isinstance(returned, str) else 'pass_at'}'"
            )
        value = Verdict.passed(value=returned if isinstance(returned, str) else float(returned)).value
        assert value is not None
        return self.grading.verdict(value, f"{self.name} returned {value}")


def check(function: CheckFunction) -> Check:
    """Make a judge of `function`, which takes a turn and keyword options, and returns a verdict, bool or value."""
    return Check(function)
