"""The forms of the pages on which judges are changed. A form leaves out its empty fields."""

from typing import Literal
from urllib.parse import quote, urlencode

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from monitor.config.judge_settings import JudgeSettings
from monitor.core.text.plurals import counted
from monitor.review import judge_editing
from monitor.review.draft_job import start_or_stop
from monitor.review.judge_editing import DraftOrigin
from monitor.review.learning import start_learning
from monitor.review.suggested_labels import confirm_labels
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheActor, TheMonitor
from monitor.web.pages.judge_form import read_form

commands = APIRouter()
TURN_PREFIX = "turn:"
STARTED = {
    "try": "Trying it on the labelled turns.",
    "learn": "The model is reading the disagreements.",
    "rejudge": "Recent turns are being queued.",
    "stop": "Stopped. The verdicts so far are kept.",
}


class _Place(BaseModel):
    """The project and environment on show, which the next page keeps."""

    shown_project: str | None = None
    shown_environment: str | None = None

    def link(self, path: str) -> str:
        given = {"project": self.shown_project, "environment": self.shown_environment}
        return f"{path}?{urlencode({key: value for key, value in given.items() if value})}".rstrip("?")


class JudgeEditorForm(_Place):
    """Where a draft belongs. The further fields are those that `judge_form.read_form` reads."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, str] = Field(init=False)

    project: str | None = None
    based_on: int = Field(0, ge=0, lt=2**31)
    failure_mode: str | None = Field(None, max_length=200)
    parent: str | None = None
    examples: Literal["keep", "drop"] = "keep"


class JudgeActionForm(_Place):
    """The fields of the buttons. `replaces` is the latest revision that the page showed."""

    revision: int = 0
    replaces: int | None = None


class DraftLabelsForm(_Place):
    """Each further field is `turn:ID`, with the label that was chosen for that turn."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Literal["pass", "fail", "skip"]] = Field(init=False)

    shown_project: str


class JudgeActionResult(BaseModel):
    """What to tell the person, and the page to go to if it is another."""

    message: str
    next: str | None = None


@commands.post("/judge-drafts")
@needs("admin")
def submit_judge_form(monitor: TheMonitor, actor: TheActor, form: JudgeEditorForm) -> JudgeActionResult:
    """Store the editor's form as a draft, and go to its page."""
    origin = DraftOrigin(form.project, form.based_on, form.failure_mode, form.parent, form.examples == "keep")
    draft = judge_editing.create_draft(monitor, actor, read_form(form.model_extra or {}), origin)
    return JudgeActionResult(message="The draft is kept. It does not run yet.", next=form.link(_page_of(draft.id)))


@commands.post("/judge-drafts/{draft_id}/labels")
@needs("admin")
def confirm_draft_labels(
    monitor: TheMonitor, actor: TheActor, draft_id: str, form: DraftLabelsForm
) -> JudgeActionResult:
    """Store the labels that a person chose on a draft's page."""
    chosen = {key.removeprefix(TURN_PREFIX): x for key, x in (form.model_extra or {}).items() if x != "skip"}
    saved = confirm_labels(monitor, actor, draft_id, form.shown_project, chosen)
    return JudgeActionResult(message=f"Saved {counted(saved, 'label')}.")


@commands.post("/judge-drafts/{draft_id}/{action}")
@needs("admin")
def act_on_judge_draft(
    monitor: TheMonitor,
    actor: TheActor,
    draft_id: str,
    action: Literal["save", "try", "learn", "rejudge", "stop", "discard"],
    form: JudgeActionForm,
) -> JudgeActionResult:
    """Carry out one of the actions of a draft's page."""
    if action == "save":
        judge_editing.save_draft(monitor, actor, draft_id, form.replaces)
        return JudgeActionResult(message="Saved. It judges new turns from now on.")
    if action == "discard":
        judge_editing.discard_draft(monitor, actor, draft_id)
        return JudgeActionResult(message="Discarded.", next=form.link("/judges"))
    watched = start_or_stop(monitor, actor, draft_id, action)
    return JudgeActionResult(
        message=STARTED[action], next=None if watched == draft_id else form.link(_page_of(watched))
    )


@commands.post("/judges/{name}/{action}")
@needs("admin")
def act_on_judge(
    monitor: TheMonitor,
    actor: TheActor,
    name: str,
    action: Literal["pause", "resume", "rollback", "learn", "test"],
    form: JudgeActionForm,
) -> JudgeActionResult:
    """Carry out one of the actions of a judge's page. `test` opens its present wording as a draft, to be tried."""
    if action in ("pause", "resume"):
        judge_editing.set_paused(monitor, actor, name, paused=action == "pause")
        return JudgeActionResult(message="Paused. Its verdicts and labels stay." if action == "pause" else "Resumed.")
    if action == "rollback":
        judge_editing.roll_back(monitor, actor, name, form.revision, form.replaces)
        return JudgeActionResult(message="Rolled back.", next=form.link(f"/judges/{quote(name, safe='')}"))
    with monitor.store.read() as db:
        draft = judge_editing.current_wording(monitor, db, actor.projects, name)
    if action == "learn":
        draft = start_learning(monitor, actor, draft)
    elif not draft.id:
        draft = judge_editing.create_draft(monitor, actor, JudgeSettings.read(draft.settings), DraftOrigin.after(draft))
    return JudgeActionResult(message=STARTED.get(action, ""), next=form.link(_page_of(draft.id)))


def _page_of(draft_id: str) -> str:
    return f"/judge-drafts/{draft_id}"
