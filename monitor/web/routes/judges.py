"""The routes that list and export judges, and that draft, try, save, pause and roll them back."""

from dataclasses import replace
from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict

from monitor.access.audited_reads import record_export
from monitor.config.judge_settings import JudgeSettings
from monitor.core.actor import Actor
from monitor.evaluation.judge_export import JudgeExport, export_judges
from monitor.review import judge_editing
from monitor.review.draft_job import start_or_stop
from monitor.review.judge_records import (
    JudgeDraftRecord,
    JudgeRecord,
    JudgeRevisionRecord,
    draft_record,
    list_judges,
    list_revisions,
)
from monitor.review.learning import start_learning
from monitor.runtime.context import Monitor
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheActor, TheMonitor, TheProjects

router = APIRouter(prefix="/api/v1", tags=["judges"])


class JudgeList(BaseModel):
    """Every judge that the caller may see."""

    items: list[JudgeRecord]
    next: None = None


class JudgeRevisionList(BaseModel):
    """A saved judge's changes, newest first."""

    items: list[JudgeRevisionRecord]
    next: None = None


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class NewJudgeDraft(_Request):
    """A judge's whole settings. If its name exists, the draft is a change to that judge, and keeps its examples."""

    settings: JudgeSettings
    project: str | None = None
    """The only project that it judges. Left out, a new judge spans all, and a saved one keeps its own."""


class JudgeSaving(_Request):
    """Refused unless `replaces` is the latest revision. For a draft, it defaults to the one that it started from."""

    replaces: int | None = None


class JudgeRollback(JudgeSaving):
    """The earlier revision whose wording is to run again."""

    revision: int


@router.get("/judges")
@needs("viewer")
def read_judges(monitor: TheMonitor, projects: TheProjects, project: str | None = None) -> JudgeList:
    """List the judges of the configuration file, and those saved in the dashboard."""
    return JudgeList(items=list_judges(monitor, projects, project))


@router.get("/judges.json", response_model_exclude_defaults=True)
@needs("viewer")
def download_judges(
    monitor: TheMonitor, actor: TheActor, response: Response, project: str | None = None
) -> JudgeExport:
    """Export the judges, for `turnwatch gate --judges`."""
    projects = actor.projects.narrowed_to(project)
    record_export(monitor, actor, "judges", projects)
    response.headers["content-disposition"] = 'attachment; filename="judges.json"'
    return export_judges(monitor, actor.projects, project)


@router.get("/judges/{name}/revisions")
@needs("viewer")
def read_judge_revisions(monitor: TheMonitor, projects: TheProjects, name: str) -> JudgeRevisionList:
    """List who changed a saved judge, when and to what."""
    return JudgeRevisionList(items=list_revisions(monitor, projects, name))


@router.post("/judges/{name}/rollback")
@needs("admin")
def roll_judge_back(monitor: TheMonitor, actor: TheActor, name: str, body: JudgeRollback) -> JudgeRecord:
    """Run an earlier revision's wording again. Its verdicts go on in their old series."""
    judge_editing.roll_back(monitor, actor, name, body.revision, body.replaces)
    return _saved_judge(monitor, actor, name)


@router.post("/judges/{name}/learn", status_code=201)
@needs("admin")
def learn_from_judge(monitor: TheMonitor, actor: TheActor, name: str) -> JudgeDraftRecord:
    """Start a draft that the judge's model rewords from its disagreements with people."""
    with monitor.store.read() as db:
        source = judge_editing.current_wording(monitor, db, actor.projects, name)
    draft = start_learning(monitor, actor, source)
    return draft_record(monitor, actor.projects, draft.id)


@router.post("/judges/{name}/{action}")
@needs("admin")
def pause_judge(monitor: TheMonitor, actor: TheActor, name: str, action: Literal["pause", "resume"]) -> JudgeRecord:
    """Stop a saved judge from judging new turns, or let it go on."""
    judge_editing.set_paused(monitor, actor, name, paused=action == "pause")
    return _saved_judge(monitor, actor, name)


@router.post("/judge-drafts", status_code=201)
@needs("admin")
def create_judge_draft(monitor: TheMonitor, actor: TheActor, body: NewJudgeDraft) -> JudgeDraftRecord:
    """Store a wording. Nothing runs it until it is tried or saved."""
    origin = judge_editing.origin_for(monitor, actor.projects, body.settings.name)
    origin = replace(origin, project=body.project or origin.project)
    return draft_record(monitor, actor.projects, judge_editing.create_draft(monitor, actor, body.settings, origin).id)


@router.get("/judge-drafts/{draft_id}")
@needs("admin")
def read_judge_draft(monitor: TheMonitor, projects: TheProjects, draft_id: str) -> JudgeDraftRecord:
    """Show a draft, what trying it would cost, and its trial so far."""
    return draft_record(monitor, projects, draft_id)


@router.post("/judge-drafts/{draft_id}/save")
@needs("admin")
def save_judge_draft(
    monitor: TheMonitor, actor: TheActor, draft_id: str, body: JudgeSaving | None = None
) -> JudgeDraftRecord:
    """Put a draft in use, in every process."""
    judge_editing.save_draft(monitor, actor, draft_id, body.replaces if body else None)
    return draft_record(monitor, actor.projects, draft_id)


@router.post("/judge-drafts/{draft_id}/{action}")
@needs("admin")
def work_on_judge_draft(
    monitor: TheMonitor, actor: TheActor, draft_id: str, action: Literal["try", "learn", "rejudge", "stop"]
) -> JudgeDraftRecord:
    """Start or stop a task. Read the draft again until its `task` is null.

    `try` judges the labelled turns. `learn` answers with a new draft, which a model rewords from this one's
    disagreements. `rejudge` has the draft that is in use judge recent turns, so that its alerts have a baseline.
    """
    return draft_record(monitor, actor.projects, start_or_stop(monitor, actor, draft_id, action))


def _saved_judge(monitor: Monitor, actor: Actor, name: str) -> JudgeRecord:
    return next(x for x in list_judges(monitor, actor.projects) if (x.name, x.source) == (name, "dashboard"))
