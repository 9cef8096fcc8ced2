"""Sends verdicts to Langfuse and to an OTLP receiver. Each has its own queue, so one's outage spares the other."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from monitor.core.clock import HOUR, SECOND, moment
from monitor.evaluation.configured_judges import ConfiguredJudge
from monitor.runtime.context import Monitor
from monitor.store import Connection, counters, queues, state, turns, verdicts, work
from monitor.store.turns import TurnSummary

if TYPE_CHECKING:
    from exporters.evaluation import Evaluation


def enqueue_scores(
    monitor: Monitor, db: Connection, summaries: Iterable[TurnSummary], judges: Mapping[int, ConfiguredJudge]
) -> None:
    """Queue these turns' verdicts from these judges, given by series, for each configured receiver."""
    settings = monitor.config.verdicts
    receivers = ((queues.TO_LANGFUSE, settings.langfuse), (queues.TO_OTLP, settings.otlp))
    if wanted_queues := [queue for queue, is_on in receivers if is_on]:
        exported = [pk for pk, judge in judges.items() if settings.judges is None or judge.name in settings.judges]
        keys = [(summary.pk, series) for summary in summaries for series in exported]
        for queue in wanted_queues:
            work.add(db, queue, keys, monitor.now())


def to_langfuse(monitor: Monitor, leases: list[work.Lease]) -> None:
    """Send the leased verdicts to Langfuse as scores."""
    from exporters.langfuse_scores import send_scores

    def send(evaluations: Sequence["Evaluation"]) -> int:
        server = monitor.config.langfuse
        if not server or not monitor.config.verdicts.langfuse:
            return 0
        return send_scores(evaluations, server.base_url, server.public_key, server.secret_key.get_secret_value())

    _deliver(monitor, leases, "Langfuse", send)


def to_otlp(monitor: Monitor, leases: list[work.Lease]) -> None:
    """Send the leased verdicts to the OTLP receiver as events."""
    from exporters.otel_events import send_events

    def send(evaluations: Sequence["Evaluation"]) -> int:
        if not (receiver := monitor.config.verdicts.otlp):
            return 0
        headers = {name: value.get_secret_value() for name, value in receiver.headers.items()}
        return send_events(evaluations, receiver.endpoint, headers)

    _deliver(monitor, leases, "the OTLP receiver", send)


def _deliver(
    monitor: Monitor, leases: list[work.Lease], to: str, send: Callable[[Sequence["Evaluation"]], int]
) -> None:
    from exporters.http import HttpError

    pause = f"{leases[0].stage}.paused_until"
    with monitor.store.read() as db:
        until = state.get(db, pause) or 0
        evaluations = None if until > monitor.now() else _evaluations(db, leases)
    if evaluations is None:
        with monitor.store.write_side_by_side() as db:
            work.retry(db, leases, until)
        return
    try:
        refused = send(evaluations)
    except HttpError as error:
        refused = len(evaluations)
        if not error.is_content_refused:
            with monitor.store.write_side_by_side() as db:
                now = monitor.now()
                until = max(work.next_try(leases[0], now), now + int(min((error.retry_after or 0) * SECOND, HOUR)))
                state.put(db, pause, until)
                work.retry(db, leases, until)
                counters.add_problem(db, "unsent_verdicts", f"{error}; verdicts wait for it", now)
            return
    with monitor.store.write_side_by_side() as db:
        work.finish(db, leases)
        counters.add_problem(db, "refused_verdicts", f"{to} refused them as invalid", monitor.now(), refused)


def _evaluations(db: Connection, leases: Sequence[work.Lease]) -> list["Evaluation"]:
    from exporters.evaluation import Evaluation

    wanted = {lease.key for lease in leases}
    loaded, known = turns.load(db, {pk for pk, _ in wanted}), verdicts.all_series(db)
    return [
        Evaluation(
            judge=known[verdict.series].judge,
            version=known[verdict.series].version,
            verdict=verdict.verdict,
            probability=verdict.probability_on(loaded[pk].head) if known[verdict.series].sampled else 1.0,
            turn_id=loaded[pk].head.id,
            time=moment(loaded[pk].head.time),
            project=loaded[pk].head.project,
            environment=loaded[pk].turn.environment,
            is_pulled=loaded[pk].turn.source_url is not None,
        )
        for pk, given in verdicts.of_turns(db, loaded).items()
        for verdict in given
        if (pk, verdict.series) in wanted and verdict.status != "pending"
    ]
