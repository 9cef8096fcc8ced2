"""What became of each case. All text here is scrubbed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from exporters.case import Case
from judges import Verdict

Status = Literal["pass", "fail", "flaky", "error", "unchecked"]
Measure = tuple[Literal["all", "criterion", "tag"], str]
ALL: Measure = ("all", "")


@dataclass(frozen=True, slots=True)
class Attempt:
    verdicts: dict[str, Verdict]
    output: str | None
    latency_ms: float
    cost_usd: float | None
    is_plain_text: bool

    def status(self, criterion: str | None = None) -> Status:
        found = {verdict.status for name, verdict in self.verdicts.items() if criterion in (None, name)}
        ranked: tuple[Status, ...] = ("fail", "error", "pass")
        return next((status for status in ranked if status in found), "unchecked")


def status_of(statuses: Iterable[Status]) -> Status:
    found = set(statuses)
    if {"pass", "fail"} <= found:
        return "flaky"
    ranked: tuple[Status, ...] = ("fail", "pass", "error")
    return next((status for status in ranked if status in found), "unchecked")


@dataclass(slots=True)
class Result:
    case: Case
    attempts: list[Attempt] = field(default_factory=list)
    reruns: list[Attempt] = field(default_factory=list)
    """They tell a flaky case from a broken one. Only some cases get them, so they count in no rate."""

    def status(self, criterion: str | None = None) -> Status:
        return status_of(attempt.status(criterion) for attempt in (*self.attempts, *self.reruns))

    @property
    def criteria(self) -> list[str]:
        return list(dict.fromkeys(name for attempt in self.attempts for name in attempt.verdicts))

    @property
    def measures(self) -> dict[Measure, str | None]:
        """The rates that the case counts in, each with the criterion that decides there, or None for all."""
        whole: dict[Measure, str | None] = {ALL: None}
        tags: dict[Measure, str | None] = {("tag", tag): None for tag in self.case.tags}
        return whole | tags | {("criterion", name): name for name in self.criteria}

    def telling_verdict(self, criterion: str) -> Verdict:
        verdicts = [a.verdicts[criterion] for a in (*self.attempts, *self.reruns) if criterion in a.verdicts]
        return min(verdicts, key=lambda verdict: ("fail", "pass", "error", "skipped").index(verdict.status))

    @property
    def why(self) -> str:
        """Why it did not pass."""
        names: dict[str, list[str]] = {}
        wanted = ("skipped",) if self.status() == "unchecked" else ("fail", "error")
        for name in self.criteria:
            if (verdict := self.telling_verdict(name)).status in wanted:
                names.setdefault(verdict.reason, []).append(name)
        reasons = "; ".join(f"{', '.join(criteria)}: {reason}" for reason, criteria in names.items())
        return reasons or ("" if self.criteria else "nothing to check")

    def record(self) -> dict[str, Any]:
        verdicts = [
            {"judge": name, "status": self.status(name), "reason": self.telling_verdict(name).reason}
            for name in self.criteria
        ]
        return {
            "id": self.case.id,
            "status": self.status(),
            "known_failure": self.case.known_failure,
            "tags": self.case.tags,
            "verdicts": verdicts,
            "output": self.attempts[0].output,
            "latency_ms": self.attempts[0].latency_ms,
            "cost_usd": self.attempts[0].cost_usd,
        }


def guarding(results: Sequence[Result]) -> list[Result]:
    return [result for result in results if not result.case.known_failure]
