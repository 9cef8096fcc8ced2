import socket
import threading
from contextlib import ExitStack, suppress

import grpc
import httpx
import pytest

from monitor.ingest.receiving import grpc_server
from monitor.processes import http_protocol, server
from monitor.web.access import admission
from tests.support.crashes import PROTOBUF
from tests.support.processes import eventually
from tests.support.traffic import otlp, root_span

BODY = otlp(root_span(1, "Hi?", "Hello"))
HEAD = b"POST /v1/traces HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 5000\r\n\r\n"
EXPORT = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"


@pytest.fixture
def address(watch, monkeypatch):
    monkeypatch.setattr(server, "STOP_SIGNALS", ())
    web = server._web_server(watch.monitor, False)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=web.run, args=[[listener]])
        thread.start()
        yield listener.getsockname()
        web.should_exit = True
        thread.join()


def drip_until_closed(connection):
    """Sends a byte now and then, and returns all that the server said before it closed the connection."""
    connection.settimeout(0.1)
    said = b""
    with suppress(ConnectionError):
        for _ in range(300):
            try:
                if not (more := connection.recv(4096)):
                    return said
                said += more
            except TimeoutError:
                connection.send(b"x")
        pytest.fail("the connection was never closed")
    return said


def test_slow_uploads_keep_no_other_sender_waiting(address):
    with ExitStack() as slow:
        for _ in range(2 * admission.SENDERS_AT_ONCE):
            slow.enter_context(socket.create_connection(address)).sendall(HEAD + b"x")
        response = httpx.post(f"http://127.0.0.1:{address[1]}/v1/traces", content=BODY, headers=PROTOBUF, timeout=60)
    assert response.status_code == 200


def test_an_upload_that_drips_is_ended_and_counted(address, watch, monkeypatch):
    monkeypatch.setattr(admission, "LONGEST_SILENCE_SECONDS", 0.5)
    with socket.create_connection(address) as connection:
        connection.sendall(HEAD)
        drip_until_closed(connection)
    assert watch.problems()["slow_requests"]["causes"][0]["sender"] == "a client at 127.0.0.1"


@pytest.mark.parametrize("first", [b"", b"GET /healthz HTTP/1.1\r\n\r\n"])
def test_a_connection_that_never_finishes_its_headers_is_closed(address, monkeypatch, first):
    monkeypatch.setattr(http_protocol, "HEADERS_WITHIN_SECONDS", 1)
    with socket.create_connection(address) as silent, socket.create_connection(address) as dripping:
        dripping.sendall(first + b"GET /healthz HTTP/1.1\r\nX-Slow: ")
        assert b"400" not in drip_until_closed(dripping)[:12]
        silent.settimeout(30)
        assert silent.recv(1) == b""


def test_stalled_grpc_calls_keep_no_other_sender_waiting_and_are_ended(watch, monkeypatch):
    monkeypatch.setattr(grpc_server, "LONGEST_UPLOAD_SECONDS", 2)
    done = threading.Event()

    def never():
        done.wait(60)
        yield from ()

    with (
        grpc_server.receiving(watch.monitor, "127.0.0.1", 0, lambda _: None) as port,
        grpc.insecure_channel(f"127.0.0.1:{port}") as channel,
    ):
        stalled = [channel.stream_unary(EXPORT).future(never()) for _ in range(2 * grpc_server.PLACES)]
        assert channel.unary_unary(EXPORT)(BODY, timeout=30) == b""
        eventually(lambda: all(call.done() for call in stalled), 30)
        done.set()
    assert watch.problems()["refused_requests"]["causes"][0]["sender"].endswith(" at 127.0.0.1")
