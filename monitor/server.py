"""One process: receivers, jobs and dashboard."""

import logging
import signal
import socket
from collections.abc import Callable

import uvicorn

from monitor.context import Monitor
from monitor.errors import InputError
from monitor.scheduler import Scheduler
from monitor.web.access.origins import is_loopback
from monitor.web.app import create_app


def serve(monitor: Monitor, host: str, port: int, on_ready: Callable[[str], None], *, demo: bool = False) -> None:
    """Run until SIGINT or SIGTERM, then finish what is in hand. `on_ready` gets the address."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    if not (is_loopback(host) or monitor.config.access.is_required):
        raise InputError(
            f"others can reach {host}, so it needs credentials: set TURNWATCH_PASSWORD and TURNWATCH_INGEST_TOKEN, "
            "or the 'access' section"
        )
    monitor.scrubber.text("")
    settings = uvicorn.Config(
        create_app(monitor, demo=demo),
        log_config=None,
        access_log=False,
        proxy_headers=False,
        timeout_graceful_shutdown=20,
    )
    server, scheduler = uvicorn.Server(settings), Scheduler(monitor)
    # Uvicorn raises the signal again once it has drained, which would end the process before the jobs have.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    with _listen(host, port) as listener:
        scheduler.start()
        try:
            on_ready(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
            server.run([listener])
        finally:
            scheduler.stop()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(
            f"cannot listen on {host}:{port} ({error.strerror}); choose another --host or --port"
        ) from None
