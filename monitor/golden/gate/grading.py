"""Grades replies with production's judges, which see them as they would in production: scrubbed."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from exporters.case import Case
from exporters.synthetic_pii import Replay
from judges import Judge, Turn, Verdict, checks
from monitor.config import Config
from monitor.core.errors import InputError
from monitor.evaluation.configured_judges import ConfiguredJudge, run_judges
from monitor.golden.gate.criteria import Criteria
from monitor.golden.gate.expectations import verdict_on
from monitor.golden.gate.replies import ApplicationReply
from monitor.golden.gate.results import Attempt

if TYPE_CHECKING:
    from monitor.privacy.scrubber import Scrubber

TEXT_FIELDS = {"input", "output", "expected", "history", "documents", "tool_calls", "steps", "error", "metadata"}
COMPARING_CHECKS = (checks.exact_match.function, checks.fuzzy_match.function)


class Grader:
    def __init__(self, config: Config, *, keeps_answers: bool) -> None:
        self._config, self._keeps_answers = config, keeps_answers
        self.criteria = Criteria(config, self.scrub)

    def scrub(self, value: Any) -> Any:
        return self._scrubber.value(value)

    @cached_property
    def _scrubber(self) -> "Scrubber":
        from monitor.privacy.scrubber import Scrubber  # Seconds to import, and a run of passes may not need it.

        # Nothing is looked up by these placeholders, so CI need not hold production's key.
        return Scrubber(self._config.privacy, secrets.token_bytes(32))

    def require_judges(self, cases: Sequence[Case]) -> None:
        """A known failure fails no build, not even for want of its judge."""
        for case in cases:
            for name in case.criteria:
                if not case.known_failure and name not in case.expectations and not self.criteria.configured(name):
                    raise InputError(f"case '{case.id}': {self.criteria.why_unknown(name)}")

    def scrubbed(self, replay: Replay, turn: Turn) -> Turn:
        texts = _restored(turn.model_dump(mode="json", include=TEXT_FIELDS, exclude_defaults=True), replay)
        return Turn.model_validate(turn.model_dump(exclude=TEXT_FIELDS) | self.scrub(texts))

    def grade(self, replays: Sequence[Replay], replies: Sequence[ApplicationReply]) -> list[Attempt]:
        graded: list[dict[str, Verdict]] = []
        places, tasks = [], []
        for replay, reply in zip(replays, replies, strict=True):
            verdicts, all_configured = self._decide_or_refer(replay.case, reply)
            graded.append(verdicts)
            if all_configured:
                turn = self.scrubbed(replay, reply.turn)
                places += [(verdicts, name) for name in all_configured]
                tasks += [(configured, turn) for configured in all_configured.values()]
        for (verdicts, name), verdict in zip(places, run_judges(tasks), strict=True):
            verdicts[name] = verdict
        return [self._attempt(*each) for each in zip(replays, replies, graded, strict=True)]

    def _decide_or_refer(
        self, case: Case, reply: ApplicationReply
    ) -> tuple[dict[str, Verdict], dict[str, ConfiguredJudge]]:
        turn, names = reply.turn, [*case.expectations, *case.criteria]
        if reply.crash:
            return dict.fromkeys(names or ["answered"], Verdict.failed(reply.crash)), {}
        if not (turn.output or "").strip() and not turn.tool_calls and not turn.handoff:
            # Most judges skip a missing answer, which would let a silent application through.
            return dict.fromkeys(names, Verdict.failed("no answer")), {}
        verdicts = {name: verdict_on(name, case, reply) for name in case.expectations}
        all_configured = {
            name: configured
            for name in case.criteria
            if verdicts.get(name, True) and (configured := self.criteria.configured(name))
        }
        if "expected" in verdicts:
            if any(map(_reads_expected, all_configured.values())):
                del verdicts["expected"]
            elif turn.output and not checks.exact_match(turn) and (by_meaning := self.criteria.configured("correct")):
                all_configured["expected"] = by_meaning
        unknown = [name for name in case.criteria if name not in all_configured and name not in verdicts]
        return verdicts | {name: Verdict.errored(self.criteria.why_unknown(name)) for name in unknown}, all_configured

    def _attempt(self, replay: Replay, reply: ApplicationReply, verdicts: dict[str, Verdict]) -> Attempt:
        def safe(text: str) -> str:
            return text and str(self.scrub(replay.restored(text)))

        turn = reply.turn
        return Attempt(
            verdicts={
                name: Verdict.passed() if v else replace(v, reason=safe(v.reason)) for name, v in verdicts.items()
            },
            output=safe(turn.output or "") if self._keeps_answers else None,
            latency_ms=turn.latency_ms or 0,
            cost_usd=turn.cost_usd,
            is_plain_text=not reply.reported and not reply.crash,
        )


def _reads_expected(configured: ConfiguredJudge) -> bool:
    judge = configured.judge
    return "expected" in judge.reads if isinstance(judge, Judge) else judge.function in COMPARING_CHECKS


def _restored(value: Any, replay: Replay) -> Any:
    if isinstance(value, dict):
        return {replay.restored(key): _restored(item, replay) for key, item in value.items()}
    if isinstance(value, list):
        return [_restored(item, replay) for item in value]
    return replay.restored(value) if isinstance(value, str) else value
