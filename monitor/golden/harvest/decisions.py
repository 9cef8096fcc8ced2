"""Saves people's decisions on cases: accept, reject, edit or undo."""

import json
from collections.abc import Mapping
from hashlib import blake2b
from typing import Any

from exporters.case import Case
from monitor.core.actor import Actor
from monitor.core.errors import InputError
from monitor.core.projects import Projects
from monitor.golden.harvest.cases import CaseMaker, occurrence_fields
from monitor.golden.harvest.edits import apply_edits
from monitor.golden.harvest.failed_turns import load_turns
from monitor.golden.harvest.scan import scan_failures
from monitor.runtime.context import Monitor
from monitor.store import Connection, audit, harvest, turns
from monitor.store.harvest import Review, State
from monitor.store.scope import Scope
from monitor.store.turns import TurnSummary

UNREVIEWED = "new"
CHANGES: dict[State, str] = {"accepted": "accepted", "rejected": "rejected", "candidate": "changed"}


class StaleDecisionError(InputError):
    """The decision would replace another that its author has not seen: HTTP 409."""

    def __init__(self, message: str, current: Review | None) -> None:
        super().__init__(message)
        self.current = current


def version_of_review(review: Review | None) -> str:
    """Return a token that changes with every edit and decision."""
    if review is None:
        return UNREVIEWED
    content = json.dumps([review.turn, review.state, review.time, review.case], sort_keys=True)
    return blake2b(content.encode(), digest_size=8).hexdigest()


def decide(
    monitor: Monitor,
    actor: Actor,
    turn_id: str,
    state: State = "accepted",
    *,
    project: str | None = None,
    edits: Mapping[str, Any] | None = None,
    version: str | None = None,
) -> Review:
    """Accept, reject or edit the case of any turn. `candidate` takes a decision back, and keeps the edits.

    `version` is that of the case which the person was looking at. If the case has changed since, nothing is saved
    and StaleDecisionError is raised.
    """
    with monitor.store.read() as db:
        head = _find_turn(db, turn_id, actor.projects.narrowed_to(project))
        own = harvest.review_of(db, head.pk)
        case = Case.model_validate(own.case) if own else _new_case(monitor, db, head)
        # Turns that repeat one failure share a case, and so a decision.
        current = own or harvest.review_of_case(db, case.id, head.stream)
    if version is not None and version != version_of_review(current):
        raise _stale(current)
    turn = head.pk
    if current and not own:
        if current.state == "accepted" == state and not edits:
            return current
        if current.state == "accepted":
            message = f"Not saved. This case was accepted from another turn: change {current.id} under Accepted."
            raise StaleDecisionError(message, current)
        if current.case["metadata"].get("edited"):
            turn, case = current.turn, Case.model_validate(current.case)
    edited = apply_edits(case, edits or {}, monitor.scrubber)
    if not edited.input.strip() and (state == "accepted" or edited is not case):
        raise InputError("Not saved. The input is blank: write the message that the gate should replay.")
    review = Review(turn, case.id, state, monitor.now(), actor.signature(), edited.record())
    with monitor.store.write() as db:
        if not turns.summaries(db, [turn]):
            raise InputError("turn_id: no such turn")
        if (latest := harvest.review_of(db, head.pk) or harvest.review_of_case(db, case.id, head.stream)) != current:
            raise _stale(latest)
        harvest.save_review(db, review, replaces=current)
        actions = ["edit"] * (edited is not case)
        actions += ["undo" if state == "candidate" else state] * (state != (current.state if current else "candidate"))
        for action in actions:
            audit.record(db, actor, f"case.{action}", review.time, project=head.project, target=case.id)
    return review


def _stale(current: Review | None) -> StaleDecisionError:
    change = f"{current.by or 'Somebody'} {CHANGES[current.state]} this case" if current else "This case changed"
    return StaleDecisionError(f"Not saved. {change} after you opened it.", current)


def _find_turn(db: Connection, turn_id: str, projects: Projects) -> TurnSummary:
    heads = turns.find(db, [turn_id], projects)
    if len(heads) != 1:
        raise InputError("project: several projects have a turn with this id" if heads else "turn_id: no such turn")
    return heads[0]


def _new_case(monitor: Monitor, db: Connection, head: TurnSummary) -> Case:
    if head.expired:
        raise InputError("turn_id: this turn's text has expired")
    (source,) = load_turns(db, [head])
    case = CaseMaker.load(db, monitor.config).make(source)
    if source.evidence.weight:
        for problem in scan_failures(db, Scope(Projects.named(head.project)), for_page=True).problems:
            if any(occurrence.pk == head.pk for occurrence in problem.occurrences):
                metadata = case.metadata | occurrence_fields([problem], case.metadata.get("failure", ""))
                return case.model_copy(update={"metadata": metadata, "split": problem.split or case.split})
    return case
