"""The account of a crawl's URLs: for the API, and for the WACZ."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import IO
from uuid import UUID

import orjson

from crawlyard.archive.segment import CHUNK_BYTES
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.runs.report import ReportStore, UrlFilter
from crawlyard.errors import Invalid
from crawlyard.protocol.states import State


@dataclass
class CrawlReports:
    _items: ItemStore
    _reports: ReportStore

    async def get_crawl(self, org_id: UUID, item_id: str) -> Item:
        """An item that was crawled here, and still has its ledger and pages."""
        item = await self._items.get(org_id, item_id)
        if item.type != "crawl":
            raise Invalid("not_a_crawl", "This item was uploaded, not crawled.")
        if item.discarded:
            raise Invalid("crawl_discarded", "What this crawl captured was discarded.")
        return item

    async def report_members(
        self, item: Item, state: State, spool: IO[bytes]
    ) -> dict[str, Iterable[bytes]]:
        """By their paths in a WACZ. The list of URLs waits in `spool`, since it may be any size."""
        async for rows in self._reports.batches(item.org_id, item.id, UrlFilter()):
            spool.writelines(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)
        spool.seek(0)
        summary = await self._reports.summary(item.org_id, item.id, state)
        return {
            "reports/summary.json": [summary.model_dump_json(indent=2).encode()],
            "reports/urls.jsonl": iter(partial(spool.read, CHUNK_BYTES), b""),
        }
