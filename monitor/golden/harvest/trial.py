"""Tries harvested cases on the answers that failed in production. One that lets its bad answer pass is no test."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

from exporters.case import Case
from exporters.synthetic_pii import Replay
from judges import Turn, Verdict
from monitor.core.projects import ALL_PROJECTS
from monitor.evaluation.configured_judges import ConfiguredJudge
from monitor.evaluation.on_demand import judge_now
from monitor.evaluation.saved_judges import with_saved_judges
from monitor.golden.grading.grader import Grader, Verdicts
from monitor.golden.grading.reply import recorded_reply
from monitor.runtime.context import Monitor

TrialResult = Literal["fails", "passes", "unchecked", "not judged"]
BY_STATUS: dict[str, TrialResult] = {"fail": "fails", "error": "not judged", "pass": "passes"}


def try_on_recorded_answers(monitor: Monitor, cases: Sequence[Case]) -> list[Case]:
    """Return the cases, with `metadata.recorded_answer` set on each that holds a bad answer.

    A model is asked only about cases that no code check fails, and within the budget.
    """
    results: dict[str, TrialResult] = {}
    with monitor.store.read() as db:
        config = with_saved_judges(db, monitor.config, ALL_PROJECTS)
    for asks_models in (False, True):
        grader = Grader(config, monitor.scrubber.value, partial(_run, monitor, asks_models))
        replays = (Replay(case) for case in cases if results.get(case.id) != "fails")
        tried = [(replay, reply) for replay in replays if (reply := recorded_reply(replay))]
        graded = grader.grade([replay for replay, _ in tried], [reply for _, reply in tried])
        results |= {replay.case.id: _result(verdicts) for (replay, _), verdicts in zip(tried, graded, strict=True)}
    return [
        case.model_copy(update={"metadata": case.metadata | {"recorded_answer": results[case.id]}})
        if case.id in results
        else case
        for case in cases
    ]


def trial_result(case: Case) -> TrialResult | None:
    """Return the result of grading the case's recorded answer, or None if it was not tried."""
    return case.metadata.get("recorded_answer")


def _result(verdicts: Verdicts) -> TrialResult:
    statuses = {verdict.status for verdict in verdicts.values()}
    return next((result for status, result in BY_STATUS.items() if status in statuses), "unchecked")


def _run(monitor: Monitor, asks_models: bool, tasks: list[tuple[ConfiguredJudge, Turn]]) -> list[Verdict]:
    verdicts = [Verdict.skipped("not asked")] * len(tasks)
    for name, configured in {configured.name: configured for configured, _ in tasks}.items():
        if asks_models or not configured.model:
            places = [place for place, task in enumerate(tasks) if task[0].name == name]
            for place, verdict in zip(
                places, judge_now(monitor, configured, [tasks[p][1] for p in places]), strict=True
            ):
                verdicts[place] = verdict
    return verdicts
