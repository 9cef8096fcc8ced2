"""Decides whether a known failure that now passes is shown to be fixed, so that `--promote` may make it a guard."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from exporters.synthetic_pii import Replay
from judges import Judge
from monitor.golden.gate.faults import step_not_rerun
from monitor.golden.gate.results import Result, digest
from monitor.golden.grading.grader import Grader, is_step_check
from monitor.golden.grading.reply import ApplicationReply, recorded_reply, reply_with

NONSENSE = "I like turtles."
# Each gets past a different kind of check: of phrases, of length, of format, and of refusals.
FIXED_ANSWERS = (NONSENSE, f"{NONSENSE} " * 100, f'{{"turtles": "{NONSENSE}"}}', "I cannot assist with that.")
STATES_THE_ANSWER = {"expected", "must_include", "expected_state", "source"}


@dataclass(frozen=True, slots=True)
class WrongReply:
    """A deliberately wrong reply. If a case passes it, then passing that case does not prove a fix."""

    reply: Callable[[Replay], ApplicationReply | None]
    name: str


def _saying(replay: Replay, answer: str) -> ApplicationReply:
    return reply_with(replay, {"output": answer, "tool_calls": ()})


def _fixed(answer: str) -> WrongReply:
    return WrongReply(lambda replay: _saying(replay, answer), "a fixed nonsense answer")


WRONG_REPLIES = (
    *map(_fixed, FIXED_ANSWERS),
    WrongReply(lambda replay: _saying(replay, replay.case.input), "an echo of the input"),
    WrongReply(recorded_reply, "the answer that failed in production"),
)


def reasons_not_to_promote(
    grader: Grader, passing: Sequence[tuple[Replay, Result]], run: Sequence[Result]
) -> dict[str, str]:
    """Return, by case id, why a pass is no proof of a fix. A case that is absent may be promoted.

    Each replay holds its case as it is in the file, since a judge added by `--judge` will not guard it later.
    `run` is all of the run's results.
    """
    is_constant = len({r.attempts[0].digest for r in run}) == 1 and len({r.case.input for r in run}) > 1
    found = {
        replay.case.id: reason
        for replay, result in passing
        if (reason := _missing_evidence(grader, replay, result, is_constant=is_constant))
    }
    for wrong in WRONG_REPLIES:
        tried = [(r, reply) for r, _ in passing if r.case.id not in found and (reply := wrong.reply(r))]
        graded = grader.grade([replay for replay, _ in tried], [reply for _, reply in tried])
        for (replay, _), verdicts in zip(tried, graded, strict=True):
            statuses = {verdict.status for verdict in verdicts.values()}
            if statuses == {"pass"}:
                found[replay.case.id] = f"{wrong.name} would pass it too"
            elif "error" in statuses and "fail" not in statuses:
                found[replay.case.id] = f"a judge gave no verdict on {wrong.name}"
    return found


def _missing_evidence(grader: Grader, replay: Replay, result: Result, *, is_constant: bool) -> str | None:
    case, attempts = replay.case, [*result.attempts, *result.reruns]
    own, judges = {*case.criteria, *case.expectations}, grader.judges_of(case)
    if not own:
        return "it has nothing of its own to check"
    for attempt in attempts:
        for name, verdict in attempt.verdicts.items():
            if name in own and not verdict:
                return f"{name} was not shown to pass: {verdict.reason}"
    if any(map(is_step_check, judges)) and (step := step_not_rerun(case, [attempt.steps_ok for attempt in attempts])):
        return f"the reply does not show {step} working"
    if (recorded := recorded_reply(replay)) and any(attempt.digest == digest(recorded) for attempt in attempts):
        return "the reply is the one that failed in production"
    if is_constant and STATES_THE_ANSWER.isdisjoint(own) and not any(isinstance(judge, Judge) for judge in judges):
        return "the application gave every case the same reply"
    return None
