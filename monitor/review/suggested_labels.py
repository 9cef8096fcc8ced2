"""The first labels of a drafted judge: its failure mode's turns, and some others, for a person to confirm."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from monitor.core.actor import Actor
from monitor.core.clock import FOREVER
from monitor.core.errors import InputError
from monitor.core.projects import Projects
from monitor.review.judge_editing import reserve_name
from monitor.review.labels import LabelRecord, save_labels
from monitor.runtime.context import Monitor
from monitor.store import Connection, failure_modes, labels, turn_lists
from monitor.store.failure_modes import FailureMode
from monitor.store.saved_judges import JudgeDraft
from monitor.store.turn_lists import TurnFilter
from monitor.store.turns import TurnSummary

SUGGESTED_AT_ONCE, OTHERS_AT_ONCE, FARTHEST = 20, 10, 300


@dataclass(frozen=True, slots=True)
class TurnsToLabel:
    """Turns that have no label for a draft's judge, newest first."""

    mode: FailureMode | None
    suggested: list[TurnSummary]
    """The failure mode's turns, which the judge should probably fail."""
    others: list[TurnSummary]
    """Other recent turns, since a judge must be tried on passes too."""


def mode_turns(db: Connection, mode: FailureMode) -> list[TurnSummary]:
    """Return a mode's latest turns that still have their text, newest first."""
    return [head for head in failure_modes.latest_turns(db, mode.pk, -FOREVER, FOREVER, FARTHEST) if not head.expired]


def turns_to_label(db: Connection, projects: Projects, draft: JudgeDraft) -> TurnsToLabel:
    """Return the next turns of these projects to label for a draft."""
    mode = failure_modes.find(db, draft.failure_mode, projects) if draft.failure_mode else None
    own = mode_turns(db, mode) if mode else []
    recent = turn_lists.page(db, TurnFilter(projects), limit=FARTHEST, newest_first=True)
    given = labels.of_turns(db, {head.pk for head in (*own, *recent)})
    done = {pk for pk, on_turn in given.items() if any(label.judge == draft.name for label in on_turn)}
    suggested = [head for head in own if head.pk not in done]
    done.update(head.pk for head in own)
    others = [head for head in recent if head.pk not in done and not head.expired]
    return TurnsToLabel(mode, suggested[:SUGGESTED_AT_ONCE], others[:OTHERS_AT_ONCE])


def confirm_labels(
    monitor: Monitor, actor: Actor, id_: str, project: str, chosen: Mapping[str, Literal["pass", "fail"]]
) -> int:
    """Store a person's labels for a draft's judge, by turn id. The turns were not picked at random, and say so."""
    if not chosen:
        raise InputError("Choose Pass or Fail for at least one turn.")
    draft = reserve_name(monitor, actor, id_)
    records = [LabelRecord(turn_id=key, label=x, judge=draft.name, project=project) for key, x in chosen.items()]
    saved = save_labels(monitor, actor, records, all_or_none=True)
    if saved.refused:
        raise InputError(f"Nothing was saved. Reload the page and try again ({min(saved.refused.values())}).")
    return saved.changed
