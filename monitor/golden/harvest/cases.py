"""Makes a case of a turn."""

from collections.abc import Mapping
from typing import Any

from exporters.case import Case, Split
from judges import Turn, checks
from monitor.core.clock import iso
from monitor.core.text.keywords import Words
from monitor.golden.harvest.evidence import category_of, failure_of
from monitor.golden.harvest.failed_turns import FailedTurn
from monitor.golden.harvest.groups import Problem, fingerprint
from monitor.golden.harvest.request import request_of, wording_of
from monitor.store import Connection, verdicts

Definitions = Mapping[str, Mapping[str, Any]]


def judge_definitions(db: Connection) -> Definitions:
    return {series.judge: series.definition for series in verdicts.all_series(db).values()}


def case_of(finding: FailedTurn, definitions: Definitions, holdout: float, problem: Problem | None = None) -> Case:
    """A failure becomes a known failure that must pass what it failed. A good turn must pass what it passed."""
    turn, evidence = finding.turn, finding.evidence
    failure = failure_of(turn, evidence)
    fields: dict[str, Any] = {
        "id": f"tw-{fingerprint((*wording_of(turn.history, turn.input), failure))[:12]}",
        "input": turn.input,
        "tags": turn.tags,
        "category": category_of(turn, evidence),
        "history": turn.history,
        "documents": turn.documents,
        "tool_calls": turn.tool_calls,
        "expected": turn.expected if turn.expected != turn.output else None,
        "split": (problem and problem.split) or split_of(request_of(turn.history, turn.input)[0], holdout),
    }
    metadata = _provenance(finding) | (tally(problem) if problem else {"count": 1})
    if not evidence.weight:
        return Case.model_validate(
            fields | {"criteria": finding.passed, "metadata": metadata | {"output": turn.output}}
        )
    why = {"failure": failure, "reasons": evidence.judges, "signals": evidence.signals, "labels": evidence.labels}
    metadata |= {name: value for name, value in why.items() if value} | {"bad_output": turn.output}
    fields |= _phrases(turn, [definitions[name] for name in evidence.criteria if name in definitions])
    return Case.model_validate(fields | {"criteria": evidence.criteria, "known_failure": True, "metadata": metadata})


def tally(problem: Problem) -> dict[str, Any]:
    times = [occurrence.time for occurrence in problem.occurrences]
    return {"count": len(times), "first_seen": iso(min(times)), "last_seen": iso(max(times))}


def split_of(request: Words, holdout: float) -> Split:
    return "holdout" if int(fingerprint(("split", *request)), 16) < holdout * 2**64 else "dev"


def _provenance(finding: FailedTurn) -> dict[str, Any]:
    names = ("project", "environment", "session_id", "release", "prompt", "model", "language", "source_url")
    known = {name: value for name in names if (value := getattr(finding.turn, name))}
    return {"turn_id": finding.head.id, "time": iso(finding.head.time), **known}


def _phrases(turn: Turn, failed: list[Mapping[str, Any]]) -> dict[str, list[str]]:
    """Phrase checks are copied into the case, so that other tools can run them too."""
    found: dict[str, list[str]] = {"must_include": [], "must_not_include": []}
    for definition in failed:
        options = definition.get("options", {})
        phrases = options.get("phrases", ())
        # A case requires all of its phrases, so a choice among them stays with the judge.
        if definition.get("check") == "must_include" and not options.get("any_of"):
            found["must_include"] += phrases
        elif definition.get("check") == "must_not_include":
            found["must_not_include"] += [
                p for p in phrases if checks.must_not_include(turn, phrases=p).status == "fail"
            ]
    return found
