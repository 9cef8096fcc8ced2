"""Labels as they come in files, through the API and from the dashboard."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationError

from judges.turn import Value
from monitor.config.section import suggest
from monitor.core.actor import VERIFIED_PEOPLE, Actor
from monitor.core.clock import iso
from monitor.core.errors import InputError, explain
from monitor.core.projects import Projects
from monitor.evaluation.registry import register_judges
from monitor.runtime.context import Monitor
from monitor.store import Connection, audit, labels, queues, segments, verdicts
from monitor.store.labels import OVERALL, Label
from monitor.store.scope import Scope

SPELLINGS = {
    **dict.fromkeys(("pass", "passed", "true", "yes", "good", "ok", "1", "1.0", "да", "так"), "pass"),
    **dict.fromkeys(("fail", "failed", "false", "no", "bad", "0", "0.0", "нет", "ні"), "fail"),
}
Name = Annotated[str, Field(min_length=1, max_length=500)]


class LabelRecord(Value):
    turn_id: Name
    label: Annotated[Literal["pass", "fail"], BeforeValidator(lambda x: SPELLINGS.get(str(x).strip().lower(), x))]
    judge: Name | None = None
    """Left out, the label is about the turn as a whole."""
    project: Name | None = None
    """Needed only when several projects have a turn with this id."""
    category: Name | None = None
    by: Name | None = None
    note: Annotated[str, Field(max_length=10_000)] | None = None
    random: bool = False
    probability: Annotated[float, Field(ge=1e-9, le=1)] | None = None


@dataclass(frozen=True, slots=True)
class SavedLabels:
    changed: int
    refused: dict[int, str]
    """Why a record was left out, by its position."""


def read_label(record: Any, **defaults: Any) -> LabelRecord:
    if not isinstance(record, dict):
        raise InputError("a label must be an object with turn_id and label")
    given = {name: value.strip() if isinstance(value, str) else value for name, value in record.items()}
    try:
        return LabelRecord.model_validate(defaults | {k: v for k, v in given.items() if v not in (None, "")})
    except ValidationError as error:
        raise InputError(explain(error)) from None


def save_labels(
    monitor: Monitor, actor: Actor, records: Sequence[LabelRecord], *, all_or_none: bool = False
) -> SavedLabels:
    """Scrub and store labels on turns in the actor's projects. Call it outside a transaction."""
    judges, now = _judge_names(monitor), monitor.now()
    found = _find_turns(monitor, actor.projects, [record.turn_id for record in records])
    taken, refused = [], {}
    for position, record in enumerate(records):
        try:
            turn, judge = _turn(found[record.turn_id], record.project), _judge(record.judge, judges)
        except InputError as error:
            refused[position] = str(error)
            continue
        category, note = (text and monitor.scrubber.text(text) for text in (record.category, record.note))
        by = _signature(monitor, actor, record.by)
        taken.append(Label(turn, judge, record.label, now, record.random, record.probability, category, by, note))
    if refused and all_or_none:
        return SavedLabels(0, refused)
    with monitor.store.write() as db:
        queues.regroup(db, {label.turn for label in taken}, now)
        changed = labels.save(db, taken)
        _record(db, actor, "label.save", now, changed)
    return SavedLabels(len(changed), refused)


def _signature(monitor: Monitor, actor: Actor, claimed: str | None) -> str | None:
    """A verified name is stored as it is, even if it is an e-mail address. Any other is free input."""
    by = actor.signature(claimed)
    return by if not by or (by == actor.name and actor.kind in VERIFIED_PEOPLE) else monitor.scrubber.team_name(by)


def _record(db: Connection, actor: Actor, action: str, now: int, changed: Sequence[tuple[int, str]]) -> None:
    places = labels.places_of(db, {turn for turn, _ in changed})
    for turn, judge in changed:
        project, turn_id = places[turn]
        audit.record(db, actor, action, now, project=project, target=turn_id, detail=judge or None)


def undo_label(
    monitor: Monitor, actor: Actor, turn_id: str, judge: str | None = None, project: str | None = None
) -> bool:
    """Take a label back, restoring the one that it replaced. False if the turn has no such label."""
    found = _find_turns(monitor, actor.projects, [turn_id])
    turn, name = _turn(found[turn_id], project), _judge(judge, _judge_names(monitor))
    with monitor.store.write() as db:
        queues.regroup(db, [turn], monitor.now())
        if undone := labels.undo(db, turn, name):
            _record(db, actor, "label.undo", monitor.now(), [(turn, name)])
    return undone


def list_labels(db: Connection, scope: Scope, judge: str | None = None) -> list[dict[str, Any]]:
    """Records that `read_label` reads back, oldest turn first."""
    known = segments.read(db, scope.projects)
    return [
        {"turn_id": head.id, "project": head.project, **record_of(label)}
        for head, label in labels.between(db, scope)
        if scope.covers(known[head.stream]) and judge in (None, label.judge)
    ]


def record_of(label: Label) -> dict[str, Any]:
    own = {name: getattr(label, name) for name in ("label", "category", "by", "note", "random", "probability")}
    return {"judge": label.judge or None, **own, "time": iso(label.time)}


def _judge_names(monitor: Monitor) -> list[str]:
    register_judges(monitor)  # Registers the configured judges, even before their first verdict.
    with monitor.store.read() as db:
        return sorted({series.judge for series in verdicts.all_series(db).values()})


def _judge(name: str | None, known: list[str]) -> str:
    if name is None or name in known:
        return name or OVERALL
    by_lower_case = {"overall": OVERALL} | {judge.lower(): judge for judge in known}
    if name.lower() not in by_lower_case:
        raise InputError(f"judge: no judge has that name. {suggest(name, known)}")
    return by_lower_case[name.lower()]


def _find_turns(monitor: Monitor, projects: Projects, ids: Sequence[str]) -> dict[str, dict[str, int]]:
    with monitor.store.read() as db:
        found = labels.find_turns(db, set(ids), projects)
    # An id that holds personal data was stored under a pseudonym.
    if aliases := {id_: monitor.scrubber.stored_forms(id_)[1] for id_ in ids if not found[id_]}:
        with monitor.store.read() as db:
            by_alias = labels.find_turns(db, set(aliases.values()), projects)
        found.update({id_: by_alias[alias] for id_, alias in aliases.items()})
    return found


def _turn(by_project: Mapping[str, int], project: str | None) -> int:
    pks = [pk for name, pk in by_project.items() if project in (None, name)]
    if not pks:
        raise InputError("turn_id: no stored turn has that id")
    if len(pks) > 1:
        raise InputError(f"turn_id: several projects have it ({', '.join(sorted(by_project))}); give the project")
    return pks[0]
