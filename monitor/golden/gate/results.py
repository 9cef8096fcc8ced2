"""The result of each case in a run. All text here is scrubbed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from statistics import fmean, median
from typing import Any, Literal

from exporters.case import Case
from judges import Verdict
from monitor.golden.gate.faults import UncheckedFault, once_failed, working_steps
from monitor.golden.grading.reply import ApplicationReply

Status = Literal["pass", "fail", "flaky", "error", "unchecked"]
Measure = tuple[Literal["all", "criterion", "tag"], str]
ALL: Measure = ("all", "")


@dataclass(frozen=True, slots=True)
class Attempt:
    """One graded reply to a case."""

    verdicts: dict[str, Verdict]
    output: str | None
    latency_ms: float
    cost_usd: float | None
    steps_ok: frozenset[str]
    """The names of the tool calls and steps that gave no error. They are compared, and never shown."""
    digest: bytes
    unchecked_fault: UncheckedFault | None = None

    @classmethod
    def of(
        cls,
        reply: ApplicationReply,
        verdicts: dict[str, Verdict],
        output: str | None,
        fault: UncheckedFault | None = None,
    ) -> "Attempt":
        """Keep what is needed of a graded reply. `output` is its scrubbed answer, if that is to be kept."""
        turn = reply.turn
        return cls(verdicts, output, turn.latency_ms or 0, turn.cost_usd, working_steps(reply), digest(reply), fault)

    @property
    def cannot_pass(self) -> bool:
        """Whether the case's fault went unchecked in a way that its other checks cannot make up for."""
        return self.unchecked_fault is not None and self.unchecked_fault.prevents_pass

    def status(self, criterion: str | None = None) -> Status:
        """Return the status on one criterion, or on all of them. One failure outweighs any passes."""
        found = {verdict.status for name, verdict in self.verdicts.items() if criterion in (None, name)}
        if criterion is None and self.cannot_pass:
            found.discard("pass")
        ranked: tuple[Status, ...] = ("fail", "error", "pass")
        return next((status for status in ranked if status in found), "unchecked")


def digest(reply: ApplicationReply) -> bytes:
    """Return a hash that two replies share if they say and do the same, whatever their ids, cost and timing."""
    turn = reply.turn
    calls = [(call.name, call.arguments_json, bool(call.error)) for call in turn.tool_calls]
    documents = [(document.id, document.content) for document in turn.documents]
    said = ((turn.output or "").strip(), calls, documents, bool(turn.failures), reply.state)
    return blake2b(ascii(said).encode(), digest_size=16).digest()


def combined_status(statuses: Iterable[Status]) -> Status:
    """Return the status of a case from those of its attempts. Passes mixed with failures are `flaky`."""
    found = set(statuses)
    if {"pass", "fail"} <= found:
        return "flaky"
    ranked: tuple[Status, ...] = ("fail", "pass", "error")
    return next((status for status in ranked if status in found), "unchecked")


@dataclass(slots=True)
class Result:
    """A case with all of its attempts."""

    case: Case
    attempts: list[Attempt] = field(default_factory=list)
    reruns: list[Attempt] = field(default_factory=list)
    """Extra attempts, which tell a flaky case from a broken one. Only some cases get them, so no rate counts them."""

    def status(self, criterion: str | None = None) -> Status:
        """Return the status on one criterion, or on all of them, over the attempts and the reruns."""
        attempts = (*self.attempts, *self.reruns)
        status = combined_status(attempt.status(criterion) for attempt in attempts)
        if status == "pass" and criterion is None and any(attempt.cannot_pass for attempt in attempts):
            return "flaky"
        return status

    @property
    def unchecked_fault(self) -> str | None:
        """Why the fault for which the case was harvested went unchecked, if it did in any attempt."""
        faults = (attempt.unchecked_fault for attempt in (*self.attempts, *self.reruns))
        return next((fault.reason for fault in faults if fault), None)

    @property
    def is_unchecked_failure(self) -> bool:
        """Whether the case once failed in production, has checks, and now neither passes nor fails."""
        return once_failed(self.case) and bool(self.criteria) and self.status() == "unchecked"

    @property
    def latency_ms(self) -> float:
        """The median over the attempts."""
        return median(attempt.latency_ms for attempt in self.attempts)

    @property
    def cost_usd(self) -> float | None:
        """The mean over the attempts that reported one."""
        costs = [attempt.cost_usd for attempt in self.attempts if attempt.cost_usd is not None]
        return fmean(costs) if costs else None

    @property
    def criteria(self) -> list[str]:
        """The names of the expectations and judges that gave a verdict."""
        return list(dict.fromkeys(name for attempt in self.attempts for name in attempt.verdicts))

    @property
    def measures(self) -> dict[Measure, str | None]:
        """The rates that the case counts in, each with the criterion that decides there, or None for all."""
        whole: dict[Measure, str | None] = {ALL: None}
        tags: dict[Measure, str | None] = {("tag", tag): None for tag in self.case.tags}
        return whole | tags | {("criterion", name): name for name in self.criteria}

    def deciding_verdict(self, criterion: str) -> Verdict:
        """Return the verdict that best explains the criterion's status: a failure, if any attempt had one."""
        verdicts = [a.verdicts[criterion] for a in (*self.attempts, *self.reruns) if criterion in a.verdicts]
        return min(verdicts, key=lambda verdict: ("fail", "pass", "error", "skipped").index(verdict.status))

    @property
    def why(self) -> str:
        """Why the case did not pass."""
        names: dict[str, list[str]] = {}
        wanted = ("skipped",) if self.status() == "unchecked" else ("fail", "error")
        for name in self.criteria:
            if (verdict := self.deciding_verdict(name)).status in wanted:
                names.setdefault(verdict.reason, []).append(name)
        reasons = "; ".join(f"{', '.join(criteria)}: {reason}" for reason, criteria in names.items())
        return reasons or self.unchecked_fault or ("" if self.criteria else "nothing to check")

    def record(self) -> dict[str, Any]:
        """Return the result as `--json` prints it."""
        verdicts = []
        for name in self.criteria:
            verdict = self.deciding_verdict(name)
            steps = [{"name": step.name, "status": step.status, "reason": step.reason} for step in verdict.steps]
            about = {"reason": verdict.reason, "value": verdict.value, "steps": steps}
            verdicts.append({"judge": name, "status": self.status(name), **about})
        return {
            "id": self.case.id,
            "status": self.status(),
            "known_failure": self.case.known_failure,
            "fault_unchecked_because": self.unchecked_fault,
            "tags": self.case.tags,
            "verdicts": verdicts,
            "output": self.attempts[0].output,
            "latency_ms": self.attempts[0].latency_ms,
            "cost_usd": self.attempts[0].cost_usd,
        }


def results_of_guards(results: Sequence[Result]) -> list[Result]:
    """Return the results of the cases that can fail a build, which known failures cannot."""
    return [result for result in results if not result.case.known_failure]
