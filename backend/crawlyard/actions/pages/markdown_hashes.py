"""Tells whether two captures have the same markdown, and converts each page only once for that."""

import hashlib
from dataclasses import dataclass

import orjson

from crawlyard.actions.pages.page_documents import PageDocuments
from crawlyard.content.markdown.conversion import TEXT_VERSION
from crawlyard.documents.choice import parsers_of
from crawlyard.domain.items.item import Item
from crawlyard.domain.pages.captures import CaptureStore
from crawlyard.domain.pages.changes import Extent, Finding, compare, difference, extents_to_compare
from crawlyard.domain.pages.store import PageStore
from crawlyard.errors import CrawlyardError, FileDamaged, TimedOut, Unavailable
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import Document
from crawlyard.retrieval.reader import CaptureReader
from crawlyard.settings import Settings
from crawlyard.storage.mongo import Row

UNREADABLE_FOR_NOW = (FileDamaged, TimedOut)
"""An operator may restore the file, and a converter may come free."""


def has_markdown(document: Document) -> bool:
    """Tells whether a page was read. Its markdown may still be empty, if the page is."""
    is_unread = document["metadata"].get("pagesUnread") and not document.get("markdown")
    return "markdown" in document and not is_unread


def hash_of(document: Document) -> str | None:
    """Hashes a page's title and markdown. None if it has no markdown."""
    said = [document["metadata"].get("title") or "", document.get("markdown")]
    return hashlib.sha256(orjson.dumps(said)).hexdigest() if has_markdown(document) else None


def options_for(item: Item | None, extent: Extent) -> ScrapeOptions:
    """Reads files as the item's crawl was told to. Without an item, as is the default."""
    parsers = parsers_of(item.document_config if item else None)
    return ScrapeOptions(only_main_content=extent == "main", parsers=parsers)


@dataclass
class MarkdownHashes:
    """Works on the rows that `CaptureStore` reads for comparisons, which carry the kept hashes."""

    _settings: Settings
    _captures: CaptureStore
    _pages: PageStore
    _documents: PageDocuments

    @property
    def can_convert(self) -> bool:
        return self._settings.scraper_url is not None

    async def compare(self, reader: CaptureReader, old: Row | None, new: Row | None) -> Finding:
        """Says how a page changed, by its markdown where the rows' digests cannot tell."""
        extents = extents_to_compare(old, new)
        if not (old and new and extents and self.can_convert):
            return compare(old, new)
        for extent in extents:
            options = options_for(None, extent)
            try:
                hashes = [await self.hash(reader, it, options) for it in (old, new)]
            except UNREADABLE_FOR_NOW:
                return "unchecked"
            if not any(hashes):
                return compare(old, new)
            if hashes[0] != hashes[1]:
                return difference(old, new)
        return "unchanged"

    async def hash(self, reader: CaptureReader, row: Row, options: ScrapeOptions) -> str | None:
        """Gives the kept hash, or makes it. None if the page has no markdown."""
        return kept_hash(row, options) or hash_of(
            await self.convert_and_keep_hash(reader, row, options)
        )

    async def convert_and_keep_hash(
        self, reader: CaptureReader, row: Row, options: ScrapeOptions
    ) -> Document:
        """A page that can never be read gives its error. One that may be read later raises."""
        try:
            page = await self._pages.get(row["org_id"], row["item_id"], row["_id"])
            document = await self._documents.kept(page) or await self._documents.convert(
                reader, page, options, is_batch=True
            )
        except (Unavailable, *UNREADABLE_FOR_NOW):
            raise
        except CrawlyardError as error:
            return {"metadata": {"error": str(error)}}
        # What is read of a file, or of a page that met a limit, can differ from one try to another.
        is_final = "html" in (page.mime or "") and not document.get("warning")
        if is_final and (made := hash_of(document)):
            await self._captures.keep_markdown_hash(page, _name(options), made)
        return document


def kept_hash(row: Row, options: ScrapeOptions) -> str | None:
    kept: dict[str, str] = row.get("markdown_hashes", {})
    return kept.get(_name(options))


def _name(options: ScrapeOptions) -> str:
    return f"{'main' if options.only_main_content else 'whole'}_{TEXT_VERSION}"
