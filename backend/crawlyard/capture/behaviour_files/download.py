"""Downloads a behaviour's bytes through the egress guard, and archives nothing.

It does not use the crawl's fetcher, which would add a site's cookies, password and headers.
"""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

import aiohttp
from aiohttp.http_exceptions import HttpProcessingError

from crawlyard import SOFTWARE
from crawlyard.capture.behaviour_files.source import Unreachable, Unusable
from crawlyard.capture.failures import RETRIED_STATUSES, FetchFailed, explain
from crawlyard.capture.response import REDIRECT_STATUSES
from crawlyard.capture.routes import Routes
from crawlyard.capture.wire.client import Outgoing
from crawlyard.content.compression import read_content
from crawlyard.egress.connector import EgressRefused
from crawlyard.urls.parse import resolve

MAX_REDIRECTS = 5
_HEADERS = {"User-Agent": SOFTWARE.replace(" ", "/"), "Accept": "*/*", "Accept-Encoding": "gzip"}


@dataclass(frozen=True)
class Download:
    url: str
    """Where the redirects ended."""
    content_type: str
    content: bytes


@dataclass(frozen=True)
class Downloader:
    """Makes requests with no credentials. If it `retries`, it waits out a brief failure."""

    routes: Routes
    retries: bool

    async def fetch(
        self, url: str, limit: int, headers: Mapping[str, str] | None = None, body: bytes = b""
    ) -> Download:
        """Gets a URL, or posts `body` to it. The answer may have at most `limit` bytes."""
        request = Outgoing(url, {**_HEADERS, **(headers or {})}, "POST" if body else "GET", body)
        attempt = 1
        while True:
            try:
                return await self._follow(request, limit)
            except FetchFailed as failure:
                delay = failure.delay_before_retry(attempt) if self.retries else None
                if delay is None:
                    # The rest is advice to skip the check, which is never done for code.
                    raise Unreachable(failure.reason.partition(". To accept it")[0]) from None
            await asyncio.sleep(delay)
            attempt += 1

    async def _follow(self, request: Outgoing, limit: int) -> Download:
        for _ in range(1 + MAX_REDIRECTS):
            try:
                answer = await self._exchange(request, limit)
            except (
                aiohttp.ClientError,
                HttpProcessingError,
                TimeoutError,
                EgressRefused,
                ValueError,
            ) as error:
                raise explain(error) from error
            if isinstance(answer, Download):
                return answer
            target = resolve(request.url, answer)
            if target is None:
                raise Unreachable("it redirects to something that is not a web address")
            if request.url.startswith("https:") and not target.startswith("https:"):
                raise Unreachable("it redirects from https to http")
            request = request._replace(url=target)
        raise Unreachable("it redirects too many times")

    async def _exchange(self, request: Outgoing, limit: int) -> Download | str:
        """Gives the answer, or the location that it redirects to."""
        too_large = Unusable(f"it is larger than {limit / 2**20:g} MiB")
        reply, body = await self.routes.send(request, None), bytearray()
        try:
            if reply.status in REDIRECT_STATUSES and "Location" in reply.headers:
                return reply.headers["Location"]
            if reply.status != 200:
                may_pass = reply.status in RETRIED_STATUSES
                raise FetchFailed(f"HTTP status {reply.status}", transient=may_pass)
            while chunk := await reply.content.readany():
                body += chunk
                if len(body) > limit:
                    raise too_large
        finally:
            reply.release()
        coding = reply.headers.get("Content-Encoding", "")
        content = await asyncio.to_thread(read_content, [bytes(body)], coding, limit)
        if content.is_cut:
            raise too_large
        if content.is_damaged or reply.delivery.is_short:
            raise FetchFailed("it arrived incomplete", transient=True)
        return Download(request.url, reply.headers.get("Content-Type", ""), content.data)
