"""Turns a score or a choice into a pass or a failure."""

from dataclasses import dataclass
from typing import Any

from judges.verdict import LONGEST_CHOICE, GradeValue, Verdict

MOST_CHOICES = 50
# A scale with more whole points than this is not listed point by point in a reply's schema.
MOST_LISTED_POINTS = 11


@dataclass(frozen=True, slots=True)
class Grading:
    """The values that a judge may give, and those of them that pass.

    Args:
        scale: The lowest and the highest score. Without it, any number is taken.
        pass_at: The lowest score that passes.
        choices: The categories. Without them, any short text is taken.
        pass_on: The categories that pass. Letter case does not matter.
    """

    scale: tuple[float, float] | None = None
    pass_at: float | None = None
    choices: tuple[str, ...] = ()
    pass_on: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if (self.scale or self.pass_at is not None) and (self.choices or self.pass_on):
            raise ValueError("give either 'scale' with 'pass_at', or 'choices' with 'pass_on', not both")
        if self.scale:
            low, high = self.scale
            if not low < high:
                raise ValueError("scale: give the lowest score and then the highest, such as [1, 5]")
            if self.pass_at is None:
                raise ValueError("a 'scale' needs 'pass_at', the lowest score that passes")
            if not low <= self.pass_at <= high:
                raise ValueError(f"pass_at: {self.pass_at:g} is not on the scale from {low:g} to {high:g}")
        if self.choices:
            known = {choice.casefold() for choice in self.choices}
            if not 2 <= len(known) == len(self.choices) <= MOST_CHOICES:
                raise ValueError(f"choices: give 2 to {MOST_CHOICES} different ones")
            if not all(choice.strip() and len(choice) <= LONGEST_CHOICE for choice in self.choices):
                raise ValueError(f"choices: each is a name of 1 to {LONGEST_CHOICE} characters")
            if not self.pass_on:
                raise ValueError("'choices' need 'pass_on', the choices that pass")
            if unknown := [choice for choice in self.pass_on if choice.casefold() not in known]:
                raise ValueError(f"pass_on: '{unknown[0]}' is not among the choices: {', '.join(self.choices)}")

    @property
    def key(self) -> str:
        """The name of the value in a model's reply."""
        return "choice" if self.pass_on else "score"

    @property
    def value_schema(self) -> dict[str, Any]:
        """The JSON schema of the value in a model's reply."""
        if not self.scale:
            return {"type": "string", "enum": list(self.choices)}
        low, high = self.scale
        # A scale from 0 to 1 is a fraction, not two points.
        if low == int(low) and high == int(high) and 1 < high - low < MOST_LISTED_POINTS:
            return {"type": "integer", "enum": list(range(int(low), int(high) + 1))}
        return {"type": "number", "minimum": low, "maximum": high}

    def verdict(self, value: GradeValue, reason: str = "") -> Verdict:
        """Return the pass or failure that `value` earns, with `reason`. A value that is not allowed is an `error`."""
        if self.pass_on:
            folded = str(value).strip().casefold()
            listed = next((choice for choice in self.choices or self.pass_on if choice.casefold() == folded), None)
            if self.choices and listed is None:
                return Verdict.errored(f"the answer was none of the choices: {', '.join(self.choices)}")
            passes = folded in (choice.casefold() for choice in self.pass_on)
            return Verdict("pass" if passes else "fail", reason, listed or str(value).strip())
        assert self.pass_at is not None, "a grading has pass_at or pass_on"
        if isinstance(value, str):
            return Verdict.errored("the score was not a number")
        if self.scale and not self.scale[0] <= value <= self.scale[1]:
            return Verdict.errored(f"the score was not on the scale from {self.scale[0]:g} to {self.scale[1]:g}")
        return Verdict("pass" if value >= self.pass_at else "fail", reason, value)
