"""Validates, saves, lists and takes back labels, whether they come from a file, the API or the dashboard."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError

from judges.turn import Value
from monitor.config.section import suggest
from monitor.core.actor import UNVERIFIED, VERIFIED_PEOPLE, Actor
from monitor.core.clock import iso
from monitor.core.errors import InputError, explain
from monitor.core.projects import Projects
from monitor.evaluation.registry import register_judges
from monitor.runtime.context import Monitor
from monitor.store import Connection, audit, labels, queues, segments, verdicts
from monitor.store.labels import OVERALL, Label, person_key
from monitor.store.scope import Scope

SPELLINGS = {
    **dict.fromkeys(("pass", "passed", "true", "yes", "good", "ok", "1", "1.0", "да", "так"), "pass"),
    **dict.fromkeys(("fail", "failed", "false", "no", "bad", "0", "0.0", "нет", "ні"), "fail"),
}
Name = Annotated[str, Field(min_length=1, max_length=500)]


class LabelRecord(Value):
    """A label as a file or request gives it."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    turn_id: Name
    label: Annotated[Literal["pass", "fail"], BeforeValidator(lambda x: SPELLINGS.get(str(x).strip().lower(), x))]
    judge: Name | None = None
    """Left out, the label is about the turn as a whole."""
    project: Name | None = None
    """Needed only when several projects have a turn with this id."""
    category: Name | None = None
    by: Name | None = None
    """Who gave it. Each person has one label for a turn and judge; all who give no name count as one person."""
    note: Annotated[str, Field(max_length=10_000)] | None = None
    random: bool = False
    """Every turn had the same chance of being picked. Only this or a `probability` lets it correct a rate."""
    probability: Annotated[float, Field(ge=1e-9, le=1)] | None = None
    """The chance that the turn had of being picked, where that differs between turns."""
    settles: bool = False
    """It decides a disagreement, and so overrules the turn's other labels for this judge."""


@dataclass(frozen=True, slots=True)
class SavedLabels:
    """What `save_labels` did."""

    changed: int
    refused: dict[int, str]
    """Why a record was left out, by its position."""


def read_label(record: Any, **defaults: Any) -> LabelRecord:
    """Validate one label, filling its blank fields from `defaults`. Raises InputError."""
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
    prepared, refused = prepare_labels(monitor, actor, records)
    if refused and all_or_none:
        return SavedLabels(0, refused)
    with monitor.store.write() as db:
        return SavedLabels(store_labels(db, actor, prepared, monitor.now()), refused)


def prepare_labels(
    monitor: Monitor, actor: Actor, records: Sequence[LabelRecord]
) -> tuple[list[Label], dict[int, str]]:
    """Return the scrubbed and signed labels, and by position why others are refused. Call it outside a transaction."""
    judges, now = _judge_names(monitor, actor.projects), monitor.now()
    found = _find_turns(monitor, actor.projects, [record.turn_id for record in records])
    names = _stored_names(monitor, actor, {record.by for record in records})
    prepared, refused = [], {}
    for position, record in enumerate(records):
        try:
            turn, judge = _turn(found[record.turn_id], record.project), _judge(record.judge, judges)
        except InputError as error:
            refused[position] = str(error)
            continue
        category, note = (text and monitor.scrubber.text(text) for text in (record.category, record.note))
        picked = (record.random, record.probability)
        prepared.append(
            Label(turn, judge, record.label, now, *picked, category, names[record.by], note, record.settles)
        )
    return prepared, refused


def store_labels(
    db: Connection, actor: Actor, prepared: Sequence[Label], now: int, *, even_if_same: bool = False
) -> int:
    """Store and audit labels from `prepare_labels`, and return how many changed."""
    queues.regroup(db, {label.turn for label in prepared}, now)
    changed = labels.save(db, prepared, even_if_same=even_if_same)
    _record(db, actor, "label.save", now, [label for label in changed if not label.settles])
    _record(db, actor, "label.settle", now, [label for label in changed if label.settles])
    return len(changed)


