"""Builds the status report: what came in, what is waiting, and what went wrong."""

from collections.abc import Iterator, Sequence
from typing import Any

from monitor.alerts.self_monitoring.job_health import read_job_health
from monitor.core.clock import MINUTE, SECOND, iso
from monitor.core.projects import ALL_PROJECTS, Projects
from monitor.diagnostics.set_aside import example_traces
from monitor.evaluation.sampling.budget import budget_today
from monitor.ingest.kafka.progress import kafka_status
from monitor.ingest.langfuse_pull.job import pull_status
from monitor.ingest.refusals import save_refusals, unsaved_refusals
from monitor.pipeline import PIPELINE, STAGES
from monitor.runtime import generation
from monitor.runtime.context import Monitor
from monitor.store import Connection, counters, generations, status_queries, work
from monitor.store.counters import PROBLEM, REMOVED, Counter, ProblemCause

ONGOING_FOR = 10 * MINUTE
"""A problem that was last counted within this time is taken to be still happening."""
STORE_TEST_MAX_AGE_SECONDS = 5
CONDITIONS = (
    "store_unavailable",
    "stuck_jobs",
    "jobs_behind",
    "work_set_aside",
    "outdated_processes",
    "duplicate_keys",
)
"""The problems that are states, not events. Unlike the others, their counts can fall."""

Record = dict[str, Any]


def status(monitor: Monitor, projects: Projects, *, test_store: bool = True) -> Record:
    """Return the status, as `/api/v1/status` gives it. `test_store` also tries a write, and may scan SQLite's file.

    Counters, problems and jobs are shared by all projects, so a reader of only some gets only their number of turns.
    """
    if projects != ALL_PROJECTS:
        return _status_of_some_projects(monitor, projects)
    fault = monitor.store_health.fault(max_age=STORE_TEST_MAX_AGE_SECONDS) if test_store else None
    if not fault:
        save_refusals(monitor)
    now = monitor.now()
    with monitor.store.read() as db:
        counted, causes = counters.read(db), counters.read_causes(db)
        waiting = {stage.name: work.count_due(db, stage.name, now + stage.gathers_for) for stage in STAGES}
        budget = budget_today(db, monitor.config.sampling, now) if monitor.config.models else None
        jobs, configuration = _jobs(monitor, db), _configuration(monitor, db)
    # While the store takes no writes, this process's refusals are all that there is to show of them.
    for name, cause in unsaved_refusals(monitor):
        stored = counted.get(PROBLEM + name)
        counted[PROBLEM + name] = Counter(cause.total + (stored.total if stored else 0), cause.last_time, cause.detail)
        causes[name] = [cause, *causes.get(name, ())][: counters.CAUSES_KEPT]
    totals = {name: counter.total for name, counter in counted.items() if not name.startswith((PROBLEM, REMOVED))}
    problems = [_problem(name, n, now, detail, [], now) for name, n, detail in _conditions(fault, jobs, configuration)]
    if duplicates := monitor.config.duplicate_keys:
        problems.append(_problem("duplicate_keys", len(duplicates), now, " ".join(duplicates), [], now))
    for full_name, counter in counted.items():
        if (name := full_name.removeprefix(PROBLEM)) != full_name:
            problems.append(
                _problem(name, counter.total, counter.last_time, counter.last_detail, causes.get(name, []), now)
            )
    return {
        "spans": totals.pop("spans", 0),
        "turns": totals.pop("turns", 0),
        "backlog": sum(waiting.values()),
        "backlog_by_stage": waiting,
        "counts": totals,
        "problems": problems,
        "budget": budget,
        "kafka": kafka_status(monitor),
        "langfuse": pull_status(monitor),
        "store": {"fault": fault},
        "jobs": jobs,
        "configuration": configuration,
    }


def _status_of_some_projects(monitor: Monitor, projects: Projects) -> Record:
    with monitor.store.read() as db:
        turns = status_queries.count_turns(db, projects)
    withheld = dict.fromkeys(("spans", "backlog", "budget", "kafka", "langfuse", "store", "configuration"))
    return withheld | {"turns": turns, "backlog_by_stage": {}, "counts": {}, "problems": [], "jobs": []}


def _problem(
    name: str, count: int, last_time: int, detail: str | None, causes: Sequence[ProblemCause], now: int
) -> Record:
    return {
        "name": name,
        "count": count,
        "last_time": iso(last_time),
        "detail": detail,
        "ongoing": now - last_time < ONGOING_FOR,
        "causes": [
            {"detail": cause.detail, "sender": cause.sender, "count": cause.total, "last_time": iso(cause.last_time)}
            for cause in causes
        ],
    }


def _jobs(monitor: Monitor, db: Connection) -> list[Record]:
    return [
        {
            "name": job.name,
            "state": job.state,
            "detail": job.trouble,
            "lag_seconds": job.lag // SECOND,
            "set_aside": job.set_aside,
            "set_aside_traces": example_traces(db, job.name) if job.set_aside else [],
        }
        for job in read_job_health(monitor, db, PIPELINE)
    ]


def _configuration(monitor: Monitor, db: Connection) -> Record | None:
    """Return the generation in force, and the live processes with the sections in which each differs from it."""
    if not (current := generations.current(db)):
        return None
    processes = [
        {
            "role": process.role,
            "host": process.host,
            "started_at": iso(process.started_at),
            "differs_in": sorted({name for name, _ in process.sections.items() ^ current.sections.items()}),
        }
        for process in generation.live_processes(db, monitor.now())
    ]
    return {"generation": current.number, "since": iso(current.since), "processes": processes}


def _conditions(
    fault: str | None, jobs: Sequence[Record], configuration: Record | None
) -> Iterator[tuple[str, int, str]]:
    """Yield the name, count and detail of the problems that are states, not events. They go once they are mended."""
    if fault:
        yield "store_unavailable", 1, fault
    for state, name in (("stuck", "stuck_jobs"), ("behind", "jobs_behind")):
        if troubles := [job["detail"] for job in jobs if job["state"] == state]:
            yield name, len(troubles), ". ".join(troubles)
    if set_aside := {job["name"]: job["set_aside"] for job in jobs if job["set_aside"]}:
        detail = f"it kept failing in {', '.join(set_aside)}; the log has the place, and `turnwatch retry` tries again"
        yield "work_set_aside", sum(set_aside.values()), detail
    if outdated := [process for process in (configuration or {}).get("processes", ()) if process["differs_in"]]:
        sections = ", ".join(sorted({name for process in outdated for name in process["differs_in"]}))
        detail = (
            f"processes disagree on the configuration ({sections}); give all the same one, and restart the outdated"
        )
        yield "outdated_processes", len(outdated), detail
