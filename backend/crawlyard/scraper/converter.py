"""Turns what a URL served into a Document, in processes that a page may kill to no harm."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import Self, TypeVar

from crawlyard.capture.response import mime_of
from crawlyard.content.charset import decode, decode_plain
from crawlyard.content.frames import keep_frames
from crawlyard.content.html import MAX_HTML_BYTES, Source
from crawlyard.content.markdown.conversion import Conversion, Converted
from crawlyard.content.markdown.convert import convert_plainly
from crawlyard.content.sandbox import Sandbox, TooCostly
from crawlyard.errors import Unprocessable
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import FRAMES_WANTED, Call, ConvertCall, Document, warn
from crawlyard.scraper.sandboxed import (
    FramesWanted,
    convert_page,
    convert_unless_scripted,
    forwards_to,
    hide_marks,
)

CPU_SECONDS = 10
MEMORY_BYTES = 768 * 2**20
PLAIN_BYTES = 2 * 2**20
"""How much is read of a page that was too costly as a whole."""
_FROM_MARKUP = frozenset({"markdown", "html", "rawHtml", "links", "images"})
_FROM_MARKDOWN = frozenset({"json", "extract", "summary", "question", "changeTracking"})
_CODE = re.compile(r"[/+](json|xml|yaml|javascript|css|csv)$")
_REFRESH = re.compile(rb"-(?i:equiv)\W{1,9}(?i:refresh)")
Result = TypeVar("Result")
FetchFrames = Callable[[Sequence[str]], Awaitable[Sequence[Source | None]]]


async def _no_frames(urls: Sequence[str]) -> list[None]:
    return [None] * len(urls)


class Converter:
    """Keeps the sandboxes that read pages: one for callers, and one for batches."""

    def __init__(self) -> None:
        self._stack = AsyncExitStack()
        self._sandboxes = {
            is_batch: Sandbox(
                CPU_SECONDS,
                MEMORY_BYTES,
                convert_unless_scripted.__module__,
                in_background=is_batch,
            )
            for is_batch in (False, True)
        }

    async def __aenter__(self) -> Self:
        for sandbox in self._sandboxes.values():
            await self._stack.enter_async_context(sandbox)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def run(self, call: Call, work: Callable[[], Result]) -> Result:
        """Runs `work` in the sandbox that suits the call, or raises TooCostly."""
        return await self._sandboxes[call.is_batch].run(work)

    async def answer(self, call: ConvertCall, data: bytes) -> Document:
        source = Source(call.url, call.content_type, data)
        if call.frames is None or not source.is_html:
            return await self.convert(call, source, call.options, {})
        frames = {
            url: Source(it.url, it.content_type, it.data) if it else None
            for url, it in call.frames.items()
        }
        work = partial(convert_page, _readable(source), frames, _conversion(call.options))
        try:
            converted = await self.run(call, work)
        except TooCostly:
            return await self._convert_plainly(call, source, call.options)
        if isinstance(converted, FramesWanted):
            return {FRAMES_WANTED: converted.urls}
        return _document(converted, source, call.options)

    async def convert(
        self,
        call: Call,
        source: Source,
        options: ScrapeOptions,
        frames: dict[str, Source | None],
        fetch: FetchFrames = _no_frames,
    ) -> Document:
        """Converts a page with its frames. Those that are not in `frames` are fetched into it."""
        how = _conversion(options)
        if not source.is_html:
            return _document(await asyncio.to_thread(_convert_file, source, how), source, options)
        work = partial(convert_page, _readable(source), frames, how)
        document = await self._with_frames(call, work, source, options, frames, fetch)
        assert document is not None
        return document

    async def convert_unless_scripted(
        self,
        call: Call,
        source: Source,
        options: ScrapeOptions,
        status: int,
        frames: dict[str, Source | None],
        fetch: FetchFrames,
    ) -> Document | None:
        """Does the same, or gives None if the text needs a browser."""
        how = _conversion(options)
        work = partial(convert_unless_scripted, _readable(source), frames, how, status)
        return await self._with_frames(call, work, source, options, frames, fetch)

    async def forwards_to(
        self, call: Call, source: Source, refresh: str, *, has_browser: bool
    ) -> str | None:
        """Where a page leads that is there only to send its reader on. `refresh` is its header."""
        may_forward = _REFRESH.search(source.data) or (
            not has_browser and b"location" in source.data
        )
        if source.is_html and (refresh or may_forward):
            with suppress(TooCostly):
                return await self.run(
                    call, partial(forwards_to, _readable(source), refresh, has_browser)
                )
        return None

    async def _with_frames(
        self,
        call: Call,
        work: Callable[[], Converted | FramesWanted | None],
        source: Source,
        options: ScrapeOptions,
        frames: dict[str, Source | None],
        fetch: FetchFrames,
    ) -> Document | None:
        """Repeats `work`, which reads `frames`, until it has all the frames that it wants."""
        try:
            while isinstance(converted := await self.run(call, work), FramesWanted):
                keep_frames(frames, converted.urls, await fetch(converted.urls))
        except TooCostly:
            return await self._convert_plainly(call, source, options)
        return _document(converted, source, options) if converted else None

    async def _convert_plainly(
        self, call: Call, source: Source, options: ScrapeOptions
    ) -> Document:
        try:
            data, how = source.data[:PLAIN_BYTES], _conversion(options)
            work = partial(convert_plainly, data, source.url, source.content_type, how)
            return _document(
                hide_marks(await self.run(call, work), source), source, options, PLAIN_BYTES
            )
        except TooCostly:
            message = "The page's markup is too costly to read."
            raise Unprocessable("conversion_failed", message) from None


def _readable(source: Source) -> Source:
    return replace(source, data=source.data[:MAX_HTML_BYTES])


def _conversion(options: ScrapeOptions) -> Conversion:
    wanted = {"markdown" if it.type in _FROM_MARKDOWN else it.type for it in options.formats}
    return Conversion(
        _FROM_MARKUP & wanted,
        options.only_main_content,
        tuple(options.include_tags),
        tuple(options.exclude_tags),
        options.remove_base64_images,
    )


def _convert_file(source: Source, how: Conversion) -> Converted:
    mime = mime_of(source.content_type)
    code = _CODE.search(mime)
    if not (code or mime.startswith("text/") or not source.data):
        return Converted({}, {}, [f"A file of type {mime or 'unknown'} is not turned into text."])
    read = decode if mime.endswith("xml") else decode_plain
    text = markdown = read(source.data[:MAX_HTML_BYTES], source.content_type).text
    if code:
        fence = "`" * max((len(it) + 1 for it in re.findall("`{3,}", text)), default=3)
        markdown = f"{fence}{code[1]}\n{text.rstrip()}\n{fence}"
    fields = {"markdown": markdown, "rawHtml": text, "links": [], "images": []}
    warnings = ["The file is not HTML, so it has no `html`."] if "html" in how.formats else []
    return Converted({name: it for name, it in fields.items() if name in how.formats}, {}, warnings)


def _document(
    converted: Converted, source: Source, options: ScrapeOptions, most: int = MAX_HTML_BYTES
) -> Document:
    document = {**converted.fields, "metadata": converted.metadata}
    warn(document, *converted.warnings)
    if len(source.data) > most:
        warn(document, f"Only its first {most} bytes were read.")
    limit = options.max_text_bytes
    if limit and len(text := document.get("markdown", "").encode()) > limit:
        document["markdown"] = text[:limit].decode(errors="ignore")
        document["metadata"]["truncated"] = True
    return document
