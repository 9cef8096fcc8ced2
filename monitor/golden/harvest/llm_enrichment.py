"""What a configured model adds to new cases: merged paraphrases, draft expectations, and names for the ungrouped."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from exporters import Case
from judges import Turn, checks
from monitor.evaluation.on_demand import ask_model
from monitor.runtime.context import Monitor

CASES_PER_CALL, LONGEST_REQUEST, LONGEST_CATEGORY = 40, 400, 60
ALREADY_NAMED = ("labels", "failure_mode", "edited")

SORTING = """Each item is a request that an assistant failed on. For each, give its number, a category of two to four \
words that names what went wrong and about what, and in same_as the number of an earlier item that asks for the very \
same thing in other words, or -1. Give items of one kind the same category. Opposite requests are not the same."""
DRAFTING = """An assistant gave bad_output in answer to the input. Using only the history, documents and tool results, \
write the answer that it should have given, in the user's language, and up to three short phrases that any good answer \
must hold. Leave both empty if the material does not show what is right."""


def _object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
SORTED = _object(items={"type": "array", "items": _object(number=NUMBER, category=TEXT, same_as=NUMBER)})
DRAFT = _object(expected=TEXT, must_include={"type": "array", "items": TEXT})


@dataclass(slots=True)
class Enriched:
    """The cases after the model's advice, and the number of calls that gave none."""

    cases: list[Case]
    paraphrases: list[Case] = field(default_factory=list)
    """Each is counted in one of the cases."""
    unanswered: int = 0


def enrich(monitor: Monitor, cases: Sequence[Case], model: str) -> Enriched:
    """Ask the named model to merge, name and draft for the cases. Without a usable reply, a case stays as it was."""
    result = Enriched([])
    batches = [cases[start : start + CASES_PER_CALL] for start in range(0, len(cases), CASES_PER_CALL)]
    lists = [{"items": [_listed(number, case) for number, case in enumerate(batch)]} for batch in batches]
    for batch, reply in zip(batches, ask_model(monitor, "harvest", SORTING, lists, SORTED, model), strict=True):
        result.unanswered += reply is None
        _sort(batch, {item["number"]: item for item in reply["items"]} if reply else {}, result)
    fields = {"input", "history", "documents", "tool_calls"}
    materials = [
        case.model_dump(mode="json", include=fields) | {"bad_output": case.metadata.get("bad_output")}
        for case in result.cases
    ]
    drafts = ask_model(monitor, "harvest", DRAFTING, materials, DRAFT, model)
    result.unanswered += drafts.count(None)
    result.cases = [_with_draft(case, draft) for case, draft in zip(result.cases, drafts, strict=True)]
    return result


def _listed(number: int, case: Case) -> dict[str, Any]:
    asked = [*(message.content or "" for message in case.history if message.role == "user"), case.input]
    request = " … ".join(text[:LONGEST_REQUEST] for text in dict.fromkeys([asked[0], asked[-1]]))
    return {"number": number, "request": request, "failure": case.category}


def _sort(batch: Sequence[Case], advice: dict[int, dict[str, Any]], result: Enriched) -> None:
    kept: dict[int, Case] = {}
    for number, case in enumerate(batch):
        said = advice.get(number, {})
        first = kept.get(said.get("same_as", -1))
        # The same request that failed in another way is another problem, whatever the model says.
        if first and first.metadata.get("failure") == case.metadata.get("failure"):
            count = first.metadata["count"] + case.metadata["count"]
            kept[said["same_as"]] = first.model_copy(update={"metadata": first.metadata | {"count": count}})
            result.paraphrases.append(case)
        elif (name := said.get("category", "").strip()) and case.metadata.keys().isdisjoint(ALREADY_NAMED):
            kept[number] = case.model_copy(update={"category": name[:LONGEST_CATEGORY]})
        else:
            kept[number] = case
    result.cases += kept.values()


def _with_draft(case: Case, draft: dict[str, Any] | None) -> Case:
    """Return the case with a model's draft in `metadata.draft`, unless it has an expected answer or the draft is bad.

    Nothing reads `metadata.draft`. A person accepts a draft by moving its fields up into the case.
    """
    bad = Turn(input=case.input, output=case.metadata.get("bad_output"), expected=draft["expected"] if draft else None)
    if not draft or case.expected or checks.fuzzy_match(bad, min_similarity=0.9):
        return case
    given = {name: value for name, value in draft.items() if value}
    return case.model_copy(update={"metadata": case.metadata | {"draft": given}}) if given else case
