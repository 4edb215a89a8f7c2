"""Answers that are files, streamed in memory that does not grow with them."""

from collections.abc import AsyncIterator, Iterator, Mapping
from itertools import chain
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import StreamingResponse

from motherlode.api.runtime import Runtime

_HEAD_BYTES = 2**18


def download(
    runtime: Runtime, pieces: Iterator[bytes], media_type: str, filename: str, headers: Mapping[str, str] = {}
) -> Response:
    """Call this in a thread. It makes the file's head first, so an early failure is an error response."""
    headers = {**headers, "Content-Disposition": _attachment(filename)}
    head, size = [], 0
    for piece in pieces:
        head.append(piece)
        if (size := size + len(piece)) > _HEAD_BYTES:
            return StreamingResponse(_in_threads(runtime, chain(head, pieces)), 200, headers, media_type)
    return Response(b"".join(head), 200, headers, media_type)


async def _in_threads(runtime: Runtime, pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
    while (piece := await runtime.heavy(lambda: next(pieces, None))) is not None:
        yield piece


def _attachment(filename: str) -> str:
    quoted = quote(filename, safe="")
    return (
        f'attachment; filename="{quoted}"' if quoted == filename else f"attachment; filename*=UTF-8''{quoted}"
    )
