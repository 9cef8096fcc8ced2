"""Whether a run meets the gate, and why not."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from monitor.core.text.plurals import counted
from monitor.golden.gate.baseline import GateBaseline
from monitor.golden.gate.rates import RateRow, rows_of
from monitor.golden.gate.results import ALL, Measure, Result, guarding

STEP_CHECKS = {"no_step_failed", "no_tool_error"}
TOLERANCE = 1e-9


@dataclass(frozen=True, slots=True)
class Rules:
    baseline: GateBaseline | None = None
    max_drop: float = 3
    """In points."""
    min_pass_rate: float | None = None
    """From 0 to 1."""


@dataclass(frozen=True, slots=True)
class GateOutcome:
    results: list[Result]
    rows: list[RateRow]
    """Known failures count in none."""
    changes: dict[Measure, float]
    newly_failing: list[Result]
    promoted: list[str]
    objections: list[str]
    """Why the gate is not met."""
    fallen: list[Measure]
    notes: list[str]


def decide(results: list[Result], rules: Rules, versions: Mapping[str, str], promoted: list[str]) -> GateOutcome:
    guards, baseline = guarding(results), rules.baseline
    rows, changes = rows_of(guards), baseline.changes(guards) if baseline else {}
    fallen = sorted(measure for measure, change in changes.items() if -change > rules.max_drop + TOLERANCE)
    objections = list(_objections(guards, rows, rules, changes))
    if fallen:
        objections.append(f"{counted(len(fallen), 'rate')} fell by more than {rules.max_drop:g} points")
    return GateOutcome(
        results=results,
        rows=rows,
        changes=changes,
        newly_failing=baseline.newly_failing(guards) if baseline else [],
        promoted=promoted,
        objections=objections,
        fallen=fallen,
        notes=list(_notes(results, baseline, versions)),
    )


def _objections(
    guards: list[Result], rows: list[RateRow], rules: Rules, changes: Mapping[Measure, float]
) -> Iterator[str]:
    statuses = [result.status() for result in guards]
    overall = next((row.rate.value for row in rows if row.measure == ALL), None)
    if errors := statuses.count("error"):
        yield f"{counted(errors, 'case')} could not be judged"
    if overall is None:
        if guards and not errors:
            yield "no case was checked"
        return
    if rules.baseline and not changes:
        yield "no checked case is in the baseline"
    if rules.min_pass_rate is not None and overall < rules.min_pass_rate - TOLERANCE:
        yield f"the pass rate is {overall:.1%}, under {rules.min_pass_rate:.1%}"
    failing = statuses.count("fail") + statuses.count("flaky")
    if failing and not rules.baseline and rules.min_pass_rate is None:
        yield f"{counted(failing, 'case')} failed"


def _notes(results: Sequence[Result], baseline: GateBaseline | None, versions: Mapping[str, str]) -> Iterator[str]:
    if not guarding(results):
        yield "Every case is a known failure, so nothing guards the release until `--promote` clears some."
    blind = [r for r in results if r.attempts[0].is_plain_text and r.case.tool_calls and STEP_CHECKS & {*r.criteria}]
    if blind:
        yield f"Plain text shows no tool errors, and {counted(len(blind), 'case')} looked for them: print turn records."
    if not baseline:
        return
    if absent := sum(not baseline.steps(result) for result in guarding(results)):
        yield f"{counted(absent, 'case')} had no result in one of the two runs, and went uncompared."
    # The names are the configuration's, which allows no markup in them.
    if changed := [name for name, version in versions.items() if baseline.judges.get(name, version) != version]:
        yield f"Judges changed since the baseline, which may explain a difference: {', '.join(changed)}."
