"""One run of the gate: replay, rerun what is in doubt, and decide."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from exporters.case import Case
from exporters.synthetic_pii import replay_of
from judges import Model, Turn
from monitor.golden.gate.baseline import GateBaseline
from monitor.golden.gate.decision import GateOutcome, Rules, decide
from monitor.golden.gate.grading import Grader
from monitor.golden.gate.pairwise import Preferences, compare
from monitor.golden.gate.replies import ApplicationCaller
from monitor.golden.gate.results import Attempt, Result, guarding

RERUNS = 4

Progress = Callable[[str, int], AbstractContextManager[Callable[[int], object]]]
"""Takes a title and a number of steps, and gives the function to call with those done."""


@dataclass(frozen=True)
class Gate:
    caller: ApplicationCaller
    grader: Grader
    progress: Progress

    def run(self, cases: Sequence[Case], rules: Rules, *, repeat: int = 1, promote: bool = False) -> GateOutcome:
        self.grader.require_judges(cases)
        results = [Result(case) for case in cases]
        for result, attempt in self._attempt("Running", results * repeat):
            result.attempts.append(attempt)
        if rules.baseline:
            self._confirm_failures(guarding(results), rules.baseline)
        mended: list[Result] = []
        if promote:
            # One lucky pass would turn a known failure into a case that fails builds at random.
            mended = [result for result in results if result.case.known_failure and result.status() == "pass"]
            mended = self._rerun("Confirming passes", mended, lambda result: result.status() == "pass")
        return decide(results, rules, self.grader.criteria.versions(), promoted=[result.case.id for result in mended])

    def compare_answers(self, results: Sequence[Result], baseline: GateBaseline, model: Model) -> Preferences:
        pairs = []
        for result in results:
            saved, replay = baseline.cases.get(result.case.id), replay_of(result.case)
            if saved and saved.output is not None:
                asked = Turn.model_validate(
                    result.case.model_dump(include={"history", "input", "documents", "expected"})
                )
                turn = self.grader.scrubbed(replay, asked).model_copy(update={"output": result.attempts[0].output})
                pairs.append((turn, saved.output))
        return compare(model, pairs)

    def _confirm_failures(self, results: Sequence[Result], baseline: GateBaseline) -> None:
        def still_fails(result: Result) -> bool:
            return bool(baseline.newly_failing([result]))

        suspects = baseline.newly_failing(results)
        standing = self._rerun("Rerunning new failures", suspects, still_fails)
        # A case that passes half of the time fails four reruns once in 16. Where most suspects proved flaky,
        # the rest may well be that one.
        if len(standing) < len(suspects) / 2:
            self._rerun("Rerunning new failures", standing, still_fails)

    def _rerun(self, title: str, results: list[Result], is_in_doubt: Callable[[Result], bool]) -> list[Result]:
        """Returns those of which it still holds after every rerun."""
        for _ in range(RERUNS):
            for result, attempt in self._attempt(title, results):
                result.reruns.append(attempt)
            results = list(filter(is_in_doubt, results))
        return results

    def _attempt(self, title: str, results: Sequence[Result]) -> list[tuple[Result, Attempt]]:
        if not results:
            return []
        replays = [replay_of(result.case) for result in results]
        with self.progress(title, len(results)) as advance:
            replies = self.caller.replies([replay.case for replay in replays], lambda: advance(1))
            return list(zip(results, self.grader.grade(replays, replies), strict=True))
