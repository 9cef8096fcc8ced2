"""Combines the verdicts on a turn's tool calls or documents into the turn's verdict."""

from collections import Counter
from collections.abc import Sequence

from judges.verdict import GradeValue, StepVerdict, Verdict

CAPPED = "too many steps: "
"""Opens the reason of a turn that is skipped because it has more steps than the judge reads."""


def combine_steps(steps: Sequence[StepVerdict], total: int, noun: str) -> Verdict:
    """Return the turn's verdict: it fails if any step failed, and passes only if no step is in doubt.

    Args:
        steps: The verdicts on the steps that were judged.
        total: How many steps the turn has, which is more than were judged if it was capped.
        noun: `tool call` or `document`, for the reason.
    """
    given = tuple(steps)
    failed, errors, passed = ([step for step in given if step.status == s] for s in ("fail", "error", "pass"))
    if failed:
        return Verdict("fail", _named_reasons(failed), _turn_value(failed), given)
    if errors:
        return Verdict("error", _named_reasons(errors[:1]), steps=given)
    if total > len(given):
        reason = f"{CAPPED}only the first {len(given)} of {total} {noun}s were judged, and none of those failed"
        return Verdict("skipped", reason, steps=given)
    if not passed:
        return Verdict("skipped", given[0].reason, steps=given)
    reason = _named_reasons(passed) if len(passed) == 1 else f"{len(passed)} {noun}s passed"
    return Verdict("pass", reason, _turn_value(passed), given)


def _named_reasons(steps: Sequence[StepVerdict]) -> str:
    return "; ".join(f"{step.name}: {step.reason}" if step.reason else step.name for step in steps)


def _turn_value(deciding: Sequence[StepVerdict]) -> GradeValue | None:
    """Return the lowest score or commonest choice of the steps that decided, so that it agrees with the status."""
    values = [step.value for step in deciding if step.value is not None]
    if not values:
        return None
    return Counter(values).most_common(1)[0][0] if isinstance(values[0], str) else min(values)
