"""Makes the worker's calls to the api's internal routes."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import TypeVar

import aiohttp
import orjson
from pydantic import TypeAdapter

from crawlyard.archive.segment import SegmentLayout, SegmentWriter
from crawlyard.capture.browser.proxy import BrowserReply, BrowserRequest
from crawlyard.protocol.messages import (
    Commit,
    Directions,
    Heartbeat,
    Receipt,
    RunSpec,
    UploadRequest,
)
from crawlyard.protocol.originals import OriginalsRequest
from crawlyard.worker.storage_watch import StorageFailed, StorageOperation, StorageWatch
from crawlyard.worker.uploads import Uploader, md5_of

PATIENCE_SECONDS = 300
ORIGINALS_SECONDS = 10
Result = TypeVar("Result")
_DIRECTIONS = TypeAdapter(Directions)


class Dismissed(Exception):
    """The run is closed or has a new epoch: nothing more from this worker will be accepted."""


class PlatformAway(Exception):
    """The api has not answered for `PATIENCE_SECONDS`."""


class _TryAgain(Exception):
    """The api failed in a way that may pass."""


class _SegmentMissing(Exception):
    """The api did not find a segment that was uploaded."""


class ApiClient:
    """Fetches a run's spec, sends its heartbeats, and uploads and commits its segments."""

    def __init__(self, url: str, token: str) -> None:
        self.storage = StorageWatch()
        self._url = f"{url.rstrip('/')}/internal/run"
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._session = aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(sock_connect=10, sock_read=120, total=3600)
        )
        self._uploader = Uploader(self._session, None)

    async def spec(self) -> RunSpec:
        spec = TypeAdapter(RunSpec).validate_json(await self._call("spec", None))
        self._uploader = Uploader(self._session, spec.egress.extra_certificates)
        return spec

    async def heartbeat(self, heartbeat: Heartbeat) -> Directions:
        return _DIRECTIONS.validate_json(await self._call("heartbeat", heartbeat))

    async def store(self, segment: SegmentWriter, commit: Commit) -> Receipt:
        """Uploads and commits a segment.

        It waits for the bucket however long it takes, so that nothing is fetched twice.
        """
        with self.storage.operation() as operation:
            while True:
                if commit.layout:
                    await self.upload(segment, commit.layout, operation)
                try:
                    return await operation.persist(partial(self.commit, commit))
                except _SegmentMissing:
                    await operation.fail("Object storage does not keep what is uploaded")

    async def upload(
        self, segment: SegmentWriter, layout: SegmentLayout, operation: StorageOperation
    ) -> None:
        sizes = layout.part_sizes()
        md5s = [await asyncio.to_thread(md5_of, segment.read_part(n)) for n in range(len(sizes))]

        async def put(number: int) -> None:
            # Asked for at each try, so that no URL has expired by the time it is used.
            reply = await self._call("uploads", UploadRequest(segment.id, layout, md5s))
            url, chunks = orjson.loads(reply)[number], segment.read_part(number)
            await self._uploader.put(url, chunks, sizes[number], md5s[number], operation)

        for number in range(len(sizes)):
            await operation.persist(partial(put, number))

    async def commit(self, commit: Commit) -> Receipt:
        return Receipt(**orjson.loads(await self._call("commit", commit)))

    async def originals(self, request: OriginalsRequest) -> bytes | None:
        """None if they cannot be had soon. A page must not time out for want of them."""
        with suppress(StorageFailed, TimeoutError):
            async with asyncio.timeout(ORIGINALS_SECONDS):
                return await self._call("originals", request)
        return None

    async def read_original(self, request: OriginalsRequest, take: Callable[[bytes], None]) -> None:
        """Streams one record, as far as it can be had. Without it, the site is asked instead."""
        url, body = f"{self._url}/original", orjson.dumps(request)
        with suppress(aiohttp.ClientError, TimeoutError):
            async with self._session.post(url, data=body, headers=self._headers) as reply:
                async for chunk in reply.content.iter_any():
                    take(chunk)

    async def read_archive(self, file_id: str, incoming: BrowserRequest) -> BrowserReply:
        """Passes a QA player's request for part of a WACZ on to the api."""
        headers = self._headers | ({"Range": it} if (it := incoming.header("range")) else {})

        async def ask() -> aiohttp.ClientResponse:
            reply = await self._session.request(
                incoming.method, f"{self._url}/archives/{file_id}", headers=headers
            )
            if reply.status >= 500:
                raise _error(reply.status, await reply.read())
            return reply

        async def chunks(reply: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
            async with reply:
                async for chunk in reply.content.iter_any():
                    yield chunk

        with self.storage.operation() as operation:
            reply = await operation.persist(partial(_persist, ask))
        return BrowserReply(
            reply.status, reply.raw_headers, reply.content_length or 0, chunks(reply)
        )

    async def close(self) -> None:
        await self._session.close()

    async def _call(self, name: str, message: object) -> bytes:
        body = orjson.dumps(message)

        async def post() -> bytes:
            url = f"{self._url}/{name}"
            async with self._session.post(url, data=body, headers=self._headers) as reply:
                content = await reply.read()
            if reply.status != 200:
                raise _error(reply.status, content)
            return content

        return await _persist(post)


def _error(status: int, content: bytes) -> Exception:
    with suppress(orjson.JSONDecodeError):
        match orjson.loads(content):
            case {"detail": "storage_unavailable", "message": str(message)}:
                return StorageFailed(message.rstrip("."))
            case {"detail": "segment_missing"}:
                return _SegmentMissing()
    said = f"the api answered {status}: {content[:500].decode(errors='replace')}"
    if status in (401, 409):
        return Dismissed(said)
    return _TryAgain(said) if status >= 500 else RuntimeError(said)


async def _persist(attempt: Callable[[], Awaitable[Result]]) -> Result:
    """Repeats a call, which is always safe, for some minutes while the api is away."""
    give_up, delay = monotonic() + PATIENCE_SECONDS, 0.1
    while True:
        try:
            return await attempt()
        except (_TryAgain, aiohttp.ClientError, TimeoutError) as error:
            if monotonic() > give_up:
                raise PlatformAway(str(error) or type(error).__name__) from error
        await asyncio.sleep(delay)
        delay = min(delay * 2, 2)
