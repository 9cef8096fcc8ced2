"""Judges, their revisions and their drafts, as the API and the pages show them. Call these outside a transaction."""

from contextlib import suppress
from math import ceil
from typing import Any, Literal

from pydantic import BaseModel

from judges.titles import default_titles
from monitor.config.judge_settings import JudgeSettings
from monitor.core.clock import iso
from monitor.core.errors import InputError, UnknownNameError
from monitor.core.judge_projects import without_other_projects
from monitor.core.projects import Projects
from monitor.evaluation.configured_judges import judge_entries
from monitor.evaluation.registry import register_judges, scrub_with
from monitor.evaluation.saved_judges import (
    draft_applies_in,
    entry_applies_in,
    file_entry,
    load_draft,
    visible_file_entry,
)
from monitor.review.draft_job import baseline_backfill
from monitor.review.judge_editing import NO_JUDGE, find_draft
from monitor.review.trial_results import TrialResult, trial_result
from monitor.review.trials import plan_trial
from monitor.runtime.context import Monitor
from monitor.store import judge_trials, saved_judges
from monitor.store.saved_judges import DraftTask, JudgeDraft, JudgeRevision
from monitor.store.spending import Spend


class JudgeRecord(BaseModel):
    """One judge. Only a saved one has a `revision` and `settings`."""

    name: str
    title: str
    source: Literal["file", "dashboard"]
    project: str | None = None
    """The only project that it judges, or null for all."""
    state: Literal["running", "paused", "unusable"]
    problem: str | None = None
    """Why it is unusable."""
    version: str | None = None
    """The version that runs, as verdicts name it."""
    revision: int | None = None
    settings: JudgeSettings | None = None


class JudgeRevisionRecord(BaseModel):
    """One change to a saved judge."""

    revision: int
    action: Literal["save", "rollback", "pause", "resume"]
    draft: str
    time: str
    by: str
    settings: JudgeSettings | None
    changed: list[str]
    """The keys of `settings` that differ from the revision before."""


class JudgingCost(BaseModel):
    """An estimate of what judging some turns would take."""

    turns: int
    calls: int
    cost_usd: float | None
    """Null if the model's price is not known."""

    @classmethod
    def of(cls, turns: int, spend: Spend) -> "JudgingCost":
        """Return the record of a forecast."""
        return cls(turns=turns, calls=ceil(spend.calls), cost_usd=None if spend.unpriced_calls else spend.cost_usd)


class ExampleRecord(BaseModel):
    """A labelled turn that a judge's model is shown in every call."""

    turn_id: str
    label: str
    note: str


class JudgeDraftRecord(BaseModel):
    """One wording of a judge, with its trial. `settings` is null if it was learned from a turn that was erased."""

    id: str
    name: str
    project: str | None
    time: str
    by: str
    settings: JudgeSettings | None
    state: Literal["draft", "in_use", "paused", "replaced", "for_file"]
    """A draft `for_file` changes a judge of the configuration file: it can be tried, but not saved."""
    task: DraftTask | None
    """What is being done with it now."""
    problem: str | None
    """Why it cannot run, or why its last task failed."""
    is_learned: bool
    examples: list[ExampleRecord] = []
    yaml: str | None = None
    """The draft as an item of the configuration's `judges` list."""
    labelled_turns: int = 0
    uses_overall_labels: bool = False
    has_new_labels: bool = False
    """Labels were added, changed or taken back since its trial."""
    trial_cost: JudgingCost | None = None
    """What `try` would still judge. Null while a task runs."""
    trial: TrialResult | None = None
    rejudge_cost: JudgingCost | None = None
    """What `rejudge` would judge, for the draft that is in use."""


def list_judges(monitor: Monitor, projects: Projects, project: str | None = None) -> list[JudgeRecord]:
    """Return the judges that these projects' readers may see, the file's first. `project` keeps only its own."""
    registry, wanted = register_judges(monitor), projects.narrowed_to(project)
    versions = {judge.name: judge.version for judge in (registry.checks | registry.model_judges).values()}
    records = [
        JudgeRecord(name=x.name, title=x.titles().title, source="file", state="running", version=versions[x.name])
        for x in judge_entries(monitor.config)
        if entry_applies_in(x, wanted)
    ]
    with monitor.store.read() as db:
        saved = {name: x for name, x in saved_judges.latest(db, wanted).items() if draft_applies_in(x[1], wanted)}
    for name, (revision, draft) in saved.items():
        problem = None if revision.is_paused else registry.unusable.get(name)
        records.append(
            JudgeRecord(
                name=name,
                title=title_of(draft),
                source="dashboard",
                project=draft.project,
                state="paused" if revision.is_paused else "unusable" if problem else "running",
                problem=problem,
                version=None if problem or revision.is_paused else versions.get(name),
                revision=revision.number,
                settings=_settings(draft, projects),
            )
        )
    return records


