"""What a judge says about a turn."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["pass", "fail", "skipped", "error"]


@dataclass(frozen=True, slots=True)
class Verdict:
    """`skipped` (nothing to judge) and `error` (could not judge) are neither passes nor failures."""

    status: Status
    reason: str = ""

    @classmethod
    def passed(cls, reason: str = "") -> "Verdict":
        return cls("pass", reason)

    @classmethod
    def failed(cls, reason: str) -> "Verdict":
        return cls("fail", reason)

    @classmethod
    def skipped(cls, reason: str) -> "Verdict":
        return cls("skipped", reason)

    @classmethod
    def errored(cls, reason: str) -> "Verdict":
        return cls("error", reason)

    def __bool__(self) -> bool:
        """True only for a pass, so that `assert check(turn)` cannot succeed by accident."""
        return self.status == "pass"
