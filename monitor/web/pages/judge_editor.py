"""The form in which a judge is written, and the page on which that draft is tried and saved."""

from dataclasses import replace

from fastapi import HTTPException, Response

from judges.titles import default_titles
from monitor.core.errors import InputError
from monitor.core.projects import Projects
from monitor.evaluation.saved_judges import ERASED
from monitor.failures.catalogue import comparable
from monitor.failures.judge_draft import draft_settings
from monitor.review.judge_editing import current_wording, find_draft, takes_examples
from monitor.review.judge_records import draft_record, list_revisions, title_of
from monitor.review.suggested_labels import mode_turns, turns_to_label
from monitor.review.trial_results import WORN_OUT_AFTER
from monitor.store import Connection, failure_modes, saved_judges, turns, verdicts
from monitor.store.saved_judges import JudgeDraft
from monitor.turns.records import turn_records
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheProjects
from monitor.web.pages import judge_form, status
from monitor.web.pages.view import TheView, View, page_router

router = page_router()
MOST_LISTED = 50


@router.get("/judge-editor")
@needs("admin")
def judge_editor(
    view: TheView,
    projects: TheProjects,
    judge: str | None = None,
    draft: str | None = None,
    failure_mode: str | None = None,
    category: str | None = None,
    check: str | None = None,
) -> Response:
    """Show the form for a change to a `judge` or `draft`, or for a new judge, which may be for a fault or a `check`."""
    if not view.stream:
        return status.welcome(view)
    with view.monitor.store.read() as db:
        if judge:
            start = current_wording(view.monitor, db, projects, judge)
        elif draft:
            start = find_draft(db, projects, draft)
        else:
            start = _new_judge(db, view, projects, failure_mode, category, check)
        is_named = any(series.judge == start.name for series in verdicts.series_in(db, projects).values())
        examples = sum(row.is_example for row in saved_judges.turns_of(db, start.id))
    if start.id and not start.settings:
        raise InputError(ERASED)
    move_to_project(view, start.project)
    check = start.settings.get("check")
    checks = judge_form.built_in_checks()
    return view.render(
        "judge_editor",
        start=start,
        is_new=not (judge or draft),
        is_fixed=bool(judge or draft) and is_named,
        title=title_of(start),
        form=judge_form.form_values(start.settings),
        check=check and checks[check],
        check_titles={name: default_titles(name, name).title for name in checks},
        option_fields=judge_form.option_fields(check) if check else [],
        filters=judge_form.FILTERS,
        examples=examples,
        models={name: model.model for name, model in view.monitor.config.models.items()},
        project_names=sorted({stream.project for stream in view.streams if stream.project in projects}),
    )


def _new_judge(
    db: Connection, view: View, projects: Projects, mode_id: str | None, category: str | None, check: str | None
) -> JudgeDraft:
    """Return what the form of a new judge starts with. It is not stored."""
    blank = JudgeDraft("", "", view.scope.project, {}, view.now, "")
    if check:
        if check not in judge_form.built_in_checks():
            raise HTTPException(404, "No built-in check has that name.")
        return replace(blank, settings={"check": check})
    if mode_id:
        if not (mode := failure_modes.find(db, mode_id, projects)):
            raise HTTPException(404, "There is no failure mode with that id.")
    elif category:
        modes = failure_modes.of_projects(db, projects.narrowed_to(view.scope.project)).values()
        if not (mode := next((x for x in modes if comparable(x.title) == comparable(category)), None)):
            return replace(blank, settings=draft_settings(category))
    else:
        return blank
    own = [stored.turn for stored in turns.load(db, [head.pk for head in mode_turns(db, mode)]).values()]
    # The description of a mode that no model or person wrote says only how it was grouped.
    settings = draft_settings(mode.title, mode.description if mode.origin == "model" or mode.edited else "", own)
    return replace(blank, project=mode.project, settings=settings, failure_mode=mode.id)


@router.get("/judge-drafts/{draft_id}")
@needs("admin")
def judge_draft(view: TheView, projects: TheProjects, draft_id: str) -> Response:
    """Show a draft with the steps that put it in use: label turns, try it, save it, and judge recent turns."""
    record = draft_record(view.monitor, projects, draft_id)
    if not view.stream:
        return status.welcome(view)
    move_to_project(view, record.project)
    trial = record.trial
    listed = [*trial.flipped[-MOST_LISTED:], *trial.still_wrong[-MOST_LISTED:]] if trial else []
    with view.monitor.store.read() as db:
        draft = find_draft(db, projects, draft_id)
        to_label = turns_to_label(db, projects.narrowed_to(view.scope.project), draft)
        ids = [*(turn.turn_id for turn in listed), *(example.turn_id for example in record.examples)]
        shown = turn_records(db, turns.find(db, ids, projects.narrowed_to(draft.project)))
        suggested, others = turn_records(db, to_label.suggested), turn_records(db, to_label.others)
        is_saved = bool(saved_judges.history(db, projects, draft.name))
    revisions = list_revisions(view.monitor, projects, draft.name) if is_saved else []
    return view.render(
        "judge_draft",
        draft=record,
        title=title_of(draft),
        live=bool(record.task),
        mode=to_label.mode,
        suggested=suggested,
        others=others,
        turns={(turn["project"], turn["id"]): turn for turn in shown},
        revisions=revisions,
        missed=[revision for revision in revisions if revision.revision > draft.based_on],
        has_baseline=draft.has_baseline,
        takes_examples=bool(record.settings and takes_examples(draft, record.settings)),
        most_listed=MOST_LISTED,
        worn_out_after=WORN_OUT_AFTER,
    )


def move_to_project(view: View, project: str | None) -> None:
    """Show the project that a judge belongs to, if it belongs to one and another is on show."""
    own = next((stream for stream in view.streams if stream.project == project), None)
    if own and view.scope.project != project:
        view.move_to(own.project, own.environment)
