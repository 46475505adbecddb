"""Says what text each part of a file brings to the index, and in what order parts go in."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit
from uuid import UUID

from crawlyard.domain.items.files import FilePart, FileStore, WaczFile
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.pages.texts import DocumentText, DocumentTextStore
from crawlyard.retrieval.archives import StoredArchives
from crawlyard.retrieval.texts import PageText, page_texts

MAX_DOCUMENT_LENGTH = 2_000_000
DOCUMENTS_AT_ONCE, WAIT_SECONDS = 10, 60


@dataclass(frozen=True)
class Source:
    """One part of a file, ready to be indexed."""

    part: FilePart
    file: WaczFile
    pages: Iterable[PageText]
    """They are read as they are iterated, which blocks."""
    is_patch: bool


@dataclass
class Sources:
    _document_texts: DocumentTextStore
    _files: FileStore
    _items: ItemStore
    _archives: StoredArchives

    async def of(self, org_id: UUID, parts: set[FilePart]) -> list[Source]:
        """Lists the sources of these parts, and of any that must be indexed before them."""
        files = await self._files.by_id(org_id, {it.file_id for it in parts})
        items = await self._items.by_id(org_id, {it.item_id for it in files})
        types = {it.id: it.type for it in items.values()}

        def is_patch(file: WaczFile) -> bool:
            return types.get(file.item_id) == "crawl" and file.run_id != file.item_id

        # A patch's pages take the place of earlier ones, so its item's files go in in order.
        patched = {it.item_id for it in files if is_patch(it)}
        in_order = await self._files.of_items(org_id, {it.item_id for it in files})
        by_item = defaultdict(list)
        for file in in_order:
            by_item[file.item_id].append(file)

        def pages(file: WaczFile) -> Iterable[PageText]:
            if types.get(file.item_id) == "qa":
                return ()
            return page_texts(self._archives, file, by_item[file.item_id])

        loop = asyncio.get_running_loop()
        # A document takes the place of its row in the page list, so a file's pages go in first.
        file_ids = {it.file_id for it in parts}
        return [
            Source(FilePart(it.id, "pages"), it, pages(it), is_patch(it))
            for it in in_order
            if it.id in file_ids or it.item_id in patched
        ] + [
            Source(part, it, self._documents(it, loop, scans=part.kind == "scans"), is_patch(it))
            for it in in_order
            for part in (FilePart(it.id, "documents"), FilePart(it.id, "scans"))
            if part in parts
        ]

    def _documents(
        self, file: WaczFile, loop: asyncio.AbstractEventLoop, *, scans: bool
    ) -> Iterator[PageText]:
        """Yields the kept text of a file's documents, in another thread than that of `loop`."""
        first = 0
        while True:
            reading = self._document_texts.of_file(
                file.org_id, file.item_id, file.id, first, DOCUMENTS_AT_ONCE, scans=scans
            )
            if not (texts := asyncio.run_coroutine_threadsafe(reading, loop).result(WAIT_SECONDS)):
                return
            yield from map(_as_page_text, texts)
            first = texts[-1].order + 1


def _as_page_text(kept: DocumentText) -> PageText:
    document = kept.document()
    metadata, text = document["metadata"], document["markdown"][:MAX_DOCUMENT_LENGTH]
    title = metadata.get("title") or unquote(urlsplit(kept.url).path.rpartition("/")[2])
    segments = [(it["startMs"], it["text"]) for it in metadata.get("segments", ())]
    return PageText(kept.url, title, kept.ts, 200, text, segments)
