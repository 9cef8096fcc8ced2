"""Keeps an id in the form in which it was first stored.

An id is stored as it was sent, or as a pseudonym if it looks personal. That judgement changes with the release and with
the privacy settings. Without this step, a change would count a resent turn twice, and split sessions and projects.
"""

from collections.abc import Callable
from functools import cache
from itertools import starmap
from typing import TYPE_CHECKING

from monitor.core.json_values import storable
from monitor.core.part import Batch, Part, Score
from monitor.runtime.context import Monitor
from monitor.store import Connection, feedback, stored_ids, traces

if TYPE_CHECKING:
    from monitor.privacy.scrubber import Scrubber

OtherForm = Callable[[str, str], str]
"""Takes an id as it was sent and as it was scrubbed, and returns its other stored form."""


def stored_project(monitor: Monitor, name: str) -> str:
    """Return the name under which a project is stored. Call it outside a transaction.

    That is its own name, unless it holds a sure identifier, or release 0.1.0 took it for a person's.
    """
    _, pseudonym = monitor.scrubber.stored_forms(name)
    is_hidden = pseudonym in monitor.once(_pseudonymous_projects) or monitor.scrubber.team_name(name) != name
    return pseudonym if is_hidden else name


def _pseudonymous_projects(monitor: Monitor) -> frozenset[str]:
    with monitor.store.read() as db:
        return stored_ids.pseudonymous_projects(db)


def keep_stored_forms(db: Connection, scrubber: "Scrubber", sent: Batch, scrubbed: Batch) -> None:
    """Change each id in `scrubbed` to its other form if the store already holds that one.

    User ids are left, so that a personal one is never stored again: whoever looks one up tries both forms.
    """

    @cache
    def other_form(sent_id: str, scrubbed_id: str) -> str:
        return storable(sent_id) if sent_id != scrubbed_id else scrubber.stored_forms(sent_id)[1]

    parts = list(zip(sent.parts, scrubbed.parts, strict=True))
    scores = list(zip(sent.scores, scrubbed.scores, strict=True))
    pairs: list[tuple[Part | Score, Part | Score]] = [*parts, *scores]
    turn_ids = {(before.trace_id, after.trace_id) for before, after in parts}
    turn_ids |= {(before.turn_id, after.turn_id) for before, after in scores if before.turn_id and after.turn_id}
    session_ids = {(before.session_id, after.session_id) for before, after in pairs}
    other_turns = set(starmap(other_form, turn_ids))
    other_sessions = {other_form(before, after) for before, after in session_ids if before and after}
    part_keys = stored_ids.part_keys(db, other_turns | {part.trace_id for part in scrubbed.parts})
    scored = {feedback.subject_of(score)[2] for score in scrubbed.scores}
    feedback_keys = stored_ids.feedback_keys(db, other_turns | other_sessions | scored)
    known = {(project, "turn", id_) for project, id_ in part_keys} | {subject for subject, _ in feedback_keys}
    known |= stored_ids.sessions(db, other_sessions)
    if any(id_ in other_turns or id_ in other_sessions for _, _, id_ in known):
        for before, after in pairs:
            for about, name in (("turn", "trace_id" if type(after) is Part else "turn_id"), ("session", "session_id")):
                other = (id_ := getattr(after, name)) and other_form(getattr(before, name), id_)
                if (after.project, about, other) in known:
                    setattr(after, name, other)

    for sent_part, part in parts:
        if keys := part_keys.get((part.project, part.trace_id)):
            _keep_span_ids(sent_part, part, keys, other_form)
    for sent_score, score in scores:
        if sent_score.id and score.id:
            other = other_form(sent_score.id, score.id)
            score.id = other if (feedback.subject_of(score), other) in feedback_keys else score.id


def _keep_span_ids(sent: Part, part: Part, keys: bytes, other_form: OtherForm) -> None:
    def is_stored(id_: str) -> bool:
        return traces.part_key(part.kind, id_, part.version) in keys or traces.part_key("span", id_, "") in keys

    if part.id and is_stored(other := other_form(sent.id, part.id)):
        part.id = other
    if part.parent_id and is_stored(other := other_form(sent.parent_id, part.parent_id)):
        part.parent_id = other
