"""One run of the gate: replay, rerun what is in doubt, and decide."""

from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from exporters.case import Case
from exporters.synthetic_pii import Fixtures, Replay, replay_of
from judges import Model
from monitor.golden.gate import promotion
from monitor.golden.gate.baseline import GateBaseline
from monitor.golden.gate.decision import GateOutcome, Rules, decide, fallen_rates
from monitor.golden.gate.faults import unchecked_fault
from monitor.golden.gate.pairwise import Preferences, compare
from monitor.golden.gate.replies import ApplicationCaller
from monitor.golden.gate.results import Attempt, Result, results_of_guards
from monitor.golden.grading.grader import Grader
from monitor.golden.grading.reply import reply_with

RERUNS = 4
# A case that passes half of the time fails four reruns once in 16, and one case can sink a small tag. With these as
# well, even a case that passes one time in five is taken for broken only once in 87.
EXTRA_RERUNS = 16
FEW_FAILURES = 3

Progress = Callable[[str, int], AbstractContextManager[Callable[[int], object]]]
"""Takes a title and a number of steps, and gives the function to call with those done."""


@dataclass(frozen=True)
class Gate:
    """Replays cases against an application, and grades the replies."""

    caller: ApplicationCaller
    grader: Grader
    progress: Progress
    fixtures: Fixtures = field(default_factory=dict)
    extra_judges: Sequence[str] = ()
    """Judges that every case must pass, beside its own."""
    keeps_answers: bool = False
    """Keep each answer, scrubbed, in the results. Scrubbing takes time, so it is done only if they will be used."""

    def run(
        self,
        cases: Sequence[Case],
        rules: Rules,
        *,
        repeat: int = 1,
        promote: bool = False,
        named: Collection[str] = (),
    ) -> GateOutcome:
        """Run each case `repeat` times, and decide whether the gate is met.

        With `promote`, the outcome lists the known failures to promote. Those in `named` need only keep passing.
        """
        results = [Result(self._with_extra_judges(case)) for case in cases]
        self.grader.require_judges([result.case for result in results])
        for result, attempt in self._attempt("Running", results * repeat):
            result.attempts.append(attempt)
        if rules.baseline:
            self._confirm_failures(results_of_guards(results), rules.baseline, rules)
        promoted, held_back = self._promotions(cases, results, named) if promote else ([], {})
        return decide(results, rules, self.grader.criteria.versions(), promoted, held_back)

    def compare_answers(self, results: Sequence[Result], baseline: GateBaseline, model: Model) -> Preferences:
        """Ask a model whether each answer is better than the baseline's."""
        pairs = []
        for result in results:
            saved, replay = baseline.cases.get(result.case.id), Replay(result.case)
            if saved and saved.output is not None:
                asked = self.grader.scrubbed_turn(replay, reply_with(replay, {}).turn)
                pairs.append((asked.model_copy(update={"output": result.attempts[0].output}), saved.output))
        return compare(model, pairs)

    def _with_extra_judges(self, case: Case) -> Case:
        return case.model_copy(update={"criteria": tuple(dict.fromkeys([*case.criteria, *self.extra_judges]))})

    def _promotions(
        self, cases: Sequence[Case], results: Sequence[Result], named: Collection[str]
    ) -> tuple[list[str], dict[str, str]]:
        passing = [result for result in results if result.case.known_failure and result.status() == "pass"]
        # One lucky pass would turn a known failure into a case that fails builds at random.
        passing = self._rerun("Confirming passes", passing, lambda result: result.status() == "pass")
        as_written = {case.id: case for case in cases}
        unnamed = [(replay_of(as_written[r.case.id], self.fixtures), r) for r in passing if r.case.id not in named]
        held_back = promotion.reasons_not_to_promote(self.grader, unnamed, results)
        return [result.case.id for result in passing if result.case.id not in held_back], held_back

    def _confirm_failures(self, guards: Sequence[Result], baseline: GateBaseline, rules: Rules) -> None:
        def still_fails(result: Result) -> bool:
            return bool(baseline.newly_failing([result]))

        # An application may leave out a call only now and then, which makes a case flaky and is no regression.
        unchecked = [result for result in guards if result.is_unchecked_failure]
        self._rerun("Rerunning unchecked cases", unchecked, lambda result: result.is_unchecked_failure)
        suspects = baseline.newly_failing(guards)
        standing = self._rerun("Rerunning new failures", suspects, still_fails)
        # If many failures remain and few proved flaky, the regression is real. More calls would only cost money.
        may_be_flaky = len(standing) <= FEW_FAILURES or len(standing) < len(suspects) / 2
        if may_be_flaky and fallen_rates(baseline.changes(guards), rules):
            self._rerun("Rerunning new failures", standing, still_fails, EXTRA_RERUNS)

    def _rerun(
        self, title: str, results: list[Result], holds: Callable[[Result], bool], times: int = RERUNS
    ) -> list[Result]:
        """Rerun each result for as long as `holds` is true of it, and return those of which it stayed true."""
        for _ in range(times):
            for result, attempt in self._attempt(title, results):
                result.reruns.append(attempt)
            results = list(filter(holds, results))
        return results

    def _attempt(self, title: str, results: Sequence[Result]) -> list[tuple[Result, Attempt]]:
        if not results:
            return []
        replays = [replay_of(result.case, self.fixtures) for result in results]
        with self.progress(title, len(results)) as advance:
            replies = self.caller.replies(replays, lambda: advance(1))
            graded = self.grader.grade(replays, replies)
        attempts = []
        for replay, reply, verdicts in zip(replays, replies, graded, strict=True):
            output = self.grader.scrubbed_text(replay, reply.turn.output or "") if self.keeps_answers else None
            attempts.append(Attempt.of(reply, verdicts, output, unchecked_fault(self.grader, replay, reply, verdicts)))
        return list(zip(results, attempts, strict=True))