def reviewer_key(monitor: Monitor, actor: Actor, claimed: str | None = None) -> str:
    """Return the `person` of the labels that this actor gives. Call it outside a transaction."""
    return person_key(_stored_names(monitor, actor, [claimed])[claimed])


def _stored_names(monitor: Monitor, actor: Actor, claimed: Collection[str | None]) -> dict[str | None, str | None]:
    """Return the `by` to store for each claimed name.

    A verified name is stored as it is, even if it is an e-mail address. Any other is free input. If it holds personal
    data it becomes a pseudonym, not a placeholder, which would make two people one.
    """
    names = {name: actor.signature(name) for name in claimed}
    verified = actor.name if actor.kind in VERIFIED_PEOPLE else None
    personal = {
        name: by for name, by in names.items() if by and by != verified and monitor.scrubber.team_name(by) != by
    }
    if personal:
        with monitor.store.read() as db:
            known = labels.known_people(db)
        # A name that is stored already stays, so that importing an export doubles nobody.
        for name, by in personal.items():
            if person_key(by) not in known:
                pseudonym = monitor.scrubber.stored_forms(person_key(by.removesuffix(UNVERIFIED)))[1]
                names[name] = pseudonym + UNVERIFIED * by.endswith(UNVERIFIED)
    return names


def _record(db: Connection, actor: Actor, action: str, now: int, changed: Sequence[Label]) -> None:
    places = labels.places_of(db, {label.turn for label in changed})
    for label in changed:
        project, turn_id = places[label.turn]
        audit.record(db, actor, action, now, project=project, target=turn_id, detail=label.judge or None)


def person_to_undo(monitor: Monitor, actor: Actor, by: str | None) -> str | None:
    """Return whose label a request or command may take back, or None for the latest label, whoever gave it.

    Tokens and commands import other people's work, so theirs is the latest unless they name a person.
    """
    if not by and actor.kind in ("token", "command", "no_login"):
        return None
    return reviewer_key(monitor, actor, by)


def undo_label(
    monitor: Monitor,
    actor: Actor,
    turn_id: str,
    judge: str | None,
    project: str | None,
    *,
    person: str | None,
    settles: bool | None = None,
) -> Label | None:
    """Take back a person's label, restore the one that it replaced, and return the label taken back, if any.

    `person` and `settles` choose the label as in `store.labels.undo`.
    """
    found = _find_turns(monitor, actor.projects, [turn_id])
    turn, name = _turn(found[turn_id], project), _judge(judge, _judge_names(monitor, actor.projects))
    with monitor.store.write() as db:
        queues.regroup(db, [turn], monitor.now())
        if undone := labels.undo(db, turn, name, person, settles):
            _record(db, actor, "label.unsettle" if undone.settles else "label.undo", monitor.now(), [undone])
    return undone


def list_labels(db: Connection, scope: Scope, judge: str | None = None) -> list[dict[str, Any]]:
    """Return every person's labels as records that `read_label` reads back, oldest turn first."""
    streams = {stream.pk for stream in segments.streams(db, scope.projects) if scope.covers(stream)}
    return [
        {"turn_id": head.id, "project": head.project, **record_of(label)}
        for head, label in labels.between(db, scope)
        if head.stream in streams and judge in (None, label.judge)
    ]


def record_of(label: Label) -> dict[str, Any]:
    """Return a label's fields as the API gives them."""
    names = ("label", "category", "by", "note", "random", "probability", "settles")
    own = {name: getattr(label, name) for name in names}
    return {"judge": label.judge or None, **own, "picked_at_random": label.is_random, "time": iso(label.time)}


def _judge_names(monitor: Monitor, projects: Projects) -> list[str]:
    register_judges(monitor)  # Registers the configured judges, even before their first verdict.
    with monitor.store.read() as db:
        return sorted({series.judge for series in verdicts.series_in(db, projects).values()})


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
