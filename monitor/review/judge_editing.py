"""Drafting, saving, pausing and rolling back judges in the store.

Call a function that takes no connection outside a transaction.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace

from judges import Check
from judges.judge import STEP_FIELDS
from monitor.config.judge_settings import JudgeSettings
from monitor.core.actor import Actor
from monitor.core.errors import InputError, UnknownNameError
from monitor.core.projects import ALL_PROJECTS, Projects
from monitor.evaluation.configured_judges import TEXT_OPTIONS, ConfiguredJudge, judge_entries
from monitor.evaluation.interrupted import requeue_interrupted
from monitor.evaluation.registry import register_judges, register_series, scrub_with
from monitor.evaluation.saved_judges import LoadedDraft, draft_applies_in, file_entry, load_draft, visible_file_entry
from monitor.runtime import generation
from monitor.runtime.context import Monitor
from monitor.store import Connection, audit, judge_trials, labels, saved_judges, segments, turns, verdicts
from monitor.store.saved_judges import DraftTurn, JudgeDraft, JudgeRevision
from monitor.store.verdicts import StoredVerdict

NO_DRAFT = "There is no draft of a judge with that id."
NO_JUDGE = "No judge has that name."
SPANS_PROJECTS = "Only an admin of all projects can change a judge that spans projects."
MOST_RUNNING_IN_A_PROJECT = 100
LEARNED_KEYS = ("passes_when", "fails_when")


@dataclass(frozen=True, slots=True)
class DraftOrigin:
    """Where a new draft belongs, and what it starts from. The fields are those of `JudgeDraft`."""

    project: str | None = None
    based_on: int = 0
    failure_mode: str | None = None
    parent: str | None = None
    keep_examples: bool = True

    @classmethod
    def after(cls, source: JudgeDraft, based_on: int | None = None) -> "DraftOrigin":
        """Return the origin of a change to `source`."""
        return cls(
            source.project, source.based_on if based_on is None else based_on, source.failure_mode, source.id or None
        )


def may_change(projects: Projects, project: str | None) -> bool:
    """Return whether an admin of `projects` may change a judge of one project or, for None, of all."""
    return project in projects if project else projects.names is None


def find_draft(db: Connection, projects: Projects, id_: str) -> JudgeDraft:
    """Return a draft that an admin of these projects may change. Raises InputError for any other."""
    draft = saved_judges.find_draft(db, id_)
    if draft is None or not may_change(projects, draft.project):
        raise UnknownNameError(NO_DRAFT)
    return draft


def configure_draft(monitor: Monitor, projects: Projects, id_: str) -> tuple[JudgeDraft, ConfiguredJudge]:
    """Return a draft, and the judge that it describes."""
    with monitor.store.read() as db:
        loaded = load_draft(db, find_draft(db, projects, id_))
    return loaded.draft, loaded.configure(monitor.config, scrub_with(monitor))


def takes_examples(draft: JudgeDraft, settings: JudgeSettings) -> bool:
    """Return whether labelled turns can be this judge's examples.

    A label is a pass or fail for a whole turn, so it grades no score, choice or step. And a judge that spans projects
    would carry one project's conversations into the verdicts of another.
    """
    is_plain = not (settings.check or settings.scale or settings.choices or settings.scope in STEP_FIELDS)
    return is_plain and draft.project is not None


def current_wording(monitor: Monitor, db: Connection, projects: Projects, name: str) -> JudgeDraft:
    """Return a judge as it stands, to start a change from. For a judge of the file, the draft has no id."""
    if entry := visible_file_entry(monitor.config, projects, name):
        draft = JudgeDraft("", name, None, JudgeSettings.of_entry(entry).stored(), 0, "")
    else:
        revision, saved = _latest(db, projects, name)
        draft = replace(saved, based_on=revision.number)
    if not may_change(projects, draft.project):
        raise InputError(SPANS_PROJECTS)
    return draft


def origin_for(monitor: Monitor, projects: Projects, name: str) -> DraftOrigin:
    """Return the origin of a draft with this name: a change to the saved judge that has it, or else a new judge."""
    with monitor.store.read() as db:
        history = [] if file_entry(monitor.config, name) else saved_judges.history(db, projects, name)
    return DraftOrigin.after(history[-1][1], history[-1][0].number) if history else DraftOrigin()


def create_draft(
    monitor: Monitor,
    actor: Actor,
    settings: JudgeSettings,
    origin: DraftOrigin,
    referred_to: Sequence[DraftTurn] | None = None,
) -> JudgeDraft:
    """Check, scrub and store a wording. Nothing runs it until it is tried or saved.

    `referred_to` holds its examples and the turns that it is learned from. By default they are its parent's.
    """
    project = origin.project
    if not project and not may_change(actor.projects, None):
        raise InputError(SPANS_PROJECTS)
    settings = scrubbed_settings(monitor, settings)
    id_, now, given = secrets.token_hex(8), monitor.now(), settings.stored()
    draft = JudgeDraft(id_, settings.name, project, given, now, actor.who, origin.based_on, origin.failure_mode)
    LoadedDraft(draft, settings, {}).configure(monitor.config, scrub_with(monitor))
    keeps = takes_examples(draft, settings) and origin.keep_examples
    with monitor.store.write() as db:
        if project and not segments.streams(db, actor.projects.narrowed_to(project)):
            raise InputError("project: no turn is stored for that project")
        _require_name(monitor, db, draft)
        if origin.parent:
            parent = find_draft(db, actor.projects, origin.parent)
            has_its_words = any(parent.settings.get(key) == given[key] for key in LEARNED_KEYS if key in given)
            if parent.name == draft.name:
                saved_as = (
                    x.number for x, _ in saved_judges.history(db, actor.projects, draft.name) if x.draft == parent.id
                )
                draft = replace(draft, based_on=max([draft.based_on, *saved_as]))
            draft = replace(draft, parent=parent.id, is_learned=parent.is_learned and has_its_words)
            referred_to = saved_judges.turns_of(db, parent.id) if referred_to is None else referred_to
        saved_judges.add_draft(db, draft)
        present = turns.summaries(db, [row.turn for row in referred_to or ()])
        own = (x for x in referred_to or () if x.turn in present and project in (None, present[x.turn].project))
        saved_judges.save_turns(db, [replace(row, draft=id_, is_example=keeps and row.is_example) for row in own])
        audit.record(db, actor, "judge.draft", now, project=project, target=draft.name)
    return draft


def scrubbed_settings(monitor: Monitor, settings: JudgeSettings) -> JudgeSettings:
    """Return the settings as they are stored: prose scrubbed as turns are, and names rid of sure identifiers."""
    scrubber, judge, given = monitor.scrubber, settings.entry().definition(), settings.stored()
    if scrubber.team_name(settings.name) != settings.name:
        raise InputError("name: it looks like personal data or a secret; choose another")
    given |= {key: scrubber.text(given[key]) for key in ("question", "passes_when", "fails_when") if key in given}
    given |= {key: scrubber.team_name(given[key]) for key in ("title", "failure_phrase") if key in given}
    if when := given.get("when"):
        given["when"] = when | {key: scrubber.value(when[key]) for key in ("tag", "metadata") if key in when}
    if isinstance(judge, Check):
        # As the check has read them, so that "3" from a form is stored as a number.
        options = JudgeSettings.of_entry(settings.entry()).options
        given["options"] = {key: scrubber.value(x) if key in TEXT_OPTIONS else x for key, x in options.items()}
    return JudgeSettings.read(given)


def save_draft(monitor: Monitor, actor: Actor, id_: str, replaces: int | None = None) -> JudgeRevision:
    """Put a draft in use in every process. Saving an earlier draft again is a rollback.

    `replaces` is the revision that the person last saw, by default the one that the draft started from. If another
    has been saved since, nothing changes.
    """
    draft, configured = configure_draft(monitor, actor.projects, id_)
    if file_entry(monitor.config, draft.name):
        raise InputError(f"'{draft.name}' belongs to the configuration file. Copy the draft's YAML there.")
    with monitor.store.write() as db:
        _require_name(monitor, db, draft)
        if (fresh := find_draft(db, actor.projects, id_)).task == "learn" or fresh.settings != draft.settings:
            raise InputError("The model is still working on this draft's wording. Read it before you save it.")
        history = [revision for revision, _ in saved_judges.history(db, actor.projects, draft.name)]
        if history and history[-1].draft == id_ and not history[-1].is_paused:
            return history[-1]
        if len(history) != (draft.based_on if replaces is None else replaces):
            who = history[-1].by if history else "Somebody"
            raise InputError(f"{who} has changed '{draft.name}' meanwhile. Reload to see how; your draft is kept.")
        _require_room(db, draft)
        revision = JudgeRevision(draft.name, len(history) + 1, id_, False, monitor.now(), actor.who)
        is_rollback = any(earlier.draft == id_ for earlier in history)
        _add_revision(monitor, db, actor, revision, draft, "judge.rollback" if is_rollback else "judge.save")
        saved_judges.update_draft(db, id_, has_baseline=False)
        keep_trial_verdicts(db, draft, register_series(db, configured))
    register_judges(monitor)
    if history:
        requeue_interrupted(monitor, draft.name)
    return revision


def set_paused(monitor: Monitor, actor: Actor, name: str, *, paused: bool) -> JudgeRevision:
    """Stop a saved judge from judging new turns, or let it go on. Its verdicts and labels stay."""
    if visible_file_entry(monitor.config, actor.projects, name):
        raise InputError(f"'{name}' belongs to the configuration file, so it can only be removed there.")
    with monitor.store.write() as db:
        revision, draft = _latest(db, actor.projects, name)
        if not may_change(actor.projects, draft.project):
            raise InputError(SPANS_PROJECTS)
        if revision.is_paused != paused:
            if not paused:
                _require_room(db, draft)
            revision = JudgeRevision(name, revision.number + 1, draft.id, paused, monitor.now(), actor.who)
            _add_revision(monitor, db, actor, revision, draft, "judge.pause" if paused else "judge.resume")
    if not paused:
        requeue_interrupted(monitor, name)
    return revision


def discard_draft(monitor: Monitor, actor: Actor, id_: str) -> None:
    """Take a draft off the lists, and stop any work on it. Its address still opens it."""
    with monitor.store.write() as db:
        draft = find_draft(db, actor.projects, id_)
        saved_judges.update_draft(db, id_, is_discarded=True, task=None)
        audit.record(db, actor, "judge.discard", monitor.now(), project=draft.project, target=draft.name)


def roll_back(monitor: Monitor, actor: Actor, name: str, number: int, replaces: int | None = None) -> JudgeRevision:
    """Put the wording of an earlier revision back in use, as a new revision. `replaces` is as for `save_draft`."""
    with monitor.store.read() as db:
        latest, _ = _latest(db, actor.projects, name)
        earlier = {revision.number: draft for revision, draft in saved_judges.history(db, actor.projects, name)}
    if number not in earlier:
        raise InputError(f"revision: expected 1 to {latest.number}")
    if not may_change(actor.projects, earlier[number].project):
        raise InputError(SPANS_PROJECTS)
    return save_draft(monitor, actor, earlier[number].id, latest.number if replaces is None else replaces)


def reserve_name(monitor: Monitor, actor: Actor, id_: str) -> JudgeDraft:
    """Make a draft's name known, so that turns can be labelled for it before it is saved."""
    draft, configured = configure_draft(monitor, actor.projects, id_)
    with monitor.store.write() as db:
        _require_name(monitor, db, draft)
        if all(series.judge != draft.name for series in verdicts.all_series(db).values()):
            register_series(db, configured)
    return draft


