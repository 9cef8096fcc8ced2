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
    status: Status
    criteria: dict[str, Status]
    output: str | None = None

    def status_on(self, criterion: str | None) -> Status:
        return self.status if criterion is None else self.criteria.get(criterion, "unchecked")


class GateBaseline(Value):
    turnwatch_baseline: Literal[1]
    judges: dict[str, str]
    """Their versions."""
    cases: dict[str, SavedResult]

    @classmethod
    def of(cls, results: Sequence[Result], judges: Mapping[str, str]) -> "GateBaseline":
        cases = {
            result.case.id: SavedResult(
                status=result.status(),
                criteria={name: result.status(name) for name in result.criteria},
                output=result.attempts[0].output,
            )
            for result in results
        }
        return cls(turnwatch_baseline=1, judges=dict(judges), cases=cases)

    @classmethod
    def read(cls, path: Path) -> "GateBaseline":
        try:
            return cls.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
        except ValidationError as error:
            raise InputError(f"{path}: not a baseline that `gate --save` wrote ({explain(error)})") from None

    def write(self, path: Path) -> None:
        replace_file(path, self.model_dump_json(indent=1).encode() + b"\n")

    def steps(self, result: Result) -> dict[Measure, int]:
        """By measure: -1 for a pass that became a failure, 1 for the reverse, else 0. Flakiness is no change."""
        if not (saved := self.cases.get(result.case.id)):
            return {}
        pairs = {m: (saved.status_on(criterion), result.status(criterion)) for m, criterion in result.measures.items()}
        return {
            measure: (pair == ("fail", "pass")) - (pair == ("pass", "fail"))
            for measure, pair in pairs.items()
            if {"error", "unchecked"}.isdisjoint(pair)
        }

    def newly_failing(self, results: Sequence[Result]) -> list[Result]:
        return [result for result in results if -1 in self.steps(result).values()]

    def changes(self, results: Sequence[Result]) -> dict[Measure, float]:
        """In points, over the cases that passed or failed in both runs."""
        steps: dict[Measure, list[int]] = defaultdict(list)
        for result in results:
            for measure, step in self.steps(result).items():
                steps[measure].append(step)
        return {measure: 100 * sum(each) / len(each) for measure, each in steps.items()}
