"""Serves bytes that lie in pieces, in memory and in the bucket, honouring Range."""

import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import aclosing
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from crawlyard.archive.multi_wacz import Piece, cut
from crawlyard.storage.objects import ObjectStore
from crawlyard.urls.ranges import requested_range


def wanted_range(request: Request, size: int, etag: str) -> tuple[int, int] | None:
    """None for everything."""
    unchanged = request.headers.get("If-Range", f'"{etag}"') == f'"{etag}"'
    return requested_range(request.headers.get("Range"), size) if unchanged else None


def ranged_response(
    request: Request,
    objects: ObjectStore,
    pieces: Sequence[Piece],
    etag: str,
    extra_headers: Mapping[str, str],
    *,
    whole: bool = False,
) -> Response:
    size = sum(map(len, pieces))
    headers = {
        "Accept-Ranges": "bytes",
        "ETag": f'"{etag}"',
        "X-Content-Type-Options": "nosniff",
        **extra_headers,
    }
    wanted = None if whole else wanted_range(request, size, etag)
    start, stop = wanted or (0, size)
    if start >= stop:
        return Response(status_code=416, headers={**headers, "Content-Range": f"bytes */{size}"})
    headers["Content-Length"] = str(stop - start)
    if wanted:
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
    status = 206 if wanted else 200
    if request.method == "HEAD":
        return Response(status_code=status, headers=headers)

    async def chunks() -> AsyncIterator[bytes]:
        for piece in cut(pieces, start, stop):
            if isinstance(piece, bytes):
                yield piece
                continue
            async with aclosing(objects.stream(piece.key, piece.start, piece.stop)) as stream:
                async for chunk in stream:
                    yield chunk

    return StreamingResponse(chunks(), status, headers)


def attachment(name: str) -> dict[str, str]:
    plain = re.sub(r"[^\w. -]", "_", name, flags=re.ASCII)
    exact = "" if plain == name else f"; filename*=UTF-8''{quote(name, safe='')}"
    return {"Content-Disposition": f'attachment; filename="{plain}"{exact}'}
