"""The worker's side of the internal API, and its uploads to object storage."""

import asyncio
import base64
import hashlib
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from time import monotonic
from typing import TypeVar

import aiohttp
import orjson
from pydantic import TypeAdapter
from yarl import URL

from crawlyard.archive.segment import SegmentLayout, SegmentWriter
from crawlyard.capture.browser.proxy import Answer, Asked
from crawlyard.protocol.messages import (
    Commit,
    Directions,
    Heartbeat,
    Receipt,
    RunSpec,
    UploadRequest,
)

PATIENCE_SECONDS = 300
Result = TypeVar("Result")
_DIRECTIONS = TypeAdapter(Directions)


class Dismissed(Exception):
    """The run is closed or has a new epoch: nothing more from this worker will be accepted."""


class PlatformAway(Exception):
    pass


class _TryAgain(Exception):
    pass


class ApiClient:
    def __init__(self, url: str, token: str) -> None:
        self._url = f"{url.rstrip('/')}/internal/run"
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._session = aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(sock_connect=10, sock_read=120, total=3600)
        )

    async def spec(self) -> RunSpec:
        return TypeAdapter(RunSpec).validate_json(await self._call("spec", None))

    async def heartbeat(self, heartbeat: Heartbeat) -> Directions:
        return _DIRECTIONS.validate_json(await self._call("heartbeat", heartbeat))

    async def commit(self, commit: Commit) -> Receipt:
        return Receipt(**orjson.loads(await self._call("commit", commit)))

    async def upload(self, segment: SegmentWriter, layout: SegmentLayout) -> None:
        for number, size in enumerate(layout.part_sizes()):
            await _persist(partial(self._put, segment, layout, number, size))

    async def read_archive(self, file_id: str, asked: Asked) -> Answer:
        """For a QA run's player."""
        headers = self._headers | ({"Range": it} if (it := asked.header("range")) else {})

        async def ask() -> aiohttp.ClientResponse:
            reply = await self._session.request(
                asked.method, f"{self._url}/archives/{file_id}", headers=headers
            )
            if reply.status >= 500:
                reply.release()
                raise _TryAgain(f"the api answered {reply.status}")
            return reply

        async def chunks(reply: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
            async with reply:
                async for chunk in reply.content.iter_any():
                    yield chunk

        reply = await _persist(ask)
        return Answer(reply.status, reply.raw_headers, reply.content_length or 0, chunks(reply))

    async def close(self) -> None:
        await self._session.close()

    async def _put(
        self, segment: SegmentWriter, layout: SegmentLayout, number: int, size: int
    ) -> None:
        # Asked for at each try, so that no URL has expired by the time it is used.
        urls = orjson.loads(await self._call("uploads", UploadRequest(segment.id, layout)))
        checksum = await asyncio.to_thread(_md5, segment, number)

        async def chunks() -> AsyncIterator[bytes]:
            for chunk in segment.read_part(number):
                yield chunk

        headers = {"Content-Length": str(size), "Content-MD5": checksum}
        url = URL(urls[number], encoded=True)
        async with self._session.put(url, data=chunks(), headers=headers) as reply:
            if reply.status != 200:
                raise _TryAgain(f"object storage answered {reply.status}: {await reply.text()}")

    async def _call(self, name: str, message: object) -> bytes:
        body = orjson.dumps(message)

        async def post() -> bytes:
            url = f"{self._url}/{name}"
            async with self._session.post(url, data=body, headers=self._headers) as reply:
                content = await reply.read()
            if reply.status == 200:
                return content
            said = f"the api answered {reply.status}: {content[:500].decode(errors='replace')}"
            if reply.status in (401, 409):
                raise Dismissed(said)
            raise _TryAgain(said) if reply.status >= 500 else RuntimeError(said)

        return await _persist(post)


async def _persist(attempt: Callable[[], Awaitable[Result]]) -> Result:
    """Every call is safe to repeat, so an outage is waited out, for some minutes."""
    give_up, delay = monotonic() + PATIENCE_SECONDS, 0.1
    while True:
        try:
            return await attempt()
        except (_TryAgain, aiohttp.ClientError, TimeoutError) as error:
            if monotonic() > give_up:
                raise PlatformAway(str(error) or type(error).__name__) from error
        await asyncio.sleep(delay)
        delay = min(delay * 2, 2)


def _md5(segment: SegmentWriter, number: int) -> str:
    digest = hashlib.md5(usedforsecurity=False)
    for chunk in segment.read_part(number):
        digest.update(chunk)
    return base64.b64encode(digest.digest()).decode()
