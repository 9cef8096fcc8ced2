"""The job that works on draft judges: it tries them, rewords them, and gives a saved one its baseline."""

from dataclasses import replace
from typing import Literal

from monitor.core.actor import Actor
from monitor.core.errors import InputError
from monitor.evaluation.backfill import BASELINE_VERDICTS, Backfill
from monitor.review.judge_editing import find_draft
from monitor.review.learning import learn, start_learning
from monitor.review.trials import continue_trial, projects_of, start_task, start_trial, stop_task
from monitor.runtime.context import Monitor
from monitor.store import judge_trials, sampling, saved_judges, turn_lists, verdicts, work
from monitor.store.saved_judges import DraftTask, JudgeDraft
from monitor.store.turn_lists import TurnFilter

MOST_BASELINE_TURNS = 5000


def work_on_drafts(monitor: Monitor, leases: list[work.Lease]) -> None:
    """Do the next step of each leased draft's task. A trial is queued again until it has judged every turn."""
    for lease in leases:
        (id_,) = lease.key
        with monitor.store.read() as db:
            draft = saved_judges.find_draft(db, id_)
        problem = None
        try:
            if draft:
                _step(monitor, draft)
        except InputError as error:
            problem = str(error)
        with monitor.store.write() as db:
            fresh = saved_judges.find_draft(db, id_)
            # Meanwhile a person may have stopped the task, or started another.
            if not work.finish(db, [lease]) or not (draft and fresh and fresh.task and fresh.task == draft.task):
                continue
            if fresh.task == "try" and not problem and any(row.is_pending for row in judge_trials.of_draft(db, id_)):
                work.add(db, lease.stage, [lease.key], monitor.now())
            else:
                has_baseline = fresh.has_baseline or (fresh.task == "rejudge" and not problem)
                saved_judges.update_draft(db, id_, task=None, problem=problem, has_baseline=has_baseline)


def _step(monitor: Monitor, draft: JudgeDraft) -> None:
    match draft.task:
        case "try":
            continue_trial(monitor, draft.id)
        case "learn":
            learn(monitor, draft.id)
        case "rejudge":
            baseline_backfill(monitor, draft).start()


def baseline_backfill(monitor: Monitor, draft: JudgeDraft) -> Backfill:
    """Return the backfill that gives a saved judge's alerts their baseline. Call it outside a transaction.

    It covers the latest turns, and reaches no further back than the last 500 verdicts of the judge's other versions.
    """
    wanted = TurnFilter(projects_of(draft))
    with monitor.store.read() as db:
        latest = turn_lists.page(db, wanted, limit=MOST_BASELINE_TURNS, newest_first=True)
        versions = [series.pk for series in verdicts.all_series(db).values() if series.judge == draft.name]
        judged = sampling.latest_judged(db, versions, BASELINE_VERDICTS)
    starts = [head.time for head in latest[-1:]] + list(judged[BASELINE_VERDICTS - 1 :])
    return Backfill(monitor, draft.name, replace(wanted, since=max(starts, default=wanted.since)))


def start_or_stop(monitor: Monitor, actor: Actor, id_: str, action: DraftTask | Literal["stop"]) -> str:
    """Start a task on a draft, or stop its task. Return the id of the draft to watch, which `learn` makes anew."""
    if action == "learn":
        with monitor.store.read() as db:
            source = find_draft(db, actor.projects, id_)
        return start_learning(monitor, actor, source).id
    {"try": start_trial, "rejudge": _start_rejudging, "stop": stop_task}[action](monitor, actor, id_)
    return id_


def _start_rejudging(monitor: Monitor, actor: Actor, id_: str) -> None:
    """Queue the recent turns for a draft that is in use."""
    with monitor.store.write() as db:
        history = saved_judges.history(db, actor.projects, find_draft(db, actor.projects, id_).name)
        if not history or history[-1][0].draft != id_ or history[-1][0].is_paused:
            raise InputError("Only the version that is in use can judge recent turns. Save this draft first.")
        start_task(monitor, db, actor, id_, "rejudge")
