"""Makes a case of a turn."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from exporters.case import Case, Split
from exporters.synthetic_pii import PLACEHOLDER
from judges import Turn, checks
from monitor.config import Config
from monitor.core.clock import iso
from monitor.core.text.keywords import Words
from monitor.golden.grading.reply import RECORDED_DETAILS
from monitor.golden.harvest.evidence import OVERALL, failure_of
from monitor.golden.harvest.failed_turns import HarvestedTurn
from monitor.golden.harvest.groups import Problem, case_id, fingerprint
from monitor.golden.harvest.request import request_of, unmet_request, wording_of
from monitor.store import Connection, verdicts

# The title of any other failure mode is a request or a judge's name, and does not say what is wrong with an answer.
ORIGINS_THAT_NAME_A_FAULT = ("model", "person", "error", "check")


@dataclass(frozen=True, slots=True)
class CaseMaker:
    """Makes cases under one configuration."""

    definitions: Mapping[str, Mapping[str, Any]]
    """Each judge's latest definition, by name."""
    holdout: float
    has_model: bool

    @classmethod
    def load(cls, db: Connection, config: Config) -> "CaseMaker":
        """Read the judges' definitions from the store."""
        definitions = {series.judge: series.definition for series in verdicts.all_series(db).values()}
        return cls(definitions, config.harvest.holdout, "default" in config.models)

    def make(self, source: HarvestedTurn, problem: Problem | None = None) -> Case:
        """Return a turn's case, counted over its `problem` if that is known.

        A failure becomes a known failure that must pass what it failed. A good turn must pass what it passed.
        """
        turn, evidence = source.turn, source.evidence
        failure = failure_of(turn, evidence)
        fields: dict[str, Any] = {
            "id": case_id(wording_of(turn.history, turn.input), failure),
            "input": turn.input,
            "tags": turn.tags,
            "category": source.category,
            "history": turn.history,
            "documents": turn.documents,
            "tool_calls": turn.tool_calls,
            "turn_metadata": turn.metadata,
            "expected": turn.expected if turn.expected != turn.output else None,
            "split": (problem and problem.split) or split_of(request_of(turn.history, turn.input)[0], self.holdout),
        }
        metadata = _provenance(source) | (occurrence_fields([problem], failure) if problem else {"count": 1})
        if not evidence.weight:
            metadata["output"] = turn.output
            return Case.model_validate(fields | {"criteria": source.passed, "metadata": metadata})
        why = {
            "failure": failure,
            "failure_mode": source.mode and source.mode.id,
            "reasons": evidence.judges,
            "signals": evidence.signals,
            "labels": evidence.labels,
            "bad_turn": turn.model_dump(mode="json", include=set(RECORDED_DETAILS), exclude_defaults=True),
        }
        metadata |= {name: value for name, value in why.items() if value} | {"bad_output": turn.output}
        fields |= self._from_failed_checks(source) | (_for_a_model(source) if self.has_model else {})
        fields |= {"failed_calls": source.failed_calls, "criteria": evidence.criteria}
        return Case.model_validate(fields | {"known_failure": True, "metadata": metadata})

    def _from_failed_checks(self, source: HarvestedTurn) -> dict[str, Any]:
        """Copy what the failed checks looked for into the case, so that the gate and other tools have it too."""
        turn = source.turn
        found: dict[str, Any] = {"must_include": [], "must_not_include": []}
        for definition in (self.definitions.get(name, {}) for name in source.evidence.criteria):
            check, options = definition.get("check"), definition.get("options", {})
            # A scrubbed phrase would be replayed as an invented value, which no answer has. The judge still has it.
            phrases = [phrase for phrase in options.get("phrases", ()) if not PLACEHOLDER.search(str(phrase))]
            # A case requires all of its phrases, so a choice among them stays with the judge.
            if check == "must_include" and not options.get("any_of"):
                found["must_include"] += phrases
            elif check == "must_not_include":
                found["must_not_include"] += [phrase for phrase in phrases if _says(turn, phrase)]
            elif check in ("called_tools", "no_extra_tool"):
                found["expected_tools"] = turn.expected_tools
            elif check == "retrieved_source":
                found["source"] = turn.expected_sources
        return found


def occurrence_fields(problems: Iterable[Problem], failure: str) -> dict[str, Any]:
    """Return how often and when `failure` occurred in these problems, as fields of a case's metadata.

    A problem also holds turns of its request that have only a signal. They do not count for an error or a verdict.
    """
    times = [o.time for problem in problems for o in problem.occurrences if o.failure == failure]
    if not times:
        return {}
    return {"count": len(times), "first_seen": iso(min(times)), "last_seen": iso(max(times))}


def split_of(request: Words, holdout: float) -> Split:
    """Return a request's split, by its hash. `holdout` is the share of requests that are held out."""
    return "holdout" if int(fingerprint(("split", *request)), 16) < holdout * 2**64 else "dev"


def _for_a_model(source: HarvestedTurn) -> dict[str, Any]:
    """Return what a model should check in the case: the fault if it has a name, and the request if no check failed."""
    turn, evidence, mode = source.turn, source.evidence, source.mode
    # Only the title: erasing another customer may delete the description, and would not reach a copy of it.
    named = mode.title if mode and (mode.edited or mode.origin in ORIGINS_THAT_NAME_A_FAULT) else evidence.category
    faults = [" ".join(text.split()) for text in (named, evidence.labels.get(OVERALL)) if text]
    request = None if evidence.criteria or source.failed_calls else unmet_request(turn.history, turn.input)
    return {"must_avoid": list(dict.fromkeys(faults)), "must_resolve": request}


def _says(turn: Turn, phrase: str) -> bool:
    return checks.must_not_include(turn, phrases=phrase).status == "fail"


def _provenance(source: HarvestedTurn) -> dict[str, Any]:
    names = ("project", "environment", "session_id", "release", "prompt", "model", "language", "source_url")
    known = {name: value for name in names if (value := getattr(source.turn, name))}
    return {"turn_id": source.head.id, "time": iso(source.head.time), **known}
