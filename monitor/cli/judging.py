"""Runs the two modes of `turnwatch judge`: a trial on recent turns, and a backfill."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from judges import Verdict
from monitor import pipeline
from monitor.cli.output import print_json, print_table, remark
from monitor.core.clock import FOREVER
from monitor.core.errors import InputError, UnavailableError
from monitor.core.projects import ALL_PROJECTS
from monitor.evaluation import batch_backfill, preview
from monitor.evaluation.backfill import Backfill
from monitor.evaluation.configured_judges import configured_judge_named
from monitor.evaluation.on_demand import judge_now
from monitor.evaluation.registry import scrub_with
from monitor.evaluation.sampling import budget
from monitor.evaluation.saved_judges import configure_saved_judges, with_saved_judges
from monitor.runtime import runner
from monitor.runtime.context import Monitor
from monitor.store import counters, judge_batches, queues, sampling, work
from monitor.store.queues import QUIET_SESSIONS
from monitor.store.spending import Spend
from monitor.store.turn_lists import TurnFilter

EXCERPT = 50


def try_out(monitor: Monitor, name: str, wanted: TurnFilter, limit: int, *, as_json: bool) -> None:
    """Print a judge's verdicts on recent turns, storing none."""
    with monitor.store.read() as db:
        saved, _ = configure_saved_judges(db, monitor.config, scrub_with(monitor))
        running = next((configured for configured in saved if configured.name == name), None)
        configured = running or configured_judge_named(
            name, with_saved_judges(db, monitor.config, ALL_PROJECTS), scrub_with(monitor)
        )
        found, has_changed = preview.recent_turns(db, configured, wanted, limit), preview.has_changed(db, configured)
        cost = budget.cost_per_turn(db, configured, found, monitor.now()) * len(found) if configured.model else None
    if not found:
        remark(
            "No recent turn matches the judge's filter."
            if configured.when
            else "No turns. After an import, run `turnwatch run-once`."
        )
        return
    if cost:
        remark(f"Trying {name} on {len(found)} turns: {_priced(cost)}.")
    with _bar(name, len(found)) as advance:
        given = judge_now(monitor, configured, found, lambda: advance(1))
    pairs = list(zip(found, given, strict=True))
    if as_json:
        print_json({"turn_id": t.id, "judge": name, "version": configured.version, **asdict(v)} for t, v in pairs)
    else:
        rows = ([t.id, _excerpt(t.input), _excerpt(t.output), _outcome(v), v.reason] for t, v in pairs)
        print_table(["turn", "input", "output", "verdict", "reason"], rows)
    counts = Counter(verdict.status for verdict in given)
    remark(", ".join(f"{count} {status}" for status, count in counts.most_common()) + ". No verdict was stored.")
    if has_changed:
        remark(f"{name} has had other versions. `turnwatch judge {name} --baseline` gives this one a baseline.")
    if counts["error"] and not counts["pass"] + counts["fail"]:
        raise typer.Exit(1)


def run_backfill(
    monitor: Monitor, name: str, wanted: TurnFilter, rate: float | None, *, batch: bool, yes: bool, as_json: bool
) -> None:
    """Show what a backfill would cost, ask, and run it. With `batch`, it returns once the calls are submitted."""
    backfill, started = Backfill(monitor, name, wanted, rate, batch=batch), monitor.now()
    survey = backfill.survey()
    own, others = survey.verdicts[backfill.series], survey.verdicts.total() - survey.verdicts[backfill.series]
    also = f", and {others:,} from the judges that share its sample" if others else ""
    cost = "" if backfill.is_check else f": {_priced(survey.spend)}"
    remark(f"{survey.turns:,} turns in the period. {own:,} need a verdict from {name}{also}{cost}.")
    if survey.held_back:
        remark(f"{survey.held_back:,} turns keep their lower rate, which a judge that is now gone was weighted by.")
    if (days := budget.share_of(survey.spend, monitor.config.sampling)) > 1:
        remark(f"That is {days:.1f} days of the budget. What today's does not cover waits as pending.")
    if survey.spend.calls and not yes:
        if not sys.stdin.isatty():
            raise InputError("add --yes to spend this")
        typer.confirm("Go on?", abort=True, err=True)

    with _bar(name if backfill.is_check else "drawing", survey.turns) as advance:
        backfill.start(advance)
    if not backfill.is_check:
        _work_through_calls(monitor)
    pipeline.run_once(monitor)
    with monitor.store.read() as db:
        pending, now = sampling.count_pending(db, backfill.series), monitor.now()
        failing = work.count_due(db, queues.JUDGE, now) and counters.read(db).get("problem.failed_model_calls")
        in_batches = judge_batches.count_turns(db).get(backfill.series, 0)
        is_submitted = any(own.series == backfill.series for own in judge_batches.submitted(db))
        refusal = counters.read(db).get(counters.PROBLEM + batch_backfill.PROBLEM)
        if in_batches and not is_submitted and refusal and refusal.last_time >= started:
            failing = refusal
    if as_json:
        estimate = {"estimated_calls": round(survey.spend.calls), "estimated_usd": round(survey.spend.cost_usd, 6)}
        print_json(
            [
                {
                    "judge": name,
                    "turns": survey.turns,
                    "drawn": own,
                    "pending": pending,
                    "in_batches": in_batches,
                    **estimate,
                }
            ]
        )
    if pending and failing:
        raise UnavailableError(f"{failing.last_detail}; {pending:,} verdicts stay pending until the jobs next run")
    if in_batches and is_submitted:
        remark(f"{in_batches:,} verdicts come in batches, within a day. `serve`, `worker` or `run-once` collects them.")
        return
    remark(f"{pending:,} verdicts wait for a later day's budget." if pending else "Done. See `turnwatch report`.")


def _work_through_calls(monitor: Monitor) -> None:
    """Make the queued model calls, with a progress bar.

    A running server takes its share of the calls, so progress is read from the queue.
    """
    sessions, calls = (next(s for s in pipeline.STAGES if s.name == name) for name in (QUIET_SESSIONS, queues.JUDGE))
    while runner.step(monitor, sessions):
        pass
    with monitor.store.read() as db:
        left = work.count_due(db, queues.JUDGE, FOREVER)
    with _bar("judging", left) as advance:
        released_at = None
        while True:
            worked = runner.step(monitor, calls)
            with monitor.store.read() as db:
                before, left = left, work.count_due(db, queues.JUDGE, FOREVER)
                is_running = work.any_running(db, [queues.JUDGE], monitor.now())
            advance(before - left)
            if worked:
                continue
            if is_running:
                time.sleep(0.5)
            elif left in (0, released_at):
                return
            else:
                # A server that does not know the judge yet puts its calls aside.
                released_at = left
                with monitor.store.write() as db:
                    sampling.release(db, queues.JUDGE)


@contextmanager
def _bar(title: str, total: int) -> Iterator[Callable[[int], None]]:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task(title, total=total)
        yield lambda done: bar.advance(task, done)


def _priced(spend: Spend) -> str:
    price = f"about ${spend.cost_usd:,.{2 if spend.cost_usd >= 0.1 else 4}f}"
    if spend.unpriced_calls:
        price = f"{price}, plus those at no known price" if spend.cost_usd else "at no known price"
    return f"up to {spend.calls:,.0f} model calls, {price}"


def _outcome(verdict: Verdict) -> str:
    return verdict.status if verdict.value is None else f"{verdict.status} ({verdict.value})"


def _excerpt(text: str | None) -> str:
    line = " ".join((text or "").split())
    return line if len(line) <= EXCERPT else line[: EXCERPT - 1] + "…"
