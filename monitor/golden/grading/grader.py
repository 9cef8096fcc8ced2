"""Grades replies with production's judges, which see them as they would in production: scrubbed."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from exporters.case import Case
from exporters.synthetic_pii import Replay, map_strings
from judges import Check, Judge, Turn, Verdict, checks
from monitor.config import Config
from monitor.core.errors import InputError
from monitor.evaluation.configured_judges import ConfiguredJudge, Scrub, judge_entries, run_judges
from monitor.golden.grading import model_expectations
from monitor.golden.grading.criteria import Criteria
from monitor.golden.grading.expectations import NO_CALLS_SHOWN, check_expectation
from monitor.golden.grading.reply import ApplicationReply

TEXT_FIELDS = {"input", "output", "expected", "history", "documents", "tool_calls", "steps", "error", "metadata"}
COMPARING_CHECKS = (checks.exact_match.function, checks.fuzzy_match.function)
STEP_CHECKS = tuple(
    check.function for check in (checks.no_step_failed, checks.no_tool_error, checks.no_tool_loop, checks.max_steps)
)
NO_STEPS_SHOWN = "the reply shows no steps or tool calls"

RunJudges = Callable[[list[tuple[ConfiguredJudge, Turn]]], list[Verdict]]
Verdicts = dict[str, Verdict]
"""By the name of the expectation or judge."""


class Grader:
    """Checks replies against their cases' expectations and criteria.

    The harvest passes the monitor's `scrub`, and a `run` that keeps to its budget. The gate has no store, and neither.
    """

    def __init__(self, config: Config, scrub: Scrub | None = None, run: RunJudges = run_judges) -> None:
        self._config, self._given_scrub, self._run = config, scrub, run
        self.criteria = Criteria(config, lambda value: self._scrub(value))
        definitions = (entry.definition() for entry in judge_entries(config))
        self._choices = {choice for judge in definitions if isinstance(judge, Judge) for choice in judge.choices}

    @cached_property
    def _scrub(self) -> Scrub:
        if self._given_scrub:
            return self._given_scrub
        from monitor.privacy.scrubber import Scrubber  # Seconds to import, and a run of passes may not need it.

        # Nothing is looked up by these placeholders, so CI need not hold production's key.
        return Scrubber(self._config.privacy, secrets.token_bytes(32)).value

    def require_judges(self, cases: Sequence[Case]) -> None:
        """Raise InputError if a case needs a judge that is not configured.

        Known failures are exempt: they fail no build.
        """
        for case in cases:
            for name in _judge_names(case):
                is_checked_in_code = name in case.expectations and name not in model_expectations.JUDGES
                if not case.known_failure and not is_checked_in_code and not self.criteria.configured(name):
                    raise InputError(f"case '{case.id}': {self.criteria.why_unknown(name)}")

    def judges_of(self, case: Case) -> list[Check | Judge]:
        """Return the judges that grade a case, without any that are unknown."""
        return [configured.judge for name in _judge_names(case) if (configured := self.criteria.configured(name))]

    def scrubbed_turn(self, replay: Replay, turn: Turn) -> Turn:
        """Return the turn with the case's placeholders back in it, and any other personal data scrubbed."""
        texts = map_strings(turn.model_dump(mode="json", include=TEXT_FIELDS, exclude_defaults=True), replay.restored)
        return Turn.model_validate(turn.model_dump(exclude=TEXT_FIELDS) | self._scrub(texts))

    def scrubbed_text(self, replay: Replay, text: str) -> str:
        """As `scrubbed_turn`, for one text."""
        return text and str(self._scrub(replay.restored(text)))

    def grade(self, replays: Sequence[Replay], replies: Sequence[ApplicationReply]) -> list[Verdicts]:
        """Return the verdicts on each reply, with scrubbed reasons."""
        graded: list[Verdicts] = []
        places, tasks = [], []
        for replay, reply in zip(replays, replies, strict=True):
            verdicts, to_ask = self._check_in_code(replay.case, reply)
            graded.append(verdicts)
            turn = self.scrubbed_turn(replay, reply.turn) if to_ask else reply.turn
            for name, configured in to_ask.items():
                places.append((verdicts, name))
                tasks.append((configured, self._as_read_by(name, replay, turn)))
        for (verdicts, name), verdict in zip(places, self._run(tasks), strict=True):
            verdicts[name] = verdict
        return [
            {name: self._scrubbed_verdict(replay, verdict) for name, verdict in verdicts.items()}
            for replay, verdicts in zip(replays, graded, strict=True)
        ]

    def _as_read_by(self, name: str, replay: Replay, turn: Turn) -> Turn:
        if name not in model_expectations.JUDGES:
            return turn
        texts = [self.scrubbed_text(replay, text) for text in getattr(replay.case, name)]
        return model_expectations.with_expectation(turn, name, texts)

    def _scrubbed_verdict(self, replay: Replay, verdict: Verdict) -> Verdict:
        def safe(text: str) -> str:
            return self.scrubbed_text(replay, text)

        # Only the reasons for what went wrong are kept, so a run of passes need not load the scrubber.
        steps = tuple(
            replace(step, reason="" if step.status == "pass" else safe(step.reason)) for step in verdict.steps
        )
        value = verdict.value
        if isinstance(value, str) and value not in self._choices:  # A user's check may return a piece of the answer.
            value = safe(value)
        return Verdict(verdict.status, "" if verdict else safe(verdict.reason), value, steps)

    def _check_in_code(self, case: Case, reply: ApplicationReply) -> tuple[Verdicts, dict[str, ConfiguredJudge]]:
        """Return the verdicts that need no judge, and the judges that must give the rest."""
        turn, names = reply.turn, [*case.expectations, *case.criteria]
        if reply.crash:
            return dict.fromkeys(names or ["answered"], Verdict.failed(reply.crash)), {}
        if not (turn.output or "").strip() and not turn.tool_calls and not turn.handoff and reply.state is None:
            # Most judges skip a missing answer, which would let a silent application through.
            return dict.fromkeys(names, Verdict.failed("no answer")), {}
        in_code = [name for name in case.expectations if name not in model_expectations.JUDGES]
        verdicts, to_ask = {name: check_expectation(name, case, reply) for name in in_code}, {}
        for name in _judge_names(case):
            if not (configured := self.criteria.configured(name)):
                verdicts.setdefault(name, Verdict.errored(self.criteria.why_unknown(name)))
            elif reason := _why_undecidable(configured.judge, reply):
                verdicts.setdefault(name, Verdict.skipped(reason))
            elif verdicts.get(name, True):  # A judge may share an expectation's name, and must not hide its failure.
                to_ask[name] = configured
        if "expected" in verdicts:
            if any(map(_reads_expected, to_ask.values())):
                del verdicts["expected"]
            elif turn.output and not checks.exact_match(turn) and (by_meaning := self.criteria.configured("correct")):
                to_ask["expected"] = by_meaning
        return verdicts, to_ask


def is_step_check(judge: Check | Judge) -> bool:
    """Return whether a judge looks for faults in the steps or tool calls, and so finds none where there are none."""
    return judge.function in STEP_CHECKS if isinstance(judge, Check) else judge.scope == "tool_call"


def _judge_names(case: Case) -> list[str]:
    return [*case.criteria, *(name for name in case.expectations if name in model_expectations.JUDGES)]


def _why_undecidable(judge: Check | Judge, reply: ApplicationReply) -> str | None:
    """Return why the reply reports too little for this judge to decide, or None if it reports enough.

    In production, no steps means that none were taken. In a reply, it may mean that they were not reported.
    """
    if is_step_check(judge) and not reply.shows_steps:
        return NO_STEPS_SHOWN
    if isinstance(judge, Check) and judge.function is checks.no_extra_tool.function:
        return None if "tool_calls" in reply.reported else NO_CALLS_SHOWN
    return None


def _reads_expected(configured: ConfiguredJudge) -> bool:
    judge = configured.judge
    return "expected" in judge.reads if isinstance(judge, Judge) else judge.function in COMPARING_CHECKS
