"""Has a model reword a judge from the turns on which the judge and people differ. It sees no held-out label."""

from dataclasses import replace
from itertools import chain, zip_longest

from judges import Judge
from monitor.config.judge_settings import LONGEST_WORDING, JudgeSettings
from monitor.core.actor import Actor
from monitor.core.errors import InputError
from monitor.core.projects import ALL_PROJECTS
from monitor.evaluation.on_demand import ask_model
from monitor.evaluation.saved_judges import ERASED
from monitor.evaluation.session_judges import as_read_by
from monitor.review.calibration import is_held_out
from monitor.review.judge_editing import DraftOrigin, configure_draft, create_draft, takes_examples
from monitor.review.trials import labelled_turns, start_task, version_in_use
from monitor.runtime.context import Monitor
from monitor.store import judge_trials, saved_judges, turns
from monitor.store.saved_judges import DraftTurn, JudgeDraft

MOST_DISAGREEMENTS, MOST_EXAMPLES = 20, 4
PURPOSE = "learn_from_disagreements"
INSTRUCTIONS = f"""You improve the rubric of a judge that grades an assistant's turns as pass or fail.
You get its question, its present criteria, and turns on which it disagreed with a person. The person is right.
Work out the general rule that the people applied, above all from their notes. Then write `passes_when` and
`fails_when`: a few plain sentences each, in the language of the question. Keep what the present criteria get right.
State rules that hold for unseen turns. Never quote a turn, and name no customer or detail of one.
In `examples`, list the numbers of up to {MOST_EXAMPLES} turns that show the rule best, passes as well as failures."""
_CRITERION = {"type": "string", "description": f"At most {LONGEST_WORDING // 4} characters."}
SCHEMA = {
    "type": "object",
    "properties": {
        "passes_when": _CRITERION,
        "fails_when": _CRITERION,
        "examples": {"type": "array", "items": {"type": "integer"}},
    },
    "required": ["passes_when", "fails_when", "examples"],
    "additionalProperties": False,
}
NOTHING_TO_LEARN = (
    "There is nothing to learn from: no verdict differs from a label that was given for this judge, held-out ones "
    "aside. Label more turns for it, or try it on those that it has not judged."
)
NO_PROPOSAL = (
    "The model gave no usable proposal. It may be out of reach, or today's budget may be spent: the Status page "
    "says which. The wording below is unchanged."
)


def start_learning(monitor: Monitor, actor: Actor, source: JudgeDraft) -> JudgeDraft:
    """Copy a wording to a new draft, and queue that for a model to reword. Call it outside a transaction.

    The disagreements are those of the wording's trial or, if it was not tried, of the version in use.
    """
    if not source.settings:
        raise InputError(ERASED)
    settings = JudgeSettings.read(source.settings)
    if settings.check:
        raise InputError("A code check has no wording to improve.")
    if not (found := _disagreements(monitor, source)):
        raise InputError(NOTHING_TO_LEARN)
    with monitor.store.read() as db:
        examples = [row for row in saved_judges.turns_of(db, source.id) if row.is_example]
    referred_to = list({row.turn: row for row in (*found, *examples)}.values())
    draft = create_draft(monitor, actor, settings, DraftOrigin.after(source), referred_to)
    with monitor.store.write() as db:
        start_task(monitor, db, actor, draft.id, "learn")
    return draft


def _disagreements(monitor: Monitor, source: JudgeDraft) -> list[DraftTurn]:
    """Return the latest disagreements outside the holdout, with false alarms and misses in turn."""
    series, _ = version_in_use(monitor, source) or (None, None)
    with monitor.store.read() as db:
        pairs = labelled_turns(db, source, series)
        given: dict[int, tuple[str, str]] = {
            x.head.pk: (x.verdict.status, x.verdict.reason) for x in pairs if x.verdict
        }
        given |= {row.turn: (row.new, row.reason) for row in judge_trials.of_draft(db, source.id) if not row.is_pending}
    by_label: dict[str, list[DraftTurn]] = {"pass": [], "fail": []}
    for pair in reversed(pairs):
        status, reason = given.get(pair.head.pk, ("", ""))
        if status in by_label and status != pair.label.label and not is_held_out(pair.head.id):
            row = DraftTurn(pair.head.pk, source.id, pair.label.label, pair.label.note or "", reason)
            by_label[row.label].append(row)
    return [row for row in chain(*zip_longest(*by_label.values())) if row][:MOST_DISAGREEMENTS]


def learn(monitor: Monitor, id_: str) -> None:
    """Ask the judge's own model for a proposal, and store it in the draft. Raises InputError if it gives none."""
    draft, configured = configure_draft(monitor, ALL_PROJECTS, id_)
    judge, settings = configured.judge_and_model[0], JudgeSettings.read(draft.settings)
    with monitor.store.read() as db:
        rows = saved_judges.turns_of(db, id_)
        loaded = turns.load(db, [row.turn for row in rows])
        rows = [row for row in rows if row.turn in loaded]
        read = [as_read_by(db, configured, loaded[row.turn]) for row in rows]
    fields = _fields_read_by(judge)
    disagreements = [
        {"number": number, "persons_verdict": row.label, "persons_note": row.note, "judges_reason": row.judges_reason}
        | turn.model_dump(mode="json", include=fields, exclude_defaults=True)
        for number, (row, turn) in enumerate(zip(rows, read, strict=True), 1)
    ]
    material = {key: getattr(judge, key) for key in ("question", "passes_when", "fails_when")}
    material |= {"disagreements": disagreements}
    (reply,) = ask_model(monitor, PURPOSE, INSTRUCTIONS, [material], SCHEMA, settings.model or "default")
    wording = {key: reply[key].strip() for key in ("passes_when", "fails_when")} if reply else {}
    if not reply or not all(0 < len(text) <= LONGEST_WORDING for text in wording.values()):
        raise InputError(NO_PROPOSAL)
    numbers = [int(number) for number in dict.fromkeys(reply["examples"]) if 1 <= number <= len(rows)]
    chosen = {rows[number - 1].turn for number in numbers[:MOST_EXAMPLES]} if takes_examples(draft, settings) else ()
    with monitor.store.write() as db:
        # Meanwhile a person may have stopped it, or one of the turns may have been erased.
        if (fresh := saved_judges.find_draft(db, id_)) and fresh.task == "learn":
            saved_judges.update_draft(db, id_, settings=draft.settings | wording, is_learned=True, task=None)
            kept = saved_judges.turns_of(db, id_)
            saved_judges.save_turns(db, [replace(row, is_example=row.turn in chosen) for row in kept])


def _fields_read_by(judge: Judge) -> set[str]:
    by_scope = {"session": "history", "tool_call": "tool_calls", "document": "documents", "turn": "output"}
    return {"input", "output", by_scope[judge.scope], *judge.reads, *judge.may_read}
