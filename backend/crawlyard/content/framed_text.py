"""Reads a page's text together with that of its frames, as its markdown has them."""

from dataclasses import dataclass

from crawlyard.content.escalation import source_needs_browser
from crawlyard.content.frames import Frames, inline_frames
from crawlyard.content.html import Source, read_html


@dataclass(frozen=True)
class FramedText:
    """The text of a page that shows frames."""

    text: str
    core_text: str
    urls: list[str]
    needs_browser: bool
    """The text of one of the frames does."""


def framed_text(page: Source, frames: Frames) -> FramedText | None:
    """Gives None if the page shows none of its own site's frames."""
    framed = inline_frames(page, frames)
    if not framed.has_frames:
        return None
    document = read_html(framed.page.data, page.url, framed.page.content_type)
    needs_browser = any(map(source_needs_browser, framed.unrendered))
    return FramedText(document.text, document.core_text, framed.urls, needs_browser)
