"""Shows how a page looks and reads, as it was captured and as a QA run replayed it."""

import asyncio
import re
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.pages.service import PageService
from crawlyard.actions.runs.capture_readers import CaptureReaders
from crawlyard.content.html import MAX_HTML_BYTES, MAX_TEXT_LENGTH
from crawlyard.content.text_diff import Piece, text_diff
from crawlyard.domain.pages.page import Page
from crawlyard.errors import NotFound
from crawlyard.retrieval.reader import CaptureReader
from crawlyard.retrieval.references import captured, replayed
from crawlyard.retrieval.texts import text_of_markup

IMAGE_TYPES = {
    "image/png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/webp": re.compile(rb"RIFF.{4}WEBP", re.DOTALL),
}
"""By first bytes, since an uploaded archive may call anything an image. None can hold a script."""


@dataclass(frozen=True)
class Image:
    content: bytes
    mime: str


@dataclass
class PageLooks:
    _page_service: PageService
    _readers: CaptureReaders

    async def captured_image(
        self, actor: Actor, item_id: str, page_id: UUID, kind: Literal["thumbnail", "view"]
    ) -> Image:
        page = await self._page_service.get(actor, item_id, page_id)
        with self._readers.open() as reader:
            content = None if page.lane == "http" else await reader.content(captured(page, kind))
        return _image(content, "No picture was taken of this page.")

    async def replayed_image(
        self, actor: Actor, item_id: str, page_id: UUID, qa_run_id: str
    ) -> Image:
        page = await self._page_service.get(actor, item_id, page_id)
        with self._readers.open() as reader:
            content = await reader.content(replayed(page, qa_run_id, "view"))
        return _image(content, "This QA run took no picture of this page.")

    async def replay_diff(
        self, actor: Actor, item_id: str, page_id: UUID, qa_run_id: str
    ) -> list[Piece]:
        """Compares the two texts from which the page's `textMatch` was computed."""
        page = await self._page_service.get(actor, item_id, page_id)
        with self._readers.open() as reader:
            after = await reader.content(replayed(page, qa_run_id, "text"))
            before = None if after is None else await _captured_text(reader, page)
        if before is None or after is None:
            raise NotFound("text_not_found", "This QA run has no text to compare for this page.")
        return await asyncio.to_thread(text_diff, before, _as_text(after))


async def _captured_text(reader: CaptureReader, page: Page) -> str | None:
    if page.lane == "browser":
        content = await reader.content(captured(page, "text"))
        return None if content is None else _as_text(content)
    response = await reader.read(captured(page), MAX_HTML_BYTES)
    return await asyncio.to_thread(text_of_markup, response) if response else None


def _image(content: bytes | None, otherwise: str) -> Image:
    """Names an image's type by its first bytes, or says that there is no image."""
    for mime, start in IMAGE_TYPES.items():
        if content and start.match(content):
            return Image(content, mime)
    raise NotFound("image_not_found", otherwise)


def _as_text(content: bytes) -> str:
    return content.decode(errors="replace")[:MAX_TEXT_LENGTH]
