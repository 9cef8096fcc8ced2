"""Tries a draft judge on the labelled turns, beside the version that it would replace."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from judges import Judge, Turn, Verdict
from monitor.core.actor import Actor
from monitor.core.errors import InputError
from monitor.core.projects import ALL_PROJECTS, Projects
from monitor.evaluation.configured_judges import ConfiguredJudge
from monitor.evaluation.on_demand import judge_now
from monitor.evaluation.registry import register_judges
from monitor.evaluation.sampling import budget
from monitor.evaluation.session_judges import as_read_by
from monitor.review.calibration import Pair, is_held_out, pairs_of
from monitor.review.judge_editing import configure_draft, find_draft, keep_trial_verdicts
from monitor.runtime.context import Monitor
from monitor.store import Connection, audit, judge_trials, labels, queues, saved_judges, turns, verdicts, work
from monitor.store.judge_trials import TrialTurn
from monitor.store.saved_judges import DraftTask, JudgeDraft
from monitor.store.scope import Scope
from monitor.store.spending import Spend
from monitor.store.turns import StoredTurn
from monitor.store.verdicts import Series, StoredVerdict

MOST_TURNS = 500
TURNS_IN_A_STEP = 16
LEFT_OUT = Verdict.skipped("the judge's filter leaves the turn out")


@dataclass(frozen=True, slots=True)
class TrialPlan:
    """What trying a draft would judge, and cost."""

    turns: list[TrialTurn]
    spend: Spend
    uses_overall_labels: bool

    @property
    def to_judge(self) -> int:
        """The number of turns that lack a verdict."""
        return sum(row.is_pending for row in self.turns)


def projects_of(draft: JudgeDraft) -> Projects:
    """Return the projects that a draft judges."""
    return ALL_PROJECTS.narrowed_to(draft.project)


def version_in_use(monitor: Monitor, draft: JudgeDraft) -> tuple[int, ConfiguredJudge] | None:
    """Return the series and judge that this draft would replace. Call it outside a transaction."""
    registry = register_judges(monitor)
    in_use = (registry.checks | registry.model_judges).items()
    return next(((pk, x) for pk, x in in_use if (x.name, x.project) == (draft.name, draft.project)), None)


def labelled_turns(db: Connection, draft: JudgeDraft, series: int | None) -> list[Pair]:
    """Return the latest turns that have their text and a label for this judge, each with that series' verdict."""
    unsaved = Series(0, draft.name, "", "check" not in draft.settings, {"project": draft.project})
    known = verdicts.all_series(db).get(series or 0) or unsaved
    pairs = pairs_of(db, known, Scope(projects_of(draft)))
    return [pair for pair in pairs if not pair.head.expired and not pair.is_stand_in][-MOST_TURNS:]


def plan_trial(monitor: Monitor, draft: JudgeDraft, new: ConfiguredJudge) -> TrialPlan:
    """Return what `start_trial` would do. Verdicts that either version has already given are not paid for again."""
    series, old = version_in_use(monitor, draft) or (None, None)
    is_in_use = bool(old and old.version == new.version)
    old = None if is_in_use else old
    rows, spend = [], Spend()
    with monitor.store.read() as db:
        pairs = labelled_turns(db, draft, series)
        loaded = turns.load(db, [pair.head.pk for pair in pairs])
        earlier = _trial_by_turn(db, draft.id)
        # A judge that is not in use is compared with the draft that it changes.
        of_parent = _trial_by_turn(db, draft.parent) if draft.parent and not series else {}
        for pair in pairs:
            head, stored, key = pair.head, loaded[pair.head.pk], (pair.head.pk, pair.head.revision)
            # A judge has been told the answers of its examples.
            if any(x and isinstance(x.judge, Judge) and x.judge.has_example(stored.turn) for x in (old, new)):
                continue
            row = TrialTurn(head.pk, draft.id, head.revision, pair.label.label, is_held_out(head.id), None)
            given = pair.verdict if pair.verdict and pair.verdict.status != "error" else None
            if old:
                row = replace(row, old=given.status if given else "pending")
            elif is_in_use and given:
                row = replace(row, new=given.status, reason=given.reason)
            elif key in of_parent:
                row = replace(row, old=of_parent[key].new)
            if before := earlier.get(key):
                row = replace(row, new=before.new, reason=before.reason)
            for configured, status in ((old, row.old), (new, row.new)):
                if configured and status == "pending":
                    spend += _cost(configured, as_read_by(db, configured, stored))
            rows.append(row)
    return TrialPlan(rows, spend, any(pair.label.judge != draft.name for pair in pairs))


