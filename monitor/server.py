"""The process that receives traces and serves the dashboard."""

import signal
import socket
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing

import uvicorn

from monitor.context import Monitor
from monitor.errors import InputError
from monitor.ingest.problems import save_refusals
from monitor.processes.receivers import consuming_kafka, receiving_grpc
from monitor.processes.worker import STOP_SIGNALS, STOP_WITHIN_SECONDS, Sidecar, prepare_process
from monitor.web.access.origins import is_loopback


def serve(monitor: Monitor, host: str, port: int, on_ready: Callable[[str], None], *, demo: bool = False) -> None:
    """Run until SIGINT or SIGTERM, then finish what is in hand. `on_ready` gets the address."""
    if not (is_loopback(host) or monitor.config.access.is_required):
        raise InputError(
            f"others can reach {host}, so it needs credentials: set TURNWATCH_PASSWORD and TURNWATCH_INGEST_TOKEN, "
            "or the 'access' section"
        )
    with ExitStack() as running:
        listener = running.enter_context(_bind(host, port))
        sidecar = running.enter_context(closing(Sidecar(monitor.config)))
        server = _web_server(monitor, demo)
        prepare_process()
        keeper = threading.Thread(target=_keep_house, args=(monitor, sidecar))
        keeper.start()
        running.callback(keeper.join)
        running.callback(monitor.stopping.set)
        running.enter_context(receiving_grpc(monitor, host))
        running.enter_context(consuming_kafka(monitor))
        listener.listen()
        on_ready(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        server.run([listener])


def _web_server(monitor: Monitor, demo: bool) -> uvicorn.Server:
    from monitor.web.app import create_app  # Late, so that it loads while the sidecar starts.

    monitor.scrubber.text("")
    app = create_app(monitor, demo=demo)
    settings = uvicorn.Config(app, ws="none", log_config=None, access_log=False, proxy_headers=False)
    settings.timeout_graceful_shutdown = STOP_WITHIN_SECONDS
    server = uvicorn.Server(settings)
    # Uvicorn raises the signal again once it has drained, which would end the process before the jobs have.
    for number in STOP_SIGNALS:
        signal.signal(number, server.handle_exit)
    return server


def _keep_house(monitor: Monitor, sidecar: Sidecar) -> None:
    while not monitor.stopping.wait(2):
        sidecar.keep_alive()
        save_refusals(monitor)
    save_refusals(monitor)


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
