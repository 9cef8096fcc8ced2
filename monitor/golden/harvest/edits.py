"""Applies a person's edits to a case: scrubbed, and refused where scrubbing would make them check the wrong thing."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from exporters.case import Case
from monitor.core.errors import InputError, explain
from monitor.privacy.scrubber import Scrubber
from monitor.privacy.tokens import PLACEHOLDER

EDITABLE = frozenset(Case.model_fields) - {"id", "metadata"}
# Names that the team chose. The scrubber would take a bare one, such as "holdout", for a person's.
LABELS = ("split", "tags", "criteria", "source", "expected_tools", "forbidden_tools", "failed_calls")
COMPARED_WITH_THE_REPLY = (
    *("must_include", "must_not_include", "expected"),
    *("expected_state", "expected_tools", "forbidden_tools"),
)


def apply_edits(case: Case, edits: Mapping[str, Any], scrubber: Scrubber) -> Case:
    """Return the case with the given fields replaced. Raises InputError, which says what to change."""
    if unknown := sorted(set(edits) - EDITABLE):
        raise InputError(f"edits: '{unknown[0]}' cannot be edited. Choose from: {', '.join(sorted(EDITABLE))}.")
    before = case.record()
    typed = _validated(before | dict(edits)).record()
    changed = {name: typed.get(name) for name in edits if not _is_same(typed.get(name), before.get(name))}
    if not changed:
        return case
    scrubbed = {name: _scrubbed(name, value, scrubber) for name, value in changed.items()}
    edited = _validated(before | scrubbed | {"metadata": case.metadata | {"edited": True}})
    for name in COMPARED_WITH_THE_REPLY:
        if name in changed:
            _require_matchable(edited, name, before.get(name), changed[name], scrubbed[name])
    return edited


def _validated(fields: dict[str, Any]) -> Case:
    try:
        return Case.model_validate(fields)
    except ValidationError as error:
        raise InputError(f"edits: {explain(error)}") from None


def _is_same(typed: Any, stored: Any) -> bool:
    """Return whether a typed value equals the stored one, ignoring the line endings that a browser changes."""
    if isinstance(typed, str) and isinstance(stored, str):
        return typed.splitlines() == stored.splitlines()
    return bool(typed == stored)


def _scrubbed(name: str, value: Any, scrubber: Scrubber) -> Any:
    return scrubber.value({"tags": value})["tags"] if name in LABELS else scrubber.value(value)


def _placeholders(value: Any) -> set[str]:
    return set(PLACEHOLDER.findall(json.dumps(value, ensure_ascii=False)))


def _require_matchable(case: Case, name: str, before: Any, typed: Any, scrubbed: Any) -> None:
    """Raise InputError if scrubbing an edit gave it a placeholder that no answer could match.

    The gate replays a placeholder as an invented value, which an answer can hold only if it was given that value.

    What the user said is always given. A value in a prompt or document may be the business's own, which the
    application writes as it really is, so the person must say which they mean.
    """
    field = name.replace("_", " ").capitalize()
    said = _placeholders([case.input, *(message.content for message in case.history if message.role == "user")])
    in_case = _placeholders(case.request())
    for placeholder in sorted(_placeholders(scrubbed) - _placeholders(typed) - said):
        kind = placeholder.strip("<>").rpartition("_")[0] or "WITHHELD"
        instead = f"write {placeholder} in its place" if placeholder in in_case else "leave it out"
        raise InputError(
            f"Not saved. {field} has a value that the scrubber takes for personal data ({kind}). It would be stored "
            "as a placeholder, which the real value in an answer does not match. If it is not personal, such as your "
            "own support address, add it to privacy.allow in turnwatch.yaml, restart, and save again; or type it into "
            f"the golden file. If it is a customer's, {instead}."
        )
    for placeholder in sorted(_placeholders(typed) - _placeholders(before) - in_case):
        raise InputError(
            f"Not saved. {field} has {placeholder}, which is not in this conversation, so no answer has it."
        )
