"""Uvicorn's HTTP protocol, with deadlines for the clients that it would wait on for ever."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

HEADERS_WITHIN_SECONDS = 10
READ_WITHIN_SECONDS = 60


class HttpProtocolWithDeadlines(HttpToolsProtocol):
    """Closes a connection that sends no whole request head in time, or stops reading its response.

    Uvicorn's keep-alive timer starts only after a first response, and any byte cancels it.
    """

    _head_timer: asyncio.TimerHandle | None = None
    _read_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        """Start waiting for the first request."""
        super().connection_made(transport)
        self._expect_request()

    def on_headers_complete(self) -> None:
        """Cancel the deadline for the headers. `Admission` sets the deadline for the body."""
        _cancel(self._head_timer)
        super().on_headers_complete()

    def on_response_complete(self) -> None:
        """Start waiting for the next request, unless one is queued already."""
        if not self.pipeline:
            self._expect_request()
        super().on_response_complete()

    def pause_writing(self) -> None:
        """Start waiting for the client to read."""
        super().pause_writing()
        self._read_timer = self.loop.call_later(READ_WITHIN_SECONDS, self.transport.abort)

    def resume_writing(self) -> None:
        """Stop waiting for the client to read."""
        _cancel(self._read_timer)
        super().resume_writing()

    def connection_lost(self, exc: Exception | None) -> None:
        """Drop the timers."""
        _cancel(self._head_timer)
        _cancel(self._read_timer)
        super().connection_lost(exc)

    def _expect_request(self) -> None:
        _cancel(self._head_timer)
        self._head_timer = self.loop.call_later(HEADERS_WITHIN_SECONDS, self.transport.close)


def _cancel(timer: asyncio.TimerHandle | None) -> None:
    if timer:
        timer.cancel()
