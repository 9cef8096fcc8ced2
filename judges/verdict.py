"""What a judge says about a turn."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["pass", "fail", "skipped", "error"]

LONGEST_REASON = 1000


@dataclass(frozen=True, slots=True)
class Verdict:
    """`skipped` (nothing to judge) and `error` (could not judge) are neither passes nor failures."""

    status: Status
    reason: str = ""
    """Kept to 1,000 characters that any database can store."""

    def __post_init__(self) -> None:
        if self.status not in ("pass", "fail", "skipped", "error"):
            raise ValueError("a verdict's status is pass, fail, skipped or error")
        if self.reason != "":
            reason = str(self.reason)
            if len(reason) > LONGEST_REASON:
                reason = reason[: LONGEST_REASON - 1] + "…"
            object.__setattr__(self, "reason", reason.replace("\0", " ").encode(errors="replace").decode())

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
