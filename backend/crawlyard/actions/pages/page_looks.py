"""How a page looks and reads, as it was captured and as a QA run replayed it."""

import asyncio
import re
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal

from crawlyard.actions.files.damage import FileDamage
from crawlyard.actions.pages.page_files import file_holding
from crawlyard.actions.pages.page_records import PageRecords, Place
from crawlyard.actions.pages.stored_captures import StoredCaptures
from crawlyard.archive.untrusted import BadArchive
from crawlyard.capture.reader import CPU_SECONDS, MEMORY_BYTES
from crawlyard.content.blocking_sandbox import BlockingSandbox
from crawlyard.content.html import MAX_HTML_BYTES, MAX_TEXT_LENGTH, read_html
from crawlyard.content.sandbox import TooCostly
from crawlyard.content.text_diff import Piece, text_diff
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.pages.page import Page
from crawlyard.errors import NotFound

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
    _files: FileStore
    _file_damage: FileDamage
    _page_records: PageRecords
    _stored_captures: StoredCaptures

    async def captured_image(self, page: Page, kind: Literal["thumbnail", "view"]) -> Image:
        content = None
        if page.lane != "http" and not page.is_error:
            content = await self._page_records.page_record(Place.of_capture(page), kind, page.url)
        return _image(content, "No picture was taken of this page.")

    async def replayed_image(self, page: Page, qa_run_id: str) -> Image:
        content = await self._replayed(page, qa_run_id, "view")
        return _image(content, "This QA run took no picture of this page.")

    async def replay_diff(self, page: Page, qa_run_id: str) -> list[Piece]:
        """Of the two texts that the page's `textMatch` compares."""
        replayed = await self._replayed(page, qa_run_id, "text")
        captured = None if replayed is None else await self._captured_text(page)
        if replayed is None or captured is None:
            raise NotFound("text_not_found", "This QA run has no text to compare for this page.")
        return await asyncio.to_thread(text_diff, captured, _as_text(replayed))

    async def _replayed(self, page: Page, qa_run_id: str, kind: str) -> bytes | None:
        if qa_run_id not in page.qa:
            return None
        return await self._page_records.page_record(
            Place.of_replay(page, qa_run_id), kind, page.url
        )

    async def _captured_text(self, page: Page) -> str | None:
        if page.lane == "browser":
            content = await self._page_records.page_record(Place.of_capture(page), "text", page.url)
            return None if content is None else _as_text(content)
        file = file_holding(page, await self._files.of_item(page.org_id, page.item_id))
        if file:
            with suppress(BadArchive, TooCostly):
                async with self._file_damage.naming_damage(file):
                    return await asyncio.to_thread(self._text_of_markup, file, page)
        return None

    def _text_of_markup(self, file: WaczFile, page: Page) -> str | None:
        with (
            self._stored_captures.open_captures(file) as captures,
            closing(BlockingSandbox(CPU_SECONDS, MEMORY_BYTES)) as sandbox,
        ):
            if found := captures.find(page.url, page.ts, MAX_HTML_BYTES):
                return sandbox.run(
                    partial(read_html, found.payload, page.url, found.content_type)
                ).text
        return None


def _image(content: bytes | None, otherwise: str) -> Image:
    for mime, start in IMAGE_TYPES.items():
        if content and start.match(content):
            return Image(content, mime)
    raise NotFound("image_not_found", otherwise)


def _as_text(content: bytes) -> str:
    return content.decode(errors="replace")[:MAX_TEXT_LENGTH]
