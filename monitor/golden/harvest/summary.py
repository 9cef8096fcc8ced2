"""Summarises a harvest as Markdown for a pull request."""

from collections import Counter
from collections.abc import Sequence

from exporters.case import Case
from exporters.markdown import literal, table
from monitor.core.text.plurals import counted
from monitor.golden.harvest.request import is_request
from monitor.golden.harvest.selection import HarvestSelection
from monitor.golden.harvest.trial import trial_result

MOST_RECURRENCES = 20
RESULTS = {"fails": "fails", "passes": "**passes**", "unchecked": "**unchecked**", "not judged": "**not judged**"}


def summary(choice: HarvestSelection, file_name: str, *, typical: bool = False, dry_run: bool = False) -> str:
    """Return the summary of a harvest into the file called `file_name`."""
    turns, problems = ("typical turn", "request") if typical else ("failure", "problem")
    opening = f"{'Would add' if dry_run else 'Added'} {counted(len(choice.cases), 'case')} to {literal(file_name)}"
    facts = [
        f"{opening}, from {counted(choice.turns, turns)} that make {counted(choice.problems, f'distinct {problems}')}."
    ]
    if choice.waiting:
        facts.append(f"{choice.waiting:,} more can be added.")
    if choice.is_partial:
        facts.append("Only the latest turns were read; `--until` reaches earlier ones.")
    parts = [" ".join(facts), *choice.notes]
    if choice.cases:
        headers = ("case", "category", "seen", "request", "must hold", "recorded answer")
        parts.append(table(headers, map(_row, choice.cases)))
    parts += _trial_notes(choice.cases)
    if unreviewed := len(choice.cases) - choice.accepted:
        parts.append(f"Nobody has reviewed {unreviewed} of these. Read them for personal data before you merge.")
    if choice.recurrences:
        rows = [(literal(again.id), again.count, again.last_seen) for again in choice.recurrences[:MOST_RECURRENCES]]
        parts.append(f"{counted(len(choice.recurrences), 'known case')} failed again in production:")
        parts.append(table(("case", "times", "last"), rows))
    return "\n\n".join(parts)


def _trial_notes(cases: Sequence[Case]) -> list[str]:
    results = Counter(filter(None, map(trial_result, cases)))
    if not results:
        return []
    notes = [f"{results['fails']:,} of {results.total():,} fail on their recorded bad answer, as a test should."]
    if passing := results["passes"]:
        notes.append(f"{passing:,} would let it pass: add an expectation that it fails, or delete the case.")
    if unchecked := results["unchecked"]:
        notes.append(f"{unchecked:,} have nothing to check, and wait for a person to say what a good answer must do.")
    if unjudged := results["not judged"]:
        notes.append(f"{unjudged:,} could not be judged: a judge is missing, or its model gave no verdict.")
    return [" ".join(notes)]


def _row(case: Case) -> tuple[object, ...]:
    asked = (message.content for message in case.history if message.role == "user" and message.content)
    opening = next(filter(is_request, asked), None)
    request = f"{literal(opening, 70)} … {literal(case.input, 50)}" if opening else literal(case.input)
    checks = dict.fromkeys([*case.criteria, *case.expectations])
    holds = literal(", ".join(checks)) or "**needs an expectation**"
    name = literal(case.id) + (" (holdout)" if case.split == "holdout" else "")
    tried = RESULTS.get(str(trial_result(case)), "")
    return name, literal(case.category or ""), case.metadata.get("count", 1), request, holds, tried
