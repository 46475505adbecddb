"""Lists the captures of one URL over time, across an organisation's crawls and uploads.

It looks the URL up in each item, through the index that lists an item's pages by URL. The time
therefore grows with the items and not with their pages, and commits pay for no further index.
Starting from the items also leaves out the page rows that have none: those of a deleted item, and
those of an upload on its way in.
"""

from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.pages.markdown_hashes import MarkdownHashes
from crawlyard.actions.pages.page_documents import a_few_at_once
from crawlyard.actions.runs.capture_readers import CaptureReaders
from crawlyard.domain.items.briefs import ItemBrief, ItemBriefs
from crawlyard.domain.pages.captures import CaptureStore
from crawlyard.domain.pages.history import Mark, as_mark, mark_captures
from crawlyard.storage.mongo import Row
from crawlyard.storage.records import Listing, Window
from crawlyard.urls.parse import is_route, parse_http_url, without_fragment


@dataclass(frozen=True)
class MarkedCapture:
    item: ItemBrief
    page: Row
    mark: Mark
    since: ItemBrief | None
    """The item whose capture it was compared with."""

    @property
    def has_diff(self) -> bool:
        """Whether there is a change to show. Only crawls that have ended can be compared."""
        return self.mark == "changed" and all(it and it.finished for it in (self.item, self.since))


@dataclass
class PageHistory:
    _captures: CaptureStore
    _items: ItemBriefs
    _hashes: MarkdownHashes
    _readers: CaptureReaders

    async def of_url(
        self,
        actor: Actor,
        url: str,
        workflow_id: UUID | None,
        window: Window,
        *,
        converts: bool = True,
    ) -> Listing[MarkedCapture]:
        """Lists the newest first. All are marked, because a baseline may lie outside the window.

        Unless it `converts` pages to compare them, the marks go by their digests alone.
        """
        spellings = _spellings(url)
        items: dict[str, ItemBrief] = {}
        pages: list[Row] = []
        async for item_ids in self._items.archived_ids(actor.org_id, workflow_id):
            if found := await self._captures.at_urls(actor.org_id, item_ids, spellings):
                briefs = await self._items.by_id(actor.org_id, {it["item_id"] for it in found})
                items |= {it.id: it for it in briefs.values() if not it.discarded}
                pages += (it for it in found if it["item_id"] in items)
        closest = min((it["url"] for it in pages), key=spellings.index, default=None)
        pages = [it for it in pages if it["url"] == closest]
        pages.sort(key=lambda it: (it["ts"], items[it["item_id"]].started, it["order"], it["_id"]))
        shown = list(mark_captures(pages))[::-1][window.skip : window.skip + window.size]
        with self._readers.open() as reader:

            async def entry(marked: tuple[Row, Mark, Row | None]) -> MarkedCapture:
                page, mark, before = marked
                if before and converts:
                    mark = as_mark(await self._hashes.compare(reader, before, page))
                since = items[before["item_id"]] if before else None
                return MarkedCapture(items[page["item_id"]], page, mark, since)

            return Listing(await a_few_at_once(entry, shown), len(pages))


def _spellings(url: str) -> list[str]:
    """Lists the URL as given, then as a crawl would store it. An upload's may be in any form."""
    spellings = [url]
    with suppress(ValueError):
        parsed = parse_http_url(url)
        spellings += [parsed] if is_route(parsed) else [parsed, without_fragment(parsed)]
    return list(dict.fromkeys(spellings))
