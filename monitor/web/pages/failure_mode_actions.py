"""The forms of a failure mode's page. A form leaves out its empty fields."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict

from monitor.core.errors import InputError
from monitor.failures import decisions
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheActor, TheMonitor

commands = APIRouter(prefix="/failures/{mode_id}")
NEW_MODE, NO_MODE = "new", "none"


class ModeForm(BaseModel):
    """The fields of all the forms. Each ticked turn is a further field, whose value is the turn's id."""

    model_config = ConfigDict(extra="allow")

    title: str = ""
    description: str = ""
    replaces: str | None = None
    to: str = ""


class ModeActionResult(BaseModel):
    """What to tell the person, and the page to go to if it is another."""

    message: str
    next: str | None = None


@commands.post("/{action}")
@needs("reviewer")
def act_on_failure_mode(
    monitor: TheMonitor,
    actor: TheActor,
    mode_id: str,
    action: Literal["rename", "ignore", "reopen", "fix-shipped", "fix-withdrawn", "merge", "move"],
    form: ModeForm,
) -> ModeActionResult:
    """Carry out one of the page's actions."""
    match action:
        case "rename":
            decisions.rename(monitor, actor, mode_id, form.title, form.description, form.replaces)
            return ModeActionResult(message="Saved.")
        case "ignore" | "reopen":
            decisions.set_ignored(monitor, actor, mode_id, ignored=action == "ignore")
            return ModeActionResult(message="Ignored. It raises no alerts." if action == "ignore" else "Reopened.")
        case "fix-shipped":
            decisions.set_fix_shipped(monitor, actor, mode_id, monitor.now())
            return ModeActionResult(message="Noted. Turns from now on count towards the proof.")
        case "fix-withdrawn":
            decisions.set_fix_shipped(monitor, actor, mode_id, None)
            return ModeActionResult(message="Taken back.")
        case "merge":
            decisions.merge(monitor, actor, mode_id, form.to)
            return ModeActionResult(message="Merged.", next=f"/failures/{form.to}")
    if not (turn_ids := [str(value) for value in (form.model_extra or {}).values()]):
        raise InputError("Tick the turns to move.")
    if form.to == NEW_MODE:
        new_id = decisions.split(monitor, actor, mode_id, turn_ids, form.title)
        return ModeActionResult(message="Moved to a new failure mode.", next=f"/failures/{new_id}")
    decisions.reassign(monitor, actor, mode_id, turn_ids, None if form.to == NO_MODE else form.to)
    return ModeActionResult(message="Moved.")
