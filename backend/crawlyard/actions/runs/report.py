"""Reports how far a crawl has come and what became of its URLs, to members and in its WACZ."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass
from functools import partial
from typing import IO
from uuid import UUID

import orjson

from crawlyard.actions.actor import Actor
from crawlyard.archive.gaps import URL_REPORT
from crawlyard.archive.segment import CHUNK_BYTES
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.runs.report import ReportStore, UrlFilter
from crawlyard.errors import Invalid
from crawlyard.protocol.report import Report, UrlAccount
from crawlyard.protocol.states import State
from crawlyard.storage.mongo import Row
from crawlyard.storage.records import Listing, Window

POLL_SECONDS = 0.5


@dataclass
class CrawlReports:
    _items: ItemStore
    _reports: ReportStore

    async def get_crawl(self, org_id: UUID, item_id: str) -> Item:
        """Reads an item that was crawled here, and still has its ledger and pages."""
        item = await self._items.get(org_id, item_id)
        if item.type != "crawl":
            raise Invalid("not_a_crawl", "This item was uploaded, not crawled.")
        if item.discarded:
            raise Invalid("crawl_discarded", "What this crawl captured was discarded.")
        return item

    async def summary(self, actor: Actor, crawl_id: str) -> Report:
        item = await self.get_crawl(actor.org_id, crawl_id)
        return await self._reports.summary(item.org_id, item.id, item.state)

    async def urls(
        self, actor: Actor, crawl_id: str, wanted: UrlFilter, window: Window
    ) -> Listing[UrlAccount]:
        item = await self.get_crawl(actor.org_id, crawl_id)
        return await self._reports.page(item.org_id, item.id, wanted, window)

    async def all_urls(
        self, actor: Actor, crawl_id: str, wanted: UrlFilter
    ) -> AsyncIterator[list[Row]]:
        """Gives the URLs in batches. A wrong crawl is refused before the first is read."""
        item = await self.get_crawl(actor.org_id, crawl_id)
        return self._reports.batches(item.org_id, item.id, wanted)

    async def progress(self, actor: Actor, crawl_id: str) -> AsyncIterator[Item]:
        """Gives the crawl's item twice a second, for as long as it exists."""
        await self._items.get(actor.org_id, crawl_id)

        async def poll() -> AsyncIterator[Item]:
            while item := await self._items.find(actor.org_id, crawl_id):
                yield item
                await asyncio.sleep(POLL_SECONDS)

        return poll()

    async def summary_member(self, item: Item, state: State) -> bytes:
        """Makes the report's summary, as a WACZ carries it."""
        summary = await self._reports.summary(item.org_id, item.id, state)
        return summary.model_dump_json(indent=2).encode()

    async def report_members(
        self, item: Item, summary: bytes, spool: IO[bytes]
    ) -> dict[str, Iterable[bytes]]:
        """Makes the report's files, by their paths in a WACZ.

        The list of URLs waits in `spool`, since it may be of any size.
        """
        async for rows in self._reports.batches(item.org_id, item.id, UrlFilter()):
            spool.writelines(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)
        spool.seek(0)
        return {
            "reports/summary.json": [summary],
            URL_REPORT: iter(partial(spool.read, CHUNK_BYTES), b""),
        }
