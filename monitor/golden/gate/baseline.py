"""A saved run, and how a later one differs from it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from exporters.golden import replace_file
from judges.turn import Value
from monitor.core.errors import InputError, explain
from monitor.golden.gate.results import Measure, Result, Status


class SavedResult(Value):
    """One case's result in a baseline."""

    status: Status
    criteria: dict[str, Status]
    output: str | None = None
    latency_ms: float | None = None
    """None in a baseline from release 0.1.0, as is the cost."""
    cost_usd: float | None = None

    def status_on(self, criterion: str | None) -> Status:
        """Return the status on one criterion, or with None on the whole case."""
        return self.status if criterion is None else self.criteria.get(criterion, "unchecked")


class GateBaseline(Value):
    """The file that `--save` writes and `--baseline` reads."""

    turnwatch_baseline: Literal[1]
    judges: dict[str, str]
    """Their versions."""
    cases: dict[str, SavedResult]

    @classmethod
    def of(cls, results: Sequence[Result], judges: Mapping[str, str]) -> "GateBaseline":
        """Make a baseline of a run's results and its judges' versions."""
        cases = {
            result.case.id: SavedResult(
                status=result.status(),
                criteria={name: result.status(name) for name in result.criteria},
                output=result.attempts[0].output,
                latency_ms=result.latency_ms,
                cost_usd=result.cost_usd,
            )
            for result in results
        }
        return cls(turnwatch_baseline=1, judges=dict(judges), cases=cases)

    @classmethod
    def read(cls, path: Path) -> "GateBaseline":
        """Read a baseline. Raises InputError if the file is not one."""
        try:
            return cls.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
        except ValidationError as error:
            raise InputError(f"{path}: not a baseline that `gate --save` wrote ({explain(error)})") from None

    def write(self, path: Path) -> None:
        """Replace the file, atomically."""
        replace_file(path, self.model_dump_json(indent=1).encode() + b"\n")

    def case_changes(self, result: Result) -> dict[Measure, int]:
        """Return, by measure, -1 for a pass that became a failure, 1 for the reverse, and else 0.

        Flakiness is no change. A measure with no result in one of the two runs is left out.
        """
        if not (saved := self.cases.get(result.case.id)):
            return {}
        pairs = {m: (saved.status_on(criterion), result.status(criterion)) for m, criterion in result.measures.items()}
        return {
            measure: (pair == ("fail", "pass")) - (pair == ("pass", "fail"))
            for measure, pair in pairs.items()
            if {"error", "unchecked"}.isdisjoint(pair)
        }

    def newly_failing(self, results: Sequence[Result]) -> list[Result]:
        """Return the results that fail something which they passed in the baseline."""
        return [result for result in results if -1 in self.case_changes(result).values()]

    def changes(self, results: Sequence[Result]) -> dict[Measure, float]:
        """Return each pass rate's change in percentage points, over the cases that have a result in both runs."""
        steps: dict[Measure, list[int]] = defaultdict(list)
        for result in results:
            for measure, step in self.case_changes(result).items():
                steps[measure].append(step)
        return {measure: 100 * sum(each) / len(each) for measure, each in steps.items()}
