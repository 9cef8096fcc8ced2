"""The three ways to reach the application under test."""

import asyncio
import inspect
import json
import os
import signal
import sys
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, asynccontextmanager, redirect_stdout, suppress
from functools import cache, partial
from pathlib import Path
from pkgutil import resolve_name
from subprocess import DEVNULL, PIPE
from typing import Any

from pydantic_core import to_json

from monitor.core.errors import InputError

LONGEST_REPLY = 10 * 2**20
DRAIN_SECONDS = 5

Call = Callable[[dict[str, Any]], Awaitable[bytes]]
Application = Callable[[], AbstractAsyncContextManager[Call]]
"""Opened for each round of calls."""


class CrashError(Exception):
    """The application gave no reply. The message is not scrubbed."""


def command(line: str) -> Application:
    """Return the application that runs a shell command for each case, with the case as JSON on its standard input."""

    @asynccontextmanager
    async def opened() -> AsyncIterator[Call]:
        yield partial(_run_command, line)

    return opened


class _Output(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.reply, self.errors = bytearray(), b""
        self.over, self.drained = asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd != 1:
            self.errors = (self.errors + data)[-10_000:]
        elif len(self.reply) <= LONGEST_REPLY:
            self.reply += data
        else:
            self.over.set()

    def process_exited(self) -> None:
        self.over.set()

    def connection_lost(self, _: Exception | None) -> None:
        self.drained.set()


async def _run_command(line: str, request: dict[str, Any]) -> bytes:
    process, output = await asyncio.get_running_loop().subprocess_shell(
        _Output, line, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True
    )
    try:
        try:
            stdin = process.get_pipe_transport(0)
            assert isinstance(stdin, asyncio.WriteTransport)
            stdin.write(json.dumps(request).encode() + b"\n")
            stdin.write_eof()
            await output.over.wait()
        finally:
            await _kill_with_children(process)
            await output.over.wait()
        # A child that could not be killed holds the pipes open for as long as it lives.
        with suppress(TimeoutError):
            await asyncio.wait_for(output.drained.wait(), DRAIN_SECONDS)
    finally:
        process.close()
    _check_size(output.reply)
    if code := process.get_returncode():
        last_line = output.errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise CrashError(f"the command exited with {code}" + (f": {last_line}" if last_line else ""))
    return bytes(output.reply)


async def _kill_with_children(process: asyncio.SubprocessTransport) -> None:
    """End the shell and what it started, which would otherwise outlive a time-out and hold the pipes open."""
    pid = process.get_pid()
    with suppress(OSError):
        if sys.platform != "win32":
            os.kill(-pid, signal.SIGKILL)  # A negative id names the process group, which the shell leads.
        elif process.get_returncode() is None:  # Once the shell has ended, its id may be another process's.
            command = ("taskkill", "/F", "/T", "/PID", str(pid))
            try:
                await (await asyncio.create_subprocess_exec(*command, stdout=DEVNULL, stderr=DEVNULL)).wait()
            finally:
                process.kill()


def _check_size(reply: bytes | bytearray) -> None:
    if len(reply) > LONGEST_REPLY:
        raise CrashError(f"the reply is longer than {LONGEST_REPLY >> 20} MB")


def url(address: str, headers: Sequence[str]) -> Application:
    """Return the application that posts each case to `address`, with `headers` given as 'Name: value'."""
    import httpx

    if not address.lower().startswith(("http://", "https://")):
        raise InputError("--url: expected an address such as http://127.0.0.1:8000/replay")
    pairs = [(name.strip(), value.strip()) for name, _, value in (header.partition(":") for header in headers)]
    if not all(name and value and (name + value).isascii() and (name + value).isprintable() for name, value in pairs):
        raise InputError("--header: expected 'Name: value', in ASCII")

    async def post(client: httpx.AsyncClient, request: dict[str, Any]) -> bytes:
        reply = bytearray()
        try:
            async with client.stream("POST", address, json=request) as response:
                if not response.is_success:
                    raise CrashError(f"the application answered HTTP {response.status_code}")
                async for chunk in response.aiter_bytes():
                    reply += chunk
                    _check_size(reply)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise CrashError(f"the application did not answer ({type(error).__name__})") from None
        return bytes(reply)

    @asynccontextmanager
    async def opened() -> AsyncIterator[Call]:
        async with httpx.AsyncClient(headers=pairs, timeout=None, limits=httpx.Limits(max_connections=None)) as client:
            yield partial(post, client)

    return opened


def function(source: str) -> Application:
    """Return the application that calls a Python function, named as 'file.py:name' or 'module:name'."""
    place, _, name = source.rpartition(":")
    if not place:
        raise InputError("--function: expected 'file.py:function' or 'package.module:function'")
    file = Path(place) if place.endswith(".py") else None
    sys.path[:0] = [str(Path(folder).resolve()) for folder in (file.parent if file else ".", ".")]
    try:
        with redirect_stdout(sys.stderr):
            found = resolve_name(f"{file.stem if file else place}:{name}")
    except (Exception, SystemExit) as error:
        raise InputError(f"--function: cannot load {source}: {type(error).__name__}: {error}") from None
    if not callable(found):
        raise InputError(f"--function: {source} is not a function")

    @asynccontextmanager
    async def opened() -> AsyncIterator[Call]:
        with redirect_stdout(sys.stderr):
            yield partial(_call_function, found)

    return opened


async def _call_function(answer: Callable[[dict[str, Any]], Any], request: dict[str, Any]) -> bytes:
    """Call the application's function and return its reply.

    It runs in a daemon thread, which a time-out can abandon.
    """
    future: Future[bytes] = Future()
    future.set_running_or_notify_cancel()

    def call() -> None:
        try:
            reply = answer(request)
            if inspect.iscoroutine(reply):
                reply = asyncio.run_coroutine_threadsafe(reply, loop).result()
            future.set_result(b"" if reply is None else reply.encode() if isinstance(reply, str) else to_json(reply))
        except BaseException as error:
            future.set_exception(CrashError(f"{type(error).__name__}: {error}"))

    loop = _application_loop()
    threading.Thread(target=call, daemon=True).start()
    reply = await asyncio.wrap_future(future)
    _check_size(reply)
    return reply


@cache
def _application_loop() -> asyncio.AbstractEventLoop:
    """Return the event loop on which an async application runs.

    All calls share it, since an application's clients are tied to one loop. It is not the gate's own loop, which the
    application could block.
    """
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
