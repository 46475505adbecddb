"""Makes the text of a page's frames part of the page's own, in both lanes."""

from contextlib import suppress
from functools import partial

from crawlyard.capture.page import CapturedPage
from crawlyard.capture.response import Response
from crawlyard.content.framed_text import FramedText, framed_text
from crawlyard.content.frames import MAX_FRAME_BYTES, Frames, may_have_frames
from crawlyard.content.html import MAX_TEXT_LENGTH, Source
from crawlyard.content.sandbox import Sandbox, TooCostly


def frame_source(response: Response) -> Source | None:
    """What a frame's response shows, or None if it is an error or too large."""
    if response.failed or response.status >= 300:
        return None
    start = Source(response.url, response.content_type, response.content(1024))
    if not (start.is_html or response.mime == "text/plain"):
        return start
    data = response.content(MAX_FRAME_BYTES + 1)
    return Source(start.url, start.content_type, data) if len(data) <= MAX_FRAME_BYTES else None


async def read_framed_text(sandbox: Sandbox, page: Source, frames: Frames) -> FramedText | None:
    """Reads a page with its frames. None if it shows none, or if they cost too much."""
    if may_have_frames(page.data):
        with suppress(TooCostly):
            return await sandbox.run(partial(framed_text, page, frames))
    return None


def use_framed_text(page: CapturedPage, framed: FramedText) -> None:
    """Puts it in place of the page's text, and keeps what only clicks have shown."""
    known = set(framed.text.split("\n"))
    more = "".join(f"\n{it}" for it in page.clicked_lines if it not in known)
    page.text = (framed.text + more)[:MAX_TEXT_LENGTH]
    page.core_text = (framed.core_text + more)[:MAX_TEXT_LENGTH]
    page.record.frames = framed.urls or None
