"""The process that receives traces and serves the dashboard."""

import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial

import uvicorn

from judges import Turn
from monitor.access.requirement import access_warnings, credentials_required
from monitor.alerts.self_monitoring import self_check
from monitor.core.clock import moment
from monitor.core.errors import InputError, UnavailableError
from monitor.ingest.receiving.multiprocess import second_core
from monitor.ingest.receiving.pressure import receiver_load
from monitor.pipeline import PIPELINE
from monitor.processes.grpc_and_kafka import consuming_kafka, receiving_grpc
from monitor.processes.http_protocol import HttpProtocolWithDeadlines
from monitor.processes.scheduler import Scheduler
from monitor.processes.watchdog import watchdog
from monitor.processes.worker import STOP_SIGNALS, prepare_process, save_counts, work
from monitor.processes.worker_processes import STOP_WITHIN_SECONDS, Role, WorkerProcesses, has_second_core
from monitor.runtime import generation
from monitor.runtime.context import Monitor
from monitor.signals.rules import SignalInput, rephrase_chance, unfinished_cause
from monitor.store import queues
from monitor.turns.assembly.costs import cost_usd
from monitor.turns.conventions.usage import Usage
from monitor.web.access.origins import is_loopback
from monitor.web.app import create_app


def serve(
    monitor: Monitor, host: str, port: int, on_ready: Callable[[str], None], *, demo: threading.Event | None = None
) -> None:
    """Run until SIGINT or SIGTERM, then finish what is in hand. `on_ready` gets the address.

    `demo` is given only by the demo, which sets it once its history has loaded.
    """
    if not (is_loopback(host) or credentials_required(monitor)):
        raise InputError(
            f"others can reach {host}, so it needs credentials: set TURNWATCH_PASSWORD and TURNWATCH_INGEST_TOKEN, "
            "or the 'access' section, or run `turnwatch users add NAME --role admin`"
        )
    for warning in access_warnings(monitor):
        print(f"turnwatch: {warning}", file=sys.stderr, flush=True)
    with ExitStack() as running:
        listener = running.enter_context(_bind(host, port))
        _load(monitor)
        # Before the fork, so that the children count as this server. If it fails, they join by themselves later.
        with suppress(UnavailableError):
            generation.report_alive(monitor, "serve")
        has_two_cores = has_second_core()
        jobs = partial(work, receivers_busy_until=receiver_load(monitor).busy_until)
        # Only one of them calls models, so that `concurrency` holds for the server.
        roles: list[Role] = [jobs, partial(jobs, only_local=True)] if has_two_cores else [jobs]
        sidecars = running.enter_context(closing(WorkerProcesses(monitor, roles, listeners=[listener])))
        if has_two_cores:
            running.enter_context(second_core(monitor, sidecars.close_inherited))
        server = _web_server(monitor, demo)
        keeper = threading.Thread(target=_keep_house, args=(monitor, sidecars))
        keeper.start()
        running.callback(keeper.join)
        # These also run here, so that word gets out when the children are the trouble.
        self_monitoring = Scheduler(monitor, [job for job in PIPELINE if job.name in (self_check.NAME, queues.NOTIFY)])
        self_monitoring.start()
        running.callback(self_monitoring.stop)
        running.enter_context(watchdog(monitor, "serve"))
        running.callback(monitor.stopping.set)
        running.enter_context(receiving_grpc(monitor, host))
        running.enter_context(consuming_kafka(monitor))
        listener.listen()
        on_ready(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        server.run([listener])


def _load(monitor: Monitor) -> None:
    """Do once, before the first request, what each process would otherwise do at its first turn."""
    monitor.scrubber.text("I am Ann Lee, ann@example.com, +44 20 7946 0958")
    cost_usd(Usage(1, 1), "gpt-4o", None, moment(monitor.now()))
    said = SignalInput(Turn(input="Where is my order?", output="Sorry, what order?"))
    rephrase_chance(said, said)
    unfinished_cause(said)
    prepare_process()


def _web_server(monitor: Monitor, demo: threading.Event | None) -> uvicorn.Server:
    app = create_app(monitor, demo=demo)
    settings = uvicorn.Config(
        app, http=HttpProtocolWithDeadlines, ws="none", log_config=None, access_log=False, proxy_headers=False
    )
    settings.timeout_graceful_shutdown = STOP_WITHIN_SECONDS
    server = uvicorn.Server(settings)
    # Uvicorn raises the signal again once it has drained, which would end the process before the jobs have.
    for number in STOP_SIGNALS:
        signal.signal(number, server.handle_exit)
    return server


def _keep_house(monitor: Monitor, sidecars: WorkerProcesses) -> None:
    while not monitor.stopping.wait(2):
        sidecars.keep_alive()
        save_counts(monitor)
    sidecars.ask_to_stop()
    save_counts(monitor)


def _bind(host: str, port: int) -> socket.socket:
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise InputError(
            f"cannot listen on {host}:{port} ({error.strerror}); choose another --host or --port"
        ) from None
    return listener
