"""Reads and decompresses request bodies, within size limits."""

import zlib
from collections.abc import Iterator
from typing import Annotated

import zstandard
from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from monitor.core.errors import InputError, TooLargeError
from monitor.ingest.decoding.otlp import MAX_BODY_BYTES
from monitor.ingest.refusals import note_refusal
from monitor.ingest.size_limits import check_json

PIECE_BYTES = 2**16
ZSTD_SLICE_BYTES = 256
WINDOW_BITS = {"gzip": 16 + zlib.MAX_WBITS, "x-gzip": 16 + zlib.MAX_WBITS, "deflate": zlib.MAX_WBITS}
TOO_LARGE = f"a body may be {MAX_BODY_BYTES >> 20} MiB at most, once unpacked; send smaller batches"


async def read_body(request: Request) -> bytes:
    """Return the request's body, decompressed. Raises InputError."""
    encoding = request.headers.get("content-encoding", "").strip().lower() or "identity"
    if encoding != "identity" and encoding not in (*WINDOW_BITS, "zstd"):
        raise InputError("Content-Encoding must be gzip, deflate or zstd, or be left out")
    chunks, size = [], 0
    try:
        async for chunk in request.stream():
            chunks.append(chunk)
            if (size := size + len(chunk)) > MAX_BODY_BYTES:
                raise TooLargeError(TOO_LARGE)
    except ClientDisconnect:
        raise InputError("the client left before it had sent the whole body") from None
    body = b"".join(chunks)
    return body if encoding == "identity" else await run_in_threadpool(_unpacked, body, encoding)


def _unpacked(body: bytes, encoding: str) -> bytes:
    # Measuring first costs a second pass, and spares the memory that a refused body would take.
    pieces = _zstd_pieces if encoding == "zstd" else _pieces
    size = 0
    for piece in pieces(body, encoding):
        if (size := size + len(piece)) > MAX_BODY_BYTES:
            raise TooLargeError(TOO_LARGE)
    return b"".join(pieces(body, encoding))


def _pieces(body: bytes, encoding: str) -> Iterator[bytes]:
    stream = zlib.decompressobj(WINDOW_BITS[encoding])
    try:
        for start in range(0, len(body), PIECE_BYTES):
            data = body[start : start + PIECE_BYTES]
            while data:
                if stream.eof:  # Gzip files may be joined end to end.
                    stream = zlib.decompressobj(WINDOW_BITS[encoding])
                yield stream.decompress(data, 16 * PIECE_BYTES)
                data = stream.unused_data if stream.eof else stream.unconsumed_tail
        yield stream.flush()
    except zlib.error:
        raise InputError(f"the body is not valid {encoding}") from None
    if body and not stream.eof:
        raise InputError(f"the {encoding} body is cut short")


def _zstd_pieces(body: bytes, encoding: str) -> Iterator[bytes]:
    """Yield a zstd body, decompressed in pieces.

    The library cannot limit the output of a call, so the input goes in by slices that expand to 8 MiB at most.
    """
    decompressor = zstandard.ZstdDecompressor(max_window_size=MAX_BODY_BYTES)
    stream = decompressor.decompressobj()
    try:
        for start in range(0, len(body), ZSTD_SLICE_BYTES):
            data = body[start : start + ZSTD_SLICE_BYTES]
            while data:
                if stream.eof:  # Frames may be joined end to end.
                    stream = decompressor.decompressobj()
                yield stream.decompress(data)
                data = stream.unused_data if stream.eof else b""
    except zstandard.ZstdError:
        raise InputError(f"the body is not valid {encoding}") from None
    if body and not stream.eof:
        raise InputError(f"the {encoding} body is cut short")


async def _body(request: Request) -> bytes:
    try:
        body = await read_body(request)
        await run_in_threadpool(check_json, body)
        return body
    except InputError as error:
        note_refusal(request.app.state.monitor, "refused_requests", str(error))
        raise


Body = Annotated[bytes, Depends(_body)]
