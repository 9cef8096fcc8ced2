"""Tells whether a reply shows that the fault for which a case was harvested is gone.

A case may pass its other checks while that fault goes unchecked, as when the tool that failed is never called.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from exporters.case import Case, as_calls
from exporters.synthetic_pii import Replay
from monitor.golden.grading.grader import Grader, Verdicts, is_step_check
from monitor.golden.grading.reply import ApplicationReply, has_bad_answer, recorded_reply

CHECKS_OF_A_FAULT = ("must_avoid", "must_resolve")


@dataclass(frozen=True, slots=True)
class UncheckedFault:
    """Why a reply does not show that a case's fault is gone."""

    reason: str
    prevents_pass: bool
    """If false, the case's other checks decide, and the report names the case."""


def once_failed(case: Case) -> bool:
    """Return whether a case records a failure in production."""
    return has_bad_answer(case) or bool(case.failed_calls)


def unchecked_fault(
    grader: Grader, replay: Replay, reply: ApplicationReply, verdicts: Verdicts
) -> UncheckedFault | None:
    """Return why the reply's verdicts leave the case's fault unchecked, or None if they do not."""
    if (calls := verdicts.get("failed_calls")) is not None and calls.status == "skipped":
        return UncheckedFault(f"failed_calls: {calls.reason}", prevents_pass=True)
    if not has_bad_answer(replay.case) or not (reason := _why_unchecked(grader, replay.case, reply, verdicts)):
        return None
    # Without `failed_calls`, as in a file from release 0.1.0, doing without the step may be the fix.
    if (reply.turn.output or "").split() == str(replay.case.metadata["bad_output"] or "").split():
        return UncheckedFault(f"the answer is the one that failed in production, and {reason}", prevents_pass=True)
    return UncheckedFault(reason, prevents_pass=False)


def _why_unchecked(grader: Grader, case: Case, reply: ApplicationReply, verdicts: Verdicts) -> str | None:
    reasons = case.metadata.get("reasons")
    has_step_check = False
    for name in (*case.criteria, *CHECKS_OF_A_FAULT):
        if name in case.criteria and isinstance(reasons, dict) and name not in reasons:
            continue  # It was added later, and is not what failed in production.
        if name not in verdicts:
            continue
        configured = grader.criteria.configured(name)
        is_about_steps = configured is not None and is_step_check(configured.judge)
        has_step_check |= is_about_steps
        # Where the fix is not to make the call, a reply may rightly have no steps.
        if verdicts[name].status == "skipped" and not (is_about_steps and verdicts.get("forbidden_tools")):
            return f"{name} was skipped: {verdicts[name].reason}"
    if has_step_check and step_not_rerun(case, [working_steps(reply)]):
        return "the reply does not show the step that went wrong working"
    return None


def working_steps(reply: ApplicationReply) -> frozenset[str]:
    """Return the names of the reply's tool calls and steps that gave no error."""
    calls = {call.name for call in reply.turn.tool_calls if not call.error}
    return frozenset(calls | {step.name for step in reply.turn.steps if not step.error})


def step_not_rerun(case: Case, steps_ok: Sequence[frozenset[str]]) -> str | None:
    """Return the names of the steps that went wrong in production and that the replies did not run successfully.

    A check of steps passes on any harmless step, so passing it is not enough. Returns None if none is missing.
    """
    always_ok = frozenset.intersection(*steps_ok)
    forbidden = {call.name for call in as_calls(case.forbidden_tools)}
    recorded = recorded_reply(Replay(case))
    steps = recorded.turn.steps if recorded else ()
    failed = {call.name for call in case.tool_calls if call.error} or {step.name for step in steps if step.error}
    if failed:
        return ", ".join(sorted(failed - forbidden - always_ok)) or None
    called = {call.name for call in case.tool_calls} - forbidden  # Nothing gave an error, as in a loop.
    return " or ".join(sorted(called)) if called and called.isdisjoint(always_ok) else None
