"""Gets from the api the earlier records of the URLs that a worker fetches, many in one call."""

import asyncio
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path

from crawlyard.capture.earlier import is_intact
from crawlyard.capture.recent import Recent
from crawlyard.capture.response import Body, Earlier
from crawlyard.protocol.originals import MAX_URLS, Original, OriginalsRequest, read_originals
from crawlyard.worker.api_client import ApiClient, Dismissed, PlatformAway

MEMORY_BYTES = 24 * 2**20
LEAST_AHEAD_BYTES, MOST_AHEAD_BYTES = 2**16, 4 * 2**20


class Originals:
    """A recrawl meets URLs in much the order of the earlier crawl, so their neighbours come too."""

    def __init__(self, api: ApiClient, identity: str, scratch: Path, *, has_any: bool) -> None:
        self.identity = identity
        self._api = api
        self._scratch = scratch
        self._has_any = has_any
        self._kept: OrderedDict[str, tuple[Original, bytes]] = OrderedDict()
        self._kept_bytes = 0
        self._wanted: dict[str, None] = {}
        self._absent: Recent[bool] = Recent(5000)
        self._next_after: dict[str, str] = {}
        """By the middle URL of a reply, its last. From there it reads on, before anyone waits."""
        self._ahead: asyncio.Task[None] | None = None
        self._turn = asyncio.Lock()
        self._used_ahead = MOST_AHEAD_BYTES
        """Bytes that were of use since the last call. It reads ahead only while that pays."""

    async def find(self, url: str) -> Earlier | None:
        if not self._has_any or self._absent.get(url):
            return None
        if url in self._kept:
            self._used_ahead += len(self._kept[url][1])
            if (last := self._next_after.pop(url, None)) and not self._turn.locked():
                self._ahead = asyncio.create_task(self._read_on(last))
        else:
            await self._ask_for(url)
        if (found := self._kept.get(url)) is None:
            self._absent.put(url, True)
            return None
        earlier = Earlier(found[0])
        if found[1]:
            earlier.record = Body(self._scratch)
            earlier.record.add(found[1])
        return earlier

    async def load(self, earlier: Earlier) -> bool:
        if earlier.is_intact is None:
            if earlier.record is None:
                record, request = Body(self._scratch), self._request([earlier.known.url])
                await self._api.read_original(request, record.add)
                earlier.record = record
            if earlier.record.on_disk:
                earlier.is_intact = await asyncio.to_thread(
                    is_intact, earlier.record, earlier.known.key
                )
            else:
                earlier.is_intact = is_intact(earlier.record, earlier.known.key)
        return earlier.is_intact

    def close(self) -> None:
        if self._ahead:
            self._ahead.cancel()

    async def _ask_for(self, url: str) -> None:
        """Whoever has the turn asks for all who wait."""
        self._wanted[url] = None
        async with self._turn:
            while url in self._wanted:
                urls = list(self._wanted)[:MAX_URLS]
                ahead = min(max(4 * self._used_ahead, LEAST_AHEAD_BYTES), MOST_AHEAD_BYTES)
                self._used_ahead = 0
                reply = await self._api.originals(self._request(urls, ahead))
                found = list(read_originals(reply)) if reply else []
                for original, record in found:
                    self._keep(original, record)
                if len(found) > len(urls) + 1:
                    self._next_after[found[len(found) // 2][0].url] = found[-1][0].url
                for answered in [*urls, *filter(self._kept.__contains__, self._wanted)]:
                    self._wanted.pop(answered, None)

    async def _read_on(self, last: str) -> None:
        with suppress(Dismissed, PlatformAway):  # The heartbeat meets these too, and ends the work.
            await self._ask_for(last)

    def _keep(self, original: Original, record: bytes) -> None:
        self._forget(original.url)
        self._kept[original.url] = original, record
        self._kept_bytes += len(record) + original.weight
        while self._kept_bytes > MEMORY_BYTES:
            self._forget(next(iter(self._kept)))

    def _forget(self, url: str) -> None:
        self._next_after.pop(url, None)
        if kept := self._kept.pop(url, None):
            self._kept_bytes -= len(kept[1]) + kept[0].weight

    def _request(self, urls: list[str], read_ahead: int = 0) -> OriginalsRequest:
        return OriginalsRequest(self.identity, urls, read_ahead)
