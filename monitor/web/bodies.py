"""Request bodies, within limits."""

import zlib
from typing import Annotated

from fastapi import Depends, Request

from monitor.errors import InputError, TooLargeError

MAX_BODY_BYTES = 64 * 2**20


async def _body(request: Request) -> bytes:
    body = bytearray()
    unzip = zlib.decompressobj(wbits=31) if request.headers.get("content-encoding") == "gzip" else None
    try:
        async for chunk in request.stream():
            body += unzip.decompress(chunk, MAX_BODY_BYTES + 1 - len(body)) if unzip else chunk
            if len(body) > MAX_BODY_BYTES:
                raise TooLargeError(f"a body may be {MAX_BODY_BYTES >> 20} MiB at most")
    except zlib.error:
        raise InputError("the body is not valid gzip") from None
    if unzip and not unzip.eof:
        raise InputError("the gzip body is cut short")
    return bytes(body)


Body = Annotated[bytes, Depends(_body)]
