"""OTLP over gRPC."""

import logging
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any
from urllib.parse import unquote

import grpc
from google.protobuf.message import Message
from google.rpc.error_details_pb2 import RetryInfo
from google.rpc.status_pb2 import Status

from monitor.core.errors import InputError, TooLargeError, UnavailableError
from monitor.ingest.decoding.otlp import MAX_BODY_BYTES
from monitor.ingest.receiving import export
from monitor.ingest.receiving.multiprocess import on_a_free_core
from monitor.ingest.refusals import note_refusal
from monitor.ingest.senders import describe_sender, sent_by
from monitor.runtime.context import Monitor

log = logging.getLogger(__name__)

SERVICES = {
    "trace.v1.TraceService": export.export_traces,
    "logs.v1.LogsService": export.export_logs,
    "metrics.v1.MetricsService": export.export_metrics,
}
# A thread receives its call's message before it waits for a place, so a stalled upload holds no place.
THREADS, PLACES = 32, 4
LONGEST_WAIT_SECONDS = 3
LONGEST_UPLOAD_SECONDS = 30
STOP_WITHIN_SECONDS = 10
OPTIONS = [
    ("grpc.max_receive_message_length", MAX_BODY_BYTES),
    ("grpc.so_reuseport", 0),
    ("grpc.server_handshake_timeout_ms", 10_000),
    ("grpc.max_connection_idle_ms", 300_000),
]
Authorize = Callable[[str | None], str | None]


@contextmanager
def receiving(monitor: Monitor, host: str, port: int, authorize: Authorize) -> Iterator[int]:
    """Serve OTLP over gRPC while the code inside runs, and give it the bound port.

    `authorize` maps an Authorization header to a project, or raises PermissionError.
    """
    with ThreadPoolExecutor(THREADS, "grpc") as threads:
        server = grpc.server(threads, options=OPTIONS)
        for name, store in SERVICES.items():
            # On the wire, a stream of one message is a unary call. Taken as a stream, its arrival can be timed.
            methods = {"Export": grpc.stream_unary_rpc_method_handler(partial(_handle, monitor, authorize, store))}
            service = grpc.method_handlers_generic_handler(f"opentelemetry.proto.collector.{name}", methods)
            server.add_generic_rpc_handlers([service])
        try:
            bound = server.add_insecure_port(f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
        except RuntimeError:
            raise InputError(f"cannot listen on {host}:{port}; choose another ingest.grpc_port") from None
        server.start()
        try:
            yield bound
        finally:
            server.stop(STOP_WITHIN_SECONDS).wait()


def _places(_monitor: Monitor) -> threading.Semaphore:
    return threading.Semaphore(PLACES)


def _handle(monitor: Monitor, authorize: Authorize, store: Callable[..., Message], stream: Any, call: Any) -> Any:
    address = unquote(call.peer()).partition(":")[2].rpartition(":")[0].strip("[]")  # ipv4:10.0.3.7:50412
    with sent_by(describe_sender(address, dict(call.invocation_metadata()).get("user-agent"))):
        return _export(monitor, authorize, store, stream, call)


def _receive(stream: Iterator[bytes], call: Any) -> bytes:
    deadline = threading.Timer(LONGEST_UPLOAD_SECONDS, call.cancel)
    deadline.start()
    try:
        return next(stream)
    except (grpc.RpcError, StopIteration):
        raise InputError(f"no whole message of {MAX_BODY_BYTES >> 20} MiB at most arrived in time") from None
    finally:
        deadline.cancel()


def _export(monitor: Monitor, authorize: Authorize, store: Callable[..., Message], stream: Any, call: Any) -> Any:
    places = monitor.once(_places)
    try:
        project = authorize(dict(call.invocation_metadata()).get("authorization"))
        body = _receive(stream, call)
        if not places.acquire(timeout=LONGEST_WAIT_SECONDS):
            raise UnavailableError("more is being sent than this process can store; add processes on PostgreSQL")
        try:
            return on_a_free_core(monitor, store, body, project, False).SerializeToString()
        finally:
            places.release()
    except PermissionError as error:
        code, problem, message = grpc.StatusCode.UNAUTHENTICATED, "unauthorised_requests", str(error)
    except InputError as error:
        too_large = isinstance(error, TooLargeError)
        code = grpc.StatusCode.RESOURCE_EXHAUSTED if too_large else grpc.StatusCode.INVALID_ARGUMENT
        problem, message = "refused_requests", str(error)
    except UnavailableError as error:
        code, problem, message = grpc.StatusCode.UNAVAILABLE, "deferred_requests", str(error)
        call.set_trailing_metadata(_retry_soon(message))
    except Exception as error:
        # Left to gRPC, the exception's message would be logged, and it may quote a conversation.
        code, problem, message = grpc.StatusCode.INTERNAL, "failed_requests", f"failed with {type(error).__name__}"
        log.error("a gRPC export %s\n%s", message, "".join(traceback.format_tb(error.__traceback__)))
    note_refusal(monitor, problem, message)
    return call.abort(code, message)


def _retry_soon(message: str) -> list[tuple[str, bytes]]:
    retry = RetryInfo(retry_delay={"seconds": 1})
    status = Status(code=grpc.StatusCode.UNAVAILABLE.value[0], message=message)
    status.details.add().Pack(retry)
    # The specification's place for it, and the one where Python's exporter looks.
    return [
        ("grpc-status-details-bin", status.SerializeToString()),
        ("google.rpc.retryinfo-bin", retry.SerializeToString()),
    ]
