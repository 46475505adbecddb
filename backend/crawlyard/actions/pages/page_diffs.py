"""Shows how two captures of a page differ: in their words, or else in their markdown."""

import asyncio
from dataclasses import dataclass

from crawlyard.actions.pages.markdown_hashes import MarkdownHashes, options_for
from crawlyard.actions.pages.page_documents import PageDocuments
from crawlyard.actions.runs.capture_readers import CaptureReaders
from crawlyard.content.markup_diff import with_markup_changes
from crawlyard.content.text_diff import Piece, text_diff
from crawlyard.domain.pages.changes import (
    Extent,
    are_texts_comparable,
    extents_to_compare,
    has_same_source,
    is_good,
)
from crawlyard.domain.pages.store import PageStore
from crawlyard.errors import Unavailable
from crawlyard.storage.mongo import Row


@dataclass
class PageDiffs:
    _pages: PageStore
    _documents: PageDocuments
    _hashes: MarkdownHashes
    _readers: CaptureReaders

    async def between(self, old: Row | None, new: Row | None) -> list[Piece]:
        if not (old and new and is_good(old) and is_good(new) and self._hashes.can_convert):
            return await self._of_words(old, new)
        if has_same_source(old, new):
            return []
        if are_texts_comparable(old, new) and (words := await self._of_words(old, new)):
            if not (old.get("text_digest") and new.get("text_digest")):
                return words  # A file's text is its markdown already.
            try:
                texts = await self._markdowns(old, new, "main")
            except Unavailable:
                return words
            return await asyncio.to_thread(with_markup_changes, words, *texts)
        for extent in extents_to_compare(old, new) or ("main",):
            texts = await self._markdowns(old, new, extent)
            if pieces := await asyncio.to_thread(text_diff, *texts, is_exact=True):
                return pieces
        return []

    async def _of_words(self, old: Row | None, new: Row | None) -> list[Piece]:
        texts = await asyncio.gather(self._text(old), self._text(new))
        return await asyncio.to_thread(text_diff, *texts)

    async def _text(self, row: Row | None) -> str:
        """Reads a page's text, with its title as the first line. An error page counts as empty."""
        if row is None or row["status"] >= 400:
            return ""
        page = await self._pages.get(row["org_id"], row["item_id"], row["_id"])
        if document := await self._documents.kept(page):
            return str(document.get("markdown") or "")
        with self._readers.open() as reader:
            listed = await reader.text(page)
        return f"{listed.title}\n{listed.text}" if listed else ""

    async def _markdowns(self, old: Row, new: Row, extent: Extent) -> tuple[str, str]:
        return await asyncio.gather(self._markdown(old, extent), self._markdown(new, extent))

    async def _markdown(self, row: Row, extent: Extent) -> str:
        """Makes a page's markdown, with its title as the first line."""
        options = options_for(None, extent)
        with self._readers.open() as reader:
            document = await self._hashes.convert_and_keep_hash(reader, row, options)
        parts = document["metadata"].get("title"), document.get("markdown")
        return "\n".join(map(str, filter(None, parts)))
