"""Whether a run meets the gate, and why not."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import inf

from monitor.core.text.plurals import counted
from monitor.golden.gate.baseline import GateBaseline
from monitor.golden.gate.rates import RateRow, rate_rows
from monitor.golden.gate.results import ALL, Measure, Result, results_of_guards
from monitor.golden.gate.rises import Rise, cost_rise, latency_rise
from monitor.golden.grading.expectations import NO_CALLS_SHOWN
from monitor.golden.grading.grader import NO_STEPS_SHOWN

TOLERANCE = 1e-9


@dataclass(frozen=True, slots=True)
class Rules:
    """The limits that a run must keep to."""

    baseline: GateBaseline | None = None
    max_drop: float = 3
    """In percentage points."""
    min_pass_rate: float | None = None
    """From 0 to 1."""
    max_cost_rise: float | None = None
    """In percent of the baseline's mean cost."""
    max_latency_rise: float | None = None
    """In percent of the baseline's median latency."""


@dataclass(frozen=True, slots=True)
class GateOutcome:
    """Everything that the reports say about a run."""

    results: list[Result]
    rows: list[RateRow]
    """The pass rates, which leave out known failures."""
    changes: dict[Measure, float]
    newly_failing: list[Result]
    cost: Rise | None
    latency: Rise | None
    promoted: list[str]
    held_back: dict[str, str]
    """The known failures that pass and were not promoted, each with the reason."""
    objections: list[str]
    """Why the gate is not met."""
    fallen: list[Measure]
    notes: list[str]


def decide(
    results: list[Result], rules: Rules, versions: Mapping[str, str], promoted: list[str], held_back: dict[str, str]
) -> GateOutcome:
    """Apply the rules to a run's results. `versions` are those of the judges that graded it."""
    guards, baseline = results_of_guards(results), rules.baseline
    rows, changes = rate_rows(guards), baseline.changes(guards) if baseline else {}
    cost, latency = (cost_rise(results, baseline), latency_rise(results, baseline)) if baseline else (None, None)
    objections = list(_objections(guards, rows, rules, changes))
    if fallen := fallen_rates(changes, rules):
        objections.append(f"{counted(len(fallen), 'rate')} fell by more than {rules.max_drop:g} points")
    objections += _over_limit("mean cost", cost, rules.max_cost_rise)
    objections += _over_limit("median latency", latency, rules.max_latency_rise)
    return GateOutcome(
        results=results,
        rows=rows,
        changes=changes,
        newly_failing=baseline.newly_failing(guards) if baseline else [],
        cost=cost,
        latency=latency,
        promoted=promoted,
        held_back=held_back,
        objections=objections,
        fallen=fallen,
        notes=list(_notes(results, baseline, versions, held_back)),
    )


def fallen_rates(changes: Mapping[Measure, float], rules: Rules) -> list[Measure]:
    """Return the pass rates that fell by more than the rules allow."""
    return sorted(measure for measure, change in changes.items() if -change > rules.max_drop + TOLERANCE)


def _over_limit(name: str, rise: Rise | None, limit: float | None) -> Iterator[str]:
    if limit is None:
        return
    if rise is None:
        yield f"the {name} has a limit, but no case reported one in both runs"
    elif rise.percent > limit + TOLERANCE:
        by = "from nothing" if rise.percent == inf else f"by {rise.percent:,.1f}%"
        yield f"the {name} rose {by}, over the limit of {limit:g}%"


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
    # Otherwise an application that stopped calling its tools would get past every case made of a failed call.
    if unseen := sum(result.is_unchecked_failure for result in guards):
        yield f"{counted(unseen, 'case')} that once failed in production could not be checked"
    if rules.baseline and not changes:
        yield "no checked case is in the baseline"
    if rules.min_pass_rate is not None and overall < rules.min_pass_rate - TOLERANCE:
        yield f"the pass rate is {overall:.1%}, under {rules.min_pass_rate:.1%}"
    failing = statuses.count("fail") + statuses.count("flaky")
    if failing and not rules.baseline and rules.min_pass_rate is None:
        yield f"{counted(failing, 'case')} failed"


def _notes(
    results: Sequence[Result], baseline: GateBaseline | None, versions: Mapping[str, str], held_back: Mapping[str, str]
) -> Iterator[str]:
    if held_back:
        yield (
            f"{counted(len(held_back), 'known failure')} passed without proof of a fix. Add an expectation that a "
            "wrong answer would fail, or read the answer and name the case: `--promote --case ID`."
        )
    reasons = ({verdict.reason for verdict in result.attempts[0].verdicts.values()} for result in results)
    if blind := sum(not found.isdisjoint((NO_STEPS_SHOWN, NO_CALLS_SHOWN)) for found in reasons):
        yield f"{counted(blind, 'case')} had steps to check, and the reply showed none: print a turn record with them."
    if unseen := sum(bool(r.unchecked_fault) and r.status() != "fail" for r in results_of_guards(results)):
        yield (
            f"For {counted(unseen, 'case')}, the reply does not show that the fault from production is gone. If the "
            "fix is not to call a tool, list it in `forbidden_tools`, take it out of `failed_calls`, and say what the "
            "answer must do instead."
        )
    if not baseline:
        return
    if all(saved.latency_ms is None for saved in baseline.cases.values()):
        yield "The baseline has no cost or latency to compare with. Save it again to record them."
    if absent := sum(not baseline.case_changes(result) for result in results_of_guards(results)):
        yield f"{counted(absent, 'case')} had no result in one of the two runs, and went uncompared."
    # The names are the configuration's, which allows no markup in them.
    if changed := [name for name, version in versions.items() if baseline.judges.get(name, version) != version]:
        yield f"Judges changed since the baseline, which may explain a difference: {', '.join(changed)}."
