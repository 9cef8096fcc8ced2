"""Bounds the memory and time that request bodies can take.

A body is received whole before its request waits for one of the few places in which requests are processed. So a slow
upload holds only the bytes that it has sent, and never a place.
"""

import time
from collections import deque

import anyio
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from monitor.ingest.decoding.otlp import MAX_BODY_BYTES
from monitor.ingest.refusals import note_refusal
from monitor.ingest.senders import describe_sender, sent_by
from monitor.runtime.context import Monitor
from monitor.web.access.refusal import refusal
from monitor.web.bodies import TOO_LARGE

SENDERS_AT_ONCE = 4
# Clients give up after 5 to 10 seconds, retries included.
LONGEST_WAIT_SECONDS = 3
LONGEST_SILENCE_SECONDS = 10
# An upload gets the longest silence, plus the time that its bytes take at the slowest rate, up to the longest upload.
SLOWEST_BYTES_PER_SECOND = 8 * 2**10
LONGEST_UPLOAD_SECONDS = 120
MAX_READER_BODY_BYTES = 16 * 2**20
MAX_HELD_BYTES = SENDERS_AT_ONCE * MAX_BODY_BYTES
OVERLOADED = "more is being sent than this process can store; add processes on PostgreSQL"
PROBLEMS = {408: "slow_requests", 413: "refused_requests", 503: "overloaded_requests"}


class _NotAdmittedError(Exception):
    def __init__(self, status: int, reason: str) -> None:
        self.status, self.reason = status, reason


class SenderIdentification:
    """ASGI middleware that attributes each request's problems to its sender. It goes outside the guard."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        sender = None
        if scope["type"] == "http" and scope["method"] not in ("GET", "HEAD"):
            sender = describe_sender((scope.get("client") or [None])[0], Headers(scope=scope).get("user-agent"))
        with sent_by(sender):
            await self._app(scope, receive, send)


class Admission:
    """ASGI middleware that receives bodies within limits, and lets only a few senders be processed at once."""

    def __init__(self, app: ASGIApp, monitor: Monitor) -> None:
        self._app, self._monitor = app, monitor
        self._places = anyio.Semaphore(SENDERS_AT_ONCE)
        self._held_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] in ("GET", "HEAD"):
            await self._app(scope, receive, send)
            return
        is_ingest, upload = scope["state"]["is_ingest"], _Upload(receive)
        try:
            await self._receive_whole(upload, is_ingest)
            await (self._process_in_turn if is_ingest else self._app)(scope, upload.replay, send)
            return
        except _NotAdmittedError as error:
            status, reason = error.status, error.reason
        finally:
            self._held_bytes -= upload.size
            upload.chunks.clear()
        if is_ingest:
            note_refusal(self._monitor, PROBLEMS[status], reason)
        response = refusal(Request(scope), status, reason)
        if status == 408 or not await upload.discard_rest():
            response.headers["connection"] = "close"
        await response(scope, receive, send)

    async def _receive_whole(self, upload: "_Upload", is_ingest: bool) -> None:
        while not upload.has_ended:
            size = await upload.receive_more()
            self._held_bytes += size
            if is_ingest and upload.size > MAX_BODY_BYTES:
                raise _NotAdmittedError(413, TOO_LARGE)
            if not is_ingest and upload.size > MAX_READER_BODY_BYTES:
                raise _NotAdmittedError(413, f"a body may be {MAX_READER_BODY_BYTES >> 20} MiB at most")
            # Small requests are still taken, so that a few huge uploads cannot shut out everybody else.
            if self._held_bytes - (MAX_BODY_BYTES if upload.size < 2**20 else 0) > MAX_HELD_BYTES:
                raise _NotAdmittedError(503, OVERLOADED)

    async def _process_in_turn(self, scope: Scope, receive: Receive, send: Send) -> None:
        with anyio.move_on_after(LONGEST_WAIT_SECONDS) as waiting:
            await self._places.acquire()
        if waiting.cancelled_caught:
            raise _NotAdmittedError(503, OVERLOADED)
        try:
            await self._app(scope, receive, send)
        except Exception as error:
            note_refusal(self._monitor, "failed_requests", f"failed with {type(error).__name__}; see the log")
            raise
        finally:
            self._places.release()


class _Upload:
    """One request's body, as it arrives."""

    def __init__(self, receive: Receive) -> None:
        self._receive, self._started = receive, time.monotonic()
        self.chunks: deque[Message] = deque()
        self.size, self.has_ended = 0, False

    async def receive_more(self) -> int:
        """Keep the next chunk, and return its size."""
        allowed = min(LONGEST_SILENCE_SECONDS + self.size / SLOWEST_BYTES_PER_SECOND, LONGEST_UPLOAD_SECONDS)
        with anyio.move_on_after(min(LONGEST_SILENCE_SECONDS, self._started + allowed - time.monotonic())):
            message = await self._receive()
            size = len(message.get("body", b""))
            self.chunks.append(message)
            self.size, self.has_ended = self.size + size, not message.get("more_body")
            return size
        raise _NotAdmittedError(408, "the body arrived too slowly, or stopped arriving")

    async def replay(self) -> Message:
        """Give the application the chunks that were kept."""
        return self.chunks.popleft() if self.chunks else await self._receive()

    async def discard_rest(self) -> bool:
        """Read and discard the body for a short time, and return whether it ended.

        A client that is still sending would otherwise miss the response.
        """
        with anyio.move_on_after(LONGEST_WAIT_SECONDS):
            while not self.has_ended:
                self.has_ended = not (await self._receive()).get("more_body")
        return self.has_ended
