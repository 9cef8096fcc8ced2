"""Bounds the memory that requests can take: few are read at once, and the rest wait briefly or come back later."""

import anyio
from fastapi import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from monitor.ingest.refusals import note_refusal
from monitor.runtime.context import Monitor
from monitor.web.access.refusal import refusal

SENDERS_AT_ONCE = 4
# Clients give up after 5 to 10 seconds, retries included.
LONGEST_WAIT_SECONDS = 3
LONGEST_SILENCE_SECONDS = 10
MAX_READER_BODY_BYTES = 16 * 2**20


class Admission:
    def __init__(self, app: ASGIApp, monitor: Monitor) -> None:
        self._app, self._monitor = app, monitor
        self._places = anyio.Semaphore(SENDERS_AT_ONCE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] in ("GET", "HEAD"):
            await self._app(scope, receive, send)
        elif not scope["state"]["is_ingest"]:
            await self._app(scope, _bounded(receive, MAX_READER_BODY_BYTES), send)
        elif await self._take_place():
            try:
                await self._app(scope, _bounded(receive, None), send)
            finally:
                self._places.release()
        else:
            reason = "more is being sent than this process can store; add processes on PostgreSQL"
            note_refusal(self._monitor, "overloaded_requests", reason)
            await _discard(_bounded(receive, None))
            await refusal(Request(scope), 503, reason)(scope, receive, send)

    async def _take_place(self) -> bool:
        with anyio.move_on_after(LONGEST_WAIT_SECONDS):
            await self._places.acquire()
            return True
        return False


async def _discard(receive: Receive) -> None:
    """A client that is still sending would see a broken connection, not the answer."""
    with anyio.move_on_after(LONGEST_WAIT_SECONDS):
        while (await receive()).get("more_body"):
            pass


def _bounded(receive: Receive, max_bytes: int | None) -> Receive:
    received, is_whole = 0, False

    async def receive_within_limits() -> Message:
        nonlocal received, is_whole
        with anyio.move_on_after(None if is_whole else LONGEST_SILENCE_SECONDS):
            message = await receive()
            is_whole = not message.get("more_body")
            received += len(message.get("body", b""))
            if max_bytes and received > max_bytes:
                raise HTTPException(413, f"a body may be {max_bytes >> 20} MiB at most")
            return message
        raise HTTPException(408, "the body stopped arriving")

    return receive_within_limits