def _trial_by_turn(db: Connection, id_: str) -> dict[tuple[int, int], TrialTurn]:
    """Return the verdicts that a draft has given, other than errors, by the turn's pk and revision."""
    return {(x.turn, x.revision): x for x in judge_trials.of_draft(db, id_) if x.new not in ("pending", "error")}


def _cost(configured: ConfiguredJudge, turn: Turn) -> Spend:
    if not configured.model or not configured.wants(turn):
        return Spend()
    judge, model = configured.judge_and_model
    calls = judge.calls(turn) if judge.skip(turn) is None else []
    return sum(
        (budget.estimate_spend(model, judge.prompt(turn, model.max_input_characters, step)) for step in calls), Spend()
    )


def start_trial(monitor: Monitor, actor: Actor, id_: str) -> None:
    """Queue a draft's trial. A trial that is run again judges only what is new, or ended in an error."""
    draft, configured = configure_draft(monitor, actor.projects, id_)
    if not (planned := plan_trial(monitor, draft, configured).turns):
        raise InputError("No turn has a label for this judge yet. Label some first.")
    with monitor.store.write() as db:
        start_task(monitor, db, actor, id_, "try")
        present = turns.summaries(db, [row.turn for row in planned])
        judge_trials.replace_all(db, id_, [row for row in planned if row.turn in present])


def start_task(monitor: Monitor, db: Connection, actor: Actor, id_: str, task: DraftTask) -> None:
    """Queue a draft for the job, and audit it. Raises InputError if the job is already working on it."""
    draft, now = find_draft(db, actor.projects, id_), monitor.now()
    if draft.task:
        raise InputError("This draft is being worked on. Wait for that to end, or stop it.")
    saved_judges.update_draft(db, id_, task=task, problem=None)
    work.add(db, queues.JUDGE_DRAFTS, [(id_,)], now)
    audit.record(db, actor, f"judge.{task}", now, project=draft.project, target=draft.name)


def stop_task(monitor: Monitor, actor: Actor, id_: str) -> None:
    """Stop the job's work on a draft after the calls that are under way. Verdicts that were given are kept."""
    with monitor.store.write() as db:
        if (draft := find_draft(db, actor.projects, id_)).task:
            saved_judges.update_draft(db, id_, task=None)
            audit.record(db, actor, "judge.stop", monitor.now(), project=draft.project, target=draft.name)


def continue_trial(monitor: Monitor, id_: str) -> None:
    """Judge the next few turns of a trial."""
    draft, new = configure_draft(monitor, ALL_PROJECTS, id_)
    series, old = version_in_use(monitor, draft) or (0, None)
    with monitor.store.read() as db:
        step = [row for row in judge_trials.of_draft(db, id_) if row.is_pending][:TURNS_IN_A_STEP]
        loaded = turns.load(db, [row.turn for row in step])
    step = [row for row in step if row.turn in loaded]
    by_new = _decide(monitor, new, [loaded[row.turn] for row in step if row.new == "pending"])
    by_old = _decide(monitor, old, [loaded[row.turn] for row in step if row.old == "pending"]) if old else {}
    with monitor.store.write() as db:
        # Read again, since a turn may have been erased during the calls.
        rows = [row for row in judge_trials.of_draft(db, id_) if row.turn in loaded]
        for row in rows:
            if (verdict := by_new.get(row.turn)) is not None:
                row = replace(row, new=verdict.status, reason=verdict.reason)
            if row.old == "pending":
                row = replace(row, old=by_old[row.turn].status if row.turn in by_old else None)
            judge_trials.save(db, [row])
        decided = [row.turn for row in rows if row.turn in by_old and by_old[row.turn].status != "error"]
        labels.save_extra_verdicts(db, [(loaded[pk].head, StoredVerdict.of(pk, series, by_old[pk])) for pk in decided])
        if old and old.version == new.version:
            keep_trial_verdicts(db, draft, series)


def _decide(monitor: Monitor, configured: ConfiguredJudge, given: Sequence[StoredTurn]) -> dict[int, Verdict]:
    with monitor.store.read() as db:
        wanted = {x.head.pk: as_read_by(db, configured, x) for x in given if configured.wants(x.turn)}
    decided = judge_now(monitor, configured, list(wanted.values())) if wanted else []
    return {stored.head.pk: LEFT_OUT for stored in given} | dict(zip(wanted, decided, strict=True))