def title_of(draft: JudgeDraft) -> str:
    """Return the readable name of a draft's judge."""
    return default_titles(draft.name, draft.settings.get("check"), draft.settings.get("title")).title


def list_revisions(monitor: Monitor, projects: Projects, name: str) -> list[JudgeRevisionRecord]:
    """Return a saved judge's changes, newest first. A judge of the file has none."""
    with monitor.store.read() as db:
        history = saved_judges.history(db, projects, name)
    is_saved = history and draft_applies_in(history[-1][1], projects)
    if not is_saved and not visible_file_entry(monitor.config, projects, name):
        raise UnknownNameError(NO_JUDGE)
    revisions = [revision for revision, _ in history]
    return [
        JudgeRevisionRecord(
            revision=revision.number,
            action=_action(revision, revisions[:place]),
            draft=draft.id,
            time=iso(revision.time),
            by=revision.by,
            settings=_settings(draft, projects),
            changed=_changed_keys(history[place - 1][1].settings, draft.settings) if place else [],
        )
        for place, (revision, draft) in reversed(list(enumerate(history)))
        if draft_applies_in(draft, projects)
    ]


def _changed_keys(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    return [key for key in JudgeSettings.model_fields if before.get(key) != after.get(key)]


def _action(revision: JudgeRevision, earlier: list[JudgeRevision]) -> Literal["save", "rollback", "pause", "resume"]:
    if earlier and earlier[-1].draft == revision.draft:
        return "pause" if revision.is_paused else "resume"
    return "rollback" if any(other.draft == revision.draft for other in earlier) else "save"


def _settings(draft: JudgeDraft, projects: Projects) -> JudgeSettings | None:
    with suppress(InputError):
        return JudgeSettings.read(without_other_projects(draft.settings, projects))
    return None


def draft_record(monitor: Monitor, projects: Projects, id_: str) -> JudgeDraftRecord:
    """Return a draft that an admin of these projects may change, with the cost of what can be done next."""
    with monitor.store.read() as db:
        draft = find_draft(db, projects, id_)
        revisions = [revision for revision, _ in saved_judges.history(db, projects, draft.name)]
        tried = {row.turn: row.label for row in judge_trials.of_draft(db, id_)}
        fields: dict[str, Any] = {
            key: getattr(draft, key) for key in ("id", "name", "project", "by", "task", "problem")
        }
        record = JudgeDraftRecord(
            **fields,
            time=iso(draft.time),
            state="for_file" if file_entry(monitor.config, draft.name) else _state(draft, revisions),
            is_learned=draft.is_learned,
            settings=_settings(draft, projects),
            trial=trial_result(db, draft),
        )
    try:
        with monitor.store.read() as db:
            loaded = load_draft(db, draft)
        record.yaml = loaded.as_yaml(monitor.config)
        record.examples = [
            ExampleRecord(turn_id=x.id or "", label=x.verdict or "", note=x.reason) for x in loaded.examples.values()
        ]
        configured = loaded.configure(monitor.config, scrub_with(monitor))
        if not draft.task:
            plan = plan_trial(monitor, draft, configured)
            record.labelled_turns, record.uses_overall_labels = len(plan.turns), plan.uses_overall_labels
            record.has_new_labels = bool(tried) and tried != {row.turn: row.label for row in plan.turns}
            record.trial_cost = JudgingCost.of(plan.to_judge, plan.spend)
        if record.state == "in_use" and not draft.task and not draft.has_baseline:
            backfill = baseline_backfill(monitor, draft)
            survey = backfill.survey()
            record.rejudge_cost = JudgingCost.of(survey.verdicts[backfill.series], survey.spend)
    except InputError as error:
        record.problem = str(error)
    return record


def _state(draft: JudgeDraft, revisions: list[JudgeRevision]) -> Literal["draft", "in_use", "paused", "replaced"]:
    if revisions and revisions[-1].draft == draft.id:
        return "paused" if revisions[-1].is_paused else "in_use"
    return "replaced" if any(revision.draft == draft.id for revision in revisions) else "draft"