def keep_trial_verdicts(db: Connection, draft: JudgeDraft, series: int) -> None:
    """Store a trial's verdicts for calibration, so that the saved judge's agreement is known with no further call."""
    decided = [row for row in judge_trials.of_draft(db, draft.id) if row.new in ("pass", "fail")]
    heads = turns.summaries(db, [row.turn for row in decided])
    given = [
        (heads[row.turn], StoredVerdict(row.turn, series, "pass" if row.new == "pass" else "fail", row.reason))
        for row in decided
        if row.turn in heads and heads[row.turn].revision == row.revision
    ]
    labels.save_extra_verdicts(db, given)


def _latest(db: Connection, projects: Projects, name: str) -> tuple[JudgeRevision, JudgeDraft]:
    history = saved_judges.history(db, projects, name)
    if not history or not draft_applies_in(history[-1][1], projects):
        raise UnknownNameError(NO_JUDGE)
    return history[-1]


def _add_revision(
    monitor: Monitor, db: Connection, actor: Actor, revision: JudgeRevision, draft: JudgeDraft, action: str
) -> None:
    saved_judges.add_revision(db, revision)
    generation.bump_generation(monitor, db)
    detail = f"revision {revision.number}"
    audit.record(db, actor, action, revision.time, project=draft.project, target=draft.name, detail=detail)


def _require_room(db: Connection, draft: JudgeDraft) -> None:
    running = (other for revision, other in saved_judges.latest(db, ALL_PROJECTS).values() if not revision.is_paused)
    if sum(x.project == draft.project and x.name != draft.name for x in running) >= MOST_RUNNING_IN_A_PROJECT:
        raise InputError(f"At most {MOST_RUNNING_IN_A_PROJECT} saved judges can run in a project. Pause one first.")


def _require_name(monitor: Monitor, db: Connection, draft: JudgeDraft) -> None:
    """Raise InputError if the name is another judge's. Labels and alerts go by name, so it is one for all projects."""
    owners = {series.judge: series.project for series in verdicts.all_series(db).values()}
    owners |= {name: saved.project for name, (_, saved) in saved_judges.latest(db, ALL_PROJECTS).items()}
    owners |= dict.fromkeys(entry.name for entry in judge_entries(monitor.config))
    is_taken = any(
        name.casefold() == draft.name.casefold() and (name, project) != (draft.name, draft.project)
        for name, project in owners.items()
    )
    if is_taken or draft.name.casefold() == "overall":
        raise InputError(f"name: '{draft.name}' is taken; choose another")
