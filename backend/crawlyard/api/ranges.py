"""Serves stored files, alone or laid out in a ZIP, honouring Range.

Damage that is known, or found early, gives an error status. Damage that is found after the reply
has begun breaks it off short of its Content-Length.
"""

import re
from collections.abc import AsyncGenerator, Collection, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from time import monotonic

import structlog
from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from starlette.types import Send

from crawlyard.actions.files.checked_stream import CheckedStreams
from crawlyard.archive.multi_wacz import Piece, Span, cut
from crawlyard.clock import after
from crawlyard.domain.items.files import WaczFile
from crawlyard.errors import Conflict, CrawlyardError
from crawlyard.storage.objects import ObjectStoreError
from crawlyard.urls.ranges import requested_range

READ_AHEAD_BYTES, READ_AHEAD_SECONDS = 4 * 2**20, 1
DISTRUST_SECONDS = 24 * 3600
"""For this long after a file had wrong bytes, a client that resumes may be holding them."""
_TO_THE_END = re.compile(r"bytes=\s*\d+-\s*")
log = structlog.get_logger()


@dataclass(frozen=True)
class Content:
    pieces: Sequence[Piece]
    files: Collection[WaczFile]
    """Those that the pieces name."""
    digest: str

    @classmethod
    def of_file(cls, file: WaczFile) -> "Content":
        return cls([Span(file.key, 0, file.size)], [file], file.sha256)

    @property
    def size(self) -> int:
        return sum(map(len, self.pieces))

    @property
    def etag(self) -> str:
        """It changes when wrong bytes are found, so that nobody resumes from those."""
        times = [it.wrong_bytes_at for it in self.files if it.wrong_bytes_at]
        return f'"{self.digest}-{max(times):%Y%m%d%H%M%S%f}"' if times else f'"{self.digest}"'


def digest_in(etag: str) -> str:
    return etag.strip('"').partition("-")[0]


def wanted_range(request: Request, content: Content) -> tuple[int, int] | None:
    """None for everything."""
    unchanged = request.headers.get("If-Range", content.etag) == content.etag
    return requested_range(request.headers.get("Range"), content.size) if unchanged else None


async def serve_content(
    request: Request,
    streams: CheckedStreams,
    content: Content,
    extra_headers: Mapping[str, str],
    *,
    whole: bool = False,
    may_resume: bool = True,
) -> Response:
    """`may_resume` is False for a caller who cannot have downloaded the rest."""
    size = content.size
    headers = {
        "Accept-Ranges": "bytes",
        "ETag": content.etag,
        "X-Content-Type-Options": "nosniff",
        **extra_headers,
    }
    wanted = None if whole else wanted_range(request, content)
    start, stop = wanted or (0, size)
    if start >= stop:
        return Response(status_code=416, headers={**headers, "Content-Range": f"bytes */{size}"})
    headers["Content-Length"] = str(stop - start)
    if wanted:
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
    status, is_head = 206 if wanted else 200, request.method == "HEAD"

    pieces, files = list(cut(content.pieces, start, stop)), {it.key: it for it in content.files}
    needed = [files[it.key] for it in pieces if isinstance(it, Span)]
    # A lone file is opened before the reply begins, so a player's many requests cost no more.
    if is_head or len(needed) > 1 or any(it.damage for it in needed):
        await streams.check(needed)
    if is_head:
        return Response(status_code=status, headers=headers)
    is_resumed = may_resume and start > 0 and stop == size and _looks_resumed(request)
    if is_resumed and "If-Range" not in request.headers:
        _refuse_if_start_may_be_wrong(content)
    chunks = streams.stream(pieces, files, is_resumed)
    return _Transfer(await _read_ahead(chunks), chunks, status, headers)


def _looks_resumed(request: Request) -> bool:
    """A player names both ends of a range, and sends no If-Range."""
    return "If-Range" in request.headers or bool(_TO_THE_END.fullmatch(request.headers["Range"]))


def _refuse_if_start_may_be_wrong(content: Content) -> None:
    for file in content.files:
        if file.wrong_bytes_at and file.wrong_bytes_at > after(-DISTRUST_SECONDS):
            raise Conflict(
                "download_expired",
                f"The file {file.name} was damaged a short while ago, so what you have of this "
                "download may be wrong. Delete it and start again.",
            )


async def _read_ahead(chunks: AsyncGenerator[bytes]) -> bytes:
    """The first bytes, while an error can still be told by its status."""
    first: list[bytes] = []
    size, give_up = 0, monotonic() + READ_AHEAD_SECONDS
    async for chunk in chunks:
        first.append(chunk)
        size += len(chunk)
        if size >= READ_AHEAD_BYTES or monotonic() > give_up:
            break
    return b"".join(first)


class _Transfer(StreamingResponse):
    def __init__(
        self, first: bytes, rest: AsyncGenerator[bytes], status: int, headers: Mapping[str, str]
    ) -> None:
        super().__init__(rest, status, headers)
        self._first = first
        self._rest = rest

    async def stream_response(self, send: Send) -> None:
        start = {"status": self.status_code, "headers": self.raw_headers}
        body = {"type": "http.response.body", "more_body": True}
        async with aclosing(self._rest):
            await send({"type": "http.response.start", **start})
            await send({**body, "body": self._first})
            self._first = b""
            try:
                async for chunk in self._rest:
                    await send({**body, "body": chunk})
            except (CrawlyardError, *ObjectStoreError) as error:
                # The server breaks off a reply that is left unfinished.
                log.error("a download was broken off", error=str(error))
                return
        await send({**body, "more_body": False})
